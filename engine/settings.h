/* settings.h: a handle's options. A value is checked when it is set, so using it cannot fail. */
#pragma once

#include "io/feed.h"
#include "io/sink.h"
#include "planner/planner.h"

enum { INPUT_SETTINGS = 12 };

typedef struct {
    memory *mem; /* The handle's root account; the "memory" option is its limit. */
    emit_mode emit;
    output_format format; /* OUTPUT_AUTO: the host gets rows. */
    int threads;
    uint32_t batch_rows;
    bool random;
    uint64_t seed;
    int64_t checkpoint_interval; /* The shortest, in microseconds. */
    bool fusion, fission, reorder, share, incremental, simd, stats, use_stdin, watch_stdout;
    char *rejects, *state;
    char *input[INPUT_SETTINGS]; /* As they were typed; NULL if not set. */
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
