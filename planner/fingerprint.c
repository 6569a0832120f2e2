#include "planner/fingerprint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "planner/row_pattern.h"
#include "relops/scalar/function.h"

static uint64_t mix_text(uint64_t seed, const char *text) {
    return XXH64(text, strlen(text), seed);
}

static uint64_t mix(uint64_t seed, uint64_t word) {
    uint64_t bytes = htole64(word);
    return XXH64(&bytes, sizeof bytes, seed);
}

uint64_t fingerprint_columns(const planner *p, uint64_t seed, index_list ids) {
    seed = mix(seed, (uint64_t)ids.count);
    for (int i = 0; i < ids.count; i++)
        seed = mix(seed, p->columns[ids.at[i]].fingerprint);
    return seed;
}

static uint64_t of_expr(const planner *p, const expr *e) {
    if (e->op == EXPR_COLUMN)
        return p->columns[e->column].fingerprint;
    uint64_t print = mix_text(e->op, type_name(e->type));
    const value *x = &e->constant;
    if (e->op == EXPR_CONSTANT && !x->null)
        print = type_is_text(e->type) ? XXH64(text_data(&x->text), x->text.length, print)
                                      : mix(print, (uint64_t)x->i64);
    if (e->op == EXPR_CALL)
        print = mix_text(print, e->function->name);
    for (int i = 0; i < e->count; i++)
        print = mix(print, of_expr(p, e->args[i]));
    return print;
}

/* A sum, so that the terms may come in any order, and be spread over several nodes. */
static uint64_t of_condition(const planner *p, const expr *e) {
    if (e && e->op == EXPR_AND)
        return of_condition(p, e->args[0]) + of_condition(p, e->args[1]);
    return e ? mix(NODE_FILTER, of_expr(p, e)) : 0;
}

static uint64_t of_call(const planner *p, uint64_t rows, const call_node *call) {
    value parameter = {TYPE_REAL, .f64 = call->parameter};
    const char *name = call->def ? call->def->name : call->builtin ? call->builtin->name : "";
    uint64_t print = fingerprint_columns(p, mix_text(rows, name), call->args);
    const int64_t facts[] = {call->function, call->distinct, parameter.i64,
                             call->unit,     call->from,     call->to};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        print = mix(print, (uint64_t)facts[i]);
    for (int i = 0; i < call->order_count; i++)
        print = mix(print, (uint64_t)call->order[i].descending << 1 | call->order[i].nulls_first);
    if (call->separator.length)
        print = XXH64(text_data(&call->separator), call->separator.length, print);
    return mix(print, call->filter < 0 ? 0 : p->columns[call->filter].fingerprint);
}

static uint64_t of_source_column(const plan_input *in, uint64_t seed, int c) {
    return mix_text(mix_text(seed, scan_output_name(in, c)),
                    c < in->info->column_count ? type_name(scan_output_type(in, c)) : "json");
}

static uint64_t of_source(const plan_input *in) {
    uint64_t print = mix(mix_text(in->timing, in->info->name), (uint64_t)in->scale.per_second);
    return in->timing == TIMING_COLUMN ? mix_text(print, in->info->columns[in->found.column].name)
                                       : print;
}

uint64_t fingerprint_input(const plan_input *in) {
    uint64_t print = of_source(in);
    for (int i = 0; i < in->read.count; i++)
        print = of_source_column(in, print, in->read.at[i]);
    return print;
}

/* The scans of one input are counted, or the sides of a self-join would look alike. */
static uint64_t of_scan(const planner *p, const node *n) {
    uint64_t earlier = 0;
    for (int id = 0; n->outputs.count && id < n->outputs.at[0]; id++)
        earlier += p->columns[id].starts_scan_of == n->input;
    if (n->outputs.count)
        p->columns[n->outputs.at[0]].starts_scan_of = n->input;
    return mix(of_source(n->input), earlier);
}

/* A column keeps the fingerprint that it got before any rewrite. */
static void name_column(const planner *p, int id, uint64_t print) {
    if (!p->columns[id].fingerprint)
        p->columns[id].fingerprint = print;
}

