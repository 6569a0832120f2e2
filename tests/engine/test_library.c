/* cql.h: options, errors, events, the catalog, and scripts that run to their end. */
#include <signal.h>
#include <string.h>

#include "tests/support/host.h"

static const char TRADES[] = "ts,ticker,shares\n1,FNM,100\n2,IBM,20\n3,FNM,3\n";

static void a_bad_option_is_refused_and_changes_nothing(void **state) {
    (void)state;
    host h;
    host_open(&h, "format=tsv");
    assert_refused(&h, cql_set(h.db, "formt", "csv"), CQL_ERR_USAGE, "Did you mean \"format\"?");
    assert_refused(&h, cql_set(h.db, "format", "xml"), CQL_ERR_USAGE, "not \"xml\"");
    assert_refused(&h, cql_set(h.db, "threads", "0"), CQL_ERR_USAGE, "at least 1");
    assert_refused(&h, cql_set(h.db, "set", "fusion"), CQL_ERR_USAGE, "KEY=VALUE");
    assert_refused(&h, cql_set(h.db, "lateness", "soon"), CQL_ERR_USAGE, "soon");
    assert_int_equal(cql_exit_status(h.db, CQL_ERR_USAGE), 2);
    assert_ok(&h, host_execute(&h, "select 1 as a, 2 as b"));
    assert_printed(&h, "a\tb\n1\t2\n");
    host_close(&h);
    cql_close(NULL);
}

static void an_error_has_a_place_and_leaves_the_handle_usable(void **state) {
    (void)state;
    host h;
    host_open(&h, "");
    cql_status outcome = cql_execute(h.db, "select 1;\nselect nope", "job.cql", NULL, NULL);
    assert_refused(&h, outcome, CQL_ERR_QUERY, "job.cql:2:8: ");
    assert_contains(cql_error(h.db), "select nope\n");
    assert_int_equal(cql_exit_status(h.db, outcome), 1);
    assert_ok(&h, host_execute(&h, "select 1 as a"));
    assert_printed(&h, "a\n1\n");
    host_close(&h);
}

static int check_typed_row(void *context, cql_event event, const cql_result *result) {
    static const char *const printed[] = {"true", "7", "0.5", "1970-01-01T00:00:02", "x", ""};
    static const cql_type types[] = {CQL_BOOLEAN,   CQL_INTEGER, CQL_REAL,
                                     CQL_TIMESTAMP, CQL_TEXT,    CQL_NULL};
    if (event != CQL_ROW)
        return 0;
    ++*(int *)context;
    assert_int_equal(cql_result_shape(result)->kind, CQL_FINAL);
    assert_string_equal(cql_result_column(result, 1)->name, "seven");
    assert_null(cql_result_column(result, 6));
    for (int c = 0; c < 6; c++) {
        cql_value text = cql_row_text(result, c);
        assert_int_equal(cql_row_value(result, c).type, types[c]);
        assert_int_equal(text.length, strlen(printed[c]));
        assert_memory_equal(text.text, printed[c], text.length);
    }
    assert_int_equal(cql_row_value(result, 3).integer, 2000000);
    assert_true(cql_row_value(result, 3).real == 2);
    return 0;
}

static void rows_have_types_and_printed_forms(void **state) {
    (void)state;
    host h;
    int rows = 0;
    host_open(&h, "format=rows");
    assert_ok(&h, cql_execute(h.db, "select true, 7 as seven, 0.5, to_timestamp(2), 'x', null",
                              NULL, check_typed_row, &rows));
    assert_int_equal(rows, 1);
    host_close(&h);
}

static int stop_at_a_row(void *context, cql_event event, const cql_result *result) {
    host_event(context, event, result);
    return event == CQL_ROW;
}

static void a_callback_can_stop_the_script(void **state) {
    (void)state;
    host h;
    host_open(&h, "format=rows");
    file_write("trades.csv", TRADES);
    assert_int_equal(
        cql_execute(h.db, "select ticker from trades; select 1", NULL, stop_at_a_row, &h),
        CQL_STOPPED);
    assert_string_equal(cql_error(h.db), "");
    assert_printed(&h, ",'FNM'\n");
    assert_int_equal(h.begun, 1);
    assert_int_equal(h.ended, 1);
    host_close(&h);
}

static int finish_when_idle(void *context, cql_event event, const cql_result *result) {
    host *h = context;
    if (event == CQL_IDLE && cql_count(h->db, 0)->rows == 3)
        cql_interrupt(h->db, CQL_FINISH);
    return host_event(h, event, result);
}

static void an_interrupt_ends_input_or_abandons_one_call(void **state) {
    (void)state;
    host h;
    host_open(&h, "follow emit=final");
    file_write("trades.csv", TRADES);
    assert_ok(&h,
              cql_execute(h.db, "select sum(shares) n from trades", NULL, finish_when_idle, &h));
    assert_printed(&h, "n\n123\n");
    cql_interrupt(h.db, CQL_ABANDON);
    assert_int_equal(host_execute(&h, "select 1 a"), CQL_STOPPED);
    assert_ok(&h, host_execute(&h, "select 2 b"));
    assert_printed(&h, "b\n2\n");
    host_close(&h);
}

static void the_queries_of_a_script_share_one_pass(void **state) {
    (void)state;
    host h;
    host_open(&h, "stats");
    file_write("trades.csv", TRADES);
    assert_ok(&h,
              host_execute(&h, "select count(*) n from trades; select max(ticker) t from trades;"
                               "copy (select shares from trades) to 'shares.csv'"));
    assert_printed(&h, "n\n3\n\nt\nIBM\n");
    assert_file_holds("shares.csv", "shares\n100\n20\n3\n");
    assert_int_equal(cql_count(h.db, 0)->bytes, strlen(TRADES));
    assert_contains(h.notices.data, "read 3 rows");
    assert_contains(h.notices.data, "wrote 5 rows");
    host_close(&h);
}

