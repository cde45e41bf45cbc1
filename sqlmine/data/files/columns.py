"""The type of each column, decided from all of its cells."""

from collections import defaultdict
from collections.abc import Collection

from sqlmine.data.files import numbers
from sqlmine.data.files.cells import Cells, column_names
from sqlmine.data.files.dates import Dates, as_dates
from sqlmine.data.files.forms import Form, Survey, distinct_values, is_missing_word, survey
from sqlmine.data.files.missing import match_notes, without_codes
from sqlmine.data.files.options import FileOptions
from sqlmine.data.files.reading import Reading, Wanted
from sqlmine.engine import Engine
from sqlmine.errors import DataError, listing
from sqlmine.options import resolve_names
from sqlmine.sqlgen import Expr, named, sql

# Words among numbers are strays, not levels, if they are this few in kind or this rare.
_FEW_WORDS = 5
_RARE_SHARE = 0.1
_IDS = {Form.LONG, Form.INTEGER, Form.WORD}


def typed_rows(
    engine: Engine, cells: Cells, options: FileOptions, target: str | None, wanted: Wanted | None
) -> tuple[Expr, list[str], Reading]:
    """The query that names and types the cells, notes on what it reinterprets, and what it settles."""
    missing_words = tuple(dict.fromkeys([*(wanted.reading.missing_words if wanted else ()), *options.words]))
    surveys = survey(engine, cells, column_names(cells.header), missing_words)
    typist = _Typist(engine, cells, options, target, wanted, surveys, missing_words)
    values, renamed = {}, []
    for given, found in zip(cells.header, surveys, strict=True):
        if given or found.counts:  # a delimiter at the end of each line makes no column
            values[found.name] = typist.value(found)
            renamed += [found.name] if found.name != given and any(cells.header) else []
    if not values:
        raise DataError("It is empty.")
    notes = [f"named blank or repeated headers {listing(renamed, most=3)}"] if renamed else []
    notes += [f"{note} in {listing(columns, most=3)}" for note, columns in typist.notes.items()]
    notes += match_notes(engine, cells, typist.parsed, options.words)
    return sql("SELECT $values FROM $rows", values=named(values), rows=cells.relation), notes, typist.settled


def _folded(names: Collection[str]) -> set[str]:
    return {name.casefold() for name in names}


