-- Inputs: $parents and $siblings (node, input, bin, s0...); $nodes, theirs, and $heirs, for each the child that
-- was not counted; $negated, $sums and $summed, of s0...; $negligible, a weight that is mere rounding.
-- One row for each node, input and bin: the siblings', and what they leave of their parent's.
WITH siblings AS (
    SELECT * FROM $siblings AS counted
),
signed AS (
    SELECT node, input, bin, $sums FROM $parents AS parents
    UNION ALL
    SELECT node, input, bin, $negated FROM siblings
)
SELECT * FROM siblings
UNION ALL
SELECT heir, input, bin, $summed
FROM signed JOIN (SELECT unnest([$nodes]) AS node, unnest([$heirs]) AS heir) AS families USING (node)
GROUP BY heir, input, bin
HAVING sum(signed.s0) > $negligible
