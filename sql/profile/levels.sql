-- Inputs: $rows (level, weight) and their $input; $most.
-- For each input, one row for NULL and for each of the most frequent levels, with the number of levels in all.
WITH totals AS (
    SELECT $input AS input, level, sum(weight) AS total FROM $rows AS observed GROUP BY ALL
),
ranked AS (
    SELECT
        *,
        count(level) OVER (PARTITION BY input) AS levels,
        row_number() OVER (PARTITION BY input ORDER BY level IS NULL DESC, total DESC, level) AS place
    FROM totals
)
SELECT input, level, total, levels FROM ranked WHERE place <= $most ORDER BY input, place
