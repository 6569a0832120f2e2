#include "engine/run/checkpointer.h"

#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checkpoint/edits.h"
#include "checkpoint/variables.h"

/* The time between checkpoints is at least this many times what the last one took. */
enum { CHECKPOINT_SPACING = 15 };

/* ---- The parts of a snapshot ---- */

/* One direction of travel. `out` is NULL when loading. */
typedef struct {
    checkpointer *c;
    buffer *out;
    archive archive;
    size_t start;
} transfer;

static status begin_part(transfer *t, const char *key, int version) {
    if (t->out) {
        t->start = snapshot_begin_part(t->out, (snapshot_part){.key = key, .version = version});
        t->archive = archive_for_saving(t->out);
        return OK;
    }
    const snapshot_part *part = snapshot_find(&t->c->saved, key);
    if (!part)
        return snapshot_fail_different(&t->c->saved, "statements", t->c->plan->err);
    return snapshot_open_part(&t->c->saved, part, version, &t->archive, t->c->plan->err);
}

static status end_part(transfer *t) {
    if (!t->out)
        return snapshot_close_part(&t->c->saved, &t->archive, t->c->plan->err);
    snapshot_end_part(t->out, t->start);
    return t->archive.status;
}

/* These decide which variables there are and what they hold, so a resumed run keeps them. */
static status transfer_plan_form(transfer *t) {
    TRY(begin_part(t, "plan", 0));
    bool from_format1 = !t->out && t->c->saved.version == 1;
    t->c->plan->began_in_format1 |= from_format1;
    if (from_format1)
        archive_i64(&t->archive, &(int64_t){0}); /* The planner's edition, which was always 1. */
    else
        archive_bool(&t->archive, &t->c->plan->began_in_format1);
    archive_bool(&t->archive, &t->c->plan->settings.incremental);
    archive_bool(&t->archive, &t->c->plan->settings.share);
    archive_bool(&t->archive, &t->c->plan->settings.reorder);
    if (!from_format1)
        archive_i64(&t->archive, &t->c->plan->first_started);
    return end_part(t);
}

static status transfer_fallback(transfer *t) {
    TRY(begin_part(t, "fallback", 0));
    fallback_persist(&t->c->fallback, &t->archive, &t->c->plan->arena);
    return end_part(t);
}

static void archive_half_line(archive *a, buffer *line) {
    text_ref text = text_borrow(line->data, line->length);
    archive_text(a, &text);
    if (a->loading && !line->length && text.length) {
        buffer_append(line, text_data(&text), text.length);
        archive_check(a, buffer_status(line));
    }
}

enum { KEY_ROOM = 256 };

/* An input is known by its name, and among namesakes by its turn. Format 1 has only positions. */
static void name_input(const checkpointer *c, const run_input *in, bool by_position, char *key) {
    int before = 0;
    for (run_input **other = c->plan->inputs; *other != in; other++)
        before += by_position || !strncasecmp((*other)->name, in->name, KEY_ROOM / 2);
    snprintf(key, KEY_ROOM, "input %d%s%.*s", before + 1, by_position ? "" : " ",
             by_position ? 0 : KEY_ROOM / 2, in->name);
}

static status transfer_disorder(transfer *t, run_input *in, const char *input_key) {
    char key[2 * KEY_ROOM];
    snprintf(key, sizeof key, "disorder of %s", input_key);
    TRY(begin_part(t, key, 0));
    source_persist_disorder(in->source, &t->archive);
    return end_part(t);
}

static status transfer_input(transfer *t, run_input *in) {
    checkpointer *c = t->c;
    char key[KEY_ROOM];
    name_input(c, in, !t->out && c->saved.version == 1, key);
    TRY(begin_part(t, key, SOURCE_STATE_VERSION));
    status outcome = source_persist(in->source, &t->archive, c->plan->err);
    if (outcome != OK && t->archive.status == OK)
        return outcome;
    if (in->open_ended)
        archive_half_line(&t->archive, &in->location.declared->half_line);
    TRY(end_part(t));
    return c->plan->role ? transfer_disorder(t, in, key) : OK;
}

