/* push.c: adding rows, bytes and time to a stream or table that has no source. */
#include "engine/api/push.h"

#include <math.h>

#include "core/type/timestamp.h"
#include "engine/api/standing.h"
#include "engine/cluster/worker.h"

enum { MAX_LINE_BYTES = 16 << 20 };

status push_find_target(cql *db, const char *name, span at, object **out) {
    location o = location_of(db, name, false);
    *out = o.declared;
    if (o.pushed)
        return OK;
    /* With no statement to blame, the fault is in an argument. */
    status code = at.source ? ERR_QUERY : ERR_USAGE;
    if (!o.path && !o.arrow && !o.declared) {
        catalog_fail_missing(&db->catalog, "stream or table", name, at, &db->err);
        return code;
    }
    const char *why = o.path                     ? "it reads a file"
                      : o.arrow                  ? "it is bound to an Arrow stream"
                      : object_query(o.declared) ? "it is a query"
                                                 : "it has no columns";
    fail_at(&db->err, code, at, "cannot add rows to \"%s\", because %s", name, why);
    return with_hint(&db->err, code,
                     "Rows go into a table or a stream with columns and no source.");
}

static status push_and_pause(source *s, void *context, failure *err) {
    const ring *parts = context;
    for (size_t i = 0; i < parts->count; i++)
        TRY(part_push(batch_queue_at(parts, i), s, err));
    source_push_pause(s);
    return OK;
}

status push_parts(cql *db, object *o, const ring *parts) {
    bool taken = false;
    if (standing_part(db) && standing_part(db)->plan.role != CQL_SENDER)
        return fail(&db->err, ERR_USAGE,
                    "of the parts of a divided query, only a sender takes rows");
    status outcome = standing_apply(db, o, push_and_pause, (void *)parts, &taken);
    if (taken)
        return outcome;
    o->version++;
    for (size_t i = 0; i < parts->count; i++)
        TRY(store_add(&o->rows, batch_queue_at(parts, i)));
    return OK;
}

/* Takes over `part`, and adds it if it was `filled` in. */
static status add_part(cql *db, object *o, batch *part, status filled) {
    ring one = {(uint64_t *)&part, .count = 1, .capacity = 1};
    status outcome = filled == OK ? push_parts(db, o, &one) : filled;
    batch_release(part);
    return outcome;
}

static bool real_is_integer(double x, int64_t *integer) {
    if (!(x >= -0x1p63 && x < 0x1p63) || x != trunc(x))
        return false;
    *integer = (int64_t)x;
    return true;
}

static bool convert_to_time(const value *x, const time_zone *zone, value *out) {
    parsed_time time;
    zone_clock clock = zone_clock_for(zone, MAX(type_per_second(x->type), MICROS_PER_SECOND));
    if (type_is_timestamp(x->type))
        return time_rescale(type_is_local(x->type) ? zone_from_local(&clock, x->i64) : x->i64,
                            clock.per_second, type_per_second(out->type), &out->i64);
    return type_is_text(x->type) &&
           parse_timestamp(text_data(&x->text), x->text.length, ORDER_UNKNOWN, &time) &&
           !time.ambiguous && parsed_time_value(time, out->type, &clock, &out->i64);
}

/* Converts `x`, which is not NULL, to `out->type`. Text may point into `room`. Unlike a cast, it
 * refuses what it would change: 2.0 and '2' fit an integer column, and 2.5 and '2x' do not. */
static bool convert(const value *x, const time_zone *zone, char *room, value *out) {
    if (x->type == out->type) {
        *out = *x;
        return true;
    }
    if (type_is_text(out->type)) {
        out->text = value_format_in(x, zone, room);
        return true;
    }
    if (type_is_timestamp(out->type))
        return convert_to_time(x, zone, out);
    if (type_is_text(x->type))
        return value_parse(out, text_data(&x->text), x->text.length);
    if (type_is_timestamp(x->type))
        return false;
    if (out->type == TYPE_REAL) {
        out->f64 = (double)x->i64;
        return true;
    }
    out->i64 = x->i64;
    if (x->type == TYPE_REAL && !real_is_integer(x->f64, &out->i64))
        return false;
    return out->type == TYPE_INT || out->i64 == 0 || out->i64 == 1;
}

