/* pushed.c: input that the host pushes: rows, bytes and promises, each queued as chunks. */
#include "io/source/state.h"

status source_push_rows(source *s, batch *rows, failure *err) {
    if (rows->column_count != s->options.declared_count)
        return fail(err, ERR_USAGE, "%s takes rows of %d columns", s->report.label,
                    s->options.declared_count);
    if (!rows->rows)
        return OK;
    chunk *c;
    batch *item = chunk_new(s, &c);
    if (!item || batch_borrow(item, rows) != OK) {
        batch_release(item);
        return ERR_MEMORY;
    }
    c->rows = rows;
    s->position += (int64_t)rows->rows;
    return source_queue(s, item);
}

status source_push_bytes(source *s, const void *bytes, size_t size, failure *err) {
    (void)err;
    buffer_append(&s->text, bytes, size);
    TRY(buffer_status(&s->text));
    for (;;) {
        batch *item = NULL;
        status outcome = source_cut_lines(s, &item);
        if (outcome != OK || !item) {
            batch_release(item);
            source_drop_given(s);
            return outcome;
        }
        TRY(source_queue(s, item));
    }
}

status source_push_time(source *s, int64_t time, failure *err) {
    (void)err;
    chunk *c;
    batch *item = chunk_new(s, &c);
    if (item)
        c->promise = time;
    s->pause_due = 0;
    return source_queue(s, item);
}
