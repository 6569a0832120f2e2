"""Files from PyArrow, Polars and DuckDB give the answers of their CSV, and they read ours."""

import random
import unittest
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from libraries import START, FileCase, duckdb, events, pa, pl, pq, write_ipc
from program import main

ROWS = 300
WORDS = ["a", "twelve bytes", "thirteen bytes", "naïve", "x" * 70, 'with, "quotes"', "日本語" * 3]


def typed_values() -> Iterator[tuple[str, Any, str, list[Any]]]:
    """A name, an Arrow type, the type that cql should give it, and values."""
    for bits in (8, 16, 32, 64):
        top = 2 ** (bits - 1) - 1
        yield f"i{bits}", getattr(pa, f"int{bits}")(), "integer", [-top - 1, -1, 0, top]
        yield f"u{bits}", getattr(pa, f"uint{bits}")(), "integer", [0, 1, min(2 * top, 2**63 - 1)]
    yield "f32", pa.float32(), "real", [0.1, -2.5, 3.0e38, 1.0e-30]
    yield "f64", pa.float64(), "real", [0.1, -1 / 3, 1.0e300]
    yield "d9", pa.decimal128(9, 2), "real", [Decimal("-0.07"), Decimal("1234567.89")]
    yield "d38", pa.decimal128(38, 10), "real", [Decimal("-1234567890123456789012.0123456789")]
    yield "d18", pa.decimal128(18, 0), "integer", [Decimal(-999999999999999999), Decimal(3)]
    yield "flag", pa.bool_(), "boolean", [True, False]
    yield "day", pa.date32(), "timestamp", [date(1969, 12, 31), date(2024, 2, 29)]
    for unit, micros in (("s", 0), ("ms", 123000), ("us", 123456), ("ns", 123456)):
        times = [t + timedelta(microseconds=micros) for t in (START, datetime(1950, 1, 1))]
        yield f"t{unit}", pa.timestamp(unit), "timestamp", times
        zoned = [t.replace(tzinfo=UTC) for t in times]
        yield f"z{unit}", pa.timestamp(unit, "Asia/Tokyo"), "timestamp", zoned
    for name in ("string", "large_string", "string_view"):
        yield name, getattr(pa, name)(), "text", WORDS
    yield "coded", pa.dictionary(pa.int8(), pa.string()), "text", WORDS


def cell(x: object) -> str:
    text = x.isoformat() if isinstance(x, date) else str(x).replace('"', '""')
    return "" if x is None else f'"{text}"'


