"""Every Arrow type as an input, against the values that pyarrow reads from the same array."""

from arrow_python import Case  # isort: skip

import math
import random
import struct
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import cql
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from program import main

LONG = 20_000  # Rows enough for several slices.
TEXTS = [
    "",
    "a",
    "é",
    "twelve bytes",
    "thirteen byte",
    "日本語" * 9,
    "-",
    "NULL",
    "007",
    " x ",
    "\0",
]
TEXTS += ["x" * n for n in range(1, 40)] + ['a,"b"\n']
UNITS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
LONDON = ZoneInfo("Europe/London")


def shapes_of(array):
    """The same kind of array, laid out in each way that a reader can get wrong."""
    chance = random.Random(1)
    picks = [chance.randrange(len(array)) for _ in range(LONG)]
    is_view = array.type == pa.string_view()
    plain = array.cast(pa.string()) if is_view else array
    full = plain.take(picks)
    holes = plain.take([pick if chance.random() < 0.8 else None for pick in picks])
    if is_view:
        full, holes = full.cast(array.type), holes.cast(array.type)
    yield "short", array
    yield "long", full
    yield "holes", holes
    yield "sliced", full[3:-5]
    yield "sliced holes", holes[13:9001]
    yield "chunked", pa.chunked_array([holes[:0], holes[5:6], full[7:4200], holes[:0], holes[9:]])
    yield "all null", pa.nulls(70, array.type)
    yield "empty", array[:0]
    yield "no chunks", pa.chunked_array([], array.type)


def read(column, sql="select x from t", **options):
    result = pa.table(cql.query(sql, options=options, t=pa.table({"x": column})))
    result.validate(full=True)
    return result.column(0)


def without_nan(array):
    wide = array.cast(pa.float64())
    return pc.if_else(pc.is_nan(wide), None, wide)


def mapped(function, kind):
    return lambda a: pa.array([None if x is None else function(x) for x in a.to_pylist()], kind)


