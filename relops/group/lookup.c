/* lookup.c: a window, an aggregate and the lookup in it as one operator.
 *
 * The merged rows of the two inputs become the script: a row of input 1 is added, a row that
 * leaves the window is removed, and a row of input 0 lowers its group. */
#include "relops/group/lookup.h"
#include "core/rows/missing_row.h"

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

/* Adds to `*kept` the rows of `b` that are at the time of a pause. */
static status keep_open_rows(step *s, batch *b, batch **kept) {
    uint32_t first = batch_rows_through(b, s->progress.frontier - 1);
    if (!s->progress.paused || first == b->rows)
        return OK;
    batch *parts[2] = {*kept, batch_slice(b, first, b->rows - first)};
    int skipped = !*kept;
    *kept = parts[1] ? batch_concat(s->mem, parts + skipped, 2 - skipped) : NULL;
    batch_release(parts[0]);
    batch_release(parts[1]);
    return *kept ? OK : ERR_MEMORY;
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
    status result = grouping_run(g, s, &script, &rows, grouping_slots(g), &out->arena,
                                 out->columns + s->input.count);
    if (result == OK)
        result = keep_open_rows(s, out, &((lookup_state *)s->state)->open.answers);
    return step_emit_filled(s, out, result);
}

static void remove_empty_groups(grouping *g, const lookup_script *ls) {
    for (uint32_t i = 0; g->params->keys.count && i < ls->count; i++)
        if (UNLIKELY(!group_at(g, ls->slot[i])->members) && g->groups.pool.live[ls->slot[i]])
            grouping_remove(g, ls->slot[i]);
}

static status answer(step *s, const merged_rows *rows) {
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
    return ls.probes ? keep_open_rows(s, rows->inputs[0], &st->open.probes) : OK;
}

/* ---- A second step of an instant ---- */

static void forget(open_instant *open) {
    batch_release(open->probes);
    batch_release(open->answers);
    *open = (open_instant){0};
}

static status retract(step *s, batch *answers) {
    batch *out = batch_slice(answers, 0, answers->rows);
    int8_t *weight = out ? arena_alloc(&out->arena, out->rows) : NULL;
    for (uint32_t i = 0; weight && i < out->rows; i++)
        weight[i] = (int8_t)-batch_weight(answers, i);
    if (weight)
        out->weight = weight;
    return step_emit_filled(s, out, weight ? OK : ERR_MEMORY);
}

static status answer_one_side(step *s, batch *rows, int side) {
    uint8_t *port = arena_alloc(s->scratch, rows->rows);
    if (!port)
        return ERR_MEMORY;
    merged_rows only = {.port = memset(port, side, rows->rows), .count = rows->rows};
    only.inputs[side] = rows;
    return answer(s, &only);
}

/* Once input 1 has nothing more for this step of the open instant. `time` is the latest reached. */
static status settle_open_instant(step *s, int64_t time) {
    lookup_state *st = s->state;
    open_instant old = st->open;
    if (!old.probes || (!old.stale && time <= old.probes->time[0]))
        return OK;
    st->open = (open_instant){0};
    status result = old.stale && old.answers ? retract(s, old.answers) : OK;
    if (result == OK && old.stale)
        result = answer_one_side(s, old.probes, 0);
    forget(&old);
    return result;
}

static int64_t last_time(const merged_rows *rows) {
    const batch *last = rows->inputs[rows->port[rows->count - 1]];
    return last->time[last->rows - 1];
}

static status lookup_merged(step *s, const merged_rows *rows) {
    open_instant *open = &((lookup_state *)s->state)->open;
    batch *arrivals = rows->inputs[1];
    uint32_t late =
        open->probes && arrivals ? batch_rows_through(arrivals, open->probes->time[0]) : 0;
    if (!late) {
        TRY(settle_open_instant(s, last_time(rows)));
        return answer(s, rows);
    }
    open->stale = true;
    batch *parts[2] = {batch_slice(arrivals, 0, late),
                       batch_slice(arrivals, late, arrivals->rows - late)};
    merged_rows rest = {{rows->inputs[0], late < arrivals->rows ? parts[1] : NULL},
                        .port = rows->port + late,
                        .count = rows->count - late};
    status result = parts[0] && parts[1] ? answer_one_side(s, parts[0], 1) : ERR_MEMORY;
    if (result == OK && rest.count)
        result = lookup_merged(s, &rest);
    batch_release(parts[0]);
    batch_release(parts[1]);
    return result;
}

/* ---- The operator ---- */

/* Input 1 may give rows of a second step that only the next pause, or a later row, completes. */
static status lookup_close(step *s, int64_t time) {
    const batch *probes = ((lookup_state *)s->state)->open.probes;
    return probes && time >= probes->time[0] ? settle_open_instant(s, time) : OK;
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
    forget(&st->open);
    held_release(&st->held, &st->grouping);
    grouping_release(&st->grouping);
}

static void persist_open_rows(step *s, batch **rows, schema types, archive *a) {
    bool any = *rows;
    archive_bool(a, &any);
    if (any)
        archive_batch(a, rows, types, s->mem);
    if (*rows)
        archive_check(a, (*rows)->rows ? OK : ERR_DATA);
}

static void lookup_persist(step *s, void *variable, archive *a) {
    lookup_state *st = variable;
    held_persist(&st->held, &st->grouping, a);
    archive_bool(a, &st->open.stale);
    persist_open_rows(s, &st->open.probes, s->input, a);
    persist_open_rows(s, &st->open.answers, s->output, a);
}

const operator_class group_lookup_class = {
    .name = "AggregateLookup",
    .wrapper = WRAP_R2R,
    .state = {sizeof(lookup_state), lookup_open, lookup_release, lookup_persist},
    .merged = lookup_merged,
    .close = lookup_close,
};
