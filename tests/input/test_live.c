/* Pipes, silence, followed files, pushed rows, and going on from saved state. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "core/time/calendar.h"
#include "tests/input/feeder.h"

#define SECOND MICROS_PER_SECOND

static void send_text(int fd, const char *text) {
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
}

/* Returns the end to write to. */
static int open_pipe(feeder *f, timing how, const char *first) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    feeder_init(f, NULL, "v:real");
    f->options.fd = ends[0];
    f->timing = how;
    send_text(ends[1], first);
    return ends[1];
}

static void close_pipe(feeder *f, int fd) {
    close(fd);
    assert_int_equal(feeder_pump(f), OK);
    assert_true(progress_is_end(&f->progress));
    feeder_stop(f);
    close(f->options.fd);
}

static void await_frontier(feeder *f, int64_t time, bool paused) {
    for (int waits = 0; f->progress.frontier < time || f->progress.paused != paused; waits++) {
        assert_true(waits < 500);
        feeder_wait(f);
    }
}

static void half_lines_wait_and_pauses_close_instants(void **state) {
    (void)state;
    feeder f;
    int fd = open_pipe(&f, TIMING_COLUMN, "ts,v\n5,1\n5,2");
    assert_int_equal(feeder_open(&f), OK);
    feeder_await(&f, "5@1\n");
    assert_false(f.progress.paused);
    await_frontier(&f, 5 * SECOND, true);
    assert_int_equal(source_deadline(f.source), TIME_NEVER);
    send_text(fd, "5\nts,v\n6,3");
    feeder_await(&f, "5@1\n5@25\n");
    close_pipe(&f, fd);
    assert_string_equal(f.rows.data, "5@1\n5@25\n6@3\n");
    feeder_free(&f);
}

static void a_stop_drops_the_half_line(void **state) {
    (void)state;
    feeder f;
    int fd = open_pipe(&f, TIMING_ROW, "v\n1\n2");
    assert_int_equal(feeder_open(&f), OK);
    feeder_await(&f, "1@1\n");
    assert_int_equal(progress_closed(&f.progress), SECOND);
    source_stop(f.source);
    close_pipe(&f, fd);
    assert_string_equal(f.rows.data, "1@1\n");
    feeder_free(&f);
}

static void an_open_quote_does_not_hold_rows_back(void **state) {
    (void)state;
    feeder f;
    int fd = open_pipe(&f, TIMING_COLUMN, "ts,v,note\n1,1,a\n2,2,\"b\n3,3,c\n");
    assert_int_equal(feeder_open(&f), OK);
    feeder_await(&f, "1@1\n3@3\n");
    assert_contains(f.messages.data, ":3: a quote is never closed");
    /* Lines that are not like rows may take as long as they like. */
    send_text(fd, "4,4,\"two\nlines\n");
    assert_int_equal(feeder_pump(&f), OK);
    await_frontier(&f, 3 * SECOND, true);
    while (source_deadline(f.source) != TIME_NEVER)
        feeder_wait(&f);
    send_text(fd, "\"\n");
    close_pipe(&f, fd);
    assert_string_equal(f.rows.data, "1@1\n3@3\n4@4\n");
    feeder_free(&f);
}

static void a_heartbeat_moves_the_clock(void **state) {
    (void)state;
    feeder f;
    int fd = open_pipe(&f, TIMING_COLUMN, "ts,v\n5.5,1\n");
    feeder_option(&f, "heartbeat", "20ms");
    feeder_option(&f, "lateness", "30ms");
    assert_int_equal(feeder_open(&f), OK);
    feeder_await(&f, "5.5@1\n");
    await_frontier(&f, 5550000, true);
    send_text(fd, "5.51,2\n");
    close_pipe(&f, fd);
    assert_int_equal(f.reporter.late, 1);
    assert_true(f.progress.stop >= 5580000);
    assert_contains(f.messages.data, "moved on without rows");
    feeder_free(&f);
}

static void arrival_time_runs_by_itself(void **state) {
    (void)state;
    feeder f;
    int fd = open_pipe(&f, TIMING_ARRIVAL, "v\n1\n");
    feeder_option(&f, "time", "arrival");
    int64_t before = time(NULL) * SECOND;
    assert_int_equal(feeder_open(&f), OK);
    assert_int_equal(feeder_pump(&f), OK);
    assert_in_range(f.progress.frontier, before, before + 60 * SECOND);
    await_frontier(&f, f.progress.frontier + 30000, false);
    close_pipe(&f, fd);
    feeder_free(&f);
}

static void a_lost_header_is_borrowed(void **state) {
    (void)state;
    feeder f;
    file_write("s.csv", "k,v\na,1\nb,2\n");
    int fd = open_pipe(&f, TIMING_ROW, "b,2\n");
    assert_int_equal(feeder_open(&f), OK);
    close_pipe(&f, fd);
    assert_string_equal(f.rows.data, "1@2\n");
    assert_contains(f.messages.data, "s.csv");
    feeder_free(&f);
}

