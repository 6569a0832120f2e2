/* Every ordinary way of saving a file gives the same rows, and a doubtful one is refused. */
#include <sqlite3.h>
#include <stdlib.h>

#include "tests/input/feeder.h"

typedef struct {
    const char *text, *wanted;
    const char *rows;
    const char *said; /* Part of the messages or of the failure; NULL if there must be none. */
    timing timing;
    status outcome;
    const char *option, *value;
} example;

static void check_file(const char *path, const example *e) {
    feeder f;
    feeder_init(&f, path, e->wanted);
    f.timing = e->timing;
    if (e->option)
        feeder_option(&f, e->option, e->value);
    status outcome = feeder_run(&f);
    if (outcome != OK)
        buffer_printf(&f.messages, "%s %s", f.err.message, f.err.hint);
    if (e->said)
        assert_contains(f.messages.data, e->said);
    else
        assert_string_equal(f.messages.data, "");
    assert_string_equal(f.rows.data, e->rows);
    assert_int_equal(outcome, e->outcome);
    feeder_free(&f);
}

static void check(example e) {
    file_write("in.csv", e.text);
    check_file("in.csv", &e);
}

static void a_header_below_many_comments(void **state) {
    (void)state;
    buffer text = text_new();
    for (int i = 0; i < 20000; i++)
        buffer_puts(&text, "# a remark\n\n");
    buffer_puts(&text, "k,v\na,1\n");
    check((example){text.data, "v:real", .rows = "1\n"});
    buffer_free(&text);
}

