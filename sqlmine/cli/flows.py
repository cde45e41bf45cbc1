"""The commands for flows, and for comparing stored models."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from sqlmine.cli.arguments import Data, Metric, Names
from sqlmine.cli.command import with_options
from sqlmine.cli.session import Session
from sqlmine.cli.summary import comparison_lines, summary
from sqlmine.cli.tables import print_rows
from sqlmine.cli.terminal import say
from sqlmine.data.files import FileOptions
from sqlmine.flow.flow import Flow
from sqlmine.flow.schema import flow_schema
from sqlmine.flow.starter import starter_flow, write_new
from sqlmine.prep.setup import Setup
from sqlmine.store.schema import records_relation


@with_options({"Data": [Setup], "Files": [FileOptions]})
def init(
    session: Session,
    data: Data,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default <target>.yml.")] = None,
    **options: Any,
) -> None:
    """Look at the data, and write a commented flow that runs as it is."""
    path = out or Path(re.sub(r"\W+", "_", options.get("target", "flow")).lower() + ".yml")
    with session.warehouse("read if there") as warehouse, warehouse.engine.job():
        write_new(path, starter_flow(warehouse.engine, data, path, options))
    say(f"Wrote {path}. Read it, then: sqlmine run {path}")


def run(session: Session, flow: Annotated[Path, typer.Argument(metavar="FLOW", help="A YAML file.")]) -> None:
    """Fit a flow's models on one partition, compare them, and publish the champion."""
    Flow.read(flow)  # a bad flow needs no warehouse
    with session.warehouse("write") as warehouse:
        champion = warehouse.run(flow)
        if session.format == "table":
            say(summary(champion))
            if champion.report_file:
                say(f"\nThe report is {champion.report_file}.")
        else:
            print_rows(warehouse.engine.local, champion.result_query("comparison"), session.format)


def compare(session: Session, names: Names, metric: Metric = None) -> None:
    """Rank stored models that were assessed on the same rows."""
    with session.warehouse("read") as warehouse:
        standings = warehouse.standings(names, metric)
        if session.format == "table":
            say("\n".join(comparison_lines(standings)))
        else:
            print_rows(warehouse.engine.local, records_relation("comparison", standings), session.format)


def schema(session: Session) -> None:
    """Print the JSON Schema of flow files, for editors."""
    say(json.dumps(flow_schema(), indent=1))
