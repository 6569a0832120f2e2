/* lookup.c: an aggregate and the lookup in it as one operator.
 *
 * The merged rows of the two inputs are the script itself: a row of input 1 is added or removed,
 * and a row of input 0 lowers its group. */
#include "core/missing_row.h"
#include "relops/group/grouping.h"

typedef struct {
    uint32_t *slot, *row;
    uint8_t *action;
    uint32_t count;
    uint32_t *found; /* The probes that have a group. */
    uint32_t found_count;
} lookup_script;

static int64_t *members_of(const grouping *g, uint32_t id) {
    return grouping_own(g, id);
}

static status find_probes(step *s, const batch *probes, uint32_t **ids) {
    const group_lookup_params *params = s->params;
    const grouping *g = s->state;
    TRY(keytable_find_rows(&g->groups, probes, params->probes, s->scratch, ids));
    for (int k = 0; k < params->probes.count; k++) {
        const uint8_t *valid = probes->columns[params->probes.at[k]].valid;
        for (uint32_t i = 0; valid && i < probes->rows; i++)
            (*ids)[i] = valid[i] ? (*ids)[i] : NO_ROW;
    }
    return OK;
}

static status write_script(step *s, const merged_rows *rows, uint32_t *const *ids,
                           lookup_script *out) {
    const grouping *g = s->state;
    lookup_script script = {.slot = ARENA_ARRAY(s->scratch, uint32_t, rows->count),
                            .row = ARENA_ARRAY(s->scratch, uint32_t, rows->count),
                            .action = arena_alloc(s->scratch, rows->count),
                            .found = ARENA_ARRAY(s->scratch, uint32_t, rows->count)};
    if (!script.slot || !script.row || !script.action || !script.found)
        return ERR_MEMORY;
    bool always_there = !g->params->keys.count;
    for (uint32_t i = 0, probe = 0, change = 0; i < rows->count; i++) {
        uint32_t at = script.count;
        if (rows->port[i]) {
            int weight = batch_weight(rows->inputs[1], change);
            script.slot[at] = ids[1][change];
            script.action[at] = weight > 0 ? ACTION_ADD : ACTION_REMOVE;
            script.row[script.count++] = change++;
            if ((*members_of(g, script.slot[at]) += weight) < 0)
                return fail_missing_row(s->err);
        } else if (ids[0][probe++] != NO_ROW &&
                   (always_there || *members_of(g, ids[0][probe - 1]))) {
            script.slot[at] = ids[0][probe - 1];
            script.action[at] = ACTION_LOWER;
            script.row[script.count++] = 0;
            script.found[script.found_count++] = probe - 1;
        }
    }
    *out = script;
    return OK;
}

/* The probes that were found, with room for the results. */
static batch *start_output(step *s, batch *probes, const lookup_script *script) {
    batch *found = script->found_count == probes->rows
                       ? batch_retain(probes)
                       : batch_gather(probes, script->found, script->found_count);
    batch *out = found ? batch_extend(found, s->output.count) : NULL;
    batch_release(found);
    return out;
}

static status run_script(step *s, const merged_rows *rows, const lookup_script *script) {
    grouping *g = s->state;
    const batch *changes = rows->inputs[1];
    script_rows admitted;
    TRY(grouping_admit(g, s, changes, 0, changes ? changes->rows : 0, &admitted));
    aggregate_script whole = {script->count, script->slot, script->action, script->row,
                              script->found_count};
    if (!whole.lowered)
        return whole.count
                   ? grouping_run(g, s, &whole, &admitted, grouping_slots(g), s->scratch, NULL)
                   : OK;
    batch *out = start_output(s, rows->inputs[0], script);
    if (!out)
        return ERR_MEMORY;
    status result = grouping_run(g, s, &whole, &admitted, grouping_slots(g), &out->arena,
                                 out->columns + s->input.count);
    return step_emit_filled(s, out, result);
}

static status lookup_merged(step *s, const merged_rows *rows) {
    grouping *g = s->state;
    const batch *changes = rows->inputs[1];
    uint32_t *ids[2] = {NULL, NULL};
    if (changes)
        TRY(keytable_add_rows(&g->groups, changes, g->params->keys, 0, changes->rows, s->scratch,
                              &ids[1]));
    if (rows->inputs[0])
        TRY(find_probes(s, rows->inputs[0], &ids[0]));
    lookup_script script;
    TRY(write_script(s, rows, ids, &script));
    TRY(run_script(s, rows, &script));
    for (uint32_t i = 0; changes && changes->weight && g->params->keys.count && i < changes->rows;
         i++)
        if (!*members_of(g, ids[1][i]) && g->groups.pool.live[ids[1][i]])
            grouping_remove(g, ids[1][i]);
    return OK;
}

static status lookup_open(step *s) {
    const group_lookup_params *params = s->params;
    return grouping_open(s->state, &params->group, params->grouped, sizeof(int64_t), s->mem,
                         s->lasting);
}

static void lookup_release(void *variable) {
    grouping_release(variable);
}

static void persist_members(void *context, uint32_t id, archive *a) {
    archive_i64(a, members_of(context, id));
}

static void lookup_persist(step *s, void *variable, archive *a) {
    (void)s;
    grouping_persist(variable, a, persist_members, variable);
}

const operator_class group_lookup_class = {
    .name = "AggregateLookup",
    .wrapper = WRAP_R2R,
    .state = {sizeof(grouping), lookup_open, lookup_release, lookup_persist},
    .merged = lookup_merged,
};
