"""Rows to try an export on: awkward ones that are built from the model, and a sample of real ones."""

import math
import random
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlmine.core.plan import select_from
from sqlmine.core.variables import Variable, raw
from sqlmine.engine import Column, Engine
from sqlmine.export.landmarks import Landmarks, neighbours
from sqlmine.options import resolve_name
from sqlmine.sqlgen import Expr, Table, named, sql, statement
from sqlmine.sqlgen.dialects import cast

ROW_NUMBER = "sqlmine_trial_row"
MOST_AWKWARD_ROWS = 20_000
_MIXED_ROWS = 200

_EVERYWHERE = r"BOOLEAN|SMALLINT|INTEGER|BIGINT|FLOAT|DOUBLE|DECIMAL.*|DATE"
_AWKWARD: dict[str, list[Any]] = {
    "number": [
        *(0.0, 1.0, -1.0, 0.1, 1e-30, 1e7 + 0.5, 3e9, -3e9),
        *(1e19, -1e30, 1e308, math.inf, -math.inf, math.nan),
    ],
    "boolean": [True, False],
    "text": ["", " ", "(unseen)", "O'Hare \\ 50% ${x} größe", "NULL", "1"],
    # A leap day, a Sunday in another year's last week, and both sides of a new year and of the epoch.
    "time": [
        *(datetime(2024, 2, 29, 12), datetime(2021, 1, 3), datetime(2024, 12, 31, 23, 59, 59)),
        *(datetime(2025, 1, 1), datetime(1969, 12, 31, 23, 59, 59), datetime(1970, 1, 1)),
    ],
}

Row = dict[str, Any]


def real_rows(engine: Engine, relation: Expr, variables: Sequence[Variable], most: int) -> Table:
    """In the `local` engine, and in their own types, as far as every engine has those."""
    present = {found.name: found for found in engine.columns(relation)}
    columns = [present[resolve_name(v.name, present, "column")] for v in variables]
    values = {v.name: cast(raw(c.name), _portable(c, v)) for v, c in zip(variables, columns, strict=True)}
    rows = engine.brought(statement("export/sample", rows=relation, most=most))
    return engine.local.scratch(select_from(rows, named({ROW_NUMBER: sql("row_number() OVER ()"), **values})))


def _portable(column: Column, variable: Variable) -> str:
    if re.fullmatch(_EVERYWHERE, column.type) and variable.storage != "text":
        return column.type
    if column.family == "integer" and variable.storage != "text":
        return "DECIMAL(38, 0)"
    return "TIMESTAMP" if variable.storage == "time" else "VARCHAR"


def awkward_rows(engine: Engine, query: Expr, variables: Sequence[Variable], usual: Sequence[Row]) -> Table:
    """`usual` rows fill in the inputs that a row does not test, so that its score is seldom saturated."""
    import pyarrow as pa

    by_name, draw = {variable.name: variable for variable in variables}, random.Random(0)
    landmarks = Landmarks(query, by_name)
    values = {name: _worth_trying(v, list(landmarks.values[name])) for name, v in by_name.items()}
    changes = [*landmarks.rows, *({name: value} for name in values for value in values[name])]
    changes = list({repr(change): change for change in changes}.values())
    changes = draw.sample(changes, MOST_AWKWARD_ROWS) if len(changes) > MOST_AWKWARD_ROWS else changes
    changes += [dict.fromkeys(values), {name: 0.0 for name, v in by_name.items() if v.storage == "number"}]
    for _ in range(_MIXED_ROWS):
        share = draw.random()
        changes.append({name: draw.choice(values[name]) for name in values if draw.random() < share})
    rows = [{**(draw.choice(usual) if usual else {}), **change} for change in changes]
    cells = {name: [_as_stored(row.get(name), v) for row in rows] for name, v in by_name.items()}
    cells |= {name: _all_different(by_name[name], len(rows), draw) for name in landmarks.ordering}
    arrays = {f"c{at}": pa.array(cells[name]) for at, name in enumerate(by_name)}
    typed = {v.name: cast(raw(f"c{at}"), v.sql_type) for at, v in enumerate(variables)}
    adopted = engine.adopt(pa.table({"n": range(1, len(rows) + 1), **arrays}))
    return engine.scratch(select_from(adopted, named({ROW_NUMBER: raw("n"), **typed})))


def _worth_trying(variable: Variable, compared: list[Any]) -> list[Any]:
    """Those that the model compares the input with, their near misses, and the usual suspects."""
    levels = [value for value in compared if value is not None][:3]
    if variable.storage == "text":
        misses: list[Any] = [miss for level in levels for miss in (level.swapcase(), f"{level} ")]
    else:
        misses = [miss for level in levels if variable.storage == "number" for miss in neighbours(level)]
    return [*compared, *misses, *_AWKWARD[variable.storage]]


def _as_stored(value: Any, variable: Variable) -> Any:
    return float(value) if variable.storage == "number" and value is not None else value


def _all_different(variable: Variable, count: int, draw: random.Random) -> list[Any]:
    """For a column that orders rows: engines may put ties in any order."""
    ranks = draw.sample(range(count), count)
    if variable.storage == "time":
        return [datetime(2020, 1, 1) + timedelta(hours=31 * rank) for rank in ranks]
    return [f"{rank:06}" if variable.storage == "text" else float(rank) for rank in ranks]
