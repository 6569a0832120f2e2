/* graph.h: a StreamIt program once its composites have been run: actors, joined by edges.
 *
 * An *actor* is whatever fires: a filter, a splitter, a joiner or a built-in stream. They are
 * listed so that every edge leads to a later one, but for the edge that closes a feedback loop. */
#pragma once

#include "planner/outlets.h"
#include "planner/streamit/plan.h"

typedef enum {
    ACTOR_FILTER,
    ACTOR_DEALER, /* A roundrobin splitter; with one output, Identity. */
    ACTOR_DUPLICATOR,
    ACTOR_JOINER,
    ACTOR_READER,
    ACTOR_WRITER
} si_actor_kind;

typedef struct si_actor si_actor;

typedef struct {
    int64_t peek, pop,
        push; /* The last two may be DYNAMIC_RATE; `peek` is what a firing waits for. */
} si_rates;

typedef struct {
    si_actor *from, *to; /* NULL for the program's input, and for its output. */
    int port;            /* Its place among the inputs of `to`. */
    const si_type *type;
    int64_t size;         /* About how many scalars an item holds. */
    int64_t pushes, pops; /* In a firing, after any prework. */
    word *enqueued;
    int enqueued_count;
    /* In the Brooklet program: its queue, and that queue's place among the outputs of the operator
     * that holds `from`; or WELDED. */
    int queue, exit;
} si_edge;

enum { WELDED = -1 };

struct si_actor {
    si_actor_kind kind;
    const char *name;
    const char *prefix; /* Of its errors. */
    span at;
    si_edge **inputs, **outputs;
    int input_count, output_count;
    const struct si_graph *graph;
    int number;         /* Its place in the graph. */
    si_actor *loop_end; /* Of a feedback loop's joiner: the last actor within the loop. */

    /* Of a filter or a built-in stream. The fields are frozen, as `init` left them. */
    const si_stream *stream;
    word *fields;
    si_rates rates, first_rates;
    const failure *failure; /* Of its init, or NULL. */
    const char *path;
    int file; /* A writer's, among the outlets. */

    /* From the balance equations. A *component* is what edges with fixed rates connect. */
    int component;
    int64_t repetitions; /* Its firings in a steady-state round. */
    double most_rounds;  /* In one tick, to keep queues short. */

    /* In the Brooklet program. */
    bool is_sink;   /* It fires for its own sake, not for that of its readers. */
    bool is_paced;  /* It could fire for ever with no more input, so it fires on a budget. */
    bool is_copied; /* Its firings are cut into windows, which another operator works through. */
    int wake_port;  /* The output of Clock that sets it going, or -1. */
    int slot;       /* Its place among the parts of its operator. */
    int leader;     /* The number of the first of those. */
};

/* Where a stream takes or gives items. */
typedef struct {
    const si_type *type;
    const word *sample; /* An item of zeros, if it has arrays; else NULL. */
    const char *name;
    span at;
    si_actor *actor; /* NULL if it is void. */
    int index;
    int64_t rate;
    bool is_optional; /* It may also meet void. */
} si_port;

typedef struct {
    si_port in, out;
} si_ends;

typedef struct si_graph {
    si_program checked;
    const streamit_settings *settings;
    arena *arena;
    failure *err;
    si_actor **actors;
    int actor_count;
    si_ends ends;
    si_edge *input, *output; /* NULL for void. */
    buffer said;             /* A console's pieces: what was printed before any firing. */
    outlet_plan outlets;
    bool *file_is_bits;
    int talkers; /* How many actors give items that --items counts. */
    pacing pacing;
} si_graph;

static inline size_t si_item_words(const si_edge *e) {
    return (size_t)e->type->ir->words;
}

static inline bool si_has_prework(const si_actor *a) {
    return a->kind == ACTOR_FILTER && a->stream->prework;
}

static inline bool si_is_dynamic(const si_actor *a) {
    return a->kind == ACTOR_FILTER && a->stream->is_dynamic;
}

static inline bool si_talks(const si_actor *a) {
    return a->kind == ACTOR_WRITER || (a->kind == ACTOR_FILTER && a->stream->prints);
}

/* How many items must wait on `e` for its reader to fire, perhaps for the first time. */
static inline int64_t si_items_needed(const si_edge *e, bool is_first) {
    const si_actor *a = e->to;
    return a->kind != ACTOR_FILTER ? e->pops : is_first ? a->first_rates.peek : a->rates.peek;
}

/* ---- elaborate.c and wiring.c ---- */

/* Runs the static blocks, the composites' bodies and the filters' init, and fills in the graph. */
status si_elaborate(si_graph *g);

/* A composite whose children have all been made. */
typedef struct {
    const si_stream *stream;
    const si_type *incoming; /* What comes before it gives; NULL if that is not known. */
    si_composition body;
    const si_clause *split, *join;
    const si_clause **children; /* Of a feedback loop: its body and its loop, each perhaps NULL. */
    si_ends *ends;              /* Of each. */
    int child_count;
    si_actor *splitter, *joiner;
} si_composite;

/* It has that many inputs and outputs, all unconnected. */
status si_add_actor(si_graph *g, si_actor made, si_actor **out);
status si_add_identity(si_graph *g, const char *name, span at, const si_type *type,
                       const word *sample, si_ends *out);
/* Connects the children to each other, and to the splitter and the joiner. */
status si_wire(si_graph *g, const si_composite *c, si_ends *out);
/* Connects the top stream to the input and the output, and drops what is left unconnected. */
status si_wire_ends(si_graph *g);

/* ---- balance.c ---- */

/* Solves the balance equations, and refuses what is unbalanced or would deadlock. */
status si_balance(si_graph *g);