class Types(Case):
    def check(self, array, expect, **options):
        """`expect` is the type to cast to, or a function of the array."""
        for shape, column in shapes_of(array):
            with self.subTest(type=str(array.type), shape=shape):
                wanted = expect(column) if callable(expect) else column.cast(expect)
                wanted = (
                    wanted if isinstance(wanted, pa.ChunkedArray) else pa.chunked_array([wanted])
                )
                got = read(column, **options)
                self.assertEqual(got.type, wanted.type)
                if not got.equals(wanted):
                    pairs = zip(got.to_pylist(), wanted.to_pylist(), strict=True)
                    self.fail(next((pair for pair in pairs if pair[0] != pair[1]), "nanoseconds"))

    def test_integers(self):
        for bits in (8, 16, 32, 64):
            top = 2 ** (bits - 1)
            self.check(pa.array([-top, -1, 0, 1, top - 1], f"int{bits}"), pa.int64())
            self.check(pa.array([0, 1, min(2 * top, 2**63) - 1], f"uint{bits}"), pa.int64())

    def test_reals(self):
        odd = [0.0, -0.0, math.inf, -math.inf, math.nan]
        self.check(pa.array([*odd, 0.1, -1e308, 5e-324]), without_nan)
        self.check(pa.array([0.1, 2.5]), pa.float64())
        every_half = pa.array(np.arange(2**16, dtype=np.uint16).view(np.float16))
        self.check(every_half, without_nan)

    def test_a_float_is_read_as_it_prints(self):
        bits = np.random.default_rng(1).integers(0, 2**32, 5000, dtype=np.uint32)
        floats = pa.array(np.append(bits.view(np.float32), np.float32([0.1, 0, math.inf, 1e-45])))
        self.check(floats, lambda a: without_nan(a.cast(pa.string())))

    def test_decimals(self):
        chance = random.Random(2)
        for make, digits in [
            (pa.decimal32, 9),
            (pa.decimal64, 18),
            (pa.decimal128, 38),
            (pa.decimal256, 76),
        ]:
            sizes = [0, 10**digits - 1] + [chance.randrange(10**n) for n in range(digits)]
            numbers = sizes + [-n for n in sizes]
            for scale in (2, digits, -3):
                array = pa.array(numbers, make(digits, 0)).view(make(digits, scale))
                with self.subTest(type=str(array.type)):
                    self.assertEqual(
                        read(array).to_pylist(), [float(f"{n}e{-scale}") for n in numbers]
                    )
            small = pa.array([Decimal(n) / 100 for n in numbers if abs(n) < 1e9], make(digits, 2))
            self.check(small, lambda a: a.cast(pa.string()).cast(pa.float64()))
            whole = [n for n in [*numbers, -(2**63), 2**63 - 1] if abs(n) < 10**digits]
            whole = pa.array([n for n in whole if -(2**63) <= n < 2**63], make(digits, 0))
            self.check(whole, lambda a: a.cast(pa.string()).cast(pa.int64()))

    def test_booleans_and_nulls(self):
        self.check(pa.array([True, False, False]), pa.bool_())
        self.assertEqual(read(pa.nulls(LONG)[3:]).to_pylist(), [None] * (LONG - 3))

    def test_dates(self):
        days = [date(1, 1, 1), date(1969, 12, 31), date(2024, 2, 29), date(9999, 12, 31)]
        for kind in (pa.date32(), pa.date64()):
            self.check(pa.array(days, kind), pa.timestamp("us"))

    def test_timestamps(self):
        for unit, per_second in UNITS.items():
            counts = [0, 1, -1, 1_711_845_000 * per_second + 1, -2_000_000_000 * per_second]
            for zone in (None, "UTC", "Asia/Tokyo", "+05:30"):
                wanted = pa.timestamp("ns" if unit == "ns" else "us")
                self.check(pa.array(counts, pa.timestamp(unit, zone)), wanted)

    def test_timestamps_under_a_zone(self):
        for unit, per_second in UNITS.items():
            counts = [s * per_second + 1 for s in (0, 1_704_067_200, 1_719_792_000, -(10**9))]
            wanted = pa.timestamp("ns" if unit == "ns" else "us", "Europe/London")
            self.check(pa.array(counts, pa.timestamp(unit, "Asia/Tokyo")), wanted, timezone=LONDON)
            self.check(
                pa.array(counts, pa.timestamp(unit)),
                lambda a, to=wanted: pc.assume_timezone(a, "Europe/London").cast(to),
                timezone=LONDON,
            )
        midnight = datetime(2024, 7, 1, tzinfo=LONDON)
        self.assertEqual(read([midnight.date()], timezone=LONDON).to_pylist(), [midnight])

    def test_each_kind_of_time_can_be_the_clock(self):
        sql = "select count(*) from t [range 1 day slide 1 day]"
        noons = [datetime(2024, 7, day, 12) for day in (1, 1, 2)]
        kinds = [pa.timestamp(unit, zone) for unit in UNITS for zone in (None, "Asia/Tokyo")]
        for kind in [*kinds, pa.date32(), pa.date64()]:
            for zone in (None, LONDON):
                with self.subTest(type=str(kind), zone=zone):
                    table = pa.table({"ts": pa.array(noons).cast(kind)})
                    ends = [datetime(2024, 7, day, tzinfo=zone) for day in (2, 3)]
                    rows = list(cql.query(sql, options={"timezone": zone}, t=table))
                    self.assertEqual(rows, list(zip(ends, (2, 1), strict=True)))

    def test_text(self):
        for kind in (pa.string(), pa.large_string(), pa.string_view()):
            self.check(pa.array(TEXTS, kind), pa.string())
            self.check(pa.array([""], kind), pa.string())
            self.check(pa.array(["1", "22", "007"], kind), pa.string())

    def test_equal_texts_are_one_group(self):
        for kind in (pa.string(), pa.large_string(), pa.string_view()):
            for shape, column in shapes_of(pa.array(TEXTS, kind)):
                with self.subTest(type=str(kind), shape=shape):
                    counts = pc.value_counts(column.cast(pa.string())).to_pylist()
                    rows = cql.query(
                        "select x, count(*) from t group by x", t=pa.table({"x": column})
                    )
                    self.assertEqual(dict(rows), {c["values"]: c["counts"] for c in counts})

    def test_dictionaries(self):
        entries = [
            (pa.array(TEXTS), pa.string()),
            (pa.array(["unused", "a", None, "long enough to point at"])[1:], pa.string()),
            (pa.array(TEXTS, pa.large_string()), pa.string()),
            (pa.array(TEXTS, pa.string_view()), pa.string()),
            (pa.array([5, -7, None], pa.int16()), pa.int64()),
            (pa.array([0.5, 1e300]), pa.float64()),
            (pa.array([True, False]), pa.bool_()),
            (pa.array([1, 10**9], pa.timestamp("ms")), pa.timestamp("us")),
        ]
        widths = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
        for width, (values, kind) in [
            *((width, entries[0]) for width in widths),
            *(("int32", pair) for pair in entries[1:]),
        ]:
            array = pa.DictionaryArray.from_arrays(pa.array(range(len(values)), width), values)
            self.check(array, mapped(lambda x: x, kind))

    def test_chunks_may_have_dictionaries_of_their_own(self):
        parts = [pa.array(words).dictionary_encode() for words in (["a", "b"], ["b", "c", "b"])]
        self.assertEqual(read(pa.chunked_array(parts)).to_pylist(), list("abbcb"))
        wide = pa.DictionaryArray.from_arrays(pa.array([255, 128], "uint8"), list(range(256)))
        self.assertEqual(read(wide).to_pylist(), [255, 128])

    def test_structs(self):
        inner = [{"s": "a text that is not inline", "n": 1}, {"s": None, "n": 2}, None]
        array = pa.array([None, *({"a": i, "b": b} for i, b in enumerate(inner)), {"a": None}])
        for shape, column in shapes_of(array):
            with self.subTest(shape=shape):
                table = pa.table({"x": column})
                got, wanted = (
                    pa.table(cql.query("select * from t", t=table)),
                    table.flatten().flatten(),
                )
                self.assertEqual(got.to_pydict(), wanted.to_pydict())

    def test_what_lies_under_a_null_is_ignored(self):
        mask = pa.array([False, True, False])
        huge = pa.array([1, 2**64 - 1, 3], pa.uint64())
        column = pa.StructArray.from_arrays([huge], ["n"], mask=mask)
        self.assertEqual(read(column, 'select "x.n" from t').to_pylist(), [1, None, 3])
        bits, junk = pa.py_buffer(b"\x05"), pa.py_buffer(struct.pack("3i", 0, 10**9, 0))
        indices = pa.Array.from_buffers(pa.int32(), 3, [bits, junk])
        column = pa.DictionaryArray.from_arrays(indices, ["a"])
        self.assertEqual(read(column).to_pylist(), ["a", None, "a"])

    def test_a_value_that_does_not_fit_rejects_its_row(self):
        for column in [
            pa.array([1, 2**63, 3], pa.uint64()),
            pa.array([1, 2**63, 3], pa.decimal128(38, 0)),
            pa.array([1, 2**62, 3], pa.timestamp("s")),
        ]:
            with self.subTest(type=str(column.type)):
                with self.assertWarns(cql.Notice) as caught:
                    self.assertEqual(len(read(column)), 2)
                self.assertIn('column "x"', str(caught.warnings[0].message))
                with self.assertRaisesRegex(OSError, 'column "x"'):
                    read(column, strict=True)

    def test_another_type_is_an_error_only_if_it_is_used(self):
        others = [
            pa.array([[1], []]),
            pa.array([[1], []], pa.large_list(pa.int8())),
            pa.array([[1], []], pa.list_view(pa.int8())),
            pa.array([[1], [2]], pa.list_(pa.int8(), 1)),
            pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int8())),
            pa.array([b"a", b"b"]),
            pa.array([b"a", b"b"], pa.binary(1)),
            pa.array([b"a", b"b"], pa.binary_view()),
            pa.array([b"a", b"b"]).dictionary_encode(),
            pa.array([time(1), time(2)]),
            pa.array([timedelta(1), timedelta(2)]),
            pa.array([(1, 1, 1), (2, 2, 2)], pa.month_day_nano_interval()),
            pa.array([{}, {}], pa.struct([])),
            pa.UnionArray.from_sparse(pa.array([0, 0], pa.int8()), [pa.array([1, 2])]),
            pc.run_end_encode(pa.array([1, 1])),
        ]
        for column in others:
            with self.subTest(type=str(column.type)):
                table = pa.table({"odd": column, "n": [1, 2]})
                self.assertEqual(list(cql.query("select sum(n) from t", t=table)), [(3,)])
                self.assertEqual(list(cql.query("select count(*) from t", t=table)), [(2,)])
                for sql in ("select * from t", "select n from t where odd is null"):
                    with self.assertRaisesRegex(cql.Error, 'column "odd"'):
                        list(cql.query(sql, t=table))

    def test_a_pushed_table_is_read_alike(self):
        table = pa.table(
            {
                "x": pa.array([0.1, None, 2], pa.float32()),
                "S": pa.array(TEXTS[3:6], pa.string_view()),
                "unused": [[1], [2], [3]],
                "n": pa.array([1, 2, None], pa.uint8()),
                "at": pa.array([0, None, 1_719_792_000], pa.timestamp("s")),
            }
        )
        options = {"timezone": LONDON}
        with cql.connect(options) as db:
            db.execute("create table t (n integer, s text, x real, at timestamp)")
            db.push("t", table)
            wanted = cql.query("select n, s, x, at from t", options, t=table)
            self.assertEqual(db.execute("select * from t"), list(wanted))

    def test_the_tables_of_each_library(self):
        at = datetime(2024, 1, 2, 3, 4, 5, 6, timezone.utc)
        table = pa.table({"n": [1, None], "s": ["a long text, not inline", None], "at": [at, at]})
        wanted = [
            (*row, at.replace(tzinfo=None)) for row in [(1, table["s"][0].as_py()), (None, None)]
        ]
        frame = pl.from_arrow(table)
        for source in [
            table.to_batches()[0],
            table.to_reader(),
            table.to_pandas(),
            table.to_pandas(types_mapper=pd.ArrowDtype),
            table.to_pandas(strings_to_categorical=True).set_index("at"),
            frame,
            frame.cast({"s": pl.Categorical}),
            duckdb.from_arrow(table),
        ]:
            with self.subTest(source=type(source)):
                self.assertEqual(list(cql.query("select n, s, at from t", t=source)), wanted)

    def test_two_relations_of_one_duckdb_connection(self):
        a, b = (duckdb.sql(f"select range as n from range({n})") for n in (2_500_000, 3))
        sql = "select count(*) from (select n from a union all select n from b)"
        self.assertEqual(list(cql.query(sql, a=a, b=b)), [(2_500_003,)])


main()
