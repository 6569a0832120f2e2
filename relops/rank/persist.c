/* persist.c: the rank operator's saved state: each partition's entries in order, then those
 * that were deleted in the open instant, then (from version 1) its reserve; and last the partitions
 * which that instant has touched.
 *
 * Loading checks whatever the operator's pointers rely on. */
#include "relops/rank/state.h"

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
    keytable_persist_key(&st->rows, &e->row, a);
    persist_marks(st, e, &e->marked, a);
}

static void save_entries(rank_state *st, const rank_partition *p, archive *a) {
    for (rank_entry *e = ranking_at(&p->ranking, 0); e; e = entry_next(e))
        save_entry(st, e, a);
    for (rank_entry *e = p->marked; e; e = e->next_marked)
        if (e->gone)
            save_entry(st, e, a);
    archive_bool(a, &(bool){false});
    reserve_save(st, p, a);
}

static bool fits(const rank_state *st, const rank_partition *p, const rank_entry *e) {
    if (e->arrival < 0 || e->arrival >= st->arrivals)
        return false;
    if (e->gone)
        return e->emitted;
    const rank_entry *previous = (const rank_entry *)tree_last(&p->ranking.entries);
    return !previous || entry_compare(&st->order, previous, e) < 0;
}

/* Loads a row, and gives its number and its prefix. */
static status load_row(rank_state *st, uint32_t *row, uint64_t *prefix, archive *a) {
    const rank_params *params = st->order.params;
    if (!keytable_persist_key(&st->rows, row, a))
        return a->status;
    *prefix = 0;
    if (params->order_count) {
        value x =
            row_get(&st->rows.pool.layout, keytable_key(&st->rows, *row), params->order->column);
        sort_prefixes(&(vector){x.type, &(uint8_t){!x.null}, .data = &x.text}, params->order, 1,
                      prefix);
    }
    return OK;
}

static status load_reserved(rank_state *st, rank_partition *p, archive *a) {
    uint32_t row = 0;
    uint64_t prefix = 0;
    int64_t arrival = 0;
    TRY(load_row(st, &row, &prefix, a));
    archive_i64(a, &arrival);
    const equal_rows *equal = equal_rows_at(st, row);
    if (st->order.params->append_only || (equal->uses && !equal->reserved))
        return ERR_DATA;
    return reserve_add(st, p, row, prefix, arrival);
}

static status load_entry(rank_state *st, rank_partition *p, archive *a) {
    bool gone = false;
    bool marked = false;
    uint32_t row = 0;
    uint64_t prefix = 0;
    archive_bool(a, &gone);
    TRY(load_row(st, &row, &prefix, a));
    rank_entry *e = rank_entry_new(st, row, prefix, 0, !gone && !st->order.params->append_only);
    if (!e)
        return ERR_MEMORY;
    e->gone = gone;
    persist_marks(st, e, &marked, a);
    if (!fits(st, p, e) || equal_rows_at(st, row)->reserved)
        return ERR_DATA;
    if (!gone)
        ranking_add(&p->ranking, &st->order, e);
    if (gone || marked)
        rank_mark(p, e);
    if (e->emitted && (!p->first || entry_compare(&st->order, e, p->first) < 0))
        p->first = e;
    if (e->emitted && (!p->last || entry_compare(&st->order, e, p->last) > 0))
        p->last = e;
    return OK;
}

static void persist_partition(void *context, uint32_t id, archive *a) {
    rank_state *st = context;
    rank_partition *p = rank_partition_at(st, id);
    bool has_cutoff = p->cutoff;
    archive_bool(a, &has_cutoff);
    if (!a->loading) {
        save_entries(st, p, a);
        return;
    }
    bool more = false;
    for (archive_bool(a, &more); more; archive_bool(a, &more))
        archive_check(a, load_entry(st, p, a));
    if (a->version)
        archive_bool(a, &more);
    for (; more; archive_bool(a, &more))
        archive_check(a, load_reserved(st, p, a));
    if (has_cutoff)
        p->cutoff =
            st->order.params->append_only ? (rank_entry *)tree_last(&p->ranking.entries) : p->last;
}

void rank_persist(step *s, void *variable, archive *a) {
    rank_state *st = variable;
    (void)s;
    rank_sweep(st);
    archive_i64(a, &st->time);
    archive_i64(a, &st->arrivals);
    if (archive_check(a, st->arrivals < INT64_MAX / 2 ? OK : ERR_DATA))
        keytable_persist(&st->partitions, a, persist_partition, st);
    int64_t touched = st->touched.count;
    archive_i64(a, &touched);
    archive_check(a, touched <= st->partitions.pool.count ? OK : ERR_DATA);
    for (int64_t i = 0; i < touched && a->status == OK; i++) {
        uint32_t id = a->loading ? 0 : (uint32_t)ring_word(&st->touched, (size_t)i);
        if (keytable_persist_key(&st->partitions, &id, a) && a->loading)
            archive_check(a, rank_touch(st, id));
    }
}
