/* write.c: the Format and Write operators, and the way from them to a destination.
 *
 * A result travels as lines of text or as batches. While it is deferred, both kinds wait in a
 * spool, and are replayed in order on release. */
#include "io/sink.h"

#include "io/sinks/class.h"
#include "io/sinks/printer.h"
#include "io/sinks/spool.h"
#include "io/sinks/write_behind.h"

static const payload_kind lines_payload = {"formatted lines"};

/* Lines gather until there are this many bytes of them. */
enum { WRITE_SIZE = 32 << 10 };

/* Write's variable. */
typedef struct {
    sink *sink;
    sink_position position; /* The offset is that of the last sync. */
    bool ended, deferred;
    spool spool;
} write_state;

struct sink {
    destination to;
    output_kind kind;
    const printer *printer; /* NULL if the result travels as batches. */
    write_state *state;     /* While the executor is open. */
    bool begun;             /* The destination has got its header, or is ready and takes none. */
    bool broken;            /* A write failed, so nothing may follow it. */
    buffer pending;
    write_behind behind; /* While it has lines, it owns the three fields above. */
};

/* ---- Lines ---- */

static status write_text(sink *s, const char *bytes, size_t size, failure *err) {
    status outcome = size ? s->kind.class->write_text(&s->to, bytes, size, err) : OK;
    s->broken |= outcome != OK;
    return outcome;
}

/* Puts what comes before the first row in `pending`, once. */
static status begin_text(sink *s) {
    const char *start = s->to.options.separate ? "\n" : s->kind.text->mark;
    if (s->begun)
        return OK;
    s->begun = true;
    buffer_puts(&s->pending, start ? start : "");
    bool headed = !s->to.options.no_header && !s->kind.text->headless;
    return headed ? print_header(s->printer, &s->pending) : OK;
}

static status write_pending(sink *s, failure *err) {
    TRY(begin_text(s));
    TRY(buffer_status(&s->pending));
    size_t size = s->pending.length;
    s->pending.length = 0;
    return write_text(s, s->pending.data, size, err);
}

static status deliver_lines(void *context, const char *bytes, size_t size, failure *err) {
    sink *s = context;
    if (size >= WRITE_SIZE) {
        TRY(write_pending(s, err));
        return write_text(s, bytes, size, err);
    }
    TRY(begin_text(s));
    buffer_append(&s->pending, bytes, size);
    return s->pending.length >= WRITE_SIZE ? write_pending(s, err) : buffer_status(&s->pending);
}

/* ---- Deferred batches ---- */

static void archive_deferred_batch(const sink *s, batch **rows, archive *a) {
    archive_batch(a, rows, s->to.shape->types, s->to.arena.mem);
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
    return spool_add(&s->state->spool, s->pending.data, s->pending.length, err);
}

static status deliver_deferred_batch(void *context, const char *bytes, size_t size, failure *err) {
    sink *s = context;
    batch *rows = NULL;
    archive a = archive_for_loading(bytes, size);
    archive_deferred_batch(s, &rows, &a);
    status outcome = a.status == OK ? s->kind.class->write(&s->to, rows, err) : a.status;
    batch_release(rows);
    return a.status == ERR_DATA ? fail(err, ERR_IO, "a result that was held back is damaged")
                                : outcome;
}

/* ---- The operators ---- */

static void free_lines(void *lines) {
    buffer_free(lines);
}

/* Leaves a buffer of lines as the payload of `out`. Bytes that go verbatim have no printer. */
static status format_rows(step *now, const batch *rows, batch *out) {
    buffer *lines = batch_set_payload(out, &lines_payload, ARENA_NEW(&out->arena, buffer));
    if (!lines)
        return ERR_MEMORY;
    lines->mem = now->batch_mem;
    TRY(arena_defer(&out->arena, free_lines, lines));
    if (now->params)
        return print_rows(now->params, rows, now->scratch, lines);
    for (const text_ref *t = rows->columns->text; t < rows->columns->text + rows->rows; t++)
        buffer_append(lines, text_data(t), t->length);
    return buffer_status(lines);
}

static status fire_format(step *now, batch *item, int port) {
    (void)port;
    batch *out = batch_derive(item, 0);
    if (!out)
        return ERR_MEMORY;
    out->progress = item->progress;
    return step_emit_filled(now, out, item->rows ? format_rows(now, item, out) : OK);
}

static status fire_write(step *now, batch *item, int port) {
    (void)port;
    write_state *w = now->state;
    sink *s = w->sink;
    w->position.rows += item->rows;
    w->ended |= progress_is_end(&item->progress);
    if (!s->printer)
        return w->deferred ? defer_batch(s, item, now->err)
                           : s->kind.class->write(&s->to, item, now->err);
    if (!item->rows)
        return OK;
    buffer *lines = batch_payload(item, &lines_payload);
    if (w->deferred)
        return spool_add(&w->spool, lines->data, lines->length, now->err);
    /* Nothing else reads what Format emits, so its lines can be taken. */
    return s->to.options.background ? write_behind_add(&s->behind, lines, now->err)
                                    : deliver_lines(s, lines->data, lines->length, now->err);
}

static status open_write(step *now) {
    sink *s = (sink *)now->params;
    s->state = now->state;
    *s->state = (write_state){
        .sink = s, .deferred = s->to.options.deferred, .spool.recent.mem = now->batch_mem};
    return OK;
}

static void release_write(void *variable) {
    write_state *w = variable;
    spool_clear(&w->spool);
    if (w->sink)
        w->sink->state = NULL;
}

