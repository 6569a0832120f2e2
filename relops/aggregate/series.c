/* series.c: time_weighted_avg, increase and rate.
 *
 * Each is an exact sum of one term for every two neighbouring rows. So a row that comes or leaves
 * changes only its own links, and two runs of rows are joined by one more. */
#include "core/number/exact.h"
#include "core/pick/sequence.h"
#include "core/rows/ring.h"
#include "relops/aggregate/makers.h"

typedef struct {
    sequencer rows;
    int variant;
    double per_second;
    bool real, leaves;
} series;

/* `increase` has no times. */
typedef struct {
    int64_t bits, time;
} point;

enum { POINT_WORDS = 2, DEGREE = 2 };

/* The sum follows this. */
typedef union {
    ring points; /* Oldest first; if rows never leave, just the first and the last. */
    tree sorted;
} chain;

static const series *series_of(const aggregate *self) {
    return (const series *)self;
}

static exact_sum *sum_of(const void *state) {
    return (exact_sum *)((const chain *)state + 1);
}

/* Adds or takes away the term of `a` and `b`, which follows it. */
ALWAYS_INLINE status tie(const series *s, void *state, point a, point b, bool undo, memory *mem) {
    exact_factor before = exact_cell(&a.bits, s->real, 0), one = exact_integer(1);
    exact_sum *sum = sum_of(state);
    if (s->variant == SERIES_AVERAGE)
        return exact_add(sum, DEGREE, (exact_factor[]){before, exact_integer(b.time - a.time)},
                         undo, mem);
    if (rank_of(&a.bits, s->real, 0) <= rank_of(&b.bits, s->real, 0))
        TRY(exact_add(sum, DEGREE, (exact_factor[]){before, one}, !undo, mem));
    return exact_add(sum, DEGREE, (exact_factor[]){exact_cell(&b.bits, s->real, 0), one}, undo,
                     mem);
}

static status give(const script_context *c, void *state, uint32_t at, point first, point last) {
    const series *s = series_of(c->self);
    double total = exact_round(sum_of(state), DEGREE), span = (double)(last.time - first.time);
    if (s->variant == SERIES_INCREASE)
        return script_give_real(c, at, total);
    span /= s->variant == SERIES_RATE ? s->per_second : 1;
    return script_give_real(c, at, span > 0 ? total / span : NAN);
}

/* Rows leave in order, or never. */

static point *point_at(const chain *ch, size_t index) {
    return ring_at(&ch->points, POINT_WORDS, index);
}

static point last_point(const chain *ch) {
    return *point_at(ch, ch->points.count - 1);
}

static inline status keep(const series *s, chain *ch, point p, memory *mem) {
    bool replaces = !s->leaves && ch->points.count == 2;
    point *room = replaces ? point_at(ch, 1) : ring_push(&ch->points, POINT_WORDS, mem);
    if (room)
        *room = p;
    return room ? OK : ERR_MEMORY;
}

static status queue_pop(const script_context *c, chain *ch) {
    if (!ch->points.count)
        return script_missing_row(c->run);
    point oldest = *point_at(ch, 0);
    ring_pop(&ch->points);
    if (ch->points.count)
        return tie(series_of(c->self), ch, oldest, *point_at(ch, 0), true, c->mem);
    ring_free(&ch->points);
    return OK;
}

static inline status queue_change(const script_context *c, void *state, uint32_t row,
                                  bool removing) {
    const series *s = series_of(c->self);
    chain *ch = state;
    if (removing)
        return queue_pop(c, ch);
    point p = {((const int64_t *)c->x)[row], c->y ? ((const int64_t *)c->y)[row] : 0};
    if (ch->points.count && p.time < last_point(ch).time)
        return fail(c->run->err, ERR_DATA, "%s needs its rows in the order of their times",
                    c->self->name);
    if (ch->points.count)
        TRY(tie(s, ch, last_point(ch), p, false, c->mem));
    return keep(s, ch, p, c->mem);
}

