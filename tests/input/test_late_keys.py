"""Keys of JSON Lines that first appear after the first rows."""

import gzip
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

CQL = Path(os.environ.get("CQL", "build/cql")).resolve()
ROWS = [{
    "ts" : i, "level" : "info"} for i in range(9000)]
LATE = [{
    "ts" : 9000 + i, "level" : "bad", "cause" : {
        "code" : 9 + i, "who" : "db"
    }} for i in range(2)]
TEXT = "".join(json.dumps(row) + "\n" for row in [*ROWS, *LATE]).encode()


class LateKeys(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "log.jsonl").write_bytes(TEXT)
        (self.folder / "log.jsonl.gz").write_bytes(gzip.compress(TEXT))

    def check(self, query: str, printed: str, status: int = 0, said: str = "") -> None:
        for place in ("log.jsonl", "log.jsonl.gz", "log=-"):
            done = subprocess.run(
                [str(CQL), "--emit", "final", query, place],
                cwd=self.folder,
                input=TEXT,
                capture_output=True,
                timeout=60,
                check=False,
            )
            self.assertEqual((done.returncode, done.stdout.decode()), (status, printed), place)
            self.assertIn(said, done.stderr.decode())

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

    def test_a_key_that_no_row_has_is_refused(self) -> None:
        self.check("select levle from log", "", 1, 'Did you mean "level"')

    def test_live_input_may_yet_bring_it(self) -> None:
        pipe = subprocess.PIPE
        command = [str(CQL), "select cause from log"]
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as run:
            assert run.stdin and run.stderr
            run.stdin.write('{"ts": 1}\n')
            run.stdin.flush()
            self.assertIn('no key "cause"', run.stderr.readline())
            printed, _ = run.communicate('{"ts": 2, "cause": "db"}\n', timeout=60)
        self.assertEqual((run.returncode, printed), (0, "cause\n\ndb\n"))


if __name__ == "__main__":
    unittest.main()
