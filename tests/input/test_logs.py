"""Logs: telling them from tables, their columns and times, and records of several lines."""

import os
import random
import subprocess
from datetime import UTC, datetime

from program import Case, main, settings

WEB = r"""192.0.2.1 - - [03/Feb/2025:10:00:00 +0000] "GET /a?b=1 HTTP/1.1" 200 10 "-" "probe/1, x"
192.0.2.2, 192.0.2.9 - kim [03/Feb/2025:11:00:07 +0100] "PUT /b HTTP/2" 502 - "/a" "a \"b\"" 0.2
::1 - - [03/Feb/2025:10:01:00 +0000] "\x16\x03" 400 0
"""

# A line of each kind, and its time in a file that last changed on 2025-03-01.
TIMED = {
    "2025-02-03 10:00:00,120 INFO [main] a.B: made a, b": "2025-02-03T10:00:00.120",
    "2025-02-03 10:00:00,120 started": "2025-02-03T10:00:00.120",
    "2025-02-03 10:00:00, Info        CBS    Loaded": "2025-02-03T10:00:00",
    "2025-02-03 10:00:00.5 CET [7] LOG:  ready": "2025-02-03T09:00:00.500",
    "2025-02-03 10:00:00 +03 [7] LOG:  ready": "2025-02-03T07:00:00",
    "2025-02-03 10:00:00 - ESTIMATE -5": "2025-02-03T10:00:00",
    "2025-02-03T10:00:00+0100\tWARN\tmain.go:7\tslow": "2025-02-03T09:00:00",
    "2025-02-03T10:00:00Z info server: started": "2025-02-03T10:00:00",
    "2025/02/03 10:00:00 [error] 7#7: *1 failed, client: ::1, server: a": "2025-02-03T10:00:00",
    "[Mon Feb 03 10:00:00.25 2025] [core:notice] up": "2025-02-03T10:00:00.250",
    "Feb 3, 2025 9:30:01 PM a.B start": "2025-02-03T21:30:01",
    "20250203-1:2:5:11|step|7|counted 3": "2025-02-03T01:02:05.011",
    "E1231 10:00:00.000007 1 main.go:7] down": "2024-12-31T10:00:00.000007",
    "\033[2m2025-02-03T10:00:00Z\033[0m \033[32mINFO\033[0m up": "2025-02-03T10:00:00",
}
GUESSED = {
    "02-13 10:00:00.811  17  23 D Tag: a=1, b=2": "2025-02-13T10:00:00.811",
    "[13.02 10:00:00] app.exe - open": "2025-02-13T10:00:00",
    "250203 100000 148 INFO dfs.Node: done": "2025-02-03T10:00:00",
    "1738576800.5 180 192.0.2.1 MISS/200": "2025-02-03T10:00:00.500",
    "7:M 03 Feb 2025 10:00:00.125 * Ready": "2025-02-03T10:00:00.125",
    "25/02/03 10:00:00 INFO Executor: started": "2003-02-25T10:00:00",
}
TABLES = {
    "name\nann\nbob\n": "name",
    "Name as it is on the form\nAnn Lee\nBob Ray\n": "Name as it is on the form",
    "Error message\nfull\nempty\n": "Error message",
    "Time (UTC)\n2025-02-03 10:00:00\n2025-02-03 10:00:01\n": "Time (UTC)",
    "text\nFeb  3 10:00:00 gate cron[1]: a\nFeb  3 10:00:01 gate cron[1]: b\n": "text",
    "Saved 2025-02-03 10:00:00\n\nk,v\na,1\nb,2\n": "k,v",
    "k,2025-02-03 10:00:00\na,1\nb,2\n": "k,2025-02-03 10:00:00",
    "k | v\na | 1\na | 2\n": "k,v",
    "ts\tnote\n2025-02-03T10:00:00Z\tINFO a=1 b=2\n2025-02-03T10:00:01Z\tINFO c\n": "ts,note",
}


