/* Every built-in aggregate, in every form, against naive recomputation. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "relops/aggregates.h"
#include "tests/unit/aggregate_trial.h"

#include <cmocka.h>

enum { SEEDS = 25 };

typedef enum { PRICES, FAR_FROM_ZERO, SPREAD_OUT, WITH_INFINITIES, FLAVOURS } flavour;

typedef struct {
    memory mem;
    arena arena;
} fixture;

static double random_real(uint64_t *random, flavour f) {
    double small = ((double)trial_random(random, 4000) - 1000) / 100;
    if (f == FAR_FROM_ZERO)
        return 1e9 + (double)trial_random(random, 8) / 3;
    if (f == SPREAD_OUT)
        return ldexp(small, (int)trial_random(random, 300) - 150);
    if (f == WITH_INFINITIES && !trial_random(random, 30))
        return copysign(INFINITY, small);
    return trial_random(random, 10) ? small : 0;
}

static vector random_column(value_type type, uint64_t *random, arena *a) {
    static const char *const words[] = {
        "", "a", "b", "twelve bytes", "thirteen byte", "thirteen bytes and more", "zebra crossing"};
    flavour f = trial_random(random, FLAVOURS);
    vector v;
    assert_int_equal(vector_alloc(&v, type, TRIAL_ROWS, a), OK);
    if (trial_random(random, 2))
        assert_int_equal(vector_allow_nulls(&v, TRIAL_ROWS, a), OK);
    for (int row = 0; row < TRIAL_ROWS; row++) {
        value x = {.type = type, .null = v.valid && !trial_random(random, 5)};
        const char *word = words[trial_random(random, COUNT_OF(words))];
        if (type == TYPE_TEXT)
            x.text = text_borrow(word, strlen(word));
        else if (type == TYPE_REAL)
            x.f64 = random_real(random, f);
        else
            x.i64 = (int64_t)trial_random(random, 40) - 10 + (f == FAR_FROM_ZERO ? 1LL << 40 : 0);
        vector_set(&v, row, &x);
    }
    return v;
}

static bool named(const aggregate_trial *t, const char *part) {
    return strstr(t->subject->name, part);
}

static value cell(const aggregate_trial *t, int arg, uint32_t row) {
    return vector_get(&t->args[MIN(arg, t->arg_count - 1)], row);
}

static int complete_rows(const aggregate_trial *t, const uint32_t *rows, int count, uint32_t *out) {
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (!cell(t, 0, rows[i]).null && !cell(t, 1, rows[i]).null)
            out[kept++] = rows[i];
    return kept;
}

static int numbers(const aggregate_trial *t, int arg, const uint32_t *rows, int count,
                   double *out) {
    uint32_t kept[1000];
    count = complete_rows(t, rows, count, kept);
    for (int i = 0; i < count; i++) {
        value x = cell(t, arg, kept[i]);
        out[i] = x.type == TYPE_REAL ? x.f64 : (double)x.i64;
    }
    return count;
}

/* NaN stands for NULL. */
static void expect_number(value got, double wanted, double tolerance) {
    double x = got.type == TYPE_REAL ? got.f64 : (double)got.i64;
    if (got.null != !!isnan(wanted) ||
        (!got.null && x != wanted && !(fabs(x - wanted) <= tolerance)))
        fail_msg("got %.17g%s, wanted %.17g", x, got.null ? " (NULL)" : "", wanted);
}

/* The sum as parts that do not overlap, by error-free additions; then its correct rounding. */
static double exact_total(const double *xs, int count) {
    double parts[64], infinite = 0;
    int length = 0;
    for (int i = 0; i < count; i++) {
        double x = isinf(xs[i]) ? 0 : xs[i];
        infinite += xs[i] - x;
        int kept = 0;
        for (int j = 0; j < length; j++) {
            double sum = x + parts[j], from_part = sum - x;
            parts[kept] = (x - (sum - from_part)) + (parts[j] - from_part);
            kept += parts[kept] != 0;
            x = sum;
        }
        parts[kept] = x;
        length = kept + 1;
    }
    double total = 0, lost = 0;
    while (length && lost == 0) {
        double before = total;
        total += parts[--length];
        lost = parts[length] - (total - before);
    }
    bool past_tie = length && lost * parts[length - 1] > 0 && total + 2 * lost - total == 2 * lost;
    return infinite + (past_tie ? total + 2 * lost : total);
}

