-- For the local DuckDB. Inputs: $path, a file that PostgreSQL's COPY wrote; $fields, a struct of its columns' types.
-- One row for each that was copied. Only a bare NULL is missing: COPY quotes that word where it is text.
SELECT *
FROM read_csv(
    $path, columns = $fields, auto_detect = FALSE, header = FALSE, nullstr = 'NULL', allow_quoted_nulls = FALSE,
    escape = '"', new_line = '\n', max_line_size = 100000000
)
