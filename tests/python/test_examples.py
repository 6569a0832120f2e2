"""The examples of docs/python.md and of python/examples."""

from arrow_python import ROOT, Case  # isort: skip

import doctest
import os
import subprocess
import sys

from program import main


class Examples(Case):
    def test_the_page(self):
        outcome = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False)
        self.assertEqual((outcome.failed, outcome.attempted > 0), (0, True))

    def test_the_plot(self):
        picture = self.folder / "plot.png"
        command = [sys.executable, "-B", ROOT / "python/examples/plot.py", picture]
        subprocess.run(command, env={**os.environ, "MPLBACKEND": "Agg"}, check=True)
        self.assertGreater(picture.stat().st_size, 20_000)


main()
