/* `def`s as aggregates: what the language means, what reduces, and what is refused. */
#include <math.h>

#include "tests/support/testing.h"
#include "tests/unit/aggregate_trial.h"
#include "tests/unit/def_trial.h"

#define OF_REALS(body) "def f(xs: Vec[f64]) = { " body " }"
#define OF_INTEGERS(body) "def f(xs: Vec[i64]) = { " body " }"
#define OF_ROWS(body) "def f(rows: Vec[Row]) = { " body " }"
#define MEAN "val mean = xs.fold(0.0, fun(s, x) = s + x) / xs.len(); "
#define CENTRED(power) "(xs.fold(0.0, fun(s, x) = s + (x - mean).pow(" #power ")) / xs.len())"

typedef struct {
    memory mem;
    arena arena;
    failure err;
} fixture;

static int set_up(void **state) {
    fixture *f = *state = test_calloc(1, sizeof *f);
    memory_init(&f->mem, SIZE_MAX);
    f->arena.mem = &f->mem;
    return 0;
}

static int tear_down(void **state) {
    fixture *f = *state;
    arena_free(&f->arena);
    size_t leaked = f->mem.used;
    memory_destroy(&f->mem);
    test_free(f);
    return leaked != 0;
}

static void expect(bool holds, const char *def, const char *otherwise) {
    if (!holds)
        print_error("%s: %s\n", def, otherwise);
    assert_true(holds);
}

/* Runs a def of one expression over `count` reals or integers. */
static status run_over(fixture *f, const char *text, bool incremental, const void *numbers,
                       int count, value *out) {
    const def_aggregate *def;
    const aggregate *made;
    TRY(def_from_text(text, incremental, &f->arena, &def, &f->err));
    TRY(def_aggregate_make(def, &(aggregate_request){.leave = LEAVE_NEVER}, &f->arena, &made,
                           &f->err));
    int64_t cells[TRIAL_ROWS] = {0};
    uint32_t rows[TRIAL_ROWS];
    memcpy(cells, numbers, count * sizeof *cells);
    for (int i = 0; i < count; i++)
        rows[i] = i;
    vector column = {def->fields[0].type, .i64 = cells};
    return trial_evaluate(made, &column, rows, count, &f->arena, out, &f->err);
}

static double real_over(fixture *f, const char *text, bool incremental, const double *xs,
                        int count) {
    value got = {0};
    expect(run_over(f, text, incremental, xs, count, &got) == OK, text, f->err.message);
    return got.null ? NAN : got.type == TYPE_REAL ? got.f64 : (double)got.i64;
}

static const char *explained(fixture *f, const char *text) {
    const def_aggregate *def = NULL;
    expect(def_from_text(text, true, &f->arena, &def, &f->err) == OK, text, f->err.message);
    return def ? def->explanation : "";
}

static void expressions_have_their_values(void **state) {
    static const struct {
        const char *body;
        double value;
    } cases[] = {
        {"7 / 2", 3.5},
        {"-7 % 4", -3},
        {"1 / 0 ?? 5", 5},
        {"(-1).sqrt() ?? 0.ln() ?? (null + 1) ?? 6", 6},
        {"null.min(3).max(2)", 3},
        {"if null < 1 || null > 1 || null != null { 1 } else { 2 }", 2},
        {"xs[1] + (xs[9] ?? 10)", 12},
        {"val (a, b) = (xs.len(), 2); a.pow(b)", 9},
        {"val r = {Size: 2, inner: {n: 3}}; r.size * r.inner.N", 6},
        {"val a = [1] + [2]; val b = a + [3]; val c = b + [4]; val d = b + [5]; c[3] * d[3]", 20},
        {"var ys = []; for x in xs { ys = [x] + ys } ys[0]", 4},
        {"(\"é\" + \"t\").len() + \"1.5\".toF64() + true.toF64()", 4.5},
        {"if ([1, 2], {a: 1, b: 2}) == ([1.0, 2], {b: 2, a: 1}) { 1 } else { 0 }", 1},
        {"var x = 1; { val x = 5; x }; for (a, b) in [(1, 2), (3, 4)] { x += a * b } x", 15},
        {"var n = 0; val t = false && { n = 1; true }; n", 0},
        {"xs.foldMap(0, fun(x) = x * x, fun(a, b) = a + b, fun(s) = s + 0.5)", 21.5},
        {"xs.fold(0, fun(s, x) = 10 * s + x)", 124},
        {"var p = 1.0; for x in xs { p *= -3 * x } p", -216},
    };
    fixture *f = *state;
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const char *text = arena_printf(&f->arena, OF_REALS("%s"), cases[i / 2].body);
        double got = real_over(f, text, i % 2, (double[]){1, 2, 4}, 3);
        expect(got == cases[i / 2].value, text, arena_printf(&f->arena, "gave %.17g", got));
    }
}

