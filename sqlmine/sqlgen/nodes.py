"""Names, literals and the long expressions that models are made of."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from numbers import Integral

from sqlglot import exp
from sqlglot.expressions import Expr

Value = Expr | str | float | bool | None

# Engines limit the depth of an expression and choke on balanced trees; flat groups suit them all.
GROUP_SIZE = 40
_LONGEST_LIST = 4  # DuckDB makes a join of any longer IN
LEVEL = "level"  # marks a cast to text that must compare exactly, whatever the column's collation
OWN = "own"  # marks a division in a template, which never relies on what dividing by 0 gives, as a user's may
DOT = "list_inner_product"
AMONG = "among"  # marks a test of a position, with those that pass as bits
LOOKUP = "lookup"  # marks a CASE or IN whose keys have the type of its value, which a user's own may not
_LIST_TYPES = {
    name: exp.DataType(this=exp.DType.ARRAY, expressions=[exp.DataType(this=kind)], nested=True)
    for name, kind in (("DOUBLE", exp.DType.DOUBLE), ("INTEGER", exp.DType.INT), ("BIGINT", exp.DType.BIGINT))
}


def identifier(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=True)


def column(name: str, of: str | None = None) -> exp.Column:
    return exp.Column(this=identifier(name), table=identifier(of) if of else None)


def table(*path: str) -> exp.Table:
    """A table from its name, with its schema and catalog before it if needed."""
    parts = zip(("this", "db", "catalog"), map(identifier, reversed(path)), strict=False)
    return exp.Table(**dict(parts))


def call(name: str, *arguments: Value) -> exp.Table:
    """A table function or macro, called."""
    listed = ", ".join(render(literal(argument)) for argument in arguments)
    return exp.Table(this=exp.Var(this=f"{render(identifier(name))}({listed})"))  # a function's name would be recased


def verbatim(query: str) -> exp.Subquery:
    """A user's own SELECT, unparsed so that its meaning cannot change. It may end in a comment."""
    return exp.Subquery(this=exp.Var(this=f"{query}\n"))


def literal(value: Value) -> Expr:
    """A Python value as a constant. A tree is returned as it is."""
    if isinstance(value, Expr):
        return value
    if value is None:
        return exp.Null()
    if isinstance(value, bool):
        return exp.Boolean(this=value)
    if isinstance(value, str):
        return _text(value)
    if not math.isfinite(value):
        return exp.cast(_text(str(value)), "DOUBLE")
    digits = str(abs(value)) if isinstance(value, Integral) else _with_exponent(abs(float(value)))
    number = exp.Literal(this=digits, is_string=False)
    return exp.Neg(this=number) if value < 0 else number


def number_rows(rows: Iterable[Sequence[float]]) -> exp.Values:
    """Finite numbers as one node of text: a node for each of a million would take longer than the fit."""

    def digits(value: float) -> str:
        return _with_exponent(float(value)) if isinstance(value, float) else str(value)

    return exp.Values(expressions=[exp.Var(this=", ".join(f"({', '.join(map(digits, row))})" for row in rows))])


def rows_of(values: exp.Values) -> list[list[float]]:
    """What `number_rows` was given."""
    return [[float(cell) if "e" in cell else int(cell) for cell in row] for row in _cells(values)]


def as_lists(values: exp.Values) -> exp.Select:
    """The rows of `number_rows` from a list for each column."""
    return exp.Select(expressions=[exp.Explode(this=_number_list(own)) for own in zip(*_cells(values), strict=True)])


def _cells(values: exp.Values) -> list[list[str]]:
    return [row.split(", ") for row in values.expressions[0].name[1:-1].split("), (")]


def number_list(values: Sequence[float]) -> Expr:
    """Python's own finite floats, or its whole numbers."""
    kind = "BIGINT" if all(isinstance(x, int) for x in values) else "DOUBLE"
    return exp.Cast(this=literal(str(list(values))), to=_LIST_TYPES[kind])


def _number_list(numbers: Sequence[str]) -> Expr:
    """One constant, which DuckDB reads ten times quicker than a constant for each number."""
    text = f"[{', '.join(numbers)}]"
    return exp.Cast(this=literal(text), to=_LIST_TYPES["DOUBLE" if "e" in text else "INTEGER"])


def _with_exponent(value: float) -> str:
    """Without an exponent DuckDB reads a DECIMAL, which rounds and overflows."""
    digits = repr(value).removesuffix(".0")
    return digits if "e" in digits else f"{digits}e0"


def _text(value: str) -> Expr:
    before, nul, after = value.partition("\0")
    if nul:  # which would end the statement
        return exp.func("concat", _text(before), exp.func("chr", literal(0)), _text(after), dialect="duckdb")
    return exp.Literal(this=value, is_string=True)


