-- Inputs: $rows (level, x, weight); $most.
-- One row for each level that has an x, up to $most. The figures are NULL for a single case.
WITH _sqlmine_means AS (
    SELECT level AS own, sum(weight * x) / sum(weight) AS mean, sum(weight) AS n
    FROM $rows AS observed
    WHERE x IS NOT NULL
    GROUP BY level
),
squares AS (
    SELECT level, CASE WHEN n > 1 THEN sum(weight * (x - mean) * (x - mean)) / (n - 1) END AS variance
    FROM $rows AS observed JOIN _sqlmine_means ON level IS NOT DISTINCT FROM own
    GROUP BY level, n
)
SELECT level, variance, sqrt(variance) AS stddev
FROM squares
LIMIT $most
