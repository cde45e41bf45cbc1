"""What a user's SELECT reads, as far as its text shows."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from sqlglot import Token, TokenType, tokenize
from sqlglot.errors import TokenError

from sqlmine.data.files import is_file
from sqlmine.engine import Engine
from sqlmine.sqlgen import Expr, literal, render

_STARTS_A_QUERY = re.compile(
    r"(\s|--[^\n]*\n|/\*.*?\*/|\()*(select|from|with|values|pivot|unpivot)(\s|[(*\"'])", re.IGNORECASE | re.DOTALL
)
_TEXT = re.compile(r"'((?:[^']|'')*)'")
_DATA_FILE = re.compile(r"\.(csv|tsv|txt|parquet|xlsx|jsonl?|gz|sas7bdat)$", re.IGNORECASE)
_CHANCE = re.compile(r"\b(using\s+sample|tablesample)\b|\b(random|uuid\w*|gen_random_uuid)\s*\(", re.IGNORECASE)
_BEFORE_TABLES = {TokenType.FROM, TokenType.JOIN, TokenType.PIVOT, TokenType.UNPIVOT, TokenType.SUMMARIZE}
_BEFORE_VALUES = {
    *(TokenType.SELECT, TokenType.VALUES, TokenType.ON, TokenType.WHERE),
    *(TokenType.GROUP_BY, TokenType.HAVING, TokenType.QUALIFY, TokenType.ORDER_BY),
}


def is_query(text: str) -> bool:
    return bool(_STARTS_A_QUERY.match(text)) and not is_file(text)


def is_named_like_a_file(text: str) -> bool:
    return bool(_DATA_FILE.search(text) or re.search(r"[/\\*]", text))


def anchored(query: str, folder: Path) -> str:
    """With its files in `folder` named by absolute paths, so that a view finds them from anywhere."""
    try:
        tokens = tokenize(query, "duckdb")
    except TokenError:  # the engine says what is wrong
        return query
    files = [
        token
        for token in tokens
        if token.token_type == TokenType.STRING and _DATA_FILE.search(token.text) and is_file(str(folder / token.text))
    ]
    read = [token for token in _in_from_clauses(tokens) if token in files]
    # Elsewhere a file's name is only text, unless it may be compared with a reader's column of paths.
    compares_paths = read and any(token.text.lower() == "filename" for token in tokens)
    for token in reversed(files if compares_paths else read):
        query = query[: token.start] + render(literal(str((folder / token.text).absolute()))) + query[token.end + 1 :]
    return query


def _in_from_clauses(tokens: list[Token]) -> Iterator[Token]:
    """Without the conditions of their joins, or the other clauses of their subqueries."""
    clauses, previous = [TokenType.SELECT], None  # the word that began the clause, at each depth of brackets
    for token in tokens:
        kind = token.token_type
        if kind == TokenType.L_PAREN:
            clauses.append(clauses[-1])
        elif kind == TokenType.R_PAREN:
            clauses = clauses[:-1] or clauses
        elif kind == TokenType.COMMA and clauses[-1] == TokenType.ON and clauses[-2:-1] != [TokenType.ON]:
            clauses[-1] = TokenType.JOIN  # another table follows the condition
        elif kind in _BEFORE_VALUES or (kind in _BEFORE_TABLES and previous != TokenType.DISTINCT):
            clauses[-1] = kind
        elif clauses[-1] in _BEFORE_TABLES:
            yield token
        previous = kind


def is_repeatable(engine: Engine, query: Expr) -> bool:
    """Whether a view of it would give the same rows later, in another connection too."""
    temporary = {found.name for found in engine.objects() if found.temporary}
    return not (_CHANCE.search(render(query)) or engine.tables_read(query) & temporary)


def reads_file(data: str, path: Path) -> bool:
    """Whether a path, a glob or a query names the file."""
    patterns = [data, *(text.replace("''", "'") for text in _TEXT.findall(data))]
    named = (
        Path(pattern).expanduser().resolve()
        for pattern in patterns
        if is_named_like_a_file(pattern) and len(pattern) < 1000
    )
    return any(path.resolve() == one or fnmatchcase(str(path.resolve()), str(one)) for one in named)
