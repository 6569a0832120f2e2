/* JSON Lines, patterns and SQLite tables, as fields of text. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/schema/conversion.h"
#include "io/sqlite/table.h"
#include "io/text/line_format.h"

#include <cmocka.h> /* Last, because it has a macro named fail. */

typedef struct {
    memory mem;
    arena arena;
    failure err;
    char database[32];
} fixture;

static int set_up(void **state) {
    fixture *f = *state = calloc(1, sizeof *f);
    memory_init(&f->mem, SIZE_MAX);
    f->arena.mem = &f->mem;
    memcpy(f->database, "/tmp/cql-records-XXXXXX", 24);
    return close(mkstemp(f->database));
}

static int tear_down(void **state) {
    fixture *f = *state;
    arena_free(&f->arena);
    assert_int_equal(f->mem.used, 0);
    memory_destroy(&f->mem);
    unlink(f->database);
    free(f);
    return 0;
}

static const char *joined_names(fixture *f, const record_columns *columns) {
    const char *all = "";
    for (int i = 0; i < columns->count; i++) {
        value_type type = columns->types ? columns->types[i] : TYPE_NULL;
        all = arena_printf(&f->arena, "%s%s%s%s|", all, columns->names[i], type ? ":" : "",
                           type ? type_name(type) : "");
    }
    return all;
}

/* The fields a, b and c.d, with ~ for NULL; or why the line is bad. */
static const char *split(fixture *f, const line_format *format, const char *pattern,
                         const char *line) {
    const char *names[] = {"a", "b", "c.d"}, *why = NULL, *all = "";
    record_field fields[COUNT_OF(names)];
    void *splitter;
    assert_int_equal(format->open(pattern, names, COUNT_OF(names), &f->arena, &splitter), OK);
    char *padded = arena_strndup(&f->arena, line, strlen(line));
    if (format->split(splitter, padded, strlen(line), &f->arena, fields, &why) != OK)
        return why;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        all = arena_printf(&f->arena, "%s%.*s|", all, fields[i].bytes ? (int)fields[i].length : 1,
                           fields[i].bytes ? fields[i].bytes : "~");
    return all;
}

