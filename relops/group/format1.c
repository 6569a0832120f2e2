#include "relops/group/format1.h"

#include "brooklet/waiting.h"
#include "relops/group/grouping.h"

typedef struct {
    call window; /* First, so that the call leads to the rest. */
    const group_lookup_params *params;
    wrapper_state wrapper;
    bool keeps_changes;
    grouping groups;
    column_list read; /* The columns of a row that were saved. */
    row_layout saved;
} replay;

static status keep_changes(call *c, int port, batch *changes) {
    (void)port;
    replay *r = (replay *)c;
    status kept = r->keeps_changes ? waiting_hold(&r->wrapper, 1, changes, c->step.mem) : OK;
    batch_release(changes);
    return kept;
}

static status feed(replay *r, batch *rows, progress reached) {
    if (!rows)
        return ERR_MEMORY;
    rows->progress = reached;
    arena scratch = {.mem = r->window.step.batch_mem};
    call before = r->window;
    r->window.step.scratch = &scratch;
    status fed = call_fire(&r->window, rows, 0);
    r->window = before;
    arena_free(&scratch);
    batch_release(rows);
    return fed;
}

static void set_columns(batch *b, column_list columns, const row_layout *l, const uint64_t *row) {
    for (int i = 0; i < columns.count; i++) {
        value x = row_get(l, row, i);
        vector_set(&b->columns[columns.at[i]], 0, &x);
    }
}

/* The columns that were not saved are read by nothing. */
static status replay_row(replay *r, uint32_t group, const uint64_t *saved, int64_t time) {
    batch *b = batch_alloc(r->window.step.batch_mem, r->params->grouped, 1);
    for (int c = 0; b && c < b->column_count; c++) {
        if (vector_allow_nulls(&b->columns[c], 1, &b->arena) != OK) {
            batch_release(b);
            return ERR_MEMORY;
        }
        vector_set(&b->columns[c], 0, &(value){.null = true});
    }
    if (b) {
        const keytable *keys = &r->groups.groups;
        set_columns(b, r->params->group.keys, &keys->pool.layout, keytable_key(keys, group));
        set_columns(b, r->read, &r->saved, saved);
        b->time[0] = time;
    }
    return feed(r, b, progress_at(time));
}

/* A list of one group's rows; or with NO_ROW, of rows followed by a key and when they leave. */
static void replay_rows(replay *r, uint32_t group, archive *a) {
    const stage *window = r->window.stage;
    uint64_t *saved = ARENA_ARRAY(r->window.step.lasting, uint64_t, r->saved.words);
    int64_t count;
    archive_i64(a, &count);
    archive_check(a, !saved ? ERR_MEMORY : count && !window->class ? ERR_DATA : OK);
    for (; count > 0 && a->status == OK; count--) {
        uint32_t id = group;
        int64_t leaves = 0;
        row_persist(&r->saved, saved, a);
        if (group == NO_ROW && keytable_persist_key(&r->groups.groups, &id, a))
            archive_i64(a, &leaves);
        int64_t size = ((const window_params *)window->params)->size;
        if (a->status == OK)
            archive_check(
                a, replay_row(r, id, saved, window->class == &range_class ? leaves - size : 0));
    }
}

static void persist_group(void *context, uint32_t id, archive *a) {
    replay *r = context;
    archive_i64(a, grouping_own(&r->groups, id));
    if (a->loading)
        replay_rows(r, id, a);
}

static status replay_waiting_rows(replay *r) {
    waiting_input *in = &r->wrapper.inputs[1];
    r->keeps_changes = true;
    for (uint32_t left = in->batches.count; left; left--) {
        batch *rows = waiting_take(&r->wrapper, 1, waiting_first(in)->rows);
        TRY(feed(r, rows, progress_at(rows ? rows->time[rows->rows - 1] : 0)));
    }
    return feed(r, batch_new(r->window.step.batch_mem, 0), in->progress);
}

static bool is_read(const group_params *params, int column) {
    for (const group_call *c = params->calls; c < params->calls + params->call_count; c++)
        for (int i = -1; i < c->args.count; i++)
            if (column == (i < 0 ? c->filter : c->args.at[i]))
                return true;
    return false;
}

static status load(replay *r, const format1_lookup *both, archive *old) {
    step *s = &r->window.step;
    schema types[2] = {both->lookup.input, r->params->grouped};
    int *read = NULL;
    for (int c = 0; c < types[1].count; c++)
        if (is_read(&r->params->group, c))
            TRY(APPEND(s->lasting, read, r->read.count, c));
    r->read.at = read;
    TRY(layout_of_columns(&r->saved, types[1], r->read, s->lasting));
    TRY(grouping_open(&r->groups, &r->params->group, types[1], sizeof(int64_t), s->mem,
                      s->lasting));
    if (both->window.class) {
        s->state = arena_zalloc(s->lasting, both->window.class->state.size);
        TRY(s->state ? both->window.class->state.open(s) : ERR_MEMORY);
    }
    wrapper_persist(&r->wrapper, &both->lookup, types, s->mem, old);
    grouping_persist(&r->groups, old, persist_group, r);
    archive_i64(old, &(int64_t){0}); /* How many rows had come. */
    replay_rows(r, NO_ROW, old);
    return old->status == OK && both->window.class ? replay_waiting_rows(r) : old->status;
}

static status convert(const format1_lookup *both, step s, archive *old, archive *out,
                      bool as_window) {
    const group_lookup_params *params = both->lookup.params;
    s.params = both->window.params;
    s.state = NULL;
    s.lasting = s.scratch;
    s.input = s.output = params->grouped;
    replay r = {{s, &both->window, .forward = keep_changes}, .params = params};
    wrapper_open(&r.wrapper);
    status loaded = load(&r, both, old);
    if (loaded == OK && as_window) {
        both->window.class->state.persist(&r.window.step, r.window.step.state, out);
    } else if (loaded == OK) {
        wrapper_persist(&r.wrapper, &both->lookup, (schema[]){both->lookup.input, params->grouped},
                        s.mem, out);
        grouping_persist(&r.groups, out, persist_group, &r);
        buffer_append(out->out, old->next, (size_t)(old->end - old->next));
    }
    if (r.window.step.state)
        both->window.class->state.release(r.window.step.state);
    grouping_release(&r.groups);
    wrapper_release(&r.wrapper);
    return loaded;
}

status format1_as_lookup(const void *context, step *s, archive *old, archive *out) {
    return convert(context, *s, old, out, false);
}

status format1_as_window(const void *context, step *s, archive *old, archive *out) {
    return convert(context, *s, old, out, true);
}
