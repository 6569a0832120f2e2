"""Scripts over input: files, pipes, threads, saved state and interrupts."""

import gzip
import os
import random
import re
import signal
import subprocess
from collections import Counter

from program import main, settings
from scripts import ScriptCase

ECHO = 'emit stdout <- string(input, "hex");'
EVERY_KIND = r"""
f := sawzall(string(input), `\S+`);
word := f[0];
n := int(f[1]);
counts: table sum[string] of {int, int};
ratio: table sum of float;
by_digit: table sum of map[int] of int;
highest: table maximum(3) of string weight int;
commonest: table top(3) of string weight int;
words: table unique(1000) of string;
digits: table set(10) of int;
middle: table quantile(5) of int;
drawn: table sample(3) of int;
dice: table sum of int;
log: table collection of n: int format("%d\n", n) file("log.txt");
emit counts[word] <- {1, n};
emit ratio <- 1.0 / float(n + 1);
emit by_digit <- {n % 10: 1};
emit highest <- word weight n;
emit commonest <- word weight 1;
emit words <- word;
emit digits <- n % 10;
emit middle <- n;
emit drawn <- n;
emit dice <- nrand(6);
if (n < 9) emit log <- n;
"""


def rows(count: int) -> list[tuple[str, int]]:
    draw = random.Random(1)
    return [(f"word{draw.randrange(9) ** 2}" * 3, draw.randrange(5000)) for _ in range(count)]


def as_text(some: list[tuple[str, int]]) -> str:
    return "".join(f"{word} {n}\n" for word, n in some)


def expected_tables(some: list[tuple[str, int]]) -> list[str]:
    """All but the two that are random."""
    counts, ratio = Counter(word for word, _ in some), 0.0
    for _, n in some:
        ratio += 1 / (n + 1)
    digits = sorted(Counter(n % 10 for _, n in some).items())
    ranked = sorted(n for _, n in some)
    return [
        *(
            f"counts[{w}] = {counts[w]}, {sum(n for v, n in some if v == w)}"
            for w in sorted(counts)
        ),
        f"ratio[] = {ratio:.15g}",
        "by_digit[] = { " + ", ".join(f"{d}: {c}" for d, c in digits) + " }",
        *(f"highest[] = {w}, {n}" for w, n in sorted(some, key=lambda row: -row[1])[:3]),
        *(
            f"commonest[] = {w}, {counts[w]}, 0"
            for w in sorted(sorted(counts), key=lambda w: -counts[w])[:3]
        ),
        f"words[] = {len(counts)}",
        *(f"digits[] = {d}" for d, _ in digits),
        *(f"middle[] = {ranked[max(-(-i * len(some) // 4) - 1, 0)]}" for i in range(5)),
    ]


class Inputs(ScriptCase):
    def test_a_line_is_its_bytes(self) -> None:
        lines = [b"\0\0a", b"", b" a,b\r", b"\xff\xfe", b"\xef\xbb\xbf#", b"x" * 300000, b"last"]
        for first in range(5):
            (self.folder / "in").write_bytes(b"\n".join(lines[first:]))
            self.assertEqual(
                self.script(ECHO, "in").split("\n")[:-1], [x.hex() for x in lines[first:]]
            )

    def test_inputs_come_in_the_order_given(self) -> None:
        (self.folder / "old").mkdir()
        self.write("a.log", "1")
        self.write("old/a.log", "2\n")
        (self.folder / "a.log.gz").write_bytes(gzip.compress(b"3\n"))
        found = self.script(ECHO, "old/a.log", "-", "a.log.gz", "a.log", "a.log", stdin="4\n")
        self.assertEqual(found.split(), ["32", "34", "33", "31", "31"])

    def test_a_slow_pipe_holds_back_the_file_after_it(self) -> None:
        self.write("a", "2\n")
        self.write("s.szl", ECHO)
        process = self.start("-f", "s.szl", "-", "a", stdin=subprocess.PIPE)
        for _ in range(2):
            process.stdin.write("1\n")
            process.stdin.flush()
            self.assertEqual(process.stdout.readline(), "31\n")
        self.assertEqual(self.finish(process)[0], "32\n")

    def test_no_input_is_one_run_and_empty_input_is_none(self) -> None:
        text = 'static x := ?{ emit stdout <- "static"; result 1; }; emit stdout <- "line";'
        self.assertEqual(self.script(text), "static\nline\n")
        self.assertEqual(self.script(text, stdin=""), "static\n")

    def test_explain_reads_and_runs_nothing(self) -> None:
        found = self.script(EVERY_KIND, "--explain", "--threads", "2", stdin="bad\n")
        self.assertEqual(len(re.findall(r"\(q\d+\) <- Map_Combine\(q\d+\)", found)), 2)
        self.assertRegex(found, r"<- Reduce\w*\(q\d+, \$counts, \$ratio")
        self.assertFalse((self.folder / "log.txt").exists())

    def test_files_and_stderr(self) -> None:
        self.write("data", "loaded")
        self.write(
            "s.szl",
            """
            static name := "out" + string(1);
            a: table collection of bytes file(name);
            b: table sum of n: int file("./out1") format("<%d>", n);
            emit a <- load("data"); emit b <- 1; emit stderr <- "warned";""",
        )
        self.assertEqual(self.run_cql(0, "-f", "s.szl"), ("", "warned\n"))
        self.assertEqual(self.read("out1"), "loaded<1>")
        self.assertIn("out1", self.run_cql(1, "-f", "s.szl", "out1")[1])
        self.assertEqual(self.read("out1"), "loaded<1>")

    def test_the_zone_is_that_of_tz(self) -> None:
        self.write(
            "s.szl",
            'emit stdout <- string(T"Jan 1 01:00 1970") + string(int(T"Jan 1 01:00 1970"));',
        )
        process = self.start("-f", "s.szl", env={**os.environ, "TZ": "Europe/Oslo"})
        self.assertEqual(self.finish(process)[0], "Thu Jan  1 01:00:00 CET 19700\n")


