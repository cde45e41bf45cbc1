"""Statistics of a frame's training rows. Each is measured once, for many columns in one scan."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from sqlmine.core.each import for_each
from sqlmine.core.frame import Frame, Role
from sqlmine.sqlgen import Expr, literal, named, sql, statement

MOST_LEVELS = 20_000  # listed for one input; any rarer ones are only counted
GLIMPSED_ROWS = 40_000
BRACKET_HALF_WIDTH = 2 / math.sqrt(GLIMPSED_ROWS)  # four standard errors of a sample quantile

_AGGREGATES_PER_SCAN = 500  # planning takes quadratic time in the aggregates of one query
_ENDS, _PRESENT = "min($x), max($x)", "count($x)"
_Fact = TypeVar("_Fact")


@dataclass(frozen=True)
class Totals:
    rows: int
    weight: float
    least_weight: float
    mean: float  # of an interval target
    class_rows: tuple[int, ...]
    class_weights: tuple[float, ...]

    @property
    def negligible(self) -> float:
        """A difference of weights up to this is rounding, not rows."""
        return max(self.least_weight / 2, 1e-11 * self.weight)

    @property
    def shares(self) -> tuple[float, ...]:
        return tuple(weight / self.weight for weight in self.class_weights)


@dataclass(frozen=True)
class Extent:
    """An interval input. The figures are None if it is never present."""

    minimum: float
    maximum: float
    present: int

    @property
    def varies(self) -> bool:
        """By more than rounding errors."""
        return bool(self.present) and self.maximum - self.minimum > 1e-12 * abs(self.maximum)


@dataclass(frozen=True)
class Spread(Extent):
    mean: float
    weight: float  # of the rows where it is present


@dataclass(frozen=True)
class Tally:
    """A class input."""

    weights: dict[str, float]  # the most frequent level first, ties in ascending order
    missing: float
    distinct: int


def totals(frame: Frame, role: Role = Role.TRAIN) -> Totals:
    if role not in frame.known:
        stratum = literal(0) if frame.target.is_interval else frame.outcome
        rows = frame.select(named({"stratum": stratum, "outcome": frame.outcome, "weight": frame.weight}), role)
        strata = {row[0]: row[1:] for row in frame.engine.rows(statement("profile/totals", rows=rows))}
        classes = [strata.get(at, (0, 0.0)) for at in range(len(frame.target.levels))]
        weight = sum(row[1] for row in strata.values())
        frame.known[role] = Totals(
            rows=sum(row[0] for row in strata.values()),
            weight=weight,
            least_weight=min((row[2] for row in strata.values()), default=1.0),
            mean=sum(row[3] for row in strata.values()) / weight if weight else math.nan,
            class_rows=tuple(row[0] for row in classes),
            class_weights=tuple(row[1] for row in classes),
        )
    result: Totals = frame.known[role]
    return result


def outcome_range(frame: Frame) -> tuple[float, float]:
    low, high = frame.engine.row(frame.select([sql(end, y=frame.outcome) for end in ("min($y)", "max($y)")]))
    return low, high


def degrees(weight: float) -> float:
    """What a sum of squares is divided by. Fractional frequencies may add up to less than two cases."""
    return max(weight - 1, weight / 2)


def extents(frame: Frame, names: Sequence[str]) -> dict[str, Extent]:
    """Quicker than `spreads`: a database may know them without reading the values."""
    found = _figures(frame, names, _ENDS, _PRESENT)
    return {name: Extent(low, high, int(present)) for name, (low, high, present) in found.items()}


def spreads(frame: Frame, names: Sequence[str]) -> dict[str, Spread]:
    weight = "sum(CASE WHEN $x IS NOT NULL THEN $w END)"
    means = (f"sum($w * $x) / {weight}", weight) if frame.is_weighted else ("avg($x)", _PRESENT)
    found = _figures(frame, names, _ENDS, _PRESENT, *means)
    return {name: Spread(low, high, int(present), *rest) for name, (low, high, present, *rest) in found.items()}


def _figures(frame: Frame, names: Sequence[str], *aggregates: str) -> dict[str, list[float]]:
    """For each input, the values of these aggregates of $x and $w."""
    new = [one for one in dict.fromkeys(aggregates) if any((one, name) not in frame.known for name in names)]
    # DuckDB knows a whole table's least and greatest values without a scan, if nothing else is asked with them.
    is_whole = frame.engine.is_embedded and frame.filter(Role.TRAIN) is None
    for scan in ([one for one in new if (is_whole and one == _ENDS) == alone] for alone in (True, False)):
        wanted = [(one, name) for name in names for one in scan if (one, name) not in frame.known]
        lists = [
            sql(f"[{one}]", x=frame.columns[name], **{"w": frame.weight} if "$w" in one else {}) for one, name in wanted
        ]
        frame.known.update(zip(wanted, _aggregated(frame, lists), strict=True))
    return {name: [x for one in aggregates for x in frame.known[one, name]] for name in names}


def _aggregated(frame: Frame, aggregates: Sequence[Expr]) -> list[Any]:
    groups = (aggregates[at : at + _AGGREGATES_PER_SCAN] for at in range(0, len(aggregates), _AGGREGATES_PER_SCAN))
    return [value for group in groups for value in frame.engine.row(frame.select(group))]


def tallies(frame: Frame, names: Sequence[str]) -> dict[str, Tally]:
    def measure(new: list[str]) -> list[Tally]:
        levels = [{"level": frame.columns[name]} for name in new]
        return list(map(_tally, for_each(frame, levels, "profile/levels", most=MOST_LEVELS + 1)))

    return _remembered(frame, "tally", names, measure)


def _tally(rows: list[tuple[str | None, float, int]]) -> Tally:
    present = sorted((-weight, level) for level, weight, _ in rows if level is not None)
    missing = sum(weight for level, weight, _ in rows if level is None)
    return Tally({level: -weight for weight, level in present}, missing, rows[0][2] if rows else 0)


def medians(frame: Frame, names: Sequence[str]) -> dict[str, float]:
    """Exact and weighted. Only values near the middle are sorted, so little is held in memory."""

    def within(brackets: Mapping[str, Sequence[float]]) -> dict[str, float]:
        under = "sum(CASE WHEN $x < $low THEN $w ELSE 0e0 END)"
        sums = [sql(under, x=frame.columns[name], low=low, w=frame.weight) for name, (low, _) in brackets.items()]
        halves = [spread.weight / 2 for spread in spreads(frame, list(brackets)).values()]
        inputs = [
            {"x": frame.columns[name], "low": low, "high": high, "below": below, "half": half}
            for (name, (low, high)), below, half in zip(brackets.items(), _aggregated(frame, sums), halves, strict=True)
        ]
        found = zip(brackets, for_each(frame, inputs, "profile/median"), strict=True)
        return {name: median for name, rows in found for (median,) in rows if median is not None}

    def measure(new: list[str]) -> list[float]:
        if not frame.is_weighted and totals(frame).rows <= 2 * GLIMPSED_ROWS:
            return _aggregated(frame, [sql("quantile_cont($x, 0.5)", x=frame.columns[name]) for name in new])
        found = within(_brackets(frame, new))
        found |= within({name: (-math.inf, math.inf) for name in new if name not in found})
        return [found[name] for name in new]

    return _remembered(frame, "median", names, measure)


def glimpse(frame: Frame, names: Sequence[str]) -> tuple[Frame, float]:
    """Some 40,000 of the training rows, and their share; or all, if they are few. They serve many uses.

    It has at least the columns `names`, and it can be `glimpsed` again, but nothing can be drawn from it.
    """
    share = GLIMPSED_ROWS / totals(frame).rows
    if share > 0.5:
        return frame, 1.0
    known: Frame | None = frame.known.get("glimpse")
    if not (known and frame.engine.holds(known.relation) and known.columns.keys() >= set(names)):
        rows = replace(
            frame, condition=frame.filter(Role.TRAIN, frame.glimpsed(share)), identity=frame.mark(), whole=False
        )
        known = frame.known["glimpse"] = replace(rows, roles=frozenset({Role.TRAIN})).stored()
    return known, share


def _brackets(frame: Frame, names: list[str]) -> dict[str, Sequence[float]]:
    """Two values that very likely enclose each median; none if the rows are few."""
    few, share = glimpse(frame, names)
    shares = [0.5 - BRACKET_HALF_WIDTH, 0.5 + BRACKET_HALF_WIDTH]
    quantiles = [sql("quantile_disc($x, [$shares])", x=few.columns[name], shares=shares) for name in names]
    found = frame.engine.row(few.select(quantiles)) if share < 1 else ()
    return {name: bracket for name, bracket in zip(names, found, strict=False) if bracket}


def _remembered(
    frame: Frame, fact: str, names: Sequence[str], measure: Callable[[list[str]], list[_Fact]]
) -> dict[str, _Fact]:
    if new := [name for name in names if (fact, name) not in frame.known]:
        frame.known.update(zip(((fact, name) for name in new), measure(new), strict=True))
    return {name: frame.known[fact, name] for name in names}
