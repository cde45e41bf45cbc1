"""Rules in plain words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from sqlmine.models.tree.inputs import Input
from sqlmine.models.tree.nodes import Rule, Split

_Span = tuple[float, float]
_ALL: _Span = (float("-inf"), float("inf"))


@dataclass(frozen=True)
class _Condition:
    """What an input may be, for a row to get somewhere."""

    spans: tuple[_Span, ...]
    levels: tuple[str, ...]
    missing: bool
    by_surrogate: bool  # missing rows get there only if another input sends them

    def and_also(self, other: "_Condition") -> "_Condition":
        overlaps = ((max(a, c), min(b, d)) for a, b in self.spans for c, d in other.spans)
        return _Condition(
            tuple((low, high) for low, high in overlaps if low < high),
            tuple(level for level in self.levels if level in other.levels),
            self.missing and other.missing,
            self.by_surrogate or other.by_surrogate,
        )


class Wording:
    """Gaps are mentioned only for inputs that had some in training."""

    def __init__(self, inputs: Sequence[Input], digits: int) -> None:
        self._inputs, self._digits = {one.name: one for one in inputs}, digits

    def path(self, steps: Iterable[tuple[Split, int]]) -> str:
        """The conditions of these branches, merged into one for each input."""
        merged: dict[str, _Condition] = {}
        for split, branch in steps:
            name, new = split.rule.input, self._condition(split, branch)
            merged[name] = merged.get(name, new).and_also(new)
        texts = [self._text(self._inputs[name], condition) for name, condition in merged.items()]
        return " and ".join(f"({text})" if " or " in text and len(texts) > 1 else text for text in texts) or "all rows"

    def branches(self, split: Split) -> str:
        return " | ".join(self.path([(split, branch)]) for branch in range(split.branches))

    def surrogate(self, rule: Rule, branches: int) -> str:
        one = self._inputs[rule.input]
        own = (_Condition(self._spans(rule, at), self._levels(rule, at), False, False) for at in range(branches))
        return " | ".join(self._text(one, condition) for condition in own)

    def _condition(self, split: Split, branch: int) -> _Condition:
        rule, takes_rest = split.rule, branch == split.missing or bool(split.surrogates)
        levels = self._levels(rule, branch, with_unlisted=branch == split.missing and not split.surrogates)
        return _Condition(self._spans(rule, branch), levels, takes_rest, bool(split.surrogates))

    def _levels(self, rule: Rule, branch: int, with_unlisted: bool = False) -> tuple[str, ...]:
        taken = dict(zip(rule.levels, rule.branches, strict=False))
        return tuple(
            x for x in self._inputs[rule.input].levels if taken.get(x, branch if with_unlisted else -1) == branch
        )

    def _spans(self, rule: Rule, branch: int) -> tuple[_Span, ...]:
        if rule.levels:
            return ()
        ends = [_ALL[0], *map(self._rounded, rule.cuts, rule.margins), _ALL[1]]
        return tuple((ends[at], ends[at + 1]) for at, own in enumerate(rule.branches) if own == branch)

    def _rounded(self, cut: float, margin: float) -> float:
        """Never so far that a training row would change sides."""
        shorter = (float(f"{cut:.{digits}g}") for digits in range(self._digits, 17))
        return next((short for short in shorter if abs(short - cut) < margin * 0.999), cut)

    def _text(self, one: Input, condition: _Condition) -> str:
        had_gaps, name = one.encoding.had_gaps, one.name
        parts = [_span_text(name, span) for span in condition.spans] + _levels_text(one, condition.levels)
        if not condition.missing or (parts and not had_gaps):
            return " or ".join(parts) or "never"
        gap = "missing, by surrogate" if condition.by_surrogate else "missing"
        return " or ".join([*parts, gap]) if parts else f"{name} is {gap}"


def _span_text(name: str, span: _Span) -> str:
    low, high = map(_number, span)
    if span == _ALL:
        return f"{name} is present"
    if span[0] == _ALL[0]:
        return f"{name} < {high}"
    return f"{name} >= {low}" if span[1] == _ALL[1] else f"{low} <= {name} < {high}"


def _levels_text(one: Input, levels: Sequence[str]) -> list[str]:
    others = [level for level in one.levels if level not in levels]
    if not levels:
        return []
    if not others and len(levels) > 1:
        return [f"{one.name} is present"]
    if len(levels) > max(len(others), 5):
        return [f"{one.name} is none of {', '.join(map(_level, others))}"]
    *some, last = map(_level, levels)
    return [f"{one.name} is {', '.join(some)} or {last}" if some else f"{one.name} is {last}"]


def _level(level: str) -> str:
    """Quoted only where it could be misread."""
    misleads = level != level.strip() or "," in level or {"or", "and", "missing", "present"} & set(level.split())
    return repr(level) if misleads or not level else level


def _number(value: float) -> str:
    plain = 1e-6 <= abs(value) < 1e16 or not value
    return f"{Decimal(repr(value)).normalize():f}" if plain else repr(value)
