"""After an accident nothing is lost, and the message names the cause."""

import logging
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import duckdb
import pytest
from simulated import contents, customers

import sqlmine
from sqlmine.cli.session import Session

resource = pytest.importorskip("resource")

FLOW = "data: t\ntarget: spend\nchampion: m\nreport: none\nmodels: {a: {kind: linear}, b: {kind: linear, inputs: x}}"
FIT = {"model": "linear", "data": "t", "target": "spend", "name": "m"}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accidents")
    customers().to_csv(folder / "t.csv", index=False)
    for name, text in {"m.yml": FLOW, "dbt_project.yml": "name: x", "old.csv": "old", "old.html": "old"}.items():
        (folder / name).write_text(text)
    with sqlmine.connect(folder / "warehouse.duckdb") as warehouse:
        warehouse.load(folder / "t.csv")
        warehouse.fit(**FIT)
    return folder


@pytest.fixture(autouse=True)
def in_a_copy(original, tmp_path):
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)


def state():
    """The other files, and what the warehouse holds and serves."""
    files = {file: file.read_bytes() for file in Path().rglob("*") if file.is_file() and file.stem[:9] != "warehouse"}
    with duckdb.connect("warehouse.duckdb", read_only=True) as con:
        objects = [row[:2] for row in contents(con)]
        return files, objects, con.sql("FROM sqlmine.models").fetchall(), con.sql("FROM m_scored").fetchall()


@contextmanager
def full_disk():
    """No file of this process can grow past 100 bytes. Python would leave its bytecode cut short."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        with mock.patch.object(sys, "dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    "command",
    [
        "fit linear t --target spend --name m",
        "run m.yml",
        "load t.csv --as other",
        "drop m",
        "demo --data-only --db new.duckdb",
        "score m t --out old.csv",
        "report m --out old.html",
        "export m --dbt frozen",
        "init t --target spend",
        "dbt-init",
    ],
)
def test_a_full_disk(cli, command):
    before = state()
    with full_disk():
        message = cli(*command.split(), code=1).stderr
    assert "File too large. Free some disk space" in message
    assert state() == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_in_an_ascii_locale():
    command = [sys.executable, "-m", "sqlmine", "query", "SELECT chr(233)"]
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, env=ascii_only)
    message = "Error: Cannot write the output: No space left on device. Free some disk space, and try again.\n"
    assert (done.returncode, done.stderr) == (1, message)


WAITING_RUN = """
import logging, sys, sqlmine

class Waiter(logging.Handler):
    def handle(self, record):
        if record.getMessage().startswith("COMMIT"):
            print(flush=True)
            sys.stdin.read()

logging.getLogger("sqlmine.sql").setLevel(logging.DEBUG)
logging.getLogger("sqlmine.sql").addHandler(Waiter())
sqlmine.connect("warehouse.duckdb").run("m.yml")
"""


def test_a_second_process_is_refused_and_a_killed_flow_publishes_nothing(cli):
    before = state()
    with subprocess.Popen([sys.executable, "-c", WAITING_RUN], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline()  # it has written every model, and is about to commit
        assert f"(PID {run.pid}) holds the lock" in cli("run", "m.yml", code=1).stderr
        run.kill()
    assert run.returncode == -signal.SIGKILL
    assert state() == before
    assert "m, version 2 (live)" in cli("run", "m.yml").stdout


@pytest.mark.parametrize("no_promote", [False, True])
def test_two_fits_at_once_never_share_a_version(no_promote, caplog):
    """The second fit runs, on another cursor, just before the first commits."""
    rivals, stored = [FIT | {"inputs": "x", "no_promote": True}], []

    def fit(options):
        try:
            stored.append(sqlmine.connect(con.cursor()).fit(**options))
        except sqlmine.WarehouseError as error:
            assert "at the same time" in str(error)

    class Interloper(logging.Handler):
        def handle(self, record):
            if record.getMessage().startswith("COMMIT") and rivals:
                fit(rivals.pop())

    trace, interloper = logging.getLogger("sqlmine.sql"), Interloper()
    with duckdb.connect("warehouse.duckdb") as con, caplog.at_level(logging.DEBUG, trace.name):
        trace.addHandler(interloper)
        try:
            fit(FIT | {"inputs": "z", "no_promote": no_promote})
        finally:
            trace.removeHandler(interloper)
        warehouse = sqlmine.connect(con)
        assert stored
        assert list(warehouse.versions("m")["version"]) == [1, *sorted({model.version for model in stored})]
        assert all(warehouse.model(model.stored.label).to_json() == model.to_json() for model in stored)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("stored_models SET document = left(document, 500)", "m@1 is damaged"),
        ("""stored_models SET document = replace(document, '"numbers":["x"]', '"numbers":["y"]')""", "m@1 is damaged"),
        ("""stored_models SET document = replace(document, '"format":1', '"format":2')""", "format 2.*Upgrade"),
        ("stored_results SET records = '{' WHERE result = 'gains'", "m@1 is damaged"),
        ("stored_results SET records = '3' WHERE result = 'gains'", "m@1 is damaged"),
    ],
)
def test_a_damaged_model_is_named_while_its_view_serves_and_other_work_goes_on(change, message):
    served = state()[-1]
    with sqlmine.connect("warehouse.duckdb") as warehouse:
        warehouse.query(f"UPDATE sqlmine.{change}")
        with pytest.raises(sqlmine.WarehouseError, match=message):
            warehouse.model("m").report()
            warehouse.model("m").score("t")
        warehouse.load("t.csv", "other")
    assert state()[-1] == served


def test_a_damaged_warehouse_is_named_and_left_as_it_is(cli):
    file = Path("warehouse.duckdb")
    file.write_bytes(damaged := file.read_bytes()[:20_000] + bytes(500) + file.read_bytes()[20_500:].swapcase())
    assert "Corrupt database file" in cli("run", "m.yml", code=1).stderr
    assert file.read_bytes() == damaged


def test_an_argument_that_is_not_text_is_refused(cli):
    assert "UTF-8 locale" in cli("query", "SELECT '\udce9'", code=2).stderr


def test_a_second_connection_keeps_other_processes_locked_out():
    with sqlmine.connect("warehouse.duckdb"), sqlmine.connect("warehouse.duckdb"):
        assert "holds the lock" in intrude()


def test_the_warehouse_is_not_read_as_a_file_of_data():
    with sqlmine.connect("warehouse.duckdb") as warehouse:
        with pytest.raises(sqlmine.DataError, match="is an open DuckDB database"):
            warehouse.load("warehouse.duckdb")
        assert "holds the lock" in intrude()


def test_a_command_keeps_other_processes_locked_out_until_it_ends():
    with Session().warehouse("write") as warehouse:
        warehouse.fit(**FIT)
        assert "holds the lock" in intrude()
    assert intrude() == ""


def intrude():
    command = [sys.executable, "-m", "sqlmine", "query", "CREATE TABLE other AS SELECT 1"]
    return subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "m.yml", "empty.duckdb"])
def test_a_file_of_another_format_is_no_warehouse(name, read_only):
    duckdb.read_csv("t.csv").write_parquet("t.parquet")
    Path("empty.duckdb").touch()
    before = Path(name).read_bytes()
    with pytest.raises(sqlmine.WarehouseError, match=f"{name} is not a DuckDB database"):
        sqlmine.connect(name, read_only=read_only)
    assert Path(name).read_bytes() == before