class Reading(FileCase):
    def make_table(self, nulls: list[None]) -> tuple[Any, str]:
        """Also writes it as t.csv, and gives the statement that declares that."""
        dice, arrays, cells, columns = random.Random(1), {}, [], []
        for name, kind, declared, values in typed_values():
            chosen = dice.choices(values + nulls, k=ROWS)
            arrays[name] = pa.array(chosen, kind)
            cells.append([name, *map(cell, chosen)])
            columns.append(f"{name} {declared}")
        self.write("t.csv", "".join(",".join(row) + "\n" for row in zip(*cells, strict=True)))
        return pa.table(arrays), f"create table t ({', '.join(columns)}) from 't.csv';"

    def written(self, table: Any) -> Iterator[str]:  # noqa: ANN401
        for codec in ("snappy", "zstd", "gzip", "lz4", "none"):
            pq.write_table(table, f"{codec}.parquet", compression=codec, row_group_size=128)
        pq.write_table(table, "plain.parquet", use_dictionary=False, data_page_version="2.0")
        pq.write_table(table, "int96.parquet", use_deprecated_int96_timestamps=True)
        write_ipc(table, "file.arrow", 77)
        write_ipc(table, "zstd.feather", compression="zstd")
        write_ipc(table, "stream.arrows", 77, compression="lz4")
        frame = pl.from_arrow(table)
        frame.write_parquet("polars.parquet")
        frame.write_ipc("polars.arrow")
        frame.write_ipc_stream("polars.arrows")
        duckdb.from_arrow(table).write_parquet("duckdb.parquet")
        return (p.name for p in sorted(self.folder.iterdir()) if p.suffix != ".csv")

    def test_every_type_from_every_writer(self) -> None:
        for nulls in ([], [None]):
            table, declaration = self.make_table(nulls)
            query = "select * from t; select coded, count(*), sum(i16), max(zns) from t group by 1 "
            query += "order by 1; select count(*) from t where flag and string_view = large_string"
            wanted = self.output(declaration + query)
            for name in self.written(table):
                with self.subTest(name, nulls=nulls):
                    self.assertEqual(self.output(query, f"t={name}"), wanted)

    def test_rarer_types(self) -> None:
        table = pa.table(
            {
                "half": pa.array([1.5, None]).cast(pa.float16()),
                "wide": pa.array([Decimal("-1.5"), Decimal(10) ** 50], pa.decimal256(60, 1)),
                "day": pa.array([date(2024, 1, 2), None], pa.date64()),
                "nano": pa.array([1, None], pa.timestamp("ns")),
                "none": pa.nulls(2),
                "nan": [float("nan"), 1.0],
                "number": pa.array([7, 7]).dictionary_encode(),
                "json": pa.array(["[1]", "{}"], pa.json_()),
            }
        )
        pq.write_table(table, "t.parquet")
        write_ipc(table, "t.arrow")
        for name in ("t.parquet", "t.arrow"):
            self.assertEqual(
                self.output("select * from t", name).splitlines()[1:],
                [
                    "1.5,-1.5,2024-01-02T00:00:00,1970-01-01T00:00:00.000000001,,,7,[1]",
                    ",1e+50,,,,1,7,{}",
                ],
            )

    def test_int96_reaches_far(self) -> None:
        table = pa.table({"x": [datetime(9999, 12, 31)]})
        pq.write_table(table, "t.parquet", use_deprecated_int96_timestamps=True)
        self.assertEqual(self.output("select x from t", "t.parquet"), "x\n9999-12-31T00:00:00\n")

    def test_a_value_that_does_not_fit_is_a_bad_row(self) -> None:
        pq.write_table(pa.table({"x": pa.array([1, 2**64 - 1], pa.uint64())}), "t.parquet")
        out, err = self.run_cql(3, "select x from t", "t.parquet")
        self.assertEqual(out, "x\n1\n")
        self.assertIn("too large for an integer", err)

    def test_structs_and_other_types(self) -> None:
        nested = [{"l": [1], "b": 1, "c": {"d": "x"}}, None, {"l": None, "b": None, "c": None}]
        pairs = pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int8()))
        table = pa.table({"m": pairs, "a": nested, "raw": [b"\xff"] * 3, "n": [1, 2, 3]})
        pq.write_table(table, "t.parquet")
        write_ipc(table, "t.arrow", 2)
        write_ipc(table, "t.arrows", 2)
        for name in ("t.parquet", "t.arrow", "t.arrows", "t=*.parquet"):
            out = self.output('select n, "a.c.d", "a.b" from t', name)
            self.assertEqual(out, "n,a.c.d,a.b\n1,x,1\n2,,\n3,,\n")
            self.assertEqual(self.output("select count(*) as n from t", name), "n\n3\n")
            for column, kind in (("m", "a map"), ("a.l", "a list"), ("raw", "binary")):
                err = self.error(f'select "{column}" from t', name)
                self.assertRegex(err, f'column "{column}" of .* is {kind}')

    def test_no_rows(self) -> None:
        for name in self.written(events(0)):
            self.assertEqual(self.output("select * from t", f"t={name}"), "ts,host,n\n", name)

    def test_windows_over_unsorted_times(self) -> None:
        order = sorted(range(40000), key=lambda n: n + random.Random(n).random() * 50)
        frame = pl.from_arrow(events(len(order)).take(order))
        frame.write_csv("t.csv")
        frame.write_parquet("t.parquet", row_group_size=9000)
        query = "select host, sum(n) from t [range 1 hour slide 10 minutes] group by host"
        wanted = self.output(query, "--lateness", "1m", "t.csv")
        for threads in ("1", "4"):
            out = self.output(query, "--lateness", "1m", "--threads", threads, "t.parquet")
            self.assertEqual(out, wanted)

    def test_columns_whose_groups_and_pages_differ(self) -> None:
        rows = range(90000)
        columns = {
            "few": [f"w{n // 20000}{n % 3}" if n >= 40000 and n % 11 else None for n in rows],
            "many": [f"word {n // 2 if n > 70000 else 0}" for n in rows],
            "gaps": [n if n % 1000 < 900 else None for n in rows],
            "small": pa.array([n % 100 or None for n in rows], pa.int32()),
            "never_null": pa.array(rows),
        }
        fields = pa.table(columns).schema
        table = pa.table(columns, fields.set(4, fields.field(4).with_nullable(False)))
        limits = {"data_page_size": 5000, "dictionary_pagesize_limit": 9000}
        pq.write_table(table, "a.parquet", row_group_size=40000, **limits)
        pl.from_arrow(table).write_parquet("b.parquet", row_group_size=40000)
        duckdb.from_arrow(table).write_parquet("c.parquet", row_group_size=40000)
        wanted = pl.from_arrow(table).write_csv()
        for name in "abc":
            self.assertTrue(self.output(f"select * from '{name}.parquet'") == wanted, name)

    def test_snappy_pages_of_every_kind(self) -> None:
        dice = random.Random(2)
        texts = [dice.randbytes(dice.choice([1, 3, 9, 40, 300])).hex() for _ in range(50)]
        texts = [dice.choice(texts) * dice.choice([1, 2, 30]) for _ in range(3000)]
        texts += ["a" * 200000, dice.randbytes(70000).hex()]
        pq.write_table(pa.table({"x": texts}), "t.parquet", use_dictionary=False)
        self.assertEqual(self.output("select x from t", "t.parquet").split()[1:], texts)


