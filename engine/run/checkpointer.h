/* checkpointer.h: a run as a snapshot and back; and, if it has a state file, when to write that.
 *
 * The parts are the facts that the state depends on, each input, each variable, and the counters.
 * None follows fusion or fission, so a run may resume with other threads. Loading changes no file.
 */
#pragma once

#include "checkpoint/fallback.h"
#include "checkpoint/state_file.h"
#include "engine/run/plan.h"

/* Something that saved state depends on, such as a view's text. */
typedef struct {
    const char *key, *text;
} run_fact;

typedef struct {
    run_plan *plan;
    run_fact *facts;
    int fact_count;

    buffer saved_bytes;
    snapshot saved; /* What the run goes on from; it has no parts in a fresh run. */
    const char *saved_name;
    int64_t rejects_size; /* Of the file of rejected rows, at the last snapshot. */

    state_file *file; /* NULL unless the run is RUN_CHECKPOINTED. */
    fallback fallback;
    bool fell_back;
    bool may_be_edited;
    bool is_edited, functions_differ; /* From what was saved, under `allow_edits`. */
    bool unsaved;                     /* The program has had a chunk since the last checkpoint. */
    int64_t next_due;                 /* By source_clock; TIME_NEVER after the last checkpoint. */
    int64_t taken, micros_spent;
} checkpointer;

/* Opens any state file, and goes on from its checkpoint. Close `c` even after a failure. */
status checkpointer_open(checkpointer *c, run_plan *plan);
void checkpointer_close(checkpointer *c);
/* Makes the run go on from a snapshot, which is copied. Call it before planning. */
status checkpointer_resume(checkpointer *c, const char *bytes, size_t size);

static inline bool checkpointer_is_resumed(const checkpointer *c) {
    return c->saved.count > 0;
}

/* Records a fact; if the run is resumed, fails unless the saved one is the same. */
status checkpointer_note(checkpointer *c, const char *key, const char *text, size_t length);
/* Notes the first two facts: `text`, and the options. It frees `text`. */
status checkpointer_note_statements(checkpointer *c, buffer *text);
/* Before that, for statements that may be edited: notes the `def`s among them, and frees `text`. */
status checkpointer_note_functions(checkpointer *c, buffer *text);
/* In place of source_start, unless it leaves `*loaded` false. */
status checkpointer_load_input(checkpointer *c, run_input *input, bool *loaded);
/* Loads the variables, once the executor is open. */
status checkpointer_load_program(checkpointer *c);

/* Takes all that was pushed or read through the program. */
status checkpointer_settle(checkpointer *c);
/* Syncs the outputs of a settled run, and appends a snapshot to `out`. */
status checkpointer_save(checkpointer *c, buffer *out);
/* Does both, into the state file. */
status checkpointer_take(checkpointer *c);
/* Call it just before an input ends while others go on: see fallback.h. */
status checkpointer_keep_fallback(checkpointer *c, const run_input *ending);
