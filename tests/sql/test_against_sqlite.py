"""Random SQL must end with SQLite's answers, whether it reads tables, files or streams.

test_against_sqlite.py [FIRST_SEED [SEEDS]]
"""

import csv
import re
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from odd_sql import COLUMNS, TABLES, VIEW, OddSql, schema
from program import CQL

QUERIES_PER_SEED = 100
MARK = "select 'next' as mark"

Row = tuple[str, ...]


def cell(value: object) -> str:
    """Nine digits, as SQLite's sums of reals are not exact."""
    return "" if value in (None, "") else f"{float(str(value)) + 0.0:.9g}"


def run(statements: list[str]) -> subprocess.CompletedProcess[str]:
    script = "".join(f"{statement};\n" for statement in statements)
    return subprocess.run(
        [CQL, "-f", "/dev/stdin"],
        input=script,
        check=False,
        capture_output=True,
        text=True,
        timeout=120,
    )


def answers(setup: list[str], queries: list[str]) -> list[list[Row] | str]:
    """Each query's rows, or its error."""
    done = run([*setup, *(part for query in queries for part in (query, MARK))])
    if done.returncode and len(queries) == 1:
        return [f"status {done.returncode}: {done.stderr[:300]}"]
    if done.returncode:
        half = len(queries) // 2
        return answers(setup, queries[:half]) + answers(setup, queries[half:])
    tables = re.split(r"\nmark\nnext\n\n?", done.stdout)[:-1]
    return [
        [tuple(map(cell, row.split(","))) for row in t.splitlines()[1:]] for t in tables
    ]


def as_files(oracle: sqlite3.Connection, folder: Path, timed: bool) -> list[str]:
    """The same rows as streams. Timed, they come interleaved; otherwise, a file at a time."""
    for name in TABLES:
        rows = oracle.execute(f"select id, * from {name} order by id").fetchall()
        with open(folder / f"{name}.csv", "w", newline="") as file:
            header = ("_time" if timed else "unused", "id", *"abcrw")
            csv.writer(file).writerows([header, *rows])
    return [
        *(f"create stream {t}{COLUMNS} from '{folder}/{t}.csv'" for t in TABLES),
        VIEW,
    ]


def try_seed(seed: int, folder: Path, tally: Counter[str]) -> None:
    rng = Random(seed)
    setup = schema(rng)
    oracle = sqlite3.connect(":memory:")
    oracle.executescript(";".join(setup))
    if seed % 3:
        setup = as_files(oracle, folder, timed=seed % 3 == 2)
    expected: dict[str, list[Row]] = {}
    while len(expected) < QUERIES_PER_SEED:
        query = OddSql(rng).statement()
        try:
            expected[query] = [tuple(map(cell, row)) for row in oracle.execute(query)]
        except sqlite3.OperationalError:
            tally["not SQLite's"] += 1
    for (query, right), got in zip(
        expected.items(), answers(setup, list(expected)), strict=True
    ):
        ordered = re.search(r"order by [^)]*$", query)
        if got == right or (
            not ordered and not isinstance(got, str) and sorted(got) == sorted(right)
        ):
            tally["passed"] += 1
            tally["of them with rows"] += bool(right)
            continue
        tally["refused" if isinstance(got, str) else "wrong"] += 1
        shown = got if isinstance(got, str) else got[:8]
        print(f"seed {seed}: {query}\n  SQLite: {right[:8]}\n  cql:    {shown}")


def main() -> int:
    first, count = [*map(int, sys.argv[1:]), *(0, 15)[len(sys.argv) - 1 :]]
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            try_seed(seed, Path(folder), tally)
    print(", ".join(f"{n} {what}" for what, n in tally.most_common()))
    is_telling = tally["of them with rows"] > count * QUERIES_PER_SEED / 2
    return 0 if is_telling and not tally["wrong"] and not tally["refused"] else 1


if __name__ == "__main__":
    sys.exit(main())
