/* Late rows, gaps and rejects; and that no way of cutting an input changes what is read. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/input/feeder.h"

static void timed_file(feeder *f, const char *text) {
    file_write("in.csv", text);
    feeder_init(f, "in.csv", "v:text");
    f->timing = TIMING_COLUMN;
}

static void check_lateness(const char *lateness, const char *rows, const char *said) {
    feeder f;
    timed_file(&f, "ts,v\n5,a\n12,b\n9,c\n18,d\n7,e\n12,f\n");
    f.readers = 2;
    if (lateness)
        feeder_option(&f, "lateness", lateness);
    assert_int_equal(feeder_run(&f), OK);
    assert_string_equal(f.rows.data, rows);
    assert_string_equal(f.messages.data, said);
    assert_int_equal(f.progress.stop, 18000000);
    assert_int_equal(f.reporter.rows, 6);
    feeder_free(&f);
}

static void late_rows_count_at_the_frontier(void **state) {
    (void)state;
    check_lateness(
        NULL, "5@a\n12@b\n12@c\n18@d\n18@e\n18@f\n",
        "in.csv: 3 rows were late, and counted at a later time; at worst, line 6 was 11s behind "
        "line 5, which had moved the clock; --lateness 11s would cover them\n");
    check_lateness("6s", "5@a\n9@c\n12@b\n12@e\n12@f\n18@d\n",
                   "in.csv: 1 row was late, and counted at a later time; line 6 was 11s behind "
                   "line 5, which had moved the clock; --lateness 11s would cover it\n");
    check_lateness("11s", "5@a\n7@e\n9@c\n12@b\n12@f\n18@d\n", "");
    check_lateness("unbounded", "5@a\n7@e\n9@c\n12@b\n12@f\n18@d\n", "");
}

static void strict_stops_at_a_late_row(void **state) {
    (void)state;
    feeder f;
    timed_file(&f, "ts,v\n5,a\n4,b\nbad\n");
    feeder_option(&f, "strict", NULL);
    assert_int_equal(feeder_run(&f), ERR_DATA);
    assert_string_equal(f.rows.data, "5@a\n");
    assert_contains(f.err.message, "in.csv:3: the row is late");
    feeder_free(&f);
}

static void rejects_are_kept_once_and_as_they_were(void **state) {
    (void)state;
    feeder f;
    timed_file(&f, "ts,v\n1,a\n\n90000,\"b\r\nb\"\r\n x ,c\n2,d\n80000,e");
    feeder_option(&f, "max-gap", "1h");
    f.readers = 2;
    f.reporter.keep_rejects = true;
    f.reporter.rejects_fd = open("rejects", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_int_equal(feeder_run(&f), OK);
    close(f.reporter.rejects_fd);
    assert_string_equal(f.rows.data, "1@a\n2@d\n");
    assert_file_holds("rejects", "90000,\"b\r\nb\"\r\n x ,c\n80000,e\n");
    assert_contains(f.messages.data, "in.csv:8: the row would move the clock forward by 79998s");
    assert_int_equal(f.reporter.rejected, 3);
    feeder_free(&f);
}

static void only_ten_rejects_are_listed(void **state) {
    (void)state;
    feeder f;
    timed_file(&f, "ts,v\n1,a\nx\nx\nx\nx\nx\nx\nx\nx\nx\nx\nx\nx\n");
    assert_int_equal(feeder_run(&f), OK);
    assert_contains(f.messages.data, "in.csv:12: the row has 1 field, not 2\nin.csv: 12 rows were "
                                     "rejected in all, 2 not listed\n");
    feeder_free(&f);
}

/* ---- Against a model ---- */

typedef struct {
    int time, serial;
} model_row;

static int compare_rows(const void *a, const void *b) {
    const model_row *x = a;
    const model_row *y = b;
    return x->time != y->time ? x->time - y->time : x->serial - y->serial;
}

enum { MODEL_ROWS = 20000, MODEL_LATENESS = 50 };

/* Every third value has a line end in it, so many cuts fall inside quotes. */
static void print_value(buffer *out, int serial, const char *quote) {
    if (serial % 3)
        buffer_printf(out, "v%d\n", serial);
    else
        buffer_printf(out, "%slong value\n%d,%d%s\n", quote, serial, serial, quote);
}

