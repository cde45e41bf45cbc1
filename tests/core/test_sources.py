import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from simulated import INPUTS, contents, create, customers, metric

import sqlmine
from sqlmine.data.queries import anchored

ROWS = customers()
FIT = {"target": "spend", "inputs": INPUTS, "key": "id", "name": "m"}


@pytest.fixture
def bank(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ROWS.to_csv("rows.csv", index=False)
    ROWS.to_parquet("rows.parquet")
    with duckdb.connect("bank.duckdb") as con:
        create(con, "My Table", ROWS)
        con.execute(
            """CREATE SCHEMA crm; CREATE VIEW crm.v AS FROM "My Table"; CREATE TEMP TABLE brief AS FROM crm.v"""
        )
        yield con


@pytest.mark.parametrize(
    "data",
    [
        "my table",
        "crm.v",
        'bank.main."My Table"',
        "brief",
        "FROM crm.v; -- all",
        "rows.csv",
        "*.parquet",
        ROWS,
        pa.table(ROWS),
    ],
    ids=lambda data: data if isinstance(data, str) else type(data).__name__,
)
def test_every_form_of_data_gives_one_model_and_a_lasting_view(bank, data, warehouse, monkeypatch, tmp_path):
    model = sqlmine.connect(bank).fit("linear", data, **FIT)
    assert metric(model, "rmse", "test") == pytest.approx(metric(warehouse.fit("linear", ROWS, **FIT), "rmse", "test"))
    bank.close()
    monkeypatch.chdir(tmp_path.parent)
    with duckdb.connect((tmp_path / "bank.duckdb").rename(tmp_path / "other.duckdb"), read_only=True) as later:
        assert later.sql("SELECT count(prediction) FROM m_scored").fetchall() == [(len(ROWS),)]


def test_a_changed_file_never_replaces_the_table_of_a_stored_version(bank):
    warehouse = sqlmine.connect(bank)
    origins = [str(warehouse.fit("linear", "rows.csv", **FIT).stored.origin) for _ in range(2)]
    ROWS[:100].to_csv("rows.csv", index=False)
    origins.append(str(warehouse.fit("linear", "rows.csv", **FIT).stored.origin))
    assert origins == ["rows", "rows", "rows_2"]
    with pytest.raises(sqlmine.WarehouseError, match="fitted on the table 'rows'"):
        warehouse.load("rows.csv")
    assert bank.sql("SELECT count(*) FROM rows").fetchall() == [(len(ROWS),)]


def test_a_table_behind_a_fitted_view_is_not_replaced(bank):
    warehouse = sqlmine.connect(bank)
    warehouse.load("rows.csv")
    bank.execute("CREATE VIEW through AS FROM rows")
    warehouse.fit("linear", "SELECT * FROM through", **FIT)
    with pytest.raises(sqlmine.WarehouseError, match="fitted on"):
        warehouse.load(ROWS[:5], "rows")


def test_load_replaces_its_own_table_unless_it_was_edited(bank):
    warehouse = sqlmine.connect(bank)
    warehouse.load("rows.csv")
    assert warehouse.load(ROWS[:5], "rows").rows == 5
    bank.execute("UPDATE rows SET x = 0")
    with pytest.raises(sqlmine.WarehouseError, match="changed since it was loaded"):
        warehouse.load("rows.csv")


@pytest.mark.parametrize(
    "theirs",
    [
        "CREATE TABLE rows AS SELECT 1",
        "CREATE TABLE M_SCORED AS SELECT 1",
        "CREATE VIEW m_scored AS SELECT 1",
        "CREATE MACRO m_score(t) AS TABLE SELECT 1",
        "CREATE MACRO m_score(t) AS t + 1",
        "CREATE SCHEMA sqlmine; CREATE TABLE sqlmine.gains AS SELECT 1",
    ],
)
def test_a_users_own_object_is_never_replaced(bank, theirs):
    bank.execute(theirs)
    before = contents(bank)
    with pytest.raises(sqlmine.WarehouseError, match="not made by sqlmine"):
        sqlmine.connect(bank).fit("linear", "rows.csv", **FIT)
    assert contents(bank) == before


def test_the_callers_connection_keeps_its_settings_and_they_change_nothing(con, warehouse):
    expected = warehouse.fit("logistic", ROWS, **FIT | {"target": "bought"}).result("gains")
    con.execute("SET integer_division = true; SET default_order = 'DESC'; SET preserve_insertion_order = false")
    settings = con.sql("FROM duckdb_settings() ORDER BY name").fetchall()
    with sqlmine.connect(con) as again:
        found = again.fit("logistic", ROWS, **FIT | {"target": "bought"}).result("gains")
    assert con.sql("FROM duckdb_settings() ORDER BY name").fetchall() == settings
    assert np.allclose(found["lift"], expected["lift"])


def test_a_fit_joins_the_callers_transaction(con, warehouse):
    con.begin()
    warehouse.fit("linear", ROWS, **FIT)
    con.rollback()
    assert contents(con) == []


def test_scoring_a_frame_keeps_its_index_and_leaves_nothing(con, warehouse):
    model = warehouse.fit("linear", ROWS, **FIT)
    before, some = contents(con), ROWS.iloc[[9, 2, 5]].rename(columns=str.upper)
    assert model.score(some)["ID"].to_dict() == {9: 9, 2: 2, 5: 5}
    assert contents(con) == before


def test_scoring_warns_of_rows_that_the_model_was_not_prepared_for(warehouse):
    model = warehouse.fit("linear", ROWS, **FIT)
    with pytest.warns(sqlmine.SqlmineWarning, match="3 rows .*g: unseen level"):
        model.score(ROWS[:3].assign(g="new"))


def test_a_file_is_scored_with_the_fitted_types(bank, tmp_path):
    coded = ROWS.assign(g=ROWS["g"].map({"a": "007", "b": "1.50", "c": "x"}))
    model = sqlmine.connect(bank).fit("linear", coded, **FIT)
    coded[coded["g"] == "1.50"].rename(columns=str.upper).to_csv("new.csv", index=False)
    assert model.score(tmp_path / "new.csv")["warnings"].isna().all()


def test_a_case_blind_collation_gives_the_view_the_assessed_scores(con, warehouse):
    create(con, "plain", ROWS.assign(g=ROWS["g"].map({"a": "a", "b": "A", "c": "c"})))
    con.execute("CREATE TABLE blind (id INT, g VARCHAR COLLATE NOCASE, spend DOUBLE)")
    con.execute("INSERT INTO blind SELECT id, g, spend FROM plain")
    model = warehouse.fit("linear", "blind", target="spend", key="id", partition="none", name="m")
    assert metric(model, "parameters") == 3
    for name in ("blind", "plain"):
        query = f"SELECT avg((prediction - spend) ** 2), count(warnings) FROM m_score('{name}')"
        assert con.sql(query).fetchall() == [(pytest.approx(metric(model, "sse") / len(ROWS)), 0)]


def test_two_thousand_terms_score_in_a_fresh_connection(tmp_path):
    with sqlmine.connect(tmp_path / "wide.duckdb") as warehouse:
        columns = ", ".join(f"'v' || hash(i, {n}) % 41 AS c{n}" for n in range(50))
        warehouse.query(f"CREATE TABLE t AS SELECT {columns}, sin(i) AS y FROM range(2500) AS r (i)")
        model = warehouse.fit("linear", "t", target="y", partition="none", name="m")
        assert metric(model, "parameters") == 2001
        expected = metric(model, "ase")
    with duckdb.connect(tmp_path / "wide.duckdb", read_only=True) as fresh:
        assert fresh.sql("SELECT avg((prediction - y) ** 2) FROM m_scored").fetchall() == [(pytest.approx(expected),)]


def test_a_late_fraction_in_an_object_column_is_not_rounded(warehouse):
    model = warehouse.fit("linear", ROWS, **FIT | {"inputs": "x"})
    assert model.score(pd.DataFrame({"x": pd.Series([1] * 3001 + [2.7] + [1] * 3000, dtype=object)}))["x"][3001] == 2.7


@pytest.mark.parametrize("form", [pd.DataFrame, pa.table])
def test_columns_that_sql_cannot_tell_apart_are_refused(warehouse, form):
    with pytest.raises(sqlmine.DataError, match="'y', 'Y'"):
        warehouse.fit("linear", form({"y": [1, 2], "Y": [3, 5]}), target="Y")


def test_a_categorical_is_a_class_whatever_its_categories(warehouse):
    rows = ROWS.assign(branch=(ROWS["id"] % 3).astype("category"), band=pd.cut(ROWS["x"], 3))
    model = warehouse.fit("linear", rows, **FIT | {"inputs": "branch,band"})
    assert [variable.level for variable in model.stored.inputs] == ["nominal", "nominal"]
    assert rows["branch"].cat.categories.tolist() == [0, 1, 2]


def test_long_keys_come_back_whole(warehouse):
    model = warehouse.fit("linear", ROWS, **FIT | {"inputs": "x"})
    assert model.score("SELECT 1 AS x, 1234567890123456789::DECIMAL(20, 0) AS k")["k"][0] == 1234567890123456789


@pytest.mark.parametrize("query", ["FROM crm.v USING SAMPLE 100", "FROM brief LIMIT 100", "FROM 'rows.csv' LIMIT 100"])
def test_the_view_of_a_query_gives_the_fitted_rows_from_anywhere(bank, query, monkeypatch, tmp_path):
    expected = metric(sqlmine.connect(bank).fit("linear", query, **FIT), "ase", "test")
    monkeypatch.chdir(tmp_path.parent)
    found = bank.cursor().sql("SELECT avg((prediction - spend) ** 2) FROM m_scored WHERE data_role = 'test'")
    assert found.fetchall() == [(pytest.approx(expected),)]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT 'é', 'a.csv' FROM '@a.csv' WHERE source <> 'a.csv' OR source IS DISTINCT FROM 'a.csv' -- it's",
        "FROM read_csv(['@a.csv', '@*.csv']) JOIN '@a.csv' ON source IN ('b', 'a.csv'), '@a.csv' ORDER BY 'a.csv'",
        "FROM (VALUES ('a.csv')) AS v, '@a.csv' WHERE 'a.csv' IN (SELECT 'a.csv' FROM '@a.csv') AND 'a.csv' > ''",
        "PIVOT '@a.csv' ON source IN ('a.csv')",
        "FROM read_csv('@*.csv', filename = true) WHERE filename <> '@a.csv'",
        "FROM orders WHERE filename <> 'a.csv'",
        "FROM 'a.csv",
    ],
)
def test_a_files_name_becomes_a_path_only_where_the_query_reads_it(tmp_path, query):
    (tmp_path / "a.csv").touch()
    assert anchored(query.replace("@", ""), tmp_path) == query.replace("@", f"{tmp_path}/")


