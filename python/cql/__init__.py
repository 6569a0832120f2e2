"""Continuous SQL over data frames, files and live streams.

    result = cql.query("select ticker, max(price) from trades group by ticker", trades=frame)

`query` runs a script; `connect` gives a handle whose queries stand while rows are pushed."""

from ._connection import Connection, Query, connect
from ._handle import Notice
from ._native import VERSION as __version__
from ._native import Error
from ._result import Result, Rows
from ._running import query

__all__ = [
    "Connection",
    "Error",
    "Notice",
    "Query",
    "Result",
    "Rows",
    "__version__",
    "connect",
    "query",
]
