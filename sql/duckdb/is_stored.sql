-- Inputs: none.
-- One row: whether the current database is a DuckDB file.
SELECT type = 'duckdb' AND path IS NOT NULL FROM duckdb_databases() WHERE database_name = current_database()
