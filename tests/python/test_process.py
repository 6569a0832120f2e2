"""What concerns the whole interpreter: Ctrl-C, threads, other libraries, and exiting."""

from arrow_python import Case  # isort: skip

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import cql
import numpy as np
import pyarrow as pa
from program import PATIENCE, main

PRELUDE = """
import itertools, threading, time, warnings
import cql, numpy, polars, pyarrow as pa
warnings.simplefilter("ignore", cql.Notice)
def live(path="t.csv", sql="select n from t"):
    return cql.query(sql, {"follow": True}, t=path)
def endless():
    batches = (pa.record_batch({"n": numpy.arange(50_000)}) for _ in itertools.count())
    return pa.RecordBatchReader.from_batches(pa.schema({"n": pa.int64()}), batches)
def busy():
    return cql.query("select sum(n % 7) from t", t=endless())
def connect():
    return cql.connect({"follow": True})
"""
ENDLESS_CALLS = [
    "list(live())",
    "list(busy())",
    "repr(busy())",
    "live().to_pandas()",
    "pa.table(live())",
    "pa.table(busy())",
    "polars.DataFrame(live())",
    "polars.DataFrame(busy())",
    "list(cql.query('select * from r', r=busy()))",
    "live('empty.csv')",
    "live('none*.csv')",
    "live(sql=\"copy (select n from t) to 'out.csv'\")",
    "connect().execute('select n from t', t='t.csv')",
    "connect().register('select n from t', t='empty.csv')",
    "connect().register('select n from t where n < 0', t='t.csv').take(wait=1e6)",
]


class Process(Case):
    def setUp(self):
        super().setUp()
        self.write("t.csv", "n\n1\n")
        self.write("empty.csv", "")

    def test_ctrl_c(self):
        code = "import pandas, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        for call in ENDLESS_CALLS:
            code += f"try:\n print('in')\n {call}\nexcept KeyboardInterrupt:\n print('out')\n"
        process = self.start_python(PRELUDE + code + "print(*cql.query('select 1'))")
        for call in ENDLESS_CALLS:
            self.assertEqual(process.stdout.readline(), "in\n", call)
            time.sleep(0.15)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.stdout.readline() or process.stderr.read(), "out\n", call)
        self.assertEqual(self.finish(process), ("(1,)\n", ""))

    def test_an_interrupted_result_does_not_seem_whole(self):
        code = """
import signal
signal.signal(signal.SIGALRM, signal.default_int_handler)
result = live()
reader = pa.RecordBatchReader.from_stream(result)
for read in (reader.read_all, reader.read_all, result.to_pandas):
    signal.setitimer(signal.ITIMER_REAL, 0.1 * (read == reader.read_all))
    try:
        read()
    except BaseException as error:
        print(type(error).__name__)"""
        self.assertEqual(self.run_python(PRELUDE + code), "KeyboardInterrupt\nOSError\nError\n")

    def test_another_thread_can_close(self):
        result = cql.query("select n from t", {"follow": True}, t=self.folder / "t.csv")
        db = cql.connect({"follow": True})
        copy = f"copy (select n from t) to '{self.folder}/out.csv'"
        with ThreadPoolExecutor() as pool:
            calls = [
                pool.submit(list, result),
                pool.submit(db.execute, copy, t=self.folder / "t.csv"),
            ]
            self.wait_for(lambda: self.read("out.csv"))
            self.assertIn("live", repr(result))
            result.close()
            db.close()
            for call in calls:
                self.assertIsInstance(call.exception(PATIENCE), cql.Error)

    def test_workers_may_release_what_python_owns(self):
        def total(limit):
            batches = (pa.record_batch({"n": np.ones(9000, np.int64)}) for _ in range(100))
            source = pa.RecordBatchReader.from_batches(pa.schema({"n": pa.int64()}), batches)
            result = cql.query("select n + 1 from t where n > 0", {"threads": 4}, t=source)
            return len(pa.table(result)) if limit else next(iter(result))[0]

        with ThreadPoolExecutor(3) as pool:
            self.assertEqual(list(pool.map(total, [0, 1] * 10)), [2, 900_000] * 10)

    def test_exiting_with_work_undone(self):
        code = """
import duckdb
result = cql.query("select n + 1 from t", {"threads": 4}, t=endless())
rows, reader = iter(result), pa.RecordBatchReader.from_stream(result)
next(rows), reader.read_next_batch()
ring = [live().__arrow_c_stream__(), connect().register("select n from t", t="t.csv")]
ring.append(ring)
duckdb.sql("select * from result limit 1").fetchall()
for call in (
    lambda: list(live()),
    lambda: list(busy()),
    lambda: live("empty.csv"),
    lambda: ring[1].take(wait=1e6) and ring[1].take(wait=1e6),
    lambda: connect().execute("select sum(n % 7) from t", t=endless()),
):
    threading.Thread(target=call, daemon=True).start()
time.sleep(0.2)"""
        self.run_python(PRELUDE + code)

    def test_a_thread_cannot_start_a_query_once_python_is_exiting(self):
        """Its input's C++ code would abort the process, if Python ended the thread in there."""
        code = """
thread = threading.Thread(target=lambda: exiting.wait() and list(busy()), daemon=True)
thread.start()"""
        last = """
import atexit, threading
exiting = threading.Event()
atexit.register(lambda: exiting.set() or thread.join(60) or print(thread.is_alive()))"""
        self.assertEqual(self.run_python(last + PRELUDE + code), "False\n")

    def test_other_libraries_before_and_after(self):
        others = "import sqlite3, pandas, pyarrow, polars, duckdb"
        work = """cql.query("copy (select count(*) as n from t) to 'x.db'", t="t.csv")
print(*cql.query("select n, upper('é') from 'x.db'", {"timezone": "Asia/Tokyo"}))
print(*(db.execute("select 1").fetchall() for db in (duckdb, sqlite3.connect(":memory:"))))"""
        for imports in (f"{others}, cql", f"import cql; {others}"):
            (self.folder / "x.db").unlink(missing_ok=True)
            self.assertEqual(self.run_python(f"{imports}\n{work}"), "(1, 'É')\n[(1,)] [(1,)]\n")


main()
