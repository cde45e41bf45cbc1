"""SQL as trees. Users' names and values enter only as quoted nodes, never as formatted text.

Trees are immutable by convention: they share branches freely, and `render` copies.
"""

from sqlglot.expressions import Expr, Query, Table

from sqlmine.sqlgen.binder import sql, statement
from sqlmine.sqlgen.nodes import (
    Value,
    all_of,
    among,
    any_of,
    call,
    case,
    column,
    dot,
    identifier,
    literal,
    lookup,
    named,
    number_list,
    number_rows,
    one_of,
    product,
    render,
    table,
    total,
    union_all,
    verbatim,
    with_queries,
)

__all__ = [
    "Expr",
    "Query",
    "Table",
    "Value",
    "all_of",
    "among",
    "any_of",
    "call",
    "case",
    "column",
    "dot",
    "identifier",
    "literal",
    "lookup",
    "named",
    "number_list",
    "number_rows",
    "one_of",
    "product",
    "render",
    "sql",
    "statement",
    "table",
    "total",
    "union_all",
    "verbatim",
    "with_queries",
]
