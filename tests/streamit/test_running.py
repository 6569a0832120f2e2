"""A StreamIt program's input, output and files; and how its run ends, is saved and is explained."""

import os
import signal
import struct
import subprocess
import time

from program import main, settings
from streams import WAYS, StreamCase, main_of

COPY = "{0}->{0} pipeline Copy {{ add Identity<{0}>; }}"

SMOOTH = """
float->float filter Mean(int n) {
  work peek n pop 1 push 1 {
    float total;
    for (int i = 0; i < n; i++) total += peek(i);
    push(total / n);
    pop();
  }
}
float->float pipeline Smooth { add Mean(32); }
"""

# An endless source beside the input.
NUMBERED = """
int->int pipeline Numbered {
  add splitjoin {
    split roundrobin(1, 0);
    add Identity<int>;
    add void->int filter { work push 1 { push(1000 * (iter() + 1)); } }
    join roundrobin;
  }
  add int->int filter { work pop 2 push 1 { push(pop() + pop()); } }
}
"""

# It has something of each kind to save: fields, arrays in a queue, a loop, and half a firing.
STATEFUL = """
int->int pipeline Stateful {
  add int->int[2] filter { int[2] a; work pop 1 push 1 { a[iter() % 2] = pop(); push(a); } }
  add int[2]->int filter { work peek 20 pop 1 push 1 {
    int s; for (int i = 0; i < 20; i++) s += peek(i)[i % 2]; push(s); pop(); } }
  add feedbackloop {
    join roundrobin; split duplicate; enqueue 0;
    body int->int filter { work pop 2 push 1 { push(pop() + pop() / 2); } }
  }
  add int->int filter {
    int sum(int n) pop * { int[1] s; while (n-- > 0) s[0] += pop(); return s[0]; }
    work pop * push 1 { push(sum(abs(pop()) % 9)); }
  }
}
"""


def column(numbers: range) -> str:
    return "".join(f"{n}\n" for n in numbers)


