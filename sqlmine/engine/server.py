"""What the engines in other processes share: statements are translated, and files pass through a DuckDB here."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from typing import TYPE_CHECKING, Any, ClassVar

from numpy.typing import NDArray
from sqlglot import Token, TokenType, exp, tokenize
from sqlglot.errors import TokenError

from sqlmine.engine.base import Column, Engine, StoredObject
from sqlmine.engine.duckdb import DuckDB
from sqlmine.engine.recursion import unrolled
from sqlmine.errors import DataError, WarehouseError
from sqlmine.sqlgen import Expr, Table, case, column, named, render, sql, verbatim
from sqlmine.sqlgen.dialects import Dialect, Kind
from sqlmine.sqlgen.dialects.queries import stored_columns, translate_query
from sqlmine.sqlgen.dialects.terms import Columns, Relation

if TYPE_CHECKING:
    import pandas as pd

_KINDS: dict[str, Kind] = {"integer": "integer", "real": "number", "boolean": "boolean", "text": "text"}
_QUERY_STARTS = {TokenType.SELECT, TokenType.WITH, TokenType.VALUES, TokenType.L_PAREN, TokenType.FROM, TokenType.TABLE}


class Server(Engine):
    is_embedded = False
    language: ClassVar[Dialect]
    job_settings: ClassVar[Mapping[str, str]]  # that generated SQL relies on, or is much quicker with

    def __init__(self, local: DuckDB, *, url: str = "", read_only: bool = False) -> None:
        """With a `url`, the connection is the engine's own."""
        super().__init__()
        self._local, self._url, self._read_only = local, url, read_only
        self._scratch_columns: dict[str, Columns] = {}
        self._described: dict[str, list[Column]] | None = None  # remembered while a job lasts

    @property
    def local(self) -> DuckDB:
        return self._local

    @property
    def threads(self) -> int:
        return self._local.threads

    def translated(self, query: Expr) -> Relation:
        try:
            return translate_query(unrolled(query, self), self.language, self._columns_of)
        except RecursionError:
            raise self.language.refusal("expressions that nest this deeply", "Fit a shallower model.") from None

    def native(self, query: Expr) -> str:
        return self._written(self.translated(query).tree)

    def _written(self, tree: Expr) -> str:
        """Of a tree that needs no translating."""
        return render(tree, self.dialect)

    def _columns_of(self, stored: Expr) -> Columns:
        if isinstance(stored, exp.Table) and stored.name in self._scratch_columns:
            return self._scratch_columns[stored.name]
        found = self._columns(stored)
        return stored_columns({c.name: "time" if c.is_time else _KINDS.get(c.family, "opaque") for c in found})

    def columns(self, relation: Expr) -> list[Column]:
        if isinstance(relation, exp.Table):
            return self._columns(relation)
        return self._columns(exp.Subquery(this=self.translated(relation).tree))

    def _columns(self, stored: Expr) -> list[Column]:
        known = {} if self._described is None else self._described
        if (query := f"SELECT * FROM {self._written(stored)} AS described") not in known:
            known[query] = self._describe(self.text(query))
        return known[query]

    def _forget(self) -> None:
        """After a change to the catalog."""
        if self._described:
            self._described.clear()

    def rows(self, query: Expr) -> list[tuple[Any, ...]]:
        return [tuple(record.values()) for record in self.records(query)]

    def records(self, query: Expr) -> list[dict[str, Any]]:
        with self.scratch_scope():
            tree, columns = self.translated(query)
            rows = self._fetch(self.text(self._written(tree)))
        records = [dict(zip(columns, row, strict=True)) for row in rows]
        for name in (name for name, term in columns.items() if term.kind == "integer"):
            for record in records:
                record[name] = int(x) if isinstance(x := record[name], Decimal) else x  # as sums come
        return records

    def batches(self, query: Expr, size: int) -> Iterator[list[NDArray[Any]]]:
        with self._local.scratch_scope():
            yield from self._local.batches(self.brought(query), size)

    def dataframe(self, query: Expr, *, exact: bool = False) -> "pd.DataFrame":
        with self._local.scratch_scope():
            return self._local.dataframe(self.brought(query), exact=exact)

    def adopt(self, frame: object) -> Expr:
        with self._local.job():
            return self.sent(self._local.adopt(frame))

    def _create_scratch(self, name: Table, query: Expr) -> None:
        tree, columns = self.translated(query)
        self._store(name, self._written(tree))
        self._scratch_columns[name.name] = columns

    def update(self, changed: Table, values: Mapping[str, Expr], where: Expr | None = None) -> None:
        """The table is written anew: Spark cannot change one, and PostgreSQL would keep every old row."""
        new = {name: case([(where, value)], column(name)) if where else value for name, value in values.items()}
        every = named({name: new.get(name, column(name)) for name in self._columns_of(changed)})
        self._rewrite(changed, sql("SELECT $values FROM $rows", values=every, rows=changed))

    def _rewrite(self, changed: Table, query: Expr) -> None:
        tree, self._scratch_columns[changed.name] = self.translated(query)
        self._store_again(changed, self._written(tree))

    def _drop_scratch(self, name: Table) -> None:
        self._scratch_columns.pop(name.name, None)
        self._discard(name)

    @contextmanager
    def scratch_scope(self) -> Iterator[None]:
        with self._local.scratch_scope(), super().scratch_scope():
            yield

    @contextmanager
    def job(self) -> Iterator[None]:
        if self._described is not None:
            with self.scratch_scope():
                yield
            return
        before, self._described = self._configure(self.job_settings), {}
        try:
            with self._local.job(), self.scratch_scope():
                yield
        finally:
            self._described = None
            with suppress(WarehouseError):
                self._configure(before)

    def macros(self) -> list[StoredObject]:
        return []

    def aggregates(self) -> list[str]:
        return []

    def select(self, text: str) -> Expr:
        statements = self._statements(text)
        if len(statements) != 1 or statements[0][0] not in _QUERY_STARTS:
            raise DataError("Data given as SQL must be one SELECT. Run others with `sqlmine query`.")
        return verbatim(statements[0][1])

    def script(self, text: str) -> Expr | None:
        import pyarrow as pa

        statements = self._statements(text)
        if self._read_only and any(start not in _QUERY_STARTS for start, _ in statements):
            raise WarehouseError("The warehouse is open read-only, which allows only SELECT. Open it for writing.")
        *earlier, (_, last) = statements or [(TokenType.SEMICOLON, text)]
        for _, statement in earlier:
            self._execute(self.text(statement))
        self._forget()
        names, rows = self._execute(self.text(last))
        if not names:
            return None
        columns = [pa.array([_plain(row[at]) for row in rows]) for at in range(len(names))]
        return sql("FROM $rows", rows=self._local.adopt(pa.Table.from_arrays(columns, names)))

    def _statements(self, text: str) -> list[tuple[TokenType, str]]:
        """Each with the kind of its first word."""
        try:
            tokens = tokenize(text, self.dialect)
        except TokenError:
            raise DataError("The SQL leaves a quote or a comment open.") from None
        statements, start, own = [], 0, list[Token]()
        for token in [*tokens, Token(TokenType.SEMICOLON, ";", start=len(text), end=len(text))]:
            if token.token_type != TokenType.SEMICOLON:
                own.append(token)
                continue
            statements += [(own[0].token_type, text[start : token.start])] if own else []
            start, own = token.end + 1, []
        return statements

    def require_writable(self) -> None:
        if self._read_only:
            raise WarehouseError("The warehouse is open read-only. Open it for writing.")

    @abstractmethod
    def _execute(self, statement: str) -> tuple[list[str], Sequence[Sequence[Any]]]:
        """The names of the result's columns, if it has any, and its rows."""

    def _fetch(self, query: str) -> Sequence[Sequence[Any]]:
        return self._execute(query)[1]

    @abstractmethod
    def _describe(self, query: str) -> list[Column]:
        """With DuckDB's names for the types."""

    @abstractmethod
    def _store(self, name: Table, query: str) -> None: ...

    @abstractmethod
    def _store_again(self, name: Table, query: str) -> None:
        """The query may read the table that it replaces."""

    @abstractmethod
    def _discard(self, name: Table) -> None: ...

    @abstractmethod
    def _configure(self, settings: Mapping[str, str]) -> Mapping[str, str]:
        """Returns the values that they had."""


def _plain(value: object) -> object:
    return value if value is None or type(value).__module__ in ("builtins", "datetime", "decimal") else str(value)
