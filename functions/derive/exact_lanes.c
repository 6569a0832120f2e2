/* exact_lanes.c: a polynomial in exact sums and doubles, with one rounding at the end.
 *
 * Any polynomial can be evaluated in dyadic numbers, at some tens of nanoseconds a product. The
 * form count * sum - sum * sum, which is what every centred second moment comes to, fits a fixed
 * number of words and is several times faster. Both give the same bits. */
#include "functions/derive/lanes.h"

static const exact_sum *sum_at(const lane_set *s, const term *sum, uint32_t row) {
    return (const exact_sum *)(s->lanes[sum->id].sums + row * EXACT_SIZE(sum_degree(sum)));
}

/* False if the value is null or infinite. */
static bool read_exactly(const lane_set *s, const term *t, uint32_t row, dyadic *out) {
    if (t->kind == TERM_SUM)
        return exact_read(sum_at(s, t, row), sum_degree(t), out);
    datum x = lanes_get(s, t, row);
    if (x.kind == KIND_NULL || (x.kind == KIND_REAL && isinf(x.f64)))
        return false;
    exact_factor f = x.kind == KIND_REAL ? exact_real(x.f64) : exact_integer(x.i64);
    dyadic_set_integer(out, f.mantissa, f.exponent);
    return true;
}

static double read_rounded(const lane_set *s, const term *t, uint32_t row) {
    if (t->kind == TERM_SUM)
        return exact_round(sum_at(s, t, row), sum_degree(t));
    datum x = lanes_get(s, t, row);
    return x.kind == KIND_NULL ? NAN : datum_to_real(&x);
}

/* For a row that has a null or an infinity. */
static double evaluate_roughly(const lane_set *s, const term *t, uint32_t row) {
    double total = 0;
    for (const monomial *m = t->monomials; m < t->monomials + t->monomial_count; m++) {
        double product = (double)m->coefficient;
        for (int i = 0; i < t->count; i++)
            product *= pow(read_rounded(s, t->args[i], row), m->power[i]);
        total += product;
    }
    return total;
}

static void add_monomials(const term *t, const dyadic *atoms, dyadic *total) {
    dyadic products[2];
    dyadic_set_integer(total, 0, 0);
    for (const monomial *m = t->monomials; m < t->monomials + t->monomial_count; m++) {
        int last = 0;
        dyadic_set_integer(&products[0], m->coefficient, 0);
        for (int i = 0; i < t->count; i++)
            for (int power = 0; power < m->power[i]; power++, last = !last)
                dyadic_multiply(&products[!last], &products[last], &atoms[i]);
        dyadic_add(total, &products[last]);
    }
}

static bool to_integer(const dyadic *total, datum *out) {
    uint64_t size = total->length ? total->limbs[0] : 0;
    if (total->length > 1 || (total->length && total->low) ||
        size > (uint64_t)INT64_MAX + total->negative)
        return false;
    *out = datum_int((int64_t)(total->negative ? 0 - size : size));
    return true;
}

static status evaluate_any(const lane_set *s, const term *t, double *reals, datum *boxed) {
    dyadic *atoms = ARENA_ARRAY(s->arena, dyadic, t->count), total;
    if (!atoms)
        return ERR_MEMORY;
    for (uint32_t row = 0; row < s->rows; row++) {
        bool finite = true;
        for (int i = 0; i < t->count && finite; i++)
            finite = read_exactly(s, t->args[i], row, &atoms[i]);
        if (finite)
            add_monomials(t, atoms, &total);
        if (reals) {
            reals[row] = finite ? scaled_value(dyadic_round(&total)) : evaluate_roughly(s, t, row);
            continue;
        }
        boxed[row] = (datum){0};
        if (finite && !to_integer(&total, &boxed[row]))
            TRY(lanes_note_overflow(s, t, row, &s->def->name_at));
    }
    return OK;
}

/* sign * (count * xy - x * y) */
typedef struct {
    const term *count, *xy, *x, *y;
    double sign;
} comoment;

static int degree_or_zero(const term *t) {
    return t->kind == TERM_SUM ? sum_degree(t) : 0;
}

/* False unless `m` is a product of two atoms; the one of lower degree comes first. */
static bool find_pair(const term *t, const monomial *m, const term **pair) {
    int found = 0;
    for (int i = 0; i < t->count; i++)
        for (int power = 0; power < m->power[i]; power++, found++)
            pair[found % 2] = t->args[i];
    if (found == 2 && degree_or_zero(pair[0]) > degree_or_zero(pair[1])) {
        const term *higher = pair[0];
        pair[0] = pair[1];
        pair[1] = higher;
    }
    return found == 2;
}

static bool find_comoment(const term *t, comoment *c) {
    for (int i = 0; i < 2 && t->monomial_count == 2; i++) {
        const monomial *first = &t->monomials[i], *second = &t->monomials[!i];
        const term *a[2], *b[2];
        if (magnitude_of(first->coefficient) != 1 || second->coefficient != -first->coefficient ||
            !find_pair(t, first, a) || !find_pair(t, second, b))
            return false;
        *c = (comoment){a[0], a[1], b[0], b[1], (double)first->coefficient};
        if (c->count->kind == TERM_COUNT && degree_or_zero(c->xy) == 2 &&
            degree_or_zero(c->x) == 1 && degree_or_zero(c->y) == 1)
            return true;
    }
    return false;
}

status lanes_evaluate_exactly(const lane_set *s, const term *t, double *reals, datum *boxed) {
    comoment c;
    if (!reals || !find_comoment(t, &c))
        return evaluate_any(s, t, reals, boxed);
    const double *counts = s->lanes[c.count->id].reals;
    const char *xy = s->lanes[c.xy->id].sums, *x = s->lanes[c.x->id].sums;
    const char *y = s->lanes[c.y->id].sums;
    for (uint32_t row = 0, rows = s->rows; row < rows; row++) {
        scaled_real r =
            exact_comoment((int64_t)counts[row], (const exact_sum *)(xy + row * EXACT_SIZE(2)),
                           (const exact_sum *)(x + row * EXACT_SIZE(1)),
                           (const exact_sum *)(y + row * EXACT_SIZE(1)));
        reals[row] =
            r.fraction == r.fraction ? c.sign * scaled_value(r) : evaluate_roughly(s, t, row);
    }
    return OK;
}
