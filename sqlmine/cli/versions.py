"""The commands for a model's history."""

from pathlib import Path
from typing import Annotated

import typer

from sqlmine.cli.arguments import Name
from sqlmine.cli.session import Session
from sqlmine.cli.tables import print_rows
from sqlmine.cli.terminal import say
from sqlmine.errors import OptionError


def versions(
    session: Session,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="By default, every model.")] = None,
) -> None:
    """List versions: when each was fitted and promoted, on what data and with what options."""
    with session.warehouse("read") as warehouse:
        print_rows(warehouse.engine, warehouse.versions_query(name), session.format, most=10_000)


def promote(
    session: Session,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    version: Annotated[str | None, typer.Argument(metavar="VERSION", help="Or write NAME@VERSION.")] = None,
) -> None:
    """Make a version the live one: a challenger, or an earlier one again."""
    name, _, number = "@".join(filter(None, (name, version))).partition("@")
    if not number.isdecimal():
        raise OptionError("Name one version, as in `sqlmine promote response 2`.")
    with session.warehouse("change") as warehouse:
        model = warehouse.promote(name, int(number))
    say(f"Version {model.version} of {model.name} is live.")


def drop(session: Session, name: Name) -> None:
    """Remove a model with all its versions and views, or with NAME@VERSION one version. Data stays."""
    with session.warehouse("change") as warehouse:
        dropped = warehouse.drop(name)
    say(f"Dropped {', '.join(dropped)}.")


def save(session: Session, name: Name, file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Write a model and its results to a JSON file, to publish in another warehouse."""
    if file.suffix.lower() != ".json":
        raise OptionError(f"A saved model's file ends in .json, unlike {str(file)!r}.")
    with session.warehouse("read") as warehouse:
        (model := warehouse.model(name)).save(file)
    say(f"Wrote {model.stored.label} to {file}.")


def publish(
    session: Session,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `sqlmine save` wrote.")],
    name: Annotated[str | None, typer.Option(help="By default, the saved model's.")] = None,
    no_promote: Annotated[bool, typer.Option("--no-promote", help="Leave the live version serving.")] = False,
) -> None:
    """Publish a saved model as a new version, on any engine."""
    with session.warehouse("write") as warehouse:
        model = warehouse.publish(file, name, no_promote=no_promote)
    label = model.stored.label
    say(f"Published {label}. To use it: sqlmine score {label if no_promote else model.name} DATA --as VIEW")
