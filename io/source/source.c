/* source.c: opening, closing, saving and loading a source. */
#include <inttypes.h>
#include <unistd.h>

#include "io/options.h"
#include "io/source/state.h"

static bool is_database(const source *s) {
    static const char magic[] = "SQLite format 3";
    char head[sizeof magic];
    input_format format;
    if (options_format(&s->options, &format))
        return format == FORMAT_TABLE;
    return s->decoder.raw.regular &&
           pread(s->decoder.raw.fd, head, sizeof head, 0) == sizeof head &&
           !memcmp(head, magic, sizeof head);
}

static status open_bytes(source *s, failure *err) {
    const source_options *o = &s->options;
    raw_input *from = &s->decoder.raw;
    TRY(raw_open(from, o->path, o->fd, s->report.label, o->follow, err));
    if (o->resumable && !from->regular) {
        fail(err, ERR_USAGE, "--state cannot rewind %s, which is a pipe and not a file",
             from->label);
        failure_hint(err, "Write the input to a file, and read that with --follow.");
        return ERR_USAGE;
    }
    if (!is_database(s)) {
        s->info.live = !from->regular || from->follow;
        s->size = from->size - from->start;
        return OK;
    }
    if (!o->path || !from->regular)
        return fail(err, ERR_IO, "cannot read %s: a SQLite database must be given by its path",
                    from->label);
    s->info.live = false;
    s->size = from->size;
    return table_reader_open(o->path, o->table, s->mem, &s->decoder.table, &s->table_columns, err);
}

static status open_parts(source *s, failure *err) {
    const source_options *o = &s->options;
    TRY(options_keep(&s->options, &s->arena));
    s->pushed = !o->path && o->fd < 0;
    s->report.label = o->path ? o->path : o->fd == STDIN_FILENO ? "stdin" : o->name;
    s->info = (source_info){.name = o->name, .live = !o->finished};
    if (!s->pushed)
        TRY(open_bytes(s, err));
    s->report.live = s->planned_live = s->info.live;
    s->info.size = s->info.live ? 0 : s->size;
    return OK;
}

status source_open(const source_options *options, source_reporter *reporter, memory *mem,
                   source **out, failure *err) {
    source *s = *out = mem_alloc(mem, sizeof *s);
    if (!s)
        return ERR_MEMORY;
    *s = (source){.options = *options,
                  .mem = mem,
                  .arena.mem = mem,
                  .schema_arena.mem = mem,
                  .decoder = {.parallel = options->parallel, .packed.mem = mem, .wide.mem = mem},
                  .text.mem = mem,
                  .report = {reporter, .options = &s->options, .seen.mem = mem},
                  .next = reporter->sources,
                  .heard = source_clock(),
                  .pause_due = TIME_NEVER,
                  .quote_due = TIME_NEVER,
                  .first_time = TIME_NEVER};
    reporter->sources = s;
    status opened = open_parts(s, err);
    if (opened != OK) {
        source_close(s);
        *out = NULL;
    }
    return opened;
}

void source_close(source *s) {
    if (!s)
        return;
    source **link = &s->report.to->sources;
    while (*link != s)
        link = &(*link)->next;
    *link = s->next;
    report_close(&s->report);
    for (size_t i = 0; i < s->queued.count; i++)
        batch_release(*(batch **)ring_at(&s->queued, 1, i));
    ring_free(&s->queued);
    decoder_close(&s->decoder);
    buffer_free(&s->text);
    arena_free(&s->schema_arena);
    arena_free(&s->arena);
    mem_free(s);
}

status source_name_columns(source *s, failure *err) {
    input_schema *l = &s->schema;
    TRY(schema_name_columns(l, &s->options, s->report.label, &s->schema_arena, err));
    s->info.columns = l->columns;
    s->info.column_count = l->column_count;
    s->info.changing = l->op_column >= 0;
    s->started = true;
    return OK;
}

const source_info *source_describe(const source *s) {
    return &s->info;
}

status refuse_long_line(const source *s, int64_t line, failure *err) {
    return fail(err, ERR_DATA,
                "%s:%" PRId64 ": the line is longer than the limit of 16 MiB for a record",
                s->report.label, line);
}

/* ---- Saving and loading ---- */

static status report_gap(source *s) {
    report_say(&s->report, REPORT_WARNING,
               "%s is not the file that was being read, and that one is not in its folder: "
               "any rows that it gained since the last checkpoint are missing",
               s->report.label);
    s->flow = FLOW_MORE;
    s->at_top = true;
    s->lines_before = 0;
    chunk *c;
    batch *item = chunk_new(s, &c);
    if (item)
        c->ends_file = true;
    return source_queue(s, item);
}

/* What was read and not yet given is read again. */
static status persist_place(source *s, archive *a, failure *err) {
    int64_t offset = source_offset(s);
    bool found = true;
    archive_i64(a, &offset);
    archive_bool(a, &s->decoder.cr_lines);
    archive_bool(a, &s->at_top);
    TRY(raw_persist(&s->decoder.raw, a, &found, err));
    if (!a->loading || !archive_check(a, offset >= 0 ? OK : ERR_DATA))
        return OK;
    return found ? decoder_seek(&s->decoder, offset, &s->text, err) : report_gap(s);
}

/* The program has had the end of this input, and can be given nothing more of it. */
static void persist_end(source *s, archive *a) {
    int64_t size = s->size;
    archive_i64(a, &size);
    if (size != s->size && a->status == OK)
        report_say(&s->report, REPORT_WARNING,
                   "%s has changed since it was read to its end, and is not read again",
                   s->report.label);
}

/* Plans depend on inputs' sizes and on which are live, so those are told as they first were. */
static void persist_first_sight(source *s, archive *a) {
    archive_bool(a, &s->planned_live);
    archive_i64(a, &s->info.size);
    if (a->loading) {
        s->newly_followed = s->info.live && !s->planned_live && !s->ended;
        s->info.live = s->planned_live;
    }
}

bool source_is_fixed(const source *s) {
    for (const scan_plan *r = s->plans; r; r = r->next)
        if (r->timing != TIMING_FIXED)
            return false;
    return true;
}

bool source_is_newly_followed(const source *s) {
    return s->newly_followed;
}

void source_turn_live(source *s) {
    s->info.live = s->decoder.raw.follow = !source_is_fixed(s);
}

int64_t source_size(const source *s) {
    return s->size;
}

status source_persist(source *s, archive *a, failure *err) {
    archive_bool(a, &s->ended);
    persist_first_sight(s, a);
    schema_persist(&s->schema, a, &s->schema_arena);
    archive_i64(a, &s->position);
    archive_i64(a, &s->lines_before);
    archive_i64(a, &s->rows);
    archive_i64(a, &s->arrival);
    if (s->ended)
        persist_end(s, a);
    else if (s->pushed)
        archive_buffer(a, &s->text);
    else
        TRY(persist_place(s, a, err));
    if (a->status == ERR_DATA)
        return fail(err, ERR_DATA, "the saved state of %s is damaged", s->report.label);
    TRY(a->status);
    if (!a->loading)
        return OK;
    s->resumed = true;
    if (s->rows && !s->pushed)
        s->pause_due = source_clock() + PAUSE_MICROS;
    return source_name_columns(s, err);
}