static status load_edited_program(checkpointer *c) {
    run_plan *p = c->plan;
    buffer emptied = {.mem = &p->db->mem};
    program_edit edit = {&p->program, &c->saved, .functions_differ = c->functions_differ,
                         .arena = &p->arena, .emptied = &emptied};
    for (int i = 0; i < p->input_count; i++)
        if (p->inputs[i]->queue >= 0)
            TRY(APPEND(
                &p->arena, edit.inputs, edit.input_count,
                ((edited_input){p->inputs[i]->queue, .has_ended = p->inputs[i]->had_ended})));
    status outcome = edits_load(p->executor, &edit, p->err);
    for (int n = 0; outcome == OK && n < edit.input_count; n++)
        for (int i = 0; i < p->input_count; i++)
            if (p->inputs[i]->queue == edit.inputs[n].queue && edit.inputs[n].has_ended &&
                !edit.inputs[n].starts_again)
                source_pass_over(p->inputs[i]->source);
    if (outcome == OK && emptied.length)
        handle_notice(p->db, "the statements have changed, so these parts start empty: %s",
                      emptied.data);
    buffer_free(&emptied);
    return outcome;
}

static status transfer_program(transfer *t) {
    checkpointer *c = t->c;
    TRY(t->out         ? variables_save(c->plan->executor, t->out)
        : c->is_edited ? load_edited_program(c)
                       : variables_load(c->plan->executor, &c->saved, c->plan->err));
    if (t->out && c->file)
        TRY(edits_save_forms(&c->plan->program, t->out));
    TRY(begin_part(t, "counters", 0));
    archive_i64(&t->archive, &c->plan->reporter.rows);
    archive_i64(&t->archive, &c->plan->reporter.late);
    archive_i64(&t->archive, &c->plan->reporter.rejected);
    archive_i64(&t->archive, &c->rejects_size);
    return end_part(t);
}

static status transfer_all(transfer *t) {
    checkpointer *c = t->c;
    for (int i = 0; i < c->fact_count; i++) {
        TRY(begin_part(t, c->facts[i].key, 0));
        buffer_puts(t->out, c->facts[i].text);
        TRY(end_part(t));
    }
    TRY(transfer_plan_form(t));
    if (c->fallback.snapshot.length)
        TRY(transfer_fallback(t));
    for (int i = 0; i < c->plan->input_count; i++)
        if (c->plan->inputs[i]->started)
            TRY(transfer_input(t, c->plan->inputs[i]));
    return transfer_program(t);
}

/* ---- Resuming ---- */

status checkpointer_load_input(checkpointer *c, run_input *input, bool *loaded) {
    char key[KEY_ROOM];
    name_input(c, input, false, key);
    const snapshot_part *part = snapshot_find(&c->saved, key);
    bool has_ended = part && source_was_ended(archive_for_loading(part->bytes, part->size));
    input->had_ended = c->is_edited && has_ended;
    *loaded = c->is_edited ? part && !input->had_ended : checkpointer_is_resumed(c);
    /* A part's script has inserted the rows again, and a reader deals them out all at once. */
    if (c->plan->role && input->location.pushed)
        *loaded = c->plan->role == CQL_READER && has_ended;
    return *loaded ? transfer_input(&(transfer){.c = c}, input) : OK;
}

status checkpointer_load_program(checkpointer *c) {
    TRY(transfer_program(&(transfer){.c = c}));
    buffer_free(&c->saved_bytes);
    if (c->plan->settings.keep_open) /* Each run of a job answers for its own rows. */
        c->plan->reporter.late = c->plan->reporter.rejected = 0;
    for (int i = 0; i < c->plan->input_count; i++)
        if (source_is_newly_followed(c->plan->inputs[i]->source))
            source_turn_live(c->plan->inputs[i]->source);
    return OK;
}

static bool was_saved(const checkpointer *c, const char *key, const char *text, size_t length) {
    const snapshot_part *saved = snapshot_find(&c->saved, key);
    return saved && saved->size == length && (!length || !memcmp(saved->bytes, text, length));
}

static status add_fact(checkpointer *c, const char *key, const char *text, size_t length) {
    run_fact fact = {key, arena_strndup(&c->plan->arena, length ? text : "", length)};
    return fact.text ? APPEND(&c->plan->arena, c->facts, c->fact_count, fact) : ERR_MEMORY;
}

