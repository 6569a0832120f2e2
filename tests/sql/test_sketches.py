"""The approximate aggregates: their error, their memory, and that settings change nothing."""

import bisect
import random

from program import Case, main, settings

ROWS = 60000
FRACTIONS = (0, 0.01, 0.5, 0.9, 0.999, 1)


class Sketches(Case):
    def setUp(self):
        super().setUp()
        draw = random.Random(5)
        self.columns = {
            "rising": list(range(ROWS)),
            "falling": [-i // 3 for i in range(ROWS)],
            "skewed": [round(draw.paretovariate(0.7) * 100) for _ in range(ROWS)],
        }
        values = zip(range(ROWS), *self.columns.values(), strict=True)
        rows = (",".join(map(str, row)) for row in values)
        self.write("t.csv", "ts," + ",".join(self.columns) + "\n" + "\n".join(rows) + "\n")

    def query(self, column, window):
        quantiles = ", ".join(f"approx_quantile({column}, {p})" for p in FRACTIONS)
        return f"select approx_count_distinct({column}), {quantiles} from t {window}"

    def check(self, values, got):
        values = sorted(values)
        different = len(set(values))
        self.assertAlmostEqual(got[0], different, delta=0.02 * different if different > 4096 else 0)
        for p, x in zip(FRACTIONS, got[1:], strict=True):
            slack = 1 + len(values) * (0.015 if 0.005 < p < 0.995 else 0.001)
            self.assertLessEqual(bisect.bisect_left(values, x), p * len(values) + slack)
            self.assertGreaterEqual(bisect.bisect_right(values, x), p * len(values) - slack)

    def test_whole_input_and_panes(self):
        for column, values in self.columns.items():
            line = self.output(self.query(column, "")).splitlines()[1]
            self.check(values, [int(x) for x in line.split(",")])
            for line in self.output(self.query(column, "[range 30000 slide 500]")).splitlines()[
                1::9
            ]:
                end, *got = (int(x) for x in line.split(","))
                self.check(values[max(end - 30000, 0) : end], got)

    def test_settings_change_nothing(self):
        for window in ("", "[range 30000 slide 7000]"):
            for query in (
                self.query("skewed", window),
                f"select approx_count_distinct(ts), rate(skewed) from t {window}",
            ):
                wanted = self.output("--threads", "1", query)
                self.assertEqual(
                    self.output("--threads", "8", *settings("batch=777"), query), wanted
                )

    def test_a_saved_sketch_goes_on(self):
        query = self.query("rising", "")
        wanted, text = self.output(query), self.read("t.csv")
        middle = text.index("\n", len(text) // 2) + 1
        self.write("t.csv", text[:middle])
        self.output("--state", "saved", query)
        self.write("t.csv", text[middle:], "a")
        self.assertEqual(self.output("--state", "saved", query), wanted)


if __name__ == "__main__":
    main()
