#include "relops/group/grouping.h"

#include "core/rows/missing_row.h"

static status open_seen(grouping *g, int index, schema input, memory *mem, arena *lasting) {
    column_list keys = g->params->keys;
    column_list args = g->params->calls[index].args;
    int *at = ARENA_ARRAY(lasting, int, keys.count + args.count);
    if (!at)
        return ERR_MEMORY;
    for (int i = 0; i < keys.count + args.count; i++)
        at[i] = i < keys.count ? keys.at[i] : args.at[i - keys.count];
    g->seen_columns[index] = (column_list){keys.count + args.count, at};
    return keytable_init_columns(&g->seen[index], input, g->seen_columns[index], sizeof(int64_t),
                                 mem, lasting);
}

status grouping_open(grouping *g, const group_params *params, schema input, size_t own_size,
                     memory *mem, arena *lasting) {
    g->params = params;
    g->seen = arena_zalloc(lasting, (size_t)params->call_count * sizeof *g->seen);
    g->seen_columns = ARENA_ARRAY(lasting, column_list, params->call_count);
    if (!g->seen || !g->seen_columns)
        return ERR_MEMORY;
    for (int i = 0; i < params->call_count; i++) {
        TRY(aggregate_set_add(&g->set, params->calls[i].function, lasting));
        if (params->calls[i].distinct)
            TRY(open_seen(g, i, input, mem, lasting));
    }
    TRY(keytable_init_columns(&g->groups, input, params->keys, g->set.size + own_size, mem,
                              lasting));
    uint32_t only;
    return params->keys.count ? OK : keytable_add(&g->groups, &(uint64_t){0}, &only);
}

void grouping_release(grouping *g) {
    for (uint32_t id = 0; g->set.owns_memory && id < g->groups.pool.used; id++)
        if (g->groups.pool.live[id])
            aggregate_set_release(&g->set, keytable_payload(&g->groups, id));
    keytable_free(&g->groups);
    for (int i = 0; i < g->set.count; i++)
        keytable_free(&g->seen[i]);
}

bool grouping_retire(grouping *g, uint32_t id) {
    if (g->params->keys.count)
        aggregate_set_release(&g->set, keytable_payload(&g->groups, id));
    return g->params->keys.count;
}

static bool has_no_copies(void *seen, uint32_t id) {
    return !*(int64_t *)keytable_payload(seen, id);
}

void grouping_forget_seen(grouping *g) {
    for (int i = 0; i < g->set.count; i++)
        if (g->params->calls[i].distinct)
            keytable_clear(&g->seen[i]);
}

typedef struct {
    grouping *g;
    payload_persist *own;
    void *context;
} group_persister;

static void persist_group(void *context, uint32_t id, archive *a) {
    const group_persister *p = context;
    keytable *groups = &p->g->groups;
    aggregate_set_persist(&p->g->set, keytable_payload(groups, id), groups->pool.mem, a);
    if (p->own)
        p->own(p->context, id, a);
}

static void persist_count(void *table, uint32_t id, archive *a) {
    archive_i64(a, keytable_payload(table, id));
}

void grouping_persist(grouping *g, archive *a, payload_persist *own, void *context) {
    group_persister persister = {g, own, context};
    if (g->params->keys.count)
        keytable_persist(&g->groups, a, persist_group, &persister);
    else
        persist_group(&persister, 0, a);
    for (int i = 0; i < g->set.count; i++) {
        if (g->params->calls[i].distinct) {
            keytable_sweep(&g->seen[i], has_no_copies, &g->seen[i]);
            keytable_persist(&g->seen[i], a, persist_count, &g->seen[i]);
        }
    }
}

/* ---- filter and distinct ---- */

/* Leaves admitted only a value's first insertion and its last deletion. */
static status admit_distinct(grouping *g, int index, step *s, const script_rows *rows,
                             uint8_t *admitted) {
    keytable *seen = &g->seen[index];
    if (keytable_sweep_is_due(seen))
        keytable_sweep(seen, has_no_copies, seen);
    uint32_t *ids;
    TRY(keytable_add_rows(seen, rows->item, g->seen_columns[index], rows->first, rows->count,
                          s->scratch, &ids));
    const keytable table = *seen;
    const int8_t *weight = rows->item->weight ? rows->item->weight + rows->first : NULL;
    int64_t signs = 0;
    for (uint32_t i = 0, count = rows->count; i < count; i++) {
        int64_t *copies = keytable_payload(&table, ids[i]);
        int64_t before = *copies;
        int64_t after = *copies = before + admitted[i] * (weight ? weight[i] : 1);
        signs |= after;
        admitted[i] = !before != !after;
    }
    return signs < 0 ? fail_missing_row(s->err) : OK;
}

