/* rank.c: the rank operator: applies each change to its partition's ranking, in O(log n), and
 * notes where the output may have to follow. See state.h. */
#include "core/rows/missing_row.h"
#include "relops/rank/state.h"

status rank_entry_new(rank_state *st, const uint64_t *row, uint64_t prefix, rank_entry **out) {
    rank_entry *e = st->spare;
    if (e)
        st->spare = e->next_equal;
    else
        e = arena_alloc(&st->entries, rank_entry_size(&st->order));
    if (!e)
        return ERR_MEMORY;
    e->prefix = prefix;
    e->emitted = e->marked = e->gone = false;
    e->next_equal = NULL;
    TRY(keytable_add(&st->rows, row, &e->row));
    ((equal_rows *)keytable_payload(&st->rows, e->row))->uses++;
    *out = e;
    return OK;
}

void rank_entry_free(rank_state *st, rank_entry *e) {
    if (!--((equal_rows *)keytable_payload(&st->rows, e->row))->uses)
        keytable_remove(&st->rows, e->row);
    e->next_equal = st->spare;
    st->spare = e;
}

void rank_entry_link(rank_state *st, rank_partition *p, rank_entry *e) {
    ranking_add(&p->ranking, &st->order, e);
    if (st->order.params->append_only)
        return;
    equal_rows *equal = keytable_payload(&st->rows, e->row);
    *(equal->oldest ? &equal->newest->next_equal : &equal->oldest) = e;
    equal->newest = e;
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

static status insert_row(rank_state *st, uint32_t partition, const uint64_t *row) {
    const rank_order *o = &st->order;
    rank_partition *p = rank_partition_at(st, partition);
    uint64_t prefix = rank_prefix(o, row);
    int order = p->cutoff ? rank_compare(o, prefix, row, p->cutoff->prefix, p->cutoff->row) : -1;
    bool past = order > 0 || (!order && o->params->bounded == RANK_ROW_NUMBER);
    if (past && o->params->append_only)
        return OK;
    rank_entry *e;
    TRY(rank_entry_new(st, row, prefix, &e));
    e->arrival = st->arrivals++;
    rank_entry_link(st, p, e);
    if (past)
        return OK;
    rank_entry *previous = p->first ? entry_previous(e) : NULL;
    if (previous && previous->emitted)
        rank_mark(p, previous);
    if (o->params->append_only)
        forget_past_bound(st, p);
    return rank_touch(st, partition);
}

static status delete_row(step *s, uint32_t partition, const uint64_t *row) {
    rank_state *st = s->state;
    rank_partition *p = rank_partition_at(st, partition);
    uint32_t id = keytable_find(&st->rows, row);
    equal_rows *equal = id == NO_ROW ? NULL : keytable_payload(&st->rows, id);
    if (!equal || !equal->oldest)
        return fail_missing_row(s->err);
    rank_entry *e = equal->oldest;
    equal->oldest = e->next_equal;
    bool past = p->cutoff && entry_compare(&st->order, e, p->cutoff) > 0;
    unlink_entry(st, p, e);
    return past ? OK : rank_touch(st, partition);
}

/* Partitions are numbered a batch at a time, so none may be freed before the call ends. */
static status end_call(rank_state *st, writer *w) {
    for (; st->emptied.count; ring_pop(&st->emptied)) {
        uint32_t id = (uint32_t)ring_word(&st->emptied, 0);
        const rank_partition *p = rank_partition_at(st, id);
        if (st->partitions.pool.live[id] && !p->ranking.entries.root && !p->touched)
            keytable_remove(&st->partitions, id);
    }
    return writer_flush(w);
}

static status rank_fire(step *s, batch *item, int port) {
    (void)port;
    const rank_params *params = s->params;
    rank_state *st = s->state;
    if (params->through <= params->after)
        return OK;
    const row_layout *layout = &st->rows.pool.layout;
    const uint64_t *row = rows_pack(layout, item->columns, NULL, 0, item->rows, s->scratch);
    if (!row)
        return ERR_MEMORY;
    uint32_t *ids;
    TRY(keytable_add_rows(&st->partitions, item, params->partition, 0, item->rows, s->scratch,
                          &ids));
    writer w = writer_for(s, &st->order.output);
    for (uint32_t i = 0; i < item->rows; i++, row += layout->words) {
        if (item->time[i] != st->time) {
            if (st->touched.count)
                TRY(rank_settle(st, &w));
            st->time = item->time[i];
        }
        TRY(batch_weight(item, i) > 0 ? insert_row(st, ids[i], row) : delete_row(s, ids[i], row));
    }
    return end_call(st, &w);
}

static status rank_close(step *s, int64_t time) {
    rank_state *st = s->state;
    if (time < st->time)
        return OK;
    writer w = writer_for(s, &st->order.output);
    TRY(rank_settle(st, &w));
    return end_call(st, &w);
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
    keytable_free(&st->partitions);
    keytable_free(&st->rows);
    arena_free(&st->entries);
    ring_free(&st->touched);
    ring_free(&st->marks);
    ring_free(&st->retractions);
    ring_free(&st->emptied);
}

const operator_class rank_class = {
    .name = "Rank",
    .wrapper = WRAP_R2R,
    .state = {sizeof(rank_state), rank_open, rank_release, rank_persist},
    .fire = rank_fire,
    .close = rank_close,
};
