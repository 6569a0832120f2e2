"""What can be done with a result. Every use of one starts at its first row."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar, overload

from ._display import SHOWN_ROWS, Preview, as_html, as_text
from ._native import Table, export_stream
from ._values import Fields, Row, distinct, rows_of

AnyResult = TypeVar("AnyResult", bound="Result")


def count_rows(count: int) -> str:
    shown = f"first {SHOWN_ROWS} of " if count > SHOWN_ROWS else ""
    return f"{shown}{count:,} row{'s' * (count != 1)}"


class Result(ABC):
    """A query's rows. Iterate over it for tuples, or give it to any library that reads Arrow."""

    __module__ = "cql"

    def __init__(self, fields: Fields, is_live: bool) -> None:
        self._fields = distinct(fields)
        self.is_live = is_live
        """Whether it waits for input, and so may never end."""

    @abstractmethod
    def _tables(self) -> Iterator[Table]:
        """All of them, or an error."""

    @abstractmethod
    def _preview(self) -> Preview: ...

    @abstractmethod
    def close(self) -> None:
        """Stops the query if it has not ended. Any thread may call this."""

    @property
    def columns(self) -> list[str]:
        return [name for name, _ in self._fields]

    def __iter__(self) -> Iterator[Row]:
        return rows_of(self._tables(), self._fields)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return export_stream(self._fields, self._tables())

    def to_pandas(self) -> Any:  # noqa: ANN401
        """All the rows, as a DataFrame. This needs pandas and pyarrow."""
        importlib.import_module("pandas")
        whole = Rows(self._fields, list(self._tables()))  # So that an error is cql's own.
        return importlib.import_module("pyarrow").table(whole).to_pandas()

    def __repr__(self) -> str:
        return as_text(self._preview())

    def _repr_html_(self) -> str:
        return as_html(self._preview())

    def __enter__(self: AnyResult) -> AnyResult:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Rows(Result):
    """A result that is all in memory. It also has a length, and compares and indexes as a list."""

    __module__ = "cql"

    def __init__(self, fields: Fields, tables: list[Table]) -> None:
        super().__init__(fields, is_live=False)
        self._all = tables

    def _tables(self) -> Iterator[Table]:
        return iter(self._all)

    def _preview(self) -> Preview:
        return Preview(self._fields, list(islice(self, SHOWN_ROWS)), count_rows(len(self)))

    def close(self) -> None:
        """There is no query to stop."""

    @cached_property
    def _list(self) -> list[Row]:
        return list(self)

    def __len__(self) -> int:
        return sum(map(len, self._all))

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        return self._list[index]

    def __eq__(self, other: object) -> bool:
        return self._list == list(other) if isinstance(other, list | Rows) else NotImplemented
