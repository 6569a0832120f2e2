"""The cheaper forms of a join agree with the general one, in an order that nothing else changes."""

import itertools
import random
import subprocess
import time

from program import Case, main, settings

COLUMNS = "ts integer, k text, a integer, n integer, p real"
DECLARE = "".join(
    f"create {kind} {name} ({COLUMNS}) from '{name}.csv';"
    for kind, name in [("stream", "long"), ("stream", "short"), ("table", "t"), ("table", "none")]
)
CONDITIONS = [
    "x.a = y.a",
    "x.a is y.a and x.k = y.k",
    "x.a = y.a and x.n <> y.n",
    "x.a = y.a and x.p < y.n",
    "x.a = y.a and x.k >= y.k",
    "x.k = y.k and y.ts > x.ts and y.ts <= x.ts + 9",
    "x.k = y.k and x.n between y.p and y.n and x.a < 9",
    "x.ts between y.ts - 1 and y.ts",
]
GROUPS = "(select a, min(k) as k, max(ts) as ts, max(n) as n, avg(p) as p from long group by a)"
JOINS = [
    "select x.k, x.ts, y.k, y.p from {} as x join {} as y on {}",
    "select x.k, x.ts, y.k, y.p from {} as x left join {} as y on {}",
    "select x.a, x.ts, y.a, y.k from {} as x full join {} as y on {}",
    "select k, ts, exists (select 1 from {1} as y where {2}) from {0} as x",
]
SCHEDULES = [
    ["--threads=1", *settings("batch=7")],
    ["--threads=3", *settings("batch=100", "schedule=5")],
]


def make_lines(rng: random.Random, count: int) -> list[str]:
    """Rows with ties and NULLs."""

    def maybe(value: object) -> object:
        return "" if rng.random() < 0.05 else value

    keys = ["a", "b", "a key that is not inline", "a key that is not inline either"]
    return [
        f"{ts},{maybe(rng.choice(keys))},{maybe(rng.randrange(150))},{maybe(rng.randrange(40))},"
        f"{maybe(rng.randrange(80) / 2)}\n"
        for ts in itertools.accumulate(rng.choices([0, 1, 2], k=count))
    ]


