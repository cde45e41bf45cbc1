"""What ensembles share: how a member is given, and what is reported of the members."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, PlainSerializer, PlainValidator, WithJsonSchema, model_validator

from sqlmine.compose.pipeline import Pipeline
from sqlmine.core.kinds import kind_named
from sqlmine.core.results import Caution, Importance, Results, result, tabulate
from sqlmine.core.scoring import first_largest
from sqlmine.core.spec import AnyFitted, Fitted, Scores, Spec
from sqlmine.core.variables import Measurement
from sqlmine.document import parse_document
from sqlmine.errors import OptionError
from sqlmine.sqlgen import Expr

MOST_FITS = 2000  # of simple models, through all levels of nesting


@result("members")
class MemberRow(NamedTuple):
    """An ensemble's members: each one's vote and, in boosting, its weighted training error."""

    member: int
    kind: str
    vote: float | None
    error: float | None = None


def _member(given: object) -> Spec:
    """A model, a mapping as in a flow, or that mapping or a kind as text."""
    if isinstance(given, str):
        given = parse_document(given, "The member").value
    if not isinstance(given, Spec):
        options = {str(name): value for name, value in given.items()} if isinstance(given, Mapping) else {"kind": given}
        kind, steps = kind_named(options.pop("kind", "")), options.pop("prepare", None)
        given = Pipeline(prepare=steps, model=kind(**options)) if steps else kind(**options)
    if not given.supported_levels:
        raise OptionError(f"A member must predict the target, which {kind_of(given)} does not.")
    return given


def _as_given(member: Spec) -> dict[str, Any]:
    if isinstance(member, Pipeline):
        return _as_given(member.model) | member.model_dump(mode="json", exclude_unset=True, exclude={"model"})
    return {"kind": member.kind, **member.model_dump(mode="json", exclude_unset=True)}


def kind_of(member: Spec) -> str:
    return kind_of(member.model) if isinstance(member, Pipeline) else member.kind


_SCHEMA = {"anyOf": [{"type": "string"}, {"type": "object", "required": ["kind"]}]}
Member = Annotated[Spec, PlainValidator(_member), PlainSerializer(_as_given), WithJsonSchema(_SCHEMA)]
Members = Annotated[tuple[Member, ...], BeforeValidator(lambda x: x if isinstance(x, list | tuple) else [x])]


class Ensemble(Spec):
    @property
    @abstractmethod
    def parts(self) -> Sequence[tuple[Spec, int]]:
        """The members that were given, each with how often it is fitted."""

    @property
    def supported_levels(self) -> tuple[Measurement, ...]:
        return tuple(x for x in self.target_levels if all(x in part.supported_levels for part, _ in self.parts))

    @property
    def reads_other_rows(self) -> bool:
        return any(part.reads_other_rows for part, _ in self.parts)

    @property
    def fills_gaps(self) -> bool:
        return any(part.fills_gaps for part, _ in self.parts)

    def carried(self, columns: Collection[str]) -> list[str]:
        return [name for part, _ in self.parts for name in part.carried(columns)]

    def shaped(self, member: Spec) -> Spec:
        """With the ensemble's own `max_levels`, unless the member has its own."""
        if isinstance(member, Pipeline):
            return member.model_copy(update={"model": self.shaped(member.model)})
        inherits = "max_levels" in self.model_fields_set - member.model_fields_set
        return member.model_copy(update={"max_levels": self.max_levels}) if inherits else member

    @model_validator(mode="after")
    def _is_feasible(self) -> Self:
        if not self.supported_levels:
            raise ValueError(f"No target suits both {self.kind} and all its members")
        if (fits := _fits(self)) > MOST_FITS:
            raise ValueError(f"This would fit {fits:,} models; the limit is {MOST_FITS:,}. Use fewer rounds")
        return self


def _fits(spec: Spec) -> int:
    if isinstance(spec, Ensemble):
        return sum(times * _fits(part) for part, times in spec.parts) or 1
    return _fits(spec.model) if isinstance(spec, Pipeline) else 1


class FittedEnsemble(Fitted):
    members: tuple[AnyFitted, ...]

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for member in self.members for name in member.inputs))


def chosen_level(scores: Scores) -> Expr:
    """The position of a member's most probable level."""
    return first_largest(scores.probabilities, range(len(scores.probabilities)))


def member_results(members: Sequence[Fitted], rows: Iterable[MemberRow]) -> Results:
    """Also the members' warnings, each once, and their mean importance."""
    cautions = {(r["code"], r["input"]): r for member in members for r in member.results.get("warnings", [])}
    each = [{r["input"]: r["importance"] for r in member.results.get("importance", [])} for member in members]
    means = {name: fmean(one.get(name, 0.0) for one in each) for own in each for name in own}
    ranked = sorted(means.items(), key=lambda pair: -pair[1])
    importance = (Importance(name, value / ranked[0][1]) for name, value in ranked if value > 0)
    return tabulate([*rows, *importance, *(Caution(**record) for record in cautions.values())])
