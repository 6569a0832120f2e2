/* Random queries over random data (grammar.c), under random settings.
 *
 * The trials are the seeds from $SEED (default 1), $TRIALS of them for each property. A failure is
 * shown with as few rows as still cause it, and `SEED=n TRIALS=1` repeats it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/property/trial.h"

enum { DEFAULT_TRIALS = 1000, FAILURES_SHOWN = 3 };

static const char FROM_FILES[] =
    "create stream s1 (k text, a integer, x real) from 's1.csv';"
    "create stream s2 (k text, a integer, x real) from 's2.csv';"
    "create table changing (k text, a integer, x real) from 'changing.csv';"
    "create table fixed (k text, a integer, x real) from 'fixed.csv';";
static const char PUSHED[] =
    "create stream s1 (_time integer, k text, a integer, x real);"
    "create stream s2 (_time integer, k text, a integer, x real);"
    "create stream changing (_time integer, _op text, k text, a integer, x real);"
    "create table fixed (k text, a integer, x real) from 'fixed.csv';";

/* One check of a trial. It draws from its own copy of the trial's random numbers. */
typedef struct {
    const trial *trial;
    uint64_t random;
    buffer options, got, wanted;
} attempt;

typedef void property(attempt *a);

static long current_seed;

static int below(attempt *a, int count) {
    return random_below(&a->random, count);
}

static void choose_options(attempt *a) {
    static const char *const switches[] = {"fusion", "fission", "reorder", "share", "incremental"};
    static const char *const modes[] = {"changes", "changes", "auto", "final"};
    bool is_wrapped = a->trial->selects[0].wrapped != AS_RELATION;
    buffer_printf(&a->options, "format=rows emit=%s", modes[below(a, is_wrapped ? 3 : 4)]);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (!below(a, 6))
            buffer_printf(&a->options, " %s=off", switches[i]);
    if (below(a, 2))
        buffer_printf(&a->options, " batch=%d", 1 + below(a, 4));
    if (!below(a, 3))
        buffer_printf(&a->options, " schedule=%d", below(a, 1000));
    if (!below(a, 4))
        buffer_puts(&a->options, " threads=4");
}

static void write_inputs(const trial *t) {
    for (int which = 0; which < INPUTS; which++) {
        char path[32];
        buffer text = text_new();
        snprintf(path, sizeof path, "%s.csv", INPUT_NAMES[which]);
        trial_print_input(t, which, &text);
        file_write(path, text.data);
        buffer_free(&text);
    }
}

/* Moves what the host has got to `out`, with any complaint, and ends it with `mark`. */
static void take_output(host *h, buffer *out, const char *mark) {
    text_sort_lines(&h->out, h->shape.shows_time + h->shape.shows_op);
    buffer_printf(out, "%s%s%s%s", h->out.data, h->notices.data, cql_error(h->db), mark);
    text_clear(&h->out);
    text_clear(&h->notices);
}

static void want_answer(attempt *a, const cql_shape *shape) {
    buffer_free(&a->wanted);
    a->wanted = trial_answer(a->trial, shape);
    text_sort_lines(&a->wanted, shape->shows_time + shape->shows_op);
}

static void equals_recomputation(attempt *a) {
    host h;
    host_open(&h, a->options.data);
    assert_ok(&h, host_execute(&h, FROM_FILES));
    if (host_execute(&h, a->trial->script.data) == CQL_OK)
        want_answer(a, &h.shape);
    take_output(&h, &a->got, "");
    if (strstr(a->options.data, "changes") && trial_has_clock(a->trial, 0) && !h.shape.shows_op)
        buffer_puts(&a->got, "(not printed as changes)\n");
    host_close(&h);
}

/* ---- Standing queries ---- */

static bool stand(const attempt *a, host *h) {
    return host_register(h, PUSHED) == CQL_OK && host_register(h, a->trial->script.data) == CQL_OK;
}

/* Replaces the host with a new one, on other threads, that goes on from its saved state. */
static bool restart(const attempt *a, host *h, uint64_t *random) {
    const void *bytes = NULL;
    size_t size = 0;
    if (cql_save(h->db, &bytes, &size) != CQL_OK)
        return false;
    host old = *h;
    host_open(h, a->options.data);
    host_set(h, random_below(random, 2) ? "threads=1" : "threads=4");
    buffer_puts(&h->out, old.out.data);
    assert_ok(h, cql_restore(h->db, bytes, size));
    host_close(&old);
    return stand(a, h);
}

/* Pushes the lines of one instant: all at once, or a few at a time. */
static bool push_instant(attempt *a, host *h, int which, int time) {
    buffer lines = text_new();
    trial_print_lines(a->trial, which, time, &lines);
    bool pushed = true;
    for (size_t at = 0, size; at < lines.length && pushed; at += size) {
        size = below(a, 3) ? lines.length - at : 1 + (size_t)below(a, (int)(lines.length - at));
        pushed = cql_push_csv(h->db, INPUT_NAMES[which], lines.data + at, size) == CQL_OK;
    }
    buffer_free(&lines);
    return pushed;
}

/* Feeds a standing query, some inputs ahead of others, restarting it now and then if `restarts`
 * is given. The pushes depend on `a` alone. Gives the result's shape. */
