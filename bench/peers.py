"""The other engines, where they are installed.

DuckDB is $DUCKDB or `duckdb`; Polars is in $POLARS_PYTHON or any python3 on the PATH."""

import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from measure import Command
from shapes import WORKLOADS
from workloads import columns_of


class Peer(NamedTuple):
    name: str
    command: Callable[[str, list[Path]], Command]  # From a workload's name and its files.
    sources: tuple[str, ...]  # The files here that decide what it runs.
    is_reference: bool  # Its answers are the right ones.


def output_of(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    return "" if done.returncode else done.stdout.strip()


def duckdb_view(file: Path) -> str:
    name = file.name.split(".")[0]
    if file.suffix == ".parquet":
        return f"create view {name} as from read_parquet('{file}');"
    arguments = f"'{file}', columns = {columns_of(name)}"
    if file.suffix == ".jsonl":
        return f"create view {name} as from read_ndjson({arguments});"
    dialect = """auto_detect = false, quote = '"', escape = '"', """
    dialect += "header = false, delim = ' '" if file.suffix == ".log" else "header = true"
    return f"create view {name} as from read_csv({arguments}, {dialect});"


def find_duckdb() -> Peer | None:
    program = shutil.which(os.environ.get("DUCKDB", "duckdb"))
    if not program:
        return None

    def command(workload: str, files: list[Path]) -> Command:
        views = "".join(map(duckdb_view, files))
        query = WORKLOADS[workload].duckdb
        # Without the second it takes an as-of join of unknown size for a small one.
        options = f"""set preserve_insertion_order = {WORKLOADS[workload].ordered};
                      set asof_loop_join_threshold = 0;"""
        script = f"{options} {views} copy ({query}) to '/dev/stdout' (header, use_tmp_file false)"
        return [program, "-c", script]

    version = output_of(program, "--version").split()[0].lstrip("v")
    return Peer(f"DuckDB {version}", command, ("peers.py",), True)


def polars_in(python: str) -> Peer | None:
    version = output_of(python, "-c", "import polars; print(polars.__version__)")
    script = Path(__file__).with_name("polars_peer.py")
    if not version:
        return None

    def command(workload: str, files: list[Path]) -> Command:
        return [python, "-B", script, workload, *files]

    return Peer(f"Polars {version}", command, (script.name,), False)


def find_polars() -> Peer | None:
    chosen = os.environ.get("POLARS_PYTHON")
    places = [chosen] if chosen else [f"{folder}/python3" for folder in os.get_exec_path()]
    return next(filter(None, (polars_in(p) for p in places if shutil.which(p))), None)


def find_peers() -> list[Peer]:
    return [peer for peer in (find_duckdb(), find_polars()) if peer]
