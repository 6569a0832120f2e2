/* programs.h: scripts that are not SQL. Each language puts operators into one run's program. */
#pragma once

#include "engine/run/queries.h"

typedef struct program_job {
    cql *db;
    script *script;
    const char *file; /* The script's name; may be NULL. */
    listener to;
    bool explained; /* By `explain`, or --explain. */
    ast_explain explain;
    void *tree; /* What `parse` made, in the script's arena. */
    /* `parse` may set this, to have the last word on how the job ended. */
    status (*conclude)(struct program_job *job, status outcome);
    /* The rest is set for `build`. */
    run *run;
    /* With these, a language finds its inputs. Every result counts as reading them all. */
    const plan_options *options;
    run_query *reader;
} program_job;

typedef struct {
    const char *extension;
    status (*parse)(program_job *job);
    status (*build)(program_job *job); /* Adds the operators, and the results. */
} language;

extern const language streamit_language;
extern const language sawzall_language;

/* The language of a script, by its file's extension or its first words; NULL for SQL. */
const language *program_language(const char *text, const char *file);
status program_execute(cql *db, script *from, const char *file, const language *l, listener to);

/* For `build`. `queue` carries rows of `shape`, which must outlive the run. The result ends with
 * a batch whose progress_is_end; or else when the inputs have ended and the program is drained. */
status program_add_result(program_job *job, const result_shape *shape, int queue, span at);
