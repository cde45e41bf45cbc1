"""A model as SQL: named values in ordered stages, compiled over any source."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sqlglot import exp

from sqlmine.core.variables import ROW
from sqlmine.sqlgen import (
    Expr,
    Value,
    any_of,
    case,
    column,
    identifier,
    literal,
    named,
    number_rows,
    sql,
    statement,
    table,
)


@dataclass(frozen=True)
class _Definition:
    stage: str
    depth: int
    value: Expr
    uses: frozenset[str]


class _Names:
    """Short lower-case names, each given out once."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._last_suffix: dict[str, int] = {}

    def like(self, hint: str) -> str:
        name = stem = re.sub(r"[^a-z0-9]+", "_", hint.lower()).strip("_")[:48] or "value"
        while name in self._taken:
            self._last_suffix[stem] = self._last_suffix.get(stem, 1) + 1
            name = f"{stem}_{self._last_suffix[stem]}"
        self._taken.add(name)
        return name


class Plan:
    """Each value is computed once, in the first stage after those that it uses.

    A value may be any expression, a window or a correlated subquery too. Names are made unique, so the
    members of an ensemble can write into one plan side by side. A query computes only what it outputs.
    """

    def __init__(self) -> None:
        self._names = _Names()
        self._definitions: dict[str, _Definition] = {}
        self._flags: dict[str, list[Expr]] = {}
        self._tables: dict[str, Expr] = {}
        self._originals: Mapping[str, str] = {}
        self._merged_after: str | None = None

    def read(self, name: str, value: Expr) -> Expr:
        """Name an expression over the source's own columns."""
        return self._add(name, _Definition("inputs", 0, value, frozenset()))

    def define(self, stage: str, name: str, value: Value) -> Expr:
        """Name an expression over earlier values."""
        tree = literal(value)
        uses = self._uses([tree])
        depth = 1 + max((self._definitions[used].depth for used in uses), default=0)
        return self._add(name, _Definition(stage, depth, tree, uses))

    def constants(self, hint: str, columns: Mapping[str, Sequence[float]]) -> Expr:
        """Name a table of numbers for subqueries to read. Begin its columns' names with `_`, as no value's do."""
        name = "_" + self._names.like(hint)
        alias = exp.TableAlias(this=identifier(name), columns=list(map(identifier, columns)))
        self._tables[name] = exp.CTE(this=number_rows(zip(*columns.values(), strict=True)), alias=alias)
        return table(name)

    def flag(self, condition: Expr, message: str) -> None:
        """Put `message`, of the form `input: fault`, in the warnings of the rows where `condition` holds."""
        name, colon, fault = message.rpartition(": ")
        self._flags.setdefault(self._originals.get(name, name) + colon + fault, []).append(condition)

    @contextmanager
    def blaming(self, originals: Mapping[str, str]) -> Iterator[None]:
        """Inside, a warning about a derived column names the column that it came from."""
        outer = self._originals
        self._originals = {**outer, **{name: outer.get(source, source) for name, source in originals.items()}}
        yield
        self._originals = outer

    @property
    def flags(self) -> Mapping[str, Sequence[Expr]]:
        """The conditions of each warning."""
        return self._flags

    def warnings(self) -> Expr:
        """The text of a row's warnings, or NULL."""
        if not self._flags:
            return sql("CAST(NULL AS VARCHAR)")
        messages = [case([(any_of(dict.fromkeys(when)), text)]) for text, when in self._flags.items()]
        return sql("nullif(concat_ws('; ', $messages), '')", messages=messages)

    def merge_rows(self, after: Expr) -> None:
        """Once the value `after` is known, rows that differ in nothing still needed but `weight` become one."""
        self._merged_after = after.name

    def query(self, source: Expr, outputs: Mapping[str, Value], where: Expr | None = None) -> Expr:
        """A SELECT of `outputs`, one row for each row of `source` that meets `where`."""
        if where is None or not any(d.depth and _reads_other_rows(d.value) for d in self._definitions.values()):
            return self._compile(source, named(outputs), where)
        # A window must see every row, as it does in the view.
        rows = self._compile(source, named({**outputs, "_kept": self.read("kept", where)}), None)
        return sql("SELECT $outputs FROM $rows AS every_row WHERE _kept", outputs=list(map(column, outputs)), rows=rows)

    def query_beside_source(self, source: Expr, outputs: Mapping[str, Value], *, in_order: bool = False) -> Expr:
        """As `query`, followed by all the source's columns. They come last, so a clash renames theirs."""
        values = [*named(outputs), sql("unnest($row)", row=self.read("source_row", column(ROW)))]
        if not in_order:
            return self._compile(source, values, None)
        place = self.read("place", sql("row_number() OVER ()"))  # windows and joins shuffle the rows
        rows = self._compile(source, [*named({"_sqlmine_place": place}), *values], None)
        return sql("SELECT * EXCLUDE (_sqlmine_place) FROM $rows AS scored ORDER BY _sqlmine_place", rows=rows)

    def _add(self, hint: str, definition: _Definition) -> Expr:
        name = self._names.like(hint)
        self._definitions[name] = definition
        return column(name)

    def _uses(self, trees: Iterable[Expr]) -> frozenset[str]:
        columns = (found for tree in trees for found in tree.find_all(exp.Column))
        return frozenset(found.name for found in columns if not found.table and found.name in self._definitions)

    def _stages(self, outputs: list[Expr]) -> list[tuple[str, list[Expr]]]:
        """The select list of each stage, found by working back from the outputs."""
        stages, needed = [], set(self._uses(outputs))
        while True:
            live = {name: d for name, d in self._definitions.items() if name in needed}
            depth = max((d.depth for d in live.values()), default=0)
            new = {name: d for name, d in live.items() if d.depth == depth}
            carried = [column(name) for name in live if name not in new]
            computed = named({name: d.value for name, d in new.items()} or {"one": 1})
            stages.append((next((d.stage for d in new.values()), "inputs"), carried + computed))
            if depth == 0:
                return stages[::-1]
            needed = needed.difference(new).union(*(d.uses for d in new.values()))

    def _compile(self, source: Expr, outputs: list[Expr], where: Expr | None) -> Expr:
        # Only the first stage names the source, where no stage's name can hide it.
        names, ctes = _Names(), list[Expr]()
        for stage, values in self._stages(outputs):
            if ctes:
                body = sql("SELECT $values FROM $last", values=values, last=table(ctes[-1].alias))
            else:
                body = select_from(source, values, where)
            if any(value.alias == self._merged_after for value in values):
                body = statement("assess/alike", scored=body)
            ctes.append(exp.CTE(this=body, alias=exp.TableAlias(this=identifier(names.like(stage)))))
        final = sql("SELECT $outputs FROM $last", outputs=outputs, last=table(ctes[-1].alias))
        read = {found.name for cte in ctes[1:] for found in cte.find_all(exp.Table)} if self._tables else ()
        ctes[1:1] = [cte for name, cte in self._tables.items() if name in read]
        final.set("with_", exp.With(expressions=ctes))
        return final


def _reads_other_rows(value: Expr) -> bool:
    return any(isinstance(node, exp.Window) for node in value.walk(prune=lambda node: isinstance(node, exp.Subquery)))


def select_from(source: Expr, values: list[Expr], where: Expr | None = None) -> Expr:
    """A SELECT in which `raw` columns mean those of `source`."""
    query = sql("SELECT $values FROM $source AS _sqlmine_row", values=values, source=source)
    query.set("where", None if where is None else exp.Where(this=where))
    return query
