"""Recorded states: runs that a release saved in mid-stream, and what it printed when unbroken.

A recording is one compressed JSON list, of `Saved`s. It holds all that is needed to go on.
"""

import gzip
import json
import lzma
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

from program import CQL, PATIENCE

STATE = ("--state", "run.state")
Files = dict[str, str]  # Bytes by name, each byte as the character of that number.
Outcome = dict[str, str]  # The text of each output, stdout's too, and the exit status.


@dataclass
class Saved:
    name: str
    arguments: list[str]
    files: Files  # The script, the state and the outputs as they were left, and the whole inputs.
    expected: Outcome  # The unbroken run's, but of stdout only what follows the checkpoint.


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).write_bytes(content.encode("latin-1"))


def read_output(path: Path) -> str:
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as db:
            return "\n".join(db.iterdump())
    content = path.read_bytes()
    return (gzip.decompress(content) if path.suffix == ".gz" else content).decode()


def run(folder: Path, *arguments: str) -> Outcome:
    done = subprocess.run(
        [CQL, *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
        check=False,
    )
    if done.returncode not in (0, 3):
        return {"status": f"{done.returncode}: {done.stderr}"}
    outputs = {path.name: read_output(path) for path in folder.glob("out.*")}
    return {"status": str(done.returncode), "stdout": done.stdout, **outputs}


def resume(saved: Saved, *options: str) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), saved.files)
        return run(Path(folder), *STATE, *options, *saved.arguments)


def save_recording(path: Path, recording: list[Saved]) -> None:
    text = json.dumps([asdict(saved) for saved in recording], ensure_ascii=False)
    path.write_bytes(lzma.compress(text.encode(), preset=9 | lzma.PRESET_EXTREME))


def load_recording(path: Path) -> list[Saved]:
    return [Saved(**fields) for fields in json.loads(lzma.decompress(path.read_bytes()))]
