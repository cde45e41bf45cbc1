"""Each feature through each interface, beside its best peer, on tables of every awkward shape.

A line gives seconds: of the command line, Python and `dbt build` for a fit; of the peer's fit; then of scoring by
the view and by the peer. All of it takes hours: name the jobs and shapes that you want.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
from dbt_build import dbt_fit
from harness import CACHE, CLASSES, NUMBERS, TARGETS, customers, sqlmine, timed

_WIDE = ", ".join(
    f"{x} + (hash(id, {k}, '{x}') % 1000) / 250 AS x{40 * k + at}" for k in range(1, 25) for at, x in enumerate(NUMBERS)
)
# The simulated rows that it starts from, and how `customers` is made of them.
SHAPES = {
    "small": (1000, "TABLE customers AS FROM base.customers"),
    "usual": (2_000_000, None),
    "large": (20_000_000, None),
    "wide": (50_000, f"TABLE customers AS SELECT * EXCLUDE ({', '.join(CLASSES)}), {_WIDE} FROM base.customers"),
    "levels": (500_000, "TABLE customers AS SELECT * REPLACE ('group ' || hash(id) % 10000 AS c0) FROM base.customers"),
    "rare": (
        1_000_000,
        "TABLE customers AS SELECT * REPLACE (responded * (hash(id) % 100 = 0)::INT AS responded) FROM base.customers",
    ),
    "sorted": (1_000_000, "TABLE customers AS FROM base.customers ORDER BY responded, spend"),
    "repeated": (
        2_000_000,
        f"TABLE customers AS SELECT id, c1, c3, c5, c7, round(x3) AS x3, {', '.join(TARGETS)} FROM base.customers",
    ),
    "parquet": (1_000_000, "VIEW customers AS FROM '{parquet}'"),
    "join": (
        1_000_000,
        """TABLE amounts AS SELECT id, COLUMNS('^x') FROM base.customers;
        CREATE TABLE people AS SELECT COLUMNS('^[^x]') FROM base.customers ORDER BY hash(id);
        CREATE VIEW customers AS FROM amounts JOIN people USING (id)""",
    ),
}
BINARY = {"target": "responded"}
# The kind, its options, and the score that the view is asked for.
JOBS = {
    "logistic": ("logistic", BINARY, "probability"),
    "linear": ("linear", {"target": "spend"}, "prediction"),
    "tree": ("tree", BINARY | {"split": "gini", "subtree": "largest"}, "probability"),
    **{kind: (kind, BINARY, "probability") for kind in ("gradient-boosting", "forest", "naive-bayes", "svm")},
    **{kind: (kind, BINARY, "probability") for kind in ("perceptron", "network", "bagging", "boosting")},
    "kmeans": ("kmeans", {"clusters": 8}, "cluster"),
    "mixture": ("mixture", {"clusters": 4}, "cluster"),
    "pca": ("pca", {"components": 5}, "pc1"),
    "steps": ("logistic", BINARY | {"prepare": {"kind": "transform", "method": "z-score"}}, "probability"),
    "profile": None,
}
INTERFACES = ("cli", "python", "dbt", "peer")
PEER_BYTES = 20 << 30


def table_of(shape: str) -> Path:
    rows, definition = SHAPES[shape]
    path, parquet = CACHE / f"{shape}.duckdb", CACHE / f"{shape}.parquet"
    if definition is None:
        return customers(rows)
    if not path.exists():
        with duckdb.connect(draft := CACHE / "draft.duckdb") as con:
            con.execute(f"ATTACH '{customers(rows)}' AS base (READ_ONLY)")
            if shape == "parquet":
                con.table("base.customers").write_parquet(str(parquet))
            con.execute(f"CREATE {definition.format(parquet=parquet)}")
        draft.replace(path)
    return path


def commands(job: str, shape: str, database: Path, asked: argparse.Namespace) -> dict[str, list[object]]:
    data = CACHE / "parquet.parquet" if shape == "parquet" else "customers"
    limits = {"memory_limit": asked.memory_limit}
    if JOBS[job] is None:
        words, options, call = ["profile", data], {}, f"profile({str(data)!r})"
    else:
        kind, own, _ = JOBS[job]
        unused = ",".join(name for name in TARGETS if name != own.get("target"))
        options = {"key": "id", "partition": asked.partition, "exclude": unused, **own}
        words, call = ["fit", kind, data, "--name=m"], f"fit({kind!r}, {str(data)!r}, name='m', **{options})"
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (options | limits).items() if value]
    return {
        "cli": sqlmine(*words, *flags, "--db", database),
        "python": [
            sys.executable,
            "-Wignore",
            "-c",
            f"import sqlmine; sqlmine.connect({str(database)!r}, **{limits}).{call}",
        ],
        "dbt": JOBS[job] and dbt_fit(database, {"kind": JOBS[job][0], **options}),
        "peer": [sys.executable, Path(__file__).with_name("shape_peers.py"), job, database],
    }


def measure(job: str, shape: str, asked: argparse.Namespace) -> str:
    cells = {}
    for interface in asked.through:
        with tempfile.TemporaryDirectory() as folder:
            database = Path(shutil.copy(table_of(shape), Path(folder, "race.duckdb")))
            if not (command := commands(job, shape, database, asked)[interface]):
                continue
            if not (run := _run(command, asked.most_seconds)):
                cells[interface] = "stopped"
                continue
            seconds, memory, last = run
            cells[interface] = f"{seconds:.1f} ({memory:.1f} GB)"
            if JOBS[job] and interface == "peer":
                cells["peer scores"] = last
            elif JOBS[job] and interface == "cli":
                query = sqlmine("query", f"SELECT sum({JOBS[job][2]}) FROM m_scored", "--db", database)
                cells["view"] = f"{run[0]:.1f}" if (run := _run(query, asked.most_seconds)) else "stopped"
    return "  ".join(f"{name} {cell}" for name, cell in cells.items())


def _run(command: list[object], most_seconds: int) -> tuple[float, float, str] | None:
    try:
        return timed(["timeout", most_seconds, *command], preexec_fn=_capped, stderr=subprocess.DEVNULL)
    except subprocess.CalledProcessError:
        return None


def _capped() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (PEER_BYTES, PEER_BYTES))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--memory-limit", help="sqlmine's, but not in dbt")
    parser.add_argument("--partition", default="none", help="sqlmine's; the peers hold no rows out")
    parser.add_argument("--most-seconds", type=int, default=600, help="after which a process is stopped")
    asked = parser.parse_args()
    for shape in asked.shapes:
        for job in asked.jobs:
            print(f"{shape:9} {job:18} {measure(job, shape, asked)}", flush=True)
