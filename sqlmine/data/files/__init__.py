"""Files as people and spreadsheets save them, read into typed rows.

Every format but Parquet becomes `Cells`, a relation of text, which one set of rules then types in SQL.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from sqlmine.data.files import paths
from sqlmine.data.files.cells import Cells, stacked
from sqlmine.data.files.columns import typed_rows
from sqlmine.data.files.delimited import delimited_cells
from sqlmine.data.files.json_lines import json_cells
from sqlmine.data.files.numbers import MIXED
from sqlmine.data.files.options import FileOptions
from sqlmine.data.files.reading import Reading, Wanted
from sqlmine.data.files.sas import sas_cells
from sqlmine.data.files.workbook import workbook_cells
from sqlmine.engine import Engine
from sqlmine.errors import DataError, ReadingWarning, WarehouseError, cause_of, counted
from sqlmine.sqlgen import Expr, sql, statement

__all__ = ["FileOptions", "FileRows", "Reading", "Wanted", "is_file", "read_file"]

MAX_FILES = 500

_READERS = {"text": delimited_cells, "json": json_cells, "workbook": workbook_cells, "sas": sas_cells}


@dataclass(frozen=True)
class FileRows:
    """A file's rows, a table name for them, and phrases that say how they were read."""

    relation: Expr
    in_place: bool
    name: str
    notes: tuple[str, ...]
    reading: Reading = field(default_factory=Reading)


def is_file(data: str) -> bool:
    """Whether the string names an existing file, or is a glob with matches."""
    return bool(paths.matches(data))


def read_file(
    engine: Engine, path: str, options: FileOptions, *, target: str | None = None, wanted: Wanted | None = None
) -> FileRows:
    """Read a file or glob, inside `engine.job()`. Parquet stays in place; the rest fills a scratch table.

    With `wanted`, a column that the model does not read stays text if it is in doubt.
    """
    files = paths.require_files(path)
    name = paths.table_name(path)
    with _blaming(path):
        _refuse_warehouse(engine, files)
        if paths.common_format(files) == "parquet":
            relation = statement("files/parquet", pattern=paths.duckdb_pattern(path), hive=paths.is_glob(path))
            engine.columns(relation)  # a broken file fails here, not in the middle of a fit
            return FileRows(relation, True, name, (f"{counted(len(files), 'Parquet file')}, read in place",))
        with TemporaryDirectory(prefix="sqlmine_") as folder:
            cells = _cells(engine, files, Path(folder), options)
            rows, remarks, reading = typed_rows(engine, cells, options, target, wanted)
            relation, notes = engine.scratch(rows), (*cells.notes, *remarks)
    if notes:
        warnings.warn(f"In {path}: {'; '.join(notes)}.", ReadingWarning, stacklevel=2)
    return FileRows(relation, False, name, (cells.form, *notes), reading)


def _refuse_warehouse(engine: Engine, files: Sequence[Path]) -> None:
    """Merely opening it would give up DuckDB's lock on it."""
    opened = [Path(path) for (path,) in engine.rows(sql("SELECT path FROM duckdb_databases() WHERE path IS NOT NULL"))]
    for database in filter(Path.is_file, opened):
        if any(map(database.samefile, files)):
            raise DataError(f"{database.name} is an open DuckDB database. Name one of its tables instead.")


def _cells(engine: Engine, files: Sequence[Path], folder: Path, options: FileOptions) -> Cells:
    if len(files) > MAX_FILES:
        raise DataError(f"It matches {len(files):,} files, and the limit is {MAX_FILES}. Narrow the pattern.")
    parts = {}
    for number, file in enumerate(files):
        try:
            parts[file] = _READERS[paths.format_of(file)](engine, file, folder / str(number), options)
        except DataError as error:
            raise DataError(f"In {file.name}: {error}" if len(files) > 1 else str(error)) from None
    cells = stacked(parts)
    if len({part.delimiter for part in parts.values()}) > 1:
        cells = replace(cells, delimiter=MIXED)
    if not cells.count:
        raise DataError("It has a header but no rows. If its one row is data, give --header-row 0.")
    return cells


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    """Every failure names the file."""
    try:
        yield
    except (DataError, WarehouseError) as error:
        raise DataError(f"Cannot read {path}. {error}") from None
    except OSError as error:
        doing = "read" if error.filename else f"make a working copy in {gettempdir()} of"
        raise DataError(f"Cannot {doing} {path}. {cause_of(error)}") from None
