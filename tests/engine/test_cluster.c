/* A query in parts: readers, senders and workers. test_property has the random queries. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/support/cluster.h"

enum { TRADES = 30000, QUOTES = 9000, RESTARTS = 6 };

/* Some hundreds of keys, long and short, several rows to an instant, and more than one chunk. */
static void write_market(void) {
    uint64_t random = 17;
    for (int file = 0; file < 2; file++) {
        buffer text = text_new();
        buffer_puts(&text, file ? "ts,k,ask\n" : "ts,k,price,venue\n");
        for (int i = 0, rows = file ? QUOTES : TRADES; i < rows; i++) {
            int key = random_below(&random, 300);
            buffer_printf(&text, "%d,%s%d,%d", i * 3000 / rows,
                          key % 7 ? "K" : "a rather long key ", key, random_below(&random, 50));
            buffer_printf(&text, file ? "\n" : ",%c\n", "abc"[random_below(&random, 3)]);
        }
        file_write(file ? "quotes.csv" : "trades.csv", text.data);
        buffer_free(&text);
    }
    file_write("venues.csv", "venue,fee\na,1\nb,2\n");
}

static buffer rows_of_one_machine(const char *options, const char *script) {
    host h;
    host_open(&h, options);
    assert_ok(&h, host_execute(&h, script));
    buffer rows = text_new();
    buffer_puts(&rows, strchr(h.out.data, '\n') + 1);
    host_close(&h);
    text_sort_lines(&rows, 0);
    return rows;
}

/* Every part is replaced after each of the first chunks. */
static void assert_same_rows(const char *options, const char *script, bool is_split) {
    buffer expected = rows_of_one_machine(options, script);
    cluster c;
    cluster_open(&c, options, script, 2, 0);
    for (int turn = 0; turn < RESTARTS && cluster_read(&c); turn++) {
        cluster_receive(&c, CQL_KEY_GROUPS + 9);
        cluster_restart_reader(&c);
        cluster_rescale(&c, 1 + turn * 3 % MOST_WORKERS);
    }
    cluster_finish(&c);
    text_sort_lines(&c.out, 0);
    if (strcmp(c.out.data, expected.data) != 0 || c.is_split != is_split || !expected.length)
        fail_msg("%s: %s%zu bytes for %zu", script, c.error.data, c.out.length, expected.length);
    cluster_free(&c);
    buffer_free(&expected);
}

static void split_queries_give_the_rows_of_one_machine(void **state) {
    (void)state;
    static const char *const queries[] = {
        "select k, sum(price) from trades [range 60 slide 20] group by k",
        "select k, count(*), last(price) from trades [partition by k session 40] group by k",
        "dstream(select k, count(*) from trades [partition by k session 40] group by k)",
        "dstream(select k, max(price) from trades [range 700 slide 700] group by k)",
        "select k, avg(price) over (partition by k order by ts rows 5 preceding) from trades",
        "select _time, k, lead(price) over (partition by k order by ts) from trades",
        "select t.k, price, ask from trades t asof left join quotes q on t.k = q.k and t.ts >= "
        "q.ts",
        "select t.k, price, ask from trades t asof join quotes q on t.k = q.k and t.ts < q.ts",
        "select * from trades match_recognize (partition by k order by ts measures count(*) as n,"
        "  match_number() as m pattern (a down+ up+) define down as price < prev(price),"
        "  up as price > prev(price))",
        "select lower(k) || venue as g, count(*) from trades where price > 3 group by g",
        "select k, sum(fee) from trades join venues using (venue) group by k",
        "select k, max(n) from (select k, count(*) as n from trades [range 10 slide 10] group by k)"
        "  group by k",
        "select k, max(n) from (rstream(select k, count(*) as n from trades [range 10 slide 10]"
        "  group by k)) [range 500 slide 500] group by k",
        "create table big (k text); insert into big values ('K1'), ('K2'), ('K2');"
        "select k, count(*) from trades join big using (k) group by k",
        "def fall(xs: Vec[f64]): f64 = { var least = xs[0]; for x in xs { least = x.min(least); }"
        "  xs[0] - least }"
        "select k, fall(price) from trades [range 900 slide 900] group by k",
    };
    write_market();
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        assert_same_rows("", queries[i], true);
    assert_same_rows("forget=50s emit=changes",
                     "select k, sum(price) from trades [partition by k rows 2] group by k", true);
    assert_same_rows("threads=2 lateness=unbounded", queries[0], true);
}

