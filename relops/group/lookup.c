/* lookup.c: a window, an aggregate and the lookup in it as one operator.
 *
 * The merged rows of the two inputs become the script: a row of input 1 is added, a row that
 * leaves the window is removed, and a row of input 0 lowers its group. */
#include "core/missing_row.h"
#include "relops/group/held.h"

enum { PREFETCH_AHEAD = 16 };

typedef struct {
    grouping grouping;
    held_rows held;
} lookup_state;

/* One call's work. A script's rows are the arrivals, and then those that left. */
typedef struct {
    const batch *probes, *arrivals;
    const uint32_t *probe_ids, *arrival_ids;
    uint32_t arrival_count;
    uint64_t *packed; /* The script's rows, if the window is held here. */
    uint32_t left_count;

    uint32_t *slot, *row;
    uint8_t *action;
    uint32_t count;
    uint32_t *found; /* The probes that have a group. */
    uint32_t found_count;
    bool empties; /* Some group was left with no rows, at least for a while. */
} lookup_script;

ALWAYS_INLINE held_group *group_at(const grouping *g, uint32_t id) {
    return grouping_own(g, id);
}

ALWAYS_INLINE void append(lookup_script *ls, aggregate_action action, uint32_t id, uint32_t row) {
    ls->slot[ls->count] = id;
    ls->row[ls->count] = row;
    ls->action[ls->count++] = (uint8_t)action;
}

