#include "windows/two_stacks.h"

static size_t item_words(const aggregate_set *set) {
    return set->size / sizeof(uint64_t);
}

static char *item_at(const two_stacks *q, const aggregate_set *set, size_t index) {
    return ring_at(&q->items, item_words(set), index);
}

static void free_back(two_stacks *q, const aggregate_set *set) {
    if (q->back)
        aggregate_set_release(set, q->back);
    mem_free(q->back);
    q->back = NULL;
}

/* Takes in the item at `index`, which is not the first of the back. */
static status extend_back(two_stacks *q, const aggregate_set *set, size_t index, memory *mem) {
    if (!q->back) {
        q->back = mem_zalloc(mem, set->size);
        if (!q->back)
            return ERR_MEMORY;
        TRY(aggregate_set_combine(set, q->back, item_at(q, set, q->front), mem));
    }
    return aggregate_set_combine(set, q->back, item_at(q, set, index), mem);
}

status two_stacks_push(two_stacks *q, const aggregate_set *set, char *states, memory *mem) {
    char *room = ring_push(&q->items, item_words(set), mem);
    if (!room)
        return ERR_MEMORY;
    memcpy(room, states, set->size);
    memset(states, 0, set->size);
    size_t index = q->items.count - 1;
    return index > q->front ? extend_back(q, set, index, mem) : OK;
}

status two_stacks_pop(two_stacks *q, const aggregate_set *set, memory *mem) {
    if (!q->front) {
        free_back(q, set);
        q->front = q->items.count;
        for (size_t i = q->front - 1; i > 1; i--)
            TRY(aggregate_set_combine(set, item_at(q, set, i - 1), item_at(q, set, i), mem));
    }
    aggregate_set_release(set, item_at(q, set, 0));
    ring_pop(&q->items);
    q->front--;
    return OK;
}

status two_stacks_total(const two_stacks *q, const aggregate_set *set, char *states, memory *mem) {
    if (q->front)
        TRY(aggregate_set_combine(set, states, item_at(q, set, 0), mem));
    if (q->items.count == q->front)
        return OK;
    return aggregate_set_combine(set, states, q->back ? q->back : item_at(q, set, q->front), mem);
}

void two_stacks_free(two_stacks *q, const aggregate_set *set) {
    free_back(q, set);
    for (size_t i = 0; i < q->items.count; i++)
        aggregate_set_release(set, item_at(q, set, i));
    ring_free(&q->items);
    q->front = 0;
}

void two_stacks_persist(two_stacks *q, const aggregate_set *set, memory *mem, archive *a) {
    int64_t count = q->items.count;
    int64_t front = (int64_t)q->front;
    archive_i64(a, &count);
    archive_i64(a, &front);
    if (!archive_check(a, 0 <= front && front <= count ? OK : ERR_DATA))
        return;
    q->front = (size_t)front;
    for (size_t i = 0; i < (size_t)count && a->status == OK; i++) {
        char *item = a->loading ? ring_push(&q->items, item_words(set), mem) : item_at(q, set, i);
        if (!item) {
            archive_check(a, ERR_MEMORY);
            return;
        }
        if (a->loading)
            memset(item, 0, set->size);
        aggregate_set_persist(set, item, mem, a);
        if (a->loading && a->status == OK && i > q->front)
            archive_check(a, extend_back(q, set, i, mem));
    }
}
