-- Inputs: `shared` (see routed.sql); $bin, the input at position $input; $summed.
-- One row for each key and bin. The narrow keys make the sums an array look-up.
SELECT $input AS input, CAST(key AS INTEGER) AS key, CAST($bin AS DOUBLE) AS bin, $summed
FROM shared
GROUP BY shared.key, $bin
