"""What a step leaves behind for scoring: new columns from earlier ones and frozen constants."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

from sqlmine.core.frame import Frame
from sqlmine.core.plan import Plan
from sqlmine.core.spec import AnyFitted, Fitted, Scores
from sqlmine.core.summary import spreads, tallies, totals
from sqlmine.core.variables import Variable
from sqlmine.options import Frozen
from sqlmine.prep.encoding import is_missing
from sqlmine.sqlgen import Expr, one_of, sql


def number(name: str) -> Variable:
    return Variable(name=name, level="interval", storage="number")


def category(name: str) -> Variable:
    return Variable(name=name, level="nominal", storage="text")


class Seen(Frozen):
    """What training showed of a column, so that a step which hides a surprise from the model still reports it."""

    name: str
    gaps: bool
    levels: tuple[str, ...] = ()  # empty if any value will do

    def flag(self, plan: Plan, column: Expr) -> None:
        if not self.gaps:
            plan.flag(is_missing(column), f"{self.name}: missing")
        if self.levels:
            plan.flag(sql("NOT $known", known=one_of(column, self.levels)), f"{self.name}: unseen level")


def seen(frame: Frame, variables: Sequence[Variable], most_levels: int = 0) -> dict[str, Seen]:
    """Levels are listed only for a column that has at most `most_levels`."""
    found = {
        name: Seen(name=name, gaps=spread.present < totals(frame).rows)
        for name, spread in spreads(frame, [v.name for v in variables if v.is_interval]).items()
    }
    for name, tally in tallies(frame, [v.name for v in variables if v.name not in found and not is_time(v)]).items():
        listed = tally.distinct == len(tally.weights) <= most_levels
        found[name] = Seen(name=name, gaps=tally.missing > 0, levels=tuple(sorted(tally.weights)) if listed else ())
    for name in (v.name for v in variables if is_time(v)):
        gaps = frame.select([sql("count($x) < count(*)", x=frame.columns[name])])
        found[name] = Seen(name=name, gaps=frame.engine.value(gaps))
    return found


def is_time(variable: Variable) -> bool:
    return variable.storage == "time"


class Derivation(Fitted):
    """Its score columns are the new columns. The same plan makes the next frame and the scoring view."""

    reads: tuple[str, ...]
    makes: tuple[Variable, ...]
    watches: tuple[Seen, ...] = ()

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.reads

    @property
    def original(self) -> str | None:
        """The column that the new ones are another form of."""
        return self.reads[0]

    @property
    def blamed(self) -> str | None:
        """The column that warnings about the new ones name, if not themselves."""
        return self.original

    @abstractmethod
    def values(self, plan: Plan, columns: Mapping[str, Expr]) -> Sequence[Expr]:
        """An expression for each of `makes`."""

    @abstractmethod
    def rules(self) -> Sequence[str]:
        """How each of `makes` comes about, in a few words."""

    def score(self, plan: Plan, columns: Mapping[str, Expr]) -> Scores:
        for watch in self.watches:
            watch.flag(plan, columns[watch.name])
        made = zip(self.makes, self.values(plan, columns), strict=True)
        return Scores(extras={v.name: plan.define("prepared", v.name, value) for v, value in made})


class ModelColumns(Derivation):
    """Score columns of a model, as inputs of the next. Those that are classes become text."""

    model: AnyFitted
    scores: dict[str, str]  # each with its rule

    @property
    def original(self) -> None:
        return None

    def values(self, plan: Plan, columns: Mapping[str, Expr]) -> list[Expr]:
        extras = self.model.score(plan, columns).extras
        return [
            extras[name] if variable.is_interval else variable.read(extras[name])
            for name, variable in zip(self.scores, self.makes, strict=True)
        ]

    def rules(self) -> list[str]:
        return list(self.scores.values())
