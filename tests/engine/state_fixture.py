"""state_fixture.py FOLDER: makes a state file, with all that is needed to go on from it.

Run it once for each version of the format or edition of the plans, into
tests/engine/fixtures/state-N, and never again: test_state.py resumes each of those folders with
the cql of the day.

    PYTHONPATH=tests/support python3 -B tests/engine/state_fixture.py FOLDER
"""

import random
import shutil
import subprocess
import sys
from pathlib import Path

from program import CQL

EVERY_STATE = Path(__file__).resolve().with_name("every_state.cql")
HEADER = "ts,k,v\n"


def event_lines(count: int) -> list[str]:
    """Rows with ties, gaps and NULLs, out of order by up to two seconds."""
    rng, now, lines = random.Random(count), 10, []
    for _ in range(count):
        now += rng.choice([0, 1, 1, 2, 7])
        key = rng.choice(["key", "a rather long key"]) + f" {rng.randint(1, 3)}"
        value = rng.randint(-50, 999) / 10 if rng.random() < 0.9 else ""
        lines.append(f"{now - rng.randint(0, 2)},{key},{value}\n")
    return lines


def make_fixture(folder: Path) -> None:
    """Two runs over events.csv, and in rest.txt the lines that come after it."""
    lines = event_lines(80)
    folder.mkdir(parents=True)
    (folder / "events.csv").write_text(HEADER + "".join(lines[:50]))
    (folder / "rest.txt").write_text("".join(lines[50:]))
    for name, suffix in (("queries", ".cql"), ("program", ".brooklet")):
        shutil.copy(EVERY_STATE.with_suffix(suffix), folder / f"{name}{suffix}")
        command = [str(CQL), "--state", f"{name}.state", "-f", f"{name}{suffix}"]
        quiet = subprocess.DEVNULL
        subprocess.run(command, cwd=folder, stdin=quiet, stdout=quiet, check=True)


if __name__ == "__main__":
    make_fixture(Path(sys.argv[1]))
