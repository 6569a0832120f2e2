"""Python's values, from a result's tables and into pushed rows."""

import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from itertools import chain
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

from ._native import Error, Table

Fields: TypeAlias = tuple[tuple[str, str], ...]  # Each column's name and Arrow format.
Row: TypeAlias = tuple[Any, ...]
Plain: TypeAlias = int | float | str | None

PLAIN_TYPES = frozenset({type(None), bool, int, float, str})
ROWS_AT_ONCE = 2048  # Few enough that their objects stay in the cache.
EPOCH = datetime(1970, 1, 1)
MICROSECOND = timedelta(microseconds=1)


def distinct(fields: Fields) -> Fields:
    """Polars takes no two columns of one name, so a second `a` is `a_2`, as in an input."""
    given, named = {name for name, _ in fields}, dict[str, str]()
    for name, arrow_format in fields:
        free, number = name, 1
        while free in named or (number > 1 and free in given):
            number += 1
            free = f"{name}_{number}"
        named[free] = arrow_format
    return tuple(named.items())


def zone_named(name: str) -> tzinfo:
    return timezone.utc if name == "UTC" else ZoneInfo(name)


def datetimes(counts: list[Any], arrow_format: str) -> list[datetime | None]:
    """A datetime has no room for nanoseconds, so they are dropped."""
    unit, _, zone_name = arrow_format.partition(":")
    if unit == "tsn":
        counts = [n and n // 1000 for n in counts]
    if not zone_name:
        return [None if n is None else EPOCH + MICROSECOND * n for n in counts]
    zone, epoch = zone_named(zone_name), EPOCH.replace(tzinfo=timezone.utc)
    return [None if n is None else (epoch + MICROSECOND * n).astimezone(zone) for n in counts]


def some_rows(table: Table, fields: Fields, first: int, most: int) -> Iterator[Row]:
    columns: list[list[Any]] = []
    for index, (_, arrow_format) in enumerate(fields):
        values = table.values(index, arrow_format, first, most)
        columns.append(datetimes(values, arrow_format) if arrow_format[0] == "t" else values)
    return zip(*columns, strict=True)


def rows_of(tables: Iterable[Table], fields: Fields) -> Iterator[Row]:
    return chain.from_iterable(
        some_rows(table, fields, first, ROWS_AT_ONCE)
        for table in tables
        for first in range(0, len(table), ROWS_AT_ONCE)
    )


def plain(value: object) -> Plain:
    """A time goes as text, so that one with no zone is read in the handle's zone."""
    if value is None or isinstance(value, int | float | str):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):  # These are pandas's.
        return None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return None if value.is_nan() else format(value, "f")
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    kind = getattr(getattr(value, "dtype", None), "kind", None)  # These are NumPy's.
    if kind == "M":
        return None if str(value) == "NaT" else str(value)
    if kind == "b":
        return bool(value)
    raise TypeError(f"cql has no type for a {type(value).__name__}")


def in_order(row: object, name: str, columns: Sequence[str]) -> Sequence[object]:
    if isinstance(row, Mapping):
        folded = {str(key).lower(): value for key, value in row.items()}
        if missing := [column for column in columns if column.lower() not in folded]:
            raise Error(f'a row has no key "{missing[0]}", which "{name}" declares')
        return [folded[column.lower()] for column in columns]
    if isinstance(row, str | bytes) or not isinstance(row, Iterable):
        raise TypeError(f"a row must be a tuple or a dict, not a {type(row).__name__}")
    values = tuple(row)
    if len(values) != len(columns):
        raise Error(f'a row has {len(values)} values, and "{name}" has {len(columns)} columns')
    return values


def cells_of(rows: Iterable[object], name: str, columns: Sequence[str]) -> tuple[Plain, ...]:
    """The values of one row after another."""
    cells: list[Any] = []
    for row in rows:
        fits = type(row) is tuple and len(row) == len(columns)
        cells += row if fits else in_order(row, name, columns)  # type: ignore[arg-type]
    return tuple([cell if type(cell) in PLAIN_TYPES else plain(cell) for cell in cells])
