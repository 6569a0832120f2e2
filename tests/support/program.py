"""What the tests of the program share: how to run it, and a folder to run it in."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

CQL = Path(os.environ.get("CQL", "build/cql")).resolve()
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PATIENCE = 120  # Seconds; only a test that fails waits this long.


def settings(*pairs: str) -> list[str]:
    return [word for pair in pairs for word in ("--set", pair)]


class Case(unittest.TestCase):
    """Each test has a new folder, in which cql runs."""

    maxDiff = 2000
    folder: Path

    def setUp(self) -> None:
        self.folder = self.new_folder()

    def new_folder(self) -> Path:
        folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        return folder

    def write(self, name: str, text: str, mode: str = "w") -> None:
        with (self.folder / name).open(mode, encoding="utf-8") as file:
            file.write(text)

    def read(self, name: str) -> str:
        """Empty if the file is not there yet."""
        path = self.folder / name
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def start(self, *arguments: str, **options: Any) -> "subprocess.Popen[str]":  # noqa: ANN401
        """The options are Popen's."""
        pipe = subprocess.PIPE
        usual = {"cwd": self.folder, "stdin": subprocess.DEVNULL, "stdout": pipe, "stderr": pipe}
        process = subprocess.Popen([CQL, *arguments], encoding="utf-8", **{**usual, **options})
        self.addCleanup(process.kill)
        return process

    def finish(
        self, process: "subprocess.Popen[str]", status: int = 0, stdin: str | None = None
    ) -> tuple[str, str]:
        """Its stdout and stderr, once it has ended with that status."""
        out, err = process.communicate(stdin, timeout=PATIENCE)
        self.assertEqual(process.returncode, status, err)
        return out, err

    def run_cql(self, status: int, *arguments: str, stdin: str | None = None) -> tuple[str, str]:
        source = subprocess.DEVNULL if stdin is None else subprocess.PIPE
        return self.finish(self.start(*arguments, stdin=source), status, stdin)

    def output(self, *arguments: str, stdin: str | None = None) -> str:
        """The stdout of a run that has nothing to complain of."""
        out, err = self.run_cql(0, *arguments, stdin=stdin)
        self.assertEqual(err, "")
        return out

    def wait_for(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)


class TradesCase(Case):
    """The folder holds trades.csv."""

    def setUp(self) -> None:
        super().setUp()
        shutil.copy(EXAMPLES / "trades.csv", self.folder)


def main() -> NoReturn:
    result = unittest.main(exit=False).result
    faults = [getattr(test, "test_case", test) for test, _ in result.failures + result.errors]
    failed = len({test.id() for test in faults})  # A test counts once for all its subtests.
    passed = result.testsRun - failed - len(result.skipped)
    skipped = f", {len(result.skipped)} skipped: {result.skipped[0][1]}" if result.skipped else ""
    print(f"{passed} passed, {failed} failed{skipped}", file=sys.stderr)
    sys.exit(bool(failed) or not (passed or skipped))
