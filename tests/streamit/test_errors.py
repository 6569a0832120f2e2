"""Each of StreamIt's errors has status 1, the file and the line, and says what is wrong."""

from program import main
from streams import WAYS, StreamCase, main_of


def in_work(code: str, rates: str = "pop 1 push 1") -> str:
    declared = f"int->int filter F(int k) {{ work {rates} {{ {code} }} }} static {{ int S; }}"
    return main_of("add Count; add F(1); add Show;", declared)


def between(child: str) -> str:
    return main_of(f"add Count; add {child}; add Show;")


SUM = "int->int filter { work peek 3 pop 2 push 1 { push(pop() + pop()); } }"

BEFORE_RUNNING = [
    (in_work("push(pop())"), 'syntax error at "}": expected ";"'),
    (in_work("push(1 + );"), "expected an expression"),
    (in_work("push((1);"), 'expected ")"'),
    (in_work("int = 3;"), "expected a name"),
    ("int->int Foo {}", "expected filter, pipeline"),
    ("void->void pipeline P {", "at the end of the program: expected a statement"),
    ("/* never", "never closed"),
    (in_work('print("a);'), "no closing quote"),
    (in_work("push(12ab);"), '"12ab" is not a number'),
    (in_work("push(4294967296);"), "does not fit an int"),
    (in_work("push(" + "(" * 20000), "limit of 1,000 levels"),
    (in_work("push(1" + "+1" * 2000 + ");"), "limit of 1,000 levels"),
    (in_work("push(nothing);"), 'no variable "nothing"'),
    (in_work("push(sine(1));"), 'no function "sine"'),
    (in_work("Tick t;"), 'no type "Tick"'),
    (between("Time(2)"), 'no stream "Time"'),
    (between("Times"), "Times takes 1 argument, not 0"),
    (in_work("push(1i);"), "cannot convert complex to int"),
    (in_work("int[2] a; push(a + 1);"), '"+" cannot be used on int[] and int'),
    (in_work("push(1.5 << 1);"), '"<<" cannot be used on float and int'),
    (in_work("int[2] a; push(a[0.5]);"), "an index must be an int"),
    (in_work("push(k.real);"), 'int has no field "real"'),
    (in_work("k = 2;"), "parameter, so it is read-only"),
    (in_work("S++;"), "read-only outside"),
    (in_work("peek(0) = 1;"), "can be assigned to"),
    (in_work("break;"), "in no loop"),
    (in_work("add Count;"), "belongs in the body of a pipeline"),
    (main_of("push(1);"), "only in work"),
    ("void->void filter F { work { pop(); } }", "its input is void"),
    ("void->void filter F { }", "has no work"),
    (between("filter { work {} }"), "needs its types"),
    ("struct A { B b; } struct B { A[1] a; }", "holds itself"),
    (main_of("", "void->void pipeline Main {}"), "declared twice"),
    ("void->void filter F(int n) { work {} }", "no top stream"),
    (main_of("int[2] a = {1, 2, 3};"), "3 values, for an array of length 2"),
    (main_of("add Count; add ShowReal;"), "Count gives int, but ShowReal takes float"),
    (main_of("add Count; add Count; add Show;"), "Count gives int, but Count takes void"),
    (main_of("add Count;"), "Main gives void, but Count gives int"),
    (between("pipeline { add int->int[2] filter { work {} } add Identity<int[3]>; }"), "sizes"),
    (between("splitjoin { split roundrobin(1, 2); add Times(1); join roundrobin; }"), "2 weights"),
    (between("splitjoin { split duplicate; add Times(1); }"), "has no join"),
    (between("feedbackloop { join roundrobin(1, 1, 1); split duplicate; }"), "3 weights"),
    (between("splitjoin { split roundrobin(-1); add Times(1); join roundrobin; }"), "cannot be -1"),
    (in_work("", "pop -k"), "a rate cannot be -1"),
    (
        between(f"splitjoin {{ split duplicate; add Times(1); add {SUM} join roundrobin; }}"),
        "unbalanced: no counts of firings leave the queue from Main_filter to Main_splitjoin_join",
    ),
    (between("feedbackloop { join roundrobin; split duplicate; enqueue 0; }"), "unbalanced"),
    (in_work("push(1);", "push 1"), "unbalanced"),
    (between("feedbackloop { join roundrobin; split roundrobin; }"), "deadlock"),
    (
        between(f"feedbackloop {{ join roundrobin; body {SUM} split duplicate; enqueue 0; }}"),
        "deadlock: the loop through Main_feedbackloop_join and Main_filter",
    ),
    ("void->void pipeline P { add P; }", "limit of 10,000 streams"),
    (main_of("add Count; while (true) add Times(1);"), "limit of 1,000,000"),
    (main_of('add FileReader<int>("none"); add Show;'), "cannot read none"),
    (main_of('add FileReader<complex>("none");'), "a file holds int, float or bit"),
    (main_of("portal<Count> p;"), "teleport messages (portal and handler) are not supported"),
    ("void->void filter F { handler set(int x) {} }", "teleport messages"),
    ("#define N 3", "# macros are not supported"),
    ("native Clock { int now(); }", "native and helper blocks"),
    ("helper Tools { }", "native and helper blocks"),
    (in_work("float3 v;"), "float3 and float4 are not supported"),
    (between("ImageDisplay(1, 1)"), "ImageDisplay is not supported"),
    (in_work('init_array_1D_int("a", 1);'), "init_array_1D_int is not supported"),
    (in_work("push(random());"), "random is not supported"),
]

