/* Where the parser says a fault is, what it advises, and its limits. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* The name of our own function. */

#include "core/buffer.h"
#include "parser/parser.h"

/* A `@` in the text marks where the caret belongs. `words` are in the message or the hint. */
typedef struct {
    const char *text, *words;
} fault;

static memory mem;

static status parse(const char *text, failure *err) {
    arena a = {.mem = &mem};
    ast_script script;
    ast_brooklet_script program;
    status s = text_is_brooklet(text) ? parse_brooklet(text, &a, &program, err)
                                      : parse_script(text, &a, &script, err);
    arena_free(&a);
    return s;
}

static void check(const fault *faults) {
    int wrong = 0;
    for (const fault *f = faults; f->text; f++) {
        int column = (int)strcspn(f->text, "@");
        buffer text = {.mem = &mem};
        buffer_printf(&text, "%.*s%s", column, f->text, f->text + column + 1);
        failure err = {0};
        if (parse(text.data, &err) != ERR_QUERY || err.column != column + 1 ||
            (!strstr(err.message, f->words) && !strstr(err.hint, f->words))) {
            print_error("%s\n%s\n%s\nwanted: %s\n", err.excerpt, err.message, err.hint, f->words);
            wrong++;
        }
        buffer_free(&text);
    }
    assert_int_equal(wrong, 0);
}

static void misspelt_words(void **state) {
    (void)state;
    static const fault faults[] = {
        {"@selct a from t", "mean select?"},
        {"select @cats(a + b as int)", "mean cast?"},
        {"select @safe_cast(f(a) + b as int)", "Use cast("},
        {"select f(a @as int)", "Look for"},
        {"select * @form t", "mean from?"},
        {"select a @form t", "mean from?"},
        {"select a from t @wehre a > 1", "mean where?"},
        {"select a from t x @gruop by a", "mean group?"},
        {"select a from t @limt 5", "mean limit?"},
        {"select * from t [@rnage 5 seconds]", "mean range?"},
        {"select * from t [range 5 @secnods]", "mean seconds?"},
        {"select * from t [range 5 s @slid 1 s]", "mean slide?"},
        {"@istram(select 1)", "stream?"},
        {"create @steam s (a int)", "mean stream?"},
        {"create table t (a @integr)", "mean integer?"},
        {0},
    };
    check(faults);
}

static void missing_and_extra_tokens(void **state) {
    (void)state;
    static const fault faults[] = {
        {"select a from t group @a", "\"by\" missing"},
        {"select * @t", "\"from\" missing"},
        {"select (1 + 2 @from t", "\")\" missing"},
        {"select * from s [rows 5@;", "\"]\" missing"},
        {"select case when a then b @from t", "\"end\" missing"},
        {"select a b @c from t", "\",\" missing"},
        {"select f(a@,) from t", "Remove this \",\""},
        {"select f(a)@) from t", "Remove this \")\""},
        {"select a from t where@", "Expected an expression"},
        {"select @from t", "Expected an expression"},
        {"select a from@", "Expected a name"},
        {"select * from s [@]", "\"range\""},
        {"select * from s [range@]", "duration"},
        {"select a from t @select b from t", "semicolon"},
        {"select a from t order by a @where a", "out of order"},
        {"select a, @in, b from t", "double quotes"},
        {"@hello", "starts with select"},
        {"select @'abc", "never closed"},
        {"select 1 @/* c", "never closed"},
        {"select @‘a’", "straight quotes"},
        {"select @5min", "starts with a digit"},
        {"select * from data@/a.csv", "single quotes"},
        {0},
    };
    check(faults);
}

static void what_is_refused(void **state) {
    (void)state;
    static const fault faults[] = {
        {"@update t set a = 1", "update is not supported"},
        {"@delete from t", "delete is not supported"},
        {"with @recursive t as (select 1) select 1", "with recursive"},
        {"select a @collate nocase from t", "collate"},
        {"select 1 where a @glob 'x'", "glob"},
        {"select @x'00'", "blob"},
        {"@values (1)", "needs parentheses"},
        {"create table t (a int @default 5)", "default"},
        {"create table t (a text @collate nocase)", "collate"},
        {"select interval '1.5' @month", "months"},
        {0},
    };
    check(faults);
}

static void what_makes_no_sense(void **state) {
    (void)state;
    static const fault faults[] = {
        {"select * from s [rows @0]", "more than 0"},
        {"select * from s [rows @1.5]", "whole"},
        {"select * from s [rows @5 seconds]", "without a unit"},
        {"select * from s [range @1e30 days]", "64 bits"},
        {"select * from s [@partition by k range 5]", "group by"},
        {"select @interval '5'", "no unit"},
        {"select f() over (@rows between current row and 1 preceding)", "ends before"},
        {"select @count(distinct *)", "needs an argument"},
        {"create table t (a, @A)", "twice"},
        {"create view @v", "needs a query"},
        {"insert into t values (1, 2), @(3)", "1 value,"},
        {"with t as (select 1), @T as (select 2) select 3", "twice"},
        {0},
    };
    check(faults);
}

