/* saved_state.c: a run as a snapshot, and back.
 *
 * The parts are the facts that the state depends on, each input, each variable by its state key,
 * each output, and the counters. None follows fusion or fission, so a run may resume with other
 * threads. Loading changes no file. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checkpoint/variables.h"
#include "engine/run/run.h"

/* One direction of travel. `out` is NULL when loading. */
typedef struct {
    run *run;
    buffer *out;
    buffer key;
    archive archive;
    size_t start;
    int version; /* Of the next part. */
} transfer;

static status begin_part(transfer *t, const char *kind, const char *name) {
    t->key.length = 0;
    buffer_printf(&t->key, "%s%s", kind, name);
    TRY(buffer_status(&t->key));
    if (t->out) {
        t->start =
            snapshot_begin_part(t->out, (snapshot_part){.key = t->key.data, .version = t->version});
        t->archive = archive_for_saving(t->out);
        return OK;
    }
    const snapshot_part *part = snapshot_find(&t->run->saved, t->key.data);
    if (!part)
        return snapshot_fail_different(&t->run->saved, "statements", &t->run->db->err);
    return snapshot_open_part(&t->run->saved, part, t->version, &t->archive, &t->run->db->err);
}

static status end_part(transfer *t) {
    if (!t->out)
        return snapshot_close_part(&t->run->saved, &t->archive, &t->run->db->err);
    snapshot_end_part(t->out, t->start);
    return t->archive.status;
}

static status begin_numbered_part(transfer *t, const char *kind, int index) {
    char number[16];
    snprintf(number, sizeof number, "%d", index + 1);
    return begin_part(t, kind, number);
}

/* Runs `parts` in one direction. */
static status with_transfer(run *r, buffer *out, status (*parts)(transfer *t, void *context),
                            void *context) {
    transfer t = {.run = r, .out = out, .key.mem = &r->db->mem};
    status outcome = parts(&t, context);
    buffer_free(&t.key);
    return outcome;
}

/* These decide which variables there are and what they hold, so a resumed run keeps them. */
static status transfer_plan_form(transfer *t, void *unused) {
    (void)unused;
    TRY(begin_part(t, "plan", ""));
    if (!t->out && t->run->saved.version == 1)
        archive_i64(&t->archive, &(int64_t){0}); /* The planner's edition, which was always 1. */
    archive_bool(&t->archive, &t->run->settings.incremental);
    archive_bool(&t->archive, &t->run->settings.share);
    archive_bool(&t->archive, &t->run->settings.reorder);
    return end_part(t);
}

