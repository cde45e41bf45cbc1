-- Inputs: $coded; $salts, one for each of the $trees; $uniform, from a row's draw and a salt; $share, of the rows that
-- a tree may draw; $copies, of a coded row, from `chance`.
-- One row for each tree and row in its bootstrap sample.
WITH chances AS (
    SELECT *, $uniform / $share AS chance
    FROM $coded AS coded, (SELECT unnest($salts) AS salt, unnest(range(1, $trees + 1)) AS tree) AS trees
),
counts AS (
    SELECT *, $copies AS drawn FROM chances WHERE chance < 1
)
SELECT * FROM counts WHERE drawn > 0
