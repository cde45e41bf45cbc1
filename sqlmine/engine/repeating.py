"""SQL that is run many times, with other tables and constants."""

import re
from collections.abc import Callable
from functools import cache

from sqlmine.engine.base import Engine
from sqlmine.sqlgen import Expr, sql, table, verbatim


def repeated(engine: Engine, build: Callable[..., Expr]) -> Callable[..., Expr]:
    """As `build`, which takes relations and lists by name, but rendered once.

    On a small table, building and rendering a level's statements would add half again. A server translates the tree.
    """
    if not engine.is_embedded:
        return build

    @cache
    def pieces(*names: str) -> list[str]:
        return re.split('"\0(.*?)\0"', engine.native(build(**{name: table(f"\0{name}\0") for name in names})))

    def filled(**values: Expr) -> Expr:
        texts = {name: engine.native(sql("$value", value=value)) for name, value in values.items()}
        return verbatim("".join(texts[piece] if at % 2 else piece for at, piece in enumerate(pieces(*values))))

    return filled
