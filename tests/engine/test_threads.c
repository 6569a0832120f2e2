/* Handles and threads. ThreadSanitizer runs this, so cmocka is used on the main thread only. */
#include <pthread.h>
#include <unistd.h>

#include "tests/support/host.h"

enum { HANDLES = 4, ROWS = 150000 };

static const char SCRIPT[] =
    "select k, count(*), sum(v), max(v) from t group by k order by k;"
    "select k, avg(v), min(v) from t [range 9000 slide 3000] group by k order by k;"
    "select ts, upper(k), v / 4 from t where v > 98;"
    "istream(select max(v) from t [rows 20]);";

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
        assert_int_equal(cql_count(h->db, 0)->rows, ROWS);
        assert_true(h->out.length > 10000);
        assert_string_equal(h->out.data, workers[0].host.out.data);
        host_close(h);
    }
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
        SCRATCH_TEST(handles_on_threads_give_one_answer),
        SCRATCH_TEST(another_thread_can_interrupt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
