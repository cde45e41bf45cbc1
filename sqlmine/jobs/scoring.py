"""Bring new data to a stored version."""

import warnings

from sqlmine.core import progress
from sqlmine.core.variables import as_double, check_names, raw
from sqlmine.data.files import FileOptions, Wanted
from sqlmine.data.files.missing import codes_among
from sqlmine.data.source import Source, open_source
from sqlmine.engine import Column, Engine
from sqlmine.errors import DataError, SqlmineWarning, counted, listing, nearest
from sqlmine.options import find_name, level_text
from sqlmine.sqlgen import any_of, sql, statement
from sqlmine.store.version import Version

_MOST_WARNINGS = 10


def open_for(engine: Engine, version: Version, data: object, options: FileOptions) -> Source:
    """A file is read as the fitted one was, and with its types. Every input must be there."""
    progress("Reading the data")
    needed, target = [variable.name for variable in version.inputs], version.layout.target
    wanted = Wanted(
        text=[variable.name for variable in (*version.inputs, target) if variable.storage == "text"],
        numbers=[variable.name for variable in version.inputs if variable.storage == "number"],
        times=[variable.name for variable in version.inputs if variable.storage == "time"],
        reading=version.reading,
    )
    source = open_source(engine, data, options, target=target.name or None, wanted=wanted)
    columns = engine.columns(source.relation)
    present = [column.name for column in columns]
    check_names(present)
    if absent := [name for name in needed if find_name(name, present) is None]:
        near = nearest(absent[0], [name for name in present if find_name(name, needed) is None])
        remedy = f"Is it {near!r}? Rename it with a SELECT." if near else "Add the columns with a SELECT."
        raise DataError(f"{source.label} lacks {listing(absent)}, which {version.name!r} needs. {remedy}")
    _warn_of_zones(version, columns)
    _warn_of_codes(engine, version, source)
    return source


def _warn_of_zones(version: Version, columns: list[Column]) -> None:
    times = [variable.name for variable in version.inputs if variable.storage == "time"]
    for name in (column.name for column in columns if column.type.endswith("TIME ZONE")):
        if find_name(name, times) is not None:
            text = f"{name!r} has a time zone, unlike the fitted column, so its scores depend on the reader's."
            remedy = f"Fix the zone in a SELECT, as in timezone('UTC', {name})."
            warnings.warn(f"{text} {remedy}", SqlmineWarning, stacklevel=2)


def _warn_of_codes(engine: Engine, version: Version, source: Source) -> None:
    """A code such as -999 that the fit read as missing is a plain number in a table, and no score flags it."""
    codes = codes_among([word for word in version.reading.missing_words if word not in source.reading.missing_words])
    numbers = [as_double(raw(variable.name)) for variable in version.inputs if variable.is_interval]
    if not codes or not numbers:
        return
    is_coded = any_of(sql("$number IN ($codes)", number=number, codes=codes) for number in numbers)
    count = sql("SELECT count(*) FROM $rows AS _sqlmine_row WHERE $is_coded", rows=source.relation, is_coded=is_coded)
    if rows := engine.value(count):
        text = f"{counted(rows, 'row')} scored with a number that the fit read as missing"
        remedy = f"Make {', '.join(map(str, map(level_text, codes)))} NULL with a SELECT."
        warnings.warn(f"{text}. {remedy}", SqlmineWarning, stacklevel=2)


def warn_of_flagged_rows(engine: Engine, version: Version, source: Source) -> None:
    """Tell of the rows that the model was not prepared for, since nobody may read their `warnings`."""
    progress("Scoring")
    plan, columns = version.plan()
    flagged = plan.query(source.relation, {"warnings": columns["warnings"]})
    for message, rows in engine.rows(statement("monitor/flagged", flagged=flagged, most=_MOST_WARNINGS)):
        text = f"{counted(rows, 'row')} scored with the warning {message!r}."
        warnings.warn(text, SqlmineWarning, stacklevel=4)
