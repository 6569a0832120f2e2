/* ema.c: the exponential moving average, which starts from the oldest value that is held.
 *
 * Rows that leave in order use two stacks. Each old value has been replaced by the average from it
 * to the last old one; the young ones have a running average of their own. Two averages of the
 * same values differ by what their starts differ by, faded, and that joins the stacks. Nothing is
 * ever taken back out, so a huge value that has left leaves no trace. */
#include "core/pick/sequence.h"
#include "core/rows/ring.h"
#include "relops/aggregate/makers.h"

/* A weight that is as good as none. */
#define FAINT 0x1p-200

typedef struct {
    sequencer rows;
    double alpha;
    bool leaves;
} ema;

typedef struct {
    int64_t young;
    double level;
    /* A state ends here unless rows leave. */
    double fading; /* (1 - alpha) ^ young. */
    ring values;
} stacks;

static const ema *ema_of(const aggregate *self) {
    return (const ema *)self;
}

static double smooth(const aggregate *self, double level, double x) {
    return level + ema_of(self)->alpha * (x - level);
}

static double fade(const aggregate *self, double weight) {
    return weight < FAINT ? 0 : weight * (1 - ema_of(self)->alpha);
}

static double *value_at(const stacks *s, size_t index) {
    return ring_at(&s->values, 1, index);
}

static void turn_over(const aggregate *self, stacks *s) {
    double weight = 1, later = *value_at(s, s->values.count - 1), level = later;
    for (size_t i = s->values.count - 1; i--;) {
        double x = *value_at(s, i);
        weight = fade(self, weight);
        *value_at(s, i) = level += weight * (x - later);
        later = x;
    }
    s->young = 0;
}

static void stacks_release(const aggregate *self, void *state) {
    if (ema_of(self)->leaves)
        ring_free(&((stacks *)state)->values);
    memset(state, 0, self->size);
}

static status stacks_pop(const script_context *c, stacks *s) {
    if (!s->values.count)
        return script_missing_row(c->run);
    if (s->young == s->values.count)
        turn_over(c->self, s);
    ring_pop(&s->values);
    if (!s->values.count)
        stacks_release(c->self, s);
    return OK;
}

ALWAYS_INLINE status stacks_change(const script_context *c, void *state, uint32_t row,
                                   bool removing) {
    stacks *s = state;
    if (removing)
        return stacks_pop(c, s);
    double x = ((const double *)c->x)[row];
    if (ema_of(c->self)->leaves) {
        double *room = ring_push(&s->values, 1, c->mem);
        if (!room)
            return ERR_MEMORY;
        *room = x;
        s->fading = fade(c->self, s->young ? s->fading : 1);
    }
    s->level = s->young++ ? smooth(c->self, s->level, x) : x;
    return OK;
}

ALWAYS_INLINE status stacks_lower(const script_context *c, void *state, uint32_t at) {
    const stacks *s = state;
    size_t old = ema_of(c->self)->leaves ? s->values.count - (size_t)s->young : 0;
    if (!s->young)
        return script_give_real(c, at, old ? *value_at(s, 0) : NAN);
    double earlier = old ? s->fading * (*value_at(s, 0) - *value_at(s, old)) : 0;
    return script_give_real(c, at, s->level + earlier);
}

static status stacks_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, stacks_change, stacks_lower);
}

static void stacks_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    stacks *s = state;
    archive_i64(a, &s->young);
    archive_i64(a, (int64_t *)&s->level); /* As bits, since it may be NaN. */
    if (!ema_of(self)->leaves)
        return;
    archive_f64(a, &s->fading);
    ring_persist_words(&s->values, mem, a);
    archive_check(a, (uint64_t)s->young <= s->values.count ? OK : ERR_DATA);
}

/* Goes through the rows whose weights are not faint, however many there are before them. */
static status sorted_lower(const script_context *c, void *state, uint32_t at) {
    double reach = ceil(log(FAINT) / log1p(-ema_of(c->self)->alpha)) + 1, level = NAN;
    const tree_node *first = tree_at(state, (int64_t)fmax((double)tree_total(state) - reach, 0));
    for (const tree_node *n = first; n; n = tree_next(n)) {
        double x = cell_value(sequence_cells(n), TYPE_REAL).f64;
        level = n == first ? x : smooth(c->self, level, x);
    }
    return script_give_real(c, at, level);
}

static status sorted_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, sequence_change, sorted_lower);
}

status ema_make(const char *name, int variant, const aggregate_request *request, arena *a,
                const aggregate **out) {
    (void)variant;
    bool leaves = request->leave != LEAVE_NEVER;
    ema e = {.rows.base = {name, TYPE_REAL, leaves ? sizeof(stacks) : offsetof(stacks, fading),
                           stacks_run, .release = leaves ? stacks_release : NULL,
                           .persist = stacks_persist},
             .alpha = request->parameter,
             .leaves = leaves};
    if (request->leave == LEAVE_ANY || request->order_count)
        e.rows.base = (aggregate){name,
                                  TYPE_REAL,
                                  sizeof(tree),
                                  sorted_run,
                                  .release = sequence_release,
                                  .persist = sequence_persist};
    TRY(sequencer_init(&e.rows, request, -1, a));
    return aggregate_copy(&e, sizeof e, a, out);
}