static void json_values_keep_their_text(void **state) {
    static const char *const cases[][2] = {
        {"{}", "~|~|~|"},
        {" { \"b\" : 1.10 , \"a\" : \"x\" } ", "x|1.10|~|"},
        {"{\"a\":12345678901234567890123,\"b\":null,\"c\":{\"d\":true}}",
         "12345678901234567890123|~|true|"},
        {"{\"a\":\"\\\"\\u00e9\\ud83d\\ude00\",\"\\u0062\":\"\"}", "\"é😀||~|"},
        {"{\"a\":[1, {\"b\":2}] ,\"b\":{\"x\":{}},\"c.d\":-1e3}",
         "[1, {\"b\":2}]|{\"x\":{}}|-1e3|"},
        {"{\"a\":1,\"A\":2,\"B\":3}", "1|3|~|"},
        {"{\"x\":\"\\ud83d\",\"a\":NaN,\"b\":-Infinity}", "~|-Infinity|~|"},
        {"{\"a\":\"\\ud83d\"}", "a JSON string has a bad escape"},
        {"[1]", "the line is not a JSON object"},
        {"{\"a\":\"\xff\"}", "ÿ|~|~|"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(split(*state, &json_lines_format, NULL, cases[i][0]), cases[i][1]);
}

static void bad_json_is_refused_even_where_it_is_not_wanted(void **state) {
    static const char *const lines[] = {"{",
                                        "{\"a\":1",
                                        "{\"a\":1,}",
                                        "{\"a\" 1}",
                                        "{\"a\":}",
                                        "{\"x\":tru}",
                                        "{\"x\":01}",
                                        "{\"x\":[1,]}",
                                        "{\"x\":[1}}",
                                        "{\"x\":{\"y\":1}",
                                        "{\"a\":1}{\"a\":2}",
                                        "{\"a\":1}}",
                                        "{\"a\":\"open}",
                                        "{a:1}",
                                        "{\"x\":1 2}",
                                        "{\"x\":\"y\":1}",
                                        "{\"x\":[[[}"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (strcmp(split(*state, &json_lines_format, NULL, lines[i]),
                   "the line is not valid JSON") != 0)
            fail_msg("%s", lines[i]);
    char deep[5000] = "{\"a\":";
    memset(deep + 5, '[', 2000);
    memset(deep + 2005, ']', 2000);
    deep[4005] = '}';
    assert_non_null(strstr(split(*state, &json_lines_format, NULL, deep), "nesting"));
}

static void json_columns_come_from_every_good_line(void **state) {
    fixture *f = *state;
    char *sample =
        arena_printf(&f->arena, "{\"ts\":1,\"u\":{\"n\":\"a\"},\"ok\":null}\r\n\n"
                                "{\"bad\":1,}\n{\"ok\":true,\"ts\":2,\"l\":[{\"x\":1}]}\n");
    record_columns columns;
    assert_int_equal(
        json_lines_format.find_columns(NULL, sample, strlen(sample), &f->arena, &columns, &f->err),
        OK);
    assert_string_equal(joined_names(f, &columns), "ts|u.n|ok:boolean|l|");
}

static void patterns_split_by_named_groups(void **state) {
    static const char *const cases[][3] = {{"(?<b>\\d+) (x)(?<A>.*)", "> 12 x\xff!", "\xff!|12|~|"},
                                           {"(?<a>y)?(?<b>z*)$", "x", "~||~|"},
                                           {"(?<a>x)|(?<a>y)", "y", "y|~|~|"},
                                           {"é(?<a>.)", "éü", "ü|~|~|"},
                                           {"(?<a>x)", "y", "the line does not match the pattern"},
                                           {"^(?<a>(x+x+)+)$",
                                            "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxy",
                                            "the pattern passed its match limit on this line"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(split(*state, &pattern_format, cases[i][0], cases[i][1]), cases[i][2]);
}

static void patterns_name_their_columns_in_order(void **state) {
    fixture *f = *state;
    record_columns c;
    assert_int_equal(
        pattern_format.find_columns("(?<z>.)(.)(?<a>.)|(?<z>)", "", 0, &f->arena, &c, &f->err), OK);
    assert_string_equal(joined_names(f, &c), "z|a|");
    assert_int_equal(pattern_format.find_columns("(.)", "", 0, &f->arena, &c, &f->err), ERR_USAGE);
    assert_int_equal(pattern_format.find_columns("(?<a>", "", 0, &f->arena, &c, &f->err),
                     ERR_USAGE);
}

static void run_sql(fixture *f, const char *sql) {
    database db;
    assert_int_equal(database_open(&db, f->database, true, &f->err), OK);
    assert_int_equal(database_run(&db, &f->err, "%s", sql), OK);
    database_close(&db);
}

/* Reads a row at a time, and writes to the database in between. */
static void assert_table(fixture *f, const char *table, const char *names, const char *rows) {
    table_cursor t = {0};
    buffer out = {.mem = &f->mem};
    assert_int_equal(cursor_open(&t, f->database, table, &f->arena, &f->err), OK);
    assert_string_equal(joined_names(f, &t.columns), names);
    while (!t.ended) {
        table_rows row;
        assert_int_equal(cursor_read(&t, 1, SIZE_MAX, &f->arena, &row, &f->err), OK);
        for (int i = 0; row.count && i < t.columns.count; i++) {
            char room[NUMBER_TEXT_MAX];
            record_field text = spell_value(&row.cells[i], room);
            buffer_printf(&out, "%c%.*s|", *type_name(row.cells[i].type), (int)text.length,
                          text.bytes ? text.bytes : "");
        }
        run_sql(f, "pragma synchronous = off; pragma user_version = 1");
    }
    assert_string_equal(out.data, rows);
    buffer_free(&out);
    cursor_close(&t);
}

static void assert_no_table(fixture *f, const char *table) {
    table_cursor t = {0};
    assert_int_equal(cursor_open(&t, f->database, table, &f->arena, &f->err), ERR_IO);
    assert_non_null(strstr(f->err.hint, "a\"b, v, w"));
    cursor_close(&t);
}

static void tables_and_views_keep_their_types(void **state) {
    fixture *f = *state;
    run_sql(f,
            "create table \"a\"\"b\" (n bigint, x double, s text); insert into \"a\"\"b\" values "
            "(9007199254740993, 0.1 + 0.2, 'a\"b'), (null, null, ''), (-1, 2, x'00ff')");
    assert_table(f, NULL, "n:integer|x:real|s|",
                 "i9007199254740993|r0.30000000000000004|ta\"b|n|n|t|i-1|r2|t00FF|");
    run_sql(f, "create table w (k primary key) without rowid; insert into w values (2), (1);"
               "create view v as select k from w order by k desc");
    assert_table(f, "W", "k|", "i1|i2|");
    assert_table(f, "v", "k|", "i2|i1|");
    assert_no_table(f, NULL);
    assert_no_table(f, "x");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(json_values_keep_their_text),
        TEST(bad_json_is_refused_even_where_it_is_not_wanted),
        TEST(json_columns_come_from_every_good_line),
        TEST(patterns_split_by_named_groups),
        TEST(patterns_name_their_columns_in_order),
        TEST(tables_and_views_keep_their_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
