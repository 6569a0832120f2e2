/* resolve.c: from the syntax of a type to the type. One that is being declared is made first, and
 * filled in afterwards, so that it can hold itself. A tuple within it that has it as a field, as in
 * `type T = {array of {T, int}}`, cannot be laid out before it is, and *waits*, still open. */
#include "functions/sawzall/checker.h"

enum { MAX_TUPLE_DEPTH = 30, MAX_TUPLE_SIZE = 10000 };

typedef struct waiting_tuple {
    szl_type *type;
    span at;
} waiting_tuple;

static const szl_type *scalar_named(const char *name) {
    for (int kind = SZL_BOOL; kind <= SZL_BYTES; kind++)
        if (!strcmp(szl_scalars[kind].name, name))
            return &szl_scalars[kind];
    return NULL;
}

bool szl_names_type(const checker *c, const szl_node *x) {
    if (x->kind != SYNTAX_NAME)
        return (x->kind >= SYNTAX_ARRAY_TYPE && x->kind <= SYNTAX_TABLE_TYPE) ||
               x->kind == SYNTAX_COMPOSITE;
    const symbol *s = szl_find(c, x->text);
    return s ? s->is_type : scalar_named(x->text) != NULL;
}

/* ---- Making types ---- */

/* NULL after an error. */
static szl_type *open_type(checker *c, szl_kind kind) {
    ir_module *m = c->m;
    const ir_type *ir = kind == SZL_ARRAY   ? ir_array_of(m, NULL)
                        : kind == SZL_MAP   ? ir_map_of(m, NULL, NULL)
                        : kind == SZL_TUPLE ? ir_record_type(m)
                        : kind == SZL_TABLE ? &ir_pointer
                                            : &szl_closure;
    return szl_keep(c, &(szl_type){kind, ir, .is_open = true}, sizeof(szl_type));
}

static bool must_wait(const szl_type *t) {
    for (int i = 0; t->kind == SZL_TUPLE && i < t->count; i++)
        if (t->parts[i].type->is_open && t->parts[i].type->kind == SZL_TUPLE)
            return true;
    return false;
}

/* A tuple with no fields has one word, as every value has at least. */
static void lay_out_tuple(checker *c, szl_type *t, span at) {
    if (must_wait(t))
        szl_refuse(c, at, "a tuple can hold itself only within an array, a map or a function");
    for (const szl_part *p = t->parts; p < t->parts + t->count && szl_is_well(c); p++) {
        t->depth = MAX(t->depth, p->type->depth + 1);
        t->size += p->type->size + 1;
        if (t->depth > MAX_TUPLE_DEPTH || t->size > MAX_TUPLE_SIZE)
            szl_refuse(c, at, "this tuple passes the limit of 30 levels, or of 10,000 fields");
        for (const szl_part *earlier = t->parts; p->name && earlier < p; earlier++)
            if (earlier->name && !strcmp(earlier->name, p->name))
                szl_refuse(c, p->declaration->at, "there are two fields named \"%s\"", p->name);
        ir_add_part(c->m, (ir_type *)t->ir, p->type->ir);
    }
    if (!t->count)
        ir_add_part(c->m, (ir_type *)t->ir, &ir_i64);
}

static const szl_type *close_type(checker *c, szl_type *t, span at) {
    if (t->kind == SZL_TUPLE)
        lay_out_tuple(c, t, at);
    if (szl_is_well(c) && t->kind <= SZL_MAP) {
        ((ir_type *)t->ir)->element = t->element->ir;
        ((ir_type *)t->ir)->key = t->key ? t->key->ir : NULL;
    }
    t->is_open = false;
    return szl_is_well(c) ? t : SZL(VOID);
}

const szl_type *szl_map_type(checker *c, const szl_type *key, const szl_type *element) {
    szl_type *t = open_type(c, key ? SZL_MAP : SZL_ARRAY);
    if (!t)
        return SZL(VOID);
    t->key = key;
    t->element = element;
    return close_type(c, t, (span){0});
}

const szl_type *szl_array_type(checker *c, const szl_type *element) {
    return szl_map_type(c, NULL, element);
}