class _Typist:
    def __init__(
        self,
        engine: Engine,
        cells: Cells,
        options: FileOptions,
        target: str | None,
        wanted: Wanted | None,
        surveys: list[Survey],
        missing_words: tuple[str, ...],
    ) -> None:
        self.engine, self.cells, self.options = engine, cells, options
        self.scoring, wanted = wanted is not None, wanted or Wanted()
        forced = resolve_names(options.text_columns, [found.name for found in surveys], "column")
        self.numbers = _folded(wanted.numbers) - _folded(forced)
        self.text = _folded([*forced, *wanted.text]) | (_folded(cells.declared_text) - self.numbers)
        self.times, self.target, self.fitted = _folded(wanted.times), (target or "").casefold(), wanted.reading
        self.marks = numbers.proven_marks(found for found in surveys if found.key not in self.text)
        self.notes: defaultdict[str, list[str]] = defaultdict(list)
        self.parsed: list[Expr] = []  # the columns of numbers, with any codes for missing still in them
        self.settled = Reading(missing_words=missing_words, delimiters=tuple(filter(None, [cells.delimiter])))

    def value(self, found: Survey) -> Expr:
        if found.key in self.times:
            return self._demanded_time(found)
        if found.key in self.text:
            return self._text(found)
        if found.key in self.numbers:
            return self._demanded_number(found)
        try:
            return self._inferred(found)
        except DataError:
            if not self.scoring:
                raise
            return self._text(found, "kept as text, being in doubt,")

    def _inferred(self, found: Survey) -> Expr:
        if dates := self._dates(found):
            return self._text(found) if dates.value is None else dates.value
        numeric, words = found.count(numbers.NUMBERS), found.counts[Form.WORD]
        if numeric <= words:
            return self._text(found, "numbers and words kept as text" if 4 * numeric > words else None)
        if Form.CODE in found.forms:
            return self._text(found, "leading zeros kept as text")
        if found.counts[Form.LONG] and (found.forms <= _IDS or 2 * found.counts[Form.LONG] >= numeric):
            return self._text(found, "long whole numbers kept as text")
        if words > _RARE_SHARE * (numeric + words) and len(self._values(found, {Form.WORD})) > _FEW_WORDS:
            return self._text(found, "numbers and words kept as text")
        mark = self._mark(found)
        if foreign := found.forms & numbers.foreign_forms(mark):
            raise DataError(self._strays(found, foreign, mark))
        numbers.require_one_unit(found)
        return self._number(found, mark)

    def _dates(self, found: Survey) -> Dates | None:
        fitted = self.fitted.date_orders.get(found.key)
        if dates := as_dates(self.engine, self.cells, found, self.options.date_order, fitted):
            for note in dates.notes:
                self._note(found, note)
            if dates.order:
                self.settled.date_orders[found.key] = dates.order
        return dates

    def _demanded_time(self, found: Survey) -> Expr:
        """Never text, which a cast would read with the year first."""
        if not found.forms:
            return sql("CAST(NULL AS TIMESTAMP)")
        dates = self._dates(found)
        if dates and dates.value is not None:
            return dates.value
        stray = dates.stray if dates else found.examples[min(found.forms)]
        raise DataError(
            f"Column {found.name!r} held dates in the fit, but here holds {stray!r}. Write all its dates in one "
            f"form, check --date-order, or read that value as missing with --missing-words {stray!r}."
        )

    def _demanded_number(self, found: Survey) -> Expr:
        mark = self._mark(found)
        numbers.require_one_unit(found)
        numbers.require_fitted_unit(found, self.fitted.percent.get(found.key))
        if foreign := found.forms & numbers.foreign_forms(mark):
            self._note(found, f"values such as {found.examples[min(foreign)]!r} are not numbers")
            return self._without_codes(numbers.as_castable_text(found, mark))
        return self._number(found, mark)

    def _number(self, found: Survey, mark: str) -> Expr:
        for note in numbers.spelling_notes(found, mark):
            self._note(found, note)
        self._note_missing(found)
        self._settle(found, mark)
        return self._without_codes(numbers.as_number(found, mark))

    def _settle(self, found: Survey, mark: str) -> None:
        if found.units:
            self.settled.percent[found.key] = "%" in found.units
        # Plain whole numbers take the file's mark, for the day that they grow a separator.
        marks = {mark} if numbers.shows_mark(found) or self.options.decimal else self.marks
        if len(marks) == 1 and not self._is_native(found):
            self.settled.marks[found.key] = min(marks)

    def _without_codes(self, number: Expr) -> Expr:
        self.parsed.append(number)
        return without_codes(number, self.settled.missing_words)

    def _text(self, found: Survey, note: str | None = None) -> Expr:
        self._note(found, note)
        gapped_target = found.key == self.target and Form.MISSING in found.counts
        if gapped_target and len(self._values(found, set(Form) - {Form.MISSING})) == 2:
            self._note_missing(found)
            return sql("CASE WHEN NOT $gap THEN $text END", gap=is_missing_word(found.text), text=found.text)
        return found.text

    def _is_native(self, found: Survey) -> bool:
        """Whether it has the format's own numbers, which no option changes."""
        return self.cells.delimiter is None and Form.DECIMAL in found.forms

    def _mark(self, found: Survey) -> str:
        if self._is_native(found):
            return "point"
        if self.options.decimal:
            return self.options.decimal
        fitted, delimiter = self.fitted.marks.get(found.key), self.cells.delimiter
        if not fitted or self.marks - set(self.fitted.marks.values()):
            return numbers.decimal_mark(found, self.marks, delimiter)
        marks = {fitted}
        if delimiter and delimiter not in self.fitted.delimiters:  # saved another way, perhaps with another mark
            marks |= self.marks or numbers.USUAL_MARKS.get(delimiter, set())
        return numbers.decimal_mark(found, marks, None)

    def _values(self, found: Survey, forms: Collection[Form]) -> list[str]:
        return distinct_values(self.engine, self.cells, found, forms)

    def _strays(self, found: Survey, foreign: set[Form], mark: str) -> str:
        values = self._values(found, foreign)
        shown = listing(values[:_FEW_WORDS]) + (" and more" if len(values) > _FEW_WORDS else "")
        as_text = f"keep the column as text with --text-columns {found.name!r}"
        if Form.WORD not in foreign:
            return (
                f"Column {found.name!r} is read with a decimal {mark}, but holds {shown}. "
                f"Use one decimal mark, name it with --decimal, or {as_text}."
            )
        return (
            f"Column {found.name!r} is mostly numbers, but also holds {shown}. Correct those cells, "
            f"read them as missing with --missing-words {values[0]!r}, or {as_text}."
        )

    def _note_missing(self, found: Survey) -> None:
        if Form.MISSING in found.counts:
            self._note(found, f"read {found.examples[Form.MISSING]!r} as missing")

    def _note(self, found: Survey, note: str | None) -> None:
        if note:
            self.notes[note].append(found.name)
