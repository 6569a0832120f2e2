"""Seeded random scripts, each beside what Python makes of the same steps.

They copy and change arrays, maps, tuples and strings, in closures too, meet undefined values, and
allocate enough to be collected many times. SEED and TRIALS choose others."""

import copy
import os
import random
from collections.abc import Callable
from typing import Any

from program import main, settings
from scripts import ScriptCase

State = dict[str, Any]
Expression = tuple[str, Callable[[State], Any]]
Statement = tuple[str, Callable[[State], None]]

TYPES = {
    "n": "int",
    "s": "string",
    "a": "array of int",
    "g": "array of array of int",
    "m": "map[int] of array of int",
}
FIRST = {
    "n": ("1", 1),
    "s": ('"é"', "é"),
    "a": ("{1, 2}", [1, 2]),
    "g": ("{{3}}", [[3]]),
    "m": ("{0: {4}}", {0: [4]}),
}
NAMES = [kind + number for kind in TYPES for number in "01"]
UNDEFINED = (KeyError, IndexError, ZeroDivisionError)
TURNS = 40


def shown(x: object) -> str:
    if isinstance(x, dict):
        return "{ " + ", ".join(f"{k}: {shown(v)}" for k, v in x.items()) + " }"
    return "{ " + ", ".join(map(shown, x)) + " }" if isinstance(x, list) else str(x)


def combined(text: str, compute: Callable[..., Any], *parts: Expression) -> Expression:
    return text.format(*(p[0] for p in parts)), lambda s: compute(*(p[1](s) for p in parts))


def put(container: Any, index: Any, x: object) -> None:  # noqa: ANN401
    container[index] = x


class Writer:
    def __init__(self, seed: int) -> None:
        self.draw = random.Random(seed)

    def name(self, kind: str) -> Expression:
        name = kind + self.draw.choice("01")
        return name, lambda s: copy.deepcopy(s[name])

    def small(self, depth: int) -> Expression:
        return combined("({} % 3)", lambda n: n % 3, self.of("n", depth))

    def of(self, kind: str, depth: int = 2) -> Expression:
        """Numbers are never negative, and nothing grows without bound."""
        if not depth:
            return (
                self.name(kind)
                if kind != "n" or self.draw.random() < 0.5
                else ("turn", lambda s: s["turn"])
            )
        text, compute, kinds = self.draw.choice(FORMS[kind])
        parts = [self.small(depth - 1) if k == "i" else self.of(k, depth - 1) for k in kinds]
        return combined(text, compute, *parts)

    def assignment(self) -> Statement:
        text, change, root, kinds = self.draw.choice(CHANGES)
        name = root + self.draw.choice("01")
        parts = [self.small(1) if k == "i" else self.of(k, self.draw.randrange(3)) for k in kinds]

        def run(s: State) -> None:
            try:
                values = [p[1](s) for p in parts]
                result = change(s[name], *values) if change else values[0]
                s[name] = s[name] if result is None else result
            except UNDEFINED:
                s.pop(name, None)

        return text.format(name, *(p[0] for p in parts)), run

    def statement(self) -> Statement:
        text, run = self.assignment()
        wrapper = self.draw.choice(
            ["{}", "{}", "function() {{ {} }}();", "{{ f: function() {{ {} }}; f(); }}"]
        )
        if self.draw.random() < 0.7:
            return wrapper.format(text), run
        tested = self.of(self.draw.choice("nag"))

        def run_if_defined(s: State) -> None:
            try:
                tested[1](s)
            except UNDEFINED:
                return
            run(s)

        return f"if (def({tested[0]})) {text}", run_if_defined

    def function(self) -> tuple[str, list[str]]:
        """A statement that declares and runs one, and its output."""
        steps = [self.statement() for _ in range(14)]
        text = "".join(f"{n}: {TYPES[n[0]]};\n" for n in NAMES)
        text += f"for (turn := 0; turn < {TURNS}; turn++) {{\n"
        text += "".join(f"if (!def({n})) {n} = {FIRST[n[0]][0]};\n" for n in NAMES)
        text += (
            "".join(step[0] + "\n" for step in steps) + "litter := new(array of int, 3000, turn);\n"
        )
        text += "".join(f"emit stdout <- string({n});\n" for n in NAMES) + "}\n"
        state: State = {}
        lines = []
        for turn in range(TURNS):
            state = {**{n: copy.deepcopy(FIRST[n[0]][1]) for n in NAMES}, **state, "turn": turn}
            for _, run in steps:
                run(state)
            lines += [shown(state[n]) for n in NAMES if n in state]
        return self.draw.choice(["{{\n{}}}\n", "function() {{\n{}}}();\n"]).format(text), lines


