/* panes.c: an aggregate over [range T slide L], at a cost that does not depend on T.
 *
 * Invariant: a group's own states hold its rows of the open pane. Its earlier panes that have yet
 * to leave are in its two-stacks queue, and each is listed once in `leaving`, oldest first. Every
 * boundary up to a row's time is passed before the row is added, so all the panes that have not
 * entered yet enter together, at `due`.
 *
 * When T is L, a window is one pane, and is lowered as it closes. That needs no queue and no
 * `combine`, so it serves every aggregate.
 *
 * If snapshots are wanted, every group in the window is given at each boundary, and none is
 * retracted. If they are taken, each is a pane that enters at its own time. */
#include "core/rows/key_groups.h"
#include "relops/group/reports.h"
#include "windows/slide.h"
#include "windows/two_stacks.h"

enum { PREFETCH_AHEAD = 24 };

/* At a boundary, the groups that lose a pane are reported after those that gain one. */
#define AFTER_GAINS (INT64_C(1) << 62)

typedef struct {
    reporting groups;
    stacks_store stacks;
    bool has_stacks;
    slide_clock clock;
    pane open;
    ring in_pane;            /* Mentions of the groups that have rows in it. */
    ring leaving, leaves_at; /* The mention of a group, and when its oldest pane leaves. */
    int64_t due;
} panes_state;

static two_stacks *panes_of(const panes_state *st, uint32_t id) {
    return reporting_own(&st->groups, id);
}

static bool tumbles(const step *s) {
    const group_params *params = s->params;
    return params->window.size == params->window.slide;
}

static bool gives_snapshots(const step *s) {
    return ((const group_params *)s->params)->snapshots;
}

/* A group is fetched first, and then its queue. */
ALWAYS_INLINE void prefetch_ahead(const panes_state *st, const ring *list, size_t index) {
    if (index + PREFETCH_AHEAD >= list->count)
        return;
    keytable_prefetch(&st->groups.grouping.groups,
                      (uint32_t)mention_at(list, index + PREFETCH_AHEAD)->id);
    uint32_t soon = (uint32_t)mention_at(list, index + PREFETCH_AHEAD / 2)->id;
    if (st->has_stacks)
        key_queue_prefetch_rows(&panes_of(st, soon)->items);
}

static status close_pane(step *s) {
    panes_state *st = s->state;
    while (st->in_pane.count) {
        prefetch_ahead(st, &st->in_pane, 0);
        mention group = mention_take(&st->in_pane);
        uint32_t id = (uint32_t)group.id;
        reporting_header(&st->groups, id)->in_pane = false;
        reporting_header(&st->groups, id)->members++;
        if (!tumbles(s))
            TRY(two_stacks_push(&st->stacks, panes_of(st, id),
                                keytable_payload(&st->groups.grouping.groups, id)));
        TRY(mention_push(&st->leaving, group, s->mem));
        TRY(ring_push_word(&st->leaves_at, (uint64_t)st->open.leaves, s->mem));
        TRY(gives_snapshots(s) ? OK : reporting_touch(&st->groups, group, s->mem));
    }
    return OK;
}

static int64_t next_leaving(const panes_state *st) {
    return st->leaves_at.count ? (int64_t)ring_word(&st->leaves_at, 0) : TIME_NEVER;
}

static status drop_panes(step *s, int64_t boundary) {
    panes_state *st = s->state;
    for (; next_leaving(st) <= boundary; ring_pop(&st->leaves_at)) {
        prefetch_ahead(st, &st->leaving, 0);
        mention group = mention_take(&st->leaving);
        group_header *header = reporting_header(&st->groups, (uint32_t)group.id);
        header->members--;
        if (!tumbles(s))
            TRY(two_stacks_pop(&st->stacks, panes_of(st, (uint32_t)group.id)));
        group.ordinal += AFTER_GAINS;
        TRY(gives_snapshots(s) ? OK : reporting_touch(&st->groups, group, s->mem));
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
        words_clear(keytable_payload(&g->groups, ids[i]), (int)(g->set.size / sizeof(uint64_t)));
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
        result =
            two_stacks_total(&st->stacks, panes_of(st, ids[i]), totals.states + i * totals.stride);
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
        reports[i] = reporting_take_dirty(&st->groups, boundary);
        ids[i] = reports[i].id;
    }
    TRY(tumbles(s) ? lower_pane(s, ids, count, scratch, results)
                   : lower_queues(s, ids, count, scratch, results));
    return reporting_publish(&st->groups, w, reports, count, results, scratch);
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
    reporting_sweep(&st->groups);
    return OK;
}

