from typing import Annotated

import typer

from sqlmine.cli.session import Session
from sqlmine.cli.tables import print_rows
from sqlmine.engine import is_select, is_url


def query(
    session: Session,
    text: Annotated[str, typer.Argument(metavar="SQL", help="Statements in the engine's own dialect.")],
) -> None:
    """Run SQL, and print the rows of the last statement."""
    with session.warehouse("write" if is_url(session.db) or not is_select(text) else "read if there") as warehouse:
        if (rows := warehouse.engine.script(text)) is not None:
            print_rows(warehouse.engine.local, rows, session.format)
