"""pip's build of what is committed, from scratch. It is slow, so only `make python-test` has it."""

from installing import Installing  # isort: skip

import shutil

from arrow_python import ROOT
from program import main


class FromGit(Installing):
    def test_with_the_machines_own_python(self):
        pip = self.new_pip(shutil.which("python3"))
        self.run_outside(pip, "install", f"git+file://{ROOT}#subdirectory=python")
        self.check_installed(has_modules=False)


main()