class Tables(ScriptCase):
    def test_no_setting_changes_an_answer(self) -> None:
        some = rows(25000)
        self.write("in", as_text(some))
        first = self.script(EVERY_KIND, "in", "--threads", "1")
        self.assertEqual(first.splitlines()[:-4], expected_tables(some))
        self.assertAlmostEqual(int(first.split()[-1]) / len(some), 2.5, delta=0.1)
        for variant in (["native=on"], ["batch=77", "schedule=3"], ["fusion=off"], ["fission=off"]):
            with self.subTest(variant):
                self.assertEqual(
                    self.script(EVERY_KIND, "in", "--threads", "4", *settings(*variant)), first
                )
                self.assertEqual(self.read("log.txt").split(), [str(n) for _, n in some if n < 9])

    def test_a_resumed_run_gives_the_same_tables(self) -> None:
        some = rows(3000)
        self.write("in", as_text(some))
        whole, log = self.script(EVERY_KIND, "in"), self.read("log.txt")
        self.write("in", as_text(some[:1234]))
        self.script(EVERY_KIND, "in", "--state", "state", "--threads", "1")
        self.write("in", as_text(some[1234:]), "a")
        self.assertEqual(self.script(EVERY_KIND, "in", "--state", "state", "--threads", "3"), whole)
        self.assertEqual(self.read("log.txt"), log)

    def test_a_stopped_run_goes_on_where_it_was(self) -> None:
        self.write(
            "s.szl",
            "t: table sum of int; emit t <- int(string(input)); emit stdout <- string(input);",
        )
        self.write("in", "1\n")
        process = self.start("-f", "s.szl", "in", "--follow", "--state", "state")
        self.assertEqual(process.stdout.readline(), "1\n")
        process.send_signal(signal.SIGTERM)
        self.assertEqual(self.finish(process)[0], "")
        self.write("in", "2\n", "a")
        self.assertEqual(self.output("-f", "s.szl", "in", "--state", "state"), "2\nt[] = 3\n")

    def test_no_state_is_saved_past_an_error(self) -> None:
        self.write("in", "1\nx\n2\n")
        for _ in range(2):
            out, err = self.failure(
                "emit stdout <- string(int(string(input)));", "in", "--state", "state"
            )
            self.assertEqual(out, "1\n")
            self.assertIn("undefined", err)

    def test_estimates_are_close(self) -> None:
        found = self.script("""
            u: table unique(100) of int; q: table quantile(5) of int; s: table sample(400) of int;
            for (i := 0; i < 150000; i++) {
                n := i * 7919 % 150000;
                emit u <- n; emit q <- n; emit s <- n;
            }""")
        numbers = [int(line.split()[-1]) for line in found.splitlines()]
        self.assertAlmostEqual(numbers[0], 150000, delta=7500)
        self.assertEqual((numbers[1], numbers[5]), (0, 149999))
        for i in range(5):
            self.assertAlmostEqual(numbers[1 + i], 37500 * i, delta=100)
        self.assertAlmostEqual(sum(numbers[6:]) / 400, 75000, delta=7500)


