"""A script in programs/ has its options after #!, its input after #< and its output after #>."""

from pathlib import Path

from program import main, settings
from scripts import ScriptCase

VARIANTS = [
    ["--threads", "1", *settings("native=off", "simd=off", "fusion=off")],
    ["--threads", "3", *settings("native=on", "batch=1", "schedule=7")],
]


def marked(text: str, mark: str) -> str:
    return "".join(line[3:] + "\n" for line in text.splitlines() if line.startswith(mark))


class Programs(ScriptCase):
    def test_each_gives_its_output(self) -> None:
        for path in sorted((Path(__file__).parent / "programs").glob("*.szl")):
            text = path.read_text(encoding="utf-8")
            options, lines = marked(text, "#!").split(), marked(text, "#<") or None
            for variant in VARIANTS:
                with self.subTest(path.name, variant=variant):
                    found = self.script(text, *options, *variant, stdin=lines)
                    self.assertEqual(found, marked(text, "#>"))


if __name__ == "__main__":
    main()
