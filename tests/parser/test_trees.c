/* What each construct parses to. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* The name of our own function. */

#include "parser/parser.h"
#include "tests/parser/outline.h"

typedef struct {
    const char *text, *tree;
} example;

static memory mem;
static arena trees = {.mem = &mem};

static ast_script parsed(const char *text) {
    ast_script script;
    failure err;
    status s = parse_script(text, &trees, &script, &err);
    if (s != OK)
        print_error("%s\n%s\n", err.message, err.excerpt);
    assert_int_equal(s, OK);
    return script;
}

/* `text_format` and `tree_format` put each example in its context. */
static void check(const char *text_format, const char *tree_format, const example *examples) {
    for (const example *e = examples; e->text; e++) {
        ast_script script = parsed(arena_printf(&trees, text_format, e->text));
        buffer out = {.mem = &mem};
        for (int i = 0; i < script.count; i++) {
            buffer_puts(&out, i ? "; " : "");
            outline_statement(&out, script.statements[i]);
        }
        assert_string_equal(out.data, arena_printf(&trees, tree_format, e->tree));
        buffer_free(&out);
    }
}

static void tokens_follow_sqlite(void **state) {
    (void)state;
    static const example examples[] = {
        {"1, 1.5, .5, 5., 1e3, 0x1F, 9223372036854775808", "1 1.5r 0.5r 5r 1000r 31 9.22337e+18r"},
        {"-9223372036854775808, - -9223372036854775808",
         "-9223372036854775808 (neg -9223372036854775808)"},
        {"'it''s', '', '--', null, TRUE", "'it's' '' '--' null #t"},
        {"\"a \"\"b\", `c d`, [e f], t.\"g\", prix_€", "\"a \"b c d e f t.g prix_€"},
        {"1 -- one; \n, /* ; ' */ 2", "1 2"},
        {"1\n# a comment, as in STREAM's scripts\n, 2", "1 2"},
        {0},
    };
    check("select %s", "(select %s)", examples);
}

static void expressions(void **state) {
    (void)state;
    static const example examples[] = {
        {"1 + 2 * 3 || 4 - 5", "(- (+ 1 (* 2 (|| 3 4))) 5)"},
        {"- + - a * + + b, - - 3", "(* (neg (neg a)) b) 3"},
        {"a < b = c <> d", "(<> (= (< a b) c) d)"},
        {"not a = b or c and d", "(or (not (= a b)) (and c d))"},
        {"a between b and c and d", "(and (between a b c) d)"},
        {"not null not between - 1 and null", "(not (not (between null -1 null)))"},
        {"a not null, a notnull, a isnull", "(not (is a null)) (not (is a null)) (is a null)"},
        {"a is not b, a is distinct from b", "(not (is a b)) (not (is a b))"},
        {"a is true, a is not false", "(is-true a) (not (is-false a))"},
        {"a in (), a not in (1, 2)", "(in a) (not (in a 1 2))"},
        {"a in (select 1), a in t", "(in a (select 1)) (in a (select * from:t))"},
        {"a not like b escape c, a regexp b", "(not (like a b c)) (regexp a b)"},
        {"((select 1)), not exists (select 2)", "(scalar (select 1)) (not (exists (select 2)))"},
        {"case when a then b end, case a when 1 then 2 else 3 end x",
         "(case a b null) (case-of a 1 2 3)@x"},
        {"cast(a as varchar(9)), a::int, cast(a as double precision)",
         "(cast a text) (cast a integer) (cast a real)"},
        {"timestamp '2010-01-21'", "(cast '2010-01-21' timestamp)"},
        {"t + interval '90' second, interval '1.5 min' x, interval '-2' ms, interval 1 day",
         "(+ t 90000000us) 90000000us@x -2000us 86400000000us"},
        {"count(*), sum(all a), Max(distinct - a) filter (where b)",
         "(count *) (sum a) (Max distinct (neg a) filter:b)"},
        {"rank() over (partition by a, b order by c desc nulls first), f() over w",
         "(rank { by:a b order:c/desc/first}) (f {w})"},
        {"f() over (w rows 1 preceding)", "(f {w rows 1- current})"},
        {"f() over (range between interval '5' minute preceding and 2 s following)",
         "(f { range 5*60000000- 2*1000000+})"},
        {"a b, a as 'c d', t.*, *", "a@b a@c d t* *"},
        {0},
    };
    check("select %s", "(select %s)", examples);
}

