"""The commands that look at data."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from sqlmine.charts.options import KINDS, PlotOptions
from sqlmine.cli.arguments import Data
from sqlmine.cli.command import with_options
from sqlmine.cli.crosstab_text import print_crosstab
from sqlmine.cli.profile_text import profile_text
from sqlmine.cli.session import Session
from sqlmine.cli.tables import print_rows
from sqlmine.cli.terminal import number, say, tell
from sqlmine.data.files import FileOptions
from sqlmine.engine import Engine
from sqlmine.errors import OptionError
from sqlmine.explore.crosstab import ChiSquare, CrosstabOptions
from sqlmine.explore.density import DensityOptions
from sqlmine.explore.profile import ProfileOptions
from sqlmine.models.clustering.matrix import MatrixOptions

if TYPE_CHECKING:
    import pandas as pd

_LEAST_EXPECTED = 5


@with_options({"Profile": [ProfileOptions], "Files": [FileOptions]})
def profile(
    session: Session,
    data: Data,
    result: Annotated[
        Literal["columns", "levels", "correlations", "warnings"] | None,
        typer.Option(help="Print this one table in full."),
    ] = None,
    **options: Any,
) -> None:
    """Describe each column; with --target, rank the inputs and look for leakage."""
    with session.warehouse("read if there") as warehouse:
        found = warehouse.profile(data, **options)
        if result is None and session.format == "table":
            say(profile_text(found))
        else:
            _print_frame(warehouse.engine, found.result(result or "columns"), session.format)


@with_options({"Table": [CrosstabOptions], "Files": [FileOptions]})
def crosstab(
    session: Session,
    data: Data,
    view: Annotated[str | None, typer.Option("--as", metavar="VIEW", help="Save the table as a view.")] = None,
    shade: Annotated[bool, typer.Option("--shade", help="Shade the printed cells by their values.")] = False,
    **options: Any,
) -> None:
    """Count or aggregate rows by the levels of some columns."""
    if shade and session.format != "table":
        raise OptionError(f"Only a table can be shaded. Drop --shade or --format {session.format}.")
    with (
        session.warehouse("read if there" if view is None else "write") as warehouse,
        warehouse.tabulated(data, view, options) as found,
    ):
        if session.format == "table":
            print_crosstab(warehouse.engine, found, shade=shade)
        else:
            print_rows(warehouse.engine, found.query, session.format)
    if found.test:
        (say if session.format == "table" else tell)(_test_text(found.test))
    if view is not None:
        tell(f"Created the view {view}.")


@with_options({"Density": [DensityOptions], "Files": [FileOptions]})
def density(session: Session, data: Data, **options: Any) -> None:
    """Print a kernel density estimate of --x, or of --x and --y, on a grid."""
    with session.warehouse("read if there") as warehouse:
        _print_frame(warehouse.engine, warehouse.density(data, **options), session.format)


@with_options({"Chart": [PlotOptions], "Files": [FileOptions]})
def plot(
    session: Session,
    kind: Annotated[str, typer.Argument(metavar="KIND", help=f"One of {', '.join(KINDS)}.")],
    data: Data,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A .png or .svg file; by default KIND.png.")] = None,
    **options: Any,
) -> None:
    """Draw a chart of rows that are aggregated or sampled in the database."""
    out = out or Path(f"{kind}.png")
    with session.warehouse("read if there") as warehouse:
        warehouse.plot(kind, data, out=out, **options)
    say(f"Wrote {out}.")


@with_options({"Distances": [MatrixOptions], "Files": [FileOptions]})
def distances(session: Session, data: Data, **options: Any) -> None:
    """Print the distance between every two rows of a small table."""
    with session.warehouse("read if there") as warehouse:
        _print_frame(warehouse.engine, warehouse.distances(data, **options), session.format)


def _print_frame(engine: Engine, frame: "pd.DataFrame", form: str) -> None:
    with engine.local.scratch_scope():
        print_rows(engine.local, engine.local.adopt(frame), form, tidy=True)


def _test_text(test: ChiSquare) -> str:
    p_value = f"= {number(test.p_value, 3)}" if test.p_value else "< 1e-300"
    text = f"\nChi-square {number(test.statistic, 5)} on {test.df:,} df, p {p_value}. Cramer's V {test.cramers_v:.3f}."
    if test.least_expected < _LEAST_EXPECTED:
        text += f"\nThe p-value is rough: a cell expects only {number(test.least_expected, 2)} cases."
    return text