static void follow(feeder *f, buffer *resume) {
    feeder_init(f, "log", "v:text");
    f->options.follow = f->options.resumable = true;
    f->timing = TIMING_ROW;
    f->resume = resume;
    assert_int_equal(feeder_open(f), OK);
}

static void following_loses_no_row(void **state) {
    (void)state;
    feeder f;
    file_write("log", "Title\nk,v\n1,a\n");
    follow(&f, NULL);
    feeder_await(&f, "1@a\n");
    assert_int_equal(rename("log", "log.1"), 0);
    file_write("log", "");
    feeder_wait(&f);
    file_append("log.1", "2,b\n3,c");
    file_append("log", "Title\nk,v\n4,d\nbad\n");
    feeder_await(&f, "1@a\n2@b\n3@c\n4@d\n");
    assert_string_equal(f.messages.data, "log:4: the row has 1 field, not 2\n");
    file_write("log", "5,e written over and longer than before\n");
    feeder_await(&f, "1@a\n2@b\n3@c\n4@d\n5@e written over and longer than before\n");
    file_write("log", "v,k\nf,6\n");
    assert_int_equal(feeder_pump(&f), ERR_DATA);
    assert_contains(f.err.message, "other columns");
    feeder_free(&f);
}

static buffer suspend(feeder *f) {
    buffer saved = text_new();
    assert_int_equal(feeder_pump(f), OK);
    feeder_save(f, &saved);
    feeder_free(f);
    return saved;
}

static void a_rotation_while_down_is_made_up(void **state) {
    (void)state;
    feeder f;
    file_write("log", "k,v\n1,a\n2,\"b\nb");
    follow(&f, NULL);
    buffer saved = suspend(&f);
    file_append("log", "\"\n");
    assert_int_equal(rename("log", "log.1"), 0);
    file_write("log", "k,v\n3,c\n");
    follow(&f, &saved);
    feeder_await(&f, "2@b\nb\n3@c\n");
    assert_string_equal(f.messages.data, "");
    feeder_free(&f);

    assert_int_equal(remove("log.1"), 0);
    follow(&f, &saved);
    feeder_await(&f, "2@c\n");
    assert_contains(f.messages.data, "missing");
    feeder_free(&f);
    buffer_free(&saved);
}

static void held_rows_are_saved(void **state) {
    (void)state;
    static const char *const writers[] = {"cat", "gzip", "iconv -t utf-16le"};
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        buffer saved = {0};
        for (int run = 0; run < 2; run++) {
            char command[200];
            snprintf(command, sizeof command, "printf '%s' | %s %s in",
                     run ? "\\n6;d\\n" : "ts;v\\n1;a\\n7;rather long text\\n5;b\\n8;c", writers[i],
                     run ? ">>" : ">");
            assert_int_equal(system(command), 0);
            feeder f;
            feeder_init(&f, "in", "v:text");
            f.timing = TIMING_COLUMN;
            f.options.lateness = 3 * SECOND;
            f.options.resumable = !run;
            f.resume = run ? &saved : NULL;
            assert_int_equal(feeder_open(&f), OK);
            if (!run) {
                saved = suspend(&f);
                continue;
            }
            feeder_await(&f, "5@b\n6@d\n7@rather long text\n8@c\n");
            feeder_free(&f);
        }
        buffer_free(&saved);
    }
}

static void pushed_rows_and_promises(void **state) {
    (void)state;
    static const declared_column columns[] = {{"ts", TYPE_INT}, {"v", TYPE_REAL}};
    feeder f;
    feeder_init(&f, NULL, "v:real");
    f.options.declared = columns;
    f.options.declared_count = 2;
    f.timing = TIMING_COLUMN;
    assert_int_equal(feeder_open(&f), OK);
    batch *rows = batch_alloc(&f.mem, (schema){2, (value_type[]){TYPE_INT, TYPE_REAL}}, 2);
    rows->columns[0] = (vector){TYPE_INT, (uint8_t[]){0, 1}, .i64 = (int64_t[]){0, 4}};
    rows->columns[1].f64[0] = rows->columns[1].f64[1] = 1.5;
    assert_int_equal(source_push_rows(f.source, rows, &f.err), OK);
    batch_release(rows);
    assert_int_equal(source_push_time(f.source, 10 * SECOND, &f.err), OK);
    feeder_await(&f, "4@1.5\n");
    assert_contains(f.messages.data, "s:1: the row has no time");
    await_frontier(&f, 10 * SECOND, true);
    assert_int_equal(source_reached(f.source), 10 * SECOND);
    feeder_free(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(half_lines_wait_and_pauses_close_instants),
        SCRATCH_TEST(a_stop_drops_the_half_line),
        SCRATCH_TEST(an_open_quote_does_not_hold_rows_back),
        SCRATCH_TEST(a_heartbeat_moves_the_clock),
        SCRATCH_TEST(arrival_time_runs_by_itself),
        SCRATCH_TEST(a_lost_header_is_borrowed),
        SCRATCH_TEST(following_loses_no_row),
        SCRATCH_TEST(a_rotation_while_down_is_made_up),
        SCRATCH_TEST(held_rows_are_saved),
        SCRATCH_TEST(pushed_rows_and_promises),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
