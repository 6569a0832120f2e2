#include "io/time/reorder.h"

typedef struct {
    int64_t time;
    uint64_t order; /* Twice the serial number, plus one for a deletion. */
    uint64_t row[];
} entry;

enum { HEAD_WORDS = sizeof(entry) / sizeof(uint64_t) };

static entry *heap_at(const reorder *r, size_t index) {
    return (entry *)(r->heap + index * r->words);
}

static size_t held_count(const reorder *r) {
    return r->in_order.count + r->heap_count;
}

/* Those in order, then the others. */
static entry *held_at(const reorder *r, size_t index) {
    return index < r->in_order.count ? ring_at(&r->in_order, r->words, index)
                                     : heap_at(r, index - r->in_order.count);
}

static bool precedes(const entry *a, const entry *b) {
    return a->time != b->time ? a->time < b->time : a->order < b->order;
}

static void copy_entry(const reorder *r, entry *to, const entry *from) {
    words_copy((uint64_t *)to, (const uint64_t *)from, (int)r->words);
}

status reorder_open(reorder *r, schema types, arena *lasting, memory *mem) {
    *r = (reorder){.mem = mem};
    TRY(layout_make(&r->layout, types, lasting));
    r->words = HEAD_WORDS + (size_t)r->layout.words;
    return OK;
}

void reorder_release(reorder *r) {
    for (size_t i = 0; i < held_count(r); i++)
        row_disown(&r->layout, held_at(r, i)->row);
    ring_free(&r->in_order);
    mem_free(r->heap);
}

/* Room in the heap for an entry with this head, or NULL. */
static entry *make_way(reorder *r, const entry *head) {
    if (RESERVE(r->mem, r->heap, r->heap_capacity, (r->heap_count + 1) * r->words) != OK)
        return NULL;
    size_t at = r->heap_count++;
    for (; at && precedes(head, heap_at(r, (at - 1) / 2)); at = (at - 1) / 2)
        copy_entry(r, heap_at(r, at), heap_at(r, (at - 1) / 2));
    return heap_at(r, at);
}

static status hold(reorder *r, const entry *head, const uint64_t *row) {
    size_t queued = r->in_order.count;
    entry *room = !queued || precedes(held_at(r, queued - 1), head)
                      ? ring_push(&r->in_order, r->words, r->mem)
                      : make_way(r, head);
    if (!room)
        return ERR_MEMORY;
    *room = *head;
    words_copy(room->row, row, r->layout.words);
    return row_own(&r->layout, room->row, r->mem);
}

status reorder_add(reorder *r, const batch *b, arena *scratch) {
    if (!b->rows)
        return OK;
    const uint64_t *rows = rows_pack(&r->layout, b->columns, NULL, 0, b->rows, scratch);
    if (!rows)
        return ERR_MEMORY;
    for (size_t i = 0; i < b->rows; i++) {
        entry head = {b->time[i], 2 * r->serial++ + (batch_weight(b, i) < 0)};
        TRY(hold(r, &head, rows + i * (size_t)r->layout.words));
    }
    return OK;
}

static const entry *earliest(const reorder *r) {
    if (!r->heap_count)
        return r->in_order.count ? held_at(r, 0) : NULL;
    return precedes(held_at(r, 0), heap_at(r, 0)) ? held_at(r, 0) : heap_at(r, 0);
}

static void pop_heap(reorder *r) {
    const entry *last = heap_at(r, --r->heap_count);
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < r->heap_count; at = child) {
        child += child + 1 < r->heap_count && precedes(heap_at(r, child + 1), heap_at(r, child));
        if (precedes(last, heap_at(r, child)))
            break;
        copy_entry(r, heap_at(r, at), heap_at(r, child));
    }
    if (r->heap_count)
        copy_entry(r, heap_at(r, at), last);
}

bool reorder_has_through(const reorder *r, int64_t time) {
    const entry *first = earliest(r);
    return first && first->time <= time;
}

static status take_rows(reorder *r, int64_t time, size_t most, batch *b) {
    size_t words = (size_t)r->layout.words;
    uint64_t *rows = ARENA_ARRAY(&b->arena, uint64_t, most * words);
    int8_t *weight = ARENA_ARRAY(&b->arena, int8_t, most);
    b->time = ARENA_ARRAY(&b->arena, int64_t, most);
    if (!rows || !weight || !b->time)
        return ERR_MEMORY;
    for (const entry *e; b->rows < most && (e = earliest(r)) && e->time <= time; b->rows++) {
        uint64_t *row = rows + b->rows * words;
        words_copy(row, e->row, (int)words);
        TRY(row_keep(&r->layout, row, &b->arena));
        row_disown(&r->layout, (uint64_t *)e->row);
        b->time[b->rows] = e->time;
        weight[b->rows] = e->order % 2 ? -1 : 1;
        b->weight = e->order % 2 ? weight : b->weight;
        if (r->heap_count && e == heap_at(r, 0))
            pop_heap(r);
        else
            ring_pop(&r->in_order);
    }
    return rows_unpack(&r->layout, rows, words, b->rows, &b->arena, b->columns);
}

batch *reorder_take(reorder *r, int64_t time, uint32_t most, memory *mem) {
    batch *b = batch_new(mem, r->layout.count);
    if (!b || take_rows(r, time, MIN(most, held_count(r)), b) == OK)
        return b;
    batch_release(b);
    return NULL;
}

void reorder_persist(reorder *r, archive *a, arena *scratch) {
    size_t count = held_count(r);
    entry *loaded = arena_zalloc(scratch, r->words * sizeof(uint64_t));
    if (!archive_check(a, loaded ? OK : ERR_MEMORY) || !loaded)
        return;
    archive_i64(a, (int64_t *)&r->serial);
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        entry *e = a->loading ? loaded : held_at(r, i);
        archive_i64(a, &e->time);
        archive_i64(a, (int64_t *)&e->order);
        row_persist(&r->layout, e->row, a);
        if (a->loading && a->status == OK)
            archive_check(a, hold(r, e, e->row));
    }
}
