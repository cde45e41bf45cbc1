import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from simulated import create, customers, metric

import sqlmine
from sqlmine.core import summary


def advice(model):
    return {row["input"]: (row["role"], row["level"], row["reason"]) for row in model.results["variables"]}


def test_every_column_type_is_used_or_rejected_with_a_reason(con, warehouse):
    con.execute("CREATE TYPE mood AS ENUM ('sad', 'glad')")
    numbers = ["TINYINT", "UBIGINT", "HUGEINT", "UHUGEINT", "BIGNUM", "FLOAT", "DECIMAL(30, 9)"]
    used = {kind: f"CAST(hash(i, '{kind}') % 7 AS {kind})" for kind in numbers}
    classes = {
        "bool": "i % 3 = 0",
        "enum": "CAST(if(i % 5 = 0, 'sad', 'glad') AS mood)",
        "uuid": "md5((i % 4)::TEXT)::UUID",
    }
    unusable = {
        "date": "DATE '2020-01-01' + i::INT", "zoned": "to_timestamp(i)", "time": "TIME '10:00'",
        "span": "to_days(i::INT)", "bit": "i::BIT",
        "list": "[i]", "array": "[i]::INT[1]", "struct": "{'a': i}", "map": "map([1], [i])", "tuple": "(i, 1)",
        "json": "to_json(i)", "variant": "i::VARIANT", "union": "union_value(a := i)", "blob": "'a'::BLOB",
    }  # fmt: skip
    values = ", ".join(f'{value} AS "{name}"' for name, value in (used | classes | unusable).items())
    con.execute(f"CREATE TABLE t AS SELECT {values}, sin(i) AS y FROM range(90) AS r (i)")
    found = advice(warehouse.fit("linear", "t", target="y", name="m"))
    assert {found[name] for name in used} == {("input", "interval", None)}
    assert {found[name] for name in classes} == {("input", "nominal", None)}
    assert all(found[name][0] == "rejected" and "derive" in found[name][2] for name in unusable)
    assert con.sql("SELECT count(prediction), count(warnings) FROM m_scored").fetchall() == [(90, 0)]


def test_identifiers_and_constants_are_rejected_but_distinct_amounts_are_not(warehouse):
    draw = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "row": draw.permutation(200) + 1,
            "customer_id": draw.permutation(200) * 977,
            "email": [f"u{n}@x" for n in range(200)],
            "paid": draw.permutation(200) * 977,
            "grid": draw.normal(size=200),
            "same": 3,
            "void": np.nan,
            "sometimes": np.where(draw.random(200) < 0.5, 1.0, np.nan),
            "y": draw.normal(size=200),
        }
    )
    reasons = {name: found[2] for name, found in advice(warehouse.fit("linear", rows, target="y")).items() if found[2]}
    identifiers = dict.fromkeys(["row", "customer_id", "email"], "looks like an identifier")
    assert reasons == identifiers | {"same": "constant", "void": "always missing"}
    assert advice(warehouse.fit("linear", rows, target="y", inputs="ROW"))["row"][0] == "input"


def test_the_rules_of_sas_are_options(warehouse):
    rows = customers().assign(few=lambda d: d["id"] % 4, gappy=lambda d: d["x"].where(d["id"] % 3 == 0))
    found = advice(warehouse.fit("linear", rows, target="spend", nominal_below=20, max_missing=0.5))
    assert (found["few"][1], found["x"][1], found["gappy"][2]) == ("nominal", "interval", "67% missing")


def test_nothing_left_gives_an_intercept_that_still_scores(warehouse):
    rows = pd.DataFrame({"x": [1, 1, 1, 1], "void": [None] * 4, "y": [0, 0, 0, 1]})
    model = warehouse.fit("logistic", rows, target="y", partition="none")
    assert model.score(pd.DataFrame({"other": [5]}))["probability"].tolist() == pytest.approx([0.25])


@pytest.mark.parametrize("column", ["x", "spend"])
@pytest.mark.parametrize("row", range(3))
def test_infinity_is_refused_by_name_in_any_role(warehouse, column, row):
    rows = customers(30)
    rows.loc[row, column] = -np.inf
    with pytest.raises(sqlmine.DataError, match=f"(?=.*infinite)(?=.*'{column}')"):
        warehouse.fit("linear", rows, target="spend")


@pytest.mark.parametrize("impute", ["median", "mean"])
def test_nan_is_missing(warehouse, impute):
    rows = pa.table({"x": [1.0, 3.0, float("nan")], "y": [1.0, 3.0, 2.0]})
    model = warehouse.fit("linear", rows, target="y", partition="none", impute=impute)
    assert model.stored.fitted.numbers[0].fill == 2


@pytest.mark.parametrize("sample_rows", [10, 40_000])
@pytest.mark.parametrize("seed", range(4))
def test_medians_are_exact_and_weighted_with_or_without_a_bracket(warehouse, monkeypatch, sample_rows, seed):
    monkeypatch.setattr(summary, "GLIMPSED_ROWS", sample_rows)
    draw = np.random.default_rng(seed)
    rows = customers(200, seed).assign(n=draw.integers(1, 4, 200), z=lambda d: d["z"].round(seed))
    model = warehouse.fit("linear", rows, target="spend", inputs="z", frequency="n", partition="none")
    assert model.stored.fitted.numbers[0].fill == pytest.approx(rows["z"].repeat(rows["n"]).median(), abs=1e-15)


