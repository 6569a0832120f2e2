/* extreme.c: min and max of numbers, with no branch that depends on a value.
 *
 * A number is kept as its score: its rank, inverted for min, so the best is always the greatest
 * and 0 loses to all. Rows that leave in order use two stacks, amortised O(1) a row. A monotonic
 * deque keeps fewer values, but mispredicts a branch for nearly every row. */
#include "core/pick/extreme.h"

#include "core/pick/entry.h"
#include "core/script.h"

typedef struct {
    aggregate base;
    uint64_t flip; /* Turns a rank into a score, and back. */
} extreme;

static uint64_t flip_of(const aggregate *self) {
    return ((const extreme *)self)->flip;
}

ALWAYS_INLINE uint64_t score_at(const script_context *c, uint32_t row, bool real) {
    return rank_of(c->x, real, row) ^ flip_of(c->self);
}

ALWAYS_INLINE status give_score(const script_context *c, uint32_t at, uint64_t score) {
    c->result.i64[at] = rank_bits(score ^ flip_of(c->self), c->result.type == TYPE_REAL);
    return OK;
}

static void persist_score(const aggregate *self, uint64_t *score, archive *a) {
    uint64_t rank = *score ^ flip_of(self);
    entry_rank_persist(&rank, self->type, a);
    *score = rank ^ flip_of(self);
}

/* Rows never leave. No real scores 0, so a state of reals ends after `score`. */

typedef struct {
    uint64_t score;
    uint64_t seen;
} record;

static bool record_is_set(const aggregate *self, const void *state) {
    const uint64_t *score = state;
    return *score || (self->type != TYPE_REAL && ((const record *)state)->seen);
}

ALWAYS_INLINE void record_offer(void *state, uint64_t score, bool real) {
    uint64_t *best = state;
    *best = MAX(*best, score);
    if (!real)
        ((record *)state)->seen = 1;
}

ALWAYS_INLINE status record_real(const script_context *c, void *state, uint32_t row,
                                 bool removing) {
    (void)removing;
    record_offer(state, score_at(c, row, true), true);
    return OK;
}

ALWAYS_INLINE status record_integer(const script_context *c, void *state, uint32_t row,
                                    bool removing) {
    (void)removing;
    record_offer(state, score_at(c, row, false), false);
    return OK;
}

ALWAYS_INLINE status record_lower(const script_context *c, void *state, uint32_t at) {
    return record_is_set(c->self, state) ? give_score(c, at, *(uint64_t *)state)
                                         : script_give_null(c, at);
}

static status record_run(const aggregate *self, aggregate_run *run) {
    return self->type == TYPE_REAL ? script_run(self, run, 1, record_real, record_lower)
                                   : script_run(self, run, 1, record_integer, record_lower);
}

static status record_combine(const aggregate *self, void *state, const void *newer, memory *mem) {
    (void)mem;
    if (record_is_set(self, newer))
        record_offer(state, *(const uint64_t *)newer, self->type == TYPE_REAL);
    return OK;
}

static void record_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    (void)mem;
    size_t count = record_is_set(self, state);
    archive_count(a, &count);
    for (size_t i = 0; i < count; i++) {
        uint64_t score = *(uint64_t *)state;
        persist_score(self, &score, a);
        record_offer(state, score, self->type == TYPE_REAL);
    }
}

/* Rows leave in order. A ring holds a score for each, oldest first. Each of the first `old` has
 * been replaced by the best of itself and the old ones after it; `young_best` is the best of the
 * rest. When the old ones are used up, all the others become old. The first old score is kept in
 * the state, since with many groups the ring is seldom in cache. */

enum { SMALL_RING = 2, FIRST_RING = 16 };

typedef struct {
    union {
        uint64_t small[SMALL_RING]; /* While `mask` is 0. */
        uint64_t *scores;
    };
    uint64_t young_best, old_best;
    uint32_t mask, head, count, old;
    uint32_t alike; /* How many of the old ones have `old_best`. */
} stacks;

static inline uint64_t *stacks_at(stacks *s, uint32_t i) {
    return s->mask ? &s->scores[(s->head + i) & s->mask] : &s->small[(s->head + i) % SMALL_RING];
}

static void stacks_release(const aggregate *self, void *state) {
    (void)self;
    stacks *s = state;
    if (s->mask)
        mem_free(s->scores);
    *s = (stacks){0};
}

