from typing import Any

from sqlmine.cli.arguments import Data, Name
from sqlmine.cli.command import with_options
from sqlmine.cli.session import Session
from sqlmine.cli.tables import print_rows
from sqlmine.cli.terminal import tell
from sqlmine.data.files import FileOptions
from sqlmine.errors import DataError, listing
from sqlmine.monitor.checks import Limits
from sqlmine.store.schema import records_relation


@with_options({"Limits": [Limits], "Files": [FileOptions]})
def monitor(session: Session, name: Name, data: Data, **options: Any) -> None:
    """Check new data for drift and, if it has the target, the model for decay. A breach exits 1."""
    with session.warehouse("read") as warehouse:
        model = warehouse.model(name)
        checks = model.checks(data, **options)
        print_rows(
            warehouse.engine.local, records_relation("monitoring", checks), session.format, most=10_000, tidy=True
        )
    if any(row["check"] == "performance" for row in checks):
        tell("Performance is unknown: the data has no outcomes, so only drift was checked.")
    if any(row["status"] == "inconclusive" for row in checks):
        tell("An inconclusive figure is past its limit, but by no more than chance explains in so few rows.")
    if breaches := [
        " of ".join(filter(None, (row["check"], row["input"]))) for row in checks if row["status"] == "breach"
    ]:
        sampled = model.stored.policy.priors and "calibration" in breaches and "oversampled" not in options
        hint = " If the data is sampled by outcome, as the fitted data was, add --oversampled." if sampled else ""
        raise DataError(f"Past the limit: {listing(breaches)}. Check the data, or refit.{hint}")
    tell("Nothing is past its limit.")
