"""What a script is refused for, or stopped by, and where the error is said to be."""

from program import main
from scripts import ScriptCase

# Each line is a script, then => and a part of its error.
SYNTAX = r"""
x := 1 => 1:7: expected ";", but the script ends
x := (1; => expected ")", but found ";"
x := ; => expected an expression
x: = 1; y: ; => expected a type
if x => expected "("
f(1 2); => expected "," or ")", but found a literal
{ x := 1; => expected a statement or "}"
x := 1 < 2 < 3; => but are bool and int
if (x<-1) {} => put a space after the <
x := "abc; => never closed
x := "\0"; => cannot hold a NUL
x := "\ud800"; => surrogate
x := "\u12"; => too few digits
x := 'ab'; => one character
x := X"123"; => pairs of hexadecimal
x := 09; => not a number
x := 0x; => no digits
x := 9223372036854775808; => too large for an int
x := 99999999999999999999U; => does not fit
x := 1e999; => too large for a float
x := T"soon"; => is not a time
x := \; => no meaning
include "missing.szl" => cannot include missing.szl
include "s.szl" => limit of 32 levels
"""

TYPES = r"""
x := 1 + 1.0; => 1:8: the two sides of + must have one type, but are int and float
x := 1.0 % 2.0; => % cannot be applied to float
x := true < false; => < cannot be applied to bool
x := -"a"; => - cannot be applied to string
x := 1; x = "a"; => expected int, but found string
x := match("a", input); => Convert it with string(...).
count = 1; => Declare it with count :=
x := 1; x := 2; => already declared
total := 1; y := totl; => Did you mean "total"?
{ x := 1; } y := x; => "x" is not declared
x: int = x; => "x" is not declared
x := int; => is a type
x: len; => expected a type
x := len; => can only be called
if (1) ; => expected bool
x := {:}; => nothing says what type
x := {1: 2, 3}; => either every element has a key
x := {1: 2, "a": 3}; => must have one type
x: {a: int}; x = {1, 2}; => has 1 fields, not 2
x: {a: int, a: int}; => two fields named "a"
x := {1, "a"}; y := x.b; => has no field "b"
x := 1; y := x[0]; => int cannot be indexed
x := {1: 2}; y := x[0:1]; => cannot be sliced
x := $; => only in the brackets
1 = 2; => cannot be assigned to
x := "a"; x++; => ++ cannot be applied to string
type T = {next: T}; => can hold itself only within
type T = {{int, {T}}}; => can hold itself only within
f: function() {}; x := f(); => has no value
f: function(n: int) {}; f(); => takes 1 argument, not 0
f: function() { return 1; }; => no result to return
f: int {}; => only a function can have a body
x := 1; x(); => cannot be called
break; => break is outside any loop
for (;;) { f: function() { continue; }; } => continue is outside any loop
x := ?{ }; => has no result
switch (1) { case 1: ; } => needs a default
switch (1) { case "a": default: } => expected int
static x := 1; x = 2; => read-only
PI = 3.0; => read-only
x := 1; static y := x; => "x" is not static
static f: function(): int { return len(input); }; => "input" is not static
n := 1; t: table top(n) of int weight int; => "n" is not static
when (i: some int; i > 0) ; => indexes nothing by "i"
when (j: some int; i: some int; {i}[j] > 0) ; => a quantifier that has no range
when (k: some string; {1}[len(k)] > 0) ; => no map whose keys
x := bool(1); => int cannot be converted to bool
x := float("1", 10); => takes no base
x := format("%d", "a"); => %d needs an int, and is given string
x := format("%s %s", "a"); => %s needs a string, and is given no value
x := format("a", 1); => uses 0 of its 1 arguments
x := format("%ld", 1); => %l is not supported
x := match("(", ""); => bad pattern
x := len(1); => int has no length
x := sqrt(1); => expected float
x := sort({{1}}); => an array of scalars
x := keys({1}); => needs a map
x := strfind("a"); => takes 2 arguments, not 1
x := match("a", skip "b"); => only in a saw
type T = {function(table set(1) of x: T format("%s", x))}; => declaration has not ended
t: table sum of string; => cannot add up string
t: table top(1) of int; => needs a weight
t: table set of int; => needs a size
t: table set(-1) of int; => cannot be negative
t: table set(1) of function(); => cannot hold functions
t: table sum[int] of int; emit t <- 1; => has 1 index, not 0
t: table sum of int; emit t <- 1.0; => expected int
t: table sum of int; emit t <- 1 weight 1; => takes no weight
x := 1; emit x <- 1; => expected a table
t: table collection of bytes file("no/folder/x"); => cannot write no/folder/x
"""

LEFT_OUT = r"""
proto "a.proto" => protocol buffers
type T = {a: int @ 1}; => protocol buffers
type T = {a: int}; x: T = input; => protocol buffers
___addinput("a"); => ___ hooks
x := getresourcestats(); => resource statistics
x := int(B"abcd", "fixed32-big"); => ints as bytes
x := bytes({1, 2}, "varint"); => ints as bytes
x := format("%T", 1); => %T is not supported
t: table weightedsample(1) of int weight int; => "weightedsample" are not supported
x := gzip(B""); => compression
x := tobase64(B"", true); => base64
t: table collection of bytes proc("cat"); => proc is not supported
x := splitcsv(B"", {1}); => no splitcsv
type T = {static a: int = 1}; => inside tuples
type T = {type U = int}; => inside tuples
"""

