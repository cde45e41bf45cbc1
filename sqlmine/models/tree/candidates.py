"""The splits that a search finds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from sqlmine.models.tree.measures import Sums
from sqlmine.models.tree.nodes import Rule


class Part(NamedTuple):
    """The rows of one branch that have the input, or all the rows that lack it."""

    branch: int | None  # None for missing rows that the search left out
    low: float | None
    high: float | None
    members: list[float] | None  # the bins of a nominal input
    sums: Sums


def added(parts: Iterable[Part]) -> list[float]:
    return [sum(figures) for figures in zip(*(part.sums for part in parts), strict=True)]


@dataclass
class Candidate:
    """The best split of one node, on one input, into this many branches."""

    input: int
    branches: int
    gain: float
    choices: int  # the admissible cuts of an ordered input
    present: list[Part] = field(default_factory=list)  # by branch
    missing: Part | None = None

    @property
    def parts(self) -> list[Part]:
        return self.present if self.missing is None else [*self.present, self.missing]

    @property
    def searched(self) -> list[Part]:
        return [part for part in self.parts if part.branch is not None]

    @property
    def weight(self) -> float:
        """Of the whole node."""
        return sum(part.sums[0] for part in self.parts)

    @property
    def is_nominal(self) -> bool:
        return self.present[0].members is not None

    def branch_sums(self, unsearched: int | None = None) -> list[Sums]:
        """The rows that the search left out go down the branch `unsearched`, if any."""
        taken = [(unsearched if part.branch is None else part.branch, part) for part in self.parts]
        return [added(part for own, part in taken if own == branch) for branch in range(self.branches)]

    def rule(self, name: str, branches: Sequence[int] | None = None) -> Rule:
        """Over the input's bins. `branches` sends the parts elsewhere than the search did."""
        branches = branches or [part.branch or 0 for part in self.present]
        pairs = list(zip(self.present, branches, strict=True))
        if self.is_nominal:
            members = sorted((int(member), branch) for part, branch in pairs for member in part.members or ())
            return Rule(input=name, levels=tuple(m for m, _ in members), branches=tuple(b for _, b in members))
        changes = {(a.high or 0.0, b.low or 0.0): to for (a, was), (b, to) in pairwise(pairs) if to != was}
        return Rule(input=name, branches=(branches[0], *changes.values()), **cuts_within(list(changes)))


def cuts_within(gaps: Sequence[tuple[float, float]]) -> dict[str, Any]:
    """A rule's cuts and margins, from the values on either side of each. Adjacent doubles have no midpoint."""
    return {
        "cuts": tuple(middle if (middle := (below + above) / 2) > below else above for below, above in gaps),
        "margins": tuple((above - below) / 2 for below, above in gaps),
    }


def collect(rows: Iterable[tuple[Any, ...]], least_gain: float) -> dict[int, list[Candidate]]:
    """Each node's candidates, by input and then by number of branches, from rows of cut_branches.sql.

    A candidate must gain more than `least_gain` a row.
    """
    found: dict[tuple[int, int, int], Candidate] = {}
    for node, position, branches, gain, choices, branch, low, high, members, *sums in rows:
        candidate = found.setdefault((node, position, branches), Candidate(position, branches, gain, choices))
        if low is None:
            candidate.missing = Part(branch, None, None, None, sums)
        else:
            candidate.present.append(Part(branch, low, high, members, sums))
    by_node: dict[int, list[Candidate]] = {}
    for (node, position, _), candidate in sorted(found.items()):
        candidate.present.sort(key=lambda part: part.branch or 0)
        candidate.choices = found.get((node, position, 2), candidate).choices
        if candidate.gain > least_gain * candidate.weight:
            by_node.setdefault(node, []).append(candidate)
    return by_node
