"""What is read of a file, and when: ranges, globs, pipes, following, and saved state."""

import os
import signal
import subprocess
import time
from pathlib import Path

from libraries import FileCase, events, pa, pl, pq, write_ipc
from program import main

HOURLY = "select host, count(*), sum(n) from t [range 1 hour slide 1 hour] group by host"


def wreck(name: str, groups: list[int], column: int) -> None:
    """So that a run which reads those column chunks fails."""
    footer = pq.read_metadata(name)
    with Path(name).open("r+b") as file:
        for chunk in (footer.row_group(g).column(column) for g in groups):
            file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
            file.write(b"\xff" * chunk.total_compressed_size)


class Files(FileCase):
    def test_it_is_known_by_its_content(self) -> None:
        pq.write_table(events(3), "a")
        write_ipc(events(3), "b")
        write_ipc(events(3), "c.arrows")
        Path("c.arrows").rename("c")
        for name in "abc":
            self.assertEqual(self.output(f"select sum(n) as n from {name}", name), "n\n3\n")
            with Path(name).open("rb") as file:
                out, _ = self.finish(self.start("select sum(n) as n from stdin", stdin=file))
            self.assertEqual(out, "n\n3\n")

    def test_only_the_columns_in_use_are_read(self) -> None:
        pq.write_table(events(10), "t.parquet")
        wreck("t.parquet", [0], 1)
        for name in ("t.parquet", "t=*.parquet"):
            self.assertEqual(self.output("select sum(n) as n from t", name), "n\n45\n")
            self.assertIn("cannot read t.parquet", self.error("select host from t", name))

    def test_row_groups_out_of_range_are_skipped(self) -> None:
        table = events(5000).take([*range(2000, 3000), *range(2000), *range(3000, 5000)])
        instants = table["ts"].cast(pa.timestamp("us", "UTC"))
        tokyo = ["--timezone", "Asia/Tokyo"]
        for times, hour, zone in (
            (table["ts"], "00", []),
            (table["ts"].cast(pa.timestamp("ms")), "00", tokyo),
            (table["ts"].cast(pa.timestamp("ns")), "00", tokyo),
            (instants.cast(pa.timestamp("s", "America/Lima")), "09", tokyo),
            (table["ts"].cast(pa.timestamp("ms")).cast(pa.int64()), "00", []),
        ):
            pq.write_table(table.set_column(0, "ts", times), "t.parquet", row_group_size=500)
            wreck("t.parquet", [1, 2, 3, 4, 6, 7, 8, 9], 2)
            bounds = ["--since", f"2024-03-01 {hour}:33:19", "--until", f"2024-03-01 {hour}:41:40"]
            for name in ("t.parquet", "t=*.parquet"):
                with self.subTest(name, type=times.type):
                    out = self.output(
                        "select min(n), max(n), count(*) from t", *zone, *bounds, name
                    )
                    self.assertEqual(out.split()[1], "1999,2499,501")

    def test_a_range_in_the_hour_that_repeats(self) -> None:
        hours = ["00:30", "01:10", "01:50", "01:05", "01:45", "02:30"]
        times = pa.array([f"2024-10-27 {hour}:00" for hour in hours]).cast(pa.timestamp("us"))
        table = pa.table({"ts": times, "n": range(len(hours))})
        pq.write_table(table, "t.parquet", row_group_size=1)
        pl.from_arrow(table).write_csv("t.csv")
        words = ["select n from t", "--timezone", "Europe/London", "--since", "2024-10-27T01:00Z"]
        self.assertEqual(self.output(*words, "t.parquet"), self.output(*words, "t.csv"))

    def test_a_range_without_statistics(self) -> None:
        pq.write_table(events(100), "t.parquet", write_statistics=False, row_group_size=10)
        write_ipc(events(100), "t.arrow", 10)
        for name in ("t.parquet", "t.arrow"):
            out = self.output("select count(*) as n from t", "--since", "2024-03-01 00:01:00", name)
            self.assertEqual(out, "n\n40\n")

    def test_a_folder_is_merged_by_time(self) -> None:
        Path("t").mkdir()
        for i in range(70):  # More than stay open.
            part = events(600, i, 70).select(["n", "ts", "host"] if i % 2 else ["ts", "host", "n"])
            (write_ipc if i % 3 else pq.write_table)(part, f"t/{i}")
        pl.from_arrow(events(42000)).write_csv("all.csv")
        self.assertEqual(self.output(HOURLY, "t"), self.output(HOURLY, "t=all.csv"))

    def test_files_differ_in_their_columns(self) -> None:
        pq.write_table(events(1).drop_columns("host"), "a.parquet")
        pq.write_table(events(1, 1).set_column(2, "n", pa.array([1], pa.int8())), "b.parquet")
        out = self.output("select _file, host, n from '*.parquet'")
        self.assertEqual(out, "_file,host,n\na.parquet,,0\nb.parquet,h1,1\n")

    def test_memory_is_bounded(self) -> None:
        table = pa.table({"n": pa.array(range(3000000))})
        pq.write_table(table, "t.parquet", row_group_size=len(table))
        write_ipc(table, "t.arrow", len(table))
        query = "select max(n) as n from t"
        self.assertEqual(self.output(query, "--memory", "12MB", "t.parquet"), "n\n2999999\n")
        self.assertIn("--memory", self.error(query, "--memory", "12MB", "t.arrow"))


