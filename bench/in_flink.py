"""cql inside Flink, beside Flink SQL, on one local cluster of two task managers."""

import math
import os
import re
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from local_cluster import LocalCluster, rows_in
from measure import Bench, Command, Failure, print_table
from race import CHECKED_ROWS
from workloads import STANDARD, columns_of, inputs_of

PARALLELISM = 2
FLINK_SQL = {
    "tumble": """
        select window_end, host, count(*), min(ms), max(ms), avg(cast(`bytes` as double))
        from tumble(table requests, descriptor(moment), interval '1' minute)
        where host <> 'host' group by window_start, window_end, host""",
    "moving": """
        select moment, host, avg(ms) over recent, max(ms) over recent
        from requests where host <> 'host'
        window recent as (partition by host order by moment rows 49 preceding)""",
    "asof": """
        with latest as (
            select moment, host, cpu
            from (select *, row_number() over (partition by host order by moment desc) as age
                  from loads)
            where age = 1)
        select r.moment, r.host, r.ms, l.cpu
        from requests as r join latest for system_time as of r.moment as l on r.host = l.host
        where l.cpu > 95""",
}
# Threads, by the start of their names. Those of tasks are named for their first operator.
PARTS = {"Source": "source", "cql": "workers", "Flink Netty": "network"}


def declare(name: str, path: Path) -> str:
    """Flink's CSV knows no header, which becomes a row in 1970, and no T in a time."""
    types = columns_of(name) | {"ts": "text"}
    columns = ", ".join(f"`{c}` {t.replace('text', 'string')}" for c, t in types.items())
    return f"""create table {name} ({columns},
        moment as cast(if(ts = 'ts', '1970-01-01 00:00:00', replace(ts, 'T', ' ')) as timestamp(3)),
        watermark for moment as moment - interval '0.001' second)
        with ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv',
              'csv.ignore-parse-errors' = 'true')"""


