#include "tests/unit/aggregate_trial.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { GROUPS = 3, SCRIPTS = 8, LONGEST_SCRIPT = 80, MOST_HELD = SCRIPTS * LONGEST_SCRIPT };

typedef struct {
    uint32_t rows[MOST_HELD];
    int count;
} group;

typedef struct {
    aggregate_trial *trial;
    memory owned; /* What the states own. */
    arena scratch;
    char *states;
    group groups[GROUPS];
} session;

uint64_t trial_random(uint64_t *state, uint64_t bound) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 11) % bound;
}

int trial_compare(const value *a, const value *b) {
    if (a->type == TYPE_TEXT)
        return text_compare(&a->text, &b->text);
    if (a->type == TYPE_REAL)
        return (a->f64 > b->f64) - (a->f64 < b->f64);
    return (a->i64 > b->i64) - (a->i64 < b->i64);
}

status trial_evaluate(const aggregate *subject, const vector *args, const uint32_t *rows, int count,
                      arena *a, value *out, failure *err) {
    uint8_t *actions = arena_zalloc(a, count + 1);
    actions[count] = ACTION_LOWER;
    aggregate_run run = {
        .script = {count + 1, arena_zalloc(a, (count + 1) * sizeof(uint32_t)), actions, rows, 1},
        .states = arena_zalloc(a, subject->size),
        .args = args,
        .arg_rows = TRIAL_ROWS,
        .mem = a->mem,
        .out = a,
        .err = err};
    status s = subject->run(subject, &run);
    if (s == OK)
        *out = vector_get(&run.result, 0);
    if (subject->release)
        subject->release(subject, run.states);
    return s;
}

static vector play(session *s, char *states, aggregate_script script) {
    const aggregate *subject = s->trial->subject;
    failure err = {0};
    aggregate_run run = {.script = script,
                         .states = states,
                         .stride = subject->size,
                         .args = s->trial->args,
                         .arg_rows = TRIAL_ROWS,
                         .mem = &s->owned,
                         .out = &s->scratch,
                         .err = &err};
    status result = subject->run(subject, &run);
    assert_string_equal(err.message, "");
    assert_int_equal(result, OK);
    return run.result;
}

static void release_all(session *s, char *states) {
    const aggregate *subject = s->trial->subject;
    for (int g = 0; g < GROUPS && subject->release; g++)
        subject->release(subject, states + g * subject->size);
}

static char *new_states(session *s) {
    return arena_zalloc(&s->scratch, GROUPS * s->trial->subject->size);
}

static bool same_row(const aggregate_trial *t, uint32_t a, uint32_t b) {
    for (int i = 0; i < t->arg_count; i++) {
        value x = vector_get(&t->args[i], a), y = vector_get(&t->args[i], b);
        if (x.null != y.null || (!x.null && trial_compare(&x, &y)))
            return false;
    }
    return true;
}

static uint32_t take_row(aggregate_trial *t, group *g) {
    uint32_t row = g->rows[t->leave == LEAVE_ANY ? trial_random(&t->random, g->count) : 0];
    int oldest = 0;
    while (!same_row(t, g->rows[oldest], row))
        oldest++;
    memmove(&g->rows[oldest], &g->rows[oldest + 1], (--g->count - oldest) * sizeof *g->rows);
    return row;
}

