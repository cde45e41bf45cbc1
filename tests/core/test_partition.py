import hashlib

import duckdb
import numpy as np
import pandas as pd
import pytest
from simulated import create, customers, metric

import sqlmine
from sqlmine.prep.partition import apportion


def roles(rows, threads=2, **options):
    with duckdb.connect(config={"threads": threads}) as con:
        create(con, "t", rows)
        sqlmine.connect(con).fit("logistic", "t", target="bought", inputs="x", name="m", **options)
        return con.sql("FROM m_scored").df().set_index("id").sort_index()["data_role"]


@pytest.mark.parametrize("key", [(), "id"])
def test_membership_ignores_row_order_and_threads_but_not_the_seed(key):
    rows = customers(500)
    first = roles(rows, key=key, seed=0)
    assert first.equals(roles(rows.sample(frac=1, random_state=3), threads=1, key=key, seed=0))
    assert 0.3 < (first == roles(rows, key=key, seed=1)).mean() < 0.6  # independent draws agree on 44%


def test_strata_follow_the_portable_hash_and_largest_remainders():
    rows = customers(203)
    found = roles(rows, key="id", partition="40/30/30")
    for _, stratum in rows.groupby("bought"):
        order = sorted(stratum["id"], key=lambda key: hashlib.md5(f"12345|{key}".encode()).hexdigest())
        sizes = apportion(len(order), [0.4, 0.3, 0.3])
        assert found[order].tolist() == np.repeat(["train", "validate", "test"], sizes).tolist()


@pytest.mark.parametrize(("rows", "sizes"), [(10, [6, 2, 2]), (7, [4, 2, 1]), (2, [1, 1, 0]), (1, [1, 0, 0])])
def test_apportion(rows, sizes):
    assert apportion(rows, [0.6, 0.2, 0.2]) == sizes


def test_with_a_key_nearly_all_rows_keep_their_role_when_rows_are_added():
    rows = customers(2200)
    assert (roles(rows[:2000], key="id") == roles(rows, key="id")[:2000]).mean() > 0.97


def test_identical_rows_spread_over_the_roles(con, warehouse):
    create(con, "t", pd.DataFrame({"g": ["a", "b"] * 500, "y": [0, 0, 1, 1] * 250}))
    model = warehouse.fit("logistic", "t", target="y", name="m")
    counts = con.sql("FROM m_scored").df().groupby(["data_role", "g", "y"]).size()
    assert len(counts) == 12
    assert counts["train"].sum() == metric(model, "n") == 600
    assert counts["train"].between(120, 180).all()


def test_a_column_added_later_moves_no_row(con, warehouse):
    create(con, "t", customers())
    warehouse.fit("logistic", "t", target="bought", name="m")
    query = "SELECT data_role FROM m_scored ORDER BY id"
    before = con.sql(query).fetchall()
    con.execute("ALTER TABLE t ADD COLUMN later INTEGER DEFAULT 7")
    assert con.sql(query).fetchall() == before


def test_held_out_rows_teach_nothing(warehouse):
    rows = customers().assign(part=np.resize(["Train", "train ", "validate", "TEST"], 300))
    spoiled = rows.assign(z=rows["z"].where(rows["part"].str.contains("rain"), 1e6))
    one, other = (
        warehouse.fit("linear", data, target="spend", inputs="x,z,g", partition_column="part")
        for data in (rows, spoiled)
    )
    assert np.allclose(one.score(rows)["prediction"], other.score(rows)["prediction"])
    assert [metric(one, "n", role) for role in ("train", "validate", "test")] == [150, 75, 75]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"id": 1}, {"key": "id"}, "key 'id' has 1 300 times"),
        ({"id": lambda d: d["id"].where(d["id"] > 0)}, {"key": "id"}, "key 'id' is missing"),
        ({"part": "dev"}, {"partition_column": "part"}, "'part' holds 'dev'"),
        ({"part": "test"}, {"partition_column": "part"}, "no row .* as train"),
        ({"part": lambda d: d["bought"].map({0: "train", 1: "test"})}, {"partition_column": "part"}, "No training row"),
        ({}, {"partition": "60/30/30"}, "add up to 100"),
    ],
)
def test_bad_partitions_are_named(warehouse, change, options, message):
    with pytest.raises(sqlmine.SqlmineError, match=message):
        warehouse.fit("logistic", customers().assign(**change), target="bought", **options)


ROWS_OF = {
    "a table": "",
    "rows without a target": "UPDATE t SET bought = NULL WHERE id % 7 = 0 OR id BETWEEN 64 AND 140",
    "deleted rows": "DELETE FROM t WHERE id % 7 = 0",
    "a column named rowid": "ALTER TABLE t ADD RowId INT DEFAULT 3",
    "a view": "ALTER TABLE t RENAME TO u; CREATE VIEW t AS FROM u",
    "a temporary view": "ALTER TABLE t RENAME TO u; CREATE TEMP VIEW t AS FROM u",
    "an open transaction": "BEGIN; INSERT INTO t SELECT * REPLACE (id + 1000 AS id) FROM t",
}


@pytest.mark.parametrize(("case", "key"), [("a table", "id"), *((case, ()) for case in ROWS_OF)])
def test_roles_kept_beside_a_large_table_give_the_model_of_a_copy(con, warehouse, monkeypatch, caplog, case, key):
    create(con, "t", customers(300))
    con.execute(ROWS_OF[case])
    options = {"target": "bought", "inputs": "x,z,g", "key": key}
    copied = warehouse.fit("logistic", "t", name="copied", **options)
    monkeypatch.setattr("sqlmine.prep.partition._MOST_COPIED_VALUES", 0)
    with caplog.at_level("DEBUG", "sqlmine.sql"):
        beside = warehouse.fit("logistic", "t", name="beside", **options)
    assert ("AS word" in caplog.text) == (case in ("a table", "rows without a target", "a view"))
    assert beside.result("metrics")["value"].tolist() == pytest.approx(
        copied.result("metrics")["value"].tolist(), nan_ok=True
    )


@pytest.mark.parametrize("options", [{"key": "id"}, {"key": "id", "partition": "none"}, {}])
def test_a_sampled_baseline_ignores_row_order_and_threads(monkeypatch, options):
    monkeypatch.setattr("sqlmine.core.summary.GLIMPSED_ROWS", 500)
    monkeypatch.setattr("sqlmine.monitor.baseline._SAMPLE_ROWS", 100)
    rows, found = customers(3000), []
    for threads, ordered in ((1, rows), (2, rows[::-1])):
        with duckdb.connect(config={"threads": threads}) as con:
            create(con, "t", ordered)
            model = sqlmine.connect(con).fit("linear", "t", target="spend", inputs="x,z,g", **options)
            found.append(model.result("baseline"))
    pd.testing.assert_frame_equal(*found)
    least = found[0].query("input == 'x'")["share"]
    assert 0.005 < least.max() - least.min() < 0.05  # as uneven as the tenths of about 100 rows
