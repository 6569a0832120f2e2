"""Importing this first starts a file of tests again, under the Python that has the Arrow libraries
and with the package that make has built. Without them, each of its tests is skipped."""

import os
import re
import subprocess
import sys
import textwrap
import unittest
import warnings
from pathlib import Path

import program

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", "build")).resolve()
PYTHON = os.environ.get("ARROW_PYTHON", "")


def skip_all(reason):
    script = sys.modules["__main__"]
    names = re.findall(r"def (test_\w+)", Path(script.__file__).read_text())
    script.Skipped = type(
        "Skipped", (unittest.TestCase,), dict.fromkeys(names, lambda self: self.skipTest(reason))
    )
    program.main()


def start_again():
    if "-fsanitize" in os.environ.get("CFLAGS", ""):
        skip_all("Python cannot load a sanitised build")
    if not os.access(PYTHON, os.X_OK) or not (BUILD / "python/cql").exists():
        skip_all("no Python with the Arrow libraries; run `make python`")
    path = os.pathsep.join(map(str, [ROOT / "tests/support", BUILD / "python"]))
    environment = {**os.environ, "PYTHONPATH": path, "CQL_TESTS_RESTARTED": "1"}
    os.execve(PYTHON, [PYTHON, "-B", "-X", "faulthandler", *sys.argv], environment)


if "CQL_TESTS_RESTARTED" not in os.environ:
    start_again()


class Case(program.Case):
    """A notice that a test does not expect fails it."""

    def setUp(self):
        super().setUp()
        catcher = warnings.catch_warnings()
        catcher.__enter__()
        self.addCleanup(catcher.__exit__)
        warnings.simplefilter("error", UserWarning)

    def start_python(self, code):
        """Another process, in the test's folder."""
        pipe = subprocess.PIPE
        command = [sys.executable, "-B", "-u", "-c", textwrap.dedent(code)]
        process = subprocess.Popen(command, cwd=self.folder, stdout=pipe, stderr=pipe, text=True)
        self.addCleanup(process.kill)
        return process

    def run_python(self, code):
        """The stdout of one that has nothing to complain of."""
        out, err = self.finish(self.start_python(code))
        self.assertEqual(err, "")
        return out
