"""Brooklet programs written by hand: their meaning, rewrites, state and faults."""

import random

from program import Case, main, settings

FILES = {
    "a.csv": "ts,name,n\n1,007,1\n3,x,2\n3,a name that is not inline,3\n7,y,4\n",
    "b.csv": "ts,name,size\n2,p,10\n3,q,20\n9,r,\n",
    "c.csv": "ts,name\n0,first\n3,tie\n",
    "fixed.csv": "name\nalways\n",
    "times.csv": "ts\n2010-01-21T09:30:00\n2010-01-21T09:30:01.500\n",
}
REWRITES = ["", "fusion=off", "reorder=off", "batch=1", "fusion=off fission=off batch=2"]
UNREWRITTEN = ["--threads", "1", "--set", "fusion=off"]
LAST_SEEN = """
output out; input a, b;
($last) <- Keep(b);
(out) <- Pair(a, $last);
def Keep(r) = { r }
def Pair(r, last) = { [{n: r.n, last: last.name}] }
"""


class ByHand(Case):
    def setUp(self) -> None:
        super().setUp()
        for name, text in FILES.items():
            self.write(name, text)

    def printed(self, program: str, *options: str) -> str:
        self.write("p.brooklet", program)
        return self.output("-f", "p.brooklet", *options)

    def fault(self, program: str) -> str:
        self.write("p.brooklet", program)
        return self.run_cql(1, "-f", "p.brooklet")[1]

    def check(self, program: str, *lines: str) -> None:
        for rewrites in REWRITES:
            printed = self.printed(program, "--threads", "3", *settings(*rewrites.split()))
            self.assertEqual(printed.splitlines(), list(lines), rewrites)

    def test_inputs_take_turns_by_time_then_by_declaration(self) -> None:
        program = """output out; input b, a, c, fixed; (out) <- Tag(a, b, c, fixed);
            def Tag(r, port) = { [{port: port, name: r.name, size: r.size}] }"""
        self.check(
            program,
            *("port,name,size", "4,always,", "3,first,", "1,007,", "2,p,10", "2,q,20", "1,x,"),
            *("1,a name that is not inline,", "3,tie,", "1,y,", "2,r,"),
        )

    def test_an_item_is_followed_to_the_end(self) -> None:
        self.check(LAST_SEEN, "n,last", "1,", "2,p", "3,p", "4,q")

    def test_only_a_shared_variable_shows_the_schedule(self) -> None:
        private = """output out; input a; (twice) <- Twice(a); (out, $sum) <- Sum(twice, $sum);
            def Twice(r) = { [r.n, r.n] }
            def Sum(n, sum) = { val s = n + (sum ?? 0); ([s], s) }"""
        schedules = [("--set", f"schedule={seed}", "--set", "fusion=off") for seed in range(12)]
        self.assertGreater(len({self.printed(LAST_SEEN, *s) for s in schedules}), 1)
        self.assertEqual(
            {self.printed(private, *s) for s in schedules}, {"value\n1\n2\n4\n6\n9\n12\n16\n20\n"}
        )

    def test_a_cycle_runs_until_it_is_empty(self) -> None:
        program = """output out; input a;
            (start) <- Start(a); (out, again) <- Step(start, back); (back) <- Same(again);
            def Start(r) = { [{left: r.n, product: 1}] }
            def Same(s) = { [s] }
            def Step(s, port) = {
              if s.left == 0 { ([{factorial: s.product}], []) }
              else { ([], [{left: s.left - 1, product: s.product * s.left}]) }
            }"""
        self.check(program, "factorial", "1", "2", "6", "24")

    def test_variables_change_together(self) -> None:
        program = """output out; input a; (out, $x, $y) <- Swap(a, $x, $y);
            def Swap(r, x, y) = { ([(y ?? []).len()], y, (x ?? []) + [r.name]) }"""
        self.check(program, "value", "0", "1", "1", "2")

    def test_each_output_is_a_result(self) -> None:
        program = """output odd, even; input c; (odd, even) <- Sort(c);
            def Sort(r) = if r.ts % 2 == 1 { ([r], []) } else { ([], [{name: r.name + "!"}]) }"""
        self.check(program, "ts,name", "3,tie", "", "name", "first!")

    def test_timestamps_differ_by_seconds(self) -> None:
        program = """output out; input times; (out, $last) <- Gap(times, $last);
            def Gap(r, last) = { ([{due: r.ts + 60, gap: r.ts - last}], r.ts) }"""
        self.check(program, "due,gap", "2010-01-21T09:31:00,", "2010-01-21T09:31:01.500,1.5")

    def test_a_filter_passes_only_a_map_that_leaves_its_fields_alone(self) -> None:
        template = """output out; input a; (mapped) <- Map(a); (out) <- Keep(mapped);
            def Map(r) = {{ val twice = r.n * 2; [{{ts: r.ts, n: twice}}] }}
            def Keep(r) = {{ if {} {{ [r] }} else {{ [] }} }}"""
        for test, moves in (("r.ts > 4", True), ("r.n > 6", False), ("r == {ts: 7, n: 8}", False)):
            plan = self.printed("explain " + template.format(test), *UNREWRITTEN)
            self.assertEqual(plan.index("Keep") < plan.index("Map"), moves, test)
            self.check(template.format(test), "ts,n", "7,8")

    def test_fusion_and_fission_respect_variables(self) -> None:
        program = """explain output out; input a;
            (q) <- Pure(a); (r, $v) <- Own(q, $v); (s, $w) <- Own(r, $w); (out) <- Look(s, $w);
            def Pure(x) = { [x, x] } def Own(x, v) = { ([x], 1) } def Look(x, w) = { [x] }"""
        plan = self.printed(program, "--threads", "2")
        self.assertEqual((plan.count("Pure"), plan.count("Own")), (2, 2))
        self.assertIn("Split", plan)
        self.assertNotIn("Own_Own", plan)
        self.assertIn("Own_Look", plan)

    def test_threads_keep_the_order(self) -> None:
        numbers = random.Random(1).choices(range(1000), k=30000)
        (self.folder / "a.csv").write_text("n\n" + "".join(f"{n}\n" for n in numbers))
        program = """output out; input a; (out) <- Big(a);
            def Big(r) = { if r.n > 500 { [{half: r.n / 2}] } }"""
        expected = ["half", *(f"{n / 2:g}" for n in numbers if n > 500)]
        self.assertEqual(self.printed(program, "--threads", "4").splitlines(), expected)

    def test_variables_are_saved(self) -> None:
        program = """output out; input a; (out, $seen) <- Recall(a, $seen);
            def Recall(r, seen) = {
              val all = (seen ?? []) + [({the_name_of_it: r.name}, r.n * 1, true, null)]
              ([{count: all.len(), third: all[2].0.the_name_of_it, first: all[0].1}], all)
            }"""
        self.printed(program, "--state", "saved")
        self.write("a.csv", "8,z,5\n", "a")
        last = self.printed(program, "--state", "saved").splitlines()[-2:]
        self.assertEqual(last[-1], "5,a name that is not inline,1")
        self.assertNotIn("4,a name that is not inline,1", last)

    def test_merged_inputs_are_saved(self) -> None:
        self.printed(LAST_SEEN, "--state", "saved")
        self.write("a.csv", "10,z,5\n", "a")
        self.write("b.csv", "11,s,1\n", "a")
        self.assertEqual(self.printed(LAST_SEEN, "--state", "saved").splitlines()[-1], "5,r")

    def test_faults_have_a_place(self) -> None:
        defs = "def F(x) = { [x] } def G(x) = { x } def H(x) = { [{a: [x.nme]}] }"
        cases = [
            ("output o; input a; (o) <- F(a); (o) <- F(a);", "1:34", "already has a writer"),
            ("output o, p; input a; (o) <- F(a); (p) <- F(a);", "1:45", "already has a reader"),
            ("output o; input a; (items) <- F(a); (o) <- F(itmes);", "1:46", '"items"?'),
            ("output o; input a, b; (o) <- F(a);", "1:20", 'nothing reads the queue "b"'),
            ("output o; input a; (o) <- Filter(a);", "1:27", "no def named"),
            ("output o; input a; (o) <- F(a, $v);", "1:27", "takes 1 argument, and this"),
            ("output o; input a; (o, $v) <- F(a);", "1:31", "a tuple of 2"),
            ("output o; input a; (o) <- G(a);", "1:21", "takes a list"),
            ("output o; input a; (o) <- H(a);", "2:58", 'mean "name"?'),
            ("output o; input a; (o) <- L(a); def L(x) = [[x]];", "1:8", "may be a list"),
            ("output o; input a; (o) <- F($v);", "1:27", "reads no queue"),
        ]
        for program, place, words in cases:
            message = self.fault(f"{program}\n{defs}\n")
            self.assertIn(f"p.brooklet:{place}: ", message)
            self.assertIn(words, message)

    def test_a_fault_that_only_a_value_shows(self) -> None:
        program = """output o; input a; (o) <- F(a);
            def F(r) = { val x = if r.n < 3 { 1 } else { [1] }; [x * 2] }"""
        self.assertIn('"*" cannot take a list and a number', self.fault(program))


if __name__ == "__main__":
    main()