static status transfer_fallback(transfer *t, void *unused) {
    (void)unused;
    TRY(begin_part(t, "fallback", ""));
    fallback_persist(&t->run->fallback, &t->archive, &t->run->arena);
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

/* Inputs are opened in the order of the script's names, so their positions name them. */
static status transfer_input(transfer *t, void *context) {
    run *r = t->run;
    run_input *in = context;
    int index = 0;
    while (r->inputs[index] != in)
        index++;
    t->version = SOURCE_STATE_VERSION;
    TRY(begin_numbered_part(t, "input ", index));
    t->version = 0;
    status outcome = source_persist(in->source, &t->archive, &r->db->err);
    if (outcome != OK && t->archive.status == OK)
        return outcome;
    if (in->open_ended)
        archive_half_line(&t->archive, &in->location.declared->half_line);
    return end_part(t);
}

static status transfer_program(transfer *t, void *unused) {
    (void)unused;
    run *r = t->run;
    TRY(t->out ? variables_save(r->executor, t->out)
               : variables_load(r->executor, &r->saved, &r->db->err));
    TRY(begin_part(t, "counters", ""));
    archive_i64(&t->archive, &r->reporter.rows);
    archive_i64(&t->archive, &r->reporter.late);
    archive_i64(&t->archive, &r->reporter.rejected);
    archive_i64(&t->archive, &r->saved_rejects);
    return end_part(t);
}

static status transfer_all(transfer *t, void *unused) {
    run *r = t->run;
    for (int i = 0; i < r->fact_count; i++) {
        TRY(begin_part(t, r->facts[i].key, ""));
        buffer_puts(t->out, r->facts[i].text);
        TRY(end_part(t));
    }
    TRY(transfer_plan_form(t, unused));
    if (r->fallback.snapshot.length)
        TRY(transfer_fallback(t, unused));
    for (int i = 0; i < r->input_count; i++)
        if (r->inputs[i]->started)
            TRY(transfer_input(t, r->inputs[i]));
    return transfer_program(t, unused);
}

status run_load_input(run *r, run_input *input) {
    return with_transfer(r, NULL, transfer_input, input);
}

status run_load_fallback(run *r) {
    return snapshot_find(&r->saved, "fallback") ? with_transfer(r, NULL, transfer_fallback, NULL)
                                                : OK;
}

status run_load(run *r) {
    TRY(with_transfer(r, NULL, transfer_program, NULL));
    buffer_free(&r->saved_bytes);
    for (int i = 0; i < r->input_count; i++)
        if (source_is_newly_followed(r->inputs[i]->source))
            source_turn_live(r->inputs[i]->source);
    return OK;
}

status run_note_fact(run *r, const char *key, const char *text, size_t length) {
    if (r->kind != RUN_CHECKPOINTED && r->kind != RUN_STANDING)
        return OK;
    for (int i = 0; i < r->fact_count; i++)
        if (strcmp(r->facts[i].key, key) == 0)
            return OK;
    const snapshot_part *saved = snapshot_find(&r->saved, key);
    if (run_is_resumed(r) &&
        (!saved || saved->size != length || memcmp(saved->bytes, text, length) != 0))
        return snapshot_fail_different(&r->saved, key, &r->db->err);
    run_fact fact = {key, arena_strndup(&r->arena, text, length)};
    return fact.text ? APPEND(&r->arena, r->facts, r->fact_count, fact) : ERR_MEMORY;
}

status run_note_statements(run *r, buffer *text) {
    TRY(buffer_status(text));
    TRY(run_note_fact(r, "statements", text->data, text->length));
    text->length = 0;
    settings_print(&r->settings, text);
    TRY(buffer_status(text));
    return run_note_fact(r, "options", text->data, text->length);
}

status run_take_saved_bytes(run *r) {
    TRY(snapshot_read(r->saved_bytes.data, r->saved_bytes.length, r->saved_name, &r->arena,
                      &r->saved, &r->db->err));
    return with_transfer(r, NULL, transfer_plan_form, NULL);
}

status run_resume(run *r, const char *bytes, size_t size) {
    r->saved_name = "the restored state";
    buffer_append(&r->saved_bytes, bytes, size);
    TRY(buffer_status(&r->saved_bytes));
    return run_take_saved_bytes(r);
}

/* A snapshot holds no queued chunks, so pushed rows go through the program first. */
static status drain_pushed_input(run *r, run_input *in) {
    while (in->location.pushed && in->queue >= 0 && !source_ended(in->source)) {
        batch *chunk = NULL;
        TRY(source_next(in->source, &chunk, &r->db->err));
        if (!chunk)
            break;
        TRY(executor_push(r->executor, in->queue, chunk));
        TRY(executor_run(r->executor));
    }
    return OK;
}

static status sync_rejects(run *r) {
    struct stat info;
    int fd = r->reporter.rejects_fd;
    if (!r->reporter.keep_rejects || fstat(fd, &info) != 0 || !S_ISREG(info.st_mode))
        return OK;
    if (info.st_size != r->saved_rejects && fdatasync(fd) != 0)
        return fail(&r->db->err, ERR_IO, "cannot write the rejected rows: %s", strerror(errno));
    r->saved_rejects = info.st_size;
    return OK;
}

status run_settle(run *r) {
    for (int i = 0; i < r->input_count; i++)
        TRY(drain_pushed_input(r, r->inputs[i]));
    return executor_drain(r->executor);
}

status run_save(run *r, buffer *out) {
    for (int i = 0; i < r->query_count; i++) {
        TRY(sink_sync(r->queries[i]->sink, &r->db->err));
        TRY(result_idle(&r->queries[i]->result));
    }
    TRY(sync_rejects(r));
    size_t first = out->length;
    snapshot_begin(out);
    TRY(with_transfer(r, out, transfer_all, NULL));
    return snapshot_end(out, first);
}
