"""The section `parquet`: three standard workloads over Parquet files, beside the peers.

DuckDB writes the files, with its defaults, or cql does if there is no DuckDB."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from measure import Bench, Command, Cost, print_table
from peers import duckdb_view, find_peers
from race import CHECKED_ROWS, describe
from workloads import STANDARD, inputs_of


def parquet_of(b: Bench, name: str, rows: int) -> Path:
    text = b.data(f"{name}.csv", rows)
    path, part = text.with_suffix(".parquet"), text.with_suffix(".part.parquet")
    if path.exists() and path.stat().st_mtime >= text.stat().st_mtime:
        return path
    copy = f"copy (select * from {name}) to '{part}'"
    duckdb = shutil.which(os.environ.get("DUCKDB", "duckdb"))
    command: Command = [duckdb, "-c", duckdb_view(text) + copy] if duckdb else b.cql(copy, text)
    subprocess.run(command, check=True)
    os.sync()  # Or it would be written out during a timed run.
    return part.rename(path)


def peak_of_all(command: Command) -> float:
    """The peaks of a process and its children, added, in MB. Shared pages count for each."""
    peaks: dict[str, int] = {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        own = str(process.pid)
        while process.poll() is None:
            try:
                for pid in [own, *Path(f"/proc/{own}/task/{own}/children").read_text().split()]:
                    status = Path(f"/proc/{pid}/status").read_text()
                    if found := re.search(r"VmHWM:\s*(\d+)", status):
                        peaks[pid] = int(found[1])
            except OSError:
                pass  # It has just ended.
            time.sleep(0.005)
    return sum(peaks.values()) / 1024


def section_parquet(b: Bench) -> None:
    if not b.program.with_name("cql-parquet.so").exists():
        print("\nThe section `parquet` is passed over: `make parquet` builds its module.")
        return
    peers = find_peers()

    def commands(name: str, rows: int) -> list[Command]:
        files = [parquet_of(b, stem, rows) for stem in inputs_of(STANDARD[name].cql)]
        return [b.cql(STANDARD[name].cql, *files), *(peer.command(name, files) for peer in peers)]

    def rows() -> Iterator[list[str]]:
        for name in ("tumble", "moving", "asof"):
            checked, *others = commands(name, min(b.rows, CHECKED_ROWS))
            for other in others:
                b.check(checked, other)
            timed = commands(name, b.rows)
            ours, *theirs = b.best(*timed)
            ours = Cost(ours.seconds, max(ours.megabytes, peak_of_all(timed[0])))
            lead = min((cost.seconds / ours.seconds for cost in theirs), default=None)
            costs = (describe(b, cost) for cost in (ours, *theirs))
            yield [name, *costs, f"{lead:.2f}" if lead else ""]

    header = ["workload", "cql and its worker", *(p.name for p in peers), "times the best peer"]
    print_table("Over Parquet", header, rows())
