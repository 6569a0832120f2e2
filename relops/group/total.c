/* total.c: the two forms of `group by` that never retract, since their input never does.
 *
 * No group is removed, so groups are numbered in the order of their first rows. */
#include "core/rows/key_groups.h"
#include "relops/group/grouping.h"

typedef struct {
    grouping grouping;
    int64_t time; /* Of the output, were input to end now. */
    ring firsts;  /* In a copy: the ordinal of each group's first row. */
} total_state;

static status total_fire(step *s, batch *item, int port) {
    (void)port;
    total_state *st = s->state;
    /* In slices, so that the groups that one call touches are still in cache for the next. */
    for (uint32_t first = 0; first < item->rows; first += LOWERED_AT_ONCE) {
        uint32_t *ids;
        uint32_t count = MIN(item->rows - first, LOWERED_AT_ONCE);
        TRY(grouping_add(&st->grouping, s, item, first, count, &ids));
        for (uint32_t i = 0; s->is_copy && i < count; i++)
            if (ids[i] == st->firsts.count)
                TRY(ring_push_word(&st->firsts, (uint64_t)item->ordinal[first + i], s->mem));
    }
    return OK;
}

static status fill_totals(step *s, uint32_t first, batch *out) {
    total_state *st = s->state;
    const grouping *g = &st->grouping;
    const row_pool *pool = &g->groups.pool;
    uint32_t *ids = ARENA_ARRAY(&out->arena, uint32_t, out->rows);
    out->time = ARENA_ARRAY(&out->arena, int64_t, out->rows);
    if (!ids || !out->time)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < out->rows; i++) {
        ids[i] = first + i;
        out->time[i] = st->time;
    }
    if (s->is_copy && !(out->ordinal = arena_copy(&out->arena, ring_at(&st->firsts, 1, first),
                                                  out->rows * sizeof(int64_t))))
        return ERR_MEMORY;
    TRY(rows_gather(&pool->layout, pool->entries, pool->stride, ids, out->rows, &out->arena,
                    out->columns));
    return grouping_lower(g, s, ids, out->rows, grouping_slots(g), &out->arena,
                          out->columns + pool->layout.count);
}

static status total_close(step *s, int64_t time) {
    total_state *st = s->state;
    if (!progress_is_end(&s->progress)) {
        st->time = time + 1;
        return OK;
    }
    uint32_t count = st->grouping.groups.pool.count;
    for (uint32_t first = 0; first < count; first += s->batch_rows) {
        batch *out = batch_new(s->batch_mem, s->output.count);
        if (!out)
            return ERR_MEMORY;
        out->rows = MIN(count - first, s->batch_rows);
        TRY(step_emit_filled(s, out, fill_totals(s, first, out)));
    }
    return OK;
}

static status distinct_fire(step *s, batch *item, int port) {
    (void)port;
    total_state *st = s->state;
    keytable *groups = &st->grouping.groups;
    uint32_t known = groups->pool.count;
    uint32_t *ids;
    TRY(keytable_add_rows(groups, item, st->grouping.params->keys, 0, item->rows, s->scratch,
                          &ids));
    uint32_t count = 0;
    for (uint32_t i = 0; i < item->rows; i++)
        if (ids[i] == known + count)
            ids[count++] = i;
    return step_emit(s, 0, batch_gather(item, ids, count));
}

static status total_open(step *s) {
    total_state *st = s->state;
    st->time = TIME_START;
    return grouping_open(&st->grouping, s->params, s->input, 0, s->mem, s->lasting);
}

static void total_release(void *variable) {
    total_state *st = variable;
    grouping_release(&st->grouping);
    ring_free(&st->firsts);
}

static void persist_first(void *context, uint32_t id, archive *a) {
    step *s = context;
    total_state *st = s->state;
    int64_t ordinal = id < st->firsts.count ? (int64_t)ring_word(&st->firsts, id) : 0;
    key_list_order(a, &ordinal);
    if (a->loading && a->marks)
        archive_check(a, ring_push_word(&st->firsts, (uint64_t)ordinal, s->mem));
}

static void total_persist(step *s, void *variable, archive *a) {
    total_state *st = variable;
    archive_i64(a, &st->time);
    grouping_persist(&st->grouping, a, st->grouping.params->keys.count ? persist_first : NULL, s);
}

const operator_class total_class = {
    .name = "Total",
    .wrapper = WRAP_R2R,
    .state = {sizeof(total_state), total_open, total_release, .persist = total_persist},
    .fire = total_fire,
    .close = total_close,
};

const operator_class distinct_class = {
    .name = "Distinct",
    .wrapper = WRAP_R2R,
    .state = {sizeof(total_state), total_open, total_release, .persist = total_persist},
    .fire = distinct_fire,
};
