"""gzip input and Windows-1252, against Python's own codecs, with and without a second thread."""

import gzip
import os
import random
import struct
import time
import zlib

from program import Case, main

THREADS = ("1", "3")


def rows(count: int, seed: int = 1) -> bytes:
    choose = random.Random(seed)
    return b"".join(b"k%d,v%x\n" % (i, choose.getrandbits(60)) for i in range(count))


HEADER = b"k,v\n"
LONG = HEADER + rows(120_000)  # Long enough for the inflater's thread to start.
PACKED = gzip.compress(LONG, 1)


def with_full_header(text: bytes) -> bytes:
    """A member with an extra field, a name, a comment and a checksum of those."""
    head = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\x04\x00ab\x00\x00name\x00comment\x00"
    return head + struct.pack("<H", zlib.crc32(head) & 0xFFFF) + gzip.compress(text)[10:]


class Gzip(Case):
    def read_packed(self, packed: bytes, status: int = 0) -> tuple[bytes, str]:
        """What one thread prints. Several may lose their last chunks when the input fails."""
        (self.folder / "t.gz").write_bytes(packed)
        query = ("select * from t", "t.gz")
        one, many = (self.run_cql(status, "--threads", n, *query) for n in THREADS)
        self.assertTrue(one[0].startswith(many[0]) if status else one[0] == many[0])
        self.assertEqual(one[1], many[1])
        return one[0].encode(), one[1]

    def test_members_of_any_size_and_padding(self) -> None:
        choose = random.Random(2)
        packed, at = [], 0
        while at < len(LONG):
            size = choose.choice([0, 1, 30, 5000, 262_143, 300_000])
            packed += [gzip.compress(LONG[at : at + size], choose.choice([0, 1, 9]))]
            packed += [bytes(choose.choice([0, 0, 1, 70_000]))]
            at += size
        self.assertTrue(self.read_packed(b"".join(packed)) == (LONG, ""))

    def test_text_that_shrinks_a_thousandfold(self) -> None:
        text = b"a,b\n" * 1_000_000
        self.assertTrue(self.read_packed(PACKED + gzip.compress(text)) == (LONG + text, ""))

    def test_a_truncated_file_gives_the_rows_that_it_has(self) -> None:
        for length in (len(PACKED) - 1, len(PACKED) - 9, 1_000_000, 16 << 16):
            out, err = self.read_packed(PACKED[:length], 1)
            text = zlib.decompressobj(31).decompress(PACKED[:length])
            self.assertIn("truncated", err)
            self.assertTrue(out == text[: text.rindex(b"\n") + 1])

    def test_damage_is_reported(self) -> None:
        def flipped(at: int, bit: int = 1) -> bytes:
            changed = bytearray(PACKED)
            changed[at] ^= bit
            return bytes(changed)

        bad_header = with_full_header(b"a,b\n").replace(b"name", b"nave")
        for packed in (flipped(2), flipped(3, 0x80), flipped(-6), flipped(-2), PACKED + bad_header):
            out, err = self.read_packed(packed, 1)
            self.assertIn("damaged", err)
            self.assertTrue(LONG.startswith(out))
        out, err = self.read_packed(PACKED + b"junk\n", 1)
        self.assertIn("damaged", err)
        self.assertTrue(out == LONG)

    def test_a_pipe_may_stop_at_any_byte(self) -> None:
        for threads in THREADS:
            source, sink = os.pipe()
            with (self.folder / "out").open("w") as out, open(sink, "wb", buffering=0) as pipe:
                arguments = ("--threads", threads, "select * from stdin")
                process = self.start(*arguments, stdin=source, stdout=out)
                os.close(source)
                pipe.write(PACKED)
                for byte in with_full_header(b"a,b\n") + with_full_header(b"c,d\n"):
                    pipe.write(bytes([byte]))
                    time.sleep(0.002)
                packer = zlib.compressobj(wbits=31)
                pipe.write(packer.compress(b"e,f\n") + packer.flush(zlib.Z_SYNC_FLUSH))
                self.wait_for(lambda: self.read("out").endswith("e,f\n"))
                pipe.write(packer.flush())
            self.finish(process)
            self.assertTrue(self.read("out").encode() == LONG + b"a,b\nc,d\ne,f\n")

    def test_a_followed_file_grows_and_is_rotated(self) -> None:
        path = self.folder / "t.gz"
        path.write_bytes(PACKED[:1_000_000])
        with (self.folder / "out").open("w") as out:
            process = self.start("--threads=3", "--follow", "select * from t", "t.gz", stdout=out)
        self.wait_for(lambda: len(self.read("out")) > 1_000_000)
        with path.open("ab") as file:
            file.write(PACKED[1_000_000:])
        path.rename(self.folder / "old")
        path.write_bytes(PACKED + gzip.compress(b"the,end\n"))
        self.wait_for(lambda: self.read("out").endswith("the,end\n"))
        self.assertTrue(self.read("out").encode() == LONG + LONG[len(HEADER) :] + b"the,end\n")
        process.kill()
        process.communicate()

    def test_every_byte_of_windows_1252(self) -> None:
        high = [bytes([byte]) for byte in range(128, 256)]
        invalid = [b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xc3\xa9\xc3"]
        values = [b"<" + value + b">" for value in high + invalid]
        wanted = "".join(
            bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in b"\n".join(values)
        )
        out, _ = self.read_packed(gzip.compress(b"v\n" + b"\n".join(values) + "\né😀\n".encode()))
        self.assertEqual(out.decode(), f"v\n{wanted}\né😀\n")


main()