static void other_queries_run_as_one_instance(void **state) {
    (void)state;
    write_market();
    assert_same_rows("", "select count(*) from trades [range 100 slide 100]", false);
    assert_same_rows("", "select k from trades limit 15000", false);
    assert_same_rows("", "select k, sum(price) s from trades group by k order by s, k limit 3",
                     false);
    assert_same_rows("", "select 1", false);
}

static void a_file_out_of_order_is_sorted_where_one_machine_sorts_it(void **state) {
    (void)state;
    file_write("s.csv", "ts,k,v\n3,x,c\n1,x,a\n2,x,b\n1,y,d\n");
    static const char script[] = "select v, lead(v) over (partition by k order by ts) from s";
    cluster c;
    cluster_open(&c, "", script, 1, 0);
    cluster_finish(&c);
    text_sort_lines(&c.out, 0);
    assert_string_equal(c.out.data, "a,b\nb,c\nc,\nd,\n");
    host h;
    host_open(&h, "follow");
    assert_ok(&h, cql_restore(h.db, c.plan.data, c.plan.length));
    assert_refused(&h, cql_divide(h.db, CQL_READER, script, NULL, NULL, NULL), CQL_ERR_DATA,
                   "saved without --follow");
    host_close(&h);
    cluster_free(&c);
}

static void explain_names_the_key_or_the_obstacle(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"select k, venue, count(*) from trades group by k, venue", "trades by k, venue\n"},
        {"select k, max(n) from (select k, venue, count(*) n from trades group by k, venue) group "
         "by k",
         "trades by k\n"},
        {"select upper(k), count(*) from trades group by 1", "trades by upper(k)\n"},
        {"select ask from trades [now] join quotes [partition by k rows 1] using (k) where price = "
         "ask",
         "none, since its changes are netted, and do not show the key"},
        {"select k, sum(fee) from trades join venues using (venue) group by k",
         "trades by k; venues copied to every key group\n"},
        {"select venue, sum(fee) from trades join venues using (venue) group by venue",
         "trades by venue; venues by venue\n"},
        {"select * from trades", "none, since it keeps nothing by key; a cluster runs it as one"},
        {"select sum(price) from trades", "an aggregate takes all rows together"},
        {"select k, count(*) from trades [rows 9] group by k", "a window of rows takes all"},
        {"select k, count(*) from trades group by k order by k", "order by sorts"},
        {"select n, count(*) from (select count(*) n from trades group by k) group by n",
         "an aggregate has no key that is an input's"},
        {"select price from trades join quotes on price < ask", "a join does not equate"},
        {"rstream(select k, count(*) from trades [range 9] group by k)", "its rstream gives"},
        {"select venue, k from venues left join trades [range 9] using (venue)",
         "rows of a fixed table"},
        {"dstream(select k from (select k from trades where price > 1) [range 9 slide 9])",
         "its clock stops"},
    };
    write_market();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char script[256];
        host h;
        host_open(&h, "");
        snprintf(script, sizeof script, "explain %s", cases[i][0]);
        assert_ok(&h, host_execute(&h, script));
        assert_contains(strstr(h.out.data, "\nsplit key: "), cases[i][1]);
        host_close(&h);
    }
}

static void a_key_that_cannot_be_computed_fails_only_where_the_query_does(void **state) {
    (void)state;
    file_write("s.csv", "n\n1\n9223372036854775807\n2\n1\n");
    static const char declared[] = "create stream s (n integer) from 's.csv';";
    char script[256];
    snprintf(script, sizeof script, "%s select n * 2, count(*) from s where n < 9 group by 1",
             declared);
    assert_same_rows("", script, true);
    snprintf(script, sizeof script, "%s select n * 2, count(*) from s group by 1", declared);
    cluster c;
    cluster_open(&c, "", script, 2, 0);
    cluster_finish(&c);
    assert_contains(c.error.data, "overflow");
    cluster_free(&c);
}

