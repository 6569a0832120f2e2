/* approx_distinct.c: approx_count_distinct, which counts hashes.
 *
 * If rows never leave, up to MOST_EXACT different hashes are kept, and more become a HyperLogLog,
 * with a standard error of 0.4%. Either depends only on the set of values. A sketch cannot forget,
 * so if rows leave there is a hash for each. */
#include "core/pick/multiset.h"
#include "core/script.h"
#include "relops/aggregate/makers.h"

enum { INDEX_BITS = 16, REGISTERS = 1 << INDEX_BITS, LONGEST_RUN = 47, MOST_EXACT = 4096 };

typedef struct {
    aggregate base;
    const type_descriptor *argument;
    bool leaves;
} counter;

typedef struct {
    uint64_t weight; /* The sum of 2 ^ (LONGEST_RUN - run), where the run is not 0. */
    uint32_t used;
    uint8_t runs[REGISTERS];
} sketch;

typedef struct {
    multiset hashes;
    int64_t different;
    sketch *sketch; /* Once there is one, there are no hashes. */
} tally;

static inline void raise_run(sketch *s, size_t index, uint8_t run) {
    uint8_t old = s->runs[index];
    if (LIKELY(run <= old))
        return;
    s->weight += (1ULL << (LONGEST_RUN - run)) - (old ? 1ULL << (LONGEST_RUN - old) : 0);
    s->used += !old;
    s->runs[index] = run;
}

static inline void sketch_add(sketch *s, uint64_t hash) {
    int run = __builtin_ctzll(hash >> INDEX_BITS | 1ULL << (LONGEST_RUN - 1)) + 1;
    raise_run(s, hash % REGISTERS, (uint8_t)run);
}

static status start_sketch(tally *t, memory *mem) {
    if (!(t->sketch = mem_zalloc(mem, sizeof *t->sketch)))
        return ERR_MEMORY;
    for (uint32_t i = 0; i < t->hashes.count; i++)
        sketch_add(t->sketch, multiset_at(&t->hashes, i));
    multiset_clear(&t->hashes);
    t->different = 0;
    return OK;
}

static inline status add(const aggregate *self, tally *t, uint64_t hash, memory *mem) {
    if (t->sketch) {
        sketch_add(t->sketch, hash);
        return OK;
    }
    bool leaves = ((const counter *)self)->leaves, is_new = !multiset_has(&t->hashes, hash);
    if (is_new || leaves)
        TRY(multiset_add(&t->hashes, hash, mem));
    t->different += is_new;
    return leaves || t->different <= MOST_EXACT ? OK : start_sketch(t, mem);
}

static inline status change(const script_context *c, void *state, uint32_t row, bool removing) {
    const type_descriptor *type = ((const counter *)c->self)->argument;
    uint64_t hash = type->hash((const char *)c->x + (size_t)row * type->width);
    tally *t = state;
    if (!removing)
        return add(c->self, t, hash, c->mem);
    if (!multiset_remove(&t->hashes, hash))
        return script_missing_row(c->run);
    t->different -= !multiset_has(&t->hashes, hash);
    return OK;
}

/* Ertl's estimator, in which a series stands for the empty registers. It needs no table of biases,
 * and no switch to linear counting. */
static int64_t estimate(const sketch *s) {
    double power = 1 - (double)s->used / REGISTERS, empty = power;
    for (uint64_t factor = 1; power > 0x1p-60 && factor < 1ULL << 32; factor *= 2)
        empty += (power *= power) * (double)factor;
    double total = ldexp((double)s->weight, -LONGEST_RUN) + REGISTERS * empty;
    return llround((double)REGISTERS * REGISTERS / (2 * M_LN2 * total));
}

static status lower(const script_context *c, void *state, uint32_t at) {
    const tally *t = state;
    c->result.i64[at] = t->sketch ? estimate(t->sketch) : t->different;
    return OK;
}

static status run_script(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, change, lower);
}

static status add_runs(tally *t, const uint8_t *runs, memory *mem) {
    TRY(t->sketch ? OK : start_sketch(t, mem));
    for (size_t i = 0; i < REGISTERS; i++)
        raise_run(t->sketch, i, MIN(runs[i], LONGEST_RUN));
    return OK;
}

static status combine(const aggregate *self, void *state, const void *newer, memory *mem) {
    tally other = *(const tally *)newer;
    for (uint32_t i = 0; i < other.hashes.count; i++)
        TRY(add(self, state, multiset_at(&other.hashes, i), mem));
    return other.sketch ? add_runs(state, other.sketch->runs, mem) : OK;
}

static void release(const aggregate *self, void *state) {
    (void)self;
    tally *t = state;
    multiset_clear(&t->hashes);
    mem_free(t->sketch);
    *t = (tally){0};
}

static void persist(const aggregate *self, void *state, memory *mem, archive *a) {
    (void)self;
    tally *t = state;
    text_ref runs = t->sketch ? text_borrow((char *)t->sketch->runs, REGISTERS) : (text_ref){0};
    archive_i64(a, &t->different);
    multiset_persist(&t->hashes, mem, a);
    archive_text(a, &runs);
    if (a->loading && runs.length)
        archive_check(a, runs.length == REGISTERS ? add_runs(t, (const uint8_t *)runs.pointer, mem)
                                                  : ERR_DATA);
}

status approx_distinct_make(const char *name, int variant, const aggregate_request *request,
                            arena *a, const aggregate **out) {
    (void)variant;
    counter c = {{name, TYPE_INT, sizeof(tally), run_script, combine, release, persist},
                 descriptor_of(request->args.types[0]),
                 request->leave != LEAVE_NEVER};
    return aggregate_copy(&c, sizeof c, a, out);
}
