"""How often a bootstrap sample holds a row."""

import math
from itertools import accumulate

from sqlmine.sqlgen import Expr, case, sql

_POISSON = list(accumulate(math.exp(-1) / math.factorial(count) for count in range(12)))


def copies(frequency: Expr, chance: Expr) -> Expr:
    """A Poisson count with mean 1, from a uniform `chance`.

    A frequency counts as that many rows: what is drawn of it has the mean and variance of their separate draws.
    """
    arms = ((sql("$chance < $below", chance=chance, below=below), count) for count, below in enumerate(_POISSON))
    return sql("$n + least($n, sqrt($n)) * ($times - 1)", n=frequency, times=case(arms, len(_POISSON)))
