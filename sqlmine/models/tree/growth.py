"""From a frame and a tree's options to the largest tree that they allow."""

import math
from collections.abc import Callable

from sqlmine.core import progress
from sqlmine.core.frame import Frame
from sqlmine.core.summary import outcome_range, totals
from sqlmine.errors import OptionError
from sqlmine.models.tree.binning import MOST_BINS
from sqlmine.models.tree.candidates import Candidate
from sqlmine.models.tree.coding import CodedRows
from sqlmine.models.tree.grower import Grower
from sqlmine.models.tree.inputs import learn_inputs
from sqlmine.models.tree.measures import (
    ChiSquare,
    ClassificationError,
    ClassMeasure,
    Entropy,
    FTest,
    Gini,
    Measure,
    Variance,
)
from sqlmine.models.tree.nodes import Split
from sqlmine.models.tree.options import TreeOptions
from sqlmine.models.tree.search import Search
from sqlmine.models.tree.worth import Judge

_FOR_CLASSES: dict[str, Callable[[tuple[float, ...]], Measure]] = {
    "chisq": ChiSquare,
    "entropy": Entropy,
    "gini": Gini,
    "error": ClassificationError,
}
_FOR_AMOUNTS = {"f": FTest, "variance": Variance}
_DEFAULTS = {"binary": "chisq", "nominal": "chisq", "ordinal": "entropy", "interval": "f"}
_CATEGORY_SIZE = 5
_EXACT_ROWS, _EXACT_VALUES = 100_000, 5_000_000  # each level of an exact search sorts every value


class Growth:
    """The grown tree, with each node's ranking of splits and the agreements of its surrogates."""

    def __init__(self, options: TreeOptions, frame: Frame) -> None:
        self.options, self.measure = options, _measure(options, frame)
        self.inputs = learn_inputs(frame, options.max_levels, options.ordinal)
        judge, counts = Judge(options, self.measure, self.inputs), totals(frame)
        affordable = min(_EXACT_ROWS, _EXACT_VALUES // max(sum(not one.levels for one in self.inputs), 1))
        self.exact_rows = affordable if options.exact_rows is None else options.exact_rows
        progress("Coding the inputs")
        with frame.engine.scratch_scope():
            is_large = max(counts.rows, counts.weight) > self.exact_rows
            self.rows = CodedRows.of(frame, self.inputs, MOST_BINS if is_large else None)
            closest = options.missing == "closest"
            self._grower = Grower(
                self.rows, self._search(), judge.choose, options.max_depth, closest, options.surrogates
            )
            self.shape = self.rows.decoded(self._grower.grow())
        self.rankings, self.agreements = judge.rankings, self._grower.agreements

    def leaf_counts(self) -> list[list[float]] | None:
        """Each leaf's training rows by class, if the search has them exactly. Other sums carry its rounding."""
        measure, sums = self.measure, self._grower.sums
        if isinstance(measure, ClassMeasure) and sums and self.rows.weight is None and not self.options.surrogates:
            return [measure.counts(sums[leaf]) for leaf in self.shape.leaves()]
        return None

    def split_of(self, candidate: Candidate) -> Split:
        return self.rows.decoded_split(self._grower.split_of(candidate))

    def _search(self) -> Search:
        options = self.options
        return Search(
            self.rows.engine,
            self.measure,
            self.rows.nominal,
            leaf_size=options.leaf_size,
            category_size=options.category_size or min(_CATEGORY_SIZE, options.leaf_size),
            max_branches=options.max_branches,
            per_level=options.branch_per_level,
            uses_missing=options.missing == "search",
        )


def _measure(options: TreeOptions, frame: Frame) -> Measure:
    target, factors = frame.target, _class_factors(options, frame)
    name, suitable = options.split or _DEFAULTS[target.level], _FOR_AMOUNTS if target.is_interval else _FOR_CLASSES
    if name not in suitable:
        other = "nominal" if target.is_interval else "interval"
        remedy = f", or give --target-level {other}" if target.storage == "number" else ""
        raise OptionError(
            f"--split {name} does not suit the {target.level} target {target.name!r}. "
            f"Use {' or '.join(suitable)}{remedy}."
        )
    if not target.is_interval:
        return _FOR_CLASSES[name](factors)
    low, high = outcome_range(frame)
    return _FOR_AMOUNTS[name](totals(frame).mean, high - low)


def _class_factors(options: TreeOptions, frame: Frame) -> tuple[float, ...]:
    """What each class weighs in the search."""
    policy, weights = frame.policy, totals(frame).class_weights
    factors = [[1.0] * len(weights)]
    if options.priors_in_search:
        if not policy.priors:
            raise OptionError("--priors-in-search needs priors. Add --prior.")
        factors.append(policy.class_factors(weights))
    if options.decisions_in_search:
        net = ([x - (0 if isinstance(d.cost, str) else d.cost) for x in d.payoffs] for d in policy.decisions)
        stakes = [max(own) - min(own) for own in zip(*net, strict=True)]
        if sum(stake > 0 for stake in stakes) < 2:
            raise OptionError("--decisions-in-search needs a --decision matrix with a stake in two or more levels.")
        factors.append(stakes)
    return tuple(math.prod(own) for own in zip(*factors, strict=True))
