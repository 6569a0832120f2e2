/* machine.h: runs a unit's routines: a stack of frames, and a heap.
 *
 * One thread at a time may use a machine, and any number of machines may run one unit at once.
 * Opening one allocates nothing. It must not be moved while it is open.
 *
 * The heap is an arena. In a unit that collects, what is still in use is copied to a new one, at
 * the start of a routine or of a loop's turn, and never within a builtin or an allocation. So
 * between calls, C code may hold only what it keeps in `fields`, or shows to `trace`. */
#pragma once

#include "core/archive.h"
#include "functions/machine/bytecode.h"

typedef struct stack_segment {
    struct stack_segment *next;
    word *start, *end;
} stack_segment;

/* Room behind the bytes of a text, into which it can grow. */
typedef struct {
    char *next, *end;
} text_room;

typedef struct {
    const site *site;
    bool is_raised; /* By the builtin at work, */
    bool is_worded; /* and then it has `text`, and no numbers. */
    int64_t numbers[2];
    char text[200];
} fault_record;

/* Its message, and perhaps a newline and a hint. */
const char *fault_words(fault_record *f);

typedef struct collector collector;

enum { MAX_CALL_DEPTH = 200000, FIRST_STACK_WORDS = 192, TEXT_ROOMS = 4 };

struct machine {
    /* The owner may set these at any time between calls. */
    failure *err;
    const char *prefix;       /* Of every message, such as "in Mean: "; or NULL. */
    const char *fault_prefix; /* Then this, if it is a fault's. */
    void *context;            /* For builtins. */
    word *fields;             /* What ir_field names, */
    const ir_type *fields_type;
    void (*trace)(machine *m, collector *c); /* Shows any other roots to collector_trace. */
    bool sets_statics; /* It may write the unit's statics, and will end with machine_freeze. */
    arena heap;        /* Builtins allocate here. */

    /* The rest is the machine's own. */
    const unit *unit;
    int64_t fuel, fuel_given; /* About how many instructions until the next poll. */
    size_t heap_limit;
    call_frame *frame;
    int depth, native_depth;
    word *top;
    stack_segment *segment;
    size_t stack_bytes;
    const site *site;   /* Of the builtin at work. */
    status status;      /* Of ENDED_IN_ERROR. */
    fault_record fault; /* The last. */
    routine *last_called;
    int64_t interrupted_at;
    text_room rooms[TEXT_ROOMS];
    int next_room;
    stack_segment first_segment;
    word first_words[FIRST_STACK_WORDS];
};

void machine_open(machine *m, const unit *u, memory *mem, failure *err);
/* Harmless on a machine of all zeros. */
void machine_close(machine *m);

/* Runs `r` until it returns or yields. `args` are its parameters, one after another. A fault that
 * nothing handles gives ERR_DATA, and an interrupt ERR_STOPPED. After ERR_MEMORY, the heap's
 * values are lost. `result` may be NULL if there is none. */
status machine_call(machine *m, routine *r, const word *args, word *result);

/* A routine that yields must give no result. */
static inline bool machine_has_yielded(const machine *m) {
    return m->frame != NULL;
}

status machine_resume(machine *m);
/* Saves or loads where it has yielded, if it has. Loading gives ERR_DATA if the routines are not
 * those that were saved. */
void machine_persist(machine *m, archive *a);

/* For builtins. The first raises a fault, which ir_try can handle; the second is an error. */
status machine_fault(machine *m, const char *format, ...) PRINTF_LIKE(2);
status machine_fail(machine *m, const char *format, ...) PRINTF_LIKE(2);
/* For builtins that may take long, as fuel counts only instructions: ERR_STOPPED if it must stop.
 */
status machine_heed(machine *m);

/* ---- The heap (collect.c) ---- */

/* Between calls: collects if enough has been allocated. */
status machine_tidy(machine *m);
/* Frees the heap, when nothing in it is wanted. Where no value outlasts a call, this is quicker. */
void machine_clear(machine *m);

static inline bool machine_is_untidy(const machine *m) {
    return m->heap.total > m->heap_limit;
}

/* Moves all that the roots reach into `a`, where it never changes, and any machine may use it. */
status machine_freeze(machine *m, arena *a);
/* `count` values of `type`, one after another. They are changed to point at the new copies. */
void collector_trace(collector *c, const ir_type *type, word *values, size_t count);
