/* trial.h: one random query with its data, in two forms: CQL, and plain SQL over windows.
 *
 * Every input, and every relation that a query reads, has the columns k (text), a (integer) and
 * x (real), so that any construct can stand inside any other. */
#pragma once

#include <limits.h>

#include "tests/support/host.h"

enum { STREAM_1, STREAM_2, CHANGING_TABLE, FIXED_TABLE, INPUTS };
enum { MOST_INPUT_ROWS = 1500, MOST_SELECTS = 32, MOST_WINDOWS = 128, NEVER = INT_MAX };

/* Time 0 of a trial with timestamps, which counts in microseconds: 2024-02-29, which is a multiple
 * of every slide. */
#define FIRST_TIMESTAMP 1709164800000000

extern const char *const INPUT_NAMES[INPUTS];

typedef struct {
    int time;
    int delay;                /* It is written as that much earlier than `time`. */
    int until;                /* When a changing table deletes it; else NEVER. */
    char k[32], a[16], x[16]; /* As CSV fields. */
} input_row;

typedef struct {
    input_row rows[MOST_INPUT_ROWS];
    int count;
} input;

typedef enum { BY_TABLE, BY_NOTHING, BY_RANGE, BY_SLIDE, BY_ROWS, BY_SESSION } window_rule;

/* A FROM item. Its SQL reads the table t<stream>, where holds(<its position>, seq). */
typedef struct {
    int select; /* The select whose clock it runs on. */
    int stream; /* An input; or INPUTS + n for the stream that select n makes. */
    window_rule rule;
    int size, slide;
    bool keyed; /* By k. */
} window;

typedef enum { AS_RELATION, AS_ISTREAM, AS_DSTREAM, AS_RSTREAM } stream_operator;

/* A select with a clock of its own: the query, which is first, or a nested stream. */
typedef struct {
    buffer sql;
    stream_operator wrapped;
} clocked_select;

typedef struct {
    uint64_t random;
    bool many_keys;  /* Long inputs, and a query that is linear in them. */
    bool timestamps; /* Times are timestamps, not numbers. */
    bool disordered; /* The streams' rows may have delays. */
    int lateness;
    input inputs[INPUTS];
    buffer script; /* Any views, then the query. It does not declare the inputs. */
    clocked_select selects[MOST_SELECTS]; /* A nested one comes after the one that reads it. */
    window windows[MOST_WINDOWS];
    int select_count, window_count;
    bool sees_steps; /* A pause within an instant may change its net result. */
} trial;

/* ---- data.c ---- */

void trial_make_data(trial *t);
/* An input as queries see it: late rows have later times, and all are in the order of time. */
void trial_order_input(const trial *t, int which, input *ordered);
/* The time of an input's last line; -1 if there is none. */
int input_last_time(const input *in);
/* Appends the lines that an input has at `time`, with no header. */
void trial_print_lines(const trial *t, int which, int time, buffer *out);
/* Appends the whole CSV file. */
void trial_print_input(const trial *t, int which, buffer *out);

/* ---- generate.c ---- */

void trial_make_query(trial *t);
void trial_free_query(trial *t);
bool trial_reads(const trial *t, int which);
/* Whether a select reads anything but fixed tables. */
bool trial_has_clock(const trial *t, int select);

/* ---- oracle.c ---- */

/* What a result of that shape must hold, as a host prints rows, in no order within an instant. */
buffer trial_answer(const trial *t, const cql_shape *shape);
