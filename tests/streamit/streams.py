"""What the tests of StreamIt share."""

from program import Case, settings

# Each way of running must give the same output.
WAYS = [
    ["--threads", "1"],
    ["--threads", "3", *settings("fusion=off", "schedule=7")],
]

LIBRARY = """
void->int filter Count { int n; work push 1 { push(n++); } }
int->void filter Show { work pop 1 { println(pop()); } }
float->void filter ShowReal { work pop 1 { println(pop()); } }
int->int filter Times(int k) { work pop 1 push 1 { push(k * pop()); } }
"""


def main_of(body: str, declarations: str = "") -> str:
    """A whole program. Its first line is that of the declarations, or else of the body."""
    return f"{declarations} void->void pipeline Main {{ {body} }}\n{LIBRARY}"


class StreamCase(Case):
    def printed(self, program: str, *arguments: str, stdin: str | None = None) -> str:
        self.write("p.str", program)
        return self.output("-f", "p.str", *arguments, stdin=stdin)

    def check(self, program: str, expected: str) -> None:
        """The program's first lines are those words."""
        words = expected.split()
        for way in WAYS:
            self.assertEqual(self.printed(program, "--items", str(len(words)), *way).split(), words)

    def refusal(self, program: str, *arguments: str, stdin: str | None = None) -> str:
        """The first line of its complaint."""
        self.write("p.str", program)
        return self.run_cql(1, "-f", "p.str", *arguments, stdin=stdin)[1].splitlines()[0]
