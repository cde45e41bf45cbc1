"""The score columns of an export: the model's own, chosen and named as the options ask."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sqlmine.core.plan import Plan
from sqlmine.core.scoring import distinct_names, probability_names
from sqlmine.core.variables import Variable, raw
from sqlmine.decide.decided import Decided
from sqlmine.decide.formulas import costs_of, payoffs
from sqlmine.errors import OptionError
from sqlmine.export.options import ColumnOptions
from sqlmine.sqlgen import Expr, any_of, case, lookup, sql
from sqlmine.sqlgen.dialects import DIALECTS
from sqlmine.store.version import Version

_LEAF_IDS = {"node": "_NODE_", "leaf": "_LEAF_"}
_SAS_WARNINGS = {"M": (": missing", ": not a usable number"), "U": (": unseen level",)}
_LARGEST_BIGINT = 2**63


class Output(NamedTuple):
    name: str | None  # None if only SAS has the column, or only sqlmine
    sas_name: str | None
    value: Expr
    description: str
    may_be_null: bool = False
    levels: tuple[str, ...] = ()  # all that a text column can hold


def score_plan(version: Version, options: ColumnOptions, dialect: str) -> tuple[Plan, dict[str, Output]]:
    """What the dialect allows in no name becomes an underscore."""
    plan, scores = version.plan(details=True)
    makers = (_predictions, _leaf_shares, _decisions) if version.predicts else ()
    predictions = [output for make in makers for output in make(version, scores)]
    notes = list(_notes(plan, scores))
    taken = {output.name for output in predictions + notes}
    outputs = [] if options.no_predictions else predictions
    outputs += [
        Output(name, _LEAF_IDS.get(name, name), value, f"The row's {name}.", may_be_null=name not in _LEAF_IDS)
        for name, value in scores.items()
        if name not in taken and not (options.no_leaf_ids and name in _LEAF_IDS)
    ]
    if options.residuals:
        outputs += (output._replace(may_be_null=True) for output in _residuals(version, plan, scores))
    if options.no_predictions and not outputs:
        raise OptionError(f"These options leave no score of {version.name!r} to export. Drop --no-predictions.")
    chosen = [(name, o) for o in outputs + notes if (name := o.sas_name if options.sas_names else o.name) is not None]
    names = distinct_names([re.sub(DIALECTS[dialect].forbidden_in_names, "_", name) for name, _ in chosen])
    return plan, {name: output for name, (_, output) in zip(names, chosen, strict=True)}


def values_of(outputs: dict[str, Output]) -> dict[str, Expr]:
    return {name: output.value for name, output in outputs.items()}


def variables_read(version: Version, options: ColumnOptions) -> list[Variable]:
    """The source's columns that the scores need."""
    variables = [*version.inputs, *[version.layout.target] * options.residuals]
    return list({variable.name: variable for variable in variables}.values())


def _predictions(version: Version, scores: dict[str, Expr]) -> Iterator[Output]:
    target, y = version.layout.target, version.layout.target.name
    if target.levels:
        level, text = scores["prediction"], f"The most probable level of {y}"
        yield Output("prediction", f"I_{y}", level, f"{text}.", levels=target.levels)
        yield Output(None, f"U_{y}", _in_own_type(target, level), f"{text}, in its own type.")
    else:
        yield Output("prediction", f"P_{y}", scores["prediction"], f"The predicted {y}.")
    if "log_prediction" in scores:
        yield Output("log_prediction", "log_prediction", scores["log_prediction"], "The same on the log scale.")
    if "probability" in scores:
        yield Output("probability", None, scores["probability"], f"The probability that {y} is {target.levels[0]}.")
    for name, each in zip(probability_names(target.levels), target.levels, strict=True):
        yield Output(name, f"P_{y}{each}", scores[name], f"The probability that {y} is {each}.")


def _leaf_shares(version: Version, scores: dict[str, Expr]) -> Iterator[Output]:
    """Taken out of `scores`: only SAS has these columns."""
    y = version.layout.target.name
    for letter, role in (("Q", "training"), ("V", "validation")):
        for at, level in enumerate(learned_levels(version)):
            if share := scores.pop(f"{role}_share_{at}", None):
                description = f"The share of {level} among the leaf's {role} rows."
                yield Output(None, f"{letter}_{y}{level}", share, description, may_be_null=letter == "V")