static void these_reduce(void **state) {
    static const char *const defs[] = {
        OF_REALS(MEAN CENTRED(2) ".sqrt()"),
        OF_REALS(MEAN CENTRED(3) " / " CENTRED(2) ".pow(1.5)"),
        OF_REALS(MEAN "val sd = " CENTRED(
            2) ".sqrt(); var k = 0.0;"
               "for x in xs { k += ((x - mean) / sd).pow(4) } k / xs.len() - 3"),
        OF_REALS("(xs.fold(0.0, fun(s, x) = s + x.ln()) / xs.len()).exp()"),
        OF_REALS("var p = 1; for x in xs { p *= x } p.pow(1 / xs.len())"),
        OF_REALS("xs.len() / xs.fold(0.0, fun(s, x) = s + 1 / x)"),
        OF_REALS("var lo = xs[0]; var hi = xs[0];"
                 "for x in xs { if x < lo { lo = x } hi = hi.max(x) } hi - lo"),
        OF_REALS("var m = null; for x in xs { m = x.min(m ?? x) } m"),
        OF_REALS("var any = false; for x in xs { any = any || x > 3.5 } any"),
        OF_REALS("var n = 0; var s = 0; for x in xs { if x > 3 { n += 1; s += x } }"
                 "var q = 0; for x in xs { if x > 3 { q += (x - s / n).pow(2) } } q"),
        OF_REALS("var s = 0; for k in [1, 2, 3] { for x in xs { s += x.pow(k) } } s"),
        OF_REALS("xs.fold(0, fun(s, x) = s + (x - 1).pow(12))"),
        OF_REALS("var last = 0; for x in xs { last = x } xs.len()"),
        "def add(a, b) = a + b; def mean(xs) = xs.fold(0, add) / xs.len();" OF_REALS(
            "var s = 0; for x in xs { s += (x - mean(xs)).pow(2) } s"),
        OF_INTEGERS("var s = 0; for x in xs { if x % 2 == 0 { s += x * x } else { s -= 1 } } s"),
        OF_INTEGERS("xs.fold(-99, fun(m, x) = m.max(x.abs()))"),
        OF_INTEGERS(MEAN CENTRED(2)),
        OF_ROWS("rows.len()"),
        OF_ROWS("val (w, s) = rows.fold((0, 0), fun(a, r) = (a.0 + r.w, a.1 + r.w * r.x));"
                "rows.fold(0, fun(q, r) = q + r.w * (r.x - s / w).pow(2)) / w"),
        OF_ROWS("var s = 0; for r in rows { s += if r.side == \"buy\" { r.x } else { -r.x } } s"),
        OF_ROWS("rows.fold(\"\", fun(m, r) = m.max(r.side))"),
    };
    for (size_t i = 0; i < COUNT_OF(defs); i++)
        for (uint64_t seed = 0; seed < 6; seed++)
            expect(def_agrees_with_direct(defs[i], seed), defs[i], explained(*state, defs[i]));
}

