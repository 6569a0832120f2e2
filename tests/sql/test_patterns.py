"""match_recognize: against Python's re on random patterns and rows, and by example."""

import os
import random
import re
import subprocess

from program import Case, main, settings

SEED = int(os.environ.get("SEED", "1"))
# A row's v is a digit, and a variable is a class of digits.
CLASSES = {"A": "01", "B": "12", "C": "023", "X": "0123"}
QUANTIFIERS = ["*", "+", "?", "{2}", "{2,}", "{1,3}", "{,2}"]
HEADER = "id,ts,k,v\n"
PRICES = "ts,k,v\n1,a,10\n2,a,8\n3,b,5\n4,a,7\n5,a,9\n6,b,4\n7,a,12\n8,a,11\n9,b,6\n"
DIP = "pattern (A D+ U+) define D as v < prev(v), U as v > prev(v)"


def random_pattern(rng, depth):
    """As SQL and as a regular expression, in which each use of a variable is a group."""
    if not depth or rng.random() < 0.25:
        name = rng.choice("AABBCCX")
        sql, regex = name, f"(?P<{name}{rng.getrandbits(40)}>[{CLASSES[name]}])"
    else:
        parts = [random_pattern(rng, depth - 1) for _ in range(rng.randint(1, 3))]
        glue = rng.choice(["", "", "|"])
        sql = "(" + f" {glue} ".join(part[0] for part in parts) + ")"
        regex = "(?:" + glue.join(part[1] for part in parts) + ")"
    quantifier = rng.choice(QUANTIFIERS) + rng.choice(["", "", "?"]) if rng.random() < 0.5 else ""
    return sql + quantifier, regex + quantifier


def expected_matches(rows, regex, skip, within):
    """The key, number, first row and length of each match, and the variable of its last row."""
    found = []
    for key in sorted({row[2] for row in rows}):
        own = [row for row in rows if row[2] == key]
        text = "".join(str(row[3]) for row in own)
        start = number = 0
        while start < len(own):
            limit = sum(not within or row[1] < own[start][1] + within for row in own)
            match = regex.match(text, start, limit)
            if not match or match.end() == start:
                start += 1
                continue
            number += 1
            last = next(
                n for n in regex.groupindex if match.span(n) == (match.end() - 1, match.end())
            )
            found.append(f"{key},{number},{own[start][0]},{match.end() - start},{last[0]}")
            targets = {"to next row": start + 1, "past last row": match.end()}
            start = targets.get(skip) or match.start("T0" if "first" in skip else "T1")
    return found


def random_rows(rng, count, keys):
    rows, time = [], 0
    for i in range(count):
        time += rng.choice([0, 1, 1, 2])
        rows.append(
            (i, time, f"a-key-too-long-to-be-inline-{rng.randrange(keys)}", rng.randrange(4))
        )
    return rows


def as_csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def random_query(rng, recalls):
    sql, regex = random_pattern(rng, 2)
    skip = rng.choice(["past last row", "past last row", "to next row", "to first T", "to last T"])
    if skip.endswith("T"):
        sql, regex = f"X T {sql} T", f"(?P<X0>.)(?P<T0>.){regex}(?P<T1>.)"
    within = rng.choice([0, 0, 15, 40, 100])
    # Always true, but it takes the operator to its other way of matching.
    extra = " and count(*) > 0" if recalls else ""
    defines = [f"{n} as v in ({','.join(c)}){extra}" for n, c in CLASSES.items() if n in sql]
    query = f"""select * from s match_recognize (partition by k order by ts
        measures match_number() as n, first(id) as id, count(*) as length, classifier() as last
        after match skip {skip} pattern ({sql}) {f"within {within}" if within else ""}
        define {", ".join(defines)})"""
    return query, re.compile(regex), skip, within


class RandomPatterns(Case):
    def script(self, queries):
        return "".join(f"copy ({query}) to '{i}.csv';" for i, query in enumerate(queries))

    def results(self, count):
        return [self.read(f"{i}.csv").splitlines()[1:] for i in range(count)]

    def test_both_ways_of_matching_agree_with_re(self):
        rng = random.Random(SEED)
        rows = random_rows(rng, 100, 10)
        self.write("s.csv", HEADER + as_csv(rows))
        cases = [random_query(rng, i % 2) for i in range(200)]
        self.output(self.script(case[0] for case in cases), "s.csv")
        for got, (query, *rest) in zip(self.results(len(cases)), cases, strict=True):
            self.assertEqual(sorted(got), sorted(expected_matches(rows, *rest)), query)

    def test_threads_batches_and_restarts_change_nothing(self):
        rng = random.Random(SEED)
        rows = random_rows(rng, 600, 20)
        script = self.script(random_query(rng, i % 2)[0] for i in range(12))
        self.write("s.csv", HEADER + as_csv(rows))
        self.output("--threads=1", script, "s.csv")
        expected = self.results(12)
        self.assertGreater(sum(map(len, expected)), 200)
        for trial, ends in enumerate([[600], [600], [150, 151, 400, 600], [300, 600]]):
            self.setUp()
            for end in ends:
                self.write("s.csv", HEADER + as_csv(rows[:end]))
                options = settings(f"schedule={trial + end}", f"batch={rng.choice([1, 7, 64])}")
                options += ["--state=saved"] if len(ends) > 1 else []
                self.output(f"--threads={rng.choice('238')}", *options, script, "s.csv")
            self.assertEqual(self.results(12), expected, ends)


