"""The rewrites and the cheaper forms: that each is chosen, and changes no answer."""

import random
import re
import tempfile
from pathlib import Path

from program import Case, main, settings

ROWS = 20_000
LOOKUP = "rstream(select n.k, w.a, w.b from s [now] n, ({}) w where n.k = w.k)"
GROUPED = "select k, max(x) as a, sum(x) filter (where x > 3) as b from s {} group by k"

# Each query, and words of the operator that it must get.
CHEAPER_FORMS = {
    "rstream(select x from s [now] o where x > (select avg(x) from t [range 99] where k = o.k))": (
        "AggregateLookup"
    ),
    "select k from s [rows 40] where x > (select 1.5 * avg(x) from t [rows 9])": (
        "mark on bound < x"
    ),
    "select x from s [rows 90] o where x <= (select min(x) from t [rows 50] where k = o.k)": "mark",
    "select a.x from s [range 30] a left join t [range 30] b on a.x between b.x - 1 and b.x": (
        "left on bound <= x and x <= x"
    ),
    "select k, median(x), count(distinct x) from s [range 700 slide 700] group by k": "Panes",
    "select k, first(x), last(x), stddev(x) from s [range 900 slide 200] group by k": "Panes",
    "select name, sum(x) from s [range 500 slide 500] join names using (k) group by 1": "Panes",
    "rstream(select n.x, q.x from s [now] n, t [partition by k rows 1] q where n.k = q.k)": (
        "AggregateLookup: last"
    ),
    "rstream(select n.x, q.x from s [now] n left join t [rows 9] q using (k))": "left lookup",
    LOOKUP.format(GROUPED.format("[range 300]")): "S2R Range: range 300",
    LOOKUP.format(GROUPED.format("[rows 70]")): "S2R Rows: rows 70",
    LOOKUP.format(GROUPED.format("[partition by k rows 5]")): "by k for k",
    LOOKUP.format(GROUPED.format("[rows 70] where x <> 5")): "Rows: rows 70",
}

LITTLE_MEMORY = ("--threads", "1", "--memory", "8M")
# Queries whose state is bounded, though their keys are ever new.
BOUNDED = [
    "select id, count(*), max(x) from u [range 50] group by id",
    "select id, count(distinct x) from u [range 100 slide 20] group by id",
    "select id, sum(x) from u [range 100 slide 20] group by id",
    "select id, count(*) from u [partition by id session 5] group by id",
    "select a.id from u [range 20] a full join u [rows 7] b on a.id = b.id",
    "select id from u [range 9] where id not in (select id from u [rows 3])",
    "select id from u [range 50] order by x, id limit 3",
    "select id, sum(x) as t from u [range 60 slide 20] group by id order by t, id limit 3",
    "select id, median(x) from u [range 60 slide 20] group by id",
    "select count(distinct id) from u [range 60 slide 20]",
    "select id from u [range 20 slide 20] qualify rank() over (partition by id order by x) = 1",
    "select id from u order by id desc limit 3",
    "select id from u qualify row_number() over (partition by x order by id desc) <= 2",
    "rstream(select n.id from u [now] n join u [range 50] w using (id))",
    "rstream(select n.id, w.c from u [now] n join"
    " (select id, count(*) as c from u [range 50] group by id) w using (id))",
    "select sum(x) over (partition by id order by ts range 9 preceding) from u",
]


