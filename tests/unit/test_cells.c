/* The vector kernel for reals prints what format_real does, whose digits are Dragonbox's. */
#include <math.h>
#include <stdlib.h>

#include "core/number/number.h"
#include "io/sinks/cells.h"
#include "tests/support/testing.h"

enum { MOST = 150 };

typedef struct {
    double reals[MOST];
    size_t count, due;
    uint64_t random;
} trial;

static uint64_t draw(trial *t) {
    t->random = t->random * 6364136223846793005 + 1442695040888963407;
    return (t->random ^ t->random >> 29) * 0x9E3779B97F4A7C15 >> 11;
}

static void check_all(trial *t) {
    cell cells[2 * MOST + 1] = {0};
    cells_of_reals((cell_column){cells, 2, t->count}, t->reals, false);
    for (size_t i = 0; i < t->count; i++) {
        char expected[NUMBER_TEXT_MAX];
        *format_real(expected, t->reals[i]) = '\0';
        cells[2 * i].bytes[cells[2 * i].length] = '\0';
        assert_string_equal(cells[2 * i].bytes, expected);
        assert_true(!cells[2 * i].after && !cells[2 * i + 1].bytes[0]);
    }
    assert_int_equal(cells[2 * t->count].length, 0);
    t->count = 0;
    t->due = draw(t) % MOST;
}

/* Columns come in every length, so that each real may fall in any lane. */
static void check(trial *t, double x) {
    t->reals[t->count++] = draw(t) & 1024 ? x : -x;
    if (t->count > t->due)
        check_all(t);
}

static void check_around(trial *t, double x, int steps) {
    for (int i = 0; i < steps; i++)
        x = nextafter(x, 0);
    for (int i = 0; i <= 2 * steps; i++) {
        check(t, x);
        x = nextafter(x, INFINITY);
    }
}

static void edges(void **state) {
    (void)state;
    trial t = {0};
    check(&t, INFINITY);
    check_around(&t, 0, 2);
    for (int power = -80; power < 80; power++)
        check_around(&t, ldexp(1, power), 40);
    for (int power = -9; power < 23; power++)
        for (int digits = 1; digits < 100; digits++)
            check_around(&t, power < 0 ? digits / pow(10, -power) : digits * pow(10, power), 20);
    check_all(&t);
}

static void random_reals(void **state) {
    (void)state;
    trial t = {0};
    const char *trials = getenv("TRIALS");
    for (long i = trials ? strtol(trials, NULL, 10) : 200000; i > 0; i--) {
        int exponent = (int)(draw(&t) % 80) - 76;
        check(&t, ldexp((double)draw(&t), exponent));
        /* Few bits make ties, and few digits make short decimals. */
        int unused = (int)(draw(&t) % 53);
        check(&t, ldexp((double)(draw(&t) >> unused << unused), exponent));
        check_around(&t, (double)(draw(&t) >> unused) / pow(10, (double)(draw(&t) % 16)), 1);
    }
    check_all(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(edges), cmocka_unit_test(random_reals)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