class Output(ScriptCase):
    def test_what_came_before_an_error_is_printed(self) -> None:
        before = "".join(f"{n}\n" for n in range(70000))
        self.write("in", before + "bad\n" + before)
        text = "t: table sum of int; emit t <- 1;\nemit stdout <- string(int(string(input)));"
        for variant in (["--threads", "3"], ["--threads", "1", *settings("fusion=off")]):
            out, err = self.failure(text, "in", *variant)
            self.assertEqual(out, before)
            self.assertRegex(err, r"(?s)^s\.szl:2:.*this line of in: bad\n$")
        self.assertEqual(
            self.failure('static x := ?{ emit stdout <- "a"; result 1 / 0; };', "in")[0], "a\n"
        )

    def test_a_pipe_is_answered_at_once_and_an_interrupt_prints_the_tables(self) -> None:
        self.write(
            "s.szl",
            "c: table collection of bytes; t: table sum of int; emit c <- input; emit t <- 1;",
        )
        process = self.start("-f", "s.szl", stdin=subprocess.PIPE)
        process.stdin.write("a\n")
        process.stdin.flush()
        self.assertEqual(process.stdout.readline(), "c[] = a\n")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.stdout.readline(), "t[] = 1\n")
        self.finish(process)

    def test_an_interrupt_prints_the_tables_of_a_file_too(self) -> None:
        self.write("in", ("x" * 99 + "\n") * 100000)
        self.write("s.szl", "t: table sum of int; emit t <- 1; emit stdout <- string(input);")
        process = self.start("-f", "s.szl", "in", "--threads", "2")
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        lines = process.stdout.read().splitlines()
        self.assertEqual(lines[-1], f"t[] = {len(lines)}")
        self.assertLess(len(lines), 100000)
        self.finish(process)

    def test_endless_output_streams_in_bounded_memory(self) -> None:
        self.write("s.szl", "for (i := 0;; i++) emit stdout <- new(string, 999, 'x');")
        process = self.start("-f", "s.szl", "--memory", "16M")
        self.assertEqual(len(process.stdout.read(40_000_000)), 40_000_000)
        process.stdout.close()
        self.finish(process)

    def interrupt(self, endless: str) -> None:
        self.write(
            "s.szl",
            't: table collection of string file("mark"); emit t <- new(string, 99999, 1);'
            + endless,
        )
        process = self.start("-f", "s.szl")
        self.wait_for(lambda: self.read("mark"))
        process.send_signal(signal.SIGINT)
        self.finish(process, -signal.SIGINT)

    def test_an_interrupt_stops_an_endless_loop(self) -> None:
        self.interrupt("for (;;) ;")

    def test_an_interrupt_stops_a_long_saw(self) -> None:
        self.interrupt("sawzall(new(string, 3000000, 'a'), `a.*[bc]|a`);")


class Costs(ScriptCase):
    def test_finding_from_the_end_is_not_quadratic(self) -> None:
        self.script("""
            part := new(string, 2000000, 'a') + "b";
            many := new(string, 6000000, 'a');
            assert(strrfind(part, "é" + part + part + many) == 1 + len(part));
            assert(strrfind(part, many) == -1 && strrfind(many, part) == -1);
        """)

    def test_appending_and_indexing_are_not_quadratic(self) -> None:
        """Each would take minutes if it were."""
        self.script("""
            t: {a: array of int, s: string} = {{}, ""};
            next: function(): int { return len(t.a); };
            for (i := 0; i < 200000; i++) {
                t.a = t.a + {next()} + t.a[$ / 2:$ / 2];
                t.s = t.s + "é";
            }
            b: array of int = {};
            m: map[int] of int = {:};
            marks := new(bytes, 4000000, 0);
            for (i := 0; i < len(t.s); i++) {
                b[$:$] = {t.s[i]};
                m[i] = b[$ - 1] + lookup(m, i - 1, 0);
                marks[i] = marks[len(marks) - 1] + 1;
            }
            assert(m[199999] == 200000 * 'é' && t.a[$ - 1] == 199999 && marks[7] == 1);""")

    def test_runs_of_a_class_are_as_pcre_finds_them(self) -> None:
        classes = [
            r"\S",
            r"\s",
            r"\w",
            r"\W",
            r"\d",
            r"\.",
            "[a-f]",
            "[^,]",
            r"[^\s,]",
            r"[\]\-x]",
            "[]a]",
            "[é]",
        ]
        draw = random.Random(2)
        sizes = [*range(140), 511, 512, 513, 1500]
        lines = ["".join(draw.choices("ab1 ,.]-x_\t\x7fé\u00a0€", k=size)) for size in sizes]
        lines += [letter * size for letter in "a " for size in (63, 64, 65, 512, 1024)]
        checks = "".join(
            f"assert(sawzall(s, `{c}+`) == sawzall(s, `(?:{c})+`));\n" for c in classes
        )
        for simd in ("simd=on", "simd=off"):
            self.script("s := string(input);\n" + checks, *settings(simd), stdin="\n".join(lines))


if __name__ == "__main__":
    main()
