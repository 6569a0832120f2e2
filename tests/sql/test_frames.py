"""Random frames and as-of joins. The oracle is SQLite, with a subquery for what it lacks."""

import os
import random
import sqlite3
from collections import Counter

from program import Case, main, settings

SEED, TRIALS = int(os.environ.get("SEED", "1")), int(os.environ.get("TRIALS", "1"))
COLUMNS = "(ts integer, id integer, k text, n integer, x real, w text)"
DECLARED = f"create stream s {COLUMNS} from 's.csv'; create stream r {COLUMNS} from 'r.csv';"
WORDS = ["a", "b", "a key of some length", "another key of some length", None]
VARIANTS = [["--threads", "1"], ["--threads", "3", *settings("batch=3", "schedule=5")]]
BOUNDS = ["unbounded preceding", "5 preceding", "2 preceding", "current row"]
BOUNDS += ["1 following", "4 following", "unbounded following"]
PARTITIONS = ["", "partition by k", "partition by n % 2, w"]
AGGREGATES = ["sum(n)", "count(*)", "min(w)", "max(x)", "count(x) filter (where n > 3)"]
VALUES = ["first_value(w)", "last_value(x)", "nth_value(w, 2)", "nth_value(n, 3)"]
NEIGHBOURS = ["lead(w)", "lead(n, 3, -1)", "lag(w, 2, k)", "lag(x)", "lead(x, 0)"]


def frame(rng, unit, bounds):
    first = rng.randrange(6)
    return f"{unit} between {bounds[first]} and {bounds[rng.randrange(max(first, 1), len(bounds))]}"


def call(rng, *, by_time):
    """By time, no frame waits for the end, which would have the rows sorted."""
    bounds = BOUNDS[:-1] if by_time else BOUNDS
    key = "ts" if by_time else rng.choice(["n", "x desc", "ts desc", "n desc nulls first", "ts"])
    over = f"over ({rng.choice(PARTITIONS)} order by {key}"
    forms = [
        f"{rng.choice(NEIGHBOURS)} {over}, id)",
        f"{rng.choice(AGGREGATES + VALUES)} {over}, id {frame(rng, 'rows', bounds)})",
        f"{rng.choice(AGGREGATES)} {over} {frame(rng, 'range', bounds)})",
        f"{rng.choice(AGGREGATES)} {over}, w)",
        f"{rng.choice(AGGREGATES)} {over} {frame(rng, 'groups', bounds)})",
        f"{rng.choice(['percent_rank()', 'cume_dist()'])} {over})",
        f"ntile({rng.choice([1, 3, 7, 500])}) {over}, id)",
    ]
    return rng.choice(forms[:3] if by_time else forms)


def cell(value):
    try:
        return round(float(value), 9)
    except (TypeError, ValueError):
        return value or None


def bag(rows):
    return Counter(tuple(map(cell, row)) for row in rows)


def printed(text):
    return [line.split(",") for line in text.splitlines()[1:]]


