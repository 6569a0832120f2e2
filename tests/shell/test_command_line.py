"""The program away from a terminal: arguments, exit statuses, output formats and `copy`."""

import gzip
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from program import PATIENCE, TradesCase, main

COUNT = "select count(*) as n from trades"
CELLS = "select 'a,b' as t, '' as e, null as n, '=1+1' as f, -1.5 as r, true as b"
TWO_ROWS = "select ticker, shares + 0 as shares from trades limit 2"


class Program(TradesCase):
    def refuses(self, status: int, message: str, *arguments: str) -> None:
        with self.subTest(arguments=arguments):
            out, err = self.run_cql(status, *arguments)
            self.assertEqual(out, "")
            self.assertIn(message, err)


class Arguments(Program):
    def test_options_and_inputs_stand_anywhere(self) -> None:
        for arguments in (
            [COUNT, "trades.csv", "--format", "jsonl"],
            ["trades.csv", "--format=jsonl", COUNT],
            ["--format", "jsonl", "--", "-- A comment.\n" + COUNT],
        ):
            self.assertEqual(self.output(*arguments), '{"n":125}\n')

    def test_an_option_is_spelt_in_full(self) -> None:
        self.write("-q", "select 1 as n")
        for arguments in (["-f", "-q"], ["-f=-q"], ["--file=-q"], ["--stats=off", "--file", "-q"]):
            self.assertEqual(self.output(*arguments), "n\n1\n")
        self.assertEqual(self.output("--comment\n" + COUNT), "n\n125\n")
        self.refuses(2, "unknown option --form\nDid you mean --format?", "--form=csv", COUNT)
        for typed in ("--late", "--st", "-f-q", "-hf", "-format", "--fusion", "--table", "-1"):
            self.refuses(2, f"unknown option {typed}\n", COUNT, typed)
        self.refuses(2, "--state needs a value: FILE", COUNT, "--state")

    def test_only_the_columns_asked_of_an_input_tell_its_header(self) -> None:
        self.write("t.csv", "total,sum\n\nk,v\na,1\nb,2\n")
        script = "select 1 as total; select sum(v) as total from t"
        self.assertEqual(self.output(script), "total\n1\n\ntotal\n3\n")

    def test_a_name_is_an_input_before_the_pipe_and_the_pipe_before_a_csv_file(self) -> None:
        self.write("one.csv", "x\n1\n")
        query, two = ("--emit", "final", COUNT), "x\n1\n2\n"
        self.assertEqual(self.output(*query, "trades=one.csv", stdin=two), "n\n1\n")
        self.assertEqual(self.output(*query, "trades=-", stdin=two), "n\n2\n")
        self.assertEqual(self.output(*query, stdin=two), "n\n2\n")
        self.assertEqual(self.output(*query), "n\n125\n")

    def test_of_two_names_with_files_the_pipe_is_the_one_with_a_window(self) -> None:
        self.write("names.csv", "ticker,name\nX,Ex\n")
        query = "istream(select name from names join trades [rows 1] using (ticker))"
        out = self.run_cql(0, query, stdin="ticker\nX\n")[0]
        self.assertEqual(out, "_time,name\n1,Ex\n")

    def test_a_stream_that_was_given_no_source_says_why_it_is_empty(self) -> None:
        script = "create stream {0} (price real); select price from {0}"
        self.assertIn("add from 'trades.csv'", self.run_cql(0, script.format("trades"))[1])
        self.assertIn("add from stdin", self.run_cql(0, script.format("s"), stdin="1\n")[1])

    def test_the_end_of_stdin_ends_only_streams_with_no_source(self) -> None:
        script = """create stream a from 'trades.csv'; create stream s (ts int, v int);
            select sum(v) as v from s [range 10 slide 10];
            insert into s values (1, 2);"""
        self.assertEqual(self.output(stdin=script), "_time,v\n10,2\n")

    def test_results_that_wait_for_inserts_come_one_after_another(self) -> None:
        script = f"""create stream s (v int); select v from s; {COUNT}; select -v as w from s;
            insert into s values (1); select 7 as n; insert into s values (2);"""
        self.assertEqual(self.output(script), "v\n1\n2\n\nn\n125\n\nw\n-1\n-2\n\nn\n7\n")

    def test_statements_come_from_a_file_or_from_stdin(self) -> None:
        script = f"{COUNT};\nselect 1\n as one"
        self.write("job.cql", script)
        self.assertEqual(self.output("-f", "job.cql"), "n\n125\n\none\n1\n")
        self.assertEqual(self.output(stdin=script), "n\n125\n\none\n1\n")

    def test_stdin_goes_on_after_an_error_and_names_its_line(self) -> None:
        out, err = self.run_cql(1, stdin=".mode jsonl\n\nselec 1;\nselect 2 as n;\n")
        self.assertEqual(out, '{"n":2}\n')
        self.assertRegex(err, r"\Astdin:3:1: ")

    def test_a_command_may_stand_for_the_query(self) -> None:
        self.assertRegex(self.output(".schema", "trades.csv"), r"\nts +timestamp +time")
        self.refuses(1, "nothing", ".schema nothing", "trades.csv")

    def test_help_and_version(self) -> None:
        for word in ("--help", "-h", "help"):
            self.assertRegex(self.output(word), r"\AUsage: cql (.*\n)+  --lateness")
        self.assertRegex(self.output("--version"), r"\Acql \d+\.\d+\.\d+\n\Z")