RUNNING = r"""
x: int; y := 1; y = x; => 1:21: undefined value: "x" has no value
x := int("a"); y := x; z := 1 / 0; y++; => "y" has no value, because "x" has no value, because "a"
a := {1}; x := a[3]; x++; => "x" has no value, because index 3 is out of range
a := {1}; a[1] = 2; => undefined value: index 1 is out of range
a := {1, 2}; a[0:1][1] = 2; => undefined value: index 1 is out of range for a slice of length 1
m := {1: 1}; m[2]++; => undefined value: the map has no such key
t: {a: int}; t.a = 1; => undefined
if (1 / 0 > 0) ; => undefined value: division by zero
emit stdout <- string(int("x")); => undefined value: "x" cannot be converted to int
f: function(): int { x: int; return x; }; f(); => undefined
f: function(): int { x := 1; x = 1 / 0; return 1; }; y := def(f()); => undefined
x := ?{ y := 1; y = 1 / 0; result 1; }; => undefined
static x := 1 / 0; => undefined
assert(1 > 2); => 1:1: assertion failed
assert(false, "a reason"); => assertion failed: a reason
p := "("; x := def(match(p, "")); => bad pattern
x := match(`^(a+)+\1$`, new(string, 60, 'a') + "b"); => too many steps
f := "%d"; x := format(f, 1.0); => %d needs an int
x := new(string, 1 << 40, 'a'); => limit of 2 GiB
x := new(array of int, 1 << 40, 0); => limit of 2,147,483,647
f: function(): int { return f() + 1; }; x := f(); => too deep
static f := ?{ n := 0; result function() { n++; }; }; f(); => read-only
"""

DEEP = "type T = array of T; t: T = {}; for (i := 0; i < 5000; i++) t = {t};"


class Errors(ScriptCase):
    def refuses(self, cases: str) -> None:
        for case in cases.strip().splitlines():
            text, words = case.rsplit(" => ", 1)
            with self.subTest(text):
                out, err = self.failure(text)
                self.assertEqual(out, "")
                self.assertRegex(err, r"^s\.szl:1:\d+: ")
                self.assertIn(words, err)

    def test_syntax(self) -> None:
        self.refuses(SYNTAX)

    def test_types(self) -> None:
        self.refuses(TYPES)

    def test_what_is_left_out_is_named(self) -> None:
        self.refuses(LEFT_OUT)

    def test_running(self) -> None:
        self.refuses(RUNNING)

    def test_nesting_is_bounded(self) -> None:
        for text in (
            "x := " + "-(" * 5000 + "1" + ")" * 5000 + ";",
            "x := 1" + " + 1" * 5000 + ";",
            "{" * 5000 + "}" * 5000,
            "x: " + "array of " * 5000 + "int;",
            "type T0 = {int};" + "".join(f"type T{i + 1} = {{T{i}, T{i}}};" for i in range(99)),
            DEEP + "x := string(t);",
            DEEP + "x := fingerprintof(t);",
            DEEP + "c: table set(1) of T; emit c <- t;",
        ):
            with self.subTest(text[-40:]):
                self.assertIn("limit of", self.failure(text)[1])
        self.script("x := " + "{" * 900 + "1" + "}" * 900 + "; y := 1" + " + 1" * 900 + ";")

    def test_types_are_checked_before_anything_runs(self) -> None:
        self.assertEqual(self.failure('emit stdout <- "a";\nx: int = {};')[0], "")

    def test_an_included_file_is_relative_and_has_its_own_lines(self) -> None:
        (self.folder / "lib").mkdir()
        self.write("lib/a.szl", 'include "b.szl"\n')
        self.write("lib/b.szl", "\nf: function(n: int) { assert(n > 0); };")
        self.assertEqual(self.script('include "lib/a.szl"; f(1);'), "")
        self.assertRegex(self.failure('include "lib/a.szl"\nf(0);')[1], r"^lib/b\.szl:2:23: ")
        self.assertRegex(self.failure('include "lib/a.szl"\ng(0);')[1], r"^s\.szl:2:1: ")
        self.write("lib/b.szl", "\n\nx := ;")
        self.assertRegex(self.failure('include "lib/a.szl"')[1], r"^lib/b\.szl:3:6: ")

    def test_memory_is_blamed_on_a_line(self) -> None:
        grows = 'emit stdout <- "a";\na := {1};\nfor (;;) a = a + a;'
        out, err = self.failure(grows, "--memory", "16M")
        self.assertEqual(out, "a\n")
        self.assertRegex(err, r"^s\.szl:3:.*--memory")
        fills = "\nt: table sum[int] of int; for (i := 0;; i++) emit t[i] <- 1;"
        self.assertRegex(self.failure(fills, "--memory", "16M")[1], r"^s\.szl:2:.*--memory")


if __name__ == "__main__":
    main()
