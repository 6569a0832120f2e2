/* test_arrow.c: Arrow streams in and out, with no Arrow library. One handle's result is another's
 * input. Python's tests try the types that cql never writes. */
#include <errno.h>
#include <string.h>

#include "core/arrow.h"
#include "tests/support/host.h"

static const char table[] =
    "create table t (ts timestamp, k text, n integer, x real, b boolean);"
    "insert into t values ('2024-03-31 00:30:00', 'a text that is not inline', 1, 0.5, true),"
    "('2024-03-31 03:30:00', null, null, null, null), ('2024-03-31 03:31:00', 'é', 3, -1, false);";
static const char all_rows[] =
    "ts,k,n,x,b\n2024-03-31T00:30:00,a text that is not inline,1,0.5,true\n"
    "2024-03-31T03:30:00,,,,\n2024-03-31T03:31:00,é,3,-1,false\n";

typedef struct {
    host from, to;
} pair;

static int set_up(void **state) {
    pair *p = *state = test_calloc(1, sizeof *p);
    host_open(&p->from, "");
    host_open(&p->to, "threads=2");
    assert_ok(&p->from, host_execute(&p->from, table));
    return 0;
}

static int tear_down(void **state) {
    pair *p = *state;
    host_close(&p->to);
    if (p->from.db)
        host_close(&p->from);
    test_free(p);
    return 0;
}

static struct ArrowArrayStream stream_of(const host *h, const char *query) {
    struct ArrowArrayStream rows;
    assert_ok(h, cql_query_arrow(h->db, query, NULL, &rows));
    return rows;
}

static void bind(pair *p, const char *query) {
    struct ArrowArrayStream rows = stream_of(&p->from, query);
    assert_ok(&p->to, cql_bind_arrow(p->to.db, "s", &rows));
    assert_null(rows.release);
}

static void every_type_comes_back(void **state) {
    pair *p = *state;
    bind(p, "select * from t");
    assert_ok(&p->to, host_execute(&p->to, "select * from s"));
    assert_printed(&p->to, all_rows);
    assert_refused(&p->to, host_execute(&p->to, "select * from s"), CQL_ERR_QUERY,
                   "already been read");
}

static void a_faulty_query_leaves_the_stream_unread(void **state) {
    pair *p = *state;
    bind(p, "select * from t");
    assert_refused(&p->to, host_execute(&p->to, "select nn from s"), CQL_ERR_QUERY, "nn");
    assert_ok(&p->to,
              host_execute(&p->to, "rstream(select count(*) as c from s [range 2 minutes])"));
    assert_printed(&p->to, "_time,c\n2024-03-31T00:30:00,1\n2024-03-31T00:32:00,0\n"
                           "2024-03-31T03:30:00,1\n2024-03-31T03:31:00,2\n");
}

static void a_time_with_no_zone_is_local(void **state) {
    pair *p = *state;
    bind(p, "select ts from t");
    host_set(&p->to, "timezone=Europe/Berlin");
    assert_ok(&p->to, host_execute(&p->to, "select max(ts) - min(ts) as seconds from s"));
    assert_printed(&p->to, "seconds\n7260\n");
}

static void a_long_result_comes_in_several_tables(void **state) {
    pair *p = *state;
    const char *many =
        "create view d as select n from t, (select 1 union all select 2 union all select 3);"
        "select a.n from d a, d b, d c, d e, d f, d g";
    bind(p, many);
    assert_ok(&p->to,
              host_execute(&p->to, "select count(*) as c, count(n) as k, sum(n) as s from s"));
    assert_printed(&p->to, "c,k,s\n531441,354294,708588\n");
}

static void rows_are_pushed_by_name(void **state) {
    pair *p = *state;
    assert_ok(&p->to,
              host_register(&p->to, "create stream s (x real, N real); select n + x as y from s"));
    struct ArrowArrayStream rows = stream_of(&p->from, "select * from t");
    assert_ok(&p->to, cql_push_arrow(p->to.db, "s", &rows));
    assert_printed(&p->to, "y\n1.5\n\n2\n");
    rows = stream_of(&p->from, "select x, k as n from t");
    assert_refused(&p->to, cql_push_arrow(p->to.db, "s", &rows), CQL_ERR_DATA, "cannot hold");
    rows = stream_of(&p->from, "select x from t");
    assert_refused(&p->to, cql_push_arrow(p->to.db, "s", &rows), CQL_ERR_DATA, "no column \"N\"");
    assert_printed(&p->to, "");
}

static void an_error_reaches_whoever_reads(void **state) {
    pair *p = *state;
    struct ArrowArrayStream rows;
    assert_refused(&p->from, cql_query_arrow(p->from.db, "select (", NULL, &rows), CQL_ERR_QUERY,
                   "^");
    assert_null(rows.release);
    bind(p, "select * from t");
    rows = stream_of(&p->to, "select n * 9223372036854775807 from s");
    struct ArrowArray first;
    assert_int_equal(rows.get_next(&rows, &first), EINVAL);
    assert_non_null(strstr(rows.get_last_error(&rows), "overflow"));
    rows.release(&rows);
}

static void tables_and_streams_outlast_their_handle(void **state) {
    pair *p = *state;
    struct ArrowArrayStream done = stream_of(&p->from, "select 1; select k from t");
    struct ArrowArray rows;
    struct ArrowSchema schema;
    assert_int_equal(done.get_next(&done, &rows), 0);
    host_close(&p->from);
    p->from.db = NULL;
    assert_int_equal(done.get_schema(&done, &schema), 0);
    done.release(&done);
    assert_string_equal(schema.children[0]->name, "k");
    assert_int_equal(rows.children[0]->null_count, 1);
    assert_memory_equal(rows.children[0]->buffers[2], "a text that is not inlineé", 27);
    schema.release(&schema);
    rows.release(&rows);
}

static int count_batch(void *context, cql_event event, const cql_result *result) {
    struct ArrowArray rows;
    assert_int_equal(cql_result_arrow(result, NULL, &rows),
                     event == CQL_BATCH ? CQL_OK : CQL_ERR_USAGE);
    if (event == CQL_BATCH) {
        *(int64_t *)context += rows.length * rows.n_children;
        rows.release(&rows);
    }
    return 0;
}

static void a_callback_can_take_batches(void **state) {
    pair *p = *state;
    int64_t cells = 0;
    host_set(&p->from, "batches");
    assert_ok(&p->from, cql_execute(p->from.db, "select * from t", NULL, count_batch, &cells));
    assert_int_equal(cells, 15);
}

static void a_program_can_read_a_stream_unless_it_needs_lines(void **state) {
    pair *p = *state;
    const char *twice = "float->float filter Twice { work pop 1 push 1 { push(2 * pop()); } }";
    bind(p, "select x from t where x is not null");
    assert_refused(&p->to, cql_execute(p->to.db, "x := 1;", "a.szl", host_event, &p->to),
                   CQL_ERR_USAGE, "reads lines");
    assert_ok(&p->to, cql_execute(p->to.db, twice, "a.str", host_event, &p->to));
    assert_printed(&p->to, "value\n1\n-2\n");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_type_comes_back),
        TEST(a_faulty_query_leaves_the_stream_unread),
        TEST(a_time_with_no_zone_is_local),
        TEST(a_long_result_comes_in_several_tables),
        TEST(rows_are_pushed_by_name),
        TEST(an_error_reaches_whoever_reads),
        TEST(tables_and_streams_outlast_their_handle),
        TEST(a_callback_can_take_batches),
        TEST(a_program_can_read_a_stream_unless_it_needs_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
