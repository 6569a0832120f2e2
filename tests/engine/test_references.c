/* Which columns a script asks of one input, which is all that header detection may know of it. */
#include "engine/catalog/references.h"
#include "tests/support/testing.h"

/* `declarations` are run first, as by an earlier call. */
static void expect_asked(const char *declarations, const char *text, const char *expected) {
    memory mem;
    failure err;
    memory_init(&mem, SIZE_MAX);
    catalog names = {.mem = &mem};
    script *earlier = script_new(declarations, &mem), *s = script_new(text, &mem);
    assert_int_equal(script_parse(earlier, &err), OK);
    assert_int_equal(script_parse(s, &err), OK);
    for (int i = 0; i < earlier->count; i++)
        assert_int_equal(catalog_create(&names, earlier, earlier->statements[i], &err), OK);
    ast_names asked;
    assert_int_equal(columns_asked_of("t", s, &names, &s->arena, &asked), OK);
    char found[64] = "";
    for (int i = 0; i < asked.count && i + 1 < (int)sizeof found; i++)
        found[i] = *asked.items[i];
    assert_string_equal(found, expected);
    catalog_free(&names);
    script_release(earlier);
    script_release(s);
    memory_destroy(&mem);
}

static void only_columns_count(void **state) {
    (void)state;
    expect_asked("", "select count(*) as n, 'x' from t", "");
    expect_asked("", "select sum(a) as n from T [partition by b rows 2] where c group by d",
                 "bacd");
    expect_asked("", "select lag(a) over (partition by b order by c) from t", "abc");
}

static void those_of_other_inputs_do_not(void **state) {
    (void)state;
    expect_asked("", "select x from u; select a from t; select b from t", "ab");
    expect_asked("", "select s.a, u.x, b from t as s join u using (c)", "cab");
    expect_asked("", "select a from t, (select x from u)", "a");
    expect_asked("", "with w as (select x from u) select t.a from t, w", "a");
    expect_asked("", "select x from u where exists (select u.y from t where a = 1)", "a");
    expect_asked("", "select (select u.x from u where t.a) from t", "a");
    expect_asked("", "select x from (select a as x from t)", "a");
}

static void a_star_passes_them_on(void **state) {
    (void)state;
    expect_asked("", "select a from (select * from t)", "a");
    expect_asked("", "with w as (select * from t) select a from w", "a");
    expect_asked("", "select * from t union select * from u order by a", "a");
    expect_asked("", "create view v as select * from t; select a from v", "a");
    expect_asked("create view w as select * from v; create view v as select * from t where b;"
                 "create view unused as select x from t",
                 "select a from w", "ab");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_columns_count),
        cmocka_unit_test(those_of_other_inputs_do_not),
        cmocka_unit_test(a_star_passes_them_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