status checkpointer_note(checkpointer *c, const char *key, const char *text, size_t length) {
    if (c->plan->kind != RUN_CHECKPOINTED && c->plan->kind != RUN_STANDING)
        return OK;
    for (int i = 0; i < c->fact_count; i++)
        if (strcmp(c->facts[i].key, key) == 0)
            return OK;
    bool is_new = c->is_edited && (!strcmp(key, "statements") || !snapshot_find(&c->saved, key));
    if (checkpointer_is_resumed(c) && !is_new && !was_saved(c, key, text, length))
        return snapshot_fail_different(&c->saved, key, c->plan->err);
    return add_fact(c, key, text, length);
}

static status note_buffer(checkpointer *c, const char *key, buffer *text) {
    status outcome =
        text->failed ? ERR_MEMORY : checkpointer_note(c, key, text->data, text->length);
    buffer_free(text);
    return outcome;
}

status checkpointer_note_functions(checkpointer *c, buffer *text) {
    c->may_be_edited = c->file && c->plan->settings.allow_edits;
    c->functions_differ = !was_saved(c, "functions", text->data, text->length);
    status outcome = text->failed ? ERR_MEMORY
                     : c->file    ? add_fact(c, "functions", text->data, text->length)
                                  : OK;
    buffer_free(text);
    return outcome;
}

static status read_saved_bytes(checkpointer *c) {
    TRY(snapshot_read(c->saved_bytes.data, c->saved_bytes.length, c->saved_name, &c->plan->arena,
                      &c->saved, c->plan->err));
    return transfer_plan_form(&(transfer){.c = c});
}

static status consider_fallback(checkpointer *c) {
    fallback *f = &c->fallback;
    if (!c->is_edited && snapshot_find(&c->saved, "fallback"))
        TRY(transfer_fallback(&(transfer){.c = c}));
    if (!f->snapshot.length)
        return OK;
    bool usable = fallback_is_usable(f);
    if (usable && !c->is_edited && !fallback_has_grown(f) &&
        !settings_for_input(&c->plan->settings, INPUT_STREAM).follow)
        return OK;
    buffer earlier = f->snapshot;
    *f = (fallback){.snapshot.mem = earlier.mem};
    c->fell_back = usable;
    buffer_free(usable ? &c->saved_bytes : &earlier);
    if (!usable)
        return OK;
    c->saved_bytes = earlier;
    return read_saved_bytes(c);
}

static status consider_edit(checkpointer *c, const buffer *text) {
    if (!checkpointer_is_resumed(c) || !c->file ||
        was_saved(c, "statements", text->data, text->length))
        return OK;
    c->is_edited = c->may_be_edited && !c->plan->began_in_format1;
    if (c->is_edited)
        return c->fell_back ? OK : consider_fallback(c);
    snapshot_fail_different(&c->saved, "statements", c->plan->err);
    return with_hint(c->plan->err, ERR_DATA,
                     "%s, or remove the state to start again from the beginning.",
                     c->plan->settings.allow_edits || c->plan->began_in_format1
                         ? "This state cannot be edited. Run the same statements"
                         : "Run the same statements, give --allow-edits");
}

status checkpointer_note_statements(checkpointer *c, buffer *text) {
    status outcome = text->failed ? ERR_MEMORY : consider_edit(c, text);
    if (outcome != OK) {
        buffer_free(text);
        return outcome;
    }
    TRY(note_buffer(c, "statements", text));
    settings_print(&c->plan->settings, text);
    return note_buffer(c, "options", text);
}

status checkpointer_resume(checkpointer *c, const char *bytes, size_t size) {
    c->saved_name = "the restored state";
    buffer_append(&c->saved_bytes, bytes, size);
    TRY(buffer_status(&c->saved_bytes));
    return read_saved_bytes(c);
}

/* ---- Saving ---- */

/* A snapshot holds no queued chunks, so pushed rows go through the program first. */
static status drain_pushed_input(checkpointer *c, run_input *in) {
    while (in->location.pushed && in->queue >= 0 && !source_ended(in->source)) {
        batch *chunk = NULL;
        TRY(source_next(in->source, &chunk, c->plan->err));
        if (!chunk)
            break;
        TRY(executor_push(c->plan->executor, in->queue, chunk));
        TRY(executor_run(c->plan->executor));
    }
    return OK;
}

static status sync_rejects(checkpointer *c) {
    struct stat info;
    int fd = c->plan->reporter.rejects_fd;
    if (!c->plan->reporter.keep_rejects || fstat(fd, &info) != 0 || !S_ISREG(info.st_mode))
        return OK;
    if (info.st_size != c->rejects_size && fdatasync(fd) != 0)
        return fail(c->plan->err, ERR_IO, "cannot write the rejected rows: %m");
    c->rejects_size = info.st_size;
    return OK;
}

