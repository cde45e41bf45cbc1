"""The embedded engine."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from uuid import uuid4

import duckdb
import numpy as np
from numpy.typing import NDArray
from sqlglot import exp

from sqlmine.engine.base import Column, Engine, FileFormat, ObjectKind, StoredObject, TypeFamily, folded
from sqlmine.engine.duckdb_text import as_text
from sqlmine.errors import DataError, OptionError, WarehouseError
from sqlmine.sqlgen import (
    Expr,
    Table,
    call,
    column,
    identifier,
    literal,
    named,
    sql,
    statement,
    table,
    union_all,
    verbatim,
)
from sqlmine.sqlgen.binder import statement_text

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_FAMILIES: dict[TypeFamily, str] = {
    "nested": r".*\]|(STRUCT|MAP|UNION|TUPLE)\(.*|VARIANT|JSON",
    "integer": r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM",
    "real": r"FLOAT|DOUBLE|DECIMAL.*",
    "boolean": r"BOOLEAN",
    "text": r'VARCHAR.*|ENUM.*|UUID|"?NULL"?',
    "temporal": r"DATE|TIME.*|INTERVAL",
}

_SPARE_MEMORY = 1 / 16  # of the limit
_PART_CELLS = 200_000  # fewer are not worth a thread of their own
_LONG_WHOLE_NUMBERS = r"U?HUGEINT|DECIMAL\((1[6-9]|[23]\d), ?0\)"

# Generated SQL relies on these. A caller's own values are put back when the job ends.
_JOB_SETTINGS: dict[str, str | int | bool] = {
    "default_collation": "",
    "default_null_order": "NULLS_LAST",
    "default_order": "ASCENDING",
    "disabled_optimizers": "partial_aggregate_pushdown",  # which copies a stage's values into each of their uses
    "enable_progress_bar": False,
    "integer_division": False,
    "pandas_analyze_sample": 2**62,  # typed by a sample, a late 2.7 among whole numbers would be rounded
    "perfect_ht_threshold": 18,
    "preserve_insertion_order": True,
}


class DuckDB(Engine):
    dialect, title, is_embedded = "duckdb", "DuckDB", True

    def __init__(self, connection: duckdb.DuckDBPyConnection, *, owned: bool = False) -> None:
        super().__init__()
        self.connection = connection
        self._owned = owned
        self._objects: list[StoredObject] = []
        self._jobs = 0

    @classmethod
    def open(
        cls,
        path: str | Path,
        *,
        read_only: bool = False,
        threads: int | None = None,
        memory_limit: str | None = None,
    ) -> Self:
        file = Path(path).expanduser()
        engine = cls(_connected(file, read_only), owned=True)
        engine._set("enable_progress_bar", False)
        for name, value in {"threads": threads, "memory_limit": memory_limit}.items():
            try:
                if value is not None:
                    engine._set(name, value)
            except WarehouseError as error:
                engine.close()
                raise OptionError(f"Cannot set the {name.replace('_', ' ')} to {value!r}. {error}") from None
        return engine

    def close(self) -> None:
        if self._owned:
            self.connection.close()

    def native(self, query: Expr) -> str:
        return as_text(query)

    @property
    def local(self) -> Self:
        return self

    def brought(self, query: Expr) -> Expr:
        return query

    def sent(self, relation: Expr) -> Expr:
        return relation

    def _create_scratch(self, name: Table, query: Expr) -> None:
        temporary = exp.Properties(expressions=[exp.TemporaryProperty()])
        self.run(exp.Create(this=name, kind="TABLE", expression=query, properties=temporary))

    def _drop_scratch(self, name: Table) -> None:
        self.run(sql("DROP TABLE IF EXISTS $name", name=name))

    @cached_property
    def threads(self) -> int:
        return int(self.value(sql("SELECT current_setting('threads')")))

    def run(self, statement: Expr) -> None:
        self._objects = []
        with _translated():
            self.connection.execute(self.text(statement))

    def update(self, changed: Table, values: Mapping[str, Expr], where: Expr | None = None) -> None:
        changes = [sql("$name = $value", name=column(name), value=value) for name, value in values.items()]
        self.run(sql("UPDATE $rows SET $changes WHERE $where", rows=changed, changes=changes, where=where or True))

    def delete(self, changed: Table, where: Expr) -> None:
        self.run(sql("DELETE FROM $rows WHERE $where", rows=changed, where=where))

    def in_parts(self, scratch: Table, cells: int) -> Expr:
        """DuckDB gives a short table to one thread, but shares out the members of a union."""
        parts = min(cells // _PART_CELLS, self.threads, 8)
        part = "SELECT * FROM $rows AS whole WHERE (rowid // 2048) % $parts = $at"
        return union_all([sql(part, rows=scratch, parts=parts, at=at) for at in range(parts)]) if parts > 1 else scratch

    def has_room(self, size: int) -> bool:
        limit = self.value(sql("SELECT try(parse_formatted_bytes(current_setting('memory_limit')))"))
        return size <= (limit or 0) * _SPARE_MEMORY

    def numbers_rows(self, relation: Expr) -> bool:
        """A checkpoint may close the gaps that deleted rows leave."""
        found = self.find([part.name for part in relation.parts]) if isinstance(relation, Table) else None
        if not found or found.kind != "table" or "rowid" in folded([one.name for one in self.columns(relation)]):
            return False
        return bool(self.value(sql("SELECT max(rowid) + 1 = count(*) FROM $rows", rows=relation)))

    def insert(self, into: Table, rows: Sequence[Sequence[object]]) -> None:
        marks = exp.values([tuple(exp.Placeholder() for _ in row) for row in rows])
        with _translated():
            self.connection.execute(self.text(exp.insert(marks, into)), [value for row in rows for value in row])

    def rows(self, query: Expr) -> list[tuple[Any, ...]]:
        with _translated():
            return self.connection.execute(self.text(query)).fetchall()

    def records(self, query: Expr) -> list[dict[str, Any]]:
        rows = self.rows(query)
        names = [name for name, *_ in self.connection.description]
        return [dict(zip(names, row, strict=True)) for row in rows]

    def batches(self, query: Expr, size: int) -> Iterator[list[NDArray[Any]]]:
        unordered = self._settings({"preserve_insertion_order": False})
        with unordered, _translated(), self.connection.sql(self.text(query)).to_arrow_reader(size) as reader:
            for batch in reader:  # pyarrow's own to_numpy would import pandas
                yield [np.from_dlpack(values) for values in batch.columns]

    def dataframe(self, query: Expr, *, exact: bool = False) -> "pd.DataFrame":
        columns = self.columns(query) if exact else []
        if long := [found.name for found in columns if re.fullmatch(_LONG_WHOLE_NUMBERS, found.type)]:
            texts = named({name: sql("CAST($x AS VARCHAR)", x=column(name)) for name in long})
            query = sql("SELECT * REPLACE ($texts) FROM $query AS result", texts=texts, query=query)
        with _translated():
            frame = self.connection.execute(self.text(query)).df()
        for name in long:
            frame[name] = frame[name].map(Decimal, na_action="ignore")
        return frame

    def arrow(self, query: Expr) -> "pa.Table":
        with _translated():
            return self.connection.sql(self.text(query)).to_arrow_table()

    def fault_in(self, relation: Expr) -> str | None:
        """Inside a transaction, where trying could abort it, None."""
        return None if self.in_transaction() else super().fault_in(relation)

    def columns(self, relation: Expr) -> list[Column]:
        with _translated():
            bound = self.connection.sql(self.text(sql("SELECT * FROM $relation", relation=relation)))
            types = map(str, bound.types)
            return [Column(name, kind, _family(kind)) for name, kind in zip(bound.columns, types, strict=True)]

    def objects(self) -> list[StoredObject]:
        """A job asks a dozen times, so the answer stands until the job ends or changes anything."""
        found = self._objects or [
            StoredObject(tuple(filter(None, (catalog, schema, name))), kind, comment, temporary)
            for catalog, schema, name, kind, comment, temporary in self.rows(statement("duckdb/objects"))
        ]
        self._objects = found if self._jobs else []
        return found

    def macros(self) -> list[StoredObject]:
        found = self.rows(statement("duckdb/macros"))
        return [StoredObject((name,), "macro", comment, temporary=False) for name, comment in found]

    def aggregates(self) -> list[str]:
        return [name for (name,) in self.rows(statement("duckdb/aggregates"))]

    def home(self) -> tuple[str, str]:
        catalog, schema = self.row(sql("SELECT current_database(), current_schema()"))
        return catalog, schema

    def _definition(self, view: StoredObject) -> str:
        found = self.rows(sql("SELECT sql FROM duckdb_views() WHERE view_name = $name", name=view.name))
        return " ".join(text for (text,) in found)

    def create_schema(self, name: str) -> None:
        self.run(exp.Create(this=exp.Table(db=identifier(name)), kind="SCHEMA", exists=True))

    def create(self, kind: ObjectKind, name: Table, query: Expr, comment: str) -> None:
        self.run(exp.Create(this=name, kind=kind.upper(), expression=query, replace=True))
        self.run(exp.Comment(this=name, kind=kind.upper(), expression=literal(comment)))

    def drop(self, found: StoredObject) -> None:
        kind = "MACRO TABLE" if found.kind == "macro" else found.kind.upper()
        self.run(exp.Drop(tables=[table(*found.path)], kind=kind))

    def check_name(self, name: str) -> None:
        """Any will do."""

    def exclude_other_writers(self, model: str) -> None:
        """Other processes are locked out of the file. Other connections conflict over this view."""
        claim = table(f"sqlmine_publishing_{model}")
        self.run(sql("CREATE VIEW $claim AS SELECT 1", claim=claim))
        self.run(exp.Drop(tables=[claim], kind="VIEW"))

    def create_macro(self, name: str, over: Callable[[Expr], Expr], comment: str) -> None:
        """Create or replace a table macro that takes a table's name. `over` makes its query from that table."""
        macro = sql("CREATE OR REPLACE MACRO $name(_sqlmine_table) AS TABLE SELECT 1", name=table(name))
        macro.set("expression", over(call("query_table", column("_sqlmine_table"))))
        self.run(macro)
        self.run(exp.Comment(this=table(name), kind="MACRO TABLE", expression=literal(comment)))

    def select(self, text: str) -> Expr:
        if not is_select(text):
            raise DataError(
                "Data given as SQL must be one SELECT; a PIVOT needs IN (...). Run others with `sqlmine query`."
            )
        return verbatim(_without_semicolon(text))

    def script(self, text: str) -> Expr | None:
        if is_select(text):
            return sql("FROM $rows", rows=self.select(text))
        self._objects = []
        with _translated():
            result = self.connection.sql(self.text(text))
            return None if result is None else sql("FROM $rows", rows=self.adopt(result.to_arrow_table()))

    def write(self, query: Expr, path: Path, file_format: FileFormat) -> None:
        form = {"csv": "csv, HEADER", "json": "json, ARRAY true", "parquet": "parquet"}[file_format]
        copy = sql(f"COPY (SELECT * FROM $query AS result) TO $path (FORMAT {form})", query=query, path=str(path))
        self.run(copy)

    def adopt(self, frame: object) -> Table:
        name = f"sqlmine_frame_{uuid4().hex}"
        try:
            self.connection.register(name, frame)
        except duckdb.Error as error:
            raise DataError(f"DuckDB cannot read this {type(frame).__name__}: {_gist(error)}") from None
        try:
            return self.scratch(sql("SELECT * FROM $frame", frame=table(name)))
        finally:
            self.connection.unregister(name)

    @contextmanager
    def job(self) -> Iterator[None]:
        self._jobs += 1
        try:
            with self._settings(_JOB_SETTINGS), self.scratch_scope():
                yield
        finally:
            self._jobs, self._objects = self._jobs - 1, []

    @contextmanager
    def _settings(self, wanted: Mapping[str, str | int | bool]) -> Iterator[None]:
        current = self.row(sql("SELECT $all", all=[sql("current_setting($name)", name=name) for name in wanted]))
        changed = {name: was for name, was in zip(wanted, current, strict=True) if was != wanted[name]}
        try:
            for name in changed:
                self._set(name, wanted[name])
            yield
        finally:
            for name, was in changed.items():
                with suppress(WarehouseError):
                    self._set(name, was)

    def _set(self, name: str, value: str | int | bool) -> None:
        self.run(sql("SET $name = $value", name=identifier(name), value=value))

    def in_transaction(self) -> bool:
        current = sql("SELECT txid_current()")
        return bool(self.value(current) == self.value(current))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self.in_transaction():
            yield
            return
        self.run(sql("BEGIN"))
        try:
            yield
            self.run(sql("COMMIT"))
        except BaseException:
            with suppress(WarehouseError):  # a failed commit has rolled back already
                self.run(sql("ROLLBACK"))
            raise

    def require_writable(self) -> None:
        current = "SELECT database_name, readonly FROM duckdb_databases() WHERE database_name = current_database()"
        name, read_only = self.row(sql(current))
        if read_only:
            raise WarehouseError(f"The warehouse {name!r} is open read-only. Open it for writing, or a copy.")
        if name.casefold() == "sqlmine":
            raise WarehouseError("A database named 'sqlmine' hides the schema of results. Rename the file.")


