/* insert.c: `insert`, and the calls that push rows, bytes and time. */
#include "engine/insert.h"

#include <math.h>
#include <strings.h>

#include "core/calendar.h"
#include "engine/convert.h"
#include "engine/standing.h"

enum { MAX_LINE_BYTES = 16 << 20 };

static status find_target(cql *db, const char *name, span at, object **out) {
    origin o = origin_of(db, name, false);
    *out = o.declared;
    if (o.pushed)
        return OK;
    if (o.path || o.declared) {
        fail_at(&db->err, ERR_QUERY, at, "cannot add rows to \"%s\", because %s", name,
                o.path                     ? "it reads a file"
                : object_query(o.declared) ? "it is a query"
                                           : "it has no columns");
        failure_hint(&db->err, "Rows go into a table or a stream with columns and no source.");
    } else {
        catalog_fail_missing(&db->catalog, "stream or table", name, at, &db->err);
    }
    return ERR_QUERY;
}

/* Takes over `part`. */
static status add_part(cql *db, object *o, batch *part) {
    if (!part)
        return ERR_MEMORY;
    bool taken = false;
    status outcome = standing_push(db, o, part, &taken);
    if (!taken) {
        outcome = store_add(&o->rows, part);
        o->version++;
    }
    batch_release(part);
    return outcome;
}

static status add_rows(cql *db, object *o, const value *values, size_t count, span at) {
    if (count > UINT32_MAX)
        return fail_at(&db->err, ERR_USAGE, at, "too many rows to add at once");
    batch *rows = NULL;
    if (!count)
        return OK;
    TRY(convert_rows(o, values, (uint32_t)count, at, &rows, &db->err));
    return add_part(db, o, rows);
}

/* The rows of one `insert`, as they are worked out. */
typedef struct {
    cql *db;
    script *script;
    const ast_statement *statement;
    object *target;
    arena arena;
    int *positions; /* The target's column for each value of a row. */
    int width;
    value *values; /* Whole rows of the target. */
    size_t row_count, capacity;
} insertion;

static status find_position(insertion *in, const ast_column *named, int *position) {
    const object *o = in->target;
    nearest_name search = {.word = named->name};
    for (*position = 0; *position < o->column_count; ++*position) {
        if (strcasecmp(o->columns[*position].name, named->name) == 0)
            return OK;
        nearest_name_offer(&search, o->columns[*position].name);
    }
    fail_at(&in->db->err, ERR_QUERY, named->at, "\"%s\" has no column \"%s\"", o->name,
            named->name);
    if (search.best)
        failure_hint(&in->db->err, "Did you mean \"%s\"?", search.best);
    return ERR_QUERY;
}

static status find_positions(insertion *in) {
    const ast_statement *s = in->statement;
    in->width = s->column_count ? s->column_count : in->target->column_count;
    in->positions = ARENA_ARRAY(&in->arena, int, in->width);
    if (!in->positions)
        return ERR_MEMORY;
    for (int i = 0; i < in->width; i++) {
        in->positions[i] = i;
        if (!s->column_count)
            continue;
        TRY(find_position(in, &s->columns[i], &in->positions[i]));
        for (int j = 0; j < i; j++)
            if (in->positions[j] == in->positions[i])
                return fail_at(&in->db->err, ERR_QUERY, s->columns[i].at,
                               "column \"%s\" is named twice", s->columns[i].name);
    }
    return OK;
}

static status check_width(insertion *in, int width) {
    if (width == in->width)
        return OK;
    return fail_at(&in->db->err, ERR_QUERY, in->statement->name_at,
                   "each row needs %d value%s, and has %d", in->width, in->width == 1 ? "" : "s",
                   width);
}

/* Appends a row of NULLs. */
static status new_row(insertion *in, value **row) {
    size_t columns = in->target->column_count;
    TRY(RESERVE(&in->db->mem, in->values, in->capacity, (in->row_count + 1) * columns));
    *row = in->values + in->row_count++ * columns;
    for (size_t c = 0; c < columns; c++)
        (*row)[c] = (value){.null = true};
    return OK;
}

static status collect(void *context, batch *rows, failure *err) {
    (void)err;
    insertion *in = context;
    for (uint32_t i = 0; i < rows->rows; i++) {
        value *row = NULL;
        TRY(new_row(in, &row));
        for (int c = 0; c < in->width; c++) {
            value *x = &row[in->positions[c]];
            *x = vector_get(&rows->columns[c], i);
            if (x->type == TYPE_TEXT && !x->null)
                TRY(text_keep(&x->text, &in->arena));
        }
    }
    return OK;
}

static status run_collecting(insertion *in, run *r, const ast_query *query) {
    run_query *q = NULL;
    int queue = 0;
    r->settings.emit = EMIT_FINAL;
    r->settings.stats = false;
    TRY(run_plan(r, query, &q));
    TRY(check_width(in, q->shape->types.count));
    TRY(run_translate(r, q, &queue));
    TRY(run_add(r, q, queue, &(sink_options){.take = collect, .context = in}, query->at));
    TRY(run_start(r));
    return run_to_end(r);
}

static status collect_query(insertion *in, const ast_query *query) {
    run *r = NULL;
    status outcome = run_open(in->db, in->script, RUN_PLAIN, &r);
    if (outcome == OK)
        outcome = run_collecting(in, r, query);
    run_close(r);
    return outcome;
}

