-- Inputs: $rows (x, cell, weight) and their $input, where cell does not fall as x rises; $parts.
-- One row for each input and each x that is a quantile, with the number of whole parts at or below it.
-- Only the cells in which a part ends are sorted. The margin absorbs the rounding of weights.
-- The first stages have names that no table in $rows can have, since they would hide it.
WITH _sqlmine_weighed AS (
    SELECT $input AS input, cell, sum(weight) AS weight FROM $rows AS observed WHERE x IS NOT NULL GROUP BY ALL
),
_sqlmine_cells AS (
    SELECT
        *,
        sum(weight) OVER (PARTITION BY input ORDER BY cell ROWS UNBOUNDED PRECEDING) AS through,
        sum(weight) OVER (PARTITION BY input) / $parts AS unit
    FROM _sqlmine_weighed
),
_sqlmine_wanted AS (
    SELECT input, cell, unit, through - weight AS below
    FROM _sqlmine_cells
    WHERE floor(through / unit + 1e-9) > floor((through - weight) / unit + 1e-9)
),
candidates AS (
    SELECT
        input,
        x,
        (below + sum(sum(weight)) OVER (PARTITION BY input, cell ORDER BY x ROWS UNBOUNDED PRECEDING)) / unit AS reached
    FROM (SELECT $input AS input, x, cell, weight FROM $rows AS observed) AS numbered
    JOIN _sqlmine_wanted USING (input, cell)
    GROUP BY input, cell, below, unit, x
)
SELECT input, min(x), CAST(floor(reached + 1e-9) AS INTEGER) AS parts
FROM candidates
GROUP BY input, parts
