"""What sqlmine asks of a database."""

import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal
from uuid import uuid4

from numpy.typing import NDArray

from sqlmine.errors import SqlmineError
from sqlmine.sqlgen import Expr, Table, render, sql, table, union_all

if TYPE_CHECKING:
    import pandas as pd

    from sqlmine.engine.duckdb import DuckDB

TypeFamily = Literal["integer", "real", "boolean", "text", "temporal", "nested", "opaque"]
ObjectKind = Literal["table", "view", "macro"]
# What only some kinds of model need: thousands of small statements, or a subquery for each scored row.
Ability = Literal["quick statements", "row subqueries"]
FileFormat = Literal["csv", "json", "parquet"]

QUERIES_PER_STATEMENT = 50
SCHEMA = "sqlmine"  # of stored models and results

trace = logging.getLogger("sqlmine.sql")


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    family: TypeFamily

    @property
    def is_numeric(self) -> bool:
        return self.family in ("integer", "real")

    @property
    def is_time(self) -> bool:
        return self.family == "temporal" and self.type.startswith(("DATE", "TIMESTAMP"))


@dataclass(frozen=True)
class StoredObject:
    """A table, view or table macro. Its path is as short as it can be and still mean it in a view."""

    path: tuple[str, ...]
    kind: ObjectKind
    comment: str | None
    temporary: bool

    @property
    def name(self) -> str:
        return self.path[-1]


