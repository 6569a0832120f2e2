/* What a release's cql_save gave is restored, and goes on as that release did. */
#include "tests/support/host.h"

#define RECORDING "tests/engine/fixtures/format-1.library/"

static void goes_on_with(const char *options) {
    buffer script = file_read(RECORDING "script.cql");
    buffer saved = file_read(RECORDING "saved");
    buffer rest = file_read(RECORDING "rest.csv");
    buffer expected = file_read(RECORDING "rest.out");
    host h;
    host_open(&h, options);
    assert_ok(&h, cql_restore(h.db, saved.data, saved.length));
    assert_ok(&h, host_register(&h, script.data));
    text_clear(&h.out); /* The headers. */
    assert_ok(&h, cql_push_csv(h.db, "s", rest.data, rest.length));
    assert_ok(&h, cql_end(h.db, "s"));
    text_sort_lines(&h.out, 1);
    text_sort_lines(&expected, 1);
    assert_printed(&h, expected.data);
    host_close(&h);
    buffer_free(&script);
    buffer_free(&saved);
    buffer_free(&rest);
    buffer_free(&expected);
}

static void with_one_thread(void **state) {
    (void)state;
    goes_on_with("threads=1");
}

static void with_eight_threads(void **state) {
    (void)state;
    goes_on_with("threads=8");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_one_thread),
        cmocka_unit_test(with_eight_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
