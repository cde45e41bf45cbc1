"""Grows a tree level by level. What a split is worth, and which one wins, is for others to say."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sqlmine.core import progress
from sqlmine.core.summary import totals
from sqlmine.errors import FitError
from sqlmine.models.tree.candidates import Candidate
from sqlmine.models.tree.coding import CodedRows
from sqlmine.models.tree.counting import Counter, with_remainders
from sqlmine.models.tree.measures import Sums
from sqlmine.models.tree.nodes import Shape, Split
from sqlmine.models.tree.search import Search
from sqlmine.models.tree.surrogates import Surrogate, find_surrogates
from sqlmine.sqlgen import Expr

MOST_NODES = 20_000

# From a node and those of its candidates that gain something, the one to split by, if any.
Chooser = Callable[[Shape, int, list[Candidate]], Candidate | None]


@dataclass
class Grower:
    rows: CodedRows
    search: Search
    choose: Chooser
    max_depth: int
    closest: bool = False  # missing rows that the search left out join the branch most like them, not the largest
    surrogates: int = 0
    agreements: dict[int, list[Surrogate]] = field(init=False, default_factory=dict)  # of each node that split
    sums: dict[int, Sums] = field(init=False, default_factory=dict)  # of each child, were there no surrogates

    def grow(self) -> Shape:
        """The rules are on codes: see `CodedRows.decoded`."""
        shape, chosen, counts = Shape(), dict[int, Candidate](), None
        with self.rows.engine.scratch_scope():
            for depth in range(self.max_depth if self.rows.inputs else 0):
                progress(f"Growing the tree: depth {depth + 1}")
                counts = self._counts(shape, chosen, counts)
                if not (chosen := self._chosen(shape, counts)):
                    break
                splits = self._splits(shape, chosen)
                shape = shape.extended(splits)
                for node, candidate in chosen.items():
                    sums = candidate.branch_sums(unsearched=splits[node].missing)
                    self.sums.update(zip(shape.nodes[node].children, sums, strict=True))
                if len(shape.nodes) > MOST_NODES:
                    raise FitError(f"The tree has over {MOST_NODES:,} nodes. Raise --leaf-size, or lower --max-depth.")
        return shape

    def split_of(self, candidate: Candidate) -> Split:
        rule = candidate.rule(self.rows.inputs[candidate.input].name)
        missing, branches = candidate.missing, candidate.branch_sums()
        if missing and missing.branch is not None:
            return Split(rule=rule, missing=missing.branch)
        if missing and self.closest:
            profile = self.search.measure.profile
            distances = [math.dist(profile(missing.sums), profile(sums)) for sums in branches]
            return Split(rule=rule, missing=_first_least(distances))
        return Split(rule=rule, missing=_largest(candidate))

    @cached_property
    def _counter(self) -> Counter:
        return Counter(self.rows, self.search.measure.statistics)

    def _counts(self, shape: Shape, parents: Mapping[int, Candidate], parent_counts: Expr | None) -> Expr:
        """With bins, the largest child of each parent is not counted: it has what its siblings leave."""
        rows = self.rows
        heirs: dict[int, int] = {}
        if rows.bins is not None:
            for parent, candidate in parents.items():
                children = shape.nodes[parent].children
                heir = children[_largest(candidate)]
                heirs |= {node: heir for node in (parent, *children) if node != heir}
        level = {child for parent in parents for child in shape.nodes[parent].children}
        node = shape.route(rows.columns, {at: at for at in level - set(heirs.values())})
        counts = self._counter.count(node, len(shape.nodes)) if parents else self._counter.root()
        if heirs and parent_counts is not None:
            counts = with_remainders(parent_counts, counts, heirs, self.search.width, totals(rows.frame).negligible)
        return counts if rows.bins is None else rows.engine.scratch(counts)

    def _chosen(self, shape: Shape, counts: Expr) -> dict[int, Candidate]:
        found = self.search.candidates(counts).items()
        return {node: best for node, candidates in found if (best := self.choose(shape, node, candidates))}

    def _splits(self, shape: Shape, chosen: Mapping[int, Candidate]) -> dict[int, Split]:
        splits = {node: self.split_of(candidate) for node, candidate in chosen.items()}
        if self.surrogates:
            for node, found in find_surrogates(self.rows, self.search, shape, splits).items():
                kept = self.agreements[node] = found[: self.surrogates]
                splits[node] = splits[node].model_copy(update={"surrogates": tuple(one.rule for one in kept)})
        return splits


def _largest(candidate: Candidate) -> int:
    return _first_least([-sums[0] for sums in candidate.branch_sums()])


def _first_least(values: Sequence[float]) -> int:
    return next(at for at, value in enumerate(values) if math.isclose(value, min(values), rel_tol=1e-9))