class Plans(Case):
    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        rng = random.Random(1)
        keys = [f"k{i}" if i % 2 else f"a key that is not inline {i}" for i in range(30)] + [""]
        for name in "st":
            lines, now = ["ts,k,x"], 0
            for _ in range(ROWS):
                now += rng.choice([0, 1, 1, 2])
                lines.append(f"{now},{rng.choice(keys)},{rng.choice(['', *range(40)])}")
            (cls.folder / f"{name}.csv").write_text("\n".join(lines) + "\n")
        named = "".join(f"{key},name {i % 4}\n" for i, key in enumerate(keys))
        (cls.folder / "names.csv").write_text("k,name\n" + named)
        rows = "".join(f"{i},an id that is used once {i:040},{i % 13}\n" for i in range(8 * ROWS))
        (cls.folder / "u.csv").write_text("ts,id,x\n" + rows)

    def setUp(self) -> None:
        """The tests only read, so they share one folder."""

    def functions(self, query: str, *pairs: str, threads: int = 1) -> list[str]:
        text = self.output(f"explain brooklet {query}", f"--threads={threads}", *settings(*pairs))
        return re.findall(r"<- (\w+)\(", text)

    def test_cheaper_forms_equal_the_general_ones(self) -> None:
        for query, words in CHEAPER_FORMS.items():
            with self.subTest(query):
                plan = self.output(f"explain {query}")
                self.assertIn(words, plan)
                self.assertNotEqual(plan, self.output(f"explain {query}", "--set=incremental=off"))
                cheap = sorted(self.output(query).splitlines())
                general = sorted(self.output(query, "--set", "incremental=off").splitlines())
                self.assertGreater(len(cheap), 50)
                self.assertTrue(cheap == general)

    def test_threads_aggregate_apart_and_change_nothing(self) -> None:
        for query in [
            "select k, count(*), sum(x / 7), min(x), first(x), last(k) from s group by k",
            "select k, avg(x), last(x), var_pop(x) from s [range 3000 slide 700] group by k",
            "select id, count(*) from u group by id",
        ]:
            with self.subTest(query):
                self.assertIn("PreAggregate", " ".join(self.functions(query, threads=8)))
                alone = self.output(query, "--threads", "1")
                self.assertTrue(alone == self.output(query, "--threads", "8"))

    def test_fusion_joins_operators(self) -> None:
        query = "istream(select x + 1 from s [range 2] where x > 1)"
        self.assertEqual(len(self.functions(query)), 1)
        self.assertGreater(len(self.functions(query, "fusion=off")), 5)

    def test_fission_copies_only_what_has_no_state(self) -> None:
        functions = self.functions("select sum(x) from s [rows 2]", "fusion=off", threads=3)
        self.assertEqual([functions.count(f) for f in ("Scan", "Rows", "Format")], [3, 1, 3])
        self.assertNotIn("Split", self.functions("select x from s", "fission=off", threads=3))

    def test_a_filter_passes_only_a_window_of_time(self) -> None:
        for window, operator, setting, first in [
            ("range 5", "Range", "reorder=on", True),
            ("range 5", "Range", "reorder=off", False),
            ("rows 5", "Rows", "reorder=on", False),
            ("session 5", "Session", "reorder=on", False),
        ]:
            functions = self.functions(
                f"select x from s [{window}] where x > 1", "fusion=off", setting
            )
            self.assertEqual(functions.index("Filter") < functions.index(operator), first, window)

    def test_equal_subplans_run_once(self) -> None:
        query = "select a.x from s [rows 5] a, s [rows 5] b where a.x = b.x"
        self.assertEqual(self.functions(query, "fusion=off").count("Rows"), 1)
        self.assertEqual(self.functions(query, "fusion=off", "share=off").count("Rows"), 2)

    def test_a_comma_list_makes_no_needless_cross_product(self) -> None:
        plan = self.output(
            "explain select 1 from s [rows 2] a, s [rows 3] b, t [rows 4] c"
            " where a.k = c.k and c.x = b.x"
        )
        self.assertEqual(plan.count("HashJoin: inner on"), 2)

    def test_state_is_freed_when_its_rows_expire(self) -> None:
        for query in BOUNDED:
            with self.subTest(query):
                self.output(f"copy ({query}) to '/dev/null'", *LITTLE_MEMORY)

    def test_that_much_memory_cannot_hold_every_key(self) -> None:
        query = "select id, count(*) from u group by id"
        self.assertIn("memory", self.run_cql(1, query, *LITTLE_MEMORY)[1])


if __name__ == "__main__":
    main()
