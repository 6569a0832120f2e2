/* approx_quantile.c: Greenwald and Khanna's summary, a few hundred of the values in order.
 *
 * Invariant: a sample's place among all the values is at least the sum of the `gap`s up to its own,
 * and at most `doubt` more. Gap plus doubt is at most 1% of the count, or 3% once summaries have
 * been combined, and less near the ends. So the answer's place is off by at most half of that.
 * A summary cannot forget, so if rows leave the answer is the exact one. */
#include "core/pick/entry.h"
#include "core/script.h"
#include "relops/aggregate/makers.h"

/* Combining adds the doubts up, and could thin out nothing without more leeway than adding has. */
enum { THINNED_EVERY = 128, ADDING_LEEWAY = 1, COMBINING_LEEWAY = 3 };

typedef struct {
    aggregate base;
    double p;
} summariser;

typedef struct {
    uint64_t rank;
    int64_t gap, doubt;
} sample;

typedef struct {
    sample *samples;
    size_t count, capacity;
    int64_t total;
    size_t waiting; /* New values after the samples. With many groups, it pays to place them
                       together. */
} summary;

/* Lets each sample but the least be taken over by the next, where there is leeway. */
static void thin(summary *s, int64_t leeway) {
    sample *samples = s->samples;
    size_t kept = 1;
    int64_t before = samples[0].gap;
    for (size_t i = 1; i < s->count; i++) {
        sample *next = &samples[MIN(i + 1, s->count - 1)];
        int64_t width = samples[i].gap + next->gap + next->doubt;
        int64_t edge = MIN(before, s->total - before - width);
        int64_t widest = MIN(MAX(edge / 8, s->total / 5000), s->total / 100) * leeway;
        if (i + 1 < s->count && width <= widest) {
            next->gap += samples[i].gap;
        } else {
            before += samples[i].gap;
            samples[kept++] = samples[i];
        }
    }
    s->count = kept;
}

/* What a value does not know of its place in `s`, if sample `next` is the first after it. */
static int64_t doubt_before(const summary *s, size_t next) {
    return next < s->count ? s->samples[next].gap + s->samples[next].doubt - 1 : 0;
}

/* It makes no difference when this is done. */
static summary *settled(const void *state) {
    summary *s = (summary *)state;
    for (; s->waiting; s->waiting--) {
        uint64_t rank = s->samples[s->count].rank;
        size_t at = 0;
        for (size_t left = s->count + 1, half; (half = left / 2); left -= half)
            at += half & -(size_t)(s->samples[at + half - 1].rank <= rank);
        sample added = {rank, 1, doubt_before(s, at)};
        memmove(s->samples + at + 1, s->samples + at, (s->count++ - at) * sizeof added);
        s->samples[at] = added;
    }
    return s;
}

static inline status change(const script_context *c, void *state, uint32_t row, bool removing) {
    (void)removing;
    summary *s = state;
    TRY(RESERVE(c->mem, s->samples, s->capacity, s->count + s->waiting + 1));
    s->samples[s->count + s->waiting++].rank = rank_of(c->x, c->self->type == TYPE_REAL, row);
    if (++s->total % THINNED_EVERY == 0)
        thin(settled(s), ADDING_LEEWAY);
    return OK;
}

/* Gives the sample whose place can be least far from the wanted one. */
static status lower(const script_context *c, void *state, uint32_t at) {
    const summary *s = settled(state);
    if (!s->count)
        return script_give_null(c, at);
    int64_t ahead = discrete_position(((const summariser *)c->self)->p, s->total) + 1;
    int64_t least = INT64_MAX;
    for (const sample *x = s->samples; x < s->samples + s->count && ahead > 0; x++) {
        ahead -= x->gap;
        int64_t furthest = MAX(ahead, x->doubt - ahead);
        if (furthest < least) {
            least = furthest;
            c->result.i64[at] = rank_bits(x->rank, c->self->type == TYPE_REAL);
        }
    }
    return OK;
}

static status run_script(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, change, lower);
}

static status combine(const aggregate *self, void *state, const void *newer, memory *mem) {
    (void)self;
    summary *s = state;
    const summary *sides[] = {settled(s), settled(newer)};
    if (!sides[1]->count)
        return OK;
    size_t count = s->count + sides[1]->count, next[2] = {0, 0};
    sample *merged = mem_alloc(mem, count * sizeof *merged);
    if (!merged)
        return ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        bool side =
            next[0] == s->count || (next[1] < sides[1]->count &&
                                    sides[1]->samples[next[1]].rank < s->samples[next[0]].rank);
        merged[i] = sides[side]->samples[next[side]++];
        merged[i].doubt += doubt_before(sides[!side], next[!side]);
    }
    bool was_empty = !s->count;
    mem_free(s->samples);
    *s = (summary){merged, count, count, s->total + sides[1]->total, 0};
    if (!was_empty && count > THINNED_EVERY)
        thin(s, COMBINING_LEEWAY);
    return OK;
}

static void release(const aggregate *self, void *state) {
    (void)self;
    mem_free(((summary *)state)->samples);
    *(summary *)state = (summary){0};
}

static void persist(const aggregate *self, void *state, memory *mem, archive *a) {
    summary *s = settled(state);
    size_t count = s->count;
    archive_count(a, &count);
    if (!archive_check(a, RESERVE(mem, s->samples, s->capacity, count)))
        return;
    s->count = count;
    for (size_t i = 0; i < count; i++) {
        sample *x = &s->samples[i];
        entry_rank_persist(&x->rank, self->type, a);
        archive_i64(a, &x->gap);
        archive_i64(a, &x->doubt);
        if (a->loading && (x->gap < 1 || __builtin_add_overflow(s->total, x->gap, &s->total)))
            archive_check(a, ERR_DATA);
    }
}

status approx_quantile_make(const char *name, int variant, const aggregate_request *request,
                            arena *a, const aggregate **out) {
    (void)variant;
    value_type type = request->args.types[0];
    if (request->leave != LEAVE_NEVER || type_is_text(type))
        return place_make(name, PLACE_FRACTION, request, a, out);
    summariser s = {{name, type, sizeof(summary), run_script, combine, release, persist},
                    request->parameter};
    return aggregate_copy(&s, sizeof s, a, out);
}
