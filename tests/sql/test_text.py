"""Text functions against SQLite, over columns of few values and of many, short and long.

The kernels work a word at a time, and once for each value of a column that has few."""
import csv
import io
import random
import sqlite3
import subprocess
import tempfile
import unittest

from program import CQL

EXPRESSIONS = [
    "lower(s)", "upper(s)", "length(s)", "substr(s, 3, 9)", "substr(s, 11)", "substr(s, -4)",
    "substr(s, n, n)", "instr(s, 'ab')", "instr(s, t)", "replace(s, 'a', 'Z')",
    "replace(s, 'ab', '')", "replace(s, t, '<>')", "s || '-' || t || n", "s || (t || s)",
    "s like '%ab%'", "s like 'a%b_%Z'", "s like '%§%a'", "s like '%A!_%' escape '!'",
    "s like '%' || t || '%'", "s like t || '%'", "s like 'a%b%%Z'", "s like 'ab%ba'", "s like '%'",
    "s < t", "min(s, t)", "max(s, t, 'b')",
    "s in ('a', 'ab', 'Z')", "trim(s, 'ab')", "upper(nullif(s, 'a'))",
]


def random_rows(seed: int, different: int) -> list[tuple[str, str, int]]:
    r = random.Random(seed)

    def text(longest: int) -> str:
        letters = r.choice(["ab", "aAbBZz@[`{_", "ab§€_Z"])
        return "".join(r.choices(letters, k=r.randint(1, longest)))

    texts = [text(r.choice([3, 13, 40])) for _ in range(different)]
    return [(r.choice(texts), text(3), r.randint(-3, 20)) for _ in range(3000)]


class Text(unittest.TestCase):
    def check(self, rows: list[tuple[str, str, int]]) -> None:
        query = "select " + ", ".join(EXPRESSIONS) + " from x"
        db = sqlite3.connect(":memory:")
        db.execute("create table x (s text, t text, n integer)")
        db.executemany("insert into x values (?, ?, ?)", rows)
        with tempfile.NamedTemporaryFile("w", suffix=".csv", encoding="utf-8") as f:
            csv.writer(f).writerows([("s", "t", "n"), *rows])
            f.flush()
            script = f"create table x (s text, t text, n integer) from '{f.name}'; {query}"
            out = subprocess.check_output([CQL, script], encoding="utf-8")
        got = list(csv.reader(io.StringIO(out)))[1:]
        self.assertEqual(len(got), len(rows))
        for row, ours, theirs in zip(rows, got, db.execute(query), strict=True):
            for expression, a, b in zip(EXPRESSIONS, ours, theirs, strict=True):
                a = {"true": "1", "false": "0"}.get(a, a)
                self.assertEqual(a, "" if b is None else str(b), f"{expression} of {row}")

    def test_few_values(self) -> None:
        self.check(random_rows(1, 60))

    def test_many_values(self) -> None:
        self.check(random_rows(2, 30000))


if __name__ == "__main__":
    unittest.main()
