"""What the tests of Parquet and Arrow files share. They are skipped without the module, or without
the Python that ARROW_PYTHON names, which has PyArrow, Polars and DuckDB."""

import os
import shutil
import sys
from datetime import datetime, timedelta
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from program import CQL, Case

# That Python starts the test again, in the place of this one.
if python := shutil.which(os.environ.pop("ARROW_PYTHON", "")):
    os.execvp(python, [python, "-B", *sys.argv])


def library(name: str) -> Any:  # noqa: ANN401
    return import_module(name) if find_spec(name.split(".", maxsplit=1)[0]) else None


pa, pq, pl, duckdb = map(library, ("pyarrow", "pyarrow.parquet", "polars", "duckdb"))
START = datetime(2024, 3, 1)


def events(rows: int, first: int = 0, step: int = 1) -> Any:  # noqa: ANN401
    """Row n is n seconds after START."""
    numbers = range(first, first + rows * step, step)
    times = pa.array([START + timedelta(seconds=n) for n in numbers], pa.timestamp("us"))
    hosts = pa.array([f"h{n % 7}" for n in numbers], pa.string())
    return pa.table({"ts": times, "host": hosts, "n": pa.array(numbers, pa.int64())})


def write_ipc(table: Any, path: str, rows: int = 1000, **options: object) -> None:  # noqa: ANN401
    """A stream if the name ends in .arrows."""
    new = pa.ipc.new_stream if path.endswith(".arrows") else pa.ipc.new_file
    with new(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, rows)


class FileCase(Case):
    def setUp(self) -> None:
        if not CQL.with_name("cql-parquet.so").exists():
            self.skipTest("the module is not built; run `make parquet`")
        if not (pa and pl and duckdb):
            self.skipTest("ARROW_PYTHON names no Python with pyarrow, polars and duckdb")
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)

    def error(self, *arguments: str) -> str:
        return self.run_cql(1, *arguments)[1]
