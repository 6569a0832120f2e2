/* quantile.c: exact quantiles of numbers, interpolated or discrete.
 *
 * If rows leave, the values are kept sorted. If not, they wait unsorted, and a first result is
 * selected from them in O(n); only a second one makes the two heaps that keep it in O(log n). */
#include "core/pick/entry.h"
#include "core/pick/multiset.h"
#include "core/rows/ring.h"
#include "core/script.h"
#include "relops/aggregate/makers.h"

typedef struct {
    aggregate base;
    double p;
    value_type argument;
    bool in_order, discrete;
} quantile;

static const quantile *quantile_of(const aggregate *self) {
    return (const quantile *)self;
}

static inline uint64_t rank_at(const script_context *c, uint32_t row) {
    return rank_of(c->x, quantile_of(c->self)->argument == TYPE_REAL, row);
}

/* Where the result lies among `count` sorted values, from 0. */
static double position_in(const script_context *c, int64_t count) {
    const quantile *q = quantile_of(c->self);
    return q->discrete ? (double)discrete_position(q->p, count) : q->p * (double)(count - 1);
}

static inline double number_of(const script_context *c, uint64_t rank) {
    bool real = quantile_of(c->self)->argument == TYPE_REAL;
    value x = {.i64 = rank_bits(rank, real)};
    return real ? x.f64 : (double)x.i64;
}

