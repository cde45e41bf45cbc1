"""The training rows as a scratch table of codes, and the way back from rules on codes to rules on values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from sqlmine.core.frame import Frame
from sqlmine.core.summary import tallies, totals
from sqlmine.engine import Engine
from sqlmine.models.tree.binning import Bins, learn_bins, with_lists
from sqlmine.models.tree.candidates import cuts_within
from sqlmine.models.tree.inputs import Input
from sqlmine.models.tree.nodes import Rule, Shape, Split
from sqlmine.prep.encoding import NumberEncoding
from sqlmine.sqlgen import Expr, Table, Value, column, named, sql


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
        relation = engine.scratch(with_lists(engine, query, bins.values()) if bins else query)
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
        return x if bins is None else narrow(bins[one.name].code, one.codes, is_tight)
    otherwise = sql("CASE WHEN $x IS NOT NULL THEN $pool END", x=x, pool=len(encoding.levels))
    code = sql("list_position([$levels], $x) - 1", levels=encoding.levels, x=x)
    code = sql("coalesce($code, $pool)", code=code, pool=otherwise) if encoding.has_pool else code
    return narrow(code, one.codes, is_tight)


def narrow(code: Expr, count: int, is_tight: bool = True) -> Expr:
    return sql("CAST($code AS UTINYINT)" if is_tight and count < 256 else "CAST($code AS INTEGER)", code=code)