def learned_levels(version: Version) -> list[str]:
    """Those that no prior of 0 kept out of training. The priors themselves may have changed since."""
    fitted, levels = version.fitted, version.layout.target.levels
    return [level for at, level in enumerate(levels) if not isinstance(fitted, Decided) or fitted.shares[at]]


def _in_own_type(target: Variable, level: Expr) -> Expr:
    if target.storage == "boolean":
        return sql("$level = 'true'", level=level)
    if target.storage != "number":
        return level
    whole = all(text.lstrip("-").isdigit() and abs(int(text)) < _LARGEST_BIGINT for text in target.levels)
    return lookup(level, ((text, int(text) if whole else float(text)) for text in target.levels))


def _decisions(version: Version, scores: dict[str, Expr]) -> Iterator[Output]:
    policy, y = version.policy, version.layout.target.name
    if policy.decisions:
        names, costed = tuple(d.name for d in policy.decisions), bool(policy.cost_columns)
        expected, sas_name = f"expected_{policy.measure}", f"E{policy.measure[0].upper()}_{y}"
        yield Output("decision", f"D_{y}", scores["decision"], "The best decision.", costed, names)
        yield Output(expected, sas_name, scores[expected], f"The decision's expected {policy.measure}.", costed)


def _residuals(version: Version, plan: Plan, scores: dict[str, Expr]) -> Iterator[Output]:
    """NULL where the target is missing, or a level that the model does not know."""
    target, y = version.layout.target, version.layout.target.name
    if not version.predicts:
        raise OptionError(f"{version.name!r} predicts no target, so it has no residuals. Drop --residuals.")
    actual = plan.read("actual", target.read(raw(y)))
    if target.is_interval:
        residual = sql("$actual - $score", actual=actual, score=scores["prediction"])
        yield Output("residual", f"R_{y}", residual, f"The actual {y} less the predicted one.")
        return
    position = plan.define("outcomes", "outcome", lookup(actual, ((v, at) for at, v in enumerate(target.levels))))
    yield Output("actual", f"F_{y}", lookup(position, enumerate(target.levels)), f"The actual level of {y}.")
    for at, (level, name) in enumerate(zip(target.levels, probability_names(target.levels), strict=True)):
        indicator = "CASE WHEN $position = $at THEN 1e0 WHEN $position <> $at THEN 0e0 END"
        residual = sql(f"{indicator} - $p", position=position, at=at, p=scores[name])
        yield Output(f"r_{level}", f"R_{y}{level}", residual, f"1 if {y} is {level}, else 0, less its probability.")
    if version.policy.decisions:
        yield from _realised(version, plan, position, scores["decision"])


def _realised(version: Version, plan: Plan, actual: Expr, decision: Expr) -> Iterator[Output]:
    """What the decision yields for the actual level, and what the best one would."""
    policy, y = version.policy, version.layout.target.name
    costs = {v.name: plan.read(v.name, v.read(raw(v.name))) for v in version.inputs if v.name in policy.cost_columns}
    each = payoffs(actual, [d.payoffs for d in policy.decisions], costs_of(policy, costs))
    each = [plan.define("payoffs", "payoff", payoff) for payoff in each]
    realised = lookup(decision, zip((d.name for d in policy.decisions), each, strict=True))
    for name, letter, payoff in (("realised", "C", realised), ("best", "B", sql("greatest($each)", each=each))):
        yield Output(
            f"{name}_{policy.measure}",
            f"{letter}{policy.measure[0].upper()}_{y}",
            payoff if policy.sign > 0 else sql("0e0 - $payoff", payoff=payoff),
            f"The {name} {policy.measure}, given the actual level.",
        )


def _notes(plan: Plan, scores: dict[str, Expr]) -> Iterator[Output]:
    codes = []
    for code, endings in _SAS_WARNINGS.items():
        conditions = [when for text, found in plan.flags.items() if text.endswith(endings) for when in found]
        codes.append(case([(any_of(dict.fromkeys(conditions)), code)]))
    coded = sql("nullif(concat($codes), '')", codes=codes)
    yield Output("warnings", None, scores["warnings"], "Each input that was unseen or unusable.", may_be_null=True)
    yield Output(None, "_WARN_", coded, "M for a missing input, U for an unseen level.", may_be_null=True)
    yield Output("model_version", "model_version", scores["model_version"], "The version that scored the row.")
