/* nth.c: nth_value, as an aggregate of a frame's rows in order.
 *
 * The ring holds the values from the nth on, or if rows never leave, just that one. When a row
 * leaves, so does the first of them, since the next has become the nth. */
#include "core/rows/ring.h"
#include "core/script.h"
#include "relops/over/over.h"

typedef struct {
    aggregate base;
    double n;
    bool rows_leave;
} nth_function;

typedef struct {
    int64_t rows;
    ring values;
} nth_state;

enum { VALUE_WORDS = sizeof(value) / sizeof(uint64_t) };

static status push_value(nth_state *st, value x, memory *mem) {
    value *room = ring_push(&st->values, VALUE_WORDS, mem);
    if (!room)
        return ERR_MEMORY;
    *room = (value){x.type, .null = true};
    if (type_is_text(x.type) && !x.null)
        TRY(text_own(&x.text, mem));
    *room = x;
    return OK;
}

static void pop_value(nth_state *st) {
    value *first = ring_at(&st->values, VALUE_WORDS, 0);
    if (type_is_text(first->type) && !first->null)
        text_disown(&first->text);
    ring_pop(&st->values);
}

static inline status nth_change(const script_context *c, void *state, uint32_t row, bool removing) {
    const nth_function *f = (const nth_function *)c->self;
    nth_state *st = state;
    st->rows += removing ? -1 : 1;
    if (removing && st->values.count)
        pop_value(st);
    if (removing || (double)st->rows < f->n || (st->values.count && !f->rows_leave))
        return OK;
    return push_value(st, vector_get(c->run->args, row), c->mem);
}

static inline status nth_lower(const script_context *c, void *state, uint32_t at) {
    const nth_state *st = state;
    if (!st->values.count)
        return script_give_null(c, at);
    vector result = c->result;
    value x = *(value *)ring_at(&st->values, VALUE_WORDS, 0);
    TRY(value_keep(&x, c->run->out));
    vector_set(&result, at, &x);
    return OK;
}

static status nth_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 0, nth_change, nth_lower);
}

static void nth_release(const aggregate *self, void *state) {
    (void)self;
    nth_state *st = state;
    while (st->values.count)
        pop_value(st);
    ring_free(&st->values);
}

static void nth_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    nth_state *st = state;
    size_t count = st->values.count;
    archive_i64(a, &st->rows);
    archive_check(a, (uint64_t)st->rows < INT64_MAX / 2 ? OK : ERR_DATA);
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        value x = a->loading ? (value){.type = self->type}
                             : *(value *)ring_at(&st->values, VALUE_WORDS, i);
        archive_value(a, &x);
        if (a->loading && a->status == OK)
            archive_check(a, push_value(st, x, mem));
    }
}

status nth_make(const char *name, int variant, const aggregate_request *request, arena *a,
                const aggregate **out) {
    (void)variant;
    nth_function f = {{name, request->args.types[0], sizeof(nth_state), nth_run,
                       .release = nth_release, .persist = nth_persist},
                      request->parameter,
                      request->leave != LEAVE_NEVER};
    return aggregate_copy(&f, sizeof f, a, out);
}
