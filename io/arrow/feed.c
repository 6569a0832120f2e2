#include "io/arrow/feed.h"

#include <errno.h>

const payload_kind arrow_table_payload = {"an Arrow table"};

typedef struct {
    struct ArrowArray table;
    memory *mem;
    size_t counted;
} held_table;

static status fail_stream(arrow_feed *f, int code, failure *err) {
    const char *why = f->stream.get_last_error(&f->stream);
    f->error = code;
    if (f->size_of && code == EINTR)
        return ERR_STOPPED;
    if (f->size_of && code == ENOMEM) {
        fail(err, ERR_MEMORY, "out of memory while reading %s", f->label);
        err->explains_memory = true;
        return with_hint(err, ERR_MEMORY,
                         "A page or a record batch is read whole. Raise --memory, unless the file "
                         "is damaged.");
    }
    return fail(err, code == EINVAL ? ERR_DATA : ERR_IO, "cannot read %s: %s", f->label,
                why && *why ? why : strerror(code));
}

status arrow_feed_open(arrow_feed *f, struct ArrowArrayStream *stream, const char *label,
                       memory *mem, failure *err) {
    return arrow_feed_open_counted(f, stream, NULL, label, mem, err);
}

status arrow_feed_open_counted(arrow_feed *f, struct ArrowArrayStream *stream, table_sizer *size_of,
                               const char *label, memory *mem, failure *err) {
    *f = (arrow_feed){*stream, .arena.mem = mem, .size_of = size_of};
    stream->release = NULL;
    if (!(f->label = arena_printf(&f->arena, "%s", label)))
        return ERR_MEMORY;
    if (!f->stream.release)
        return fail(err, ERR_USAGE, "the Arrow stream of %s has already been released", label);
    struct ArrowSchema schema = {0};
    int code = f->stream.get_schema(&f->stream, &schema);
    status outcome = code ? fail_stream(f, code, err)
                          : arrow_describe(&schema, f->label, &f->arena, &f->columns, err);
    if (!code)
        ARROW_RELEASE(&schema);
    return outcome;
}

void arrow_feed_close(arrow_feed *f) {
    batch_queue_free(&f->tables);
    ARROW_RELEASE(&f->stream);
    arena_free(&f->arena);
    *f = (arrow_feed){0};
}

static void release_table(void *table) {
    held_table *held = table;
    ARROW_RELEASE(&held->table);
    if (held->counted)
        mem_refund(held->mem, held->counted);
}

static const struct ArrowArray *table_at(const arrow_feed *f, size_t index) {
    return batch_payload(batch_queue_at(&f->tables, index), &arrow_table_payload);
}

static status take_into(arrow_feed *f, batch *owner, failure *err) {
    held_table *held = ARENA_NEW(&owner->arena, held_table);
    struct ArrowArray *table = (struct ArrowArray *)held;
    TRY(batch_set_payload(owner, &arrow_table_payload, table)
            ? arena_defer(&owner->arena, release_table, table)
            : ERR_MEMORY);
    int code = f->stream.get_next(&f->stream, table);
    if (code) {
        table->release = NULL;
        f->is_spent = true;
        return fail_stream(f, code, err);
    }
    f->ended = !table->release;
    if (f->ended || table->length <= 0)
        return OK;
    size_t size = f->size_of ? f->size_of(table) : 0;
    if (size && !mem_charge(f->arena.mem, size))
        return ERR_MEMORY;
    held->mem = f->arena.mem;
    held->counted = size;
    f->bytes += (int64_t)size;
    status kept = batch_queue_push(&f->tables, batch_retain(owner), f->arena.mem);
    f->is_spent |= kept != OK;
    return kept;
}

status arrow_feed_fill(arrow_feed *f, int64_t rows, failure *err) {
    int64_t held = -f->first;
    for (size_t counted = 0; held < rows && (counted < f->tables.count || !f->ended);) {
        if (counted < f->tables.count) {
            held += table_at(f, counted++)->length;
            continue;
        }
        batch *owner = batch_new(f->arena.mem, 0);
        status taken = owner ? take_into(f, owner, err) : ERR_MEMORY;
        batch_release(owner);
        TRY(taken);
    }
    return OK;
}

status arrow_feed_next(arrow_feed *f, uint32_t most, arrow_slice *out, failure *err) {
    *out = (arrow_slice){0};
    f->is_spent = true;
    if (f->tables.count && f->first == table_at(f, 0)->length) {
        batch_release(batch_queue_take(&f->tables));
        f->first = 0;
    }
    TRY(arrow_feed_fill(f, 1, err));
    if (!f->tables.count)
        return OK;
    *out = (arrow_slice){batch_queue_at(&f->tables, 0), table_at(f, 0), .first = f->first};
    out->rows = (uint32_t)MIN(out->table->length - f->first, most);
    f->first += out->rows;
    return OK;
}

bool arrow_feed_has_row(const arrow_feed *f) {
    return f->tables.count > 1 || (f->tables.count && f->first < table_at(f, 0)->length);
}

bool arrow_feed_is_over(const arrow_feed *f) {
    return f->ended && !arrow_feed_has_row(f);
}