class Race:
    def __init__(self, b: Bench, cluster: LocalCluster) -> None:
        self.b, self.cluster = b, cluster
        self.output = cluster.folder / "output"
        self.jar = b.program.with_name("cql-flink.jar")
        self.own_jar = b.program.parent / "flink" / "bench.jar"

    def files(self, name: str, rows: int | None = None) -> list[Path]:
        return [self.b.data(f"{stream}.csv", rows) for stream in inputs_of(STANDARD[name].cql)]

    def ours(self, name: str, files: list[Path], *options: str) -> Command:
        job: Command = [self.jar, "--output", self.output, *options, STANDARD[name].cql, *files]
        return ["-p", str(PARALLELISM), *job]

    def theirs(self, name: str, files: list[Path], parallelism: int, output: str = "-") -> Command:
        tables = [declare(path.stem, path) for path in files]
        return ["-p", str(parallelism), self.own_jar, output, *tables, FLINK_SQL[name]]

    def run(self, arguments: Command, spent: Counter[str] | None = None) -> float:
        """Seconds from when the job's first task runs until its last has finished."""
        shutil.rmtree(self.output, ignore_errors=True)
        job = self.cluster.flink("run", *arguments)
        before = latest = self.thread_times()
        while spent is not None and job.poll() is None:
            latest = latest | self.thread_times()
            time.sleep(0.01)
        number = self.job_number(job)
        if spent is not None:
            for thread, nanoseconds in latest.items():
                spent[thread[1]] += nanoseconds - before.get(thread, 0)
        return self.running_time(number)

    def run_sql(self, arguments: Command, seconds: float = math.inf) -> float:
        """Likewise. A job that takes longer than that is cancelled, and counts as endless."""
        shutil.rmtree(self.output, ignore_errors=True)
        number = self.job_number(self.cluster.flink("run", *arguments))
        deadline = time.monotonic() + seconds
        while (state := self.cluster.get(f"jobs/{number}/status")["status"]) != "FINISHED":
            if state == "FAILED":
                raise Failure(str(self.cluster.get(f"jobs/{number}/exceptions")))
            if time.monotonic() > deadline:
                self.cluster.flink("cancel", number).communicate()
                return math.inf
            time.sleep(1)
        return self.running_time(number)

    def job_number(self, client: "subprocess.Popen[str]") -> str:
        out, err = client.communicate()
        number = re.search(r"JobID (\w+)", out)
        if client.returncode or not number:
            raise Failure(f"{client.args!r}\nfailed: {err}")
        return number[1]

    def running_time(self, job: str) -> float:
        tasks = [
            task["timestamps"]
            for vertex in self.cluster.get(f"jobs/{job}")["vertices"]
            for task in self.cluster.get(f"jobs/{job}/vertices/{vertex['id']}/subtasktimes")[
                "subtasks"
            ]
        ]
        return float(max(t["FINISHED"] for t in tasks) - min(t["RUNNING"] for t in tasks)) / 1000

    def thread_times(self) -> dict[tuple[str, str], int]:
        """The nanoseconds of CPU time of the task managers' threads, by number and part."""
        times = {}
        for process in self.cluster.processes.values():
            for thread in Path(f"/proc/{process.pid}/task").iterdir():
                try:
                    name = (thread / "comm").read_text()
                    for start in filter(name.startswith, PARTS):
                        spent = int((thread / "schedstat").read_text().split()[0])
                        times[thread.name, PARTS[start]] = spent
                except (FileNotFoundError, ProcessLookupError):
                    pass  # It has just ended.
        return times

    def check(self, name: str) -> None:
        """Ours must have cql's rows. Flink's times are in milliseconds, so it only has as many."""
        files = self.files(name, min(self.b.rows, CHECKED_ROWS))
        alone = self.b.watch(self.b.cql(STANDARD[name].cql, *files), subprocess.PIPE)
        expected = sorted(alone.stdout.splitlines()[1:])
        self.run(self.ours(name, files))
        if rows_in(self.output)[1] != expected:
            raise Failure(f"{name} has other rows inside Flink")
        self.run_sql(self.theirs(name, files, 1, str(self.output)))
        count = sum(len(path.read_bytes().splitlines()) for path in self.output.glob("part-*"))
        if abs(count - len(expected)) > len(expected) / 100:
            raise Failure(f"{name} has {len(expected)} rows, and {count} in Flink SQL")

    def times(self) -> Iterator[list[str]]:
        for name in FLINK_SQL:
            self.check(name)
            files = self.files(name)
            ours = min(self.run(self.ours(name, files)) for _ in range(self.b.runs))
            one = self.run_sql(self.theirs(name, files, 1))
            # With more, one input of a join may run far ahead, and take ten minutes.
            more = self.run_sql(self.theirs(name, files, PARALLELISM), 1.2 * one)
            times = (f"{t:.2f} s" if t < math.inf else "slower" for t in (ours, one, more))
            yield [name, *times, f"{min(one, more) / ours:.1f}"]

    def costs(self, arguments: Command, rows: int) -> dict[str, float]:
        """Nanoseconds for each row, by part: the least of a few runs."""
        runs: list[Counter[str]] = [Counter() for _ in range(min(self.b.runs, 3))]
        for spent in runs:
            self.run(arguments, spent)
        return {part: min(spent[part] for spent in runs) / rows for part in PARTS.values()}

    def reading_cost(self, name: str, rows: int) -> float:
        explain = self.b.cql(
            "--threads=1", "explain analyze " + STANDARD[name].cql, *self.files(name)
        )
        profiles = (self.b.watch(explain, subprocess.PIPE).stdout for _ in range(self.b.runs))
        scans = (re.findall(r"^Scan +\d+ +\d+ +([\d.]+)", text, re.MULTILINE) for text in profiles)
        return min(sum(map(float, found)) for found in scans) * 1e6 / rows

    def cost_rows(self) -> Iterator[list[str]]:
        def row(about: str, reading: float, all_of: dict[str, float]) -> list[str]:
            parts = reading, all_of["source"] - reading, all_of["network"], all_of["workers"]
            return [about, *(f"{nanoseconds:.0f}" for nanoseconds in parts)]

        for name in FLINK_SQL:
            rows = self.b.rows * len(self.files(name))
            job = self.ours(name, self.files(name), "--threads=1")
            yield row(name, self.reading_cost(name, rows), self.costs(job, rows))
        rows = 4 * self.b.rows
        made: Command = ["-p", str(PARALLELISM), "-c", "FlinkRows", self.own_jar, str(rows)]
        making = self.costs(made, rows)["source"]
        yield row("tumble, on `Row`s", making, self.costs([*made, STANDARD["tumble"].cql], rows))


def section_flink(b: Bench) -> None:
    if not (os.environ.get("FLINK_HOME") and (b.program.parent / "flink" / "bench.jar").exists()):
        print("\nFlink is passed over, since the jar is not built: run `make flink`.")
        return
    with LocalCluster(slots=1, memory="6g") as cluster:
        race = Race(b, cluster)
        header = ["workload", "cql", "Flink SQL, parallelism 1", "and 2", "times the better"]
        print_table("Inside Flink, with start-up left out", header, race.times())
        header = ["workload", "reading", "dealing out", "network", "workers"]
        print_table("Nanoseconds of CPU time for each input row", header, race.cost_rows())
