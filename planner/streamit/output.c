/* output.c: the last operator, through which all rows, lines and files' values pass. It alone
 * counts them, so the run ends after exactly as many as were asked for. */
#include "planner/streamit/running.h"

/* Bits that do not fill a byte yet. */
typedef struct {
    int64_t bits, count;
} open_byte;

typedef struct {
    const si_graph *graph;
    outlets outlets;
    open_byte *open_bytes; /* For each file. */
    int64_t given;
    bool has_begun, has_ended;
} output_state;

static int64_t items_left(const output_state *o) {
    int64_t limit = o->graph->settings->items;
    return limit < 0 ? INT64_MAX : MAX(limit - o->given, 0);
}

static status write_lines(output_state *o, step *s, console_piece piece) {
    const char *end = piece.bytes + piece.length, *next = piece.bytes;
    for (const char *line_end; items_left(o) && (line_end = memchr(next, '\n', end - next));) {
        next = line_end + 1;
        o->given++;
    }
    piece.length = (size_t)((items_left(o) ? end : next) - piece.bytes);
    piece.channel = o->graph->output ? CHANNEL_ERRORS : CHANNEL_OUTPUT;
    return piece.length ? outlets_write(&o->outlets, s, piece) : OK;
}

static status write_bits(output_state *o, step *s, console_piece piece) {
    open_byte *open = &o->open_bytes[piece.channel - FIRST_FILE_CHANNEL];
    char *packed = arena_alloc(s->scratch, piece.length / 8 + 1), *next = packed;
    if (!packed)
        return ERR_MEMORY;
    for (size_t i = 0; i < piece.length; i++) {
        open->bits = (open->bits << 1 | piece.bytes[i]) & 0xFF;
        if (!(open->count = (open->count + 1) % 8))
            *next++ = (char)open->bits;
    }
    return outlets_write(&o->outlets, s, (console_piece){piece.channel, packed, next - packed});
}

static status write_values(output_state *o, step *s, console_piece piece) {
    bool is_bits = o->graph->file_is_bits[piece.channel - FIRST_FILE_CHANNEL];
    size_t size = is_bits ? 1 : 4, count = MIN(piece.length / size, (size_t)items_left(o));
    piece.length = count * size;
    o->given += (int64_t)count;
    return is_bits ? write_bits(o, s, piece) : outlets_write(&o->outlets, s, piece);
}

static status write_console(output_state *o, step *s, const console *c) {
    console_piece piece;
    for (size_t at = 0; console_next(c, &at, &piece);)
        TRY((piece.channel == CHANNEL_OUTPUT ? write_lines : write_values)(o, s, piece));
    return OK;
}

static status write_rows(output_state *o, step *s, batch *rows) {
    uint32_t count = (uint32_t)MIN(rows->rows, items_left(o));
    o->given += count;
    return count ? step_emit(s, 0,
                             count == rows->rows ? batch_retain(rows) : batch_slice(rows, 0, count))
                 : OK;
}

/* A file's last byte is filled with zeros. */
static status finish(output_state *o, step *s, const failure *cause) {
    static const char zeros[8] = {0};
    o->has_ended = true;
    outlets_finish(&o->outlets);
    for (int i = 0; i < o->graph->outlets.file_count; i++)
        TRY(write_bits(o, s,
                       (console_piece){FIRST_FILE_CHANNEL + i, zeros,
                                       (size_t)(8 - o->open_bytes[i].count) % 8}));
    if (cause) {
        *s->err = *cause;
        return ERR_DATA;
    }
    batch *end = batch_alloc(s->batch_mem, s->output, 0);
    if (end)
        end->progress = progress_ended(TIME_START);
    return step_emit(s, 0, end);
}

static status fire_output(step *s, batch *item, int port) {
    output_state *o = s->state;
    if (o->has_ended)
        return OK;
    TRY(outlets_start(&o->outlets, s->err));
    TRY(o->has_begun ? OK : write_console(o, s, &(console){.pieces = o->graph->said}));
    o->has_begun = true;
    TRY(item->payload_kind == &si_console_payload ? write_console(o, s, item->payload_data)
                                                  : write_rows(o, s, item));
    if (!items_left(o))
        return finish(o, s, NULL);
    return !port && progress_is_end(&item->progress)
               ? finish(o, s, batch_payload(item, &si_failure_payload))
               : OK;
}

static status open_output(step *s) {
    output_state *o = s->state;
    o->graph = s->params;
    o->open_bytes = arena_zalloc(s->lasting, o->graph->outlets.file_count * sizeof(open_byte));
    return o->open_bytes ? outlets_open(&o->outlets, &o->graph->outlets, s) : ERR_MEMORY;
}

static void release_output(void *state) {
    outlets_release(&((output_state *)state)->outlets);
}

static void persist_output(step *s, void *state, archive *a) {
    (void)s;
    output_state *o = state;
    outlets_persist(&o->outlets, a);
    for (int i = 0; i < o->graph->outlets.file_count; i++) {
        archive_i64(a, &o->open_bytes[i].bits);
        archive_i64(a, &o->open_bytes[i].count);
    }
    archive_i64(a, &o->given);
    archive_bool(a, &o->has_begun);
    archive_bool(a, &o->has_ended);
}

const operator_class si_output_class = {
    .name = "Output",
    .state = {sizeof(output_state), open_output, release_output, .persist = persist_output},
    .fire = fire_output};
