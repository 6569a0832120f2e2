/* panes.c: an aggregate over [range T slide L], at a cost that does not depend on T.
 *
 * Invariant: a group's own states hold its rows of the open pane. Its earlier panes that have yet
 * to leave are in its two-stacks queue, and each is listed once in `leaving`, oldest first. Every
 * boundary up to a row's time is passed before the row is added, so all the panes that have not
 * entered yet enter together, at `due`.
 *
 * When T is L, a window is one pane, and is lowered as it closes. That needs no queue and no
 * `combine`, so it serves every aggregate. If snapshots are wanted, nothing outlives the pane: only
 * groups that were loaded from the state of a run that gave changes are ever retracted. */
#include "relops/group/shown.h"
#include "windows/slide.h"
#include "windows/two_stacks.h"

typedef struct {
    shown_groups groups;
    slide_clock clock;
    pane open;
    ring in_pane;            /* The groups that have rows in it. */
    ring leaving, leaves_at; /* A group, and when its oldest pane leaves. */
    int64_t due;
} panes_state;

static two_stacks *panes_of(const panes_state *st, uint32_t id) {
    return shown_own(&st->groups, id);
}

static bool tumbles(const step *s) {
    const group_params *params = s->params;
    return params->window.size == params->window.slide;
}

static status close_pane(step *s) {
    panes_state *st = s->state;
    const grouping *g = &st->groups.grouping;
    for (; st->in_pane.count; ring_pop(&st->in_pane)) {
        uint32_t id = (uint32_t)ring_word(&st->in_pane, 0);
        shown_header(&st->groups, id)->in_pane = false;
        shown_header(&st->groups, id)->members++;
        if (!tumbles(s))
            TRY(two_stacks_push(panes_of(st, id), &g->set, keytable_payload(&g->groups, id),
                                s->mem));
        TRY(ring_push_word(&st->leaving, id, s->mem));
        TRY(ring_push_word(&st->leaves_at, (uint64_t)st->open.leaves, s->mem));
        TRY(shown_touch(&st->groups, id, s->mem));
    }
    return OK;
}

static int64_t next_leaving(const panes_state *st) {
    return st->leaves_at.count ? (int64_t)ring_word(&st->leaves_at, 0) : TIME_NEVER;
}

static status drop_panes(step *s, int64_t boundary) {
    panes_state *st = s->state;
    const aggregate_set *set = &st->groups.grouping.set;
    for (; next_leaving(st) <= boundary; ring_pop(&st->leaving), ring_pop(&st->leaves_at)) {
        uint32_t id = (uint32_t)ring_word(&st->leaving, 0);
        if (--shown_header(&st->groups, id)->members && !tumbles(s))
            TRY(two_stacks_pop(panes_of(st, id), set, s->mem));
        else
            two_stacks_free(panes_of(st, id), set);
        TRY(shown_touch(&st->groups, id, s->mem));
    }
    return OK;
}

/* Lowers the groups' own states, and leaves them empty. */
static status lower_pane(step *s, const uint32_t *ids, uint32_t count, arena *scratch,
                         vector *results) {
    grouping *g = &((panes_state *)s->state)->groups.grouping;
    TRY(grouping_lower(g, s, ids, count, grouping_slots(g), scratch, results));
    for (uint32_t i = 0; i < count; i++) {
        aggregate_set_release(&g->set, keytable_payload(&g->groups, ids[i]));
        memset(keytable_payload(&g->groups, ids[i]), 0, g->set.size);
    }
    return OK;
}

/* Lowers the totals of the groups' queues. `ids` is overwritten. */
static status lower_queues(step *s, uint32_t *ids, uint32_t count, arena *scratch,
                           vector *results) {
    const panes_state *st = s->state;
    const grouping *g = &st->groups.grouping;
    slot_array totals = {arena_zalloc(scratch, count * g->set.size), g->set.size};
    if (!totals.states)
        return ERR_MEMORY;
    status result = OK;
    for (uint32_t i = 0; i < count && result == OK; i++) {
        result = two_stacks_total(panes_of(st, ids[i]), &g->set, totals.states + i * totals.stride,
                                  s->mem);
        ids[i] = i;
    }
    if (result == OK)
        result = grouping_lower(g, s, ids, count, totals, scratch, results);
    for (uint32_t i = 0; i < count; i++)
        aggregate_set_release(&g->set, totals.states + i * totals.stride);
    return result;
}

static status report_some(step *s, writer *w, int64_t boundary, arena *scratch) {
    panes_state *st = s->state;
    uint32_t count = MIN(st->groups.dirty.count, LOWERED_AT_ONCE);
    group_report *reports = ARENA_ARRAY(scratch, group_report, count);
    uint32_t *ids = ARENA_ARRAY(scratch, uint32_t, count);
    vector *results = ARENA_ARRAY(scratch, vector, st->groups.results.count);
    if (!reports || !ids || !results)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        reports[i] = shown_take_dirty(&st->groups, boundary);
        ids[i] = reports[i].id;
    }
    TRY(tumbles(s) ? lower_pane(s, ids, count, scratch, results)
                   : lower_queues(s, ids, count, scratch, results));
    return shown_publish(&st->groups, w, reports, count, results, scratch);
}

static status report_dirty(step *s, writer *w, int64_t boundary) {
    panes_state *st = s->state;
    while (st->groups.dirty.count) {
        arena scratch = {.mem = s->batch_mem};
        status result = report_some(s, w, boundary, &scratch);
        arena_free(&scratch);
        TRY(result);
    }
    grouping_forget_seen(&st->groups.grouping);
    shown_sweep(&st->groups);
    return OK;
}

