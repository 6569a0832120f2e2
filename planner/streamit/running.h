/* running.h: the operators of a StreamIt program, and their variables.
 *
 *     Items -> the actors, welded or not -> Rows -> Output -> the result
 *     Clock -^                  '-- what they print --^
 *
 * Each actor is one operator with one shared variable, which holds its fields, the items that wait
 * for it, and a machine whose heap has all that those refer to. So what is saved does not depend on
 * fusion or on threads. */
#pragma once

#include "planner/streamit/graph.h"

/* Items, oldest first, from `head` up to `tail`. */
typedef struct {
    word *words;
    int64_t head, tail, capacity; /* In items. */
    size_t width;                 /* Of an item, in words. */
    bool is_cut;                  /* Its writer has failed, and what comes later does not count. */
} si_tape;

typedef struct {
    machine machine; /* First, so that the collector's callback finds the rest. */
    const si_actor *actor;
    si_tape *inputs;
    si_tape *outboxes; /* Items for another operator. They are empty between steps. */
    word *room;        /* Where the firings under way write, */
    int64_t room_items;
    si_voice voice;
    int64_t budget;   /* How many more firings a paced actor may make. */
    bool is_spent;    /* It will never fire again. */
    failure *failure; /* Its own, or that of a copied filter before it. A block of mem_alloc. */
    int fd;           /* A reader's; or -1. */
    int64_t offset;
} si_state;

/* ---- state.c ---- */

/* Its parameter is the actor. */
extern const variable_class si_state_class;

static inline int64_t si_tape_count(const si_tape *t) {
    return t->tail - t->head;
}

static inline word *si_tape_item(const si_tape *t, int64_t place) {
    return t->words + (size_t)place * t->width;
}

status si_tape_grow(si_tape *t, int64_t more, memory *mem);

/* Makes room for `more` items at the tail. */
static inline status si_tape_reserve(si_tape *t, int64_t more, memory *mem) {
    return LIKELY(more <= t->capacity - t->tail && t->words) ? OK : si_tape_grow(t, more, mem);
}

/* With no tapes, and with the actor's first fields. Close it even after a failure. */
status si_state_open(si_state *v, const si_actor *a, arena *lasting, memory *mem);
void si_state_close(void *state);
status si_keep_failure(si_state *v, const failure *cause);

/* A batch of items has them as words, in its one column. These point only into the batch. */
batch *si_items_new(memory *mem, const si_type *type, const word *items, int64_t count);
/* It may also tell of the failure that came after them. */
extern const payload_kind si_failure_payload;
status si_attach_failure(batch *b, const failure *cause);

static inline word *si_items_of(const batch *b) {
    return b->columns->data;
}

static inline bool si_is_first_firing(const si_state *v) {
    return si_has_prework(v->actor) && !v->machine.fields[REGISTER_COUNT].i;
}

/* How many items beyond those that it needs to go on; negative if it lacks some. */
static inline int64_t si_spare_items(const si_state *v, int port) {
    int64_t needed = machine_has_yielded(&v->machine)
                         ? v->machine.fields[REGISTER_WANTED].i
                         : si_items_needed(v->actor->inputs[port], si_is_first_firing(v));
    return si_tape_count(&v->inputs[port]) - needed;
}

/* ---- sweep.c and firing.c ---- */

/* The parameters of an operator whose parts are actors. */
typedef struct {
    const si_edge **entries; /* For each input; NULL for one from Clock. */
    int part_count;
    int console_exit; /* The output for what its parts print. */
} si_parts;

/* One step of such an operator. */
typedef struct {
    step *step;
    const si_parts *parts;
    bool *is_pending; /* For each part: it may be able to fire. */
    int cursor;
    bool is_ending; /* No part will get any more items in this step. */
    console console;
} si_sweep;

extern const operator_class si_parts_class;
/* The firings of a copied filter. Its parameter is the actor. */
extern const operator_class si_copy_class;
extern const payload_kind si_console_payload;

/* The tape that an actor's output is written to, with room for `count` items at its tail. */
status si_make_room(si_sweep *w, si_state *v, int output, int64_t count, si_tape **out);
/* Passes on that many items that have been written there. */
status si_deliver(si_sweep *w, si_state *v, int output, int64_t count);
/* How often it could fire now; INT64_MAX if there is no bound. */
int64_t si_possible_firings(const si_state *v);
/* Fires it at most `most` times, and fewer if that keeps the items in cache. */
status si_fire(si_sweep *w, si_state *v, int64_t most);
/* How many firings of a copied filter are worth a hand-over. */
int64_t si_window_firings(const si_actor *a);

/* ---- files.c ---- */

status si_read_file(si_sweep *w, si_state *v, int64_t firings);
status si_write_file(si_sweep *w, si_state *v, int64_t firings);
/* Numbers the files that are written, and checks them against those that are read. */
status si_plan_files(si_graph *g);

/* ---- clock.c and output.c: the parameter of each is the graph. ---- */

/* It reads and writes every actor's variable. Its first output leads to Output. */
extern const operator_class si_clock_class;
extern const operator_class si_output_class;

/* ---- columns.c ---- */

/* Adds the operators from the input to `queue`, and from `*queue` to the result's rows. */
status si_add_input(si_graph *g, translation *t, int queue);
status si_add_rows(si_graph *g, program *p, int *queue, result_shape *shape);
