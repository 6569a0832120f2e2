/* sums.c: count, sum and avg. Each is exact and has an inverse, so one form serves every way that
 * rows leave. Integers are summed in 128 bits, and only a result that is asked for can overflow. */
#include "core/number/exact.h"
#include "core/script.h"
#include "relops/aggregate/makers.h"

ALWAYS_INLINE status count_change(const script_context *c, void *state, uint32_t row,
                                  bool removing) {
    (void)c, (void)row;
    *(int64_t *)state += 1 - 2 * removing;
    return OK;
}

ALWAYS_INLINE status count_lower(const script_context *c, void *state, uint32_t at) {
    c->result.i64[at] = *(int64_t *)state;
    return OK;
}

/* The order of a script's actions is often random, and counting is cheaper than a wrong branch. */
static status count_rows(const aggregate *self, aggregate_run *run) {
    static const int8_t changes[] = {[ACTION_ADD] = 1, [ACTION_REMOVE] = -1, [ACTION_LOWER] = 0};
    const aggregate_script script = run->script;
    if (!script.action)
        return script_run(self, run, 0, count_change, count_lower);
    TRY(vector_alloc(&run->result, TYPE_INT, script.lowered + 1, run->out));
    int64_t *result = run->result.i64;
    char *const states = run->states;
    const size_t stride = run->stride;
    for (uint32_t i = 0; i < script.count; i++) {
        uint8_t action = script.action[i];
        *result = *(int64_t *)(states + script.slot[i] * stride) += changes[action];
        result += action == ACTION_LOWER;
    }
    return OK;
}

static status count_values(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, count_change, count_lower);
}

static status count_combine(const aggregate *self, void *state, const void *newer, memory *mem) {
    (void)self, (void)mem;
    *(int64_t *)state += *(const int64_t *)newer;
    return OK;
}

static void count_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    (void)self, (void)mem;
    archive_i64(a, state);
}

status count_make(const char *name, int variant, const aggregate_request *request, arena *a,
                  const aggregate **out) {
    (void)variant;
    aggregate count = {.name = name,
                       .type = TYPE_INT,
                       .size = sizeof(int64_t),
                       .run = request->args.count ? count_values : count_rows,
                       .combine = count_combine,
                       .persist = count_persist};
    return aggregate_copy(&count, sizeof count, a, out);
}

typedef struct __attribute__((packed, aligned(8))) {
    int128 total;
    int64_t count;
} integer_sum;

ALWAYS_INLINE status integer_change(const script_context *c, void *state, uint32_t row,
                                    bool removing) {
    integer_sum *s = state;
    int64_t sign = 1 - 2 * removing;
    s->total += (int128)((const int64_t *)c->x)[row] * sign;
    s->count += sign;
    return OK;
}

ALWAYS_INLINE status integer_lower(const script_context *c, void *state, uint32_t at) {
    const integer_sum *s = state;
    if (s->count <= 0)
        return script_give_null(c, at);
    int64_t total = (int64_t)s->total;
    if (c->result.type == TYPE_REAL)
        c->result.f64[at] = (total == s->total ? (double)total : (double)s->total) / s->count;
    else if (total == s->total)
        c->result.i64[at] = total;
    else
        return fail(c->run->err, ERR_DATA, "integer overflow in %s", c->self->name);
    return OK;
}

static status integer_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, integer_change, integer_lower);
}

static status integer_combine(const aggregate *self, void *state, const void *newer, memory *mem) {
    (void)self, (void)mem;
    integer_sum *s = state;
    const integer_sum *other = newer;
    s->total += other->total;
    s->count += other->count;
    return OK;
}

static void integer_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    (void)self, (void)mem;
    integer_sum *s = state;
    int64_t count = s->count, high = (int64_t)(s->total >> 64), low = (int64_t)s->total;
    archive_i64(a, &count);
    archive_i64(a, &high);
    archive_i64(a, &low);
    *s = (integer_sum){(int128)((uint128)high << 64 | (uint64_t)low), count};
}

/* The state of a sum of reals is a count, and then this. */
static inline exact_sum *total_of(const void *state) {
    return (exact_sum *)((const int64_t *)state + 1);
}

ALWAYS_INLINE status real_change(const script_context *c, void *state, uint32_t row,
                                 bool removing) {
    exact_factor x = exact_cell(c->x, true, row);
    *(int64_t *)state += 1 - 2 * removing;
    return exact_add(total_of(state), 1, &x, removing, c->mem);
}

ALWAYS_INLINE status real_sum_lower(const script_context *c, void *state, uint32_t at) {
    return script_give_real(c, at, *(int64_t *)state > 0 ? exact_round(total_of(state), 1) : NAN);
}

ALWAYS_INLINE status real_avg_lower(const script_context *c, void *state, uint32_t at) {
    int64_t count = *(int64_t *)state;
    return script_give_real(c, at, count > 0 ? exact_round(total_of(state), 1) / count : NAN);
}

static status real_sum_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, real_change, real_sum_lower);
}

static status real_avg_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, real_change, real_avg_lower);
}

static status real_combine(const aggregate *self, void *state, const void *newer, memory *mem) {
    TRY(count_combine(self, state, newer, mem));
    return exact_merge(total_of(state), total_of(newer), 1, mem);
}

static void real_release(const aggregate *self, void *state) {
    (void)self;
    exact_release(total_of(state), 1);
}

static void real_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    count_persist(self, state, mem, a);
    exact_persist(total_of(state), 1, mem, a);
}

status sum_make(const char *name, int variant, const aggregate_request *request, arena *a,
                const aggregate **out) {
    bool average = variant == SUM_AVERAGE;
    aggregate sum = {.type = average ? TYPE_REAL : TYPE_INT,
                     .size = sizeof(integer_sum),
                     .run = integer_run,
                     .combine = integer_combine,
                     .persist = integer_persist};
    if (request->args.types[0] == TYPE_REAL)
        sum = (aggregate){.type = TYPE_REAL,
                          .size = sizeof(int64_t) + EXACT_SIZE(1),
                          .run = average ? real_avg_run : real_sum_run,
                          .combine = real_combine,
                          .release = real_release,
                          .persist = real_persist};
    sum.name = name;
    return aggregate_copy(&sum, sizeof sum, a, out);
}
