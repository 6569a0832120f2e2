/* Each push ends a step, so pushing an instant's rows one by one makes many steps of it. A lookup
 * must then print what the general rstream prints, also across a save and a restore. */
#include <stdio.h>

#include "tests/support/host.h"

enum { PUSHES = 400 };

static const char *const RIGHT_SIDES[] = {
    "t [partition by k rows 1] w where n.k = w.k",
    "t [range 3] w where n.k = w.k and n.x <= w.x",
    "(select k, max(x) as x from t [range 4] group by k) w where n.k = w.k",
    "(select k, sum(x) as x from t [partition by k rows 3] group by k) w where n.k = w.k",
    "(select min(x) as x from s [rows 5]) w where n.x > w.x",
    ("t [partition by k rows 1] v, (select k, count(*) as x from s [rows 6] group by k) w"
     " where n.k = v.k and n.k = w.k and v.x < 3"),
};

static void stand(host *h, const char *right_side) {
    char script[512];
    snprintf(script, sizeof script,
             "create stream s (_time integer, k integer, x integer);"
             "create stream t (_time integer, k integer, x integer);"
             "rstream(select n.k, n.x, w.x from s [now] n, %s)",
             right_side);
    assert_ok(h, host_register(h, script));
}

static void restart(host *h, const char *right_side) {
    const void *bytes = NULL;
    size_t size = 0;
    assert_ok(h, cql_save(h->db, &bytes, &size));
    host old = *h;
    host_open(h, "format=rows");
    assert_ok(h, cql_restore(h->db, bytes, size));
    host_close(&old);
    stand(h, right_side);
}

static void compare_forms(const char *right_side) {
    host hosts[2];
    host_open(&hosts[0], "format=rows");
    host_open(&hosts[1], "format=rows incremental=off");
    stand(&hosts[0], right_side);
    stand(&hosts[1], right_side);
    uint64_t random = 1;
    size_t printed = 0;
    for (int push = 0, time = 1; push < PUSHES; push++) {
        char line[64];
        time += !random_below(&random, 6);
        int key = random_below(&random, 3);
        int size = snprintf(line, sizeof line, "%d,%d,%d\n", time, key, random_below(&random, 5));
        const char *stream = random_below(&random, 2) ? "s" : "t";
        for (host *h = hosts; h < hosts + 2; h++) {
            assert_ok(h, cql_push_csv(h->db, stream, line, (size_t)size));
            text_sort_lines(&h->out, 1);
        }
        printed += hosts[1].out.length;
        assert_printed(&hosts[0], hosts[1].out.data);
        text_clear(&hosts[1].out);
        if (!random_below(&random, 10))
            restart(&hosts[0], right_side);
    }
    assert_true(printed > PUSHES);
    host_close(&hosts[0]);
    host_close(&hosts[1]);
}

static void lookups_equal_the_general_rstream(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(RIGHT_SIDES); i++)
        compare_forms(RIGHT_SIDES[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(lookups_equal_the_general_rstream)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
