/* cut.c: cutting an input into chunks.
 *
 * This runs on one thread, so it touches as few bytes as it can. Of a plain finished file it reads
 * only enough to find each cut; other text is read once, into memory that becomes the chunk's. */
#include <unistd.h>

#include "io/options.h"
#include "io/source/state.h"
#include "io/text/record.h"

const payload_kind chunk_payload = {"chunk"};

enum { CHUNK_ROWS = 4096, SMALLEST_CHUNK = 16 << 10, PROBE = 1024, TOP_LINES = 64 };

/* As many rows as suit a batch, if their bytes fit the second-level cache. */
static size_t chunk_size(const source *s) {
    int64_t size = s->started ? s->schema.row_bytes * CHUNK_ROWS : LARGEST_CHUNK;
    return (size_t)MAX(MIN(size, LARGEST_CHUNK - 2 * PROBE), SMALLEST_CHUNK);
}

batch *chunk_new(source *s, chunk **out) {
    batch *item = batch_new(s->mem, 0);
    *out = item ? ARENA_NEW(&item->arena, chunk) : NULL;
    if (!*out) {
        batch_release(item);
        return NULL;
    }
    **out =
        (chunk){.position = s->position, .lines_before = s->lines_before, .promise = TIME_START};
    s->lines_before = 0;
    batch_set_payload(item, &chunk_payload, *out);
    return item;
}

status source_queue(source *s, batch *item) {
    batch **room = item ? ring_push(&s->queued, 1, s->mem) : NULL;
    if (!room) {
        batch_release(item);
        return ERR_MEMORY;
    }
    *room = item;
    return OK;
}

status source_read_chunk(const source *s, const chunk *c, char *to, failure *err) {
    memset(to + c->length, 0, ARENA_PADDING);
    if (!c->length)
        return OK;
    if (c->text) {
        memcpy(to, c->text, c->length);
        return OK;
    }
    TRY(raw_read_at(&s->decoder.raw, to, c->length, c->offset, err));
    if (to[c->length - 1] != '\n')
        return fail(err, ERR_IO, "%s changed while it was being read", s->report.label);
    return OK;
}

/* ---- Parts of a file ---- */

static void count_bytes(source *s, size_t size) {
    if (s->decoder.packing != CODING_APPLIED)
        s->report.to->bytes += (int64_t)size;
}

/* Leaves `*item` alone if the next lines had better be read here. */
static status cut_file_part(source *s, batch **item) {
    const raw_input *o = &s->decoder.raw;
    if (o->follow || o->successor_count || s->at_top || s->distinct_readers > 1 ||
        s->flow != FLOW_MORE || !decoder_is_verbatim(&s->decoder))
        return OK;
    int64_t unread = (int64_t)(s->text.length - s->given);
    int64_t start = o->offset - unread;
    size_t length = chunk_size(s);
    char probe[PROBE];
    ssize_t got = pread(o->fd, probe, sizeof probe, start + (int64_t)length);
    const char *end = got > 0 ? memchr(probe, '\n', (size_t)got) : NULL;
    if (!end)
        return OK;
    length += (size_t)(end - probe) + 1;
    chunk *c;
    if (!(*item = chunk_new(s, &c)))
        return ERR_MEMORY;
    c->offset = start;
    c->length = length;
    decoder_skip(&s->decoder, (int64_t)length - unread);
    s->text.length = s->given = s->searched = 0;
    count_bytes(s, length);
    s->position += (int64_t)length;
    return OK;
}

/* ---- Text in memory ---- */

/* The length of the lines that make the next chunk; 0 if no line is whole. */
static size_t next_cut(source *s) {
    const buffer *text = &s->text;
    size_t from = MAX(s->given, s->searched);
    if (from >= text->length)
        return 0;
    size_t reach = MIN(text->length, MAX(s->given + chunk_size(s) + PROBE, from));
    size_t whole = complete_lines(text->data + from, reach - from);
    const char *end = whole ? text->data + from + whole - 1
                            : memchr(text->data + reach, '\n', text->length - reach);
    if (end)
        return (size_t)(end - text->data) + 1 - s->given;
    s->searched = text->length;
    return 0;
}

/* Gives the chunk the next `length` bytes: the buffer itself, unless they are few. */
static status hand_over(source *s, batch *item, size_t length) {
    chunk *c = batch_payload(item, &chunk_payload);
    buffer *text = &s->text;
    size_t end = s->given + length;
    char *bytes;
    if (4 * length > text->capacity && end + ARENA_PADDING <= text->capacity) {
        buffer old = *text;
        *text = (buffer){.mem = old.mem};
        bytes = old.data + s->given;
        s->given = s->searched = 0;
        if (buffer_reserve(text, old.length - end + chunk_size(s) + ARENA_PADDING))
            buffer_append(text, old.data + end, old.length - end);
        TRY(arena_defer(&item->arena, mem_free, old.data));
        TRY(buffer_status(text));
    } else {
        bytes = arena_alloc(&item->arena, length + ARENA_PADDING);
        if (!bytes)
            return ERR_MEMORY;
        memcpy(bytes, text->data + s->given, length);
        s->given = end;
    }
    memset(bytes + length, 0, ARENA_PADDING);
    c->text = bytes;
    c->length = length;
    count_bytes(s, length);
    s->position += (int64_t)length;
    return OK;
}

