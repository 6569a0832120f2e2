"""zstd, xz, bzip2 and zip, packed by Python's own modules."""

import bz2
import io
import lzma
import subprocess
import zipfile

from program import Case, main

TEXT = "k,v\n" + "".join(f"k{i},{i * 7919 % 100003}\n" for i in range(40_000))


def zstd(data: bytes) -> bytes:
    """A frame of blocks that are stored as they are."""
    frame = b"\x28\xb5\x2f\xfd\x00\x38"
    for at in range(0, len(data) + 1, 50_000):
        block = data[at : at + 50_000]
        frame += (len(block) << 3 | (len(block) < 50_000)).to_bytes(3, "little") + block
    return frame


def xz(data: bytes) -> bytes:
    return lzma.compress(data, preset=0)


def zipped(files: dict[str, bytes]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def zip_from_a_mac(data: bytes) -> bytes:
    return zipped({"dé/": b"", "dé/s.csv": data, "__MACOSX/dé/._s.csv": b"\0\5"})


STREAMS = {"zst": zstd, "xz": xz, "bz2": bz2.compress}
PACKED = {end: pack(TEXT.encode()) for end, pack in {**STREAMS, "zip": zip_from_a_mac}.items()}


class Packed(Case):
    def put(self, name: str, data: bytes, mode: str = "wb") -> str:
        with (self.folder / name).open(mode) as file:
            file.write(data)
        return name

    def await_output(self, text: str) -> None:
        self.wait_for(lambda: text in self.read("out"))

    def test_files_and_pipes(self) -> None:
        for end, data in PACKED.items():
            path = self.put(f"s.csv.{end}", data)
            self.assertTrue(self.output("select * from s", path) == TEXT, end)
            self.assertEqual(self.output("select k from s limit 1", path), "k\nk0\n")
            slowly = f"head -c 3 {path}; sleep 0.05; tail -c +4 {path}"
            with subprocess.Popen(
                slowly, shell=True, cwd=self.folder, stdout=subprocess.PIPE
            ) as writer:
                process = self.start("select * from s", stdin=writer.stdout)
                self.assertTrue(self.finish(process) == (TEXT, ""), end)

    def test_several_members_and_none(self) -> None:
        for pack in STREAMS.values():
            self.put("s", pack(b"v\n1\n") + pack(b"2\n"))
            self.assertEqual(self.output("select * from s", "s"), "v\n1\n2\n")
            self.assertIn(
                "is empty", self.run_cql(0, "select count(*) from s", self.put("s", pack(b"")))[1]
            )

    def test_a_truncated_file_is_a_failed_input(self) -> None:
        for data in PACKED.values():
            for length in (20, len(data) // 2):
                _, err = self.run_cql(1, "select count(*) from s", self.put("s", data[:length]))
                self.assertIn("truncated or damaged", err)

    def test_a_zip_has_one_file_and_is_no_workbook(self) -> None:
        for name, said in (("a.csv", "more than one file"), ("[Content_Types].xml", "workbook")):
            self.put("s", zipped({name: b"v\n1\n", "b.csv": b"v\n2\n"}))
            self.assertIn(said, self.run_cql(1, "select sum(v) from s", "s")[1])

    def test_text_that_only_starts_like_bzip2(self) -> None:
        self.assertEqual(
            self.output("select * from s", self.put("s", b"BZh,v\n1,2\n")), "BZh,v\n1,2\n"
        )

    def test_a_followed_file_grows_by_members_and_parts_of_them(self) -> None:
        for pack in STREAMS.values():
            second = pack(TEXT[4:].encode())
            self.put("s", pack(b"k,v\nfirst,1\n") + second[: len(second) // 2])
            with (self.folder / "out").open("w") as out:
                process = self.start("--follow", "select * from s", "s", stdout=out)
            for part, last in (
                (second[len(second) // 2 :], "k39999,"),
                (pack(b"last,2\n"), "last"),
            ):
                self.put("s", part, "ab")
                self.await_output(last)
            process.terminate()
            self.finish(process)
            self.assertTrue(self.read("out") == f"k,v\nfirst,1\n{TEXT[4:]}last,2\n")

    def test_a_run_resumes(self) -> None:
        job = ("--state", "state", "copy (select * from s) to 'out.csv'", "s")
        self.put("s", PACKED["xz"])
        self.output(*job)
        self.put("s", xz(b"last,2\n"), "ab")
        self.output(*job)
        self.assertTrue(self.read("out.csv") == TEXT + "last,2\n")


if __name__ == "__main__":
    main()
