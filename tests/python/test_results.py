"""cql.query: its inputs and options, and each way to use a result."""

from arrow_python import BUILD, Case  # isort: skip

import gc
import unittest
import warnings
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import cql
import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from program import EXAMPLES, main

NUMBERS = pa.table({"n": range(200_000)})
LATE = pa.table({"ts": [datetime(2024, 1, 1, 0, 0, s) for s in (1, 9, 5)], "n": [1, 2, 3]})
SUMS = "select sum(n) from t [range 1 minute slide 1 minute]"
READERS = {
    "list": lambda result: len(list(result)),
    "pyarrow": lambda result: len(pa.table(result)),
    "polars": lambda result: len(pl.DataFrame(result)),
    "pandas": lambda result: len(result.to_pandas()),
    "duckdb": lambda result: len(duckdb.sql("select * from result").fetchall()),
    "cql": lambda result: next(iter(cql.query("select count(*) from r", r=result)))[0],
}


def endless(table):
    def batches():
        while True:
            yield from table.to_batches()

    return pa.RecordBatchReader.from_batches(table.schema, batches())


class Results(Case):
    def test_python_values(self):
        sql = "select 1 as i, 0.5 as r, 'é' as s, true as b, null as z, "
        result = cql.query(sql + "timestamp '1969-12-31 23:59:59.5' as t")
        wanted = (1, 0.5, "é", True, None, datetime(1969, 12, 31, 23, 59, 59, 500000))
        self.assertEqual(repr(list(result)), repr([wanted]))
        self.assertEqual(result.columns, list("irsbzt"))
        self.assertEqual(tuple(pa.table(result).to_pylist()[0].values()), wanted)
        self.assertEqual(pl.DataFrame(result).rows(), [wanted])

    def test_times_have_the_zone_that_is_set(self):
        table = pa.table(
            {"at": pa.array([1_719_792_000_000_001_999, None], pa.timestamp("ns", "UTC"))}
        )
        instant = datetime(2024, 7, 1, 0, 0, 0, 1, timezone.utc)
        for zone, hours in [
            (ZoneInfo("Asia/Tokyo"), 9),
            (timezone.utc, 0),
            ("America/St_Johns", -2.5),
        ]:
            with self.subTest(zone=zone):
                result = cql.query("select at from t", {"timezone": zone}, t=table)
                self.assertEqual(list(result), [(instant,), (None,)])
                self.assertEqual(next(iter(result))[0].utcoffset(), timedelta(hours=hours))
                self.assertEqual(result.to_pandas()["at"][0].utcoffset(), timedelta(hours=hours))

    def test_the_local_zone(self):
        code = """
            import os, cql, pyarrow
            os.environ["TZ"] = "Asia/Tokyo"
            result = cql.query("select timestamp '2024-07-01 12:00:00'", {"timezone": "local"})
            print(*next(iter(result)), pyarrow.table(result)[0][0].as_py())"""
        self.assertEqual(
            self.run_python(code), "2024-07-01 12:00:00+09:00 2024-07-01 12:00:00+09:00\n"
        )

    def test_columns_have_distinct_names(self):
        result = cql.query("select 1 as a, 2 as a, 3 as a_2, 4 as a")
        self.assertEqual(result.columns, ["a", "a_3", "a_2", "a_4"])
        self.assertEqual(pl.DataFrame(result).rows(), [(1, 2, 3, 4)])

    def test_paths(self):
        self.write("a.csv", "n\n1\n")
        self.write("b.csv", "n\n2\n")
        for source, total in [(self.folder / "a.csv", 1), (f"{self.folder}/*.csv", 3)]:
            self.assertEqual(list(cql.query("select sum(n) from t", t=source)), [(total,)])
        self.assertEqual(list(cql.query("select n from sql", sql=self.folder / "b.csv")), [(2,)])
        with self.assertRaisesRegex(cql.Error, "missing.csv"):
            cql.query("select * from t", t=self.folder / "missing.csv")
        with self.assertRaisesRegex(TypeError, '"t" is a list'):
            cql.query("select * from t", t=[1])

    def test_a_frame_gives_what_its_file_does(self):
        sql = "select ticker, max(price) from t [range 1 minute slide 1 minute] group by ticker"
        path = EXAMPLES / "trades.csv"
        frame = pl.read_csv(path, try_parse_dates=True)
        self.assertEqual(list(cql.query(sql, t=frame)), list(cql.query(sql, t=path)))

    @unittest.skipUnless((BUILD / "cql-parquet.so").exists(), "no Parquet module; `make parquet`")
    def test_parquet(self):
        pq.write_table(NUMBERS, self.folder / "in.parquet")
        sql = f"copy (select n from t) to '{self.folder}/out.parquet'"
        cql.query(sql, t=self.folder / "in.parquet")
        self.assertEqual(pq.read_table(self.folder / "out.parquet"), NUMBERS)

    def test_options(self):
        for lateness in ("5s", timedelta(seconds=5), 5, 4.5):
            self.assertEqual(list(cql.query(SUMS, {"lateness": lateness}, t=LATE))[0][1], 6)
        self.write("t.csv", "1;x\n2;y\n3;z\n")
        options = {"columns": ["n", "s"], "null": ["x", "y"], "delimiter": ";", "strict": True}
        options |= {"input_format": "csv", "follow": False, "threads": 1, "multiline": None}
        self.assertEqual(
            list(cql.query("select count(s) from t", options, t=self.folder / "t.csv")), [(1,)]
        )
        since = {"since": datetime(2024, 1, 1, 0, 0, 2), "lateness": "9s"}
        self.assertEqual(list(cql.query(SUMS, since, t=LATE))[0][1], 5)
        cql.query("select 1", {"kafka.client.id": "x", "kafka": ["a=1", "b=2"]})
        with self.assertRaisesRegex(cql.Error, "latenes"):
            cql.query("select 1", {"latenes": 1})

    def test_an_error_has_its_caret(self):
        with self.assertRaises(cql.Error) as caught:
            cql.query("select nn from t", t=NUMBERS)
        self.assertRegex(str(caught.exception), r"select nn from t\n *\^")

    def test_scripts(self):
        result = cql.query(f"copy (select n from t limit 2) to '{self.folder}/out.csv'", t=NUMBERS)
        self.assertEqual(
            (self.read("out.csv"), result.columns, list(result)), ("n\n0\n1\n", [], [])
        )
        self.assertEqual(repr(result), "(0 rows)")
        self.assertEqual(list(cql.query("create view v as select 2 as n; select n from v")), [(2,)])
        self.assertEqual(cql.query("explain select n from t", t=NUMBERS).columns, ["text"])

    def test_every_use_gets_every_row(self):
        result = cql.query("select n from t", t=NUMBERS.to_reader())
        self.assertEqual(next(iter(result)), (0,))
        self.assertIn("19\n", repr(result))
        for name, count in READERS.items():
            with self.subTest(name):
                self.assertEqual(count(result), len(NUMBERS))
        self.assertTrue(all(a == b for a, b in zip(result, result, strict=True)))
        joined = duckdb.sql("select count(*) from result a join result b using (n)").fetchall()
        self.assertEqual(joined, [(len(NUMBERS),)])
        self.assertTrue(repr(result).endswith("(first 20 of 200,000 rows)"))

    def test_an_empty_result_has_its_columns(self):
        result = cql.query("select n from t where n < 0", t=NUMBERS)
        self.assertEqual([count(result) for count in READERS.values()], [0] * len(READERS))
        self.assertEqual(pa.table(result).schema, NUMBERS.schema)

    def test_a_large_result_is_read_once(self):
        result = cql.query("select n from t limit 12000000", t=endless(NUMBERS))
        repr(result)
        self.assertEqual(duckdb.sql("select count(n) from result").fetchall(), [(12_000_000,)])
        for name, count in READERS.items():
            with self.subTest(name), self.assertRaisesRegex(Exception, "was not kept"):
                count(result)
        self.assertIn("first 20 of 12,000,000 rows", repr(result))

    def test_memory_is_bounded(self):
        code = """
            import itertools, resource, cql, pyarrow as pa
            batch = pa.record_batch({"n": range(100_000)})
            def peak(count):
                batches = itertools.repeat(batch, count)
                source = pa.RecordBatchReader.from_batches(batch.schema, batches)
                for _ in pa.RecordBatchReader.from_stream(cql.query("select n from t", t=source)):
                    pass
                return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
            print(-peak(100) + peak(1000))"""
        self.assertLess(int(self.run_python(code)), 100)

    def test_an_error_on_the_way_reaches_every_reader(self):
        sql = "select n * 9223372036854775 * (n // 150000) from t"
        for name, count in READERS.items():
            result = cql.query(sql, t=NUMBERS)
            kind = cql.Error if name in ("list", "pandas", "cql") else Exception
            for _ in range(2):
                with self.subTest(name), self.assertRaisesRegex(kind, "overflow"):
                    count(result)

    def test_an_input_that_fails(self):
        def batches():
            yield from NUMBERS.to_batches()
            raise ValueError("no more")

        source = pa.RecordBatchReader.from_batches(NUMBERS.schema, batches())
        with self.assertRaisesRegex(cql.Error, "cannot read t: .*no more"):
            list(cql.query("select sum(n) from t", t=source))

    def test_a_closed_result_does_not_seem_whole(self):
        with cql.query("select n from t", t=endless(NUMBERS)) as result:
            next(iter(result))
        with self.assertRaisesRegex(cql.Error, "closed"):
            list(result)

    def test_notices_are_warnings(self):
        for name, count in READERS.items():
            with self.subTest(name), warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                self.assertEqual(count(cql.query(SUMS, t=LATE)), 1)
                notices = [w for w in caught if w.category is cql.Notice]
                self.assertIn("late", str(notices[0].message))
                if name == "list":
                    self.assertEqual(notices[0].filename, __file__)
        with self.assertRaises(cql.Notice):
            list(cql.query(SUMS, t=LATE))

    def test_display(self):
        table = pa.table({"<b>": ["<script>&\n\x1b", None], "n": [1, 200]})
        result = cql.query("select * from t", t=table)
        text = "<b>                n\n---------------  ---\n<script>&\\n\\x1b    1\n"
        self.assertEqual(repr(result), text + "NULL             200\n(2 rows)")
        self.assertNotRegex(result._repr_html_(), "<b>|<script")
        self.assertIn("&lt;script&gt;&amp;", result._repr_html_())

    def test_a_followed_file(self):
        self.write("t.csv", "n\n1\n")
        with cql.query("select n from t", {"follow": True}, t=self.folder / "t.csv") as result:
            self.assertIn("so far; live", result._repr_html_())
            rows, batches = iter(result), pa.RecordBatchReader.from_stream(result)
            for n in (1, 2, 3):
                self.assertEqual(next(rows), (n,))
                self.assertEqual(batches.read_next_batch().to_pylist(), [{"n": n}])
                self.write("t.csv", f"{n + 1}\n", "a")
            with self.assertRaisesRegex(cql.Error, "live query"):
                cql.query("select * from r", r=result)

    def test_tables_outlast_all_else(self):
        before = pa.total_allocated_bytes()
        result = cql.query("select s from t", t=pa.table({"s": ["a text, not inline"] * 99_000}))
        unread, reader = result.__arrow_c_stream__(), pa.RecordBatchReader.from_stream(result)
        del result
        column = reader.read_all()["s"]
        del reader, unread
        gc.collect()
        self.assertEqual(column.unique().to_pylist(), ["a text, not inline"])
        del column
        self.assertEqual(pa.total_allocated_bytes(), before)


main()