static void faults_in_defs_and_programs(void **state) {
    (void)state;
    static const fault faults[] = {
        {"def f(x) = { @while x { } }", "Use for"},
        {"def f(x) = { @return x }", "last expression"},
        {"def f(x) = { if x @= 1 { 2 } }", "=="},
        {"def f(x) = { if x @and y { 2 } }", "&&"},
        {"def f(x) = { val a = 1 @val b = 2 }", "\";\" missing"},
        {"def f(x) = { for y @x { } }", "\"in\" missing"},
        {"def f(x) = { @x.a = 1 }", "only a var"},
        {"def f(x) = { x + @}", "expected an expression"},
        {"def f(x) = { x@", "\"}\" missing"},
        {"def f(@if) = 1", "keyword"},
        {"def f(x) = { @\"a }", "never closed"},
        {"output a; input b; (a) @F(b);", "<-"},
        {"output a; input b; (a) <- F($v, @b);", "queues first"},
        {"output a; input b; @a <- F(b);", "is written"},
        {0},
    };
    check(faults);
}

static void a_shell_can_go_on_after_an_error(void **state) {
    (void)state;
    const char *text = "select );\ndef f(x) = { +; }\n  select 1 +;\nselect 2";
    static const int lines[] = {1, 2, 3};
    arena a = {.mem = &mem};
    size_t offset = 0;
    const ast_statement *statement;
    failure err;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_int_equal(parse_statement(text, &offset, &a, &statement, &err), ERR_QUERY);
        assert_int_equal(err.line, lines[i]);
    }
    assert_string_equal(err.excerpt, "  select 1 +;\n            ^");
    assert_int_equal(parse_statement(text, &offset, &a, &statement, &err), OK);
    assert_int_equal(statement->query->items[0].expr->literal.i64, 2);
    arena_free(&a);
}

typedef struct {
    const char *start, *open, *middle, *close;
} nesting;

static status parse_nested(const nesting *n, int levels, failure *err) {
    buffer text = {.mem = &mem};
    buffer_puts(&text, n->start);
    for (int i = 0; i < levels; i++)
        buffer_puts(&text, n->open);
    buffer_puts(&text, n->middle);
    for (int i = 0; i < levels; i++)
        buffer_puts(&text, n->close);
    status s = parse(text.data, err);
    buffer_free(&text);
    return s;
}

static void nesting_is_limited(void **state) {
    (void)state;
    static const nesting shapes[] = {
        {"select ", "(", "1", ")"},
        {"select ", "not ", "a", ""},
        {"select ", "", "a", " + a"},
        {"select ", "f(", "a", ")"},
        {"select ", "case when a then ", "1", " end"},
        {"", "select * from (", "select 1", ")"},
        {"", "select (", "select 1", ")"},
        {"", "", "select 1", " union select 1"},
        {"select * from ", "", "t", ", t"},
        {"def f(x) = ", "(", "x", ")"},
        {"def f(x) = ", "{", "x", "}"},
        {"def f(x) = ", "-[", "x", "]"},
        {"def f(x) = ", "", "x", " + x"},
        {"def f(x) = ", "", "x", ".abs()"},
        {"def f(x) = ", "if x { 1 } else ", "{ 2 }", ""},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        failure err;
        int within = strchr(shapes[i].open, '[') ? 495 : 995;
        assert_int_equal(parse_nested(&shapes[i], within, &err), OK);
        for (int levels = 1005; levels < 30000; levels *= 20) {
            assert_int_equal(parse_nested(&shapes[i], levels, &err), ERR_QUERY);
            assert_non_null(strstr(err.message, "1,000 levels"));
        }
    }
}

static void length_is_limited(void **state) {
    (void)state;
    static const nesting lists[] = {
        {"insert into t values ", "(1, 'abcdefghijklmnopqrstuvwxy'),", "(1, 2)", ""},
        {"def f() = [", "\"abcdefghijklmnopqrstuvwxyzabcd\",", "]", ""}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        failure err;
        assert_int_equal(parse_nested(&lists[i], 31000, &err), OK);
        assert_int_equal(parse_nested(&lists[i], 32000, &err), ERR_QUERY);
        assert_non_null(strstr(err.message, "1 MiB"));
    }
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    static const char *const texts[] = {
        "def f(xs: Vec[T]) = { for x in xs { g({a: \"b\"}) } } create table t (a int) with (k = v);"
        "with u as (select 1) select istream(a, f(x) over w) from t [rows 1] join (u, v) j "
        "using (a) where a in (1, 2) window w as (order by a) limit 1",
        "select a form t", "output a; input b; (a, $v) <- F(b, $v);"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        failure err;
        status whole = parse(texts[i], &err);
        status s = ERR_MEMORY;
        for (long n = 1; s == ERR_MEMORY; n++) {
            mem.fail_after = n;
            s = parse(texts[i], &err);
            assert_int_equal(mem.used, 0);
        }
        mem.fail_after = 0;
        assert_int_equal(s, whole);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(misspelt_words),
        cmocka_unit_test(missing_and_extra_tokens),
        cmocka_unit_test(what_is_refused),
        cmocka_unit_test(what_makes_no_sense),
        cmocka_unit_test(faults_in_defs_and_programs),
        cmocka_unit_test(a_shell_can_go_on_after_an_error),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(length_is_limited),
        cmocka_unit_test(any_allocation_may_fail),
    };
    memory_init(&mem, SIZE_MAX);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    memory_destroy(&mem);
    return failed;
}
