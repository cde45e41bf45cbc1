"""A first flow for some data, with comments on what a look at it showed."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sqlmine.core.summary import totals
from sqlmine.data.files import is_file
from sqlmine.data.source import open_source
from sqlmine.data.writing import replacing
from sqlmine.engine import Engine
from sqlmine.errors import DataError
from sqlmine.jobs.request import Request
from sqlmine.prep.advisor import IDENTIFIER
from sqlmine.prep.framing import Prepared, prepare
from sqlmine.prep.partition import is_key
from sqlmine.prep.setup import DEFAULT_PARTITION


def starter_flow(engine: Engine, data: str, path: Path, options: Mapping[str, Any]) -> str:
    """`options` are those of the data and its file, and are written into the flow. Call it inside a job."""
    request = Request.of("tree", options)
    source = open_source(engine, data, request.files, target=request.setup.target)
    prepared = prepare(engine, source, request.setup, request.spec.target_levels)
    identifiers = (row["input"] for row in prepared.results["variables"] if row["reason"] == IDENTIFIER)
    key = next((name for name in identifiers if is_key(engine, source.relation, [name])), None)
    given = {"key": key} if key and not request.setup.key else {}
    given |= request.given() | {"target": prepared.frame.target.name}
    where = os.path.relpath(data, path.parent) if source.name and is_file(data) else data
    return "\n".join([*_data(prepared, where, path, given), "", *_decisions(prepared), *_models(prepared), ""])


def write_new(path: Path, text: str) -> None:
    with replacing(path) as draft:
        if path.exists():
            raise DataError(f"{path} exists already. Give --out another name, or delete it.")
        draft.write_text(text, encoding="utf-8")


def _data(prepared: Prepared, data: str, path: Path, given: dict[str, Any]) -> Iterator[str]:
    frame, target = prepared.frame, prepared.frame.target
    yield f"# Run it with: sqlmine run {_value(path.name)}"
    yield "# Keys are the options of `sqlmine fit`. Those at the top apply to every model."
    yield f"data: {_value(data)}"
    yield f"target: {_value(given.pop('target'))}  # {target.level}"
    if target.level == "binary":
        yield f"event: {_value(target.levels[0])}  # {totals(frame).shares[0]:.1%} of the rows"
        given.pop("event", None)
    if "partition_column" not in given:
        usual = DEFAULT_PARTITION if len(frame.roles) > 1 else "none"  # as for a table of counts
        yield f"partition: {given.pop('partition', usual)}  # train/validate/test"
    yield from (f"{name}: {_value(value)}" for name, value in given.items())
    yield ""
    for row in prepared.results["variables"]:
        if row["role"] in ("input", "rejected"):
            use = row["level"] if row["role"] == "input" else f"rejected: {row['reason']}"
            yield f"#   {_value(row['input']):24} {use}"
    suspects = [row["input"] for row in prepared.results.get("warnings", []) if row["code"] == "leakage"]
    if suspects:
        yield f"# {_value(suspects)} alone nearly determines the target. Is it known before the outcome?"
    if "exclude" not in given:
        yield f"# exclude: {_value(suspects)}  # anything not known when the prediction is made"
    if "nominal" not in given:
        yield "# nominal: []  # numbers that are codes"


def _decisions(prepared: Prepared) -> Iterator[str]:
    if prepared.frame.target.level == "binary":
        event, other = map(_value, prepared.frame.target.levels)
        share = max(round(totals(prepared.frame).shares[0], 3), 0.001)
        yield "# If the event is rarer or commoner in use than here, give its true share."
        yield f"# priors: {{{event}: {share:g}, {other}: {1 - share:g}}}"
        yield "# With what each decision yields, the view decides, and profit picks the champion."
        yield "# decisions:"
        yield f"#   act: {{{event}: 10, {other}: -1}}"
        yield f"#   skip: {{{event}: 0, {other}: 0}}"
        yield ""


def _models(prepared: Prepared) -> Iterator[str]:
    kind = "linear" if prepared.frame.target.is_interval else "logistic"
    yield "models:"
    yield f"  stepwise: {{kind: {kind}, select: stepwise}}"
    yield "  normalised:"
    yield f"    kind: {kind}"
    yield "    select: stepwise"
    yield "    prepare: [{kind: transform, method: max-normal}]"
    yield "  tree: {kind: tree}"


def _value(value: object) -> str:
    """As YAML, on one line. JSON is YAML, and ASCII escapes keep a name from ending a comment."""
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, str) and value != "null" and re.fullmatch(r"\w[\w./-]*", value):
        return value
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(value, ensure_ascii=False))
