"""Turn a source and a Setup into a Frame, checking everything that can be checked before fitting."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sqlmine.core import progress
from sqlmine.core.frame import Frame
from sqlmine.core.plan import select_from
from sqlmine.core.results import Caution, Results, tabulate
from sqlmine.core.summary import totals
from sqlmine.core.variables import LARGEST, NO_TARGET, Measurement, Variable, raw
from sqlmine.data.fingerprint import fingerprint
from sqlmine.data.source import Source
from sqlmine.engine import Engine
from sqlmine.errors import DataError, listing
from sqlmine.prep.advisor import Advice, advise
from sqlmine.prep.columns import Columns
from sqlmine.prep.layout import Layout, weight_of
from sqlmine.prep.leakage import leakage_suspects
from sqlmine.prep.partition import Identity, Partition, by_column, by_shares, check_key, with_stored_roles
from sqlmine.prep.setup import Setup, parse_shares
from sqlmine.prep.target import learn_target
from sqlmine.sqlgen import Expr, Table, sql

MOST_INPUTS = 10_000
_FEWEST_COUNTED_ROWS = 1000  # that can be partitioned when each stands for several cases


@dataclass(frozen=True)
class Prepared:
    frame: Frame
    layout: Layout
    results: Results
    fingerprint: str  # of the whole data
    assessed_rows: str


def prepare(
    engine: Engine,
    source: Source,
    setup: Setup,
    target_levels: Sequence[Measurement],
    previous_event: str | None = None,
    carried: Iterable[str] = (),
    whole: bool = False,
) -> Prepared:
    """`carried` names columns that the frame must hold even if they are no inputs."""
    progress("Checking the columns")
    columns = Columns.resolve(engine.columns(source.relation), setup)
    candidates, extras = columns.candidates(), [columns.carried(name) for name in carried]
    if len(candidates) > MOST_INPUTS:
        raise DataError(f"There are {len(candidates):,} inputs; the limit is {MOST_INPUTS:,}. Use --inputs.")
    relation = source.relation if source.is_cheap else engine.scratch(sql("FROM $rows", rows=source.relation))
    if not (source_rows := engine.value(sql("SELECT count(*) FROM $rows", rows=relation))):
        raise DataError(f"{source.label} has no rows.")
    counted, target = _counted_rows(engine, relation, columns), NO_TARGET
    if columns.target is not None and target_levels:
        column, weight = columns.all[columns.target], weight_of(columns.frequency)
        target = learn_target(engine, counted, column, weight, setup, target_levels, previous_event)
    unsplit = Partition(identity=_identity(engine, relation, columns, setup.seed))
    layout = Layout(target=target, frequency=columns.frequency, partition=unsplit, whole=whole)

    progress("Profiling the inputs")
    frame = layout.frame(engine, relation)
    unused = source_rows - totals(frame).rows
    frame, rejected = advise(frame if unused else frame.unconditional(), candidates, setup, source_rows)
    if whole:  # the advisor vouches only for the rows with a target
        frame = replace(frame, columns={v.name: v.read(raw(v.name)) for v in frame.inputs})
    # Without a target there is nothing to assess, and the cells of a table of counts cannot be held out fairly.
    is_chosen = "partition" in setup.given() or columns.partition is not None
    is_counts = not is_chosen and totals(frame).rows < min(_FEWEST_COUNTED_ROWS, totals(frame).weight / 2 + 1e-9)
    partition = "none" if is_counts or (target == NO_TARGET and not is_chosen) else setup.partition
    frame, layout = _partitioned(frame.carrying(extras), layout, columns.partition, parse_shares(partition))

    levels = {variable.name: variable.level for variable in (*candidates, *frame.inputs, target)}
    reasons = columns.rejections() | rejected
    roles = dict.fromkeys(reasons, "rejected") | columns.roles
    advice = [Advice(name, roles.get(name, "input"), levels.get(name), reasons.get(name)) for name in columns.all]
    cautions = [] if target == NO_TARGET else [*leakage_suspects(frame), *_row_cautions(frame, unused, is_counts)]
    data = fingerprint(engine, relation)
    assessed_rows = layout.digest(engine, relation, data)
    is_read = any(found.name == relation.name for found in frame.relation.find_all(Table))
    if relation is not source.relation and not is_read:  # the partitioned frame has its own copy
        engine.release(relation)
    return Prepared(frame, layout, tabulate([*advice, *cautions]), data, assessed_rows)


def _row_cautions(frame: Frame, unused: int, is_counts: bool) -> Iterator[Caution]:
    if unused:
        message = f"{unused:,} rows lack a target or a positive frequency: they are only scored."
        yield Caution("unused_rows", None, message)
    if is_counts:
        message = "Each row stands for many cases, so none is held out: all figures are of the training rows."
        yield Caution("not_partitioned", None, message)
    if (counts := totals(frame)).weight < counts.rows / 5:
        message = (
            f"The frequencies of {counts.rows:,} training rows add up to only {counts.weight:.3g} cases, which tests "
            "and leaf sizes go by. If they are weights, rescale them to a mean of 1."
        )
        yield Caution("small_frequencies", None, message)


def _counted_rows(engine: Engine, relation: Expr, columns: Columns) -> Expr:
    """The rows whose frequency is positive."""
    if columns.frequency is None:
        return relation
    name, weight = columns.frequency, weight_of(columns.frequency)
    if not columns.all[name].is_numeric:
        raise DataError(f"The frequency {name!r} is of type {columns.all[name].type}. It must be a number.")
    largest = engine.value(select_from(relation, [sql("max($weight)", weight=weight)]))
    if largest is None or not 0 < largest < LARGEST:
        raise DataError(f"The frequency {name!r} must be finite, and positive in some rows.")
    return select_from(
        relation, [raw(n) for n in (columns.target, name) if n is not None], sql("$weight > 0", weight=weight)
    )


def _identity(engine: Engine, relation: Expr, columns: Columns, seed: int) -> Identity:
    if not columns.key:
        return Identity(seed=seed, columns=tuple(columns.all))
    check_key(engine, relation, columns.key)
    fractional = {name for name in columns.key if columns.all[name].family == "real"}
    key = (Variable(name=n, level="nominal", storage="number" if n in fractional else "text") for n in columns.key)
    return Identity(seed=seed, key=tuple(key))


def _partitioned(frame: Frame, layout: Layout, column: str | None, shares: Sequence[float]) -> tuple[Frame, Layout]:
    if column is None and shares[0] == 1:
        return frame, layout
    progress("Partitioning the rows")
    identity, rows = layout.partition.identity, totals(frame).rows
    partition, roles = by_column(frame, identity, column) if column else by_shares(frame, identity, shares)
    frame = replace(
        frame,
        role=partition.role(frame.target, frame.outcome),
        roles=roles,
        identity=partition.identity.value(),
    )
    if column is None:
        frame = with_stored_roles(frame, rows)
    if untrained := [x for x, rows in zip(frame.target.levels, totals(frame).class_rows, strict=True) if not rows]:
        raise DataError(f"No training row has {frame.target.name!r} = {listing(untrained)}. Change the partition.")
    return frame, layout.model_copy(update={"partition": partition, "roles": roles})
