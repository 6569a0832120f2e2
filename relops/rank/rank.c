/* rank.c: the rank operator: applies each change to its partition's ranking or reserve, and
 * notes where the output may have to follow. See state.h. */
#include "core/rows/missing_row.h"
#include "relops/rank/state.h"

rank_entry *rank_entry_new(rank_state *st, uint32_t row, uint64_t prefix, int64_t arrival,
                           bool listed) {
    equal_rows *equal = equal_rows_at(st, row);
    rank_entry *e = st->spare ? st->spare : arena_alloc(&st->entries, rank_entry_size(&st->order));
    if (!e || equal->uses == UINT32_MAX)
        return NULL;
    st->spare = st->spare ? e->next_equal : NULL;
    e->prefix = prefix;
    e->arrival = arrival;
    e->row = row;
    e->emitted = e->marked = e->gone = false;
    e->next_equal = NULL;
    equal->uses++;
    if (listed) {
        *(equal->oldest ? &equal->newest->next_equal : &equal->oldest) = e;
        equal->newest = e;
    }
    return e;
}

void rank_entry_free(rank_state *st, rank_entry *e) {
    equal_rows_at(st, e->row)->uses--;
    e->next_equal = st->spare;
    st->spare = e;
}

void rank_entry_place(rank_state *st, rank_partition *p, rank_entry *e) {
    ranking_add(&p->ranking, &st->order, e);
    rank_entry *previous = p->first ? entry_previous(e) : NULL;
    if (previous && previous->emitted)
        rank_mark(p, previous);
}

status rank_touch(rank_state *st, uint32_t partition) {
    rank_partition *p = rank_partition_at(st, partition);
    if (p->touched)
        return OK;
    p->touched = true;
    return ring_push_word(&st->touched, partition, st->entries.mem);
}

/* A emitted entry stays until its deletion is written. */
static void unlink_entry(rank_state *st, rank_partition *p, rank_entry *e) {
    ranking_remove(&p->ranking, &st->order, e);
    e->gone = true;
    if (e->emitted)
        rank_mark(p, e);
    else
        rank_entry_free(st, e);
}

/* Without deletions, an entry that has fallen past the bound can never return. */
static void forget_past_bound(rank_state *st, rank_partition *p) {
    if (!ranking_is_full(&p->ranking, &st->order))
        return;
    int64_t kept = ranking_count_through(&p->ranking, &st->order, st->order.params->through);
    while (tree_total(&p->ranking.entries) > kept)
        unlink_entry(st, p, (rank_entry *)tree_last(&p->ranking.entries));
    p->cutoff = (rank_entry *)tree_last(&p->ranking.entries);
}

/* One row of a batch. */
typedef struct {
    const uint64_t *words;
    uint64_t prefix;
    uint32_t partition;
    uint32_t id; /* Not yet known under append_only, which forgets most rows at once. */
} rank_change;

ALWAYS_INLINE int compare_with_cutoff(const rank_state *st, const rank_partition *p,
                                      rank_change c) {
    const rank_entry *cutoff = p->cutoff;
    return cutoff ? rank_compare(&st->order, c.prefix, c.words, cutoff->prefix, cutoff->row) : -1;
}

static status rank_row(rank_state *st, rank_partition *p, rank_change c) {
    const bool append_only = st->order.params->append_only;
    if (append_only)
        TRY(keytable_add(&st->rows, c.words, &c.id));
    rank_entry *e = rank_entry_new(st, c.id, c.prefix, st->arrivals++, !append_only);
    if (!e)
        return ERR_MEMORY;
    rank_entry_place(st, p, e);
    if (append_only)
        forget_past_bound(st, p);
    return OK;
}

static status insert_row(rank_state *st, rank_change c) {
    const rank_params *params = st->order.params;
    rank_partition *p = rank_partition_at(st, c.partition);
    int order = compare_with_cutoff(st, p, c);
    bool past = order > 0 || (!order && params->bounded == RANK_ROW_NUMBER);
    if (past && params->append_only)
        return OK;
    const equal_rows *equal = params->append_only ? NULL : equal_rows_at(st, c.id);
    if (equal &&
        (equal->reserved || (!equal->uses && (past || ranking_is_full(&p->ranking, &st->order)))))
        TRY(reserve_add(st, p, c.id, c.prefix, st->arrivals++));
    else
        TRY(rank_row(st, p, c));
    return past ? OK : rank_touch(st, c.partition);
}

