"""Reading only the columns in use: in wide rows, for several queries at once, and from SQLite."""

import csv
import io
import random
import sqlite3

from program import Case, main, settings


def as_csv(rows: list[list[str]], end: str = "\n") -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator=end).writerows(rows)
    return out.getvalue()


class Columns(Case):
    def test_any_columns_of_rows_of_any_width(self) -> None:
        """Separators are from every byte to hundreds apart, and some rows are ragged or blank."""
        rng = random.Random(1)
        for trial in range(40):
            width = rng.choice([2, 5, 9, 31, 64, 65, 200])
            longest = rng.choice([1, 2, 6, 150])
            letters = rng.choice(["ab", "ab", "aé", 'aaab,"\n'])
            rows = [
                ["".join(rng.choices(letters, k=rng.randint(0, longest))) for _ in range(width)]
                for _ in range(150_000 // (width * (longest + 2)) + 200)
            ]
            used = rng.sample(range(width), rng.randint(1, min(width, 3)))
            for row in rows:
                row[used[0]] += "x"
            written = [[f"c{c}" for c in range(width)], *rows]
            if trial % 2:
                at = rng.randrange(100, len(rows))
                written[at:at] = [["x"] * (width - 1), ["x"] * (width + 1), []]
            self.write("s.csv", as_csv(written, "\r\n" if trial % 3 == 0 else "\n"))
            query = f"select {', '.join(f'c{c}' for c in used)} from s"
            for simd in ("simd=on", "simd=off"):
                with self.subTest(trial=trial, simd=simd):
                    options = ["--delimiter", ",", *settings(simd)]
                    out, err = self.run_cql(3 * (trial % 2), *options, query, "s.csv")
                    got = list(csv.reader(io.StringIO(out)))[1:]
                    self.assertTrue(got == [[row[c] for c in used] for row in rows])
                    self.assertEqual(err.count("the row has"), 2 * (trial % 2))

    def test_queries_share_one_scan_but_not_their_bad_values(self) -> None:
        rows = [[str(t), f"k{t % 7}", str(t % 100), str(t % 13)] for t in range(30_000)]
        rows[9_000][2] = "bad x"
        rows[20_000][3] = "bad y"
        rows[25_000].append("ragged")
        self.write("s.csv", as_csv([["ts", "k", "x", "y"], *rows]))
        queries = [
            "select k, count(*), sum(x) from s group by k order by k",
            "rstream(select count(*), sum(y) from s [range 1000 slide 1000])",
            "select count(*), count(distinct x) from s",
            "select k, count(*), sum(x) from s group by k order by k",
        ]
        alone = [self.run_cql(3, query, "s.csv")[0] for query in queries]
        self.assertIn("29999,101", alone[2])
        script = "; ".join(f"copy ({query}) to '{i}.csv'" for i, query in enumerate(queries))
        for options in (["--threads", "1"], ["--threads", "4"], settings("share=off")):
            _, err = self.run_cql(3, *options, script, "s.csv")
            self.assertEqual([self.read(f"{i}.csv") for i in range(len(queries))], alone)
            self.assertEqual(err.count("s.csv:"), 3, err)

    def test_sqlite_values_keep_their_types(self) -> None:
        db = sqlite3.connect(self.folder / "s.db")
        db.execute("create table s (x real, note text)")
        db.executemany("insert into s values (?, ?)", [(1.5, "a\nb"), ("oops", 'c"'), (0.25, None)])
        db.commit()
        db.close()
        options = ["--decimal", ",", "--rejects", "bad"]
        out, err = self.run_cql(3, *options, "select sum(x) as x from s", "s.db")
        self.assertEqual(out, "x\n1.75\n")
        self.assertIn('s.db:2: "oops"', err)
        self.assertEqual(self.read("bad"), '"oops","c"""\n')


if __name__ == "__main__":
    main()