class Frames(Case):
    def fill(self, seed):
        """Two streams with ties and NULLs, as files and in SQLite."""
        rng = random.Random(seed)
        self.db = sqlite3.connect(":memory:")
        self.addCleanup(self.db.close)
        for name in "sr":
            rows, ts = [], 0
            for number in range(90):
                ts += rng.choice([0, 0, 1, 1, 2, 6])
                n, x = rng.choice([None, *range(9)]), rng.choice([None, 0.5, 1.25, 2.5, 4.0, 7.0])
                rows.append((ts, number, rng.choice(WORDS), n, x, rng.choice(WORDS)))
            lines = [",".join("" if v is None else str(v) for v in row) for row in rows]
            self.write(f"{name}.csv", "\n".join(["ts,id,k,n,x,w", *lines, ""]))
            self.db.execute(f"create table {name} {COLUMNS}")
            self.db.executemany(f"insert into {name} values (?, ?, ?, ?, ?, ?)", rows)
        return rng

    def trials(self):
        return (self.fill(seed) for seed in range(SEED, SEED + TRIALS))

    def agree(self, pairs, *options):
        """Each pair is a query, and SQLite's for the same rows."""
        script = DECLARED + ";".join(query for query, _ in pairs)
        outputs = [self.output(*options, *variant, script) for variant in VARIANTS]
        for output in outputs:
            for (query, oracle), text in zip(pairs, output.split("\n\n"), strict=True):
                self.assertEqual(bag(printed(text)), bag(self.db.execute(oracle)), query)

    def selects(self, rng, source, *, by_time):
        lists = ([call(rng, by_time=by_time) for _ in range(rng.randint(1, 4))] for _ in range(40))
        names = (", ".join(f"{c} as c{i}" for i, c in enumerate(calls)) for calls in lists)
        return [f"select id, {items} from {source}" for items in names]

    def test_along_a_stream(self):
        for rng in self.trials():
            self.agree([(q, q) for q in self.selects(rng, "s", by_time=True)])

    def test_in_any_order(self):
        for rng in self.trials():
            self.agree([(q, q) for q in self.selects(rng, "s", by_time=False)])

    def test_over_a_table_and_an_outer_join(self):
        joined = "(select s.* from s left join r on s.id = r.id and r.n > 4 where r.id is null)"
        for rng in self.trials():
            self.agree([(q, q) for q in self.selects(rng, joined, by_time=False)[:10]])
            table = f"create or replace table t {COLUMNS} from 's.csv';"
            queries = self.selects(rng, "t", by_time=False)[:10]
            self.agree([(table + q, q.replace("from t", "from s")) for q in queries])

    def test_over_a_window(self):
        last = "(select * from s order by id desc limit 20)"
        for rng in self.trials():
            queries = self.selects(rng, "SOURCE", by_time=False)[:15]
            pairs = [
                (q.replace("SOURCE", "s [rows 20]"), q.replace("SOURCE", last)) for q in queries
            ]
            self.agree(pairs, "--emit", "final")

    def test_ignore_nulls(self):
        def nth(test, order, skipped):
            return f"""(select w from s o where o.k is s.k and o.id {test} s.id and w is not null
                        order by id {order} limit 1 offset {skipped})"""

        onward = "rows between current row and unbounded following"
        oracle = f"""select id, {nth(">", "asc", 1)}, {nth("<", "desc", 1)}, {nth("<=", "desc", 0)},
                     {nth(">=", "asc", 2)} from s"""
        query = f"""select id, lead(w, 2 ignore nulls) over p a, lag(w, 2) ignore nulls over p b,
                    last_value(w ignore nulls) over (p rows unbounded preceding) c,
                    nth_value(w, 3 ignore nulls) over (p {onward}) d
                    from s window p as (partition by k order by KEY)"""
        for _ in self.trials():
            self.agree([(query.replace("KEY", key), oracle) for key in ("_time", "id")])

    def test_forgotten_keys_start_anew(self):
        runs = """(select *, sum(starts) over (partition by k order by id) as run from
                   (select *, ts - lag(ts, 1, -9) over (partition by k order by id) >= 5 as starts
                    from s))"""
        for rng in self.trials():
            calls = (call(rng, by_time=True) for _ in range(150))
            queries = [f"select id, {c} as c from " for c in calls if "by k" in c]
            pairs = [(q + "s", q.replace("by k", "by k, run") + runs) for q in queries]
            pairs.append(("select distinct 1, k from s", f"select 1, k from {runs} where starts"))
            self.agree(pairs, "--forget", "5s")

    def test_a_file_that_is_out_of_order_is_sorted(self):
        self.write("late.csv", "ts,v\n3,c\n1,a\n2,b\n")
        query = "select v, lead(v) over (order by ts) as next from late"
        self.assertEqual(self.output(query), "v,next\na,b\nb,c\nc,\n")
        query = "select a.v, b.v as next from late a asof join late b on a.ts < b.ts order by 1"
        self.assertEqual(self.output(query), "v,next\na,b\nb,c\n")

    def test_what_would_keep_a_whole_pipe_must_be_asked_for(self):
        rows = "ts,v\n1,7\n2,5\n"
        for item, values in {
            "lead(v) over (order by v)": ["", "7"],
            "ntile(2) over (order by ts)": ["1", "2"],
            "sum(v) over (order by ts rows between 1 following and unbounded following)": ["5", ""],
        }.items():
            query = f"select {item} as x, ts from stdin order by ts"
            self.assertIn("--emit final", self.run_cql(1, query, stdin=rows)[1])
            output = self.output("--emit", "final", query, stdin=rows)
            self.assertEqual([row[0] for row in printed(output)], values)

    def test_forgotten_keys_leave_windows_and_joins(self):
        self.write("a.csv", "ts,k\n1,x\n2,y\n3,x\n6,y\n9,x\n")
        self.write("b.csv", "ts,k\n4,x\n5,y\n8,y\n")
        join = "istream(select a.ts, b.ts from a asof left join b on a.k = b.k and a.ts {} b.ts)"
        for query, rows in {
            "dstream(select ts from a [partition by k rows 2])": "5,2 6,1 6,3 9,6",
            join.format(">="): "1,1, 2,2, 3,3, 6,6,5 9,9,",
            join.format("<"): "4,1,4 4,3,4 5,2, 8,6,8 9,9,",
        }.items():
            for variant in VARIANTS:
                output = self.output("--forget", "3s", *variant, query)
                self.assertEqual(output.split()[1:], rows.split(), query)

    def test_a_run_in_pieces_gives_the_same_rows(self):
        rng = self.fill(SEED)
        queries = self.selects(rng, "s", by_time=True)[:12] + [
            "select distinct k, w from s",
            "select id from s [partition by k rows 3] order by 1",
            "select s.id, o.id from s asof left join s o on s.k = o.w and s.ts > o.ts",
            "select s.id, o.id from s asof left join s o on s.k = o.w and s.ts + 2 <= o.ts",
        ]
        script = DECLARED + ";".join(f"copy ({q}) to '{i}.csv'" for i, q in enumerate(queries))
        lines = self.read("s.csv").splitlines(keepends=True)

        def results(*options):
            self.output("--forget", "7s", *options, script)
            return [self.read(f"{i}.csv") for i in range(len(queries))]

        whole = results()
        for end in (20, 41, 67):
            self.write("s.csv", "".join(lines[:end]))
            results("--state", "state", "--keep-open")
        self.write("s.csv", "".join(lines))
        self.assertEqual(results("--state", "state"), whole)

    def test_as_of_joins(self):
        def pair(kind, keys, left, test, right):
            on = f"{keys} {left} {test} {right}"
            order = f"{right} desc, id desc" if ">" in test else f"{right}, id"
            # Which of the rows that tie is taken is settled only along a stream.
            column = "r.id, r.w" if "ts" in left else right
            return (
                f"select s.id, {column} from s asof {kind} join r on {on}",
                f"""select s.id, {column} from s {kind} join r
                    on r.id = (select id from r where {on} order by {order} limit 1)""",
            )

        sides = [("s.ts", "r.ts"), ("s.ts + 3", "r.ts"), ("s.ts - 2", "r.ts + 1"), ("s.n", "r.x")]
        keys = ["", "s.k = r.k and", "s.k is r.k and s.n % 2 = r.n % 2 and r.x > 1 and"]
        pairs = [
            pair(kind, key, left, test, right)
            for kind in ("", "left")
            for key in keys
            for left, right in sides
            for test in (">=", ">", "<=", "<")
        ]
        for _ in self.trials():
            self.agree(pairs)


if __name__ == "__main__":
    main()
