"""make flink-demo: one query on a local cluster, and its rows beside those that cql prints."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from local_cluster import LocalCluster, rows_in

CQL = Path(os.environ["CQL"])
QUERY = """select ticker, max(price) as high, sum(shares) as volume
    from trades [range 1 minute slide 1 minute] group by ticker"""
TRADES = "examples/trades.csv"
SHOWN = 8


def cql(query: str) -> list[str]:
    return subprocess.check_output([CQL, query, TRADES], text=True).splitlines()


def main() -> None:
    print(f"$ cql 'explain {QUERY}' {TRADES} | tail -n 1\n{cql(f'explain {QUERY}')[-1]}\n")
    print("Starting a job manager and two task managers on 127.0.0.1.\n", flush=True)
    with LocalCluster() as cluster:
        output = cluster.folder / "bars"
        jar = os.path.relpath(CQL.with_name("cql-flink.jar"))
        arguments = ["run", "-p", "4", jar, "--output", str(output), QUERY, TRADES]
        print(f"$ flink {shlex.join(arguments)}", flush=True)
        job = cluster.flink(*arguments)
        print(*job.communicate(), sep="")
        headers, rows = rows_in(output)
        files = len(list(output.glob("part-*")))
    print(*headers, *rows[:SHOWN], "...\n", sep="\n")
    if job.returncode or rows != sorted(cql(QUERY)[1:]):
        sys.exit("These are not the rows that cql prints.")
    print(f"The {len(rows)} rows in {files} files are those that cql prints.")


if __name__ == "__main__":
    main()
