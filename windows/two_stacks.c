#include "windows/two_stacks.h"

enum { FEW_ITEMS = 3 };

void stacks_store_init(stacks_store *all, const aggregate_set *set, memory *mem) {
    all->set = set;
    key_queues_init(&all->queues, &(row_layout){0}, (int)(set->size / sizeof(uint64_t)), mem);
}

static char *item_at(const stacks_store *all, two_stacks *q, size_t index) {
    return (char *)key_queue_at(&all->queues, &q->items, (uint32_t)index);
}

static status combine(const stacks_store *all, char *states, const char *newer) {
    return aggregate_set_combine(all->set, states, newer, all->queues.slabs.arena.mem);
}

static void free_back(const stacks_store *all, two_stacks *q) {
    if (!q->back)
        return;
    aggregate_set_release(all->set, q->back);
    mem_free(q->back);
    q->back = NULL;
}

/* Takes in the last item. */
static status extend_back(const stacks_store *all, two_stacks *q) {
    size_t index = q->items.count - 1;
    if (!q->back && q->items.count > q->front + FEW_ITEMS) {
        index = q->front;
        if (!(q->back = mem_zalloc(all->queues.slabs.arena.mem, all->set->size)))
            return ERR_MEMORY;
    }
    for (; q->back && index < q->items.count; index++)
        TRY(combine(all, q->back, item_at(all, q, index)));
    return OK;
}

status two_stacks_push(stacks_store *all, two_stacks *q, char *states) {
    uint64_t *room = key_queue_push(&all->queues, &q->items, NULL);
    if (!room)
        return ERR_MEMORY;
    int words = (int)(all->set->size / sizeof(uint64_t));
    words_copy(room, (uint64_t *)states, words);
    words_clear((uint64_t *)states, words);
    return extend_back(all, q);
}

status two_stacks_pop(stacks_store *all, two_stacks *q) {
    if (!q->front) {
        free_back(all, q);
        q->front = q->items.count;
        for (size_t i = q->front - 1; i > 1; i--)
            TRY(combine(all, item_at(all, q, i - 1), item_at(all, q, i)));
    }
    aggregate_set_release(all->set, item_at(all, q, 0));
    key_queue_pop(&all->queues, &q->items);
    q->front--;
    return OK;
}

status two_stacks_total(const stacks_store *all, two_stacks *q, char *states) {
    if (q->front)
        TRY(combine(all, states, item_at(all, q, 0)));
    for (size_t i = q->front; !q->back && i < q->items.count; i++)
        TRY(combine(all, states, item_at(all, q, i)));
    return q->back ? combine(all, states, q->back) : OK;
}

void two_stacks_clear(stacks_store *all, two_stacks *q) {
    free_back(all, q);
    for (size_t i = 0; i < q->items.count; i++)
        aggregate_set_release(all->set, item_at(all, q, i));
    key_queue_clear(&all->queues, &q->items);
    q->front = 0;
}

void two_stacks_persist(stacks_store *all, two_stacks *q, archive *a) {
    int64_t count = q->items.count;
    int64_t front = (int64_t)q->front;
    archive_i64(a, &count);
    archive_i64(a, &front);
    if (!archive_check(a, 0 <= front && front <= count ? OK : ERR_DATA))
        return;
    q->front = (size_t)front;
    for (size_t i = 0; i < (size_t)count && a->status == OK; i++) {
        if (a->loading &&
            !archive_check(a, key_queue_push(&all->queues, &q->items, NULL) ? OK : ERR_MEMORY))
            return;
        if (a->loading)
            memset(item_at(all, q, i), 0, all->set->size);
        aggregate_set_persist(all->set, item_at(all, q, i), all->queues.slabs.arena.mem, a);
        if (a->loading && a->status == OK)
            archive_check(a, extend_back(all, q));
    }
}
