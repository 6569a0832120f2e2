/* cql.h: standing queries, what is pushed to them, and their saved state. */
#include <string.h>

#include "core/arrow.h"
#include "tests/support/host.h"

#define STREAM "create stream s (ts integer, v integer);"
#define TOTALS "select sum(v) as total from s [range 10 slide 10]"

static cql_value integer(int64_t x) {
    return (cql_value){.type = CQL_INTEGER, .integer = x};
}

static void push(host *h, const char *lines) {
    assert_ok(h, cql_push_csv(h->db, "s", lines, strlen(lines)));
}

static void open_with(host *h, const char *script) {
    host_open(h, "");
    assert_ok(h, host_register(h, script));
}

static void results_come_before_a_push_returns(void **state) {
    (void)state;
    host h;
    open_with(&h, STREAM "istream(select sum(v) as total from s [rows 2])");
    assert_ok(&h, cql_push(h.db, "s", (cql_value[]){integer(1), integer(5)}, 1));
    assert_printed(&h, "_time,total\n1,5\n");
    assert_ok(&h, host_execute(&h, "insert into s values (2, 6)"));
    assert_printed(&h, "2,11\n");
    push(&h, "3,");
    assert_printed(&h, "");
    push(&h, "7\n");
    assert_printed(&h, "3,13\n");
    host_close(&h);
}

static void a_second_push_at_one_time_is_a_second_step(void **state) {
    (void)state;
    host h;
    open_with(&h, STREAM "rstream(select v from s [now])");
    push(&h, "ts,v\n1,5\n");
    push(&h, "1,6\n");
    assert_printed(&h, "_time,v\n1,5\n1,6\n");
    host_close(&h);
}

static void time_and_the_end_close_windows(void **state) {
    (void)state;
    host h;
    open_with(&h, STREAM TOTALS);
    push(&h, "1,5\n9,6\n");
    assert_printed(&h, "_time,total\n");
    assert_ok(&h, cql_advance(h.db, "s", integer(11)));
    assert_printed(&h, "10,11\n");
    assert_refused(&h, cql_advance(h.db, "s", (cql_value){.type = CQL_NULL}), CQL_ERR_USAGE,
                   "time");
    push(&h, "12,1");
    assert_ok(&h, cql_end(h.db, "s"));
    assert_printed(&h, "20,1\n");
    assert_int_equal(h.ended, 1);
    assert_null(cql_query(h.db, 0, NULL));
    host_close(&h);
}

static void a_value_that_does_not_fit_adds_no_row(void **state) {
    (void)state;
    host h;
    cql_value rows[] = {integer(1), integer(5), integer(2), {.type = CQL_REAL, .real = 0.5}};
    open_with(&h, STREAM "select v from s");
    assert_refused(&h, cql_push(h.db, "s", rows, 2), CQL_ERR_DATA, "cannot hold \"0.5\"");
    assert_refused(&h, cql_push(h.db, "t", rows, 1), CQL_ERR_USAGE, "no stream or table \"t\"");
    push(&h, "3,7\n");
    assert_printed(&h, "v\n7\n");
    host_close(&h);
}

static void rows_wait_for_a_query(void **state) {
    (void)state;
    host h;
    open_with(&h, STREAM);
    push(&h, "1,5\n2,");
    assert_ok(&h, host_register(&h, "select v from s"));
    push(&h, "6\n");
    assert_printed(&h, "v\n5\n6\n");
    host_close(&h);
}

static void queries_stop_and_fail_alone(void **state) {
    (void)state;
    host h;
    int number = 0;
    host_open(&h, "format=rows");
    assert_ok(&h, host_register(&h, STREAM TOTALS "; select v * 4611686018427387904 from s;"
                                                  "select v from s"));
    assert_refused(&h, cql_push_csv(h.db, "s", "1,2\n", 4), CQL_ERR_DATA, "overflow");
    assert_printed(&h, ",2\n");
    assert_string_equal(cql_query(h.db, 1, &number), "select v from s");
    assert_int_equal(number, 3);
    assert_int_equal(cql_count(h.db, 3)->rows, 1);
    assert_ok(&h, cql_stop(h.db, 1));
    assert_printed(&h, "10,2\n");
    assert_refused(&h, cql_stop(h.db, 1), CQL_ERR_USAGE, "no standing query 1");
    push(&h, "2,3\n");
    assert_printed(&h, ",3\n");
    host_close(&h);
}

static void pump_until(host *h, const char *expected) {
    for (int turn = 0; turn < 2000 && strcmp(h->out.data, expected) != 0; turn++)
        assert_ok(h, cql_pump(h->db, -1, 10));
    assert_printed(h, expected);
}

static void pumping_follows_a_file(void **state) {
    (void)state;
    host h;
    file_write("log.csv", "v\n1\n");
    host_open(&h, "follow");
    assert_ok(&h, host_register(&h, "select v from log"));
    pump_until(&h, "v\n1\n");
    file_append("log.csv", "2\n");
    pump_until(&h, "2\n");
    file_append("log.csv", "3\n");
    assert_ok(&h, cql_pump(h.db, -1, CQL_UNTIL_IDLE));
    assert_printed(&h, "3\n");
    assert_ok(&h, cql_stop(h.db, 0));
    assert_int_equal(h.ended, 1);
    host_close(&h);
}

