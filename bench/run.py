"""Measures cql, and prints the results as Markdown tables.

Times are of the whole process, reading a cached file and writing CSV to /dev/null, on all
cores. Answers are compared first, row by row, on a shorter file from the same generator."""

import argparse
import os
import platform
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from in_flink import section_flink
from in_python import section_python
from kafka import section_kafka
from languages import section_languages
from measure import Bench, Command, Cost, Failure, print_table
from parquet import section_parquet
from race import CHECKED_ROWS, our_command, race
from shapes import PATTERNS, SHAPES, WORKLOADS
from workloads import STANDARD, inputs_of

SPREAD = """
def spread(xs: Vec[f64]): f64 = {
  var sum = 0.0;
  for x in xs { sum += x; }
  val centre = sum / xs.len();
  var off = 0.0;
  for x in xs { off += (x - centre).pow(2); }
  (off / xs.len()).sqrt()
}
"""


def seconds(cost: Cost) -> str:
    return f"{cost.seconds:.3f} s"


def compared(name: str, base: Cost, other: Cost) -> list[str]:
    return [name, seconds(base), seconds(other), f"{other.seconds / base.seconds:.2f}"]


def query(b: Bench, text: str, *options: str | Path, rows: int | None = None) -> Command:
    return b.cql(*options, text, *(b.data(f"{name}.csv", rows) for name in inputs_of(text)))


def section_rewrites(b: Bench) -> None:
    late_filter = "istream(select max(ms) from requests [range 1 minute] where host = 'web-007')"
    three = "; ".join(
        f"copy ({WORKLOADS['hop'].cql} having count(*) > {least}) to '{os.devnull}'"
        for least in (700, 750, 800)
    )
    cases = [
        ("fusion", "filter", WORKLOADS["filter"].cql),
        ("fission", "filter", WORKLOADS["filter"].cql),
        ("fission", "tumble", WORKLOADS["tumble"].cql),
        ("reorder", "a filter after a range window", late_filter),
        ("share", "hop with three different `having`s, in one batch", three),
        ("simd", "total", WORKLOADS["total"].cql),
    ]

    def rows() -> Iterator[list[str]]:
        for switch, about, text in cases:
            on, off = b.best(query(b, text), query(b, text, "--set", f"{switch}=off"))
            yield [f"`{switch}`", *compared(about, on, off)]

    print_table("What each rewrite is worth", ["switch", "query", "on", "off", "off / on"], rows())


def sliding(aggregates: str, size: int) -> str:
    prelude = SPREAD if "spread" in aggregates else ""
    return f"{prelude}istream(select {aggregates} from requests [rows {size}])"


def section_windows(b: Bench) -> None:
    print_table(
        "Window size, with an answer for every row",
        ["aggregates", "`[rows 10]`", "`[rows 100000]`", "ratio"],
        (
            compared(f"`{f}`", *b.best(query(b, sliding(f, 10)), query(b, sliding(f, 100_000))))
            for f in ("max(ms), min(ms), stddev_pop(ms)", "spread(ms)")
        ),
    )


def section_def(b: Bench) -> None:
    windows = {
        "`[rows 1000]`, at every row": "rstream(select {}(ms) from requests [rows 1000])",
        "one-minute windows by host": """
            select host, {}(ms) from requests [range 1 minute slide 1 minute] group by host""",
    }

    def rows() -> Iterator[list[str]]:
        for about, text in windows.items():
            both = text.format("stddev_pop"), SPREAD + text.format("spread")
            built_in, defined = (query(b, t, rows=min(b.rows, CHECKED_ROWS)) for t in both)
            b.check(built_in, defined)
            yield compared(about, *b.best(*(query(b, t) for t in both)))

    header = ["window", "`stddev_pop`", "two-pass `def`", "ratio"]
    print_table("A standard deviation written with `def`", header, rows())


