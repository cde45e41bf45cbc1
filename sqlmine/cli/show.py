from collections.abc import Callable, Iterator
from typing import Annotated

import typer

from sqlmine.cli.arguments import Name
from sqlmine.cli.session import Session
from sqlmine.cli.summary import summary
from sqlmine.cli.tables import print_rows
from sqlmine.cli.terminal import say, tell
from sqlmine.cli.tree_drawing import rule_lines, tree_lines
from sqlmine.core.results import Results
from sqlmine.core.variables import Variable
from sqlmine.errors import OptionError

_DRAWN: dict[str, Callable[[Results, Variable], Iterator[str]]] = {"tree": tree_lines, "rules": rule_lines}


def show(
    session: Session,
    name: Name,
    result: Annotated[
        str | None,
        typer.Argument(metavar="[RESULT]", help="Such as metrics, gains, coefficients or rules; or tree, sql or json."),
    ] = None,
    bins: Annotated[int | None, typer.Option(help="Rebin the gains; 10 gives deciles.")] = None,
    cutoff: Annotated[float | None, typer.Option(help="The cutoff of the confusion matrix or metrics.")] = None,
) -> None:
    """Print a model's summary, or one of its results."""
    if (bins is not None or cutoff is not None) and result not in ("gains", "metrics", "confusion"):
        raise OptionError("--bins is for the result gains, and --cutoff for confusion or metrics. Name the result.")
    with session.warehouse("read") as warehouse:
        model = warehouse.model(name)
        if result is None and session.format == "table":
            say(summary(model))
            for caution in model.results.get("warnings", []):
                tell(f"Warning: {caution['message']}")
        elif result in ("sql", "json"):
            say(model.sql() if result == "sql" else model.to_json())
        elif result in _DRAWN and session.format == "table" and "nodes" in model.results:
            say("\n".join(_DRAWN[result](model.results, model.stored.layout.target)))
        elif result == "models":
            print_rows(warehouse.engine, warehouse.versions_query(model.name), session.format)
        else:
            wanted = {None: "metrics", "tree": "nodes"}.get(result) or str(result)
            rows = model.result_query(wanted, bins=bins, cutoff=cutoff)
            print_rows(warehouse.engine.local, rows, session.format, most=10_000, tidy=True)
            if wanted not in model.results:
                tell(f"{model.stored.label} has no {wanted}. It has {', '.join(sorted(model.results))}.")
