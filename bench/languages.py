"""The section on Brooklet programs, StreamIt and Sawzall, whose programs are in languages/."""

import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from measure import Bench, Command, Failure, print_table
from workloads import STANDARD

PROGRAMS = Path(__file__).parent / "languages"
INTERPRETED = ("--set", "native=off")


class Match(NamedTuple):
    about: str
    rival: str
    theirs: Command
    ours: Command


def script(b: Bench, name: str, *arguments: str | Path) -> Command:
    return b.cql("-f", PROGRAMS / name, *arguments)


def lines_of(b: Bench, name: str) -> str:
    """So that each runs for a second or two at the usual number of rows."""
    rows_for_a_line = {"fir": 5_000, "fm_radio": 25_000}.get(name, 100_000)
    return str(max(b.rows // rows_for_a_line, 1))


def signal(b: Bench, name: str) -> Command:
    return script(b, f"{name}.str", "--items", lines_of(b, name))


def against_c(b: Bench, about: str, name: str) -> Match:
    """A filter's floats are rounded at each step, so the C may not fuse them either."""
    program = b.folder / name
    source = PROGRAMS / f"{name}.c"
    subprocess.run(["cc", "-O2", "-ffp-contract=off", "-o", program, source, "-lm"], check=True)
    return Match(about, "C", [program, lines_of(b, name)], signal(b, name))


def matches(b: Bench) -> Iterator[Match]:
    requests, log = b.data("requests.csv"), b.data("access.log")
    by_hand = script(b, "filter_map.brooklet", requests)
    in_sql = b.cql(STANDARD["filter"].cql, requests)
    yield Match("Brooklet: a filter and a map", "SQL", in_sql, by_hand)
    yield against_c(b, "StreamIt: a 64-tap FIR filter", "fir")
    yield against_c(b, "StreamIt: an FM radio", "fm_radio")
    if shutil.which("mawk"):
        awk: Command = ["mawk", "-f", PROGRAMS / "bytes_by_host.awk", log]
        yield Match("Sawzall: bytes by host", "mawk", awk, script(b, "bytes_by_host.szl", log))


def check(b: Bench, m: Match) -> None:
    """A header may differ, and awk's lines come in any order."""
    commands = m.theirs, m.ours, [*m.ours, *INTERPRETED]
    skipped = m.rival == "SQL"
    answers = [sorted(b.watch(c, subprocess.PIPE).stdout.splitlines()[skipped:]) for c in commands]
    if not answers[0] or answers.count(answers[0]) < len(answers):
        raise Failure(f"{m.about}: the answer is not that of {m.rival}")


def races(b: Bench) -> Iterator[list[str]]:
    for short, m in zip(matches(replace(b, rows=b.rows // 10)), matches(b), strict=True):
        check(b, short)
        one_thread = [*m.ours, "--threads", "1"]
        theirs, *ours = b.best(m.theirs, m.ours, one_thread, [*m.ours, *INTERPRETED])
        times = (f"{c.seconds:.2f} s ({c.seconds / theirs.seconds:.2f})" for c in ours)
        yield [m.about, f"{m.rival}, {theirs.seconds:.2f} s", *times]


def rewrites(b: Bench) -> Iterator[list[str]]:
    programs = {
        "filter_map.brooklet": script(b, "filter_map.brooklet", b.data("requests.csv")),
        **{f"{name}.str": signal(b, name) for name in ("fm_radio", "feedback", "sorting_network")},
        "bytes_by_host.szl": script(b, "bytes_by_host.szl", b.data("access.log")),
    }
    for name, command in programs.items():
        switched = ([*command, "--set", f"{switch}=off"] for switch in ("fusion", "fission"))
        on, *off = b.best(command, *switched)
        yield [f"`{name}`", f"{on.seconds:.2f} s", *(f"{c.seconds / on.seconds:.2f}" for c in off)]


def starts(b: Bench) -> Iterator[list[str]]:
    commands = {
        "filter_map.brooklet": script(b, "filter_map.brooklet", b.data("requests.csv", 10)),
        "fm_radio.str": script(b, "fm_radio.str", "--items", "0"),
        "bytes_by_host.szl": script(b, "bytes_by_host.szl", b.data("access.log", 10)),
    }
    for name, cost in zip(commands, b.best(*commands.values()), strict=True):
        yield [f"`{name}`", f"{cost.seconds * 1000:.0f} ms"]


def section_languages(b: Bench) -> None:
    if not shutil.which("mawk"):
        print("\nSawzall is not raced, because mawk is not installed.")
    header = ["work", "rival", "cql", "on one thread", "interpreted"]
    print_table("The other languages (in brackets: time over the rival's)", header, races(b))
    header = ["program", "time", "`fusion=off`", "`fission=off`"]
    print_table("What rewrites are worth to them (time over the default's)", header, rewrites(b))
    print_table("Starting and ending, with next to no input", ["program", "time"], starts(b))
