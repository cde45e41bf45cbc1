"""Surrogate rules. Finding them is a split search whose target is the branch that the primary rule takes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from sqlmine.core.summary import totals
from sqlmine.models.tree.candidates import Candidate
from sqlmine.models.tree.coding import CodedRows
from sqlmine.models.tree.counting import Counter
from sqlmine.models.tree.measures import ClassificationError
from sqlmine.models.tree.nodes import Rule, Shape, Split
from sqlmine.models.tree.search import Search
from sqlmine.sqlgen import case, sql


class Surrogate(NamedTuple):
    rule: Rule
    agreement: float


def find_surrogates(
    rows: CodedRows, search: Search, shape: Shape, splits: Mapping[int, Split]
) -> dict[int, list[Surrogate]]:
    """Each node's surrogates, the best first. A split with a branch for missing rows alone needs none."""
    rules = {node: split.rule for node, split in splits.items() if split.missing in split.rule.branches}
    if not rules:
        return {}
    measure = ClassificationError((1.0,) * max(splits[node].branches for node in rules))
    branch = shape.route(rows.columns, {node: rule.branch(rows.columns[rule.input]) for node, rule in rules.items()})
    node = case([(sql("$branch IS NOT NULL", branch=branch), shape.route(rows.columns, {at: at for at in rules}))])
    counts = Counter(replace(rows, outcome=branch, classes=len(measure.factors)), measure.statistics).count(node)
    search = replace(
        search, measure=measure, leaf_size=totals(rows.frame).least_weight, per_level=True, uses_missing=False
    )
    found = {}
    for at, candidates in search.candidates(counts).items():
        best: dict[str, Surrogate] = {}
        for one in sorted((_surrogate(rows, measure, c) for c in candidates), key=lambda s: -round(s.agreement, 12)):
            if one.rule.input != rules[at].input and one.agreement > 1 / splits[at].branches + 1e-12:
                best.setdefault(one.rule.input, one)
        found[at] = list(best.values())
    return found


def _surrogate(rows: CodedRows, measure: ClassificationError, candidate: Candidate) -> Surrogate:
    """Each part goes where most of its rows went."""
    counts = [[round(n / part.sums[0], 12) for n in measure.counts(part.sums)] for part in candidate.present]
    agreeing = sum(max(measure.counts(part.sums)) for part in candidate.present)
    rule = candidate.rule(rows.inputs[candidate.input].name, [own.index(max(own)) for own in counts])
    return Surrogate(rule, agreeing / candidate.weight)
