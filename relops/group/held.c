#include "relops/group/held.h"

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

status held_arguments(const held_rows *h, schema input, const uint64_t *rows, uint32_t count,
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
