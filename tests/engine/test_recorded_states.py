"""Every state that a release saved resumes to what that release printed in an unbroken run.

CASES='lookup top-' chooses cases by parts of their names. record_states.py makes the recordings.
"""

import os
from pathlib import Path

from program import Case, main
from saved_states import load_recording, resume

RECORDINGS = sorted(Path(__file__).with_name("fixtures").glob("format-*.json.xz"))
CHOSEN = os.environ.get("CASES", "").split() or [""]


class RecordedStates(Case):
    def assert_all_resume(self, *options: str) -> None:
        cases = [saved for path in RECORDINGS for saved in load_recording(path)]
        cases = [saved for saved in cases if any(word in saved.name for word in CHOSEN)]
        self.assertTrue(cases)
        for saved in cases:
            with self.subTest(saved.name):
                script = saved.files[saved.arguments[saved.arguments.index("-f") + 1]]
                resumed = resume(saved, *options)
                for part, expected in saved.expected.items():
                    self.assertEqual(resumed.get(part), expected, f"{part} of\n{script}")

    def test_with_one_thread(self) -> None:
        self.assert_all_resume("--threads", "1")

    def test_with_eight_threads(self) -> None:
        self.assert_all_resume("--threads", "8", "--set", "batch=7")


if __name__ == "__main__":
    main()
