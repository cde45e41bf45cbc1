from collections.abc import Sequence
from typing import Annotated, Any

import typer

from sqlmine.cli.arguments import Data
from sqlmine.cli.command import Groups, with_options
from sqlmine.cli.session import Session
from sqlmine.cli.summary import print_summary
from sqlmine.core.kinds import KINDS
from sqlmine.document import parse_document
from sqlmine.jobs.request import SHARED, Request


def _groups(arguments: Sequence[str]) -> Groups:
    """A kind's own options are offered once it is named. Until then, those of the first kinds stand for them."""
    kinds = [word for word in arguments if word in KINDS][:1] or ["logistic", "tree"]
    shared = {heading: [options] for heading, options in SHARED.items()}
    return {**shared, **{f"Options of {kind}": [KINDS[kind]] for kind in kinds}}


@with_options(_groups)
def fit(
    session: Session,
    kind: Annotated[str, typer.Argument(metavar="KIND", help=f"One of {', '.join(KINDS)}.")],
    data: Data,
    **options: Any,
) -> None:
    """Fit a model, assess it, and publish it as a new version. `sqlmine fit KIND --help` has that kind's options."""
    if "prepare" in options:
        options["prepare"] = [_step(text) for text in options["prepare"]]
    Request.of(kind, options)  # bad usage needs no warehouse
    with session.warehouse("write") as warehouse:
        print_summary(warehouse.fit(kind, data, **options), session.format)


def _step(text: str) -> object:
    """A mapping as in a flow, or the bare name of a kind."""
    step = parse_document(text, "--prepare").value
    return {"kind": step} if isinstance(step, str) else step
