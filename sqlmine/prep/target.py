"""Decide the target's level, the order of its classes and the event."""

from collections.abc import Sequence

from sqlmine.core.plan import select_from
from sqlmine.core.variables import LARGEST, Measurement, Variable, as_double, raw, sort_levels, without_nan
from sqlmine.engine import Column, Engine
from sqlmine.errors import DataError, OptionError, listing
from sqlmine.options import split_list
from sqlmine.prep.columns import variable_for
from sqlmine.prep.setup import Setup
from sqlmine.sqlgen import Expr, named, sql, statement

MOST_CLASSES = 100
_YES = ("1", "true", "yes", "y")


def learn_target(
    engine: Engine,
    rows: Expr,
    column: Column,
    weight: Expr,
    setup: Setup,
    supported: Sequence[Measurement],
    previous_event: str | None,
) -> Variable:
    """`rows` are those with a positive `weight`."""
    if (target := variable_for(column, nominal=True)) is None:
        raise DataError(f"The target {column.name!r} is of type {column.type}. Derive a number or text from it.")
    asked = "ordinal" if setup.order else setup.target_level
    if asked and asked not in supported:
        raise OptionError(f"This kind of model cannot fit {asked} targets, only {', '.join(supported)} ones.")
    if asked == "interval" or tuple(supported) == ("interval",):
        return _interval(engine, rows, column)
    counts, distinct = _classes(engine, rows, target, weight)
    if distinct > 2 and column.is_numeric and not asked and "interval" in supported:
        return _interval(engine, rows, column)
    _check_classes(column, counts, distinct, asked)
    if asked == "ordinal" and distinct > 2 and not (setup.order or column.is_numeric):
        raise DataError(f"The levels of {column.name!r} are text. Give their --order, lowest first.")
    levels = _ordered(target, counts, setup.order) if setup.order else sort_levels(counts)[::-1]
    level: Measurement = "binary" if distinct == 2 else asked or "nominal"
    if setup.event is not None:
        event = target.resolve_level(setup.event, levels)
        if level == "ordinal" and event != levels[0]:
            raise OptionError(f"An ordinal target's event is its highest level, {levels[0]!r}. Drop --event.")
    elif setup.order or level == "ordinal":
        event = levels[0]
    elif previous_event in levels:
        event = str(previous_event)
    else:
        event = _evident_event(levels, counts) if level == "binary" else levels[0]
    return target.model_copy(update={"level": level, "levels": (event, *(x for x in levels if x != event))})


def _interval(engine: Engine, rows: Expr, column: Column) -> Variable:
    if not column.is_numeric and column.family != "boolean":
        raise DataError(f"The target {column.name!r} is text, but this fit needs amounts. For classes, fit logistic.")
    value = without_nan(as_double(raw(column.name)))
    low, high = engine.row(select_from(rows, [sql("min($y)", y=value), sql("max($y)", y=value)]))
    if low is None:
        raise _empty(column)
    if max(-low, high) >= LARGEST:
        raise DataError(f"The target {column.name!r} holds infinite or vast values. Correct or drop those rows.")
    if low == high:
        raise DataError(f"The target {column.name!r} is always {low:g}, so there is nothing to predict.")
    return Variable(name=column.name, level="interval", storage="number")


def _classes(engine: Engine, rows: Expr, target: Variable, weight: Expr) -> tuple[dict[str, float], int]:
    """Each level's weight. Grouping first spares turning every row's value into text."""
    values = select_from(rows, named({"value": raw(target.name), "weight": weight}))
    grouped = sql("SELECT value, sum(weight) AS weight FROM $values AS observed GROUP BY value", values=values)
    levels = select_from(grouped, named({"level": target.read(raw("value")), "weight": raw("weight")}))
    found = engine.rows(statement("profile/levels", rows=levels, input=0, most=MOST_CLASSES + 1))
    return {level: total for _, level, total, _ in found if level is not None}, found[0][3] if found else 0


def _check_classes(column: Column, counts: dict[str, float], distinct: int, asked: Measurement | None) -> None:
    name = repr(column.name)
    if distinct == 0:
        raise _empty(column)
    if column.is_numeric and counts.keys() & {"inf", "-inf"}:
        raise DataError(f"The target {name} holds infinite values. Correct or drop those rows.")
    if distinct == 1:
        raise DataError(f"The target {name} has only one class, {listing(counts)}. A model needs two or more.")
    if distinct > MOST_CLASSES:
        remedy = "For amounts, fit linear." if column.is_numeric else "Group them first."
        raise DataError(f"The target {name} has {distinct:,} classes; the limit is {MOST_CLASSES}. {remedy}")
    if asked == "binary" and distinct > 2:
        raise DataError(f"The target {name} is not binary: it has {listing(sort_levels(counts))}.")


def _empty(column: Column) -> DataError:
    return DataError(f"No row has a value of the target {column.name!r}. Fit on rows whose outcome is known.")


def _ordered(target: Variable, counts: dict[str, float], order: Sequence[str]) -> list[str]:
    given = [target.resolve_level(part, counts) for part in split_list(order, counts)]
    if repeated := [level for level in counts if given.count(level) > 1]:
        raise OptionError(f"--order names {listing(repeated)} twice.")
    if missed := [level for level in sort_levels(counts) if level not in given]:
        raise DataError(f"--order misses {listing(missed)}. List every level of {target.name!r}, lowest first.")
    return given[::-1]


def _evident_event(levels: Sequence[str], counts: dict[str, float]) -> str:
    yes = [level for level in levels if level.strip().lower() in _YES]
    return yes[0] if len(yes) == 1 else min(levels, key=counts.__getitem__)
