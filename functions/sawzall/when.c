/* when.c: a `when` is a loop for each quantifier, over the indices or keys of what the condition
 * indexes by it. Each loop gives whether anything matched. The statement runs after the loop of the
 * first `all`, or else inside the last. */
#include "functions/sawzall/checker.h"

enum { MAX_QUANTIFIERS = 100 };

typedef struct {
    checker *c;
    const szl_node *quantifiers;
    szl_node *condition, *statement;
    bool is_bound[MAX_QUANTIFIERS]; /* Its loop is around the code that is being built. */
} when;

/* ---- What a quantifier ranges over ---- */

typedef struct {
    szl_node *container;
    bool includes_end; /* It is the upper bound of a slice. */
} use;

typedef struct {
    use *at;
    int count;
} use_list;

static bool is_name(const szl_node *x, const szl_node *quantifier) {
    return x->kind == SYNTAX_NAME && !strcmp(x->text, quantifier->text);
}

static bool mentions(const szl_node *x, const szl_node *quantifier) {
    bool does = x && is_name(x, quantifier);
    for (int i = 0; x && !does && i < x->count; i++)
        does = mentions(x->kids[i], quantifier);
    return does;
}

static bool awaits(const when *w, const szl_node *x, int k) {
    return !w->is_bound[k] && mentions(x, w->quantifiers->kids[k]);
}

static bool is_ready(const when *w, const szl_node *x) {
    for (int k = 0; k < w->quantifiers->count; k++)
        if (awaits(w, x, k))
            return false;
    return true;
}

/* The uses of a quantifier that count are the first of these kinds that it has. */
typedef enum {
    USE_DIRECT,   /* The index is the name alone. */
    USE_INDIRECT, /* The index mentions it. */
    USE_UNREADY   /* The container mentions later quantifiers. */
} use_kind;

static void find_uses(const when *w, const szl_node *x, int k, use_kind kind, use_list *out) {
    const szl_node *q = w->quantifiers->kids[k];
    if (!x || (kind == USE_DIRECT && (x->kind == SYNTAX_FUNCTION || x->kind == SYNTAX_VALUED)))
        return;
    bool is_use = false;
    for (int i = 1; (x->kind == SYNTAX_INDEX || x->kind == SYNTAX_SLICE) && i < x->count; i++)
        is_use |= kind == USE_DIRECT ? is_name(x->kids[i], q) : mentions(x->kids[i], q);
    if (is_use && (kind == USE_UNREADY ? !mentions(x->kids[0], q) : is_ready(w, x->kids[0]))) {
        use found = {x->kids[0],
                     x->count > 2 && is_name(x->kids[2], q) && !mentions(x->kids[1], q)};
        szl_went_well(w->c, APPEND(w->c->m->arena, out->at, out->count, found));
    }
    for (int i = 0; i < x->count; i++)
        find_uses(w, x->kids[i], k, kind, out);
}

static use_list uses_of(const when *w, int k, use_kind last) {
    use_list uses = {0};
    for (use_kind kind = USE_DIRECT; !uses.count && kind <= last; kind++)
        find_uses(w, w->condition, k, kind, &uses);
    return uses;
}

/* The values are 0 up to `count`; or if any container is a map, the elements of `keys`. */
typedef struct {
    const szl_type *type, *set_type;
    ir_node *count, *set, *keys;
    span at;
} domain;

static ir_node *count_up(checker *c, ir_node *counter, ir_node *count, ir_node *body, span at) {
    ir_module *m = c->m;
    ir_node *steps = ir_assign(m, counter, ir_binary(m, IR_ADD, counter, ir_int(m, 1)));
    return ir_then(m, ir_assign(m, counter, ir_int(m, 0)),
                   ir_while(m, ir_binary(m, IR_LESS, counter, count), ir_then(m, body, steps), at));
}

static ir_node *take_in(checker *c, domain *d, use u) {
    ir_module *m = c->m;
    typed x = szl_check_value(c, u.container, NULL);
    bool is_map = x.type->kind == SZL_MAP;
    if (!szl_types_equal(is_map ? x.type->key : SZL(INT), d->type))
        return ir_block(m);
    if (is_map) {
        d->set_type = d->set ? d->set_type : szl_map_type(c, d->type, SZL(BOOL));
        d->set = d->set ? d->set : szl_local(c, d->set_type->ir);
        return SZL_RUN(c, szl_add_keys, d->set_type, SZL(VOID), d->at, x.node,
                       ir_address(m, d->set))
            .node;
    }
    ir_node *block = ir_block(m), *length = szl_length(c, x, u.container->at).node;
    length = szl_hold(c, block, ir_binary(m, IR_ADD, length, ir_int(m, u.includes_end)));
    ir_add(
        m, block,
        ir_if(m, ir_binary(m, IR_GREATER, length, d->count), ir_assign(m, d->count, length), NULL));
    return block;
}

static ir_node *list_keys(checker *c, domain *d) {
    ir_module *m = c->m;
    const szl_type *keys = szl_array_type(c, d->type);
    ir_node *block = ir_block(m);
    if (d->type->kind == SZL_INT) {
        ir_node *i = szl_local(c, &ir_i64);
        ir_node *adds = ir_assign(m, ir_lookup(m, d->set, i, d->at), ir_int(m, true));
        ir_add(m, block, count_up(c, i, d->count, adds, d->at));
    }
    d->keys = szl_hold(c, block, SZL_RUN(c, szl_keys, keys, keys, d->at, d->set).node);
    ir_add(m, block, ir_assign(m, d->count, ir_length(m, d->keys)));
    return block;
}

