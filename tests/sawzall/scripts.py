"""Running a Sawzall script in a test's folder."""

import os

from program import Case

os.environ.pop("TZ", None)


class ScriptCase(Case):
    def script(self, text: str, *arguments: str, stdin: str | None = None) -> str:
        """The output of a script that runs well."""
        self.write("s.szl", text)
        return self.output("-f", "s.szl", *arguments, stdin=stdin)

    def failure(self, text: str, *arguments: str, stdin: str | None = None) -> tuple[str, str]:
        """The output and the error of one that does not."""
        self.write("s.szl", text)
        return self.run_cql(1, "-f", "s.szl", *arguments, stdin=stdin)
