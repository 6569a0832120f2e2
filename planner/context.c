#include "planner/context.h"

#include <stdarg.h>

bool check(planner *p, status s) {
    if (!failed(p))
        p->maker.status = s;
    return !failed(p);
}

void refuse(planner *p, span at, const char *hint, const char *format, ...) {
    if (failed(p))
        return;
    va_list args;
    va_start(args, format);
    check(p, vfail_at(p->maker.err, ERR_QUERY, at, format, args));
    va_end(args);
    if (hint)
        failure_hint(p->maker.err, "%s", hint);
}

void *plan_alloc(planner *p, size_t size) {
    void *room = failed(p) ? NULL : arena_zalloc(p->arena, size);
    check(p, room ? OK : ERR_MEMORY);
    return room;
}

static const char *keep_bytes(planner *p, const char *bytes, size_t length) {
    const char *text = arena_strndup(p->arena, bytes, length);
    return check(p, text ? OK : ERR_MEMORY) ? text : "";
}

void *plan_copy(planner *p, const void *bytes, size_t size) {
    void *copy = plan_alloc(p, size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

const char *keep_text(planner *p, buffer *b) {
    check(p, buffer_status(b));
    const char *text = keep_bytes(p, b->data, b->length);
    buffer_free(b);
    return text;
}

const char *span_text(planner *p, span at) {
    return at.source ? keep_bytes(p, at.source + at.offset, at.length) : "";
}

int new_column(planner *p, const char *name, value_type type, lineage_list lineage) {
    int id = p->column_count;
    int names = id;
    column_facts facts = {.type = type, .lineage = lineage};
    return !failed(p) && PUSH(p, p->names, names, name) &&
                   PUSH(p, p->columns, p->column_count, facts)
               ? id
               : 0;
}

int twin_column(planner *p, int id) {
    int twin = new_column(p, p->names[id], p->columns[id].type, p->columns[id].lineage);
    p->columns[twin].is_plain = p->columns[id].is_plain;
    return twin;
}

const expr *column_expr(planner *p, int id) {
    const expr *e = expr_column(&p->maker, id, p->columns[id].type);
    return p->columns[id].is_plain ? e : expr_as_computed(e);
}

/* ---- Sets ---- */

static uint64_t word_of(id_set set, int word) {
    return word < set.words ? set.bits[word] : 0;
}

/* A copy of `set` with room for every column so far. */
static uint64_t *widen(planner *p, id_set *set) {
    int words = p->column_count / 64 + 1;
    uint64_t *bits = NEW_ARRAY(p, uint64_t, words);
    for (int i = 0; bits && i < set->words; i++)
        bits[i] = set->bits[i];
    *set = (id_set){bits ? words : 0, bits};
    return bits;
}

static void add_bit(uint64_t *bits, int id) {
    bits[id / 64] |= UINT64_C(1) << id % 64;
}

id_set set_of_list(planner *p, index_list ids) {
    id_set set = {0};
    uint64_t *bits = ids.count ? widen(p, &set) : NULL;
    for (int i = 0; bits && i < ids.count; i++)
        add_bit(bits, ids.at[i]);
    return set;
}

id_set set_with(planner *p, id_set set, int id) {
    uint64_t *bits = widen(p, &set);
    if (bits)
        add_bit(bits, id);
    return set;
}

id_set set_union(planner *p, id_set a, id_set b) {
    uint64_t *bits = set_within(b, a) ? NULL : widen(p, &a);
    for (int i = 0; bits && i < b.words; i++)
        bits[i] |= b.bits[i];
    return a;
}

id_set set_minus(planner *p, id_set a, id_set b) {
    uint64_t *bits = set_meets(a, b) ? widen(p, &a) : NULL;
    for (int i = 0; bits && i < b.words; i++)
        bits[i] &= ~b.bits[i];
    return a;
}

id_set set_common(planner *p, id_set a, id_set b) {
    return set_minus(p, a, set_minus(p, a, b));
}

static void add_columns(uint64_t *bits, const expr *e) {
    if (e->op == EXPR_COLUMN)
        add_bit(bits, e->column);
    for (int i = 0; i < e->count; i++)
        add_columns(bits, e->args[i]);
}

id_set set_read_by(planner *p, const expr *e) {
    id_set set = {0};
    uint64_t *bits = e ? widen(p, &set) : NULL;
    if (bits)
        add_columns(bits, e);
    return set;
}

index_list set_members(planner *p, id_set set) {
    index_list list = {0};
    for (int word = 0; word < set.words; word++)
        for (uint64_t bits = set.bits[word]; bits; bits &= bits - 1)
            PUSH(p, list.at, list.count, word * 64 + __builtin_ctzll(bits));
    return list;
}

bool set_has(id_set set, int id) {
    return word_of(set, id / 64) >> id % 64 & 1;
}

bool set_within(id_set part, id_set all) {
    for (int i = 0; i < part.words; i++)
        if (part.bits[i] & ~word_of(all, i))
            return false;
    return true;
}

bool set_meets(id_set a, id_set b) {
    for (int i = 0; i < a.words; i++)
        if (a.bits[i] & word_of(b, i))
            return true;
    return false;
}

/* ---- Lists ---- */

int list_find(index_list list, int id) {
    for (int i = 0; i < list.count; i++)
        if (list.at[i] == id)
            return i;
    return -1;
}

bool lists_equal(index_list a, index_list b) {
    return a.count == b.count && (!a.count || !memcmp(a.at, b.at, (size_t)a.count * sizeof *a.at));
}

index_list list_union(planner *p, index_list a, index_list b) {
    index_list all = {0};
    for (int i = 0; i < a.count; i++)
        PUSH(p, all.at, all.count, a.at[i]);
    for (int i = 0; i < b.count; i++)
        if (list_find(all, b.at[i]) < 0)
            PUSH(p, all.at, all.count, b.at[i]);
    return all;
}

void add_conjuncts(planner *p, expr_list *list, const expr *e) {
    if (!e || (e->op == EXPR_CONSTANT && !e->constant.null && e->constant.i64))
        return;
    if (e->op != EXPR_AND)
        PUSH(p, list->items, list->count, e);
    for (int i = 0; e->op == EXPR_AND && i < e->count; i++)
        add_conjuncts(p, list, e->args[i]);
}

const expr *conjunction(planner *p, expr_list list) {
    return list.count ? expr_make(&p->maker, EXPR_AND, list.items, list.count, list.items[0]->at)
                      : NULL;
}
