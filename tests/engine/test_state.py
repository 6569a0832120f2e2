"""--state, through the program: kills, signals, growth, rotation, refusals and old state files."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from state_fixture import CQL, EVERY_STATE, HEADER, event_lines, make_fixture

FIXTURES = Path(__file__).resolve().with_name("fixtures")
KILLS = 50
BARS = "copy (select sum(v) as total from events [range 10 slide 10]) to 'out.csv'"
STATE = ("--state", "run.state")


def outputs(folder: Path) -> dict[str, object]:
    found: dict[str, object] = {}
    for path in folder.glob("out.*"):
        if path.suffix == ".db":
            with closing(sqlite3.connect(path)) as db:
                found[path.name] = db.execute("select * from result").fetchall()
        elif ".db-" not in path.name:
            found[path.name] = path.read_text()
    return found


class StateTest(unittest.TestCase):
    maxDiff = 2000

    def setUp(self) -> None:
        self.root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.root)
        self.folder = self.root / "run"
        self.folder.mkdir()
        self.append(HEADER)

    def append(self, text: str) -> None:
        with (self.folder / "events.csv").open("a") as file:
            file.write(text)

    def start(self, *arguments: str, **options: Any) -> "subprocess.Popen[str]":  # noqa: ANN401
        pipe = subprocess.PIPE
        options = {"cwd": self.folder, "stdin": subprocess.DEVNULL, **options}
        process = subprocess.Popen(
            [CQL, *arguments], stdout=pipe, stderr=pipe, text=True, **options
        )
        self.addCleanup(process.kill)
        return process

    def finish(self, process: "subprocess.Popen[str]", status: int = 0) -> tuple[str, str]:
        out, err = process.communicate(timeout=60)
        self.assertEqual(process.returncode, status, err)
        return out, err

    def cql(self, *arguments: str) -> str:
        out, err = self.finish(self.start(*arguments))
        self.assertEqual(err, "")
        return out

    def wait_for(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def written(self) -> str:
        path = self.folder / "out.csv"
        return path.read_text() if path.exists() else ""

    def follow_bars(self) -> "subprocess.Popen[str]":
        """A run that has written its first bar, and has its second open."""
        self.append("1,a,1\n12,a,2\n")
        process = self.start("--follow", *STATE, BARS)
        self.wait_for(lambda: self.written() == "_time,total\n10,1\n")
        return process

    def suspend(self, process: "subprocess.Popen[str]") -> None:
        process.terminate()
        self.finish(process)

    def assert_as_one_clean_run(self, *arguments: str) -> None:
        clean = Path(tempfile.mkdtemp(dir=self.root))
        shutil.copy(self.folder / "events.csv", clean)
        self.finish(self.start(*arguments, cwd=clean))
        self.assertTrue(outputs(clean) and all(outputs(clean).values()))
        self.assertEqual(outputs(self.folder), outputs(clean))

    def assert_refused(self, words: str, *arguments: str, status: int = 1, **options: int) -> None:
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        self.assertIn(words, self.finish(self.start(*arguments, **options), status)[1])
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)

    def test_kills_lose_and_repeat_nothing(self) -> None:
        rng = random.Random(os.environ.get("SEED", "1"))
        job = ("-f", str(EVERY_STATE))
        # Each time is one row's, so that a pause cannot split an instant into two steps.
        lines = list({line.split(",")[0]: line for line in event_lines(4000)}.values())
        text, at = "".join(lines[20:]), 0
        self.append("".join(lines[:20]))
        for _ in range(KILLS):
            threads = ("--threads", rng.choice(["1", "2", "4"]))
            process = self.start("--follow", *STATE, "--set", "checkpoint=5ms", *threads, *job)
            for _ in range(rng.randint(1, 8)):
                size = rng.randint(1, len(text) // KILLS // 3)
                self.append(text[at : at + size])
                at += size
                time.sleep(rng.random() * 0.04)
            process.kill()
            self.finish(process, -signal.SIGKILL)
        self.assertGreater(len((self.folder / "out.range.csv").read_text().splitlines()), 1000)
        self.append(text[at:])
        self.cql(*STATE, *job)
        self.assert_as_one_clean_run(*job)

    def test_a_signal_suspends_and_leaves_windows_open(self) -> None:
        self.suspend(self.follow_bars())
        self.assertEqual(self.written(), "_time,total\n10,1\n")
        self.append("13,a,4\n")
        self.cql(*STATE, BARS)
        self.assertEqual(self.written(), "_time,total\n10,1\n20,6\n")

    def test_a_finished_run_goes_on_when_its_file_has_grown(self) -> None:
        for lines in ("1,a,1\n12,a,2\n", "", "13,a,4\n25,a,8", "0\n"):
            self.append(lines)
            self.cql(*STATE, BARS)
            self.assert_as_one_clean_run(BARS)

    def test_a_table_that_was_read_is_not_read_again(self) -> None:
        query = "select v / total as share from events, (select sum(n) as total from parts)"
        (self.folder / "parts.csv").write_text("n\n1\n3\n")
        self.append("1,a,1\n")
        self.cql(*STATE, "--emit", "changes", query)
        (self.folder / "parts.csv").write_text("n\n1\n3\n4\n")
        self.append("2,a,2\n")
        out, err = self.finish(self.start(*STATE, "--emit", "changes", query))
        self.assertEqual(out.split()[-1:], ["2,+,0.5"])
        self.assertIn("parts.csv has changed", err)

    def test_stdout_goes_on_from_the_checkpoint(self) -> None:
        self.append("1,a,1\n")
        self.assertEqual(self.cql(*STATE, "select k from events"), "k\na\n")
        self.append("2,b,1\n")
        self.assertEqual(self.cql(*STATE, "select k from events"), "k\nb\n")

    def test_a_file_rotated_meanwhile_is_finished(self) -> None:
        self.suspend(self.follow_bars())
        self.append("13,a,4\n")
        (self.folder / "events.csv").rename(self.folder / "events.csv.1")
        self.append(HEADER + "14,a,8\n21,a,0\n")
        process = self.start("--follow", *STATE, BARS)
        self.wait_for(lambda: "\n20," in self.written())
        self.suspend(process)
        self.assertEqual(self.written(), "_time,total\n10,1\n20,14\n")

    def test_a_file_removed_meanwhile_is_reported(self) -> None:
        self.suspend(self.follow_bars())
        (self.folder / "events.csv").unlink()
        self.append(HEADER + "14,b,8\n")
        self.assertIn("events.csv", self.start(*STATE, BARS).communicate(timeout=60)[1])
        self.assertEqual(self.written(), "_time,total\n10,1\n20,10\n")

    def test_other_statements_or_options_are_refused(self) -> None:
        self.suspend(self.follow_bars())
        self.assert_refused("different statements", *STATE, BARS.replace("sum", "max"))
        self.assert_refused("different options", *STATE, "--lateness", "5s", BARS)

    def test_a_second_process_is_refused(self) -> None:
        first = self.follow_bars()
        self.assertIn("in use by another", self.finish(self.start(*STATE, BARS), 1)[1])
        self.suspend(first)
        self.assertEqual(self.written(), "_time,total\n10,1\n")

    def test_a_pipe_is_refused(self) -> None:
        reading, writing = os.pipe()
        os.write(writing, b"ts,k,v\n1,a,1\n")
        os.close(writing)
        self.assert_refused("--state", *STATE, BARS, "events=-", status=2, stdin=reading)
        os.close(reading)

    def test_a_damaged_or_newer_file_is_refused(self) -> None:
        self.suspend(self.follow_bars())
        state = self.folder / "run.state"
        good = state.read_bytes()
        for bad in (b"ts,k,v\n" * 100, good[: len(good) // 2], good.replace(b"total", b"tOtal")):
            state.write_bytes(bad)
            self.assert_refused("damaged", *STATE, BARS)
        state.write_bytes(good)
        with closing(sqlite3.connect(state)) as db:
            db.execute("pragma user_version = 999")
        self.assert_refused("newer", *STATE, BARS)

    def test_a_shortened_output_is_refused(self) -> None:
        self.suspend(self.follow_bars())
        (self.folder / "out.csv").write_text("_time")
        self.assert_refused("out.csv", *STATE, BARS)

    def test_a_full_disk_leaves_the_last_checkpoint_good(self) -> None:
        def fill_disk() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

        # The first fills the disk with its output, and the second with its state.
        for query in ("select * from events", "select count(distinct k) from events"):
            with self.subTest(query):
                self.setUp()
                job = f"copy ({query}) to 'out.csv'"
                self.append("1,a,1\n")
                self.cql(*STATE, job)
                self.append("".join(f"{n},key number {n},1\n" for n in range(2, 9000)))
                self.finish(self.start(*STATE, job, preexec_fn=fill_disk), 1)
                self.cql(*STATE, job)
                self.assert_as_one_clean_run(job)

    def test_state_files_of_every_version_resume(self) -> None:
        make_fixture(self.root / "current")
        for fixture in (self.root / "current", *FIXTURES.glob("state-*")):
            with self.subTest(fixture.name):
                self.folder = shutil.copytree(fixture, self.root / f"copy of {fixture.name}")
                self.append((fixture / "rest.txt").read_text())
                job = ("-f", str(fixture / "job.cql"))
                self.cql(*STATE, *job)
                self.assert_as_one_clean_run(*job)


if __name__ == "__main__":
    result = unittest.main(exit=False).result
    failed = len(result.failures) + len(result.errors)
    print(f"state: {result.testsRun - failed} passed, {failed} failed", file=sys.stderr)
    sys.exit(bool(failed))
