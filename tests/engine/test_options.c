/* The table of options: what saved state says of them, and that unsetting one leaves no trace. */
#include "engine/cql.h"
#include "engine/options.h"
#include "tests/support/testing.h"

static void set(settings *s, const char *name, const char *text) {
    failure err;
    assert_int_equal(settings_set(s, name, text, &err), OK);
}

/* These are the bytes that release 1.0.0 saved. */
static void saved_options_keep_their_order(void **state) {
    (void)state;
    static const char *const pairs[] = {
        "decimal=,", "time-format=%Y", "delimiter=tab", "input-format=CSV", "pattern=x",
        "columns=a", "max-gap=1h",     "lateness=5s",   "time=a:ms",        "emit=FINAL",
        "follow=on", "strict=on",      "heartbeat=1s",  "threads=3",        "format=tsv"};
    memory mem;
    settings s;
    memory_init(&mem, SIZE_MAX);
    settings_init(&s, &mem);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        set(&s, "set", pairs[i]);
    buffer text = {.mem = &mem};
    settings_print(&s, &text);
    assert_string_equal(text.data, "emit=final\ntime=a:ms\nlateness=5s\nmax-gap=1h\ncolumns=a\n"
                                   "pattern=x\ninput-format=CSV\ndelimiter=tab\ndecimal=,\n"
                                   "time-format=%Y\n");
    buffer_free(&text);
    settings_free(&s);
    assert_int_equal(mem.used, 0);
    memory_destroy(&mem);
}

static void null_restores_the_default_and_a_mistake_changes_nothing(void **state) {
    (void)state;
    memory mem;
    settings s;
    failure err;
    memory_init(&mem, SIZE_MAX);
    settings_init(&s, &mem);
    size_t usual_limit = mem.limit;
    set(&s, "memory", "1");
    set(&s, "threads", "3");
    set(&s, "schedule", "7");
    set(&s, "format", "tsv");
    set(&s, "lateness", "2ms");
    assert_int_equal(settings_set(&s, "threads", "0", &err), ERR_USAGE);
    assert_true(mem.limit == 1 && s.threads == 3 && s.schedule.random && s.format);
    assert_int_equal(settings_for_input(&s, INPUT_STREAM).lateness, 2000);
    assert_int_equal(settings_for_input(&s, INPUT_TABLE).lateness, -1);
    const cql_option *o;
    for (int i = 0; (o = cql_option_at(i)); i++)
        if ((o->places & CQL_FOR_HANDLE) && o->value && strcmp(o->name, "set") != 0)
            set(&s, o->name, NULL);
    assert_true(mem.limit == usual_limit && s.threads == 1 && !s.schedule.random && !s.format);
    assert_int_equal(mem.used, 0);
    memory_destroy(&mem);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_options_keep_their_order),
        cmocka_unit_test(null_restores_the_default_and_a_mistake_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