class Live(FileCase):
    def pipe(self, *arguments: str) -> tuple["subprocess.Popen[str]", object]:
        reading, writing = os.pipe()
        with Path("out").open("w") as out:
            process = self.start(*arguments, stdin=reading, stdout=out, start_new_session=True)
        os.close(reading)
        return process, self.enterContext(os.fdopen(writing, "wb", 0))

    def test_a_stream_from_a_pipe(self) -> None:
        process, pipe = self.pipe("--input-format", "arrow", "select n from stdin")
        with pa.ipc.new_stream(pipe, events(0).schema) as writer:
            writer.write_table(events(2))
            self.wait_for(lambda: self.read("out") == "n\n0\n1\n")
            writer.write_table(events(0))
            writer.write_table(events(1, 2))
        self.finish(process)
        self.assertEqual(self.read("out"), "n\n0\n1\n2\n")

    def test_a_pipe_that_is_wrong(self) -> None:
        write_ipc(events(9), "t.arrows", 3)
        pq.write_table(events(9), "t.parquet")
        stream, file = Path("t.arrows").read_bytes(), Path("t.parquet").read_bytes()
        named = ["--input-format", "arrow"]
        for data, options, words in (
            (stream[:-8], named, "cut short"),
            (stream, [], "--input-format arrow"),
            (file, named, "by its path"),
            (file, [], "by its path"),
        ):
            reading, writing = os.pipe()
            os.write(writing, data)
            os.close(writing)
            process = self.start("select n from stdin", *options, stdin=reading)
            os.close(reading)
            self.assertIn(words, self.finish(process, 1)[1])

    def test_ctrl_c_ends_a_wait_for_the_first_table(self) -> None:
        process, _ = self.pipe("--input-format", "arrow", "select n from stdin")
        self.wait_for(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text)
        os.killpg(process.pid, signal.SIGINT)
        self.assertEqual(self.finish(process)[1], "")

    def test_ctrl_c_completes_a_live_result(self) -> None:
        query = "copy (select n from stdin) to 'o.parquet'; select n from stdin"
        process, pipe = self.pipe("--input-format", "arrow", query)
        writer = pa.ipc.new_stream(pipe, events(0).schema)
        writer.write_table(events(2))
        self.wait_for(lambda: self.read("out") == "n\n0\n1\n")
        self.assertFalse(Path("o.parquet").exists())
        os.killpg(process.pid, signal.SIGINT)
        self.finish(process)
        self.assertEqual(pq.read_table("o.parquet")["n"].to_pylist(), [0, 1])

    def test_following_waits_for_whole_files(self) -> None:
        Path("t").mkdir()
        pq.write_table(events(1), "t/a.parquet")
        slow = pq.ParquetWriter("t/b.parquet", events(0).schema)
        slow.write_table(events(1, 2))
        os.utime("t/b.parquet", (time.time() - 60,) * 2)
        process, _ = self.pipe("--follow", "select n from t", "t")
        self.wait_for(lambda: self.read("out") == "n\n0\n")
        write_ipc(events(1, 1), "t/c.arrow")
        self.wait_for(lambda: self.read("out") == "n\n0\n1\n")
        slow.close()
        self.wait_for(lambda: self.read("out") == "n\n0\n1\n2\n")
        process.terminate()
        err = self.finish(process)[1]
        self.assertEqual(err.count("t/b.parquet has no end"), 1, err)
        self.assertEqual(self.read("out"), "n\n0\n1\n2\n")

    def test_a_file_may_get_its_end_at_any_moment(self) -> None:
        Path("t").mkdir()
        pq.write_table(events(1), "t/0.parquet")
        process, _ = self.pipe("--follow", "select n from t", "t")
        self.wait_for(lambda: self.read("out"))
        for n in range(1, 200):
            pq.write_table(events(1, n), "whole")
            with Path(f"t/{n}.parquet").open("wb", 0) as file:
                file.write(Path("whole").read_bytes()[:-4])
                time.sleep(n % 20 / 2000)
                file.write(b"PAR1")
        self.wait_for(lambda: process.poll() is not None or len(self.read("out").split()) > 200)
        process.terminate()
        self.assertEqual(self.finish(process)[1], "")
        self.assertEqual(sorted(map(int, self.read("out").split()[1:])), list(range(200)))


