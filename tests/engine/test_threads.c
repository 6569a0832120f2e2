/* Handles and threads. ThreadSanitizer runs this, so cmocka is used on the main thread only. */
#include <glob.h>
#include <pthread.h>
#include <unistd.h>

#include "tests/support/host.h"

enum { HANDLES = 4, ROWS = 100000, JSON_ROWS = 40000 };

static const char SCRIPT[] =
    "select k, count(*), sum(v), max(v) from t group by k order by k;"
    "select k, avg(v), min(v) from t [range 9000 slide 3000] group by k order by k;"
    "select ts, upper(k), v / 4 from t where v > 98;"
    "istream(select max(v) from t [rows 20]);"
    "select k, sum(v) from t where k regexp '1\\d$' and strftime('%S', to_timestamp(ts)) < '30'"
    " group by k order by k;"
    "def top(xs: Vec[f64]): f64 = { var s = 0.0; for x in xs { s += x * x; } s }"
    "select top(v) from t [range 9000 slide 3000];"
    "select k, count(*) from t join names using (k) group by k order by k;"
    "select sum(n), max(word) from j;";

typedef struct {
    host host;
    const char *script;
    cql_status outcome;
    pthread_t thread;
} worker;

static void *work(void *context) {
    worker *w = context;
    w->outcome = host_execute(&w->host, w->script);
    return NULL;
}

static void start(worker *w, const char *options, const char *script) {
    host_open(&w->host, options);
    w->script = script;
    assert_int_equal(pthread_create(&w->thread, NULL, work, w), 0);
}

static void write_rows(void) {
    buffer rows = text_new();
    uint64_t random = 1;
    buffer_puts(&rows, "ts,k,v\n");
    for (int i = 0; i < ROWS; i++) {
        int key = random_below(&random, 30);
        buffer_printf(&rows, "%d,\"key, number %d\",%d.5\n", i, key, random_below(&random, 100));
    }
    file_write("t.csv", rows.data);
    file_write("names.csv", "k\n\"key, number 7\"\n");
    text_clear(&rows);
    for (int i = 0; i < JSON_ROWS; i++)
        buffer_printf(&rows, "{\"n\":%d,\"word\":\"one that is not inline, %d\"}\n", i, i % 99);
    file_write("j.csv", rows.data);
    buffer_free(&rows);
}

static void handles_on_threads_give_one_answer(void **state) {
    (void)state;
    static const char *const options[HANDLES] = {"", "threads=2", "threads=4", "threads=16"};
    worker workers[HANDLES];
    write_rows();
    for (int i = 0; i < HANDLES; i++)
        start(&workers[i], options[i], SCRIPT);
    for (int i = 0; i < HANDLES; i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = HANDLES - 1; i >= 0; i--) {
        host *h = &workers[i].host;
        assert_ok(h, workers[i].outcome);
        assert_int_equal(cql_count(h->db, 0)->rows, ROWS + JSON_ROWS + 1);
        assert_true(h->out.length > 10000);
        assert_string_equal(h->out.data, workers[0].host.out.data);
        host_close(h);
    }
}

static void count_threads(size_t *most) {
    glob_t tasks;
    assert_int_equal(glob("/proc/self/task/*", 0, NULL, &tasks), 0);
    *most = MAX(*most, tasks.gl_pathc);
    globfree(&tasks);
}

typedef struct {
    size_t before, most;
} census;

static int take_census(void *context, cql_event event, const cql_result *result) {
    (void)result;
    census *c = context;
    count_threads(event == CQL_BEGIN ? &c->before : &c->most);
    return 0;
}

/* A sanitizer may have a thread of its own, so the count is compared with that at the start. */
static void threads_start_only_when_asked_for(void **state) {
    (void)state;
    write_rows();
    for (int asked = 0; asked < 2; asked++) {
        host h;
        census c = {0};
        host_open(&h, asked ? "threads=4" : "");
        assert_ok(&h, cql_execute(h.db, "select sum(v) from t", NULL, take_census, &c));
        assert_int_equal(c.most > c.before, asked);
        host_close(&h);
    }
}

typedef struct {
    cql *db;
    int64_t bytes;
} watcher;

static void note_progress(void *context) {
    watcher *w = context;
    const cql_counters *read = cql_count(w->db, 0);
    /* Rows are counted as they reach the query, and none is longer than 40 bytes. */
    assert_in_range(read->bytes, 0, 40 * (read->rows + 20000));
    w->bytes = read->bytes;
    usleep(100000); /* The next report is then due at once. */
}

static void progress_leaves_out_what_threads_have_not_done(void **state) {
    (void)state;
    host h;
    write_rows();
    host_open(&h, "threads=16");
    watcher w = {h.db, 0};
    cql_on_progress(h.db, note_progress, &w);
    assert_ok(&h, host_execute(&h, "select sum(v) from t"));
    assert_true(w.bytes > 0);
    host_close(&h);
}

static void another_thread_can_interrupt(void **state) {
    (void)state;
    write_rows();
    for (int delay = 0; delay <= 40000; delay += 10000) {
        worker w;
        start(&w, "follow threads=4", "select k, count(*) from t [range 100 slide 100] group by k");
        usleep(delay);
        cql_interrupt(w.host.db, CQL_ABANDON);
        pthread_join(w.thread, NULL);
        assert_int_equal(w.outcome, CQL_STOPPED);
        assert_int_equal(w.host.begun, w.host.ended);
        host_close(&w.host);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(threads_start_only_when_asked_for),
        SCRATCH_TEST(handles_on_threads_give_one_answer),
        SCRATCH_TEST(progress_leaves_out_what_threads_have_not_done),
        SCRATCH_TEST(another_thread_can_interrupt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
