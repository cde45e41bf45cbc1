import json
from pathlib import Path

import duckdb
import jsonschema
import numpy as np
import pytest
import yaml
from simulated import contents, create, customers, metric

import sqlmine
from sqlmine.flow.flow import Flow
from sqlmine.flow.schema import flow_schema

ROOT = Path(__file__).parents[2]
TOP = "data: t\ntarget: bought\nkey: id\nexclude: [spend, tier]\n"
RIVALS = TOP + "models:\n  weak: {kind: logistic, inputs: flag}\n  strong: {kind: logistic}\n  rules: {kind: tree}\n"


@pytest.fixture
def run(con, warehouse, tmp_path):
    create(con, "t", customers(600))

    def run(text):
        (path := tmp_path / "offer.yml").write_text(text)
        return warehouse.run(path, report=False)

    return run


def test_rivals_share_a_partition_and_the_best_on_validation_is_published(con, warehouse, run):
    champion = run(RIVALS)
    losses = {
        name: metric(warehouse.model(f"offer_{name}"), "log_loss", "validate") for name in ("weak", "strong", "rules")
    }
    assert min(losses, key=losses.get) == "strong"
    standings = champion.result("comparison").query("decides")
    assert standings["value"].tolist() == sorted(losses.values())
    assert standings["reason"].iloc[0].startswith("offer_strong has the lowest log_loss on validation rows")
    views = [
        con.sql(f"SELECT data_role, probability FROM offer{n}_scored ORDER BY id").df()
        for n in ("", "_strong", "_rules")
    ]
    assert views[0].equals(views[1])
    assert views[0]["data_role"].equals(views[2]["data_role"])
    assert warehouse.compare("offer_weak", "offer_strong", "offer_rules")["rival"].iloc[0] == "offer_strong"


def test_test_rows_choose_nothing(con, run):
    rows = customers(600).assign(part=np.resize(["train", "validate", "test"], 600))
    rows.loc[rows["part"] == "test", "bought"] ^= 1
    create(con, "t", rows)
    standings = run(RIVALS + "partition_column: part").result("comparison")
    assert standings["rival"].iloc[0] == "offer_strong"
    assert standings.query("data_role == 'test'").sort_values("value")["rival"].iloc[0] == "offer_weak"


def test_without_validation_rows_folds_keep_an_overfitted_model_from_winning(warehouse, run):
    rivals = TOP + "partition: none\nmodels:\n  plain: {kind: logistic}\n"
    rivals += "  deep: {kind: tree, split: gini, max_depth: 9, leaf_size: 1, subtree: largest}\n"
    assert run(rivals).stored.kind == "tree"
    champion = run(rivals + "folds: 2")
    best = champion.result("comparison").query("decides").iloc[0]
    assert (best.rival, best.value) == ("offer_plain", metric(champion, "log_loss", "cross-validation"))
    champion.report("offer.html")
    assert "lowest log_loss on held-out folds" in Path("offer.html").read_text()


def test_profit_or_a_named_metric_ranks(run):
    decisions = "decisions: {mail: {1: 3, 0: -1}, skip: {1: 0, 0: 0}}\n"
    for more, name in (("", "profit"), ("metric: ks", "ks")):
        standings = run(RIVALS + decisions + more).result("comparison").query("decides")
        assert set(standings["metric"]) == {name}
        assert standings["value"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"seed": 1}, "different rows"),
        ({"data": "FROM t WHERE id > 0"}, "different rows"),
        ({"data": "SELECT * REPLACE (1 - bought AS bought) FROM t", "partition": "none"}, "different rows"),
        ({"priors": {1: 0.1, 0: 0.9}}, "different priors"),
        ({"target": "flag"}, "different targets"),
    ],
)
def test_compare_refuses_models_that_were_not_assessed_alike(warehouse, run, other, message):
    options = {
        "data": "t",
        "target": "bought",
        "key": "id",
        "inputs": "x",
        "partition": other.get("partition", "60/40"),
    }
    warehouse.fit("logistic", name="a", **options)
    warehouse.fit("logistic", name="b", **options | other)
    with pytest.raises(sqlmine.DataError, match=message):
        warehouse.compare("a", "b")


