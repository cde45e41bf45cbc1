-- Inputs: $rows (place, role), where place counts the rows of a table from 0.
-- One row for each block of 32 rows, with two bits of its word for each one's role.
SELECT place >> 5 AS block, bit_or(CAST(role AS UBIGINT) << CAST(2 * (place & 31) AS UBIGINT)) AS word
FROM $rows AS observed
GROUP BY block
