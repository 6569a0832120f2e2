/* data.c: a trial's inputs, with ties, gaps and NULLs. Most have a few rows and few distinct
 * values, so that rows join and repeat. Others have hundreds of keys, so that tables grow and
 * split. */
#include <stdio.h>

#include "tests/property/trial.h"

#define ANY(t, choices) ((choices)[random_below(&(t)->random, COUNT_OF(choices))])

const char *const INPUT_NAMES[INPUTS] = {"s1", "s2", "changing", "fixed"};

static void fill_with_few(trial *t, input_row *row) {
    static const char *const keys[] = {"p", "p", "q", "Q", "a key of many letters", ""};
    static const char *const integers[] = {"-3", "0", "1", "1", "2", "3", "4", "7", ""};
    static const char *const reals[] = {"-1.5", "0", "0.25", "0.25", "1", "2.75", "40.5", ""};
    snprintf(row->k, sizeof row->k, "%s", ANY(t, keys));
    snprintf(row->a, sizeof row->a, "%s", ANY(t, integers));
    snprintf(row->x, sizeof row->x, "%s", ANY(t, reals));
}

/* One row in sixteen keeps each of its few values, which makes hot keys and NULL keys. */
static void fill_with_many(trial *t, input_row *row, int keys) {
    int key = random_below(&t->random, keys);
    if (random_below(&t->random, 16))
        snprintf(row->k, sizeof row->k, key % 2 ? "p%d" : "a key of many letters %d", key);
    if (random_below(&t->random, 16))
        snprintf(row->a, sizeof row->a, "%d", random_below(&t->random, keys) - 9);
    if (random_below(&t->random, 16))
        snprintf(row->x, sizeof row->x, "%g", (random_below(&t->random, 400) - 40) / 4.0);
}

static void make_input(trial *t, int which) {
    static const int sizes[] = {0, 1, 4, 9, 9, 14, 14, 14, 20, 20, 20, 20, 26, 26, 32};
    static const int paces[][6] = {{1, 1, 1, 1, 1, 1}, {0, 0, 0, 1, 1, 1}, {0, 0, 1, 2, 3, 9}};
    static const int delays[] = {0, 0, 0, 1, 2, 5}, key_counts[] = {40, 300, 900};
    input *in = &t->inputs[which];
    const int *pace = ANY(t, paces);
    int time = random_below(&t->random, 6), keys = ANY(t, key_counts);
    int count =
        t->many_keys ? 300 + random_below(&t->random, MOST_INPUT_ROWS - 300) : ANY(t, sizes);
    in->count = which == FIXED_TABLE ? count / 3 : count;
    for (input_row *row = in->rows; row < in->rows + in->count; row++) {
        if (!t->many_keys || !random_below(&t->random, count / 16))
            time += pace[random_below(&t->random, 6)];
        *row = (input_row){.time = which == FIXED_TABLE ? 0 : time, .until = NEVER};
        fill_with_few(t, row);
        if (t->many_keys)
            fill_with_many(t, row, keys);
        if (which == CHANGING_TABLE && random_below(&t->random, 4))
            row->until = time + random_below(&t->random, 8);
        int delay = which <= STREAM_2 && t->disordered ? ANY(t, delays) : 0;
        row->delay = MIN(time, delay);
    }
}

void trial_make_data(trial *t) {
    t->many_keys = !random_below(&t->random, 12);
    t->timestamps = !random_below(&t->random, 3);
    t->disordered = !random_below(&t->random, 4);
    t->lateness = t->disordered ? random_below(&t->random, 3) * 2 : 0;
    for (int which = 0; which < INPUTS; which++)
        make_input(t, which);
}

void trial_order_input(const trial *t, int which, input *ordered) {
    const input *in = &t->inputs[which];
    int greatest = 0;
    ordered->count = in->count;
    for (int i = 0; i < in->count; i++) {
        input_row row = in->rows[i];
        row.time = MAX(row.time - row.delay, greatest - t->lateness);
        greatest = MAX(greatest, row.time);
        int at = i;
        for (; at > 0 && ordered->rows[at - 1].time > row.time; at--)
            ordered->rows[at] = ordered->rows[at - 1];
        ordered->rows[at] = row;
    }
}

int input_last_time(const input *in) {
    int last = -1;
    for (const input_row *row = in->rows; row < in->rows + in->count; row++) {
        int time = row->until == NEVER ? row->time : row->until;
        last = MAX(last, time);
    }
    return last;
}

static void print_line(const trial *t, int which, int time, const char *op, const input_row *row,
                       buffer *out) {
    if (which == FIXED_TABLE)
        buffer_puts(out, "0,"); /* A line of nothing but NULLs would be skipped. */
    else
        buffer_printf(out, t->timestamps ? "2024-02-29T00:00:00.%06d,%s" : "%d,%s",
                      time - row->delay, which == CHANGING_TABLE ? op : "");
    buffer_printf(out, "%s,%s,%s\n", row->k, row->a, row->x);
}

void trial_print_lines(const trial *t, int which, int time, buffer *out) {
    const input *in = &t->inputs[which];
    for (const input_row *row = in->rows; row < in->rows + in->count; row++) {
        if (row->time == time)
            print_line(t, which, time, "+,", row, out);
        if (row->until == time)
            print_line(t, which, time, "-,", row, out);
    }
}

void trial_print_input(const trial *t, int which, buffer *out) {
    static const char *const first_columns[INPUTS] = {"_time", "_time", "_time,_op", "unused"};
    buffer_printf(out, "%s,k,a,x\n", first_columns[which]);
    for (int time = 0, last = input_last_time(&t->inputs[which]); time <= last; time++)
        trial_print_lines(t, which, time, out);
}
