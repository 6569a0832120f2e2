#include "tests/unit/def_trial.h"

#include <math.h>

#include "parser/parser.h"
#include "tests/support/testing.h"
#include "tests/unit/aggregate_trial.h"

status def_from_text(const char *text, bool incremental, arena *a, const def_aggregate **out,
                     failure *err) {
    ast_script script;
    TRY(parse_script(text, a, &script, err));
    const ast_def **defs = ARENA_ARRAY(a, const ast_def *, script.count);
    if (!defs)
        return ERR_MEMORY;
    for (int i = 0; i < script.count; i++)
        defs[i] = script.statements[i]->def;
    const ast_def *last = defs[script.count - 1];
    return def_aggregate_prepare((def_list){defs, .count = script.count}, last->name, last->name_at,
                                 incremental, a, out, err);
}

typedef struct {
    const char *text, *explanation;
    const aggregate *direct;
    memory *mem;
} comparison;

static bool are_close(const value *a, const value *b) {
    if (a->null || b->null || a->type != TYPE_REAL)
        return a->null == b->null && (a->null || !trial_compare(a, b));
    return a->f64 == b->f64 || fabs(a->f64 - b->f64) <= 1e-6 * (1 + fabs(b->f64));
}

static void compare(const aggregate_trial *t, const uint32_t *rows, int count, value got) {
    const comparison *c = t->context;
    arena a = {.mem = c->mem};
    failure err = {0};
    value wanted;
    assert_int_equal(trial_evaluate(c->direct, t->args, rows, count, &a, &wanted, &err), OK);
    if (!are_close(&got, &wanted)) {
        print_error("%s\n%s\nover %d rows: %.17g (null: %d), directly %.17g (null: %d)\n", c->text,
                    c->explanation, count, got.f64, got.null, wanted.f64, wanted.null);
        assert_true(are_close(&got, &wanted));
    }
    arena_free(&a);
}

static vector random_field(value_type type, uint64_t *random, arena *a) {
    static const char *const words[] = {"", "buy", "sell", "a text that is not inline"};
    vector v;
    assert_int_equal(vector_alloc(&v, type, TRIAL_ROWS, a), OK);
    if (trial_random(random, 2))
        assert_int_equal(vector_allow_nulls(&v, TRIAL_ROWS, a), OK);
    for (int row = 0; row < TRIAL_ROWS; row++) {
        value x = {type, v.valid && !trial_random(random, 8),
                   .i64 = (int64_t)trial_random(random, 21) - 4};
        const char *word = words[trial_random(random, COUNT_OF(words))];
        if (type == TYPE_TEXT)
            x.text = text_borrow(word, strlen(word));
        else if (type == TYPE_REAL)
            x.f64 = (double)x.i64 / 4;
        vector_set(&v, row, &x);
    }
    return v;
}

static const def_aggregate *prepared(const char *text, bool incremental, arena *a) {
    const def_aggregate *def = NULL;
    failure err = {0};
    status s = def_from_text(text, incremental, a, &def, &err);
    if (s != OK)
        print_error("%s\n%s\n%s\n", text, err.message, err.excerpt);
    assert_int_equal(s, OK);
    return def;
}

bool def_agrees_with_direct(const char *text, uint64_t seed) {
    memory mem;
    memory_init(&mem, SIZE_MAX);
    arena a = {.mem = &mem};
    const def_aggregate *def = prepared(text, true, &a);
    comparison c = {text, def->explanation, .mem = &mem};
    aggregate_trial t = {.leave = (leave_order)(seed % 3),
                         .arg_count = def->field_count,
                         .check = compare,
                         .context = &c,
                         .random = seed};
    assert_true(def->field_count <= TRIAL_ARGS);
    for (int i = 0; i < def->field_count; i++)
        t.args[i] = random_field(def->fields[i].type, &t.random, &a);
    aggregate_request request = {.leave = t.leave};
    assert_int_equal(def_aggregate_make(def, &request, &a, &t.subject, &(failure){0}), OK);
    assert_int_equal(
        def_aggregate_make(prepared(text, false, &a), &request, &a, &c.direct, &(failure){0}), OK);
    bool incremental = def->incremental;
    if (incremental && t.leave == LEAVE_NEVER)
        assert_non_null(t.subject->combine);
    trial_run(&t);
    arena_free(&a);
    assert_int_equal(mem.used, 0);
    memory_destroy(&mem);
    return incremental;
}