def test_a_hidden_table_or_a_model_of_another_schema_is_refused(bank):
    warehouse = sqlmine.connect(bank)
    warehouse.fit("linear", "crm.v", **FIT)
    bank.execute('CREATE TEMP TABLE "My Table" AS SELECT 1')
    with pytest.raises(sqlmine.DataError, match="temporary table hides"):
        warehouse.fit("linear", 'bank.main."My Table"', **FIT)
    bank.execute("USE crm")
    with pytest.raises(sqlmine.WarehouseError, match="published in the schema 'main'"):
        warehouse.fit("linear", ROWS, **FIT)


@pytest.mark.parametrize(
    ("data", "out"), [("FROM 'rows.csv' LIMIT 3", "rows.csv"), ("*.csv", "rows.csv"), ("crm.v", "rows.parquet")]
)
def test_scores_never_overwrite_data(bank, data, out):
    with pytest.raises(sqlmine.OptionError, match="overwrite"):
        sqlmine.connect(bank).fit("linear", "rows.parquet", **FIT).score_to_file(data, out)


def test_any_name_can_be_scored_into_a_view(con, warehouse):
    warehouse.fit("linear", ROWS, **FIT | {"name": 'İ "x'}).score_as(ROWS, "scores")
    assert con.sql("SELECT count(prediction) FROM scores").fetchall() == [(len(ROWS),)]


