/* flow.c: adding an operation to a flow; projections and filters. */
#include "planner/lower/flow.h"

#include <inttypes.h>

#include "planner/fingerprint.h"
#include "relops/rowwise.h"

schema types_of(planner *p, index_list ids) {
    value_type *types = NEW_ARRAY(p, value_type, ids.count);
    for (int i = 0; types && i < ids.count; i++)
        types[i] = p->columns[ids.at[i]].type;
    return (schema){types ? ids.count : 0, types};
}

index_list list_append(planner *p, index_list a, index_list b) {
    index_list all = {0};
    for (int i = 0; i < a.count + b.count; i++)
        PUSH(p, all.at, all.count, i < a.count ? a.at[i] : b.at[i - a.count]);
    return all;
}

column_list positions(planner *p, index_list of, index_list in) {
    int *at = NEW_ARRAY(p, int, of.count);
    for (int i = 0; at && i < of.count; i++)
        at[i] = list_find(in, of.at[i]);
    return (column_list){at ? of.count : 0, at};
}

order_params order_by_position(planner *p, ordering order, index_list in) {
    sort_key *keys = NEW_ARRAY(p, sort_key, order.count);
    for (int i = 0; keys && i < order.count; i++) {
        keys[i] = order.keys[i];
        keys[i].column = list_find(in, keys[i].column);
    }
    return (order_params){keys, order.count};
}

typedef struct {
    planner *planner;
    index_list ids;
    const project_params *through; /* If set, a position stands for this item of it. */
} placing;

static const expr *place_part(void *context, const expr *part) {
    const placing *in = context;
    if (part->op != EXPR_COLUMN)
        return part;
    int position = list_find(in->ids, part->column);
    return in->through ? in->through->items[position]
                       : expr_column(&in->planner->maker, position, part->type);
}

const expr *by_position(planner *p, const expr *e, index_list ids) {
    return failed(p) ? NULL : expr_substitute(&p->maker, e, place_part, &(placing){p, ids, NULL});
}

flow flow_then(planner *p, flow in, const flow *second, stage function, index_list ids) {
    uint64_t computes = fingerprint_columns(p, p->lowering, ids);
    computes = fingerprint_columns(p, computes, in.ids);
    computes = fingerprint_columns(p, computes, second ? second->ids : (index_list){0});
    function.state_key = arena_printf(p->arena, "$%s.%016" PRIx64, function.class->name, computes);
    check(p, function.state_key ? OK : ERR_MEMORY);
    function.only_adds = in.append_only || in.snapshots;
    function.starts_empty = in.starts_empty;
    operation op = {function, {in.op, second ? second->op : NULL}, types_of(p, ids), NULL};
    in.op = KEEP(p, op);
    in.ids = ids;
    return in;
}

bool flow_leaves_in_order(const planner *p, flow in, id_set keys) {
    return in.append_only ||
           (p->options->incremental && in.in_order && set_within(in.order_keys, keys));
}

/* ---- Projections ---- */

static bool only_picks(const project_params *params) {
    for (int i = 0; i < params->count; i++)
        if (params->items[i]->op != EXPR_COLUMN)
            return false;
    return true;
}

static stage project_stage(planner *p, project_params params, const char *detail) {
    buffer key = {.mem = p->arena->mem};
    int *fields = NEW_ARRAY(p, int, params.count);
    stage function = {&project_class, KEEP(p, params), .detail = detail, .effect = EFFECT_MAP,
                      .fields = {params.count, fields}};
    for (int i = 0; !failed(p) && i < params.count; i++) {
        const expr *e = params.items[i];
        fields[i] = e->op == EXPR_COLUMN ? e->column : -1;
        function.costly |= expr_is_costly(e);
        expr_print(e, NULL, &key);
        buffer_printf(&key, " %s, ", type_name(e->type));
    }
    function.share_key = keep_text(p, &key);
    return function;
}

static const expr *source_of(planner *p, int id, definition_list definitions, buffer *detail) {
    const expr *e = expand(p, column_expr(p, id), definitions);
    if (e)
        expr_print(e, p->names, detail);
    return e;
}

/* Two projections in a row are made one, unless that could compute something twice. */
flow flow_project(planner *p, flow in, index_list ids, definition_list definitions) {
    if (failed(p) || lists_equal(ids, in.ids))
        return in;
    project_params params = {ids.count, NEW_ARRAY(p, const expr *, ids.count)};
    buffer detail = {.mem = p->arena->mem};
    for (int i = 0; params.items && i < ids.count; i++) {
        buffer_puts(&detail, i ? ", " : "");
        params.items[i] = source_of(p, ids.at[i], definitions, &detail);
    }
    const char *text = keep_text(p, &detail);
    if (!params.items || failed(p))
        return in;
    placing from = {p, in.ids, NULL};
    const stage *before = &in.op->function;
    if (before->class == &project_class && (only_picks(&params) || only_picks(before->params))) {
        from.through = before->params;
        text = only_picks(before->params) ? text : before->detail;
        in.op = in.op->inputs[0];
    }
    for (int i = 0; i < ids.count; i++)
        params.items[i] = expr_substitute(&p->maker, params.items[i], place_part, &from);
    return flow_then(p, in, NULL, project_stage(p, params, text), ids);
}

flow flow_narrow(planner *p, flow in, id_set needed) {
    index_list kept = {0};
    for (int i = 0; i < in.ids.count; i++)
        if (set_has(needed, in.ids.at[i]))
            PUSH(p, kept.at, kept.count, in.ids.at[i]);
    return flow_project(p, in, kept, (definition_list){0});
}

const operation *operation_needed(const operation *op) {
    if (op->function.class != &project_class)
        return op;
    const operation *input = op->inputs[0];
    field_set from = op->function.fields;
    bool same = from.count == (input->reads ? input->reads->read.count : input->types.count);
    for (int i = 0; same && i < from.count; i++)
        same = from.fields[i] == i;
    return same ? operation_needed(input) : op;
}

/* ---- Filters ---- */

flow flow_filter(planner *p, flow in, const expr *condition) {
    if (!condition)
        return in;
    words w = words_for(p, in.ids);
    say_expr(&w, condition);
    stage function = stage_of(&w, &filter_class, by_position(p, condition, in.ids));
    column_list fields = positions(p, set_members(p, set_read_by(p, condition)), in.ids);
    function.effect = EFFECT_FILTER;
    function.fields = (field_set){fields.count, fields.at};
    function.costly = expr_is_costly(condition);
    return flow_then(p, in, NULL, function, in.ids);
}

flow flow_net(planner *p, flow in) {
    if (in.append_only)
        return in;
    stage function = plain_stage(&net_class);
    function.wrap = WRAP_INSTANTS;
    in.append_only = true;
    return flow_then(p, in, NULL, function, in.ids);
}
