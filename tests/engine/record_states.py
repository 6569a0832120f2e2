"""record_states.py STEM: saves each case of saved_cases.cql in mid-stream, into STEM.json.xz, and
standing queries with cql_save, into STEM.library/.

Run it once with each release whose states differ from the last one's, and never again: the tests
resume every recording in fixtures/ with the cql of the day.

    CQL=RELEASE/build/cql PYTHONPATH=tests/support python3 -B tests/engine/record_states.py \
        tests/engine/fixtures/format-N
"""

import ctypes
import gzip
import json
import random
import re
import shlex
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from program import CQL
from saved_states import STATE, Files, Saved, resume, run, save_recording, write_files

COLUMNS = "(ts timestamp, k text, a integer, n integer, p real, b boolean)"
DECLARATIONS = {
    r"\bs\b(?!\.\w+[.'])": f"create stream s {COLUMNS} from 's.csv';",
    r"\bq\b": "create stream q (ts timestamp, k text, ask real, size integer) from 'q.csv';",
    r" names\b": "create table names from 'names.csv';",
    r"spread\(": """def spread(xs: Vec[f64]): f64 = {
  var total = 0.0; var low = 1e9; var product = 1.0; var seen = false; var squares = 0.0;
  for x in xs { total += x; low = low.min(x); product *= x / 10; if x > 11 { seen = true } }
  for x in xs { squares += (x - total / xs.len()).pow(2); }
  if seen { squares + low } else { product }
}""",
    r"drift\(": """def drift(xs: Vec[f64]): f64 = {
  var level = 0.0;
  for x in xs { level = (x - level).abs(); }
  level
}""",
}
NUMERIC = """count(*); count(n); sum(n); sum(p); avg(n); avg(p); min(p); max(n); arg_min(n, p);
    first(p); last(n); var_samp(n); stddev_pop(p); covar_pop(n, p); corr(n, p); spread(p)"""
OTHERS = """min(k); max(ts); first(k); last(k); arg_max(k, p); arg_min(p, k); median(n);
    percentile(p, 0.9); drift(p); sum(n) filter (where b)"""
DISTINCT = "count(distinct a); count(distinct k); sum(distinct p)"
KEYS = ["x", "y", "a rather long key", "a rather long key, too", "é", None]
ROWS, START = 90, datetime(2024, 2, 29, 23, 58)
INSIDE_AN_INSTANT, BETWEEN_INSTANTS = 41, 58  # How many rows come before a save.
BYTES_EVENT = 2  # CQL_BYTES


class Row(NamedTuple):
    second: int
    k: str | None
    a: int
    n: int | None
    p: float | None
    b: bool

    def time(self, form: str = "%Y-%m-%dT%H:%M:%S") -> str:
        return (START + timedelta(seconds=self.second)).strftime(form)


def make_rows(seed: int) -> list[Row]:
    """With ties, gaps and NULLs. Every seed gives the same times."""
    clock, rng, now, rows = random.Random(0), random.Random(seed), 0, []
    for i in range(ROWS):
        step = clock.choice([0, 1, 1, 2, 3, 9])
        now += {INSIDE_AN_INSTANT: 0, BETWEEN_INSTANTS: 1}.get(i, step)
        n = rng.randrange(100) if rng.random() < 0.9 else None
        p = rng.randint(90, 115) / 10 if rng.random() < 0.9 else None
        key = rng.choices(KEYS, [5, 3, 3, 2, 1, 1])[0]
        rows.append(Row(now, key, rng.randrange(14), n, p, rng.random() < 0.6))
    return rows


def line(*fields: object, delimiter: str = ",") -> str:
    texts = ["" if field is None else str(field) for field in fields]
    return delimiter.join(f'"{t}"' if delimiter in t or "\n" in t else t for t in texts) + "\n"


def database(columns: str, rows: list[tuple[object, ...]]) -> bytes:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("pragma page_size = 512")
        db.execute(f"create table t ({columns})")
        db.executemany(f"insert into t values ({','.join('?' * len(rows[0]))})", rows)
        db.commit()
        return db.serialize()


def members(lines: list[str]) -> bytes:
    """Gzip, in members that end at each cut."""
    first = len(lines) > 0 and lines[0].startswith("ts,")
    cuts = [0, INSIDE_AN_INSTANT + first, BETWEEN_INSTANTS + first, None]
    parts = ["".join(lines[start:end]) for start, end in zip(cuts, cuts[1:], strict=False)]
    return b"".join(gzip.compress(part.encode(), mtime=0) for part in parts if part)


