/* held.c: a range or rows window inside a lookup's aggregate.
 *
 * It keeps a row as its group's number and its arguments, so a row that leaves is not hashed again,
 * and no batch of changes is ever made. The arguments are numbers, which own nothing. */
#include "relops/group/lookup.h"

enum { PREFETCH_AHEAD = 16 };

static size_t held_stride(const held_rows *h) {
    return (size_t)h->layout.words + 2;
}

static bool is_read(const group_params *params, int column) {
    for (const group_call *call = params->calls; call < params->calls + params->call_count;
         call++) {
        for (int i = 0; i < call->args.count; i++)
            if (call->args.at[i] == column)
                return true;
        if (call->filter == column)
            return true;
    }
    return false;
}

status held_open(held_rows *h, const group_params *params, schema input, arena *lasting) {
    int *columns = NULL;
    for (int c = 0; c < input.count; c++)
        if (is_read(params, c))
            TRY(APPEND(lasting, columns, h->columns.count, c));
    h->columns.at = columns;
    return layout_of_columns(&h->layout, input, h->columns, lasting);
}

void held_release(held_rows *h, const grouping *g) {
    ring_free(&h->rows);
    for (uint32_t id = 0; id < g->groups.pool.used; id++)
        if (g->groups.pool.live[id])
            ring_free(&((held_group *)grouping_own(g, id))->rows);
}

/* ---- Scripts ---- */

static status held_arguments(const held_rows *h, schema input, const uint64_t *rows, uint32_t count,
                             arena *scratch, batch *out) {
    vector *unpacked = ARENA_ARRAY(scratch, vector, h->columns.count);
    out->rows = count;
    out->columns = ARENA_ARRAY(scratch, vector, input.count);
    if (!unpacked || !out->columns)
        return ERR_MEMORY;
    TRY(rows_unpack(&h->layout, rows, (size_t)h->layout.words, count, scratch, unpacked));
    for (int i = 0; i < h->columns.count; i++)
        out->columns[h->columns.at[i]] = unpacked[i];
    return OK;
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

static int64_t last_time(const batch *b) {
    return b ? b->time[b->rows - 1] : TIME_START;
}

status held_script(step *s, const merged_rows *rows, lookup_script *ls, batch *arguments) {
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
    TRY(lookup_make_room(ls, (size_t)rows->count + leaving, s->scratch));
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

/* ---- Saving ---- */

typedef struct {
    held_rows *held;
    grouping *grouping;
} held_persister;

/* `shared` rows are followed by their group and their time. */
static void persist_rows(const held_persister *p, ring *rows, bool shared, archive *a) {
    const row_layout *l = &p->held->layout;
    keytable *groups = &p->grouping->groups;
    size_t stride = shared ? held_stride(p->held) : (size_t)l->words;
    int64_t count = rows->count;
    archive_i64(a, &count);
    for (int64_t i = 0; i < count && a->status == OK; i++) {
        uint64_t *row = a->loading ? ring_push(rows, stride, groups->pool.mem)
                                   : ring_at(rows, stride, (size_t)i);
        if (!row) {
            archive_check(a, ERR_MEMORY);
            return;
        }
        row_persist(l, row, a);
        if (!shared)
            continue;
        uint32_t id = a->loading ? 0 : (uint32_t)row[l->words];
        keytable_persist_key(groups, &id, a);
        row[l->words] = id;
        archive_i64(a, (int64_t *)&row[l->words + 1]);
    }
}

static void persist_group(void *context, uint32_t id, archive *a) {
    const held_persister *p = context;
    held_group *group = grouping_own(p->grouping, id);
    archive_i64(a, &group->members);
    persist_rows(p, &group->rows, false, a);
}

void held_persist(held_rows *h, grouping *g, archive *a) {
    held_persister persister = {h, g};
    grouping_persist(g, a, persist_group, &persister);
    archive_i64(a, &h->arrivals);
    persist_rows(&persister, &h->rows, true, a);
}