def test_a_time_whose_parts_depend_on_the_readers_zone_is_refused(warehouse):
    rows = ROWS.assign(seen=pd.date_range("2026-01-01", periods=len(ROWS), freq="h", tz="UTC"))
    with pytest.raises(sqlmine.DataError, match="'seen' has a time zone"):
        warehouse.fit("linear", rows, prepare={"kind": "date-parts", "inputs": "seen"}, **FIT)


def test_scoring_warns_of_a_zone_that_the_fitted_times_lacked(warehouse):
    rows = ROWS.assign(seen=pd.date_range("2026-01-01", periods=len(ROWS), freq="h"))
    model = warehouse.fit("linear", rows, prepare={"kind": "date-parts", "inputs": "seen"}, **FIT)
    with pytest.warns(sqlmine.SqlmineWarning, match="'SEEN' has a time zone"):
        model.score(rows.assign(seen=rows["seen"].dt.tz_localize("UTC")).rename(columns=str.upper))


@pytest.mark.parametrize("data", ["crm.v", "FROM 'rows.csv'", "rows.parquet", "flow"])
def test_missing_words_that_cannot_apply_get_a_warning(bank, tmp_path, data):
    flow = "data: FROM crm.v\ntarget: spend\nmissing_words: '-999'\nmodels:\n  one: {kind: linear}\n"
    (tmp_path / "f.yml").write_text(flow)
    warehouse = sqlmine.connect(bank)
    with pytest.warns(sqlmine.SqlmineWarning, match="without --missing-words '-999'"):
        warehouse.run("f.yml") if data == "flow" else warehouse.fit("linear", data, missing_words="-999", **FIT)