status checkpointer_settle(checkpointer *c) {
    for (int i = 0; i < c->plan->input_count; i++)
        TRY(drain_pushed_input(c, c->plan->inputs[i]));
    return executor_drain(c->plan->executor);
}

status checkpointer_save(checkpointer *c, buffer *out) {
    for (int i = 0; i < c->plan->query_count; i++) {
        TRY(sink_sync(c->plan->queries[i]->sink, c->plan->err));
        TRY(result_idle(&c->plan->queries[i]->result));
    }
    TRY(sync_rejects(c));
    size_t first = out->length;
    snapshot_begin(out);
    TRY(transfer_all(&(transfer){.c = c, .out = out}));
    return snapshot_end(out, first);
}

/* ---- The state file ---- */

status checkpointer_open(checkpointer *c, run_plan *plan) {
    memory *mem = &plan->db->mem;
    *c = (checkpointer){.plan = plan, .saved_bytes.mem = mem, .fallback.snapshot.mem = mem};
    if (plan->kind != RUN_CHECKPOINTED)
        return OK;
    c->saved_name = arena_printf(&c->plan->arena, "%s", c->plan->settings.state);
    if (!c->saved_name)
        return ERR_MEMORY;
    TRY(state_file_open(c->saved_name, &c->saved_bytes, &c->file, c->plan->err));
    c->next_due = source_clock() + c->plan->settings.checkpoint_interval;
    if (!c->saved_bytes.length)
        return OK;
    TRY(read_saved_bytes(c));
    return consider_fallback(c);
}

void checkpointer_close(checkpointer *c) {
    state_file_close(c->file);
    buffer_free(&c->saved_bytes);
    buffer_free(&c->fallback.snapshot);
}

status checkpointer_keep_fallback(checkpointer *c, const run_input *ending) {
    bool wanted =
        !c->fallback.snapshot.length && ending->location.path && !source_is_fixed(ending->source);
    for (int i = 0; i < c->plan->input_count; i++)
        wanted &= !c->plan->inputs[i]->followed;
    if (!wanted)
        return OK;
    TRY(checkpointer_settle(c));
    buffer bytes = {.mem = &c->plan->db->mem};
    status outcome = checkpointer_save(c, &bytes);
    c->fallback.snapshot = bytes;
    return outcome;
}

static status mark_files(checkpointer *c) {
    for (int i = 0; i < c->plan->input_count && c->fallback.snapshot.length; i++) {
        const run_input *in = c->plan->inputs[i];
        if (in->location.path && !source_is_fixed(in->source))
            TRY(fallback_mark(&c->fallback, in->location.path, source_size(in->source),
                              source_ended(in->source), &c->plan->arena));
    }
    return OK;
}

/* What was guessed of a file with no rows must not bind the run that will find some in it. */
static bool rests_on_empty_file(const checkpointer *c) {
    for (int i = 0; i < c->plan->input_count && !c->plan->live && !checkpointer_is_resumed(c);
         i++) {
        const run_input *in = c->plan->inputs[i];
        const source_info *info = source_describe(in->source);
        bool known = in->location.pushed || source_is_fixed(in->source);
        for (int n = 0; n < info->column_count; n++)
            known |=
                info->columns[n].type != TYPE_NULL && strcmp(info->columns[n].name, "_file") != 0;
        if (!known || (info->is_unseen && !source_is_fixed(in->source)))
            return true;
    }
    return false;
}

status checkpointer_take(checkpointer *c) {
    if (rests_on_empty_file(c)) {
        c->unsaved = false;
        return OK;
    }
    TRY(checkpointer_settle(c));
    TRY(mark_files(c));
    int64_t began = source_clock();
    buffer bytes = {.mem = &c->plan->db->mem};
    status outcome = checkpointer_save(c, &bytes);
    if (outcome == OK)
        outcome = state_file_write(c->file, bytes.data, bytes.length, c->plan->err);
    buffer_free(&bytes);
    int64_t now = source_clock();
    int64_t took = now - began;
    c->next_due = now + MAX(c->plan->settings.checkpoint_interval, CHECKPOINT_SPACING * took);
    c->unsaved = false;
    c->taken++;
    c->micros_spent += took;
    return outcome;
}
