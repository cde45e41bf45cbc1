-- Inputs: $coded; $routes (key, the figures), row for row beside it; $bins, some of the coded columns, narrowed.
-- One row for each row that has a key.
SELECT routes.*, $bins FROM $coded AS coded POSITIONAL JOIN $routes AS routes WHERE key IS NOT NULL
