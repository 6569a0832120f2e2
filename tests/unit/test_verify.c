/* Each broken promise of a batch is noticed. */
#include <math.h>

#include "brooklet/verify.h"
#include "tests/support/testing.h"

static void assert_flaw(const batch *b, int64_t frontier, const char *words) {
    const char *flaw = batch_flaw(b, &(schema){1, (value_type[]){TYPE_REAL}}, frontier);
    assert_non_null(strstr(flaw ? flaw : "none", words));
}

static void flaws_are_named(void **state) {
    (void)state;
    vector reals = {TYPE_REAL, .f64 = (double[]){1, 2}};
    const batch sound = {2, 1, &reals, (int64_t[]){5, 7}, .progress = progress_at(7)};
    assert_flaw(&sound, 5, "none");
    assert_flaw(&sound, 6, "rows are not in time order");
    assert_flaw(&sound, 8, "frontier has gone back");
    batch b = sound;
    b.time = (int64_t[]){7, 5};
    assert_flaw(&b, 0, "rows are not in time order");
    b = sound;
    b.weight = (int8_t[]){1, 0};
    assert_flaw(&b, 0, "weight");
    b = sound;
    b.payload_data = &b;
    assert_flaw(&b, 0, "payload");
    reals.f64[1] = NAN;
    assert_flaw(&sound, 0, "NaN");
    reals.type = TYPE_INT;
    assert_flaw(&sound, 0, "type");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(flaws_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
