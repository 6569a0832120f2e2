"""A program that was compiled against the released cql.h works with today's library."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from program import CQL, PATIENCE, Case, main

RELEASED = Path(__file__).resolve().parent / "fixtures" / "release-1.0.0"
CURRENT = Path(__file__).resolve().parents[2] / "engine"
HEADER = re.sub(r"/\*.*?\*/", "", (RELEASED / "cql.h").read_text(), flags=re.DOTALL)
PROTOTYPES = re.findall(r"^(?!typedef)\w[^;{}#]*\bcql_\w+\([^;]*;", HEADER, flags=re.MULTILINE)


def measures() -> list[str]:
    """C expressions for every constant, size and offset that the released header has."""
    found = [n for e in re.findall(r"enum \{(.*?)\}", HEADER, re.DOTALL) for n in constants(e)]
    found += [f"sizeof({n})" for n in re.findall(r"typedef enum \{[^}]*\} (\w+)", HEADER)]
    for body, name in re.findall(r"typedef struct \{([^}]*)\} (\w+)", HEADER):
        for field in re.findall(r"(\w+)(?:\[\d+\])?[,;]", body):
            found += [f"offsetof({name}, {field})", f"sizeof((({name} *)0)->{field})"]
    # The other structs are handed out by pointer, and may grow.
    return [*found, "sizeof(cql_value)"]


def constants(body: str) -> list[str]:
    return re.findall(r"CQL_\w+", body)


class Released(Case):
    def build_and_run(self, source: str, headers: Path) -> str:
        self.write("host.c", source)
        compiler = shlex.split(f"{os.environ.get('CC', 'cc')} {os.environ.get('CFLAGS', '')}")
        library = [f"-L{CQL.parent}", f"-Wl,-rpath,{CQL.parent}", "-lcql"]
        command = [*compiler, f"-I{headers}", "host.c", *library, "-o", "host"]
        subprocess.run(command, cwd=self.folder, check=True, timeout=PATIENCE)
        return subprocess.check_output([self.folder / "host"], text=True, timeout=PATIENCE)

    def test_constants_sizes_and_offsets_are_the_same(self) -> None:
        lines = "".join(f'printf("{m} %ld\\n", (long)({m}));\n' for m in measures())
        source = f"#include <stdio.h>\n#include <cql.h>\nint main(void) {{\n{lines}}}\n"
        released = self.build_and_run(source, RELEASED)
        for known in ("CQL_STOPPED 6", "CQL_TIME_COLUMN -1", "offsetof(cql_counters, clock) 40"):
            self.assertIn(known + "\n", released)
        self.assertEqual(self.build_and_run(source, CURRENT), released)

    def test_every_function_is_exported_with_its_type(self) -> None:
        names = [re.findall(r"(cql_\w+)\(", p)[0] for p in PROTOTYPES]
        self.assertEqual(len(names), 32)
        addresses = ", ".join(f"(void *){name}" for name in names)
        source = "\n".join(["#include <cql.h>", *PROTOTYPES, f"void *all[] = {{{addresses}}};"])
        self.assertEqual(self.build_and_run(source + "int main(void) {}\n", CURRENT), "")

    def test_the_released_example_runs(self) -> None:
        self.assertEqual(
            self.build_and_run((RELEASED / "embed.c").read_text(), RELEASED),
            "before 10 s: attic 21.75\nbefore 10 s: cellar 10.50\nbefore 20 s: attic 23.00\n",
        )


if __name__ == "__main__":
    main()
