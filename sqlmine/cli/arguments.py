"""Arguments that several commands take."""

from typing import Annotated

import typer

Data = Annotated[str, typer.Argument(metavar="DATA", help="A table, a view, a file or glob, or a SELECT.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="A model, or NAME@VERSION.")]
Names = Annotated[list[str], typer.Argument(metavar="NAME...", help="Models, or NAME@VERSION.")]
Metric = Annotated[str | None, typer.Option(help="What ranks the models; by default profit, else log_loss or ase.")]
