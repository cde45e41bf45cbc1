from pathlib import Path
from typing import Annotated

import typer

from sqlmine.cli.arguments import Metric, Names
from sqlmine.cli.session import Session
from sqlmine.cli.terminal import say
from sqlmine.errors import OptionError
from sqlmine.report.gallery import CHARTS


def report(
    session: Session,
    names: Names,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default <name>.html, or comparison.html.")
    ] = None,
    chart: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"Draw one chart to a .png or .svg: {', '.join(CHARTS)}.")
    ] = None,
    metric: Metric = None,
) -> None:
    """Write one offline HTML page about a model, or about the best of several."""
    with session.warehouse("read") as warehouse:
        if chart is None:
            out = warehouse.report(*names, out=out, metric=metric)
        elif out is None:
            raise OptionError("Give --chart a file to draw to: --out FILE.png or FILE.svg.")
        else:
            warehouse.chart(chart, *names, metric=metric).save(out)
        say(f"Wrote {out}.")
