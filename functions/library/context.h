/* context.h: a machine that runs a Sawzall script, and what its builtins keep between calls.
 *
 * Only `output` and `random` can change a result; the rest are caches. */
#pragma once

#include "core/time/zone.h"
#include "functions/library/types.h"
#include "functions/machine/console.h"

enum { EMIT_INDEX, EMIT_VALUE, EMIT_WEIGHT, EMIT_COLUMNS };

/* What was emitted to one table, as packed values (packed.h). A weight is packed as a part. */
typedef struct {
    text_ref *columns[EMIT_COLUMNS];
    uint32_t count, capacity;
} szl_emits;

/* The payload of a batch with no rows. */
typedef struct {
    console console;   /* Table n with a file has the channel FIRST_FILE_CHANNEL + n. */
    szl_emits *tables; /* By number. */
    int64_t lines;     /* How many the script was run for. */
    status status;     /* The run ends with this, after the rest has been printed. */
    failure *failure;
} szl_output;

extern const payload_kind szl_output_payload;

/* What all the machines of a script share. */
typedef struct {
    const unit *unit;
    const ir_type *fields;
    int table_count;
    const time_zone *zone; /* The default; NULL if it was not found. */
    bool is_sealed;        /* load() opens no file. */
    bool is_portable;      /* No instructions are chosen at run time. */
} szl_world;

/* Where the characters of a long string are. */
typedef struct {
    const char *bytes;
    uint32_t length, characters;
    uint32_t index, offset; /* Of the one that was last asked for. */
} szl_ruler;

typedef struct {
    text_ref name; /* Owned. */
    zone_clock clock;
    const char *abbreviation; /* Of a zone that is a fixed `offset`, in seconds. */
    int64_t offset;
} szl_zone;

/* Why a declaration left its variable undefined. */
typedef struct {
    const char *variable; /* The message that a use of it faults with, known by its address. */
    fault_record fault;
} szl_cause;

enum { SZL_RULERS = 4, SZL_PATTERNS = 16, SZL_CAUSES = 8 };

typedef struct szl_context {
    machine machine; /* First, so that a builtin can find the rest. */
    const szl_world *world;
    /* May be NULL. It is called when much has been emitted, and takes the output. */
    status (*flush)(struct szl_context *c);
    bool is_eager; /* The one call may be long, so what it prints is flushed sooner. */
    int64_t flushes, flushed_at;
    uint64_t random;
    batch *item; /* Holds `output`. */
    szl_output *output;
    size_t emitted;
    buffer scratch; /* For one builtin at a time. */
    szl_ruler rulers[SZL_RULERS];
    unsigned next_ruler, next_pattern;
    szl_zone usual_zone, named_zone;
    struct szl_pattern *patterns[SZL_PATTERNS];
    struct szl_matcher *matcher;
    szl_cause causes[SZL_CAUSES]; /* A ring of the latest in this call. */
    size_t cause_count;
} szl_context;

static inline szl_context *szl_context_of(machine *m) {
    return (szl_context *)m;
}

/* Close it even after a failure. */
status szl_context_open(szl_context *c, const szl_world *world, memory *mem, failure *err);
void szl_context_close(szl_context *c);
/* Runs the script for a line. An error for an undefined variable goes on to say why it is. */
status szl_context_run(szl_context *c, routine *script, text_ref line);
/* In a handler: notes the fault as a cause. Its data is the `variable`. */
builtin szl_note_cause;
/* Between calls: frees the heap. */
void szl_context_clear(szl_context *c);
/* Hands over the batch that holds the output so far, and starts another. */
status szl_context_take(szl_context *c, batch **item);
/* Makes `outcome`, which `err` explains, the last thing in an output. */
status szl_output_fail(batch *item, status outcome, const failure *err);
/* For builtins, after they have added to the output. */
status szl_context_emitted(szl_context *c, size_t bytes);

/* The scratch buffer, emptied. */
static inline buffer *szl_scratch(machine *m) {
    buffer *b = &szl_context_of(m)->scratch;
    b->length = 0;
    return b;
}

/* Copies what has been written there into the heap. */
status szl_scratch_text(machine *m, word *result);
