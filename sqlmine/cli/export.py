import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from sqlmine.cli.arguments import Name
from sqlmine.cli.command import with_options
from sqlmine.cli.session import Session
from sqlmine.cli.terminal import say
from sqlmine.data.files import FileOptions
from sqlmine.errors import DataError, OptionError
from sqlmine.export.options import ExportOptions, VerifyOptions
from sqlmine.options import flag


@with_options({"SQL": [ExportOptions]})
def export(
    session: Session,
    name: Name,
    dbt: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a dbt model and its schema.yml.")] = None,
    pmml: Annotated[bool, typer.Option("--pmml", help="Print PMML in place of SQL.")] = False,
    **options: Any,
) -> None:
    """Print a model's score code: standalone SQL for any engine, a dbt model, or PMML."""
    if pmml and (others := [*options, *["dbt"] * (dbt is not None)]):
        raise OptionError(f"{flag(others[0])} is for SQL. Drop it, or --pmml.")
    with session.warehouse("read") as warehouse:
        model = warehouse.model(name)
        if dbt is not None:
            say(f"Wrote {' and '.join(map(str, model.to_dbt(dbt, **options)))}.")
        else:
            code = model.pmml() if pmml else model.sql(**options)
            (say if sys.stdout.isatty() else print)(code)  # a file must get odd names exactly


@with_options({"Columns and rows": [VerifyOptions], "Files": [FileOptions]})
def verify(
    session: Session,
    name: Name,
    on: Annotated[
        str, typer.Option(metavar="URL", help="duckdb, sqlite, spark, or a postgresql:// or sc:// URL.")
    ] = "duckdb",
    sql: Annotated[Path | None, typer.Option(metavar="FILE", help="Check this earlier export.")] = None,
    data: Annotated[
        str | None, typer.Option("--data", metavar="DATA", help="The real rows. By default, those of the fit.")
    ] = None,
    **options: Any,
) -> None:
    """Check that exported SQL scores exactly as the model does, by running it on its engine."""
    text = None if sql is None else _read(sql)
    with session.warehouse("read") as warehouse:
        say(str(warehouse.model(name).verify(on, sql=text, data=data, **options)))


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise DataError(f"Cannot read {str(path)!r}: {cause}. Give --sql a file that export wrote.") from None