static uint64_t of_pattern(const planner *p, uint64_t print, const node *n) {
    const row_pattern *r = n->match;
    const match_pattern *pattern = &r->pattern;
    for (int i = 0; i < pattern->position_count; i++) {
        print = mix(print, (uint64_t)pattern->positions[i].variable << 32);
        for (int j = 0; j < pattern->positions[i].count; j++)
            print = mix(print, pattern->positions[i].choices[j]);
    }
    print = mix(mix(print, pattern->skip * 2 + pattern->all_rows), (uint64_t)pattern->within);
    for (int i = 0; i < n->outputs.count; i++)
        name_column(p, n->outputs.at[i], mix(print, (uint64_t)i));
    for (int i = 0; i < r->arguments.count; i++)
        name_column(p, r->arguments.items[i].id, of_expr(p, r->arguments.items[i].e));
    for (int i = 0; i < r->recalled.count; i++)
        name_column(p, r->recalled.items[i].id, of_call(p, print, &r->recalled.items[i]));
    for (const pattern_variable *v = r->variables; v < r->variables + r->variable_count; v++)
        print = mix(mix(mix_text(print, v->name), of_condition(p, v->condition)),
                    v->test < 0 ? 0 : p->columns[v->test].fingerprint);
    return mix(print, (uint64_t)pattern->skip_variable);
}

/* The parameters that decide which rows a node has, beside its inputs, keys and order. */
static uint64_t with_parameters(const planner *p, uint64_t print, const node *n) {
    switch (n->kind) {
    case NODE_WINDOW:
        return mix(
            mix(mix(print, n->window.kind),
                (uint64_t)(n->window.months ? -n->window.months : n->window.size)),
            (uint64_t)(n->window.every.step ? cadence_key(&n->window.every) : n->window.slide));
    case NODE_RANK:
        return mix(mix(mix(print, n->bound.function), (uint64_t)n->bound.after),
                   (uint64_t)n->bound.through);
    case NODE_FRAMES: return mix(print, n->sorted);
    case NODE_ASOF:
        print = mix(mix(print, n->asof.kind.direction), (uint64_t)n->asof.delay);
        return mix(mix(print, n->asof.kind.strict), n->asof.kind.outer);
    case NODE_JOIN: return mix(print, n->join.kind);
    case NODE_UNNEST:
        for (int i = 0; i < n->outputs.count; i++)
            print = fingerprint_columns(p, mix(print, n->lists[i].kind), n->lists[i].args);
        return print;
    case NODE_RECOGNIZE: return of_pattern(p, print, n);
    case NODE_STREAM: return fingerprint_columns(p, mix(print, n->stream), n->outputs);
    default: return print;
    }
}

static uint64_t of_rows(const planner *p, const node *n) {
    uint64_t left = n->left ? n->left->fingerprint : 0;
    uint64_t right = (n->right ? n->right->fingerprint : 0) + of_condition(p, n->condition);
    if (n->kind == NODE_SCAN)
        return of_scan(p, n);
    bool is_inner = n->kind == NODE_JOIN && n->join.kind == MATCH_INNER && !n->join.fused;
    if (is_inner || node_is_rowwise(n) || n->kind == NODE_STAMP)
        return left + right;
    uint64_t print = fingerprint_columns(p, mix(mix(n->kind, left), right), n->keys);
    for (int i = 0; i < n->order.count; i++) {
        sort_key key = n->order.keys[i];
        print = mix(mix(print, p->columns[key.column].fingerprint),
                    (uint64_t)key.descending << 1 | key.nulls_first);
    }
    return with_parameters(p, print, n);
}

static uint64_t of_output(const planner *p, const node *n, uint64_t rows, int i) {
    if (n->kind == NODE_SCAN)
        return of_source_column(n->input, rows, i);
    if (n->kind == NODE_UNION)
        return fingerprint_columns(p, rows,
                                   (index_list){2, (int[]){n->sides[0].at[i], n->sides[1].at[i]}});
    return mix(rows + (n->kind == NODE_UNNEST ? (uint64_t)i : 0), n->kind);
}

uint64_t fingerprint_node(planner *p, const node *n) {
    uint64_t rows = of_rows(p, n);
    for (int i = 0; i < n->outputs.count; i++)
        name_column(p, n->outputs.at[i], of_output(p, n, rows, i));
    for (int i = 0; i < n->calls.count; i++)
        name_column(p, n->calls.items[i].id, of_call(p, rows, &n->calls.items[i]));
    for (int i = 0; n->kind == NODE_MAP && i < n->definitions.count; i++)
        name_column(p, n->definitions.items[i].id, of_expr(p, n->definitions.items[i].e));
    return rows;
}
