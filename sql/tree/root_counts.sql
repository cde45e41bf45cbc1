-- Inputs: $weights (input, bin, s0), where the missing bin is -1; $counts (input, bin, s0...), of the rows that have
-- figures; $sums, s1... or 0.
-- One row for each input and bin of the root.
SELECT 0 AS node, weighed.input, CAST(nullif(weighed.bin, -1) AS DOUBLE) AS bin, CAST(weighed.s0 AS DOUBLE) AS s0, $sums
FROM $weights AS weighed (input, bin, s0)
LEFT JOIN $counts AS counts ON weighed.input = counts.input AND weighed.bin = coalesce(counts.bin, -1)
