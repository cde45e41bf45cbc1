"""Steps that work on one column at a time, against scikit-learn, scipy and pandas."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from sqlmine import DataError


def codes(bins):
    return bins.str.partition(":")[0].astype(float) - 1


@pytest.mark.parametrize(("method", "strategy"), [("mean", "mean"), ("median", "median"), ("mode", "most_frequent")])
def test_imputation(prepared, data, method, strategy):
    data.loc[::7, "visits"] = np.nan
    view = prepared(data, {"kind": "impute", "method": method, "indicators": True})
    expected = SimpleImputer(strategy=strategy, add_indicator=True).fit_transform(data[["z", "visits"]])
    assert_allclose(view[["z", "visits", "missing_z", "missing_visits"]], expected)
    assert view.job.tolist() == data.job.fillna("(missing)" if method == "median" else "clerk").tolist()


def test_a_constant_goes_to_the_inputs_of_its_type(prepared, data):
    steps = [{"kind": "impute", "method": "constant", "value": value} for value in ("-1", "unknown")]
    view = prepared(data, *steps)
    assert_allclose(view.z, data.z.fillna(-1))
    assert view.job.tolist() == data.job.fillna("unknown").tolist()
    with pytest.raises(DataError, match="'z' is an interval input"):
        prepared(data, steps[1] | {"inputs": "z"})


@pytest.mark.parametrize(("kind", "value", "level"), [("Int64", "0.0", "0"), ("boolean", "False", "false")])
def test_a_constant_joins_the_level_that_it_means(prepared, data, kind, value, level):
    data["coded"] = (data.x > 0).astype(kind).mask(data.z.isna())
    view = prepared(data, {"kind": "impute", "method": "constant", "value": value, "inputs": "coded"}, nominal="coded")
    assert ((view.coded == level) == ((data.x <= 0) | data.z.isna())).all()


def test_dropping_columns(fit, data):
    step = {"kind": "impute", "method": "drop-columns", "max_missing": 0.15}
    model = fit(data, step, model="linear", target="spend")
    assert {v.name for v in model.stored.inputs} == {"x", "income", "visits", "job", "shop"}


@pytest.mark.parametrize(
    ("method", "column", "expected"),
    [
        ("z-score", "z_z", lambda z: stats.zscore(z, ddof=1, nan_policy="omit")),
        ("range", "range_z", lambda z: MinMaxScaler().fit_transform(z.to_frame())[:, 0]),
        ("log", "log_z", lambda z: np.log1p(z - z.min())),
        ("sqrt", "sqrt_z", lambda z: np.sqrt(z.where(z >= 0))),
        ("square", "square_z", np.square),
        ("inverse", "inverse_z", lambda z: 1 / z.where(z != 0)),
        ("exp", "exp_z", np.exp),
    ],
)
def test_transformations(prepared, data, method, column, expected):
    data.loc[0, "z"] = 0
    assert_allclose(prepared(data, {"kind": "transform", "method": method})[column], expected(data.z), atol=1e-14)


def test_a_value_outside_the_domain_is_missing_and_named(fit):
    data = pd.DataFrame({"a": [1.0, 2, 800], "b": [5, 5, None]})
    model = fit(data, {"kind": "transform", "method": "log", "inputs": "a"})
    scored = model.score(pd.DataFrame({"a": [-1.0, -0.5]}))
    assert_allclose(scored.log_a, [np.nan, np.log(0.5)])
    assert scored.warnings.fillna("").tolist() == ["a: outside the domain of log", ""]
    [caution] = fit(data, {"kind": "transform", "method": "exp"}).results["warnings"]
    assert (caution["code"], caution["input"]) == ("domain", "a")
    assert_allclose(fit(data, {"kind": "transform", "method": "z-score"}).score(data).z_b, [0, 0, np.nan])


def test_maximum_normal(fit, data):
    data["left"], data["pair"] = -data.income, data.visits > 1
    data["pair"] = data.pair.astype(float)
    model = fit(data, {"kind": "transform", "method": "max-normal"})
    view, table = model.score(data), model.result("normality").set_index(["input", "function"])
    shares = np.arange(1, 100) / 100
    for name in ("x", "z", "income", "left", "visits"):
        s = (data[name] - data[name].min()) / (data[name].max() - data[name].min())
        shapes = {"none": data[name], "log": np.log1p(s), "fourth_root": s**0.25, "sqrt": s**0.5}
        shapes |= {"square": s**2, "fourth_power": s**4, "exp": np.exp(s)}
        misfits = {}
        for function, values in shapes.items():
            ordered = np.sort(stats.zscore(values.dropna(), ddof=1))
            points = ordered[-(-np.arange(1, 100) * len(ordered) // 100) - 1]
            misfits[function] = np.sum((points - stats.norm.ppf(shares)) ** 2)
        assert table.misfit[name].to_dict() == pytest.approx(misfits)
        best = min(misfits, key=misfits.get)
        assert table.chosen[name, best]
        assert_allclose(view[name if best == "none" else f"{best}_{name}"], shapes[best], atol=1e-14)
    assert table.chosen["pair", "none"] and table.chosen["income", "fourth_root"]
    assert model.score(data.assign(income=-5)).fourth_root_income.eq(0).all()


@pytest.mark.parametrize("seed", range(4))
def test_quantile_bins(prepared, seed):
    draw = np.random.default_rng(seed)
    data = pd.DataFrame(
        {"a": draw.standard_cauchy(500) ** 3, "tied": draw.geometric(0.4, 500), "gappy": draw.random(500)}
    )
    data.loc[:57, "gappy"] = np.nan
    view = prepared(data, {"kind": "bin", "bins": 8})
    for name in data:
        cuts = np.unique(np.nanquantile(data[name], np.arange(1, 8) / 8, method="inverted_cdf"))
        assert_allclose(codes(view[f"bin_{name}"]), pd.cut(data[name], [-np.inf, *cuts, np.inf], labels=False))


def test_a_common_maximum_gets_a_quantile_bin_of_its_own(prepared):
    assert prepared(pd.DataFrame({"a": [1] + [5] * 9}), {"kind": "bin"}).bin_a.tolist() == ["1: <= 1"] + ["2: > 1"] * 9


def test_equal_width_bins(prepared, data):
    view = prepared(data, {"kind": "bin", "method": "equal-width", "bins": 12})
    expected = KBinsDiscretizer(12, encode="ordinal", strategy="uniform").fit_transform(data[["x", "visits"]])
    assert_allclose(np.column_stack([codes(view.bin_x), codes(view.bin_visits)]), expected)


def test_optimal_bins(fit):
    draw = np.random.default_rng(0)
    a = draw.random(2000).round(2)
    chance = np.array([0.05, 0.95, 0.1, 0.9])[np.digitize(a, [0.195, 0.495, 0.845])]
    data = pd.DataFrame({"a": a, "y": draw.random(2000) < chance})
    tree = DecisionTreeClassifier(max_leaf_nodes=4).fit(data[["a"]], data.y).tree_
    bins = fit(data, {"kind": "bin", "method": "optimal"}, target="y").result("bins")
    assert_allclose(bins.high[:3], np.sort(tree.threshold[tree.feature == 0]), atol=1e-6)


def test_pooling(fit, data):
    model = fit(data, {"kind": "pool", "min_share": 0.05})
    rare = data.job.map(data.job.value_counts() / len(data)) < 0.05
    assert model.score(data).job.fillna("").tolist() == data.job.mask(rare, "(other)").fillna("").tolist()
    assert model.result("pooled_levels").set_index("level").share["(other)"] == pytest.approx(rare.mean())


@pytest.mark.parametrize("drop", ["none", "first"])
def test_dummies(prepared, data, drop):
    view = prepared(data, {"kind": "dummies", "inputs": "job", "drop": drop})
    encoder = OneHotEncoder(drop=None if drop == "none" else drop, sparse_output=False).fit(data[["job"]])
    names = [name.replace("_nan", "_missing") for name in encoder.get_feature_names_out()]
    assert list(view.columns[: len(names) + 1]) == [*names, "warnings"]
    assert_allclose(view[names], encoder.transform(data[["job"]]))


def test_dummies_keep_apart_from_each_other_and_from_other_columns(prepared):
    data = pd.DataFrame({"g": ["a", "A", None], "g_a": [5, 6, 7]})
    view = prepared(data, {"kind": "dummies", "missing_level": False})
    assert_allclose(view[["g_A_2", "g_a_3", "g_a"]], [[0, 1, 5], [1, 0, 6], [np.nan, np.nan, 7]])


def test_date_parts(prepared, data):
    data.loc[3, "day"] = pd.NaT
    time = data.day.dt
    expected = {name: getattr(time, name) for name in ("year", "quarter", "month", "day", "hour", "day_of_year")}
    expected |= {"week": time.isocalendar().week, "weekday": time.day_of_week + 1, "minute": time.minute}
    expected["days"] = (data.day - pd.Timestamp(0)) / pd.Timedelta(days=1)
    view = prepared(data, {"kind": "date-parts", "inputs": "day", "parts": list(expected)})
    for part, values in expected.items():
        assert_allclose(view[f"day_{part}"].astype(float), values.astype(float))


@pytest.mark.parametrize("name", ["cells", "wanted", "weighed", "means", "shared", "quartiles"])
def test_a_table_may_have_a_name_that_a_query_might_give_its_stages(con, warehouse, data, name):
    con.from_df(data).create(name)
    steps = [{"kind": "derive", "columns": {"far": "x / stddev(x)"}}]
    far = warehouse.fit("prepare", name, name="a", inputs="x", prepare=steps).score(data)["far"]
    assert_allclose(far, data["x"] / data["x"].std())
    bins = warehouse.fit("prepare", name, name="b", inputs="x", prepare={"kind": "bin"}).score(data).iloc[:, 0]
    assert bins.value_counts().tolist() == [100] * 4
    assert warehouse.plot("box", name, x="shop", y="x").image("svg")
