-- Inputs: as counts_by_bin.sql, but for several $inputs with few $bins, which are counted together; $summed_again.
-- One row for each of those inputs, key and bin.
WITH joint AS (
    SELECT key, CAST([$bins] AS DOUBLE[]) AS bins, $summed FROM shared GROUP BY key, $bins
)
SELECT input, CAST(key AS INTEGER) AS key, bin, $summed_again
FROM (SELECT *, unnest([$inputs]) AS input, unnest(bins) AS bin FROM joint) AS apart
GROUP BY ALL
