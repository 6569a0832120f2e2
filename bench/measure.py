"""Making data, timing commands and comparing their answers."""

import csv
import math
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]
Row = tuple[list[str], list[float]]

# A command is repeated until it has had this long, within these counts.
SECONDS_EACH, FEWEST_RUNS, MOST_RUNS = 1.5, 2, 7


class Cost(NamedTuple):
    seconds: float
    megabytes: float


@dataclass
class Bench:
    build: Path
    rows: int

    def scratch(self, name: str) -> Path:
        return self.build / "bench" / name

    def data(self, kind: str, rows: int | None = None) -> Path:
        """A generated file, which is kept for later runs."""
        rows = rows or self.rows
        generator, path = self.scratch("generate"), self.scratch(f"{rows}/{kind}.csv")
        if not path.exists() or path.stat().st_mtime < generator.stat().st_mtime:
            path.parent.mkdir(exist_ok=True)
            with path.with_suffix(".part").open("wb") as part:
                subprocess.run([generator, kind, str(rows)], stdout=part, check=True)
                os.fsync(part.fileno())  # Or it would be written out during a timed run.
            path.with_suffix(".part").rename(path)
        return path

    def cql(self, *arguments: str | Path) -> Command:
        return [self.build / "cql", *arguments]

    def run(self, command: Command, output: Path = Path(os.devnull)) -> Cost:
        with output.open("wb") as out:
            done = subprocess.run(
                [self.scratch("watch"), *command],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=subprocess.PIPE,
                text=True,
            )
        if done.returncode:
            sys.exit(f"{' '.join(map(str, command))}\nfailed: {done.stderr}")
        seconds, kilobytes = done.stderr.split()[-2:]
        return Cost(float(seconds), int(kilobytes) / 1024)

    def best(self, *commands: Command, remove: Iterable[Path] = ()) -> list[Cost]:
        """Each command's least time and greatest memory. They take turns, to share any noise."""
        runs: list[list[Cost]] = [[] for _ in commands]
        for turn in range(MOST_RUNS):
            for command, costs in zip(commands, runs, strict=True):
                if turn < FEWEST_RUNS or sum(c.seconds for c in costs) < SECONDS_EACH:
                    for path in remove:
                        path.unlink(missing_ok=True)
                    costs.append(self.run(command))
        return [Cost(min(c.seconds for c in r), max(c.megabytes for c in r)) for r in runs]

    def answer(self, command: Command) -> list[Row]:
        path = self.scratch("answer.csv")
        self.run(command, path)
        with path.open(newline="") as file:
            return sorted(map(parse_row, list(csv.reader(file))[1:]))

    def check(self, what: str, *commands: Command) -> None:
        """Ends the run unless all give the same rows, to nine digits and in any order."""
        first, *others = map(self.answer, commands)
        if not first:
            sys.exit(f"{what}: no rows; the input is too small")
        for command, other in zip(commands[1:], others, strict=True):
            wrong = next((p for p in zip(first, other, strict=False) if not same_row(*p)), None)
            if wrong or len(first) != len(other):
                sys.exit(f"{what}: {len(first)} rows, and {len(other)} from {command}: {wrong}")


def parse_row(cells: list[str]) -> Row:
    """Its text, with times in one spelling, and its numbers."""
    texts, numbers = [], []
    for cell in cells:
        if cell[4:5] == "-" and cell[13:14] == ":":
            texts.append(cell[:10] + cell[11:19] + cell[20:].ljust(6, "0"))
        elif cell[:1].isdigit():
            numbers.append(float(cell))
        else:
            texts.append(cell)
    return texts, numbers


def same_row(a: Row, b: Row) -> bool:
    if a[0] != b[0] or len(a[1]) != len(b[1]):
        return False
    return all(math.isclose(x, y, abs_tol=1e-9) for x, y in zip(a[1], b[1], strict=True))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints Markdown, a row at a time as they are measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
