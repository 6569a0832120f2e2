"""Reading a topic of librdkafka's mock cluster, beside kcat."""

import itertools
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from measure import Bench, Command, Failure, print_table
from shapes import WORKLOADS

# The mock keeps 5 MB of a partition.
PARTITIONS, PARTITION_BYTES = 32, 4_000_000
# Untuned, kcat spends much of so short a run asleep: with its queue full, and at the end.
TUNED = ["-X", "queued.min.messages=10000000", "-X", "queued.max.messages.kbytes=2000000"]
TUNED += ["-X", "fetch.wait.max.ms=10"]


@contextmanager
def mock_topic(b: Bench, name: str) -> Iterator[str]:
    """Gives the broker's address."""
    command: Command = [b.program.parent / "kafka-mock", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as mock:
        assert mock.stdin and mock.stdout
        address = mock.stdout.readline().decode().strip()
        mock.stdin.write(f"topic {name} {PARTITIONS}\n".encode())
        mock.stdin.flush()
        if mock.stdout.readline() != b"ok\n":
            raise Failure("the mock cluster did not start")
        yield address


def fill(b: Bench, kcat: Command, name: str) -> int:
    """Deals out the rows of a file, as many as fit, and gives their number."""
    with b.data(name, min(b.rows, 100_000)).open("rb") as file:
        longest = max(map(len, itertools.islice(file, 1000)))
    rows = min(b.rows, PARTITIONS * PARTITION_BYTES // (longest + 10))
    lines = b.data(name, rows).read_bytes().splitlines(keepends=True)[-rows:]
    for p in range(PARTITIONS):
        share = b"".join(lines[p::PARTITIONS])
        subprocess.run([*kcat, "-P", "-p", str(p)], input=share, check=True)
    return rows


def race_topic(b: Bench, name: str, *options: str) -> Iterator[list[str]]:
    with mock_topic(b, "requests") as address:
        kcat = ["kcat", "-q", "-b", address, "-t", "requests"]
        rows = fill(b, kcat, name)
        for workload in ("total", "tumble"):
            text = WORKLOADS[workload].cql
            ours = b.cql(*options, text, f"kafka://{address}/requests")
            b.check(ours, b.cql(text, b.data(name, rows)))
            own, usual, tuned = b.best(ours, [*kcat, "-C", "-e"], [*kcat, "-C", "-e", *TUNED])
            times = (f"{cost.seconds:.3f} s" for cost in (own, usual, tuned))
            ratio = own.seconds / min(usual.seconds, tuned.seconds)
            memory = f"{own.megabytes:.0f} MB"
            yield [workload, f"{rows:,} of {name}", *times, f"{ratio:.2f}", memory]


def section_kafka(b: Bench) -> None:
    built = all((b.program.parent / name).exists() for name in ("cql-kafka.so", "kafka-mock"))
    if not (built and shutil.which("kcat")):
        print("\nKafka is passed over, since its module is not built: run `make kafka`.")
        return
    with b.data("requests.csv").open() as file:
        columns = file.readline().strip()
    print_table(
        f"A topic of {PARTITIONS} partitions, against kcat reading it to /dev/null",
        ["workload", "messages", "cql", "kcat", "kcat, tuned", "cql / the faster", "cql's memory"],
        itertools.chain(
            race_topic(b, "requests.jsonl"), race_topic(b, "requests.csv", "--columns", columns)
        ),
    )