static status admit_call(grouping *g, int index, step *s, script_rows *rows) {
    const group_call *call = &g->params->calls[index];
    uint8_t *admitted = arena_alloc(s->scratch, rows->count);
    if (!admitted)
        return ERR_MEMORY;
    rows->admitted[index] = memset(admitted, 1, rows->count);
    if (call->filter >= 0) {
        vector passes = vector_from(&rows->item->columns[call->filter], rows->first);
        for (uint32_t i = 0; i < rows->count; i++)
            admitted[i] = passes.i64[i] && !vector_is_null(&passes, i);
    }
    return call->distinct ? admit_distinct(g, index, s, rows, admitted) : OK;
}

status grouping_admit(grouping *g, step *s, const batch *item, uint32_t first, uint32_t count,
                      script_rows *out) {
    *out = (script_rows){item, first, count,
                         arena_zalloc(s->scratch, (size_t)g->set.count * sizeof *out->admitted)};
    if (!out->admitted)
        return ERR_MEMORY;
    for (int i = 0; count && i < g->set.count; i++)
        if (g->params->calls[i].filter >= 0 || g->params->calls[i].distinct)
            TRY(admit_call(g, i, s, out));
    return OK;
}

/* ---- Running ---- */

static status leave_out_rows(aggregate_script *script, const uint8_t *admitted, arena *a) {
    uint32_t *slot = ARENA_ARRAY(a, uint32_t, script->count);
    uint32_t *row = ARENA_ARRAY(a, uint32_t, script->count);
    uint8_t *action = arena_alloc(a, script->count);
    if (!slot || !row || !action)
        return ERR_MEMORY;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < script->count; i++) {
        slot[kept] = script->slot[i];
        row[kept] = script->action ? script->row[i] : i;
        action[kept] = script->action ? script->action[i] : ACTION_ADD;
        kept += action[kept] == ACTION_LOWER || admitted[row[kept]];
    }
    *script = (aggregate_script){kept, slot, action, row, script->lowered};
    return OK;
}

static status give_rows(aggregate_run *run, const group_call *call, const script_rows *rows,
                        const uint8_t *admitted) {
    vector *args = arena_zalloc(run->out, (size_t)call->args.count * sizeof *args);
    if (!args)
        return ERR_MEMORY;
    run->args = args;
    if (!rows || !rows->count)
        return OK;
    run->arg_rows = rows->count;
    for (int i = 0; i < call->args.count; i++)
        args[i] = vector_from(&rows->item->columns[call->args.at[i]], rows->first);
    return admitted ? leave_out_rows(&run->script, admitted, run->out) : OK;
}

slot_array grouping_slots(const grouping *g) {
    return (slot_array){keytable_payload(&g->groups, 0), g->groups.pool.stride * sizeof(uint64_t)};
}

status grouping_run(const grouping *g, step *s, const aggregate_script *script,
                    const script_rows *rows, slot_array slots, arena *out, vector *results) {
    for (int i = 0; i < g->set.count; i++) {
        const set_member *m = &g->set.members[i];
        aggregate_run run = {.script = *script,
                             .states = slots.states + m->offset,
                             .stride = slots.stride,
                             .mem = s->mem,
                             .out = out,
                             .err = s->err};
        TRY(give_rows(&run, &g->params->calls[i], rows, rows ? rows->admitted[i] : NULL));
        TRY(m->function->run(m->function, &run));
        if (script->lowered)
            results[i] = run.result;
    }
    return OK;
}

status grouping_lower(const grouping *g, step *s, const uint32_t *slot, uint32_t count,
                      slot_array slots, arena *out, vector *results) {
    uint8_t *action = arena_alloc(out, count);
    if (!action)
        return ERR_MEMORY;
    aggregate_script script = {count, slot, memset(action, ACTION_LOWER, count), slot, count};
    return grouping_run(g, s, &script, NULL, slots, out, results);
}

status grouping_add(grouping *g, step *s, const batch *item, uint32_t first, uint32_t count,
                    uint32_t **ids) {
    TRY(keytable_add_rows(&g->groups, item, g->params->keys, first, count, s->scratch, ids));
    const char *partial = g->params->partials ? batch_payload(item, &partials_payload) : NULL;
    for (uint32_t i = 0; partial && i < count; i++) {
        /* A Select leaves the payload as it is, and an ordinal tells where its row was. */
        uint32_t place = item->ordinal ? (uint32_t)item->ordinal[first + i] : first + i;
        TRY(aggregate_set_combine(&g->set, keytable_payload(&g->groups, (*ids)[i]),
                                  partial + place * g->set.size, s->mem));
    }
    if (partial)
        return OK;
    script_rows rows;
    TRY(grouping_admit(g, s, item, first, count, &rows));
    aggregate_script script = {.count = count, .slot = *ids};
    return grouping_run(g, s, &script, &rows, grouping_slots(g), s->scratch, NULL);
}