ALWAYS_INLINE void append_probe(lookup_script *ls, const grouping *g, uint32_t probe) {
    uint32_t id = ls->probe_ids[probe];
    if (id != NO_ROW && (group_at(g, id)->members || !g->params->keys.count)) {
        ls->found[ls->found_count++] = probe;
        append(ls, ACTION_LOWER, id, 0);
    }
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

/* [partition by the keys rows N]: an arrival pushes out its group's oldest row. */
static status script_own_rows(step *s, const merged_rows *rows, lookup_script *out) {
    const lookup_state *st = s->state;
    const grouping g = st->grouping;
    lookup_script ls = *out;
    int words = st->held.layout.words;
    int64_t size = g.params->window.size;
    for (uint32_t i = 0, probe = 0, arrival = 0; i < rows->count; i++) {
        if (!rows->port[i]) {
            append_probe(&ls, &g, probe++);
            continue;
        }
        if (arrival + PREFETCH_AHEAD < ls.arrival_count) {
            const ring *later = &group_at(&g, ls.arrival_ids[arrival + PREFETCH_AHEAD])->rows;
            __builtin_prefetch(later->items + later->first * (size_t)words);
        }
        uint32_t id = ls.arrival_ids[arrival];
        held_group *group = group_at(&g, id);
        append(&ls, ACTION_ADD, id, arrival);
        if (group->members == size) {
            uint32_t left = ls.arrival_count + ls.left_count++;
            words_copy(ls.packed + left * (size_t)words, ring_at(&group->rows, (size_t)words, 0),
                       words);
            ring_pop(&group->rows);
            append(&ls, ACTION_REMOVE, id, left);
        } else if (group->members++ == group->rows.capacity) {
            TRY(ring_grow(&group->rows, (size_t)words, (size_t)size, s->mem));
        }
        words_copy(ring_at(&group->rows, (size_t)words, group->rows.count++),
                   ls.packed + arrival++ * (size_t)words, words);
    }
    *out = ls;
    return OK;
}

/* Adds the arrivals to the shared queue, and counts the rows that will leave it by `now`. */
static status queue_arrivals(step *s, const lookup_script *ls, const uint64_t *row, int64_t now,
                             uint32_t *leaving) {
    const group_lookup_params *params = s->params;
    held_rows *h = &((lookup_state *)s->state)->held;
    int words = h->layout.words;
    for (uint32_t i = 0; i < ls->arrival_count; i++, row += words) {
        uint64_t *room = ring_push(&h->rows, held_stride(h), s->mem);
        if (!room)
            return ERR_MEMORY;
        int64_t clock = params->holds == HOLDS_RANGE ? ls->arrivals->time[i] : h->arrivals + i + 1;
        words_copy(room, row, words);
        room[words] = ls->arrival_ids[i];
        room[words + 1] = (uint64_t)time_after(clock, params->group.window.size);
    }
    *leaving = 0;
    for (uint32_t high = h->rows.count; *leaving < high;) {
        uint32_t middle = *leaving + (high - *leaving) / 2;
        if (((const int64_t *)ring_at(&h->rows, held_stride(h), middle))[words + 1] <= now)
            *leaving = middle + 1;
        else
            high = middle;
    }
    return OK;
}

/* [range T] or [rows N]: all groups' rows leave in one order. */
static void script_shared_rows(step *s, const merged_rows *rows, uint32_t leaving,
                               lookup_script *out) {
    const group_lookup_params *params = s->params;
    lookup_state *st = s->state;
    const grouping g = st->grouping;
    lookup_script ls = *out;
    ring queue = st->held.rows;
    int words = st->held.layout.words;
    size_t stride = held_stride(&st->held);
    bool by_time = params->holds == HOLDS_RANGE;
    for (uint32_t i = 0, probe = 0, arrival = 0; i < rows->count; i++) {
        int64_t now = st->held.arrivals + arrival + rows->port[i];
        if (by_time)
            now = rows->port[i] ? ls.arrivals->time[arrival] : ls.probes->time[probe];
        for (; ls.left_count < leaving; ring_pop(&queue)) {
            const uint64_t *oldest = queue.items + queue.first * stride;
            if ((int64_t)oldest[words + 1] > now)
                break;
            uint32_t left = ls.arrival_count + ls.left_count++;
            words_copy(ls.packed + left * (size_t)words, oldest, words);
            ls.empties |= !--group_at(&g, (uint32_t)oldest[words])->members;
            append(&ls, ACTION_REMOVE, (uint32_t)oldest[words], left);
        }
        if (rows->port[i]) {
            group_at(&g, ls.arrival_ids[arrival])->members++;
            append(&ls, ACTION_ADD, ls.arrival_ids[arrival], arrival);
            arrival++;
        } else {
            append_probe(&ls, &g, probe++);
        }
    }
    st->held.rows = queue;
    st->held.arrivals += ls.arrival_count;
    *out = ls;
}

static status make_room(lookup_script *ls, size_t entries, arena *scratch) {
    ls->slot = ARENA_ARRAY(scratch, uint32_t, entries + 1);
    ls->row = ARENA_ARRAY(scratch, uint32_t, entries + 1);
    ls->action = arena_alloc(scratch, entries + 1);
    ls->found = ARENA_ARRAY(scratch, uint32_t, entries + 1);
    return ls->slot && ls->row && ls->action && ls->found ? OK : ERR_MEMORY;
}

static int64_t last_time(const batch *b) {
    return b ? b->time[b->rows - 1] : TIME_START;
}

static status script_held(step *s, const merged_rows *rows, lookup_script *ls, batch *arguments) {
    const group_lookup_params *params = s->params;
    held_rows *h = &((lookup_state *)s->state)->held;
    size_t words = (size_t)h->layout.words;
    const uint64_t *arrivals = rows_pack(&h->layout, ls->arrivals ? ls->arrivals->columns : NULL,
                                         h->columns.at, 0, ls->arrival_count, s->scratch);
    if (!arrivals)
        return ERR_MEMORY;
    int64_t now = params->holds == HOLDS_RANGE ? MAX(last_time(ls->probes), last_time(ls->arrivals))
                                               : h->arrivals + ls->arrival_count;
    uint32_t leaving = ls->arrival_count;
    if (params->holds != HOLDS_OWN_ROWS)
        TRY(queue_arrivals(s, ls, arrivals, now, &leaving));
    TRY(make_room(ls, (size_t)rows->count + leaving, s->scratch));
    ls->packed = ARENA_ARRAY(s->scratch, uint64_t, ((size_t)ls->arrival_count + leaving) * words);
    if (!ls->packed)
        return ERR_MEMORY;
    memcpy(ls->packed, arrivals, ls->arrival_count * words * sizeof *arrivals);
    if (params->holds == HOLDS_OWN_ROWS)
        TRY(script_own_rows(s, rows, ls));
    else
        script_shared_rows(s, rows, leaving, ls);
    return held_arguments(h, params->grouped, ls->packed, ls->arrival_count + ls->left_count,
                          s->scratch, arguments);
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
    for (int k = 0; k < params->probes.count; k++) {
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
        TRY(make_room(&ls, rows->count, s->scratch));
        TRY(script_changes(s, rows, &ls));
    } else {
        TRY(script_held(s, rows, &ls, &arguments));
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
