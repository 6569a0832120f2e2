"""The other engines, where they are installed.

DuckDB is $DUCKDB or `duckdb`; Polars is in $POLARS_PYTHON or any python3 on the PATH."""

import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from measure import Command
from workloads import WORKLOADS


class Peer(NamedTuple):
    name: str
    command: Callable[[str, list[Path]], Command]  # From a workload's name and its files.


def output_of(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    return "" if done.returncode else done.stdout.strip()


def find_duckdb() -> Peer | None:
    program = shutil.which(os.environ.get("DUCKDB", "duckdb"))
    if not program:
        return None

    def command(workload: str, files: list[Path]) -> Command:
        # As common table expressions the files are sniffed once; views would be twice.
        tables = ", ".join(f"{f.stem} as not materialized (from read_csv('{f}'))" for f in files)
        query = f"with {tables} {WORKLOADS[workload].duckdb}"
        script = f"set preserve_insertion_order = false; copy ({query}) to '/dev/stdout' (header)"
        return [program, "-c", script]

    return Peer(f"DuckDB {output_of(program, '--version').split()[0].lstrip('v')}", command)


def polars_in(python: str) -> Peer | None:
    version = output_of(python, "-c", "import polars; print(polars.__version__)")
    script = Path(__file__).with_name("polars_peer.py")
    if not version:
        return None
    return Peer(f"Polars {version}", lambda workload, files: [python, script, workload, *files])


def find_polars() -> Peer | None:
    chosen = os.environ.get("POLARS_PYTHON")
    places = [chosen] if chosen else [f"{folder}/python3" for folder in os.get_exec_path()]
    return next(filter(None, (polars_in(p) for p in places if shutil.which(p))), None)


def find_peers() -> list[Peer]:
    return [peer for peer in (find_duckdb(), find_polars()) if peer]
