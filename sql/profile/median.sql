-- Inputs: $rows (x, weight, low, high, below, half) and their $input. Low and high are a guess at its median, below is
-- the weight under the guess, and half is half the weight of the rows with an x.
-- One row for each input whose median lies within the guess: the weighted median. Otherwise NULL, or no row.
WITH near AS (
    SELECT $input AS input, x, weight, below, half
    FROM $rows AS observed
    WHERE x BETWEEN low AND high AND below < half * (1 - 1e-12)
),
inside AS (
    SELECT *, below + sum(weight) OVER (PARTITION BY input ORDER BY x ROWS UNBOUNDED PRECEDING) AS running FROM near
)
-- The margin absorbs the rounding of fractional weights when the middle falls between two values.
SELECT
    input,
    min(CASE WHEN running >= half * (1 - 1e-12) THEN x END) / 2
        + min(CASE WHEN running > half * (1 + 1e-12) THEN x END) / 2
FROM inside
GROUP BY input