static void polling_a_live_stream_does_not_wait(void **state) {
    (void)state;
    host h;
    struct ArrowArrayStream rows;
    struct ArrowArray table;
    file_write("log.csv", "v\n1\n");
    host_open(&h, "follow");
    assert_ok(&h, cql_query_arrow(h.db, "select v from log where v > 1", NULL, &rows));
    assert_true(cql_arrow_is_live(&rows));
    assert_false(cql_arrow_poll(&rows, 10));
    file_append("log.csv", "2\n");
    assert_true(cql_arrow_poll(&rows, 100000));
    assert_int_equal(rows.get_next(&rows, &table), 0);
    assert_int_equal(table.length, 1);
    ARROW_RELEASE(&table);
    ARROW_RELEASE(&rows);
    host_close(&h);
}

/* TOTALS, after one row and half of another. */
static buffer saved_totals(void) {
    host h;
    const void *bytes = NULL;
    size_t size = 0;
    buffer saved = text_new();
    open_with(&h, STREAM TOTALS);
    push(&h, "1,5\n2,1");
    assert_ok(&h, cql_save(h.db, &bytes, &size));
    buffer_append(&saved, bytes, size);
    assert_refused(&h, cql_restore(h.db, saved.data, size), CQL_ERR_USAGE, "no query is standing");
    host_close(&h);
    return saved;
}

static void a_restored_query_goes_on(void **state) {
    (void)state;
    host h;
    buffer saved = saved_totals();
    host_open(&h, "threads=4 incremental=off share=off");
    assert_ok(&h, cql_restore(h.db, saved.data, saved.length));
    assert_ok(&h, host_register(&h, STREAM));
    assert_refused(&h, host_register(&h, "select v from s"), CQL_ERR_DATA, "different statements");
    assert_ok(&h, host_register(&h, TOTALS));
    push(&h, "0\n");
    assert_ok(&h, cql_end(h.db, "s"));
    assert_printed(&h, "_time,total\n10,15\n");
    host_close(&h);
    buffer_free(&saved);
}

static void a_constant_is_not_added_again_on_restoring(void **state) {
    (void)state;
    static const char script[] = STREAM "istream(select v + c as n from s, (select 10 as c))";
    host first, second;
    const void *bytes = NULL;
    size_t size = 0;
    open_with(&first, script);
    assert_ok(&first, cql_save(first.db, &bytes, &size));
    host_open(&second, "");
    assert_ok(&second, cql_restore(second.db, bytes, size));
    assert_ok(&second, host_register(&second, script));
    push(&second, "1,5\n");
    assert_printed(&second, "_time,n\n1,15\n");
    host_close(&first);
    host_close(&second);
}

static void damaged_state_is_refused(void **state) {
    (void)state;
    host h;
    buffer saved = saved_totals();
    host_open(&h, "");
    for (size_t at = 0; at < saved.length; at++) {
        assert_refused(&h, cql_restore(h.db, saved.data, at), CQL_ERR_DATA, "damaged");
        saved.data[at] ^= 1;
        assert_refused(&h, cql_restore(h.db, saved.data, saved.length), CQL_ERR_DATA, "damaged");
        saved.data[at] ^= 1;
    }
    host_close(&h);
    buffer_free(&saved);
}

/* Columns that need no conversion pass as they are, unless one row has no time. */
static void a_bad_row_changes_none_that_is_pushed_with_it(void **state) {
    (void)state;
    const cql_value none = {.type = CQL_NULL};
    const cql_value rows[] = {{CQL_TIMESTAMP, .integer = 1},
                              {CQL_TEXT, .text = "a text that is not inlin\xc3\xa9", .length = 26},
                              {CQL_REAL, .real = 0.5},
                              {CQL_TIMESTAMP, .integer = 2000000},
                              none,
                              none,
                              none,
                              {CQL_TEXT, .text = "timeless", .length = 8},
                              integer(1)};
    for (size_t count = 2; count <= 3; count++) {
        host h;
        open_with(&h, "create stream s (ts timestamp, k text, v real); istream(select * from s)");
        assert_ok(&h, cql_push(h.db, "s", rows, count));
        assert_ok(
            &h, cql_push(h.db, "s",
                         (cql_value[]){rows[3], {CQL_TEXT, .text = "\xe9", .length = 1}, none}, 1));
        assert_printed(&h, "_time,ts,k,v\n"
                           "1970-01-01T00:00:00.000001,1970-01-01T00:00:00.000001,"
                           "a text that is not inlin\xc3\xa9,0.5\n"
                           "1970-01-01T00:00:02,1970-01-01T00:00:02,,\n"
                           "1970-01-01T00:00:02,1970-01-01T00:00:02,\xc3\xa9,\n");
        assert_int_equal(cql_count(h.db, 1)->rejected, count - 2);
        host_close(&h);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_come_before_a_push_returns),
        cmocka_unit_test(a_second_push_at_one_time_is_a_second_step),
        cmocka_unit_test(time_and_the_end_close_windows),
        cmocka_unit_test(a_value_that_does_not_fit_adds_no_row),
        cmocka_unit_test(a_bad_row_changes_none_that_is_pushed_with_it),
        cmocka_unit_test(rows_wait_for_a_query),
        cmocka_unit_test(queries_stop_and_fail_alone),
        SCRATCH_TEST(pumping_follows_a_file),
        SCRATCH_TEST(polling_a_live_stream_does_not_wait),
        cmocka_unit_test(a_restored_query_goes_on),
        cmocka_unit_test(a_constant_is_not_added_again_on_restoring),
        cmocka_unit_test(damaged_state_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
