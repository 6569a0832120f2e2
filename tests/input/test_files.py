"""Many files as one stream, ranges of time, and files that are rotated, live or between runs."""

import gzip
import os
import random
import resource
import time
from subprocess import Popen

from program import Case, main, settings

EVERY_ROW = "rstream(select v from s [now])"


def values(out: str) -> list[str]:
    return [line.split(",")[-1] for line in out.splitlines()[1:]]


class FilesCase(Case):
    def files(self, **texts: str) -> None:
        for name, text in texts.items():
            self.write(name.replace("_", "."), text)

    def rename(self, old: str, new: str) -> None:
        (self.folder / old).rename(self.folder / new)

    def pack(self, name: str) -> None:
        """As gzip does, which keeps the file's time."""
        path = self.folder / name
        packed = self.folder / f"{name}.gz"
        packed.write_bytes(gzip.compress(path.read_bytes()))
        os.utime(packed, ns=(0, path.stat().st_mtime_ns))
        path.unlink()

    def follow(self, *arguments: str) -> "Popen[str]":
        out = (self.folder / ".out").open("w")
        self.addCleanup(out.close)
        return self.start("--follow", *arguments, stdout=out)

    def expect(self, *wanted: str) -> None:
        self.wait_for(lambda: len(values(self.read(".out"))) >= len(wanted))
        self.assertEqual(values(self.read(".out")), list(wanted))

    def stop(self, process: "Popen[str]") -> None:
        process.terminate()
        self.assertEqual(self.finish(process)[1], "")


class Patterns(FilesCase):
    def test_what_a_pattern_names(self) -> None:
        for name in ["d/a.csv", "d/b.txt", "d/.c.csv", "d/e/f.csv", "d/e/g/h.csv", "d/.i/j.csv"]:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            self.write(name, "v\n1\n")
        self.write("d/empty.csv", "")
        self.write("[x].csv", "v\n1\n")
        (self.folder / "d/link.csv").symlink_to("a.csv")
        for pattern, wanted in {
            "d": "d/a.csv d/b.txt d/e/f.csv d/e/g/h.csv",
            "d/*": "d/a.csv d/b.txt",
            "d/*/": "d/e/f.csv d/e/g/h.csv",
            "?/*/*.csv": "d/e/f.csv",
            "d/**/*.csv": "d/a.csv d/e/f.csv d/e/g/h.csv",
            "**/g/**": "d/e/g/h.csv",
            "d/.*.csv": "d/.c.csv",
        }.items():
            with self.subTest(pattern):
                out = self.output(f"select _file from '{pattern}'")
                self.assertEqual(values(out), wanted.split())
        self.assertEqual(self.output("select * from '[x].csv'"), "v\n1\n")
        self.assertEqual(self.output("--columns", "a,b", "select * from 'd/em*'"), "a,b\n")
        self.assertIn("no file matches x*", self.run_cql(1, "select * from s", "s=x*")[1])

    def test_an_output_is_not_among_the_inputs(self) -> None:
        self.files(a_csv="v\n1\n")
        err = self.run_cql(1, "copy (select v from '*.csv') to './b.csv'")[1]
        self.assertIn("this run reads it", err)
        self.output("copy (select v from '*.csv') to 'b.tsv'")

    def test_columns_match_by_name_in_any_format(self) -> None:
        self.files(p_1="a,b\n1,2\n", p_2="b;c\n3,5;x\n", p_10='{"c":"y","a":4}\n')
        self.assertEqual(self.output("select * from 'p.*'"), 'a,b,c\n1,2,\n,"3,5",x\n4,,y\n')
        self.assertEqual(self.output("select sum(a), sum(b) from 'p.*'").split()[1], "5,5.5")
        declared = "create stream s (a integer, b real) from 'p.*'; select a, _file from s"
        self.assertEqual(self.output(declared), "a,_file\n1,p.1\n,p.2\n4,p.10\n")

    def test_files_settle_one_anothers_doubts(self) -> None:
        self.files(d_1="ts,v\n01/02/2010,b\n", d_2="ts,v\n21/01/2010,a\n")
        self.assertEqual(values(self.output(EVERY_ROW, "s=d.*")), ["a", "b"])
        self.files(u_1="ts,v\n1264066201,b\n", u_2="ts,v\n1264066200500,a\n1264066201500,c\n")
        self.assertEqual(values(self.output(EVERY_ROW, "s=u.*")), ["a", "b", "c"])
        self.files(k_1='{"a":1}\n', k_2='{"a":1}\n' * 1200 + '{"late":7}\n')
        self.assertEqual(values(self.output("select max(late) from 'k.*'")), ["7"])

    def test_messages_name_the_file_and_its_line(self) -> None:
        self.files(s_1='ts,v\n1,"a\nb"\n5,c\n3,d\n', s_2="ts,v\n2,e\nx,f\n")
        err = self.run_cql(3, EVERY_ROW, "s=s.*")[1]
        self.assertIn("s.2:3:", err)
        self.assertIn("line 5 of s.1 was 2s behind line 4", err)
        self.write("s.3", "v\n1\n")
        self.assertIn('s.3 has no column "ts"', self.run_cql(1, EVERY_ROW, "s=s.*")[1])


