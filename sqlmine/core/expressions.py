"""Users' SQL expressions. They can read a row's own columns, and nothing else."""

from collections.abc import Collection, Mapping
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator
from sqlglot import exp, parse, parse_one
from sqlglot.errors import ParseError, SqlglotError

from sqlmine.core.variables import Variable, as_double
from sqlmine.errors import OptionError
from sqlmine.options import level_text, resolve_name
from sqlmine.sqlgen import Expr, render, sql
from sqlmine.sqlgen.nodes import operand

LONGEST_EXPRESSION = 20_000
DEEPEST_EXPRESSION = 100

# sqlglot has no node for these. Any other function that it does not know could be a macro that reads a table.
_PLAIN_FUNCTIONS = ("date_part", "datepart", "isfinite", "list_avg", "list_sum", "list_median", "list_stddev_samp")
_REACHING_OUT = (exp.Query, exp.Table, exp.Command, exp.Columns, exp.PositionalColumn, exp.Dot, exp.Lambda)
_NOT_A_VALUE = (exp.Alias, exp.Placeholder, exp.Parameter, exp.Explode, exp.Unnest, exp.DDL, exp.DML)
_CHANGING = ("Current", "Local", "Rand", "Uuid", "SessionUser", "Utc", "NextValue")
_CODE = Variable(name="", level="nominal", storage="number")


def parse_expression(text: str, rows: Collection[str] = ()) -> Expr:
    """The tree of a safe expression. Its columns may be qualified only by one of `rows`."""
    if len(text) > LONGEST_EXPRESSION:
        raise OptionError(f"An expression has {len(text):,} characters; the limit is {LONGEST_EXPRESSION:,}.")
    too_deep = OptionError(
        f"An expression is nested too deeply (the limit is {DEEPEST_EXPRESSION}). Split it in steps."
    )
    try:
        trees = [tree for tree in parse(text, dialect="duckdb") if tree]
    except SqlglotError as error:
        near = f" near {error.errors[0]['highlight']!r}" if isinstance(error, ParseError) and error.errors else ""
        raise OptionError(f"{text!r} is not valid SQL{near}.") from None
    except RecursionError:
        raise too_deep from None
    if len(trees) != 1 or not isinstance(trees[0], exp.Condition | exp.Subquery):
        raise OptionError(f"{text!r} is not one SQL expression, such as 'debt / income'.")
    for node in trees[0].walk():
        if node.depth > DEEPEST_EXPRESSION:
            raise too_deep
        if fault := _fault(node, rows):
            raise OptionError(f"{render(node)!r} is not allowed: {fault}.")
    return trees[0]


def stored_expression(text: str) -> Expr:
    """A saved model may come from anyone. Its constants can make the text longer than a user's may be."""
    tree = parse_one(text, dialect="duckdb")
    if fault := next(filter(None, (_fault(node, ()) for node in tree.walk())), None):
        raise OptionError(f"A stored expression is not allowed: {fault}.")
    return tree


def _fault(node: Expr, rows: Collection[str]) -> str | None:
    qualified = isinstance(node, exp.Column) and node.table and node.table.lower() not in rows
    in_table = isinstance(node, exp.In) and node.args.get("field")
    star = isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count)
    if isinstance(node, _REACHING_OUT) or qualified or in_table or star:
        return "an expression reads only the row's own columns, by name. Join other tables in the data's query"
    if isinstance(node, _NOT_A_VALUE):
        return "it is not one value a row"
    if type(node).__name__.startswith(_CHANGING):
        return "a row's score would change from one run to the next. Use a constant or a column"
    if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc) and node.name.lower() not in _PLAIN_FUNCTIONS:
        return "sqlmine does not know that function. Use a standard one, or compute it in the data's query"
    return None


def _checked(text: str) -> str:
    parse_expression(text)
    return text


Expression = Annotated[str, BeforeValidator(level_text), AfterValidator(_checked)]


def names_in(tree: Expr) -> list[str]:
    return list(dict.fromkeys(found.name for found in tree.find_all(exp.Column)))


def bind(tree: Expr, variables: Mapping[str, Variable], columns: Mapping[str, Expr]) -> Expr:
    """The expression over `columns`, each with the type that it has in the source."""

    def bound(node: Expr) -> Expr:
        if _becomes_text(node) and _is_number(node, variables):  # a double would end in ".0"
            if _is_code(node, variables):
                return operand(columns[_variable(node, variables).name].copy())
            return operand(_CODE.read(bind(node.copy(), variables, columns)))
        if isinstance(node, exp.IntDiv):  # which on doubles would not round
            left, right = (bind(side, variables, columns) for side in (node.left, node.right))
            return sql("trunc($left / $right)", left=left, right=right)
        if not isinstance(node, exp.Column):
            return node
        variable = _variable(node, variables)
        value = columns[variable.name].copy()
        if variable.storage == "boolean":
            return sql("TRY_CAST($value AS BOOLEAN)", value=value)
        return as_double(value) if variable.storage == "number" and not variable.is_interval else operand(value)

    return tree.transform(bound)


def read_by_digit(tree: Expr, variables: Mapping[str, Variable]) -> list[str]:
    """The columns whose last digits matter to the expression, although it reads them as doubles."""
    parts = [
        node
        for node in tree.walk()
        if isinstance(node, exp.Mod | exp.IntDiv)
        or (_becomes_text(node) and _is_number(node, variables) and not _is_code(node, variables))
    ]
    read = (_variable(found, variables) for part in parts for found in part.find_all(exp.Column))
    return list(dict.fromkeys(variable.name for variable in read if variable.storage == "number"))


def _variable(node: Expr, variables: Mapping[str, Variable]) -> Variable:
    return variables[resolve_name(node.name, variables, "column")]


def _becomes_text(node: Expr) -> bool:
    if isinstance(node.parent, exp.Cast):
        return node.arg_key == "this" and node.parent.to.is_type(*exp.DataType.TEXT_TYPES)
    return isinstance(node.parent, exp.DPipe | exp.Concat | exp.ConcatWs)


def _is_code(node: Expr, variables: Mapping[str, Variable]) -> bool:
    """Whether it is a class column, which is text already, with every digit."""
    return isinstance(node, exp.Column) and not _variable(node, variables).is_interval


def _is_number(node: Expr, variables: Mapping[str, Variable]) -> bool:
    """A DECIMAL does not count: it is cast to for the places that it shows."""
    from sqlglot.optimizer.annotate_types import annotate_types

    def typed(part: Expr) -> Expr:
        is_column = isinstance(part, exp.Column)
        return exp.cast(exp.null(), _variable(part, variables).sql_type) if is_column else part

    found = annotate_types(node.transform(typed), dialect="duckdb")
    return found.is_type(*exp.DataType.NUMERIC_TYPES) and not found.is_type("decimal")