class Logs(Case):
    def log(self, text: str) -> None:
        self.write("s", text)
        when = datetime(2025, 3, 1, tzinfo=UTC).timestamp()
        os.utime(self.folder / "s", (when, when))

    def rows(self, query: str, *options: str) -> list[str]:
        return self.output(*options, query, "s").splitlines()[1:]

    def times(self, *options: str) -> tuple[list[str], str]:
        out, err = self.run_cql(0, *options, "rstream(select 1 from s [now])", "s")
        return [line.split(",")[0] for line in out.splitlines()[1:]], err

    def test_the_combined_format(self) -> None:
        self.log(WEB)
        self.assertEqual(
            self.output("select * from s", "s").splitlines(),
            [
                "ip,user,ts,method,path,query,protocol,status,bytes,referer,agent,rest",
                '192.0.2.1,,03/Feb/2025:10:00:00 +0000,GET,/a,b=1,HTTP/1.1,200,10,,"probe/1, x",',
                '"192.0.2.2, 192.0.2.9",kim,03/Feb/2025:11:00:07 +0100,PUT,/b,,HTTP/2,502,,/a,'
                '"a ""b""",0.2',
                r"::1,,03/Feb/2025:10:01:00 +0000,,\x16\x03,,,400,0,,,",
            ],
        )
        self.assertEqual(self.times()[0][1], "2025-02-03T10:00:07")

    def test_a_log_format(self) -> None:
        self.log("03/Feb/2025:10:00:00 +0000 GET /a HTTP/1.1 502, 504 : 200 a.org/b\t-;\n")
        text = r"$time_local $request $upstream_status $host${uri}\t$n;"
        self.assertEqual(
            self.rows("select request, upstream_status, host_uri, n from s", "--log-format", text),
            ['GET /a HTTP/1.1,"502, 504 : 200",a.org/b,'],
        )
        self.assertEqual(self.times("--log-format", text), (["2025-02-03T10:00:00"], ""))
        err = self.run_cql(3, "--log-format", "[$a]", "select a from s", "s")[1]
        self.assertIn("s:1: the line is not in the log format", err)
        err = self.run_cql(2, "--log-format", "%h %l", "select 1 from s", "s")[1]
        self.assertIn("no variable", err)

    def test_syslog(self) -> None:
        self.log(
            "-- Boot 1f2e --\n"
            "Dec 31 23:59:59 gate Word Pad[71]: a: b\n"
            "<13>Jan  1 00:00:01 cron: ran\n"
            "Jan  1 00:00:02 gate last message repeated: 2\n"
            '<165>1 2025-02-03T10:00:03Z gate app - ID [a@1 k="\\]"] text\n'
        )
        self.assertEqual(
            self.rows("select host, program, pid, message, facility, severity from s"),
            [
                "gate,Word Pad,71,a: b,,",
                ",cron,,ran,1,5",
                "gate,,,last message repeated: 2,,",
                "gate,app,,text,20,5",
            ],
        )
        self.assertEqual(self.times()[0][:2], ["2024-12-31T23:59:59", "2025-01-01T00:00:01"])

    def test_a_date_with_no_year_is_at_most_a_day_after_the_last_change(self) -> None:
        for date, year in ("Mar 01", 2025), ("Mar 02", 2024), ("Feb 29", 2024):
            self.log(f"ts,v\n{date} 12:00,1\n")
            self.assertEqual(self.times("--time-format", "%b %d %H:%M")[0][0][:4], str(year))
        now = datetime.now(UTC)
        out = self.output("rstream(select 1 from stdin [now])", stdin=f"{now:%b %d %T} h p: m\n")
        self.assertIn(f"{now:%FT%T}", out)

    def test_logfmt(self) -> None:
        late = "n=1 k=2\n" * 9000 + "n=1 Late=7\n"
        self.log('n=- msg="a \\"b\\" k=9" hit k=3 k=4 e= q=""\n' + late)
        self.assertEqual(self.rows("select * from s limit 1"), [',"a ""b"" k=9",true,3,,""'])
        self.assertEqual(self.rows("select sum(n), sum(late) from s"), ["9001,7"])

    def test_lines_and_their_times(self) -> None:
        for line, time in (TIMED | GUESSED).items():
            with self.subTest(line):
                self.log(f"{line}\n" * 2)
                times, err = self.times()
                self.assertEqual(times, [time] * 2)
                self.assertEqual("--time-format" in err, line in GUESSED)
        self.assertEqual(
            self.times("--time-format", "%y/%m/%d %T"), (["2025-02-03T10:00:00"] * 2, "")
        )

    def test_times_in_doubt(self) -> None:
        self.log("03/02/2025 10:00:00 up\n")
        self.assertEqual(self.times("--time-format", "%d/%m/%Y"), (["2025-02-03T10:00:00"], ""))
        self.log("2025-02-03 10:00:00 IST [7] LOG:  ready\n")
        self.assertIn("zone IST is not known", self.times()[1])

    def test_text_with_no_sign_of_a_header(self) -> None:
        self.log("/usr/bin\n/usr/lib\n")
        out, err = self.run_cql(0, "select count(*) as n from s", "s")
        self.assertEqual(out, "n\n2\n")
        self.assertIn("--input-format csv", err)
        self.assertEqual(self.rows("select line from s"), ["/usr/bin", "/usr/lib"])
        self.log("Starting up\n" + "2025-02-03 10:00:00 ready\n" * 2)
        self.assertEqual(self.rows("select count(*) from s"), ["3"])

    def test_tables_stay_tables(self) -> None:
        for text, header in TABLES.items():
            with self.subTest(text):
                self.log(text)
                self.assertEqual(self.output("select * from s", "s").splitlines()[0], header)
        self.log("2025-02-03 10:00:00,120,5\n2025-02-03 10:00:01,130,6\n")
        self.assertIn("--columns", self.run_cql(1, "select count(*) from s", "s")[1])

    def test_compose(self) -> None:
        self.log('\033[33mweb-1 | \033[0m{"ms":5}\ndb-1  | {"ms":40}\ndb-1  | bye\n')
        self.assertEqual(self.rows("select * from s", "--skip-unmatched"), ["web-1,5", "db-1,40"])
        self.log("".join(f"proxy | {line}\n" for line in WEB.splitlines()))
        self.assertEqual(self.rows("select _source, sum(status) from s group by 1"), ["proxy,1102"])

    def test_lines_that_do_not_fit(self) -> None:
        self.log("a 1\n  x\n\n  y\n\nb 2\n")
        pattern = "--pattern", r"^(?<k>\w) (?<v>.*)"
        self.assertIn("s:4:", self.run_cql(3, *pattern, "select k from s", "s")[1])
        self.assertEqual(self.rows("select v from s", *pattern, "--skip-unmatched"), ["1", "2"])
        out = self.output(*pattern, "--multiline", "select v from s", "s")
        self.assertEqual(out, 'v\n"1\n  x\n\n  y"\n2\n')
        self.log("Feb  3 10:00:00 gate cron[1]: a\n\tb\n")
        self.assertEqual(self.rows("select message from s", "--multiline"), ['"a', '\tb"'])

    def assert_records(self, text: str, lengths: list[int], column: str, *options: str) -> None:
        """From a file and from a pipe, by every path, and with or without the last line end."""
        expected = [str(length) for length in lengths]
        query = f"select length({column}) from s"
        for ending, way in ("\n", "simd=on"), ("", "simd=off"):
            self.log(text[:-1] + ending)
            self.assertEqual(self.rows(query, *options, *settings(way)), expected)
        with subprocess.Popen(["cat", self.folder / "s"], stdout=subprocess.PIPE) as cat:
            out = self.finish(self.start(*options, query, stdin=cat.stdout))[0]
        self.assertEqual(out.split()[1:], expected)

    def test_no_cut_parts_a_stack_trace(self) -> None:
        pick = random.Random(1).choice
        depths = [pick([0, 0, 0, 1, 40]) for _ in range(6000)] + [30000, 2]
        records = ["2025-02-03 10:00:00 ERROR" + "\n  at a.B.c(B.java:7)" * n for n in depths]
        lengths = [len(record) for record in records]
        self.assert_records("\n".join(records) + "\n", lengths, "line", "--multiline")

    def test_no_cut_parts_a_container_line(self) -> None:
        pick, text, lengths = random.Random(1).choice, "", []
        for _ in range(5000):
            pieces, interrupted = pick([0, 0, 1, 5]), pick([False, True])
            text += f"2025-02-03T10:00:00Z stdout P {'x' * 50}\n" * pieces
            text += "2025-02-03T10:00:00Z stderr F oops\n" * (interrupted and pieces > 0)
            text += "2025-02-03T10:00:00Z stdout F end\n"
            lengths += [50 * pieces + 3] + [4] * (interrupted and pieces > 0)
        self.assert_records(text, lengths, "message")

    def test_a_pause_closes_a_record(self) -> None:
        process = self.start("--multiline", "select length(line) from stdin", stdin=subprocess.PIPE)
        assert process.stdin
        assert process.stdout
        process.stdin.write("2025-02-03 10:00:00 a\n b\n")
        process.stdin.flush()
        self.assertEqual([process.stdout.readline() for _ in range(2)][1], "24\n")
        self.assertEqual(self.finish(process, stdin="2025-02-03 10:00:01 c\n")[0], "21\n")

    def test_a_resumed_run_reads_as_the_first_did(self) -> None:
        job = "rstream(select _source, length(line) from s [range 1 day slide 1 day])"
        options = "--state", "state", "--keep-open", "--multiline"
        self.log("web-1 | 20250203-1:2:5:11 a\nweb-1 |  b\n")
        self.assertEqual(self.rows(job, *options), [])
        self.write("s", "db-1  | 20250204-1:2:5:11 c\n", "a")
        self.assertEqual(self.rows(job, *options), ["2025-02-04T00:00:00,web-1,22"])

    def test_times_of_day_and_leap_seconds(self) -> None:
        self.log("time\n11:00:00\n23:59:60.5\n00:00:01\n23:59:59\n00:00:02\n13:00:00\n00:30:00\n")
        self.assertEqual(
            " ".join(time[8:] for time in self.times("--lateness", "5s")[0]),
            "01T11:00:00 01T23:59:59 01T23:59:59.999999 02T00:00:01 02T00:00:02 02T13:00:00 "
            "03T00:30:00",
        )

    def test_time_columns_of_other_tools(self) -> None:
        self.log('{"a":"2020-01-01","@timestamp":"2025-02-03T10:00:00Z"}\n')
        self.assertEqual(self.times(), (["2025-02-03T10:00:00"], ""))
        self.log('{"__REALTIME_TIMESTAMP":"1738576800000001"}\n')
        self.assertEqual(self.times(), (["1738576800000001"], ""))
        query = "select count(*) from stdin [range 1 hour]"
        err = self.run_cql(0, query, stdin='{"at":1738576800}\n')[1]
        self.assertIn("give --time at", err)


if __name__ == "__main__":
    main()
