/* mode.c: the most frequent value; of several, the one whose oldest row came first.
 *
 * There is a tally for each value. If rows never leave, a tally can only rise, so a hash table and
 * the best so far are enough. Otherwise they are in two trees, and a change is O(log n). */
#include "core/pick/entry.h"
#include "core/pick/multiset.h"
#include "core/rows/tree.h"
#include "core/script.h"
#include "core/type/storage.h"
#include "relops/aggregate/makers.h"

typedef struct {
    aggregate base;
    bool numbered;
} mode;

typedef struct {
    cell value;
    int64_t count, oldest;
} tally;

static bool beats(const tally *a, const tally *b) {
    return a->count != b->count ? a->count > b->count : a->oldest < b->oldest;
}

static status give(const script_context *c, uint32_t at, const tally *best) {
    return best ? script_give(c, at, cell_value(&best->value, c->self->type))
                : script_give_null(c, at);
}

/* Rows never leave. */

typedef struct {
    tally *slots, *best; /* A free slot has no count. */
    size_t used, capacity;
} table;

static tally *slot_for(const table *t, const cell *x) {
    size_t at = x->length ? hash_text_slot(x) : hash_integer_slot(&x->words[1]);
    for (;; at++) {
        tally *slot = &t->slots[at & (t->capacity - 1)];
        if (!slot->count || text_equal(&slot->value, x))
            return slot;
    }
}

static void crown(table *t, tally *slot) {
    if (!t->best || beats(slot, t->best))
        t->best = slot;
}

static status make_room(table *t, size_t wanted, memory *mem) {
    if (LIKELY(4 * wanted <= 3 * t->capacity))
        return OK;
    table larger = {.used = t->used, .capacity = 2};
    while (4 * wanted > 3 * larger.capacity)
        larger.capacity *= 2;
    if (!(larger.slots = mem_zalloc(mem, larger.capacity * sizeof(tally))))
        return ERR_MEMORY;
    for (size_t i = 0; i < t->capacity; i++)
        if (t->slots[i].count)
            *slot_for(&larger, &t->slots[i].value) = t->slots[i];
    larger.best = t->best ? slot_for(&larger, &t->best->value) : NULL;
    mem_free(t->slots);
    *t = larger;
    return OK;
}

static inline status table_add(table *t, tally added, memory *mem) {
    TRY(make_room(t, t->used + 1, mem));
    tally *slot = slot_for(t, &added.value);
    if (slot->count) {
        slot->count += added.count;
    } else {
        TRY(text_own(&added.value, mem));
        *slot = added;
        t->used++;
    }
    crown(t, slot);
    return OK;
}

static inline status table_change(const script_context *c, void *state, uint32_t row,
                                  bool removing) {
    (void)removing;
    table *t = state;
    return table_add(t, (tally){cell_at(c->run->args, row), 1, (int64_t)t->used}, c->mem);
}

static status table_lower(const script_context *c, void *state, uint32_t at) {
    return give(c, at, ((table *)state)->best);
}

static status table_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, table_change, table_lower);
}

static void table_release(const aggregate *self, void *state) {
    (void)self;
    table *t = state;
    for (size_t i = 0; i < t->capacity; i++)
        text_disown(&t->slots[i].value);
    mem_free(t->slots);
    *t = (table){0};
}

static void table_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    table *t = state;
    size_t count = t->used;
    archive_count(a, &count);
    archive_check(a, make_room(t, count, mem));
    for (size_t i = 0, next = 0; i < count && a->status == OK; i++) {
        tally x = {0};
        while (!a->loading && !x.count)
            x = t->slots[next++];
        cell_persist(&x.value, self->type, a);
        archive_i64(a, &x.count);
        archive_i64(a, &x.oldest);
        if (a->loading)
            archive_check(a, x.count > 0 ? table_add(t, x, mem) : ERR_DATA);
    }
}

/* Rows leave. */

typedef struct {
    tree_node by_value, by_merit;
    tally tally;
    multiset turns;
} contender;

