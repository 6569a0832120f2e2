/* grouping_sets.c: `rollup`, `cube` and `grouping sets`.
 *
 *     select a, b, sum(v) from s group by rollup (a, b)
 *
 * is the union of one `group by` for each of the sets 0, 1 and 2. That has the set's number, and a
 * copy of each key, which is NULL in the sets that lack it. After it, a key's name means its copy.
 */
#include <strings.h>

#include "planner/bind/binder.h"

enum { MOST_KEYS = 64, MOST_SETS = 256 };

static bool calls(const ast_expr *e, const char *name) {
    return e->kind == AST_CALL && !strcasecmp(e->name, name);
}

bool makes_sets(planner *p, const ast_expr *e) {
    return calls(e, "grouping sets") || ((calls(e, "rollup") || calls(e, "cube")) &&
                                         !def_scalar_find(p->options->defs, e->name));
}

static void add_set(planner *p, key_sets *sets, uint64_t keys, span at) {
    if (sets->count == MOST_SETS)
        refuse(p, at, NULL, "GROUP BY makes more than %d sets", MOST_SETS);
    else
        PUSH(p, sets->items, sets->count, keys);
}

/* One key, or several in parentheses. */
static uint64_t keys_of(select_state *s, const ast_expr *e, key_binder bind) {
    planner *p = s->place.planner;
    uint64_t keys = 0;
    for (int i = 0; e->kind == AST_ROW && i < e->count; i++)
        keys |= keys_of(s, e->args[i], bind);
    if (e->kind == AST_ROW)
        return keys;
    set_key key = {.plain = bind.call(s, bind.context, e)};
    int known = 0;
    while (known < s->set_key_count && key.plain.e &&
           !expr_equal(s->set_keys[known].plain.e, key.plain.e))
        known++;
    if (known == MOST_KEYS)
        refuse(p, e->at, NULL, "grouping sets may have %d keys", MOST_KEYS);
    if (known == s->set_key_count && !failed(p))
        PUSH(p, s->set_keys, s->set_key_count, key);
    return failed(p) ? 0 : UINT64_C(1) << known;
}

/* Each of `a` united with each of `b`. */
static key_sets product(planner *p, key_sets a, key_sets b, span at) {
    key_sets all = {0};
    for (int i = 0; i < a.count * b.count && !failed(p); i++)
        add_set(p, &all, a.items[i / b.count] | b.items[i % b.count], at);
    return all;
}

static key_sets sets_of(select_state *s, const ast_expr *e, key_binder bind) {
    planner *p = s->place.planner;
    key_sets sets = {0};
    uint64_t so_far = 0; /* The keys of a rollup. */
    if (!calls(e, "grouping sets"))
        add_set(p, &sets, makes_sets(p, e) ? 0 : keys_of(s, e, bind), e->at);
    for (int i = 0; makes_sets(p, e) && i < e->count && !failed(p); i++) {
        const ast_expr *part = e->args[i];
        if (calls(e, "rollup")) {
            so_far |= keys_of(s, part, bind);
            add_set(p, &sets, so_far, e->at);
        } else if (calls(e, "cube")) {
            sets = product(p, sets, (key_sets){(uint64_t[]){0, keys_of(s, part, bind)}, 2}, e->at);
        } else {
            key_sets more = sets_of(s, part, bind);
            for (int k = 0; k < more.count; k++)
                add_set(p, &sets, more.items[k], e->at);
        }
    }
    return sets;
}

static const expr *set_lacks(select_state *s, int key, span at) {
    planner *p = s->place.planner;
    expr_list args = {0};
    PUSH(p, args.items, args.count, column_expr(p, s->set_number));
    for (int i = 0; i < s->sets.count; i++)
        if (!(s->sets.items[i] >> key & 1))
            PUSH(p, args.items, args.count, expr_integer(&p->maker, i));
    return failed(p) ? NULL : expr_make(&p->maker, EXPR_IN, args.items, args.count, at);
}

