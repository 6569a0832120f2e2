"""Odd but legal SQL over fixed tables, whose answers do not depend on the order of rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random

NUMBERS = ["a", "b", "c"]
TABLES = ["t0", "t1", "t2", "t3"]
COLUMNS = (
    "(id integer primary key, a integer, b int, c integer, r float, w varchar(40))"
)
VIEW = "create view v0 as select id, b as a, a + 1 as b, c, r, w from t1 where id <> 1"
WORDS = ["x", "X", "pear", "12", "a text too long to be inline"]


def schema(rng: Random) -> list[str]:
    def number() -> str:
        return "null" if rng.random() < 0.15 else str(rng.randint(-3, 9))

    def row(key: int) -> str:
        word = rng.choice([*(f"'{w}'" for w in WORDS), "null"])
        real = rng.choice(["null", "0.5", "2.0", "-1.25", "7.75", "3"])
        return f"({key}, {number()}, {number()}, {number()}, {real}, {word})"

    statements = [f"create table {name}{COLUMNS}" for name in TABLES]
    for name in TABLES[:2]:
        statements += [
            f"insert into {name} values {row(i)}" for i in range(rng.randint(3, 6))
        ]
    return [
        *statements,
        "create unique index by_id on t2 (id desc, a)",
        "insert into t2 select * from t0 where id > 0",
        f"insert into t2(id, c, b, a, r, w) values {row(20)}, {row(21)}",
        *([f"insert into t3 values {row(0)}"] if rng.random() < 0.6 else []),
        VIEW,
    ]


def one_type(value: str) -> str:
    """A column has one type, where SQLite's may hold both 1 and 1.0, which divide differently."""
    return f"cast({value} as real)" if re.search(r"\.r\b|real|avg", value) else value


@dataclass(frozen=True)
class Scope:
    """What an expression may read. `rows` is the scope inside an aggregate, if one is allowed."""

    numbers: list[str] = field(default_factory=list)
    reals: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    rows: "Scope | None" = None
    nesting: int = 0  # How many more levels of subqueries there may be.

    def beside(self, other: "Scope") -> "Scope":
        return Scope(
            self.numbers + other.numbers,
            self.reals + other.reals,
            self.words + other.words,
            nesting=self.nesting,
        )


