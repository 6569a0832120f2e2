"""cql on a pseudo-terminal, and what its screen shows."""

import codecs
import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

from program import CQL, PATIENCE, TradesCase

CODE = re.compile(r"\x1b\[(\??)([0-9;]*)([@-~])")


class Screen:
    """As much of a VT100 as cql and libedit use. A wide character's second cell is empty."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.cells: list[list[str]] = [[]]
        self.row = self.column = 0
        self.cursor_shown = True
        self.unfinished = ""

    def lines(self) -> list[str]:
        """The scrollback and the window, without the empty lines at the end."""
        return "\n".join("".join(row).rstrip() for row in self.cells).rstrip().splitlines()

    def feed(self, text: str) -> None:
        text, at = self.unfinished + text, 0
        while at < len(text):
            if text[at] != "\x1b":
                self.put(text[at])
                at += 1
            elif code := CODE.match(text, at):
                self.obey(code[1] + code[3], int(code[2].split(";")[0] or 1))
                at = code.end()
            else:
                break
        self.unfinished = text[at:]

    def go_down(self) -> None:
        self.row += 1
        if self.row == len(self.cells):
            self.cells.append([])

    def put(self, character: str) -> None:
        if character == "\n":
            self.go_down()
        elif character in "\r\b":
            self.column = 0 if character == "\r" else max(self.column - 1, 0)
        elif character >= " ":
            cells = [character, ""] if unicodedata.east_asian_width(character) == "W" else character
            if self.column + len(cells) > self.width:
                self.go_down()
                self.column = 0
            row = self.cells[self.row]
            row += " " * (self.column - len(row))
            row[self.column : self.column + len(cells)] = cells
            self.column += len(cells)

    def obey(self, command: str, count: int) -> None:
        top = max(len(self.cells) - self.height, 0)
        if command == "A":
            self.row = max(self.row - count, top)
        elif command in ("C", "D"):
            self.column += count if command == "C" else -count
        elif command == "H":
            self.row, self.column = top, 0
        elif command in ("J", "K"):
            del self.cells[self.row][self.column :]
            for row in self.cells[self.row + 1 :] if command == "J" else []:
                row.clear()
        elif command in ("?h", "?l") and count == 25:
            self.cursor_shown = command == "?h"
        elif command != "m":
            raise AssertionError(f"unknown terminal code {command}")


class Terminal:
    """cql on a pseudo-terminal of its own. With `piped`, its standard input is a pipe."""

    def __init__(
        self, arguments: tuple[str, ...], folder: Path, piped: bool, environment: dict[str, str]
    ) -> None:
        self.master, self.slave = os.openpty()
        self.screen = Screen(80, 24)
        self.resize(80, 24)
        self.first_modes = self.modes()
        self.printed = ""
        self.decoder = codecs.getincrementaldecoder("utf-8")()
        inherited = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "CQL_HISTORY")}
        self.process = subprocess.Popen(
            [CQL, *arguments],
            cwd=folder,
            env={**inherited, "TERM": "vt100", "HOME": str(folder), **environment},
            stdin=subprocess.PIPE if piped else self.slave,
            stdout=self.slave,
            stderr=self.slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )

    def close(self) -> None:
        with self.process:
            self.process.kill()
        os.close(self.master)
        os.close(self.slave)

    def modes(self) -> list[Any]:
        return termios.tcgetattr(self.slave)

    def is_restored(self) -> bool:
        return self.modes() == self.first_modes and self.screen.cursor_shown

    def resize(self, width: int, height: int) -> None:
        self.screen.width, self.screen.height = width, height
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", height, width, 0, 0))

    def press(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def pipe(self, text: str) -> None:
        assert self.process.stdin
        os.write(self.process.stdin.fileno(), text.encode())

    def end_pipe(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def watch(self, seconds: float) -> bool:
        if not select.select([self.master], [], [], seconds)[0]:
            return False
        text = self.decoder.decode(os.read(self.master, 65536))
        self.printed += text
        self.screen.feed(text)
        return True

    def until(self, condition: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                raise AssertionError("\n".join([f"never saw {what} in:", *self.screen.lines()]))
            self.watch(0.01)

    def see(self, pattern: str) -> None:
        """Waits for a regular expression to match the screen, whose end is \\Z."""
        self.until(lambda: re.search(pattern, "\n".join(self.screen.lines()), re.M), pattern)

    def status(self) -> int:
        self.until(lambda: self.process.poll() is not None, "the end")
        while self.watch(0.01):
            pass
        return self.process.returncode


class TerminalCase(TradesCase):
    def terminal(self, *arguments: str, piped: bool = False, **environment: str) -> Terminal:
        terminal = Terminal(arguments, self.folder, piped, environment)
        self.addCleanup(terminal.close)
        return terminal