static status store_value(cql *db, batch *b, const object *o, int c, size_t row, const value *x,
                          span at) {
    vector *column = &b->columns[c];
    char room[FORMATTED_MAX];
    value converted = {.type = column->type, .null = x->null, .text = text_borrow("", 0)};
    if (x->null) {
        TRY(vector_allow_nulls(column, b->rows, &b->arena));
    } else if (!convert(x, db->settings.zone, room, &converted)) {
        text_ref printed = value_format(x, room);
        return fail_at(&db->err, ERR_DATA, at,
                       "column \"%s\" of \"%s\" is %s, and cannot hold \"%.*s\"",
                       o->columns[c].name, o->name, type_name(column->type),
                       (int)MIN(printed.length, 80), text_data(&printed));
    }
    TRY(value_keep(&converted, &b->arena));
    vector_set(column, row, &converted);
    return OK;
}

status push_fill_column(cql *db, batch *b, const object *o, int c, const vector *values) {
    vector *column = &b->columns[c];
    TRY(vector_alloc(column, o->columns[c].type, b->rows, &b->arena));
    if (values->type == column->type) {
        memcpy(column->data, values->data, b->rows * type_width(column->type));
        column->valid = values->valid;
        return vector_keep(column, b->rows, &b->arena);
    }
    for (size_t row = 0; row < b->rows; row++) {
        value x = vector_get(values, row);
        TRY(store_value(db, b, o, c, row, &x, (span){0}));
    }
    return OK;
}

static status fill(cql *db, batch *b, const object *o, const value *values, span at) {
    b->time = arena_zalloc(&b->arena, b->rows * sizeof *b->time);
    if (!b->time)
        return ERR_MEMORY;
    for (int c = 0; c < o->column_count; c++) {
        vector *column = &b->columns[c];
        TRY(vector_alloc(column, o->columns[c].type, b->rows, &b->arena));
        const value *x = values + c;
        for (size_t row = 0; row < b->rows; row++, x += o->column_count) {
            bool borrows = type_is_text(x->type) && x->text.length > TEXT_INLINE;
            if (x->type == column->type && !x->null && !borrows)
                vector_set(column, row, x);
            else
                TRY(store_value(db, b, o, c, row, x, at));
        }
    }
    return OK;
}

status push_rows(cql *db, object *o, const value *values, size_t count, span at) {
    if (count > UINT32_MAX)
        return fail_at(&db->err, ERR_USAGE, at, "too many rows to add at once");
    if (!count)
        return OK;
    batch *rows = batch_new(&db->mem, o->column_count);
    if (rows)
        rows->rows = (uint32_t)count;
    return add_part(db, o, rows, rows ? fill(db, rows, o, values, at) : ERR_MEMORY);
}

static status import_value(const cql_value *x, value *out, failure *err) {
    *out = (value){.type = (value_type)x->type, .i64 = x->integer};
    switch (x->type) {
    case CQL_NULL: out->null = true; return OK;
    case CQL_BOOLEAN: out->i64 = x->integer != 0; return OK;
    case CQL_INTEGER:
    case CQL_TIMESTAMP: return OK;
    case CQL_REAL:
        out->f64 = x->real;
        out->null = isnan(x->real);
        return OK;
    case CQL_TEXT:
        if (x->length > MAX_LINE_BYTES)
            return fail(err, ERR_DATA, "a text is longer than the limit of 16 MiB");
        out->text = text_borrow(x->text, x->length);
        return OK;
    }
    return fail(err, ERR_USAGE, "%d is not a cql_type", (int)x->type);
}

static status push_values(cql *db, const char *name, const cql_value *given, size_t rows) {
    object *o = NULL;
    TRY(push_find_target(db, name, (span){0}, &o));
    if (rows > UINT32_MAX)
        return ERR_MEMORY;
    size_t count = rows * o->column_count;
    value *values = mem_alloc(&db->mem, count * sizeof *values);
    status outcome = values ? OK : ERR_MEMORY;
    for (size_t i = 0; i < count && outcome == OK; i++)
        outcome = import_value(&given[i], &values[i], &db->err);
    if (outcome == OK)
        outcome = push_rows(db, o, values, rows, (span){0});
    mem_free(values);
    return outcome;
}

cql_status cql_push(cql *db, const char *stream, const cql_value *values, size_t rows) {
    return handle_run_result(db, push_values(db, stream, values, rows), NULL);
}

