"""Hold new data against a stored version."""

from dataclasses import replace

from sqlmine.assess.scored import assessment_weight
from sqlmine.core import progress
from sqlmine.core.frame import Frame, Role
from sqlmine.core.results import Results
from sqlmine.core.summary import totals
from sqlmine.core.variables import raw
from sqlmine.data.source import Source
from sqlmine.engine import Engine
from sqlmine.errors import DataError, listing
from sqlmine.monitor.baseline import Bin
from sqlmine.monitor.checks import Check, Limits
from sqlmine.monitor.decay import decay
from sqlmine.monitor.drift import drift
from sqlmine.options import find_name
from sqlmine.prep.layout import Layout, weight_of
from sqlmine.prep.partition import Identity, Partition
from sqlmine.sqlgen import Expr, sql
from sqlmine.store.version import Version


def monitor(engine: Engine, version: Version, results: Results, source: Source, limits: Limits) -> list[Check]:
    """Call it inside a job."""
    progress("Comparing with the fitted data")
    relation = source.relation if source.is_cheap else engine.scratch(sql("FROM $rows", rows=source.relation))
    names = [column.name for column in engine.columns(relation)]
    frequency = version.layout.frequency and find_name(version.layout.frequency, names)
    weight = weight_of(frequency)
    if not engine.value(sql("SELECT count(*) FROM $rows AS _sqlmine_row WHERE $w > 0", rows=relation, w=weight)):
        raise DataError(f"{source.label} has no rows to check.")
    frame = _with_outcomes(engine, version, relation, names, frequency)
    if limits.oversampled:
        if frame is None or version.policy.priors is None:
            raise DataError("--oversampled needs a model with priors, and data with its target.")
        weight = assessment_weight(frame := frame.under(version.policy))
    bins = [Bin(**record) for record in results.get("baseline", [])]
    checks = list(drift(engine, relation, weight, version.fitted, version.inputs, bins, limits))
    if frame is None:
        return [*checks, Check("performance", None, None, None, None, "unknown")]
    return [*checks, *decay(version.fitted, frame, results, limits)]


def _with_outcomes(
    engine: Engine, version: Version, relation: Expr, names: list[str], frequency: str | None
) -> Frame | None:
    """The rows whose target is known, if there are any."""
    target = version.layout.target
    if not version.predicts or find_name(target.name, names) is None:
        return None
    layout = Layout(
        target=target, frequency=frequency, partition=Partition(identity=Identity(seed=0, columns=tuple(names)))
    )
    frame = layout.frame(engine, relation, version.inputs).under(version.policy.model_copy(update={"priors": None}))
    value = raw(target.name)
    is_odd = (
        target.is_unusable(value)
        if target.is_interval
        else sql("$a IS NOT NULL AND $b IS NULL", a=target.read(value), b=frame.outcome)
    )
    found = replace(frame, condition=is_odd).select([sql("CAST($value AS VARCHAR)", value=value)], Role.TRAIN)
    if odd := [text for (text,) in engine.rows(sql("SELECT DISTINCT * FROM $found AS odd LIMIT 5", found=found))]:
        raise DataError(
            f"The target {target.name!r} holds {listing(odd)}, which the model does not know. Recode or drop them."
        )
    return frame if totals(frame).rows else None
