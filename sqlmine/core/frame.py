"""The rows that a model learns from, as SQL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Self

from sqlglot import exp

from sqlmine.core.plan import Plan, select_from
from sqlmine.core.policy import Policy
from sqlmine.core.variables import Variable, raw
from sqlmine.engine import Engine
from sqlmine.sqlgen import Expr, all_of, case, literal, named, sql


class Role(IntEnum):
    TRAIN = 0
    VALIDATE = 1
    TEST = 2

    @property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Frame:
    """A relation and what its columns mean. All expressions are over the relation's `raw` columns.

    Every row has a target and a positive weight. Inputs are finite doubles, levels as text, or NULL.
    """

    engine: Engine
    relation: Expr
    target: Variable
    inputs: tuple[Variable, ...]
    columns: Mapping[str, Expr]
    outcome: Expr  # the target's value, or the position of its level
    weight: Expr
    role: Expr
    roles: frozenset[Role]  # those that have rows
    identity: Expr  # a seeded, uniform 60-bit number for each row, from which all random draws derive
    condition: Expr | None = None
    carried: tuple[Variable, ...] = ()  # in `columns` too, but no inputs: costs, dates, what steps read
    whole: bool = False  # whether the relation keeps the rows that fail `condition`, for lags to read
    policy: Policy = field(default_factory=Policy)
    seed: int = 0  # for random draws that are not of rows
    # What `core.summary` has measured. A copy with other rows or columns starts afresh.
    known: dict[object, Any] = field(init=False, default_factory=dict, repr=False, compare=False)

    def select(self, values: Sequence[Expr], role: Role | None = Role.TRAIN, where: Expr | None = None) -> Expr:
        """A SELECT over the rows of one role, or of all."""
        return select_from(self.relation, list(values), self.filter(role, where))

    def filter(self, role: Role | None, where: Expr | None = None) -> Expr | None:
        in_role = None if self.roles == {role} or role is None else sql("$a = $b", a=self.role, b=int(role))
        conditions = [part for part in (self.condition, in_role, where) if part is not None]
        return all_of(conditions) if conditions else None

    def where(self, condition: Expr) -> Self:
        return replace(self, condition=self.filter(None, condition))

    def keeping(self, inputs: Sequence[Variable]) -> Self:
        """The same rows with fewer inputs."""
        return self._with_same_rows(inputs=tuple(inputs))

    def unconditional(self) -> Self:
        """For when every row is known to meet the condition, which each scan would otherwise test again."""
        return self._with_same_rows(condition=None)

    def under(self, policy: Policy) -> Self:
        return self if policy == self.policy else self._with_same_rows(policy=policy)

    def carrying(self, variables: Sequence[Variable]) -> Self:
        """With these columns of the source too, unless they are inputs. Only before it is `stored`."""
        inputs = {variable.name: self.columns[variable.name] for variable in self.inputs}
        carried = tuple(variable for variable in variables if variable.name not in inputs)
        columns = inputs | {variable.name: variable.read(raw(variable.name)) for variable in carried}
        return self._with_same_rows(carried=carried, columns=columns)

    def _with_same_rows(self, **changes: Any) -> Self:
        changed = replace(self, **changes)
        object.__setattr__(changed, "known", self.known)
        return changed

    def through(self, plan: Plan, columns: Mapping[str, Expr] | None = None, weight: Expr | None = None) -> Self:
        """The same rows over the plan's query, with values of the plan as their columns or weight."""
        if columns is None:
            columns = {name: plan.read(name, value) for name, value in self.columns.items()}
        aliases = {name: f"c{at}" for at, name in enumerate(columns)}
        own = {"outcome": self.outcome, "role": self.role, "identity": self.identity, "condition": self.condition}
        own["weight"] = self.weight if self.is_weighted else None
        parts = {part: plan.read(part, value) for part, value in own.items() if value is not None}
        parts |= {} if weight is None else {"weight": weight}
        relation = plan.query(self.relation, {alias: columns[name] for name, alias in aliases.items()} | parts)
        changes: dict[str, Any] = {part: raw(part) for part in parts}
        return replace(self, relation=relation, columns={name: raw(a) for name, a in aliases.items()}, **changes)

    def stored(self) -> Self:
        """The same frame over a scratch table, for when its expressions are too dear to repeat."""
        aliases = {name: f"c{at}" for at, name in enumerate(self.columns)}
        values = {alias: self.columns[name] for name, alias in aliases.items()}
        parts = {"outcome": self.outcome, "role": self.role, "identity": self.identity}
        if self.is_weighted:
            parts["weight"] = self.weight
        changes: dict[str, Any] = {part: raw(part) for part in parts}
        query, condition = self.select(named(values | parts), role=None), None
        if self.whole and self.condition is not None:
            parts = {part: case([(self.condition, value)]) for part, value in parts.items()}
            query, condition = select_from(self.relation, named(values | parts | {"kept": self.condition})), raw("kept")
        columns = {name: raw(alias) for name, alias in aliases.items()}
        return replace(self, relation=self.engine.scratch(query), columns=columns, condition=condition, **changes)

    @property
    def is_weighted(self) -> bool:
        return self.weight != literal(1.0)

    def draw(self, purpose: str) -> Expr:
        """A uniform whole number for each row, independent of the partition and of other purposes."""
        return hashed(sql("concat(CAST($identity AS VARCHAR), $purpose)", identity=self.identity, purpose=purpose))

    def mark(self) -> Expr:
        """A uniform number for each row that is quicker than `identity`, but differs between engines.

        It is random where identical rows would first have to be numbered.
        """
        own = [] if self.identity.find(exp.Window) else list(dict.fromkeys(self.identity.find_all(exp.Column)))
        return sql("(hash($own) & $last) / $end", own=own, last=2**30 - 1, end=2.0**30) if own else sql("random()")

    def glimpsed(self, share: float | Expr) -> Expr:
        """Whether a row is in a quick sample."""
        return sql("$mark < $share", mark=self.mark(), share=share)


def hashed(text: Expr) -> Expr:
    """60 uniform bits that every engine and version agrees on."""
    return sql("CAST('0x' || substr(md5($text), 1, 15) AS BIGINT)", text=text)


def sampled(share: float | Expr) -> Expr:
    """A quick, unrepeatable sample. It may speed up finding an answer, but never decide one."""
    return sql("random() < $share", share=share)
