/* quantile.c: median and percentile, exact and interpolated, at O(log n) a row.
 *
 * If rows leave, the values are in a counted tree. If not, two heaps do with a tenth of the
 * memory, and values wait unsorted until a result is asked for: a single result costs O(n). */
#include <math.h>

#include "core/pick/bag.h"
#include "core/script.h"
#include "relops/aggregate/makers.h"

typedef struct {
    aggregate base;
    double p;
    value_type argument;
} quantile;

static const quantile *quantile_of(const aggregate *self) {
    return (const quantile *)self;
}

static inline uint64_t rank_at(const script_context *c, uint32_t row) {
    return rank_of(c->x, quantile_of(c->self)->argument == TYPE_REAL, row);
}

/* Where the result lies among `count` sorted values, from 0. */
static double position_in(const script_context *c, int64_t count) {
    return quantile_of(c->self)->p * (double)(count - 1);
}

static double number_of(const script_context *c, uint64_t rank) {
    cell ranked = cell_of_rank(rank);
    value x = cell_value(&ranked, quantile_of(c->self)->argument);
    return x.type == TYPE_REAL ? x.f64 : (double)x.i64;
}

/* `below` and `above` are the ranks at floor(position) and after it. */
static status give_between(const script_context *c, uint32_t at, double position, uint64_t below,
                           uint64_t above) {
    double part = position - floor(position), low = number_of(c, below);
    if (part == 0 || below == above)
        return script_give_real(c, at, low);
    return script_give_real(c, at, low * (1 - part) + number_of(c, above) * part);
}

/* Rows leave. */

static status sorted_change(const script_context *c, void *state, uint32_t row, bool removing) {
    entry e = {.key = cell_of_rank(rank_at(c, row))};
    if (!removing)
        return bag_add(state, &e, 1, false, c->mem);
    return bag_remove(state, &e, false) ? OK : script_missing_row(c->run);
}

static status sorted_lower(const script_context *c, void *state, uint32_t at) {
    if (!tree_total(state))
        return script_give_null(c, at);
    double position = position_in(c, tree_total(state));
    const tree_node *below = tree_at(state, (int64_t)position);
    const tree_node *above = tree_at(state, (int64_t)ceil(position));
    return give_between(c, at, position, bag_entry(below)->key.words[1],
                        bag_entry(above)->key.words[1]);
}

static status sorted_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, sorted_change, sorted_lower);
}

static void sorted_release(const aggregate *self, void *state) {
    (void)self;
    bag_clear(state);
}

static void sorted_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    bag_persist(state, &(entry_order){.key_type = quantile_of(self)->argument}, mem, a);
}

/* Rows never leave. Both heaps have their greatest item first, and `high` holds its ranks
 * inverted. No rank in `low` is above one in `high`. */

typedef struct {
    uint64_t *items;
    size_t count, capacity;
} heap;

typedef struct {
    heap low, high;
    size_t waiting; /* So many ranks follow low's items in its array. */
} halves;

static void sift_down(heap *h, size_t i) {
    uint64_t *items = h->items, moved = items[i];
    for (size_t child; (child = 2 * i + 1) < h->count; i = child) {
        child += child + 1 < h->count && items[child + 1] > items[child];
        if (items[child] <= moved)
            break;
        items[i] = items[child];
    }
    items[i] = moved;
}

static status heap_push(heap *h, uint64_t item, memory *mem) {
    TRY(RESERVE(mem, h->items, h->capacity, h->count + 1));
    size_t i = h->count++;
    for (; i && h->items[(i - 1) / 2] < item; i = (i - 1) / 2)
        h->items[i] = h->items[(i - 1) / 2];
    h->items[i] = item;
    return OK;
}

static status move_top(heap *from, heap *to, memory *mem) {
    TRY(heap_push(to, ~from->items[0], mem));
    from->items[0] = from->items[--from->count];
    sift_down(from, 0);
    return OK;
}

static void heapify(heap *h) {
    for (size_t i = h->count / 2; i--;)
        sift_down(h, i);
}

/* Moves the items less than `limit` to the front, with no branch, and counts them. */
static size_t partition(uint64_t *items, size_t count, uint64_t limit) {
    size_t less = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t item = items[i];
        items[i] = items[less];
        items[less] = item;
        less += item < limit;
    }
    return less;
}

/* Moves the `wanted` least items to the front. Pivots are drawn at random, so that no order of
 * input is slow. */