typedef struct {
    tree by_value, by_merit;
    int64_t added;
} ranking;

static const tally *tally_by_merit(const tree_node *node) {
    return node ? &((const contender *)(node - 1))->tally : NULL;
}

static int compare_values(const void *key, const tree_node *node) {
    return cell_compare(key, &((const contender *)node)->tally.value);
}

static int compare_merits(const void *key, const tree_node *node) {
    return beats(key, tally_by_merit(node)) ? -1 : 1;
}

static void dispose(tree_node *node, void *context) {
    (void)context;
    contender *x = (contender *)node;
    multiset_clear(&x->turns);
    text_disown(&x->tally.value);
    mem_free(x);
}

/* Finds the one with this value, or makes one with no turns. */
static status contender_for(ranking *r, cell x, memory *mem, contender **out) {
    tree_place place;
    if ((*out = (contender *)tree_find(&r->by_value, &x, compare_values, &place)))
        return OK;
    if (!(*out = mem_zalloc(mem, sizeof **out)))
        return ERR_MEMORY;
    tree_insert(&r->by_value, &(*out)->by_value, place, 1);
    (*out)->tally.value = x;
    return text_own(&(*out)->tally.value, mem);
}

/* After its turns have changed. */
static void rerank(ranking *r, contender *x) {
    if (x->tally.count)
        tree_remove(&r->by_merit, &x->by_merit);
    if ((x->tally.count = x->turns.count)) {
        tree_place place;
        x->tally.oldest = (int64_t)multiset_at(&x->turns, 0);
        tree_find(&r->by_merit, &x->tally, compare_merits, &place);
        tree_insert(&r->by_merit, &x->by_merit, place, 1);
    } else {
        tree_remove(&r->by_value, &x->by_value);
        dispose(&x->by_value, NULL);
    }
}

static status ranking_change(const script_context *c, void *state, uint32_t row, bool removing) {
    ranking *r = state;
    const vector *args = c->run->args;
    contender *x;
    TRY(contender_for(r, cell_at(args, row), c->mem, &x));
    int64_t turn = ((const mode *)c->self)->numbered ? args[1].i64[row]
                   : removing                        ? x->tally.oldest
                                                     : r->added++;
    if (!removing)
        TRY(multiset_add(&x->turns, (uint64_t)turn, c->mem));
    bool missing = removing && !multiset_remove(&x->turns, (uint64_t)turn);
    rerank(r, x);
    return missing ? script_missing_row(c->run) : OK;
}

static status ranking_lower(const script_context *c, void *state, uint32_t at) {
    return give(c, at, tally_by_merit(tree_first(&((ranking *)state)->by_merit)));
}

static status ranking_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, ranking_change, ranking_lower);
}

static void ranking_release(const aggregate *self, void *state) {
    (void)self;
    tree_clear(&((ranking *)state)->by_value, dispose, NULL);
    *(ranking *)state = (ranking){0};
}

static void ranking_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    ranking *r = state;
    size_t count = (size_t)tree_total(&r->by_value);
    archive_i64(a, &r->added);
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        contender *x = a->loading ? NULL : (contender *)tree_at(&r->by_value, (int64_t)i);
        cell saved = x ? x->tally.value : (cell){0};
        cell_persist(&saved, self->type, a);
        if (!x && !archive_check(a, contender_for(r, saved, mem, &x)))
            return;
        multiset_persist(&x->turns, mem, a);
        if (a->loading)
            rerank(r, x);
    }
}

status mode_make(const char *name, int variant, const aggregate_request *request, arena *a,
                 const aggregate **out) {
    (void)variant;
    value_type type = request->args.types[0];
    mode m = {{name, type, sizeof(ranking), ranking_run, NULL, ranking_release, ranking_persist},
              request->numbered};
    if (request->leave == LEAVE_NEVER)
        m.base =
            (aggregate){name, type, sizeof(table), table_run, NULL, table_release, table_persist};
    return aggregate_copy(&m, sizeof m, a, out);
}
