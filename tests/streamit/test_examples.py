"""The StreamIt programs of examples/ and bench/ compute what they say."""

import cmath
import csv
import os
import subprocess

from program import EXAMPLES, Case, main

BENCH = EXAMPLES.parent / "bench/languages"


def column(text: str, name: str) -> list[float]:
    return [float(row[name]) for row in csv.DictReader(text.splitlines())]


class Examples(Case):
    def test_the_moving_average(self) -> None:
        data = EXAMPLES / "sensors.csv"
        readings = column(data.read_text(), "celsius")
        out = self.output("-f", str(EXAMPLES / "moving_average.str"), str(data))
        for at, mean in zip(range(len(readings) - 4), column(out, "value"), strict=True):
            self.assertAlmostEqual(mean, sum(readings[at : at + 5]) / 5, places=4)

    def test_the_spectrum(self) -> None:
        data = EXAMPLES / "trades.csv"
        shares = column(data.read_text(), "shares")
        out = self.output("-f", str(EXAMPLES / "spectrum.str"), "--field", "shares", str(data))
        expected = [
            abs(sum(shares[at + n] * cmath.exp(-2j * cmath.pi * k * n / 16) for n in range(16)))
            for at in range(0, len(shares) - 15, 16)
            for k in range(1, 9)
        ]
        for got, strength in zip(column(out, "strength"), expected, strict=True):
            self.assertAlmostEqual(got, strength / 16, delta=0.501)

    def test_each_benchmark_prints_what_its_twin_in_c_does(self) -> None:
        for name in ("fir", "fm_radio"):
            twin = self.folder / name
            compiler = [*os.environ.get("CC", "cc").split(), "-ffp-contract=off"]
            subprocess.run([*compiler, "-o", twin, BENCH / f"{name}.c", "-lm"], check=True)
            expected = subprocess.check_output([twin, "1"], text=True)
            self.assertEqual(self.output("-f", str(BENCH / f"{name}.str"), "--items=1"), expected)


if __name__ == "__main__":
    main()
