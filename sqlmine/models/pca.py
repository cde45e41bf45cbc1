"""Principal components, and the covariances that they come from."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from sqlmine.core import progress
from sqlmine.core.frame import Frame
from sqlmine.core.plan import Plan
from sqlmine.core.results import Caution, result, tabulate
from sqlmine.core.spec import Fitted, Scores, Spec
from sqlmine.core.summary import degrees, spreads, totals
from sqlmine.core.variables import LARGEST, Variable
from sqlmine.errors import DataError, listing
from sqlmine.models.passes import Passes, cross_products
from sqlmine.models.regression.design import Design
from sqlmine.models.regression.effects import effect_of
from sqlmine.numerics import Array
from sqlmine.options import Options
from sqlmine.prep.encoding import NumberEncoding, learn_encodings
from sqlmine.sqlgen import Expr, product, sql, total

MOST_INPUTS = 2000
MOST_LOADINGS = 50_000  # each is a term of the scoring SQL


@result("components")
class Component(NamedTuple):
    """The variance that each principal component explains."""

    component: int
    eigenvalue: float
    explained: float
    cumulative_explained: float
    kept: bool


@result("loadings")
class Loading(NamedTuple):
    """Each input's weight in each component kept, and its correlation with it."""

    component: int
    input: str
    loading: float
    correlation: float


class PrincipalComponents(Fitted):
    numbers: tuple[NumberEncoding, ...]  # each fill is the mean
    weights: tuple[tuple[float, ...], ...]  # for each component, the loadings divided by the inputs' scales

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(number.name for number in self.numbers)

    def score(self, plan: Plan, columns: Mapping[str, Expr]) -> Scores:
        centred = []
        for number in self.numbers:
            number.flag(plan, columns[number.name])
            value = sql("coalesce($x - $mean, 0e0)", x=columns[number.name], mean=number.fill)
            centred.append(plan.define("centred", f"{number.name} centred", value))
        sums = (total(product(pair) for pair in zip(weights, centred, strict=True)) for weights in self.weights)
        return Scores(extras={f"pc{at}": plan.define("components", f"pc{at}", x) for at, x in enumerate(sums, 1)})


class ComponentOptions(Options):
    components: int | None = Field(None, ge=1, description="Keep at most this many components; by default all.")
    explained: float = Field(1.0, gt=0, le=1, description="Keep the fewest that explain this share of the variance.")
    covariance: bool = Field(False, description="Use covariances, so that inputs count by their own variance.")


class PCA(Spec, ComponentOptions):
    """Principal components of the interval inputs."""

    kind = "pca"
    target_levels = ()

    @property
    def fills_gaps(self) -> bool:
        return True

    def fit(self, frame: Frame) -> PrincipalComponents:
        progress("Finding the components")
        numbers, matrix = covariances(frame, [variable for variable in frame.inputs if variable.is_interval])
        deviations = np.sqrt(np.diag(matrix))
        scales = np.ones(len(numbers)) if self.covariance else deviations
        values, vectors = principal_axes(matrix / scales / scales[:, None])
        kept = vectors[: self._count(values)]
        correlations = kept * np.sqrt(values[: len(kept), None]) * scales / deviations
        rows: list[tuple[Any, ...]] = [*_components(values, len(kept))]
        for at, figures in enumerate(zip(kept, correlations, strict=True), start=1):
            rows += [Loading(at, number.name, *own) for number, *own in zip(numbers, *figures, strict=True)]
        if unused := [v.name for v in frame.inputs if v.name not in {number.name for number in numbers}]:
            message = f"Components use only interval inputs that vary, so not {listing(unused)}."
            rows.append(Caution("unused_inputs", None, message))
        return PrincipalComponents(numbers=tuple(numbers), weights=(kept / scales).tolist(), results=tabulate(rows))

    def _count(self, values: Array) -> int:
        if self.components and self.components > len(values):
            raise DataError(f"{len(values)} interval inputs vary, too few for {self.components} components.")
        enough = 1 + int(np.searchsorted(np.cumsum(values) / values.sum(), self.explained - 1e-12))
        count = min(self.components or len(values), len(values) if self.explained == 1 else enough)
        if count * len(values) > MOST_LOADINGS:
            raise DataError(
                f"{count:,} components of {len(values):,} inputs are too many to score: the limit is "
                f"{MOST_LOADINGS:,} loadings. Give --components {MOST_LOADINGS // len(values)} or fewer."
            )
        return count


def covariances(frame: Frame, variables: Sequence[Variable]) -> tuple[list[NumberEncoding], Array]:
    """Of those interval `variables` that vary, with their gaps at the mean."""
    found = spreads(frame, [variable.name for variable in variables])
    varying = [v for v in variables if (s := found[v.name]).varies and s.maximum - s.minimum > 1 / LARGEST]
    if not 0 < len(varying) <= MOST_INPUTS:
        raise DataError(f"It takes 1 to {MOST_INPUTS:,} interval inputs that vary, and there are {len(varying):,}.")
    design = Design(frame, learn_encodings(frame.keeping(varying), "mean", 1), [effect_of([v]) for v in varying], "glm")
    with threadpool_limits(1, "blas"):
        columns = design.columns(design.effects)
        [sums] = Passes(frame, design).sum(columns, lambda batch: (cross_products(batch.x, batch.weight),))
    return list(design.numbers.values()), about_the_means(sums) / degrees(totals(frame).weight)


def about_the_means(sums: Array) -> Array:
    """Centre cross-products whose first column is the intercept."""
    return np.asarray(sums[1:, 1:] - np.outer(sums[0, 1:], sums[0, 1:]) / sums[0, 0])


def principal_axes(matrix: Array) -> tuple[Array, Array]:
    """Falling eigenvalues, and a row for each eigenvector, whose first largest entry is positive."""
    values, columns = np.linalg.eigh(matrix)
    vectors = columns.T[::-1]
    largest = np.argmax(np.round(np.abs(vectors), 9), axis=1)
    return np.maximum(values[::-1], 0), vectors * np.sign(vectors[np.arange(len(vectors)), largest])[:, None]


def _components(values: Array, kept: int) -> Iterator[Component]:
    shares = values / values.sum()
    for at, (value, share, so_far) in enumerate(zip(values, shares, np.cumsum(shares), strict=True)):
        yield Component(at + 1, value, share, so_far, at < kept)
