#include "planner/bind/as_json.h"

/* The rows of a changing table must cancel, however they are written. */
void add_json_twins(planner *p, node *scan) {
    const source_info *info = scan->input->info;
    if (p->options->use != USE_JSON || info->changing)
        return;
    for (int c = 0; c < info->column_count && !failed(p); c++) {
        int twin = new_column(p, info->columns[c].name, TYPE_TEXT, (lineage_list){0});
        p->columns[twin].is_json_twin = true;
        if (carries_only_json(info->columns[c].carries))
            p->columns[scan->outputs.at[c]].json_twin = twin;
        PUSH(p, scan->outputs.at, scan->outputs.count, twin);
    }
}

static bool needs_twin(const column_facts *key) {
    unsigned kinds = lineage_carries(key->lineage);
    return kinds & CARRIES_STRINGS && (kinds & CARRIES_BARE || !type_is_text(key->type));
}

const node *group_with_twins(planner *p, const node *input, index_list keys, call_list calls) {
    for (int i = 0; i < keys.count && !failed(p); i++) {
        int key = keys.at[i], twin = p->columns[key].json_twin;
        if (!twin || !set_has(input->columns, twin) || !needs_twin(&p->columns[key]))
            continue;
        call_node least = {twin_column(p, twin), aggregate_find("min"), .filter = -1};
        PUSH(p, least.args.at, least.args.count, twin);
        PUSH(p, calls.items, calls.count, least);
        p->columns[least.id].is_json_twin = true;
        p->columns[key].json_twin = least.id;
    }
    return node_group(p, input, keys, calls);
}

relation give_json_twins(planner *p, relation r) {
    if (failed(p) || p->options->use != USE_JSON)
        return r;
    relation given = {.node = r.node->left, .names = r.names, .order = r.node->order};
    for (int i = 0; i < r.columns.count; i++) {
        int twin = p->columns[r.columns.at[i]].json_twin;
        int id = twin && set_has(given.node->columns, twin) ? twin : r.columns.at[i];
        PUSH(p, given.columns.at, given.columns.count, id);
    }
    return relation_to_stream(p, given, r.node->stream);
}
