-- Inputs: $rows (x, weight) and their $input; $total, the aggregate that gives a value's weight.
-- One row an input: the most frequent value, or the least of several.
WITH totals AS (
    SELECT $input AS input, x, $total AS total FROM $rows AS observed WHERE x IS NOT NULL GROUP BY ALL
),
largest AS (
    SELECT input, max(total) AS total FROM totals GROUP BY input
)
SELECT input, min(x) FROM totals JOIN largest USING (input, total) GROUP BY input