def operand(value: Value) -> Expr:
    """A value that is safe beside any operator: sqlglot adds no brackets itself."""
    node = literal(value)
    compound = isinstance(node, exp.Binary | exp.Unary | exp.Predicate) and not isinstance(node, exp.Paren)
    return exp.Paren(this=node) if compound else node


def named(values: Mapping[str, Value]) -> list[Expr]:
    """A select list."""
    return [exp.Alias(this=literal(value), alias=identifier(name)) for name, value in values.items()]


def chain(operator: type[Expr], terms: Sequence[Expr]) -> Expr:
    """The terms joined by an associative operator."""
    if len(terms) > GROUP_SIZE:
        starts = range(0, len(terms), GROUP_SIZE)
        return chain(operator, [operand(chain(operator, terms[at : at + GROUP_SIZE])) for at in starts])
    return reduce(lambda left, right: operator(this=left, expression=right), terms)


def total(terms: Iterable[Value]) -> Expr:
    """The sum of any number of terms."""
    summands = [term if isinstance(term, exp.Mul) else operand(term) for term in terms]
    return chain(exp.Add, summands or [literal(0.0)])


def product(factors: Iterable[Value]) -> Expr:
    return chain(exp.Mul, [operand(factor) for factor in factors] or [literal(1.0)])


def dot(weights: Sequence[float], values: Sequence[Expr]) -> Expr:
    """The sum of each finite weight times its value, a double that is never NULL.

    DuckDB plans and computes it several times quicker than a long `total`, but rounds it otherwise.
    """
    numbers = _number_list([_with_exponent(float(weight)) for weight in weights])
    return exp.Anonymous(this=DOT, expressions=[numbers, exp.Array(expressions=list(values))])


def spelled_out(node: Expr) -> Expr:
    """A `dot` as a `total`."""
    weights, values = json.loads(node.expressions[0].name), node.expressions[1].expressions
    return total(product(pair) for pair in zip(weights, values, strict=True) if pair[0])


def all_of(conditions: Iterable[Expr]) -> Expr:
    return chain(exp.And, [operand(condition) for condition in conditions] or [literal(True)])


def any_of(conditions: Iterable[Expr]) -> Expr:
    return chain(exp.Or, [operand(condition) for condition in conditions] or [literal(False)])


def case(branches: Iterable[tuple[Value, Value]], otherwise: Value = None, *, of: Expr | None = None) -> Expr:
    """The result of the first branch whose condition holds."""
    arms = [exp.If(this=literal(when), true=literal(then)) for when, then in branches]
    if not arms:
        return literal(otherwise)
    return exp.Case(this=of, ifs=arms, default=None if otherwise is None else literal(otherwise))


def lookup(value: Expr, results: Iterable[tuple[Value, Value]], otherwise: Value = None) -> Expr:
    """The result paired with the key that equals `value`. NULL equals no key."""
    found = case(results, otherwise, of=operand(value))
    if found is not otherwise:
        found.meta[LOOKUP] = True
    return found


def one_of(value: Expr, keys: Sequence[str | int]) -> Expr:
    """Whether a level, or its position, is one of these."""
    if not keys:
        return literal(False)
    found = exp.In(this=operand(value), expressions=list(map(literal, keys)))
    found.meta[LOOKUP] = True
    return found


def among(position: Expr, positions: Sequence[int]) -> Expr:
    """Whether a whole number, never negative, is one of these."""
    lists = (positions[at : at + _LONGEST_LIST] for at in range(0, len(positions), _LONGEST_LIST))
    tests: list[Expr] = [exp.In(this=position, expressions=list(map(literal, own))) for own in lists]
    found = exp.Paren(this=chain(exp.Or, tests))
    if len(positions) > 1 and max(positions) < 63:
        found.meta[AMONG] = sum(1 << at for at in positions)
    return found


def union_all(queries: Sequence[Expr]) -> Expr:
    members: list[Expr] = [exp.Subquery(this=query) for query in queries]
    return reduce(lambda left, right: exp.Union(this=left, expression=right, distinct=False), members)


def with_queries(queries: Mapping[str, Expr], relation: Expr) -> exp.Select:
    """All the rows of `relation`, which may read the named tables or queries, as later ones may earlier ones."""

    def everything(rows: Expr) -> exp.Select:
        rows = rows if isinstance(rows, exp.Table | exp.Subquery) else exp.Subquery(this=rows)
        return exp.Select(expressions=[exp.Star()], from_=exp.From(this=rows))

    ctes = [exp.CTE(this=everything(rows), alias=exp.TableAlias(this=identifier(n))) for n, rows in queries.items()]
    query = everything(relation)
    query.set("with_", exp.With(expressions=ctes) if ctes else None)
    return query


def render(tree: Expr, dialect: str = "duckdb", *, pretty: bool = False) -> str:
    return tree.sql(dialect=dialect, pretty=pretty, comments=False, normalize_functions="lower")