static void these_do_not_and_say_why(void **state) {
    static const char *const cases[][2] = {
        {OF_REALS(MEAN "xs.fold(0, fun(s, x) = s + (x - mean).abs())"), "(x - mean).abs() needs"},
        {OF_REALS(MEAN "var n = 0; for x in xs { if x > mean { n += 1 } } n"), "x > mean needs"},
        {OF_REALS("xs.fold(0, fun(s, x) = s / 2 + x)"), "s / 2 + x depends on the order"},
        {OF_REALS("xs[xs.len() - 1] - xs[0]"), "depends on the order"},
        {OF_REALS("var s = 0; for x in xs { for y in xs { s += x * y } } s"), "pairs every row"},
        {OF_REALS("var ys = []; for x in xs { ys += [x] } ys.len()"), "builds a list"},
        {OF_REALS(MEAN CENTRED(12)), "size limit"},
        {OF_ROWS("var s = \"\"; for r in rows { s += r.side } s"), "depends on the order"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(explained(*state, cases[i][0]), cases[i][1]);
        for (uint64_t seed = 0; seed < 3; seed++)
            assert_false(def_agrees_with_direct(cases[i][0], seed));
    }
}

static void equal_folds_merge(void **state) {
    assert_string_equal(explained(*state, OF_REALS(MEAN CENTRED(2) ".sqrt()")),
                        "def f is incremental\n"
                        "  lift(x) = {n: 1, s1: x, s2: x.pow(2)}\n"
                        "  combine(a, b) = {n: a.n + b.n, s1: a.s1 + b.s1, s2: a.s2 + b.s2}\n"
                        "  lower({n, s1, s2}) = ((n * s2 - s1.pow(2)) / n.pow(2)).sqrt()");
}

static void nothing_is_lost_far_from_zero(void **state) {
    const double xs[] = {1e9, 1e9 + 1, 1e9 + 5}, same[] = {0.1, 0.1, 0.1};
    const double spread_out[] = {1e100, 1e-100, -1e100};
    assert_true(real_over(*state, OF_REALS(MEAN CENTRED(2)), true, xs, 3) == 14.0 / 3);
    assert_true(real_over(*state, OF_REALS(MEAN CENTRED(3)), true, xs, 3) == 6);
    assert_true(real_over(*state, OF_REALS(MEAN CENTRED(4)), true, xs, 3) == 98.0 / 3);
    assert_true(real_over(*state, OF_REALS(MEAN CENTRED(4)), true, same, 3) == 0);
    assert_true(real_over(*state, OF_REALS("val mean = 1000000000.5;" CENTRED(2)), true, xs, 2) ==
                0.25);
    assert_true(real_over(*state, OF_REALS(MEAN "mean"), true, spread_out, 3) == 1e-100 / 3);
}

/* The second has a factor in one monomial only, which keeps it off the fixed-width path. */
static void both_ways_to_evaluate_exactly_agree(void **state) {
    const char *sums = "def s(xs, k) = xs.fold(0, fun(s, x) = s + x.pow(k));";
    fixture *f = *state;
    const char *fixed =
        arena_printf(&f->arena, "%s" OF_REALS("xs.len() * s(xs, 2) - s(xs, 1).pow(2)"), sums);
    const char *general = arena_printf(
        &f->arena, "%s" OF_REALS("xs.len() * s(xs, 2) - s(xs, 1).pow(2) * xs.len().min(1)"), sums);
    uint64_t random = 1;
    for (int trial = 0; trial < 50; trial++) {
        double xs[5];
        for (int i = 0; i < 5; i++)
            xs[i] = ldexp(random_below(&random, 1000) / 7.0, random_below(&random, 1 + 4 * trial));
        assert_true(real_over(f, fixed, true, xs, 5) == real_over(f, general, true, xs, 5));
    }
}

static void integers_stay_exact(void **state) {
    const char *sum = OF_INTEGERS("xs.fold(0, fun(s, x) = s + x)");
    const int64_t xs[] = {INT64_MAX - 1, 1, 1};
    fixture *f = *state;
    for (int incremental = 0; incremental < 2; incremental++) {
        value got = {0};
        assert_int_equal(run_over(f, sum, incremental, xs, 2, &got), OK);
        assert_int_equal(got.type, TYPE_INT);
        assert_true(got.i64 == INT64_MAX);
        assert_int_equal(run_over(f, sum, incremental, xs, 3, &got), ERR_DATA);
        assert_string_equal(f->err.message, "integer overflow");
    }
}

static void fields_get_types_from_their_uses(void **state) {
    const char *text =
        OF_ROWS("var s = 0; for r in rows { val own = {part: r.Price};"
                "if r.side == \"buy\" && r.from != r.to { s += own.part + r.price } } s");
    const def_field wanted[] = {{"Price", .type = TYPE_REAL},
                                {"side", .type = TYPE_TEXT},
                                {"from", .type = TYPE_TEXT},
                                {"to", .type = TYPE_TEXT}};
    fixture *f = *state;
    const def_aggregate *def;
    assert_int_equal(def_from_text(text, true, &f->arena, &def, &f->err), OK);
    assert_int_equal(def->field_count, COUNT_OF(wanted));
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        assert_string_equal(def->fields[i].name, wanted[i].name);
        assert_int_equal(def->fields[i].type, wanted[i].type);
    }
}

