"""A result whose query runs as it is read, on a handle of its own.

The query runs once. Its latest tables are kept, so a result of ordinary size can be read any
number of times, and a large one takes bounded memory. A reader gets every row or an error. Running
it again instead would repeat its `copy` statements, and find a one-shot input empty."""

import atexit
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterator

from ._display import SHOWN_ROWS, Preview
from ._handle import TURN_MILLISECONDS, Input, Options, bind, open_handle
from ._native import Error, Handle, Table, export_stop
from ._result import Result, count_rows
from ._values import Row, some_rows

KEPT_BYTES = 64 << 20
LIVE_PREVIEW_SECONDS = 0.2

unfinished: "weakref.WeakSet[Running]" = weakref.WeakSet()
exiting = threading.Event()


class Running(Result):
    def __init__(self, handle: Handle, sql: str) -> None:
        super().__init__(*handle.query(sql))
        self._handle = handle
        self._lock = threading.RLock()
        self._kept: deque[Table] = deque()
        self._kept_bytes = 0
        self._dropped = 0  # How many tables came before those.
        self._head: list[Table] = []  # The first tables, for showing.
        self._count = 0  # Of the rows so far.
        self._ended = False
        self._failure: str | None = None  # Why it ended early.
        self._is_closing = False
        unfinished.add(self)

    def _keep(self, table: Table) -> None:
        if self._count < SHOWN_ROWS:
            self._head.append(table)
        self._count += len(table)
        while self._kept and self._kept_bytes > KEPT_BYTES:
            self._kept_bytes -= self._kept.popleft().size()
            self._dropped += 1
        self._kept.append(table)
        self._kept_bytes += table.size()

    def _end(self, failure: str | None) -> None:
        if not self._ended:
            self._failure, self._ended = failure, True
        self._handle.close()

    def _step(self) -> None:
        """Runs the query for a moment. After any exception a table may be lost, so that ends it."""
        try:
            fetched = None if self._is_closing else self._handle.fetch(TURN_MILLISECONDS)
            if isinstance(fetched, Table):
                self._keep(fetched)
            elif fetched is False:
                self._end(None)
        except BaseException as error:
            if not (self._is_closing and isinstance(error, Error)):
                self._end(str(error) or "the query was interrupted before its end; run it again")
                raise
        if self._is_closing:
            self._end("the result was closed before its end")

    def _table(self, index: int) -> Table | None:
        while True:
            with self._lock:
                if index < self._dropped:
                    raise Error(
                        f"the result has been read, and at over {KEPT_BYTES >> 20} MiB was not kept"
                        "\nRun the query again, or keep what you read, as in pyarrow.table(result)."
                    )
                if index < self._dropped + len(self._kept):
                    return self._kept[index - self._dropped]
                if self._failure and exiting.is_set() and threading.current_thread().daemon:
                    raise SystemExit  # It ends quietly, as it would have.
                if self._failure:
                    raise Error(self._failure)
                if self._ended:
                    return None
                self._step()
            time.sleep(0)  # A lock is not fair, and another reader may be waiting.

    def _tables(self) -> Iterator[Table]:
        return Reader(self)

    def _preview(self) -> Preview:
        deadline = time.monotonic() + LIVE_PREVIEW_SECONDS
        while not self._ended and self._count <= SHOWN_ROWS:
            if self.is_live and time.monotonic() > deadline:
                break
            if self._lock.acquire(timeout=LIVE_PREVIEW_SECONDS):
                try:
                    if not self._ended:
                        self._step()
                finally:
                    self._lock.release()
        rows: list[Row] = []
        for table in list(self._head):
            rows += some_rows(table, self._fields, 0, SHOWN_ROWS - len(rows))
        return Preview(self._fields, rows, self._note())

    def _note(self) -> str:
        if self._failure:
            return f"{count_rows(self._count)}, and then: {self._failure}"
        if self._ended:
            return count_rows(self._count)
        return f"{count_rows(self._count)} so far; live" if self.is_live else "the first rows"

    def close(self) -> None:
        self._is_closing = True
        self._handle.interrupt()
        with self._lock:
            self._end("the result was closed before its end")


class Reader(Iterator[Table]):
    """Not a generator, which would seem to have ended once it had raised an exception."""

    def __init__(self, result: Running) -> None:
        self._result = result
        self._index = 0

    def __next__(self) -> Table:
        table = self._result._table(self._index)
        if table is None:
            raise StopIteration
        self._index += 1
        return table


@atexit.register
def close_all() -> None:
    """Releasing an input's tables may need Python, and no other thread may use that later."""
    exiting.set()
    for result in list(unfinished):
        result.close()
    export_stop()


def query(sql: str, /, options: Options | None = None, **inputs: Input) -> Result:
    """Starts the statements, and gives the last result, which is produced as it is read.

    An input is a path, a glob or a URL, or anything that has `__arrow_c_stream__`. The options
    are those of the cql program, as in `{"lateness": "5s", "follow": True}`."""
    handle = open_handle(options)
    try:
        bind(handle, inputs)
        return Running(handle, sql)
    except BaseException:
        handle.close()
        raise