class Merging(FilesCase):
    def test_by_time_and_then_by_file_however_few_descriptors(self) -> None:
        rng = random.Random(1)
        files = []
        for n in range(40):
            times = sorted(rng.choices(range(n % 4 * 150, 700), k=rng.choice([1, 30, 4000])))
            self.write(f"s.{n}", "ts,v\n" + "".join(f"{t},{n}:{i}\n" for i, t in enumerate(times)))
            if n % 3 == 0:
                self.pack(f"s.{n}")
            files.append([(t, times[0], n, i) for i, t in enumerate(times)])
        wanted = [f"{n}:{i}" for _, _, n, i in sorted(row for file in files for row in file)]

        def few() -> None:
            resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

        for options in (["--threads", "1"], ["--threads", "3", "--lateness", "5s"]):
            process = self.start(*options, "select _time, v from s", "s=s.*", preexec_fn=few)
            self.assertEqual(values(self.finish(process)[0]), wanted)

    def test_a_run_that_is_killed_goes_on(self) -> None:
        for n in range(3):
            self.write(f"s.{n}", "ts,v\n" + "".join(f"{t * (n + 1)},{n}\n" for t in range(30000)))
        job = ["copy (select _time, v from s) to 'out.csv'", "s=s.*"]
        self.output(*job)
        wanted = self.read("out.csv")
        (self.folder / "out.csv").unlink()
        job += ["--state", "state", *settings("checkpoint=0s", "batch=7")]
        process = self.start(*job)
        self.wait_for(lambda: len(self.read("out.csv")) > len(wanted) / 4)
        process.kill()
        process.communicate()
        self.output(*job)
        self.assertEqual(self.read("out.csv"), wanted)


