"""One model fitted to many bootstrap samples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from sqlmine.compose.ensembles.members import (
    MOST_FITS,
    Ensemble,
    FittedEnsemble,
    Member,
    MemberRow,
    chosen_level,
    kind_of,
    member_results,
)
from sqlmine.core import progress
from sqlmine.core.frame import Frame, Role
from sqlmine.core.plan import Plan
from sqlmine.core.spec import Fitted, Scores, Spec
from sqlmine.core.summary import totals
from sqlmine.errors import OptionError
from sqlmine.models.bootstrap import copies
from sqlmine.models.tree import Tree
from sqlmine.sqlgen import Expr, case, literal, lookup, sql, total

_DEEP_TREE = {"max_depth": 14, "leaf_size": 2, "subtree": "largest", "competitors": 1}
_PSEUDO_MEMBER = 0.5  # its weight, where a real member's is 1


class Bag(FittedEnsemble):
    by_majority: bool
    shares: tuple[float, ...]  # of the levels in training

    def score(self, plan: Plan, columns: Mapping[str, Expr]) -> Scores:
        scores = [member.score(plan, columns) for member in self.members]

        def mean(values: Sequence[Expr]) -> Expr:
            return plan.define("means", "mean", sql("$sum / $count", sum=total(values), count=float(len(values))))

        def shrunk(values: Sequence[Expr], share: float) -> Expr:
            """No prior can move a probability of 0 or 1, so a pseudo-member gives every row the training shares."""
            summed, count = total([*values, literal(_PSEUDO_MEMBER * share)]), len(values) + _PSEUDO_MEMBER
            return plan.define("means", "mean", sql("$sum / $count", sum=summed, count=count))

        if scores[0].prediction is not None:
            return Scores(prediction=mean([one.prediction for one in scores if one.prediction is not None]))
        if not self.by_majority:
            by_level = zip(*(one.probabilities for one in scores), strict=True)
            return Scores(probabilities=tuple(map(shrunk, by_level, self.shares)))
        votes = [plan.define("votes", "vote", chosen_level(one)) for one in scores]
        levels = range(len(scores[0].probabilities))
        return Scores(probabilities=tuple(mean([lookup(vote, [(at, 1.0)], 0.0) for vote in votes]) for at in levels))


class Bagging(Ensemble):
    """The mean, or the vote, of one model fitted to many bootstrap samples."""

    kind = "bagging"
    target_levels = ("binary", "ordinal", "nominal", "interval")

    base: Member | None = Field(
        None, description="The model to repeat: a kind, or a mapping as in a flow. By default a tree."
    )
    rounds: int = Field(
        10, ge=1, le=MOST_FITS, description="How many members to fit: by default 10 in bagging, 30 in boosting."
    )
    vote: Literal["mean", "majority"] = Field("mean", description="Average probabilities, or count predicted levels.")

    @property
    def parts(self) -> Sequence[tuple[Spec, int]]:
        return [(self.base, self.rounds)] if self.base else []

    def fit(self, frame: Frame) -> Fitted:
        if self.vote == "majority" and frame.target.is_interval:
            raise OptionError("--vote majority needs a class target. Amounts are averaged.")
        split = "variance" if frame.target.is_interval else "gini"
        base, members = self.shaped(self.base or Tree.among({"split": split, **_DEEP_TREE})), []
        for number in range(1, self.rounds + 1):
            progress(f"Bagging: member {number} of {self.rounds}")
            with frame.engine.scratch_scope():
                members.append(base.fit(_bootstrap(frame, f"bagging {number}")))
        rows = (MemberRow(number, kind_of(base), 1 / self.rounds) for number in range(1, self.rounds + 1))
        return Bag(
            members=tuple(members),
            by_majority=self.vote == "majority",
            shares=totals(frame).shares,
            results=member_results(members, rows),
        )


def _bootstrap(frame: Frame, purpose: str) -> Frame:
    """Each training row counts a Poisson number of times. A class that would vanish stays as it is."""
    frame = frame.where(sql("$role <> $test", role=frame.role, test=int(Role.TEST)))
    plan = Plan()
    chance = plan.read("draw", sql("$draw / $end", draw=frame.draw(purpose), end=2.0**60))
    weight = plan.read("weight", frame.weight)
    is_drawn = plan.read("is_drawn", sql("$role = $train", role=frame.role, train=int(Role.TRAIN)))
    outcome = plan.read("outcome", frame.outcome)

    def sample(spared: list[int]) -> Frame:
        value = lookup(outcome, ((at, weight) for at in spared), case([(is_drawn, copies(weight, chance))], weight))
        drawn = frame.through(plan, weight=plan.define("bootstrap", "copies", value))
        drawn = drawn.where(sql("$weight > 0", weight=drawn.weight)).stored()
        return replace(drawn, roles=frame.roles - {Role.TEST})

    counts = totals(drawn := sample([]))
    lost = [at for at, rows in enumerate(counts.class_rows) if not rows]
    return sample(lost) if lost else drawn if counts.rows else frame
