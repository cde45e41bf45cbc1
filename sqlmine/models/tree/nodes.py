"""A tree's shape as a flat table of nodes, and the SQL that takes a row to its leaf."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Self

from sqlmine.options import Frozen
from sqlmine.sqlgen import Expr, Value, all_of, any_of, case, literal, lookup, one_of, sql

_ARMS = 8  # of one CASE in a look-up by leaf: a long CASE tries every arm in turn


class Rule(Frozen):
    """A branch for each of an input's levels or, if it lists none, for each interval around its cuts."""

    input: str
    branches: tuple[int, ...]
    cuts: tuple[float, ...] = ()  # ascending; a value equal to a cut lies above it
    margins: tuple[float, ...] = ()  # how far each cut can move before it meets a training value
    levels: tuple[str | int, ...] = ()

    def levels_of(self, branch: int) -> list[str | int]:
        return [level for level, own in zip(self.levels, self.branches, strict=True) if own == branch]

    def intervals_of(self, branch: int) -> list[tuple[float | None, float | None]]:
        spans = zip((None, *self.cuts), (*self.cuts, None), self.branches, strict=True)
        return [(low, high) for low, high, own in spans if own == branch]

    def condition(self, branch: int, x: Expr) -> Expr:
        """Whether `x` takes this branch. Never true of NULL or of a level that is not listed."""
        if self.levels:
            return one_of(x, self.levels_of(branch))
        return any_of(_within(x, low, high) for low, high in self.intervals_of(branch))

    def branch(self, x: Expr) -> Expr:
        """The branch that `x` takes, or NULL if the rule does not say."""
        return case((self.condition(branch, x), branch) for branch in dict.fromkeys(self.branches))


def _within(x: Expr, low: float | None, high: float | None) -> Expr:
    ends = [sql(test, x=x, cut=cut) for test, cut in (("$x >= $cut", low), ("$x < $cut", high)) if cut is not None]
    return all_of(ends) if ends else sql("$x IS NOT NULL", x=x)


class Split(Frozen):
    """A row follows the rule, else the first surrogate that has a branch for it, else the missing branch."""

    rule: Rule
    missing: int
    surrogates: tuple[Rule, ...] = ()

    @property
    def rules(self) -> tuple[Rule, ...]:
        return (self.rule, *self.surrogates)

    @property
    def branches(self) -> int:
        return max(self.missing, *self.rule.branches) + 1

    def choose(self, columns: Mapping[str, Expr], results: Sequence[Value]) -> Expr:
        """The result of the row's branch."""
        others = [(branch, result) for branch, result in enumerate(results) if branch != self.missing]
        if self.surrogates:
            taken = sql("coalesce($tries)", tries=[rule.branch(columns[rule.input]) for rule in self.rules])
            return lookup(taken, others, results[self.missing])
        x = columns[self.rule.input]
        return case(((self.rule.condition(branch, x), result) for branch, result in others), results[self.missing])


class Node(Frozen):
    parent: int | None = None
    depth: int = 0
    split: Split | None = None
    children: tuple[int, ...] = ()  # one for each branch


class Shape(Frozen):
    """Nodes refer to each other by position: the root is 0, and each depth follows the one above, left to right."""

    nodes: tuple[Node, ...] = (Node(),)

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(rule.input for node in self.nodes if node.split for rule in node.split.rules))

    def leaves(self, under: int = 0) -> list[int]:
        """From left to right."""
        return [leaf for child in self.nodes[under].children for leaf in self.leaves(child)] or [under]

    def path(self, node: int) -> Iterator[tuple[Split, int]]:
        """Each split from the root down to `node`, with the branch taken."""
        if (parent := self.nodes[node].parent) is not None:
            above = self.nodes[parent]
            assert above.split is not None
            yield from self.path(parent)
            yield above.split, above.children.index(node)

    def route(self, columns: Mapping[str, Expr], results: Mapping[int, Value], start: int = 0) -> Expr:
        """The result of the first node on the row's way that has one; NULL if none has."""
        node = self.nodes[start]
        if start in results or node.split is None:
            return literal(results.get(start))
        below = [self.route(columns, results, child) for child in node.children]
        return below[0] if all(one == literal(None) for one in below) else node.split.choose(columns, below)

    def leaf_number(self, columns: Mapping[str, Expr]) -> Expr:
        """From 1, left to right."""
        return self.route(columns, {leaf: number for number, leaf in enumerate(self.leaves(), start=1)})

    def extended(self, splits: Mapping[int, Split]) -> Self:
        """With these nodes of the deepest level split."""
        nodes = list(self.nodes)
        for at, split in sorted(splits.items()):
            children = tuple(range(len(nodes), len(nodes) + split.branches))
            nodes[at] = nodes[at].model_copy(update={"split": split, "children": children})
            nodes += [Node(parent=at, depth=nodes[at].depth + 1)] * split.branches
        return self.model_copy(update={"nodes": tuple(nodes)})

    def pruned(self, splitting: Collection[int]) -> tuple[Self, list[int]]:
        """The subtree in which only these nodes split, and the position that each of its nodes has here."""
        kept = [at for at, node in enumerate(self.nodes) if node.parent is None or node.parent in splitting]
        position: dict[int | None, int] = {old: new for new, old in enumerate(kept)}
        nodes = tuple(
            Node(
                parent=position.get(self.nodes[at].parent),
                depth=self.nodes[at].depth,
                split=self.nodes[at].split if at in splitting else None,
                children=tuple(position[child] for child in self.nodes[at].children if at in splitting),
            )
            for at in kept
        )
        return self.model_copy(update={"nodes": nodes}), kept


def by_leaf(leaf: Expr, values: Sequence[Value], first: int = 1) -> Expr:
    """The value that goes with a leaf's number."""
    if len(values) <= _ARMS:
        return lookup(leaf, enumerate(values[:-1], start=first), values[-1])
    step = max(_ARMS, -(-len(values) // _ARMS))
    parts = [
        (first + at + step, by_leaf(leaf, values[at : at + step], first + at)) for at in range(0, len(values), step)
    ]
    return case(((sql("$leaf < $end", leaf=leaf, end=end), part) for end, part in parts[:-1]), parts[-1][1])
