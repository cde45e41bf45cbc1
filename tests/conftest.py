import gc
import subprocess
import sys

import duckdb
import pytest
from servers import engine_url, older_duckdb, postgres_url, spark_server, spark_url  # noqa: F401
from typer.testing import CliRunner

import sqlmine
from sqlmine.cli.app import app_for


def pytest_collection_finish():
    """Searching the imported libraries for garbage would take a tenth of the time."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def con():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def warehouse(con):
    return sqlmine.connect(con)


@pytest.fixture
def cli(monkeypatch):
    """Runs `sqlmine` in an empty folder, checks its exit code, and returns the result."""
    monkeypatch.delenv("SQLMINE_DB", raising=False)

    def run(*arguments, code=0):
        words = [str(argument) for argument in arguments]
        result = CliRunner().invoke(app_for(words), words, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """A folder in which `sqlmine demo` has run. Copy it before changing anything."""
    folder = tmp_path_factory.mktemp("demo")
    subprocess.run([sys.executable, "-m", "sqlmine", "demo"], cwd=folder, check=True, capture_output=True)
    return folder