static void check_sum(const aggregate_trial *t, const uint32_t *rows, int count, value got) {
    double xs[1000];
    int n = numbers(t, 0, rows, count, xs);
    double total = n ? exact_total(xs, n) : NAN;
    expect_number(got, named(t, "count") ? n : named(t, "avg") ? total / n : total, 0);
}

static double comoment(const double *xs, const double *ys, int n) {
    double total = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            total += (xs[i] - xs[j]) * (ys[i] - ys[j]);
    return total / n;
}

static void check_moment(const aggregate_trial *t, const uint32_t *rows, int count, value got) {
    double xs[1000], ys[1000];
    int n = numbers(t, 0, rows, count, xs);
    numbers(t, 1, rows, count, ys);
    double xy = comoment(xs, ys, n), norm = sqrt(comoment(xs, xs, n)) * sqrt(comoment(ys, ys, n));
    double divisor = named(t, "corr") ? norm : n - !named(t, "pop");
    if (named(t, "stddev"))
        expect_number(got, sqrt(xy / divisor), 1e-12 * sqrt(xy / divisor));
    else
        expect_number(got, xy / divisor, 1e-12 * norm / divisor);
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void check_quantile(const aggregate_trial *t, const uint32_t *rows, int count, value got) {
    double xs[1000];
    int n = numbers(t, 0, rows, count, xs);
    qsort(xs, n, sizeof *xs, compare_doubles);
    if (named(t, "disc")) {
        int at = 0;
        while (at + 1 < n && 10 * (at + 1) < lround(10 * *(const double *)t->context) * n)
            at++;
        expect_number(got, n ? xs[at] : NAN, 0);
        return;
    }
    double at = (named(t, "median") ? 0.5 : *(const double *)t->context) * (n - 1);
    double low = n ? xs[(int)at] : NAN, high = n ? xs[(int)ceil(at)] : NAN, part = at - floor(at);
    expect_number(got, low == high ? low : low * (1 - part) + high * part, 0);
}

static void expect_same(value got, value wanted) {
    assert_int_equal(got.null, wanted.null);
    assert_true(got.null || trial_compare(&got, &wanted) == 0);
}

static void check_extreme(const aggregate_trial *t, const uint32_t *rows, int count, value got) {
    uint32_t kept[1000];
    value best = {.null = true}, best_key = {0};
    for (int i = complete_rows(t, rows, count, kept); i--;) {
        value x = cell(t, 0, kept[i]), key = cell(t, 1, kept[i]);
        int order = best.null ? -1 : trial_compare(&key, &best_key) * (named(t, "max") ? -1 : 1);
        if (order < 0 || (order == 0 && trial_compare(&x, &best) < 0))
            best = x, best_key = key;
    }
    expect_same(got, best);
}

static void check_arrival(const aggregate_trial *t, const uint32_t *rows, int count, value got) {
    expect_same(got,
                count ? cell(t, 0, rows[named(t, "last") ? count - 1 : 0]) : (value){.null = true});
}

static void check_line(const aggregate_trial *t, const uint32_t *rows, int count, value got) {
    double ys[1000], xs[1000];
    int n = numbers(t, 0, rows, count, ys);
    numbers(t, 1, rows, count, xs);
    double xy = comoment(xs, ys, n), xx = comoment(xs, xs, n), yy = comoment(ys, ys, n);
    double steepest = sqrt(yy / xx), x = exact_total(xs, n) / n, y = exact_total(ys, n) / n;
    if (named(t, "slope"))
        expect_number(got, xy / xx, 1e-12 * steepest);
    else if (named(t, "r2"))
        expect_number(got, !yy && xx > 0 ? 1 : xy / xx * xy / yy, 1e-12);
    else
        expect_number(got, y - xy / xx * x, 1e-12 * (fabs(y) + steepest * fabs(x)));
}

static void check_shape(const aggregate_trial *t, const uint32_t *rows, int count, value got) {
    double xs[1000], n = numbers(t, 0, rows, count, xs), mean = 0, m[5] = {0};
    for (int i = 0; i < n; i++)
        mean += (xs[i] - xs[0]) / n;
    for (int i = 0; i < n; i++)
        for (int k = 2; k <= 4; k++)
            m[k] += pow(xs[i] - xs[0] - mean, k) / n;
    double skewness = m[3] / pow(m[2], 1.5) * sqrt(n * (n - 1)) / (n - 2);
    double kurtosis = ((n + 1) * (m[4] / m[2] / m[2] - 3) + 6) * (n - 1) / (n - 2) / (n - 3);
    expect_number(got, named(t, "skew") ? (n < 3 ? NAN : skewness) : n < 4 ? NAN : kurtosis, 1e-9);
}

static void check_tally(const aggregate_trial *t, const uint32_t *rows, int count, value got) {
    uint32_t kept[1000];
    value best = {.null = true};
    int most = 0, different = 0, n = complete_rows(t, rows, count, kept);
    for (int i = 0; i < n; i++) {
        value x = cell(t, 0, kept[i]);
        int copies = 0;
        for (int j = i; j < n; j++) {
            value y = cell(t, 0, kept[j]);
            copies += !trial_compare(&x, &y);
        }
        different += copies == 1;
        if (copies > most)
            most = copies, best = x;
    }
    expect_same(got, named(t, "mode") ? best : (value){TYPE_INT, .i64 = different});
}

static const aggregate *make(fixture *f, const char *name, aggregate_request request) {
    const aggregate *made;
    const aggregate_function *function = aggregate_find(name);
    assert_int_equal(function->make(name, function->variant, &request, &f->arena, &made), OK);
    return made;
}

static void agrees_with_recomputation(void **state) {
    static const struct {
        const char *name;
        int args;
        void (*check)(const aggregate_trial *t, const uint32_t *rows, int count, value got);
    } cases[] = {
        {"count", 1, check_sum},         {"sum", 1, check_sum},
        {"avg", 1, check_sum},           {"var_pop", 1, check_moment},
        {"var_samp", 1, check_moment},   {"variance", 1, check_moment},
        {"stddev_pop", 1, check_moment}, {"stddev_samp", 1, check_moment},
        {"stddev", 1, check_moment},     {"covar_pop", 2, check_moment},
        {"covar_samp", 2, check_moment}, {"corr", 2, check_moment},
        {"median", 1, check_quantile},   {"percentile", 1, check_quantile},
        {"min", 1, check_extreme},       {"max", 1, check_extreme},
        {"arg_min", 2, check_extreme},   {"arg_max", 2, check_extreme},
        {"regr_slope", 2, check_line},   {"regr_intercept", 2, check_line},
        {"regr_r2", 2, check_line},      {"skewness", 1, check_shape},
        {"kurtosis", 1, check_shape},    {"quantile_disc", 1, check_quantile},
        {"mode", 1, check_tally},        {"approx_count_distinct", 1, check_tally},
        {"first", 1, check_arrival},     {"last", 1, check_arrival},
    };
    static const value_type kinds[] = {TYPE_REAL, TYPE_INT, TYPE_REAL, TYPE_TEXT};
    fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(cases) * 3 * SEEDS; i++) {
        size_t c = i / 3 / SEEDS;
        aggregate_trial t = {
            .leave = i % 3, .arg_count = cases[c].args, .check = cases[c].check, .random = i};
        double p = (double)trial_random(&t.random, 11) / 10;
        bool takes_text =
            aggregate_find(cases[c].name)->gives_argument && cases[c].check != check_quantile;
        value_type types[2];
        for (int arg = 0; arg < t.arg_count; arg++) {
            types[arg] = kinds[trial_random(&t.random, takes_text ? 4 : 3)];
            t.args[arg] = random_column(types[arg], &t.random, &f->arena);
        }
        t.context = &p;
        t.subject = make(f, cases[c].name,
                         (aggregate_request){{t.arg_count, types}, t.leave, .parameter = p});
        trial_run(&t);
        arena_free(&f->arena);
    }
}

