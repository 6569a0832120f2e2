/* The fixed-point paths of exact sums against plain arithmetic on dyadic numbers. */
#include <setjmp.h>
#include <stdarg.h>

#include "core/number/exact.h"
#include "tests/unit/aggregate_trial.h"

#include <cmocka.h>

enum { TERMS = 40, SEEDS = 400 };

typedef struct {
    uint64_t words[EXACT_SIZE(EXACT_MAX_DEGREE) / sizeof(uint64_t)];
} room;

static exact_sum *sum_in(room *r) {
    return (exact_sum *)r->words;
}

/* Exponents lie within `spread` of `centre`. */
static exact_factor random_factor(uint64_t *random, int centre, int spread) {
    double x = (double)trial_random(random, 1ULL << 53) - 0x1p51;
    if (!trial_random(random, 50))
        return exact_integer(trial_random(random, 2) ? INT64_MIN : 0);
    return exact_real(ldexp(x, centre - 53 + (int)trial_random(random, 2 * spread + 1) - spread));
}

static void add_plainly(dyadic *total, int degree, const exact_factor *factors) {
    dyadic product, before, factor;
    dyadic_set_integer(&product, 1, 0);
    for (int f = 0; f < degree; f++) {
        before = product;
        dyadic_set_integer(&factor, factors[f].mantissa, factors[f].exponent);
        dyadic_multiply(&product, &before, &factor);
    }
    dyadic_add(total, &product);
}

static void expect_equal(const exact_sum *sum, int degree, const dyadic *wanted) {
    dyadic difference;
    assert_true(exact_read(sum, degree, &difference));
    difference.negative = !difference.negative;
    dyadic_add(&difference, wanted);
    assert_int_equal(difference.length, 0);
    assert_true(exact_round(sum, degree) == scaled_value(dyadic_round(wanted)));
}

static void sums_of_every_degree(void **state) {
    static const int centres[] = {0, 0, 25, -1040, 900}, spreads[] = {0, 8, 30, 100};
    memory *mem = *state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t random = seed;
        int degree = 1 + (int)(seed % EXACT_MAX_DEGREE);
        int centre = centres[trial_random(&random, COUNT_OF(centres))];
        int spread = spreads[trial_random(&random, COUNT_OF(spreads))];
        exact_factor terms[TERMS][EXACT_MAX_DEGREE];
        room halves[2] = {0};
        dyadic wanted = {0};
        for (int i = 0; i < TERMS; i++) {
            for (int f = 0; f < degree; f++)
                terms[i][f] = random_factor(&random, centre, spread);
            assert_int_equal(
                exact_add(sum_in(&halves[i >= TERMS / 2]), degree, terms[i], false, mem), OK);
            add_plainly(&wanted, degree, terms[i]);
            if (i < TERMS / 2)
                expect_equal(sum_in(&halves[0]), degree, &wanted);
        }
        assert_int_equal(exact_merge(sum_in(&halves[0]), sum_in(&halves[1]), degree, mem), OK);
        exact_release(sum_in(&halves[1]), degree);
        expect_equal(sum_in(&halves[0]), degree, &wanted);
        for (int i = 0; i < TERMS; i++)
            assert_int_equal(exact_add(sum_in(&halves[0]), degree, terms[i], true, mem), OK);
        expect_equal(sum_in(&halves[0]), degree, &(dyadic){0});
        assert_int_equal(mem->used, 0);
    }
}

static void comoment_cancels_exactly(void **state) {
    memory *mem = *state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t random = seed;
        int centre = (int)trial_random(&random, 70) - 25, spread = (int)trial_random(&random, 12);
        int count = 1 + (int)trial_random(&random, 12);
        exact_factor pairs[12][2];
        room x = {0}, y = {0}, xy = {0};
        dyadic wanted = {0};
        for (int i = 0; i < count; i++) {
            pairs[i][0] = random_factor(&random, centre, spread);
            pairs[i][1] = random_factor(&random, centre, spread);
            assert_int_equal(exact_add(sum_in(&x), 1, &pairs[i][0], false, mem), OK);
            assert_int_equal(exact_add(sum_in(&y), 1, &pairs[i][1], false, mem), OK);
            assert_int_equal(exact_add(sum_in(&xy), 2, pairs[i], false, mem), OK);
        }
        for (int i = 0; i < count; i++) {
            for (int j = 0; j < count; j++) {
                add_plainly(&wanted, 2, pairs[i]);
                add_plainly(&wanted, 3, (exact_factor[]){pairs[i][0], pairs[j][1], {-1, 0}});
            }
        }
        assert_true(scaled_value(exact_comoment(count, sum_in(&xy), sum_in(&x), sum_in(&y))) ==
                    scaled_value(dyadic_round(&wanted)));
        exact_release(sum_in(&x), 1);
        exact_release(sum_in(&y), 1);
        exact_release(sum_in(&xy), 2);
    }
}

static void a_full_sum_moves_its_point(void **state) {
    room r = {0};
    exact_factor x = exact_real(0x1.fffffffffffffp33);
    for (int i = 0; i < 1 << 16; i++)
        assert_int_equal(exact_add(sum_in(&r), 1, &x, false, *state), OK);
    assert_true(exact_round(sum_in(&r), 1) == 0x1.fffffffffffffp49);
    assert_int_equal(((memory *)*state)->used, 0);
}

/* These bytes are in state files, and must keep their meaning. */
static void the_saved_form_is_fixed(void **state) {
    static const char minus_two_and_a_half[] =
        "\0\0\0\1\1\2\377\377\377\377\377\377\377\377\377\1\4";
    room r = {0};
    archive a = archive_for_loading(minus_two_and_a_half, sizeof minus_two_and_a_half - 1);
    exact_persist(sum_in(&r), 1, *state, &a);
    assert_int_equal(a.status, OK);
    assert_true(exact_round(sum_in(&r), 1) == -2.5);
}

static int set_up(void **state) {
    static memory mem;
    memory_init(&mem, SIZE_MAX);
    *state = &mem;
    return 0;
}

static int tear_down(void **state) {
    memory_destroy(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_of_every_degree),
        cmocka_unit_test(comoment_cancels_exactly),
        cmocka_unit_test(a_full_sum_moves_its_point),
        cmocka_unit_test(the_saved_form_is_fixed),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
