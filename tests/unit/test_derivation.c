/* Generated functions of several passes: the derived form must agree with direct evaluation.
 * DEF_COUNT and DEF_SEED in the environment choose other functions. */
#include "tests/support/testing.h"
#include "tests/unit/def_trial.h"

typedef struct {
    buffer text;
    uint64_t random;
    int results; /* m0, m1, ...: what the earlier loops gave. */
} writer;

/* In a template, E is an expression, R one of the row alone, W one of the window, C a condition,
 * F a field, K a constant, S a statement and V the loop's variable. Only exact values are compared
 * or divided by, so rounding decides nothing. */
static const char *const ANY[] = {
    "R",       "W",         "(E + E)",  "(E - E)",        "(E * E)", "(R - W)",
    "(E / K)", "(E / (F))", "E.pow(2)", "(R - W).pow(3)", "(-E)",    "(if C { E } else { E })"};
static const char *const OF_ROW[] = {
    "F",        "F",       "(F * F)",       "(F - K)",         "F.abs()",       "(F + 1).ln()",
    "F.min(F)", "(F % 2)", "(F / 4).exp()", "(F.sqrt() ?? K)", "(F / (F + 2))", "(F > K).toF64()"};
static const char *const CONDITIONS[] = {
    "F > K",          "F <= F",         "F != K", "r.side == \"buy\"", "(C && C)", "(C || !(C))",
    "rows.len() > 3", "F.ln() == null", "F > 3.9"};
static const char *const FIELDS[] = {"r.x", "r.y"};
static const char *const CONSTANTS[] = {"2", "3", "0.5", "1.25", "(-1)", "0.1"};
static const char *const STATEMENTS[] = {"V += E;", "V -= E;", "if C { S }",
                                         "if C { S } else { S }", "val t = E; V = t + V - E;"};
static const char *const LOOPS[] = {
    "var V = K; for r in rows { S }",
    "var V = 0.0; for r in rows { S S } V = V / rows.len();",
    "var V = 0; for r in rows { S } V = V / rows.len();",
    "val V = rows.fold(0.0, fun(s, r) = s + E) / rows.len();",
    "val V = rows.foldMap((0, 0), fun(r) = (E, 1), add, fun(a) = a.0 / a.1);",
    "var V = K; for r in rows { if C { V = V.max(R); } }",
    "var V = null; for r in rows { V = V.min(R - W); }",
    "var V = null; for r in rows { val t = R; if V == null || t > V { V = t; } }",
    "var V = 9; for r in rows { val t = R; if C && V >= t { V = t; } }",
    "var V = 1.0; for r in rows { if C { V *= F / 4; } }",
    "var V = K; for r in rows { if C { V = W; } }",
    "var V = 0; for r in rows { V = V / 2 + R; }",
};

static void fill(writer *w, const char *template, int depth);

/* The first `simple` choices do not nest. */
static void choose(writer *w, const char *const *choices, int count, int simple, int depth) {
    fill(w, choices[random_below(&w->random, depth > 0 ? count : simple)], depth - 1);
}

static void fill_window(writer *w) {
    if (w->results && random_below(&w->random, 6))
        buffer_printf(&w->text, "m%d", random_below(&w->random, w->results));
    else
        fill(w, "K", 0);
}

static void fill(writer *w, const char *template, int depth) {
    for (const char *c = template; *c; c++) {
        switch (c > template && c[-1] >= 'a' && c[-1] <= 'z' ? 0 : *c) {
        case 'E': choose(w, ANY, COUNT_OF(ANY), 2, depth); break;
        case 'R': choose(w, OF_ROW, COUNT_OF(OF_ROW), COUNT_OF(OF_ROW), depth); break;
        case 'C': choose(w, CONDITIONS, COUNT_OF(CONDITIONS), 4, depth); break;
        case 'S': choose(w, STATEMENTS, COUNT_OF(STATEMENTS), 2, depth); break;
        case 'F': choose(w, FIELDS, COUNT_OF(FIELDS), 0, 1); break;
        case 'K': choose(w, CONSTANTS, COUNT_OF(CONSTANTS), 0, 1); break;
        case 'W': fill_window(w); break;
        case 'V': buffer_printf(&w->text, "m%d", w->results); break;
        default: buffer_append(&w->text, c, 1);
        }
    }
}

static void derived_forms_agree(void **state) {
    (void)state;
    long count = number_from_environment("DEF_COUNT", 300), incremental = 0;
    long first = number_from_environment("DEF_SEED", 1);
    for (long seed = first; seed < first + count; seed++) {
        writer w = {text_new(), .random = (uint64_t)seed};
        buffer_puts(&w.text, "def add(a, b) = (a.0 + b.0, a.1 + b.1);\n");
        buffer_puts(&w.text, "def f(rows: Vec[Row]): f64 = {\n");
        for (int loops = 1 + random_below(&w.random, 3); w.results < loops; w.results++) {
            choose(&w, LOOPS, COUNT_OF(LOOPS), 0, 4);
            buffer_puts(&w.text, "\n");
        }
        buffer_printf(&w.text, "m%d", w.results - 1);
        fill(&w, random_below(&w.random, 2) ? " }" : " - W * W }", 0);
        incremental += def_agrees_with_direct(w.text.data, (uint64_t)seed);
        buffer_free(&w.text);
    }
    print_message("%ld of %ld were incremental\n", incremental, count);
    assert_true(incremental > count * 2 / 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(derived_forms_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
