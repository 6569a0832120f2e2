"""Random StreamIt programs, against what Python makes of them. SEED chooses others."""

import math
import os
import random
import struct
from collections.abc import Callable
from dataclasses import dataclass

from program import main, settings
from streams import WAYS, StreamCase

SEED = int(os.environ.get("SEED", "1"))

Number = int | float


def wrap(x: int) -> int:
    return (x + 2**31) % 2**32 - 2**31


def single(x: Number) -> float:
    try:
        return struct.unpack("f", struct.pack("f", x))[0]
    except OverflowError:
        return math.copysign(math.inf, x)


def as_int(x: Number) -> int:
    return 0 if math.isnan(x) else int(max(min(x, 2**31 - 1), -(2**31)))


def quotient(x: int, y: int) -> int:
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


# ---- Expressions ----

ON_BOTH: dict[str, Callable[[Number, Number], Number]] = {
    "+": lambda x, y: x + y,
    "-": lambda x, y: x - y,
    "*": lambda x, y: x * y,
    "<": lambda x, y: x < y,
    ">=": lambda x, y: x >= y,
    "==": lambda x, y: x == y,
}
ON_INTS: dict[str, Callable[[int, int], int]] = {
    "/": quotient,
    "%": lambda x, y: x - y * quotient(x, y),
    "<<": lambda x, y: x << (y & 31),
    ">>": lambda x, y: x >> (y & 31),
    "&": lambda x, y: x & y,
    "^": lambda x, y: x ^ y,
}


def expression(rng: random.Random, names: dict[str, Number], depth: int) -> tuple[str, Number]:
    """Its text and its value. Evaluating it may change `names`."""
    if not depth:
        name = rng.choice([*names])
        value = names[name]
        if isinstance(value, int) and rng.random() < 0.3:
            names[name] = wrap(value + 1)
            return f"{name}++", value
        return name, value
    (left, x), (right, y) = (expression(rng, names, rng.randrange(depth)) for _ in range(2))
    op = rng.choice([*ON_BOTH, *ON_INTS])
    if op in ON_INTS:
        value = wrap(ON_INTS[op](as_int(x), as_int(y) | 1))
        return f"((int){left} {op} ((int){right} | 1))", value
    is_real = isinstance(x, float) or isinstance(y, float)
    value = ON_BOTH[op](single(x), single(y)) if is_real else ON_BOTH[op](x, y)
    if isinstance(value, bool):
        return f"(({left} {op} {right}) + 0)", int(value)
    return f"({left} {op} {right})", single(value) if is_real else wrap(int(value))


# ---- Streams ----


@dataclass
class Stream:
    """On average it gives `push` items for `pop`."""

    text: str
    pop: int
    push: int
    run: Callable[[list[int]], list[int]]


def random_filter(rng: random.Random) -> Stream:
    pop, push, keeps = rng.randint(1, 3), rng.randint(1, 3), rng.random() < 0.3
    peek, start = pop + rng.choice([0, 1, 9, 40]), rng.randint(0, 1)
    index = rng.choice(["i", f"{peek} - 1 - i"])
    rates = rng.choice([f"peek {peek} pop {pop} push {push}"] * 4 + ["peek * pop * push *"])
    text = f"""add int->int filter {{ int[{peek}] w; int last;
        init {{ for (int i = 0; i < {peek}; i++) w[i] = i * i + 1; }}
        work {rates} {{
            int s = last; peek({peek - 1});
            for (int i = {start}; i < {peek}; i++) s += peek({index}) * w[i] ^ i;
            for (int i = 1; i <= {push}; i++) if (s % 2) push(s + i); else push(s - i);
            for (int i = 0; i < {pop}; i++) {"last = " * keeps}pop();
        }} }}"""

    def run(items: list[int]) -> list[int]:
        out, last = [], 0
        for at in range(0, len(items) - peek + 1, pop):
            seen = items[at : at + peek][:: 1 if index == "i" else -1]
            s = wrap(last + sum(seen[i] * (i * i + 1) ^ i for i in range(start, peek)))
            out += [wrap(s + i if s % 2 else s - i) for i in range(1, push + 1)]
            last = items[at + pop - 1] * keeps
        return out

    return Stream(text, pop, push, run)


