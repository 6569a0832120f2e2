"""pip's build in the checkout, from the objects that are there. from_git.py has the other."""

from installing import BUILD, Installing  # isort: skip

import os
import sys

from arrow_python import ROOT
from program import main


class Pip(Installing):
    def test_from_the_checkout(self):
        pip = self.new_pip(sys.executable)
        no_headers = {"CPPFLAGS": "-nostdinc"}
        complaint = self.run_outside(pip, "install", ROOT / "python", status=1, **no_headers)
        self.assertRegex(complaint, "sudo apt-get install .*libcsv-dev")
        self.run_outside(pip, "install", ROOT / "python", CQL_BUILD=os.path.relpath(BUILD, ROOT))
        self.check_installed(has_modules=True)


main()