WHILE_RUNNING = [
    (in_work("int[2] a; push(a[pop()]);"), "in F: index 2 is out of range"),
    (in_work("pop(); push(peek(0));"), "in F: peek(0) is out of range"),
    (in_work("push(peek(-1));", "pop * push 1"), "in F: peek(-1) is out of range"),
    (in_work("push(peek(1));", "pop 1 push *"), "in F: peek(1) is out of range"),
    (in_work("push(1 / pop());"), "in F: division by zero"),
    (in_work("push(1 % pop());"), "in F: division by zero"),
    (in_work("push(pop() + pop());"), "in F: a firing pops more than the pop rate of 1"),
    (in_work("push(1);"), "in F: a firing pops 0, but the pop rate is 1"),
    (in_work("push(pop()); push(1);"), "in F: a firing pushes more than the push rate of 1"),
    (in_work("push(pop());", "pop 1 push 3"), "in F: a firing pushes 1, but the push rate is 3"),
    (in_work("pop();", "pop * push 1"), "in F: a firing pushes 0, but the push rate is 1"),
    (in_work("pop(); pop();", "pop 1 push *"), "in F: a firing pops more"),
    (in_work("int[pop() - 1] a;"), "in F: an array cannot have -1 elements"),
    ("void->void filter F { int f() { return f(); } work { f(); } }", "in F: the recursion"),
    ("void->void filter F { int[1] a; init { a[1] = 0; } work {} }", "in F: index 1"),
]


class Errors(StreamCase):
    def test_each_has_its_place_and_its_words(self) -> None:
        for program, words in BEFORE_RUNNING + WHILE_RUNNING:
            with self.subTest(words):
                complaint = self.refusal("\n\n" + program)
                self.assertIn(words, complaint)
                self.assertRegex(complaint, r"^p\.str:3:")

    def test_an_error_comes_after_the_items_before_it(self) -> None:
        heavy = "int s; for (int i = 0; i < 40; i++) s += peek(i); push(s + 0 / (pop() - 30000));"
        expected = "".join(f"{40 * n + 780}\n" for n in range(30000))
        self.write("p.str", in_work(heavy, "peek 40 pop 1 push 1"))
        for way in [*WAYS, ["--threads", "3"]]:
            self.assertEqual(self.output("-f", "p.str", "--items", "30000", *way), expected)
            out, err = self.run_cql(1, "-f", "p.str", "--items", "30001", *way)
            self.assertEqual(out, expected)
            self.assertIn("in F: division by zero", err)

    def test_too_much_memory_has_a_line(self) -> None:
        for program in (in_work("int[100000000] a;"), in_work("", "pop 1 push 100000000")):
            self.assertRegex(self.refusal(program, "--memory", "64M"), r"p\.str:1:.*in F.*--memory")


if __name__ == "__main__":
    main()
