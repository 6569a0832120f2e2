/* reserve.c: the rows of a partition that are not yet needed in order.
 *
 * They are in a heap by prefix alone, so a row that is far from the top costs O(1) to add. Deleting
 * one only counts it out, and leaves its slot to the next sweep. */
#include "relops/rank/state.h"

typedef struct {
    uint64_t prefix, row;
} reserve_slot;

enum { CHILDREN = 8, SLOT_WORDS = sizeof(reserve_slot) / sizeof(uint64_t) };

/* The ring's front never moves. */
static reserve_slot *slots_of(const rank_partition *p) {
    return (reserve_slot *)p->reserve.items;
}

static void sift_up(reserve_slot *heap, size_t hole, reserve_slot slot) {
    for (; hole && heap[(hole - 1) / CHILDREN].prefix > slot.prefix; hole = (hole - 1) / CHILDREN)
        heap[hole] = heap[(hole - 1) / CHILDREN];
    heap[hole] = slot;
}

/* The hole sinks to a leaf, from where the last slot seldom rises far. */
static void pop_top(rank_partition *p) {
    reserve_slot *heap = slots_of(p);
    const size_t count = --p->reserve.count;
    size_t hole = 0;
    for (size_t child; (child = hole * CHILDREN + 1) < count;) {
        size_t least = child;
        for (size_t end = MIN(child + CHILDREN, count); ++child < end;)
            least = heap[child].prefix < heap[least].prefix ? child : least;
        heap[hole] = heap[least];
        hole = least;
    }
    sift_up(heap, hole, heap[count]);
}

status reserve_add(rank_state *st, rank_partition *p, uint32_t row, uint64_t prefix,
                   int64_t arrival) {
    equal_rows *equal = equal_rows_at(st, row);
    if (!equal->reserved) {
        if (!ring_push(&p->reserve, SLOT_WORDS, st->entries.mem))
            return ERR_MEMORY;
        sift_up(slots_of(p), p->reserve.count - 1, (reserve_slot){prefix, row});
        equal->reserved = true;
    }
    if (equal->uses)
        return rank_entry_new(st, row, prefix, arrival, true) ? OK : ERR_MEMORY;
    equal->uses = 1;
    equal->has_unlisted = true;
    equal->unlisted = arrival;
    return OK;
}

static status rank_top(rank_state *st, rank_partition *p) {
    reserve_slot top = *slots_of(p);
    equal_rows *equal = equal_rows_at(st, (uint32_t)top.row);
    if (equal->has_unlisted) {
        rank_entry *e = rank_entry_new(st, (uint32_t)top.row, top.prefix, equal->unlisted, false);
        if (!e)
            return ERR_MEMORY;
        e->next_equal = equal->oldest;
        equal->newest = equal->oldest ? equal->newest : e;
        equal->oldest = e;
        equal->uses--;
    }
    equal->reserved = equal->has_unlisted = false;
    for (rank_entry *e = equal->oldest; e; e = e->next_equal)
        rank_entry_place(st, p, e);
    pop_top(p);
    return OK;
}

status reserve_draw(rank_state *st, rank_partition *p) {
    const rank_order *o = &st->order;
    while (p->reserve.count) {
        uint64_t prefix = slots_of(p)->prefix;
        int64_t end = ranking_count_through(&p->ranking, o, o->params->through);
        if (ranking_is_full(&p->ranking, o) && ranking_at(&p->ranking, end - 1)->prefix < prefix)
            break;
        while (p->reserve.count && slots_of(p)->prefix == prefix)
            TRY(rank_top(st, p));
    }
    return OK;
}

void reserve_sweep(const rank_state *st, rank_partition *p) {
    reserve_slot *heap = slots_of(p);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < p->reserve.count; i++)
        if (st->rows.pool.live[heap[i].row])
            sift_up(heap, kept++, heap[i]);
    p->reserve.count = kept;
}

static void save_copy(rank_state *st, uint32_t row, int64_t arrival, archive *a) {
    archive_bool(a, &(bool){true});
    keytable_persist_key(&st->rows, &row, a);
    archive_i64(a, &arrival);
}

void reserve_save(rank_state *st, const rank_partition *p, archive *a) {
    for (uint32_t i = 0; i < p->reserve.count; i++) {
        uint32_t row = (uint32_t)slots_of(p)[i].row;
        const equal_rows *equal = equal_rows_at(st, row);
        if (equal->has_unlisted)
            save_copy(st, row, equal->unlisted, a);
        for (const rank_entry *e = equal->oldest; e; e = e->next_equal)
            save_copy(st, row, e->arrival, a);
    }
    archive_bool(a, &(bool){false});
}
