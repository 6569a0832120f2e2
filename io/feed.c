/* feed.c: the life of a source, whatever its class. */
#include <unistd.h>

#include "io/registry.h"
#include "io/scan/member.h"
#include "io/schema/options.h"
#include "io/time/range.h"

static status open_class(source *s, failure *err) {
    const source_options *o = &s->options;
    TRY(options_keep(&s->options, &s->arena));
    s->report.label = o->path                 ? o->path + o->folder_length
                      : o->fd == STDIN_FILENO ? "stdin"
                                              : o->name;
    s->info.name = o->name;
    s->class = source_class_for(o);
    s->state = arena_zalloc(&s->arena, s->class->size);
    TRY(s->state ? s->class->open(s, err) : ERR_MEMORY);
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
                  .schema.arena.mem = mem,
                  .report = {reporter, .options = &s->options, .seen.mem = mem},
                  .next = reporter->sources,
                  .silence = {.heard = source_clock(),
                              .pause_due = TIME_NEVER,
                              .record_due = TIME_NEVER,
                              .first_time = TIME_NEVER,
                              .neighbour = TIME_START}};
    reporter->sources = s;
    status opened = open_class(s, err);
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
    if (s->state)
        s->class->close(s);
    arena_free(&s->schema.arena);
    arena_free(&s->arena);
    mem_free(s);
}

status source_start(source *s, failure *err) {
    if (s->started)
        return OK;
    const source_options *o = &s->options;
    if (o->from_end && !o->follow && !o->resumable && !o->is_member && o->path)
        return fail(err, ERR_USAGE,
                    "--from-end needs --follow or --state, or no row would be read");
    TRY(s->class->describe(s, err));
    TRY(source_name_columns(s, err));
    return o->from_end && s->class->skip_to_end ? s->class->skip_to_end(s, err) : OK;
}

status source_narrow(source *s, source *member, const int *fields, failure *err) {
    source *read = member ? member : s;
    for (const scan_plan *plan = s->plans; plan; plan = plan->next)
        if (!plan_has_range(plan))
            return OK;
    if (!s->plans || !read->class->narrow || (read->position && !read->class->is_sealed))
        return OK;
    scan_plan clock;
    TRY(plan_clock_alone(s->plans, member, fields, &read->arena, &clock, err));
    return read->class->narrow(read, &clock, err);
}

const source_info *source_describe(const source *s) {
    return &s->info;
}

status source_next(source *s, batch **item, failure *err) {
    *item = NULL;
    status outcome = OK;
    if (!s->narrowed)
        TRY(source_narrow(s, NULL, NULL, err));
    s->narrowed = true;
    if (s->queued.count) {
        *item = *(batch **)ring_at(&s->queued, 1, 0);
        ring_pop(&s->queued);
    } else if (!s->ended && (outcome = s->class->cut(s, item, err)) != OK) {
        batch_release(*item);
        *item = NULL;
    }
    chunk *c = *item ? batch_payload(*item, &chunk_payload) : NULL;
    s->ended |= c && c->ends_input;
    silence_note(s, c);
    return outcome;
}

bool source_ended(const source *s) {
    return s->ended;
}

bool source_at_end(const source *s) {
    return !s->ended && !s->queued.count && s->class->at_end(s);
}

void source_stop(source *s) {
    s->stopped = true;
}

int64_t source_reached(const source *s) {
    int64_t least = TIME_NEVER;
    bool running = false;
    for (const scan_plan *plan = s->plans; plan; plan = plan->next) {
        running |= plan->progress->running;
        least = plan->progress->running ? MIN(least, plan->progress->frontier) : least;
    }
    return s->ended ? TIME_NEVER : running ? least : TIME_START;
}

/* ---- Saving and loading ---- */

/* The program has had the end of this input, and can be given nothing more of it. */
static void persist_end(source *s, archive *a) {
    int64_t size = s->size;
    archive_i64(a, &size);
    if (size != s->size && a->status == OK && !s->options.is_remote)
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

/* A member is saved while other threads scan by its schema, and saving rewrites what it saves. */
static void persist_schema(source *s, archive *a) {
    arena scratch = {.mem = s->mem};
    input_schema copy = s->schema;
    if (!a->loading)
        copy.fields =
            arena_copy(&scratch, copy.fields, (size_t)copy.field_count * sizeof *copy.fields);
    if (archive_check(a, a->loading || copy.fields ? OK : ERR_MEMORY))
        schema_persist(a->loading ? &s->schema : &copy, a);
    arena_free(&scratch);
}

bool source_is_fixed(const source *s) {
    for (const scan_plan *r = s->plans; r; r = r->next)
        if (r->timing != TIMING_FIXED)
            return false;
    return !s->options.raw_lines;
}

bool source_is_newly_followed(const source *s) {
    return s->newly_followed;
}

void source_turn_live(source *s) {
    s->info.live = s->options.follow = !source_is_fixed(s);
}

int64_t source_size(const source *s) {
    return s->size;
}

void source_persist_disorder(source *s, archive *a) {
    for (int i = 0; i < s->schema.field_count; i++)
        archive_bool(a, &s->schema.fields[i].steps_back);
}

bool source_was_ended(archive a) {
    bool ended = false;
    archive_bool(&a, &ended);
    return ended;
}

void source_pass_over(source *s) {
    s->ended = true;
}

status source_persist(source *s, archive *a, failure *err) {
    archive_bool(a, &s->ended);
    persist_first_sight(s, a);
    persist_schema(s, a);
    if (!archive_check(a, s->schema.format < input_format_count ? OK : ERR_DATA))
        s->schema.format = FORMAT_DEFAULT;
    archive_i64(a, &s->position);
    archive_i64(a, &s->lines_before);
    archive_i64(a, &s->rows);
    archive_i64(a, &s->silence.arrival);
    if (s->ended)
        persist_end(s, a);
    else if (a->status == OK)
        TRY(s->class->persist(s, a, err));
    if (a->status == ERR_DATA)
        return fail(err, ERR_DATA, "the saved state of %s is damaged", s->report.label);
    TRY(a->status);
    if (!a->loading)
        return OK;
    s->resumed = true;
    if (s->rows && !s->class->is_pushed)
        s->silence.pause_due = source_clock() + PAUSE_MICROS;
    return source_name_columns(s, err);
}
