"""Random forests: trees on bootstrap samples, each split among a few inputs drawn at random."""

import math
from collections.abc import Iterator, Mapping, Sequence

from pydantic import Field

from sqlmine.core import progress
from sqlmine.core.frame import Frame
from sqlmine.core.plan import Plan
from sqlmine.core.results import tabulate
from sqlmine.core.spec import Scores
from sqlmine.core.summary import totals
from sqlmine.models.bootstrap import copies
from sqlmine.models.forest.cells import Cells
from sqlmine.models.forest.criterion import Criterion
from sqlmine.models.forest.draws import random_state, salts, uniform
from sqlmine.models.forest.growing import Grower, decoded, report
from sqlmine.models.forest.members import Members
from sqlmine.models.forest.options import GroveOptions
from sqlmine.models.forest.search import Search
from sqlmine.models.forest.targets import Targets
from sqlmine.models.forest.trees import Grove, Tree, inputs_used
from sqlmine.models.tree.coding import CodedRows
from sqlmine.models.tree.inputs import Input, learn_inputs
from sqlmine.sqlgen import Expr, column, literal, number_list, sql, statement

_BATCH_ROWS = 500_000  # of all the trees that grow together


class RandomForest(Grove):
    classes: int  # none for an amount

    def score(self, plan: Plan, columns: Mapping[str, Expr]) -> Scores:
        count = max(len(self.trees), 1)
        means = [plan.define("means", "mean", sql("$x / $n", x=x, n=float(count))) for x in self.sums(plan, columns)]
        if not self.classes:
            return Scores(prediction=means[0])
        if self.classes == 2:
            means.append(plan.define("probabilities", "p", sql("1 - $p", p=means[0])))
        return Scores(probabilities=tuple(means))


class Forest(GroveOptions):
    """A random forest, for any target."""

    kind = "forest"

    inputs_per_split: int | None = Field(
        None, ge=1, description="The inputs drawn for each split; by default the square root of their number."
    )

    def fit(self, frame: Frame) -> RandomForest:
        self.check_size(frame)
        inputs, targets = learn_inputs(frame, self.max_levels, {}), Targets.of(frame)
        # Shares stay as they are, so that a pure leaf holds exactly 0 or 1.
        centre = targets.means[0] if frame.target.is_interval else 0.0
        figures = [sql("($y - $centre) / $unit", y=y, centre=centre, unit=targets.unit) for y in targets.values]
        trees, gains = list[Tree](), list[tuple[str, float]]()
        with frame.engine.scratch_scope():
            for tree, own in self._trees(frame, inputs, figures, targets.unit) if inputs else ():
                trees.append(tree)
                gains += own
        return RandomForest(
            used=inputs_used(inputs, trees),
            trees=tuple(trees),
            start=(centre * len(trees),) * len(figures) if trees else tuple(targets.means),
            classes=len(frame.target.levels),
            results=tabulate(report(inputs, gains)),
        )

    def _trees(
        self, frame: Frame, inputs: Sequence[Input], figures: Sequence[Expr], unit: float
    ) -> Iterator[tuple[Tree, list[tuple[str, float]]]]:
        """Each with its splits' gains. A sample that cannot be split says nothing that the others do not."""
        progress("Coding the inputs")
        rows = CodedRows.of(frame, inputs, self.max_bins, beside={"draw": frame.draw("forest")})
        counts, cells, random = totals(frame), Cells(rows), random_state(frame)
        criterion = Criterion(counts.weight, len(figures), self.leaf_size, shares=not frame.target.is_interval)
        members = Members(cells, column("tree"), criterion.exact(column("drawn"), figures))
        grower = Grower(
            members, Search(cells, criterion), self, random, self.inputs_per_split or math.isqrt(len(inputs))
        )
        size = min(counts.rows, self.sample_rows)
        batch = max(1, _BATCH_ROWS // size)
        for done in range(0, self.trees, batch):
            progress(f"Growing trees: {done} of {self.trees}")
            count = min(batch, self.trees - done)
            source = _bootstraps(rows, salts(random, count), size / counts.rows)
            for root in grower.grow(source, size * count, range(len(inputs))):
                yield decoded(grower.tree(root, unit), rows), root.gains()


def _bootstraps(rows: CodedRows, salts: list[int], share: float) -> Expr:
    return statement(
        "forest/bootstraps",
        coded=rows.relation,
        salts=number_list(salts),
        trees=len(salts),
        uniform=uniform(column("salt")),
        share=share,
        copies=copies(rows.weight or literal(1.0), column("chance")),
    )