static void every_soft_keyword_is_a_name(void **state) {
    (void)state;
    static const char reserved[] = " all and as between case distinct else except exists from "
                                   "having in intersect is isnull join not notnull null on or "
                                   "select then union using when where ";
    const char *word;
    for (int i = 0; (word = keyword_at(i)); i++) {
        if (strstr(reserved, arena_printf(&trees, " %s ", word)))
            continue;
        const example uses[] = {{word, word}, {0}};
        check("select %1$s, %1$s + 1 as %1$s, f(%1$s) %1$s from %1$s as %1$s where %1$s.%1$s > "
              "%1$s group by %1$s order by %1$s desc",
              "(select %1$s (+ %1$s 1)@%1$s (f %1$s)@%1$s from:%1$s@%1$s where:(> %1$s.%1$s %1$s) "
              "group:%1$s order:%1$s/desc)",
              uses);
        check("select %1$s from s [partition by %1$s rows 1]; create table t (a, %1$s int)",
              "(select %1$s from:s[rows 1 by:%1$s]); create table t a:null %1$s:integer", uses);
    }
}

static void from_clauses(void **state) {
    (void)state;
    static const example examples[] = {
        {"a, b x cross join c as y", "(join (join a b@x) c@y)"},
        {"a left outer join b on p right join c using (k, l)",
         "(right (left a b on:p) c using:k,l)"},
        {"( a AS x CROSS JOIN b ) natural full join (c, d)",
         "(natural-full (join a@x b) (join c d))"},
        {"(a join b) x", "(select * from:(join a b))@x"},
        {"'data/a.csv' a, b.csv.gz", "(join 'data/a.csv'@a 'b.csv.gz')"},
        {"(select 1) [rows 2] q, istream(r) [now]",
         "(join (select 1)[rows 2]@q (istream (select * from:r))[now])"},
        {"s as x [Range 2 seconds], s[ROWS UNBOUNDED]", "(join s[range 2*1000000]@x s[unbounded])"},
        {"s [range 1.5 min slide 500ms]", "s[range 1.5*60000000 500*1000]"},
        {"s [range 1h30m slide 10]", "s[range 5400000000*1 10]"},
        {"s [Partition By s.a, b Rows 10 Slide 2]", "s[rows 10 2 by:s.a b]"},
        {"s [partition by session session 1 day]", "s[session 1*86400000000 by:session]"},
        {0},
    };
    check("select * from %s", "(select * from:%s)", examples);
}

static void queries(void **state) {
    (void)state;
    static const example examples[] = {
        {"select distinct a from t where b group by 1, c having d window w as (order by e) "
         "qualify f order by g nulls last limit 2 offset 3",
         "(select distinct a from:t where:b group:1 c having:d w{ order:e} qualify:f order:g/last "
         "limit:2 offset:3)"},
        {"select all 1 limit 3, 2", "(select 1 limit:2 offset:3)"},
        {"select 1 union all select 2 intersect select 3 order by 1",
         "(intersect (union all (select 1) (select 2)) (select 3) order:1)"},
        {"Istream (R1 Except R2)", "(istream (except (select * from:R1) (select * from:R2)))"},
        {"R union S;", "(union (select * from:R) (select * from:S))"},
        {"Select Rstream(Distinct a, b) From S [Now] limit 1",
         "(rstream (select distinct a b from:S[now] limit:1))"},
        {"select dstream(*) from s", "(dstream (select * from:s))"},
        {"(select 1 limit 5) order by 1", "(select * from:(select 1 limit:5) order:1)"},
        {"with t(a, b) as (select 1, 2), u as (select 3) rstream(select a from t)",
         "(rstream with:t:a,b(select 1 2) with:u(select 3) (select a from:t))"},
        {0},
    };
    check("%s", "%s", examples);
}

static void statements(void **state) {
    (void)state;
    static const example examples[] = {
        {"register stream S (A integer, B float, C char (10), D byte)",
         "create stream S A:integer B:real C:text D:text"},
        {"REGISTER RELATION R (a int) from stdin", "create table R a:integer '-'"},
        {"create table t (a INTEGER PRIMARY KEY, b VARCHAR(30) NOT NULL UNIQUE CHECK (b > 0), c, "
         "constraint k primary key (a, b), foreign key (c) references u (c))",
         "create table t a:integer b:text c:null"},
        {"create stream s from 'a.csv' with (time = ts:ms, Max_Gap = 5s, input-format 'csv', "
         "follow, table = 'x')",
         "create stream s 'a.csv' time=ts:ms max-gap=5s input-format=csv follow=true table=x"},
        {"create or replace view v (a) as select 1", "create replace view v a:null (select 1)"},
        {"create unique index i on t (a desc, b); drop index i", "nothing; nothing"},
        {"insert into t (b, a) values (1, null), (-2, 'x')",
         "insert t b:null a:null row:1 null row:-2 'x'"},
        {"insert into t select * from u", "insert t (select * from:u)"},
        {";; drop view if exists v ;;", "drop if view v"},
        {"copy (select 1) to 'o.db' with (table = 't')", "copy 'o.db' table=t (select 1)"},
        {"explain dot select 1; explain istream(s)",
         "explain dot (select 1); explain (istream (select * from:s))"},
        {"def f(xs: Vec[f64]): f64 = { 1 } select 2", "def f:f64 xs:Vec[f64] (do 1); (select 2)"},
        {"def f(a, b) = a ?? b; def g() = {x: 1};", "def f a b (?? a b); def g (record x 1)"},
        {0},
    };
    check("%s", "%s", examples);
}

