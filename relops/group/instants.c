/* instants.c: `group by` over snapshots. Each instant is aggregated by itself, and nothing is kept.
 */
#include "relops/group/grouping.h"

static bool is_alone(const batch *item, uint32_t row) {
    return (!row || item->time[row - 1] != item->time[row]) &
           (row + 1 == item->rows || item->time[row + 1] != item->time[row]);
}

/* Numbers the groups in the order of their first rows, which it lists. A row that is alone in its
 * instant is a group, and need not be looked up. */
static status number_groups(grouping *g, step *s, batch *item, uint32_t *slot, uint32_t *firsts,
                            uint32_t *count) {
    uint32_t shared = 0;
    for (uint32_t i = 0; i < item->rows; i++) {
        slot[i] = i;
        firsts[shared] = i;
        shared += !is_alone(item, i);
    }
    batch *rows = batch_gather(item, firsts, shared);
    TRY(batch_release_with(s->scratch, rows));
    uint32_t *ids, *first_of = ARENA_ARRAY(s->scratch, uint32_t, shared);
    TRY(first_of ? keytable_add_rows(&g->groups, rows, g->params->keys, 0, shared, s->scratch, &ids)
                 : ERR_MEMORY);
    for (uint32_t i = shared; i--;)
        first_of[ids[i]] = firsts[i];
    for (uint32_t i = 0; i < shared; i++)
        slot[firsts[i]] = first_of[ids[i]];
    for (uint32_t i = *count = 0; i < item->rows; i++) {
        uint32_t first = slot[i];
        firsts[*count] = i;
        slot[i] = *count;
        slot[i] = slot[first];
        *count += first == i;
    }
    return OK;
}

static status fill_results(grouping *g, step *s, const batch *item, const uint32_t *slot,
                           batch *out) {
    slot_array states = {arena_zalloc(s->scratch, out->rows * g->set.size), g->set.size};
    uint32_t *all = ARENA_ARRAY(s->scratch, uint32_t, out->rows);
    script_rows rows;
    TRY(states.states && all ? grouping_admit(g, s, item, 0, item->rows, &rows) : ERR_MEMORY);
    for (uint32_t i = 0; i < out->rows; i++)
        all[i] = i;
    aggregate_script script = {.count = item->rows, .slot = slot};
    status result = grouping_run(g, s, &script, &rows, states, s->scratch, NULL);
    if (result == OK)
        result = grouping_lower(g, s, all, out->rows, states, &out->arena,
                                out->columns + g->params->keys.count - 1);
    for (uint32_t i = 0; g->set.owns_memory && i < out->rows; i++)
        aggregate_set_release(&g->set, states.states + i * states.stride);
    return result;
}

static status aggregate_instants(grouping *g, step *s, batch *item) {
    uint32_t *slot = ARENA_ARRAY(s->scratch, uint32_t, item->rows);
    uint32_t *firsts = ARENA_ARRAY(s->scratch, uint32_t, item->rows + 1);
    uint32_t count;
    TRY(slot && firsts ? number_groups(g, s, item, slot, firsts, &count) : ERR_MEMORY);
    const column_list keys = g->params->keys;
    batch *only_keys = batch_derive(item, keys.count - 1);
    TRY(batch_release_with(s->scratch, only_keys));
    for (int k = 0; k < keys.count - 1; k++)
        only_keys->columns[k] = item->columns[keys.at[k]];
    batch *groups = batch_gather(only_keys, firsts, count);
    TRY(batch_release_with(s->scratch, groups));
    batch *out = batch_extend(groups, s->output.count);
    return step_emit_filled(s, out, out ? fill_results(g, s, item, slot, out) : ERR_MEMORY);
}

/* The time is made a last column, and a last key. */
static status instants_fire(step *s, batch *item, int port) {
    (void)port;
    group_params params = *(const group_params *)s->params;
    batch *timed = batch_extend(item, s->input.count + 1);
    TRY(batch_release_with(s->scratch, timed));
    value_type *types = ARENA_ARRAY(s->scratch, value_type, s->input.count + 1);
    int *keys = ARENA_ARRAY(s->scratch, int, params.keys.count + 1);
    if (!types || !keys)
        return ERR_MEMORY;
    for (int c = 0; c <= s->input.count; c++)
        types[c] = c < s->input.count ? s->input.types[c] : TYPE_INT;
    for (int k = 0; k <= params.keys.count; k++)
        keys[k] = k < params.keys.count ? params.keys.at[k] : s->input.count;
    params.keys = (column_list){params.keys.count + 1, keys};
    timed->columns[s->input.count] = (vector){TYPE_INT, .i64 = item->time};
    grouping g = {0};
    status result =
        grouping_open(&g, &params, (schema){s->input.count + 1, types}, 0, s->mem, s->scratch);
    if (result == OK)
        result = aggregate_instants(&g, s, timed);
    grouping_release(&g);
    return result;
}

const operator_class instants_class = {
    .name = "AggregateInstants", .wrapper = WRAP_R2R, .fire = instants_fire};