class Joins(Case):
    def setUp(self) -> None:
        super().setUp()
        rng = random.Random(1)
        sizes = {"long": 1200, "short": 300, "t": 400, "none": 0}
        self.lines = {name: make_lines(rng, count) for name, count in sizes.items()}
        for name, lines in self.lines.items():
            self.write(f"{name}.csv", "ts,k,a,n,p\n" + "".join(lines))

    def rows(self, query: str, *options: str) -> list[str]:
        return self.output(DECLARE + query, *options).splitlines()

    def check(self, query: str, operator: str, *options: str) -> None:
        with self.subTest(query):
            self.assertIn(operator, self.output(f"{DECLARE} explain {query}", *options))
            cheap = self.rows(query, *options)
            general = self.rows(query, *options, *settings("incremental=off"))
            self.assertGreater(len(general), 10)
            self.assertTrue(sorted(cheap) == sorted(general))
            for schedule in SCHEDULES:
                self.assertTrue(cheap == self.rows(query, *options, *schedule))

    def test_final_joins(self) -> None:
        lefts = ["long", "short", "long", "t", "long"]
        sides = itertools.cycle(zip(lefts, ["short", "long", "long", "long", GROUPS], strict=True))
        for join, condition in itertools.product(JOINS, CONDITIONS):
            for left, right in itertools.islice(sides, 2):
                is_general = "exists" in join and "y.p and" in condition
                operator = "HashJoin" if is_general else "TableJoin"
                self.check(join.format(left, right, condition), operator, "--emit=final")

    def test_fixed_tables(self) -> None:
        lefts = itertools.cycle(["long", "long [rows 5]", "t"])
        for join, condition in itertools.product([*JOINS[:2], JOINS[3]], CONDITIONS):
            self.check(join.format(next(lefts), "t", condition), "TableJoin")
        for join in [JOINS[1], JOINS[3]]:
            self.check(join.format("long", "none", CONDITIONS[0]), "TableJoin")

    def test_windows(self) -> None:
        windows = itertools.cycle(["[range 12]", "[rows 150]", "[range 200 slide 200]"])
        for join, condition in itertools.product(JOINS, CONDITIONS):
            query = join.format(f"long {next(windows)}", "short [range 90]", condition)
            self.check(query, "HashJoin", "--emit=changes")

    def test_rows_meet_the_groups_of_their_own_window(self) -> None:
        window = "[range 100 slide 100]"
        means = f"(select k, avg(p) as mean from long {window} group by k)"
        query = f"select x.ts from long {window} as x join {means} as y on x.k = y.k and x.p > mean"
        self.check(query, "InstantJoin: inner")

    def test_windows_of_one_slide(self) -> None:
        window = "[range 150 slide 150]"
        groups = "(select a, min(k) as k, max(ts) as ts, max(n) as n, avg(p) as p from long {}"
        rights = itertools.cycle([
            (f"short {window}", "InstantJoin"),
            (groups.format("[range 300 slide 150] group by a)"), "InstantJoin"),
            ("short [range 300 slide 150]", "lookup"),
            (f"long {window}", "InstantJoin"),
        ])
        for join, condition in itertools.product([*JOINS[:2], JOINS[3]], CONDITIONS):
            right, operator = next(rights)
            self.check(join.format(f"long {window}", right, condition), operator)

    def test_a_total_of_joined_windows_has_a_row_when_they_are_empty(self) -> None:
        pairs = "long [range 9 slide 9] as x join short [range 9 slide 9] as y using (n)"
        self.check(f"select count(*), max(y.p) from {pairs}", "of snapshots")

    def test_finished_files_keep_only_the_smaller_side(self) -> None:
        query = "select x.k, y.p from long as x join short as y on x.a = y.a"
        self.check(query, "TableJoin")
        self.assertIn("HashJoin", self.output(f"{DECLARE} explain {query} limit 3"))

    def test_a_lookup_goes_on_through_pauses_after_its_left_input_has_ended(self) -> None:
        self.write("once.csv", "ts,k\n1,a\n")
        query = "rstream(select k from once [now] join stdin [range 5] using (k))"
        process = self.start(query, stdin=subprocess.PIPE)
        for lines in ["ts,k\n0,a\n2,a\n", "10,a\n11,a\n", "15,a\n"]:
            print(lines, end="", file=process.stdin, flush=True)
            time.sleep(0.4)  # Longer than a pause.
        self.assertEqual(self.finish(process), ("_time,k\n1,a\n", ""))

    def test_rows_keep_their_order_where_it_decides_the_answer(self) -> None:
        pairs = "from short as x join long as y on x.a = y.a"
        for query in [
            f"select x.k, first(y.ts), last(x.n) {pairs} group by x.k",
            f"select x.ts, y.ts {pairs} order by x.k limit 20",
            f"select y.n, count(*) {pairs} group by y.n limit 5",
        ]:
            self.assertEqual(self.rows(query), self.rows(query, *settings("incremental=off")))

    def test_a_side_is_not_kept_once_a_smaller_one_has_ended(self) -> None:
        more = "".join(f"{ts},{'k' * 99},1,1,1\n" for ts in range(9000, 200000))
        self.write("long.csv", more, "a")
        query = "select count(y.k), count(x.k) from short as x left join long as y on x.a = y.a"
        self.assertEqual(len(self.rows(query, "--threads=1", "--memory=8M")), 2)

    def test_a_resumed_join_gives_the_same_rows_in_the_same_order(self) -> None:
        sides = [("long", "t"), ("t", "long"), ("short", "long"), ("long", GROUPS)]
        for i, (join, (left, right)) in enumerate(itertools.product(JOINS, sides)):
            query = f"copy ({join.format(left, right, CONDITIONS[i % 3 * 3])}) to 'out.csv'"
            with self.subTest(query):
                self.rows(query, "--emit=final")
                unbroken = self.read("out.csv")
                self.write("long.csv", "ts,k,a,n,p\n" + "".join(self.lines["long"][:800]))
                self.rows(query, "--emit=final", f"--state={i}.state", *SCHEDULES[1])
                self.write("long.csv", "".join(self.lines["long"][800:]), "a")
                self.rows(query, "--emit=final", f"--state={i}.state")
                self.assertTrue(self.read("out.csv") == unbroken)


if __name__ == "__main__":
    main()
