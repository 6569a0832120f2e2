/* pick.c: the general forms. Each row is an entry, and the result comes from the first in order.
 *
 * If rows never leave, the state is that entry. If they leave in order it is a monotonic deque,
 * amortised O(1) a row. Otherwise it is a bag of them all, O(log n) a row. */
#include "core/pick/pick.h"

#include "core/pick/bag.h"
#include "core/pick/extreme.h"
#include "core/pick/latest.h"
#include "core/rows/ring.h"
#include "core/script.h"

typedef struct {
    aggregate base;
    entry_order order;
    int key_arg;     /* Which argument is the key; -1 if it is the row's turn among the ADDs. */
    int strict_args; /* How many arguments may not be NULL. */
    bool keyed;      /* The result is the entry's value, not its key. */
} picker;

static const picker *picker_of(const aggregate *self) {
    return (const picker *)self;
}

static inline cell turn_cell(int64_t turn) {
    return cell_of_rank(rank_of(&turn, false, 0));
}

ALWAYS_INLINE entry entry_at(const script_context *c, uint32_t row, int64_t turn) {
    const picker *p = picker_of(c->self);
    const vector *args = c->run->args;
    return (entry){.key = p->key_arg < 0 ? turn_cell(turn) : cell_at(&args[p->key_arg], row),
                   .value = p->keyed ? cell_at(&args[0], row) : cell_of_rank(0)};
}

static inline status give_entry(const script_context *c, uint32_t at, const entry *e) {
    if (!e)
        return script_give_null(c, at);
    const cell *x = picker_of(c->self)->keyed ? &e->value : &e->key;
    return script_give(c, at, cell_value(x, c->result.type));
}

/* Rows never leave. */

typedef struct {
    entry entry;
    bool set;
} leader;

/* `e` came after what the state has seen. */
ALWAYS_INLINE status leader_offer(const picker *p, leader *l, entry e, memory *mem) {
    bool descending = p->order.descending;
    if (l->set && (p->key_arg < 0 ? !descending : entry_compare(&e, &l->entry, descending) >= 0))
        return OK;
    if (e.value.length > TEXT_INLINE && e.value.length == l->entry.value.length &&
        e.key.length <= TEXT_INLINE) {
        /* Long values are often of one length, as times and codes are: reuse the block. */
        e.value.pointer = memcpy((char *)l->entry.value.pointer, e.value.pointer, e.value.length);
        l->entry.value = cell_of_rank(0);
    } else {
        TRY(entry_own(&e, mem));
    }
    entry_disown(&l->entry);
    *l = (leader){e, true};
    return OK;
}

ALWAYS_INLINE status leader_change(const script_context *c, void *state, uint32_t row,
                                   bool removing) {
    (void)removing;
    return leader_offer(picker_of(c->self), state, entry_at(c, row, 0), c->mem);
}

/* Nearly every row loses on its key alone. */
ALWAYS_INLINE status leader_change_by_number(const script_context *c, void *state, uint32_t row,
                                             bool removing) {
    const entry_order *order = &picker_of(c->self)->order;
    const leader *l = state;
    uint64_t rank = rank_of(c->y, order->key_type == TYPE_REAL, row), best = l->entry.key.words[1];
    if (l->set && (order->descending ? rank < best : rank > best))
        return OK;
    return leader_change(c, state, row, removing);
}

static inline status leader_lower(const script_context *c, void *state, uint32_t at) {
    const leader *l = state;
    return give_entry(c, at, l->set ? &l->entry : NULL);
}

static status leader_run(const aggregate *self, aggregate_run *run) {
    const picker *p = picker_of(self);
    if (p->key_arg == 1 && p->strict_args == 2 && !type_is_text(p->order.key_type))
        return script_run(self, run, 2, leader_change_by_number, leader_lower);
    return script_run(self, run, p->strict_args, leader_change, leader_lower);
}

static status leader_combine(const aggregate *self, void *state, const void *newer, memory *mem) {
    const leader *l = newer;
    return l->set ? leader_offer(picker_of(self), state, l->entry, mem) : OK;
}

static void leader_release(const aggregate *self, void *state) {
    (void)self;
    leader *l = state;
    entry_disown(&l->entry);
    *l = (leader){0};
}

static void leader_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    leader l = *(leader *)state;
    archive_bool(a, &l.set);
    if (l.set)
        entry_persist(&l.entry, &picker_of(self)->order, a);
    if (a->loading)
        archive_check(a, leader_combine(self, state, &l, mem));
}

/* Rows leave in order. The ring holds, oldest first, the entries that no later one beats. */

enum { ENTRY_WORDS = sizeof(entry) / sizeof(uint64_t) };

typedef struct {
    ring ring;
    int64_t added, removed; /* The next turn to come, and to leave. */
} deque;

static inline entry *deque_at(const deque *d, size_t i) {
    return ring_at(&d->ring, ENTRY_WORDS, i);
}

static void deque_release(const aggregate *self, void *state) {
    (void)self;
    deque *d = state;
    for (size_t i = 0; i < d->ring.count; i++)
        entry_disown(deque_at(d, i));
    ring_free(&d->ring);
    *d = (deque){0};
}

static inline status deque_push(deque *d, entry e, bool descending, memory *mem) {
    while (d->ring.count && entry_compare(&e, deque_at(d, d->ring.count - 1), descending) < 0)
        entry_disown(deque_at(d, --d->ring.count));
    TRY(entry_own(&e, mem));
    entry *room = ring_push(&d->ring, ENTRY_WORDS, mem);
    if (!room) {
        entry_disown(&e);
        return ERR_MEMORY;
    }
    *room = e;
    return OK;
}

