"""The user's words for a missing value. One that is a number stands for that number, however a cell spells it."""

import re
import warnings
from collections.abc import Sequence

from sqlmine.data.files.cells import Cells, cell, trimmed
from sqlmine.engine import Engine
from sqlmine.errors import SqlmineWarning, counted, listing
from sqlmine.sqlgen import Expr, sql

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?"


def codes_among(words: Sequence[str]) -> list[float]:
    return [float(word) for word in words if re.fullmatch(_NUMBER, word)]


def without_codes(number: Expr, words: Sequence[str]) -> Expr:
    if not (codes := codes_among(words)):
        return number
    return sql("CASE WHEN TRY_CAST($x AS DOUBLE) IN ($codes) THEN NULL ELSE $x END", x=number, codes=codes)


def match_notes(engine: Engine, cells: Cells, numbers: Sequence[Expr], words: Sequence[str]) -> list[str]:
    """How many rows hold each word, as text or among `numbers`. One that none holds gets a warning."""
    if not words:
        return []
    texts = [trimmed(cell(at)) for at in range(len(cells.header))]
    values = [sql("TRY_CAST($number AS DOUBLE)", number=number) for number in numbers]

    def rows_with(word: str) -> Expr:
        held = sql("$word IN ($texts)", word=word, texts=texts)
        if values and re.fullmatch(_NUMBER, word):
            held = sql("$held OR $code IN ($values)", held=held, code=float(word), values=values)
        return sql("count(*) FILTER (WHERE $held)", held=held)

    counts = engine.row(sql("SELECT $counts FROM $rows", counts=list(map(rows_with, words)), rows=cells.relation))
    found = dict(zip(words, counts, strict=True))
    if unmatched := [word for word, count in found.items() if not count]:
        warnings.warn(f"No cell matches --missing-words {listing(unmatched)}.", SqlmineWarning, stacklevel=2)
    return [f"read {word!r} as missing in {counted(count, 'row')}" for word, count in found.items() if count]
