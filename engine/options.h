/* options.h: the one table of options, and what a handle's are set to.
 *
 * The program's arguments, its help, manual page and completions come from the same table, through
 * cql_option_at. A value is checked when it is set, so using it cannot fail. */
#pragma once

#include "io/feed.h"
#include "io/sink.h"
#include "planner/planner.h"

enum { MAX_OPTIONS = 80 };

typedef struct {
    bool random;
    int64_t seed;
} firing_order;

typedef struct {
    memory *mem;              /* The handle's root account; the "memory" option is its limit. */
    char *typed[MAX_OPTIONS]; /* By place in the table; NULL if not set. The rest follows. */
    emit_mode emit;
    const char *format; /* NULL: the host gets rows. */
    int threads;
    uint32_t batch_rows;
    size_t memory_limit;
    firing_order schedule;
    int64_t checkpoint_interval; /* The shortest, in microseconds. */
    int64_t forget;              /* In microseconds; 0 for never. */
    bool fusion, fission, reorder, share, incremental, simd, stats, use_stdin, watch_stdout;
    bool write_behind, last_script, batches, keep_open, allow_edits;
    bool charts; /* The format is "chart". */
    bool explain, ignore_undefs, types;
    native_mode native;
    int64_t items; /* -1 for no limit. */
    const char *rejects, *state, *field, *folder;
    const time_zone *zone;
} settings;

void settings_init(settings *s, memory *root);
void settings_free(settings *s);
/* See cql_set. A failure changes nothing. */
status settings_set(settings *s, const char *name, const char *text, failure *err);

/* What an input is, which decides the options that reach it. */
typedef enum { INPUT_STREAM = 1, INPUT_TABLE = 2, INPUT_PUSHED = 4 } input_class;

/* The result borrows from `s`. */
source_options settings_for_input(const settings *s, input_class class);
/* Prints the options that a result depends on, which a resumed run must have again. */
void settings_print(const settings *s, buffer *out);

/* Each applies one option of a statement's `with`, and borrows its text. */
status option_for_input(const ast_option *given, source_options *to, failure *err);
status option_for_copy(const ast_option *given, sink_options *to, failure *err);