static status delete_row(step *s, rank_change c) {
    rank_state *st = s->state;
    rank_partition *p = rank_partition_at(st, c.partition);
    equal_rows *equal = st->order.params->append_only ? NULL : equal_rows_at(st, c.id);
    if (!equal || (!equal->oldest && !equal->has_unlisted))
        return fail_missing_row(s->err);
    rank_entry *e = equal->has_unlisted ? NULL : equal->oldest;
    int order = compare_with_cutoff(st, p, c);
    bool past = order > 0 || (!order && (e ? e->arrival : equal->unlisted) > p->cutoff->arrival);
    if (!e) {
        equal->has_unlisted = false;
        equal->uses--;
    } else {
        equal->oldest = e->next_equal;
        if (equal->reserved)
            rank_entry_free(st, e);
        else
            unlink_entry(st, p, e);
    }
    return past ? OK : rank_touch(st, c.partition);
}

static bool retire_row(void *state, uint32_t id) {
    return !equal_rows_at(state, id)->uses;
}

static bool retire_partition(void *state, uint32_t id) {
    rank_partition *p = rank_partition_at(state, id);
    reserve_sweep(state, p);
    if (p->ranking.entries.root || p->reserve.count || p->touched)
        return false;
    ring_free(&p->reserve);
    return true;
}

void rank_sweep(rank_state *st) {
    keytable_sweep(&st->rows, retire_row, st);
    keytable_sweep(&st->partitions, retire_partition, st);
}

static status rank_fire(step *s, batch *item, int port) {
    (void)port;
    const rank_params *params = s->params;
    rank_state *st = s->state;
    if (params->through <= params->after)
        return OK;
    if (keytable_sweep_is_due(&st->rows))
        rank_sweep(st);
    const row_layout *layout = &st->rows.pool.layout;
    const uint64_t *row = rows_pack(layout, item->columns, NULL, 0, item->rows, s->scratch);
    uint64_t *prefixes = arena_zalloc(s->scratch, item->rows * sizeof *prefixes);
    uint32_t *ids = arena_zalloc(s->scratch, item->rows * sizeof *ids);
    if (!row || !prefixes || !ids)
        return ERR_MEMORY;
    if (params->order_count)
        sort_prefixes(&item->columns[params->order->column], params->order, item->rows, prefixes);
    if (!params->append_only)
        TRY(keytable_add_all(&st->rows, row, item->rows, ids));
    uint32_t *partitions;
    TRY(keytable_add_rows(&st->partitions, item, params->partition, 0, item->rows, s->scratch,
                          &partitions));
    writer w = writer_for(s, &st->order.output);
    for (uint32_t i = 0; i < item->rows; i++, row += layout->words) {
        if (item->time[i] != st->time && st->touched.count)
            TRY(rank_settle(st, &w));
        st->time = item->time[i];
        rank_change c = {row, prefixes[i], partitions[i], ids[i]};
        TRY(batch_weight(item, i) > 0 ? insert_row(st, c) : delete_row(s, c));
    }
    return writer_flush(&w);
}

static status rank_close(step *s, int64_t time) {
    rank_state *st = s->state;
    if (time < st->time)
        return OK;
    writer w = writer_for(s, &st->order.output);
    TRY(rank_settle(st, &w));
    return writer_flush(&w);
}

static status rank_open(step *s) {
    const rank_params *params = s->params;
    rank_state *st = s->state;
    row_layout input;
    TRY(layout_make(&input, s->input, s->lasting));
    TRY(keytable_init_columns(&st->partitions, s->input, params->partition, sizeof(rank_partition),
                              s->mem, s->lasting));
    keytable_init(&st->rows, &input, sizeof(equal_rows), s->mem);
    st->entries.mem = s->mem;
    st->time = TIME_START;
    return rank_order_init(&st->order, s, &st->rows.pool);
}

static void rank_release(void *variable) {
    rank_state *st = variable;
    for (uint32_t id = 0; id < st->partitions.pool.used; id++)
        if (st->partitions.pool.live[id])
            ring_free(&rank_partition_at(st, id)->reserve);
    keytable_free(&st->partitions);
    keytable_free(&st->rows);
    arena_free(&st->entries);
    ring_free(&st->touched);
    ring_free(&st->marks);
    ring_free(&st->retractions);
}

const operator_class rank_class = {
    .name = "Rank",
    .wrapper = WRAP_R2R,
    .state = {sizeof(rank_state), rank_open, rank_release, rank_persist, .version = 1},
    .fire = rank_fire,
    .close = rank_close,
};