/* Declares the quantifier, which `turn` sets to the `i`th of its values. */
static void bind_quantifier(when *w, int k, const domain *d, ir_node *i, ir_node *before,
                            ir_node *turn) {
    checker *c = w->c;
    ir_module *m = c->m;
    szl_node *q = w->quantifiers->kids[k];
    ir_node *value = szl_local(c, d->type->ir);
    ir_add(m, before, ir_assign(m, value, ir_zero(m, d->type->ir)));
    ir_add(m, turn, ir_assign(m, value, d->keys ? ir_index(m, d->keys, i, q->at) : i));
    szl_declare_set(c, (szl_part){q->text, d->type, q}, value, turn);
    w->is_bound[k] = true;
}

static ir_node *find_domain(when *w, int k, domain *d);

/* A container that is undefined has no indices. One that depends on later quantifiers, as a[i] does
 * for j in `j: each int; i: each int; a[i][j]`, is taken in for all of their values. */
static ir_node *gather(when *w, domain *d, use u) {
    checker *c = w->c;
    ir_module *m = c->m;
    if (is_ready(w, u.container) || !szl_is_well(c))
        return ir_try(m, take_in(c, d, u), ir_block(m));
    int k = 0;
    while (k < w->quantifiers->count &&
           !(awaits(w, u.container, k) && uses_of(w, k, USE_INDIRECT).count))
        k++;
    if (k == w->quantifiers->count)
        return szl_refuse(c, u.container->at, "this depends on a quantifier that has no range")
            .node;
    domain later;
    ir_node *block = ir_block(m), *turn = ir_block(m), *i = szl_local(c, &ir_i64);
    ir_add(m, block, find_domain(w, k, &later));
    scope outer = szl_enter_scope(c);
    bind_quantifier(w, k, &later, i, block, turn);
    ir_add(m, turn, gather(w, d, u));
    w->is_bound[k] = false;
    szl_leave_scope(c, outer);
    return ir_then(m, block, count_up(c, i, later.count, turn, later.at));
}

static ir_node *find_domain(when *w, int k, domain *d) {
    checker *c = w->c;
    ir_module *m = c->m;
    const szl_node *q = w->quantifiers->kids[k];
    use_list uses = uses_of(w, k, USE_UNREADY);
    if (!uses.count)
        szl_refuse(c, q->at, "the condition indexes nothing by \"%s\"", q->text);
    *d = (domain){szl_resolve(c, q->kids[0]), .count = szl_local(c, &ir_i64), .at = q->at};
    ir_node *block = ir_assign(m, d->count, ir_int(m, 0)), *gathers = ir_block(m);
    for (int i = 0; i < uses.count; i++)
        ir_add(m, gathers, gather(w, d, uses.at[i]));
    if (!d->set && d->type->kind != SZL_INT)
        szl_refuse(c, q->at, "the condition has no map whose keys are of the type of \"%s\"",
                   q->text);
    if (!d->set)
        return ir_then(m, block, gathers);
    block = ir_then(m, block, ir_assign(m, d->set, ir_zero(m, d->set_type->ir)));
    return ir_then(m, ir_then(m, block, gathers), list_keys(c, d));
}

/* ---- The loops ---- */

static ir_node *match_from(when *w, int k, bool runs);

static ir_node *match_condition(const when *w) {
    checker *c = w->c;
    ir_node *holds = szl_local(c, &ir_i64);
    ir_node *sets = ir_assign(c->m, holds, szl_check_as(c, w->condition, SZL(BOOL)));
    return ir_then(c->m, ir_try(c->m, sets, ir_assign(c->m, holds, ir_int(c->m, false))), holds);
}

static ir_node *match_quantifier(when *w, int k, bool runs) {
    checker *c = w->c;
    ir_module *m = c->m;
    szl_node *q = w->quantifiers->kids[k];
    bool is_all = q->form == FORM_ALL;
    domain d;
    ir_node *loop = ir_label(m), *turn = ir_block(m);
    ir_add(m, loop, find_domain(w, k, &d));
    ir_node *matched = szl_local(c, &ir_i64), *i = szl_local(c, &ir_i64);
    bind_quantifier(w, k, &d, i, loop, turn);
    ir_node *inner = match_from(w, k + 1, runs && !is_all);
    ir_node *settles = ir_assign(m, matched, ir_int(m, !is_all));
    if (q->form != FORM_EACH)
        settles = ir_then(m, settles, ir_exit(m, loop));
    ir_add(m, turn, ir_if(m, is_all ? ir_not(m, inner) : inner, settles, NULL));
    ir_add(m, loop, ir_assign(m, matched, ir_int(m, is_all)));
    ir_add(m, loop, count_up(c, i, d.count, turn, q->at));
    return ir_then(m, loop, matched);
}

/* Whether the quantifiers from `k` on match. If it `runs`, the statement is within. */
static ir_node *match_from(when *w, int k, bool runs) {
    checker *c = w->c;
    ir_module *m = c->m;
    bool is_last = k == w->quantifiers->count;
    ir_node *matches = is_last ? match_condition(w) : match_quantifier(w, k, runs);
    if (!runs || (!is_last && w->quantifiers->kids[k]->form != FORM_ALL))
        return matches;
    ir_node *then = ir_then(m, szl_check_inner(c, w->statement), ir_int(m, true));
    return ir_then(m, ir_block(m), ir_choose(m, matches, then, ir_int(m, false)));
}

ir_node *szl_check_when(checker *c, szl_node *x) {
    if (x->kids[0]->count > MAX_QUANTIFIERS)
        return szl_refuse(c, x->at, "this passes the limit of 100 quantifiers").node;
    scope outer = szl_enter_scope(c);
    ir_node *made =
        match_from(&(when){c, x->kids[0], x->kids[1], .statement = x->kids[2]}, 0, true);
    szl_leave_scope(c, outer);
    return ir_then(c->m, made, ir_block(c->m));
}
