#include "tests/property/attempt.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char FROM_FILES[] =
    "create stream s1 (k text, a integer, x real) from 's1.csv';"
    "create stream s2 (k text, a integer, x real) from 's2.csv';"
    "create table changing (k text, a integer, x real) from 'changing.csv';"
    "create table fixed (k text, a integer, x real) from 'fixed.csv';";
/* Each %s is the type of time. */
static const char PUSHED[] =
    "create stream s1 (_time %s, k text, a integer, x real);"
    "create stream s2 (_time %s, k text, a integer, x real);"
    "create stream changing (_time %s, _op text, k text, a integer, x real);"
    "create table fixed (k text, a integer, x real) from 'fixed.csv';";

int below(attempt *a, int count) {
    return random_below(&a->random, count);
}

void write_inputs(const trial *t) {
    for (int which = 0; which < INPUTS; which++) {
        char path[32];
        buffer text = text_new();
        snprintf(path, sizeof path, "%s.csv", INPUT_NAMES[which]);
        trial_print_input(t, which, &text);
        file_write(path, text.data);
        buffer_free(&text);
    }
}

void put_trial_times(buffer *out, const char *text) {
    while (*text) {
        long long number = isdigit(*text) ? strtoll(text, NULL, 10) : 0;
        size_t length = MAX(strspn(text, "0123456789"), 1);
        if (number / 1000000 == FIRST_TIMESTAMP / 1000000)
            buffer_printf(out, "%lld", number - FIRST_TIMESTAMP);
        else
            buffer_append(out, text, length);
        text += length;
    }
}

void want_answer(attempt *a, const cql_shape *shape) {
    buffer_free(&a->wanted);
    a->wanted = trial_answer(a->trial, shape);
}

buffer script_of(const trial *t, bool is_pushed) {
    const char *time = t->timestamps ? "timestamp" : "integer";
    buffer script = text_new();
    if (is_pushed)
        buffer_printf(&script, PUSHED, time, time, time);
    else
        buffer_puts(&script, FROM_FILES);
    buffer_puts(&script, t->script.data);
    return script;
}
