/* arrow_out.c: results as Arrow tables. A stream runs its query only while it is asked for a table,
 * on the thread that asks. It is from malloc, since it may outlast its handle. */
#include "engine/api/arrow_out.h"

#include <errno.h>
#include <stdlib.h>

#include "engine/api/statements.h"
#include "engine/run/run.h"
#include "io/arrow/export.h"

enum { TABLE_ROWS = 1 << 16, TABLE_BYTES = 16 << 20 };

static status add_rows(arrow_builder *b, const batch *rows, failure *err) {
    status added = arrow_builder_add(b, rows);
    return added == ERR_DATA ? fail(err, added, "a batch of the result has more than 2 GiB of text")
                             : added;
}

cql_status cql_result_arrow(const cql_result *result, struct ArrowSchema *schema,
                            struct ArrowArray *table) {
    arrow_builder b = {.shape = result->planned};
    if (!result->columns || result->planned->verbatim || (table && !result->rows))
        return CQL_ERR_USAGE;
    status outcome = table ? arrow_builder_add(&b, result->rows) : OK;
    if (outcome == OK && schema)
        outcome = arrow_export_schema(result->planned, schema);
    if (outcome == OK && table)
        arrow_builder_take(&b, table);
    arrow_builder_free(&b);
    return (cql_status)outcome;
}

/* ---- Streams ---- */

typedef struct waiting_table {
    struct ArrowArray table;
    struct waiting_table *next;
} waiting_table;

typedef struct result_stream {
    cql *db;                    /* NULL once that is closed. */
    run *run;                   /* NULL once it has ended. */
    struct result_stream *next; /* Of the handle's that have a run. */
    char *file;
    /* A copy of the result's, which lasts as long as the stream. */
    result_shape shape;
    void *shape_memory;
    bool has_begun, is_live;
    arrow_builder rows;
    waiting_table *first, **last;
    bool has_enough;
    status failed; /* In the listener. */
    int error;
    char *message;
} result_stream;

static const value_type text_type = TYPE_TEXT;
static const char *const text_name = "text";

/* Only what export.h looks at is kept. What is printed is one column. */
static status keep_shape(result_stream *s, const cql_result *result) {
    s->shape = (result_shape){.types = {1, &text_type}, .names = &text_name};
    if (result->shape.kind >= CQL_PLAN)
        return OK;
    const result_shape *planned = result->planned;
    size_t count = (size_t)planned->types.count,
           size = count * (sizeof(char *) + sizeof(value_type));
    for (size_t c = 0; c < count; c++)
        size += strlen(planned->names[c]) + 1;
    const char **names = s->shape_memory = malloc(size + 1);
    if (!names)
        return ERR_MEMORY;
    value_type *types = (value_type *)(names + count);
    char *text = (char *)(types + count);
    for (size_t c = 0; c < count; c++) {
        types[c] = planned->types.types[c];
        text = stpcpy((char *)(names[c] = text), planned->names[c]) + 1;
    }
    s->shape = *planned;
    s->shape.types.types = types;
    s->shape.names = names;
    return OK;
}

static status finish_table(result_stream *s) {
    if (!arrow_builder_rows(&s->rows))
        return OK;
    if (!(*s->last = calloc(1, sizeof **s->last)))
        return ERR_MEMORY;
    arrow_builder_take(&s->rows, &(*s->last)->table);
    s->last = &(*s->last)->next;
    s->has_enough = true;
    return OK;
}

static status add_bytes(result_stream *s, const cql_result *result) {
    text_ref text = text_borrow(result->bytes, result->size);
    vector column = {TYPE_TEXT, .text = &text};
    batch row = {1, 1, &column, .arena.mem = &s->db->mem};
    return add_rows(&s->rows, &row, &s->db->err);
}

static status take_event(result_stream *s, cql_event event, const cql_result *result) {
    if (event == CQL_BEGIN && s->has_begun)
        return fail(&s->db->err, ERR_USAGE,
                    "an Arrow stream can hold one result, and this has more");
    if (event == CQL_BEGIN) {
        s->has_begun = s->has_enough = true;
        s->is_live = result->shape.live;
        return keep_shape(s, result);
    }
    if (event == CQL_BYTES && result->shape.kind < CQL_PLAN)
        return fail(&s->db->err, ERR_USAGE, "an Arrow stream cannot hold what is copied to stdout");
    if (event == CQL_BATCH || event == CQL_BYTES)
        TRY(event == CQL_BATCH ? add_rows(&s->rows, result->rows, &s->db->err)
                               : add_bytes(s, result));
    bool is_full = arrow_builder_rows(&s->rows) >= TABLE_ROWS || s->rows.bytes >= TABLE_BYTES;
    return is_full || event == CQL_IDLE || event == CQL_END ? finish_table(s) : OK;
}

