"""A cross-table for the terminal."""

import math
from decimal import Decimal
from typing import Any

from sqlmine.cli.tables import MOST_ROWS
from sqlmine.cli.terminal import columns, number, say, tell
from sqlmine.engine import Engine
from sqlmine.explore.crosstab import MARGIN, Tabulation
from sqlmine.prep.encoding import MISSING
from sqlmine.sqlgen import column, sql

_SHADES = "·░▒▓█"  # characters, not colours: they survive a pipe, a paste and a printer


def print_crosstab(engine: Engine, table: Tabulation, *, shade: bool) -> None:
    found, first = engine.columns(table.query), table.headings
    values = [column(c.name) if c.is_numeric else sql("CAST($x AS VARCHAR)", x=column(c.name)) for c in found]
    query = sql("SELECT $values FROM $query AS result LIMIT $n", values=values, query=table.query, n=MOST_ROWS + 1)
    rows = engine.rows(query)
    labels = [[MISSING if value is None else str(value) for value in row[:first]] for row in rows[:MOST_ROWS]]
    figures = [[row[at] for row in rows[:MOST_ROWS]] for at in range(first, len(found))]
    cells = [_aligned(values) for values in figures]
    for measure in dict.fromkeys(filter(None, table.measures)) if shade else ():
        inner = [(at, line) for at, name in enumerate(table.measures) if name == measure for line in range(len(labels))]
        _shade(cells, {(at, line): figures[at][line] for at, line in inner if MARGIN not in labels[line]})
    header = [c.name for c in found]
    widths = [max(len(name), *map(len, texts)) for name, texts in zip(header[first:], cells, strict=True)]
    lines = [
        [*line[:first], *map(str.rjust, line[first:], widths)]
        for line in (header, *([*own, *texts] for own, *texts in zip(labels, *cells, strict=True)))
    ]
    say("\n".join(columns(lines[0], lines[1:])))
    if len(rows) > MOST_ROWS:
        tell(f"These are the first {MOST_ROWS} rows. --format csv prints them all.")


def _is_figure(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and math.isfinite(value)


def _aligned(values: list[Any]) -> list[str]:
    """With the same decimals down the column: enough for four digits of its largest figure, and one of its least."""
    sizes = [float(abs(value)) for value in values if _is_figure(value) and value]
    powers = [math.floor(math.log10(size)) for size in sizes]
    places = 0 if all(size.is_integer() for size in sizes) else max(3 - max(powers), -min(powers), 0)

    def text(value: Any) -> str:
        if not _is_figure(value):
            return "" if value is None else str(value)
        return f"{value:,.{places}f}" if places < 8 and abs(value) < 1e15 else number(float(value))

    return list(map(text, values))


def _shade(cells: list[list[str]], values: dict[tuple[int, int], Any]) -> None:
    """Mark each of these cells by the fifth of their range that it falls in."""
    figures = {place: float(value) for place, value in values.items() if _is_figure(value)}
    low, high = min(figures.values(), default=0), max(figures.values(), default=0)
    for at in {at for at, _ in values}:
        for line, text in enumerate(cells[at]):
            share = (figures[at, line] - low) / (high - low or 1) if (at, line) in figures else None
            mark = " " if share is None else _SHADES[min(int(share * len(_SHADES)), len(_SHADES) - 1)]
            cells[at][line] = f"{text} {mark * 2}"
