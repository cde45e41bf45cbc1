-- Inputs: $scored (role, score, weight); $train.
-- One row for each cell of a fine, even grid that training scores fall in: its greatest score, and their weight.
-- Where skew or an outlier crowds a cell, each of its scores has a row.
WITH span AS (
    SELECT min(score) AS low, 32000 / greatest(max(score) - min(score), 1e-100) AS scale FROM $scored AS scored
),
celled AS NOT MATERIALIZED (
    SELECT score, weight, CAST(floor((score - low) * scale) AS SMALLINT) AS cell
    FROM $scored AS scored, span
    WHERE role = $train
),
cells AS (
    SELECT cell, max(score) AS score, sum(weight) AS weight,
        min(score) < max(score) AND sum(weight) > sum(sum(weight)) OVER () / 100 AS is_crowded
    FROM celled
    GROUP BY cell
),
opened AS (
    SELECT cell FROM cells WHERE is_crowded
)
SELECT score, weight FROM cells WHERE NOT is_crowded
UNION ALL
SELECT score, weight FROM celled SEMI JOIN opened USING (cell)
