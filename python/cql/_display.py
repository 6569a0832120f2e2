"""The first rows of a result, as text and as HTML."""

import html
from collections.abc import Sequence
from typing import NamedTuple

from ._values import Fields, Row

SHOWN_ROWS = 20
WIDEST_CELL = 60


class Preview(NamedTuple):
    fields: Fields
    rows: Sequence[Row]
    note: str  # How many rows there are, as far as is known.


def cell(value: object) -> str:
    text = "NULL" if value is None else str(value)
    if not text.isprintable():
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    return text if len(text) <= WIDEST_CELL else text[: WIDEST_CELL - 1] + "…"


def lines_of(preview: Preview) -> list[list[str]]:
    return [list(map(cell, row)) for row in ([name for name, _ in preview.fields], *preview.rows)]


def numeric(preview: Preview) -> list[bool]:
    return [arrow_format in ("l", "g") for _, arrow_format in preview.fields]


def as_text(preview: Preview) -> str:
    lines = lines_of(preview)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    sides = [">" if is_number else "<" for is_number in numeric(preview)]
    layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    shown = [layout.format(*line).rstrip() for line in lines if line]
    return "\n".join([*shown, f"({preview.note})"])


def as_html(preview: Preview) -> str:
    sides = ["right" if is_number else "left" for is_number in numeric(preview)]

    def row(tag: str, line: list[str]) -> str:
        cells = (
            f'<{tag} style="text-align: {side}">{html.escape(text)}</{tag}>'
            for side, text in zip(sides, line, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    header, *lines = lines_of(preview)
    body = "\n".join(row("td", line) for line in lines)
    return (
        f'<table class="tex2jax_ignore mathjax_ignore">\n<thead>{row("th", header)}</thead>\n'
        f"<tbody>\n{body}\n</tbody>\n</table>\n<small>{html.escape(preview.note)}</small>"
    )
