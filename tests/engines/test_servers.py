"""What a server is spared, and what happens when it fails."""

import json
import logging
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from simulated import INPUTS, customers

import sqlmine
from sqlmine.jobs import moving
from sqlmine.sqlgen import sql
from sqlmine.store.catalog import Catalog

DATA = customers(200)
LINEAR = {"model": "linear", "target": "spend", "inputs": ["x"], "partition": "none"}
on_spark = pytest.mark.xdist_group("spark")


def names(warehouse):
    return sorted(found.name for found in warehouse.engine.objects())


@pytest.fixture
def when_progress():
    """Calls a function once, when the progress of a fit starts with some words."""
    logger, handler = logging.getLogger("sqlmine.progress"), logging.Handler()

    def arrange(words, function):
        handler.emit = lambda record: record.getMessage().startswith(words) and function()

    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    handler.emit = lambda record: None
    yield arrange
    logger.removeHandler(handler)
    logger.setLevel(logging.NOTSET)


@pytest.mark.parametrize(
    ("kind", "more"), [("logistic", {"select": "stepwise"}), ("tree", {"exact_rows": 0, "max_depth": 3})]
)
def test_what_reaches_python_does_not_grow_with_the_rows(postgres, database_url, tmp_path, kind, more):
    """By the bytes that the server sends. The results, such as 2,000 points of the ROC curve, are bounded."""
    postgres.fit(kind, DATA, target="bought", inputs=INPUTS)  # after which the catalog's listing is as long as it gets
    received = []
    for rows in (12_000, 48_000):
        postgres.load(customers(rows).round(1), f"rows_{rows}")
        with (trace := tmp_path / f"{rows}.trace").open("wb") as file:
            postgres.engine.connection.pgconn.trace(file.fileno())
            postgres.fit(kind, f"rows_{rows}", target="bought", inputs=INPUTS, key="id", **more)
            postgres.engine.connection.pgconn.untrace()
        messages = (line.split(b"\t") for line in trace.read_bytes().splitlines())
        received.append(sum(int(parts[2]) for parts in messages if parts[1:2] == [b"B"]))
    assert 0 < received[1] < 1.2 * received[0]


def test_a_callers_connection_keeps_its_settings_and_transaction(database_url):
    import psycopg

    with psycopg.connect(database_url, row_factory=psycopg.rows.dict_row) as connection:
        warehouse = sqlmine.connect(connection)
        warehouse.fit(data=DATA, name="kept", **LINEAR)
        connection.execute("SET jit = on")  # which opens a transaction
        warehouse.fit(data=DATA, name="undone", **LINEAR)
        with pytest.raises(sqlmine.WarehouseError, match="division by zero"):
            warehouse.fit(data="SELECT x, 1 / (id - id) AS spend FROM kept_data", **LINEAR)
        assert connection.execute("SHOW jit").fetchone() == {"jit": "on"}
        connection.rollback()
        warehouse.close()
        assert list(warehouse.versions()["model"]) == ["kept"]


def test_a_read_only_warehouse_runs_no_statement_that_writes(postgres, database_url):
    postgres.query("CREATE TABLE t AS SELECT 1 AS n")
    writes = [
        "DELETE FROM t",
        "SELECT 1; COMMIT; DROP TABLE t",
        "WITH d AS (DELETE FROM t) SELECT 1",
        "SELECT 1 INTO u",
    ]
    with sqlmine.connect(database_url, read_only=True) as reader:
        for text in writes:
            with pytest.raises(sqlmine.WarehouseError, match="read-only"):
                reader.query(text)
        assert list(reader.query("SELECT n FROM t")["n"]) == [1]


def test_a_users_statements_run_as_written(postgres, database_url, cli):
    import psycopg

    cli("query", "CREATE TABLE t AS SELECT 1 AS n; VACUUM t", "--db", database_url)
    script = "BEGIN; DELETE FROM t; ROLLBACK; SELECT n FROM t"
    assert list(postgres.query(script)["n"]) == [1]
    failed = cli("query", "BEGIN; DELETE FROM t; SELECT 1 / 0; COMMIT", "--db", database_url, code=1)
    assert "division by zero" in failed.stderr
    with psycopg.connect(database_url) as connection:
        theirs = sqlmine.connect(connection)
        theirs.query("BEGIN; DELETE FROM t; ROLLBACK")
        connection.execute("INSERT INTO t VALUES (2)")
        with pytest.raises(sqlmine.WarehouseError, match="division by zero"):
            theirs.query("SELECT 1 / 0")
    assert list(postgres.query("SELECT n FROM t ORDER BY n")["n"]) == [1, 2]


