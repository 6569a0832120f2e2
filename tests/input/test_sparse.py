"""Columns of which the first rows say nothing: keys that they lack, and fields that are empty."""

import fcntl
import gzip
import json
import os
import subprocess
import time

from program import Case, main

ROWS = [{"ts": i, "level": "info"} for i in range(9000)]
LATE = [{"ts": 9000 + i, "level": "bad", "cause": {"code": 9 + i, "who": "db"}} for i in range(2)]


class Sparse(Case):
    text = "".join(json.dumps(row) + "\n" for row in [*ROWS, *LATE])

    def check(self, query: str, printed: str, status: int = 0, said: str = "") -> None:
        self.write("log.txt", self.text)
        (self.folder / "log.gz").write_bytes(gzip.compress(self.text.encode()))
        for place in ("log=log.txt", "log=log.gz", "log=-"):
            # The pipe is filled beforehand, so that it cannot pause.
            pipe, inlet = os.pipe()
            fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, 1 << 20)
            os.write(inlet, self.text.encode())
            os.close(inlet)
            out, err = self.finish(self.start("--emit", "final", query, place, stdin=pipe), status)
            os.close(pipe)
            self.assertEqual(out, printed, place)
            self.assertIn(said, err)

    def converse(self, first: str, said: str, rest: str, *arguments: str) -> str:
        """Sends the rest once cql has said something of the first rows."""
        process = self.start(*arguments, stdin=subprocess.PIPE)
        assert process.stdin
        assert process.stderr
        process.stdin.write(first)
        process.stdin.flush()
        self.assertIn(said, process.stderr.readline())
        return self.finish(process, stdin=rest)[0]

    def test_a_late_key_has_the_type_of_its_values(self) -> None:
        self.check('select count(*) n, max("cause.code") c from log', "n,c\n9002,10\n")

    def test_it_is_no_string_beside_a_string(self) -> None:
        self.check("select count(*) n from log where \"cause.who\" = 'db'", "n\n2\n")
        self.check('select count(*) n from log where level = "bad"', "n\n2\n")

    def test_it_is_no_part_of_star(self) -> None:
        self.check('select * from log where "cause.code" = 9', "ts,level\n9000,bad\n")

    def test_an_object_is_its_text(self) -> None:
        self.check("select length(cause) n from log where ts = 9000", "n\n24\n")

    def test_queries_that_share_the_input_each_add_their_own(self) -> None:
        queries = [f"select count({c}) n from log" for c in ("ts", '"cause.who"', '"cause.code"')]
        self.check(";".join(queries), "n\n9002\n\nn\n2\n\nn\n2\n")

    def test_it_may_be_joined_on(self) -> None:
        self.write("owners.csv", "cause.who,team\ndb,storage\n")
        query = "select count(*) n from log join 'owners.csv' using (\"cause.who\")"
        self.check(query, "n\n2\n")

    def test_a_brooklet_program_may_read_it(self) -> None:
        self.text = '{"n": 1}\n' * 9000 + '{"n": 2, "late": 5}\n'
        program = """output out; input log; (made) <- F(log); (out) <- G(made);
            def F(x) = { if (x.%s ?? 0) > 1 { [{own: x.n}] } else { [] } }
            def G(y) = { [y.own + 1] }"""
        self.check(program % "late", "value\n3\n")
        self.check(program % "never", "", 1, 'no field "never"')

    def test_a_key_that_no_row_has_is_refused(self) -> None:
        self.check("select levle from log", "", 1, 'Did you mean "level"')

    def test_live_input_may_yet_bring_it(self) -> None:
        out = self.converse('{"ts": 1}\n', 'no key "why"', '{"why": "db"}\n', "select why from log")
        self.assertEqual(out, "why\n\ndb\n")

    def test_an_empty_field_has_the_type_of_its_first_values(self) -> None:
        self.text = "k,n,day\n" + "a,,\n" * 30000 + "b,9,9 May 2010\nc,10,10 May 2010\n"
        self.check("select count(*) c, max(n) n from log", "c,n\n30002,10\n")
        self.check("select k from log where day > '2010-05-09'", "k\nc\n")

    def test_live_input_says_when_it_sorts_without_knowing(self) -> None:
        query = "select max(v) v from log"
        out = self.converse("k,v\na,\n", "as text", "b,x\n", "--emit", "final", query)
        self.assertEqual(out, "v\nx\n")

    def test_times_that_come_after_a_pause_are_still_numbers(self) -> None:
        query = "select sum(v) v from log [range 10 slide 10]"
        process = self.start("--heartbeat", "1h", query, stdin=subprocess.PIPE)
        assert process.stdin
        process.stdin.write("ts,v\n")
        process.stdin.flush()
        time.sleep(0.4)
        self.assertEqual(self.finish(process, stdin="5,1\n")[0], "_time,v\n10,1\n")

    def test_a_silent_input_counts_time_as_its_neighbour_does(self) -> None:
        self.write("quiet.csv", "ts,v\n")
        query = "rstream(select v from quiet [now] union all select v from log [now])"
        script = f"create stream quiet from 'quiet.csv' with (follow = true); {query}"
        self.write("log.csv", "ts,v\n5,1\n")
        process = self.start("--heartbeat", "10ms", script, "log.csv")
        assert process.stdout
        self.assertEqual([process.stdout.readline() for _ in range(2)], ["_time,v\n", "5,1\n"])


if __name__ == "__main__":
    main()