/* The rows that count, sorted by their second argument if the request has an order. */
static int in_order(const aggregate_trial *t, const uint32_t *rows, int count, uint32_t *out) {
    const aggregate_request *request = t->context;
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (cell(t, 0, rows[i]).null && !named(t, "first") && !named(t, "last"))
            continue;
        int at = kept++;
        for (; at && request->order_count; out[at] = out[at - 1], at--) {
            value x = cell(t, 1, rows[i]), y = cell(t, 1, out[at - 1]);
            int order = x.null || y.null
                            ? (x.null - y.null) * (request->order->nulls_first ? -1 : 1)
                            : trial_compare(&x, &y) * (request->order->descending ? -1 : 1);
            if (order >= 0)
                break;
        }
        out[at] = rows[i];
    }
    return kept;
}

static void check_text(const aggregate_trial *t, const uint32_t *rows, int count, value got) {
    static char text[32000];
    uint32_t kept[1000];
    int n = in_order(t, rows, count, kept), length = 0;
    if (!named(t, "agg")) {
        check_arrival(t, kept, n, got);
        return;
    }
    for (int i = 0; i < n; i++) {
        text_ref x = cell(t, 0, kept[i]).text;
        length += sprintf(text + length, "%s%.*s", i ? "; " : "", (int)x.length, text_data(&x));
    }
    expect_same(got, (value){TYPE_TEXT, !n, .text = text_borrow(text, length)});
}

