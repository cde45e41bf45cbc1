-- Inputs: $fine and $coarse, the series; $keys, a fine row's period and series; $periods, those keys and an
-- aggregate of each fine value, named; $values, those aggregates under their own names; $same, the join's condition.
-- One row for each of $coarse, followed by the values of the fine rows in its period.
SELECT coarse.*, $values
FROM $coarse AS coarse
LEFT JOIN (SELECT $periods FROM $fine AS fine GROUP BY $keys) AS periods ON $same
