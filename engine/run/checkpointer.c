/* checkpointer.c: what goes into a run's state file and when, and what the run goes on from. */
#include "engine/run/run.h"

/* The time between checkpoints is at least this many times what the last one took. */
enum { CHECKPOINT_SPACING = 15 };

static status consider_fallback(run *r) {
    fallback *f = &r->fallback;
    TRY(run_load_fallback(r));
    if (!f->snapshot.length)
        return OK;
    bool usable = fallback_is_usable(f);
    if (usable && !fallback_has_grown(f) && !settings_for_input(&r->settings, INPUT_STREAM).follow)
        return OK;
    buffer earlier = f->snapshot;
    *f = (fallback){.snapshot.mem = earlier.mem};
    r->fell_back = usable;
    buffer_free(usable ? &r->saved_bytes : &earlier);
    if (!usable)
        return OK;
    r->saved_bytes = earlier;
    return run_take_saved_bytes(r);
}

status run_open_state(run *r) {
    r->saved_name = arena_printf(&r->arena, "%s", r->settings.state);
    if (!r->saved_name)
        return ERR_MEMORY;
    TRY(state_file_open(r->saved_name, &r->saved_bytes, &r->state, &r->db->err));
    r->next_checkpoint = source_clock() + r->settings.checkpoint_interval;
    if (!r->saved_bytes.length)
        return OK;
    TRY(run_take_saved_bytes(r));
    return consider_fallback(r);
}

status run_keep_fallback(run *r, const run_input *ending) {
    bool wanted =
        !r->fallback.snapshot.length && ending->location.path && !source_is_fixed(ending->source);
    for (int i = 0; i < r->input_count; i++)
        wanted &= !r->inputs[i]->followed;
    if (!wanted)
        return OK;
    TRY(run_settle(r));
    buffer bytes = {.mem = &r->db->mem};
    status outcome = run_save(r, &bytes);
    r->fallback.snapshot = bytes;
    return outcome;
}

static status mark_files(run *r) {
    for (int i = 0; i < r->input_count && r->fallback.snapshot.length; i++) {
        const run_input *in = r->inputs[i];
        if (in->location.path && !source_is_fixed(in->source))
            TRY(fallback_mark(&r->fallback, in->location.path, source_size(in->source),
                              source_ended(in->source), &r->arena));
    }
    return OK;
}

/* What was guessed of a file with no rows must not bind the run that will find some in it. */
static bool rests_on_empty_file(const run *r) {
    for (int i = 0; i < r->input_count && !r->live && !run_is_resumed(r); i++) {
        const source_info *info = source_describe(r->inputs[i]->source);
        bool known = r->inputs[i]->location.pushed || source_is_fixed(r->inputs[i]->source);
        for (int c = 0; c < info->column_count; c++)
            known |= info->columns[c].type != TYPE_NULL;
        if (!known)
            return true;
    }
    return false;
}

status run_checkpoint(run *r) {
    if (rests_on_empty_file(r)) {
        r->unsaved = false;
        return OK;
    }
    TRY(run_settle(r));
    TRY(mark_files(r));
    int64_t began = source_clock();
    buffer bytes = {.mem = &r->db->mem};
    status outcome = run_save(r, &bytes);
    if (outcome == OK)
        outcome = state_file_write(r->state, bytes.data, bytes.length, &r->db->err);
    buffer_free(&bytes);
    int64_t now = source_clock();
    int64_t took = now - began;
    r->next_checkpoint = now + MAX(r->settings.checkpoint_interval, CHECKPOINT_SPACING * took);
    r->unsaved = false;
    r->checkpoints++;
    r->checkpoint_micros += took;
    return outcome;
}
