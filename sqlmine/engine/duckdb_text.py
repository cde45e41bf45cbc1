"""A tree as DuckDB's text, in the forms that suit it. Models write the portable form, and exports keep that.

A model's SQL is mostly arithmetic and CASE, with many shared branches. Those are written here, once each and
without a copy, which is several times quicker than sqlglot. It writes the rest.
"""

from collections.abc import Callable, Iterable
from typing import Any

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB

from sqlmine.sqlgen import Expr
from sqlmine.sqlgen.nodes import AMONG, LEVEL, LOOKUP, as_lists

_FEWEST_LEVELS = 3
_MOST_COMPARED, _MOST_SEARCHED = 4, 50  # levels of an IN
_OPERATORS: dict[type[Expr], str] = {
    **{exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.And: "AND", exp.Or: "OR", exp.Is: "IS"},
    **{exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="},
}
_FUNCTIONS = (exp.Abs, exp.Avg, exp.Coalesce, exp.Exp, exp.Floor, exp.Max, exp.Min, exp.Nullif, exp.Sum)
_OPERANDS = frozenset(("this", "expression", "expressions"))


def as_text(tree: Expr) -> str:
    return _Writer().text(tree)


class _Writer:
    def __init__(self) -> None:
        self._written: dict[int, str] = {}
        self._generator = DuckDB().generator(comments=False, normalize_functions="lower")

    def text(self, node: Expr) -> str:
        if (known := self._written.get(id(node))) is None:
            known = self._written[id(node)] = self._plain(node) or self._generator.generate(self._outline(node), False)
        return known

    def _outline(self, node: Expr) -> Expr:
        """A copy for sqlglot, whose plain branches are text already. It looks at constants and casts, so those stay."""
        if isinstance(node, exp.Values) and isinstance(node.expressions[0], exp.Var):
            return as_lists(node)  # which DuckDB reads far sooner, and joins the better way round

        def part(child: Any) -> Any:
            if not isinstance(child, Expr):
                return list(map(part, child)) if isinstance(child, list) else child
            stays = isinstance(child, exp.Literal | exp.Column | exp.Cast | exp.Array) and not child.meta.get(LEVEL)
            text = None if stays and not isinstance(node, exp.Select) else self._plain(child)
            return self._outline(child) if text is None else exp.Var(this=text)

        return type(node)(**{key: part(child) for key, child in node.args.items()})

    def _plain(self, node: Expr) -> str | None:
        write = _WRITERS.get(type(node))
        return write(self, node) if write else None

    def listed(self, nodes: Iterable[Expr]) -> str:
        return ", ".join(map(self.text, nodes))

    def binary(self, node: Expr) -> str | None:
        """Along the left without recursion: a user's own sum may be long."""
        parts = []
        while (operator := _OPERATORS.get(type(node))) and _has_only_operands(node):
            parts += [self.text(node.args["expression"]), operator]
            node = node.args["this"]
        return " ".join([self.text(node), *reversed(parts)]) if parts else None

    def function(self, node: Expr) -> str | None:
        arguments = filter(None, (node.args.get("this"), node.args.get("expression"), *node.expressions))
        return f"{node.key}({self.listed(arguments)})" if _has_only_operands(node) else None

    def cast(self, node: exp.Cast) -> str | None:
        if node.to.expressions or node.to.this.name not in ("DOUBLE", "TEXT", "BIGINT", "INT", "BOOLEAN"):
            return None
        text = f"{'TRY_' * isinstance(node, exp.TryCast)}CAST({self.text(node.this)} AS {node.to.this.name})"
        return f"({text} COLLATE C)" if node.meta.get(LEVEL) else text

    def case(self, node: exp.Case) -> str:
        arms, subject, default = (
            [(arm.this, arm.args["true"]) for arm in node.args["ifs"]],
            node.this,
            node.args.get("default"),
        )
        is_long = node.meta.get(LOOKUP) and len(arms) >= _FEWEST_LEVELS
        if is_long and all(level.is_string and number.is_number for level, number in arms):  # a CASE tries every arm
            levels, numbers = map(self.listed, zip(*arms, strict=True))
            otherwise = self.text(default) if default else "NULL"
            return f"coalesce([{numbers}][list_position([{levels}], {self.text(subject)})], {otherwise})"
        branches = " ".join(f"WHEN {self.text(when)} THEN {self.text(then)}" for when, then in arms)
        start, end = (
            f"CASE {self.text(subject)}" if subject else "CASE",
            f" ELSE {self.text(default)}" if default else "",
        )
        return f"{start} {branches}{end} END"

    def negation(self, node: exp.Not) -> str:
        """A scan can skip by IS NOT NULL, but not by NOT x IS NULL."""
        if isinstance(node.this, exp.Is) and isinstance(node.this.expression, exp.Null):
            return f"{self.text(node.this.this)} IS NOT NULL"
        return f"NOT {self.text(node.this)}"

    def brackets(self, node: exp.Paren) -> str:
        if (bits := node.meta.get(AMONG)) and (test := node.find(exp.In)):  # a shift past the last bit gives 0
            return f"(((CAST({bits} AS BIGINT) >> {self.text(test.this)}) & 1) = 1)"
        return f"({self.text(node.this)})"

    def alias(self, node: exp.Alias) -> str:
        return f"{self.text(node.this)} AS {_name(node.args['alias']) or self.text(node.args['alias'])}"

    def array(self, node: exp.Array) -> str | None:
        is_computed = any(isinstance(item, exp.Query | exp.Comprehension) for item in node.expressions[:1])
        return None if is_computed else f"[{self.listed(node.expressions)}]"

    def among(self, node: exp.In) -> str | None:
        """Within a CASE, DuckDB compares a row with each level in turn: a microsecond for a thousand."""
        if not _has_only_operands(node):
            return None
        value, keys, count = self.text(node.this), self.listed(node.expressions), len(node.expressions)
        if not node.meta.get(LOOKUP) or count <= _MOST_COMPARED:
            return f"{value} IN ({keys})"
        return (
            f"list_contains([{keys}], {value})" if count <= _MOST_SEARCHED else f"{value} IN (SELECT unnest([{keys}]))"
        )


def _has_only_operands(node: Expr) -> bool:
    return node.args.keys() <= _OPERANDS or not any(given for key, given in node.args.items() if key not in _OPERANDS)


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


def _name(name: Expr) -> str | None:
    """A bare one may be a keyword, which sqlglot knows."""
    return _quoted(name.this, '"') if name.args.get("quoted") else None


def _column(node: exp.Column) -> str | None:
    names = [_name(part) for part in (node.args.get("table"), node.this) if part]
    return ".".join(filter(None, names)) if all(names) and not node.args.get("db") else None


_WRITERS: dict[type[Expr], Callable[[_Writer, Any], str | None]] = {
    **dict.fromkeys(_OPERATORS, _Writer.binary),
    **dict.fromkeys(_FUNCTIONS, _Writer.function),
    **dict.fromkeys((exp.Cast, exp.TryCast), _Writer.cast),
    exp.Alias: _Writer.alias,
    exp.Array: _Writer.array,
    exp.Case: _Writer.case,
    exp.Column: lambda _, node: _column(node),
    exp.In: _Writer.among,
    exp.Literal: lambda _, node: _quoted(node.this, "'") if node.args["is_string"] else node.this,
    exp.Neg: lambda writer, node: f"-{writer.text(node.this)}".replace("--", "- -", isinstance(node.this, exp.Neg)),
    exp.Not: _Writer.negation,
    exp.Paren: _Writer.brackets,
}