@cache
def make_inputs(count: int) -> Files:
    """Every input, as far as its first `count` rows."""
    rows, quotes = make_rows(1)[:count], make_rows(2)[:count]
    header, short = "ts,k,a,n,p,b\n", "ts,k,n\n"
    plain = [line(r.time(), *r[1:]) for r in rows]
    objects = [
        json.dumps({"ts": r.time(), "k": r.k, "n": r.n, "p": r.p, "more": {"a": r.a}}) + "\n"
        for r in rows
    ]
    late = [r._replace(second=r.second - r.a * (i % 3 == 0)) for i, r in enumerate(rows)]
    faults = {7: "no time,x,1\n", 30: "2031-01-01T00:00:00,x,1\n", 70: "1,2,3,4\n"}
    texts = {
        "s.csv": [header, *plain],
        "q.csv": ["ts,k,ask,size\n", *(line(r.time(), r.k, r.p, r.a % 3) for r in quotes[::2])],
        "names.csv": ["k,name\nx,Ex\ny,Why\na rather long key,a rather long name\n"],
        "bare.csv": plain,
        "torn.csv": [header, *plain, make_rows(1)[count].time()[:14] if count < ROWS else ""],
        "quoted.csv": ["k,p\n", *(line(f"{r.k}\nof two lines", r.p) for r in rows)],
        "german.csv": [
            "Titel\n\nts;k;p\n",
            *(f"{r.time('%d.%m.%Y %T')};{r.k};{r.n or 0},{r.a}\r\n" for r in rows),
        ],
        "s.jsonl": objects,
        "s.log": [f'- [{r.time("%d/%b/%Y:%T +0000")}] "{r.k}" {r.a}\n' for r in rows],
        "epoch.csv": [short, *(line(1709251080000 + r.second * 1000, r.k, r.n) for r in rows)],
        "late.csv": [short, *(line(r.time(), r.k, r.n) for r in late)],
        "faulty.csv": [
            short,
            *(faults.get(i, "") + line(r.time(), r.k, r.n) for i, r in enumerate(rows)),
        ],
        "changes.csv": [
            "_time,_op,k,n\n",
            *(
                line(r.second, "+", r.k, r.a)
                + (line(r.second, "-", *rows[i - 6][1:3]) if i >= 6 and i % 3 else "")
                for i, r in enumerate(rows)
            ),
        ],
    }
    tabs = "ts\tk\tn\n" + "".join(line(r.time(), r.k, r.n, delimiter="\t") for r in rows)
    files = {name: "".join(lines).encode() for name, lines in texts.items()} | {
        "wide.tsv": tabs.encode("utf-16"),
        "s.csv.gz": members([header, *plain]),
        "s.jsonl.gz": members(objects),
        "names.db": database("k text, name text", [("x", "Ex"), ("é", "Acute")]),
        "s.db": database("ts text, k text, n integer", [(r.time(), r.k, r.n) for r in rows]),
    }
    return {name: content.decode("latin-1") for name, content in files.items()}


def expand(text: str) -> str:
    def calls(*lists: str, suffix: str = "") -> str:
        found = re.split(r";\s*", ";".join(lists))
        return ", ".join(f"{call}{suffix} as c{i}" for i, call in enumerate(found))

    text = text.replace("$NUMERIC", calls(NUMERIC))
    text = text.replace("$ALL", calls(NUMERIC, OTHERS, DISTINCT))
    return text.replace("$OVER", calls(NUMERIC, OTHERS, suffix=" over w"))


def declare(text: str) -> str:
    return "\n".join([*(d for use, d in DECLARATIONS.items() if re.search(use, text)), text])


def read_cases() -> list[tuple[str, list[str], Files]]:
    """Each one's name, arguments and script."""
    source = Path(__file__).with_name("saved_cases.cql").read_text().split("\n\n", 1)[1]
    cases = []
    for block in re.split(r"^-- ", source, flags=re.M)[1:]:
        title, text = block.strip().split("\n", 1)
        name, _, options = title.partition(": ")
        if name.endswith(".brooklet"):
            cases.append((name, ["-f", name, "s.csv", "q.csv"][: 3 + ("q;" in text)], {name: text}))
            continue
        script = declare(expand(text if ";" in text else f"copy ({text}) to 'out.csv';"))
        cases.append((name, [*shlex.split(options), "-f", "job.cql"], {"job.cql": script}))
    return cases


def suspend_in_a_pause(folder: Path, *arguments: str) -> None:
    quiet = subprocess.DEVNULL
    command = [str(CQL), "--follow", *arguments]
    with subprocess.Popen(command, cwd=folder, stdin=quiet, stdout=quiet, stderr=quiet) as process:
        time.sleep(1)
        process.terminate()