def section_memory(b: Bench) -> None:
    queries = {
        "aggregate over `[range 1 minute]`": """
            istream(select host, max(ms) from requests [range 1 minute] group by host)""",
        "join of two `[range 1 second]` windows": """
            istream(select r.host, r.ms, l.cpu
                    from requests [range 1 second] as r, loads [range 1 second] as l
                    where r.host = l.host and r.ms > l.cpu)""",
    }

    def rows() -> Iterator[list[str]]:
        for about, text in queries.items():
            less, more = (b.run(query(b, text, rows=n)).megabytes for n in (b.rows // 10, b.rows))
            yield [about, f"{less:.1f} MB", f"{more:.1f} MB", f"{more / less:.2f}"]

    header = ["query", f"{b.rows // 10:,} rows", f"{b.rows:,} rows", "ratio"]
    print_table("Peak memory at ten times the input", header, rows())


def section_pipe(b: Bench) -> None:
    def rows() -> Iterator[list[str]]:
        for name in ("total", "tumble"):
            text = WORKLOADS[name].cql
            piped = b.cql("--emit", "final" if name == "total" else "auto", text, "requests=-")
            through_cat: Command = ["sh", "-c", 'cat "$0" | "$@"', b.data("requests.csv"), *piped]
            yield compared(name, *b.best(query(b, text), through_cat))

    print_table("A pipe against a file", ["workload", "file", "from `cat`", "ratio"], rows())


def section_zone(b: Bench) -> None:
    tumble = WORKLOADS["tumble"].cql
    cases = {
        "tumble": tumble,
        "tumble, by the hour": tumble.replace("1 minute", "1 hour"),
        "rows by `hour(ts)`": "select hour(ts) as h, count(*) from requests group by h",
        "printing every time": "select _time from requests",
    }

    def rows() -> Iterator[list[str]]:
        for name, text in cases.items():
            zoned = query(b, text, "--timezone", "Europe/London")
            yield compared(name, *b.best(query(b, text), zoned))

    print_table("What a time zone costs", ["workload", "UTC", "with `--timezone`", "ratio"], rows())


def section_relatives(b: Bench) -> None:
    pairs = [("asof", "asof-join"), ("jumps", "lead-hosts")]
    pairs += [("tumble", pattern) for pattern in PATTERNS]
    rows = (
        compared(f"{old}, {new}", *b.best(*(our_command(b, n, b.rows) for n in (old, new))))
        for old, new in pairs
    )
    print_table("Looking ahead, and patterns", ["workloads", "first", "second", "ratio"], rows)


def round_trips(command: Command, count: int = 1000) -> list[float]:
    """Milliseconds from writing a row to reading its result, with a pause after each."""
    times = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as cql:
        assert cql.stdin and cql.stdout
        cql.stdin.write(b"x\n")
        for x in range(1, count + 2):
            start, reply = time.perf_counter(), b""
            cql.stdin.write(b"%d\n" % x)
            while not reply.endswith(b"%d\n" % x):
                if not (more := cql.stdout.read(4096)):
                    raise SystemExit(f"{command} ended early")
                reply += more
            times.append((time.perf_counter() - start) * 1000)
            time.sleep(0.002)
    return times[1:]  # The first includes starting the program.


def section_latency(b: Bench) -> None:
    def rows() -> Iterator[list[str]]:
        for text in ("select x from s where x > 0", "istream(select max(x) from s [rows 100])"):
            cuts = statistics.quantiles(round_trips(b.cql("--time", "row", text)), n=100)
            yield [f"`{text}`", *(f"{cuts[p - 1]:.2f} ms" for p in (50, 95, 99))]

    header = ["query", "median", "95th percentile", "99th"]
    print_table("From a row on a pipe to its result (1,000 rows, one at a time)", header, rows())


def section_checkpoints(b: Bench) -> None:
    state, output = b.folder / "run.state", b.folder / "copied.csv"

    def rows() -> Iterator[list[str]]:
        for name in ("tumble", "groups", "moving"):
            text = f"copy ({WORKLOADS[name].cql}) to '{output}'"
            both = query(b, text), query(b, text, "--state", state)
            yield compared(name, *b.best(*both, remove=[state, output]))

    header = ["workload, copied to a file", "plain", "with `--state`", "ratio"]
    print_table("What checkpoints cost", header, rows())
    output.unlink(missing_ok=True)


SECTIONS: dict[str, Callable[[Bench], None]] = {
    "peers": lambda b: race(b, "The standard workloads", list(STANDARD)),
    "shapes": lambda b: race(b, "More shapes", list(SHAPES)),
    "parquet": section_parquet,
    "rewrites": section_rewrites,
    "windows": section_windows,
    "def": section_def,
    "languages": section_languages,
    "memory": section_memory,
    "pipe": section_pipe,
    "zone": section_zone,
    "relatives": section_relatives,
    "latency": section_latency,
    "checkpoints": section_checkpoints,
    "python": section_python,
    "kafka": section_kafka,
    "flink": section_flink,
}


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    return f"{model[1] if model else platform.machine()}, {cores} cores"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--cql", type=Path, help="another program to measure than the build's")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=5, help="the most runs of one command")
    parser.add_argument("--limit", type=int, default=60, help="the most seconds for one run")
    parser.add_argument("names", nargs="*", help=f"workloads, or any of: {' '.join(SECTIONS)}")
    args = parser.parse_args()
    if unknown := set(args.names) - set(SECTIONS) - set(WORKLOADS):
        parser.error(f"there is no {unknown.pop()}; there are: {' '.join([*SECTIONS, *WORKLOADS])}")
    program = args.cql or args.build / "cql"
    b = Bench(args.build.resolve() / "bench", program.resolve(), args.rows, args.runs, args.limit)
    size = b.data("requests.csv").stat().st_size / 1e6
    print(f"{b.rows:,} rows ({size:,.0f} MB) on {describe_machine()}.")
    try:
        if chosen := [name for name in args.names if name in WORKLOADS]:
            race(b, "Chosen workloads", chosen)
        for name in args.names or SECTIONS:
            if name in SECTIONS:
                SECTIONS[name](b)
    except Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
