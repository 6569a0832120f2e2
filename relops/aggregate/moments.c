/* moments.c: variances, covariances and correlation, from a count and exact sums of products.
 *
 * The textbook n * sum(xy) - sum(x) * sum(y) is useless in doubles, but here nothing is rounded
 * before it has cancelled. Welford's method would not forget a huge value that has left. */
#include "core/number/exact.h"
#include "core/script.h"
#include "relops/aggregate/makers.h"

/* A state is the count, then the first few of these sums. */
enum { X, XY, Y, XX, YY };
enum { VARIANCE_SUMS = XY + 1, COVARIANCE_SUMS = Y + 1, CORRELATION_SUMS = YY + 1 };

typedef struct {
    aggregate base;
    int sums;
    bool sample, root;
    bool real[2]; /* Of each argument: else it is an integer. */
} moments;

static const moments *moments_of(const aggregate *self) {
    return (const moments *)self;
}

static inline int degree_of(int sum) {
    return sum == X || sum == Y ? 1 : 2;
}

static inline size_t offset_of(int sum) {
    size_t offset = sizeof(int64_t);
    for (int i = 0; i < sum; i++)
        offset += EXACT_SIZE(degree_of(i));
    return offset;
}

static inline exact_sum *sum_of(const void *state, int sum) {
    return (exact_sum *)((const char *)state + offset_of(sum));
}

ALWAYS_INLINE status add_product(const script_context *c, void *state, int sum, exact_factor a,
                                 exact_factor b, bool removing) {
    return exact_add(sum_of(state, sum), degree_of(sum), (exact_factor[]){a, b}, removing, c->mem);
}

ALWAYS_INLINE status single_change(const script_context *c, void *state, uint32_t row,
                                   bool removing) {
    exact_factor x = exact_cell(c->x, moments_of(c->self)->real[0], row);
    *(int64_t *)state += 1 - 2 * removing;
    TRY(add_product(c, state, X, x, x, removing));
    return add_product(c, state, XY, x, x, removing);
}

static inline status pair_change(const script_context *c, void *state, uint32_t row,
                                 bool removing) {
    const moments *m = moments_of(c->self);
    exact_factor x = exact_cell(c->x, m->real[0], row), y = exact_cell(c->y, m->real[1], row);
    *(int64_t *)state += 1 - 2 * removing;
    TRY(add_product(c, state, X, x, x, removing));
    TRY(add_product(c, state, XY, x, y, removing));
    TRY(add_product(c, state, Y, y, y, removing));
    if (m->sums == COVARIANCE_SUMS)
        return OK;
    TRY(add_product(c, state, XX, x, x, removing));
    return add_product(c, state, YY, y, y, removing);
}

static inline scaled_real comoment(const void *state, int xy, int x, int y) {
    return exact_comoment(*(const int64_t *)state, sum_of(state, xy), sum_of(state, x),
                          sum_of(state, y));
}

ALWAYS_INLINE status spread_lower(const script_context *c, void *state, uint32_t at) {
    const moments *m = moments_of(c->self);
    int64_t count = *(int64_t *)state;
    if (count <= m->sample)
        return script_give_null(c, at);
    scaled_real r = comoment(state, XY, X, m->sums == VARIANCE_SUMS ? X : Y);
    r.fraction /= (double)count * (double)(count - m->sample);
    return script_give_real(c, at, scaled_value(m->root ? scaled_sqrt(r) : r));
}

static inline status correlation_lower(const script_context *c, void *state, uint32_t at) {
    scaled_real xy = comoment(state, XY, X, Y);
    scaled_real xx = comoment(state, XX, X, X), yy = comoment(state, YY, Y, Y);
    scaled_real norm =
        scaled_sqrt((scaled_real){xx.fraction * yy.fraction, xx.exponent + yy.exponent});
    /* With no spread this is 0 / 0, which gives NULL. */
    double r =
        scaled_value((scaled_real){xy.fraction / norm.fraction, xy.exponent - norm.exponent});
    return script_give_real(c, at, r > 1 ? 1 : r < -1 ? -1 : r);
}

static status variance_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, single_change, spread_lower);
}

static status pair_run(const aggregate *self, aggregate_run *run) {
    bool covariance = moments_of(self)->sums == COVARIANCE_SUMS;
    return covariance ? script_run(self, run, 2, pair_change, spread_lower)
                      : script_run(self, run, 2, pair_change, correlation_lower);
}

static status combine(const aggregate *self, void *state, const void *newer, memory *mem) {
    *(int64_t *)state += *(const int64_t *)newer;
    for (int i = 0; i < moments_of(self)->sums; i++)
        TRY(exact_merge(sum_of(state, i), sum_of(newer, i), degree_of(i), mem));
    return OK;
}

static void release(const aggregate *self, void *state) {
    for (int i = 0; i < moments_of(self)->sums; i++)
        exact_release(sum_of(state, i), degree_of(i));
}

static void persist(const aggregate *self, void *state, memory *mem, archive *a) {
    archive_i64(a, state);
    for (int i = 0; i < moments_of(self)->sums; i++)
        exact_persist(sum_of(state, i), degree_of(i), mem, a);
}

status moments_make(const char *name, int variant, const aggregate_request *request, arena *a,
                    const aggregate **out) {
    moments m = {.sums = variant & MOMENTS_CORRELATION ? CORRELATION_SUMS
                         : request->args.count > 1     ? COVARIANCE_SUMS
                                                       : VARIANCE_SUMS,
                 .sample = variant & MOMENTS_SAMPLE,
                 .root = variant & MOMENTS_ROOT};
    m.base = (aggregate){.name = name,
                         .type = TYPE_REAL,
                         .size = offset_of(m.sums),
                         .run = m.sums == VARIANCE_SUMS ? variance_run : pair_run,
                         .combine = combine,
                         .release = release,
                         .persist = persist};
    m.real[0] = request->args.types[0] == TYPE_REAL;
    m.real[1] = m.sums != VARIANCE_SUMS && request->args.types[1] == TYPE_REAL;
    return aggregate_copy(&m, sizeof m, a, out);
}