/* Fills `out` with the groups that `list` mentions next. */
static status fill_snapshot(step *s, ring *list, int64_t boundary, batch *out) {
    panes_state *st = s->state;
    const row_pool *pool = &st->groups.grouping.groups.pool;
    uint32_t *ids = ARENA_ARRAY(&out->arena, uint32_t, out->rows);
    int64_t *time = out->time = ARENA_ARRAY(&out->arena, int64_t, out->rows);
    int64_t *ordinal = ARENA_ARRAY(&out->arena, int64_t, out->rows);
    if (!ids || !time || !ordinal)
        return ERR_MEMORY;
    out->ordinal = s->is_copy ? ordinal : NULL;
    for (size_t i = 0; i < out->rows; i++) {
        prefetch_ahead(st, list, 0);
        mention group = mention_take(list);
        ids[i] = (uint32_t)group.id;
        ordinal[i] = group.ordinal;
        time[i] = boundary;
        reporting_header(&st->groups, ids[i])->dirty = false;
    }
    TRY(rows_gather(&pool->layout, pool->entries, pool->stride, ids, out->rows, &out->arena,
                    out->columns));
    vector *results = out->columns + pool->layout.count;
    return tumbles(s) ? lower_pane(s, ids, out->rows, &out->arena, results)
                      : lower_queues(s, ids, out->rows, &out->arena, results);
}

static status give_snapshot(step *s, ring *list, int64_t boundary) {
    while (list->count) {
        batch *out = batch_new(s->batch_mem, s->output.count);
        if (!out)
            return ERR_MEMORY;
        out->rows = MIN(list->count, s->batch_rows);
        TRY(step_emit_filled(s, out, fill_snapshot(s, list, boundary, out)));
    }
    return OK;
}

/* The groups come in the order of their first rows in the window. */
static status pass_hopping_snapshot(step *s, int64_t boundary) {
    const group_params *params = s->params;
    panes_state *st = s->state;
    for (size_t i = 0; i < st->leaving.count; i++) {
        prefetch_ahead(st, &st->leaving, i);
        TRY(reporting_touch(&st->groups, *mention_at(&st->leaving, i), s->mem));
    }
    TRY(give_snapshot(s, &st->groups.dirty, boundary));
    reporting_sweep(&st->groups);
    int64_t next = boundary_after(&params->window, boundary);
    st->due = boundary < next && next < st->open.leaves ? next : TIME_NEVER;
    return OK;
}

static status pass_boundaries(step *s, writer *w, int64_t through) {
    panes_state *st = s->state;
    for (int64_t boundary; (boundary = MIN(st->due, next_leaving(st))) <= through;) {
        st->due = TIME_NEVER;
        if (gives_snapshots(s) && tumbles(s)) {
            TRY(give_snapshot(s, &st->in_pane, boundary));
            grouping_forget_seen(&st->groups.grouping);
            keytable_clear(&st->groups.grouping.groups);
            continue;
        }
        TRY(close_pane(s));
        TRY(drop_panes(s, boundary));
        TRY(gives_snapshots(s) ? pass_hopping_snapshot(s, boundary) : report_dirty(s, w, boundary));
    }
    return OK;
}

/* Makes ready for a row at `time`. */
static status open_pane(step *s, writer *w, int64_t time) {
    const group_params *params = s->params;
    panes_state *st = s->state;
    if (time >= st->open.end) {
        TRY(tumbles(s) ? OK : close_pane(s));
        TRY(pass_boundaries(s, w, time - params->of_snapshots));
        st->open = pane_at(&params->window, time - params->of_snapshots);
        st->open.end += params->of_snapshots;
    }
    st->due = st->open.enters;
    return OK;
}

static status add_to_pane(step *s, const batch *item, uint32_t first, uint32_t count) {
    panes_state *st = s->state;
    uint32_t *ids;
    TRY(grouping_add(&st->groups.grouping, s, item, first, count, &ids));
    char *const headers = (char *)reporting_header(&st->groups, 0);
    const size_t stride = grouping_slots(&st->groups.grouping).stride;
    for (uint32_t i = 0; i < count; i++) {
        group_header *header = (group_header *)(headers + ids[i] * stride);
        if (UNLIKELY(!header->in_pane)) {
            header->in_pane = true;
            TRY(mention_push(&st->in_pane, (mention){ids[i], batch_ordinal(item, first + i)},
                             s->mem));
        }
    }
    return OK;
}

