"""Data roles that depend on a row's key or values, and never on its place or the thread count."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from sqlglot import exp

from sqlmine.core.frame import Frame, Role, hashed
from sqlmine.core.plan import select_from
from sqlmine.core.summary import totals
from sqlmine.core.variables import Variable, raw
from sqlmine.engine import Engine
from sqlmine.errors import DataError, listing
from sqlmine.options import Frozen
from sqlmine.sqlgen import Expr, any_of, identifier, literal, lookup, named, sql, statement

_MOST_COPIED_VALUES = 10_000_000


class Identity(Frozen):
    """Gives each row a uniform 60-bit number: from its key, or else from all its columns."""

    seed: int
    key: tuple[Variable, ...] = ()
    columns: tuple[str, ...] = ()
    may_repeat: bool = True

    def value(self) -> Expr:
        if self.key:
            parts = [part.read(raw(part.name)) for part in self.key]
            return hashed(sql("concat_ws('|', $seed, $parts)", seed=str(self.seed), parts=parts))
        content = self._content()
        # Identical rows are interchangeable, so numbering them in any order spreads them over the roles.
        copy = sql("row_number() OVER (PARTITION BY $content)", content=content) if self.may_repeat else 1
        mixed = "CAST(hash(hash($content, CAST($copy AS BIGINT), CAST($seed AS BIGINT))) >> 4 AS BIGINT)"
        return sql(mixed, content=content, copy=copy, seed=self.seed)

    def checked(self, engine: Engine, source: Expr) -> Self:
        """Spare the numbering of identical rows where there are none."""
        if self.key or _first_repeat(engine, source, [self._content()]):
            return self
        return self.model_copy(update={"may_repeat": False})

    def _content(self) -> Expr:
        return sql("hash($columns)", columns=[raw(name) for name in self.columns])


def is_key(engine: Engine, source: Expr, names: Sequence[str]) -> bool:
    return _first_repeat(engine, source, [raw(name) for name in names]) is None


def check_key(engine: Engine, source: Expr, key: Sequence[str]) -> None:
    if not _is_dense_key(engine, source, key) and (found := _first_repeat(engine, source, list(map(raw, key)))):
        count, *values = found
        fault = "is missing in some rows" if None in values else f"has {listing(values)} {count:,} times"
        raise DataError(f"The key {listing(key)} {fault}. A key must be unique and not NULL; or omit --key.")


def _is_dense_key(engine: Engine, source: Expr, key: Sequence[str]) -> bool:
    """Whole numbers that lie close together are shown distinct by a bit each, ten times quicker than by grouping."""
    types = [found.type for found in engine.columns(source) if found.name in key]
    if not engine.is_embedded or types not in (["INTEGER"], ["BIGINT"]):
        return False
    value = raw(key[0])
    rows, low, high = engine.row(
        select_from(source, [sql("count(*)"), sql("min($x)", x=value), sql("max($x)", x=value)])
    )
    if low is None or high - low > min(64 * rows, 10**9 - 1):
        return False
    bits = sql("bit_count(bitstring_agg($x, $low, $high))", x=value, low=low, high=high)
    return bool(engine.value(select_from(source, [bits])) == rows)


def _first_repeat(engine: Engine, source: Expr, values: list[Expr]) -> tuple[object, ...] | None:
    """A count and the values, for some combination that repeats or has a NULL."""
    aliases = {f"part{at}": value for at, value in enumerate(values)}
    parts = [raw(alias) for alias in aliases]
    query = statement(
        "prep/repeats",
        rows=select_from(source, named(aliases)),
        parts=parts,
        incomplete=any_of(sql("$part IS NULL", part=part) for part in parts),
    )
    return next(iter(engine.rows(query)), None)


class Partition(Frozen):
    identity: Identity
    column: str | None = None
    # For each class (or for all rows, if the target is interval): the last identity to train and to validate.
    cuts: tuple[tuple[int, int], ...] = ()

    def role(self, target: Variable, outcome: Expr) -> Expr:
        if self.column:
            return lookup(_label(self.column), ((role.label, int(role)) for role in Role))
        if not self.cuts:
            return literal(int(Role.TRAIN))
        train, validate = (
            literal(ends[0]) if target.is_interval else lookup(outcome, enumerate(ends))
            for ends in zip(*self.cuts, strict=True)
        )
        return sql(
            "CAST($identity > $train AS TINYINT) + CAST($identity > $validate AS TINYINT)",
            identity=self.identity.value(),
            train=train,
            validate=validate,
        )


def by_column(frame: Frame, identity: Identity, column: str) -> tuple[Partition, frozenset[Role]]:
    labels = sql("SELECT DISTINCT * FROM $rows AS observed LIMIT 20", rows=frame.select([_label(column)]))
    found = [label for (label,) in frame.engine.rows(labels)]
    if odd := [label for label in found if label not in {role.label for role in Role}]:
        raise DataError(
            f"The partition column {column!r} holds {listing(label or 'NULL' for label in odd)}. "
            "Every row needs train, validate or test."
        )
    if Role.TRAIN.label not in found:
        raise DataError(f"The partition column {column!r} marks no row with a target as train.")
    return Partition(identity=identity, column=column), frozenset(r for r in Role if r.label in found)


def by_shares(frame: Frame, identity: Identity, shares: Sequence[float]) -> tuple[Partition, frozenset[Role]]:
    """Stratified on a class target. The cuts are frozen, so that the view can tell roles without counting."""
    identity = identity.checked(frame.engine, frame.relation)
    sizes = [apportion(rows, shares) for rows in totals(frame).class_rows or [totals(frame).rows]]
    stratum = literal(0) if frame.target.is_interval else frame.outcome
    query = statement(
        "prep/partition_cuts",
        rows=frame.select(named({"stratum": stratum, "identity": identity.value()})),
        train=lookup(raw("stratum"), enumerate(train for train, _, _ in sizes)),
        validate=lookup(raw("stratum"), enumerate(train + validate for train, validate, _ in sizes)),
    )
    roles = frozenset(role for role in Role if any(size[role] for size in sizes))
    return Partition(identity=identity, cuts=tuple(frame.engine.rows(query))), roles


def with_stored_roles(frame: Frame, rows: int) -> Frame:
    """A role is too dear to work out in each scan. A large table stays where it is, beside two bits for each row."""
    engine, table, is_large = frame.engine, frame.relation, rows * len(frame.columns) > _MOST_COPIED_VALUES
    if not is_large or frame.identity.find(exp.Window) or not engine.numbers_rows(table):
        return frame.stored()
    roles = select_from(table, named({"place": raw("rowid"), "role": frame.role}))
    words = engine.scratch(statement("prep/role_words", rows=roles))
    role = words.name  # which no column of the table has
    joined = statement("prep/with_roles", rows=table, words=words, role=identifier(role))
    return replace(frame, relation=joined, role=raw(role))


def apportion(rows: int, shares: Sequence[float]) -> list[int]:
    """Largest-remainder rounding, ties to the earlier role. Training always gets a row."""
    exact = [round(rows * share, 6) for share in shares]
    sizes = [math.floor(size) for size in exact]
    neediest = sorted(range(len(sizes)), key=lambda at: round(sizes[at] - exact[at], 6))
    for at in neediest[: rows - sum(sizes)]:
        sizes[at] += 1
    if rows and not sizes[0]:
        sizes[sizes.index(max(sizes))] -= 1
        sizes[0] = 1
    return sizes


def _label(column: str) -> Expr:
    return sql("lower(trim(CAST($column AS VARCHAR)))", column=raw(column))
