/* reduce.c: adds what was emitted to the tables, in the order of the input, and passes it on. */
#include "io/text/raw_lines.h"
#include "planner/sawzall/operators.h"

/* ---- A table's variable ---- */

static const value_type index_type = TYPE_TEXT;

/* A variable is not told which it is, so Reduce does this when it opens. */
static status open_store(table_store *store, const kept_table *kept, step *s) {
    TRY(layout_make(&store->layout, (schema){1, &index_type}, s->lasting));
    store->kept = kept;
    keytable_init(&store->states, &store->layout, kept->aggregate->size, s->mem);
    return OK;
}

static void release_store(void *variable) {
    table_store *store = variable;
    const aggregate *kind = store->kept ? store->kept->aggregate : NULL;
    for (uint32_t id = 0; kind && kind->release && id < store->states.pool.used; id++)
        if (store->states.pool.live[id])
            kind->release(kind, keytable_payload(&store->states, id));
    keytable_free(&store->states);
    *store = (table_store){0};
}

static void persist_state(void *context, uint32_t id, archive *a) {
    table_store *store = context;
    const aggregate *kind = store->kept->aggregate;
    kind->persist(kind, keytable_payload(&store->states, id), store->states.pool.mem, a);
}

static void persist_store(step *s, void *variable, archive *a) {
    (void)s;
    keytable_persist(&((table_store *)variable)->states, a, persist_state, variable);
}

const variable_class szl_table_class = {sizeof(table_store), .persist = persist_store};

status table_store_run(table_store *store, aggregate_script script, const vector *args, step *s,
                       vector *result) {
    const row_pool *pool = &store->states.pool;
    aggregate_run run = {script,
                         row_pool_payload(pool, 0),
                         pool->stride * sizeof(uint64_t),
                         args,
                         script.action ? 0 : script.count,
                         pool->mem,
                         s->scratch,
                         .err = s->err};
    TRY(store->kept->aggregate->run(store->kept->aggregate, &run));
    *result = run.result;
    return OK;
}

/* ---- The operator ---- */

typedef struct {
    void **stores;
    int count;
    bool has_started;
} reducer;

static status open_reducer(step *s) {
    const szl_plan *plan = s->params;
    *(reducer *)s->state = (reducer){s->writes, .count = plan->kept_count};
    for (int i = 0; i < plan->kept_count; i++)
        TRY(open_store(s->writes[i], &plan->kept[i], s));
    return OK;
}

static void release_reducer(void *variable) {
    const reducer *r = variable;
    for (int i = 0; i < r->count; i++)
        release_store(r->stores[i]);
}

static void persist_reducer(step *s, void *variable, archive *a) {
    (void)s;
    archive_bool(a, &((reducer *)variable)->has_started);
}

static status add_emits(table_store *store, const szl_emits *e, step *s) {
    vector columns[EMIT_COLUMNS], unused;
    for (int i = 0; i < EMIT_COLUMNS; i++)
        columns[i] = (vector){TYPE_TEXT, .text = e->columns[i]};
    const uint64_t *keys = rows_pack(&store->layout, columns, NULL, 0, e->count, s->scratch);
    uint32_t *slots = ARENA_ARRAY(s->scratch, uint32_t, e->count);
    TRY(keys && slots ? keytable_add_all(&store->states, keys, e->count, slots) : ERR_MEMORY);
    return table_store_run(store, (aggregate_script){e->count, .slot = slots}, columns + EMIT_VALUE,
                           s, &unused);
}

static status blame(const szl_table *table, status outcome, step *s) {
    const memory *root = s->mem->root;
    if (outcome != ERR_MEMORY || !root->over_limit)
        return outcome;
    fail_at(s->err, outcome, table->at,
            "table \"%s\" needs more than the --memory limit of %.1f MiB", table->name,
            (double)root->limit / (1 << 20));
    s->err->explains_memory = true;
    return outcome;
}

static status reduce(step *s, batch *item) {
    const szl_plan *plan = s->params;
    const szl_output *output = batch_payload(item, &szl_output_payload);
    for (int i = 0; i < plan->kept_count; i++) {
        const szl_table *table = plan->kept[i].table;
        if (output->tables[table->number].count)
            TRY(blame(table, add_emits(s->writes[i], &output->tables[table->number], s), s));
    }
    if (plan->input)
        raw_lines_count(plan->input, output->lines);
    return step_emit(s, 0, batch_retain(item));
}

static status fire(step *s, batch *item, int port) {
    (void)port;
    reducer *r = s->state;
    bool is_first = !r->has_started;
    r->has_started = true;
    TRY(is_first ? reduce(s, ((const szl_plan *)s->params)->prelude) : OK);
    return reduce(s, item);
}

const operator_class szl_reduce_class = {
    .name = "Reduce",
    .state = {sizeof(reducer), open_reducer, release_reducer, .persist = persist_reducer},
    .fire = fire};