/* Returns the number of late rows. */
static int make_model(buffer *text, buffer *expected) {
    static model_row rows[MODEL_ROWS];
    uint64_t seed = 7;
    int latest = 0;
    int late = 0;
    buffer_puts(text, "ts,v\n");
    for (int i = 0; i < MODEL_ROWS; i++) {
        int time = 100 + i / 2 - (random_below(&seed, 4) ? 0 : random_below(&seed, 60));
        latest = MAX(latest, time);
        late += time < latest - MODEL_LATENESS;
        rows[i] = (model_row){MAX(time, latest - MODEL_LATENESS), i};
        buffer_printf(text, "%s%d,", i == MODEL_ROWS - 9 ? "bad\n" : "", time);
        print_value(text, i, "\"");
    }
    qsort(rows, MODEL_ROWS, sizeof *rows, compare_rows);
    for (int i = 0; i < MODEL_ROWS; i++) {
        buffer_printf(expected, "%d@", rows[i].time);
        print_value(expected, rows[i].serial, "");
    }
    return late;
}

static void push_in_pieces(feeder *f, const buffer *text) {
    static const declared_column columns[] = {{"ts", TYPE_INT}, {"v", TYPE_TEXT}};
    uint64_t seed = 3;
    f->options.declared = columns;
    f->options.declared_count = COUNT_OF(columns);
    assert_int_equal(feeder_open(f), OK);
    for (size_t at = 0, size; at < text->length; at += size) {
        size = (size_t)random_below(&seed, 200);
        size = MIN(size, text->length - at);
        assert_int_equal(source_push_bytes(f->source, text->data + at, size, &f->err), OK);
        assert_int_equal(feeder_pump(f), OK);
    }
    source_stop(f->source);
    assert_int_equal(feeder_pump(f), OK);
    feeder_stop(f);
}

static void any_cut_gives_the_models_rows(void **state) {
    (void)state;
    buffer text = text_new();
    buffer expected = text_new();
    int late = make_model(&text, &expected);
    file_write("in.csv", text.data);
    assert_int_equal(system("gzip -c in.csv > in.gz"), 0);
    const char *const paths[] = {"in.csv", "in.csv", "in.gz", NULL};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        feeder f;
        feeder_init(&f, paths[i], "v:text");
        f.timing = TIMING_COLUMN;
        f.threads = i % 2 ? 4 : 1;
        f.options.batch_rows = i == 1 ? 7 : 0;
        f.options.lateness = MODEL_LATENESS * INT64_C(1000000);
        if (paths[i])
            assert_int_equal(feeder_run(&f), OK);
        else
            push_in_pieces(&f, &text);
        assert_true(!strcmp(f.rows.data, expected.data));
        assert_int_equal(f.reporter.late, late);
        assert_contains(f.messages.data, ":26657: the row has 1 field");
        feeder_free(&f);
    }
    buffer_free(&text);
    buffer_free(&expected);
}

static void rows_without_times(void **state) {
    (void)state;
    file_write("in.csv", "v\n1\nx\n\n2\n");
    static const int64_t stops[] = {[TIMING_FIXED] = TIME_START, [TIMING_ROW] = 2000000};
    for (timing how = TIMING_FIXED; how <= TIMING_ROW; how += TIMING_ROW - TIMING_FIXED) {
        feeder f;
        feeder_init(&f, "in.csv", "v:real");
        f.timing = how;
        assert_int_equal(feeder_run(&f), OK);
        assert_string_equal(f.rows.data, how == TIMING_ROW ? "1@1\n2@2\n" : "1\n2\n");
        assert_int_equal(f.progress.stop, stops[how]);
        feeder_free(&f);
    }
}

static void each_failed_allocation_is_an_error(void **state) {
    (void)state;
    file_write("a", "Title\nts;v\n2;\"a \"\"long\"\"\nvalue\"\nbad\n1;\xE9\n0;\"open\n3;z");
    file_write("b", "{\"ts\": 2, \"v\": \"a \\\"long\\\" value\"}\nbad\n{\"ts\": 1}\n");
    assert_int_equal(system("gzip -c a > c"), 0);
    for (char path[] = "a"; *path <= 'c'; ++*path) {
        bool failed = true;
        for (long number = 1; failed; number++) {
            feeder f;
            feeder_init(&f, path, "v:text");
            f.timing = TIMING_COLUMN;
            f.options.lateness = 1000000;
            f.fail_after = number;
            status outcome = feeder_run(&f);
            failed = f.mem.fail_after == 0;
            assert_int_equal(outcome, failed ? ERR_MEMORY : OK);
            feeder_free(&f);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_rows_count_at_the_frontier),
        cmocka_unit_test(strict_stops_at_a_late_row),
        cmocka_unit_test(rejects_are_kept_once_and_as_they_were),
        cmocka_unit_test(only_ten_rejects_are_listed),
        cmocka_unit_test(any_cut_gives_the_models_rows),
        cmocka_unit_test(rows_without_times),
        cmocka_unit_test(each_failed_allocation_is_an_error),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
