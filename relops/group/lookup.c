/* lookup.c: a window, an aggregate and the lookup in it as one operator.
 *
 * The merged rows of the two inputs become the script: a row of input 1 is added, a row that
 * leaves the window is removed, and a row of input 0 lowers its group. */
#include "relops/group/lookup.h"
#include "core/missing_row.h"

status lookup_make_room(lookup_script *ls, size_t entries, arena *scratch) {
    ls->slot = ARENA_ARRAY(scratch, uint32_t, entries + 1);
    ls->row = ARENA_ARRAY(scratch, uint32_t, entries + 1);
    ls->action = arena_alloc(scratch, entries + 1);
    ls->found = ARENA_ARRAY(scratch, uint32_t, entries + 1);
    return ls->slot && ls->row && ls->action && ls->found ? OK : ERR_MEMORY;
}

/* Input 1 is the changes of a relation. With two unrelated inputs a branch on the port is a coin
 * toss, so this loop has none: a probe is a change of weight 0, and is dropped by not counting it.
 * Reading one weight too many stays within an arena's padding. */
static status script_changes(step *s, const merged_rows *rows, lookup_script *out) {
    const grouping g = ((lookup_state *)s->state)->grouping;
    lookup_script ls = *out;
    const int8_t *weights = ls.arrivals ? ls.arrivals->weight : NULL;
    int64_t least = 0;
    bool keyless = !g.params->keys.count;
    for (uint32_t i = 0, probe = 0, change = 0; i < rows->count; i++) {
        uint32_t is_change = rows->port[i];
        uint32_t id = *(is_change ? &ls.arrival_ids[change] : &ls.probe_ids[probe]);
        if (LIKELY(id != NO_ROW)) {
            int weight = (int)is_change * (weights ? weights[change] : 1);
            int64_t members = group_at(&g, id)->members += weight;
            uint32_t lowers = (!is_change) & (members > 0 || keyless);
            least = MIN(least, members);
            ls.empties |= !members;
            ls.slot[ls.count] = id;
            ls.row[ls.count] = change;
            ls.action[ls.count] =
                (uint8_t)(ACTION_LOWER * !is_change + ACTION_REMOVE * (weight < 0));
            ls.found[ls.found_count] = probe;
            ls.count += is_change | lowers;
            ls.found_count += lowers;
        }
        change += is_change;
        probe += !is_change;
    }
    *out = ls;
    return least < 0 ? fail_missing_row(s->err) : OK;
}

static status find_groups(step *s, lookup_script *ls) {
    const group_lookup_params *params = s->params;
    grouping *g = &((lookup_state *)s->state)->grouping;
    uint32_t *ids = NULL;
    if (ls->arrivals)
        TRY(keytable_add_rows(&g->groups, ls->arrivals, g->params->keys, 0, ls->arrival_count,
                              s->scratch, &ids));
    ls->arrival_ids = ids;
    if (!ls->probes)
        return OK;
    TRY(keytable_find_rows(&g->groups, ls->probes, params->probes, s->scratch, &ids));
    ls->probe_ids = ids;
    for (int k = 0; !params->null_matches && k < params->probes.count; k++) {
        const uint8_t *valid = ls->probes->columns[params->probes.at[k]].valid;
        for (uint32_t i = 0; valid && i < ls->probes->rows; i++)
            ids[i] = valid[i] ? ids[i] : NO_ROW;
    }
    return OK;
}

/* The probes that were found, with room for the results. */
static batch *start_output(step *s, batch *probes, const lookup_script *ls) {
    batch *found = ls->found_count == probes->rows
                       ? batch_retain(probes)
                       : batch_gather(probes, ls->found, ls->found_count);
    batch *out = found ? batch_extend(found, s->output.count) : NULL;
    batch_release(found);
    return out;
}

static status run_script(step *s, batch *probes, const lookup_script *ls, const batch *arguments) {
    grouping *g = &((lookup_state *)s->state)->grouping;
    script_rows rows;
    TRY(grouping_admit(g, s, arguments, 0, arguments ? arguments->rows : 0, &rows));
    aggregate_script script = {ls->count, ls->slot, ls->action, ls->row, ls->found_count};
    if (!script.lowered)
        return script.count
                   ? grouping_run(g, s, &script, &rows, grouping_slots(g), s->scratch, NULL)
                   : OK;
    batch *out = start_output(s, probes, ls);
    if (!out)
        return ERR_MEMORY;
    return step_emit_filled(s, out,
                            grouping_run(g, s, &script, &rows, grouping_slots(g), &out->arena,
                                         out->columns + s->input.count));
}

static void remove_empty_groups(grouping *g, const lookup_script *ls) {
    for (uint32_t i = 0; g->params->keys.count && i < ls->count; i++)
        if (UNLIKELY(!group_at(g, ls->slot[i])->members) && g->groups.pool.live[ls->slot[i]])
            grouping_remove(g, ls->slot[i]);
}

static status lookup_merged(step *s, const merged_rows *rows) {
    const group_lookup_params *params = s->params;
    lookup_state *st = s->state;
    const batch *arrivals = rows->inputs[1];
    lookup_script ls = {rows->inputs[0], arrivals, .arrival_count = arrivals ? arrivals->rows : 0};
    TRY(find_groups(s, &ls));
    batch arguments = {0};
    if (params->holds == HOLDS_NOTHING) {
        TRY(lookup_make_room(&ls, rows->count, s->scratch));
        TRY(script_changes(s, rows, &ls));
    } else {
        TRY(held_script(s, rows, &ls, &arguments));
    }
    TRY(run_script(s, rows->inputs[0], &ls,
                   params->holds == HOLDS_NOTHING ? arrivals : &arguments));
    if (ls.empties)
        remove_empty_groups(&st->grouping, &ls);
    return OK;
}

static status lookup_open(step *s) {
    const group_lookup_params *params = s->params;
    lookup_state *st = s->state;
    TRY(held_open(&st->held, &params->group, params->grouped, s->lasting));
    return grouping_open(&st->grouping, &params->group, params->grouped, sizeof(held_group), s->mem,
                         s->lasting);
}

static void lookup_release(void *variable) {
    lookup_state *st = variable;
    held_release(&st->held, &st->grouping);
    grouping_release(&st->grouping);
}

static void lookup_persist(step *s, void *variable, archive *a) {
    (void)s;
    lookup_state *st = variable;
    held_persist(&st->held, &st->grouping, a);
}

const operator_class group_lookup_class = {
    .name = "AggregateLookup",
    .wrapper = WRAP_R2R,
    .state = {sizeof(lookup_state), lookup_open, lookup_release, lookup_persist},
    .merged = lookup_merged,
};
