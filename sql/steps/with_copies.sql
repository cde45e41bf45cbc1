-- Inputs: $rows; $identity, of a row; $drawn (identity, copies), as copies.sql gives it.
-- One row for each of $rows, with the number of times that it counts, or NULL outside training.
SELECT _sqlmine_row.*, drawn.copies AS _sqlmine_copies
FROM $rows AS _sqlmine_row
LEFT JOIN $drawn AS drawn ON drawn.identity = $identity
