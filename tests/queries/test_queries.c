/* Runs the query tests, tests/queries/NAME.test, or the files that its arguments name.
 *
 * A file is a list of blocks, with blank lines and `--` comments between them.
 *
 *     input NAME          The lines that follow are ./NAME.csv (./NAME, if that has a dot), for
 *                         the rest of the file.
 *     given               Statements that run before each later query, until the next `given`.
 *     query [WORD...]     Statements, a line `----`, and the CSV that they must print. A WORD is
 *                         an option, as emit=changes; or `header`, to compare the header too; or
 *                         `ordered`, to compare the order within an instant or a final value.
 *
 * Among the expected lines, `\` is an empty line; `! TEXT` says that the statements fail with
 * TEXT in the message; and `? TEXT` that there is a notice with TEXT. Any other error or notice
 * fails the test. Each query runs under all of SETTINGS, none of which may change its answer. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/host.h"

static const char *const SETTINGS[] = {
    "",
    "batch=1",
    "fusion=off",
    "reorder=off simd=off",
    "share=off batch=2",
    "incremental=off",
    "threads=8",
    "threads=4 fission=off",
    "schedule=1 batch=1 fusion=off",
    "schedule=2 batch=3 threads=2",
    "schedule=3 batch=1 threads=8",
};

typedef struct {
    const char *path;
    buffer text;
    char *rest; /* What has not been read. */
    int line;
    buffer given;
} test_file;

typedef struct {
    int line;
    bool header, ordered;
    buffer options, script, rows, errors, notices;
} query_case;

static int passed, failed;

static char *next_line(test_file *f) {
    f->line++;
    return strsep(&f->rest, "\n");
}

static void read_until(test_file *f, const char *last, buffer *out) {
    for (const char *line; (line = next_line(f)) && strcmp(line, last) != 0;)
        buffer_printf(out, "%s\n", line);
}

static void read_input(test_file *f, const char *name) {
    buffer path = text_new(), lines = text_new();
    buffer_printf(&path, "%s%s", name, strchr(name, '.') ? "" : ".csv");
    read_until(f, "", &lines);
    file_write(path.data, lines.data);
    buffer_free(&path);
    buffer_free(&lines);
}

static void read_case(test_file *f, char *words, query_case *c) {
    for (const char *word; (word = strsep(&words, " "));) {
        if (strcmp(word, "header") == 0)
            c->header = true;
        else if (strcmp(word, "ordered") == 0)
            c->ordered = true;
        else
            buffer_printf(&c->options, "%s ", word);
    }
    read_until(f, "----", &c->script);
    assert_non_null(f->rest);
    for (const char *line; (line = next_line(f)) && *line;) {
        if (strncmp(line, "! ", 2) == 0 || strncmp(line, "? ", 2) == 0)
            buffer_printf(*line == '!' ? &c->errors : &c->notices, "%s\n", line + 2);
        else
            buffer_printf(&c->rows, "%s\n", strcmp(line, "\\") == 0 ? "" : line);
    }
}

/* Whether `text` has each line of `parts`, or is empty if there are none. */
static bool has_parts(const char *text, const char *parts) {
    if (!*parts)
        return !*text;
    for (const char *end; (end = strchr(parts, '\n')); parts = end + 1)
        if (!memmem(text, strlen(text), parts, end - parts))
            return false;
    return true;
}

static const char *after_first_line(const char *text) {
    const char *end = strchr(text, '\n');
    return end ? end + 1 : "";
}

/* The lines in an order that depends only on what the language promises. */
static buffer in_order(const query_case *c, const cql_shape *shape, const char *lines) {
    buffer all = text_new(), rows = text_new();
    const char *body = c->header ? after_first_line(lines) : lines;
    buffer_puts(&rows, body);
    if (!c->ordered)
        text_sort_lines(&rows, shape->shows_time + shape->shows_op);
    buffer_printf(&all, "%.*s%s", (int)(body - lines), lines, rows.data);
    buffer_free(&rows);
    return all;
}

static bool passes_under(const test_file *f, const query_case *c, const char *settings) {
    host h;
    host_open(&h, settings);
    host_set(&h, c->options.data);
    assert_ok(&h, host_execute(&h, f->given.data));
    bool ends_as_expected = (host_execute(&h, c->script.data) != CQL_OK) == (c->errors.length > 0);
    const char *printed = c->header ? h.out.data : after_first_line(h.out.data);
    buffer got = in_order(c, &h.shape, printed), wanted = in_order(c, &h.shape, c->rows.data);
    /* How much is printed before an error depends on the batches. */
    bool rows_agree = (c->errors.length && !c->rows.length) || strcmp(got.data, wanted.data) == 0;
    bool passes = ends_as_expected && rows_agree && h.begun == h.ended &&
                  has_parts(cql_error(h.db), c->errors.data) &&
                  has_parts(h.notices.data, c->notices.data);
    if (!passes) {
        print_error("%s:%d: with \"%s\":\n%s", f->path, c->line, settings, c->script.data);
        print_error("-- expected:\n%s%s%s", wanted.data, c->errors.data, c->notices.data);
        print_error("-- got:\n%s%s%s\n", got.data, h.notices.data, cql_error(h.db));
    }
    buffer_free(&got);
    buffer_free(&wanted);
    host_close(&h);
    return passes;
}

static void run_case(test_file *f, char *words) {
    query_case c = {.line = f->line};
    buffer *texts[] = {&c.options, &c.script, &c.rows, &c.errors, &c.notices};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = text_new();
    read_case(f, words, &c);
    bool passes = true;
    for (size_t i = 0; i < COUNT_OF(SETTINGS) && passes; i++)
        passes = passes_under(f, &c, SETTINGS[i]);
    ++*(passes ? &passed : &failed);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_free(texts[i]);
}

static void run_file(void **state) {
    test_file *f = *state;
    int passed_before = passed, failed_before = failed;
    for (char *words; (words = next_line(f));) {
        const char *block = strsep(&words, " ");
        if (strcmp(block, "input") == 0 && words) {
            read_input(f, words);
        } else if (strcmp(block, "given") == 0) {
            text_clear(&f->given);
            read_until(f, "", &f->given);
        } else if (strcmp(block, "query") == 0) {
            run_case(f, words);
        } else if (*block && strncmp(block, "--", 2) != 0) {
            print_error("%s:%d: expected input, given or query\n", f->path, f->line);
            failed++;
        }
    }
    assert_int_equal(failed, failed_before);
    assert_true(passed > passed_before);
}

static int run_files(char *const *paths, size_t count) {
    test_file files[count];
    struct CMUnitTest tests[count];
    for (size_t i = 0; i < count; i++) {
        files[i] = (test_file){paths[i], file_read(paths[i]), .given = text_new()};
        files[i].rest = files[i].text.data;
        tests[i] = (struct CMUnitTest){paths[i], run_file, scratch_enter, scratch_leave, &files[i]};
    }
    int outcome = cmocka_run_group_tests(tests, NULL, NULL);
    print_message("queries: %d passed, %d failed\n", passed, failed);
    for (size_t i = 0; i < count; i++) {
        buffer_free(&files[i].text);
        buffer_free(&files[i].given);
    }
    return outcome;
}

int main(int argc, char **argv) {
    if (argc > 1)
        return run_files(argv + 1, argc - 1);
    glob_t found;
    if (glob("tests/queries/*.test", 0, NULL, &found) != 0)
        return 1;
    int outcome = run_files(found.gl_pathv, found.gl_pathc);
    globfree(&found);
    return outcome;
}
