/* The type descriptor, through the built-in types and through one that only this file knows. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "core/archive.h"
#include "core/time/calendar.h"
#include "core/type/timestamp.h"

static const type_descriptor nanosecond_type = {.name = "timestamp_ns",
                                                TIMESTAMP_PER_SECOND(NANOS_PER_SECOND)};

static value parsed(const type_descriptor *type, const char *text) {
    value x = {0};
    assert_true(type->parse(type, text, strlen(text), &x.i64));
    return x;
}

static void assert_prints(const type_descriptor *type, const value *x, const char *expected) {
    char room[FORMATTED_MAX];
    size_t length;
    const char *text = type->format(type, &x->i64, room, &length);
    assert_int_equal(length, strlen(expected));
    assert_memory_equal(text, expected, length);
}

static void assert_survives_saving(const type_descriptor *type, value x) {
    memory mem;
    memory_init(&mem, SIZE_MAX);
    buffer bytes = {.mem = &mem};
    archive out = archive_for_saving(&bytes);
    type->persist(&out, &x.i64);
    archive in = archive_for_loading(bytes.data, bytes.length);
    value loaded = {0};
    type->persist(&in, &loaded.i64);
    assert_true(out.status == OK && in.status == OK && in.next == in.end);
    assert_int_equal(type->compare(&x.i64, &loaded.i64), 0);
    assert_true(type->hash(&x.i64) == type->hash(&loaded.i64));
    buffer_free(&bytes);
    memory_destroy(&mem);
}

/* `texts` are as they print, in rising order, up to a NULL. */
static void check_values(const type_descriptor *type, const char *const *texts) {
    for (int i = 0; texts[i]; i++) {
        value x = parsed(type, texts[i]);
        assert_prints(type, &x, texts[i]);
        assert_survives_saving(type, x);
        for (int j = 0; j < i; j++) {
            value less = parsed(type, texts[j]);
            assert_true(type->compare(&less.i64, &x.i64) < 0);
            assert_true(type->compare(&x.i64, &less.i64) > 0);
            assert_true(type->hash(&x.i64) != type->hash(&less.i64));
        }
    }
}

#define CHECK_VALUES(type, ...) check_values(type, (const char *const[]){__VA_ARGS__, NULL})

static void built_in_types_work_through_their_descriptors(void **state) {
    (void)state;
    CHECK_VALUES(descriptor_of(TYPE_BOOL), "false", "true");
    CHECK_VALUES(descriptor_of(TYPE_INT), "-9223372036854775808", "0", "9007199254740993");
    CHECK_VALUES(descriptor_of(TYPE_REAL), "-inf", "-2.5", "0", "1e+21");
    CHECK_VALUES(descriptor_of(TYPE_TEXT), "", "a", "a text that is not inline", "b");
    CHECK_VALUES(descriptor_of(TYPE_TIME), "1969-12-31T23:59:59.999999", "2010-01-21T09:30:00");
    const type_descriptor *real = descriptor_of(TYPE_REAL);
    assert_true(real->hash(&(double){0.0}) == real->hash(&(double){-0.0}));
}

static void a_nanosecond_timestamp_needs_only_a_descriptor(void **state) {
    (void)state;
    const type_descriptor *type = &nanosecond_type;
    CHECK_VALUES(type, "1969-12-31T23:59:59.999999999", "2010-01-21T09:30:00",
                 "2010-01-21T09:30:00.000000001", "2010-01-21T09:30:00.000001",
                 "2010-01-21T09:30:00.123456789", "2010-01-21T09:30:00.250");
    assert_true(parsed(type, "1970-01-01 01:00:01.000000007+01:00").i64 == 1000000007);
    assert_true(parsed(descriptor_of(TYPE_TIME), "1970-01-01 00:00:01.000000007").i64 == 1000000);
    int64_t slot;
    assert_false(type->parse(type, "2263-01-01", 10, &slot));
    assert_false(type->parse(type, "01/02/2010", 10, &slot));
}

static void types_are_found_by_any_of_their_names(void **state) {
    (void)state;
    value_type type;
    assert_true(type_from_name("Double Precision", &type) && type == TYPE_REAL);
    assert_true(type_from_name("timestamp", &type) && type == TYPE_TIME);
    assert_false(type_from_name("null", &type));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(built_in_types_work_through_their_descriptors),
        cmocka_unit_test(a_nanosecond_timestamp_needs_only_a_descriptor),
        cmocka_unit_test(types_are_found_by_any_of_their_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