static void check_series(const aggregate_trial *t, const uint32_t *rows, int count, value got) {
    uint32_t kept[1000];
    double xs[1000] = {0}, grown = 0, size = 0;
    int n = in_order(t, rows, count, kept);
    for (int i = 0; i < n; i++)
        xs[i] = cell(t, 0, kept[i]).f64;
    double level = n ? xs[0] : NAN;
    for (int i = 0; i < n; i++) {
        size += fabs(xs[i]);
        level += 0.25 * (xs[i] - level);
        grown += !i ? 0 : xs[i] < xs[i - 1] ? xs[i] : xs[i] - xs[i - 1];
    }
    if (isinf(size))
        return;
    expect_number(got, named(t, "ema") ? level : n ? grown : NAN, 1e-13 * size);
}

static void sequences_agree_with_recomputation(void **state) {
    static const char *const names[] = {"string_agg", "first", "last", "ema", "increase"};
    fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(names) * 3 * SEEDS; i++) {
        size_t c = i / 3 / SEEDS;
        bool text = c < 3, sorted = i % 3 == LEAVE_ANY || i / 3 % 2;
        aggregate_trial t = {
            .leave = i % 3, .arg_count = 2, .check = text ? check_text : check_series, .random = i};
        value_type types[] = {text ? TYPE_TEXT : TYPE_REAL, i / 6 % 2 ? TYPE_INT : TYPE_TEXT};
        for (int arg = 0; arg < 2; arg++)
            t.args[arg] = random_column(types[arg], &t.random, &f->arena);
        if (t.leave == LEAVE_ANY) { /* Then a key says which row leaves. */
            t.args[1] = random_column(types[1] = TYPE_INT, &t.random, &f->arena);
            t.args[1].valid = NULL;
            for (int row = 0; row < TRIAL_ROWS; row++)
                t.args[1].i64[row] = row * 7 % TRIAL_ROWS;
        }
        sort_key key = {1, trial_random(&t.random, 2), trial_random(&t.random, 2)};
        aggregate_request request = {{2, types},
                                     t.leave,
                                     0.25,
                                     .order = &key,
                                     .order_count = sorted,
                                     .separator = text_borrow("; ", 2)};
        t.context = &request;
        t.subject = make(f, names[c], request);
        trial_run(&t);
        arena_free(&f->arena);
    }
}

static status over(fixture *f, const char *name, vector column, int count, value *out) {
    static const uint32_t rows[] = {0, 1, 2, 3};
    const aggregate *subject = make(f, name, (aggregate_request){.args = {1, &column.type}});
    return trial_evaluate(subject, &column, rows, count, &f->arena, out, &(failure){0});
}

static void integer_sum_overflows_only_when_lowered(void **state) {
    vector column = {.type = TYPE_INT, .i64 = (int64_t[]){INT64_MAX, 2, -5}};
    value got = {0};
    assert_int_equal(over(*state, "sum", column, 2, &got), ERR_DATA);
    assert_int_equal(over(*state, "sum", column, 3, &got), OK);
    assert_int_equal(got.i64, INT64_MAX - 3);
    assert_int_equal(over(*state, "avg", column, 2, &got), OK);
    expect_number(got, 0x1p62, 0);
}