class State(FileCase):
    ROWS = 200000

    def interrupt(self, *arguments: str) -> None:
        process = self.start(*arguments)
        self.wait_for(Path("o.csv").exists)
        process.terminate()
        process.communicate()

    def test_a_run_resumes_at_its_row(self) -> None:
        table = events(self.ROWS)
        pq.write_table(table, "t.parquet", row_group_size=70000)
        write_ipc(table, "t.arrow", 30000)
        write_ipc(table, "t.arrows", 30000)
        copy = "copy (select n from t) to program 'touch o.csv; sleep 0.2; cat >>o.csv'"
        for name in ("t.parquet", "t.arrow", "t.arrows", "t=*.parquet"):
            words = [f"{copy} with (header = false)", "--state", "s", name]
            words += ["--since", "2024-03-01 00:00:05"]
            self.interrupt(*words)
            self.assertLess(self.read("o.csv").count("\n"), self.ROWS - 5)
            self.run_cql(0, *words)
            self.assertTrue(self.read("o.csv").split() == [*map(str, range(5, self.ROWS))], name)
            Path("s").unlink()
            Path("o.csv").unlink()

    def test_a_changed_file_is_refused(self) -> None:
        pq.write_table(events(self.ROWS), "t.parquet")
        copy = "copy (select n from t) to program 'touch o.csv; sleep 0.2; cat >/dev/null'"
        self.interrupt(copy, "--state", "s", "t.parquet")
        pq.write_table(events(self.ROWS, 1), "t.parquet")
        self.assertIn("t.parquet has changed", self.error(copy, "--state", "s", "t.parquet"))

    def test_later_runs_read_only_new_files(self) -> None:
        for n in range(3):
            pq.write_table(events(2, 2 * n), f"{n}.parquet")
            out, _ = self.run_cql(0, "select n from '*.parquet'", "--state", "s", "--keep-open")
            self.assertEqual(out.split()[-2:], [str(2 * n), str(2 * n + 1)])
            self.assertLessEqual(len(out.split()), 3)


if __name__ == "__main__":
    main()
