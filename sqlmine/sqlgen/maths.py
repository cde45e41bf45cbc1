"""Functions that neither overflow nor turn NULL into a number, on any engine."""

from collections.abc import Sequence

from sqlglot.expressions import Expr

from sqlmine.sqlgen.binder import sql
from sqlmine.sqlgen.nodes import Value, case, literal

# Hart's rational approximation of the normal tail (Computer Approximations, 1968), highest power first.
_HART_NUMERATOR = (
    3.52624965998911e-02, 0.700383064443688, 6.37396220353165, 33.912866078383,
    112.079291497871, 221.213596169931, 220.206867912376,
)  # fmt: skip
_HART_DENOMINATOR = (
    8.83883476483184e-02, 1.75566716318264, 16.064177579207, 86.7807322029461,
    296.564248779674, 637.333633378831, 793.826512519948, 440.413735824752,
)  # fmt: skip


def bounded_exp(x: Expr) -> Expr:
    """exp(x): exactly 0 where it would underflow, and level where it would overflow."""
    return sql("CASE WHEN $x < -700 THEN 0e0 WHEN $x > 700 THEN exp(700e0) ELSE exp($x) END", x=x)


def logistic(x: Expr) -> Expr:
    return sql("CASE WHEN $x < -700 THEN 0e0 WHEN $x > 700 THEN 1e0 ELSE 1 / (1 + exp(-$x)) END", x=x)


def gumbel_cdf(x: Expr) -> Expr:
    """1 - exp(-exp(x)), by its series where the subtraction would lose every digit."""
    return sql(
        """CASE WHEN $x < -700 THEN 0e0 WHEN $x < -36 THEN exp($x) WHEN $x < -12 THEN exp($x) * (1 - exp($x) / 2)
           WHEN $x > 4 THEN 1e0 ELSE 1 - exp(-exp($x)) END""",
        x=x,
    )


def log1p(x: Expr) -> Expr:
    """ln(1 + x), corrected for the rounding of the sum."""
    return sql("CASE WHEN 1 + $x = 1 THEN $x ELSE ln(1 + $x) * $x / ((1 + $x) - 1) END", x=x)


def expm1(x: Expr) -> Expr:
    """exp(x) - 1, by its series where the subtraction would lose digits."""
    series = polynomial(x, [1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0])
    template = "CASE WHEN abs($x) < 1e-30 THEN $x WHEN abs($x) < 5e-3 THEN $x * $series ELSE $exp - 1 END"
    return sql(template, x=x, series=series, exp=bounded_exp(x))


def normal_tail(z: Expr) -> Expr:
    """P(Z > z) for z >= 0, to 1e-15. No engine here has erf."""
    return sql(
        """CASE WHEN $z > 37 THEN 0e0
           WHEN $z < 7.07106781186547e0 THEN exp(-0.5e0 * $z * $z) * $numerator / $denominator
           ELSE exp(-0.5e0 * $z * $z) / $fraction / 2.506628274631e0 END""",
        z=z,
        **_hart(z),
    )


def log_normal_tail(z: Expr) -> Expr:
    ratio = "CASE WHEN $z < 7.07106781186547e0 THEN $numerator / $denominator ELSE 1 / $fraction / 2.506628274631e0 END"
    return sql("ln($ratio) - 0.5e0 * $z * $z", z=z, ratio=sql(ratio, z=z, **_hart(z)))


def _hart(z: Expr) -> dict[str, Expr]:
    return {
        "numerator": polynomial(z, _HART_NUMERATOR),
        "denominator": polynomial(z, _HART_DENOMINATOR),
        "fraction": sql("$z + 1 / ($z + 2 / ($z + 3 / ($z + 4 / ($z + 0.65e0))))", z=z),
    }


def polynomial(x: Expr, coefficients: Sequence[float]) -> Expr:
    """Horner's rule, from the highest power down."""
    value = literal(coefficients[0])
    for coefficient in coefficients[1:]:
        value = sql("$value * $x + $coefficient", value=value, x=x, coefficient=coefficient)
    return value


def binned(x: Expr, cuts: Sequence[float], results: Sequence[Value], *, holds_high: bool = False) -> Expr:
    """The result of the interval that `x` is in, by halving. A cut opens an interval, or else closes one."""
    below = "$x <= $cut" if holds_high else "$x < $cut"

    def search(first: int, end: int) -> Expr:
        if (middle := (first + end) // 2) == first:
            return literal(results[first])
        return case([(sql(below, x=x, cut=cuts[middle - 1]), search(first, middle))], search(middle, end))

    return case([(sql("$x IS NOT NULL", x=x), search(0, len(results)))])