status source_cut_lines(source *s, batch **item) {
    size_t length = next_cut(s);
    size_t left = s->text.length - s->given;
    bool too_long = (length ? length : left) > MAX_RECORD + 1;
    if (!length && !too_long)
        return OK;
    chunk *c;
    if (!(*item = chunk_new(s, &c)))
        return ERR_MEMORY;
    if (too_long) {
        s->given = s->text.length;
        c->too_long = true;
        return OK;
    }
    return hand_over(s, *item, length);
}

void source_drop_given(source *s) {
    if (!s->given)
        return;
    memmove(s->text.data, s->text.data + s->given, s->text.length -= s->given);
    s->searched -= MIN(s->searched, s->given);
    s->given = 0;
}

/* ---- From one file to the next ---- */

static int count_known_names(const input_schema *l, const char *line, size_t length) {
    int known = 0;
    for (size_t at = 0, end; at < length; at = end + 1) {
        for (end = at; line[end] != l->delimiter && line[end] != '\n';)
            end++;
        record_field name = field_trim((record_field){line + at, (uint32_t)(end - at)});
        if (name.length >= 2 && name.bytes[0] == '"')
            name = (record_field){name.bytes + 1, name.length - 2};
        for (int f = 0; f < l->field_count; f++)
            known += is_named(name, l->fields[f].name);
    }
    return known;
}

/* Skips a new file's header, and the titles above it. Under other names, or in another order, its
 * columns would be misread. */
static status pass_top(source *s, failure *err) {
    const input_schema *l = &s->schema;
    size_t length = next_cut(s);
    if (!length)
        return OK;
    s->at_top = false;
    const char *text = s->text.data + s->given;
    size_t at = 0;
    for (int line = 0; l->header_key && at < length && line < TOP_LINES; line++) {
        size_t size = line_length(text + at, length - at);
        if (csv_is_header(text + at, l->header_key, l->delimiter)) {
            s->given += at + size;
            s->lines_before += line + 1;
            return OK;
        }
        if (count_known_names(l, text + at, size) >= 2)
            return fail(err, ERR_DATA, "%s has been replaced by a file with other columns",
                        s->report.label);
        if (csv_extent(text + at, size, l->delimiter).fields >= l->field_count &&
            !csv_is_empty(text + at, l->delimiter))
            break;
        at += size;
    }
    return OK;
}

/* The chunk that ends a file, with its last line if that has no line end. */
static status cut_end(source *s, bool ends_input, batch **item) {
    bool has_line = s->text.length > s->given && (s->pushed || s->flow != FLOW_MORE);
    chunk *c;
    if (!(*item = chunk_new(s, &c)))
        return ERR_MEMORY;
    c->ends_file = true;
    c->ends_input = s->ended = ends_input;
    if (!has_line)
        return OK;
    buffer_append(&s->text, "\n", 1);
    TRY(buffer_status(&s->text));
    return hand_over(s, *item, s->text.length - s->given);
}

static status read_text(source *s, flow *state, failure *err) {
    source_drop_given(s);
    size_t wanted = chunk_size(s);
    int64_t offset = s->decoder.raw.offset;
    if (!buffer_reserve(&s->text, wanted + ARENA_PADDING))
        return ERR_MEMORY;
    TRY(decoder_read(&s->decoder, &s->text, wanted, state, err));
    if (s->decoder.packing == CODING_APPLIED)
        s->report.to->bytes += s->decoder.raw.offset - offset;
    s->flow = *state == FLOW_DRY ? FLOW_MORE : *state;
    return OK;
}

static status next_chunk(source *s, batch **item, failure *err) {
    for (flow state = FLOW_MORE;;) {
        if (!s->pushed && !s->stopped)
            TRY(cut_file_part(s, item));
        if (!*item && s->at_top)
            TRY(pass_top(s, err));
        if (!*item)
            TRY(source_cut_lines(s, item));
        if (*item || state == FLOW_DRY)
            return OK;
        if (state == FLOW_END) {
            /* An empty chunk, so that the caller can see the end coming. */
            chunk *c;
            return (*item = chunk_new(s, &c)) ? OK : ERR_MEMORY;
        }
        if (s->stopped || s->flow == FLOW_END)
            return cut_end(s, true, item);
        if (s->flow == FLOW_FILE_END) {
            TRY(cut_end(s, false, item));
            decoder_advance(&s->decoder);
            s->flow = FLOW_MORE;
            s->at_top = true;
            return OK;
        }
        if (s->pushed)
            return OK;
        TRY(read_text(s, &state, err));
    }
}

status source_next(source *s, batch **item, failure *err) {
    *item = NULL;
    status outcome = OK;
    if (s->queued.count) {
        *item = *(batch **)ring_at(&s->queued, 1, 0);
        ring_pop(&s->queued);
    } else if (!s->ended) {
        outcome = next_chunk(s, item, err);
    }
    if (outcome != OK) {
        batch_release(*item);
        *item = NULL;
    }
    source_stamp(s, *item ? batch_payload(*item, &chunk_payload) : NULL);
    return outcome;
}

bool source_ended(const source *s) {
    return s->ended;
}

bool source_at_end(const source *s) {
    size_t left = s->text.length - s->given;
    return !s->ended && !s->queued.count && (s->stopped || s->flow == FLOW_END) &&
           !(left && memchr(s->text.data + s->given, '\n', left));
}

void source_stop(source *s) {
    s->stopped = true;
}
