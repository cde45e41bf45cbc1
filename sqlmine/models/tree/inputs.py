"""How a tree sees each input: as a number, as ordered levels, or as levels with no order."""

from collections.abc import Mapping, Sequence

from sqlmine.core.frame import Frame
from sqlmine.core.plan import Plan
from sqlmine.core.summary import extents, tallies, totals
from sqlmine.core.variables import Variable
from sqlmine.errors import DataError, OptionError, listing
from sqlmine.models.tree.binning import MOST_BINS
from sqlmine.options import Frozen, find_name, resolve_name, split_list
from sqlmine.prep.encoding import OTHER, ClassEncoding, Encoding, NumberEncoding, class_encodings
from sqlmine.sqlgen import Expr, case, one_of


class Input(Frozen):
    encoding: NumberEncoding | ClassEncoding
    ordinal: bool = False  # then the encoding's levels run from the lowest

    @property
    def name(self) -> str:
        return self.encoding.name

    @property
    def levels(self) -> tuple[str, ...]:
        """Those that rules name, the pool of rare ones last. A number has none."""
        if isinstance(self.encoding, NumberEncoding):
            return ()
        pool = OTHER
        while pool in self.encoding.levels:
            pool = f"({pool})"
        return (*self.encoding.levels, *[pool] * self.encoding.has_pool)

    @property
    def codes(self) -> int:
        """The most that it takes, if numbers are binned."""
        return len(self.levels) or MOST_BINS

    @property
    def is_nominal(self) -> bool:
        return isinstance(self.encoding, ClassEncoding) and not self.ordinal

    def value(self, column: Expr, pooled: Expr | None = None) -> Expr:
        """What rules are applied to."""
        encoding = self.encoding
        if isinstance(encoding, NumberEncoding) or not encoding.has_pool:
            return column
        return case(
            [(one_of(column, encoding.levels), column), (pooled or encoding.is_pooled(column), self.levels[-1])]
        )

    def read(self, plan: Plan, column: Expr) -> Expr:
        """As `value`, with a warning for what training did not prepare for."""
        value = self.value(column, self.encoding.flag(plan, column))
        return column if value is column else plan.define("pooled levels", self.name, value)


def learn_inputs(frame: Frame, max_levels: int, ordinal: Mapping[str, Sequence[str]]) -> list[Input]:
    """`ordinal` declares the levels of class inputs, lowest first."""
    variables = {variable.name: variable for variable in frame.inputs}
    orders = {name: variable.levels for name, variable in variables.items() if variable.level == "ordinal"}
    for wanted, levels in ordinal.items():
        variable = variables[resolve_name(wanted, variables, "input")]
        orders[variable.name] = _order(frame, variable, levels)
    return [
        Input(encoding=_in_order(encoding, orders[encoding.name]), ordinal=True)
        if isinstance(encoding, ClassEncoding) and orders.get(encoding.name)
        else Input(encoding=encoding)
        for encoding in _encodings(frame, max_levels)
    ]


def _encodings(frame: Frame, max_levels: int) -> list[Encoding]:
    """One for each input that training rows have any value of. A tree fills no gap, so it needs no mean."""
    found: dict[str, Encoding] = {
        name: NumberEncoding(name=name, fill=0, had_gaps=extent.present < totals(frame).rows, has_indicator=False)
        for name, extent in extents(frame, [v.name for v in frame.inputs if v.is_interval]).items()
        if extent.present
    }
    found |= class_encodings(frame, "none", max_levels)
    return [found[v.name] for v in frame.inputs if v.name in found]


def _order(frame: Frame, variable: Variable, declared: Sequence[str]) -> tuple[str, ...]:
    """A declared level need not occur in training: it still has its place in the order."""
    if variable.is_interval:
        raise OptionError(f"{variable.name!r} is a number, and so is ordered already. Drop it from --ordinal.")
    seen = tallies(frame, [variable.name])[variable.name].weights
    levels = [level if (found := find_name(level, seen)) is None else found for level in split_list(declared, seen)]
    if len(set(levels)) < len(levels):
        raise OptionError(f"--ordinal names {max(levels, key=levels.count)!r} of {variable.name!r} twice.")
    if missed := sorted(seen.keys() - set(levels)):
        raise DataError(f"--ordinal misses {listing(missed)}. List every level of {variable.name!r}, lowest first.")
    return tuple(levels)


def _in_order(encoding: ClassEncoding, levels: tuple[str, ...]) -> ClassEncoding:
    missing = None if encoding.missing_category is None else len(levels)
    return ClassEncoding(name=encoding.name, levels=levels, pooled=(), missing_category=missing, shares=())
