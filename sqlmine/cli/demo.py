from importlib.resources import as_file, files
from typing import Annotated

import typer

from sqlmine.api.model import Model
from sqlmine.api.warehouse import Warehouse
from sqlmine.cli.session import Session
from sqlmine.cli.summary import comparison_lines, summary
from sqlmine.cli.tables import print_rows
from sqlmine.cli.terminal import say
from sqlmine.data.source import Source
from sqlmine.engine import Engine, is_url
from sqlmine.errors import WarehouseError
from sqlmine.report.findings import bin_reaching
from sqlmine.sqlgen import sql, statement
from sqlmine.store import tables
from sqlmine.store.catalog import Catalog

_TABLES = {
    "pilot": "SELECT * EXCLUDE (deposit_increase) FROM $bank WHERE customer_id <= 20000",
    "prospects": "SELECT * EXCLUDE (responded, deposit_increase) FROM $bank WHERE customer_id BETWEEN 20001 AND 50000",
    "rate_offer": "SELECT * EXCLUDE (responded) FROM $bank WHERE customer_id > 50000",
}
_MAILING_LIST = """SELECT customer_id, probability, decision, expected_profit, segment, last_campaign
    FROM best_prospects ORDER BY probability DESC LIMIT 3"""


def demo(
    session: Session,
    data_only: Annotated[bool, typer.Option("--data-only", help="Make the tables, and fit nothing.")] = False,
) -> None:
    """Simulate a bank, and model who responds to a mailing and whose deposits will grow."""
    with session.warehouse("write") as warehouse:
        engine = warehouse.engine
        engine.require_writable()
        with engine.job(), engine.transaction():
            _simulate(engine)
            if not data_only:
                response, deposits = _run(warehouse, "mail_response"), _run(warehouse, "deposit_increase")
                response.score_as("prospects", "best_prospects")
        place = engine.title if is_url(session.db) else session.db
        say(f"A simulated bank is in {place}: the tables {', '.join(_TABLES)}.")
        if data_only:
            return
        say(f"\n== Whose deposits will grow after a rate offer? ==\n\n{_deposits(deposits)}")
        say(f"\n== Who should get the mailing? ==\n\n{summary(response)}")
        say(f'\n$ sqlmine score mail_response prospects --as best_prospects\n$ sqlmine query "{_MAILING_LIST}"')
        print_rows(engine, sql(_MAILING_LIST), "table")
        for model in (response, deposits):
            model.report_run()
        if files_written := [str(model.report_file) for model in (response, deposits) if model.report_file]:
            say(f"\nTo see it all in a browser, open {' and '.join(files_written)}.")


def _simulate(engine: Engine) -> None:
    bank = engine.sent(engine.local.scratch(statement("demo/customers", count=60_000)))
    for name, query in _TABLES.items():
        if tables.keep(engine, Source(sql(query, bank=bank), name), name).table != (name,):
            raise WarehouseError(f"This warehouse has its own table {name!r}. Run the demo with another --db.")


def _run(warehouse: Warehouse, name: str) -> Model:
    catalog = Catalog(warehouse.engine)
    if any(str(catalog.read(entry).origin) not in _TABLES for entry in catalog.entries(name)):
        raise WarehouseError(f"This warehouse has its own model {name!r}. Run the demo with another --db.")
    with as_file(files("sqlmine.examples") / f"{name}.yml") as flow:
        return warehouse.run(flow, report=False)  # it is written once the whole demo is committed


def _deposits(model: Model) -> str:
    top = bin_reaching(model.results["gains"], "test")
    assert top is not None  # the demo's flows have test rows
    money = (
        f"On test rows, the best tenth grows by {top['cumulative_response']:,.0f} each, "
        f"{top['cumulative_lift']:.1f} times the mean, and brings {top['cumulative_capture']:.0%} of the money."
    )
    return "\n".join([*comparison_lines(model.results["comparison"]), money])
