/* navigate.c: `first` and `last` within a match. */
#include "relops/match/match.h"

typedef struct {
    aggregate base;
    bool from_last;
    int64_t offset;
} navigation;

typedef struct {
    int64_t count;  /* Of the rows, up to offset + 1. */
    value values[]; /* From the last: the latest, newest first. From the first: only one. */
} navigation_state;

static int64_t values_held(const navigation *n, const navigation_state *st) {
    return n->from_last ? st->count : st->count > n->offset;
}

static void add(const navigation *n, navigation_state *st, const vector *v, uint32_t row) {
    if (!n->from_last && st->count > n->offset)
        return;
    st->count += st->count <= n->offset;
    for (int64_t i = values_held(n, st) - 1; i > 0; i--)
        st->values[i] = st->values[i - 1];
    st->values->null = vector_is_null(v, row);
    if (type_is_text(v->type))
        st->values->text = v->text[row];
    else
        st->values->i64 = v->i64[row];
}

static status navigation_run(const aggregate *self, aggregate_run *run) {
    static const value missing = {.null = true};
    const navigation *n = (const navigation *)self;
    const aggregate_script *script = &run->script;
    TRY(vector_alloc(&run->result, self->type, script->lowered, run->out));
    TRY(vector_allow_nulls(&run->result, script->lowered, run->out));
    for (uint32_t i = 0, lowered = 0; i < script->count; i++) {
        navigation_state *st = (void *)(run->states + script->slot[i] * run->stride);
        if (!script->action || script->action[i] == ACTION_ADD)
            add(n, st, run->args, script->action ? script->row[i] : i);
        else
            vector_set(&run->result, lowered++,
                       st->count > n->offset ? &st->values[values_held(n, st) - 1] : &missing);
    }
    return vector_keep(&run->result, script->lowered, run->out);
}

static void navigation_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    (void)mem;
    navigation_state *st = state;
    archive_i64(a, &st->count);
    for (int64_t i = 0; i < values_held((const navigation *)self, st); i++) {
        st->values[i].type = self->type;
        archive_value(a, &st->values[i]);
    }
}

static status navigation_make(const char *name, int from_last, const aggregate_request *request,
                              arena *a, const aggregate **out) {
    size_t offset = (size_t)request->parameter;
    size_t size = sizeof(navigation_state) + (from_last ? offset + 1 : 1) * sizeof(value);
    navigation made = {
        {name, request->args.types[0], size, navigation_run, .persist = navigation_persist},
        from_last,
        (int64_t)offset};
    *out = arena_copy(a, &made, sizeof made);
    return *out ? OK : ERR_MEMORY;
}

const aggregate_function match_first = {"first", 2, 2, .make = navigation_make};
const aggregate_function match_last = {"last", 2, 2, .make = navigation_make, .variant = true};