static cql_shape feed(attempt a, uint64_t *restarts, buffer *out) {
    host h;
    host_open(&h, a.options.data);
    bool well = stand(&a, &h);
    int times[FIXED_TABLE] = {0};
    for (int open = FIXED_TABLE; open && well;) {
        int which = below(&a, FIXED_TABLE);
        int last = trial_reads(a.trial, which) ? input_last_time(&a.trial->inputs[which]) : -1;
        if (times[which] <= last) {
            well = push_instant(&a, &h, which, times[which]++);
        } else if (times[which] != NEVER) {
            well = cql_end(h.db, INPUT_NAMES[which]) == CQL_OK;
            times[which] = NEVER;
            open--;
        }
        if (well && restarts && cql_query(h.db, 0, NULL) && !random_below(restarts, 12))
            well = restart(&a, &h, restarts);
    }
    take_output(&h, out, well ? "" : "\n");
    cql_shape shape = h.shape;
    host_close(&h);
    return shape;
}

static void equals_unbroken_run(attempt *a) {
    uint64_t restarts = ~a->random;
    feed(*a, NULL, &a->wanted);
    feed(*a, &restarts, &a->got);
}

/* Cancels each `time,-,row` against a `time,+,row`. */
static void net_changes(buffer *lines) {
    for (char *minus = lines->data; (minus = strstr(minus, ",-,")); minus++) {
        char *line = memrchr(lines->data, '\n', minus - lines->data);
        line = line ? line + 1 : lines->data;
        size_t length = strcspn(line, "\n") + 1;
        minus[1] = '+';
        char *twin = lines->data;
        while (*twin && (twin == line || strncmp(twin, line, length) != 0))
            twin = strchr(twin, '\n') + 1;
        minus[1] = '-';
        if (*twin) {
            memset(twin, '\n', length);
            memset(line, '\n', length);
        }
    }
    buffer kept = text_new();
    for (char *rest = lines->data, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            buffer_printf(&kept, "%s\n", line);
    buffer_free(lines);
    *lines = kept;
}

/* Each push ends a step, but the steps of an instant add up to what the instant gives. */
static void steps_add_up(attempt *a) {
    if (a->trial->sees_steps || a->trial->selects[0].wrapped != AS_RELATION)
        return;
    buffer_puts(&a->options, " emit=changes");
    cql_shape shape = feed(*a, NULL, &a->got);
    net_changes(&a->got);
    want_answer(a, &shape);
    text_sort_lines(&a->got, shape.shows_time);
    text_sort_lines(&a->wanted, shape.shows_time);
}

/* ---- Trials ---- */

static void show(const attempt *a) {
    buffer data = text_new();
    for (int which = 0; which < INPUTS; which++) {
        if (!trial_reads(a->trial, which))
            continue;
        buffer_printf(&data, "input %s\n", INPUT_NAMES[which]);
        trial_print_input(a->trial, which, &data);
    }
    fprintf(stderr, "SEED=%ld with %s\n%s%s-- expected:\n%s-- got:\n%s\n", current_seed,
            a->options.data, a->trial->script.data, data.data, a->wanted.data, a->got.data);
    buffer_free(&data);
}

static bool passes(const trial *t, property *check, bool shown) {
    attempt a = {t, t->random, text_new(), text_new(), text_new()};
    choose_options(&a);
    write_inputs(t);
    check(&a);
    bool agree = strcmp(a.got.data, a.wanted.data) == 0;
    if (shown)
        show(&a);
    buffer_free(&a.options);
    buffer_free(&a.got);
    buffer_free(&a.wanted);
    return agree;
}

/* Removes every row that the failure does not need. */
static void shrink(trial *t, property *check) {
    for (input *in = t->inputs; in < t->inputs + INPUTS; in++) {
        for (int i = in->count - 1; i >= 0; i--) {
            input whole = *in;
            memmove(in->rows + i, in->rows + i + 1, (size_t)(--in->count - i) * sizeof *in->rows);
            if (passes(t, check, false))
                *in = whole;
        }
    }
}

static void run_trials(property *check) {
    long first = number_from_environment("SEED", 1);
    long count = number_from_environment("TRIALS", DEFAULT_TRIALS);
    long shown = number_from_environment("SHOWN", FAILURES_SHOWN);
    int failures = 0;
    for (current_seed = first; current_seed < first + count; current_seed++) {
        trial t = {.random = (uint64_t)current_seed};
        trial_make_data(&t);
        trial_make_query(&t);
        if (!passes(&t, check, false) && failures++ < shown) {
            shrink(&t, check);
            passes(&t, check, true);
        }
        trial_free_query(&t);
    }
    current_seed = -1;
    assert_int_equal(failures, 0);
}

/* A crash or a failed assertion leaves its trial's seed behind. */
static int leave(void **state) {
    if (current_seed >= 0)
        print_error("stopped at SEED=%ld\n", current_seed);
    return scratch_leave(state);
}

static void results_equal_recomputation_at_every_instant(void **state) {
    (void)state;
    run_trials(equals_recomputation);
}

static void pauses_change_no_net_result(void **state) {
    (void)state;
    run_trials(steps_add_up);
}

static void restored_runs_equal_unbroken_ones(void **state) {
    (void)state;
    run_trials(equals_unbroken_run);
}

#define PROPERTY(test) cmocka_unit_test_setup_teardown(test, scratch_enter, leave)

/* An argument chooses among the properties, as in 'restored*'. */
int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        PROPERTY(results_equal_recomputation_at_every_instant),
        PROPERTY(pauses_change_no_net_result),
        PROPERTY(restored_runs_equal_unbroken_ones),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
