"""Pool the rare levels of class inputs, or turn their levels into dummies."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pydantic import Field

from sqlmine.core.frame import Frame
from sqlmine.core.plan import Plan
from sqlmine.core.results import result, tabulate
from sqlmine.core.summary import MOST_LEVELS, tallies, totals
from sqlmine.prep.encoding import OTHER, ClassEncoding, is_missing, learn_encodings
from sqlmine.sqlgen import Expr, case, one_of, sql
from sqlmine.steps.base import InputStep, Learned, ReplacingStep
from sqlmine.steps.derivation import Derivation, category, number, seen


@result("pooled_levels")
class PooledLevel(NamedTuple):
    """The levels that pooling leaves, and their shares of the training rows."""

    input: str
    level: str
    share: float
    members: int
    step: int = 0


class Pooled(Derivation):
    kept: tuple[str, ...]

    def values(self, plan: Plan, columns: Mapping[str, Expr]) -> list[Expr]:
        x = columns[self.reads[0]]
        own = [(one_of(x, self.kept), x)] if self.kept else []
        return [case([*own, (sql("$x IS NOT NULL", x=x), OTHER)])]

    def rules(self) -> list[str]:
        return [f"all but {len(self.kept):,} of its levels become {OTHER}"]


class Pool(InputStep):
    """Merge the rare levels of class inputs into one, in place."""

    kind: Literal["pool"] = "pool"
    min_share: float = Field(0.01, ge=0, lt=1, description="Pool the levels with a smaller share of the rows.")
    max_levels: int = Field(50, ge=1, le=MOST_LEVELS, description="Pool those beyond this many of the most frequent.")

    def fit(self, frame: Frame) -> Learned:
        inputs, whole = self.chosen(frame, "class"), totals(frame).weight
        watches, made, rows = seen(frame, inputs, MOST_LEVELS), [], []
        for name, tally in tallies(frame, [variable.name for variable in inputs]).items():
            shares = {level: weight / whole for level, weight in tally.weights.items()}
            kept = sorted(level for level in list(shares)[: self.max_levels] if shares[level] >= self.min_share - 1e-12)
            if len(kept) < tally.distinct:
                made.append(Pooled(reads=(name,), makes=(category(name),), watches=(watches[name],), kept=tuple(kept)))
                rest = 1 - tally.missing / whole - sum(shares[level] for level in kept)
                rows += [PooledLevel(name, level, shares[level], 1) for level in kept]
                rows.append(PooledLevel(name, OTHER, rest, tally.distinct - len(kept)))
        return Learned(made, results=tabulate(rows))


class Indicators(Derivation):
    """A level that training did not have takes each category's share, so that it scores as the average row."""

    encoding: ClassEncoding
    categories: tuple[int, ...]
    gaps_stay: bool

    def values(self, plan: Plan, columns: Mapping[str, Expr]) -> list[Expr]:
        encoding, x = self.encoding, columns[self.reads[0]]
        pooled = encoding.flag(plan, x)
        code = plan.define(
            "codes", f"{encoding.name} code", encoding.choose(x, range(len(encoding.shares)), pooled, None)
        )
        dummy = "CASE WHEN $code = $at THEN 1e0 WHEN $code IS NOT NULL THEN 0e0 ELSE $share END"
        dummies = [sql(dummy, code=code, at=at, share=encoding.shares[at]) for at in self.categories]
        return [case([(is_missing(x), None)], one) for one in dummies] if self.gaps_stay else dummies

    def rules(self) -> list[str]:
        return [f"1 if it is {self.encoding.labels[at]!r}" for at in self.categories]


class Dummies(ReplacingStep):
    """A column of 0 and 1 for each level of class inputs."""

    kind: Literal["dummies"] = "dummies"
    drop: Literal["none", "first", "last", "commonest"] = Field("none", description="The level that gets no column.")
    missing_level: bool = Field(True, description="Give gaps a column, or else leave them missing in every column.")
    max_levels: int = Field(50, ge=1, le=1000, description="Levels beyond this many of the most frequent share one.")

    def fit(self, frame: Frame) -> Learned:
        encodings = learn_encodings(frame.keeping(self.chosen(frame, "class")), "median", self.max_levels)
        return self.replacing(frame, [self._indicators(e) for e in encodings if isinstance(e, ClassEncoding)])

    def _indicators(self, encoding: ClassEncoding) -> Indicators:
        own = range(len(encoding.levels))
        dropped = {"first": own[0], "last": own[-1], "commonest": max(own, key=encoding.shares.__getitem__)}
        left_out = (dropped.get(self.drop), None if self.missing_level else encoding.missing_category)
        categories = tuple(at for at in range(len(encoding.shares)) if at not in left_out)
        labels = [label if at in own else label.strip("()") for at, label in enumerate(encoding.labels)]
        return Indicators(
            reads=(encoding.name,),
            makes=tuple(number(f"{encoding.name}_{labels[at]}") for at in categories),
            encoding=encoding,
            categories=categories,
            gaps_stay=not self.missing_level,
        )
