/* approx_distinct.c: approx_count_distinct, which counts hashes.
 *
 * Up to MOST_EXACT different hashes are kept, and more become a HyperLogLog,
 * with a standard error of 0.4%. Either depends only on the set of values. A sketch cannot forget,
 * so if rows leave the count is the exact one. */
#include "core/script.h"
#include "relops/aggregate/makers.h"

enum { INDEX_BITS = 16, REGISTERS = 1 << INDEX_BITS, LONGEST_RUN = 47, MOST_EXACT = 4096 };

typedef struct {
    aggregate base;
    const type_descriptor *argument;
} counter;

typedef struct {
    uint64_t weight; /* The sum of 2 ^ (LONGEST_RUN - run), where the run is not 0. */
    uint32_t used;
    uint8_t runs[REGISTERS];
} sketch;

typedef struct {
    uint64_t *slots; /* An open hash table, in which 0 is a free slot. */
    size_t different, capacity;
    sketch *sketch; /* Once there is one, there are no slots. */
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

static void release(const aggregate *self, void *state) {
    (void)self;
    tally *t = state;
    mem_free(t->slots);
    mem_free(t->sketch);
    *t = (tally){0};
}

static status start_sketch(tally *t, memory *mem) {
    sketch *s = mem_zalloc(mem, sizeof *s);
    if (!s)
        return ERR_MEMORY;
    for (size_t i = 0; i < t->capacity; i++)
        if (t->slots[i])
            sketch_add(s, t->slots[i]);
    release(NULL, t);
    t->sketch = s;
    return OK;
}

static inline uint64_t *slot_for(const tally *t, uint64_t hash) {
    size_t at = hash & (t->capacity - 1);
    while (t->slots[at] && t->slots[at] != hash)
        at = (at + 1) & (t->capacity - 1);
    return &t->slots[at];
}

static status grow(tally *t, memory *mem) {
    tally larger = {NULL, t->different, .capacity = MAX(2 * t->capacity, 4)};
    if (!(larger.slots = mem_zalloc(mem, larger.capacity * sizeof *larger.slots)))
        return ERR_MEMORY;
    for (size_t i = 0; i < t->capacity; i++)
        *slot_for(&larger, t->slots[i]) = t->slots[i];
    mem_free(t->slots);
    *t = larger;
    return OK;
}

static inline status add(tally *t, uint64_t hash, memory *mem) {
    if (t->sketch) {
        sketch_add(t->sketch, hash);
        return OK;
    }
    TRY(4 * t->different < 3 * t->capacity ? OK : grow(t, mem));
    uint64_t *slot = slot_for(t, hash);
    t->different += !*slot;
    *slot = hash;
    return t->different <= MOST_EXACT ? OK : start_sketch(t, mem);
}

static inline status change(const script_context *c, void *state, uint32_t row, bool removing) {
    (void)removing;
    const type_descriptor *type = ((const counter *)c->self)->argument;
    return add(state, type->hash((const char *)c->x + (size_t)row * type->width) | 1ULL << 63,
               c->mem);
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
    c->result.i64[at] = t->sketch ? estimate(t->sketch) : (int64_t)t->different;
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
    (void)self;
    const tally *other = newer;
    for (size_t i = 0; i < other->capacity; i++)
        TRY(other->slots[i] ? add(state, other->slots[i], mem) : OK);
    return other->sketch ? add_runs(state, other->sketch->runs, mem) : OK;
}

static void persist(const aggregate *self, void *state, memory *mem, archive *a) {
    (void)self;
    tally *t = state;
    size_t count = t->different;
    archive_count(a, &count);
    for (size_t next = 0; count && a->status == OK; count--) {
        int64_t hash = 0;
        while (!a->loading && !hash)
            hash = (int64_t)t->slots[next++];
        archive_i64(a, &hash);
        if (a->loading)
            archive_check(a, hash < 0 ? add(t, (uint64_t)hash, mem) : ERR_DATA);
    }
    text_ref runs = t->sketch ? text_borrow((char *)t->sketch->runs, REGISTERS) : (text_ref){0};
    archive_text(a, &runs);
    if (a->loading && runs.length)
        archive_check(a, runs.length == REGISTERS ? add_runs(t, (const uint8_t *)runs.pointer, mem)
                                                  : ERR_DATA);
}

status approx_distinct_make(const char *name, int variant, const aggregate_request *request,
                            arena *a, const aggregate **out) {
    if (request->leave != LEAVE_NEVER)
        return distinct_make(name, variant, request, a, out);
    counter c = {{name, TYPE_INT, sizeof(tally), run_script, combine, release, persist},
                 descriptor_of(request->args.types[0])};
    return aggregate_copy(&c, sizeof c, a, out);
}
