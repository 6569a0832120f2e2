/* write.c: the Format and Write operators, and the way from them to a destination.
 *
 * A result travels as lines of text (to `write` or a file) or as batches (to `take` or a table).
 * While a sink is held, both kinds wait in its spool, and are replayed in order on release. */
#include "io/sink.h"

#include "io/sinks/file.h"
#include "io/sinks/printer.h"
#include "io/sinks/registry.h"
#include "io/sinks/spool.h"
#include "io/sinks/table.h"

static const payload_kind lines_payload = {"formatted lines"};

/* Lines gather until there are this many bytes of them. */
enum { WRITE_SIZE = 32 << 10 };

struct sink {
    /* Fixed by sink_open. */
    arena arena;
    const result_shape *shape;
    sink_options options;
    const printer *printer; /* NULL if the result travels as batches. */
    /* Set by sink_start, for a path. */
    output_file *file;
    table_writer *table;

    int64_t rows;
    int64_t saved_size; /* Of the file, in the state that was loaded. */
    bool deferred, introduced, ended;
    bool broken; /* A write failed, so nothing may follow it. */
    buffer pending;
    spool spool;
};

/* Lines. */

static status write_out(sink *s, const char *bytes, size_t size, failure *err) {
    if (!size)
        return OK;
    status result = s->file ? output_file_write(s->file, bytes, size, err)
                            : s->options.write(s->options.context, bytes, size, err);
    s->broken |= result != OK;
    return result;
}

/* Puts what comes before the first row in `pending`, once. */
static status introduce(sink *s) {
    if (s->introduced)
        return OK;
    s->introduced = true;
    if (s->options.separate)
        buffer_puts(&s->pending, "\n");
    else if (s->options.format == OUTPUT_EXCEL)
        buffer_puts(&s->pending, "\ufeff");
    return s->options.no_header ? buffer_status(&s->pending)
                                : print_header(s->printer, &s->pending);
}

static status write_pending(sink *s, failure *err) {
    TRY(introduce(s));
    TRY(buffer_status(&s->pending));
    size_t size = s->pending.length;
    s->pending.length = 0;
    return write_out(s, s->pending.data, size, err);
}

static status deliver_lines(void *context, const char *bytes, size_t size, failure *err) {
    sink *s = context;
    if (size >= WRITE_SIZE) {
        TRY(write_pending(s, err));
        return write_out(s, bytes, size, err);
    }
    TRY(introduce(s));
    buffer_append(&s->pending, bytes, size);
    return s->pending.length >= WRITE_SIZE ? write_pending(s, err) : buffer_status(&s->pending);
}

/* Batches. */

static status deliver_batch(sink *s, batch *rows, failure *err) {
    return s->table ? table_writer_add(s->table, rows, err)
                    : s->options.take(s->options.context, rows, err);
}

static void archive_deferred_batch(const sink *s, batch **rows, archive *a) {
    archive_batch(a, rows, s->shape->types, s->arena.mem);
    if (*rows)
        archive_progress(a, &(*rows)->progress);
}

static status defer_batch(sink *s, batch *rows, failure *err) {
    if (!rows->rows && !progress_is_end(&rows->progress))
        return OK;
    s->pending.length = 0;
    archive a = archive_for_saving(&s->pending);
    archive_deferred_batch(s, &rows, &a);
    TRY(a.status);
    return spool_add(&s->spool, s->pending.data, s->pending.length, err);
}

static status deliver_deferred_batch(void *context, const char *bytes, size_t size, failure *err) {
    batch *rows = NULL;
    archive a = archive_for_loading(bytes, size);
    archive_deferred_batch(context, &rows, &a);
    status result = a.status == OK ? deliver_batch(context, rows, err) : a.status;
    batch_release(rows);
    return a.status == ERR_DATA ? fail(err, ERR_IO, "a result that was held back is damaged")
                                : result;
}

/* The operators. */

static void free_lines(void *lines) {
    buffer_free(lines);
}

/* Leaves a buffer of lines as the payload of `out`. */
static status format_rows(step *now, const batch *rows, batch *out) {
    buffer *lines = ARENA_NEW(&out->arena, buffer);
    if (!lines)
        return ERR_MEMORY;
    lines->mem = now->batch_mem;
    batch_set_payload(out, &lines_payload, lines);
    TRY(arena_defer(&out->arena, free_lines, lines));
    return print_rows(now->params, rows, now->scratch, lines);
}

static status fire_format(step *now, batch *item, int port) {
    (void)port;
    batch *out = batch_derive(item, 0);
    if (!out)
        return ERR_MEMORY;
    out->progress = item->progress;
    status result = item->rows ? format_rows(now, item, out) : OK;
    if (result == OK)
        return step_emit(now, 0, out);
    batch_release(out);
    return result;
}

static status fire_write(step *now, batch *item, int port) {
    (void)port;
    sink *s = (sink *)now->params;
    s->rows += item->rows;
    s->ended |= progress_is_end(&item->progress);
    if (!s->printer)
        return s->deferred ? defer_batch(s, item, now->err) : deliver_batch(s, item, now->err);
    if (!item->rows)
        return OK;
    const buffer *lines = batch_payload(item, &lines_payload);
    return s->deferred ? spool_add(&s->spool, lines->data, lines->length, now->err)
                       : deliver_lines(s, lines->data, lines->length, now->err);
}

