import json
import sqlite3
import subprocess

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

import sqlmine
from sqlmine import SVM, Linear, Logistic, Neighbors, OptionError, Tree
from sqlmine.options import flag
from sqlmine.sqlgen import sql

DOCUMENTED = ["snowflake", "bigquery", "databricks", "redshift", "trino"]
STEPS = [
    {"kind": "date-parts", "inputs": "seen", "parts": ["month", "week", "weekday", "days"]},
    {"kind": "impute", "method": "interpolate", "inputs": "Income", "order_by": "seen", "within": "answer"},
    {"kind": "lag", "inputs": ["Income", "answer"], "order_by": "seen", "within": "owner"},
    {"kind": "derive", "columns": {"ratio": 'ln("Income" / "order")', "both": "owner AND answer = 'yes'"}},
    {"kind": "transform", "method": "exp", "inputs": "order"},
    {"kind": "transform", "method": "max-normal"},
]
MODELS = {
    "probit": (Logistic(link="probit"), "bought", {"impute": "none"}),
    "nominal": (Logistic(), "grade", {}),
    "ordinal": (Logistic(link="cloglog"), "grade", {"order": ["low ${{", "O'k", "high"]}),
    "logged": (Linear(), "amount", {"log_target": True}),
    "tree": (Tree(max_branches=3, surrogates=2, subtree="largest"), "grade", {}),
    "prepared": (Linear(), "amount", {"prepare": STEPS}),
}


@pytest.fixture(scope="module", params=MODELS)
def model(request, fit):
    spec, target, options = MODELS[request.param]
    return fit(spec, target, name=request.param, **options)


def test_every_model_scores_alike_on_every_engine(model, engine_url):
    checked = model.verify(engine_url, sample=100)
    assert checked.real_rows == 100
    assert checked.largest_difference < 1e-12


def test_decisions_residuals_and_sas_names_on_every_engine(mailing, engine_url):
    assert "CP_bought" in mailing.verify(engine_url, sample=100, sas_names=True, residuals=True).columns


def test_duckdb_1_5_runs_the_export(mailing, people, older_duckdb, tmp_path):
    people.to_parquet(tmp_path / "people.parquet")
    script = """import duckdb, json, sys
assert duckdb.__version__.startswith('1.5')
duckdb.read_parquet('people.parquet').create('people')
print(json.dumps(duckdb.sql(sys.stdin.read()).order('id').select('probability').fetchall()))"""
    printed = subprocess.check_output([older_duckdb, "-c", script], input=mailing.sql().encode(), cwd=tmp_path)
    assert np.ravel(json.loads(printed)) == pytest.approx(mailing.score(people)["probability"], abs=1e-12)


def test_sas_names_and_residuals_by_hand(mailing, people):
    own, rows = mailing.score(people), duckdb.sql(mailing.sql(sas_names=True, residuals=True, keep="none")).df()
    assert " ".join(rows.columns) == (
        "I_bought U_bought P_bought1 P_bought0 D_bought EP_bought F_bought R_bought1 R_bought0 CP_bought BP_bought "
        "_WARN_ model_version"
    )
    if_mailed = 6 * people["bought"] - people["postage"]
    assert list(rows["U_bought"]) == list(own["prediction"].astype(int))
    assert list(rows["F_bought"]) == list(people["bought"].astype(str))
    assert list(rows["R_bought1"]) == pytest.approx(list(people["bought"] - own["probability"]))
    assert list(rows["CP_bought"]) == pytest.approx(list(if_mailed.where(own["decision"] == "mail", 0)))
    assert list(rows["BP_bought"]) == pytest.approx(list(if_mailed.clip(lower=0)))


def test_sas_warning_codes(mailing, people):
    rows = people.head(4).assign(order=[1, None, 1, None], answer=["no", "no", "maybe", "maybe"])  # noqa: F841
    found = duckdb.sql(mailing.sql(source="rows", sas_names=True)).select("_WARN_").fetchall()
    assert found == [(None,), ("M",), ("U",), ("MU",)]


def test_an_amounts_residual_and_no_predictions(fit, people):
    model = fit(Linear(), "amount", name="spend")
    rows = duckdb.sql(model.sql(residuals=True, no_predictions=True, keep="id")).df()
    assert list(rows.columns) == ["residual", "warnings", "model_version", "id"]
    assert list(rows["residual"]) == pytest.approx(list(people["amount"] - model.score(people)["prediction"]))
    with pytest.raises(OptionError, match="no score"):
        model.sql(no_predictions=True)


def test_a_postgres_view_has_all_columns_of_a_table_named_as_sql_names_it(fit, postgres_url):
    import psycopg

    model = fit(Logistic(), "bought", name="small", inputs=["Income", "owner"])
    with psycopg.connect(postgres_url) as connection:
        connection.execute("CREATE SCHEMA Crm; CREATE TABLE Crm.Prospects (Note text, Income numeric, Owner boolean)")
        connection.execute("INSERT INTO crm.prospects VALUES ('kept', 30000.5, true)")
        connection.execute(model.sql("postgres", "Crm.Prospects", view="Crm.Scores", identifier_case="lower"))
        found = connection.execute("SELECT probability, note FROM crm.scores").fetchall()
        connection.rollback()
    [expected] = model.score(pd.DataFrame({"Income": [30000.5], "owner": [True]}))["probability"]
    assert found == [(pytest.approx(expected, abs=1e-12), "kept")]