def is_select(text: str) -> bool:
    """Whether a user's text is one statement that only reads."""
    with _translated():
        statements = duckdb.extract_statements(text)
    explicit = not re.match(r"\s*pragma\b", text, re.IGNORECASE)  # a pragma is one, but cannot be a subquery
    return explicit and [one.type for one in statements] == [duckdb.StatementType.SELECT]


def _without_semicolon(text: str) -> str:
    encoded = text.encode()
    ends = (at for at, kind in duckdb.tokenize(text) if kind == duckdb.token_type.operator and encoded[at] == ord(";"))
    return encoded[: next(ends, None)].decode()


def _connected(file: Path, read_only: bool) -> duckdb.DuckDBPyConnection:
    """Only DuckDB may look into the file: closing any other handle on it would give up this process's lock."""
    other_format = WarehouseError(f"{file} is not a DuckDB database. Give --db a .duckdb file, old or new.")
    with _translated():
        if not file.exists() and not read_only:  # in a format that older clients can open too
            duckdb.connect(file, config={"storage_compatibility_version": "v1.4.0"}).close()
        try:
            connection = duckdb.connect(file, read_only=read_only)
        except duckdb.Error as error:
            if file.is_file() and re.search("not a valid DuckDB|launch in-memory|sqlite_scanner", str(error)):
                raise other_format from None
            raise
        # DuckDB opens a CSV or Parquet file as a database in memory, where a model would be lost.
        if file.is_file() and connection.execute(statement_text("duckdb/is_stored")).fetchone() != (True,):
            connection.close()
            raise other_format
        return connection