static void only_one_live_query_may_print(void **state) {
    (void)state;
    host h;
    host_open(&h, "follow");
    file_write("trades.csv", TRADES);
    assert_refused(&h, host_execute(&h, "select ticker from trades; select shares from trades"),
                   CQL_ERR_QUERY, "only one query over live input");
    host_close(&h);
}

static void rejected_rows_are_counted_and_kept(void **state) {
    (void)state;
    host h;
    host_open(&h, "rejects=bad.txt");
    file_write("t.csv", "a\n1\nx\n2\n");
    assert_int_equal(cql_exit_status(h.db, CQL_OK), 0);
    assert_ok(&h, host_execute(&h, "select sum(a) s from t"));
    assert_printed(&h, "s\n3\n");
    assert_contains(h.notices.data, "t.csv:3");
    assert_int_equal(cql_count(h.db, 0)->rejected, 1);
    assert_int_equal(cql_exit_status(h.db, CQL_OK), 3);
    assert_file_holds("bad.txt", "x\n");
    host_close(&h);
}

static void the_memory_limit_names_itself(void **state) {
    (void)state;
    host h;
    buffer rows = text_new();
    buffer_puts(&rows, "k\n");
    for (int i = 0; i < 300000; i++)
        buffer_printf(&rows, "a rather long key %d\n", i);
    file_write("t.csv", rows.data);
    buffer_free(&rows);
    host_open(&h, "memory=8M");
    assert_refused(&h, host_execute(&h, "select k, count(*) from t group by k"), CQL_ERR_MEMORY,
                   "--memory");
    text_clear(&h.out);
    assert_ok(&h, host_execute(&h, "select count(*) n from t"));
    assert_printed(&h, "n\n300000\n");
    host_close(&h);
}

static void every_explain_gives_text(void **state) {
    (void)state;
    static const char *const forms[][2] = {
        {"", "S2R"}, {"brooklet", "<-"}, {"dot", "digraph"}, {"analyze", "rows"}};
    host h;
    host_open(&h, "");
    file_write("trades.csv", TRADES);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        buffer script = text_new();
        buffer_printf(&script, "explain %s select max(shares) from trades [rows 2]", forms[i][0]);
        assert_ok(&h, host_execute(&h, script.data));
        assert_int_equal(h.shape.kind, CQL_PLAN);
        assert_contains(h.out.data, forms[i][1]);
        text_clear(&h.out);
        buffer_free(&script);
    }
    host_close(&h);
}

static void names_are_listed_and_described(void **state) {
    (void)state;
    host h;
    const char *kind = NULL;
    host_open(&h, "");
    file_write("day.1.txt", "ts,note\n2010-01-21T09:30:00,x\n");
    assert_ok(&h, cql_bind(h.db, "day", "day.1.txt"));
    assert_ok(&h, host_execute(&h, "create view v (n) as select count(*) from day"));
    assert_string_equal(cql_name(h.db, 0, &kind), "day");
    assert_string_equal(kind, "input");
    assert_string_equal(cql_name(h.db, 1, &kind), "v");
    assert_string_equal(kind, "view");
    assert_null(cql_name(h.db, 2, NULL));
    assert_ok(&h, cql_describe(h.db, "day", host_event, &h));
    assert_printed(&h, ",'ts','timestamp','time, detected'\n,'note','text','detected'\n");
    assert_ok(&h, cql_describe(h.db, "v", host_event, &h));
    assert_printed(&h, ",'n','integer',null\n");
    assert_refused(&h, cql_describe(h.db, "dya", host_event, &h), CQL_ERR_QUERY, "\"dya\"");
    host_close(&h);
}

static void a_statement_is_complete_at_its_semicolon(void **state) {
    (void)state;
    assert_true(cql_complete("select 1; -- done"));
    assert_true(cql_complete(" /* nothing */ "));
    assert_false(cql_complete("select ';"));
    assert_false(cql_complete("select 1"));
}

static void a_command_that_stops_reading_raises_no_signal_in_the_host(void **state) {
    (void)state;
    host h;
    host_open(&h, "");
    buffer rows = text_new();
    for (int i = 0; i < 30000; i++)
        buffer_puts(&rows, i ? "123456789\n" : "v\n");
    file_write("n.csv", rows.data);
    buffer_free(&rows);
    assert_ptr_not_equal(signal(SIGPIPE, SIG_DFL), SIG_ERR);
    assert_refused(&h, host_execute(&h, "copy (select v from n) to program 'exit 3'"), CQL_ERR_IO,
                   "status 3");
    assert_ptr_equal(signal(SIGPIPE, SIG_DFL), SIG_DFL);
    host_close(&h);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_option_is_refused_and_changes_nothing),
        cmocka_unit_test(an_error_has_a_place_and_leaves_the_handle_usable),
        cmocka_unit_test(rows_have_types_and_printed_forms),
        SCRATCH_TEST(a_callback_can_stop_the_script),
        SCRATCH_TEST(an_interrupt_ends_input_or_abandons_one_call),
        SCRATCH_TEST(the_queries_of_a_script_share_one_pass),
        SCRATCH_TEST(only_one_live_query_may_print),
        SCRATCH_TEST(rejected_rows_are_counted_and_kept),
        SCRATCH_TEST(the_memory_limit_names_itself),
        SCRATCH_TEST(every_explain_gives_text),
        SCRATCH_TEST(a_command_that_stops_reading_raises_no_signal_in_the_host),
        SCRATCH_TEST(names_are_listed_and_described),
        cmocka_unit_test(a_statement_is_complete_at_its_semicolon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
