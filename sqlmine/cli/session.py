"""The options that every command takes, and the warehouse that they open."""

import logging
import os
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from sqlmine.api.warehouse import DEFAULT_DATABASE, Warehouse, connect
from sqlmine.cli.terminal import progress_shown, tell
from sqlmine.engine import is_url
from sqlmine.errors import OptionError, SqlmineWarning, WarehouseError

COMMON = "Warehouse and output"
_MOST_WARNINGS = 10


def _option(name: str, text: str, **more: Any) -> Any:
    return typer.Option(name, help=text, rich_help_panel=COMMON, **more)


class _Tracer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


@dataclass(frozen=True)
class Session:
    db: Annotated[
        str, _option("--db", "A DuckDB file, or a postgresql:// or sc:// URL.", envvar="SQLMINE_DB", metavar="DB")
    ] = DEFAULT_DATABASE
    format: Annotated[Literal["table", "csv", "json"], _option("--format", "How to print tables.")] = "table"
    show_sql: Annotated[bool, _option("--show-sql", "Print each statement to standard error.")] = False
    threads: Annotated[int | None, _option("--threads", "By default, every core.", min=1)] = None
    memory_limit: Annotated[str | None, _option("--memory-limit", "DuckDB's, such as 2GB.")] = None

    @contextmanager
    def warehouse(self, access: Literal["write", "change", "read", "read if there"]) -> Iterator[Warehouse]:
        """Readers can share a file, and never create one. A file made for a failed command is removed."""
        if not self.db:
            raise OptionError("--db is empty. Name a DuckDB file, or leave the option out.")
        file = Path(self.db).expanduser()
        is_new = not is_url(self.db) and not file.exists()
        if is_new and access in ("change", "read"):
            raise WarehouseError(f"There is no warehouse {self.db!r}. Name it with --db, or fit a model first.")
        path = ":memory:" if is_new and access != "write" else self.db
        read_only = access.startswith("read") and not is_new
        try:
            with (
                self._reporting(),
                _flushing(file) if access in ("write", "change") else nullcontext(),
                connect(path, read_only=read_only, threads=self.threads, memory_limit=self.memory_limit) as opened,
            ):
                try:
                    yield opened
                except BaseException:
                    is_new = is_new and not opened.engine.objects()
                    raise
        except BaseException as error:
            if is_new and "holds the lock" not in str(error):
                for made in (file, Path(f"{file}.wal")):
                    made.unlink(missing_ok=True)
            raise

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Progress and SQL as they come; warnings at the end, since they may explain an error too."""
        tracer, logger = _Tracer(), logging.getLogger("sqlmine.sql")
        if self.show_sql:
            logger.setLevel(logging.DEBUG)
            logger.addHandler(tracer)
        caught: list[warnings.WarningMessage] = []
        try:
            with warnings.catch_warnings(record=True) as caught, progress_shown(not self.show_sql):
                warnings.simplefilter("ignore")
                warnings.simplefilter("always", SqlmineWarning)
                yield
        finally:
            logger.removeHandler(tracer)
            logger.setLevel(logging.NOTSET)
            _tell_all(list(dict.fromkeys(str(warning.message) for warning in caught)))


@contextmanager
def _flushing(file: Path) -> Iterator[None]:
    """A file that was just copied or downloaded goes to disk during the work, and not in the commit that ends it.

    The handle outlasts the connection, since closing it gives up DuckDB's lock. Windows would not share the file.
    """
    with ExitStack() as stack:
        if os.name == "posix" and file.is_file() and os.access(file, os.R_OK):
            handle = stack.enter_context(file.open("rb"))
            stack.enter_context(ThreadPoolExecutor(1)).submit(os.fsync, handle)
        yield


def _tell_all(messages: list[str]) -> None:
    for message in messages[:_MOST_WARNINGS]:
        tell(f"Warning: {message}")
    if len(messages) > _MOST_WARNINGS:
        tell(f"There are {len(messages) - _MOST_WARNINGS} more: see `sqlmine show NAME warnings`.")