static status stacks_resize(stacks *s, size_t capacity, memory *mem) {
    uint64_t *scores = capacity <= INT32_MAX ? mem_alloc(mem, capacity * sizeof *scores) : NULL;
    if (!scores)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < s->count; i++)
        scores[i] = *stacks_at(s, i);
    if (s->mask)
        mem_free(s->scores);
    s->scores = scores;
    s->mask = (uint32_t)capacity - 1;
    s->head = 0;
    return OK;
}

ALWAYS_INLINE status stacks_push(stacks *s, uint64_t score, memory *mem) {
    if (UNLIKELY(s->count > (s->mask | (SMALL_RING - 1))))
        TRY(stacks_resize(s, MAX(2 * (size_t)s->count, FIRST_RING), mem));
    s->young_best = MAX(s->young_best, score);
    *stacks_at(s, s->count++) = score;
    return OK;
}

static status stacks_turn_over(stacks *s, memory *mem) {
    if (s->mask >= FIRST_RING && s->count <= s->mask / 8)
        TRY(stacks_resize(s, ((size_t)s->mask + 1) / 2, mem));
    stacks ring = *s;
    uint64_t best = 0;
    for (uint32_t i = ring.count; i--;) {
        uint64_t *score = stacks_at(&ring, i);
        *score = best = MAX(best, *score);
    }
    ring.old = ring.count;
    ring.alike = 1;
    ring.young_best = 0;
    *s = ring;
    return OK;
}

static void stacks_find_old_best(stacks *s) {
    s->old_best = s->old ? *stacks_at(s, 0) : 0;
    while (s->alike < s->old && *stacks_at(s, s->alike) == s->old_best)
        s->alike++;
}

ALWAYS_INLINE status stacks_pop(const script_context *c, stacks *s) {
    if (UNLIKELY(s->count <= 1)) {
        if (!s->count)
            return script_missing_row(c->run);
        stacks_release(c->self, s);
        return OK;
    }
    if (UNLIKELY(!s->old))
        TRY(stacks_turn_over(s, c->mem));
    s->head++;
    s->count--;
    s->old--;
    if (UNLIKELY(!--s->alike))
        stacks_find_old_best(s);
    return OK;
}

ALWAYS_INLINE status stacks_real(const script_context *c, void *state, uint32_t row,
                                 bool removing) {
    return removing ? stacks_pop(c, state) : stacks_push(state, score_at(c, row, true), c->mem);
}

ALWAYS_INLINE status stacks_integer(const script_context *c, void *state, uint32_t row,
                                    bool removing) {
    return removing ? stacks_pop(c, state) : stacks_push(state, score_at(c, row, false), c->mem);
}

ALWAYS_INLINE status stacks_lower(const script_context *c, void *state, uint32_t at) {
    stacks *s = state;
    if (UNLIKELY(!s->count))
        return script_give_null(c, at);
    return give_score(c, at, MAX(s->old_best, s->young_best));
}

static status stacks_run(const aggregate *self, aggregate_run *run) {
    return self->type == TYPE_REAL ? script_run(self, run, 1, stacks_real, stacks_lower)
                                   : script_run(self, run, 1, stacks_integer, stacks_lower);
}

/* A number for each row, oldest first: its own, or a better one that leaves after it. */
static void stacks_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    stacks *s = state;
    size_t count = s->count;
    archive_count(a, &count);
    for (uint32_t i = 0; i < count && a->status == OK; i++) {
        uint64_t score = a->loading ? 0 : *stacks_at(s, i);
        persist_score(self, &score, a);
        if (a->loading)
            archive_check(a, stacks_push(s, score, mem));
    }
}

status extreme_make(const char *name, value_type type, bool greatest, leave_order leave, arena *a,
                    const aggregate **out) {
    extreme e = {.base = {.size = sizeof(stacks),
                          .run = stacks_run,
                          .release = stacks_release,
                          .persist = stacks_persist},
                 .flip = greatest ? 0 : UINT64_MAX};
    if (leave == LEAVE_NEVER)
        e.base = (aggregate){.size = type == TYPE_REAL ? sizeof(uint64_t) : sizeof(record),
                             .run = record_run,
                             .combine = record_combine,
                             .persist = record_persist};
    e.base.name = name;
    e.base.type = type;
    return aggregate_copy(&e, sizeof e, a, out);
}