class Following(FilesCase):
    def test_each_row_once_through_every_kind_of_rotation(self) -> None:
        for pattern in ["a.log*", "*.log"]:
            self.folder = self.new_folder()
            process = self.follow("select v from s", f"s={pattern}")
            self.write("a.log", "v\n1\n2")
            self.expect("1")
            self.write("a.log", "2\n", "a")
            self.rename("a.log", "a.log.1")
            self.expect("1", "22")
            self.write("a.log", "v\n3\n")
            self.expect("1", "22", "3")
            self.rename("a.log.1", "a.log.2")
            self.pack("a.log.2")
            self.write("a.log.1", "v\n3\n4\n")
            self.write("a.log", "")
            self.expect("1", "22", "3", "4")
            self.write("a.log", "v\n5\n")
            self.expect("1", "22", "3", "4", "5")
            self.stop(process)

    def test_a_truncated_file_is_finished_from_its_copy(self) -> None:
        self.write("a.log", "v\n1\n")
        process = self.follow("select v from a", "a.log")
        self.expect("1")
        self.files(a_log_1="v\n1\n2\n", a_log="v\n3\n")
        self.expect(*"123")
        self.stop(process)

    def test_a_file_that_has_gone_quiet_holds_none_back(self) -> None:
        self.files(s_1="ts,v\n1,a\n3,c\n", s_2="ts,v\n2,b\n4,d\n")
        process = self.follow(EVERY_ROW, "s=s.*")
        self.expect(*"abcd")
        self.write("s.2", "5,e\n", "a")
        self.expect(*"abcde")
        self.stop(process)

    def test_a_pause_closes_a_record_of_several_lines(self) -> None:
        self.write("s.log", "2010-01-21 09:30:01 a\n b\n2010-01-21 09:30:02 cc\n d\n")
        process = self.follow("--multiline", "select length(line) from s", "s=s.*")
        self.expect("24", "25")
        self.stop(process)

    def test_from_the_end(self) -> None:
        for path in ["s.csv", "s.*"]:
            self.write("s.csv", "v\n1\n2")
            job = ["--state", f"state{len(path)}", "--keep-open", "--from-end", f"s={path}"]
            self.assertEqual(self.output("select v + 0 as v from s", *job), "v\n")
            self.write("s.csv", "3\nx\n", "a")
            out, err = self.run_cql(3, "select v + 0 as v from s", *job)
            self.assertEqual(out, "v\n23\n")
            self.assertIn("s.csv:+2:", err)
        self.assertIn("--follow", self.run_cql(2, "--from-end", "select v from s", "s.csv")[1])

    def test_nul_bytes_at_the_start_of_a_line(self) -> None:
        with (self.folder / "s.csv").open("wb") as file:
            file.write(b"\0\0v\n1\n\0" + b"2\n" * 40000)
            file.seek(20 << 20, os.SEEK_CUR)
            file.write(b"4\n\0\0\0")
        self.assertEqual(values(self.output("select sum(v) from s", "s.csv")), ["80005"])

    def test_a_long_quiet_input_holds_no_other_back(self) -> None:
        self.files(a_csv="ts,v\n5,1\n", b_csv="ts,v\n9003,2\n9017,4\n")
        both = "(select * from a union all select * from b)"
        query = f"select sum(v) from {both} [range 10 slide 10] having sum(v) > 0"
        process = self.follow("--heartbeat", "50ms", query)
        self.expect("1", "2")
        self.stop(process)


class BetweenRuns(FilesCase):
    def job(self, path: str, status: int = 0) -> str:
        """Time passes before and after it, for file systems whose clocks are coarse."""
        time.sleep(0.012)
        out, err = self.run_cql(
            status, "--state", "st", "--keep-open", "select v from s", f"s={path}"
        )
        time.sleep(0.012)
        self.assertEqual("missing" in err, status == 3)
        return " ".join(values(out))

    def test_rotations_are_read_in_order(self) -> None:
        for path in ["a.log", "*.log", "a.log*"]:
            with self.subTest(path):
                self.folder = self.new_folder()
                self.write("a.log", "v\n1\n")
                self.assertEqual(self.job(path), "1")
                self.write("a.log", "2\n", "a")
                self.rename("a.log", "a.log.3")
                self.files(a_log_2="v\n3\n", a_log_1="v\n4\n", a_log="v\n")
                self.pack("a.log.3")
                self.pack("a.log.2")
                self.assertEqual(self.job(path), "2 3 4")
                self.assertEqual(self.job(path), "")
                # Only its header has been seen, and it is copied and truncated.
                self.write("a.log.0", "v\n5\n")
                self.write("a.log", "v\n6\n")
                self.assertEqual(self.job(path), "5 6")

    def test_a_log_that_was_empty_or_had_one_line(self) -> None:
        for path in ["a.log", "*.log", "a.log*"]:
            self.folder = self.new_folder()
            self.write("a.log", '{"v":1}\n')
            self.job(path)
            for day, rows in enumerate(["", '{"v":2}\n', ""], 20100121):
                self.write("a.log", rows, "a")
                self.rename("a.log", f"a.log-{day}")
                self.pack(f"a.log-{day}")
                self.write("a.log", "")
                self.assertEqual(self.job(path), "2" if rows else "")

    def test_rows_that_cannot_be_found(self) -> None:
        for path in ["a.log", "*.log"]:
            self.folder = self.new_folder()
            self.write("a.log", "v\n1\n")
            self.job(path)
            self.files(a_log_1="v\n3\n", a_log="v\n4\n")
            self.assertEqual(self.job(path, 3), "3 4")
            self.assertEqual(self.job(path), "")

    def test_files_that_come_and_go(self) -> None:
        self.files(d_1="v\n1\n", d_2="v\n1\n")
        self.assertEqual(self.job("d.*"), "1 1")
        (self.folder / "d.1").unlink()
        self.files(d_3="v\n1\n", d_4="v\n2")
        self.assertEqual(self.job("d.*"), "1")
        os.utime(self.folder / "d.4", (1, 1))
        self.assertEqual(self.job("d.*"), "2")


