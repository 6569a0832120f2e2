"""Runs the ```console blocks of README.md and docs/, and each example in examples/.

In a block, a line that starts with `$ ` is a command, and the lines after it are its exact output,
stdout and stderr together. A command goes on while a quote is open, after a backslash or a bar,
and through a here-document. The blocks of one page run in order, in a folder of their own that
has a copy of examples/, with the cql under test first on the PATH."""

import difflib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from program import CQL, PATIENCE


@dataclass
class Example:
    place: str
    command: str
    output: list[str] = field(default_factory=list)


def is_whole(command: str) -> bool:
    if command.endswith("\\"):
        return False
    parsed = subprocess.run(["bash", "-n"], input=command + "\n", capture_output=True, text=True)
    return not parsed.returncode and not parsed.stderr


def examples_in(page: Path) -> list[Example]:
    found: list[Example] = []
    in_block = in_command = False
    for number, line in enumerate(page.read_text().splitlines(), 1):
        if line.startswith("```"):
            in_block, in_command = line == "```console", False
        elif in_command:
            found[-1].command += "\n" + line.removeprefix("> ")
            in_command = not is_whole(found[-1].command)
        elif in_block and line.startswith("$ "):
            found.append(Example(f"{page}:{number}", line[2:]))
            in_command = not is_whole(found[-1].command)
        elif in_block:
            found[-1].output.append(line)
    return found


@contextmanager
def fresh_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree("examples", folder / "examples")
        (folder / "build").mkdir()
        (folder / "build/cql").symlink_to(CQL)
        yield folder


def run(command: str, folder: Path) -> tuple[int, list[str]]:
    with subprocess.Popen(
        ["bash", "-c", command],
        cwd=folder,
        env={**os.environ, "PATH": f"{folder / 'build'}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as shell:
        try:
            printed = shell.communicate(timeout=PATIENCE)[0]
        except subprocess.TimeoutExpired:
            os.killpg(shell.pid, signal.SIGKILL)
            printed = f"(no end in {PATIENCE} s)"
    return shell.returncode, printed.splitlines()


def report(title: str, expected: list[str], printed: list[str]) -> bool:
    if printed != expected:
        difference = difflib.unified_diff(expected, printed, "expected", "printed", lineterm="")
        print(title, *difference, sep="\n")
    return printed == expected


def check_page(page: Path) -> Iterator[bool]:
    with fresh_folder() as folder:
        for example in examples_in(page):
            printed = run(example.command, folder)[1]
            yield report(f"{example.place}: {example.command}", example.output, printed)


def check_script(script: Path) -> bool:
    """It must print rows, and the same ones when every operator takes its general form."""
    inputs = " ".join(str(p) for p in script.parent.iterdir() if p.suffix in (".csv", ".jsonl"))
    command = f"cql -f {script} {inputs}"
    with fresh_folder() as folder:
        status, printed = run(command, folder)
        general = run(f"{command} --set incremental=off --set batch=1", folder)[1]
    if status or len(printed) < 2:
        print(f"{script}: exit status {status}", *printed, sep="\n")
        return False
    return report(str(script), sorted(general), sorted(printed))


def main() -> int:
    """The arguments may name some pages and scripts."""
    pages = [*Path().glob("README.md"), *Path("docs").glob("*.md")]
    scripts = [*Path("examples").rglob("*.cql"), *Path("examples").rglob("*.brooklet")]
    outcomes: list[bool] = []
    for path in map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(pages + scripts):
        outcomes += check_page(path) if path.suffix == ".md" else [check_script(path)]
    print(f"examples: {sum(outcomes)} passed, {outcomes.count(False)} failed")
    return 0 if outcomes and all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