static const operator_class format_class = {.name = "Format", .fire = fire_format};
/* Its variable stands for the destination, and so keeps it on the caller's thread. */
static const operator_class write_class = {
    .name = "Write", .state = {.size = 1}, .fire = fire_write};

status sink_attach(sink *s, program *p, int queue) {
    stage format = {.class = &format_class, .params = s->printer, .costly = true};
    stage write = {.class = &write_class, .params = s, .detail = s->options.path};
    if (s->printer)
        TRY(program_then(p, &format, (schema){0}, &queue));
    return program_sink(p, &write, queue);
}

/* A sink's life. */

static status set_up(sink *s, failure *err) {
    sink_options *o = &s->options;
    TRY(sink_options_settle(o, &s->arena, err));
    o->direct |= o->resumable || s->shape->live;
    o->separate &= !o->path;
    s->deferred = o->deferred && !o->path;
    if (o->take || o->table)
        return OK;
    s->printer = printer_new(s->shape, o->format, o->delimiter, &s->arena);
    return s->printer ? OK : ERR_MEMORY;
}

status sink_open(const result_shape *shape, const sink_options *options, memory *mem, failure *err,
                 sink **out) {
    sink *s = *out = mem_alloc(mem, sizeof *s);
    if (!s)
        return ERR_MEMORY;
    *s = (sink){.arena = {.mem = mem},
                .shape = shape,
                .options = *options,
                .pending = {.mem = mem},
                .spool = {.recent = {.mem = mem}}};
    status result = set_up(s, err);
    if (result != OK) {
        sink_close(s);
        *out = NULL;
    }
    return result;
}

status sink_start(sink *s, failure *err) {
    const sink_options *o = &s->options;
    if (o->table) {
        table_writer_options table = {o->path, o->table, o->direct, s->rows};
        return table_writer_open(&table, s->shape, s->arena.mem, err, &s->table);
    }
    if (!o->path)
        return OK;
    output_file_options file = {o->path, o->gzip, o->direct, s->saved_size};
    TRY(output_file_open(&file, s->arena.mem, err, &s->file));
    s->introduced = output_file_size(s->file) > 0;
    return OK;
}

status sink_release(sink *s, failure *err) {
    s->deferred = false;
    status result =
        spool_visit(&s->spool, s->printer ? deliver_lines : deliver_deferred_batch, s, err);
    spool_clear(&s->spool);
    return result;
}

status sink_flush(sink *s, failure *err) {
    if (s->table)
        return table_writer_flush(s->table, err);
    if (s->deferred || !(s->file || s->options.write))
        return OK;
    TRY(write_pending(s, err));
    return s->file ? output_file_flush(s->file, err) : OK;
}

status sink_finish(sink *s, failure *err) {
    if (s->table)
        return table_writer_commit(s->table, err);
    TRY(sink_release(s, err));
    TRY(sink_flush(s, err));
    return s->file ? output_file_finish(s->file, err) : OK;
}

void sink_close(sink *s) {
    if (!s)
        return;
    failure ignored;
    if (!s->broken && (s->table || s->introduced))
        sink_flush(s, &ignored);
    output_file_close(s->file);
    table_writer_close(s->table);
    spool_clear(&s->spool);
    buffer_free(&s->pending);
    arena_free(&s->arena);
    mem_free(s);
}

bool sink_ended(const sink *s) {
    return s->ended;
}

int64_t sink_rows(const sink *s) {
    return s->rows;
}

const char *sink_table(const sink *s) {
    return s->options.table;
}

/* Checkpoints. */

status sink_sync(sink *s, failure *err) {
    if (s->table)
        return table_writer_commit(s->table, err);
    TRY(sink_flush(s, err));
    return s->file ? output_file_sync(s->file, err) : OK;
}

static status save_record(void *context, const char *bytes, size_t size, failure *err) {
    (void)err;
    archive *a = context;
    text_ref record = text_borrow(bytes, size);
    archive_text(a, &record);
    return a->status;
}

void sink_persist(sink *s, archive *a) {
    failure ignored;
    size_t records = s->spool.count;
    if (s->file)
        s->saved_size = output_file_size(s->file);
    archive_i64(a, &s->rows);
    archive_i64(a, &s->saved_size);
    archive_bool(a, &s->ended);
    archive_count(a, &records);
    if (!a->loading) {
        archive_check(a, spool_visit(&s->spool, save_record, a, &ignored));
        return;
    }
    archive_check(a, s->rows < 0 || s->saved_size < 0 ? ERR_DATA : OK);
    /* What was held must come out before any new row. */
    s->deferred |= records > 0;
    for (size_t i = 0; i < records && a->status == OK; i++) {
        text_ref record = {0};
        archive_text(a, &record);
        archive_check(a, spool_add(&s->spool, text_data(&record), record.length, &ignored));
    }
}
