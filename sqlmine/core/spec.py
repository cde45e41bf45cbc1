"""Spec, what is asked for, and Fitted, what was learned."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

from pydantic import Field, PlainSerializer, PlainValidator

from sqlmine.core.frame import Frame
from sqlmine.core.kinds import is_declared
from sqlmine.core.plan import Plan
from sqlmine.core.results import Results
from sqlmine.core.variables import Measurement
from sqlmine.engine import Ability, Engine
from sqlmine.errors import OptionError
from sqlmine.options import Frozen, Options
from sqlmine.sqlgen import Expr


@dataclass(frozen=True)
class Scores:
    """A model's outputs, as values of a plan."""

    prediction: Expr | None = None  # of an interval target
    probabilities: tuple[Expr, ...] = ()  # of a class target's levels, in their order
    choice: Expr | None = None  # the position of the best decision
    extras: Mapping[str, Expr] = field(default_factory=dict)  # further score columns
    details: Mapping[str, Expr] = field(default_factory=dict)  # those that only exports ask for


class Fitted(Frozen):
    """Frozen constants with no connection. A subclass's name is part of the stored format."""

    # Published beside the model and not inside it: scoring never needs them.
    results: Results = Field(default_factory=dict, exclude=True)

    _classes: ClassVar[dict[str, type["Fitted"]]] = {}

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        Fitted._classes[cls.__name__] = cls

    @property
    @abstractmethod
    def inputs(self) -> tuple[str, ...]:
        """The columns that scoring needs."""

    @abstractmethod
    def score(self, plan: Plan, columns: Mapping[str, Expr]) -> Scores:
        """Write the model into `plan`. `columns` holds each input: a finite double, a level, or NULL."""


def _dump(fitted: Fitted) -> dict[str, Any]:
    return {"class": type(fitted).__name__, **fitted.model_dump(mode="json")}


def _load(stored: Any) -> Fitted:
    if isinstance(stored, Fitted):
        return stored
    if not isinstance(stored, dict) or not is_declared(str(stored.get("class")), Fitted._classes):
        raise ValueError("this kind of model is unknown")
    return Fitted._classes[stored["class"]].model_validate({k: v for k, v in stored.items() if k != "class"})


AnyFitted = Annotated[Fitted, PlainValidator(_load), PlainSerializer(_dump)]


class Spec(Options):
    """A kind of model with its options. Listed in `homes`, it is offered by every interface."""

    kind: ClassVar[str]
    target_levels: ClassVar[tuple[Measurement, ...]]  # empty if it needs no target

    max_levels: int = Field(
        50, ge=1, description="Pool the levels of a class input beyond this many of the most frequent."
    )

    @property
    def supported_levels(self) -> tuple[Measurement, ...]:
        """Those of the kind's target levels that these options leave."""
        return self.target_levels

    @property
    def reads_other_rows(self) -> bool:
        """Whether a row's score depends on its neighbours, as a lag's does."""
        return False

    @property
    def fills_gaps(self) -> bool:
        """Whether the model itself puts a value in the place of a missing number."""
        return getattr(self, "impute", "none") != "none"

    @property
    def takes_merged_rows(self) -> bool:
        """Whether like rows may come as one with a frequency. A fit that draws rows or folds must have them apart."""
        return False

    @property
    def needs(self) -> tuple[Ability, ...]:
        """Of the engine, beyond what its members and steps need."""
        return ()

    def carried(self, columns: Collection[str]) -> list[str]:
        """Those of the source's `columns` that the fit reads even if they are not inputs."""
        return []

    @abstractmethod
    def fit(self, frame: Frame) -> Fitted:
        """Learn from the training rows of `frame`. Validation rows may choose; test rows never do."""


def check_runs_on(part: object, engine: Engine) -> None:
    """Refuse a spec that needs what the engine lacks, itself or anywhere within."""
    if isinstance(part, Options):
        for reason in filter(None, map(engine.lacks.get, getattr(part, "needs", ()))):
            raise OptionError(
                f"This {getattr(part, 'kind', '')} model cannot be fitted on {engine.title}: it {reason}. "
                "Choose another kind, or fit it on a sample in DuckDB."
            )
    inner = vars(part) if isinstance(part, Options) else part
    for one in inner.values() if isinstance(inner, dict) else inner if isinstance(inner, list | tuple) else ():
        check_runs_on(one, engine)
