-- Inputs: $rows (x, cell, weight) and their $input, with the cell of x on a uniform grid; $weight, summed.
-- One row for each input and occupied cell: its least and greatest value, and its weight.
SELECT $input AS input, cell, min(x), max(x), $weight
FROM $rows AS observed
GROUP BY ALL
HAVING min(x) IS NOT NULL
