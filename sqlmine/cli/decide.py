from typing import Annotated, Any

import typer

from sqlmine.cli.arguments import Name
from sqlmine.cli.command import with_options
from sqlmine.cli.session import Session
from sqlmine.cli.summary import print_summary
from sqlmine.decide.options import DecisionOptions


@with_options({"Decisions": [DecisionOptions]})
def decide(
    session: Session,
    name: Name,
    no_promote: Annotated[bool, typer.Option("--no-promote", help="Leave the live version serving.")] = False,
    **options: Any,
) -> None:
    """Change the priors or decisions, as a new version and without refitting. `none` removes them."""
    with session.warehouse("change") as warehouse:
        print_summary(warehouse.model(name).decide(no_promote=no_promote, **options), session.format)
