from pathlib import Path
from typing import Annotated, Any

import typer

from sqlmine.cli.arguments import Data, Name
from sqlmine.cli.command import with_options
from sqlmine.cli.session import Session
from sqlmine.cli.tables import print_rows
from sqlmine.cli.terminal import say
from sqlmine.data.files import FileOptions


@with_options({"Files": [FileOptions]})
def score(
    session: Session,
    name: Name,
    data: Data,
    view: Annotated[str | None, typer.Option("--as", metavar="VIEW", help="Create a view of the scores.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a .csv, .json or .parquet file.")] = None,
    reasons: Annotated[int, typer.Option(metavar="N", help="Add the inputs that moved each score most.")] = 0,
    **options: Any,
) -> None:
    """Score rows: into a view, into a file, or to standard output."""
    with session.warehouse("read" if view is None else "change") as warehouse:
        model, options = warehouse.model(name), options | {"reasons": reasons}
        if out is not None:
            model.score_to_file(data, out, **options)
            say(f"Wrote the scores of {model.stored.label} to {out}.")
        if view is not None:
            model.score_as(data, view, **options)
            say(f"Created the view {view}.")
        if out is None and view is None:
            with warehouse.engine.job():
                print_rows(warehouse.engine, model.score_query(data, **options), session.format, most=20)
