"""The states that StreamIt and Sawzall programs saved in each release go on as one run would.

With RECORD=FOLDER, today's are kept there: once for each release whose states differ."""

import os
import shutil
from pathlib import Path

from program import Case, main

HERE = Path(__file__).resolve().parent
NUMBERS = [f"{n * n % 101}\n" for n in range(120)]
SAVED_AT = 61
PROGRAMS = ("every_state.str", "every_state.szl")


class LanguageStates(Case):
    def run_program(self, name: str, *options: str) -> list[str]:
        return self.output("-f", name, "numbers.csv", *options).splitlines()

    def record(self) -> Path:
        self.write("numbers.csv", "n\n" + "".join(NUMBERS[:SAVED_AT]))
        for name in PROGRAMS:
            shutil.copy(HERE / name, self.folder)
            self.write(f"{name}.out", "\n".join(self.run_program(name, "--state", f"{name}.state")))
        if "RECORD" in os.environ:
            shutil.copytree(self.folder, os.environ["RECORD"])
        return self.folder

    def test_each_resumes(self) -> None:
        for fixture in (self.record(), *HERE.glob("fixtures/languages-*")):
            with self.subTest(fixture.name):
                self.folder = shutil.copytree(fixture, self.new_folder() / "copy")
                self.write("numbers.csv", "".join(NUMBERS[SAVED_AT:]), "a")
                signal, tables = (self.run_program(p, "--state", f"{p}.state") for p in PROGRAMS)
                before = self.read("every_state.str.out").splitlines()
                self.assertEqual(before + signal[1:], self.run_program("every_state.str"))
                self.assertEqual(tables, self.run_program("every_state.szl"))
                self.assertGreater(min(len(before), len(signal), len(tables)), 10)


if __name__ == "__main__":
    main()
