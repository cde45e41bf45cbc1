-- Inputs: $rows, the coarse series; $time; $keys, a row's period and series.
-- At most one row, for the earliest period that has several: their number, and their first time.
SELECT count(*), CAST(min($time) AS VARCHAR)
FROM $rows AS coarse
WHERE $time IS NOT NULL
GROUP BY $keys
HAVING count(*) > 1
ORDER BY 2
LIMIT 1
