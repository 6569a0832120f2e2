"""--state, through the program: kills, signals, growth, rotation, refusals and old state files."""

import os
import random
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

from program import Case, main
from state_fixture import EVERY_STATE, HEADER, event_lines, make_fixture

FIXTURES = Path(__file__).resolve().with_name("fixtures")
KILLS = 50
BARS = "copy (select sum(v) as total from events [range 10 slide 10]) to 'out.csv'"
JOIN = """copy (istream(select v, w from events [range 9] left join other [rows 2] using (k)
    order by 1, 2)) to 'out.csv'"""
AS_OF = """copy (rstream(select name, w from events [now] join other [partition by k rows 1]
    using (k) join names using (k))) to 'out.csv'"""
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


class State(Case):
    def setUp(self) -> None:
        super().setUp()
        self.append(HEADER)

    def append(self, text: str) -> None:
        self.write("events.csv", text, "a")

    def follow_bars(self) -> "subprocess.Popen[str]":
        """A run that has written its first bar, and has its second open."""
        self.append("1,a,1\n12,a,2\n")
        process = self.start("--follow", *STATE, BARS)
        self.wait_for(lambda: self.read("out.csv") == "_time,total\n10,1\n")
        return process

    def suspend(self, process: "subprocess.Popen[str]") -> None:
        process.terminate()
        self.finish(process)

    def assert_as_one_clean_run(self, *arguments: str) -> None:
        clean = self.new_folder()
        for path in self.folder.glob("*.csv"):
            if not path.name.startswith("out."):
                shutil.copy(path, clean)
        self.finish(self.start(*arguments, cwd=clean))
        self.assertTrue(outputs(clean) and all(outputs(clean).values()))
        ours, theirs = outputs(self.folder), outputs(clean)
        self.assertEqual([name for name in ours | theirs if ours.get(name) != theirs.get(name)], [])

    def assert_refused(self, words: str, *arguments: str, status: int = 1, **options: int) -> None:
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        self.assertIn(words, self.finish(self.start(*arguments, **options), status)[1])
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)

    def await_time(self, due: int) -> None:
        def times() -> list[str]:
            return re.findall(r"^(\d+),", self.read("out.range.csv"), re.M)

        self.wait_for(lambda: any(int(last) >= due for last in times()[-1:]))

    def test_kills_lose_and_repeat_nothing(self) -> None:
        rng = random.Random(os.environ.get("SEED", "1"))
        self.write("job.cql", EVERY_STATE.read_text().split("-- Only the end")[0])
        job = ("-f", str(self.folder / "job.cql"))
        # Each time is one row's, so that a pause cannot split an instant into two steps.
        lines = list({line.split(",")[0]: line for line in event_lines(4000)}.values())
        text, at = "".join(lines[20:]), 0
        self.append("".join(lines[:20]))
        for kill in range(1, KILLS + 1):
            threads = ("--threads", rng.choice("128"), "--set", f"schedule={kill}")
            process = self.start("--follow", *STATE, "--set", "checkpoint=5ms", *threads, *job)
            for _ in range(rng.randint(1, 8)):
                size = rng.randint(1, len(text) // KILLS // 3)
                self.append(text[at : at + size])
                at += size
                time.sleep(rng.random() * 0.04)
            # However slow the machine, some kills meet a run that has caught up.
            if kill % 10 == 0:
                self.await_time(int(text[:at].splitlines()[-20].split(",")[0]))
            process.kill()
            self.finish(process, -signal.SIGKILL)
        self.append(text[at:])
        self.output(*STATE, *job)
        self.assert_as_one_clean_run(*job)

    def test_a_signal_suspends_and_leaves_windows_open(self) -> None:
        self.suspend(self.follow_bars())
        self.assertEqual(self.read("out.csv"), "_time,total\n10,1\n")
        self.append("13,a,4\n")
        self.output(*STATE, BARS)
        self.assertEqual(self.read("out.csv"), "_time,total\n10,1\n20,6\n")

    def test_a_finished_run_goes_on_when_its_file_has_grown(self) -> None:
        for lines in ("1,a,1\n12,a,2\n", "", "13,a,4\n25,a,8", "0\n"):
            self.append(lines)
            self.output(*STATE, BARS)
            self.assert_as_one_clean_run(BARS)

    def test_a_table_that_was_read_is_not_read_again(self) -> None:
        query = "select v / total as share from events, (select sum(n) as total from parts)"
        (self.folder / "parts.csv").write_text("n\n1\n3\n")
        self.append("1,a,1\n")
        self.output(*STATE, "--emit", "changes", query)
        (self.folder / "parts.csv").write_text("n\n1\n3\n4\n")
        self.append("2,a,2\n")
        out, err = self.finish(self.start(*STATE, "--emit", "changes", query))
        self.assertEqual(out.split()[-1:], ["2,+,0.5"])
        self.assertIn("parts.csv has changed", err)

    def test_stdout_goes_on_from_the_checkpoint(self) -> None:
        self.append("1,a,1\n")
        self.assertEqual(self.output(*STATE, "select k from events"), "k\na\n")
        self.append("2,b,1\n")
        self.assertEqual(self.output(*STATE, "select k from events"), "k\nb\n")

    def test_a_file_rotated_meanwhile_is_finished(self) -> None:
        self.suspend(self.follow_bars())
        self.append("13,a,4\n")
        (self.folder / "events.csv").rename(self.folder / "events.csv.1")
        self.append(HEADER + "14,a,8\n21,a,0\n")
        process = self.start("--follow", *STATE, BARS)
        self.wait_for(lambda: "\n20," in self.read("out.csv"))
        self.suspend(process)
        self.assertEqual(self.read("out.csv"), "_time,total\n10,1\n20,14\n")

    def test_a_file_removed_meanwhile_is_reported(self) -> None:
        self.suspend(self.follow_bars())
        (self.folder / "events.csv").unlink()
        self.append(HEADER + "14,b,8\n")
        self.assertIn("events.csv", self.run_cql(3, *STATE, BARS)[1])
        self.assertEqual(self.read("out.csv"), "_time,total\n10,1\n20,10\n")

    def test_other_statements_or_options_are_refused(self) -> None:
        self.suspend(self.follow_bars())
        self.assert_refused("different statements", *STATE, BARS.replace("sum", "max"))
        self.assert_refused("different options", *STATE, "--lateness", "5s", BARS)

    def test_a_second_process_is_refused(self) -> None:
        first = self.follow_bars()
        self.assertIn("in use by another", self.finish(self.start(*STATE, BARS), 1)[1])
        self.suspend(first)
        self.assertEqual(self.read("out.csv"), "_time,total\n10,1\n")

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
                self.output(*STATE, job)
                self.append("".join(f"{n},key number {n},1\n" for n in range(2, 9000)))
                self.finish(self.start(*STATE, job, preexec_fn=fill_disk), 1)
                self.output(*STATE, job)
                self.assert_as_one_clean_run(job)

    def test_a_file_may_be_empty_at_first(self) -> None:
        job = "copy (select count(*) as n from events) to 'out.csv'"
        self.write("events.csv", "")
        self.run_cql(0, *STATE, job)
        self.append(HEADER)
        self.output(*STATE, job)
        self.append("1,a,1\n")
        self.output(*STATE, job)
        self.assertEqual(self.read("out.csv"), "n\n1\n")

    def test_piped_statements_are_one_script(self) -> None:
        self.append("1,a,1\n")
        script = f"{BARS};\nselect k from events;\n"
        self.assertEqual(self.output(*STATE, stdin=script), "k\na\n")
        self.assertEqual(self.output(*STATE, stdin=script), "k\n")

    def test_each_of_several_files_may_grow(self) -> None:
        self.write("other.csv", "ts,k,w\n")
        for ours, theirs in [
            ("1,a,1\n4,b,2\n", "2,a,5\n9,b,6\n31,a,1\n"),
            ("", "33,b,2\n"),
            ("8,a,3\n32,a,4\n", ""),
            ("35,b,1\n60,a,1\n", "41,a,7\n"),
            ("", ""),
            ("", "59,a,9\n70,a,1\n"),
        ]:
            self.append(ours)
            self.write("other.csv", theirs, "a")
            self.output(*STATE, JOIN)
            self.assert_as_one_clean_run(JOIN)

    def test_an_ended_file_is_not_taken_up_if_another_cannot_be_read_again(self) -> None:
        self.append("1,a,1\n")
        self.write("other.csv", "ts,k,w\n2,a,5\n9,a,6\n")
        self.output(*STATE, JOIN)
        before = self.read("out.csv")
        self.append("10,a,3\n")
        (self.folder / "other.csv").rename(self.folder / "other.csv.1")
        self.write("other.csv", "ts,k,w\n")
        self.assertIn("events.csv has changed", self.run_cql(0, *STATE, JOIN)[1])
        self.assertEqual(self.read("out.csv"), before)

    def test_the_plan_does_not_follow_the_sizes_of_growing_files(self) -> None:
        job = "copy (select k, sum(n * m) as s from a join b using (k) group by k) to 'out.csv'"
        self.write("a.csv", "k,n\nx,1\n")
        self.write("b.csv", "k,m\nx,2\nx,3\n")
        self.output(*STATE, job)
        self.write("a.csv", "x,100\n" * 9, "a")
        self.write("b.csv", "x,4\n", "a")
        self.assertIn("a.csv has changed", self.run_cql(0, *STATE, job)[1])
        self.assertEqual(self.read("out.csv"), "k,s\nx,9\n")

    def test_follow_may_be_added(self) -> None:
        self.append("2,a,1\n5,b,2\n")
        self.write("other.csv", "ts,k,w\n1,a,5\n3,b,6\n")
        self.write("names.csv", "k,name\na,Ann\nb,Bo\n")
        self.output(*STATE, AS_OF)
        process = self.start("--follow", *STATE, AS_OF)
        self.append("7,a,3\n9,b,4\n")
        self.write("other.csv", "7,a,8\n10,b,1\n", "a")
        self.wait_for(lambda: "7,Ann,8" in self.read("out.csv"))
        self.suspend(process)
        self.output(*STATE, AS_OF)
        self.assert_as_one_clean_run(AS_OF)

    def test_follow_is_refused_where_only_the_end_gives_a_result(self) -> None:
        self.append("1,a,1\n")
        self.output(*STATE, "select sum(v) from events")
        self.assert_refused("without --follow", "--follow", *STATE, "select sum(v) from events")

    def test_the_fixture_has_every_operator_with_state(self) -> None:
        make_fixture(self.folder / "new")
        saved = b"".join(path.read_bytes() for path in self.folder.glob("new/*.state"))
        paths = Path().glob("[!b]*/**/*.c")
        others = ("streamit", "sawzall")  # See test_language_states.py.
        sources = "".join(path.read_text() for path in paths if path.parent.name not in others)
        classes = re.findall(r'operator_class \w+ = {\s*\.name = "(\w+)",[^;]*?\.state = ', sources)
        self.assertGreater(len(classes), 15)
        # Two are saved under other names: as a Reader, and as an output. Lines is Sawzall's.
        for name in set(classes) - {"Sequence", "Write", "Lines"}:
            self.assertTrue(re.search(rb"\$%b\." % name.encode(), saved), name)

    def test_state_files_of_every_version_resume(self) -> None:
        current = self.new_folder() / "current"
        make_fixture(current)
        for fixture in (current, *FIXTURES.glob("state-*")):
            with self.subTest(fixture.name):
                self.folder = shutil.copytree(fixture, self.new_folder() / "copy")
                self.append((fixture / "rest.txt").read_text())
                self.output("--state", "queries.state", "-f", "queries.cql")
                self.assert_as_one_clean_run("-f", str(fixture / "queries.cql"))
                resumed = self.output("--state", "program.state", "-f", "program.brooklet")
                header, *rows = resumed.splitlines()
                whole = self.output("-f", "program.brooklet").splitlines()
                self.assertGreater(len(rows), 20)
                self.assertEqual([header, *rows], [whole[0], *whole[-len(rows) :]])


if __name__ == "__main__":
    main()