@pytest.mark.parametrize("data", ["crm.v", "FROM 'rows.csv'", "rows.parquet", "rows.csv"])
def test_text_columns_that_cannot_apply_get_a_warning(bank, recwarn, data):
    sqlmine.connect(bank).fit("linear", data, text_columns="ID,g", **FIT)
    told = [str(one.message) for one in recwarn if "--text-columns" in str(one.message)]
    assert ["without --text-columns 'id'. Cast" in text for text in told] == [True] * (data != "rows.csv")


def test_scoring_warns_of_codes_that_the_fit_read_as_missing(bank, recwarn):
    coded = ROWS.assign(x=ROWS["x"].mask(ROWS["id"] < 7, -999))
    coded.to_csv("coded.csv", index=False)
    model = sqlmine.connect(bank).fit("linear", "coded.csv", missing_words="-999", **FIT)
    for data in ("coded.csv", ROWS, coded):
        model.score(data)
    assert [str(one.message) for one in recwarn if "with a SELECT" in str(one.message)] == [
        "7 rows scored with a number that the fit read as missing. Make -999 NULL with a SELECT."
    ]


def test_a_table_of_counts_is_not_partitioned_by_default(warehouse):
    counts = ROWS.groupby(["g", "bought"], as_index=False).size()
    model = warehouse.fit("logistic", counts, target="bought", frequency="size")
    assert np.allclose(model.score(ROWS)["probability"], ROWS.groupby("g")["bought"].transform("mean"))
    assert [row["code"] for row in model.results["warnings"]] == ["not_partitioned"]
