/* moments.c: variances, regressions and higher moments, from a count and exact sums of products.
 *
 * The textbook n * sum(xy) - sum(x) * sum(y) is useless in doubles, but here nothing is rounded
 * before it has cancelled. Welford's method would not forget a huge value that has left. */
#include "core/number/exact.h"
#include "core/script.h"
#include "relops/aggregate/makers.h"

/* A state is the count, then the first few of these sums. */
enum { X, XY, Y, XX, YY, XXX, XXXX };
enum { VARIANCE_SUMS = XY + 1, COVARIANCE_SUMS = Y + 1, CORRELATION_SUMS = YY + 1 };

typedef struct {
    aggregate base;
    int variant, sums;
    bool sample, root;
    bool real[2]; /* Of each argument: else it is an integer. */
} moments;

static const moments *moments_of(const aggregate *self) {
    return (const moments *)self;
}

static inline int degree_of(int sum) {
    return sum == X || sum == Y ? 1 : sum >= XXX ? 3 + sum - XXX : 2;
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
    return exact_add(sum_of(state, sum), degree_of(sum), (exact_factor[]){a, b, b, b}, removing,
                     c->mem);
}

ALWAYS_INLINE status single_change(const script_context *c, void *state, uint32_t row,
                                   bool removing) {
    exact_factor x = exact_cell(c->x, moments_of(c->self)->real[0], row);
    *(int64_t *)state += 1 - 2 * removing;
    TRY(add_product(c, state, X, x, x, removing));
    return add_product(c, state, XY, x, x, removing);
}

static status shape_change(const script_context *c, void *state, uint32_t row, bool removing) {
    exact_factor x = exact_cell(c->x, moments_of(c->self)->real[0], row);
    TRY(single_change(c, state, row, removing));
    TRY(add_product(c, state, XXX, x, x, removing));
    return moments_of(c->self)->sums > XXXX ? add_product(c, state, XXXX, x, x, removing) : OK;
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

static scaled_real times(scaled_real a, scaled_real b) {
    return (scaled_real){a.fraction * b.fraction, a.exponent + b.exponent};
}

/* 0 / 0 is NaN, which gives NULL. */
static double quotient(scaled_real a, scaled_real b) {
    return scaled_value((scaled_real){a.fraction / b.fraction, a.exponent - b.exponent});
}

/* The numerator of the intercept, of the first argument against the second. */
static scaled_real crossing(const void *state) {
    static const int factors[2][2] = {{X, YY}, {Y, XY}};
    dyadic a, b, products[2];
    for (int i = 0; i < 2; i++) {
        if (!exact_read(sum_of(state, factors[i][0]), 1, &a) ||
            !exact_read(sum_of(state, factors[i][1]), 2, &b))
            return (scaled_real){NAN, 0};
        a.negative ^= i;
        dyadic_multiply(&products[i], &a, &b);
    }
    dyadic_add(&products[0], &products[1]);
    return dyadic_round(&products[0]);
}

static inline status line_lower(const script_context *c, void *state, uint32_t at) {
    int variant = moments_of(c->self)->variant;
    scaled_real yy = comoment(state, YY, Y, Y);
    if (variant == MOMENTS_INTERCEPT)
        return script_give_real(c, at, quotient(crossing(state), yy));
    scaled_real xy = comoment(state, XY, X, Y);
    if (variant == MOMENTS_SLOPE)
        return script_give_real(c, at, quotient(xy, yy));
    scaled_real xx = comoment(state, XX, X, X), both = times(xx, yy);
    double r = variant == MOMENTS_CORRELATION    ? quotient(xy, scaled_sqrt(both))
               : !xx.fraction && yy.fraction > 0 ? 1
                                                 : quotient(times(xy, xy), both);
    return script_give_real(c, at, r > 1 ? 1 : r < -1 ? -1 : r);
}

/* The sum of (n x - sum(x)) ^ k, by the binomial theorem and Horner's rule. */
static scaled_real central_sum(const void *state, int k) {
    static const int powers[] = {X, XY, XXX, XXXX};
    dyadic total, minus_sum, scale, a, b;
    int64_t count = *(const int64_t *)state;
    dyadic_set_integer(&total, count, 0);
    dyadic_set_integer(&scale, 1, 0);
    if (!exact_read(sum_of(state, X), 1, &minus_sum))
        return (scaled_real){NAN, 0};
    minus_sum.negative = !minus_sum.negative;
    for (int j = 1, choices = k; j <= k; choices = choices * (k - j) / (j + 1), j++) {
        dyadic_set_integer(&a, count, 0);
        dyadic_multiply(&b, &scale, &a);
        dyadic_set_integer(&scale, 0, 0);
        dyadic_add(&scale, &b);
        dyadic_set_integer(&a, choices, 0);
        dyadic_multiply(&b, &scale, &a);
        if (!exact_read(sum_of(state, powers[j - 1]), j, &a))
            return (scaled_real){NAN, 0};
        dyadic carried;
        dyadic_multiply(&carried, &total, &minus_sum);
        dyadic_multiply(&total, &a, &b);
        dyadic_add(&total, &carried);
    }
    return dyadic_round(&total);
}

/* Both are corrected for the bias of a sample. */
static status shape_lower(const script_context *c, void *state, uint32_t at) {
    int k = degree_of(moments_of(c->self)->sums - 1);
    double n = (double)*(int64_t *)state;
    if (n < k)
        return script_give_null(c, at);
    scaled_real spread = comoment(state, XY, X, X);
    scaled_real norm = times(spread, k == 3 ? scaled_sqrt(spread) : spread);
    double ratio = quotient(central_sum(state, k), norm) / n;
    return script_give_real(c, at,
                            k == 3
                                ? ratio * sqrt(n * (n - 1)) / (n - 2)
                                : (n - 1) * ((n + 1) * ratio - 3 * (n - 1)) / ((n - 2) * (n - 3)));
}

static status shape_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, shape_change, shape_lower);
}

static status variance_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, single_change, spread_lower);
}

static status pair_run(const aggregate *self, aggregate_run *run) {
    bool covariance = moments_of(self)->sums == COVARIANCE_SUMS;
    return covariance ? script_run(self, run, 2, pair_change, spread_lower)
                      : script_run(self, run, 2, pair_change, line_lower);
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
    bool pair = request->args.count > 1;
    moments m = {.variant = variant,
                 .sums = variant >= MOMENTS_SKEWNESS      ? XXX + 1 + (variant == MOMENTS_KURTOSIS)
                         : variant >= MOMENTS_CORRELATION ? CORRELATION_SUMS
                         : pair                           ? COVARIANCE_SUMS
                                                          : VARIANCE_SUMS,
                 .sample = variant & MOMENTS_SAMPLE,
                 .root = variant & MOMENTS_ROOT};
    m.base = (aggregate){.name = name,
                         .type = TYPE_REAL,
                         .size = offset_of(m.sums),
                         .run = pair                      ? pair_run
                                : m.sums == VARIANCE_SUMS ? variance_run
                                                          : shape_run,
                         .combine = combine,
                         .release = release,
                         .persist = persist};
    m.real[0] = request->args.types[0] == TYPE_REAL;
    m.real[1] = pair && request->args.types[1] == TYPE_REAL;
    return aggregate_copy(&m, sizeof m, a, out);
}