class Examples(Case):
    def rows(self, clauses, data=PRICES, select="*"):
        self.write("s.csv", data)
        return self.output(f"select {select} from s match_recognize ({clauses})", "s.csv").split()

    def test_all_rows_have_running_and_final_measures(self):
        self.assertEqual(
            self.rows(f"""partition by k order by ts measures classifier() as c, sum(D.v) as run,
                final last(U.v) as top, last(v, 1) as before all rows per match {DIP}"""),
            [
                "k,ts,c,run,top,before,v",
                *["a,1,A,,12,,10", "a,2,D,8,12,10,8", "a,4,D,15,12,8,7", "a,5,U,15,12,7,9"],
                *["a,7,U,15,12,9,12", "b,3,A,,6,,5", "b,6,D,4,6,5,4", "b,9,U,4,6,4,6"],
            ],
        )

    def test_a_match_has_the_time_at_which_it_was_certain(self):
        clauses = (
            "partition by k order by ts measures count(*) as n pattern (A+) {} define A as v > 4"
        )
        self.assertEqual(
            self.rows(clauses.format(""), select="_time, k, n")[1:], ["6,b,1", "9,a,6", "9,b,1"]
        )
        self.assertEqual(
            self.rows(clauses.format("within 5"), select="_time, k, n")[1:],
            ["6,a,4", "6,b,1", "9,a,2", "9,b,1"],
        )

    def test_the_clock_alone_ends_a_match_on_live_input(self):
        query = """select * from stdin match_recognize (partition by k measures count(B.*) as n
            pattern (A B?) within 20ms)"""
        process = self.start(query, stdin=subprocess.PIPE)
        process.stdin.write("k,v\na,1\n")
        process.stdin.flush()
        self.assertEqual([process.stdout.readline() for _ in range(2)], ["k,n\n", "a,0\n"])
        self.finish(process)

    def test_conditions_recall_the_match(self):
        for define, expected in {
            "B as v < A.v": ["1,5", "7,8"],
            "B as sum(B.v) < 16": ["1,4", "5,7"],
            "B as avg(v) >= 9": ["1,2", "5,8"],
            "B as v > prev(A.v)": ["4,8"],
            "B as last(B.v, 1) is null or v < last(B.v, 1)": ["1,4", "5,8"],
            "B as v > prev(first(v), 2)": ["5,8"],
        }.items():
            clauses = (
                f"partition by k order by ts measures A.ts, B.ts pattern (A B+) define {define}"
            )
            got = [row[2:] for row in self.rows(clauses) if row.startswith("a")]
            self.assertEqual(got, expected, define)

    def test_measures_keep_nulls_and_long_text(self):
        data = "ts,t\n1,\n2,a-text-that-is-not-inline\n3,a-text-that-is-not-inline\n4,\n"
        clauses = """measures first(t) is null as a, first(t, 1) as b, count(distinct t) as c,
            count(*) filter (where classifier() = 'B') as d, count(Z.*) as e pattern (A B+ Z?)"""
        self.assertEqual(
            self.rows(clauses, data, "b, c, d, e")[1], "a-text-that-is-not-inline,1,3,0"
        )

    def test_finished_input_takes_any_order(self):
        clauses = (
            "order by v desc measures A.ts as a, B.ts as b pattern (A B) define B as prev(k) <> k"
        )
        self.assertEqual(self.rows(clauses), ["a,b", "4,9"])
        script = """create table t (n integer); insert into t values (3), (1), (2), (5);
            select * from t match_recognize (order by n measures count(*) as c
            pattern (A B*) define B as n = prev(n) + 1)"""
        self.assertEqual(self.output(script).split(), ["c", "3", "1"])

    def test_the_new_words_are_still_names(self):
        words = "pattern define measures within after skip next one past per match match_recognize"
        for word in words.split():
            query = f"select {word}, {word} + 1 {word} from (select 1 as {word}) {word}"
            self.assertEqual(self.output(query).split()[1], "1,2")

    def test_hard_patterns_are_linear(self):
        """Any of these would take hours if it cost the square of the rows."""
        data = "ts,v\n" + "".join(f"{i},1\n" for i in range(200000))
        for pattern, count in {
            "pattern ((A | A)* B)": 0,
            "after match skip to next row pattern ((A*)* B) within 100000": 0,
            "pattern ((A A)* B | A) within 100000": 200000,
        }.items():
            clauses = f"order by ts measures A.v as v {pattern} define B as v = 2"
            self.assertEqual(self.rows(clauses, data, "count(*)")[-1], str(count))

    def test_mistakes_are_explained(self):
        self.write("s.csv", PRICES)
        for clauses, message in {
            "pattern (A{1001})": "the pattern is too large",
            "pattern (((A{0}){99999}){99999})": "the pattern is too large",
            "pattern (A{3,2})": "the least count is more",
            "pattern (A**)": 'unexpected "**" in the pattern',
            "pattern (A |)": 'unexpected ")" in the pattern',
            "pattern (^A)": "anchors, exclusions and permute",
            "pattern (DOWN) define DOWNN as v > 1": "Did you mean",
            "pattern (A) define A as v > 1, a as v > 2": "defined twice",
            "pattern (A B) define B as sum(A.v + B.v) > 1": "two variables",
            "pattern (A) define A as next(v) > 1": "next cannot be used",
            "pattern (A) define A as v in (select 1)": "a subquery cannot be used",
            "pattern (A) define A as prev(sum(v)) > 1": "prev takes a value of one row",
            "patern (A B+)": "Did you mean pattern?",
            "pattern (A) within 0": "more than 0",
            "after match skip to first A pattern (A B)": "would repeat",
            "after match skip to B pattern (A B??)": "it has no row",
        }.items():
            query = f"select * from s match_recognize (measures count(*) as n {clauses})"
            err = self.run_cql(1, query, "s.csv")[1]
            self.assertIn(message, err)
            self.assertIn("^", err)


if __name__ == "__main__":
    main()
