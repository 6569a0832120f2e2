"""Sorts and top N against SQLite, and snapshots against changes, on enough rows to reach every
path of the sort."""

import csv
import random
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from program import Case, main, settings

ROWS = 70_000
COLUMNS = "ts integer, few integer, many integer, wide integer, x real, word text, long text"
DECLARE = f"create stream s ({COLUMNS}) from 's.csv';"
ORDERS = [
    "x",
    "x desc nulls first, few",
    "wide desc",
    "few nulls last, word desc, many",
    "word, long desc",
    "long, x",
    "ts desc",
]
TUMBLING = "from s [range 9000 slide 9000]"
SNAPSHOTS = [
    f"select many, count(*) as n, max(long) {TUMBLING} group by 1 order by n desc, 1 limit 7",
    f"select word, sum(few) as n {TUMBLING} group by 1 having n > 9 order by n, 1 limit 5 offset 3",
    f"select long, count(distinct few), median(many) {TUMBLING} group by 1",
    f"select word, rank() over (order by count(*) desc) {TUMBLING} group by 1",
    f"select ts, x {TUMBLING} where ts % 27000 < 9000 order by x desc limit 4",
    f"select few, ts {TUMBLING} qualify dense_rank() over (partition by few order by word) <= 2",
    f"select ts, word {TUMBLING} where few = 1",
    f"select ts {TUMBLING} limit 3",
]


def make_rows() -> list[tuple[object, ...]]:
    rng = random.Random(1)

    def perhaps(value: object) -> object:
        return None if rng.random() < 0.03 else value

    def letters(most: int) -> str:
        return "".join(rng.choices("abé", k=rng.randint(1, most)))

    extremes = [-(2**63), 2**63 - 1, 0]
    return [
        (
            ts,
            perhaps(rng.randint(-2, 2)),
            rng.randrange(ROWS // 4),
            perhaps(rng.choice([rng.choice(extremes), rng.getrandbits(rng.randint(1, 62))])),
            perhaps(rng.choice([rng.randint(-99, 99) / 8, rng.gauss(0, 1e6), -0.0])),
            perhaps(letters(4)),
            "a common start"[: rng.choice([0, 6, 7, 14, 14])] + letters(9),
        )
        for ts in range(ROWS)
    ]


class Ranks(Case):
    db: sqlite3.Connection

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.db = cls.enterClassContext(closing(sqlite3.connect(":memory:")))
        rows = make_rows()
        with (cls.folder / "s.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([[c.split()[0] for c in COLUMNS.split(", ")], *rows])
        cls.db.execute(f"create table s ({COLUMNS})")
        cls.db.executemany("insert into s values (?, ?, ?, ?, ?, ?, ?)", rows)

    def setUp(self) -> None:
        """The tests only read, so they share one folder."""

    def lines(self, query: str, *options: str) -> list[str]:
        return self.output(f"{DECLARE} {query}", *options).splitlines()[1:]

    def expected(self, query: str) -> list[str]:
        lines = [",".join(map(str, row)) for row in self.db.execute(query)]
        self.assertTrue(lines)
        return lines

    def test_a_sort_is_stable_and_agrees_with_sqlite(self) -> None:
        for order in ORDERS:
            for limit in ["", "limit 1", "limit 10", "limit 3000 offset 50", "limit -1 offset 9"]:
                with self.subTest(order=order, limit=limit):
                    ours = self.lines(f"select ts, long from s order by {order} {limit}")
                    query = f"select ts, long from s order by {order}, ts {limit}"
                    self.assertTrue(ours == self.expected(query))

    def test_ranks_agree_with_sqlite(self) -> None:
        rng = random.Random(2)
        for function in ["row_number", "rank", "dense_rank"]:
            for partition in ["", *(f"partition by {k}" for k in ["few", "many", "long, few"])]:
                for bound in ["= 1", "<= 3", "> 0"]:
                    order = rng.choice(ORDERS)
                    query = (
                        f"select * from (select ts, long, {function}()"
                        f" over ({partition} order by {order}{{}}) as r from s) where r {bound}"
                    )
                    with self.subTest(query):
                        ties = ", ts" if function == "row_number" else ""
                        ours = sorted(self.lines(query.format("")))
                        self.assertTrue(ours == sorted(self.expected(query.format(ties))))

    def test_a_top_n_keeps_few_rows(self) -> None:
        query = "select * from s order by ts desc limit 5"
        self.assertEqual(len(self.lines(query, "--threads", "1", "--memory", "4M")), 5)

    def test_snapshots_equal_changes(self) -> None:
        for query in SNAPSHOTS:
            with self.subTest(query):
                arrange = list if "order by" in query.split("from")[1] else sorted
                arrange = sorted if "qualify" in query else arrange
                general = arrange(self.lines(query, *settings("incremental=off")))
                self.assertGreater(len(general), 10)
                self.assertTrue(arrange(self.lines(query)) == general)
                self.assertTrue(arrange(self.lines(query, *settings("batch=7"))) == general)


if __name__ == "__main__":
    main()
