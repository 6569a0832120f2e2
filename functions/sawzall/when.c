/* when.c: a `when` is a loop for each quantifier, over the indices or keys of what the condition
 * indexes by it. Each loop gives whether anything matched. The statement runs after the loop of the
 * first `all`, or else inside the last. */
#include "functions/sawzall/checker.h"

enum { MAX_QUANTIFIERS = 100 };

typedef struct {
    checker *c;
    const szl_node *quantifiers;
    szl_node *condition, *statement;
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

/* Whether it can be evaluated before the loop of quantifier `k`. */
static bool is_ready(const when *w, const szl_node *x, int k) {
    while (k < w->quantifiers->count && !mentions(x, w->quantifiers->kids[k]))
        k++;
    return k == w->quantifiers->count;
}

/* A use is direct if the index is the name alone. */
static void find_uses(const when *w, const szl_node *x, int k, bool are_direct, use_list *out) {
    const szl_node *q = w->quantifiers->kids[k];
    if (!x || (are_direct && (x->kind == SYNTAX_FUNCTION || x->kind == SYNTAX_VALUED)))
        return;
    bool is_use = false;
    for (int i = 1; (x->kind == SYNTAX_INDEX || x->kind == SYNTAX_SLICE) && i < x->count; i++)
        is_use |= are_direct ? is_name(x->kids[i], q) : mentions(x->kids[i], q);
    if (is_use && is_ready(w, x->kids[0], k)) {
        use found = {x->kids[0],
                     x->count > 2 && is_name(x->kids[2], q) && !mentions(x->kids[1], q)};
        szl_went_well(w->c, APPEND(w->c->m->arena, out->at, out->count, found));
    }
    for (int i = 0; i < x->count; i++)
        find_uses(w, x->kids[i], k, are_direct, out);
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

/* A container that is undefined has no indices. */
static ir_node *find_domain(const when *w, int k, domain *d) {
    checker *c = w->c;
    ir_module *m = c->m;
    const szl_node *q = w->quantifiers->kids[k];
    use_list uses = {0};
    find_uses(w, w->condition, k, true, &uses);
    if (!uses.count)
        find_uses(w, w->condition, k, false, &uses);
    if (!uses.count)
        szl_refuse(c, q->at, "the condition indexes nothing by \"%s\" that is known before it",
                   q->text);
    *d = (domain){szl_resolve(c, q->kids[0]), .count = szl_local(c, &ir_i64), .at = q->at};
    ir_node *block = ir_assign(m, d->count, ir_int(m, 0)), *gathers = ir_block(m);
    for (int i = 0; i < uses.count; i++)
        ir_add(m, gathers, ir_try(m, take_in(c, d, uses.at[i]), ir_block(m)));
    if (!d->set && d->type->kind != SZL_INT)
        szl_refuse(c, q->at, "the condition has no map whose keys are of the type of \"%s\"",
                   q->text);
    if (!d->set)
        return ir_then(m, block, gathers);
    block = ir_then(m, block, ir_assign(m, d->set, ir_zero(m, d->set_type->ir)));
    return ir_then(m, ir_then(m, block, gathers), list_keys(c, d));
}

/* ---- The loops ---- */

static ir_node *match_from(const when *w, int k, bool runs);

static ir_node *match_condition(const when *w) {
    checker *c = w->c;
    ir_node *holds = szl_local(c, &ir_i64);
    ir_node *sets = ir_assign(c->m, holds, szl_check_as(c, w->condition, SZL(BOOL)));
    return ir_then(c->m, ir_try(c->m, sets, ir_assign(c->m, holds, ir_int(c->m, false))), holds);
}

static ir_node *match_quantifier(const when *w, int k, bool runs) {
    checker *c = w->c;
    ir_module *m = c->m;
    szl_node *q = w->quantifiers->kids[k];
    bool is_all = q->form == FORM_ALL;
    domain d;
    ir_node *loop = ir_label(m), *turn = ir_block(m);
    ir_add(m, loop, find_domain(w, k, &d));
    ir_node *matched = szl_local(c, &ir_i64), *i = szl_local(c, &ir_i64);
    ir_node *value = szl_local(c, d.type->ir);
    ir_add(m, loop, ir_assign(m, value, ir_zero(m, d.type->ir)));
    ir_add(m, turn, ir_assign(m, value, d.keys ? ir_index(m, d.keys, i, q->at) : i));
    szl_declare_set(c, (szl_part){q->text, d.type, q}, value, turn);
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
static ir_node *match_from(const when *w, int k, bool runs) {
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
    ir_node *made = match_from(&(when){c, x->kids[0], x->kids[1], x->kids[2]}, 0, true);
    szl_leave_scope(c, outer);
    return ir_then(c->m, made, ir_block(c->m));
}