class Statuses(Program):
    def test_bad_usage_is_2(self) -> None:
        self.write("job.cql", COUNT)
        self.refuses(2, "Did you mean --lateness?", "--latency", "5s", COUNT)
        self.refuses(2, "needs a value", COUNT, "--emit")
        self.refuses(2, "cql -f job.cql", "job.cql")
        self.refuses(2, "in quotes", "select", "price", "from", "trades")
        self.refuses(2, "same name", COUNT, "trades.csv", "trades=job.cql")
        self.refuses(2, "both", "trades=-")
        for option in ("format", "emit", "threads", "memory", "lateness", "input-format"):
            self.refuses(2, "wrong", f"--{option}", "wrong", COUNT)

    def test_a_bad_query_or_a_missing_file_is_1(self) -> None:
        self.refuses(1, '1:8: there is no column "prize"', "select prize from trades")
        self.refuses(1, "absent.csv", COUNT, "absent.csv")
        self.refuses(1, "absent.cql", "-f", "absent.cql")

    def test_a_rejected_row_is_3_or_with_strict_1(self) -> None:
        self.write("s.csv", "k,v\na,1\nb,two\nc,4\n")
        out, err = self.run_cql(3, "--rejects", "bad.txt", "select sum(v) as v from s")
        self.assertEqual(out, "v\n5\n")
        self.assertIn("s.csv:3:", err)
        self.assertEqual(self.read("bad.txt"), "b,two\n")
        self.run_cql(1, "--strict", "select sum(v) from s")

    def test_a_closed_stdout_ends_the_run_quietly(self) -> None:
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        for name in ("csv", "table"):
            arguments = ("--follow", "--format", name, "select * from trades")
            self.assertEqual(self.finish(self.start(*arguments, stdout=writing))[1], "")

    def test_a_closed_stdout_is_noticed_while_input_is_silent(self) -> None:
        self.write("job.cql", "select ticker from trades where shares = 1600;")
        for arguments in (["-f", "job.cql"], []):
            with (self.folder / "job.cql").open() as script:
                process = self.start("--follow", "trades.csv", *arguments, stdin=script)
            assert process.stdout
            self.assertEqual(process.stdout.read(12), "ticker\nAAPL\n")
            process.stdout.close()
            self.assertEqual(process.wait(PATIENCE), 0)

    def test_a_full_disk_is_1(self) -> None:
        with open("/dev/full", "wb") as full:
            err = self.finish(self.start(COUNT, stdout=full), 1)[1]
        self.assertIn("cannot write to standard output", err)


