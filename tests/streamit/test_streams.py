"""Filters, and the ways of composing them. Each program runs fused and unfused."""

from program import main
from streams import WAYS, StreamCase, main_of


def through(child: str, declarations: str = "") -> str:
    """0, 1, 2... go through the child, and are printed."""
    return main_of(f"add Count; add {child}; add Show;", declarations)


class Filters(StreamCase):
    def test_peek_counts_from_the_first_item_left(self) -> None:
        work = "work push 2 pop 1 peek 3 { push(peek(2)); pop(); push(peek(0) * 10 + peek(1)); }"
        self.check(through(f"int->int filter {{ {work} }}"), "2 12 3 23")

    def test_operands_pop_from_left_to_right(self) -> None:
        work = "work pop 3 peek 9 push 1 { push(pop() - pop() + 10 * peek(pop() % 2)); }"
        self.check(through(f"int->int filter {{ {work} }}"), "29 69")

    def test_fields_then_init_in_any_order(self) -> None:
        declared = """int->int stateful filter F(int n, int[n] w) {
            init { k += w[1]; println(k); }
            work pop k push 1 { int s = k; for (int i = 0; i < n; i++) s += pop(); push(s); }
            int k = n; };"""
        body = "int[2] w = {0, 100}; add Count(); add F(2, w); add Show();"
        self.check(main_of(body, declared), "102 103 107")

    def test_prework_and_iter(self) -> None:
        code = """prework push 2 { push(-1); push(iter()); }
                  work pop 1 push 1 { push(100 * iter() + pop()); }"""
        self.check(through(f"int->int filter {{ {code} }}"), "-1 0 100 201")
        code = "prework pop 3 { pop(); pop(); pop(); } work pop 1 push 1 { push(pop()); return; }"
        self.check(through(f"int->int filter {{ {code} }}"), "3 4")

    def test_helpers_use_the_queues(self) -> None:
        code = """int total;
            int take() pop 1 { total += peek(0); return pop(); }
            void give(int x) push 1 { push(x); }
            work pop 2 push 2 { give(take() * take()); give(total); }"""
        self.check(through(f"int->int filter {{ {code} }}"), "0 1 6 6 20 15")

    def test_dynamic_rates(self) -> None:
        keep = "work pop 1 push [0, 1] { int x = pop(); if (x % 3 == 0) push(x); }"
        self.check(through(f"int->int filter {{ {keep} }}"), "0 3 6 9")
        runs = "work pop * push 1 { int s; for (int n = pop(); n > 0; n--) s += pop(); push(s); }"
        self.check(through(f"int->int filter {{ {runs} }}"), "0 2 15 77")
        far = "work peek [1, 2, *] pop 1 push 1 { push(peek(5000 * peek(0))); pop(); }"
        self.check(through(f"int->int filter {{ {far} }}"), "0 5001 10002")
        endless = "work pop * push * { while (true) { int x = pop(); push(x); push(-x); } }"
        self.check(through(f"int->int filter {{ {endless} }}"), "0 0 1 -1 2")
        seldom = "int x; work pop [0, 1] push 1 { if (iter() % 3 == 0) x = pop(); push(x); }"
        self.check(through(f"int->int filter {{ {seldom} }}"), "0 0 0 1 1 1 2")

    def test_demand_passes_many_dynamic_filters_at_once(self) -> None:
        copy = "add int->int filter { work pop * push * { push(pop()); } }"
        self.check(through(f"pipeline {{ for (int i = 0; i < 3000; i++) {copy} }}"), "0 1 2")

    def test_a_second_printer_does_not_slow_a_long_run(self) -> None:
        seldom = """int->int filter { work pop 1 push * {
            if (pop() < 0) println("never"); else if (iter() == 30000000) push(iter()); } }"""
        self.assertEqual(self.printed(through(seldom), "--items", "1"), "30000000\n")

    def test_the_first_items_wait_for_no_later_firing(self) -> None:
        source = "void->int filter { work push 1 { while (iter() == 40) {} push(7); } }"
        self.check(main_of(f"add {source}; add Show;"), "7 " * 40)

    def test_a_firing_need_not_end(self) -> None:
        source = "void->int filter { work push * { for (int i = 0; ; i++) push(i); } }"
        self.check(main_of(f"add {source}; add Show;"), "0 1 2")
        self.check("void->void filter Main { work { while (true) println(7); } }", "7 7 7")

    def test_firings_that_share_their_loops(self) -> None:
        def program(more: str) -> str:
            return main_of(f"""
                add void->float filter {{ work push 1 {{ push(iter() * 37 % 101 - 0.3); }} }}
                add float->float filter {{ float[21] w;
                    init {{ for (int i = 0; i < 21; i++) w[i] = 1.0 / (i + 1); }}
                    work peek 30 pop 2 push 3 {{ {more}
                        float a = pop(), most, scale = 2; int k = (int)abs(a) % 5, n;
                        for (int i = 0; i <= 20; i++) a += peek(i + k) * w[20 - i] * scale;
                        for (int j = 1; j < 20; j++) if (peek(j) > most) {{ most = peek(j); n++; }}
                        for (int m = 0; m < k + 9; m++) a -= w[m];
                        if (scale > 1) push(a); else pop();
                        push(most + pop()); push(n + 0 / ((int)most + k - 102));
                }} }}
                add ShowReal;""")

        self.write("p.str", program("iter();"))  # That makes each firing wait for the last.
        alone = self.run_cql(1, "-f", "p.str", "--items", "999")
        self.assertGreater(alone[0].count("\n"), 30)
        self.write("p.str", program(""))
        for native in ("native=off", "native=on"):
            self.assertEqual(self.run_cql(1, "-f", "p.str", "--items=999", "--set", native), alone)

    def test_push_converts(self) -> None:
        body = """add Count;
            add int->bit filter { work pop 1 push 1 { push(pop() % 3); } }
            add bit->complex filter { work pop 1 push 1 { push(pop()); } }
            add Identity<complex>;
            add complex->float filter { work pop 1 push 1 { push(pop().real); } }
            add ShowReal;"""
        self.check(main_of(body), "0.0 1.0 1.0 0.0")

    def test_arrays_and_structs_as_items(self) -> None:
        declared = """struct Row { int id; int[40] cells; }
            void->Row filter Rows { Row r;
                work push 1 { r.id++; r.cells[r.id % 40] = r.id; push(r); r.cells[0] = -1; } }
            Row->int[n] filter Cells(int n) { work pop 1 peek 2 push 1 {
                Row r = pop(); r.cells[1] = peek(0).id; push(r.cells); } }"""
        body = """add Rows;
            add splitjoin {
                split duplicate; add Cells(40);
                add pipeline { add Identity<Row>(); add Cells(40); }
                join roundrobin;
            }
            add int[40]->void filter { work pop 4000 {
                int s;
                for (int i = 0; i < 4000; i++) { int[40] a = pop(); s += a[0] + a[1] + a[2]; }
                println(s);
            } }"""
        sums = [
            2
            * sum((i if i % 40 == 0 else -1) + i + 1 + i - (i - 2) % 40 for i in range(n, n + 2000))
            for n in (2001, 4001)
        ]
        for way in WAYS:
            out = self.printed(main_of(body, declared), "--items", "3", *way)
            self.assertEqual(list(map(int, out.split()[1:])), sums)


