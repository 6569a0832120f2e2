"""Seeded random Brooklet programs and queries with defs. They mix kinds as the checker allows:
nulls anywhere, integers beside reals, records of several forms, and now and then a wrong kind."""

import random

ROWS = """ts,a,b,s,unused
1,3,2.5,x,1
2,,0,a text that is not inline,2
2,-4,,,3
5,0,1e300,é,4
6,7,-0.25,x,5
9,2,3,12.5,6
"""
SORTS = ["number", "text", "truth", "list", "pair", "record", "span"]
LITERALS = {
    "number": ["0", "1", "2", "3", "7", "0.0", "0.5", "2.0", "(0 - 3)", "3037000500"],
    "text": ['""', '"x"', '"7"', '"a literal that is not inline"'],
    "truth": ["true", "false"],
    "span": ["{low: 0.5, high: 2.0}"],
    "list": ["[]", "[1, 2]", "[0.5]"],
    "pair": ['(1, "x")', '(0.5, "")'],
    "record": ['{n: 1, s: "x"}', '{s: "y", n: 2.5}'],
}
# In a form, <sort> stands for an expression.
FORMS = {
    "number": [
        *(f"(<number> {op} <number>)" for op in "++--*/%"),
        *(f"(<number>).{name}()" for name in ("sqrt", "abs", "ln", "exp", "toF64")),
        *(f"(<number>).{name}(<number>)" for name in ("min", "max", "pow")),
        "(-<number>)",
        "(<number>).pow(2)",
        "(<list>).len()",
        "(<text>).len()",
        "(<list>)[<number>]",
        "(<pair>).0",
        "(<record>).n",
        "(<span>).low",
        "least(<number>, 2)",
        "(<list> ?? []).fold(<number>, fun(u, v) = u + v)",
    ],
    "text": [
        "(<text> + <text>)",
        "(<pair>).1",
        "(<record>).s",
        "(<text>).max(<text>)",
        'upper(<text> + "")',
    ],
    "truth": [
        *(f"(<number> {op} <number>)" for op in ("<", "<=", ">", ">=", "==", "!=")),
        *(f"(<{sort}> == <{sort}>)" for sort in SORTS),
        *(f"(<{sort}> != null)" for sort in SORTS),
        "(<text> < <text>)",
        "(<truth> && <truth>)",
        "(<truth> || <truth>)",
        "(!<truth>)",
    ],
    "span": ["{low: <number>, high: 1.5}", "{low: (<number>).toF64(), high: (<number>).sqrt()}"],
    "list": ["[<number>]", "[<number>, <number>]", "(<list> + <list>)", "(<list> + [<number>])"],
    "pair": ["(<number>, <text>)", "[(<number>, <text>), <pair>][<number>]"],
    "record": [
        "{n: <number>, s: <text>}",
        "{n: <number>, s: <text>}",
        "{s: <text>, n: <number>, more: <list>}",
        "[<record>][0]",
    ],
}


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.scope: list[tuple[str, str]] = []
        self.helpers: list[tuple[str, str, str]] = []
        self.text = ""
        self.names = 0
        for _ in range(2):
            self.add_helper()

    def name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def add_helper(self) -> None:
        name, takes, gives = self.name(), self.random.choice(SORTS), self.random.choice(SORTS)
        self.scope = [("p", takes)]
        self.text += f"def {name}(p) = {{ {self.expression(gives, 2)} }}\n"
        self.helpers.append((name, takes, gives))

    def fill(self, form: str, depth: int) -> str:
        for sort in SORTS:
            while f"<{sort}>" in form:
                form = form.replace(f"<{sort}>", self.expression(sort, depth), 1)
        return form

    def block(self, sort: str, depth: int) -> str:
        outer, total, item, part = list(self.scope), self.name(), self.name(), self.name()
        start = self.fill(f"var {total} = <{sort}>;", depth)
        self.scope.append((total, sort))
        if self.random.random() < 0.5:
            head = self.fill(f"for {item} in <list> ?? [] {{", depth)
        else:
            head = self.fill(f"val ({item}, {part}) = <pair>; if <truth> {{", depth)
        self.scope.append((item, "number"))
        body = self.fill(f"{total} = <{sort}>;", depth)
        self.scope = outer
        return f"(if true {{ {start} {head} {body} }}; {total} }} else {{ null }})"

    def expression(self, sort: str, depth: int) -> str:
        draw = self.random.random()
        known = [name for name, has in self.scope if has == sort]
        calls = [f"{name}(<{takes}>)" for name, takes, gives in self.helpers if gives == sort]
        if draw < 0.04:
            return "null"
        if depth == 0 or draw < 0.2:
            return self.random.choice(known if known and draw > 0.1 else LITERALS[sort])
        if draw < 0.28:
            return self.block(sort, depth - 1)
        other = self.random.choice(SORTS) if draw < 0.285 else sort
        general = [f"(if <truth> {{ <{sort}> }} else {{ <{other}> }})", f"(<{sort}> ?? <{sort}>)"]
        forms = general + calls if draw < 0.5 else FORMS[sort]
        return self.fill(self.random.choice(forms), depth - 1)

    def items(self, sort: str) -> str:
        forms = ["[<S>]", "[<S>, <S>]", "if <truth> { [<S>] }", "(null ?? [<S>]) + [<S>]"]
        return self.fill(self.random.choice(forms).replace("S", sort), 2)


def program(seed: int) -> str:
    """It reads ROWS as t. One in three has a variable that two operators share."""
    w = Writer(seed)
    passed, kept = w.random.choice(SORTS), w.random.choice(SORTS)
    shared = seed % 3 == 0
    w.scope = [("(r.a + 0)", "number"), ("(r.b * 1)", "number"), ('(r.s + "")', "text")]
    w.text += f"def Keep(r) = {{ if {w.fill('<truth>', 1)} || r.ts > 1 {{ [r] }} }}\n"
    w.text += f"def Map(r) = {{ {w.items(passed)} }}\n"
    w.scope = [("x", passed), ("old", kept)]
    w.text += f"def Fold(x, old) = {{ ({w.items(passed)}, {w.fill(f'<{kept}>', 3)}) }}\n"
    w.scope = w.scope if shared else w.scope[:1]
    row = w.fill("{n: <number>, m: <number>, s: <text>, t: <truth>, u: <truth>}", 3)
    w.text += f"def Show(x{', old' * shared}) = {{ [{row}] }}\n"
    return f"""output out; input t;
(kept) <- Keep(t); (mapped) <- Map(kept); (folded, $v) <- Fold(mapped, $v);
(out) <- Show(folded{", $v" * shared});
{w.text}"""


def query(seed: int) -> str:
    """A scalar def and one that is recomputed, over ROWS as t."""
    w = Writer(seed)
    w.scope = [("i", "number"), ("x", "number"), ("s", "text")]
    result = w.expression(w.random.choice(SORTS[:3]), 4)
    w.text += f"def f(i: i64, x: f64, s: text) = {{ {result} }}\n"
    w.scope = [("xs", "list"), ("xs[1]", "number")]
    w.text += f"def g(xs: Vec[f64]): f64 = {{ xs[0] + {w.expression('number', 3)} }}\n"
    return f"{w.text} select f(a, b, s), f(2, b, 'k'), g(b) over (rows 2 preceding) from t"