def random_pipeline(rng: random.Random, depth: int) -> Stream:
    a, b = random_stream(rng, depth), random_stream(rng, depth)
    text = f"add pipeline {{ {a.text} {b.text} }}"
    return Stream(text, a.pop * b.pop, a.push * b.push, lambda items: b.run(a.run(items)))


def random_splitjoin(rng: random.Random, depth: int) -> Stream:
    children = [random_stream(rng, depth) for _ in range(rng.randint(1, 3))]
    copies = rng.random() < 0.4
    common = math.lcm(*(c.pop for c in children))
    dealt = [common if copies else c.pop for c in children]
    joined = [n // c.pop * c.push for n, c in zip(dealt, children, strict=True)]
    split = "duplicate" if copies else f"roundrobin({str(dealt)[1:-1]})"
    body = " ".join(c.text for c in children)
    text = f"add splitjoin {{ split {split}; {body} join roundrobin({str(joined)[1:-1]}); }}"

    def share(items: list[int], i: int) -> list[int]:
        starts = range(sum(dealt[:i]), len(items) - sum(dealt[i:]) + 1, sum(dealt))
        return items if copies else [x for at in starts for x in items[at : at + dealt[i]]]

    def run(items: list[int]) -> list[int]:
        parts = [(c.run(share(items, i)), joined[i]) for i, c in enumerate(children)]
        rounds = min(len(part) // n for part, n in parts)
        return [x for r in range(rounds) for part, n in parts for x in part[r * n : r * n + n]]

    return Stream(text, common if copies else sum(dealt), sum(joined), run)


def random_loop(rng: random.Random) -> Stream:
    delay = rng.randint(1, 5)
    text = f"""add feedbackloop {{ join roundrobin; split duplicate;
        body int->int filter {{ work pop 2 push 1 {{ push(pop() - 3 * pop()); }} }}
        for (int i = 0; i < {delay}; i++) enqueue i; }}"""

    def run(items: list[int]) -> list[int]:
        out = list(range(delay))
        for x in items:
            out.append(wrap(x - 3 * out[-delay]))
        return out[delay:]

    return Stream(text, 1, 1, run)


def random_stream(rng: random.Random, depth: int) -> Stream:
    if not depth:
        return random_loop(rng) if rng.random() < 0.2 else random_filter(rng)
    return rng.choice([random_pipeline, random_splitjoin])(rng, rng.randrange(depth))


class Random(StreamCase):
    def test_expressions(self) -> None:
        rng = random.Random(SEED)
        names: dict[str, Number] = {"a": 3, "b": -2147483600, "n[1]": 77, "x": 0.5, "y": -1000.25}
        code, expected = "", []
        for _ in range(150):
            text, value = expression(rng, names, 4)
            code += f"println({text});\n"
            expected.append(str(value))
        program = f"""void->void filter F {{ int a = 3; float x = 0.5;
            work {{ int b = -2147483600; int[2] n = {{0, 77}}; float y = -1000.25; {code} }} }}"""
        for native in ("off", "on"):
            lines = self.printed(program, "--items", "150", *settings(f"native={native}")).split()
            got = [x if x.lstrip("-").isdigit() else str(single(float(x))) for x in lines]
            self.assertEqual(got, expected)

    def test_streams(self) -> None:
        rng = random.Random(SEED)
        items = [rng.randint(-99, 99) for _ in range(1500)]
        self.write("in.csv", "x\n" + "".join(f"{x}\n" for x in items))
        for trial in range(12):
            stream = random_stream(rng, 3)
            program = f"int->int pipeline P {{ {stream.text} }}"
            expected = ["value", *map(str, stream.run(items))]
            native = "on" if trial % 6 == 0 else "off"
            for way in [*WAYS, ["--threads", "2", *settings("batch=50", f"native={native}")]]:
                self.assertEqual(self.printed(program, "in.csv", *way).split(), expected, program)


if __name__ == "__main__":
    main()