static void paths_start_in_the_folder_and_are_shown_as_written(void **state) {
    (void)state;
    assert_int_equal(mkdir("far", 0700), 0);
    file_write("far/a.csv", "k,v\nx,1\nx,oops\n");
    file_write("far/b.csv", "k,v\ny,2\n");
    cluster c;
    cluster_open(&c, "folder=far", "select _file, sum(v) from '*.csv' group by 1", 1, 0);
    cluster_finish(&c);
    text_sort_lines(&c.out, 0);
    assert_string_equal(c.out.data, "a.csv,1\nb.csv,2\n");
    assert_contains(c.notices.data, "warning: a.csv:3: \"oops\"");
    cluster_free(&c);
    assert_same_rows("folder=far", "select k, sum(v) from b group by k", true);
}

static void workers_need_no_file(void **state) {
    (void)state;
    file_write("s.csv", "k,v\nx,1\nx,2\n");
    cluster c;
    cluster_open(&c, "", "select k, sum(v) from s group by k", 1, 0);
    while (cluster_read(&c)) {
    }
    assert_int_equal(remove("s.csv"), 0);
    cluster_rescale(&c, 3);
    cluster_finish(&c);
    assert_string_equal(c.out.data, "x,3\n");
    cluster_free(&c);
}

static const char PUSHED_BARS[] =
    "create stream s (ts integer, k text, v integer);"
    "select k, first(v), sum(v) from s [range 10 slide 10] group by k";

static cql_value second(int64_t number) {
    return (cql_value){CQL_TIMESTAMP, .integer = number * 1000000};
}

static void a_promise_closes_the_windows_of_a_quiet_key(void **state) {
    (void)state;
    cluster c;
    cluster_open(&c, "", PUSHED_BARS, 1, 2);
    cluster_push(&c, 1, "s", "3,quiet,2\n12,busy,1\n");
    cluster_push(&c, 0, "s", "5,quiet,4\n3,quiet,1\n");
    cluster_advance(&c, "s", second(10));
    assert_printed(&c.workers[0].host, "");
    cluster_advance(&c, "s", second(11));
    assert_printed(&c.workers[0].host, "10,quiet,1,7\n");
    int64_t reached = 0;
    assert_ok(&c.workers[0].host, cql_deliver(c.workers[0].host.db, &reached));
    assert_int_equal(reached, 11000000);
    cluster_push(&c, 0, "s", "9,quiet,8\n");
    cluster_finish(&c);
    text_sort_lines(&c.out, 0);
    assert_string_equal(c.out.data, "20,busy,1,1\n20,quiet,8,8\n");
    assert_contains(c.notices.data, "s: a row is late: 2s behind the clock");
    cluster_free(&c);
}

static void a_late_row_ends_a_strict_worker(void **state) {
    (void)state;
    cluster c;
    cluster_open(&c, "strict", PUSHED_BARS, 2, 1);
    cluster_advance(&c, "s", second(5));
    cluster_push(&c, 0, "s", "4,a,1\n");
    cluster_finish(&c);
    assert_int_equal(c.outcome, CQL_ERR_DATA);
    assert_contains(c.error.data, "late");
    cluster_free(&c);
}

static void streams_with_no_times_are_joined_as_they_arrive(void **state) {
    (void)state;
    cluster c;
    cluster_open(&c, "",
                 "create stream a (k text, x integer); create stream b (k text, y integer);"
                 "select k, x, y from a join b using (k)",
                 1, 2);
    cluster_push(&c, 0, "a", "p,1\nq,2\n");
    cluster_push(&c, 1, "b", "q,3\n");
    while (!c.workers[0].host.out.length && c.outcome == CQL_OK)
        cluster_advance(&c, "a", second(0));
    assert_printed(&c.workers[0].host, "q,2,3\n");
    cluster_finish(&c);
    cluster_free(&c);
}

static void assert_fails(const char *options, const char *script, const char *words) {
    cluster c;
    cluster_open(&c, options, script, 1, 1);
    cluster_finish(&c);
    assert_contains(c.error.data, words);
    cluster_free(&c);
}