def record(case: tuple[str, list[str], Files]) -> list[Saved]:
    name, arguments, script = case
    text = " ".join([*script.values(), *arguments])

    def inputs(count: int) -> Files:
        used = {n: c for n, c in make_inputs(count).items() if re.search(rf"[ ']{n}\b(?!\.)", text)}
        return script | used

    ways = {
        "inside an instant": (INSIDE_AN_INSTANT, []),
        "with 4 threads": (BETWEEN_INSTANTS, ["--threads", "4"]),
        "with incremental=off": (INSIDE_AN_INSTANT, ["--set", "incremental=off"]),
    }
    if re.search(r"\[(range|rows|now|part|sess)|order by ts", text) and not re.search(
        r"final|\.db'|\.gz'|bare|partition by a order by ts( desc)?\)", text
    ):
        ways["in a pause"] = (BETWEEN_INSTANTS, ["--follow"])
    recording = []
    for way, (count, options) in ways.items():
        options = ["--threads", "1", *options]
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            whole, broken = Path(first), Path(second)
            write_files(whole, inputs(ROWS))
            unbroken = run(whole, *(o for o in options if o != "--follow"), *arguments)
            write_files(broken, inputs(count))
            if "--follow" in options:
                suspend_in_a_pause(broken, *STATE, *options, *arguments)
            else:
                run(broken, *STATE, *options, *arguments)
            left = {path.name: path.read_bytes().decode("latin-1") for path in broken.iterdir()}
        saved = Saved(f"{name}, saved {way}", arguments, left | inputs(ROWS), unbroken)
        resumed = resume(saved)
        printed = resumed.get("stdout", "").splitlines()[1:]
        if printed and unbroken.get("stdout", "").splitlines()[-len(printed) :] == printed:
            unbroken["stdout"] = resumed["stdout"]
        if resumed == unbroken and "run.state" in left and "stdout" in unbroken:
            recording.append(saved)
        else:
            print(f"left out, since this release cannot resume it: {saved.name}", resumed["status"])
    return recording


STANDING = """
select 'bars', k, $NUMERIC from s [range 60 slide 20] group by k;
select 'range', k, max(p), median(n), count(distinct a) from s [range 20] group by k;
select 'over', lag(k) over w, median(p) over w from s window w as (order by ts rows 5 preceding);
select 'sessions', a, count(*) from s [partition by a session 25] group by a;
select 'top', a, sum(n) from s [range 60 slide 60] group by a order by 3 desc, a limit 3;
select 'join', x.n, y.n from s [rows 3] as x join s [range 9] as y using (k);
rstream(select 'lookup', n, m from s [now]
        join (select k, max(p) as m from s [range 30] group by k) using (k));
"""


def record_library(folder: Path) -> None:
    """The save comes in the middle of a line, and the next row makes a second step."""
    library, printed = ctypes.CDLL(str(CQL.with_name("libcql.so"))), bytearray()
    library.cql_open.restype = ctypes.c_void_p
    pointer, size = ctypes.c_void_p(), ctypes.c_size_t()

    def keep(_context: int, event: int, result: int) -> int:
        if event == BYTES_EVENT:
            at = library.cql_bytes(ctypes.c_void_p(result), ctypes.byref(size))
            printed.extend(ctypes.string_at(at, size.value))
        return 0

    def call(name: str, *arguments: object) -> None:
        if getattr(library, name)(db, *arguments):
            sys.exit(f"{name} failed")

    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(keep)
    library.cql_bytes.restype = ctypes.c_void_p
    db = ctypes.c_void_p(library.cql_open())
    script = declare(expand(STANDING)).replace(" from 's.csv'", "").encode()
    whole = make_inputs(ROWS)["s.csv"].encode("latin-1")
    cut = len(make_inputs(INSIDE_AN_INSTANT)["s.csv"]) + 9
    call("cql_set", b"format", b"csv")
    call("cql_register", script, None, callback, None)
    call("cql_push_csv", b"s", whole[:cut], ctypes.c_size_t(cut))
    call("cql_save", ctypes.byref(pointer), ctypes.byref(size))
    state = ctypes.string_at(pointer, size.value)
    printed.clear()
    call("cql_push_csv", b"s", whole[cut:], ctypes.c_size_t(len(whole) - cut))
    call("cql_end", b"s")
    folder.mkdir(exist_ok=True)
    files = {"script.cql": script, "saved": state, "rest.csv": whole[cut:], "rest.out": printed}
    for name, content in files.items():
        (folder / name).write_bytes(bytes(content))


if __name__ == "__main__":
    with ThreadPoolExecutor(12) as pool:
        everything = [saved for some in pool.map(record, read_cases()) for saved in some]
    save_recording(Path(f"{sys.argv[1]}.json.xz"), everything)
    record_library(Path(f"{sys.argv[1]}.library"))