class Engine(ABC):
    """Runs and traces SQL, and owns scratch tables and transactions. Statements come in DuckDB's dialect."""

    dialect: ClassVar[str]
    title: ClassVar[str]
    # In this process, where a column is scanned alone in no time and rows may stream to numpy. A server is
    # asked for few scans, and returns only sums and bounded samples.
    is_embedded: ClassVar[bool]
    stores_tables: ClassVar[bool] = True  # else they are files elsewhere, and worth caching for a fit
    most_sums: ClassVar[int] = 5000  # that one query adds up at full speed
    lacks: ClassVar[Mapping[Ability, str]] = {}  # each with the words that say so

    def __init__(self) -> None:
        self._scratch: list[Table] = []
        self._released: set[Table] = set()

    def text(self, statement: Expr | str) -> str:
        """The statement as it is about to be run. A str is in the engine's own dialect."""
        text = statement if isinstance(statement, str) else self.native(statement)
        trace.debug("%s;", text)
        return text

    def row(self, query: Expr) -> tuple[Any, ...]:
        return self.rows(query)[0]

    def value(self, query: Expr) -> Any:
        return self.row(query)[0]

    def rows_of_each(self, queries: Sequence[Expr]) -> list[list[tuple[Any, ...]]]:
        """Run many queries of one shape in few statements. Rows come in any order."""
        tagged = [sql("SELECT $at, * FROM $query AS part", at=at, query=q) for at, q in enumerate(queries)]
        results: list[list[tuple[Any, ...]]] = [[] for _ in queries]
        for start in range(0, len(tagged), QUERIES_PER_STATEMENT):
            for row in self.rows(union_all(tagged[start : start + QUERIES_PER_STATEMENT])):
                results[row[0]].append(row[1:])
        return results

    def create_changeable(self, name: Table, query: Expr, comment: str) -> None:
        """A small table that can take `insert`, `update` and `delete`."""
        self.create("table", name, query, comment)

    def fault_in(self, relation: Expr) -> str | None:
        """Why a relation cannot be read, if so."""
        try:
            self.columns(relation)
        except SqlmineError as error:
            return str(error).splitlines()[0]
        return None

    def find(self, *spellings: Sequence[str]) -> StoredObject | None:
        """The table or view of the first path that has one, whatever its case. A path may have a schema and catalog."""
        objects, (catalog, schema), searched = self.objects(), self.home(), self._searched()

        def paths(found: StoredObject) -> list[tuple[str, ...]]:
            full = (*(("temp", "main") if found.temporary else (catalog, schema))[: 3 - len(found.path)], *found.path)
            return [found.path, full, full[1:] * (full[0] == catalog), full[::2] * (full[1] == "main")]

        for wanted in map(tuple, spellings):
            for path in (wanted, *((within, *wanted) for within in searched)):
                alike = [one for one in objects if path and folded(path) in map(folded, paths(one))]
                if alike:
                    return next((one for one in alike if one.name == path[-1] or one.temporary), alike[0])
        return None

    def _searched(self) -> list[str]:
        """The schemas in which a bare name is sought too."""
        return []

    def tables_read(self, query: Expr) -> set[str]:
        """The tables behind a query, through any views. It goes by the names in their text, so it may find too many."""
        objects = [found for found in self.objects() if found.path[0] != SCHEMA or found.kind == "table"]
        texts, seen = [render(query)], set[StoredObject]()
        for text in texts:
            mentioned = {found for found in objects if found not in seen and _mentions(text, found.name)}
            texts += [self._definition(found) for found in mentioned if found.kind == "view" and not found.temporary]
            seen |= mentioned
        return {found.name for found in seen if found.kind == "table" or found.temporary}

    def scratch(self, query: Expr) -> Table:
        """A temporary table that holds the query's rows until its scope ends."""
        self._create_scratch(name := self._scratch_name(), query)
        return name

    def _scratch_name(self) -> Table:
        self._scratch.append(table(f"sqlmine_scratch_{uuid4().hex}"))
        return self._scratch[-1]

    def release(self, scratch: Expr) -> None:
        """Drop a scratch table before its scope ends."""
        assert isinstance(scratch, Table)
        if scratch not in self._released:
            self._released.add(scratch)
            self._drop_scratch(scratch)

    def in_parts(self, scratch: Table, cells: int) -> Expr:
        """The same rows, for threads to share the work on so many cells."""
        return scratch

    def has_room(self, size: int) -> bool:
        """Whether a scratch table of so many bytes would easily fit in memory."""
        return False

    def numbers_rows(self, relation: Expr) -> bool:
        """Whether it is a table whose `rowid` counts its rows from 0, the same way in every statement."""
        return False

    def holds(self, relation: Expr) -> bool:
        """Whether it is a scratch table whose scope is still open."""
        return relation in self._scratch and relation not in self._released

    @contextmanager
    def scratch_scope(self) -> Iterator[None]:
        """Scratch tables made inside are dropped at the end, however it comes. Scopes nest."""
        outer = len(self._scratch)
        try:
            yield
        finally:
            while len(self._scratch) > outer:
                with suppress(SqlmineError):  # an aborted transaction drops them itself
                    self.release(self._scratch[-1])
                self._released.discard(self._scratch.pop())

    @abstractmethod
    def _create_scratch(self, name: Table, query: Expr) -> None: ...

    @abstractmethod
    def _drop_scratch(self, name: Table) -> None: ...

    @abstractmethod
    def native(self, query: Expr) -> str:
        """In the engine's own dialect."""

    @property
    @abstractmethod
    def local(self) -> "DuckDB":
        """The engine that reads and writes files, and shapes results: this one, or one in memory beside a server."""

    @abstractmethod
    def brought(self, query: Expr) -> Expr:
        """The same rows, as a query for `local`. It lasts for the scratch scope."""

    @abstractmethod
    def sent(self, relation: Expr) -> Expr:
        """The rows of a relation of `local`, here. They last for the scratch scope."""

    @property
    @abstractmethod
    def threads(self) -> int: ...

    @abstractmethod
    def job(self) -> AbstractContextManager[None]:
        """A scratch scope with the settings that generated SQL relies on."""

    @abstractmethod
    def update(self, changed: Table, values: Mapping[str, Expr], where: Expr | None = None) -> None:
        """Set columns of a scratch or changeable table."""

    @abstractmethod
    def delete(self, changed: Table, where: Expr) -> None:
        """Remove rows of a changeable table."""

    @abstractmethod
    def insert(self, into: Table, rows: Sequence[Sequence[object]]) -> None:
        """Add a few rows, whose values may be too long to put in a statement."""

    @abstractmethod
    def rows(self, query: Expr) -> list[tuple[Any, ...]]:
        """A small result, whole."""

    @abstractmethod
    def records(self, query: Expr) -> list[dict[str, Any]]:
        """As `rows`, by column name."""

    @abstractmethod
    def batches(self, query: Expr, size: int) -> Iterator[list[NDArray[Any]]]:
        """The columns of a numeric result without NULLs, `size` rows at a time, in any order."""

    @abstractmethod
    def dataframe(self, query: Expr, *, exact: bool = False) -> "pd.DataFrame":
        """With `exact`, whole numbers too long for a float, such as keys, stay whole."""

    @abstractmethod
    def columns(self, relation: Expr) -> list[Column]: ...

    @abstractmethod
    def objects(self) -> list[StoredObject]:
        """Every table and view in reach."""

    @abstractmethod
    def macros(self) -> list[StoredObject]:
        """The table macros of the current schema."""

    @abstractmethod
    def aggregates(self) -> list[str]:
        """The engine's own aggregate functions that users may name."""

    @abstractmethod
    def home(self) -> tuple[str, str]:
        """The current catalog and schema."""

    @abstractmethod
    def _definition(self, view: StoredObject) -> str: ...

    @abstractmethod
    def create_schema(self, name: str) -> None:
        """Unless it exists."""

    @abstractmethod
    def create(self, kind: ObjectKind, name: Table, query: Expr, comment: str) -> None:
        """Create or replace a table or view."""

    @abstractmethod
    def drop(self, found: StoredObject) -> None: ...

    @abstractmethod
    def check_name(self, name: str) -> None:
        """Refuse a name that a table or view cannot have."""

    @abstractmethod
    def select(self, text: str) -> Expr:
        """A user's text as a relation. Anything but one SELECT is refused."""

    @abstractmethod
    def script(self, text: str) -> Expr | None:
        """Run a user's statements. If the last gives rows, return them as a query for `local`."""

    @abstractmethod
    def adopt(self, frame: object) -> Expr:
        """A DataFrame or Arrow table as a scratch table."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """All or nothing. Inside a transaction that is already open, it joins that one."""

    @abstractmethod
    def exclude_other_writers(self, model: str) -> None:
        """Until the transaction ends, another connection that would publish this model waits or fails."""

    @abstractmethod
    def require_writable(self) -> None:
        """Fail now, before any work, if nothing could be published."""

    @abstractmethod
    def close(self) -> None: ...


def folded(path: Sequence[str]) -> tuple[str, ...]:
    """Paths are equal whatever their case."""
    return tuple(part.lower() for part in path)


def _mentions(text: str, name: str) -> bool:
    spelled = name.replace('"', '""').lower()
    return spelled in text.lower() and bool(re.search(rf"(?<!\w){re.escape(spelled)}(?!\w)", text.lower()))
