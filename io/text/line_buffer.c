#include "io/text/line_buffer.h"

#include "io/text/format.h"

enum { SMALLEST_CHUNK = 16 << 10 };

/* As many rows as suit a batch, if their bytes fit the second-level cache. */
size_t text_chunk_size(const source *s) {
    int64_t size = s->started ? s->schema.row_bytes * CHUNK_ROWS : LARGEST_CHUNK;
    size = MAX(MIN(size, LARGEST_CHUNK - 2 * CUT_SLACK), SMALLEST_CHUNK);
    return s->chunk_limit ? MIN((size_t)size, s->chunk_limit) : (size_t)size;
}

size_t lines_next_cut(line_buffer *b, const source *s) {
    const buffer *text = &b->text;
    b->given += lines_left(b) && !s->options.raw_lines
                    ? count_nuls(text->data + b->given, lines_left(b))
                    : 0;
    size_t from = MAX(b->given, b->searched);
    if (from >= text->length)
        return 0;
    size_t reach = MIN(text->length, MAX(b->given + text_chunk_size(s) + CUT_SLACK, from));
    size_t length = complete_lines(text->data + from, reach - from);
    const char *end = length ? text->data + from + length - 1
                             : memchr(text->data + reach, '\n', text->length - reach);
    if (end)
        return (size_t)(end - text->data) + 1 - b->given;
    b->searched = text->length;
    return 0;
}

/* Gives the chunk its bytes: the buffer itself, unless they are few. */
static status hand_over(line_buffer *b, const source *s, batch *item, chunk *c) {
    buffer *text = &b->text;
    size_t end = b->given + c->length;
    char *bytes;
    if (4 * c->length > text->capacity && end + ARENA_PADDING <= text->capacity) {
        buffer old = *text;
        bytes = old.data + b->given;
        *b = (line_buffer){.text.mem = old.mem};
        if (buffer_reserve(text, old.length - end + text_chunk_size(s) + ARENA_PADDING))
            buffer_append(text, old.data + end, old.length - end);
        TRY(arena_defer(&item->arena, mem_free, old.data));
        TRY(buffer_status(text));
    } else {
        if (!(bytes = arena_alloc(&item->arena, c->length + ARENA_PADDING)))
            return ERR_MEMORY;
        memcpy(bytes, text->data + b->given, c->length);
        b->given = end;
    }
    memset(bytes + c->length, 0, ARENA_PADDING);
    c->text = bytes;
    return OK;
}

/* Moves a cut to where a record ends, or withdraws it. */
static status mind_records(line_buffer *b, const source *s, size_t *length) {
    if (!buffer_reserve(&b->text, ARENA_PADDING))
        return ERR_MEMORY;
    const char *text = b->text.data + b->given;
    size_t all = complete_lines(text, lines_left(b));
    TRY(whole_records(&s->schema, text, b->held, length, s->mem));
    if (!*length) {
        *length = all;
        TRY(whole_records(&s->schema, text, b->held, length, s->mem));
    }
    b->held_since = all == b->held ? b->held_since : source_clock();
    bool has_paused = b->is_dry && s->schema.multiline &&
                      (s->is_quiet || source_clock() - b->held_since >= PAUSE_MICROS);
    *length = !*length && (b->is_over || has_paused) ? all : *length;
    b->held = *length ? 0 : all;
    return OK;
}

status lines_cut(line_buffer *b, source *s, batch **item) {
    size_t length = lines_next_cut(b, s);
    if (length && s->started && joins_lines(&s->schema))
        TRY(mind_records(b, s, &length));
    bool too_long = (length ? length : lines_left(b)) > MAX_RECORD + 1;
    if (!length && !too_long)
        return OK;
    chunk *c;
    TRY(source_new_chunk(s, too_long ? 0 : length, item, &c));
    if (!too_long)
        return hand_over(b, s, *item, c);
    b->given = b->text.length;
    c->too_long = true;
    return OK;
}

status lines_cut_end(line_buffer *b, source *s, bool takes_rest, bool ends_input, batch **item) {
    bool has_line = takes_rest && lines_left(b);
    if (has_line)
        buffer_append(&b->text, "\n", 1);
    TRY(buffer_status(&b->text));
    chunk *c;
    b->held = 0;
    TRY(source_new_chunk(s, has_line ? lines_left(b) : 0, item, &c));
    c->ends_file = true;
    c->ends_input = ends_input;
    return has_line ? hand_over(b, s, *item, c) : OK;
}

void lines_drop_given(line_buffer *b) {
    if (!b->given)
        return;
    memmove(b->text.data, b->text.data + b->given, b->text.length -= b->given);
    b->searched -= MIN(b->searched, b->given);
    b->given = 0;
}
