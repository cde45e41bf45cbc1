-- Inputs: $rows; $queries, a union of queries that each read `shared` once.
-- The rows of $queries. DuckDB streams $rows to all of them, and copies nothing.
WITH shared AS MATERIALIZED (
    SELECT * FROM $rows AS observed
)
SELECT * FROM $queries AS answers
