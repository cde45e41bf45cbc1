"""The training distribution of a model's score and inputs. It is stored, since the fitted data may not last."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlmine.assess.scored import assessment_weight
from sqlmine.core.frame import Frame, Role
from sqlmine.core.plan import Plan, select_from
from sqlmine.core.results import result
from sqlmine.core.scoring import read_frame
from sqlmine.core.spec import Fitted, Scores
from sqlmine.core.summary import glimpse, totals
from sqlmine.core.variables import SCORE, Variable, raw
from sqlmine.sqlgen import Expr, named, sql, statement

_SAMPLE_ROWS = 5000  # which puts an error of about 0.002 in a PSI
_NUMBER_BINS, _LEVEL_BINS = 10, 20


@result("baseline")
class Bin(NamedTuple):
    """What `monitor` compares with: bins of numbers up to `upper`, levels, all other levels, and gaps."""

    input: str
    kind: str  # number, level, other or missing
    upper: float | None
    level: str | None
    share: float


def watched(scores: Scores, variables: Sequence[Variable], columns: Mapping[str, Expr]) -> list[tuple[Variable, Expr]]:
    """The score, if the model has a main one, and each input."""
    main = scores.probabilities[0] if scores.probabilities else scores.prediction
    pairs = [] if main is None else [(Variable(name=SCORE, level="interval", storage="number"), main)]
    if "cluster" in scores.extras:
        cluster = sql("CAST($cluster AS VARCHAR)", cluster=scores.extras["cluster"])
        pairs = [(Variable(name=SCORE, level="nominal", storage="text"), cluster)]
    return pairs + [(variable, columns[variable.name]) for variable in variables if variable.storage != "time"]


def baseline(fitted: Fitted, frame: Frame, scored: Expr | None = None) -> list[Bin]:
    """Weighted by the priors, so it describes the population that will be scored. `scored` spares scoring again."""
    few, share = (frame, 1.0) if frame.whole else glimpse(frame, fitted.inputs)  # a lag needs every row
    plan, weight = Plan(), assessment_weight(few.under(frame.policy))
    columns = read_frame(plan, few, fitted.inputs)
    variables = [variable for variable in (*frame.inputs, *frame.carried) if variable.name in columns]
    pairs = watched(Scores() if scored else fitted.score(plan, columns), variables, columns)
    outputs, count = {**_lists(pairs), "weight": plan.read("weight", weight)}, totals(frame).rows * share
    sample = few.glimpsed(_SAMPLE_ROWS / count) if count > 2 * _SAMPLE_ROWS else None
    rows = plan.query(few.relation, outputs, few.filter(Role.TRAIN, sample))
    return [*(_of_scores(frame, scored) if scored else ()), *_bins(frame, pairs, rows)]


def _of_scores(frame: Frame, scored: Expr) -> list[Bin]:
    pairs = watched(Scores(prediction=raw("score")), [], {})
    cells = statement("monitor/score_cells", scored=scored, train=int(Role.TRAIN))
    return _bins(frame, pairs, select_from(cells, named({**_lists(pairs), "weight": raw("weight")})))


def _lists(pairs: Sequence[tuple[Variable, Expr]]) -> dict[str, Expr]:
    return {
        "numbers": sql("CAST([$all] AS DOUBLE[])", all=[x if v.is_interval else None for v, x in pairs]),
        "levels": sql("CAST([$all] AS VARCHAR[])", all=[None if v.is_interval else x for v, x in pairs]),
    }


def _bins(frame: Frame, pairs: Sequence[tuple[Variable, Expr]], rows: Expr) -> list[Bin]:
    query = statement("monitor/baseline", rows=rows, count=len(pairs), bins=_NUMBER_BINS, levels=_LEVEL_BINS)
    return [Bin(pairs[at][0].name, *figures) for at, *figures in (frame.engine.rows(query) if pairs else ())]