def test_sqlite_reads_a_table_of_text_named_like_a_stage_and_a_score_keeps_its_name(fit):
    model = fit(Logistic(), "bought", name="small", inputs=["Income", "owner"])
    rows = [("30000.5", "true", "x"), ("plenty", "0", "y"), (None, "maybe", "z")]
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE step_2_inputs (income TEXT, owner TEXT, probability TEXT)")
    connection.executemany("INSERT INTO step_2_inputs VALUES (?, ?, ?)", rows)
    found = pd.read_sql(model.sql("sqlite", "step_2_inputs", keep="probability"), connection)
    expected = model.score(pd.DataFrame(rows, columns=["income", "owner", "other"]))
    assert list(found["probability"]) == pytest.approx(list(expected["probability"]), abs=1e-12)
    assert list(found["warnings"].fillna("")) == list(expected["warnings"].fillna(""))
    assert list(found["probability_2"]) == ["x", "y", "z"]


def test_where_all_columns_cannot_be_kept_the_key_and_inputs_are(fit):
    text = fit(Logistic(), "bought", name="small", inputs=["Income", "owner"]).sql("snowflake", 'crm."My table"')
    assert sqlglot.parse_one(text, "snowflake").named_selects[-4:] == ["MODEL_VERSION", "ID", "INCOME", "OWNER"]
    assert 'FROM "CRM"."My table"' in text


@pytest.mark.parametrize("dialect", DOCUMENTED)
def test_engines_that_are_not_run_get_sql_that_reads_back_to_the_same_scores(fit, con, people, dialect):
    """Not the engine itself: sqlglot's reading of its dialect."""
    model = fit(Logistic(), "grade", name="plain", inputs=["Income", "größe", "owner"])
    text = sqlglot.transpile(model.sql(dialect, keep="none"), dialect, "duckdb")[0]
    con.from_df(people).create("people")
    assert list(con.sql(text).df().iloc[:, 1]) == pytest.approx(list(model.score(people).iloc[:, 1]), abs=1e-12)


def test_a_name_that_an_engine_cannot_hold_is_refused(mailing):
    with pytest.raises(sqlmine.DataError, match=r"column name .* bigquery"):
        mailing.sql("bigquery")


@pytest.mark.parametrize("options", [{"dialect": "oracle"}, {"source": "a..b"}, {"line_width": 5}, {"keep": "a,,b"}])
def test_bad_options(mailing, options):
    with pytest.raises(OptionError, match=flag(min(options))):
        mailing.sql(**options)


def test_a_trees_sas_columns(fit, people):
    model = fit(Tree(subtree=4), "bought", name="leaves", priors={1: 0.1, 0: 0.9})
    rows = duckdb.sql(model.sql(sas_names=True)).df()
    rows["role"] = model.engine.dataframe(sql("FROM leaves_scored ORDER BY id"))["data_role"]
    for role, column in (("train", "Q_bought1"), ("validate", "V_bought1")):
        means = rows[rows["role"] == role].groupby("_LEAF_")[["bought", column]].mean()
        assert list(means[column]) == pytest.approx(list(means["bought"]))
    only_ids, no_ids = (
        model.engine.connection.sql(model.sql(keep="none", **{o: True})).columns
        for o in ("no_predictions", "no_leaf_ids")
    )
    assert only_ids == ["node", "leaf", "warnings", "model_version"]
    assert no_ids == ["prediction", "probability", "p_1", "p_0", "warnings", "model_version"]


def test_a_later_prior_of_zero_leaves_each_levels_share_under_its_name(fit):
    model = fit(Tree(subtree=3), "grade", name="zeroed", inputs=["order"])
    query = model.engine.connection.sql
    before = query(model.sql(sas_names=True, keep="id")).df().filter(regex="^(Q_|id$)").sort_values("id")
    decided = model.decide(priors={"high": 0.5, "O'k": 0, "low ${{": 0.5})
    after = query(decided.sql(sas_names=True, keep="id")).df().filter(regex="^(Q_|id$)|share").sort_values("id")
    assert before.shape[1] == 4
    assert after.equals(before)
    assert "<TreeModel" in decided.pmml()


@pytest.mark.parametrize("spec", [sqlmine.Prepare(), sqlmine.KMeans(clusters=2)], ids=["prepare", "kmeans"])
def test_a_target_that_only_a_step_reads_gives_no_prediction(fit, spec):
    model = fit(spec, "bought", name="guided", inputs=["order"], prepare={"kind": "select"})
    assert "prediction" not in model.engine.connection.sql(model.sql()).columns
    with pytest.raises(OptionError, match="no residuals"):
        model.sql(residuals=True)


@pytest.mark.parametrize("spec", [Neighbors(), SVM(kernel="rbf")], ids=["neighbors", "kernel"])
def test_models_that_store_rows_run_where_subqueries_can_use_the_outer_row(fit, postgres_url, spec):
    model = fit(spec, "bought", name="stored", inputs=["order", "owner"])
    assert [model.verify(url, sample=20).real_rows for url in ("sqlite", postgres_url)] == [20, 20]
    with pytest.raises(sqlmine.DataError, match="stored ones exactly for spark"):
        model.sql("spark")


def test_a_model_without_inputs(fit, engine_url):
    assert fit(Tree(subtree=1), "bought", name="root").verify(engine_url, sample=3).real_rows == 3


def test_many_inputs(warehouse, engine_url):
    rng = np.random.default_rng(3)
    wide = pd.DataFrame(rng.normal(size=(300, 60))).add_prefix("x")
    model = warehouse.fit(Linear(), wide.assign(y=wide.sum(axis=1) + rng.normal(size=300)), target="y")
    assert model.verify(engine_url, sample=10).awkward_rows > 60 * 15
