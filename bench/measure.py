"""Making data, timing commands and comparing their answers."""

import csv
import math
import os
import re
import signal
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]
Row = tuple[list[str], list[float]]

# A command is repeated until it has had this long, but no more than `Bench.runs` times.
SECONDS_EACH = 3
NUMBER = re.compile(r"-?\d+(\.\d*)?(e[-+]?\d{1,3})?")


class Failure(Exception):
    """A command failed, or gave a wrong answer."""


class Cost(NamedTuple):
    seconds: float  # At least Bench.limit if it was stopped.
    megabytes: float


@dataclass
class Bench:
    folder: Path  # Has the programs `generate` and `watch`, and keeps the data.
    program: Path
    rows: int
    runs: int
    limit: int  # Seconds, after which a command is stopped.

    def data(self, name: str, rows: int | None = None) -> Path:
        """A generated file, which is kept for later runs."""
        rows = rows or self.rows
        generator, path = self.folder / "generate", self.folder / str(rows) / name
        if path.exists() and path.stat().st_mtime >= generator.stat().st_mtime:
            return path
        command: Command = [generator, name, str(rows)]
        if path.suffix == ".gz":
            command = ["gzip", "-3", "-c", self.data(path.stem, rows)]
        path.parent.mkdir(exist_ok=True)
        with path.with_suffix(".part").open("wb") as part:
            subprocess.run(command, stdout=part, check=True)
            os.fsync(part.fileno())  # Or it would be written out during a timed run.
        return path.with_suffix(".part").rename(path)

    def cql(self, *arguments: str | Path) -> Command:
        return [self.program, *arguments]

    def watch(self, command: Command, stdout: int) -> "subprocess.CompletedProcess[str]":
        done = subprocess.run(
            [self.folder / "watch", str(self.limit), *command],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
        )
        if done.returncode not in (0, 128 + signal.SIGALRM):
            raise Failure(f"{' '.join(map(str, command))}\nfailed: {done.stderr}")
        return done

    def run(self, command: Command) -> Cost:
        seconds, kilobytes = self.watch(command, subprocess.DEVNULL).stderr.split()[-2:]
        return Cost(float(seconds), int(kilobytes) / 1024)

    def best(self, *commands: Command, remove: Iterable[Path] = ()) -> list[Cost]:
        """Each command's least time and greatest memory. They take turns, to share any noise."""
        runs: list[list[Cost]] = [[] for _ in commands]
        for _ in range(self.runs):
            for command, costs in zip(commands, runs, strict=True):
                if sum(c.seconds for c in costs) < SECONDS_EACH:
                    for path in remove:
                        path.unlink(missing_ok=True)
                    costs.append(self.run(command))
        return [Cost(min(c.seconds for c in r), max(c.megabytes for c in r)) for r in runs]

    def answer(self, command: Command, ordered: bool) -> list[Row]:
        lines = self.watch(command, subprocess.PIPE).stdout.splitlines()
        rows = list(map(parse_row, list(csv.reader(lines))[1:]))
        return rows if ordered else sorted(rows, key=rounded)

    def check(self, ours: Command, theirs: Command, ordered: bool = False) -> None:
        """Fails unless both give the same rows, to nine digits."""
        a, b = self.answer(ours, ordered), self.answer(theirs, ordered)
        if not a:
            raise Failure(f"{ours} gives no rows")
        wrong = next((pair for pair in zip(a, b, strict=False) if not same_row(*pair)), None)
        if wrong or len(a) != len(b):
            raise Failure(f"{len(a)} rows, and {len(b)} from {theirs[0]}: {wrong}")


def parse_row(cells: list[str]) -> Row:
    """Its text, with times in one spelling, and its numbers."""
    texts, numbers = [], []
    for cell in cells:
        if cell[4:5] == "-" and cell[13:14] == ":":
            texts.append(cell[:10] + cell[11:19] + cell[20:].ljust(6, "0"))
        elif NUMBER.fullmatch(cell):
            numbers.append(float(cell))
        else:
            texts.append(cell)
    return texts, numbers


def rounded(row: Row) -> Row:
    """So that rounding errors do not decide the order."""
    return row[0], [round(x * math.pi, 6) for x in row[1]]


def same_row(a: Row, b: Row) -> bool:
    if a[0] != b[0] or len(a[1]) != len(b[1]):
        return False
    return all(math.isclose(x, y, abs_tol=1e-9) for x, y in zip(a[1], b[1], strict=True))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints Markdown, a row at a time as they are measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