class Rows(StreamCase):
    def test_a_number_takes_the_only_numeric_column(self) -> None:
        rows = "ts,name,x\n1,a,0.1\n2,b,1e-30\n3,c,16777217\n"
        self.assertEqual(
            self.printed(COPY.format("float"), stdin=rows), "value\n0.1\n1e-30\n16777216\n"
        )
        self.write("in.jsonl", '{"a": 1, "b": 2}\n')
        self.assertEqual(self.printed(COPY.format("int"), "in.jsonl", "--field", "B"), "value\n2\n")
        self.assertIn("its columns are a, b", self.refusal(COPY.format("int"), "in.jsonl"))
        self.assertIn('no column "c"', self.refusal(COPY.format("int"), "in.jsonl", "--field=c"))
        self.assertIn("no numeric column", self.refusal(COPY.format("int"), stdin="k\nabc\n"))

    def test_no_rows(self) -> None:
        self.assertEqual(self.printed(COPY.format("float"), stdin="name,x\n"), "value\n")
        self.assertEqual(self.run_cql(0, "-f", "p.str", stdin="")[0], "value\n")

    def test_a_struct_takes_columns_by_name(self) -> None:
        program = "struct T { boolean ok; double[2] q; complex z; bit b; }" + COPY.format("T")
        rows = "ok,q[0],q[1],z.real,z.imag,b\ntrue,0.1,2,3,4.5,1\n"
        out = self.printed(
            program, stdin="b,other,OK,z.imag,z.real,q[0],q[1]\n7,x,yes,4.5,3,.1,2\n"
        )
        self.assertEqual(out, rows)
        self.assertEqual(self.printed(program, stdin=rows), rows)
        self.assertIn('no column "q[0]"', self.refusal(program, stdin="ok,q\n1,2\n"))

    def test_no_value_is_misread(self) -> None:
        self.write("p.str", COPY.format("int"))
        out, err = self.run_cql(0, "-f", "p.str", stdin="k,x\na,1\nb,\nc,3\n")
        self.assertEqual(out, "value\n1\n3\n")
        self.assertIn('no value for "x" are skipped', err)
        out, err = self.run_cql(1, "-f", "p.str", stdin="x\n1\n3000000000\n2\n")
        self.assertEqual(out, "value\n1\n")
        self.assertIn("cannot hold 3000000000", err)
        self.assertIn("1.5", self.run_cql(1, "-f", "p.str", "--strict", stdin="x\n1\n1.5\n")[1])

    def test_beside_rows_print_goes_to_stderr(self) -> None:
        self.write(
            "p.str", "int->float filter F { work pop 1 push 1 { print(pop()); push(0. / 0); } }"
        )
        self.assertEqual(self.run_cql(0, "-f", "p.str", "--format", "jsonl", stdin="x\n1\n2\n"),
                         ('{"value":null}\n' * 2, "12\n"))  # fmt: skip

    def test_leftovers_are_dropped(self) -> None:
        program = "int->int filter F { work pop * push 1 { push(pop() + pop()); } }"
        self.assertEqual(self.printed(program, stdin="x\n1\n2\n3\n"), "value\n3\n")

    def test_the_input_ends_an_endless_source_in_bounded_memory(self) -> None:
        self.write("in.csv", "x\n" + column(range(300000)))
        for way in WAYS:
            out = self.printed(NUMBERED, "in.csv", "--memory", "24M", *way)
            self.assertEqual(out, "value\n" + column(range(1000, 1000 + 1001 * 300000, 1001)))

    def test_large_items_do_not_pile_up(self) -> None:
        body = """add void->int[20000] filter { int[20000] a; work push 1 { a[0]++; push(a); } }
            add int[20000]->int filter { work pop 1 push 1 { push(pop()[0]); } } add Show;"""
        out = self.printed(main_of(body), "--items", "1000", "--memory", "16M")
        self.assertEqual(out, column(range(1, 1001)))

    def test_a_live_input_is_answered_at_once_and_then_waited_for(self) -> None:
        self.write("p.str", NUMBERED)
        process = self.start("-f", "p.str", stdin=subprocess.PIPE)
        assert process.stdin and process.stdout
        process.stdin.write("x\n1\n2\n")
        process.stdin.flush()
        self.assertEqual(
            [process.stdout.readline() for _ in range(3)], ["value\n", "1001\n", "2002\n"]
        )
        self.wait_for(lambda: ") S " in self.read(f"/proc/{process.pid}/stat"))
        self.assertEqual(self.finish(process, stdin="3\n")[0], "3003\n")

    def test_the_rewrites_change_no_output(self) -> None:
        self.write("in.csv", "x\n" + "".join(f"{n * n % 1009 / 7}\n" for n in range(40000)))
        expected = self.printed(SMOOTH, "in.csv", "--threads", "1", *settings("native=off"))
        self.assertEqual(expected.count("\n"), 1 + 40000 - 31)
        for more in ([], settings("fusion=off"), settings("batch=7", "schedule=3", "native=on")):
            self.assertEqual(self.printed(SMOOTH, "in.csv", "--threads", "4", *more), expected)

    def test_explain_reads_no_input(self) -> None:
        def explained(program: str, *arguments: str) -> str:
            self.write("p.str", program)
            return self.finish(self.start("--explain", "-f", "p.str", *arguments, stdin=held))[0]

        held, writer = os.pipe()
        self.addCleanup(os.close, held)
        self.addCleanup(os.close, writer)
        self.assertRegex(explained(SMOOTH, "--threads", "1"), r"\$Mean_1.*<- Mean")
        self.assertEqual(explained(SMOOTH, "--threads", "3").count("<- Mean"), 3)
        apart = explained(NUMBERED, *settings("fusion=off"))
        for name in ("Numbered_splitjoin_split", "Identity", "Numbered_splitjoin_join"):
            self.assertIn(f"<- {name}(", apart)


