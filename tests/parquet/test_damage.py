"""A damaged file gives an error that names it. SEED and TRIALS choose other damage."""

import gzip
import os
import random
import shutil
import signal
import subprocess
from pathlib import Path

from libraries import FileCase, events, pa, pq, write_ipc
from program import CQL, PATIENCE, Case, main

SEED, TRIALS = int(os.environ.get("SEED", "1")), int(os.environ.get("TRIALS", "20"))
QUERY = "select * from t"


class Damage(FileCase):
    def write_all(self) -> list[Path]:
        table = events(600)
        table = table.append_column("coded", table["host"].dictionary_encode())
        long = [f"a rather long text {n}" if n % 5 else None for n in range(len(table))]
        table = table.append_column("long", pa.array(long, pa.string_view()))
        pq.write_table(table, "checked.parquet", write_page_checksum=True, row_group_size=200)
        pq.write_table(table, "plain.parquet", use_dictionary=["host"], row_group_size=200)
        write_ipc(table, "file.arrow", 200)
        write_ipc(table, "stream.arrows", 200, compression="lz4")
        return sorted(self.folder.iterdir())

    def test_a_file_that_is_cut_short(self) -> None:
        for path in self.write_all():
            whole = path.read_bytes()
            for size in (0, 4, 9, len(whole) // 2, len(whole) - 8, len(whole) - 1):
                path.write_bytes(whole[:size])
                out, err = self.run_cql(1, QUERY, f"t={path.name}")
                self.assertRegex(err, f"cannot read {path.name}: .*(cut short|neither)")
                self.assertEqual(out, "")

    def test_changed_bytes(self) -> None:
        """Without checksums a value may change unseen, but no row may go missing."""
        for path in self.write_all():
            whole, wanted = path.read_bytes(), self.output(QUERY, f"t={path.name}")
            for seed in range(SEED, SEED + TRIALS):
                dice, data = random.Random(seed), bytearray(whole)
                reach = dice.choice([len(data), 2500])  # Footers are at the end.
                for _ in range(dice.choice([1, 1, 4])):
                    data[-1 - dice.randrange(reach)] ^= dice.choice([1, 2, 128, 255])
                path.write_bytes(data)
                command = [str(CQL), QUERY, "--strict", f"t={path.name}"]
                done = subprocess.run(command, capture_output=True, timeout=PATIENCE)
                with self.subTest(path.name, seed=seed):
                    self.assertIn(done.returncode, (0, 1), done.stderr)
                    if done.returncode:
                        self.assertIn(path.name.encode(), done.stderr)
                    else:
                        self.assertGreaterEqual(done.stdout.count(b"\n"), wanted.count("\n"))

    def test_checksums_are_verified(self) -> None:
        options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
        pq.write_table(
            pa.table({"x": ["needle"]}), "t.parquet", write_page_checksum=True, **options
        )
        path = Path("t.parquet")
        path.write_bytes(path.read_bytes().replace(b"needle", b"noodle"))
        self.assertIn("checksum", self.error(QUERY, "t.parquet"))

    def test_two_streams_in_one_file(self) -> None:
        write_ipc(events(1), "t.arrows")
        Path("t.arrows").write_bytes(Path("t.arrows").read_bytes() * 2)
        self.assertIn("more after the end", self.error(QUERY, "t.arrows"))

    def test_a_file_that_is_packed(self) -> None:
        pq.write_table(events(1), "t.parquet")
        Path("t.parquet.gz").write_bytes(gzip.compress(Path("t.parquet").read_bytes()))
        self.assertIn("must be unpacked", self.error(QUERY, "t.parquet.gz"))

    def test_a_worker_that_is_missing_or_cannot_start(self) -> None:
        pq.write_table(events(1), "t.parquet")
        shutil.copy(CQL.with_name("cql-parquet.so"), ".")
        environment = {**os.environ, "CQL_MODULES": str(self.folder)}
        for words in ("does not start", "cannot load Arrow's library"):
            self.assertIn(words, self.finish(self.start(QUERY, "t.parquet", env=environment), 1)[1])
            shutil.copy("/bin/false", "cql-parquet-worker")

    def test_the_death_of_the_worker(self) -> None:
        pq.write_table(events(200000), "t.parquet")
        process = self.start(QUERY, "--threads", "1", "t.parquet")
        assert process.stdout
        process.stdout.readline()
        worker = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
        os.kill(int(worker), signal.SIGKILL)
        self.assertIn("cannot read t.parquet: Arrow's library", self.finish(process, 1)[1])


class Missing(Case):
    def test_the_error_says_how_to_get_the_module(self) -> None:
        program = shutil.copy(CQL, self.folder)
        self.write("t.parquet", "PAR1\x15")
        self.write("t.csv", "n\n1\n")
        for query in ("select * from 't.parquet'", "copy (select n from 't.csv') to 'o.arrow'"):
            done = subprocess.run(
                [program, query], cwd=self.folder, env={}, capture_output=True, text=True
            )
            self.assertEqual(done.returncode, 1)
            self.assertIn("the parquet module is not installed", done.stderr)
            self.assertIn("`make parquet`", done.stderr)


if __name__ == "__main__":
    main()
