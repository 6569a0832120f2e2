"""Jobs that run again and again on one state: --keep-open and --allow-edits."""

import random

from program import Case, main

JOB = ["--state", "state", "--keep-open"]
EDIT = [*JOB, "--allow-edits"]
CUT = 103  # The time of the last rows of the first run.


def rows(first: int, last: int) -> str:
    rng = random.Random(first)
    times = [first, *sorted(rng.choices(range(first, last), k=60)), last]
    return "".join(f"{t},{rng.choice('abc')},{rng.randint(1, 9)}\n" for t in times)


def after(time: int, out: str) -> list[str]:
    return sorted(line for line in out.splitlines()[1:] if int(line.split(",")[0]) > time)


class KeptOpen(Case):
    def test_each_result_is_printed_once(self) -> None:
        script = """select k, sum(v) from s [range 20 slide 10] group by k;
                    istream(select s.v, t.v from s [range 3], t [range 3] where s.k = t.k)"""
        self.write("s.csv", "ts,k,v\n")
        self.write("t.csv", "ts,k,v\n")
        printed = []
        for start in (0, 50, 100):
            self.write("s.csv", rows(start, start + 45), "a")
            self.write("t.csv", rows(start + 1, start + 30), "a")
            printed += self.output(*JOB, script).splitlines()
        self.assertNotRegex(self.output(*JOB, script), r"\n\d")
        printed += self.output(*JOB[:2], script).splitlines()
        wanted = self.output(script).splitlines()
        self.assertEqual(*(sorted(x for x in out if x[:1].isdigit()) for out in (printed, wanted)))

    def test_each_run_answers_for_its_own_bad_rows(self) -> None:
        self.write("s.csv", "v\n1\nx\n")
        self.run_cql(3, *JOB, "select v + 1 from s")
        self.assertEqual(self.output(*JOB, "select v + 1 from s"), "v + 1\n")

    def test_what_cannot_work_is_said(self) -> None:
        self.write("s.csv", "v\n1\n")
        self.assertIn("--state", self.run_cql(2, "--keep-open", "select v from s")[1])
        self.assertIn("--emit changes", self.run_cql(0, *JOB, "select sum(v) from s")[1])
        self.write("t.csv", "ts,v\n1,1\n")
        self.write("u.csv", "ts,v\n1,1\n")
        both = "select v from t union all select v from u"
        self.assertIn("_time", self.run_cql(1, "--state", "other", "--keep-open", both)[1])


class Edits(Case):
    def edit(self, old: str, new: str, *options: str) -> tuple[str, str]:
        """Gives what the second run prints, and its notice."""
        self.folder = self.new_folder()
        self.write("names.csv", "k,name\na,ann\nb,bob\nc,cy\n")
        self.write("s.csv", "ts,k,v\n" + rows(0, CUT))
        self.output(*EDIT, old, *options)
        self.write("s.csv", rows(CUT + 1, 200), "a")
        return self.run_cql(0, "--state", "state", "--allow-edits", new, *options)

    def test_a_new_threshold_sees_all_that_the_windows_hold(self) -> None:
        for query in [
            "select sum(v) from s [range 10 slide 10] having sum(v) > {}",
            "select count(*) from s [range 50 slide 10] where v > 8 having count(*) < {}",
            "select k, sum(v) from s [range 30 slide 10] group by k having sum(v) > {}",
            "select k, sum(v) from s [range 30 slide 10] group by k order by 2, 1 limit {}",
            "rstream(select k, sum(v) from s [range 40] group by k having sum(v) > {})",
            "istream(select k, max(v) from s [rows 9] group by k having max(v) > {})",
            "select name, sum(v) from s [range 30 slide 10] join names using (k)"
            " group by name having sum(v) > {}",
        ]:
            for threads in "14":
                with self.subTest(query, threads=threads):
                    out, err = self.edit(query.format(1), query.format(2), "--threads", threads)
                    self.assertEqual(after(CUT, out), after(CUT, self.output(query.format(2))))
                    self.assertNotRegex(err, "Panes|Range|Rows|Aggregate")

    def test_what_starts_empty_is_named_and_sees_only_new_rows(self) -> None:
        for old, new, part in [
            ("sum(v) from s [range 30]", "min(v) from s [range 30]", "Range"),
            ("sum(v) from s [range 30]", "sum(v) from s [range 20]", "Aggregate"),
            ("sum(v) from s [range 30]", "max(k), sum(v) from s [range 30]", "Sequence"),
            ("max(n) from (select count(*) n from s [range 9 slide 3] group by k)",
             "min(n) from (select count(*) n from s [range 9 slide 3] group by k)", "Panes"),
            ("v from s [range 9]", "v, name from s [range 9] join names using (k)", "Range"),
            ("v, name from s [range 9] join names using (k) where v > 1",
             "v, name from s [range 8] join names using (k)", "Range"),
        ]:  # fmt: skip
            with self.subTest(new):
                out, err = self.edit(f"rstream(select {old})", f"rstream(select {new})")
                self.assertIn(part, err)
                self.write("s.csv", "ts,k,v\n" + rows(CUT + 1, 200))
                self.assertEqual(after(0, out), after(0, self.output(f"rstream(select {new})")))

    def test_a_changed_function_keeps_nothing(self) -> None:
        script = """def f(xs: Vec[f64]): f64 = {{ xs.len() * {}.0 }}
                    select f(v) from s [range 30 slide 10]"""
        self.assertIn("Panes", self.edit(script.format(2), script.format(3))[1])

    def test_a_copy_goes_on_wherever_its_query_moves(self) -> None:
        bars = "copy (select sum(v){} from s [range 10 slide 10]) to '{}.csv';"
        self.edit(bars.format("", "a"), bars.format(" + 1", "b") + bars.format("", "a"))
        self.output(bars.format("", "whole"))
        self.assertEqual(self.read("a.csv"), self.read("whole.csv"))
        self.assertIn("other columns", self.run_cql(1, *EDIT, bars.format(" as x", "a"))[1])
        self.assertIn("--allow-edits", self.run_cql(1, *JOB, bars.format("", "a"))[1])
        self.assertEqual(self.read("a.csv"), self.read("whole.csv"))


if __name__ == "__main__":
    main()