void bind_grouping_sets(select_state *s, ast_exprs terms, key_binder bind) {
    planner *p = s->place.planner;
    span at = terms.items[0]->at;
    add_set(p, &s->sets, 0, at);
    for (int i = 0; i < terms.count && !failed(p); i++)
        s->sets = product(p, s->sets, sets_of(s, terms.items[i], bind), at);
    s->set_number = new_column(p, "set", TYPE_INT, (lineage_list){0});
    PUSH(p, s->keys.at, s->keys.count, s->set_number);
    for (set_key *key = s->set_keys; key < s->set_keys + s->set_key_count && !failed(p); key++) {
        key->source = materialise(s, key->plain, at);
        key->id = new_column(p, p->names[key->source], key->plain.e->type, key->plain.lineage);
        PUSH(p, s->keys.at, s->keys.count, key->id);
    }
}

/* `*columns` gets new ones, for the select's keys and then its aggregates. */
static const node *group_by_set(select_state *s, const node *input, int set, index_list *columns) {
    planner *p = s->place.planner;
    definition_list made = {0};
    index_list keys = {0};
    define_column(p, &made, "set", (term){.e = expr_integer(&p->maker, set)});
    for (int i = 0; i < s->set_key_count; i++) {
        term x = column_term(p, s->set_keys[i].source);
        if (s->sets.items[set] >> i & 1)
            PUSH(p, keys.at, keys.count, s->set_keys[i].source);
        else
            x.e = expr_null(&p->maker, p->columns[s->set_keys[i].id].type);
        define_column(p, &made, p->names[s->set_keys[i].id], x);
    }
    for (int i = 0; i < made.count; i++)
        PUSH(p, columns->at, columns->count, made.items[i].id);
    call_list calls = {0};
    for (int i = 0; i < s->aggregates.count; i++) {
        call_node call = s->aggregates.items[i];
        call.id = twin_column(p, call.id);
        PUSH(p, calls.items, calls.count, call);
        PUSH(p, columns->at, columns->count, call.id);
    }
    return node_map(p, node_group(p, input, keys, calls), made);
}

/* By halves, so that many sets make no deep tree. */
static const node *unite_sets(select_state *s, const node *input, int first, int count,
                              index_list *columns) {
    planner *p = s->place.planner;
    if (count == 1)
        return group_by_set(s, input, first, columns);
    node shape = {.kind = NODE_UNION};
    const node *left = unite_sets(s, input, first, count / 2, &shape.sides[0]);
    const node *right = unite_sets(s, input, first + count / 2, count - count / 2, &shape.sides[1]);
    for (int i = 0; i < shape.sides[0].count; i++) {
        int id = twin_column(p, shape.sides[0].at[i]);
        PUSH(p, shape.outputs.at, shape.outputs.count, id);
    }
    *columns = shape.outputs;
    return node_over(p, &shape, left, right);
}

const node *apply_grouping_sets(select_state *s, const node *input) {
    planner *p = s->place.planner;
    index_list columns = {0};
    const node *all = unite_sets(s, input, 0, s->sets.count, &columns);
    definition_list named = {0};
    for (int i = 0; i < columns.count && !failed(p); i++) {
        int id = i < s->keys.count ? s->keys.at[i] : s->aggregates.items[i - s->keys.count].id;
        PUSH(p, named.items, named.count, ((definition){id, column_expr(p, columns.at[i])}));
    }
    return node_map(p, all, named);
}

term as_set_key(select_state *s, term x) {
    planner *p = s->place.planner;
    for (int i = 0; x.e && s->phase != BEFORE_GROUPING && i < s->set_key_count; i++)
        if (s->set_keys[i].id && expr_equal(s->set_keys[i].plain.e, x.e))
            return column_term(p, s->set_keys[i].id);
    return x;
}

term bind_grouping(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    expr_maker *m = &p->maker;
    const expr *bits = expr_integer(m, 0);
    for (int i = 0; i < MAX(e->count, 1) && !failed(p); i++) {
        const expr *x = i < e->count ? bind_expr(s, e->args[i]).e : NULL;
        int key = 0;
        while (key < s->set_key_count &&
               !(x && x->op == EXPR_COLUMN && x->column == s->set_keys[key].id))
            key++;
        if (key == s->set_key_count)
            refuse(p, e->at, NULL, "%s takes keys of a rollup, a cube or grouping sets", e->name);
        else
            bits = expr_binary(m, EXPR_ADD, expr_binary(m, EXPR_MULTIPLY, bits, expr_integer(m, 2)),
                               expr_cast(m, set_lacks(s, key, e->at), TYPE_INT));
    }
    return (term){.e = bits};
}