class Files(StreamCase):
    def test_numbers(self) -> None:
        (self.folder / "in").write_bytes(struct.pack("<5000i", *range(-2500, 2500)) + b"\1\2")
        body = """add FileReader<int>("in");
            add int->float filter { work pop 1 push 1 { push(pop() / 2.0); } }
            add FileWriter<float>("out" + 1);"""
        for count in (5000, 1234, 0):
            limit = ["--items", str(count)] if count < 5000 else []
            self.assertEqual(self.printed(main_of(body), *limit), "")
            halves = [n / 2 for n in range(-2500, count - 2500)]
            self.assertEqual(
                (self.folder / "out1").read_bytes(), struct.pack(f"<{count}f", *halves)
            )

    def test_bits(self) -> None:
        (self.folder / "in").write_bytes(b"\xa1\xff")
        show = "add bit->void filter { work pop 1 { print(pop()); } }"
        read = 'add FileReader<bit>("in");'
        self.assertEqual(self.printed(main_of(read + show)), "1010000111111111")
        self.printed(main_of(read + 'add FileWriter<bit>("out");'), "--items", "11")
        self.assertEqual((self.folder / "out").read_bytes(), b"\xa1\xe0")
        self.assertIn(
            "this run reads it", self.refusal(main_of(read + 'add FileWriter<bit>("in");'))
        )

    def test_a_file_ends_an_endless_source(self) -> None:
        (self.folder / "in").write_bytes(struct.pack("<2i", 7, 8))
        both = 'add Count; add FileReader<int>("in"); join roundrobin(2, 1);'
        out = self.printed(main_of(f"add splitjoin {{ split duplicate; {both} }} add Show;"))
        self.assertEqual(out.split(), ["0", "1", "7", "2", "3", "8"])


class Stopping(StreamCase):
    def test_an_interrupt_ends_an_endless_program(self) -> None:
        self.write("p.str", main_of("add Count; add Show;"))
        process = self.start("-f", "p.str")
        assert process.stdout
        first = process.stdout.readline()
        process.send_signal(signal.SIGINT)
        out = first + process.stdout.read()
        self.assertEqual(out, column(range(out.count("\n"))))
        self.assertEqual(process.communicate()[1], "cql: interrupted\n")

    def test_an_interrupt_ends_an_endless_firing(self) -> None:
        self.write("p.str", "void->void filter F { init { println(1); } work { while (iter()); } }")
        process = self.start("-f", "p.str")
        assert process.stdout
        self.assertEqual(process.stdout.readline(), "1\n")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.communicate(timeout=60)[1], "cql: interrupted\n")

    def test_a_growing_input_resumes_under_other_rewrites(self) -> None:
        self.write("in.csv", "x\n" + column(range(900)))
        expected = self.printed(STATEFUL, "in.csv")
        self.write("in.csv", "x\n")
        out = ""
        for part, first in enumerate(range(0, 900, 150)):
            self.write("in.csv", column(range(first, first + 150)), "a")
            out += self.printed(STATEFUL, "in.csv", "--state", "s", *WAYS[part % 2])
        self.assertEqual(out.replace("value\n", ""), expected.replace("value\n", ""))

    def test_a_killed_program_resumes_its_file(self) -> None:
        slow = """add int->int filter { int[1] n; work pop 1 push 1 {
            for (int i = 0; i < 100; i++) n[0]++;
            push(pop() + n[0]); } }"""
        self.write("p.str", main_of(f'add Count; {slow} add FileWriter<int>("out");'))
        arguments = ["-f", "p.str", "--state", "s", *settings("checkpoint=1ms")]
        for stop in (signal.SIGKILL, signal.SIGTERM):
            process = self.start(*arguments, *settings("native=off"))
            self.wait_for((self.folder / "s").exists)
            time.sleep(0.1)
            process.send_signal(stop)
            process.communicate()
        count = (self.folder / "out").stat().st_size // 4 + 1000
        self.output(*arguments, "--items", str(count))
        expected = struct.pack(f"<{count}i", *range(100, 100 + 101 * count, 101))
        self.assertEqual((self.folder / "out").read_bytes(), expected)


if __name__ == "__main__":
    main()
