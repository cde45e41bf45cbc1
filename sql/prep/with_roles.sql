-- Inputs: $rows, a table; $words, of its rows (see role_words.sql).
-- Each row, with its role in the column $role.
SELECT observed.*, CAST((words.word >> CAST(2 * (observed.rowid & 31) AS UBIGINT)) & 3 AS TINYINT) AS $role
FROM $rows AS observed JOIN $words AS words ON observed.rowid >> 5 = words.block
