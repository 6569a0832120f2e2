"""Keyed operators with tens of thousands of keys, so that their tables grow, split and are swept.

Each query must give SQLite's rows. With ties in time, where it has more than one right order, it
must give the same bytes with 1, 2 and 8 threads, and when it is saved with one and resumed with
another. A schedule splits operators by key at a random step, whatever the load."""

import itertools
import random
import sqlite3

from program import Case, main, settings

ROWS, KEYS = 40_000, 15_000
COLUMNS = "(ts integer, k text, a integer, n integer, x real)"
BY_K = "over (partition by k order by ts"
# s's rows in each window of 3,000 that ends at a multiple of 1,000.
HOPS = "(select ts / 1000 * 1000 + column1 as edge, * from s, (values (1000), (2000), (3000)))"
SESSIONS = """(select *, sum(starts) over (partition by a order by ts) as run from
    (select *, coalesce(ts - lag(ts) over (partition by a order by ts) >= 3000, 1) as starts
     from s))"""

SAME_IN_SQLITE = [
    "select k, count(*), sum(n), min(x), max(a), count(distinct n) from s group by k",
    "select a, n % 2, avg(x), max(k) from s group by 1, 2",
    "select count(distinct k), count(distinct a) from s",
    "select distinct k, n % 3 from s",
    "select c, count(*) from (select count(*) as c from s group by a) group by c",
    "select a from s where n < 50 except select a from s where n > 80",
    "select k, a, x from s order by k desc, x, ts",
    "select k, sum(n) as t from s group by k order by t desc, k limit 50 offset 3",
    "select k, rank() over (partition by k order by n), dense_rank() over (order by x) from s",
    f"select k, n from (select *, row_number() {BY_K}) as r from s) where r = 1",
    f"select k, n from (select *, row_number() {BY_K} desc) as r from s) where r <= 2",
    f"select ts, lag(n) {BY_K}), lag(k, 2, 'none') over (partition by a order by ts) from s",
    f"select ts, sum(n) {BY_K}), max(x) {BY_K} rows 2 preceding) from s",
    f"select ts, count(*) {BY_K} range 2000 preceding), min(x) {BY_K} range 500 preceding) from s",
    "select ts, sum(n) over (partition by k) from s",
    "select l.ts, r.ts from s l join s r on l.a = r.a and l.ts < r.ts",
    "select l.ts, r.ts from s l left join s r on l.k = r.k and l.a = r.a + 1",
    "select ts, m from s join (select k, max(n) as m from s group by k) using (k) where n < m",
    "select ts from s where a not in (select a from s where n > 70 and a is not null)",
    "select ts from s where k in (select k from s where n > 70)",
]
WINDOWED = {
    "select k, count(*), max(x) from s [range 1000 slide 1000] group by k": (
        "select ts / 1000 * 1000 + 1000, k, count(*), max(x) from s group by 1, 2"
    ),
    "select a, sum(n), min(k) from s [range 3000 slide 1000] group by a having count(*) > 1": (
        f"select edge, a, sum(n), min(k) from {HOPS} group by 1, 2 having count(*) > 1"
    ),
    "select count(distinct k) from s [range 3000 slide 1000] having count(*) > 0": (
        f"select edge, count(distinct k) from {HOPS} group by 1"
    ),
    "select k, sum(n) as t from s [range 3000 slide 1000] group by k order by t desc, k limit 9": (
        f"""select edge, k, t from
            (select edge, k, sum(n) as t,
                    row_number() over (partition by edge order by sum(n) desc, k) as r
             from {HOPS} group by 1, 2) where r <= 9"""
    ),
    "select a, count(*), sum(n) from s [partition by a session 3000] group by a": (
        f"select max(ts) + 3000, a, count(*), sum(n) from {SESSIONS} group by a, run"
    ),
    "istream(select a, count(*) from s group by a)": (
        "select ts, a, row_number() over (partition by a order by ts) from s"
    ),
    """rstream(select m from s [now]
       join (select k, max(x) as m from s [range 4000] group by k) using (k))""": (
        f"select ts, max(x) {BY_K} range 3999 preceding) from s where k is not null"
    ),
    """rstream(select t from s [now]
       join (select a, sum(n) as t from s [partition by a rows 2] group by a) using (a))""": (
        """select ts, sum(n) over (partition by a order by ts rows 1 preceding) from s
           where a is not null"""
    ),
    "rstream(select r.ts from s [now] l join s [range 4000] r on l.a = r.a and l.n < r.n)": (
        """select l.ts, r.ts from s l join s r
           on l.a = r.a and l.n < r.n and r.ts between l.ts - 3999 and l.ts"""
    ),
}
QUERIES = {query: query for query in SAME_IN_SQLITE} | WINDOWED