/* `below` and `above` are the ranks at floor(position) and after it. */
static inline status give_between(const script_context *c, uint32_t at, double position,
                                  uint64_t below, uint64_t above) {
    if (quantile_of(c->self)->discrete) {
        c->result.i64[at] = rank_bits(below, c->result.type == TYPE_REAL);
        return OK;
    }
    double part = position - (double)(int64_t)position, low = number_of(c, below);
    if (part == 0 || below == above)
        return script_give_real(c, at, low);
    return script_give_real(c, at, low * (1 - part) + number_of(c, above) * part);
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

/* Moves the `wanted` least items to the front. A pivot is one of three that are drawn at random,
 * so that no order of input is slow: the one that is likely to be nearest to the goal. */
static void select_least(uint64_t *items, size_t count, size_t wanted) {
    for (uint64_t random = count; wanted && wanted < count;) {
        uint64_t drawn[3];
        for (int i = 0; i < 3; i++) {
            random = random * 6364136223846793005U + 1;
            drawn[i] = items[(size_t)((__uint128_t)random * count >> 64)];
        }
        uint64_t least = MIN(drawn[0], drawn[1]), greatest = MAX(drawn[0], drawn[1]);
        uint64_t pivot = wanted < count / 4           ? MIN(least, drawn[2])
                         : wanted > count - count / 4 ? MAX(greatest, drawn[2])
                                                      : MAX(least, MIN(greatest, drawn[2]));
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

static status give_selected(const script_context *c, uint32_t at, uint64_t *items, size_t count) {
    double position = position_in(c, (int64_t)count);
    size_t wanted = (size_t)position + 1;
    select_least(items, count, wanted);
    uint64_t below = 0, above = UINT64_MAX;
    for (size_t i = 0; i < wanted; i++)
        below = MAX(below, items[i]);
    for (size_t i = wanted; i < count; i++)
        above = MIN(above, items[i]);
    return give_between(c, at, position, below, above);
}

/* Rows leave. If they do so in order, those that come in a burst between two results stay
 * unsorted. A result after many changes, as a hopping window's is, is then selected from a copy. */

enum { BURST = 8, VALUES_SELECTED_PER_CHANGE = 16 };

typedef struct {
    multiset sorted;
    ring unsorted;    /* Oldest first, and all newer than the sorted ones. */
    uint64_t changes; /* Since the last result. */
} moving;

static inline bool keeps_sorted(const script_context *c, const moving *m) {
    return !m->unsorted.count && (m->changes < BURST || !quantile_of(c->self)->in_order);
}

static inline uint64_t moving_at(moving *m, size_t i) {
    return i < m->sorted.count ? multiset_at(&m->sorted, (uint32_t)i)
                               : ring_word(&m->unsorted, i - m->sorted.count);
}

static inline status moving_change(const script_context *c, void *state, uint32_t row,
                                   bool removing) {
    moving *m = state;
    m->changes++;
    if (!removing)
        return keeps_sorted(c, m) ? multiset_add(&m->sorted, rank_at(c, row), c->mem)
                                  : ring_push_word(&m->unsorted, rank_at(c, row), c->mem);
    if (m->sorted.count || !m->unsorted.count)
        return multiset_remove(&m->sorted, rank_at(c, row)) ? OK : script_missing_row(c->run);
    ring_pop(&m->unsorted);
    if (!m->unsorted.count)
        ring_free(&m->unsorted);
    return OK;
}

/* Adds `row` and removes `other`, or the reverse. */
ALWAYS_INLINE status moving_exchange(const script_context *c, moving *m, uint32_t row,
                                     bool removing, uint32_t other) {
    uint64_t old = rank_at(c, removing ? row : other), rank = rank_at(c, removing ? other : row);
    m->changes += 2;
    if (old == rank && !removing)
        return OK;
    status s = multiset_replace(&m->sorted, old, rank, c->mem);
    return s == ERR_DATA ? script_missing_row(c->run) : s;
}

static status select_moving(const script_context *c, moving *m, size_t count, uint32_t at) {
    uint64_t *copy = mem_alloc(c->mem, count * sizeof *copy);
    if (!copy)
        return ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        copy[i] = moving_at(m, i);
    status result = give_selected(c, at, copy, count);
    mem_free(copy);
    return result;
}

static status sort_moving(moving *m, memory *mem) {
    for (; m->unsorted.count; ring_pop(&m->unsorted))
        TRY(multiset_add(&m->sorted, ring_word(&m->unsorted, 0), mem));
    ring_free(&m->unsorted);
    return OK;
}

ALWAYS_INLINE status moving_lower(const script_context *c, void *state, uint32_t at) {
    moving *m = state;
    multiset *s = &m->sorted;
    uint64_t changes = m->changes;
    m->changes = 0;
    if (UNLIKELY(m->unsorted.count)) {
        size_t count = (size_t)s->count + m->unsorted.count;
        if (count <= changes * VALUES_SELECTED_PER_CHANGE)
            return select_moving(c, m, count, at);
        TRY(sort_moving(m, c->mem));
    }
    if (!s->count)
        return script_give_null(c, at);
    double position = position_in(c, s->count);
    uint32_t index = (uint32_t)position;
    uint64_t below = multiset_at(s, index);
    return give_between(c, at, position, below,
                        position > index ? multiset_at(s, index + 1) : below);
}

/* With many keys, an array is seldom in cache: fetches the state for an entry that is far ahead
 * in the script, and the array for one that is nearer. */
ALWAYS_INLINE void moving_prefetch(const aggregate_run *run, uint32_t i) {
    enum { AHEAD = 12 };
    const uint32_t *slot = run->script.slot;
    if (i + 2 * AHEAD >= run->script.count || slot[i + AHEAD] == slot[i])
        return;
    __builtin_prefetch(run->states + slot[i + 2 * AHEAD] * run->stride);
    const moving *m = (const moving *)(run->states + slot[i + AHEAD] * run->stride);
    const multiset *s = &m->sorted;
    if (s->capacity && s->capacity != MULTISET_IN_BLOCKS)
        prefetch_ranks(s->array, s->count);
}

/* As script_run, but a row that leaves and one that comes in its place are taken together. */
static status moving_run(const aggregate *self, aggregate_run *run) {
    const aggregate_script script = run->script;
    if (!script.action)
        return script_run(self, run, 1, moving_change, moving_lower);
    script_context c;
    const uint8_t *valid;
    TRY(script_begin(self, run, 1, &c, &valid));
    for (uint32_t i = 0, at = 0; i < script.count; i++) {
        void *state = run->states + script.slot[i] * run->stride;
        if (script.action[i] == ACTION_LOWER) {
            TRY(moving_lower(&c, state, at++));
            continue;
        }
        uint32_t row = script.row[i], next = i + 1;
        bool removing = script.action[i] == ACTION_REMOVE;
        if (valid && !valid[row])
            continue;
        moving_prefetch(run, i);
        if (next < script.count && script.slot[next] == script.slot[i] && keeps_sorted(&c, state) &&
            script.action[next] == (removing ? ACTION_ADD : ACTION_REMOVE) &&
            (!valid || valid[script.row[next]]))
            TRY(moving_exchange(&c, state, row, removing, script.row[++i]));
        else
            TRY(moving_change(&c, state, row, removing));
    }
    return script_end(run);
}

static void moving_release(const aggregate *self, void *state) {
    (void)self;
    moving *m = state;
    multiset_clear(&m->sorted);
    ring_free(&m->unsorted);
    m->changes = 0;
}

/* Values, each with a number of copies, in no order. Once loaded, they are all sorted. */
static void moving_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    moving *m = state;
    size_t count = (size_t)m->sorted.count + m->unsorted.count;
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        uint64_t rank = a->loading ? 0 : moving_at(m, i);
        int64_t copies = 1;
        entry_rank_persist(&rank, quantile_of(self)->argument, a);
        archive_i64(a, &copies);
        archive_check(a, copies > 0 && copies <= UINT32_MAX ? OK : ERR_DATA);
        while (a->loading && a->status == OK && copies--)
            archive_check(a, multiset_add(&m->sorted, rank, mem));
    }
}

/* Rows never leave. Both heaps have their greatest item first, and `high` holds its ranks
 * inverted. No rank in `low` is above one in `high`. */

typedef struct {
    uint64_t *items;
    size_t count, capacity;
} heap;

enum { FEW = 7, FIRST_CAPACITY = 32 };

typedef struct {
    size_t count;
    union {
        uint64_t few[FEW]; /* While they all fit. */
        struct {
            heap low, high; /* The ranks that are in neither wait after low's items. */
            bool asked;
        };
    };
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

/* Makes the heaps, when every rank is still waiting. */
static status split(halves *h, size_t wanted, memory *mem) {
    size_t rest = h->count - wanted;
    TRY(RESERVE(mem, h->high.items, h->high.capacity, rest));
    select_least(h->low.items, h->count, wanted);
    for (size_t i = 0; i < rest; i++)
        h->high.items[i] = ~h->low.items[wanted + i];
    h->low.count = wanted;
    h->high.count = rest;
    heapify(&h->low);
    heapify(&h->high);
    return OK;
}

/* Leaves the `wanted` least ranks in `low`, and the rest in `high`. */
static status settle(halves *h, size_t wanted, memory *mem) {
    if (!h->low.count)
        return split(h, wanted, mem);
    for (size_t next = h->low.count, end = h->count - h->high.count; next < end;) {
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

static inline uint64_t *low_items(halves *h) {
    return h->count <= FEW ? h->few : h->low.items;
}

static status halves_spill(halves *h, uint64_t rank, memory *mem) {
    uint64_t *items = mem_alloc(mem, FIRST_CAPACITY * sizeof *items);
    if (!items)
        return ERR_MEMORY;
    memcpy(items, h->few, sizeof h->few);
    items[FEW] = rank;
    *h = (halves){FEW + 1, .low = {items, 0, FIRST_CAPACITY}};
    return OK;
}

static inline status halves_add(halves *h, uint64_t rank, memory *mem) {
    if (h->count == FEW)
        return halves_spill(h, rank, mem);
    if (h->count < FEW) {
        h->few[h->count++] = rank;
        return OK;
    }
    size_t end = h->count - h->high.count;
    TRY(RESERVE(mem, h->low.items, h->low.capacity, end + 1));
    h->low.items[end] = rank;
    h->count++;
    return OK;
}

static inline status halves_change(const script_context *c, void *state, uint32_t row,
                                   bool removing) {
    (void)removing;
    return halves_add(state, rank_at(c, row), c->mem);
}

static status halves_lower(const script_context *c, void *state, uint32_t at) {
    halves *h = state;
    if (!h->count)
        return script_give_null(c, at);
    if (h->count <= FEW)
        return give_selected(c, at, h->few, h->count);
    if (!h->asked) {
        h->asked = true;
        return give_selected(c, at, h->low.items, h->count);
    }
    double position = position_in(c, (int64_t)h->count);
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
    if (h->count > FEW) {
        mem_free(h->low.items);
        mem_free(h->high.items);
    }
    *h = (halves){0};
}

/* The values, in no order. */
static void halves_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    halves *h = state;
    size_t count = h->count, in_low = count > FEW ? count - h->high.count : count;
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        uint64_t rank = a->loading ? 0 : i < in_low ? low_items(h)[i] : ~h->high.items[i - in_low];
        entry_rank_persist(&rank, quantile_of(self)->argument, a);
        if (a->loading)
            archive_check(a, halves_add(h, rank, mem));
    }
}

status quantile_make(const char *name, int variant, const aggregate_request *request, arena *a,
                     const aggregate **out) {
    quantile q = {.base = {.size = sizeof(moving),
                           .run = moving_run,
                           .release = moving_release,
                           .persist = moving_persist},
                  .p = variant == QUANTILE_MEDIAN ? 0.5 : request->parameter,
                  .in_order = request->leave == LEAVE_IN_ORDER,
                  .discrete = variant == QUANTILE_DISCRETE,
                  .argument = request->args.types[0]};
    if (request->leave == LEAVE_NEVER)
        q.base = (aggregate){.size = sizeof(halves),
                             .run = halves_run,
                             .release = halves_release,
                             .persist = halves_persist};
    q.base.name = name;
    q.base.type = q.discrete ? q.argument : TYPE_REAL;
    return aggregate_copy(&q, sizeof q, a, out);
}
