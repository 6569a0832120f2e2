/* multiset.c: Invariant of a list: no rank is above its block's `bound` or below the bound of the
 * block before. No block is empty, and one that shrinks joins a neighbour when the two would fill
 * at most half a block. */
#include "core/pick/multiset.h"

#include <string.h>

typedef struct {
    uint64_t bound; /* Its greatest rank. */
    uint64_t *ranks;
    uint32_t count;
} block;

enum { BLOCK_WORDS = sizeof(block) / sizeof(uint64_t) };

typedef struct block_list {
    block *blocks;
    size_t count, capacity;
    size_t finger;   /* A block. */
    uint32_t before; /* How many ranks the blocks before that one hold. */
} block_list;

/* One step of a binary search, which the compiler is kept from turning into a branch. */
ALWAYS_INLINE const uint64_t *step(const uint64_t *at, size_t words, uint64_t rank) {
    const uint64_t *next = at + words;
    bool below = *next < rank;
    __asm__("" : "+r"(next));
    return below ? next : at;
}

/* How many of `count` sorted words, `stride` words apart, are below each of two ranks. The
 * searches run side by side, so that their loads overlap. */
ALWAYS_INLINE void search_two(const uint64_t *words, size_t stride, size_t count,
                              const uint64_t ranks[2], size_t below[2]) {
    const uint64_t *x = words, *y = words;
    for (size_t left = count, half; (half = left / 2); left -= half) {
        x = step(x, half * stride, ranks[0]);
        y = step(y, half * stride, ranks[1]);
    }
    below[0] = (size_t)(x - words) / stride + (count && *x < ranks[0]);
    below[1] = (size_t)(y - words) / stride + (count && *y < ranks[1]);
}

ALWAYS_INLINE size_t search(const uint64_t *words, size_t stride, size_t count, uint64_t rank) {
    size_t below[2];
    search_two(words, stride, count, (uint64_t[]){rank, rank}, below);
    return below[0];
}

static inline void array_add(uint64_t *ranks, uint32_t count, uint64_t rank) {
    size_t at = search(ranks, 1, count, rank);
    memmove(ranks + at + 1, ranks + at, (count - at) * sizeof *ranks);
    ranks[at] = rank;
}

static inline bool array_remove(uint64_t *ranks, uint32_t count, uint64_t rank) {
    size_t at = search(ranks, 1, count, rank);
    if (at == count || ranks[at] != rank)
        return false;
    memmove(ranks + at, ranks + at + 1, (count - at - 1) * sizeof *ranks);
    return true;
}

static inline bool array_replace(uint64_t *ranks, uint32_t count, uint64_t old, uint64_t rank) {
    size_t below[2];
    search_two(ranks, 1, count, (uint64_t[]){old, rank}, below);
    size_t from = below[0], to = below[1];
    if (from == count || ranks[from] != old)
        return false;
    size_t up = to > from;
    to -= up;
    size_t low = MIN(from, to);
    memmove(ranks + low + !up, ranks + low + up, (MAX(from, to) - low) * sizeof *ranks);
    ranks[to] = rank;
    return true;
}

static size_t block_for(const block_list *list, uint64_t rank) {
    return search(&list->blocks->bound, BLOCK_WORDS, list->count - 1, rank);
}

static status split_block(block_list *list, size_t at, memory *mem) {
    enum { HALF = MULTISET_BLOCK / 2 };
    TRY(RESERVE(mem, list->blocks, list->capacity, list->count + 1));
    uint64_t *upper = mem_alloc(mem, MULTISET_BLOCK * sizeof *upper);
    if (!upper)
        return ERR_MEMORY;
    block *b = &list->blocks[at];
    memmove(b + 1, b, (list->count++ - at) * sizeof *b);
    b[1] = (block){b->bound, memcpy(upper, b->ranks + HALF, HALF * sizeof *upper), HALF};
    b[0] = (block){b->ranks[HALF - 1], b->ranks, HALF};
    list->finger += at < list->finger;
    return OK;
}

static void join_next_block(block_list *list, size_t at) {
    block *b = &list->blocks[at];
    list->before -= list->finger == at + 1 ? b->count : 0;
    list->finger -= list->finger > at;
    memcpy(b->ranks + b->count, b[1].ranks, b[1].count * sizeof *b->ranks);
    b->count += b[1].count;
    b->bound = b->ranks[b->count - 1];
    mem_free(b[1].ranks);
    memmove(b + 1, b + 2, (--list->count - at - 1) * sizeof *b);
}

static status list_add(block_list *list, size_t at, uint64_t rank, memory *mem) {
    if (UNLIKELY(list->blocks[at].count == MULTISET_BLOCK)) {
        TRY(split_block(list, at, mem));
        at += rank > list->blocks[at].bound;
    }
    block *b = &list->blocks[at];
    array_add(b->ranks, b->count++, rank);
    b->bound = MAX(b->bound, rank);
    list->before += at < list->finger;
    return OK;
}

