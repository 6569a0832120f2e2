/* lookup.c: an aggregate and the lookup in it as one operator.
 *
 * The merged rows of the two inputs become the script: a change of input 1 adds a row or removes
 * one, and a row of input 0 lowers its group. */
#include "core/rows/missing_row.h"
#include "relops/group/grouping.h"

/* The probes of an instant that a pause has left open, and what they gave. If their groups change
 * within that instant, they must be answered again. */
typedef struct {
    batch *probes, *answers; /* NULL for none. */
    bool stale;
} open_instant;

typedef struct {
    grouping grouping; /* A group's own bytes count its rows. */
    open_instant open;
} lookup_state;

typedef struct {
    aggregate_script script;
    uint32_t *found; /* The probes that have a group: one for each lowering. */
} lookup_script;

static int64_t *members_of(const grouping *g, uint32_t id) {
    return grouping_own(g, id);
}

/* Gives each row its group and its weight, by its number in `rows->order`. A probe weighs 0. */
static status find_groups(step *s, const merged_rows *rows, uint32_t *ids, int8_t *weights) {
    const group_lookup_params *params = s->params;
    keytable *groups = &((lookup_state *)s->state)->grouping.groups;
    const batch *probes = rows->inputs[0];
    const batch *changes = rows->inputs[1];
    uint32_t *found;
    memset(weights, 0, rows->count);
    if (changes) {
        TRY(keytable_add_rows(groups, changes, params->group.keys, 0, changes->rows, s->scratch,
                              &found));
        memcpy(ids, found, changes->rows * sizeof *ids);
        ids += changes->rows;
        if (changes->weight)
            memcpy(weights, changes->weight, changes->rows);
        else
            memset(weights, 1, changes->rows);
    }
    if (!probes)
        return OK;
    TRY(keytable_find_rows(groups, probes, params->probes, s->scratch, &found));
    memcpy(ids, found, probes->rows * sizeof *ids);
    for (int k = 0; !params->null_matches && k < params->probes.count; k++) {
        const uint8_t *valid = probes->columns[params->probes.at[k]].valid;
        for (uint32_t i = 0; valid && i < probes->rows; i++)
            ids[i] = valid[i] ? ids[i] : NO_ROW;
    }
    return OK;
}

/* Which input is next is a coin toss, so this loop does not branch on it: every row is written as
 * an entry and as a probe, and is dropped by not counting it. */
static status write_script(step *s, const merged_rows *rows, lookup_script *out) {
    static const uint8_t actions[] = {ACTION_REMOVE, ACTION_LOWER, ACTION_ADD};
    const grouping *g = &((lookup_state *)s->state)->grouping;
    const size_t room = rows->count + 1;
    uint32_t *ids = ARENA_ARRAY(s->scratch, uint32_t, 4 * room);
    int8_t *weights = arena_alloc(s->scratch, 2 * room);
    if (!ids || !weights)
        return ERR_MEMORY;
    TRY(find_groups(s, rows, ids, weights));
    uint32_t *slot = ids + room, *row = slot + room, *found = row + room;
    uint8_t *action = (uint8_t *)weights + room;
    char *const members = (char *)members_of(g, 0);
    const size_t stride = grouping_slots(g).stride;
    const int64_t too_few = g->params->keys.count ? 0 : -1;
    const uint32_t first_probe = merged_count(rows, 1);
    size_t count = 0, lowered = 0;
    int64_t signs = 0;
    for (const uint32_t *next = rows->order, *end = next + rows->count; next < end; next++) {
        uint32_t at = *next, id = ids[at];
        if (UNLIKELY(id == NO_ROW))
            continue;
        int64_t weight = (int64_t)weights[at];
        int64_t rows_in_it = *(int64_t *)(members + id * stride) += weight;
        bool lowers = (weight == 0) & (rows_in_it > too_few);
        signs |= rows_in_it;
        slot[count] = id;
        row[count] = at & -(uint32_t)(weight & 1);
        action[count] = actions[weight + 1];
        found[lowered] = at - first_probe;
        count += (weight & 1) | lowers;
        lowered += lowers;
    }
    *out = (lookup_script){{(uint32_t)count, slot, action, row, (uint32_t)lowered}, found};
    return signs < 0 ? fail_missing_row(s->err) : OK;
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
    batch *found = ls->script.lowered == probes->rows
                       ? batch_retain(probes)
                       : batch_gather(probes, ls->found, ls->script.lowered);
    batch *out = found ? batch_extend(found, s->output.count) : NULL;
    batch_release(found);
    return out;
}