static void persist_write(step *now, void *variable, archive *a) {
    (void)now;
    write_state *w = variable;
    archive_i64(a, &w->position.rows);
    archive_i64(a, &w->position.offset);
    archive_bool(a, &w->ended);
    archive_check(a, w->position.rows < 0 || w->position.offset < 0 ? ERR_DATA : OK);
    spool_persist(&w->spool, a);
    if (w->sink->kind.class->persist)
        w->sink->kind.class->persist(&w->sink->to, a);
    /* What was deferred must come out before any new row. */
    w->deferred |= w->spool.count > 0;
}

static const operator_class format_class = {.name = "Format", .fire = fire_format};
static const operator_class write_class = {.name = "Write",
                                           .state = {.size = sizeof(write_state),
                                                     .open = open_write,
                                                     .release = release_write,
                                                     .persist = persist_write},
                                           .fire = fire_write};

static const char *list_columns(const result_shape *shape, arena *a) {
    buffer list = {.mem = a->mem};
    buffer_printf(&list, "%d%d", shape->show_time, shape->show_op);
    for (int c = 0; c < shape->types.count; c++)
        buffer_printf(&list, ",%s", shape->names[c]);
    const char *kept = list.failed ? NULL : arena_strndup(a, list.data, list.length);
    buffer_free(&list);
    return kept;
}

status sink_attach(sink *s, program *p, int queue, const char *key) {
    const printer *rows = s->to.shape->verbatim ? NULL : s->printer;
    stage format = {.class = &format_class, .params = rows, .costly = rows != NULL};
    const sink_options *o = &s->to.options;
    const char *place = o->table     ? arena_printf(p->arena, "%s of %s", o->table, o->path)
                        : o->program ? NULL
                                     : o->path;
    stage write = {.class = &write_class,
                   .params = s,
                   .detail = place,
                   .starts_empty = use_is_current(s->kind.class->use),
                   .form = list_columns(s->to.shape, p->arena),
                   .state_key = key,
                   .format1_key = key};
    if (!write.form || (o->table && !place))
        return ERR_MEMORY;
    if (s->printer)
        TRY(program_then(p, &format, (schema){0}, &queue));
    return program_sink(p, &write, queue);
}

/* ---- A sink's life ---- */

status sink_open(const result_shape *shape, const sink_options *options, memory *mem, sink **out,
                 failure *err) {
    sink *s = *out = mem_alloc(mem, sizeof *s);
    if (!s)
        return ERR_MEMORY;
    *s = (sink){.to = {*options, shape, .arena.mem = mem, .due = TIME_NEVER},
                .pending.mem = mem,
                .behind = {.write = deliver_lines, .context = s}};
    arena *a = &s->to.arena;
    sink_options *o = &s->to.options;
    const char **texts[] = {&o->path, &o->format, &o->table};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i] && !(*texts[i] = arena_printf(a, "%s", *texts[i])))
            return ERR_MEMORY;
    TRY(output_kind_choose(o, &s->kind, err));
    o->direct |= shape->live;
    if (s->kind.text)
        TRY(printer_new(shape, s->kind.text, o->delimiter, o->portable, a, &s->printer));
    if (!(s->to.state = arena_zalloc(a, s->kind.class->size)))
        return ERR_MEMORY;
    return s->kind.class->open ? s->kind.class->open(&s->to, err) : OK;
}

status sink_start(sink *s, failure *err) {
    sink_position *at = &s->state->position;
    if (s->kind.class->cut_back)
        TRY(s->kind.class->cut_back(&s->to, at, err));
    s->begun = !s->printer || at->offset > 0;
    return OK;
}

status sink_release(sink *s, failure *err) {
    spool *waiting = &s->state->spool;
    s->state->deferred = false;
    status outcome =
        spool_visit(waiting, s->printer ? deliver_lines : deliver_deferred_batch, s, err);
    spool_clear(waiting);
    return outcome;
}

static status flush(sink *s, failure *err) {
    TRY(write_behind_drain(&s->behind, err));
    if (s->printer)
        TRY(write_pending(s, err));
    s->to.due = TIME_NEVER;
    return s->kind.class->flush ? s->kind.class->flush(&s->to, err) : OK;
}

status sink_flush(sink *s, failure *err) {
    return s->state->deferred ? OK : flush(s, err);
}

int64_t sink_due(const sink *s) {
    return s->to.due;
}

status sink_suspend(sink *s, failure *err) {
    TRY(sink_flush(s, err));
    return s->kind.class->suspend ? s->kind.class->suspend(&s->to, err) : OK;
}

status sink_sync(sink *s, failure *err) {
    TRY(sink_flush(s, err));
    return s->kind.class->sync ? s->kind.class->sync(&s->to, &s->state->position, err) : OK;
}

status sink_finish(sink *s, failure *err) {
    TRY(sink_release(s, err));
    TRY(flush(s, err));
    return s->kind.class->finish ? s->kind.class->finish(&s->to, err) : OK;
}

void sink_close(sink *s) {
    if (!s)
        return;
    failure ignored;
    write_behind_close(&s->behind);
    /* A failed run may have stopped within an instant, which a current relation must not show. */
    if (s->begun && !s->broken && s->kind.class->use == USE_ROWS)
        flush(s, &ignored);
    if (s->to.state && s->kind.class->close)
        s->kind.class->close(&s->to);
    buffer_free(&s->pending);
    arena_free(&s->to.arena);
    mem_free(s);
}

bool sink_ended(const sink *s) {
    return s->state->ended || s->to.satisfied;
}

int64_t sink_rows(const sink *s) {
    return s->state ? s->state->position.rows : 0;
}

const char *sink_table(const sink *s) {
    return s->to.options.table;
}
