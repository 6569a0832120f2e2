/* persist.c: the rank operator's saved state: each partition's entries in order, then those
 * that were deleted in the open instant, and last the partitions which that instant has touched.
 *
 * Loading checks whatever the operator's pointers rely on. */
#include "relops/rank/state.h"

typedef struct {
    rank_state *state;
    uint64_t *row; /* Room for one. */
} saved_ranks;

static void persist_marks(const rank_state *st, rank_entry *e, bool *marked, archive *a) {
    const rank_params *params = st->order.params;
    archive_i64(a, &e->arrival);
    archive_bool(a, &e->emitted);
    if (!e->emitted)
        return;
    archive_bool(a, marked);
    for (int i = 0; i < params->function_count; i++)
        archive_i64(a, &e->ranks[params->functions[i]]);
}

static void save_entry(rank_state *st, rank_entry *e, archive *a) {
    archive_bool(a, &(bool){true});
    archive_bool(a, &e->gone);
    row_persist(&st->rows.pool.layout, keytable_key(&st->rows, e->row), a);
    persist_marks(st, e, &e->marked, a);
}

static void save_entries(rank_state *st, const rank_partition *p, archive *a) {
    for (rank_entry *e = ranking_at(&p->ranking, 0); e; e = entry_next(e))
        save_entry(st, e, a);
    for (rank_entry *e = p->marked; e; e = e->next_marked)
        if (e->gone)
            save_entry(st, e, a);
    archive_bool(a, &(bool){false});
}

static bool fits(const rank_state *st, const rank_partition *p, const rank_entry *e) {
    if (e->arrival < 0 || e->arrival >= st->arrivals)
        return false;
    if (e->gone)
        return e->emitted;
    const rank_entry *previous = (const rank_entry *)tree_last(&p->ranking.entries);
    return !previous || entry_compare(&st->order, previous, e) < 0;
}

static status load_entry(const saved_ranks *saved, rank_partition *p, archive *a) {
    rank_state *st = saved->state;
    bool gone = false;
    bool marked = false;
    rank_entry *e;
    archive_bool(a, &gone);
    row_persist(&st->rows.pool.layout, saved->row, a);
    TRY(rank_entry_new(st, saved->row, rank_prefix(&st->order, saved->row), &e));
    e->gone = gone;
    persist_marks(st, e, &marked, a);
    if (!fits(st, p, e))
        return ERR_DATA;
    if (!gone)
        rank_entry_link(st, p, e);
    if (gone || marked)
        rank_mark(p, e);
    if (e->emitted && (!p->first || entry_compare(&st->order, e, p->first) < 0))
        p->first = e;
    if (e->emitted && (!p->last || entry_compare(&st->order, e, p->last) > 0))
        p->last = e;
    return OK;
}

static void persist_partition(void *context, uint32_t id, archive *a) {
    const saved_ranks *saved = context;
    rank_state *st = saved->state;
    rank_partition *p = rank_partition_at(st, id);
    bool has_cutoff = p->cutoff;
    archive_bool(a, &has_cutoff);
    if (!a->loading) {
        save_entries(st, p, a);
        return;
    }
    bool more = false;
    do
        archive_bool(a, &more);
    while (more && archive_check(a, load_entry(saved, p, a)));
    if (has_cutoff)
        p->cutoff =
            st->order.params->append_only ? (rank_entry *)tree_last(&p->ranking.entries) : p->last;
}

void rank_persist(step *s, void *variable, archive *a) {
    rank_state *st = variable;
    saved_ranks saved = {st, mem_alloc(s->mem, st->rows.pool.stride * sizeof(uint64_t))};
    archive_i64(a, &st->time);
    archive_i64(a, &st->arrivals);
    if (archive_check(a, saved.row ? OK : ERR_MEMORY) &&
        archive_check(a, st->arrivals < INT64_MAX / 2 ? OK : ERR_DATA))
        keytable_persist(&st->partitions, a, persist_partition, &saved);
    mem_free(saved.row);
    int64_t touched = st->touched.count;
    archive_i64(a, &touched);
    archive_check(a, touched <= st->partitions.pool.count ? OK : ERR_DATA);
    for (int64_t i = 0; i < touched && a->status == OK; i++) {
        uint32_t id = a->loading ? 0 : (uint32_t)ring_word(&st->touched, (size_t)i);
        if (keytable_persist_key(&st->partitions, &id, a) && a->loading)
            archive_check(a, rank_touch(st, id));
    }
}