static void faults_have_a_place_and_a_hint(void **state) {
    static const struct {
        const char *text, *at, *message, *hint;
    } cases[] = {
        {OF_REALS("val total = 1; totl"), "totl", "unknown name", "\"total\""},
        {OF_REALS("val n = 1; n += 1; n"), "n +=", "cannot change", "var"},
        {OF_REALS("xs[0].sqr()"), "sqr", "unknown method", "\"sqrt\""},
        {OF_REALS("sqrt(2)"), "sqrt", "no def named", "x.sqrt("},
        {OF_REALS("2.0.pow()"), "pow", "takes 1 argument, not 0", ""},
        {OF_REALS("1 + f(xs)"), "f(xs)", "calls itself", "for loop"},
        {OF_REALS("xs.fold(0, fun(s) = s)"), "fun", "two parameters", "fun(a, b)"},
        {OF_REALS("xs * 2"), "xs * 2", "cannot take a list and a number", "Loop"},
        {OF_REALS("if xs[0] == \"a\" { 1 } else { 2 }"), "xs[0]", "a number and text", "toF64"},
        {OF_REALS("if 1 { 2 } else { 3 }"), "1 {", "a boolean is needed", ""},
        {OF_REALS("var s = 0; for x in xs { s += x.price } s"), "price", "has no field", "records"},
        {OF_REALS("val r = {size: 1}; r.sise"), "sise", "no field", "\"size\""},
        {OF_REALS("val (a, b) = (1, 2, 3); a"), "val", "a tuple of 3", ""},
        {OF_REALS("(1, 2)[2]"), "2]", "only 2 items", "from 0"},
        {OF_REALS("var s = 0; for x in xs { s += x }"), "f(", "gives null", "last expression"},
        {OF_REALS("xs"), "f(", "gives a list", ""},
        {OF_ROWS("rows.fold(0, fun(s, r) = s + r)"), "s + r", "a record", "r.price"},
        {"def f(xs: Vec[f64]): f64 = \"a\"", "f(", "gives text, where a number", ""},
        {"def f(xs: Vec[f64]): Vec[f64] = xs", "Vec[f64] =", "cannot give the type", "f64"},
        {"def f(xs: Vec[f64], x: f64) = x", "f(", "not an aggregate", "Vec"},
    };
    fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const def_aggregate *def;
        assert_int_equal(def_from_text(cases[i].text, true, &f->arena, &def, &f->err), ERR_QUERY);
        assert_contains(f->err.message, cases[i].message);
        assert_contains(f->err.hint, cases[i].hint);
        assert_int_equal(f->err.column, strstr(cases[i].text, cases[i].at) - cases[i].text + 1);
    }
}

/* Each def calls the one before twice, so there are 2^40 calls. */
static void runaway_expansion_is_refused(void **state) {
    fixture *f = *state;
    buffer text = text_new();
    buffer_puts(&text, "def g0(x) = x;");
    for (int i = 1; i <= 40; i++)
        buffer_printf(&text, "def g%d(x) = g%d(g%d(x));", i, i - 1, i - 1);
    buffer_puts(&text, OF_REALS("g40(1)"));
    const def_aggregate *def;
    assert_int_equal(def_from_text(text.data, true, &f->arena, &def, &f->err), ERR_QUERY);
    assert_contains(f->err.message, "too intricate");
    buffer_free(&text);
}

static void every_allocation_may_fail(void **state) {
    fixture *f = *state;
    const char *text = OF_ROWS("val (n, s) = rows.fold((0, 0), fun(a, r) = (a.0 + 1, a.1 + r.x));"
                               "var q = 0; var m = null; for r in rows { m = m.max(r.x);"
                               "if r.k == \"a\" { q += (r.x.ln() - s / n).pow(3) } } q / m");
    const def_aggregate *def = NULL;
    status s = ERR_MEMORY;
    for (long failing = 1; s == ERR_MEMORY; failing++) {
        arena_free(&f->arena);
        assert_int_equal(f->mem.used, 0);
        f->mem.fail_after = failing;
        s = def_from_text(text, true, &f->arena, &def, &f->err);
    }
    assert_int_equal(s, OK);
    assert_true(f->mem.fail_after > 0 && def->incremental);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(expressions_have_their_values),
        TEST(these_reduce),
        TEST(these_do_not_and_say_why),
        TEST(equal_folds_merge),
        TEST(nothing_is_lost_far_from_zero),
        TEST(both_ways_to_evaluate_exactly_agree),
        TEST(integers_stay_exact),
        TEST(fields_get_types_from_their_uses),
        TEST(faults_have_a_place_and_a_hint),
        TEST(runaway_expansion_is_refused),
        TEST(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