/* `adding` is how many changes in ten are additions. */
static void mixed_script(session *s, uint64_t adding) {
    aggregate_trial *t = s->trial;
    uint32_t slots[LONGEST_SCRIPT], rows[LONGEST_SCRIPT], lowered = 0;
    uint8_t actions[LONGEST_SCRIPT];
    const group *seen[LONGEST_SCRIPT];
    for (int i = 0; i < LONGEST_SCRIPT; i++) {
        group *g = &s->groups[slots[i] = trial_random(&t->random, GROUPS)];
        if (!trial_random(&t->random, 4)) {
            actions[i] = ACTION_LOWER;
            rows[i] = UINT32_MAX;
            seen[lowered++] = arena_copy(&s->scratch, g, sizeof *g);
        } else if (t->leave == LEAVE_NEVER || !g->count || trial_random(&t->random, 10) < adding) {
            actions[i] = ACTION_ADD;
            rows[i] = g->rows[g->count++] = trial_random(&t->random, TRIAL_ROWS);
        } else {
            actions[i] = ACTION_REMOVE;
            rows[i] = take_row(t, g);
        }
    }
    vector got =
        play(s, s->states, (aggregate_script){LONGEST_SCRIPT, slots, actions, rows, lowered});
    for (uint32_t i = 0; i < lowered; i++)
        t->check(t, seen[i]->rows, seen[i]->count, vector_get(&got, i));
}

static void adding_script(session *s) {
    const aggregate *subject = s->trial->subject;
    uint32_t slots[LONGEST_SCRIPT], count = trial_random(&s->trial->random, 20);
    for (uint32_t i = 0; i < count; i++) {
        group *g = &s->groups[slots[i] = trial_random(&s->trial->random, GROUPS)];
        g->rows[g->count++] = i;
    }
    char *apart = subject->combine && s->trial->leave == LEAVE_NEVER ? new_states(s) : NULL;
    play(s, apart ? apart : s->states, (aggregate_script){.count = count, .slot = slots});
    if (!apart)
        return;
    for (size_t at = 0; at < GROUPS * subject->size; at += subject->size)
        assert_int_equal(subject->combine(subject, s->states + at, apart + at, &s->owned), OK);
    release_all(s, apart);
}

static void save_and_load(session *s) {
    const aggregate *subject = s->trial->subject;
    buffer bytes = {.mem = s->scratch.mem};
    archive saving = archive_for_saving(&bytes);
    for (int g = 0; g < GROUPS; g++)
        subject->persist(subject, s->states + g * subject->size, &s->owned, &saving);
    release_all(s, s->states);

    /* Bytes that are cut short give an error, and states that can be released. */
    size_t lengths[] = {trial_random(&s->trial->random, bytes.length), bytes.length};
    for (int whole = 0; whole < 2; whole++) {
        archive loading = archive_for_loading(bytes.data, lengths[whole]);
        s->states = new_states(s);
        for (int g = 0; g < GROUPS; g++)
            subject->persist(subject, s->states + g * subject->size, &s->owned, &loading);
        assert_int_equal(loading.status, whole ? OK : ERR_DATA);
        if (whole)
            assert_ptr_equal(loading.next, loading.end);
        else
            release_all(s, s->states);
    }
    buffer_free(&bytes);
}

static void remove_everything(session *s) {
    for (uint32_t g = 0; g < GROUPS; g++) {
        while (s->groups[g].count) {
            uint32_t row = take_row(s->trial, &s->groups[g]);
            play(s, s->states, (aggregate_script){1, &g, &(uint8_t){ACTION_REMOVE}, &row, 0});
        }
    }
}

void trial_run(aggregate_trial *t) {
    memory root;
    memory_init(&root, SIZE_MAX);
    session s = {.trial = t, .scratch = {.mem = &root}};
    memory_init_child(&s.owned, &root);
    s.states = new_states(&s);
    for (int i = 0; i < SCRIPTS; i++) {
        if (i && trial_random(&t->random, 3) == 0)
            adding_script(&s);
        else
            mixed_script(&s, i < SCRIPTS / 3 ? 4 + trial_random(&t->random, 6) : 2);
        if (trial_random(&t->random, 3) == 0)
            save_and_load(&s);
    }
    if (t->leave == LEAVE_NEVER)
        release_all(&s, s.states);
    else
        remove_everything(&s);
    assert_int_equal(s.owned.used, 0);
    arena_free(&s.scratch);
    memory_destroy(&root);
}
