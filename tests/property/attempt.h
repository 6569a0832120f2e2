/* attempt.h: what the checks of a trial share. */
#pragma once

#include "tests/property/trial.h"

/* One check of a trial. It draws from its own copy of the trial's random numbers. */
typedef struct {
    const trial *trial;
    uint64_t random;
    buffer options, got, wanted;
    int restarts;
    bool is_split;
} attempt;

/* ---- attempt.c ---- */

int below(attempt *a, int count);
void write_inputs(const trial *t);
/* The declarations and the query. */
buffer script_of(const trial *t, bool is_pushed);
/* Appends text with each timestamp counted from the first. */
void put_trial_times(buffer *out, const char *text);
void want_answer(attempt *a, const cql_shape *shape);

/* ---- divided.c ---- */

bool has_split_key(const trial *t);
void read_by_cluster(attempt *a);
void send_to_cluster(attempt *a);
