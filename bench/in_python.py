"""The Python package beside Polars, on a table in memory. $ARROW_PYTHON runs arrow_race.py."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import Bench, Command, Failure, print_table
from race import files_of

NAMES = ("tumble", "moving", "asof")


def section_python(b: Bench) -> None:
    python, package = os.environ.get("ARROW_PYTHON", ""), b.folder.parent / "python"
    if not os.access(python, os.X_OK) or not (package / "cql").exists():
        print("\nThe section `python` is passed over: run `make python` first.")
        return

    def rows() -> Iterator[list[str]]:
        script = Path(__file__).with_name("arrow_race.py")
        environment = {**os.environ, "PYTHONPATH": str(package)}
        for name in NAMES:
            command: Command = [python, "-B", script, name, str(b.runs), *files_of(b, name, b.rows)]
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            if done.returncode:
                raise Failure(f"{name} in Python failed: {done.stderr}")
            ours, our_cpu, theirs, their_cpu = map(float, done.stdout.split())
            times = (f"{t:.3f} s" for t in (ours, theirs))
            yield [name, *times, f"{theirs / ours:.2f}", f"{their_cpu / our_cpu:.2f}"]

    header = ["workload", "cql", "Polars", "Polars / cql", "the same, in CPU time"]
    print_table("An Arrow table in Python's memory, to a Polars frame", header, rows())