/* Fills `out` with the next groups of the open pane. */
static status fill_snapshot(step *s, int64_t boundary, batch *out) {
    panes_state *st = s->state;
    const keytable *groups = &st->groups.grouping.groups;
    const row_layout *l = &groups->pool.layout;
    uint32_t *ids = ARENA_ARRAY(&out->arena, uint32_t, out->rows);
    uint64_t *keys = ARENA_ARRAY(&out->arena, uint64_t, out->rows * (size_t)l->words);
    out->time = ARENA_ARRAY(&out->arena, int64_t, out->rows);
    if (!ids || !keys || !out->time)
        return ERR_MEMORY;
    for (size_t i = 0; i < out->rows; i++, ring_pop(&st->in_pane)) {
        ids[i] = (uint32_t)ring_word(&st->in_pane, 0);
        out->time[i] = boundary;
        words_copy(keys + i * (size_t)l->words, keytable_key(groups, ids[i]), l->words);
        TRY(row_keep(l, keys + i * (size_t)l->words, &out->arena));
    }
    TRY(rows_unpack(l, keys, (size_t)l->words, out->rows, &out->arena, out->columns));
    return lower_pane(s, ids, out->rows, &out->arena, out->columns + l->count);
}

static status give_snapshot(step *s, writer *w, int64_t boundary) {
    panes_state *st = s->state;
    while (st->in_pane.count) {
        batch *out = batch_new(s->batch_mem, s->output.count);
        if (!out)
            return ERR_MEMORY;
        out->rows = MIN(st->in_pane.count, s->batch_rows);
        TRY(step_emit_filled(s, out, fill_snapshot(s, boundary, out)));
    }
    TRY(drop_panes(s, boundary));
    TRY(report_dirty(s, w, boundary));
    keytable_clear(&st->groups.grouping.groups);
    return writer_flush(w);
}

static status give_changes(step *s, writer *w, int64_t boundary) {
    TRY(close_pane(s));
    TRY(drop_panes(s, boundary));
    return report_dirty(s, w, boundary);
}

static status pass_boundaries(step *s, writer *w, int64_t through) {
    const group_params *params = s->params;
    panes_state *st = s->state;
    for (int64_t boundary; (boundary = MIN(st->due, next_leaving(st))) <= through;) {
        TRY(params->snapshots ? give_snapshot(s, w, boundary) : give_changes(s, w, boundary));
        st->due = TIME_NEVER;
    }
    return OK;
}

static status add_to_pane(step *s, const batch *item, uint32_t first, uint32_t count) {
    panes_state *st = s->state;
    uint32_t *ids;
    TRY(grouping_add(&st->groups.grouping, s, item, first, count, &ids));
    st->due = st->open.enters;
    for (uint32_t i = 0; i < count; i++) {
        group_header *header = shown_header(&st->groups, ids[i]);
        if (UNLIKELY(!header->in_pane)) {
            header->in_pane = true;
            TRY(ring_push_word(&st->in_pane, ids[i], s->mem));
        }
    }
    return OK;
}

static status panes_fire(step *s, batch *item, int port) {
    (void)port;
    const group_params *params = s->params;
    panes_state *st = s->state;
    slide_clock_observe(&st->clock, &params->window, item, s);
    writer w = writer_for(s, &st->groups.output);
    for (uint32_t first = 0, end; first < item->rows; first = end) {
        int64_t time = item->time[first];
        if (time >= st->open.end) {
            if (!tumbles(s))
                TRY(close_pane(s));
            TRY(pass_boundaries(s, &w, time));
            st->open = pane_at(&params->window, time);
        }
        end = MAX(batch_rows_through(item, st->open.end - 1), first + 1);
        if (st->open.leaves > st->open.enters)
            TRY(add_to_pane(s, item, first, end - first));
    }
    return writer_flush(&w);
}

static status panes_close(step *s, int64_t time) {
    const group_params *params = s->params;
    panes_state *st = s->state;
    writer w = writer_for(s, &st->groups.output);
    TRY(pass_boundaries(s, &w, slide_clock_close(&st->clock, &params->window, time, s)));
    return writer_flush(&w);
}

static status panes_open(step *s) {
    panes_state *st = s->state;
    st->open.end = st->due = TIME_START;
    return shown_open(&st->groups, s, sizeof(two_stacks));
}

static void panes_release(void *variable) {
    panes_state *st = variable;
    const grouping *g = &st->groups.grouping;
    for (uint32_t id = 0; id < g->groups.pool.used; id++)
        if (g->groups.pool.live[id])
            two_stacks_free(panes_of(st, id), &g->set);
    shown_release(&st->groups);
    ring_free(&st->in_pane);
    ring_free(&st->leaving);
    ring_free(&st->leaves_at);
}

static void persist_panes(void *context, uint32_t id, archive *a) {
    step *s = context;
    panes_state *st = s->state;
    two_stacks_persist(panes_of(st, id), &st->groups.grouping.set, s->mem, a);
}

static void panes_persist(step *s, void *variable, archive *a) {
    panes_state *st = variable;
    slide_clock_persist(&st->clock, a);
    archive_i64(a, &st->open.end);
    archive_i64(a, &st->open.enters);
    archive_i64(a, &st->open.leaves);
    archive_i64(a, &st->due);
    shown_persist(&st->groups, a, persist_panes, s);
    shown_persist_ids(&st->groups, &st->in_pane, a);
    shown_persist_ids(&st->groups, &st->leaving, a);
    ring_persist_words(&st->leaves_at, s->mem, a);
    archive_check(a, st->leaving.count == st->leaves_at.count ? OK : ERR_DATA);
}

const operator_class panes_class = {
    .name = "Panes",
    .wrapper = WRAP_S2R,
    .state = {sizeof(panes_state), panes_open, panes_release, panes_persist},
    .fire = panes_fire,
    .close = panes_close,
};
