"""The options that settle what a file leaves open."""

from typing import Literal

from pydantic import Field, field_validator

from sqlmine.options import Names, Options, split_list

_DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}


class FileOptions(Options):
    delimiter: str | None = Field(
        None,
        description="What separates a file's cells: one character, or comma, semicolon, tab, pipe or space.",
    )
    decimal: Literal["point", "comma"] | None = Field(
        None, description="The file's decimal mark, where a number such as 1,234 leaves it open."
    )
    date_order: Literal["dmy", "mdy"] | None = Field(
        None, description="Whether 01/02/2020 has the day first (dmy) or the month (mdy)."
    )
    encoding: str | None = Field(None, description="A text file's encoding, such as cp1252 or shift-jis.")
    header_row: int | None = Field(
        None, ge=0, le=10_000, description="The row of the file that names the columns, from 1; 0 if none does."
    )
    footer_rows: int | None = Field(
        None, ge=0, le=100, description="How many rows at the file's end are not data, empty ones aside."
    )
    sheet: str | None = Field(None, description="The sheet of a workbook, by name or by number from 1.")
    missing_words: Names = Field((), description="More words that mean a missing value in any column of a file.")
    text_columns: Names = Field((), description="Columns of a file to keep as text, whatever they look like.")

    @property
    def words(self) -> list[str]:
        """The missing words, one by one."""
        return [word for word in map(str.strip, split_list(self.missing_words, known=())) if word]

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        mark = _DELIMITER_NAMES.get(value or "", value)
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise ValueError("give one ASCII character, or comma, semicolon, tab, pipe or space")
        return mark

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        try:
            "a".encode("utf-8" if value is None else value)
        except LookupError:
            raise ValueError("Python knows no such text encoding") from None
        return value

    @field_validator("sheet", mode="before")
    @classmethod
    def _number_as_text(cls, value: object) -> object:
        return str(value) if isinstance(value, int) else value
