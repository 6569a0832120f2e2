/* table_file.c: the sinks that write Parquet and Arrow IPC files, through the parquet module.
 *
 * Neither can be read before it has its footer. So it is always written beside its place and put
 * there at the end, even for a live result, and there is no position from which to resume. */
#include <errno.h>

#include "io/arrow/export.h"
#include "io/arrow/worker.h"
#include "io/sinks/class.h"
#include "io/sinks/columns.h"
#include "io/sinks/file.h"

enum { TABLE_BYTES = 2 << 20 };

typedef struct {
    bool is_parquet;
    result_shape shape; /* With names that differ, as other programs want them. */
    destination file;   /* A file_sink's, to which the worker writes. */
    worker_link link;
    arrow_writer *writer;
    arrow_builder rows;
} table_output;

static status name_columns(destination *d, result_shape *out) {
    output_columns all;
    *out = *d->shape;
    const char **names = ARENA_ARRAY(&d->arena, const char *, out->types.count);
    TRY(names ? output_columns_list(d->shape, true, &d->arena, &all) : ERR_MEMORY);
    for (const output_column *c = all.at; c < all.at + all.count; c++)
        if (c->source >= 0)
            names[c->source] = c->name;
    out->names = names;
    return OK;
}

static status open_arrow(destination *d, failure *err) {
    table_output *t = d->state;
    const sink_options *o = &d->options;
    if (o->gzip || o->delimiter || o->no_header)
        return fail(err, ERR_QUERY, "a Parquet or Arrow file takes no delimiter, header or gzip");
    TRY(name_columns(d, &t->shape));
    TRY(worker_prepare(&t->link, "write", o->path, d->arena.mem, err));
    t->rows.shape = &t->shape;
    t->file = (destination){{.path = o->path},
                            .arena.mem = d->arena.mem,
                            .state = arena_zalloc(&d->arena, file_sink.size)};
    return t->file.state ? file_sink.open(&t->file, err) : ERR_MEMORY;
}

static status open_parquet(destination *d, failure *err) {
    ((table_output *)d->state)->is_parquet = true;
    return open_arrow(d, err);
}

static status check(const destination *d, int code, failure *err) {
    const table_output *t = d->state;
    if (!code)
        return OK;
    if (code == ENOMEM) {
        fail(err, ERR_MEMORY, "out of memory while writing %s", d->options.path);
        err->explains_memory = true;
        return with_hint(err, ERR_MEMORY, "A row group is held whole. Raise --memory.");
    }
    const char *why = t->link.module->last_error(t->writer);
    return fail(err, code == EPIPE ? ERR_STOPPED : ERR_IO, "cannot write %s: %s", d->options.path,
                *why ? why : strerror(code));
}

static status start(destination *d, sink_position *at, failure *err) {
    table_output *t = d->state;
    struct ArrowSchema columns;
    at->offset = 0;
    TRY(file_sink.cut_back(&t->file, at, err));
    TRY(worker_start(&t->link, "write", d->options.path, err));
    TRY(arrow_export_schema(&t->shape, &columns));
    int code = t->link.module->create(t->link.worker, file_descriptor(t->file.state), t->is_parquet,
                                      &columns, &t->writer);
    ARROW_RELEASE(&columns);
    return check(d, code, err);
}

static status send_rows(destination *d, failure *err) {
    table_output *t = d->state;
    struct ArrowArray table;
    if (!arrow_builder_rows(&t->rows))
        return OK;
    arrow_builder_take(&t->rows, &table);
    int code = t->link.module->write(t->writer, &table);
    ARROW_RELEASE(&table);
    return check(d, code, err);
}

static status write_rows(destination *d, batch *rows, failure *err) {
    table_output *t = d->state;
    status added = arrow_builder_add(&t->rows, rows);
    if (added == ERR_DATA)
        return fail(err, ERR_IO, "cannot write %s: a batch has over 2 GiB of text in one column",
                    d->options.path);
    TRY(added);
    return t->rows.bytes >= TABLE_BYTES ? send_rows(d, err) : OK;
}

static status finish(destination *d, failure *err) {
    table_output *t = d->state;
    TRY(send_rows(d, err));
    TRY(check(d, t->link.module->write(t->writer, NULL), err));
    return file_sink.finish(&t->file, err);
}

static void close_output(destination *d) {
    table_output *t = d->state;
    arrow_builder_free(&t->rows);
    if (t->writer)
        t->link.module->close(t->writer);
    worker_stop(&t->link);
    if (t->file.state)
        file_sink.close(&t->file);
    arena_free(&t->file.arena);
}

const sink_class parquet_sink = {.size = sizeof(table_output),
                                 .use = USE_TABLE,
                                 .open = open_parquet,
                                 .cut_back = start,
                                 .write = write_rows,
                                 .finish = finish,
                                 .close = close_output};
const sink_class arrow_sink = {.size = sizeof(table_output),
                               .use = USE_TABLE,
                               .open = open_arrow,
                               .cut_back = start,
                               .write = write_rows,
                               .finish = finish,
                               .close = close_output};