static bool list_remove(block_list *list, size_t at, uint64_t rank) {
    block *b = &list->blocks[at];
    if (!array_remove(b->ranks, b->count, rank))
        return false;
    list->before -= at < list->finger;
    if (--b->count)
        b->bound = b->ranks[b->count - 1];
    if (at && (!b->count || b[-1].count + b->count <= MULTISET_BLOCK / 2))
        join_next_block(list, at - 1);
    else if (at + 1 < list->count && (!b->count || b->count + b[1].count <= MULTISET_BLOCK / 2))
        join_next_block(list, at);
    return true;
}

static status list_replace(block_list *list, uint64_t old, uint64_t rank, memory *mem) {
    size_t at[2], blocks = list->count;
    search_two(&list->blocks->bound, BLOCK_WORDS, blocks - 1, (uint64_t[]){old, rank}, at);
    for (int i = 0; i < 2; i++)
        prefetch_ranks(list->blocks[at[i]].ranks, list->blocks[at[i]].count);
    TRY(list_add(list, at[1], rank, mem));
    return list_remove(list, list->count == blocks ? at[0] : block_for(list, old), old) ? OK
                                                                                        : ERR_DATA;
}

uint64_t multiset_block_at(block_list *list, uint32_t index) {
    while (index < list->before)
        list->before -= list->blocks[--list->finger].count;
    while (index - list->before >= list->blocks[list->finger].count)
        list->before += list->blocks[list->finger++].count;
    return list->blocks[list->finger].ranks[index - list->before];
}

/* Makes a full array the first block of a list. */
static status start_list(multiset *s, memory *mem) {
    block_list *list = mem_zalloc(mem, sizeof *list);
    if (!list || RESERVE(mem, list->blocks, list->capacity, 1) != OK) {
        mem_free(list);
        return ERR_MEMORY;
    }
    list->blocks[list->count++] = (block){s->array[s->count - 1], s->array, s->count};
    *s = (multiset){s->count, MULTISET_IN_BLOCKS, .list = list};
    return OK;
}

static status grow(multiset *s, memory *mem) {
    if (s->capacity == MULTISET_BLOCK)
        return start_list(s, mem);
    uint32_t capacity = MAX(2 * s->capacity, 8);
    uint64_t *array = mem_resize(mem, s->capacity ? s->array : NULL, capacity * sizeof *array);
    if (!array)
        return ERR_MEMORY;
    if (!s->capacity)
        memcpy(array, s->few, sizeof s->few);
    *s = (multiset){s->count, capacity, .array = array};
    return OK;
}

status multiset_add(multiset *s, uint64_t rank, memory *mem) {
    if (UNLIKELY(s->count == MAX(s->capacity, MULTISET_INLINE)))
        TRY(s->count < UINT32_MAX ? grow(s, mem) : ERR_MEMORY);
    if (s->capacity == MULTISET_IN_BLOCKS)
        TRY(list_add(s->list, block_for(s->list, rank), rank, mem));
    else
        array_add(s->capacity ? s->array : s->few, s->count, rank);
    s->count++;
    return OK;
}

bool multiset_has(const multiset *s, uint64_t rank) {
    block b = s->capacity == MULTISET_IN_BLOCKS
                  ? s->list->blocks[block_for(s->list, rank)]
                  : (block){0, s->capacity ? s->array : (uint64_t *)s->few, s->count};
    size_t at = search(b.ranks, 1, b.count, rank);
    return at < b.count && b.ranks[at] == rank;
}

bool multiset_remove(multiset *s, uint64_t rank) {
    bool found = s->capacity == MULTISET_IN_BLOCKS
                     ? list_remove(s->list, block_for(s->list, rank), rank)
                     : array_remove(s->capacity ? s->array : s->few, s->count, rank);
    if (found && !--s->count)
        multiset_clear(s);
    return found;
}

status multiset_replace(multiset *s, uint64_t old, uint64_t rank, memory *mem) {
    if (s->capacity == MULTISET_IN_BLOCKS)
        return list_replace(s->list, old, rank, mem);
    return array_replace(s->capacity ? s->array : s->few, s->count, old, rank) ? OK : ERR_DATA;
}

void multiset_clear(multiset *s) {
    if (s->capacity == MULTISET_IN_BLOCKS) {
        for (size_t i = 0; i < s->list->count; i++)
            mem_free(s->list->blocks[i].ranks);
        mem_free(s->list->blocks);
        mem_free(s->list);
    } else if (s->capacity) {
        mem_free(s->array);
    }
    *s = (multiset){0};
}

void multiset_persist(multiset *s, memory *mem, archive *a) {
    size_t count = s->count;
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        uint64_t rank = a->loading ? 0 : multiset_at(s, (uint32_t)i);
        archive_i64(a, (int64_t *)&rank);
        if (a->loading)
            archive_check(a, multiset_add(s, rank, mem));
    }
}