def test_compare_takes_models_whose_data_differs_only_in_other_columns(warehouse, run):
    for name, data in {"a": "t", "wider": "SELECT *, x * x AS square FROM t"}.items():
        warehouse.fit("logistic", data, name=name, target="bought", key="id", inputs="x")
    assert len(warehouse.compare("a", "wider").query("decides")) == 2


def test_a_failure_halfway_leaves_the_live_models_untouched(con, warehouse, run):
    run(RIVALS)
    before = contents(con)
    with pytest.raises(sqlmine.FitError, match=r"In offer_late: .*max_iterations"):
        run(RIVALS + "  late: {kind: logistic, max_iterations: 1}")
    assert contents(con) == before
    assert set(warehouse.versions()["version"]) == {1}


def test_yaml_words_stay_levels_and_numbers_are_numbers(con, run):
    levels = ["yes", "no", "NO", "1", "010"]
    create(con, "t", customers(600).assign(y=np.resize(levels, 600)))
    text = "data: t\ntarget: y\ninputs: x\npriors: {yes: 1, no: 2, NO: 3, 1: 4, 010: 10}\nevent: NO\n"
    champion = run(text + "models: {m: {kind: logistic, l2: 1e-8}}")
    priors = champion.result("policy").set_index("level")["prior"]
    assert priors[levels].tolist() == pytest.approx([0.05, 0.1, 0.15, 0.2, 0.5])
    assert (champion.stored.options["l2"], champion.stored.layout.target.levels[0]) == (1e-8, "NO")


def test_named_queries_read_files_beside_the_flow_and_each_other(con, run, tmp_path):
    customers(600)[["id", "spend"]].to_csv(tmp_path / "sales.csv", index=False)
    queries = """queries:
  sales: sales.csv
  joined: SELECT t.id, x, sales.spend FROM t JOIN sales USING (id) WHERE id < 500 -- recent
data: joined
target: spend
models: {m: {kind: linear}}"""
    assert metric(run(queries), "n") == 300
    assert con.sql("SELECT count(prediction) FROM offer_scored").fetchall() == [(500,)]
    assert "joined" not in [name for _, name, _ in contents(con)]


def test_steps_alone_are_published_as_a_prepared_view(con, run):
    run("data: t\nprepare: [{kind: impute, method: mean, inputs: z}]")
    assert con.sql("SELECT count(z), avg(z) FROM offer_scored").fetchall() == [
        (600, pytest.approx(customers(600)["z"].mean()))
    ]


def test_common_steps_come_before_a_models_own(warehouse, run):
    run(TOP + "prepare: [{kind: impute}]\nmodels:\n  m: {kind: logistic, prepare: [{kind: transform, method: log}]}")
    assert [step["kind"] for step in warehouse.model("offer_m").stored.options["prepare"]] == ["impute", "transform"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RIVALS + "partiton: none", r"line 9 \(partiton\): .*Did you mean 'partition'"),
        (RIVALS + "partition: 50/60", r"line 9 \(partition\): partition cannot be"),
        (RIVALS + "entry: 7", r"line 9 \(entry\): entry cannot be '7'"),
        (RIVALS + "  m:\n    kind: tree\n    max_dept: 2", r"line 11 \(models.m.max_dept\): .*'max_depth'"),
        (RIVALS + "  m:\n    kind: tree\n    max_depth: deep", r"line 11 \(models.m.max_depth\): max_depth cannot be"),
        (RIVALS + "  m: {kind: logistic, select: stepwize}", r"\(models.m.select\): .*'stepwise'"),
        (RIVALS + "  m: {kind: tre}", r"line 9 \(models.m.kind\): .*Did you mean 'tree'"),
        (RIVALS + "  m: {select: none}", "needs a kind"),
        (RIVALS + "  m: {kind: tree, link: probit}", "link is an option of logistic"),
        (RIVALS + "  m: {kind: tree, seed: 1}", "belongs at the top"),
        (RIVALS + "  m: {kind: tree, prepare: [{kind: impute}, {kind: transfrom}]}", r"prepare\[2\].*'transform'"),
        (RIVALS + "  weak: {kind: tree}", "'weak' is given twice"),
        (RIVALS + "priors: {1: -1, 0: 2}", "negative"),
        (RIVALS + "metric: acu", r"\(metric\): .*Did you mean 'auc'"),
        (TOP + "max_depth: 3\nmodels: {m: {kind: logistic}}", "No model of this flow has the option 'max_depth'"),
        (TOP, "no `models`"),
        ("target: y\nmodels: {m: {kind: tree}}", "data is required"),
        ("data: [", "not valid YAML"),
        ("- 1", "A flow is a mapping"),
        ("a: &a [*a]", "nested over"),
        ("- " * 5000, "nested over"),
    ],
)
def test_a_bad_flow_is_refused_with_its_place_before_any_work(cli, text, message):
    Path("f.yml").write_text(text)
    with pytest.raises(sqlmine.OptionError, match=message):
        Flow.read(Path("f.yml"))
    assert cli("run", "f.yml", code=2).stderr.startswith("Error: f.yml")
    assert not Path("warehouse.duckdb").exists()


