"""Opening a handle, and giving it Python's options and inputs."""

import os
import sys
import warnings
from collections.abc import Mapping
from datetime import date, timedelta
from types import FrameType
from typing import Protocol, TypeAlias

from ._native import Error, Handle
from ._result import Result

# How long the library is left alone, before Python's signals and other threads get their turn.
TURN_MILLISECONDS = 50


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


Input: TypeAlias = str | os.PathLike[str] | ArrowStream
Options: TypeAlias = Mapping[str, object]


class Notice(UserWarning):
    """What the cql program would print on stderr, such as a rejected or late row."""

    __module__ = "cql"


def warn(text: str) -> None:
    """Blames the first caller outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(text.removeprefix("warning: "), Notice, stacklevel=level)


def spell(value: object) -> str:
    """An option's value, as on the command line."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)}us"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, list | tuple):
        return ",".join(map(spell, value))
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def settings_of(name: str, value: object) -> list[tuple[str, str]]:
    """The options and texts that cql_set is to be given."""
    if value is None:
        return []
    if name.startswith("kafka."):
        text = str(value).lower() if isinstance(value, bool) else spell(value)
        return [("kafka", f"{name.removeprefix('kafka.')}={text}")]
    if name in ("null", "kafka") and isinstance(value, list | tuple):
        return [(name, spell(one)) for one in value]
    return [(name.replace("_", "-"), spell(value))]


def open_handle(options: Options | None) -> Handle:
    handle = Handle(warn)
    for name, value in {"threads": "all", **(options or {}), "batches": True}.items():
        for option, text in settings_of(name, value):
            handle.set(option, os.fsencode(text))
    return handle


def capsule_of(name: str, table: ArrowStream) -> object:
    if isinstance(table, Result) and table.is_live:
        raise Error(
            f'"{name}" is the result of a live query, and a table must be finished input\n'
            "Put that query into this one, as a subquery or a view."
        )
    return table.__arrow_c_stream__()


def bind(handle: Handle, inputs: Mapping[str, Input]) -> None:
    for name, source in inputs.items():
        if isinstance(source, str | os.PathLike):
            handle.bind(name, os.fsencode(os.path.expanduser(source)))
        elif hasattr(source, "__arrow_c_stream__"):
            handle.bind_arrow(name, capsule_of(name, source))
        else:
            raise TypeError(
                f'the input "{name}" is a {type(source).__name__}, '
                "which is not a path and has no __arrow_c_stream__"
            )