static void def_bodies(void **state) {
    (void)state;
    static const example examples[] = {
        {"a || !b && c ?? 0 + 1 > -d.pow(2)",
         "(|| a (&& (! b) (> (?? c (+ 0 1)) (neg (:pow d 2)))))"},
        {"var s = 0.0; for x in xs { s += x; } (s / 2).sqrt()",
         "(var s 0r) (for x xs (do (set s (+ s x)))) (:sqrt (/ s 2))"},
        {"val (a, b) = f(p)\n[a, \"x\\n\"] + xs[0]",
         "(val a,b (f p)) (+ (list a 'x\n') (at xs 0))"},
        {"val a: f64 = b\n - c\n(a, p.1)", "(val a (- b c)) (tuple a (at p 1))"},
        {"if a { [] } else if b { {k: r.\"x y\"} } else { 2.pow(3) }",
         "(if a (do (list)) (if b (do (record k (.x y r))) (do (:pow 2 3))))"},
        {"if a { n *= 2 } -n", "(if a (do (set n (* n 2)))) (neg n)"},
        {"xs.fold(0, fun(s, x) = s + x) // the sum\n", "(:fold xs 0 (fun s,x (+ s x)))"},
        {0},
    };
    check("def f() = { %s }", "def f (do %s)", examples);
}

static void items_are_named_as_typed(void **state) {
    (void)state;
    static const char *const typed[] = {
        "Sum( a )",     "(a + b) * 2",         "- 1",
        "((select 1))", "a not null",          "not exists (select 1)",
        "f() over w",   "interval '5' minute", "+a"};
    for (size_t i = 0; i < COUNT_OF(typed); i++) {
        ast_script script = parsed(arena_printf(&trees, "select %s  as x from t", typed[i]));
        span at = script.statements[0]->query->items[0].at;
        assert_string_equal(arena_strndup(&trees, at.source + at.offset, at.length), typed[i]);
    }
}

static void brooklet_programs(void **state) {
    (void)state;
    const char *text = "def A(x) = { [x] }\nexplain dot output o; input i, j;\n"
                       "(q, $v) <- A(i, j, $v, $w);\n(o) ← B(q);\ndef B(x) = [x];";
    assert_true(text_is_brooklet(text));
    assert_false(text_is_brooklet("def A(x) = { x } explain brooklet select output from input"));
    assert_false(text_is_brooklet("output union input"));
    ast_brooklet_script script;
    failure err;
    assert_int_equal(parse_brooklet(text, &trees, &script, &err), OK);
    assert_true(script.explained && script.explain == EXPLAIN_DOT);
    buffer out = {.mem = &mem};
    outline_brooklet(&out, &script.program);
    assert_string_equal(out.data, "out:o in:i,j; q $v <- A i,j $v,w; o <- B q; def A; def B");
    buffer_free(&out);
}

static void completeness(void **state) {
    (void)state;
    static const char *const complete[] = {"select 1;", "select 1; -- c",
                                           "select * from s [rows 5;", "def f(x) = { a; { b } }",
                                           "def f(x) = if x { 1 };"};
    static const char *const open[] = {"",
                                       ";",
                                       "select 1; select 2",
                                       "select ';",
                                       "select 1 /* ;",
                                       "def f(x) = { a;",
                                       "def f(x) = if x { 1 }"};
    for (size_t i = 0; i < COUNT_OF(complete); i++)
        assert_true(statement_is_complete(complete[i]));
    for (size_t i = 0; i < COUNT_OF(open); i++)
        assert_false(statement_is_complete(open[i]));
    assert_true(text_is_blank(" ; -- c\n /* d */"));
    assert_false(text_is_blank("/* d"));
}

static void identifiers(void **state) {
    (void)state;
    const char *text = "select open, \"a b\" from t where 'x'; more";
    ast_names names;
    assert_int_equal(list_identifiers((span){text, 0, 36}, &trees, &names), OK);
    assert_int_equal(names.count, 3);
    assert_string_equal(names.items[1], "a b");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_follow_sqlite),
        cmocka_unit_test(expressions),
        cmocka_unit_test(every_soft_keyword_is_a_name),
        cmocka_unit_test(from_clauses),
        cmocka_unit_test(queries),
        cmocka_unit_test(statements),
        cmocka_unit_test(def_bodies),
        cmocka_unit_test(items_are_named_as_typed),
        cmocka_unit_test(brooklet_programs),
        cmocka_unit_test(completeness),
        cmocka_unit_test(identifiers),
    };
    memory_init(&mem, SIZE_MAX);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&trees);
    memory_destroy(&mem);
    return failed;
}