static status queue_lower(const script_context *c, void *state, uint32_t at) {
    const chain *ch = state;
    return ch->points.count ? give(c, state, at, *point_at(ch, 0), last_point(ch))
                            : script_give_null(c, at);
}

static int strict_args(const aggregate *self) {
    return series_of(self)->variant == SERIES_INCREASE ? 1 : 2;
}

static status queue_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, strict_args(self), queue_change, queue_lower);
}

static status queue_combine(const aggregate *self, void *state, const void *newer, memory *mem) {
    chain *ch = state;
    const chain *next = newer;
    if (ch->points.count && next->points.count)
        TRY(tie(series_of(self), ch, last_point(ch), *point_at(next, 0), false, mem));
    for (size_t i = 0; i < next->points.count; i++)
        TRY(keep(series_of(self), ch, *point_at(next, i), mem));
    return exact_merge(sum_of(state), sum_of(newer), DEGREE, mem);
}

static void queue_release(const aggregate *self, void *state) {
    (void)self;
    ring_free(state);
    exact_release(sum_of(state), DEGREE);
}

static void queue_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    chain *ch = state;
    size_t count = ch->points.count;
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        point p = a->loading ? (point){0} : *point_at(ch, i);
        archive_i64(a, &p.bits);
        archive_i64(a, &p.time);
        if (a->loading)
            archive_check(a, keep(series_of(self), ch, p, mem));
    }
    exact_persist(sum_of(state), DEGREE, mem, a);
}

/* Rows come or leave anywhere. */

static point point_of(const aggregate *self, const tree_node *node) {
    const cell *cells = sequence_cells(node);
    return (point){rank_bits(cells[0].words[1], series_of(self)->real),
                   strict_args(self) > 1 ? rank_bits(cells[1].words[1], false) : 0};
}

static status sorted_change(const script_context *c, void *state, uint32_t row, bool removing) {
    tree_node *node;
    TRY(removing ? sequence_find(c, state, row, &node) : sequence_add(c, state, row, &node));
    const tree_node *before = tree_previous(node), *after = tree_next(node);
    const tree_node *links[][2] = {{before, after}, {before, node}, {node, after}};
    for (size_t i = 0; i < COUNT_OF(links); i++)
        if (links[i][0] && links[i][1])
            TRY(tie(series_of(c->self), state, point_of(c->self, links[i][0]),
                    point_of(c->self, links[i][1]), removing == (i > 0), c->mem));
    if (removing)
        sequence_drop(c->self, state, node);
    return OK;
}

static status sorted_lower(const script_context *c, void *state, uint32_t at) {
    if (!tree_total(state))
        return script_give_null(c, at);
    return give(c, state, at, point_of(c->self, tree_first(state)),
                point_of(c->self, tree_last(state)));
}

static status sorted_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, strict_args(self), sorted_change, sorted_lower);
}

static void sorted_release(const aggregate *self, void *state) {
    sequence_release(self, state);
    exact_release(sum_of(state), DEGREE);
}

static void sorted_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    sequence_persist(self, state, mem, a);
    exact_persist(sum_of(state), DEGREE, mem, a);
}

status series_make(const char *name, int variant, const aggregate_request *request, arena *a,
                   const aggregate **out) {
    bool sorted = request->leave == LEAVE_ANY || request->order_count;
    series s = {.rows.base = {name, TYPE_REAL, sizeof(chain) + EXACT_SIZE(DEGREE),
                              .run = sorted ? sorted_run : queue_run,
                              .combine = sorted ? NULL : queue_combine,
                              .release = sorted ? sorted_release : queue_release,
                              .persist = sorted ? sorted_persist : queue_persist},
                .variant = variant,
                .per_second = request->parameter,
                .real = request->args.types[0] == TYPE_REAL,
                .leaves = request->leave != LEAVE_NEVER};
    TRY(sequencer_init(&s.rows, request, variant == SERIES_INCREASE ? -1 : 1, a));
    return aggregate_copy(&s, sizeof s, a, out);
}
