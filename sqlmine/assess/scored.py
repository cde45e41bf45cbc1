"""Rows with their outcomes and scores, in the shape that every assessment query reads."""

from sqlmine.core.frame import Frame, Role
from sqlmine.core.plan import Plan
from sqlmine.core.scoring import first_largest, read_frame
from sqlmine.core.spec import Fitted, Scores
from sqlmine.core.summary import totals
from sqlmine.decide.formulas import costs_of, payoffs
from sqlmine.sqlgen import Expr, column, lookup, sql, total


def scored_rows(fitted: Fitted, frame: Frame, role: Role | None = None, *, may_merge: bool = False) -> Expr:
    """Columns role, weight, outcome and score; for a class target the last two concern the event.

    The weight includes the frame's priors. `fitted` must follow the frame's policy: see `under_policy`.
    With `may_merge`, the rows of a leaf that have the same class and role are one.
    """
    plan = Plan()
    weight = plan.read("weight", assessment_weight(frame))  # first, so that no input takes the name
    columns = read_frame(plan, frame, fitted.inputs)
    scores, actual = fitted.score(plan, columns), plan.read("actual", frame.outcome)
    outputs = {"role": plan.read("role", frame.role), "weight": weight}
    if scores.prediction is not None:
        outputs |= {"outcome": actual, "score": scores.prediction}
    else:
        outputs |= _class_columns(plan, scores, actual)
    if scores.choice is not None:
        policy = frame.policy
        each = payoffs(actual, [decision.payoffs for decision in policy.decisions], costs_of(policy, columns))
        each = [plan.define("payoffs", "payoff", payoff) for payoff in each]
        treated, left = (each[at] for at in policy.treatment())
        outputs |= {
            "choice": scores.choice,
            "profit": lookup(scores.choice, enumerate(each)),
            "expected": sql("$sign * $x", sign=policy.sign, x=scores.extras[f"expected_{policy.measure}"]),
            "best": sql("greatest($each)", each=each),
            "if_treated": treated,
            "if_left": left,
        }
    if "leaf" in scores.extras:
        outputs["leaf"] = scores.extras["leaf"]
        if may_merge and not (frame.target.is_interval or frame.policy.cost_columns):
            plan.merge_rows(after=outputs["leaf"])
    query = plan.query(frame.relation, outputs, frame.filter(role))
    return (
        query
        if all(frame.policy.priors or ())
        else sql("SELECT $all FROM $rows AS scored WHERE weight > 0", all=list(map(column, outputs)), rows=query)
    )


def assessment_weight(frame: Frame) -> Expr:
    """The frequency, times what gives each class its prior share within the row's role."""
    if frame.policy.priors is None:
        return frame.weight
    by_role = (
        (int(role), lookup(frame.outcome, enumerate(frame.policy.class_factors(totals(frame, role).class_weights))))
        for role in sorted(frame.roles)
    )
    return sql("$weight * $factor", weight=frame.weight, factor=lookup(frame.role, by_role))


def _class_columns(plan: Plan, scores: Scores, actual: Expr) -> dict[str, Expr]:
    shares = scores.probabilities
    own = plan.define("assessed", "own", lookup(actual, enumerate(shares)))
    squares = total(sql("$p * $p", p=p) for p in shares)
    return {
        "outcome": sql("CAST($actual = 0 AS TINYINT)", actual=actual),
        "score": shares[0],
        "actual": actual,  # the position of the level, as is `predicted`
        "predicted": first_largest(shares, range(len(shares))),
        "own": own,  # the probability given to the actual level
        "squared_error": sql("($squares - 2 * $own + 1) / $n", squares=squares, own=own, n=len(shares)),
    }
