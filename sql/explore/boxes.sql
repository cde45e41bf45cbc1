-- Inputs: $rows (part, x); $grain, the distance below which two outliers would be drawn as one.
-- One row a part: quartiles, Tukey's whiskers, and the outliers.
WITH _sqlmine_quartiles AS (
    SELECT part, quantile_cont(x, [0.25, 0.5, 0.75]) AS q FROM $rows AS observed GROUP BY part
),
marks AS (
    SELECT part, min(x) AS low, max(x) AS high,
        CASE WHEN x NOT BETWEEN q[1] - 1.5 * (q[3] - q[1]) AND q[3] + 1.5 * (q[3] - q[1]) THEN floor(x / $grain) END
            AS spot
    FROM $rows AS observed JOIN _sqlmine_quartiles USING (part)
    GROUP BY part, spot
)
SELECT part, q[1], q[2], q[3],
    least(min(low) FILTER (WHERE spot IS NULL), q[1]), greatest(max(high) FILTER (WHERE spot IS NULL), q[3]),
    list(CASE WHEN high > q[2] THEN high ELSE low END ORDER BY low) FILTER (WHERE spot IS NOT NULL)
FROM marks JOIN _sqlmine_quartiles USING (part)
GROUP BY part, q
ORDER BY part
