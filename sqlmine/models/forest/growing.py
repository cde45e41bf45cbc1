"""Grows several trees at once, level by level."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from numpy.random import RandomState

from sqlmine.core.results import Importance
from sqlmine.models.forest.criterion import Found
from sqlmine.models.forest.members import Members
from sqlmine.models.forest.options import GroveOptions
from sqlmine.models.forest.search import Search
from sqlmine.models.forest.trees import Test, Tree
from sqlmine.models.tree.binning import MOST_BINS
from sqlmine.models.tree.candidates import cuts_within
from sqlmine.models.tree.coding import CodedRows
from sqlmine.models.tree.inputs import Input
from sqlmine.models.tree.measures import Sums
from sqlmine.sqlgen import Expr


@dataclass(eq=False, slots=True)
class Sprout:
    """A node of a growing tree."""

    sums: Sums
    depth: int = 0
    priority: float = math.inf  # the least gain on the way here, which orders splits as best-first growth would
    order: list[int] = field(default_factory=list)  # of the inputs, if each split draws some
    tried: int = 0  # how many inputs have failed to split it
    found: Found | None = None
    children: tuple["Sprout", ...] = ()

    def preorder(self) -> Iterator["Sprout"]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def leaves(self) -> list["Sprout"]:
        return [node for node in self.preorder() if not node.found]

    def gains(self) -> list[tuple[str, float]]:
        return [(node.found.test.input, node.found.gain) for node in self.preorder() if node.found]


@dataclass
class Sapling:
    """A growing tree."""

    root: Sprout
    open: list[Sprout]
    splits: list[Sprout] = field(default_factory=list)

    def trim(self, most: int) -> float:
        """Undo the splits beyond the best. Another must have more than the priority that is returned."""
        self.splits.sort(key=lambda node: (-node.priority, node.depth))
        for node in self.splits[most:]:
            node.found, node.children = None, ()
        del self.splits[most:]
        return self.splits[-1].priority if len(self.splits) == most else 0.0


@dataclass(frozen=True)
class Grower:
    members: Members
    search: Search
    options: GroveOptions
    random: RandomState
    inputs_per_split: int | None = None  # else each split tries all

    def grow(self, source: Expr, rows: int, inputs: Sequence[int]) -> list[Sprout]:
        """The roots of the trees that have a split. See `Members.fill`."""
        with self.members.engine.scratch_scope():
            sums, nothing = self.members.fill(source, rows, inputs), [0.0] * self.search.criterion.width
            level = [Sprout(sums.get(node + 1, nothing)) for node in range(max(sums, default=0))]
            trees = [Sapling(root, [root]) for root in level]
            while level:
                self._split(level, len(inputs))
                for tree in trees:
                    self._advance(tree, len(inputs))
                following = [node for tree in trees for node in tree.open]
                if following:
                    self._route(level, following)
                level = following
        return [tree.root for tree in trees if tree.root.found]

    def _route(self, level: Sequence[Sprout], following: Sequence[Sprout]) -> None:
        numbers = {node: number for number, node in enumerate(following, start=1)}
        sides = (node.children or (node, node) for node in level)
        self.members.route([node.found for node in level], [(numbers.get(a, 0), numbers.get(b, 0)) for a, b in sides])

    def _split(self, level: Sequence[Sprout], inputs: int) -> None:
        count = min(self.inputs_per_split or inputs, inputs)
        counts = self.members.counted([self._draw(node, count, inputs) for node in level] if count < inputs else None)
        for node, found in zip(level, self.search.best(counts, [node.sums for node in level]), strict=True):
            node.tried += count
            if found:
                node.found, node.priority = found, min(node.priority, found.gain)
                sides = (found.passing, found.failing)
                node.children = tuple(Sprout(sums, node.depth + 1, node.priority) for sums in sides)

    def _draw(self, node: Sprout, count: int, inputs: int) -> list[int]:
        """The node's next inputs, made up to `count` with some that it has tried."""
        node.order = node.order or self.random.permutation(inputs).tolist()
        return node.order[: node.tried + count][-count:]

    def _advance(self, tree: Sapling, inputs: int) -> None:
        """Choose the nodes to search next. One that its drawn inputs could not split stays open, to draw others."""
        tree.splits += [node for node in tree.open if node.found]
        least, most_gain = tree.trim(self.options.max_leaves - 1), self.search.criterion.most_gain
        tree.open = [
            node
            for last in tree.open
            for node in last.children or (last,)
            if node.tried < inputs
            and node.depth < self.options.max_depth
            and min(node.priority, most_gain(node.sums)) > least
        ]

    def tree(self, root: Sprout, scale: float) -> Tree:
        """On codes: see `decoded`."""
        leaves = [self.search.criterion.steps(leaf.sums) for leaf in root.leaves()]
        values = tuple(tuple(float(f"{scale * x:.12g}") for x in own) for own in zip(*leaves, strict=True))
        return Tree(tuple(node.found.test if node.found else None for node in root.preorder()), values)


def decoded(tree: Tree, rows: CodedRows) -> Tree:
    """With each cut of a number midway between the values of its two bins."""

    def on_values(test: Test) -> Test:
        if test.cut is None or not rows.bins or test.input not in rows.bins:
            return test
        spans = rows.bins[test.input].spans
        following = next((code for code in range(int(test.cut), MOST_BINS + 2) if code in spans), None)
        if following is None:  # every value is below the cut
            return Test(test.input)
        return test._replace(cut=cuts_within([(spans[int(test.cut) - 1].high, spans[following].low)])["cuts"][0])

    return tree._replace(nodes=tuple(test and on_values(test) for test in tree.nodes))


def report(inputs: Sequence[Input], splits: Sequence[tuple[str, float]]) -> list[Importance]:
    """From each split's input and gain. As for one tree, importance is the root of a share of the largest total."""
    if not splits:
        return []
    gains, counts = dict.fromkeys((one.name for one in inputs), 0.0), Counter(name for name, _ in splits)
    for name, gain in splits:
        gains[name] += gain
    largest = max(gains.values())
    rows = [Importance(name, math.sqrt(gain / largest), None, counts[name]) for name, gain in gains.items()]
    return sorted(rows, key=lambda row: -row.importance)
