"""Every state that a release saved resumes to what that release printed in an unbroken run.

CASES='lookup top-' chooses cases by parts of their names. ONE_IN=5 takes every fifth.
record_states.py makes the recordings.
"""

import os
import re
from itertools import groupby
from pathlib import Path

from program import Case, main, settings
from saved_states import Saved, load_recording, resume

RECORDINGS = sorted(Path(__file__).with_name("fixtures").glob("format-*.json.xz"))
CHOSEN = os.environ.get("CASES", "").split() or [""]


def in_one_order(output: str) -> list[str]:
    """Sorts the rows whose order is free: an instant's deletions, its insertions, or a result."""
    lines = output.splitlines()
    timed = re.match(r'{?"?_time\W', output)
    fields = 0 if not timed else 2 if "_op" in lines[0] else 1
    runs = groupby(lines, lambda line: re.split("[,\t]", line)[:fields])
    return [line for _, run in runs for line in sorted(run)]


class RecordedStates(Case):
    def assert_resumes(self, saved: Saved) -> None:
        script = saved.files[saved.arguments[saved.arguments.index("-f") + 1]]
        ordered = "order by" in re.sub(r"(over|window \w+ as) \([^)]*", "", script)
        arrange = str.splitlines if ordered else in_one_order
        resumed = resume(saved, "--threads", "1")
        for part, expected in saved.expected.items():
            self.assertEqual(arrange(resumed.get(part, "")), arrange(expected), f"{part}: {script}")
        # A schedule splits operators by key. A program written by hand may show which it was.
        schedule = [] if ".brooklet" in saved.name else [f"schedule={len(script)}"]
        spread = resume(saved, "--threads=8", *settings("batch=7", *schedule))
        self.assertEqual(spread, resumed, script)

    def test_each_resumes_with_one_thread_and_with_eight(self) -> None:
        cases = [saved for path in RECORDINGS for saved in load_recording(path)]
        cases = [saved for saved in cases if any(word in saved.name for word in CHOSEN)]
        self.assertTrue(cases)
        for saved in cases[:: int(os.environ.get("ONE_IN", "1"))]:
            with self.subTest(saved.name):
                self.assert_resumes(saved)


if __name__ == "__main__":
    main()
