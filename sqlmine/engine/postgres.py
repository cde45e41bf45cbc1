"""PostgreSQL, through psycopg. Scratch tables are temporary, so they end with the connection."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, ClassVar, Self
from zlib import crc32

from sqlglot import exp

from sqlmine.engine.base import Column, ObjectKind, StoredObject, TypeFamily
from sqlmine.engine.drivers import driver, gist
from sqlmine.engine.duckdb import DuckDB
from sqlmine.engine.server import Server
from sqlmine.errors import WarehouseError
from sqlmine.sqlgen import Expr, Table, column, identifier, literal, named, sql, statement, table
from sqlmine.sqlgen.binder import statement_text
from sqlmine.sqlgen.dialects.servers import PostgresServer

if TYPE_CHECKING:
    import psycopg

_TYPES: dict[str, tuple[str, TypeFamily]] = {
    **{name: (name, "integer") for name in ("SMALLINT", "INTEGER", "BIGINT")},
    "REAL": ("FLOAT", "real"),
    "DOUBLE PRECISION": ("DOUBLE", "real"),
    "NUMERIC": ("DOUBLE", "real"),
    "TIMESTAMP WITHOUT TIME ZONE": ("TIMESTAMP", "temporal"),
    "UUID": ("VARCHAR", "text"),
    **dict.fromkeys(("JSON", "JSONB"), ("JSON", "nested")),
}
_CATEGORIES: dict[str, TypeFamily] = {"B": "boolean", "D": "temporal", "T": "temporal", "A": "nested"}
_WIDEST_DECIMAL = 38
_UNSIGNED = {"UTINYINT": "SMALLINT", "TINYINT": "SMALLINT", "USMALLINT": "INTEGER", "UINTEGER": "BIGINT"}
_CHUNK_BYTES = 1 << 20


class Postgres(Server):
    dialect, title, language = "postgres", "PostgreSQL", PostgresServer()
    job_settings: ClassVar = {
        "jit": "off",  # compiling thousands of sums takes longer than adding them
        "default_statistics_target": "10",
        "extra_float_digits": "1",
        "standard_conforming_strings": "on",
        "DateStyle": "ISO",
    }

    def __init__(self, connection: "psycopg.Connection[Any]", local: DuckDB, **options: Any) -> None:
        super().__init__(local, **options)
        self.connection, self._driver = connection, driver("psycopg", "postgres")

    @classmethod
    def open(cls, url: str, local: DuckDB, *, read_only: bool) -> Self:
        psycopg = driver("psycopg", "postgres")
        try:
            options = {"connect_timeout": 15, "application_name": "sqlmine"} | psycopg.conninfo.conninfo_to_dict(url)
            connection = psycopg.connect(**options | {"client_encoding": "utf8"}, autocommit=True)
        except (psycopg.Error, UnicodeError) as error:
            cause = gist(error, url).removeprefix("connection failed: ")
            raise WarehouseError(f"Cannot connect to PostgreSQL: {cause}. Check --db, and the server.") from None
        return cls(connection, local, url=url, read_only=read_only)

    def close(self) -> None:
        if self._url:
            self._local.close()
            self.connection.close()

    @contextmanager
    def _cursor(self) -> Iterator["psycopg.Cursor[Any]"]:
        """In a transaction or savepoint of its own, so that a failure never aborts the caller's."""
        with self.transaction(), self._bare_cursor() as cursor:
            yield cursor

    def _bare_cursor(self) -> "psycopg.Cursor[Any]":
        cursor: psycopg.Cursor[Any] = self._driver.Cursor(self.connection, row_factory=self._driver.rows.tuple_row)
        return cursor

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._explaining(), self.connection.transaction():
            yield

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except self._driver.Error as error:
            raise self._explained(error) from None

    def _explained(self, error: Exception) -> WarehouseError:
        cause, errors = gist(error, self._url), self._driver.errors
        if self.connection.closed:
            return WarehouseError("The connection to PostgreSQL was lost, and with it all unfinished work. Try again.")
        if isinstance(error, errors.InsufficientPrivilege):
            return WarehouseError(f"PostgreSQL refused: {cause}. Ask its owner for the privilege.")
        if isinstance(error, errors.NumericValueOutOfRange) and "underflow" in cause:
            cause += ". It cannot multiply numbers as small as 1e-150: round them to 0, or take their logarithm"
        if isinstance(error, errors.CharacterNotInRepertoire):
            cause += (
                f" ({str(error.diag.context).splitlines()[0][-40:]}). Its text holds no NUL character: remove those"
            )
        if isinstance(error, errors.DependentObjectsStillExist):
            cause += f" ({str(error.diag.message_detail).splitlines()[0]}). Drop that first, or use another name"
        return WarehouseError(f"PostgreSQL: {cause}.")

    def script(self, text: str) -> Expr | None:
        """As written, so that VACUUM and the user's own BEGIN work, unless a caller's transaction needs guarding."""
        if self._read_only:  # a SELECT can write too, as by INTO or a DELETE in its WITH
            with self.transaction():
                self._execute("SET TRANSACTION READ ONLY")
                return super().script(text)
        is_idle = self.connection.info.transaction_status == self._driver.pq.TransactionStatus.IDLE
        with nullcontext() if self._url or (self.connection.autocommit and is_idle) else self.transaction():
            return super().script(text)

    def _fetch(self, query: str) -> Sequence[Sequence[Any]]:
        with self.transaction():
            return super()._fetch(query)

    def _execute(self, statement: str) -> tuple[list[str], Sequence[Sequence[Any]]]:
        with self._explaining(), self._bare_cursor() as cursor:
            found = cursor.execute(statement.encode(self.connection.info.encoding), prepare=False).description
            return ([one.name for one in found], cursor.fetchall()) if found else ([], [])

    def _do(self, template: str, *parts: Expr | str) -> Sequence[Sequence[Any]]:
        """Text is SQL that is written already."""
        texts = (part if isinstance(part, str) else self._written(part) for part in parts)
        return self._fetch(self.text(template.format(*texts)))

    def update(self, changed: Table, values: Mapping[str, Expr], where: Expr | None = None) -> None:
        if changed.name in self._scratch_columns:
            return super().update(changed, values, where)
        changes = (f"{self._written(identifier(name))} = {self._over(changed, x)}" for name, x in values.items())
        self._do("UPDATE {} SET {} WHERE {}", changed, ", ".join(changes), self._over(changed, where or literal(True)))
        return None

    def delete(self, changed: Table, where: Expr) -> None:
        self._do("DELETE FROM {} WHERE {}", changed, self._over(changed, where))

    def _over(self, rows: Table, value: Expr) -> str:
        [item] = self.translated(sql("SELECT $value FROM $rows", value=value, rows=rows)).tree.expressions
        return self._written(item.unalias())

    def insert(self, into: Table, rows: Sequence[Sequence[object]]) -> None:
        with self._copying(f"COPY {self._written(into)} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    @contextmanager
    def _copying(self, statement: str) -> Iterator["psycopg.Copy"]:
        with self._cursor() as cursor, cursor.copy(self.text(statement).encode()) as copy:
            yield copy

    def _store(self, name: Table, query: str) -> None:
        self._do("CREATE TEMPORARY TABLE {0} AS {1}; ANALYZE {0}", name, query)

    def _store_again(self, name: Table, query: str) -> None:
        renewal = "CREATE TEMPORARY TABLE {2} AS {1}; DROP TABLE {0}; ALTER TABLE {2} RENAME TO {0}; ANALYZE {0}"
        self._do(renewal, name, query, table(f"{name.name}_new"))

    def _discard(self, name: Table) -> None:
        self._do("DROP TABLE IF EXISTS {}", name)

    def brought(self, query: Expr) -> Expr:
        tree = self.translated(sql("FROM $rows AS brought", rows=query)).tree
        columns = self._columns(exp.Subquery(this=tree))
        types = {c.name: c.type if c.is_numeric or c.is_time or c.family == "boolean" else "VARCHAR" for c in columns}
        with TemporaryDirectory(prefix="sqlmine_") as folder:
            copying = self._copying(f"COPY ({self._written(tree)}) TO STDOUT (FORMAT csv, NULL 'NULL')")
            with copying as copy, (path := Path(folder, "rows.csv")).open("wb") as file:
                file.writelines(copy)
            fields = exp.Struct(
                expressions=[exp.PropertyEQ(this=identifier(n), expression=literal(t)) for n, t in types.items()]
            )
            rows = self._local.scratch(statement("postgres/copied", path=str(path), fields=fields))
            return sql("FROM $rows", rows=rows)

    def sent(self, relation: Expr) -> Table:
        columns, name = {found.name: _sendable(found) for found in self._local.columns(relation)}, self._scratch_name()
        self.language.check_columns(list(columns))
        definitions = ", ".join(f"{self._written(identifier(own))} {kind}" for own, (kind, _) in columns.items())
        self._do("CREATE TEMPORARY TABLE {} ({})", name, definitions)
        values = named({f"c{at}": value for at, (_, value) in enumerate(columns.values())})
        with TemporaryDirectory(prefix="sqlmine_") as folder:
            self._local.write(
                sql("SELECT $values FROM $rows AS sent", values=values, rows=relation),
                path := Path(folder, "rows.csv"),
                "csv",
            )
            with (
                self._copying(f"COPY {self._written(name)} FROM STDIN (FORMAT csv, HEADER)") as copy,
                path.open("rb") as file,
            ):
                while chunk := file.read(_CHUNK_BYTES):
                    copy.write(chunk)
        self._do("ANALYZE {}", name)
        return name

    @cached_property
    def _types(self) -> dict[int, tuple[str, TypeFamily]]:
        return {
            number: _TYPES.get(name)
            or (("VARCHAR", "text") if kind in "SE" else (name, _CATEGORIES.get(kind, "opaque")))
            for number, name, kind in self._do("{}", statement_text("postgres/types"))
        }

    def _describe(self, query: str) -> list[Column]:
        with self._cursor() as cursor:
            found = cursor.execute(f"{query} LIMIT 0".encode(), prepare=False).description or []
        return [
            Column(c.name, f"DECIMAL({c.precision},{c.scale})", "real")
            if c.scale is not None and 0 <= c.scale <= (c.precision or 0) <= _WIDEST_DECIMAL
            else Column(c.name, *self._types.get(c.type_code, ("STRUCT", "nested")))
            for c in found
        ]

    def objects(self) -> list[StoredObject]:
        return [
            StoredObject(tuple(filter(None, (schema, name))), kind, comment, temporary)
            for schema, name, kind, comment, temporary in self._do("{}", statement_text("postgres/objects"))
        ]

    def home(self) -> tuple[str, str]:
        [(database, schema)] = self._do("SELECT current_database(), coalesce(current_schema(), '')")
        return database, schema

    def _searched(self) -> list[str]:
        return [schema for (schema,) in self._do("SELECT unnest(current_schemas(false))")]

    def _definition(self, view: StoredObject) -> str:
        [(text,)] = self._do("SELECT pg_get_viewdef(CAST({} AS regclass))", literal(self._written(table(*view.path))))
        return str(text)

    def create_schema(self, name: str) -> None:
        """IF NOT EXISTS would need the privilege to create it even so."""
        if self._do("SELECT to_regnamespace({})", literal(name)) == [(None,)]:
            self._do("CREATE SCHEMA {}", identifier(name))

    def create(self, kind: ObjectKind, name: Table, query: Expr, comment: str) -> None:
        """A view whose columns stay is replaced in place, and so keeps its grants and the views that read it."""
        self.check_name(name.name)
        query_text = self.native(query)
        with self.transaction():
            if kind != "view" or not self._replaced(name, query_text):
                self._do("DROP {0} IF EXISTS {1}; CREATE {0} {1} AS {2}", kind.upper(), name, query_text)
            self._do("COMMENT ON {} {} IS {}", kind.upper(), name, literal(comment))
        self._forget()

    def _replaced(self, view: Expr, query: str) -> bool:
        try:
            self._do("CREATE OR REPLACE VIEW {} AS {}", view, query)
        except WarehouseError as error:
            if not isinstance(error.__context__, self._driver.errors.InvalidTableDefinition):
                raise
            return False
        return True

    def drop(self, found: StoredObject) -> None:
        self._do("DROP {} {}", found.kind.upper(), table(*found.path))
        self._forget()

    def check_name(self, name: str) -> None:
        self.language.check_columns([name])

    def exclude_other_writers(self, model: str) -> None:
        self._do("SELECT pg_advisory_xact_lock({})", literal(crc32(b"sqlmine")))

    def _configure(self, settings: Mapping[str, str]) -> Mapping[str, str]:
        pairs = ((self._written(literal(name)), self._written(literal(value))) for name, value in settings.items())
        [row] = self._do("SELECT {}", ", ".join(f"current_setting({a}), set_config({a}, {b}, false)" for a, b in pairs))
        return dict(zip(settings, row[::2], strict=True))

    def require_writable(self) -> None:
        super().require_writable()
        if lacking := [needed for (needed,) in self._do("{}", statement_text("postgres/privileges"))]:
            grants = " ".join(
                f"GRANT {one} TO {self._written(identifier(self.connection.info.user))};" for one in lacking
            )
            raise WarehouseError(f"This user cannot publish models in PostgreSQL. Ask its owner for: {grants}")


def _sendable(found: Column) -> tuple[str, Expr]:
    """PostgreSQL's type for a column of DuckDB's, and its value. What can be no input here must be none there."""
    value = column(found.name)
    if found.family == "nested":
        return "JSON", sql("to_json($x)", x=value)
    if found.family == "opaque":
        return "BYTEA", sql("'\\x' || hex($x)", x=value if found.type == "BLOB" else exp.cast(value, "VARCHAR"))
    if found.family == "temporal":
        return re.sub("_N?M?S$", "", found.type), value
    if found.family == "integer":
        return _UNSIGNED.get(found.type) or (found.type if found.type in _TYPES else "NUMERIC(38, 0)"), value
    return "TEXT" if found.family == "text" else {"DOUBLE": "FLOAT8", "FLOAT": "REAL"}.get(
        found.type, found.type
    ), value
