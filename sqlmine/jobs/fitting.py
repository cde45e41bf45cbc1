"""The main job: from data to a published version."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from sqlmine.assess.assessment import assess
from sqlmine.compose.cross_validation import cross_validate
from sqlmine.core import progress
from sqlmine.core.policy import Policy
from sqlmine.core.results import Caution, Results, merge, tabulate
from sqlmine.core.spec import Fitted, check_runs_on
from sqlmine.core.variables import NO_TARGET, Measurement
from sqlmine.data.files import Reading
from sqlmine.data.source import Origin, Source, open_source
from sqlmine.decide.decided import fit_under_policy
from sqlmine.engine import Engine
from sqlmine.errors import OptionError
from sqlmine.jobs.request import Request
from sqlmine.jobs.versions import warn_of_broken_views
from sqlmine.monitor.baseline import baseline
from sqlmine.prep.framing import Prepared, prepare
from sqlmine.prep.merging import merged
from sqlmine.sqlgen import sql
from sqlmine.store import tables
from sqlmine.store.catalog import Catalog
from sqlmine.store.publishing import check_name, publish
from sqlmine.store.version import Version


@dataclass(frozen=True)
class Candidate:
    """A model that is fitted and assessed, but not yet stored."""

    request: Request
    prepared: Prepared
    fitted: Fitted
    results: Results

    def version(self, engine: Engine, name: str, origin: Origin, reading: Reading) -> Version:
        frame = self.prepared.frame
        name, number = Catalog(engine).next_version(name)
        return Version(
            name=name,
            number=number,
            created_at=datetime.now(UTC),
            kind=self.request.spec.kind,
            options=self.request.given(),
            origin=origin,
            tables=tuple(sorted(engine.tables_read(sql("FROM $rows", rows=origin.relation())))),
            fingerprint=self.prepared.fingerprint,
            assessed_rows=self.prepared.assessed_rows,
            layout=self.prepared.layout,
            inputs=tuple(v for v in (*frame.inputs, *frame.carried) if v.name in self.fitted.inputs),
            fitted=self.fitted,
            reading=reading,
        )


def fit_and_publish(engine: Engine, data: object, request: Request) -> Version:
    """Nothing lasting is written until the one transaction at the end. Call it inside a job."""
    name = request.name
    check_runs_on(request.whole_spec(), engine)
    engine.require_writable()
    check_name(engine, name, request.target)
    progress("Reading the data")
    source = open_source(engine, data, request.files, target=request.setup.target)
    tables.check_keepable(engine, source, f"{name}_data")
    candidate = fit_candidate(request, prepare_for(engine, source, [request], name, request.target_levels))
    progress("Publishing")
    with engine.transaction():
        version = candidate.version(engine, name, tables.keep(engine, source, f"{name}_data"), source.reading)
        publish(engine, version, candidate.results, live=not request.fit.no_promote)
    warn_of_broken_views(engine, version.name)
    return version


def prepare_for(
    engine: Engine, source: Source, requests: Sequence[Request], name: str, levels: Sequence[Measurement]
) -> Prepared:
    """One frame for requests that share their Setup. It keeps the event of the model `name`."""
    names, specs = [column.name for column in engine.columns(source.relation)], [r.whole_spec() for r in requests]
    carried = [*(c for spec in specs for c in spec.carried(names)), *requests[0].decisions.cost_columns]
    event, whole = Catalog(engine).event_of(name), any(spec.reads_other_rows for spec in specs)
    return prepare(engine, source, requests[0].setup, levels, event, dict.fromkeys(carried), whole)


def policy_for(request: Request, prepared: Prepared) -> Policy:
    frame = prepared.frame
    numeric = [variable.name for variable in (*frame.inputs, *frame.carried) if variable.is_interval]
    return request.decisions.policy(frame.target if request.spec.target_levels else NO_TARGET, numeric)


def fit_candidate(request: Request, prepared: Prepared) -> Candidate:
    frame, spec, options = prepared.frame.under(policy_for(request, prepared)), request.whole_spec(), request.fit
    if options.folds and not request.spec.target_levels:
        raise OptionError(f"--folds needs a target to assess, and a {request.spec.kind} model has none.")
    validated = cross_validate(spec, frame, options.folds) if options.folds else {}
    rows = merged(frame) if spec.takes_merged_rows else frame
    fitted = fit_under_policy(spec, rows)
    if request.spec.target_levels:
        assessed = assess(fitted, rows, options.bins, also=partial(baseline, fitted, frame))
    else:
        assessed = tabulate(baseline(fitted, frame))
    cautions = tabulate(_cautions(request, fitted, frame.policy))
    results = merge(prepared.results, assessed, fitted.results, validated, cautions)
    return Candidate(request, prepared, fitted, results)


def _cautions(request: Request, fitted: Fitted, policy: Policy) -> Iterator[Caution]:
    if request.spec.target_levels and not set(fitted.inputs) - set(policy.cost_columns):
        remedy = "Give it more rows or inputs, or loosen what selects or splits."
        yield Caution("no_inputs", None, f"The model uses no input, so all rows score alike. {remedy}")
    if request.fit.impute == "none" and request.spec.fills_gaps:
        message = f"This {request.spec.kind} model fills any gaps, despite --impute none."
        own = ", or give each regression among its members `impute: none`" * bool(request.spec.target_levels)
        step = "{kind: impute, method: drop-rows}"
        yield Caution("gaps_filled", None, f'{message} Leave such rows out with --prepare "{step}"{own}.')