static inline status deque_change(const script_context *c, void *state, uint32_t row,
                                  bool removing) {
    deque *d = state;
    bool descending = picker_of(c->self)->order.descending;
    entry e = entry_at(c, row, removing ? d->removed++ : d->added++);
    if (!removing)
        return deque_push(d, e, descending, c->mem);
    if (!d->ring.count)
        return script_missing_row(c->run);
    if (entry_compare(&e, deque_at(d, 0), descending) == 0) {
        entry_disown(deque_at(d, 0));
        ring_pop(&d->ring);
        if (!d->ring.count)
            deque_release(c->self, d);
    }
    return OK;
}

static inline status deque_lower(const script_context *c, void *state, uint32_t at) {
    const deque *d = state;
    return give_entry(c, at, d->ring.count ? deque_at(d, 0) : NULL);
}

static status deque_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, picker_of(self)->strict_args, deque_change, deque_lower);
}

static void deque_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    const entry_order *order = &picker_of(self)->order;
    deque *d = state;
    size_t count = d->ring.count;
    archive_i64(a, &d->added);
    archive_i64(a, &d->removed);
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        entry e = a->loading ? (entry){0} : *deque_at(d, i);
        entry_persist(&e, order, a);
        if (a->loading)
            archive_check(a, deque_push(d, e, order->descending, mem));
    }
}

/* Rows leave in any order. */

typedef struct {
    tree entries;
    /* Only if the key is the turn: the same entries with key and value swapped, in which a
     * removal finds the oldest row that has its value. */
    tree turns;
    int64_t added;
} ranking;

static status ranking_change_turn(ranking *r, entry *e, bool removing, const script_context *c) {
    entry swapped = {e->value, removing ? cell_of_rank(0) : e->key};
    if (!removing)
        return bag_add(&r->turns, &swapped, 1, false, c->mem);
    const entry *oldest = bag_seek(&r->turns, &swapped);
    if (!oldest || cell_compare(&oldest->key, &e->value) != 0)
        return script_missing_row(c->run);
    e->key = swapped.value = oldest->value;
    bag_remove(&r->turns, &swapped, false);
    return OK;
}

static status ranking_change(const script_context *c, void *state, uint32_t row, bool removing) {
    const picker *p = picker_of(c->self);
    ranking *r = state;
    entry e = entry_at(c, row, r->added++);
    if (p->key_arg < 0)
        TRY(ranking_change_turn(r, &e, removing, c));
    if (!removing)
        return bag_add(&r->entries, &e, 1, p->order.descending, c->mem);
    return bag_remove(&r->entries, &e, p->order.descending) ? OK : script_missing_row(c->run);
}

static status ranking_lower(const script_context *c, void *state, uint32_t at) {
    const tree_node *first = tree_first(&((ranking *)state)->entries);
    return give_entry(c, at, first ? bag_entry(first) : NULL);
}

static status ranking_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, picker_of(self)->strict_args, ranking_change, ranking_lower);
}

static void ranking_release(const aggregate *self, void *state) {
    (void)self;
    ranking *r = state;
    bag_clear(&r->entries);
    bag_clear(&r->turns);
    r->added = 0;
}

static void ranking_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    const picker *p = picker_of(self);
    ranking *r = state;
    bag_persist(&r->entries, &p->order, mem, a);
    if (p->key_arg >= 0)
        return;
    archive_i64(a, &r->added);
    for (const tree_node *n = tree_first(&r->entries); n && a->loading; n = tree_next(n)) {
        entry swapped = {bag_entry(n)->value, bag_entry(n)->key};
        archive_check(a, bag_add(&r->turns, &swapped, 1, false, mem));
    }
}

static const aggregate forms[] = {
    [LEAVE_NEVER] = {.size = sizeof(leader),
                     .run = leader_run,
                     .combine = leader_combine,
                     .release = leader_release,
                     .persist = leader_persist},
    [LEAVE_IN_ORDER] = {.size = sizeof(deque),
                        .run = deque_run,
                        .release = deque_release,
                        .persist = deque_persist},
    [LEAVE_ANY] = {.size = sizeof(ranking),
                   .run = ranking_run,
                   .release = ranking_release,
                   .persist = ranking_persist},
};

status pick_make(const char *name, int variant, const aggregate_request *request, arena *a,
                 const aggregate **out) {
    int key = variant & ~PICK_GREATEST;
    bool greatest = variant & PICK_GREATEST;
    const value_type *types = request->args.types;
    if (key == PICK_BY_VALUE && !type_is_text(types[0]) && request->leave != LEAVE_ANY)
        return extreme_make(name, types[0], greatest, request->leave, a, out);
    if (key == PICK_BY_ARRIVAL && greatest && !type_is_text(types[0]) &&
        request->leave == LEAVE_NEVER)
        return latest_make(name, types[0], a, out);
    picker p = {.base = forms[request->leave], .keyed = key != PICK_BY_VALUE};
    p.base.name = name;
    p.base.type = types[0];
    /* Only NULLs have TYPE_NULL, and here that type means a cell that is not saved. */
    value_type first = types[0] == TYPE_NULL ? TYPE_INT : types[0];
    if (key == PICK_BY_VALUE) {
        p.order = (entry_order){first, TYPE_NULL, greatest};
        p.strict_args = 1;
    } else if (key == PICK_BY_SECOND) {
        p.order = (entry_order){types[1], first, greatest};
        p.key_arg = 1;
        p.strict_args = 2;
    } else {
        p.order = (entry_order){TYPE_INT, first, greatest};
        p.key_arg = request->numbered ? 1 : -1;
    }
    return aggregate_copy(&p, sizeof p, a, out);
}
