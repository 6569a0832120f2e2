"""A handle whose names last from call to call, and whose queries can stand.

Every call holds the connection's lock. Only one that runs statements may sleep with it."""

import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, timedelta
from typing import cast

from ._handle import TURN_MILLISECONDS, ArrowStream, Input, Options, bind, capsule_of, open_handle
from ._native import UNTIL_IDLE, Error, Handle, Table
from ._result import Rows
from ._values import Fields, cells_of, distinct, plain

TAKE_SECONDS = 0.005  # Between two looks at the input, during which other threads may push.


class Connection:
    """What `connect` gives. Any number of threads may share it."""

    __module__ = "cql"

    def __init__(self, options: Options | None = None) -> None:
        self._handle = open_handle(options)
        self._lock = threading.RLock()
        self._columns: dict[str, list[str]] = {}  # Of the names that have been pushed to.
        self._failures: dict[int, str] = {}  # Of the standing queries that have failed.

    @contextmanager
    def _call(self) -> Iterator[Handle]:
        """Notes which queries an exception has ended, so that they do not just fall silent."""
        with self._lock:
            before = self._handle.standing()
            try:
                yield self._handle
            except BaseException as error:
                for number in before - self._handle.standing():
                    self._failures[number] = str(error) or "the query was interrupted"
                raise

    def execute(self, sql: str, /, **inputs: Input) -> Rows:
        """Runs the statements to their end, and gives the last result. Inputs are as for `query`,
        and stay bound, though a table can be read by one call only."""
        with self._call() as handle:
            self._columns.clear()
            bind(handle, inputs)
            fields, _ = handle.query(sql)
            tables = []
            try:
                while (fetched := handle.fetch(TURN_MILLISECONDS)) is not False:
                    if isinstance(fetched, Table):
                        tables.append(fetched)
            finally:
                handle.drop_result()
            return Rows(fields, tables)

    def register(self, sql: str, /, **inputs: Input) -> "Query":
        """Runs statements of which one is a query. It stands if it reads a followed file, or a
        stream that was declared with no source."""
        events: list[Fields | Table | None] = []
        with self._call() as handle:
            self._columns.clear()
            bind(handle, inputs)
            before = handle.standing()
            try:
                handle.register(sql, events)
                numbers = handle.standing() - before
                if sum(isinstance(event, tuple) for event in events) > 1:
                    raise Error("register takes one query at a time")
            except BaseException:
                for number in handle.standing() - before:
                    handle.stop(number)
                raise
            return Query(self, numbers, events)

    def push(self, name: str, rows: ArrowStream | Iterable[object]) -> None:
        """Adds a table, or rows that are tuples or dicts, to a declared stream or table. If any
        value does not fit, no row is added."""
        if hasattr(rows, "__arrow_c_stream__"):
            capsule = capsule_of(name, cast(ArrowStream, rows))
            with self._call() as handle:
                return handle.push_arrow(name, capsule)
        if isinstance(rows, Mapping):
            raise TypeError("push takes a table or a list of rows, not a dict")
        rows = list(rows)
        with self._call() as handle:
            if name not in self._columns:
                handle.push(name, (), 0)  # This refuses a name that takes no rows.
                self._columns[name] = handle.describe(name)
            handle.push(name, cells_of(rows, name, self._columns[name]), len(rows))

    def advance(self, name: str, time: date | float | str) -> None:
        """Promises that no later row of the stream is earlier than `time`, which closes windows."""
        with self._call() as handle:
            handle.advance(name, plain(time))

    def end(self, name: str) -> None:
        """Ends the stream, so that its queries give their last rows."""
        with self._call() as handle:
            handle.end(name)

    def save(self) -> bytes:
        """The state of the standing queries. Rows that wait for `take` are not part of it."""
        with self._call() as handle:
            return handle.save()

    def restore(self, state: bytes) -> None:
        """Call this first; then declare the same names and register the same queries in order."""
        with self._call() as handle:
            handle.restore(bytes(state))

    def close(self) -> None:
        """Abandons the standing queries, and any call that another thread is making."""
        while not self._lock.acquire(timeout=TURN_MILLISECONDS / 1000):
            self._handle.interrupt()
        try:
            for number in self._handle.standing():
                self._failures[number] = "the connection is closed"
            self._handle.close()
        finally:
            self._lock.release()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Query:
    """What `register` gives. Its rows gather until they are taken."""

    __module__ = "cql"

    def __init__(
        self, owner: Connection, numbers: frozenset[int], events: list[Fields | Table | None]
    ) -> None:
        self._owner = owner
        self._numbers = numbers  # Of the standing queries, with those of `copy` statements.
        self._events = events
        self._fields = next((event for event in events if isinstance(event, tuple)), ())

    @property
    def columns(self) -> list[str]:
        return [name for name, _ in distinct(self._fields)]

    @property
    def is_standing(self) -> bool:
        """False once it has ended, though its last rows may still wait to be taken."""
        with self._owner._call() as handle:
            return bool(self._numbers & handle.standing())

    def _tables(self) -> list[Table]:
        return [event for event in self._events if isinstance(event, Table)]

    def _take_now(self) -> Rows:
        with self._owner._call() as handle:
            if self._numbers & handle.standing():
                handle.pump(UNTIL_IDLE)
            rows = Rows(self._fields, self._tables())
            failed = self._numbers & self._owner._failures.keys()
            if failed and not rows:
                raise Error(self._owner._failures[min(failed)])
            self._events.clear()
            return rows

    def take(self, wait: float | timedelta = 0) -> Rows:
        """The rows since the last call, once followed files have been read to their present end.
        If there are none, it waits up to `wait` seconds for some. After the last rows of a query
        that failed, it raises the error."""
        seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
        deadline = time.monotonic() + seconds
        while True:
            is_last = time.monotonic() >= deadline or not self.is_standing
            if (rows := self._take_now()) or is_last:
                return rows
            time.sleep(max(0, min(TAKE_SECONDS, deadline - time.monotonic())))

    def stop(self) -> None:
        """Ends its input, so that its last rows can be taken."""
        with self._owner._call() as handle:
            for number in sorted(self._numbers & handle.standing()):
                handle.stop(number)


def connect(options: Options | None = None) -> Connection:
    """A new connection. The options are as for `query`."""
    return Connection(options)
