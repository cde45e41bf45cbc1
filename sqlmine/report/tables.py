"""The tables of a report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlmine.charts.look import percent, short
from sqlmine.core.results import VIEWS, Record
from sqlmine.explore.profile import Profile
from sqlmine.report.subject import ROLES, Subject

OF_QUALITY = ("sensitivity", "policy")
OF_MODEL = ("preparation", "coefficients", "rules", "step_rules", "clusters", "loadings", "members")
# Drawn or told elsewhere on the page, or of use only to programs.
_NOT_LISTED = ("metrics", "roc", "profit_by_depth", "profit_by_cutoff", "nodes", "step_nodes", "dendrogram", "baseline")
_MEASURES = {
    "profit": "Profit is the mean for a row.",
    "loss": "Loss is the mean for a row.",
    "ase": "That is the average squared error.",
    "log_loss": "Log loss is the error of the probabilities.",
}
_MOST_ROWS = 200
_MOST_STANDINGS = 6
_LEVELS_SHOWN = 4


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    records: Sequence[Record]

    def __bool__(self) -> bool:
        return bool(self.records)

    @property
    def columns(self) -> dict[str, bool]:
        """Those that hold anything, and whether each holds numbers."""
        values = {name: [row[name] for row in self.records if row[name] is not None] for name in self.records[0]}
        return {name: type(own[0]) in (int, float) for name, own in values.items() if any(x is not False for x in own)}


def cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" * value
    if isinstance(value, float):
        return short(value, 4)
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def results(subject: Subject, names: Iterable[str]) -> list[Table]:
    return [_result(subject, name) for name in names if subject.rows(name)]


def other_results(subject: Subject) -> list[Table]:
    return results(subject, sorted(subject.results.keys() - {*OF_QUALITY, *OF_MODEL, *_NOT_LISTED}))


def _result(subject: Subject, name: str) -> Table:
    rows = subject.rows(name)
    command = f"sqlmine show {subject.version.label} {name}"
    cut = f" The first {_MOST_ROWS} of {len(rows):,} rows; “{command}” has more." * (len(rows) > _MOST_ROWS)
    return Table(name.replace("_", " ").capitalize(), VIEWS[name].description.replace("`", "") + cut, rows[:_MOST_ROWS])


def standings(subject: Subject) -> Table | None:
    rows = subject.rows("comparison")
    if len(deciding := [row for row in rows if row["decides"]]) < 2:
        return None
    figures = {(row["rank"], row["data_role"]): row["value"] for row in rows}
    roles = dict.fromkeys((*subject.roles, deciding[0]["data_role"]))
    records = [
        {"model": row["rival"], "kind": row["kind"]}
        | {ROLES.get(role, role): figures.get((row["rank"], role)) for role in roles}
        for row in deciding[:_MOST_STANDINGS]
    ]
    some = f" The best {len(records)} of {len(deciding)} are listed." * (len(records) < len(deciding))
    return Table(
        "Why the champion won", f"{deciding[0]['reason']} {_MEASURES.get(rows[0]['metric'], '')}{some}", records
    )


def metrics(subject: Subject) -> Table:
    rows = subject.rows("metrics")
    figures = {(row["metric"], row["data_role"]): row["value"] for row in rows}
    roles = dict.fromkeys(row["data_role"] for row in rows)
    records = [
        {"metric": name} | {ROLES.get(role, role): figures.get((name, role)) for role in roles}
        for name in dict.fromkeys(row["metric"] for row in rows)
    ]
    return Table("Metrics", VIEWS["metrics"].description, records)


def profile_tables(found: Profile) -> list[Table]:
    numbers, classes = [], []
    for column in found.columns:
        start: Record = {"column": column.column, "missing": column.missing}
        if column.mean is not None:
            numbers.append(start | {x: getattr(column, x) for x in ("mean", "sd", "min", "q1", "median", "q3", "max")})
        else:
            levels = [f"{x.level} ({percent(x.share)})" for x in found.levels if x.column == column.column]
            classes.append(start | {"levels": column.levels, "most frequent": ", ".join(levels[:_LEVELS_SHOWN])})
    return [table for table in (Table("Numbers", "", numbers), Table("Classes", "", classes)) if table]
