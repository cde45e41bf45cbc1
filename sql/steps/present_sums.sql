-- Inputs: $rows (s, weight) and their $input; $sums, of s.
-- One row an input.
SELECT $input AS input, $sums FROM $rows AS scaled WHERE s IS NOT NULL GROUP BY ALL