static int listen(void *context, cql_event event, const cql_result *result) {
    result_stream *s = context;
    if (s->failed == OK && (s->failed = take_event(s, event, result)) != OK)
        arrow_builder_free(&s->rows);
    return s->failed != OK;
}

static void end_run(result_stream *s) {
    if (!s->run)
        return;
    result_stream **link = &s->db->arrow_streams;
    while (*link != s)
        link = &(*link)->next;
    *link = s->next;
    run_close(s->run);
    s->run = NULL;
}

static void set_error(result_stream *s, int error, const char *message) {
    s->error = error;
    s->message = strdup(message);
}

/* Runs until there is something to give, or the deadline. The tables before an error are still
 * given. */
static cql_status advance(result_stream *s, status outcome, int64_t deadline) {
    cql *db = s->db;
    if (outcome == OK && s->run && !s->has_enough) {
        outcome = run_until(s->run, &s->has_enough, deadline);
        if (outcome == OK && s->failed == OK)
            outcome = finish_table(s);
        if (outcome != OK || !s->run->is_paused)
            end_run(s);
    }
    s->has_enough = false;
    if (s->run)
        return CQL_OK; /* An interrupt that has come is for the next call. */
    cql_status result = handle_run_result(db, s->failed != OK ? s->failed : outcome, s->file);
    static const int errors[] = {0, EINVAL, EINVAL, EIO, EINVAL, ENOMEM, ECANCELED};
    if (result != CQL_OK)
        set_error(s, errors[result], result == CQL_STOPPED ? "interrupted" : cql_error(db));
    return result;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    const result_stream *s = stream->private_data;
    return arrow_export_schema(s->has_begun ? &s->shape : NULL, out) == OK ? 0 : ENOMEM;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    result_stream *s = stream->private_data;
    while (!s->first && s->run)
        advance(s, OK, TIME_NEVER);
    waiting_table *taken = s->first;
    out->release = NULL;
    if (!taken)
        return s->error;
    *out = taken->table;
    if (!(s->first = taken->next))
        s->last = &s->first;
    free(taken);
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    return ((const result_stream *)stream->private_data)->message;
}

static void release(struct ArrowArrayStream *stream) {
    result_stream *s = stream->private_data;
    s->failed = ERR_STOPPED;
    end_run(s);
    for (struct ArrowArray table; s->first; ARROW_RELEASE(&table))
        get_next(stream, &table);
    arrow_builder_free(&s->rows);
    free(s->shape_memory);
    free(s->message);
    free(s->file);
    free(s);
    stream->release = NULL;
}

int cql_arrow_poll(struct ArrowArrayStream *stream, int milliseconds) {
    result_stream *s = stream->private_data;
    if (!s->first && s->run)
        advance(s, OK, source_clock() + MAX(milliseconds, 0) * INT64_C(1000));
    return s->first || !s->run;
}

int cql_arrow_is_live(const struct ArrowArrayStream *stream) {
    return ((const result_stream *)stream->private_data)->is_live;
}

void arrow_streams_abandon_all(cql *db) {
    for (result_stream *s; (s = db->arrow_streams);) {
        end_run(s);
        set_error(s, ECANCELED, "the handle was closed before the query had ended");
        s->db = NULL;
    }
}

cql_status cql_query_arrow(cql *db, const char *text, const char *file,
                           struct ArrowArrayStream *out) {
    result_stream *s = calloc(1, sizeof *s);
    out->release = NULL;
    if (!s)
        return handle_result(db, ERR_MEMORY, NULL);
    *s = (result_stream){db, .file = file ? strdup(file) : NULL, .rows.shape = &s->shape,
                         .last = &s->first};
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, s};
    status begun = file && !s->file
                       ? ERR_MEMORY
                       : statements_begin(db, text, file, (listener){listen, s, true}, &s->run);
    if (s->run) {
        s->next = db->arrow_streams;
        db->arrow_streams = s;
    }
    cql_status result = advance(s, begun, TIME_NEVER);
    if (result != CQL_OK)
        release(out);
    return result;
}