class Ranges(FilesCase):
    def test_bounds(self) -> None:
        now = time.strftime("%FT%T", time.gmtime())
        self.write("s.csv", f"ts,v\n2010-01-03,c\n2010-01-01,a\n2010-01-02,b\n{now},d\n")
        for options, wanted in {
            "--since 2010-01-02": "cbd",
            "--since 2010-01-02 --until 2010-01-03": "b",
            "--until 1h": "cab",
            "--until 1262390400000": "a",
        }.items():
            self.assertEqual(values(self.output(*options.split(), "select v from s")), [*wanted])
        self.assertEqual(values(self.output("--until", "2010-01-03", EVERY_ROW)), ["a", "b"])
        self.run_cql(2, "--since", "01/02/2010", "select v from s")
        self.write("t.csv", "v\n1\n")
        self.assertIn("--time", self.run_cql(1, "--since", "1h", "select v from t")[1])

    def test_bisection_agrees_with_reading_all(self) -> None:
        count, pad = 200000, "x" * 90
        query = ["--since", "150000", "--until", "151000", "select count(*), sum(ts) from s"]
        for name, times in {
            "jittered": [t ^ 63 for t in range(count)],
            "two runs": [*range(0, count, 2), *range(1, count, 2)],
            "a tail": [*range(count), 150001],
        }.items():
            self.write("s.csv", "ts,pad\n" + "".join(f"{t},{pad}\n" for t in times))
            kept = [t for t in times if 150000 <= t < 151000]
            for path in ["s.csv", "s.*"]:
                out, err = self.run_cql(0, *query, f"s={path}")
                self.assertEqual(out.split()[1], f"{len(kept)},{sum(kept)}")
                self.assertEqual("in time order" in err, name == "jittered")

    def test_a_gap_of_a_million_windows(self) -> None:
        self.files(s_1="ts,v\n2025-01-01,1\n", s_2="ts,v\n2125-01-01,2\n")
        self.write("t.csv", self.read("s.1") + "2125-01-01,2\n")
        query = "rstream(select v from s [range 1 second slide 1 second])"
        self.assertRegex(self.run_cql(0, query, "s=t.csv")[1], r"t.csv:3: .*--max-gap")
        self.assertRegex(self.run_cql(0, query, "s=s.*")[1], r"s.2:2: .*--max-gap")
        self.assertEqual(values(self.run_cql(3, "--max-gap", "1d", query, "s=s.*")[0]), ["1"])


class Explaining(Case):
    def test_a_pipe_is_left_for_the_next_statement(self) -> None:
        out = self.output("explain select v from s; select v from s", stdin="v\n1\n2\n")
        self.assertTrue(out.endswith("v\n1\n2\n"))

    def test_declared_columns_need_no_writer(self) -> None:
        os.mkfifo(self.folder / "fifo")
        script = "create stream s (ts timestamp, v real) from 'fifo'; explain select v from s"
        self.assertIn("R2S", self.output(script))


if __name__ == "__main__":
    main()