# The text, its meaning, and the types of its parts, where i is a small int.
FORMS: dict[str, list[tuple[str, Callable[..., Any], str]]] = {
    "n": [
        ("(({} * 7 + {}) % 1000)", lambda x, y: (x * 7 + y) % 1000, "nn"),
        ("({} / {})", lambda x, y: x // y, "ni"),
        ("{}[{}]", lambda a, i: a[i], "ai"),
        ("{}[$ - 1]", lambda s: ord(s[-1]), "s"),
        ("(len({}) + len({}))", lambda a, s: len(a) + len(s), "as"),
    ],
    "s": [
        (
            '({} + string({}) + "€ and more")[$ - 70:$]',
            lambda s, n: f"{s}{n}€ and more"[-70:],
            "sn",
        ),
        ("{}[{}:$]", lambda s, i: s[i:], "si"),
    ],
    "a": [
        ("({} + {})[0:6]", lambda a, b: (a + b)[:6], "aa"),
        ("Ints({{{}, {}}})", lambda x, y: [x, y], "nn"),
        ("{}[{}]", lambda g, i: g[i], "gi"),
        ("{}[{}]", lambda m, i: m[i], "mi"),
        ("lookup({}, {}, {})", lambda m, i, a: m.get(i, a), "mia"),
        ("keys({})", list, "m"),
        ("sort({})", sorted, "a"),
        ("same({})", lambda a: a, "a"),
        ("bumped({})", lambda a: [a[0] + 1, *a[1:]], "a"),
        ("?{{ result {}; }}", lambda a: a, "a"),
        ("Pair({{{}, {}}}).second", lambda _, b: b, "aa"),
    ],
    "g": [
        ("({} + {{{}}})[$ - 4:$]", lambda g, a: [*g, a][-4:], "ga"),
        ("new(array of Ints, 3, {})", lambda a: [list(a) for _ in range(3)], "a"),
    ],
    "m": [("Map({{{}: {}, 1: {}}})", lambda i, a, b: dict([(i, a), (1, b)]), "iaa")],
}
# The text, what it does to the variable (which it may return), its type, and those of the parts.
CHANGES: list[tuple[str, Callable[..., Any] | None, str, str]] = [
    *(("{} = {};", None, kind, kind) for kind in TYPES),
    ("{}[{}] = {};", put, "a", "in"),
    ("{}[{}] = {};", put, "g", "ia"),
    ("{}[{}] = {};", put, "m", "ia"),
    ("{}[{}][0]++;", lambda g, i: put(g[i], 0, g[i][0] + 1), "g", "i"),
    ("{}[{}][$ - 1] = {};", lambda m, i, n: put(m[i], -1, n), "m", "in"),
    ("{}[{}:4] = {}[0:3];", lambda a, i, b: put(a, slice(i, 4), b[:3]), "a", "ia"),
    ("{0} = {0} + {{{1}}};", lambda a, n: a.append(n), "a", "n"),
    ("{0} = {0} + {{{1}[0:5]}};", lambda g, a: g.append(a[:5]), "g", "a"),
    ("{0}[0] = {0}[0] + {1}[0:2];", lambda m, a: m[0].extend(a[:2]), "m", "a"),
    ("{}[{}:2] = {}[0:9];", lambda s, i, t: s[:i] + t[:9] + s[2:], "s", "is"),
    ("{}[{}] = '0' + {};", lambda s, i, n: s[:i] + s[i][:0] + str(n) + s[i + 1 :], "s", "ii"),
]
PRELUDE = """type Ints = array of int; type Map = map[int] of Ints;
type Pair = {first: Ints, second: Ints};
same: function(a: Ints): Ints { return a; };
bumped: function(a: Ints): Ints { a[0]++; return a; };
"""


class Random(ScriptCase):
    def test_both_back_ends_agree_with_python(self) -> None:
        first = int(os.environ.get("SEED", "1"))
        for seed in range(first, first + int(os.environ.get("TRIALS", "8"))):
            text, lines = Writer(seed).function()
            for native in ("off", "on") if seed % 8 < 3 else ("off",):
                with self.subTest(seed=seed, native=native):
                    found = self.script(
                        PRELUDE + text, "--ignore-undefs", *settings(f"native={native}")
                    )
                    self.assertEqual(found.splitlines(), lines, text)


if __name__ == "__main__":
    main()
