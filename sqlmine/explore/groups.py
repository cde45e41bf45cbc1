"""Cut a column into a few labelled parts: its levels, or ranges of its values."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from sqlmine.core.plan import select_from
from sqlmine.core.variables import raw, sort_levels
from sqlmine.explore.rows import Field, Rows
from sqlmine.options import resolve_names
from sqlmine.prep.encoding import MISSING
from sqlmine.sqlgen import Expr, case, literal, lookup, named, sql, statement

_GLANCE = 100_000


@dataclass(frozen=True)
class Groups:
    code: Expr  # the position of a row's label; never NULL
    labels: list[str]
    name: str = ""
    is_ordered: bool = False
    regular: int = 1  # how many labels, from the first, are neither the rare levels nor the missing


ONE_GROUP = Groups(sql("CAST(0 AS INTEGER)"), [""])


def groups_of(rows: Rows, field: Field, most: int, order: Sequence[str] = (), ranges: int = 10) -> Groups:
    """At most `most` parts, and one for gaps. Past that, rare levels share one, and amounts fall into `ranges`."""
    if field.is_amount and not order:
        return _of_amounts(rows, field, most, min(ranges, most))
    values = rows.grouped(named({"value": raw(field.name)}), named({"weight": sql("count(*)")}))
    levels = select_from(values, named({"level": field.level(raw("value")), "weight": raw("weight")}))
    found = rows.engine.rows(statement("profile/levels", rows=levels, input=0, most=most + 1))
    present, distinct = [level for _, level, *_ in found if level is not None], found[0][3]
    kept = sort_levels(present[: most - (distinct > most)])
    kept = list(dict.fromkeys([*resolve_names(order, kept, f"{field.name!r} level shown"), *kept]))
    labels = kept + [f"({distinct - len(kept):,} others)"] * (distinct > len(kept))
    code = lookup(field.level(), ((level, at) for at, level in enumerate(kept)), len(labels) - 1)
    if len(present) < len(found):
        code, labels = _with_gaps(field.level(), code, labels)
    has_order = bool(order) or field.column.family != "text"
    return Groups(code, labels, field.name, has_order, len(kept))


def few_values(rows: Rows, field: Field, most: int) -> list[float]:
    """An amount's distinct values, rising. If there are over `most`, only enough of them to show that."""
    present = rows.complete([field.amount]).select(named({"x": field.amount}))
    for limit in (_GLANCE, rows.count):  # a glance spares counting millions of distinct values
        template = "SELECT DISTINCT x FROM (FROM $rows AS present LIMIT $limit) AS seen LIMIT $n"
        values = rows.engine.rows(sql(template, rows=present, limit=limit, n=most + 1))
        if len(values) > most:
            break
    return sorted(value for (value,) in values)


def _of_amounts(rows: Rows, field: Field, most: int, ranges: int) -> Groups:
    x, values = field.amount, few_values(rows, field, most)
    if len(values) <= most:
        code, labels = lookup(x, ((value, at) for at, value in enumerate(values))), amount_labels(field, values)
    else:
        shares = [at / ranges for at in range(ranges)]
        quantiles = rows.engine.value(rows.select([sql("quantile_disc($x, [$shares])", x=x, shares=shares)]))
        code, labels = _ranges(rows, field, sorted(set(quantiles)))
    regular = len(labels)
    if rows.complete([x]).count < rows.count:
        code, labels = _with_gaps(x, code, labels)
    return Groups(code, labels, field.name, True, regular)


def _ranges(rows: Rows, field: Field, tops: Sequence[float]) -> tuple[Expr, list[str]]:
    """Parts that end at these values, labelled by what they hold. The least is a part only if it is common."""
    x = field.amount
    is_common = rows.where(sql("$x = $least", x=x, least=tops[0])).count * 2 * len(tops) > rows.count
    tops = tops if is_common or len(tops) == 1 else tops[1:]
    code = case(((sql("$x <= $top", x=x, top=top), at) for at, top in enumerate(tops)), literal(len(tops)))
    found = rows.complete([x]).aggregate([code], [sql("min($x)", x=x), sql("max($x)", x=x)])
    ends = amount_labels(field, [end for _, *both in found for end in both], apart=2)
    return code, [low if low == high else f"{low} to {high}" for low, high in zip(ends[::2], ends[1::2], strict=True)]


def _with_gaps(value: Expr, code: Expr, labels: list[str]) -> tuple[Expr, list[str]]:
    return case([(sql("$value IS NULL", value=value), len(labels))], code), [*labels, MISSING]


def amount_labels(field: Field, values: Sequence[float], apart: int = 1) -> list[str]:
    """Short labels for rising values, with the digits it takes to tell those `apart` places apart."""
    if field.is_time:
        times = [datetime(1970, 1, 1) + timedelta(days=min(max(value, -719_162), 2_932_896)) for value in values]
        forms = [[f"{time:{form}}" for time in times] for form in ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S")]
    else:
        forms = [[_rounded(value, digits) for value in values] for digits in range(3, 18)]
    clear = (labels for labels in forms if all(a != b for a, b in pairwise(labels[::apart])))
    return next(clear, forms[-1])


def _rounded(value: float, digits: int) -> str:
    """Four digits go without a separator, since they may be a year."""
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    return f"{value:.{digits}g}"