class Composites(StreamCase):
    def test_a_child_sees_variables_as_they_were(self) -> None:
        body = """add Count; int[2] w = {1, 1};
            for (int i = 1; i <= 2; i++) {
                w[1] *= 10;
                add pipeline { int j = i; if (j > 0) add int->int filter {
                    work pop 1 push 1 { push(pop() + w[1] * j + i); }
                }; else add Times(0); }
            }
            w[1] = 0; add Show;"""
        self.check(main_of(body), "213 214")

    def test_children_share_a_table_that_is_handed_down(self) -> None:
        declared = """static { int[100000] table; init { table[7] = 1; } }
            int->int filter Add(int[100000] t) { work pop 1 push 1 { push(pop() + t[7]); } }"""
        program = through("pipeline { for (int i = 0; i < 500; i++) add Add(table); }", declared)
        self.assertEqual(self.printed(program, "--items", "1", "--memory", "64M"), "500\n")

    def test_a_stream_adds_itself(self) -> None:
        declared = """int->int pipeline Reverse(int n) { if (n > 1) add splitjoin {
                split roundrobin(n / 2); add Reverse(n / 2); add Reverse(n / 2);
                join roundrobin(n / 2);
            }
            if (n > 1) add int->int filter { work pop n push n {
                for (int i = 0; i < n; i++) push(peek((i + n / 2) % n));
                for (int i = 0; i < n; i++) pop();
            } } }"""
        self.check(through("Reverse(8)", declared), "7 6 5 4 3 2 1 0 15")

    def test_weights(self) -> None:
        children = "add Times(1); add Times(-1);"
        for split, join, expected in [
            ("duplicate()", "roundrobin(2)", "0 1 0 -1 2 3"),
            ("roundrobin()", "roundrobin", "0 -1 2 -3"),
            ("roundrobin(2, 1)", "roundrobin(4, 2)", "0 1 3 4 -2 -5"),
            ("roundrobin(0, 1)", "roundrobin(0, 3)", "0 -1 -2 -3"),
        ]:
            self.check(through(f"splitjoin {{ split {split}; {children} join {join}; }}"), expected)

    def test_void_children(self) -> None:
        drop = "add int->void filter { work pop 1 { pop(); } }"
        mixed = f"split roundrobin(1, 0, 2); add Times(10); add Count; {drop}"
        self.check(through(f"splitjoin {{ {mixed} join roundrobin(1, 1, 0); }}"), "0 0 30 1 60 2")
        sources = "split roundrobin(5, 6, 7); add Count; add Count; join roundrobin(1, 2);"
        self.check(main_of(f"add splitjoin {{ {sources} }} add Show;"), "0 0 1 1 2 3")
        sinks = f"split roundrobin; {drop} add Show; join roundrobin;"
        self.check(main_of(f"add Count; add splitjoin {{ {sinks} }}"), "1 3 5")

    def test_many_sources(self) -> None:
        sources = "split duplicate; for (int i = 0; i < 3000; i++) add Count; join roundrobin;"
        self.check(main_of(f"add splitjoin {{ {sources} }} add Show;"), "0 " * 3000 + "1")

    def test_every_sink_keeps_firing(self) -> None:
        program = main_of("add Count; add Show; add Count; add Times(-1); add Show;")
        for way in WAYS:
            numbers = sorted(map(int, self.printed(program, "--items", "2000", *way).split()))
            self.assertEqual(numbers, sorted([*range(1000), *range(0, -1000, -1)]))

    def test_feedback(self) -> None:
        total = "body int->int filter { work pop 2 push 1 { push(pop() + pop()); } }"
        self.check(
            through(f"feedbackloop {{ join roundrobin; {total} split duplicate; enqueue 0.5; }}"),
            "0 1 3 6 10",
        )
        late = "join roundrobin(1, 1); loop Times(2); split duplicate; enqueue(7); enqueue(8);"
        self.check(
            through(f"feedbackloop {{ {late.replace('duplicate', 'roundrobin')} }}"), "0 1 2 3"
        )
        swap = "body int->int filter { work pop 2 push 2 { push(peek(1)); push(pop()); pop(); } };"
        self.check(
            through(f"feedbackloop {{ {swap} {late.replace('duplicate', 'roundrobin')} }}"),
            "7 8 0 2 4",
        )

    def test_feedback_with_a_void_outside(self) -> None:
        bare = "join roundrobin(0, 1); split duplicate; for (int i = 0; i < 3; i++) enqueue i;"
        self.check(
            main_of(f"add void->float feedbackloop {{ {bare} }} add ShowReal;"), "0.0 1.0 2.0 0.0"
        )
        closed = """void->void feedbackloop Main {
            join roundrobin(0, 1); split roundrobin(0, 1); enqueue 1;
            body int->int filter { work pop 1 push 1 { println(peek(0)); push(3 * pop()); } }
        }"""
        self.check(closed, "1 3 9 27")

    def test_a_loop_may_have_a_void_side_of_weight_0(self) -> None:
        add = "body int->int filter { work pop 2 push 1 { push(pop() + pop()); } }"
        source = f"join roundrobin; {add} loop Count; split roundrobin(1, 0);"
        self.check(through(f"feedbackloop {{ {source} }}"), "0 2 4")
        sink = "join roundrobin(1, 0); body Times(2); loop Show; split roundrobin;"
        drop = "add int->void filter { work pop 1 { pop(); } }"
        self.check(main_of(f"add Count; add feedbackloop {{ {sink} }} {drop}"), "2 6 10")

    def test_prework_can_prime_a_loop(self) -> None:
        loop = """feedbackloop { join roundrobin; split duplicate;
            body int->int filter { work pop 2 push 1 { push(pop() + pop()); } }
            loop int->int filter { prework push 1 { push(5); } work pop 1 push 1 { push(pop()); } }
        }"""
        self.check(through(loop), "5 6 8 11")

    def test_the_top_stream(self) -> None:
        def source(name: str, x: int) -> str:
            return f"void->int filter {name} {{ work push 1 {{ push({x}); }} }}"

        closed = "void->void filter Closed { work { println(9); } }"
        with_parameter = "void->void filter Other(int n) { work {} }"
        for program, expected in [
            (source("A", 1) + source("B", 2) + with_parameter, "value\n2\n"),
            (source("p", 1) + source("B", 2), "value\n1\n"),
            (closed + source("p", 1), "9\n"),
            ("void->int pipeline A { add p; add Identity<int>; }" + source("p", 3), "value\n3\n"),
        ]:
            self.assertEqual(self.printed(program, "--items", "1"), expected)

    def test_what_is_printed_before_any_firing_comes_first(self) -> None:
        declared = 'static { init { println("static"); } }'
        self.check(main_of('add Count; add Show; println("body");', declared), "static body 0")


if __name__ == "__main__":
    main()