def test_postgres_types_and_names_as_a_database_has_them(postgres):
    postgres.query("""CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE SCHEMA crm;
        CREATE TABLE crm."Pilot" AS SELECT gen_random_uuid() AS "Key", n::numeric / 7 AS "Amount", (n % 9)::real AS r,
            (n * 100000000000000000001)::numeric(30) AS long, (ARRAY['sad', 'glad'])[n % 2 + 1]::mood AS mood,
            (n % 3)::char(4) AS padded, '{"a": 1}'::json AS extra, ARRAY[n] AS list, now() AS seen, '' AS empty,
            'NULL' AS word, E'two\\nlines' AS note, n % 5 < 2 OR n > 250 AS bought
        FROM generate_series(1, 300) AS n""")
    for key in ({}, {"key": "key"}):
        model = postgres.fit("logistic", "crm.pilot", target="bought", exclude="long", name="typed", **key)
    assert set(model.stored.fitted.inputs) == {"Amount", "r", "mood", "padded"}
    scored = model.score("crm.Pilot")
    assert scored["warnings"].isna().all()
    assert scored.loc[0, ["long", "empty", "word", "note"]].tolist() == [10**20 + 1, "", "NULL", "two\nlines"]
    assert postgres.query("SELECT count(DISTINCT data_role) AS roles FROM typed_scored")["roles"][0] == 3
    with pytest.raises(sqlmine.DataError, match="63 bytes"):
        postgres.fit("logistic", "crm.pilot", target="bought", name="n" * 60)


def test_what_is_no_input_here_is_none_when_it_is_sent(server, con):
    rows = con.sql("""SELECT range AS spend, range::UTINYINT AS x, [range % 2] AS list, {'a': range % 2} AS fields,
        (range % 2)::VARCHAR::BLOB AS bytes, INTERVAL (range % 2) DAY AS span, TIME '10:00' + span AS hour,
        TIMESTAMP_NS '2020-01-01' AS moment FROM range(40)""").to_arrow_table()
    model = server.fit("linear", rows, target="spend", name="sent", partition="none")
    assert [row["input"] for row in model.results["variables"] if row["role"] == "input"] == ["x"]
    assert not any("constant" in str(row["reason"]) for row in model.results["variables"])


def test_a_refit_keeps_the_views_that_read_the_scores(postgres):
    postgres.fit(data=DATA, name="m", **LINEAR)
    postgres.query("CREATE VIEW mine AS SELECT model_version FROM m_scored")
    postgres.fit(data="m_data", name="m", **LINEAR)
    with pytest.raises(sqlmine.WarehouseError, match="view mine depends on view m_scored"):
        postgres.fit(data="m_data", name="m", **LINEAR | {"model": "tree"})
    assert set(postgres.query("SELECT * FROM mine")["model_version"]) == {2}


def test_two_fits_at_once_get_a_version_each(postgres, database_url):
    postgres.load(DATA, "pilot")

    def fit(_):
        with sqlmine.connect(database_url) as own:
            return own.fit(data="pilot", name="m", **LINEAR).version

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(fit, range(2))) == [1, 2]


def test_a_wrong_password_is_not_printed(database_url, cli):
    user, _, address = database_url.rpartition("@")
    printed = cli("versions", "--db", f"{user.rpartition(':')[0]}:hunter2%21@{address}", code=1).output
    assert "password authentication failed" in printed
    assert "hunter2" not in printed


