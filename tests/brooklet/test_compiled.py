"""Compiled defs: types, welding and native code change no answer, and variables grow in place."""

import os
import signal
import subprocess
from pathlib import Path

import random_defs
from program import Case, main, settings

FIRST_SEED = int(os.environ.get("SEED", "0"))
TRIALS = int(os.environ.get("TRIALS", "40"))
GROWING = """
output out; input t;
(out, $all) <- Keep(t, $all);
def Keep(r, all) = {
  val now = %s;
  (if r.n %% 100000 == 0 { [%s] }, now)
}
"""


class Compiled(Case):
    def outcome(self, *arguments: str) -> tuple[int, str]:
        process = self.start(*arguments)
        out, _ = process.communicate()
        self.assertIn(process.returncode, (0, 1))
        return process.returncode, "" if process.returncode else out

    def test_random_defs_give_one_answer_however_they_are_compiled(self) -> None:
        self.write("t.csv", random_defs.ROWS)
        answered = 0
        for seed in range(FIRST_SEED, FIRST_SEED + TRIALS):
            ways = ["types=on", "fusion=off"] + ["native=on"] * (seed % 5 == 0)
            for text in (random_defs.program(seed), random_defs.query(seed)):
                boxed = self.outcome(*settings("types=off", "native=off"), text)
                answered += not boxed[0]
                for way in ways:
                    self.assertEqual(self.outcome(*settings(way), text), boxed, f"{way}\n{text}")
        self.assertGreater(answered, TRIALS)

    def grown(self, now: str, shown: str, *options: str) -> str:
        """Were each step to copy the variable, this would take many minutes."""
        self.write("t.csv", "n,k\n" + "".join(f"{n},key number {n}\n" for n in range(1, 200001)))
        return self.output(GROWING % (now, shown), *options)

    def test_a_list_grows_in_place(self) -> None:
        shown = "{size: now.len(), first: now[0].k, last: now[now.len() - 1].k}"
        expected = "".join(f"{n},key number 1,key number {n}\n" for n in (100000, 200000))
        for options in ([], ["--state", "saved"]):
            out = self.grown("(all ?? []) + [r]", shown, *options)
            self.assertEqual(out, "size,first,last\n" + expected)

    def test_a_list_and_a_text_grow_within_a_record(self) -> None:
        now = '{ns: (all.ns ?? []) + [r.n], text: (all.text ?? "") + "abc"}'
        shown = "if r.n > 100000 { now.ns[150000] + now.text.len() } else { now.ns.len() }"
        self.assertEqual(self.grown(now, shown), "value\n100000\n750001\n")

    def test_an_append_that_is_not_kept_leaves_the_variable_alone(self) -> None:
        self.write("t.csv", "n\n" + "".join(f"{n}\n" for n in range(1, 10)))
        program = """output out; input t; (out, $xs) <- F(t, $xs);
        def F(r, xs) = {
          val (kept, lost) = ((xs ?? []) + ["kept, and long: " + r.n], (xs ?? []) + ["lost"]);
          if r.n == "9" { (lost, xs) } else if r.n == "4" { ([], xs) } else { ([], kept) }
        }"""
        expected = "".join(f'"kept, and long: {n}"\n' for n in (1, 2, 3, 5, 6, 7, 8))
        self.assertEqual(self.output(program), f"value\n{expected}lost\n")

    def test_a_variable_that_is_replaced_stays_small(self) -> None:
        out = self.grown('[r.k, r.k + "!"]', "now[1]", "--memory=12M", "--threads=1")
        self.assertEqual(out.splitlines()[-1], "key number 200000!")

    def test_running_out_of_memory_names_the_operator(self) -> None:
        self.write("t.csv", "n\n1\n")
        cycle = """output out; input t; (one, out) <- Pass(t, again); (again) <- Twice(one);
        def Pass(r, from) = { ([r], []) } def Twice(r) = { [r, r] }"""
        self.assertRegex(self.run_cql(1, cycle, "--memory=8M")[1], 'operator Twice .* "again"')
        hoard = """output out; input t; (one, out) <- Pass(t, again);
        (again, $all) <- Hoard(one, $all);
        def Pass(r, from) = { ([r], []) } def Hoard(r, all) = { ([r], (all ?? []) + [r]) }"""
        for limit in ("--memory=8M", "--memory=12M"):  # Also as the variable is being compacted.
            self.assertRegex(self.run_cql(1, hoard, limit)[1], r"operator Hoard .* in \$all")

    def test_a_constant_index_may_be_far_outside_its_list(self) -> None:
        self.write("t.csv", "n\n1\n")
        far = "{a: ([1, 2])[3037000500], b: ([1, 2])[4294967296], c: ([1, 2])[0 - 4294967296]}"
        program = f"output out; input t; (out) <- F(t); def F(r) = {{ [{far}] }}"
        self.assertEqual(self.output(program), "a,b,c\n,,\n")

    def test_one_interrupt_stops_an_endless_cycle_on_live_input(self) -> None:
        cycle = """output out; input t; (out, again) <- Spin(t, again);
        def Spin(r, from) = { (if from == 1 { [r] }, if r.n > 1 { [r] }) }"""
        process = self.start(cycle, stdin=subprocess.PIPE)
        for row, echo in (("n\n1\n", "n\n1\n"), ("2\n", "")):
            process.stdin.write(row)
            process.stdin.flush()
            self.assertEqual(process.stdout.read(len(echo)), echo)
        stat = Path(f"/proc/{process.pid}/stat")
        self.wait_for(lambda: int(stat.read_text().split()[13]) > 30)  # Ticks of its own.
        process.send_signal(signal.SIGINT)
        self.assertIn("interrupted", self.finish(process, -signal.SIGINT)[1])

    def test_a_missing_compiler_matters_only_if_it_is_demanded(self) -> None:
        self.write("t.csv", "n\n" + "1\n" * 3000)
        query = """def f(xs: Vec[f64]) = { xs.fold(0.0, fun(s, x) = s / 2 + x) }
        select max(y) as y from (select f(n) over (rows 2999 preceding) as y from t)"""
        for compiler in ("no-such-compiler", "false"):
            env = {**os.environ, "CQL_CC": compiler}
            self.assertEqual(self.finish(self.start(query, env=env)), ("y\n2\n", ""))
            _, err = self.finish(self.start(query, *settings("native=on"), env=env), 1)
            self.assertRegex(err, f'needs a C compiler, and "{compiler}".*\nInstall gcc')


if __name__ == "__main__":
    main()
