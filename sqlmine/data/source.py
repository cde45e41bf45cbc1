"""DATA, whatever form it came in, as a relation."""

import os
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sqlmine.data.files import FileOptions, Reading, Wanted, is_file, read_file
from sqlmine.data.frames import checked_frame
from sqlmine.data.queries import anchored, is_named_like_a_file, is_query, is_repeatable
from sqlmine.engine import Engine, StoredObject
from sqlmine.errors import DataError, SqlmineWarning, listing, suggestion
from sqlmine.options import Frozen, find_name, split_list
from sqlmine.sqlgen import Expr, render, sql, table, verbatim

# In a loaded table's comment, so that a model fitted on it reads the files that it scores in the same way.
READ_AS = "\nRead as "


class Origin(Frozen):
    """Where a view can find the rows again: a table's path, or else a query."""

    table: tuple[str, ...] = ()
    query: str | None = None
    file: str | None = None  # that the query reads in place or, with neither, that the model was published from

    @property
    def is_elsewhere(self) -> bool:
        return not self.table and self.query is None

    def relation(self) -> Expr:
        if self.is_elsewhere:
            raise DataError(f"The model was published from {self.file}, and its fitted rows are not in this warehouse.")
        return table(*self.table) if self.query is None else verbatim(self.query)

    def __str__(self) -> str:
        return self.file or ".".join(self.table) or " ".join(str(self.query).split())


@dataclass(frozen=True)
class Source:
    relation: Expr
    label: str  # for messages
    origin: Origin | None = None  # None if the rows are in scratch, and must be stored to last
    is_cheap: bool = True  # to scan many times
    name: str | None = None  # for the table that would store it
    notes: tuple[str, ...] = ()
    reading: Reading = field(default_factory=Reading)


def open_source(
    engine: Engine, data: object, options: FileOptions, *, target: str | None = None, wanted: Wanted | None = None
) -> Source:
    """`target` and `wanted` guide the reading of a text file."""
    source = _opened(engine, data, options, target, wanted)
    warn_of_unused_options(engine, source, options)
    return source


def warn_of_unused_options(engine: Engine, source: Source, options: FileOptions) -> None:
    """Rows that have types already are not read again."""

    def warn(option: str, unused: list[str], remedy: str) -> None:
        if unused:
            text = f"{source.label} is read as it stands, without {option} {listing(unused)}. {remedy}"
            warnings.warn(text, SqlmineWarning, stacklevel=3)

    words = [word for word in options.words if word not in source.reading.missing_words]
    warn("--missing-words", words, "Make those values NULL with a SELECT.")
    if options.text_columns:
        families = {column.name: column.family for column in engine.columns(source.relation)}
        found = (find_name(name, families) for name in split_list(options.text_columns, families))
        typed = [name for name in found if name is not None and families[name] != "text"]
        warn("--text-columns", typed, "Cast them to text with a SELECT, or give --nominal to a fit.")


def _opened(engine: Engine, data: object, options: FileOptions, target: str | None, wanted: Wanted | None) -> Source:
    if not isinstance(data, str | os.PathLike):
        return Source(engine.adopt(checked_frame(data)), f"The {type(data).__name__}")
    text = os.fspath(data)
    if isinstance(data, str):
        if found := _find_table(engine, text):
            origin = Origin(table=found.path)
            if found.temporary:
                return Source(origin.relation(), repr(text), None, engine.stores_tables, f"{found.name}_data")
            is_cheap = found.kind == "table" and engine.stores_tables
            return Source(origin.relation(), repr(text), origin, is_cheap, reading=_reading_of(found))
        if is_query(text):
            return query_source(engine, anchored(text, Path()))
    if "://" in text:
        raise DataError("sqlmine reads local files only. Download the file, or read it with a SELECT.")
    if not is_file(text) and not Path(text).is_dir():
        raise _not_found(engine, text)
    rows = read_file(engine.local, text, options, target=target, wanted=wanted)
    if not engine.is_embedded:
        return Source(engine.sent(rows.relation), repr(text), None, True, rows.name, rows.notes, rows.reading)
    in_place = (
        Origin(query=render(sql("SELECT * FROM $rows", rows=rows.relation)), file=str(Path(text).absolute()))
        if rows.in_place
        else None
    )
    return Source(rows.relation, repr(text), in_place, not rows.in_place, rows.name, rows.notes, rows.reading)


def query_source(engine: Engine, text: str) -> Source:
    """Rows that a later reading would not give again, such as a random sample, are kept as they are now."""
    query = engine.select(text)
    if not is_repeatable(engine, query):
        return Source(engine.scratch(sql("FROM $rows", rows=query)), "The query")
    return Source(query, "The query", Origin(query=query.this.name.strip()), is_cheap=False)


def _find_table(engine: Engine, name: str) -> StoredObject | None:
    """By its bare name, or with its schema and catalog, quoted or not."""
    parts = [quoted.replace('""', '"') or bare for quoted, bare in re.findall(r'"((?:[^"]|"")+)"|([^.]+)', name)]
    found = engine.find([name], parts)
    if found and not found.temporary and (hiding := engine.find(found.path)) and hiding.temporary:
        raise DataError(f"A temporary table hides {found.name!r} from views. Drop or rename that one.")
    return found


def _reading_of(found: StoredObject) -> Reading:
    with suppress(ValueError):  # most tables have no such comment
        return Reading.model_validate_json(str(found.comment).partition(READ_AS)[2])
    return Reading()


def _not_found(engine: Engine, text: str) -> DataError:
    path = Path(text)
    if is_named_like_a_file(text):
        near = [str(file) for file in path.parent.glob(f"*{path.suffix}")] if path.parent.is_dir() else []
        return DataError(f"There is no file {text!r}. {suggestion(text, near) if near else 'Check the path.'}")
    tables = [".".join(found.path) for found in engine.objects() if found.path[0] != "sqlmine"]
    return DataError(f"There is no table or view {text!r}. {suggestion(text, tables)}")