class Writing(FileCase):
    QUERY = """select n, n / 2.0 as half, n % 2 = 0 as even, nullif(host, 'h1') as host, ts, n,
                      null as nothing from t"""

    def test_three_readers_get_the_types(self) -> None:
        rows = 300000
        duckdb.sql(
            f"""select timestamp '{START}' + to_seconds(range) as ts, 'h' || range % 7 as host,
                       range as n from range({rows})"""
        ).write_parquet("t.parquet")
        self.output(
            f"copy ({self.QUERY}) to 'o.parquet'; copy ({self.QUERY}) to 'o.arrow'", "t.parquet"
        )
        table = pq.read_table("o.parquet", page_checksum_verification=True)
        types = ["int64", "double", "bool", "string", "timestamp[us]", "int64", "null"]
        self.assertEqual(list(map(str, table.schema.types)), types)
        second = (1, 0.5, False, None, START + timedelta(seconds=1), 1, None)
        self.assertEqual(pl.from_arrow(table).row(1), second)
        self.assertEqual(table["n_2"].to_pylist(), list(range(rows)))
        self.assertEqual(pq.read_metadata("o.parquet").num_row_groups, 2)
        self.assertEqual(pa.ipc.open_file("o.arrow").read_all(), table)
        for frame in (pl.read_parquet("o.parquet"), pl.read_ipc("o.arrow")):
            self.assertTrue(frame.equals(pl.from_arrow(table)))
        relation = duckdb.read_parquet("o.parquet")
        self.assertEqual(
            relation.types[:5], ["BIGINT", "DOUBLE", "BOOLEAN", "VARCHAR", "TIMESTAMP"]
        )
        self.assertEqual(relation.limit(2).fetchall()[1], second)

    def test_text_gets_types_and_a_zone(self) -> None:
        self.write("t.csv", "ts,x,word\n2024-07-01 12:00:00,1.5,a\n")
        query = "copy (select * from t) to 'o' with (format = 'parquet')"
        self.output(query, "--timezone", "Europe/London", "t.csv")
        table = pq.read_table("o")
        types = ["timestamp[us, tz=Europe/London]", "double", "string"]
        self.assertEqual(list(map(str, table.schema.types)), types)
        self.assertEqual(table["ts"][0].as_py(), datetime(2024, 7, 1, 11, tzinfo=UTC))

    def test_changes_and_no_rows(self) -> None:
        pq.write_table(events(2), "t.parquet")
        self.output("copy (select n from t [rows 1]) to 'o.parquet'", "t.parquet")
        self.assertEqual(pq.read_table("o.parquet")["_op"].to_pylist(), ["+", "-", "+"])
        for name, read in (("o.parquet", pl.read_parquet), ("o.arrow", pl.read_ipc)):
            self.output(f"copy (select * from t where n < 0) to '{name}'", "t.parquet")
            self.assertEqual(read(name).shape, (0, 3))

    def test_a_failure_leaves_the_old_file(self) -> None:
        self.write("t.csv", "n\n1\n2\n3,4\n")
        self.write("o.parquet", "old")
        self.error("copy (select n from t) to 'o.parquet'", "--strict", "t.csv")
        self.assertEqual(self.read("o.parquet"), "old")
        self.assertEqual(len(list(self.folder.iterdir())), 2)

    @unittest.skipUnless(Path("/dev/full").exists(), "there is no /dev/full")
    def test_a_full_disk(self) -> None:
        self.write("t.csv", "n\n1\n")
        for kind in ("parquet", "arrow"):
            err = self.error(
                f"copy (select n from t) to '/dev/full' with (format = {kind})", "t.csv"
            )
            self.assertIn("cannot write /dev/full: No space left on device", err)

    def test_what_cannot_be_is_refused(self) -> None:
        self.write("t.csv", "n\n1\n")
        for place, options, words in (
            ("'o.parquet'", ["--state", "s"], "cannot be resumed"),
            ("'o.parquet.gz'", [], "takes no"),
            ("program 'cat' with (format = arrow)", [], "only a file"),
        ):
            err = self.error(f"copy (select n from t) to {place}", *options, "t.csv")
            self.assertIn(words, err)
        self.assertEqual([p.name for p in self.folder.glob("*o.*")], [])


if __name__ == "__main__":
    main()
