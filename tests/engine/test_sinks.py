"""copy to a program, a Prometheus file and a SQLite table, and raw output."""

import os
import random
import signal
import sqlite3
import subprocess
from contextlib import closing
from functools import partial

from program import Case, main

ODD = 'ts,k,v\n1,a,1\n2,"`touch x`; $(touch x) \'""\\\n",2.5\n13,,3\n'
SLIDING = "select k, count(*) as n from s [range 10 slide 10] group by k"


class Sinks(Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("s.csv", ODD)

    def refusal(self, query: str, *options: str) -> str:
        return self.run_cql(1, *options, query)[1]

    def live(self, query: str, first: str) -> "subprocess.Popen[str]":
        process = self.start(query, stdin=subprocess.PIPE, process_group=0)
        self.send(process, first)
        return process

    def send(self, process: "subprocess.Popen[str]", text: str) -> None:
        assert process.stdin
        process.stdin.write(text)
        process.stdin.flush()

    def sql(self, statement: str) -> list[tuple[object, ...]]:
        with closing(sqlite3.connect(self.folder / "o.db", isolation_level=None)) as db:
            return db.execute(statement).fetchall()

    def table(self) -> list[tuple[object, ...]] | None:
        """None if it is not there yet."""
        there = self.sql("select 1 from sqlite_master where name = 'result'")
        return sorted(self.sql("select * from result")) if there else None


class Programs(Sinks):
    def test_rows_come_on_stdin_in_any_text_format(self) -> None:
        query = "copy (select v as program from s limit 1) to program 'cat /dev/stdin #.gz'"
        self.assertEqual(self.output(query), "program\n1\n")
        self.assertEqual(self.output(query + " with (format = jsonl)"), '{"program":1}\n')

    def test_each_row_is_in_the_environment_as_it_is(self) -> None:
        command = 'cat; printf "[%s|%s|%s]" "$CQL__time" "$CQL_k" "$CQL_v_2"'
        query = f"copy (istream(select k, v * 2 from s)) to program '{command}' with (each)"
        inherited = {**os.environ, "CQL_k": "old"}
        process = self.start(query, "s.csv", stdin=subprocess.PIPE, env=inherited)
        out = self.finish(process, stdin="not for the command")[0]
        self.assertEqual(out, "[1|a|2][2|`touch x`; $(touch x) '\"\\\n|5][13||6]")
        self.assertFalse((self.folder / "x").exists())

    def test_it_gets_no_descriptor_and_no_ignored_sigpipe(self) -> None:
        with (self.folder / "s.csv").open() as extra:
            query = "copy (select 1) to program 'ls /proc/$$/fd; yes | head -1'"
            process = self.start(query, pass_fds=[extra.fileno()])
            self.assertEqual(self.finish(process), ("0\n1\n2\ny\n", ""))

    def test_a_failure_is_a_failed_output(self) -> None:
        for options in ("", "with (each = true)"):
            for command, cause in (("exit 4", "status 4"), ("kill -9 $$", "Killed")):
                query = f"copy (select k from s) to program '{command}' {options}"
                self.assertIn(cause, self.refusal(query))

    def test_a_failure_is_noticed_while_no_row_comes(self) -> None:
        process = self.live("copy (select v from stdin) to program 'read h; exit 5'", "v\n1\n")
        self.wait_for(lambda: process.poll() is not None)
        self.assertIn("status 5", self.finish(process, 1)[1])

    def test_one_that_wants_no_more_ends_only_its_own_query(self) -> None:
        self.write("n.csv", "v\n" + "123456789\n" * 100000)
        script = "copy (select v from n) to program 'head -1 > h'; select count(*) as n from n"
        self.assertEqual(self.output(script), "n\n100000\n")
        self.assertEqual(self.read("h"), "v\n")

    def test_one_that_never_reads_does_not_keep_the_run_from_being_abandoned(self) -> None:
        self.write("n.csv", "v\n" + "123456789\n" * 100000)
        process = self.start("copy (select v from n) to program 'echo > up; exec sleep 600'")
        self.wait_for(lambda: self.read("up"))
        process.terminate()
        self.finish(process, -signal.SIGTERM)

    def test_it_outlives_ctrl_c_to_get_the_last_window(self) -> None:
        process = self.live(f"copy ({SLIDING}) to program 'cat > o'", "ts,k\n1,a\n11,b\n")
        self.wait_for(lambda: "10,a,1" in self.read("o"))
        os.killpg(process.pid, signal.SIGINT)
        self.finish(process)
        self.assertEqual(self.read("o"), "_time,k,n\n10,a,1\n20,b,1\n")

    def test_a_suspended_run_waits_for_it_and_reports_its_failure(self) -> None:
        query = "copy (select v from s) to program 'cat > o; exit 6'"
        process = self.start("--follow", "--state", "st", query, "s.csv")
        self.wait_for(lambda: self.read("o").endswith("3\n"))
        process.terminate()
        self.assertIn("status 6", self.finish(process, 1)[1])

    def test_options_that_do_not_fit_are_refused(self) -> None:
        for target, cause in {
            "program ''": "needs a command",
            "progam 'cat'": "to program 'COMMAND'",
            "program 'cat' with (table = t)": "only a file",
            "program 'cat' with (each, format = tsv)": "no format",
            "'o.csv' with (each)": "each is for",
            "'o.csv' with (mode = append)": "mode is for",
            "stdout with (format = prometheus)": "only a file",
        }.items():
            self.assertIn(cause, self.refusal(f"copy (select 1) to {target}"))
        self.assertEqual(os.listdir(self.folder), ["s.csv"])


class Metrics(Sinks):
    def metrics(self, query: str) -> list[str]:
        self.output(f"copy ({query}) to 'm.prom'")
        return self.read("m.prom").splitlines()

    def test_labels_are_escaped_and_names_made_valid(self) -> None:
        self.assertEqual(
            self.metrics('select k as "__a.b", max(nullif(v * 1, 1)) as "5xx %" from s group by k'),
            [
                "# TYPE _5xx gauge",
                "_5xx 3",
                r"""_5xx{_a_b="`touch x`; $(touch x) '\"\\\n"} 2.5""",
            ],
        )

    def test_a_key_is_a_label_and_another_number_a_gauge(self) -> None:
        self.write("w.csv", "code,ms\n503,8\n200,7\n200,9\n")
        self.assertEqual(
            self.metrics("select code, ms, ms > 8 as slow from w [partition by code rows 1]"),
            ["# TYPE ms gauge", 'ms{code="200"} 9', 'ms{code="503"} 8']
            + ["# TYPE slow gauge", 'slow{code="200"} 1', 'slow{code="503"} 0'],
        )
        self.assertEqual(
            self.metrics("select floor(code / 100) as c, count(*) from w group by 1"),
            ["# TYPE count gauge", 'count{c="2"} 2', 'count{c="5"} 1'],
        )

    def test_a_faulty_file_never_replaces_a_good_one(self) -> None:
        self.write("m.prom", "old 1\n")
        for query, cause in {
            "select 'a' as k, v from s": 'same labels, {k="a"}',
            "select 1 as n from s": "same labels, {}",
            "select null as k, 1 as n union all select '', 2": "same labels",
            "select max(v), 1 as max_v from s": "would be max_v",
            'select 1 as "%"': "another name",
            "select k from s": "no column is a number",
        }.items():
            self.assertIn(cause, self.refusal(f"copy ({query}) to 'm.prom'"))
        self.assertEqual(self.read("m.prom"), "old 1\n")
        self.assertCountEqual(os.listdir(self.folder), ["s.csv", "m.prom"])

    def test_it_holds_the_last_window_even_if_that_is_empty(self) -> None:
        for query in (SLIDING, f"rstream({SLIDING})"):
            process = self.live(f"copy ({query}) to 'm.prom'", "ts,k\n1,a\n2,a\n11,b\n")
            self.wait_for(lambda: self.read("m.prom") == '# TYPE n gauge\nn{k="a"} 2\n')
            self.send(process, "35,c\n")
            self.wait_for(lambda: self.read("m.prom") == "# TYPE n gauge\n")
            self.finish(process)
            self.assertEqual(self.read("m.prom"), '# TYPE n gauge\nn{k="c"} 1\n')


class Tables(Sinks):
    def holds(self, keys: list[str]) -> bool:
        return self.table() == [(k,) for k in sorted(keys)]

    def test_a_current_table_follows_a_bag_through_a_vacuum_and_an_open_reader(self) -> None:
        query = "copy (select k from stdin [rows 9]) to 'o.db' with (mode = 'current')"
        process = self.live(query, "k\nz\n")
        self.wait_for(lambda: (self.folder / "o.db-wal").exists() and self.table())
        sent, chance = ["z"], random.Random(1)
        with closing(sqlite3.connect(self.folder / "o.db", isolation_level=None)) as reader:
            for turn in range(6):
                if turn == 2:
                    self.sql("vacuum")
                if turn == 4:
                    reader.executescript("begin; select * from result")
                keys = chance.choices("abcde", k=5)
                sent += keys
                self.send(process, "\n".join(keys) + "\n")
                self.wait_for(partial(self.holds, sent[-9:]))
        self.finish(process)

    def test_it_catches_up_once_a_lock_is_gone(self) -> None:
        query = "copy (select count(*) from stdin) to 'o.db' with (mode = 'current')"
        process = self.live(query + "; select k from stdin", "k\na\n")
        self.wait_for(lambda: (self.folder / "o.db-wal").exists() and self.table() == [(1,)])
        with closing(sqlite3.connect(self.folder / "o.db", isolation_level=None)) as writer:
            writer.execute("begin immediate")
            self.send(process, "b\n")
            assert process.stdout
            self.assertEqual([process.stdout.readline() for _ in "kab"], ["k\n", "a\n", "b\n"])
        self.wait_for(lambda: self.table() == [(2,)])
        self.finish(process)

    def test_names_and_values_stay_data(self) -> None:
        for mode in ("current", "append"):
            name = f'{mode}"; drop table x; %s'
            self.output(
                f"""copy (select k as "a""b %d", v from s where v > 2 and v < 3)
                    to 'o.db' with (table = '{name}', mode = {mode})"""
            )
            rows = self.sql('select "a""b %d", v from "{}"'.format(name.replace('"', '""')))
            self.assertEqual(rows, [("`touch x`; $(touch x) '\"\\\n", 2.5)])

    def test_no_column_may_hide_the_rowid(self) -> None:
        self.assertIn("_rowid_", self.refusal("copy (select 7 _rowid_) to 'o.db' (mode current)"))

    def test_append_matches_columns_by_name(self) -> None:
        self.sql("create table result (id integer primary key, b, a)")
        for _ in range(2):
            self.output("copy (select 1 as a, 2 as b) to 'o.db' with (mode = append)")
        self.assertEqual(self.table(), [(1, 2, 1), (2, 2, 1)])
        self.assertIn("no column", self.refusal("copy (select 1 as c) to 'o.db' (mode append)"))

    def test_a_resumed_append_takes_back_its_own_rows_and_no_others(self) -> None:
        job = ("--state", "st", f"copy ({SLIDING}) to 'o.db' with (mode = append)")
        self.write("s.csv", "ts,k\n")
        for time in (1, 11, 12, 21, 22):
            self.write("s.csv", f"{time},a\n", "a")
            self.output(*job)
            self.sql(f"insert into result values (0, 'other', {time})")
        others = [(0, "other", time) for time in (1, 11, 12, 21, 22)]
        self.assertEqual(self.table(), [*others, (10, "a", 1), (20, "a", 2), (30, "a", 2)])
        self.assertEqual(self.output("select count(*) as n from 'o.db'"), "n\n8\n")

    def test_current_relations_resume(self) -> None:
        latest = "copy (select k, v from s [partition by k rows 1])"
        job = ("--state", "st", f"{latest} to 'o.db' (mode current); {latest} to 'm.prom'")
        self.write("s.csv", "k,v\na,1\nb,2\n")
        self.output(*job)
        (self.folder / "o.db").unlink()
        self.write("s.csv", "b,3\n", "a")
        self.output(*job)
        self.assertEqual(self.table(), [("a", "1"), ("b", "3")])
        self.assertEqual(self.read("m.prom"), '# TYPE v gauge\nv{k="a"} 1\nv{k="b"} 3\n')

    def test_edits_leave_no_stale_row_and_keep_the_tables_of_one_file_apart(self) -> None:
        def job(least: int, command: str) -> str:
            script = f"""
                copy (select k, count(*) from s [range 100] group by k having count(*) >= {least})
                to 'o.db' (mode current);
                copy (select k from s) to 'o.db' (table keys);
                copy (select ts from s) to 'o.db' (table times);
                copy (select {command} from s) to program 'cat'"""
            return self.run_cql(0, "--state", "st", "--keep-open", "--allow-edits", script)[0]

        self.write("s.csv", "ts,k\n1,a\n2,b\n3,b\n4,c\n")
        job(1, "k")
        self.assertEqual(self.table(), [("a", 1), ("b", 2)])
        self.write("s.csv", "5,b\n6,c\n", "a")
        self.assertEqual(job(2, "ts"), "ts\n5\n6\n")
        self.assertEqual(self.table(), [("b", 3)])
        self.assertEqual(self.sql("select count(*) from keys, times"), [(36,)])


class Printing(Sinks):
    def test_raw_has_no_header_or_quotes(self) -> None:
        out = self.output("--format", "raw", "select k, '', ' x ', v from s where v > 1")
        self.assertEqual(out, "`touch x`; $(touch x) '\"\\\n\t\t x \t2.5\n\t\t x \t3\n")

    def test_a_total_over_a_pipe_names_emit_final(self) -> None:
        total = "select count(*) from stdin"
        self.assertIn("--emit final", self.run_cql(0, total, stdin=ODD)[1])
        for quiet in (["--emit", "changes", total], [total + " [rows 2]"], ["select k from stdin"]):
            self.output(*quiet, stdin=ODD)


if __name__ == "__main__":
    main()