static status panes_fire(step *s, batch *item, int port) {
    (void)port;
    const group_params *params = s->params;
    panes_state *st = s->state;
    if (!params->of_snapshots)
        slide_clock_observe(&st->clock, &params->window, item, s);
    writer w = writer_for(s, &st->groups.output);
    for (uint32_t first = 0, end; first < item->rows; first = end) {
        TRY(open_pane(s, &w, item->time[first]));
        end = MAX(batch_rows_through(item, st->open.end - 1), first + 1);
        end = MIN(end, first + LOWERED_AT_ONCE);
        if (st->open.leaves > st->open.enters)
            TRY(add_to_pane(s, item, first, end - first));
    }
    return writer_flush(&w);
}

static status panes_close(step *s, int64_t time) {
    const group_params *params = s->params;
    panes_state *st = s->state;
    writer w = writer_for(s, &st->groups.output);
    TRY(s->latest > TIME_START ? open_pane(s, &w, s->latest) : OK);
    TRY(pass_boundaries(s, &w, slide_clock_close(&st->clock, &params->window, time, s)));
    return writer_flush(&w);
}

static status panes_open(step *s) {
    const group_params *params = s->params;
    panes_state *st = s->state;
    size_t states_size = 0;
    for (int i = 0; i < params->call_count; i++)
        states_size += params->calls[i].function->size;
    st->open.end = st->open.leaves = st->due = TIME_START;
    TRY(reporting_open(&st->groups, s, tumbles(s) ? 0 : two_stacks_size(states_size)));
    stacks_store_init(&st->stacks, &st->groups.grouping.set, s->mem);
    st->has_stacks = !tumbles(s);
    return OK;
}

static void panes_release(void *variable) {
    panes_state *st = variable;
    const grouping *g = &st->groups.grouping;
    for (uint32_t id = 0; st->has_stacks && id < g->groups.pool.used; id++)
        if (g->groups.pool.live[id])
            two_stacks_clear(&st->stacks, panes_of(st, id));
    key_queues_free(&st->stacks.queues);
    reporting_release(&st->groups);
    ring_free(&st->in_pane);
    ring_free(&st->leaving);
    ring_free(&st->leaves_at);
}

static void persist_panes(void *context, uint32_t id, archive *a) {
    step *s = context;
    panes_state *st = s->state;
    if (st->has_stacks) {
        two_stacks_persist(&st->stacks, panes_of(st, id), a);
        return;
    }
    /* The two counts of an empty queue. */
    archive_i64(a, &(int64_t){0});
    archive_i64(a, &(int64_t){0});
}

/* In a share of the state, the panes that are leaving must come before those that will. */
static void persist_leaving(step *s, panes_state *st, archive *a) {
    const keytable *groups = &st->groups.grouping.groups;
    reporting_persist_list(&st->groups, &st->leaving, a);
    size_t count = key_list_begin(a, st->leaves_at.count, COUNT_UNSIGNED);
    archive_check(a, count == st->leaving.count ? OK : ERR_DATA);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        mention *group = mention_at(&st->leaving, i);
        int64_t time = a->loading ? 0 : (int64_t)ring_word(&st->leaves_at, i);
        key_list_record(a, &groups->pool.layout, keytable_key(groups, (uint32_t)group->id));
        key_list_order(a, &group->ordinal);
        archive_i64(a, &time);
        if (a->loading) {
            group->ordinal -= AFTER_GAINS / 2;
            archive_check(a, ring_push_word(&st->leaves_at, (uint64_t)time, s->mem));
        }
    }
    key_list_end(a);
}

static void panes_persist(step *s, void *variable, archive *a) {
    panes_state *st = variable;
    slide_clock_persist(&st->clock, a);
    archive_i64(a, &st->open.end);
    archive_i64(a, &st->open.enters);
    archive_i64(a, &st->open.leaves);
    archive_i64(a, &st->due);
    reporting_persist(&st->groups, a, persist_panes, s);
    reporting_persist_list(&st->groups, &st->in_pane, a);
    persist_leaving(s, st, a);
}

static status panes_restate(step *s, int64_t frontier) {
    panes_state *st = s->state;
    if (st->clock.started)
        st->due =
            MIN(st->due, pane_at(&((const group_params *)s->params)->window, frontier).enters);
    return reporting_restate(&st->groups, s->mem);
}

const operator_class panes_class = {
    .name = "Panes",
    .wrapper = WRAP_S2R,
    .state = {sizeof(panes_state), panes_open, panes_release, .persist = panes_persist},
    .fire = panes_fire,
    .close = panes_close,
    .restate = panes_restate,
};