@pytest.mark.parametrize(
    ("url", "module"), [("postgresql://u:hunter2@{}/d", "psycopg"), ("sc://{}/;token=hunter2", "grpc")]
)
def test_an_unreachable_server_and_a_missing_extra(url, module, cli, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = url.format(f"127.0.0.1:{unused.getsockname()[1]}")
        with monkeypatch.context() as patched:
            patched.setitem(sys.modules, module, None)
            assert "pip install 'sqlmine[" in cli("versions", "--db", url, code=2).output
        pytest.importorskip(module)
        printed = cli("versions", "--db", url, code=1).output
    assert "Cannot connect to" in printed
    assert "hunter2" not in printed
    assert not list(Path().iterdir())


def test_a_missing_privilege_is_named_before_any_work(postgres, database_url):
    postgres.load(DATA, "pilot")
    reader = f"reader_{database_url[-8:]}"
    postgres.query(f"CREATE ROLE {reader} LOGIN PASSWORD 'hunter2'")
    with sqlmine.connect(f"postgresql://{reader}:hunter2@{database_url.rpartition('@')[2]}") as limited:
        with pytest.raises(sqlmine.WarehouseError, match=f'GRANT CREATE ON SCHEMA public TO "{reader}"'):
            limited.fit(data="pilot", **LINEAR)
        postgres.query(f"CREATE SCHEMA sqlmine; GRANT ALL ON SCHEMA public, sqlmine TO {reader}")
        with pytest.raises(sqlmine.WarehouseError, match="permission denied for table pilot"):
            limited.fit(data="pilot", **LINEAR)
        postgres.query(f"GRANT SELECT ON pilot TO {reader}")
        assert limited.fit(data="pilot", **LINEAR).version == 1


def test_a_dropped_connection_leaves_nothing(postgres, database_url, when_progress):
    postgres.load(DATA, "pilot")
    with sqlmine.connect(database_url) as doomed:
        backend = doomed.engine.connection.info.backend_pid
        when_progress("Assessing", lambda: postgres.query(f"SELECT pg_terminate_backend({backend}, 5000)"))
        with pytest.raises(sqlmine.WarehouseError, match="connection to PostgreSQL was lost"):
            doomed.fit("logistic", "pilot", target="bought", inputs=INPUTS)
    assert postgres.query("SELECT relname FROM pg_class WHERE relname LIKE 'sqlmine%'").empty


def test_a_failure_while_publishing_leaves_the_previous_version_serving(server, monkeypatch):
    server.load(DATA, "failing_rows")
    server.fit(data="failing_rows", name="failing", **LINEAR).score_as("failing_rows", "failing_scores")
    before, set_live = names(server), Catalog.set_live

    def fail_last(*arguments):
        set_live(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(Catalog, "set_live", fail_last)
    with pytest.raises(KeyboardInterrupt):
        server.fit(data="failing_rows", name="failing", **LINEAR)
    for view in ("failing_scored", "failing_scores"):
        assert set(server.query(f"SELECT model_version FROM {view}")["model_version"]) == {1}
    assert server.versions("failing")[["version", "live"]].values.tolist() == [[1, True]]
    assert names(server) == before
    assert server.drop("failing")[1:] == ["the view failing_scores", "the view failing_scored"]


@on_spark
def test_a_session_of_the_callers_stays_open_and_holds_no_scratch(spark_server, when_progress):
    from pyspark.sql.connect.session import SparkSession

    session, cached = SparkSession(connection=spark_server), []
    session.createDataFrame(DATA).createTempView("own_rows")
    session.conf.set("spark.sql.caseSensitive", "true")

    def look():
        cached.extend(table.name for table in session.catalog.listTables() if table.name.startswith("sqlmine_scratch"))

    when_progress("Assessing", look)
    with sqlmine.connect(session) as warehouse:
        warehouse.fit(data="own_rows", name="borrowed", **LINEAR)
    assert cached
    assert [table.name for table in session.catalog.listTables() if table.isTemporary] == ["own_rows"]
    assert session.conf.get("spark.sql.caseSensitive") == "true"
    assert session.table("borrowed_scored").count() == len(DATA)
    session.stop()


@on_spark
def test_the_plan_of_a_scratch_table_does_not_grow_with_its_ancestors(spark):
    engine, lengths = spark.engine, []
    with engine.job():
        rows = engine.scratch(sql("SELECT 1 AS x"))
        for _ in range(4):
            rows = engine.scratch(sql("SELECT x FROM $rows AS a JOIN $rows AS b USING (x)", rows=rows))
            lengths.append(engine.session.sql(f"EXPLAIN EXTENDED TABLE {rows.name}").first()[0].count("\n"))
    assert lengths[-1] == lengths[0]


@on_spark
@pytest.mark.parametrize("model", [{"model": "neighbors"}, {"model": "bagging", "base": {"kind": "gradient-boosting"}}])
def test_a_kind_that_spark_cannot_run_is_refused_at_once(spark, model):
    with pytest.raises(sqlmine.OptionError, match="cannot be fitted on Spark"):
        spark.fit(data="no_such_table", target="bought", **model)


@on_spark
def test_an_export_verifies_through_spark_connect(warehouse, spark_server):
    model = warehouse.fit(data=DATA, **LINEAR)
    assert model.verify(spark_server).real_rows == len(DATA)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(sqlmine.WarehouseError, match="Cannot connect to Spark"):
            model.verify(f"sc://127.0.0.1:{unused.getsockname()[1]}")


def test_a_saved_model_cannot_read_files(warehouse):
    derive = {"kind": "derive", "columns": {"twice": "2 * x"}, "keep": False}
    warehouse.fit(data=DATA, prepare=[derive], **LINEAR).save("saved.json")
    saved = json.loads(Path("saved.json").read_text())
    saved["fitted"]["derivations"][0]["expression"] = "(SELECT size FROM read_text('saved.json'))"
    del saved["checksum"]
    Path("saved.json").write_text(json.dumps(saved | {"checksum": moving._checksum(saved)}))
    with pytest.raises(sqlmine.WarehouseError, match="do not fit together"):
        warehouse.publish("saved.json", "other")


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"results": 3}', '{"format": 1, "results": {"gains": [3]}}'])
def test_a_file_that_is_no_saved_model(text, cli):
    Path("saved.json").write_text(text)
    assert "is damaged" in cli("publish", "saved.json", code=1).output
    assert not Path("warehouse.duckdb").exists()