def test_missing_is_a_level_of_a_class_input(warehouse):
    rows = pd.DataFrame({"g": ["a", "a", None, None], "y": [1, 3, 10, 12]})
    model = warehouse.fit("linear", rows, target="y", partition="none")
    assert model.score(rows)["prediction"].tolist() == pytest.approx([2, 2, 11, 11])


def test_rare_levels_are_pooled_and_told_from_unseen_ones(warehouse):
    rows = pd.DataFrame({"g": ["", "", "", "b", "b", "c", "d"], "y": [1, 1, 1, 2, 2, 6, 8]})
    model = warehouse.fit("linear", rows, target="y", partition="none", max_levels=2)
    scored = model.score(pd.DataFrame({"g": ["", "c", "d", "new"]}))
    assert scored["prediction"].tolist() == pytest.approx([1, 7, 7, 3])
    assert scored["warnings"].fillna("").tolist() == ["", "", "", "g: unseen level"]


def test_a_level_is_the_same_in_another_type(warehouse):
    rows = customers().assign(code=lambda d: d["id"] % 3, loan=lambda d: d["flag"].map({True: "yes", False: "no"}))
    model = warehouse.fit("linear", rows, target="spend", inputs="code,loan,x", nominal="code")
    retyped = rows.assign(code=rows["code"].astype(float), loan=rows["flag"], x=rows["x"].astype(str))
    scored = model.score(retyped)
    assert scored["warnings"].isna().all()
    assert np.allclose(scored["prediction"], model.score(rows)["prediction"])


@pytest.mark.parametrize(
    ("levels", "event"),
    [(("yes", "no"), "yes"), (("Y", "N"), "Y"), ((True, False), "true"), ((1.0, 0.0), "1"), (("good", "bad"), "bad")],
)
def test_the_event_reads_as_yes_or_is_the_rarer_level(warehouse, levels, event):
    rows = pd.DataFrame({"y": [levels[0]] * 7 + [levels[1]] * 3})
    assert warehouse.fit("logistic", rows, target="y").stored.layout.target.levels[0] == event


def test_a_refit_keeps_the_event(warehouse):
    for goods in (7, 3):
        rows = pd.DataFrame({"y": ["good"] * goods + ["bad"] * (10 - goods)})
        model = warehouse.fit("logistic", rows, target="y", partition="none")
    assert model.score(rows)["probability"][0] == pytest.approx(0.7)


def test_rows_without_a_target_or_frequency_are_scored_but_not_fitted(con, warehouse):
    create(con, "t", pd.DataFrame({"y": [1, 3, None, 100, 100], "n": [1, 1, 1, 0, -1]}))
    model = warehouse.fit("linear", "t", target="y", frequency="n", partition="none", name="m")
    assert metric(model, "n") == 2
    assert con.sql("SELECT prediction, data_role FROM m_scored").fetchall() == [(2, "train")] * 2 + [(2, None)] * 3


@pytest.mark.parametrize("target", ["bought", "spend", "tier"])
def test_leakage_names_the_leaking_input_only(warehouse, target):
    rows = customers(3000)
    leak = np.exp(rows["spend"]) if target == "spend" else rows[target].astype(str) + "!"
    model = warehouse.fit("linear" if target == "spend" else "logistic", rows.assign(after=leak), target=target)
    assert [row["input"] for row in model.results["warnings"] if row["code"] == "leakage"] == ["after"]


def test_leakage_is_found_through_the_gaps_of_a_rare_event(warehouse):
    rows = customers(5000).assign(y=lambda d: (d["id"] % 200 == 0).astype(int))
    rows["closed_after"] = rows["x"].where(rows["y"] == 1)
    model = warehouse.fit("logistic", rows, target="y", inputs="z,closed_after")
    assert ("leakage", "closed_after") in [(row["code"], row["input"]) for row in model.results["warnings"]]


def test_frequencies_that_are_shares_draw_a_warning(warehouse):
    model = warehouse.fit("tree", customers().assign(share=1 / 300), target="bought", inputs="x", frequency="share")
    assert "small_frequencies" in [row["code"] for row in model.results["warnings"]]


def test_a_logged_targets_prediction_is_held_at_twice_the_largest_training_amount_and_flagged(warehouse):
    rows = customers()
    model = warehouse.fit("linear", rows, target="spend", inputs="x", log_target=True, partition="none")
    scored = model.score(pd.DataFrame({"x": [0, 100]}))
    assert scored["prediction"].tolist() == [
        pytest.approx(rows["spend"].mean(), rel=0.05),
        pytest.approx(2 * rows["spend"].max() + 1),
    ]
    assert scored["warnings"].notna().tolist() == [False, True]


@pytest.mark.parametrize(("kind", "options"), [("tree", {}), ("logistic", {"select": "forward"})])
def test_a_model_that_uses_no_input_says_so(warehouse, kind, options):
    rows = pd.DataFrame({"x": [0, 0, 1, 1] * 30, "y": [0, 1] * 60})
    for target, expected in ((rows.y, True), (rows.x ^ (rows.index % 9 == 0), False)):
        model = warehouse.fit(kind, rows.assign(y=target), target="y", partition="none", **options)
        assert ("no_inputs" in set(model.result("warnings")["code"])) == expected