static void the_ends_of_the_ranges(void **state) {
    struct {
        const char *name;
        vector column;
        double wanted;
    } cases[] = {
        {"max", {TYPE_INT, .i64 = (int64_t[]){INT64_MIN, INT64_MIN}}, -0x1p63},
        {"min", {TYPE_INT, .i64 = (int64_t[]){INT64_MAX, INT64_MAX}}, 0x1p63},
        {"median", {TYPE_INT, .i64 = (int64_t[]){INT64_MAX, INT64_MAX}}, 0x1p63},
        {"var_pop", {TYPE_INT, .i64 = (int64_t[]){INT64_MIN, INT64_MIN + 2}}, 1},
        {"stddev_pop", {TYPE_REAL, .f64 = (double[]){0x1p1023, -0x1p1023}}, 0x1p1023},
        {"stddev_pop", {TYPE_REAL, .f64 = (double[]){0x1p-1074, 0x3p-1074}}, 0x1p-1074},
        {"sum", {TYPE_REAL, .f64 = (double[]){0x1p1023, 0x1p1023}}, INFINITY},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        value got = {0};
        assert_int_equal(over(*state, cases[i].name, cases[i].column, 2, &got), OK);
        expect_number(got, cases[i].wanted, 0);
    }
}

static void removing_a_missing_row_is_an_error(void **state) {
    static const char *const names[] = {
        "max", "first", "median", "mode", "ema", "increase", "approx_count_distinct"};
    fixture *f = *state;
    vector column = {.type = TYPE_REAL, .f64 = (double[]){1}};
    for (size_t i = 0; i < 2 * COUNT_OF(names); i++) {
        aggregate_request request = {.args = {1, &column.type}, .leave = LEAVE_IN_ORDER + i % 2};
        const aggregate *subject = make(f, names[i / 2], request);
        aggregate_run run = {
            .script = {1, &(uint32_t){0}, &(uint8_t){ACTION_REMOVE}, &(uint32_t){0}, 0},
            .states = arena_zalloc(&f->arena, subject->size),
            .args = &column,
            .arg_rows = 1,
            .mem = &f->mem,
            .out = &f->arena,
            .err = &(failure){.line = 0}};
        assert_int_equal(subject->run(subject, &run), ERR_DATA);
    }
}

/* A large window that slides by bursts of every size, against the form that is always sorted. */
static void median_of_bursts_agrees_with_the_general_form(void **state) {
    enum { ROWS = 20000, WINDOW = 700 };
    static uint32_t slots[3 * ROWS], rows[3 * ROWS];
    static uint8_t actions[3 * ROWS];
    static int64_t values[ROWS];
    fixture *f = *state;
    aggregate_script script = {.slot = slots, .action = actions, .row = rows};
    uint64_t random = 1, burst = 0;
    for (uint32_t row = 0; row < ROWS; row++) {
        values[row] = (int64_t)trial_random(&random, 1000);
        rows[script.count] = row;
        actions[script.count++] = ACTION_ADD;
        rows[script.count] = row - WINDOW;
        actions[script.count] = ACTION_REMOVE;
        script.count += row >= WINDOW;
        if (burst--)
            continue;
        burst = trial_random(&random, 1 << trial_random(&random, 9));
        actions[script.count++] = ACTION_LOWER;
        script.lowered++;
    }
    vector column = {.type = TYPE_INT, .i64 = values}, results[2];
    for (int i = 0; i < 2; i++) {
        aggregate_request request = {.args = {1, &column.type}, .leave = LEAVE_IN_ORDER + i};
        const aggregate *subject = make(f, "median", request);
        aggregate_run run = {script,
                             arena_zalloc(&f->arena, subject->size),
                             .args = &column,
                             .arg_rows = ROWS,
                             .mem = &f->mem,
                             .out = &f->arena,
                             .err = &(failure){.line = 0}};
        assert_int_equal(subject->run(subject, &run), OK);
        subject->release(subject, run.states);
        results[i] = run.result;
    }
    assert_memory_equal(results[0].f64, results[1].f64, script.lowered * sizeof(double));
}

static int set_up(void **state) {
    static fixture f;
    memory_init(&f.mem, SIZE_MAX);
    f.arena = (arena){.mem = &f.mem};
    *state = &f;
    return 0;
}

static int tear_down(void **state) {
    fixture *f = *state;
    arena_free(&f->arena);
    memory_destroy(&f->mem);
    return f->mem.used != 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_recomputation),
        cmocka_unit_test(sequences_agree_with_recomputation),
        cmocka_unit_test(integer_sum_overflows_only_when_lowered),
        cmocka_unit_test(median_of_bursts_agrees_with_the_general_form),
        cmocka_unit_test(the_ends_of_the_ranges),
        cmocka_unit_test(removing_a_missing_row_is_an_error),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
