/* data.c: a trial's inputs: few distinct values, so that rows join and repeat; ties and gaps. */
#include "tests/property/trial.h"

#define ANY(t, choices) ((choices)[random_below(&(t)->random, COUNT_OF(choices))])

const char *const INPUT_NAMES[INPUTS] = {"s1", "s2", "changing", "fixed"};

static void make_input(trial *t, int which) {
    static const char *const keys[] = {"p", "p", "q", "Q", "a key of many letters", ""};
    static const char *const integers[] = {"-3", "0", "1", "1", "2", "3", "4", "7", ""};
    static const char *const reals[] = {"-1.5", "0", "0.25", "0.25", "1", "2.75", "40.5", ""};
    static const int sizes[] = {0, 1, 4, 9, 9, 14, 14, 14, 20, 20, 20, 20, 26, 26, MOST_INPUT_ROWS};
    static const int paces[][6] = {{1, 1, 1, 1, 1, 1}, {0, 0, 0, 1, 1, 1}, {0, 0, 1, 2, 3, 9}};
    input *in = &t->inputs[which];
    const int *pace = ANY(t, paces);
    int time = random_below(&t->random, 6);
    in->count = which == FIXED_TABLE ? ANY(t, sizes) / 3 : ANY(t, sizes);
    for (input_row *row = in->rows; row < in->rows + in->count; row++) {
        time += pace[random_below(&t->random, 6)];
        *row = (input_row){.time = which == FIXED_TABLE ? 0 : time, .until = NEVER};
        row->k = ANY(t, keys);
        row->a = ANY(t, integers);
        row->x = ANY(t, reals);
        if (which == CHANGING_TABLE && random_below(&t->random, 4))
            row->until = time + random_below(&t->random, 8);
    }
}

void trial_make_data(trial *t) {
    for (int which = 0; which < INPUTS; which++)
        make_input(t, which);
}

int input_last_time(const input *in) {
    int last = -1;
    for (const input_row *row = in->rows; row < in->rows + in->count; row++) {
        int time = row->until == NEVER ? row->time : row->until;
        last = MAX(last, time);
    }
    return last;
}

static void print_line(int which, int time, const char *op, const input_row *row, buffer *out) {
    if (which == FIXED_TABLE)
        buffer_puts(out, "0,"); /* A line of nothing but NULLs would be skipped. */
    else
        buffer_printf(out, "%d,%s", time, which == CHANGING_TABLE ? op : "");
    buffer_printf(out, "%s,%s,%s\n", row->k, row->a, row->x);
}

void trial_print_lines(const trial *t, int which, int time, buffer *out) {
    const input *in = &t->inputs[which];
    for (const input_row *row = in->rows; row < in->rows + in->count; row++) {
        if (row->time == time)
            print_line(which, time, "+,", row, out);
        if (row->until == time)
            print_line(which, time, "-,", row, out);
    }
}

void trial_print_input(const trial *t, int which, buffer *out) {
    static const char *const first_columns[INPUTS] = {"_time", "_time", "_time,_op", "unused"};
    buffer_printf(out, "%s,k,a,x\n", first_columns[which]);
    for (int time = 0, last = input_last_time(&t->inputs[which]); time <= last; time++)
        trial_print_lines(t, which, time, out);
}
