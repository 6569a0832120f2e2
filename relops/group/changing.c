/* changing.c: `group by` in its general form.
 *
 * A batch becomes a script: its rows in turn, and at the end of each instant a lowering of the
 * groups that the instant touched. So the work is in proportion to the changes. */
#include "core/rows/missing_row.h"
#include "relops/group/reports.h"

enum { SCRIPT_ROOM = LOWERED_AT_ONCE, PREFETCH_AHEAD = 16 };

typedef struct {
    reporting groups;
    int64_t time; /* Of the instant that the dirty groups changed in. */
} changing_state;

typedef struct {
    step *step;
    reporting *groups;
    script_rows rows;
    writer writer;
    uint32_t count, lowered;
    uint32_t slot[SCRIPT_ROOM], row[SCRIPT_ROOM];
    uint8_t action[SCRIPT_ROOM];
    group_report reports[SCRIPT_ROOM];
} script_builder;

static status run_and_publish(script_builder *b, arena *scratch) {
    const grouping *g = &b->groups->grouping;
    vector *results = ARENA_ARRAY(scratch, vector, g->set.count);
    if (!results)
        return ERR_MEMORY;
    aggregate_script script = {b->count, b->slot, b->action, b->row, b->lowered};
    TRY(grouping_run(g, b->step, &script, b->rows.item ? &b->rows : NULL, grouping_slots(g),
                     scratch, results));
    return reporting_publish(b->groups, &b->writer, b->reports, b->lowered, results, scratch);
}

static status run_script(script_builder *b) {
    arena scratch = {.mem = b->step->batch_mem};
    status result = b->count ? run_and_publish(b, &scratch) : OK;
    arena_free(&scratch);
    b->count = b->lowered = 0;
    return result;
}

ALWAYS_INLINE status append(script_builder *b, aggregate_action action, uint32_t id, uint32_t row) {
    uint32_t at = b->count++;
    b->slot[at] = id;
    b->row[at] = row;
    b->action[at] = (uint8_t)action;
    return UNLIKELY(b->count == SCRIPT_ROOM) ? run_script(b) : OK;
}

ALWAYS_INLINE status lower_dirty(script_builder *b, int64_t time) {
    while (b->groups->dirty.count) {
        group_report report = reporting_take_dirty(b->groups, time);
        b->reports[b->lowered++] = report;
        TRY(append(b, ACTION_LOWER, report.id, 0));
    }
    return OK;
}

static script_builder *start_script(step *s) {
    changing_state *st = s->state;
    script_builder *b = ARENA_ARRAY(s->scratch, script_builder, 1);
    if (b) {
        b->step = s;
        b->groups = &st->groups;
        b->rows = (script_rows){0};
        b->writer = writer_for(s, &st->groups.output);
        b->count = b->lowered = 0;
    }
    return b;
}

static status end_script(script_builder *b) {
    TRY(run_script(b));
    reporting_sweep(b->groups);
    return writer_flush(&b->writer);
}

static status changing_fire(step *s, batch *item, int port) {
    (void)port;
    changing_state *st = s->state;
    grouping *g = &st->groups.grouping;
    script_builder *b = start_script(s);
    if (!b)
        return ERR_MEMORY;
    uint32_t *ids;
    TRY(keytable_add_rows(&g->groups, item, g->params->keys, 0, item->rows, s->scratch, &ids));
    TRY(grouping_admit(g, s, item, 0, item->rows, &b->rows));
    for (uint32_t i = 0; i < item->rows; i++) {
        if (item->time[i] != st->time) {
            TRY(lower_dirty(b, st->time));
            st->time = item->time[i];
        }
        keytable_prefetch(&g->groups, ids[MIN(i + PREFETCH_AHEAD, item->rows - 1)]);
        int weight = batch_weight(item, i);
        if ((reporting_header(&st->groups, ids[i])->members += weight) < 0)
            return fail_missing_row(s->err);
        TRY(reporting_touch(&st->groups, (mention){ids[i], batch_ordinal(item, i)}, s->mem));
        TRY(append(b, weight > 0 ? ACTION_ADD : ACTION_REMOVE, ids[i], i));
    }
    if (st->time <= progress_closed(&s->progress))
        TRY(lower_dirty(b, st->time));
    return end_script(b);
}

static status changing_close(step *s, int64_t time) {
    changing_state *st = s->state;
    int64_t changed = st->time;
    st->time = MAX(changed, s->latest);
    if (!st->groups.dirty.count || time < changed)
        return OK;
    script_builder *b = start_script(s);
    TRY(b ? lower_dirty(b, changed) : ERR_MEMORY);
    return end_script(b);
}

static status changing_open(step *s) {
    changing_state *st = s->state;
    st->time = TIME_START;
    return reporting_open(&st->groups, s, 0);
}

static void changing_release(void *variable) {
    changing_state *st = variable;
    reporting_release(&st->groups);
}

static void changing_persist(step *s, void *variable, archive *a) {
    (void)s;
    changing_state *st = variable;
    archive_i64(a, &st->time);
    reporting_persist(&st->groups, a, NULL, NULL);
}

static status changing_restate(step *s, int64_t frontier) {
    changing_state *st = s->state;
    st->time = MAX(st->time, frontier);
    return reporting_restate(&st->groups, s->mem);
}

const operator_class aggregate_class = {
    .name = "Aggregate",
    .wrapper = WRAP_R2R,
    .state = {sizeof(changing_state), changing_open, changing_release, .persist = changing_persist},
    .fire = changing_fire,
    .close = changing_close,
    .restate = changing_restate,
};