@pytest.mark.parametrize("target", ["bought", "spend", "tier"])
def test_init_writes_a_flow_that_runs_as_it_is(cli, target):
    Path("data").mkdir(), Path("flows").mkdir()
    customers().rename(columns={"g": "g: #1\nnull"}).to_csv("data/my rows.csv", index=False)
    cli("init", "data/my rows.csv", "--target", target, "--out", "flows/f.yml")
    text = Path("flows/f.yml").read_text()
    assert "key: id\n" in text
    jsonschema.validate(json.loads(json.dumps(yaml.safe_load(text))), flow_schema())
    assert "on validation rows" in cli("run", "flows/f.yml").stdout
    assert "exists already" in cli("init", "my_rows", "--target", target, "--out", "flows/f.yml", code=1).stderr


def test_init_leaves_a_table_of_counts_whole(cli):
    customers().groupby(["g", "bought"], as_index=False).size().to_csv("counts.csv", index=False)
    cli("init", "counts.csv", "--target", "bought", "--frequency", "size", "--out", "f.yml")
    assert "partition: none" in Path("f.yml").read_text()


def test_the_published_schema_is_current_and_tells_good_flows_from_bad():
    schema = json.loads((ROOT / "docs/flow.schema.json").read_text())
    assert schema == json.loads(json.dumps(flow_schema())), "Run: sqlmine schema > docs/flow.schema.json"
    for path in (ROOT / "warehouse/flows").glob("*.yml"):
        jsonschema.validate(json.loads(json.dumps(yaml.safe_load(path.read_text()))), schema)
    for bad in ("partiton: none", "  m: {kind: tree, link: probit}", "  m: {kind: tree, prepare: [{kind: nothing}]}"):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(yaml.safe_load(RIVALS + bad), schema)


def test_the_demos_figures_can_be_recomputed_from_its_views(demo_folder):
    with duckdb.connect(demo_folder / "warehouse.duckdb", read_only=True) as con:
        mail = con.sql("FROM mail_response_scored WHERE data_role = 'test'").df()
        money = con.sql("FROM deposit_increase_scored WHERE data_role = 'test' ORDER BY prediction DESC").df()
        stored = "SELECT {} FROM sqlmine.{} WHERE model = '{}' AND data_role = 'test' AND {}"
        [(profit,)] = con.sql(stored.format("value", "metrics", "mail_response", "metric = 'profit'")).fetchall()
        [(capture,)] = con.sql(stored.format("cumulative_capture", "gains", "deposit_increase", "bin = 2")).fetchall()
    mailed = (mail["decision"] == "mail").groupby(mail["responded"]).mean()
    assert profit == pytest.approx(0.05 * 10 * mailed[1] - 0.95 * mailed[0])
    assert ((mail["probability"] > 1 / 11) == (mail["decision"] == "mail")).all()
    assert capture == pytest.approx(money["deposit_increase"][:300].sum() / money["deposit_increase"].sum(), rel=1e-3)


def test_a_models_own_exclusions_add_to_those_at_the_top(run):
    champion = run(TOP + "models: {m: {kind: logistic, exclude: z}}")
    assert {variable.name for variable in champion.stored.inputs} == {"x", "g", "flag"}


def test_a_metric_that_the_target_cannot_have_is_refused_before_fitting(run):
    with pytest.raises(sqlmine.OptionError, match="will have no rmse"):
        run(RIVALS + "  late: {kind: logistic, max_iterations: 1}\nmetric: rmse")