static void select_least(uint64_t *items, size_t count, size_t wanted) {
    for (uint64_t random = count; wanted && wanted < count;) {
        random = random * 6364136223846793005U + 1;
        uint64_t pivot = items[(random >> 16) % count];
        size_t front = partition(items, count, pivot);
        if (!front) {
            front = pivot == UINT64_MAX ? count : partition(items, count, pivot + 1);
            if (front >= wanted)
                return;
        }
        if (front >= wanted) {
            count = front;
        } else {
            items += front;
            count -= front;
            wanted -= front;
        }
    }
}

/* Makes the heaps, when every rank is still waiting. */
static status split(halves *h, size_t wanted, memory *mem) {
    size_t rest = h->waiting - wanted;
    TRY(RESERVE(mem, h->high.items, h->high.capacity, rest));
    select_least(h->low.items, h->waiting, wanted);
    for (size_t i = 0; i < rest; i++)
        h->high.items[i] = ~h->low.items[wanted + i];
    h->low.count = wanted;
    h->high.count = rest;
    h->waiting = 0;
    heapify(&h->low);
    heapify(&h->high);
    return OK;
}

/* Leaves the `wanted` least ranks in `low`, and the rest in `high`. */
static status settle(halves *h, size_t wanted, memory *mem) {
    if (!h->low.count)
        return split(h, wanted, mem);
    for (size_t next = h->low.count; h->waiting; h->waiting--) {
        uint64_t rank = h->low.items[next++];
        TRY(rank < h->low.items[0] ? heap_push(&h->low, rank, mem)
                                   : heap_push(&h->high, ~rank, mem));
    }
    while (h->low.count > wanted)
        TRY(move_top(&h->low, &h->high, mem));
    while (h->low.count < wanted)
        TRY(move_top(&h->high, &h->low, mem));
    return OK;
}

static inline status halves_add(halves *h, uint64_t rank, memory *mem) {
    TRY(RESERVE(mem, h->low.items, h->low.capacity, h->low.count + h->waiting + 1));
    h->low.items[h->low.count + h->waiting++] = rank;
    return OK;
}

static inline status halves_change(const script_context *c, void *state, uint32_t row,
                                   bool removing) {
    (void)removing;
    return halves_add(state, rank_at(c, row), c->mem);
}

static size_t halves_count(const halves *h) {
    return h->low.count + h->waiting + h->high.count;
}

static status halves_lower(const script_context *c, void *state, uint32_t at) {
    halves *h = state;
    if (!halves_count(h))
        return script_give_null(c, at);
    double position = position_in(c, (int64_t)halves_count(h));
    TRY(settle(h, (size_t)position + 1, c->mem));
    uint64_t below = h->low.items[0];
    return give_between(c, at, position, below, h->high.count ? ~h->high.items[0] : below);
}

static status halves_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, halves_change, halves_lower);
}

static void halves_release(const aggregate *self, void *state) {
    (void)self;
    halves *h = state;
    mem_free(h->low.items);
    mem_free(h->high.items);
    *h = (halves){0};
}

/* The values, in no order. */
static void halves_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    halves *h = state;
    size_t count = halves_count(h), in_low = count - h->high.count;
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        uint64_t rank = a->loading ? 0 : i < in_low ? h->low.items[i] : ~h->high.items[i - in_low];
        entry_rank_persist(&rank, quantile_of(self)->argument, a);
        if (a->loading)
            archive_check(a, halves_add(h, rank, mem));
    }
}

static status make(const char *name, double p, const aggregate_request *request, arena *a,
                   const aggregate **out) {
    quantile q = {.base = {.size = sizeof(tree),
                           .run = sorted_run,
                           .release = sorted_release,
                           .persist = sorted_persist},
                  .p = p,
                  .argument = request->args.types[0]};
    if (request->leave == LEAVE_NEVER)
        q.base = (aggregate){.size = sizeof(halves),
                             .run = halves_run,
                             .release = halves_release,
                             .persist = halves_persist};
    q.base.name = name;
    q.base.type = TYPE_REAL;
    return aggregate_copy(&q, sizeof q, a, out);
}

status median_make(const char *name, const aggregate_request *request, arena *a,
                   const aggregate **out) {
    return make(name, 0.5, request, a, out);
}

status percentile_make(const char *name, const aggregate_request *request, arena *a,
                       const aggregate **out) {
    return make(name, request->parameter, request, a, out);
}
