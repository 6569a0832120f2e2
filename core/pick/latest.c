#include "core/pick/latest.h"

#include "core/script.h"

typedef enum { LATEST_NONE, LATEST_VALUE, LATEST_NULL } latest_kind;

typedef struct {
    int64_t bits;
    int64_t kind;
} latest;

ALWAYS_INLINE latest latest_at(const vector *v, uint32_t row) {
    return (latest){v->i64[row], LATEST_VALUE + vector_is_null(v, row)};
}

/* Where two streams meet, whether an entry adds or lowers is a coin toss. So each does both, and
 * the half that it did not want has no effect. */
static status latest_run(const aggregate *self, aggregate_run *run) {
    const aggregate_script script = run->script;
    const vector x = run->arg_rows ? run->args[0] : (vector){.i64 = (int64_t[]){0}};
    char *const states = run->states;
    const size_t stride = run->stride;
    if (!script.action) {
        for (uint32_t i = 0; i < script.count; i++)
            *(latest *)(states + script.slot[i] * stride) = latest_at(&x, i);
        return OK;
    }
    vector result;
    TRY(vector_alloc(&result, self->type, script.lowered + 1, run->out));
    TRY(vector_allow_nulls(&result, script.lowered + 1, run->out));
    for (uint32_t i = 0, at = 0; i < script.count; i++) {
        latest *state = (latest *)(states + script.slot[i] * stride);
        int64_t adds = -(int64_t)(script.action[i] == ACTION_ADD);
        latest added = latest_at(&x, script.row[i] & (uint32_t)adds);
        result.i64[at] = state->bits = (added.bits & adds) | (state->bits & ~adds);
        state->kind = (added.kind & adds) | (state->kind & ~adds);
        result.valid[at] = state->kind == LATEST_VALUE;
        at += !adds;
    }
    if (!memchr(result.valid, 0, script.lowered))
        result.valid = NULL;
    run->result = result;
    return OK;
}

static status latest_combine(const aggregate *self, void *state, const void *newer, memory *mem) {
    (void)self, (void)mem;
    if (((const latest *)newer)->kind != LATEST_NONE)
        *(latest *)state = *(const latest *)newer;
    return OK;
}

static void latest_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    (void)mem;
    latest *l = state;
    bool set = l->kind != LATEST_NONE;
    archive_bool(a, &set);
    if (!set)
        return;
    value x = {self->type, l->kind == LATEST_NULL, .i64 = l->bits};
    archive_value(a, &x);
    *l = (latest){x.null ? 0 : x.i64, LATEST_VALUE + x.null};
}

status latest_make(const char *name, value_type type, arena *a, const aggregate **out) {
    aggregate made = {name,       type,           sizeof(latest),
                      latest_run, latest_combine, .persist = latest_persist};
    return aggregate_copy(&made, sizeof made, a, out);
}
