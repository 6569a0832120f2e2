"""strftime() and date_trunc() against the C library, on times in order and out of it."""
import random
import subprocess
import time
import unittest

from program import CQL

FORMATS = ["%Y %m %d %e %j", "%F %w %u %U %W %V %G %g", "%H %k %I %l %p %P", "%R %M", "%T %S %%",
           "%y %b %B %a %A"]
UNITS = {"minute": "%FT%R:00", "day": "%FT00:00:00", "month": "%Y-%m-01T00:00:00",
         "year": "%Y-01-01T00:00:00"}


class Strftime(unittest.TestCase):
    def test_agrees_with_the_library(self) -> None:
        r = random.Random(1)
        times = [0]
        for _ in range(20000):
            step = r.choice([1, 30, 2000, 50000, 3000000])
            jumps = r.random() < 0.05
            near = times[-1] + r.randint(-step, step)
            times.append(r.randrange(-10**10, 10**10) if jumps else near)
        items = [f"strftime('{f}', t)" for f in FORMATS] + [f"date_trunc('{u}', t)" for u in UNITS]
        query = f"select {', '.join(items)} from (select to_timestamp(x) as t from stdin)"
        out = subprocess.check_output([CQL, query], text=True,
                                      input="x\n" + "".join(f"{t}\n" for t in times))
        both = ",".join([*FORMATS, *UNITS.values()])
        for t, line in zip(times, out.splitlines()[1:], strict=True):
            self.assertEqual(line.replace('"', ""), time.strftime(both, time.gmtime(t)))


if __name__ == "__main__":
    unittest.main()