static status run_script(step *s, const merged_rows *rows, const lookup_script *ls) {
    lookup_state *st = s->state;
    grouping *g = &st->grouping;
    script_rows changes;
    TRY(grouping_admit(g, s, rows->inputs[1], 0, merged_count(rows, 1), &changes));
    if (!ls->script.lowered)
        return ls->script.count
                   ? grouping_run(g, s, &ls->script, &changes, grouping_slots(g), s->scratch, NULL)
                   : OK;
    batch *out = start_output(s, rows->inputs[0], ls);
    if (!out)
        return ERR_MEMORY;
    status result = grouping_run(g, s, &ls->script, &changes, grouping_slots(g), &out->arena,
                                 out->columns + s->input.count);
    if (result == OK)
        result = keep_open_rows(s, out, &st->open.answers);
    return step_emit_filled(s, out, result);
}

static bool retire_if_empty(void *groups, uint32_t id) {
    return !*members_of(groups, id) && grouping_retire(groups, id);
}

static status answer(step *s, const merged_rows *rows) {
    lookup_state *st = s->state;
    if (keytable_sweep_is_due(&st->grouping.groups))
        keytable_sweep(&st->grouping.groups, retire_if_empty, &st->grouping);
    lookup_script ls;
    TRY(write_script(s, rows, &ls));
    TRY(run_script(s, rows, &ls));
    return rows->inputs[0] ? keep_open_rows(s, rows->inputs[0], &st->open.probes) : OK;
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

/* For the rows of `order` (all of them, if it is NULL), numbered less `skipped`. */
static status answer_part(step *s, merged_rows part, const uint32_t *order, uint32_t skipped) {
    part.count = merged_count(&part, 0) + merged_count(&part, 1);
    uint32_t *numbers = ARENA_ARRAY(s->scratch, uint32_t, part.count);
    for (uint32_t i = 0; numbers && i < part.count; i++)
        numbers[i] = order ? order[i] - skipped : i;
    part.order = numbers;
    return numbers ? answer(s, &part) : ERR_MEMORY;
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
        result = answer_part(s, (merged_rows){.inputs[0] = old.probes}, NULL, 0);
    forget(&old);
    return result;
}

static status lookup_merged(step *s, const merged_rows *rows) {
    open_instant *open = &((lookup_state *)s->state)->open;
    batch *arrivals = rows->inputs[1];
    uint32_t late =
        open->probes && arrivals ? batch_rows_through(arrivals, open->probes->time[0]) : 0;
    if (!late) {
        TRY(settle_open_instant(s, merged_last_time(rows)));
        return answer(s, rows);
    }
    open->stale = true;
    batch *parts[2] = {batch_slice(arrivals, 0, late),
                       batch_slice(arrivals, late, arrivals->rows - late)};
    merged_rows rest = {.inputs = {rows->inputs[0], late < arrivals->rows ? parts[1] : NULL}};
    status result = parts[0] && parts[1]
                        ? answer_part(s, (merged_rows){.inputs[1] = parts[0]}, NULL, 0)
                        : ERR_MEMORY;
    if (result == OK && late < rows->count)
        result = settle_open_instant(s, merged_last_time(rows));
    if (result == OK && late < rows->count)
        result = answer_part(s, rest, rows->order + late, late);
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
    return grouping_open(&st->grouping, &params->group, params->grouped, sizeof(int64_t), s->mem,
                         s->lasting);
}

static void lookup_release(void *variable) {
    lookup_state *st = variable;
    forget(&st->open);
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

static void persist_members(void *groups, uint32_t id, archive *a) {
    archive_i64(a, members_of(groups, id));
}

static void lookup_persist(step *s, void *variable, archive *a) {
    lookup_state *st = variable;
    keytable_sweep(&st->grouping.groups, retire_if_empty, &st->grouping);
    grouping_persist(&st->grouping, a, persist_members, &st->grouping);
    archive_bool(a, &st->open.stale);
    persist_open_rows(s, &st->open.probes, s->input, a);
    persist_open_rows(s, &st->open.answers, s->output, a);
}

const operator_class group_lookup_class = {
    .name = "AggregateLookup",
    .wrapper = WRAP_R2R,
    .state = {sizeof(lookup_state), lookup_open, lookup_release, lookup_persist, .version = 1},
    .merged = lookup_merged,
    .close = lookup_close,
};
