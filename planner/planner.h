/* planner.h: from a query's syntax tree to operators in a Brooklet program. */
#pragma once

#include "functions/def/functions.h"
#include "functions/machine/options.h"
#include "io/result.h"
#include "io/source.h"

/* What a name in FROM stands for: a source, or a query. */
typedef struct {
    source *source;
    bool is_table; /* Made by `create table`. */
    const ast_query *query;
    bool is_stream;             /* `create stream ... as`, not a view. */
    const char *const *columns; /* New names for the query's columns, if any. */
    const value_type *types;    /* If set, what each is cast to; TYPE_NULL leaves it as it is. */
    int column_count;
} catalog_entry;

typedef enum { EMIT_AUTO, EMIT_FINAL, EMIT_CHANGES } emit_mode;

typedef struct {
    /* Resolves a name, or a quoted path. It is called many times, and must give the same source
     * for the same name throughout a program. */
    status (*find)(void *context, const char *name, bool is_path, span at, catalog_entry *out,
                   failure *err);
    /* Fails if the run reads that file. */
    status (*check_output)(void *context, const char *path, span at);
    /* Shows the user some lines, given with no final newline. */
    void (*notice)(void *context, const char *text);
    void *context;
    def_list defs;
    machine_options machine;
    emit_mode emit;
    result_use use;
    int64_t forget; /* After how many microseconds an idle key starts anew; 0 for never. */
    const time_zone *zone;
    int64_t first_started; /* What now() gives, which a resumed run keeps. */
    /* Off: `def`s are recomputed, and every operator takes its general form. */
    bool incremental;
    bool began_in_format1; /* Its state may expect retractions, so no form may leave them out. */
    bool may_resume;       /* A later run may go on from its state, and follow its files. */
    bool pre_aggregate;    /* There are threads to aggregate apart. */
} plan_options;

typedef struct plan plan;

/* The plan lives in `a`, which must outlive any program made from it. */
status plan_query(const ast_query *query, const plan_options *options, arena *a, plan **out,
                  failure *err);
const result_shape *plan_result(const plan *p);
/* The S2R, R2R and R2S nodes as an indented tree, the split key, and how each `def` is evaluated.
 */
status plan_print(plan *p, buffer *out, failure *err);

/* The input queues of a program that one or more plans are translated into. */
typedef struct {
    source *source;
    int queue;
} program_source;

/* Start from {.program = p}. */
typedef struct {
    program *program;
    program_source *sources;
    int source_count;
    int plan_count;
} translation;

/* The program's input queue for `s`, which is added if it is new. */
status translation_input(translation *t, source *s, int *queue);
/* Adds the plan's operators. `*queue` then carries the result: rows of plan_result's columns in
 * time order, weighted only if they are changes, and last of all a batch whose progress_is_end.
 * That may come before the inputs end, as under `limit`. */
status plan_translate(plan *p, translation *t, int *queue, failure *err);

/* How an input's rows are dealt out to key groups, each of which runs the plan by itself. With no
 * key, they go to every group. */
typedef struct {
    source *source;
    scan_spec scan;
    const struct expr **key; /* Over the scan's columns. */
    int key_count;
    const char *key_words;
} split_input;

typedef struct {
    const split_input *inputs;
    int input_count;
    const char *obstacle; /* Unless it is NULL: why one group must have all rows. */
} plan_split;

status plan_find_split(plan *whole, plan_split *out, failure *err);
/* One line, with no end. */
void plan_split_print(const plan_split *split, buffer *out);
/* As plan_translate, into a program of its own and with no scans. Each input's rows are to be
 * pushed to its place in `inputs`, which has room for all. */
status plan_translate_unscanned(plan *p, program *into, int *inputs, int *queue);

/* For a def_list. */
extern const struct sql_library sql_functions;
