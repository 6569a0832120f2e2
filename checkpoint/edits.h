/* edits.h: which variables of a changed program may go on from a snapshot.
 *
 * One whose key and form were saved computes the same, but that is not enough:
 * - Below one that starts empty, it would keep rows that are never deleted.
 * - Above one that starts empty, it would delete rows that were never inserted there. So it gives
 *   its whole relation again, if it can, and all below it start empty; else it does.
 * - If all its inputs have ended, it gives a new reader nothing. Those inputs are read again. */
#pragma once

#include "brooklet/executor.h"
#include "checkpoint/snapshot.h"

typedef struct {
    int queue;
    bool has_ended;
    bool starts_again; /* Set by edits_load. */
} edited_input;

typedef struct {
    const program *program;
    const snapshot *saved;
    edited_input *inputs;
    int input_count;
    bool functions_differ; /* Keys know a function by its name alone. */
    arena *arena;
    buffer *emptied; /* Gets the names of the parts that start empty. */
} program_edit;

/* Appends the parts by which edits_load knows how each variable was laid out. */
status edits_save_forms(const program *p, buffer *out);
/* In place of variables_load. */
status edits_load(executor *x, const program_edit *edit, failure *err);
