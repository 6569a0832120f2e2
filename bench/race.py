"""cql beside its peers: answers first, then time, memory and the serial fraction.

A peer's cost is kept in peers.json, beside the data, for as long as its version, its query and the
generator stay the same. Remove that file to measure again."""

import hashlib
import json
import re
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import Bench, Command, Cost, Failure, print_table
from peers import Peer, find_peers
from shapes import WORKLOADS
from workloads import inputs_of

CHECKED_ROWS = 50_000
PLANNED_THREADS = "16"  # The serial fraction is that of the program for this many.


def files_of(b: Bench, name: str, rows: int) -> list[Path]:
    workload = WORKLOADS[name]
    return [b.data(stem + workload.suffix, rows) for stem in inputs_of(workload.cql)]


def our_command(b: Bench, name: str, rows: int) -> Command:
    return b.cql(WORKLOADS[name].cql, *files_of(b, name, rows))


def check(b: Bench, name: str, peer: Peer) -> None:
    rows = min(b.rows, CHECKED_ROWS)
    theirs = peer.command(name, files_of(b, name, rows))
    b.check(our_command(b, name, rows), theirs, WORKLOADS[name].ordered)


def peer_cost(b: Bench, name: str, peer: Peer) -> Cost | None:
    """None if the peer refuses the query, or gives another answer."""
    sources = [Path(__file__).with_name(file).read_text() for file in ("generate.c", *peer.sources)]
    digest = hashlib.sha256(repr([WORKLOADS[name].duckdb, sources]).encode()).hexdigest()[:12]
    key, path = f"{peer.name}, {name}, {b.rows} rows, {digest}", b.folder / "peers.json"
    kept = json.loads(path.read_text()) if path.exists() else {}
    if key not in kept:
        try:
            if not peer.is_reference:
                check(b, name, peer)
            kept[key] = b.best(peer.command(name, files_of(b, name, b.rows)))[0]
        except Failure:
            kept[key] = None
        path.write_text(json.dumps(kept, indent=1))
    return Cost(*kept[key]) if kept[key] else None


def serial_fraction(b: Bench, name: str) -> str:
    """The share of CPU time that only the calling thread can do."""
    query, files = f"explain analyze {WORKLOADS[name].cql}", files_of(b, name, b.rows)
    report = b.watch(b.cql("--threads", PLANNED_THREADS, query, *files), subprocess.PIPE).stdout
    found = re.search(r"serial\D*([\d.]+)%", report)
    return f"{float(found[1]):.0f}%" if found else ""


def describe(b: Bench, cost: Cost | None) -> str:
    if not cost:
        return ""
    time = f"{cost.seconds:.3f}" if cost.seconds < b.limit else f"over {b.limit}"
    return f"{time} s, {cost.megabytes:,.0f} MB"


def summarise(against: str, leads: dict[str, float]) -> str:
    mean = statistics.geometric_mean(leads.values())
    losses = ", ".join(f"{name} ({lead:.2f})" for name, lead in leads.items() if lead < 1)
    summary = f"{mean:.1f} times as fast as {against}, in the geometric mean of {len(leads)}."
    return f"{summary} Losses: {losses or 'none'}."


def race(b: Bench, title: str, names: list[str]) -> None:
    peers = find_peers()
    leads: dict[str, dict[str, float]] = {}  # By peer, then by workload.

    def rows() -> Iterator[list[str]]:
        for name in names:
            for reference in (peer for peer in peers if peer.is_reference):
                try:
                    check(b, name, reference)
                except Failure as failure:
                    raise Failure(f"{name}: {failure}") from None
            command = our_command(b, name, b.rows)
            ours, theirs = b.best(command)[0], {p.name: peer_cost(b, name, p) for p in peers}
            ratios = {peer: cost.seconds / ours.seconds for peer, cost in theirs.items() if cost}
            lead = min(ratios.values(), default=None)
            for peer, ratio in ({**ratios, "the best peer": lead} if lead else {}).items():
                leads.setdefault(peer, {})[name] = ratio
            yield [
                f"{name}: {WORKLOADS[name].about}",
                *(describe(b, cost) for cost in (ours, *theirs.values())),
                f"{lead:.2f}" if lead else "",
                serial_fraction(b, name) if ours.seconds < b.limit else "",
            ]

    header = ["workload", "cql", *(peer.name for peer in peers), "times the best peer", "serial"]
    print_table(title, header, rows())
    for peer, ratios in leads.items():
        print(f"\n{summarise(peer, ratios)}")
