-- Inputs: $scored (role, score, weight); $train.
-- One row for each cell of a fine, even grid that training scores fall in: its greatest score, and their weight.
WITH span AS (
    SELECT min(score) AS low, 32000 / greatest(max(score) - min(score), 1e-100) AS scale FROM $scored AS scored
)
SELECT max(score) AS score, sum(weight) AS weight
FROM $scored AS scored, span
WHERE role = $train
GROUP BY CAST(floor((score - low) * scale) AS SMALLINT)
