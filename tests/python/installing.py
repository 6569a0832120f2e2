"""Installing the package with pip, offline, in a new virtual environment."""

from arrow_python import BUILD, Case  # isort: skip

import os
import subprocess

CHECK = """
import cql, importlib.metadata, pathlib, sys
here = pathlib.Path(cql.__file__).parent
assert here.is_relative_to(sys.prefix) and (here / "py.typed").exists(), here
assert importlib.metadata.version("cql") == cql.__version__
print(*cql.query("select 1 + 1, timestamp '2024-07-01 00:00:00'"), *sorted(here.glob("cql-*")))
"""
PARQUET = """
import cql
cql.query("copy (select 7 as n) to 'a.parquet'")
print(*cql.query("select n from t", t="a.parquet"))
"""


class Installing(Case):
    def run_outside(self, *command, status=0, **variables):
        environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "BUILD")}
        environment |= {"PIP_NO_INDEX": "1", "PIP_NO_CACHE_DIR": "1", **variables}
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stderr if status else done.stdout

    def new_pip(self, python):
        self.run_outside(python, "-m", "venv", "env")
        return self.folder / "env/bin/pip"

    def check_installed(self, has_modules):
        out = self.run_outside(self.folder / "env/bin/python", "-c", CHECK)
        self.assertIn("(2, datetime.datetime(2024, 7, 1, 0, 0))", out)
        for module in BUILD.glob("cql-*.so") if has_modules else ():
            self.assertIn(module.name, out)
        if "cql-parquet" in out:
            out = self.run_outside(self.folder / "env/bin/python", "-c", PARQUET)
            self.assertEqual(out, "(7,)\n")
