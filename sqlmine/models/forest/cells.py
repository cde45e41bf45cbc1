"""A row's inputs as one list of cells, which a single GROUP BY counts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sqlmine.models.forest.trees import Test
from sqlmine.models.tree.coding import CodedRows
from sqlmine.sqlgen import Expr, sql

MISSING = 0  # the bin of a gap; any other is its code plus 1
_WORD_BITS = 62


@dataclass(frozen=True)
class Cells:
    """A cell is the position of an input, times `width`, plus a bin."""

    rows: CodedRows

    @cached_property
    def width(self) -> int:
        bins = self.rows.bins or {}
        return 1 + max(len(one.levels) or max(bins[one.name].spans) + 1 for one in self.rows.inputs)

    def of_row(self, inputs: Iterable[int]) -> Expr:
        """The list of a coded row's cells for the inputs at these positions."""
        return sql("[$cells]", cells=[self._of_input[at] for at in inputs])

    @cached_property
    def _of_input(self) -> list[Expr]:
        codes = enumerate(self.rows.columns.values())
        return [
            sql("coalesce(CAST($code AS INTEGER), -1) + $first", code=code, first=at * self.width + 1)
            for at, code in codes
        ]

    def orderings(self, outputs: int) -> list[int]:
        """For each input, in how many orders its bins are cut: by each output's step, or with gaps first and last."""
        return [outputs if one.is_nominal else 1 + one.encoding.had_gaps for one in self.rows.inputs]

    def words(self, tests: Iterable[Test | None]) -> list[int]:
        """For each test in turn, a bit for each bin, set if it passes."""
        shifts = range(0, self.width, _WORD_BITS)
        return [bits >> shift & (2**_WORD_BITS - 1) for bits in map(self._passing, tests) for shift in shifts]

    def passes(self, words: Expr, number: Expr, cell: Expr) -> Expr:
        """Whether the cell passes the test of this number, from 1, among `words`."""
        return sql(
            "$words[($number - 1) * $count + $bin // $bits + 1] & (CAST(1 AS BIGINT) << ($bin % $bits)) > 0",
            words=words,
            number=number,
            count=len(self.words([None])),
            bin=sql("$cell % $width", cell=cell, width=self.width),
            bits=_WORD_BITS,
        )

    def _passing(self, test: Test | None) -> int:
        if test is None or test.levels:
            return sum(2 << level for level in test.levels) if test else 0
        below = (2 << int(test.cut or 0)) - 2
        return (1 << self.width) - 2 - below if test.above or test.cut is None else below