/* Passes on the first `size` waiting bytes. */
static status pass_on_lines(cql *db, object *o, size_t size) {
    buffer *waiting = &o->half_line;
    batch *part = part_of_bytes(&db->mem, waiting->data, size);
    waiting->length -= size;
    memmove(waiting->data, waiting->data + size, waiting->length);
    return add_part(db, o, part, part ? OK : ERR_MEMORY);
}

/* The half-written line waits here, and not in each source, so that a query that is registered
 * in the middle of it sees it whole. */
static status push_bytes(cql *db, const char *name, const char *bytes, size_t size) {
    object *o = NULL;
    TRY(push_find_target(db, name, (span){0}, &o));
    buffer *waiting = &o->half_line;
    waiting->failed = false;
    buffer_append(waiting, bytes, size);
    TRY(buffer_status(waiting));
    size_t complete = size;
    while (complete && bytes[complete - 1] != '\n' && bytes[complete - 1] != '\r')
        complete--;
    if (waiting->length > MAX_LINE_BYTES && !complete)
        complete = size;
    return complete ? pass_on_lines(db, o, waiting->length - size + complete) : OK;
}

cql_status cql_push_csv(cql *db, const char *stream, const char *bytes, size_t size) {
    return handle_run_result(db, push_bytes(db, stream, bytes, size), NULL);
}

/* A time column's value, in microseconds. */
static bool time_of_value(const cql_value *x, const time_scale *scale, const time_zone *zone,
                          int64_t *micros) {
    parsed_time parsed;
    if (x->type == CQL_TEXT && parse_timestamp(x->text, x->length, ORDER_UNKNOWN, &parsed)) {
        zone_clock clock = zone_clock_for(zone, MICROS_PER_SECOND);
        return type_is_timestamp(scale->type) && !parsed.ambiguous &&
               parsed_time_value(parsed, TYPE_TIME, &clock, micros);
    }
    *micros = x->integer;
    if (x->type == CQL_TIMESTAMP || type_is_timestamp(scale->type))
        return x->type == CQL_TIMESTAMP && type_is_timestamp(scale->type);
    long double number = x->type == CQL_REAL ? x->real : (long double)x->integer;
    number = roundl(number * scale->per_number) * MICROS_PER_SECOND / scale->per_second;
    if ((x->type != CQL_REAL && x->type != CQL_INTEGER) || !(fabsl(number) < 0x1p62))
        return false;
    *micros = (int64_t)floorl(number);
    return true;
}

typedef struct {
    const cql_value *time;
    const time_zone *zone;
    bool refused;
    worker *worker;
} advance;

/* A bad time is the caller's fault, and must not end the query. */
static status advance_source(source *s, void *context, failure *err) {
    advance *a = context;
    source_time found;
    int64_t micros = 0;
    if (a->worker && a->time->type == CQL_TIMESTAMP)
        return worker_advance(a->worker, s, a->time->integer);
    TRY(source_find_time(s, false, &found, err));
    if (found.timing == TIMING_COLUMN && time_of_value(a->time, &found.scale, a->zone, &micros))
        return a->worker ? worker_advance(a->worker, s, micros) : source_push_time(s, micros, err);
    a->refused = true;
    return OK;
}

static status advance_stream(cql *db, const char *name, const cql_value *time) {
    object *o = NULL;
    advance a = {time, .zone = db->settings.zone};
    TRY(push_find_target(db, name, (span){0}, &o));
    a.worker = standing_part(db) ? standing_part(db)->plan.worker : NULL;
    TRY(standing_apply(db, o, advance_source, &a, NULL));
    return a.refused
               ? fail(&db->err, ERR_USAGE, "that is no value of a time column of \"%s\"", name)
               : OK;
}

cql_status cql_advance(cql *db, const char *stream, cql_value time) {
    return handle_run_result(db, advance_stream(db, stream, &time), NULL);
}

static status end_source(source *s, void *context, failure *err) {
    (void)context;
    (void)err;
    source_stop(s);
    return OK;
}

static status end_stream(cql *db, const char *name) {
    object *o = NULL;
    TRY(push_find_target(db, name, (span){0}, &o));
    if (o->half_line.length)
        TRY(push_bytes(db, name, "\n", 1));
    return standing_apply(db, o, end_source, NULL, NULL);
}

cql_status cql_end(cql *db, const char *stream) {
    return handle_run_result(db, end_stream(db, stream), NULL);
}
