"""Fission by key: that it happens, and that it changes no byte of the output or of a resume."""

import random
import re

from program import Case, main

ROWS = 6000
GROUPS = "select k, n, count(*), sum(x), first(x) from s {} group by k, n"
OVER = "select k, {} over (partition by k order by t {}) from s"
LOOKUP = "rstream(select a.k, b.y from s [now] a, ({}) b where a.k = b.k)"

# Each query, and an operator of it that must be split.
KEYED = {
    GROUPS.format(""): "Total",
    "select distinct k, n from s": "Distinct",
    "select k, count(distinct n) from s group by k": "Total",
    GROUPS.format("[range 40]"): "Aggregate",
    GROUPS.format("[range 30 slide 30]"): "Panes",
    GROUPS.format("[range 70 slide 30]"): "Panes",
    f"istream({GROUPS.format('[range 70 slide 30]')})": "Panes",
    "select k, x from s [partition by k rows 3]": "Rows",
    "select k, x from s [partition by k rows 3 slide 2]": "RowsSlide",
    GROUPS.format("[partition by k session 9]"): "Session",
    "dstream(select k, x from s [partition by k, n session 9])": "Session",
    OVER.format("lag(x, 2)", ""): "Over",
    OVER.format("max(x)", "rows 4 preceding"): "Over",
    OVER.format("sum(x)", "range 25 preceding"): "Over",
    OVER.format("count(*)", "range between 25 preceding and 3 preceding"): "Over",
    LOOKUP.format("select k, avg(x) as y from s [range 50] group by k"): "AggregateLookup",
    "select a.x, b.x from s [range 3] a full join s [rows 9] b on a.k = b.k": "HashJoin",
}


def spread(threads: int, seed: int) -> list[str]:
    """A random schedule spreads the keys at an early step, whatever the load.

    With a seed of 3, one copy keeps them all, on another thread; with 7, it then comes back.
    """
    return ["--threads", str(threads), "--set", f"schedule={seed}", "--set", "batch=16"]


class Fission(Case):
    def setUp(self) -> None:
        """Times tie often. Keys are short, long and NULL."""
        super().setUp()
        draw = random.Random(1)
        keys = ["", *(f"k{i}" for i in range(150)), *(f"a rather long key {i}" for i in range(50))]
        self.lines = ["t,k,n,x\n"] + [
            f"{i // 7},{draw.choice(keys)},{draw.randrange(3)},{draw.randrange(99)}\n"
            for i in range(ROWS)
        ]
        self.write("s.csv", "".join(self.lines))

    def is_spread(self, query: str, operator: str, options: list[str]) -> bool:
        """An Exchange that has spread the keys emits each row once for every copy."""
        profile = self.output(f"explain analyze {query}", "--time", "t", *options)
        found = re.search(rf"Exchange +(\d+) +(\d+) .*\nSelect .*\n{operator} ", profile)
        return found is not None and int(found[2]) > int(found[1])

    def test_every_keyed_operator_is_split_and_gives_the_same_bytes(self) -> None:
        for query, operator in KEYED.items():
            with self.subTest(query):
                alone = self.output(query, "--time", "t", "--threads", "1")
                self.assertGreater(len(alone), 1000)
                self.assertTrue(self.is_spread(query, operator, spread(7, 6)))
                for trial in (spread(2, 1), spread(3, 3), spread(2, 7), spread(7, 6)):
                    self.assertTrue(alone == self.output(query, "--time", "t", *trial), trial)

    def test_a_state_resumes_with_other_threads(self) -> None:
        for number, query in enumerate(KEYED):
            with self.subTest(query):
                job = [f"copy ({query}) to 'out{number}.csv'", "--time", "t"]
                self.write("s.csv", "".join(self.lines))
                self.output(*job, "--threads", "1")
                unbroken = self.read(f"out{number}.csv")
                for seed, (threads, end) in enumerate([(5, 1503), (2, 3001), (8, 4500), (1, None)]):
                    self.write("s.csv", "".join(self.lines[:end]))
                    self.output(*job, "--state", f"state{number}", *spread(threads, seed))
                self.assertTrue(unbroken == self.read(f"out{number}.csv"))

    def test_explain_shows_the_copies(self) -> None:
        plan = self.output(f"explain brooklet {GROUPS.format('')}", "--threads", "3")
        self.assertRegex(plan, r"Exchange\(.*\n(.*<- Select_Total\(.*\n){3}(?s:.*)<- Merge\(")

    def test_an_operator_with_no_key_is_left_alone(self) -> None:
        plan = self.output("explain brooklet select sum(x) from s [rows 5]", "--threads", "3")
        self.assertNotIn("Exchange", plan)


if __name__ == "__main__":
    main()
