/* Random queries over random data (grammar.c), under random settings.
 *
 * The trials are the seeds from $SEED (default 1), $TRIALS of them for each property. A failure is
 * shown with as few rows as still cause it, and `SEED=n TRIALS=1` repeats it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/property/attempt.h"

enum { DEFAULT_TRIALS = 1000, CLUSTER_TRIALS = 100, FAILURES_SHOWN = 3, MOST_SHRINKS = 400 };

typedef struct {
    void (*check)(attempt *a);
    bool needs_net_result; /* Its queries are relations whose steps add up. */
    bool restarts;
    bool splits;     /* Most of its queries have a split key. */
    bool is_ordered; /* No row is late. */
} property;

static long current_seed;

/* Sets what may change no byte of a result. */
static void choose_execution(const trial *t, uint64_t *random, buffer *options) {
    static const int threads[] = {1, 2, 8};
    buffer_printf(options, " threads=%d", threads[random_below(random, 3)]);
    if (random_below(random, 2))
        buffer_printf(options, " batch=%d", 1 + random_below(random, t->many_keys ? 300 : 4));
    /* A schedule also splits operators by key, which so few rows would not. */
    if (random_below(random, 3))
        buffer_printf(options, " schedule=%d", random_below(random, 1000));
}

static void choose_options(attempt *a) {
    static const char *const switches[] = {"fusion", "fission", "reorder", "share", "incremental"};
    static const char *const modes[] = {"changes", "changes", "auto", "final"};
    bool is_wrapped = a->trial->selects[0].wrapped != AS_RELATION;
    buffer_printf(&a->options, "format=rows emit=%s", modes[below(a, is_wrapped ? 3 : 4)]);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (!below(a, 6))
            buffer_printf(&a->options, " %s=off", switches[i]);
    if (a->trial->lateness)
        buffer_printf(&a->options, " lateness=%d%s", a->trial->lateness,
                      a->trial->timestamps ? "us" : "s");
    choose_execution(a->trial, &a->random, &a->options);
}

/* Closes the host, and moves its rows to `out`. Gives their shape. An error, or a notice of
 * anything but late rows, goes to what the attempt got, whichever run it came from. */
static cql_shape take_output(attempt *a, host *h, buffer *out) {
    cql_shape shape = h->shape;
    put_trial_times(out, h->out.data);
    for (char *rest = h->notices.data, *line; (line = strsep(&rest, "\n"));)
        if (*line && !(a->trial->disordered && strstr(line, "late")))
            buffer_printf(&a->got, "notice: %s\n", line);
    if (*cql_error(h->db))
        buffer_printf(&a->got, "error: %s\n", cql_error(h->db));
    host_close(h);
    return shape;
}

static void sort_instants(attempt *a, const cql_shape *shape) {
    text_sort_lines(&a->got, shape->shows_time + shape->shows_op);
    text_sort_lines(&a->wanted, shape->shows_time + shape->shows_op);
}

static cql_shape run_over_files(attempt *a, const char *options, buffer *out) {
    host h;
    buffer script = script_of(a->trial, false);
    host_open(&h, options);
    if (host_execute(&h, script.data) != CQL_OK)
        buffer_puts(&a->got, "(failed)\n");
    buffer_free(&script);
    return take_output(a, &h, out);
}

static void equals_recomputation(attempt *a) {
    cql_shape shape = run_over_files(a, a->options.data, &a->got);
    want_answer(a, &shape);
    sort_instants(a, &shape);
    if (strstr(a->options.data, "changes") && trial_has_clock(a->trial, 0) && !shape.shows_op)
        buffer_puts(&a->got, "(not printed as changes)\n");
}

/* The order within an instant is free, but it is the same however the query is executed. */
static void equals_one_thread(attempt *a) {
    buffer plain = text_new();
    buffer_append(&plain, a->options.data, strstr(a->options.data, " threads") - a->options.data);
    run_over_files(a, plain.data, &a->wanted);
    run_over_files(a, a->options.data, &a->got);
    buffer_free(&plain);
}

