"""cql.connect: pushed rows, standing queries, and saved state."""

from arrow_python import Case  # isort: skip

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import cql
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from program import PATIENCE, main

STREAM = "create stream s (ts timestamp, n integer)"
SUMS = "select sum(n) as total from s [range 1 minute slide 1 minute]"


def at(seconds):
    return datetime(2024, 7, 1) + timedelta(seconds=seconds)


class Connections(Case):
    def connect(self, **options):
        db = cql.connect(options)
        self.addCleanup(db.close)
        return db

    def test_take_gives_what_is_new(self):
        db = self.connect()
        db.execute(STREAM)
        sums = db.register(SUMS)
        self.assertEqual((sums.columns, sums.take()), (["_time", "total"], []))
        db.push("s", [(at(1), 1), [at(2), 2], {"N": 4, "ts": at(61), "other": 0}])
        self.assertEqual(sums.take(), [(at(60), 3)])
        self.assertFalse(sums.take())
        db.advance("s", at(120))
        db.push("s", pl.DataFrame({"n": [8], "ts": [at(130)]}))
        db.end("s")
        rows = sums.take()
        self.assertEqual((len(rows), rows[0], rows[-1]), (2, (at(120), 4), (at(180), 8)))
        self.assertEqual(pl.DataFrame(rows).to_dict()["total"].to_list(), [4, 8])
        self.assertEqual(pa.table(rows).column_names, sums.columns)
        self.assertEqual((sums.is_standing, sums.take(wait=PATIENCE)), (False, []))

    def test_values(self):
        zone = ZoneInfo("Asia/Tokyo")
        db = self.connect(timezone=zone)
        db.execute("create table t (at timestamp, n integer, x real, s text, b boolean)")
        local = at(0).replace(tzinfo=zone)
        db.push("t", [(at(0), np.int8(1), Decimal("0.5"), "é", np.True_)])
        db.push("t", iter([(local.astimezone(timezone.utc), 1.0, np.float32(0.5), "é", True)]))
        db.push(
            "t", [(time, "1", 0.5, "é", 1) for time in (date(2024, 7, 1), np.datetime64(at(0)))]
        )
        db.push("t", [(pd.NaT, pd.NA, float("nan"), None, None)])
        wanted = [(local, 1, 0.5, "é", True)] * 4 + [(None,) * 5]
        self.assertEqual(db.execute("select * from t"), wanted)

    def test_a_bad_push_adds_nothing(self):
        db = self.connect()
        db.execute("create table t (a integer, b integer)")
        for row, kind, words in [
            ((1,), cql.Error, "has 1 values"),
            ({"a": 1}, cql.Error, 'no key "b"'),
            ((1, "x"), cql.Error, 'cannot hold "x"'),
            ((1, 2**63), cql.Error, "too large"),
            ((1, b"x"), TypeError, "bytes"),
            (1, TypeError, "a row must be"),
        ]:
            with self.subTest(row), self.assertRaisesRegex(kind, words):
                db.push("t", [(1, 2), row])
        with self.assertRaisesRegex(cql.Error, '"u"'):
            db.push("u", [(1, 2)])
        self.assertEqual(db.execute("select count(*) from t"), [(0,)])

    def test_a_name_may_be_declared_anew(self):
        db = self.connect()
        for columns, row in [
            ("a integer", (1,)),
            ("a integer, _time timestamp, c text", (1, at(0), "x")),
        ]:
            db.execute(f"create or replace table t ({columns})")
            db.push("t", [row])
            self.assertEqual(db.execute("select a from t"), [(1,)])

    def test_inputs(self):
        db = self.connect()
        db.execute(
            "create table names as select * from f", f=pd.DataFrame({"n": [1], "name": ["one"]})
        )
        db.execute(STREAM)
        named = db.register("select name from s join names using (n)")
        db.push("s", [(at(0), 1), (at(1), 2)])
        self.assertEqual([row[-1] for row in named.take()], ["one"])
        with self.assertRaisesRegex(cql.Error, "already been read"):
            db.execute("select * from f")

    def test_save_and_restore(self):
        first, second = self.connect(), self.connect()
        first.execute(STREAM)
        first.register(SUMS)
        first.push("s", [(at(1), 1)])
        second.restore(first.save())
        second.execute(STREAM)
        sums = second.register(SUMS)
        second.push("s", [(at(2), 2)])
        sums.stop()
        self.assertEqual(sums.take(), [(at(60), 3)])
        with self.assertRaises(cql.Error):
            self.connect().restore(b"junk")

    def test_a_followed_file(self):
        self.write("t.csv", "n\n" + "1\n" * 900_000)
        query = self.connect(follow=True).register("select n from t", t=self.folder / "t.csv")
        self.assertEqual(len(query.take()), 900_000)
        for n in (2, 3):
            self.write("t.csv", f"{n}\n", "a")
            self.assertEqual(query.take(), [(n,)])
        self.assertEqual(query.take(wait=timedelta(milliseconds=20)), [])
        threading.Timer(0.05, self.write, ["t.csv", "4\n", "a"]).start()
        self.assertEqual(query.take(wait=PATIENCE), [(4,)])

    def test_a_query_that_fails_says_so(self):
        db = self.connect()
        db.execute(STREAM)
        bad, good = db.register("select n * n from s"), db.register("select n from s")
        db.push("s", [(at(0), 3)])
        with self.assertRaisesRegex(cql.Error, "overflow"):
            db.push("s", [(at(1), 2**40)])
        self.assertEqual((len(bad.take()), len(good.take())), (1, 2))
        with self.assertRaisesRegex(cql.Error, "overflow"):
            bad.take()

    def test_what_cannot_be_registered(self):
        db = self.connect()
        db.execute(STREAM)
        for sql in (f"{SUMS}; {SUMS}", f"explain {SUMS}", f"{SUMS}; select nothing from s"):
            with self.subTest(sql), self.assertRaises(cql.Error):
                db.register(sql)
        self.assertEqual(db.save(), self.connect().save())

    def test_a_late_row_is_a_warning(self):
        db = self.connect()
        db.execute(STREAM)
        db.register(SUMS)
        with self.assertWarnsRegex(cql.Notice, "late"):
            db.push("s", [(at(9), 1), (at(1), 1)])

    def test_threads_may_share_one(self):
        db = self.connect()
        db.execute("create stream s (n integer)")
        query = db.register("select n from s")

        def work(n):
            db.push("s", [(n,)] if n % 2 else pa.table({"n": [n]}))
            return [row[-1] for row in query.take()]

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(sorted(sum(pool.map(work, range(400)), [])), list(range(400)))

    def test_a_call_inside_a_call_is_refused(self):
        db = self.connect()
        schema = pa.schema({"n": pa.int64()})
        source = pa.RecordBatchReader.from_batches(schema, (db.save() for _ in range(1)))
        with self.assertRaisesRegex(cql.Error, "inside one of its calls"):
            db.execute("select * from t", t=source)

    def test_closing(self):
        with cql.connect() as db:
            db.execute(STREAM)
            query = db.register("select n from s")
            db.push("s", [(at(0), 1)])
        self.assertEqual(len(query.take()), 1)
        for call in (query.take, db.save, lambda: db.execute("select 1")):
            self.assertRaisesRegex(cql.Error, "closed", call)
        db.close()


main()