class OddSql:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.aliases = 0

    def one(self, *choices: str) -> str:
        return self.rng.choice(choices)

    def any(self, *makers: Callable[[], str]) -> str:
        return self.rng.choice(makers)()

    def some(self, make: Callable[[], str], least: int = 1, most: int = 3) -> str:
        return ", ".join(make() for _ in range(self.rng.randint(least, most)))

    def chance(self, p: float) -> bool:
        return self.rng.random() < p

    def aggregate(self, rows: Scope) -> str:
        if self.chance(0.3):
            return "count ( * )"
        name = self.one("count", "sum", "min", "max", "avg")
        value = one_type(self.number(rows, 1))
        call = f"{name} ( {self.one('', '', 'all ', 'distinct ')}{value} )"
        return call + (
            f" filter (where {self.test(rows, 0)})" if self.chance(0.1) else ""
        )

    def atom(self, s: Scope) -> str:
        if s.rows and self.chance(0.4):
            return self.aggregate(s.rows)
        if s.numbers and self.chance(0.65):
            return self.rng.choice(
                s.reals if s.reals and self.chance(0.1) else s.numbers
            )
        return "null" if self.chance(0.06) else str(self.rng.randint(0, 9))

    def number(self, s: Scope, depth: int) -> str:
        def n() -> str:
            return self.number(s, depth - 1)

        signs = self.one("", "", "", "- ", "+ ", "- - ", "+ - ")
        if depth <= 0 or self.chance(0.2):
            return signs + self.atom(s)
        if s.nesting and self.chance(0.25):
            return signs + one_type(f"({self.scalar_query(s)})")
        return signs + self.any(
            lambda: f"{n()} {self.one(*'+-*/')} {n()}",
            lambda: f"{n()} {self.one(*'+-*/')} {n()}",
            lambda: f"( {n()} {self.one(*'+-*/%')} {n()} )",
            lambda: (
                f"cast ( {self.one(n(), 'null')} as {self.one('integer', 'real')} )"
            ),
            lambda: f"coalesce ( {self.some(n, 2)} )",
            lambda: f"{self.one('nullif', 'ifnull')} ( {n()}, {n()} )",
            lambda: self.one(f"abs ( {n()} )", f"length ( {self.word(s)} )"),
            lambda: (
                f"case {n()} when {n()} then {n()} when {n()} then null {self.rest(n)}"
            ),
            lambda: f"case when {self.test(s, depth - 1)} then {n()} {self.rest(n)}",
            lambda: f"( 0 + ( {self.test(s, depth - 1)} ) )",
        )

    def rest(self, make: Callable[[], str]) -> str:
        return self.one("end", "else null end", f"else {make()} end")

    def word(self, s: Scope) -> str:
        word = self.one(*s.words, *s.words, f"'{self.one(*WORDS)}'")
        return self.one(
            word, word, word, f"upper({word})", f"{word} || 'x'", f"substr({word}, 2)"
        )

    def test(self, s: Scope, depth: int) -> str:
        def n() -> str:
            return "null" if self.chance(0.07) else self.number(s, min(depth, 1))

        no = self.one("", "", "not ")
        compare = self.one("=", "=", "<", "<=", ">", ">=", "<>", "!=", "is", "is not")
        if s.nesting and self.chance(0.3):
            return self.any(
                lambda: f"{no}exists ({self.query(s, 1)})",
                lambda: f"{n()} {no}in ({self.query(s, 1)})",
            )
        if depth > 0 and self.chance(0.4):
            sides = (self.test(s, depth - 1) for _ in range(2))
            return f"{no}( {self.one(' and ', ' or ').join(sides)} )"
        return self.one("", "", "not ") + self.any(
            lambda: f"{n()} {compare} ( {n()} )",
            lambda: f"{self.atom(s)} {compare} {self.atom(s)}",
            lambda: f"( {n()} ) is {no}null",
            lambda: f"{n()} {no}between {n()} and {n()}",
            lambda: f"{n()} {no}in ( {self.some(n, 0, 4)} )",
            lambda: f"{self.word(s)} {self.one(compare, no + 'like')} {self.word(s)}",
        )

    def item(self, outer: Scope) -> tuple[str, Scope]:
        self.aliases += 1
        name = f"x{self.aliases}"
        numbers = [f"{name}.{column}" for column in NUMBERS]
        if outer.nesting and self.chance(0.15):
            body = self.query(outer, len(NUMBERS), named=True)
            return f"({body}) {name}", Scope(numbers)
        table = f"{self.one(*TABLES, 'v0')} {self.one('', 'as ')}{name}"
        return table, Scope(numbers, [f"{name}.r"], [f"{name}.w"])

    def source(self, outer: Scope, count: int) -> tuple[str, Scope]:
        if count == 1:
            return self.item(outer)
        on_right = self.one("1", "1", "2") if count > 2 else "1"
        left, ours = self.source(outer, count - int(on_right))
        right, theirs = self.source(outer, int(on_right))
        both = ours.beside(theirs)
        join = self.one(
            ",",
            "cross join",
            "join",
            "left join",
            "left outer join",
            "right join",
            "full join",
        )
        text = f"{left} {join} {right if on_right == '1' else f'( {right} )'}"
        if join not in (",", "cross join"):
            equal = f"{self.one(*ours.numbers)} = {self.one(*theirs.numbers)}"
            # Some versions of SQLite lose a right join's rows to a constant term of an earlier ON.
            test = f"({self.test(both, 1)} or {ours.numbers[0]} > 99)"
            text += " on " + self.one(equal, test, f"{equal} and {test}")
        return text, both

    def rows(self, outer: Scope) -> tuple[str, Scope, Scope]:
        """FROM and WHERE; their own columns; and those with the enclosing selects'."""
        outer = replace(outer, rows=None, nesting=max(outer.nesting - 1, 0))
        text, own = self.source(outer, self.rng.choice([1, 1, 1, 2, 2, 3]))
        seen = outer.beside(own)
        tests = [self.test(seen, 2)] if self.chance(0.5) else []
        if outer.numbers and self.chance(0.6):
            compare = self.one("=", "=", "<", "is")
            tests.append(
                f"{self.one(*own.numbers)} {compare} {self.one(*outer.numbers)}"
            )
        where = " where " + " and ".join(tests) if tests else ""
        return f"from {text}{where}", own, seen

    def scalar_query(self, outer: Scope) -> str:
        if self.chance(0.3):
            return f"{self.query(outer, 1)} order by 1 {self.one('', 'desc')} limit 1"
        text, own, _ = self.rows(outer)
        return (
            f"select {self.number(Scope(outer.numbers, rows=own), 0)} + count(*) {text}"
        )

    def select(self, outer: Scope, width: int, named: bool) -> str:
        text, own, seen = self.rows(outer)
        total = ""
        if self.chance(0.1):
            text, seen = (
                "",
                replace(outer, nesting=0, rows=self.rng.choice([None, Scope()])),
            )
        elif self.chance(0.2):
            seen, total = replace(outer, rows=own, nesting=seen.nesting), " + count(*)"
        elif self.chance(0.3):
            keys = self.rng.choices(own.numbers, k=self.rng.randint(1, 3))
            seen = Scope(keys + outer.numbers, rows=own, nesting=seen.nesting)
            text += f" group by {', '.join(keys)}"
            text += f" having {self.test(seen, 1)}" if self.chance(0.4) else ""
        shape = "cast({} as integer) {}" if named else "{} {}"
        items = (
            shape.format(
                self.number(seen, self.rng.randint(0, 3)) + total,
                self.one("", "as ") + name,
            )
            for name in NUMBERS[:width]
        )
        return (
            f"select {self.one('', '', 'all ', 'distinct ')}{', '.join(items)} {text}"
        )

    def query(self, outer: Scope, width: int, named: bool = False) -> str:
        text = self.select(outer, width, named)
        while self.chance(0.15):
            operator = self.one("union", "union all", "except", "intersect")
            text += f" {operator} {self.select(outer, width, named)}"
        return text

    def statement(self) -> str:
        width = self.rng.randint(1, 3)
        text = self.query(Scope(nesting=self.rng.choice([0, 0, 2, 2, 3])), width)
        if self.chance(0.2):
            keys = self.rng.sample(range(1, width + 1), width)
            text += " order by " + ", ".join(
                f"{k} {self.one('', 'desc', 'nulls last')}" for k in keys
            )
            text += self.one("", " limit 3", " limit 2 offset 1")
        return text