static void spellings_of_one_table(void **state) {
    (void)state;
    static const char *const files[] = {
        "k,v\né,1234.5\nb,2\n",
        "k,v\r\né,1234.5\r\nb,2",
        "k,v\ré,1234.5\rb,2\r",
        "\xEF\xBB\xBF\"k\",\"v\"\n\"é\",\"1,234.5\"\n\"b\",\"2\"\n",
        "k\tv\né\t1234.5\nb\t2\n",
        "Sales\n\n K ; V \né ; 1.234,50\n\n;\nb;2\n",
        "# exported\n# today\nk|v\né|1234.5\nk|v\nb|2\n",
        "Sales,\nk,v\né,1234.5\n,\nb,2\n",
        "// exported\n{\"k\": \"é\", \"v\": 1234.5}\n{\"k\": \"b\", \"v\": 2}\n",
        "k,v,\né,1234.5,\nb,2,\n",
        "k,v\né,1234.5,\nb,2,\n",
        "{\"k\": \"\\u00e9\", \"v\": 1234.5}\n\n{\"v\": 2, \"k\": \"b\", \"x\": []}\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        check((example){.text = files[i], "k:text v:real", "é|1234.5\nb|2\n"});
}

static void packed_and_wide_files(void **state) {
    (void)state;
    example e = {.wanted = "k:text v:real", .rows = "é|1\n"};
    file_write("in.csv", "k,v\r\né,1\r\n");
    assert_int_equal(system("iconv -f utf-8 -t utf-16 in.csv > wide; iconv -f utf-8 -t utf-16be "
                            "in.csv | gzip > both; head -c 25 both > cut"),
                     0);
    check_file("wide", &e);
    check_file("both", &e);
    check_file("cut", &(example){.rows = "", .said = "truncated", .outcome = ERR_IO});
}

static void a_database_table(void **state) {
    (void)state;
    sqlite3 *db;
    assert_int_equal(sqlite3_open("in.db", &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db,
                                  "create table t (k text, v real); insert into t values "
                                  "('a\"\n', 0.1), (null, null), ('k', 2)",
                                  NULL, NULL, NULL),
                     SQLITE_OK);
    sqlite3_close(db);
    check_file("in.db",
               &(example){.wanted = "k:text v:real", .rows = "a\"\n|0.1\n<null>|<null>\nk|2\n"});
}

static void quotes_and_nulls(void **state) {
    (void)state;
    check((example){.text = "k,v\n\"a,\"\"b\"\"\nc\",1\n5\" disk,NA\n\"\",4\n,8\nNULL,\\N\n",
                    "k:text v:real",
                    "a,\"b\"\nc|1\n5\" disk|<null>\n|4\n<null>|8\nNULL|<null>\n"});
    check((example){
        .text = "k,v\na,1\n\"b,2\nc,3\n", NULL, "a|1\nc|3\n", "in.csv:3: a quote is never closed"});
    check((example){.text = "k,v\n\"b,2\n\"c\",3\n", NULL, "c|3\n", "in.csv:2: a quoted field"});
}

static void bad_rows_are_named(void **state) {
    (void)state;
    const char *text = "Title\nk,x\n\"a\n\",1\n\nb,oops\nc,3,4\nd,5\n";
    check((example){.text = text,
                    "x:real",
                    "1\n5\n",
                    "in.csv:6: \"oops\" in column \"x\" is not a number\nin.csv:7: the row has 3 "
                    "fields, not 2\n"});
    check((example){
        .text = text, "x:real", "1\n", "in.csv:6", .outcome = ERR_DATA, .option = "strict"});
    check((example){.text = "x\n1\n9007199254740993\n", "x:real", "1\n", "too large"});
    check((example){.text = "x\n1.0\n1.5\n-9223372036854775808\n",
                    "x:int",
                    "1\n-9223372036854775808\n",
                    "not an integer"});
    check((example){.text = "", NULL, "", "in.csv is empty"});
    check((example){.text = "1,2\n3,4\n", NULL, "", "--columns", .outcome = ERR_DATA});
    check((example){.text = "1,2\n3,4\n", "b:real", "2\n4\n", .option = "columns", .value = "a,b"});
}

static void times(void **state) {
    (void)state;
    static const example examples[] = {
        {.text = "v,ts\n1,2010-01-21 "
                 "09:30:01\n2,2010-01-21T11:30:02.25+02:00\n3,21/Jan/2010:04:30:03 -0500\n",
         .rows = "2010-01-21T09:30:01@1\n2010-01-21T09:30:02.250@2\n2010-01-21T09:30:03@3\n"},
        {.text = "date,time,v\n21.01.2010,9:30 PM,1\n", .rows = "2010-01-21T21:30:00@1\n"},
        {.text = "seen,v\n2010-01-21,1\n", .rows = "2010-01-21T00:00:00@1\n"},
        {.text = "ts,v\n1264066200001,1\n", .rows = "1264066200001@1\n"},
        {.text = "ts,v\n1264066200000000001,1\n", .rows = "1264066200000000001@1\n"},
        {.text = "ts,v\n1264066200.000001,1\n", .rows = "1264066200.000001@1\n"},
        {.text = "_time,_op,v\n1,+,7\n2,-,7\n3,?,7\n", .rows = "1@7\n2@-7\n", .said = "+ or -"},
        {.text = "ts,v\n40199.5,1\n", .rows = "40199.5@1\n", .said = "day numbers"},
        {.text = "ts,v\n,1\n5,2\n", .rows = "5@2\n", .said = "in.csv:2: the row has no time"},
        {.text = "a,b,v\n2010-01-21,2010-01-22,1\n",
         .rows = "",
         .said = "\"a\", \"b\"",
         .outcome = ERR_QUERY},
        {.text = "ts,v\n1,1\n",
         .rows = "",
         .said = "no column \"at\"",
         .outcome = ERR_QUERY,
         .option = "time",
         .value = "at"},
        {.text = "date,v\n01/02/2010,1\n",
         .rows = "",
         .said = "--time-format",
         .outcome = ERR_DATA},
        {.text = "date,v\n01/02/2010,1\n",
         .rows = "2010-02-01T00:00:00@1\n",
         .option = "time-format",
         .value = "%d/%m/%Y"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        example e = examples[i];
        e.wanted = "v:real";
        e.timing = TIMING_COLUMN;
        check(e);
    }
}

static void the_time_option_is_for_the_inputs_that_have_it(void **state) {
    (void)state;
    feeder f;
    file_write("in.csv", "at,v\n5,1\n");
    file_write("lookup.csv", "v,name\n1,a\n");
    feeder_init(&f, "in.csv", "v:real");
    feeder_option(&f, "time", "at");
    assert_int_equal(feeder_open(&f), OK);
    source *lookup;
    source_time found;
    f.options.path = "lookup.csv";
    assert_int_equal(source_open(&f.options, &f.reporter, &f.mem, &lookup, &f.err), OK);
    assert_int_equal(source_start(lookup, &f.err), OK);
    assert_int_equal(source_find_time(lookup, false, &found, &f.err), OK);
    assert_int_equal(found.timing, TIMING_NONE);
    source_close(lookup);
    feeder_free(&f);
}

static void doubts_are_settled_by_later_rows(void **state) {
    (void)state;
    check((example){.text = "k;v\na;1,234\n", "v:real", "", "--decimal", .outcome = ERR_DATA});
    check(
        (example){.text = "k;v\na;1,234\n", "v:real", "1234\n", .option = "decimal", .value = "."});
    feeder f;
    feeder_init(&f, "in.csv", "d:date v:real");
    buffer text = {.mem = &f.text_mem};
    buffer_puts(&text, "d;v\n");
    for (int i = 0; i < 30000; i++)
        buffer_puts(&text, i < 20000 ? "01/01/2010;1,234\n" : "01/02/2010;1,234\n");
    buffer_puts(&text, "13/02/2010;0,5\n");
    file_write("in.csv", text.data);
    buffer_free(&text);
    assert_int_equal(feeder_run(&f), OK);
    assert_int_equal(f.reporter.rows, 30001);
    assert_contains(f.rows.data, "2010-02-01T00:00:00|1.234\n2010-02-13T00:00:00|0.5\n");
    feeder_free(&f);
}

static void records_have_a_limit(void **state) {
    (void)state;
    assert_int_equal(system("(echo k; echo a; head -c 17000000 /dev/zero | tr '\\0' x) > long; "
                            "(echo k; echo '\"open'; yes 1234567890 | head -n 1600000) > open"),
                     0);
    check_file("long", &(example){.rows = "a\n",
                                  .said = "long:3: the line is longer than the limit of 16 MiB",
                                  .outcome = ERR_DATA});
    check_file("open",
               &(example){.rows = "",
                          .said = "open:2: a quote is not closed within the limit of 16 MiB",
                          .outcome = ERR_DATA,
                          .option = "strict"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_table),
        cmocka_unit_test(a_header_below_many_comments),
        cmocka_unit_test(packed_and_wide_files),
        cmocka_unit_test(a_database_table),
        cmocka_unit_test(quotes_and_nulls),
        cmocka_unit_test(bad_rows_are_named),
        cmocka_unit_test(times),
        cmocka_unit_test(the_time_option_is_for_the_inputs_that_have_it),
        cmocka_unit_test(doubts_are_settled_by_later_rows),
        cmocka_unit_test(records_have_a_limit),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