class Output(Program):
    def test_formats(self) -> None:
        expected = {
            "csv": 't,e,n,f,r,b\n"a,b","",,=1+1,-1.5,true\n',
            "tsv": 't\te\tn\tf\tr\tb\na,b\t""\t\t=1+1\t-1.5\ttrue\n',
            "excel": '\ufefft,e,n,f,r,b\n"a,b","",,\'=1+1,-1.5,true\n',
            "jsonl": '{"t":"a,b","e":"","n":null,"f":"=1+1","r":-1.5,"b":true}\n',
            "table": "t    e     n  f        r  b\n"
            "───  ─  ────  ────  ────  ────\n"
            "a,b     NULL  =1+1  -1.5  true\n",
        }
        for name, text in expected.items():
            self.assertEqual(self.output("--format", name, CELLS), text)

    def test_emit(self) -> None:
        self.write("s.csv", "ts,v\n1,5\n2,7\n")
        query = "select sum(v) as v from s"
        self.assertEqual(self.output("--emit", "final", query + " [rows 1]"), "v\n7\n")
        changes = "_time,_op,v\n1,+,5\n2,-,5\n2,+,12\n"
        self.assertEqual(self.output("--emit", "changes", query), changes)

    def test_copy_takes_its_format_from_the_extension(self) -> None:
        paths = ("o.csv", "o.jsonl", "o.tsv.gz", "o.db")
        self.assertEqual(self.output(";".join(f"copy ({TWO_ROWS}) to '{p}'" for p in paths)), "")
        self.assertEqual(self.read("o.csv"), "ticker,shares\nAAPL,1600\nFNM,1400\n")
        self.assertEqual(self.read("o.jsonl").split()[1], '{"ticker":"FNM","shares":1400}')
        unpacked = gzip.decompress((self.folder / "o.tsv.gz").read_bytes())
        self.assertEqual(unpacked, b"ticker\tshares\nAAPL\t1600\nFNM\t1400\n")
        with closing(sqlite3.connect(self.folder / "o.db")) as database:
            rows = database.execute("select * from result").fetchall()
        self.assertEqual(rows, [("AAPL", 1600), ("FNM", 1400)])

    def test_a_stream_in_a_database_is_finished(self) -> None:
        script = f"copy ({TWO_ROWS}) to 'o.db'; select sum(shares) as n from 'o.db'"
        self.assertEqual(self.output(script), "n\n3000\n")

    def test_copy_options(self) -> None:
        self.output(f"copy ({TWO_ROWS}) to 'o.txt' with (delimiter = '|', header = false)")
        self.assertEqual(self.read("o.txt"), "AAPL|1600\nFNM|1400\n")

    def test_a_failed_copy_leaves_the_old_file_and_no_other(self) -> None:
        self.write("s.csv", "v\n" + "1\n" * 200_000 + "one\n")
        self.write("o.csv", "old\n")
        self.refuses(1, "s.csv:200002:", "--strict", "copy (select v + 1 from s) to 'o.csv'")
        self.assertEqual(self.read("o.csv"), "old\n")
        self.assertEqual(sorted(os.listdir(self.folder)), ["o.csv", "s.csv", "trades.csv"])

    def test_copy_refuses_its_own_input(self) -> None:
        before = self.read("trades.csv")
        self.refuses(1, "this run reads it", f"copy ({TWO_ROWS}) to './trades.csv'")
        self.assertEqual(self.read("trades.csv"), before)


class LargeResults(Program):
    """These are written on a thread of their own, unless there is only one."""

    ROWS = "n,half\n" + "".join(f"{n},{n}.5\n" for n in range(300_000))
    QUERY = "select n, n + 0.5 as half from t"

    def setUp(self) -> None:
        super().setUp()
        self.write("t.csv", self.ROWS)

    def test_they_keep_their_order(self) -> None:
        for threads in ("1", "2", "8"):
            script = f"{self.QUERY}; copy ({self.QUERY}) to 'out.csv.gz'; {self.QUERY}"
            self.assertTrue(
                self.output("--threads", threads, script) == f"{self.ROWS}\n{self.ROWS}"
            )
            copied = gzip.decompress((self.folder / "out.csv.gz").read_bytes())
            self.assertTrue(copied.decode() == self.ROWS)

    def test_a_large_state_that_is_left_to_the_exit_loses_nothing(self) -> None:
        query = "select n, median(half) as half from t group by n order by n + 0"
        out, err = self.run_cql(0, "--stats", f"copy ({query}) to 'out.csv'; {query}")
        self.assertTrue(out == self.read("out.csv") == self.ROWS)
        self.assertIn("wrote 600000 rows", err)

    def test_a_result_that_waits_on_disk_is_checkpointed_and_goes_on(self) -> None:
        arguments = ("--state=s", "--set=checkpoint=1ms", f"select count(*) from t; {self.QUERY}")
        self.assertTrue(self.output(*arguments) == f"count(*)\n300000\n\n{self.ROWS}")
        self.write("t.csv", "7,x\n", "a")
        self.assertTrue(self.output(*arguments) == f"count(*)\n300001\n\n{self.ROWS}7,7.5\n")

    def test_a_failed_write_is_reported(self) -> None:
        copy = f"copy ({self.QUERY}) to '/dev/full'"
        self.refuses(1, "cannot write /dev/full: No space", "--threads=2", copy)
        with Path("/dev/full").open("w") as full:
            err = self.finish(self.start("--threads=2", self.QUERY, stdout=full), 1)[1]
        self.assertIn("cannot write to standard output: No space", err)

    def test_a_reader_that_leaves_ends_the_run(self) -> None:
        ours, theirs = os.pipe()
        process = self.start("--threads=2", self.QUERY, stdout=theirs)
        os.close(theirs)
        self.assertEqual(os.read(ours, 7), b"n,half\n")
        os.close(ours)
        self.assertEqual(self.finish(process)[1], "")


if __name__ == "__main__":
    main()