static void scripts_that_cannot_be_divided_are_refused(void **state) {
    (void)state;
    file_write("s.csv", "k\nx\n");
    assert_fails("", "select kk from s", "1:8: ");
    assert_fails("", "select k from s; select k from s", "runs one query");
    assert_fails("", "copy (select k from s) to 'out.csv'", "no copy");
    assert_fails("", "create view v as select k from s", "there is no query");
    assert_fails("state=run.state", "select k from s", "no standing query, state");
    assert_fails("", "create stream p (k text); select k from p [rows 2]", "no time column");
}

static void wrong_parcels_and_states_are_refused(void **state) {
    (void)state;
    cluster c;
    cluster_open(&c, "", PUSHED_BARS, 2, 1);
    host *first = &c.workers[0].host, *other = &c.workers[1].host;
    const void *bytes = NULL;
    size_t size = 0;
    assert_refused(first, cql_save_group(first->db, 127, &bytes, &size), CQL_ERR_USAGE, "not open");
    assert_refused(first, cql_open_group(first->db, 0, NULL, 0), CQL_ERR_USAGE, "open already");
    assert_refused(first, cql_open_group(first->db, 128, NULL, 0), CQL_ERR_USAGE, "no key group");
    assert_refused(first, cql_save(first->db, &bytes, &size), CQL_ERR_USAGE, "by group");
    assert_refused(first, cql_push_csv(first->db, "s", "1,a,1\n", 6), CQL_ERR_USAGE, "sender");
    assert_ok(first, cql_save_group(first->db, 1, &bytes, &size));
    assert_refused(other, cql_open_group(other->db, 2, bytes, size), CQL_ERR_DATA, "key group");
    assert_refused(first, cql_receive(first->db, 0, "\2\0\0", 3), CQL_ERR_DATA, "damaged");
    assert_refused(first, cql_receive(first->db, 0, "", 0), CQL_ERR_USAGE, "no worker");
    cluster_finish(&c);
    cluster_free(&c);
}

static int note_group(void *groups, cql_event event, const cql_result *result) {
    size_t size;
    cql_bytes(result, &size);
    if (event == CQL_PARCEL && size > 64) /* It has a row. */
        buffer_printf(groups, "%d ", cql_parcel_group(result));
    return 0;
}

/* A savepoint's groups hold their keys for ever. */
static void keys_stay_in_their_groups(void **state) {
    (void)state;
    host h;
    host_open(&h, "");
    assert_ok(&h, cql_divide(h.db, CQL_SENDER,
                             "create stream s (k text, n integer, x real);"
                             "select distinct k, n, x from s",
                             NULL, note_group, &h.out));
    static const char *const lines[] = {"FNM,1,0.5\n", "a key too long to be inline,1,0.5\n",
                                        "FNM,2,0.5\n", "FNM,1,-0\n",
                                        "FNM,1,0\n",   ",,2\n"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_ok(&h, cql_push_csv(h.db, "s", lines[i], strlen(lines[i])));
        assert_ok(&h, cql_deliver(h.db, NULL));
    }
    assert_printed(&h, "83 90 94 41 41 104 ");
    host_close(&h);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(split_queries_give_the_rows_of_one_machine),
        SCRATCH_TEST(other_queries_run_as_one_instance),
        SCRATCH_TEST(a_file_out_of_order_is_sorted_where_one_machine_sorts_it),
        SCRATCH_TEST(explain_names_the_key_or_the_obstacle),
        SCRATCH_TEST(a_key_that_cannot_be_computed_fails_only_where_the_query_does),
        SCRATCH_TEST(paths_start_in_the_folder_and_are_shown_as_written),
        SCRATCH_TEST(workers_need_no_file),
        cmocka_unit_test(a_promise_closes_the_windows_of_a_quiet_key),
        cmocka_unit_test(a_late_row_ends_a_strict_worker),
        cmocka_unit_test(streams_with_no_times_are_joined_as_they_arrive),
        SCRATCH_TEST(scripts_that_cannot_be_divided_are_refused),
        cmocka_unit_test(wrong_parcels_and_states_are_refused),
        cmocka_unit_test(keys_stay_in_their_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
