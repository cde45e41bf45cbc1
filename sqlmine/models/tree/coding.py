"""The training rows as a scratch table of codes, and the way back from rules on codes to rules on values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from sqlmine.core.frame import Frame
from sqlmine.core.summary import tallies, totals
from sqlmine.engine import Engine
from sqlmine.models.tree.binning import MOST_BINS, Bins, learn_bins
from sqlmine.models.tree.candidates import cuts_within
from sqlmine.models.tree.inputs import Input
from sqlmine.models.tree.nodes import Rule, Shape, Split
from sqlmine.prep.encoding import NumberEncoding
from sqlmine.sqlgen import Expr, Table, Value, column, named, number_list, sql


@dataclass(frozen=True)
class CodedRows:
    """A number's code is its bin or, without bins, itself. A level's is its position. Missing is NULL."""

    frame: Frame
    relation: Table
    inputs: Sequence[Input]
    bins: Mapping[str, Bins] | None
    outcome: Expr
    classes: int  # how many values the outcome takes, from 0; none for an amount
    weight: Expr | None

    @classmethod
    def of(
        cls, frame: Frame, inputs: Sequence[Input], most_bins: int | None, beside: Mapping[str, Value] | None = None
    ) -> Self:
        """`beside` names further columns for the table to hold."""
        bins = learn_bins(frame, [one.name for one in inputs if not one.levels], most_bins) if most_bins else None
        engine, classes = frame.engine, len(frame.target.levels)
        # DuckDB stores a code of four bytes in half the time that it takes for one.
        is_tight = not engine.has_room(4 * totals(frame).rows * len(inputs))
        values = {f"x{at}": _code(one, frame.columns[one.name], bins, is_tight) for at, one in enumerate(inputs)}
        values["outcome"] = narrow(frame.outcome, classes, is_tight) if classes else frame.outcome
        if frame.is_weighted:
            values["weight"] = frame.weight
        query = frame.select(named({**values, **(beside or {})}))
        lists = {f"x{at}": bins[one.name].by_cell for at, one in enumerate(inputs) if bins and not one.levels}
        relation = engine.scratch(_looked_up(engine, query, {x: own for x, own in lists.items() if own}, is_tight))
        return cls(
            frame, relation, inputs, bins, column("outcome"), classes, column("weight") if frame.is_weighted else None
        )

    @property
    def engine(self) -> Engine:
        return self.frame.engine

    @cached_property
    def columns(self) -> dict[str, Expr]:
        return {one.name: column(f"x{at}") for at, one in enumerate(self.inputs)}

    @property
    def nominal(self) -> list[int]:
        return [at for at, one in enumerate(self.inputs) if one.is_nominal]

    def weights(self, one: Input) -> dict[int, float]:
        """Of each of a binned input's codes that rows have, as profiling found them. Missing has -1."""
        counts = totals(self.frame)
        if one.levels:
            tally = tallies(self.frame, [one.name])[one.name]
            weights = {code: tally.weights.get(level, 0.0) for code, level in enumerate(one.levels)} | {
                -1: tally.missing
            }
            rest = len(one.levels) - 1  # which may be the pool
        else:
            assert self.bins is not None
            weights, rest = {code: span.weight for code, span in self.bins[one.name].spans.items()}, -1
        weights[rest] = counts.weight - sum(weight for code, weight in weights.items() if code != rest)
        return {code: weight for code, weight in weights.items() if weight > counts.negligible}

    def decoded(self, shape: Shape) -> Shape:
        nodes = (n.model_copy(update={"split": self.decoded_split(n.split)}) if n.split else n for n in shape.nodes)
        return Shape(nodes=tuple(nodes))

    def decoded_split(self, split: Split) -> Split:
        rule, *surrogates = map(self._decoded_rule, split.rules)
        return Split(rule=rule, missing=split.missing, surrogates=tuple(surrogates))

    def _decoded_rule(self, rule: Rule) -> Rule:
        one = next(one for one in self.inputs if one.name == rule.input)
        if one.is_nominal:
            return rule.model_copy(update={"levels": tuple(one.levels[int(code)] for code in rule.levels)})
        if one.ordinal:
            branches = tuple(rule.branches[sum(code >= cut for cut in rule.cuts)] for code in range(len(one.levels)))
            return Rule(input=rule.input, levels=one.levels, branches=branches)
        if self.bins is None:
            return rule
        spans, around = self.bins[rule.input].spans, zip(rule.cuts, rule.margins, strict=True)
        gaps = [(spans[round(cut - margin)].high, spans[round(cut + margin)].low) for cut, margin in around]
        return rule.model_copy(update=cuts_within(gaps))


def _code(one: Input, x: Expr, bins: Mapping[str, Bins] | None, is_tight: bool) -> Expr:
    encoding = one.encoding
    if isinstance(encoding, NumberEncoding):
        if bins is None:
            return x
        return bins[one.name].code if bins[one.name].by_cell else narrow(bins[one.name].code, one.codes, is_tight)
    otherwise = sql("CASE WHEN $x IS NOT NULL THEN $pool END", x=x, pool=len(encoding.levels))
    code = sql("list_position([$levels], $x) - 1", levels=encoding.levels, x=x)
    code = sql("coalesce($code, $pool)", code=code, pool=otherwise) if encoding.has_pool else code
    return narrow(code, one.codes, is_tight)


def _looked_up(engine: Engine, query: Expr, lists: Mapping[str, Sequence[int]], is_tight: bool) -> Expr:
    """With the cells in these columns turned into bins.

    The lists are a table, since DuckDB rebuilds a constant for every 2,048 rows. They join last: a window in the query
    would copy them into every row.
    """
    if not lists:
        return query
    row = engine.scratch(sql("SELECT $lists", lists=named({name: number_list(own) for name, own in lists.items()})))
    values: dict[str, Expr] = {one.alias: column(one.alias, "celled") for one in query.expressions}
    for name in lists:
        values[name] = narrow(
            sql("$bins[$cell + 1]", bins=column(name, "lists"), cell=values[name]), MOST_BINS, is_tight
        )
    joined = "SELECT $values FROM $rows AS celled CROSS JOIN $lists AS lists"
    return sql(joined, values=named(values), rows=query, lists=row)


def narrow(code: Expr, count: int, is_tight: bool = True) -> Expr:
    return sql("CAST($code AS UTINYINT)" if is_tight and count < 256 else "CAST($code AS INTEGER)", code=code)
