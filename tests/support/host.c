#include "tests/support/host.h"

#include <string.h>

#include "engine/handle.h"

static void keep_notice(void *context, const char *text) {
    buffer_printf(&((host *)context)->notices, "%s\n", text);
}

void host_open(host *h, const char *options) {
    *h = (host){.db = cql_open(), .out = text_new(), .notices = text_new()};
    assert_non_null(h->db);
    cql_on_notice(h->db, keep_notice, h);
    host_set(h, "format=csv");
    host_set(h, options);
}

void host_set(host *h, const char *options) {
    buffer copy = text_new();
    buffer_puts(&copy, options);
    for (char *rest = copy.data; rest;) {
        char *value = strsep(&rest, " ");
        const char *name = strsep(&value, "=");
        if (*name)
            assert_ok(h, cql_set(h->db, name, value));
    }
    buffer_free(&copy);
}

void host_close(host *h) {
    assert_int_equal(handle_close(h->db), 0);
    buffer_free(&h->out);
    buffer_free(&h->notices);
}

static double number_of(cql_value x) {
    return x.type == CQL_TIMESTAMP ? (double)x.integer : x.real == 0 ? 0 : x.real;
}

void host_print_value(buffer *out, cql_value x) {
    buffer_puts(out, ",");
    if (x.type == CQL_TEXT)
        buffer_printf(out, "'%.*s'", (int)x.length, x.text);
    else if (x.type == CQL_NULL)
        buffer_puts(out, "null");
    else
        buffer_printf(out, "%.17g", number_of(x));
}

static void print_row(host *h, const cql_result *result) {
    const cql_shape *shape = cql_result_shape(result);
    if (shape->shows_time)
        buffer_printf(&h->out, "%.17g", number_of(cql_row_value(result, CQL_TIME_COLUMN)));
    if (shape->shows_op)
        buffer_puts(&h->out, cql_row_op(result) > 0 ? ",+" : ",-");
    for (int c = 0; c < shape->columns; c++)
        host_print_value(&h->out, cql_row_value(result, c));
    buffer_puts(&h->out, "\n");
}

int host_event(void *context, cql_event event, const cql_result *result) {
    host *h = context;
    size_t size = 0;
    const char *bytes = cql_bytes(result, &size);
    buffer_append(&h->out, bytes, size);
    if (event == CQL_ROW)
        print_row(h, result);
    if (event == CQL_BEGIN)
        h->shape = *cql_result_shape(result);
    h->begun += event == CQL_BEGIN;
    h->ended += event == CQL_END;
    return 0;
}

cql_status host_execute(host *h, const char *script) {
    return cql_execute(h->db, script, NULL, host_event, h);
}

cql_status host_register(host *h, const char *script) {
    return cql_register(h->db, script, NULL, host_event, h);
}

void assert_ok(const host *h, cql_status outcome) {
    assert_string_equal(cql_error(h->db), "");
    assert_int_equal(outcome, CQL_OK);
}

void assert_printed(host *h, const char *expected) {
    assert_string_equal(h->out.data, expected);
    text_clear(&h->out);
}

void assert_refused(const host *h, cql_status outcome, cql_status expected, const char *words) {
    assert_contains(cql_error(h->db), words);
    assert_int_equal(outcome, expected);
}
