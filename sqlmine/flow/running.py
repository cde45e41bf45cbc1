"""Run a flow: all of it is published, or none."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from sqlmine.core import progress
from sqlmine.core.results import merge, tabulate
from sqlmine.core.spec import check_runs_on
from sqlmine.core.variables import Measurement
from sqlmine.data.files import FileOptions, Reading, is_file
from sqlmine.data.queries import anchored, is_query
from sqlmine.data.source import Source, open_source, query_source, warn_of_unused_options
from sqlmine.engine import Engine
from sqlmine.errors import OptionError, SqlmineError
from sqlmine.flow.flow import Flow
from sqlmine.jobs.comparing import Rival, check_metric_suits, compare
from sqlmine.jobs.fitting import Candidate, fit_candidate, policy_for, prepare_for
from sqlmine.options import as_keys
from sqlmine.prep.framing import Prepared
from sqlmine.sqlgen import Expr, render, table, verbatim, with_queries
from sqlmine.store import tables
from sqlmine.store.catalog import Catalog
from sqlmine.store.publishing import check_name, publish
from sqlmine.store.version import Version


def run_flow(engine: Engine, flow: Flow) -> Version:
    """Returns the champion. Call it inside a job."""
    first = next(iter(flow.requests.values()))
    check_runs_on([request.whole_spec() for request in flow.requests.values()], engine)
    engine.require_writable()
    for name in (*flow.requests, flow.champion):
        check_name(engine, name, flow.requests.get(name, first).target)
    # Named queries may store the files that they read. Otherwise nothing is written until the end.
    with engine.transaction() if flow.queries else nullcontext():
        progress("Reading the data")
        source = _source(engine, flow, first.files, first.setup.target)
        warn_of_unused_options(engine, source, first.files)
        candidates = _candidates(engine, flow, source)
        progress("Publishing")
        with engine.transaction():
            return _publish_all(engine, flow, source, candidates, live=not first.fit.no_promote)


def _candidates(engine: Engine, flow: Flow, source: Source) -> dict[str, Candidate]:
    prepared, candidates = _prepare_all(engine, flow, source), {}
    for name, request in flow.requests.items():
        if request.spec.target_levels:
            with _about("metric"):
                check_metric_suits(
                    flow.outline.metric, prepared[name].frame.target, policy_for(request, prepared[name])
                )
    for name, request in flow.requests.items():
        with _about(name):
            candidates[name] = fit_candidate(request, prepared[name])
    return candidates


def _publish_all(
    engine: Engine, flow: Flow, source: Source, candidates: dict[str, Candidate], *, live: bool
) -> Version:
    origin = tables.keep(engine, source, f"{flow.champion}_data")
    rivals = [Rival(n, one.version(engine, n, origin, source.reading), one.results) for n, one in candidates.items()]
    assessed = [rival for rival in rivals if "gains" in rival.results]
    standings = compare(assessed, flow.outline.metric) if assessed else []
    winner = next(rival for rival in rivals if not standings or rival.label == standings[0].rival)
    for rival in rivals:
        if rival.label != flow.champion:
            publish(engine, rival.version, rival.results, live=live)
    name, number = Catalog(engine).next_version(flow.champion)
    rival_labels = tuple(rival.version.label for rival in assessed)
    champion = winner.version.model_copy(update={"name": name, "number": number, "rivals": rival_labels})
    publish(engine, champion, merge(winner.results, tabulate(standings)), live=live)
    return champion


def _prepare_all(engine: Engine, flow: Flow, source: Source) -> dict[str, Prepared]:
    """Models with the same inputs share a frame. Whatever the data can show to be wrong fails here."""
    supervised = [request.target_levels for request in flow.requests.values() if request.target_levels]
    common = [level for level in (supervised[0] if supervised else ()) if all(level in s for s in supervised)]
    if supervised and not common:
        raise OptionError("No target suits all the flow's kinds of model. Put them in separate flows.")

    def sharing(name: str) -> tuple[str, tuple[Measurement, ...]]:
        request = flow.requests[name]
        return request.setup.model_dump_json(), tuple(common) if request.target_levels else ()

    prepared: dict[str, Prepared] = {}
    for key in dict.fromkeys(map(sharing, flow.requests)):
        names = [name for name in flow.requests if sharing(name) == key]
        with _about(names[0] if len(names) < len(flow.requests) else flow.champion):
            shared = prepare_for(engine, source, [flow.requests[name] for name in names], flow.champion, key[1])
            policy_for(flow.requests[names[0]], shared)
        prepared |= dict.fromkeys(names, shared)
    return prepared


def _source(engine: Engine, flow: Flow, options: FileOptions, target: str | None) -> Source:
    """Named queries become the WITH clause of the data, so they leave no objects behind."""

    def opened(data: str) -> Source:
        if is_query(data):
            return query_source(engine, anchored(data, flow.folder))
        beside_flow = flow.folder / data
        is_path = len(data) < 1000 and (is_file(str(beside_flow)) or is_file(data))
        return open_source(engine, beside_flow if is_path else data, options, target=target)

    if not flow.queries:
        source = opened(flow.outline.data)
        tables.check_keepable(engine, source, f"{flow.champion}_data")
        return source
    named: dict[str, Expr] = {}
    readings: list[Reading] = []

    def relation(data: str) -> Expr:
        if data in named:
            return table(data)
        if is_query(data):
            return engine.select(anchored(data, flow.folder))
        source = opened(data)
        readings.append(source.reading)
        tables.check_keepable(engine, source, f"{flow.champion}_data")
        return tables.keep(engine, source, f"{flow.champion}_data").relation()

    def with_named(rows: Expr) -> str:
        """In the engine's own dialect, as each of them is."""
        return render(with_queries(named, rows), engine.dialect)

    for name, query in flow.queries.items():
        with _about(name):
            if isinstance(query, str):
                named[name] = relation(query)
            else:
                sides = (verbatim(with_named(relation(side))) for side in query.sides)
                named[name] = verbatim(engine.native(query.query(engine, *sides)))
            engine.columns(verbatim(with_named(table(name))))
    source = query_source(engine, with_named(relation(flow.outline.data)))
    return replace(source, reading=Reading.pooled(readings))


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except SqlmineError as error:
        raise type(error)(f"In {name}: {as_keys(str(error))}") from None