def spread(threads: str, seed: int) -> list[str]:
    return [f"--threads={threads}", *settings(f"schedule={seed}", "batch=700")]


def make_rows() -> list[list[object]]:
    """Short and long text; one key that is hot, and NULL as a key."""
    rng, rows = random.Random(1), []
    for ts in range(ROWS):
        key = 0 if rng.random() < 0.05 else rng.randrange(KEYS)
        text = f"k{key}" if key % 2 else f"a key that is not inline {key}"
        values = [text, rng.randrange(KEYS), rng.randrange(100), rng.randrange(-99, 999) / 4]
        rows.append([ts, *(None if rng.random() < 0.02 else value for value in values)])
    return rows


def cell(value: object) -> str:
    """As cql prints it."""
    return "" if value is None else str(value).removesuffix(".0")


class ManyKeys(Case):
    oracle: sqlite3.Connection
    distinct_times: list[str]
    tied_times: list[str]

    @classmethod
    def setUpClass(cls) -> None:
        rows, cls.oracle = make_rows(), sqlite3.connect(":memory:")
        cls.addClassCleanup(cls.oracle.close)
        cls.oracle.execute(f"create table s {COLUMNS}")
        cls.oracle.executemany("insert into s values (?, ?, ?, ?, ?)", rows)
        cls.oracle.executescript("create index by_k on s (k, a); create index by_a on s (a)")
        cls.distinct_times = [",".join(map(cell, row)) for row in rows]
        cls.tied_times = [",".join(map(cell, [i - i % 8, *row[1:]])) for i, row in enumerate(rows)]

    def copied(self, query: str, lines: list[str], *options: str) -> list[str]:
        self.write("s.csv", "\n".join(["ts,k,a,n,x", *lines, ""]))
        script = f"create stream s {COLUMNS} from 's.csv'; copy ({query}) to 'out.csv'"
        self.output(script, *options)
        return self.read("out.csv").splitlines()[1:]

    def assert_same(self, got: list[str], expected: list[str], what: str) -> None:
        """Shows only the first difference."""
        pairs = itertools.zip_longest(got, expected)
        self.assertIsNone(next((pair for pair in pairs if pair[0] != pair[1]), None), what)

    def test_each_gives_the_rows_that_sqlite_does(self) -> None:
        for seed, (query, sql) in enumerate(QUERIES.items()):
            with self.subTest(query):
                expected = [",".join(map(cell, row)) for row in self.oracle.execute(sql)]
                got = self.copied(query, self.distinct_times, *spread("28"[seed % 2], seed))
                self.assertTrue(expected)
                if query != sql or "order by" not in query.rsplit(")", 1)[-1]:
                    got, expected = sorted(got), sorted(expected)
                self.assert_same(got, expected, "beside SQLite")

    def test_threads_and_restarts_change_no_byte(self) -> None:
        pairs, lines = list(itertools.permutations("128", 2)), self.tied_times
        for seed, query in enumerate(QUERIES):
            saving, resuming = pairs[seed % len(pairs)]
            with self.subTest(query):
                self.setUp()
                alone = self.copied(query, lines, "--threads=1")
                self.assertTrue(alone)
                for threads in "28":
                    self.assert_same(
                        self.copied(query, lines, *spread(threads, seed)), alone, threads
                    )
                # A join that may be resumed does not wait for the end, so its order is another.
                unbroken = self.copied(query, lines, "--state=whole", "--threads=1")
                self.assert_same(sorted(unbroken), sorted(alone), "with --state")
                self.copied(
                    query, lines[: ROWS * 3 // 5 + 3], "--state=saved", *spread(saving, seed)
                )
                resumed = self.copied(query, lines, "--state=saved", *spread(resuming, seed))
                self.assert_same(resumed, unbroken, f"saved with {saving}, resumed with {resuming}")


if __name__ == "__main__":
    main()