/* Reads a literal, perhaps with a minus sign; false for anything else. */
static bool read_literal(const ast_expr *e, value *out) {
    bool negated = e->kind == AST_NEGATE;
    const ast_expr *literal = negated ? e->args[0] : e;
    *out = literal->literal;
    if (literal->kind != AST_LITERAL || !negated)
        return literal->kind == AST_LITERAL;
    if (out->type == TYPE_REAL)
        out->f64 = -out->f64;
    return out->type == TYPE_REAL ||
           (out->type == TYPE_INT && !__builtin_sub_overflow(0, out->i64, &out->i64));
}

/* A row that is not all literals is worked out as `select row`. */
static status collect_row(insertion *in, ast_exprs exprs) {
    TRY(check_width(in, exprs.count));
    value *row = NULL;
    TRY(new_row(in, &row));
    int known = 0;
    while (known < in->width && read_literal(exprs.items[known], &row[in->positions[known]]))
        known++;
    if (known == in->width)
        return OK;
    in->row_count--;
    ast_query select = {.kind = QUERY_SELECT, .at = in->statement->at, .item_count = in->width};
    select.items = ARENA_ARRAY(&in->arena, ast_item, in->width);
    if (!select.items)
        return ERR_MEMORY;
    for (int c = 0; c < in->width; c++)
        select.items[c] = (ast_item){.at = exprs.items[c]->at, .expr = exprs.items[c]};
    return collect_query(in, &select);
}

static status insert_rows(insertion *in) {
    const ast_statement *s = in->statement;
    TRY(find_target(in->db, s->name, s->name_at, &in->target));
    TRY(find_positions(in));
    if (s->query)
        TRY(collect_query(in, s->query));
    for (int i = 0; i < s->row_count; i++)
        TRY(collect_row(in, s->rows[i]));
    return add_rows(in->db, in->target, in->values, in->row_count, s->name_at);
}

status insert_statement(cql *db, script *from, const ast_statement *insert) {
    insertion in = {.db = db, .script = from, .statement = insert, .arena.mem = &db->mem};
    status outcome = insert_rows(&in);
    mem_free(in.values);
    arena_free(&in.arena);
    return outcome;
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
    TRY(find_target(db, name, (span){0}, &o));
    if (rows > UINT32_MAX)
        return ERR_MEMORY;
    size_t count = rows * o->column_count;
    value *values = mem_alloc(&db->mem, count * sizeof *values);
    status outcome = values ? OK : ERR_MEMORY;
    for (size_t i = 0; i < count && outcome == OK; i++)
        outcome = import_value(&given[i], &values[i], &db->err);
    if (outcome == OK)
        outcome = add_rows(db, o, values, rows, (span){0});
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
    return add_part(db, o, part);
}

/* The half-written line waits here, and not in each source, so that a query that is registered
 * in the middle of it sees it whole. */
static status push_bytes(cql *db, const char *name, const char *bytes, size_t size) {
    object *o = NULL;
    TRY(find_target(db, name, (span){0}, &o));
    buffer *waiting = &o->half_line;
    waiting->failed = false;
    buffer_append(waiting, bytes, size);
    TRY(buffer_status(waiting));
    size_t whole = size;
    while (whole && bytes[whole - 1] != '\n' && bytes[whole - 1] != '\r')
        whole--;
    if (waiting->length > MAX_LINE_BYTES && !whole)
        whole = size;
    return whole ? pass_on_lines(db, o, waiting->length - size + whole) : OK;
}

cql_status cql_push_csv(cql *db, const char *stream, const char *bytes, size_t size) {
    return handle_run_result(db, push_bytes(db, stream, bytes, size), NULL);
}

/* A time column's value, in microseconds. */
static bool time_of_value(const cql_value *x, const time_scale *scale, int64_t *micros) {
    parsed_time parsed;
    if (x->type == CQL_TEXT && parse_timestamp(x->text, x->length, ORDER_UNKNOWN, &parsed)) {
        *micros = parsed.micros;
        return scale->type == TYPE_TIME && !parsed.ambiguous;
    }
    *micros = x->integer;
    if (x->type == CQL_TIMESTAMP || scale->type == TYPE_TIME)
        return x->type == CQL_TIMESTAMP && scale->type == TYPE_TIME;
    long double number = x->type == CQL_REAL ? x->real : (long double)x->integer;
    number = roundl(number * scale->per_number) * MICROS_PER_SECOND / scale->per_second;
    if ((x->type != CQL_REAL && x->type != CQL_INTEGER) || !(fabsl(number) < 0x1p62))
        return false;
    *micros = (int64_t)floorl(number);
    return true;
}

typedef struct {
    const cql_value *time;
    bool refused;
} advance;

/* A bad time is the caller's fault, and must not end the query. */
static status advance_source(source *s, void *context, failure *err) {
    advance *a = context;
    source_time found;
    int64_t micros = 0;
    TRY(source_find_time(s, false, &found, err));
    if (found.timing == TIMING_COLUMN && time_of_value(a->time, &found.scale, &micros))
        return source_push_time(s, micros, err);
    a->refused = true;
    return OK;
}

static status advance_stream(cql *db, const char *name, const cql_value *time) {
    object *o = NULL;
    advance a = {time, false};
    TRY(find_target(db, name, (span){0}, &o));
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
    TRY(find_target(db, name, (span){0}, &o));
    if (o->half_line.length)
        TRY(push_bytes(db, name, "\n", 1));
    return standing_apply(db, o, end_source, NULL, NULL);
}

cql_status cql_end(cql *db, const char *stream) {
    return handle_run_result(db, end_stream(db, stream), NULL);
}
