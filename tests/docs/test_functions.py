"""Runs the example of each function, which `make pages` puts in docs/functions.md."""

import csv
import re
import subprocess
import unittest
from pathlib import Path

from program import EXAMPLES, Case

PAGE = Path(__file__).resolve().parents[2] / "docs/functions.md"
SOURCES = {"Aggregates": "from trades", "Window functions": "from trades order by ts"}


class Functions(Case):
    def output(self, *arguments, stdin=None):
        return self.finish(self.start(*arguments, stdin=subprocess.PIPE), stdin=stdin)[0]

    def test_every_example(self):
        tried = 0
        for section in PAGE.read_text(encoding="utf-8").split("\n## "):
            source = SOURCES.get(section.split("\n")[0], "")
            for example in re.findall(r"\| `([^`]*)` is `([^`]*)` \|$", section, re.MULTILINE):
                call, expected = (part.replace("\\|", "|") for part in example)
                with self.subTest(call):
                    query = f"select {call}, ({call}) is null {source}"
                    out = self.output(query, *([str(EXAMPLES / "trades.csv")] if source else []))
                    value, is_null = list(csv.reader(out.splitlines()))[-1][-2:]
                    self.assertEqual("NULL" if is_null == "true" else value, expected)
                tried += 1
        self.assertGreater(tried, 100)

    def test_the_shell_explains_them(self):
        self.assertEqual(
            self.output(stdin=".help REPEAT\n"),
            "repeat(s, n): s, n times\n  text, integer → text\n  repeat('ab', 3) => ababab\n",
        )
        self.assertIn(".help JSON\n", self.output(stdin=".help functions\n"))
        self.assertIn("\njson_valid(s): whether s is JSON\n", self.output(stdin=".help json\n"))

    def test_a_wrong_count_shows_the_usage(self):
        error = self.finish(self.start("select lpad('7')"), status=1)[1]
        self.assertIn("Write lpad(s, n [, fill]), as in lpad('7', 3, '0').", error)


if __name__ == "__main__":
    unittest.main()