def _family(type_name: str) -> TypeFamily:
    matches = (family for family, pattern in _FAMILIES.items() if re.fullmatch(pattern, type_name, re.DOTALL))
    return next(matches, "opaque")


def _gist(error: Exception) -> str:
    """DuckDB's message without the excerpt of generated SQL."""
    return str(error).split("\n\nLINE ")[0].strip()


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, OSError, RuntimeError) as error:
        message = _gist(error)
        if isinstance(error, duckdb.InterruptException) or message == "Query interrupted":
            raise KeyboardInterrupt from None
        if lock := re.search(r'Could not set lock on file "(.*?)".*?(\(PID \d+\))', message):
            message = f"Another process {lock[2]} holds the lock on {lock[1]}. Close it there, and try again."
        elif re.search("Permission denied|Read-only file system", message):
            message = f"{message}. The file or its folder is read-only: change that, or work on a copy."
        elif full := re.search(r'"([^"]*?)\\?": (No space left on device|Disk quota exceeded|File too large)', message):
            message = f"Cannot write {full[1]}: {full[2]}. Free some disk space, and try again."
        elif re.search("Corrupt database file|Could not read enough bytes", message):
            message = f"The database file is damaged or cut short. Restore it from a backup. {message}"
        elif re.search("write-write conflict|Conflict on ", message):
            message = f"Another connection changed the warehouse at the same time. Try again. {message}"
        elif isinstance(error, duckdb.OutOfMemoryException):
            message = f"{message.splitlines()[0]}. Raise --memory-limit, or lower --threads."
        raise WarehouseError(message) from error
