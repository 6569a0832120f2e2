/* The multiset against a plain sorted array, as it grows through all its forms and shrinks. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "core/pick/multiset.h"
#include "tests/unit/aggregate_trial.h"

#include <cmocka.h>

enum { MOST = 12 * MULTISET_BLOCK };

typedef struct {
    memory mem;
    multiset set;
    uint64_t ranks[2 * MOST];
    uint32_t count;
} trial;

static void model_add(trial *t, uint64_t rank) {
    uint32_t at = t->count++;
    for (; at && t->ranks[at - 1] > rank; at--)
        t->ranks[at] = t->ranks[at - 1];
    t->ranks[at] = rank;
}

static uint64_t model_take(trial *t, uint64_t at) {
    uint64_t rank = t->ranks[at];
    memmove(t->ranks + at, t->ranks + at + 1, (--t->count - at) * sizeof rank);
    return rank;
}

static void check_all(trial *t) {
    for (uint32_t i = 0; i < t->count; i++)
        assert_int_equal(multiset_at(&t->set, i), t->ranks[i]);
}

/* Ranks are even, so that an odd one is missing. Odd seeds take the least, as a trend would. */
static void run_trial(uint64_t seed, uint64_t different) {
    static trial t;
    memory_init(&t.mem, SIZE_MAX);
    uint64_t random = seed;
    for (bool growing = true; growing || t.count; growing &= t.count < MOST) {
        uint64_t rank = 2 * trial_random(&random, different), choice = trial_random(&random, 5);
        uint64_t leaving = t.count && seed % 2 == 0 ? trial_random(&random, t.count) : 0;
        if (!t.count || choice < (growing ? 3 : 1)) {
            assert_int_equal(multiset_add(&t.set, rank, &t.mem), OK);
            model_add(&t, rank);
        } else if (choice < 4) {
            assert_true(multiset_remove(&t.set, model_take(&t, leaving)));
        } else {
            assert_int_equal(multiset_replace(&t.set, model_take(&t, leaving), rank, &t.mem), OK);
            model_add(&t, rank);
        }
        assert_false(multiset_remove(&t.set, rank + 1));
        assert_int_equal(t.set.count, t.count);
        uint32_t at = (uint32_t)trial_random(&random, t.count + 1);
        assert_true(at == t.count || multiset_at(&t.set, at) == t.ranks[at]);
        if (!trial_random(&random, 3000))
            check_all(&t);
    }
    assert_int_equal(t.mem.used, 0);
    memory_destroy(&t.mem);
}

static void agrees_with_a_sorted_array(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 16; seed++)
        run_trial(seed, (uint64_t[]){1, 5, 300, 1000000}[seed / 4]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_sorted_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
