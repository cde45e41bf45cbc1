-- Inputs: $rows (x, weight); $bins, the most that there may be.
-- One row for each bin of nearly equal weight: its least and greatest value, and its weight.
-- Few values have a bin each.
WITH distinct_values AS (
    SELECT x, sum(weight) AS weight FROM $rows AS observed WHERE x IS NOT NULL GROUP BY x
),
ranked AS (
    SELECT
        x,
        weight,
        count(*) OVER () AS different,
        (sum(weight) OVER (ORDER BY x ROWS UNBOUNDED PRECEDING) - weight / 2) / sum(weight) OVER () AS share
    FROM distinct_values
)
SELECT min(x), max(x), sum(weight)
FROM ranked
GROUP BY CASE WHEN different > $bins THEN least(floor($bins * share), $bins - 1) ELSE x END