const szl_type *szl_tuple_type(checker *c, szl_part *parts, int count, span at) {
    szl_type *t = open_type(c, SZL_TUPLE);
    if (!t)
        return SZL(VOID);
    t->parts = parts;
    t->count = count;
    return close_type(c, t, at);
}

/* ---- From syntax ---- */

szl_part szl_resolve_part(checker *c, szl_node *x) {
    if (x->kind == SYNTAX_PAIR && x->kids[0]->kind == SYNTAX_NAME)
        return (szl_part){x->kids[0]->text, szl_resolve(c, x->kids[1]), x};
    return x->kind == SYNTAX_PART ? (szl_part){x->text, szl_resolve(c, x->kids[0]), x}
                                  : (szl_part){NULL, szl_resolve(c, x), x};
}

static void resolve_parts(checker *c, const szl_node *list, szl_type *t) {
    t->parts = szl_allocate(c, (size_t)list->count, sizeof *t->parts);
    for (; t->parts && t->count < list->count; t->count++)
        t->parts[t->count] = szl_resolve_part(c, list->kids[t->count]);
}

static const szl_type *fill(checker *c, szl_node *x, szl_type *t) {
    if (t->kind >= SZL_TUPLE)
        resolve_parts(c, t->kind == SZL_TUPLE ? x : x->kids[t->kind == SZL_TABLE], t);
    if (t->kind == SZL_MAP)
        t->key = szl_resolve_part(c, x->kids[0]).type;
    if (t->kind == SZL_TABLE) {
        szl_fill_table_type(c, x, t);
    } else if (t->kind != SZL_TUPLE) {
        szl_node *last = x->kids[x->count - 1];
        t->element = last ? szl_resolve_part(c, last).type : SZL(VOID);
    }
    if (t->name || !c->function->is_declaring_type || !must_wait(t))
        return close_type(c, t, x->at);
    waiting_tuple later = {t, x->at};
    szl_went_well(c, APPEND(c->m->arena, c->waiting, c->waiting_count, later));
    return t;
}

static szl_kind kind_of(const szl_node *x) {
    switch (x->kind) {
    case SYNTAX_ARRAY_TYPE: return SZL_ARRAY;
    case SYNTAX_MAP_TYPE: return SZL_MAP;
    case SYNTAX_FUNCTION_TYPE: return SZL_FUNCTION;
    case SYNTAX_TABLE_TYPE: return SZL_TABLE;
    default: return SZL_TUPLE;
    }
}

const szl_type *szl_resolve(checker *c, szl_node *x) {
    const symbol *s = x->kind == SYNTAX_NAME ? szl_find(c, x->text) : NULL;
    if (!szl_names_type(c, x))
        return x->kind == SYNTAX_NAME && !s && !szl_is_intrinsic(x->text)
                   ? szl_refuse_unknown(c, x).type
                   : szl_refuse(c, x->at, "expected a type").type;
    if (x->kind == SYNTAX_NAME)
        return s ? s->type : scalar_named(x->text);
    szl_type *t = open_type(c, kind_of(x));
    return t ? fill(c, x, t) : SZL(VOID);
}

/* The tuples that wait are in the order of their ends, so each comes after its fields. */
static const szl_type *fill_named(checker *c, szl_node *x, szl_type *t) {
    int first = c->waiting_count;
    c->function->is_declaring_type = true;
    const szl_type *filled = fill(c, x, t);
    c->function->is_declaring_type = false;
    for (int i = first; i < c->waiting_count; i++)
        close_type(c, c->waiting[i].type, c->waiting[i].at);
    c->waiting_count = first;
    return filled;
}

void szl_declare_type(checker *c, szl_node *declaration) {
    szl_node *x = declaration->kids[0];
    bool may_hold_itself = x->kind != SYNTAX_NAME && x->kind != SYNTAX_TABLE_TYPE;
    szl_type *t = may_hold_itself ? open_type(c, kind_of(x)) : NULL;
    symbol *s = szl_declare(c, declaration->text, t ? t : szl_resolve(c, x), declaration);
    if (!s)
        return;
    s->is_type = true;
    if (t) {
        t->name = declaration->text;
        s->type = fill_named(c, x, t);
    }
}