/* ---- Standing queries ---- */

static bool stand(const attempt *a, host *h) {
    buffer script = script_of(a->trial, true);
    cql_status outcome = host_register(h, script.data);
    buffer_free(&script);
    return outcome == CQL_OK;
}

/* Replaces the host with a new one, on other threads, that goes on from its saved state. */
static bool restart(attempt *a, host *h, uint64_t *random) {
    static const char *const threads[] = {"threads=1", "threads=2", "threads=8"};
    const void *bytes = NULL;
    size_t size = 0;
    if (cql_save(h->db, &bytes, &size) != CQL_OK)
        return false;
    host old = *h;
    host_open(h, a->options.data);
    host_set(h, threads[random_below(random, 3)]);
    buffer_puts(&h->out, old.out.data);
    buffer_puts(&h->notices, old.notices.data);
    assert_ok(h, cql_restore(h->db, bytes, size));
    host_close(&old);
    a->restarts++;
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
 * is given. The pushes depend on `a->random` alone. Gives the result's shape. */
static cql_shape feed(attempt *a, uint64_t *restarts, buffer *out) {
    host h;
    host_open(&h, a->options.data);
    bool well = stand(a, &h);
    int times[FIXED_TABLE] = {0};
    for (int open = FIXED_TABLE; open && well;) {
        int which = below(a, FIXED_TABLE);
        int last = trial_reads(a->trial, which) ? input_last_time(&a->trial->inputs[which]) : -1;
        if (times[which] <= last) {
            well = push_instant(a, &h, which, times[which]++);
        } else if (times[which] != NEVER) {
            well = cql_end(h.db, INPUT_NAMES[which]) == CQL_OK;
            times[which] = NEVER;
            open--;
        }
        if (well && restarts && cql_query(h.db, 0, NULL) && !random_below(restarts, 12))
            well = restart(a, &h, restarts);
    }
    if (!well)
        buffer_puts(&a->got, "(failed)\n");
    return take_output(a, &h, out);
}

static void equals_unbroken_run(attempt *a) {
    uint64_t pushes = a->random, restarts = ~a->random;
    feed(a, NULL, &a->wanted);
    a->random = pushes;
    feed(a, &restarts, &a->got);
}

/* Moves each `time,-,row` of `from` to `to`, as `time,+,row`. */
static void move_deletions(buffer *from, buffer *to) {
    buffer kept = text_new();
    for (char *rest = from->data, *line; (line = strsep(&rest, "\n")) && *line;) {
        char *minus = strstr(line, ",-,");
        if (minus)
            minus[1] = '+';
        buffer_printf(minus ? to : &kept, "%s\n", line);
    }
    buffer_free(from);
    *from = kept;
}

/* Each push ends a step, but the steps of an instant add up to what the instant gives: one's
 * insertions and the other's deletions are the same, whichever is which. */
static void steps_add_up(attempt *a) {
    buffer_puts(&a->options, " emit=changes");
    cql_shape shape = feed(a, NULL, &a->got);
    want_answer(a, &shape);
    move_deletions(&a->got, &a->wanted);
    move_deletions(&a->wanted, &a->got);
    text_sort_lines(&a->got, 0);
    text_sort_lines(&a->wanted, 0);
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

/* How many trials did what the property is about. */
typedef struct {
    int with_rows, with_restarts, with_keys;
} tally;

static bool passes(const trial *t, const property *p, bool shown, tally *counts) {
    attempt a = {t, t->random, text_new(), text_new(), text_new(), .restarts = 0};
    choose_options(&a);
    write_inputs(t);
    p->check(&a);
    bool agree = strcmp(a.got.data, a.wanted.data) == 0;
    counts->with_rows += a.wanted.length > 0;
    counts->with_restarts += a.restarts > 0;
    counts->with_keys += a.is_split;
    if (shown)
        show(&a);
    buffer_free(&a.options);
    buffer_free(&a.got);
    buffer_free(&a.wanted);
    return agree;
}

/* Removes the rows that the failure does not need: by halves, then by quarters, and so on. */
static void shrink(trial *t, const property *p) {
    input *before = malloc(sizeof *before);
    for (int size = MOST_INPUT_ROWS / 2, tries = 0; size > 0 && tries < MOST_SHRINKS; size /= 2) {
        for (input *in = t->inputs; in < t->inputs + INPUTS; in++) {
            for (int i = in->count - size; i >= 0; i -= size, tries++) {
                *before = *in;
                in->count -= size;
                memmove(in->rows + i, in->rows + i + size,
                        (size_t)(in->count - i) * sizeof *in->rows);
                if (passes(t, p, false, &(tally){0}))
                    *in = *before;
            }
        }
    }
    free(before);
}

static void make_trial(trial *t, const property *p) {
    *t = (trial){.random = (uint64_t)current_seed};
    trial_make_data(t);
    while (p->is_ordered && t->disordered) {
        *t = (trial){.random = t->random};
        trial_make_data(t);
    }
    do
        trial_make_query(t);
    while ((p->needs_net_result && (t->sees_steps || t->selects[0].wrapped != AS_RELATION)) ||
           (p->splits && current_seed % 4 && !has_split_key(t)));
}

static void run_trials(const property *p) {
    long first = number_from_environment("SEED", 1);
    long count = number_from_environment("TRIALS", p->splits ? CLUSTER_TRIALS : DEFAULT_TRIALS);
    long shown = number_from_environment("SHOWN", FAILURES_SHOWN);
    int failures = 0;
    tally counts = {0};
    static trial t;
    for (current_seed = first; current_seed < first + count; current_seed++) {
        make_trial(&t, p);
        if (!passes(&t, p, false, &counts) && failures++ < shown) {
            shrink(&t, p);
            passes(&t, p, true, &(tally){0});
        }
        trial_free_query(&t);
    }
    current_seed = -1;
    print_message("%ld trials: %d with rows, %d with restarts\n", count, counts.with_rows,
                  counts.with_restarts);
    assert_int_equal(failures, 0);
    if (count >= 100) {
        assert_true(counts.with_rows > count / 2);
        assert_true(!p->splits || counts.with_keys > count / 2);
        assert_true(!p->restarts || counts.with_restarts > count / 2);
    }
}

/* A crash or a failed assertion leaves its trial's seed behind. */
static int leave(void **state) {
    if (current_seed >= 0)
        print_error("stopped at SEED=%ld\n", current_seed);
    return scratch_leave(state);
}

static void results_equal_recomputation_at_every_instant(void **state) {
    (void)state;
    run_trials(&(property){.check = equals_recomputation});
}

static void threads_and_batches_change_no_byte(void **state) {
    (void)state;
    run_trials(&(property){.check = equals_one_thread});
}

static void pauses_change_no_net_result(void **state) {
    (void)state;
    run_trials(&(property){.check = steps_add_up, .needs_net_result = true});
}

static void restored_runs_equal_unbroken_ones(void **state) {
    (void)state;
    run_trials(&(property){.check = equals_unbroken_run, .restarts = true});
}

static void key_groups_give_the_rows_of_the_whole(void **state) {
    (void)state;
    run_trials(&(property){.check = read_by_cluster, .restarts = true, .splits = true});
}

static void senders_rows_are_put_in_order(void **state) {
    (void)state;
    run_trials(&(property){.check = send_to_cluster, .splits = true, .is_ordered = true});
}

#define PROPERTY(test) cmocka_unit_test_setup_teardown(test, scratch_enter, leave)

/* An argument chooses among the properties, as in 'restored*'. */
int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        PROPERTY(results_equal_recomputation_at_every_instant),
        PROPERTY(threads_and_batches_change_no_byte),
        PROPERTY(pauses_change_no_net_result),
        PROPERTY(restored_runs_equal_unbroken_ones),
        PROPERTY(key_groups_give_the_rows_of_the_whole),
        PROPERTY(senders_rows_are_put_in_order),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
