#include "functions/derive/parts.h"

#include "core/pick/pick.h"
#include "core/script.h"
#include "functions/derive/lanes.h"

/* ---- Counts ---- */

ALWAYS_INLINE status count_change(const script_context *c, void *state, uint32_t row,
                                  bool removing) {
    (void)c;
    (void)row;
    *(int64_t *)state += 1 - 2 * removing;
    return OK;
}

ALWAYS_INLINE status count_lower(const script_context *c, void *state, uint32_t at) {
    c->result.f64[at] = (double)*(int64_t *)state;
    return OK;
}

static status count_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, count_change, count_lower);
}

static status count_combine(const aggregate *self, void *state, const void *newer, memory *mem) {
    (void)self;
    (void)mem;
    *(int64_t *)state += *(const int64_t *)newer;
    return OK;
}

static void count_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    (void)self;
    (void)mem;
    archive_i64(a, state);
}

static const aggregate count_part = {"count",       TYPE_REAL, sizeof(int64_t), count_run,
                                     count_combine, NULL,      count_persist};

/* ---- Sums ---- */

typedef status sum_loop(const aggregate *self, aggregate_run *run);

typedef struct {
    aggregate base;
    int degree;
    sum_loop *loop;
    char *lowered; /* Only in the copy that one run uses. */
} sum_part;

static int degree_of(const aggregate *self) {
    return ((const sum_part *)self)->degree;
}

/* With `is_power`, every factor is the same column of reals. */
ALWAYS_INLINE status sum_change(const script_context *c, void *state, uint32_t row, bool removing,
                                int degree, bool is_power) {
    const vector *args = c->run->args;
    exact_factor factors[EXACT_MAX_DEGREE];
    factors[0] = exact_cell(c->x, is_power || args[0].type == TYPE_REAL, row);
#pragma GCC unroll 4
    for (int f = 1; f < degree; f++)
        factors[f] =
            is_power ? factors[0] : exact_cell(args[f].data, args[f].type == TYPE_REAL, row);
    return exact_add(state, degree, factors, removing, c->mem);
}

ALWAYS_INLINE status sum_lower(const script_context *c, const exact_sum *sum, uint32_t at,
                               int degree) {
    void *copy = ((const sum_part *)c->self)->lowered + at * EXACT_SIZE(degree);
    if (UNLIKELY(sum->moved == EXACT_WIDE))
        return exact_snapshot(copy, sum, degree, c->run->out);
    memcpy(copy, sum, EXACT_SIZE(degree));
    return OK;
}

/* The common sums get loops of their own, in which these two are constants. */
#define SUM_LOOP(name, degree, is_power)                                                           \
    ALWAYS_INLINE status name##_change(const script_context *c, void *state, uint32_t row,         \
                                       bool removing) {                                            \
        return sum_change(c, state, row, removing, degree, is_power);                              \
    }                                                                                              \
    ALWAYS_INLINE status name##_lower(const script_context *c, void *state, uint32_t at) {         \
        return sum_lower(c, state, at, degree);                                                    \
    }                                                                                              \
    static status name##_run(const aggregate *self, aggregate_run *run) {                          \
        return script_run(self, run, 1, name##_change, name##_lower);                              \
    }

SUM_LOOP(real, 1, true)
SUM_LOOP(square, 2, true)
SUM_LOOP(cube, 3, true)
SUM_LOOP(single, 1, false)
SUM_LOOP(pair, 2, false)
SUM_LOOP(product, degree_of(c->self), false)

static sum_loop *choose_loop(const term *sum) {
    int degree = sum_degree(sum);
    /* The factors are sorted. */
    bool is_power = sum->args[1] == sum->args[degree] && !term_is_boxed(sum->args[1]);
    switch (degree) {
    case 1: return is_power ? real_run : single_run;
    case 2: return is_power ? square_run : pair_run;
    default: return is_power && degree == 3 ? cube_run : product_run;
    }
}

static status sum_run(const aggregate *self, aggregate_run *run) {
    sum_part part = *(const sum_part *)self;
    part.lowered = arena_alloc(run->out, run->script.lowered * self->size);
    if (!part.lowered)
        return ERR_MEMORY;
    TRY(part.loop(&part.base, run));
    run->result.data = part.lowered;
    return OK;
}

static status sum_combine(const aggregate *self, void *state, const void *newer, memory *mem) {
    return exact_merge(state, newer, degree_of(self), mem);
}

static void sum_release(const aggregate *self, void *state) {
    exact_release(state, degree_of(self));
}

static void sum_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    exact_persist(state, degree_of(self), mem, a);
}

status part_make(const term *fold, leave_order leave, arena *a, const aggregate **out) {
    if (fold->kind == TERM_COUNT) {
        *out = &count_part;
        return OK;
    }
    if (fold->kind == TERM_EXTREME) {
        aggregate_request request = {{1, (value_type[]){lanes_column_type(fold)}}, .leave = leave};
        return pick_make(operations[fold->op].spelling,
                         PICK_BY_VALUE | (fold->op == DO_MAX ? PICK_GREATEST : 0), &request, a,
                         out);
    }
    int degree = sum_degree(fold);
    sum_part part = {
        {"sum", TYPE_REAL, EXACT_SIZE(degree), sum_run, sum_combine, sum_release, sum_persist},
        degree,
        .loop = choose_loop(fold)};
    return aggregate_copy(&part, sizeof part, a, out);
}
