/* concat.c: string_agg. Rows that come and leave in the result's order are one queue of bytes, in
 * which a separator follows each. Others are a sequence. A result costs its own length. */
#include "core/pick/sequence.h"
#include "relops/aggregate/makers.h"

enum { LONGEST_RESULT = 1000000000 };

typedef struct {
    sequencer rows;
    text_ref separator;
} concat;

static const text_ref *separator_of(const aggregate *self) {
    return &((const concat *)self)->separator;
}

static char *put(char *to, const text_ref *text) {
    return (char *)memcpy(to, text_data(text), text->length) + text->length;
}

static status check_length(const script_context *c, size_t length) {
    if (length <= LONGEST_RESULT)
        return OK;
    return fail(c->run->err, ERR_DATA, "%s would give more than %d bytes", c->self->name,
                LONGEST_RESULT);
}

typedef struct {
    char *bytes;
    size_t start, end, capacity;
    int64_t count;
} joined;

static void joined_release(const aggregate *self, void *state) {
    (void)self;
    mem_free(((joined *)state)->bytes);
    *(joined *)state = (joined){0};
}

static status joined_change(const script_context *c, void *state, uint32_t row, bool removing) {
    joined *j = state;
    const text_ref *x = (const text_ref *)c->x + row, *separator = separator_of(c->self);
    size_t size = (size_t)x->length + separator->length, held = j->end - j->start;
    if (removing) {
        if (!j->count || size > held)
            return script_missing_row(c->run);
        j->start += size;
        if (!--j->count)
            joined_release(c->self, j);
        return OK;
    }
    if (j->start > held) {
        memcpy(j->bytes, j->bytes + j->start, held);
        j->start = 0;
        j->end = held;
    }
    TRY(RESERVE(c->mem, j->bytes, j->capacity, j->end + size + 1));
    put(put(j->bytes + j->end, x), separator);
    j->end += size;
    j->count++;
    return OK;
}

static status joined_lower(const script_context *c, void *state, uint32_t at) {
    const joined *j = state;
    if (!j->count)
        return script_give_null(c, at);
    size_t length = j->end - j->start - separator_of(c->self)->length;
    TRY(check_length(c, length));
    return script_give(c, at, (value){TYPE_TEXT, .text = text_borrow(j->bytes + j->start, length)});
}

static status joined_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, joined_change, joined_lower);
}

static void joined_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    (void)self;
    joined *j = state;
    archive_i64(a, &j->count);
    if (!j->count || !archive_check(a, j->end - j->start <= UINT32_MAX ? OK : ERR_MEMORY))
        return;
    text_ref all = text_borrow(j->bytes ? j->bytes + j->start : "", j->end - j->start);
    archive_text(a, &all);
    if (a->loading &&
        archive_check(a, RESERVE(mem, j->bytes, j->capacity, (size_t)all.length + 1)) && j->bytes)
        j->end = (size_t)(put(j->bytes, &all) - j->bytes);
}

static status sorted_lower(const script_context *c, void *state, uint32_t at) {
    const text_ref *separator = separator_of(c->self);
    if (!tree_total(state))
        return script_give_null(c, at);
    size_t size = 0;
    for (const tree_node *n = tree_first(state); n; n = tree_next(n))
        size += (size_t)sequence_cells(n)->length + separator->length;
    TRY(check_length(c, size - separator->length));
    char *bytes = arena_alloc(c->run->out, size), *next = bytes;
    if (!bytes)
        return ERR_MEMORY;
    for (const tree_node *n = tree_first(state); n; n = tree_next(n))
        next = put(put(next, sequence_cells(n)), separator);
    c->result.text[at] = text_borrow(bytes, size - separator->length);
    return OK;
}

static status sorted_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, sequence_change, sorted_lower);
}

status concat_make(const char *name, int variant, const aggregate_request *request, arena *a,
                   const aggregate **out) {
    (void)variant;
    concat c = {.rows.base = {name, TYPE_TEXT, sizeof(joined), joined_run,
                              .release = joined_release, .persist = joined_persist},
                .separator = request->separator};
    bool any_order = request->leave == LEAVE_ANY;
    if (any_order || request->order_count)
        c.rows.base = (aggregate){name,
                                  TYPE_TEXT,
                                  sizeof(tree),
                                  sorted_run,
                                  .release = sequence_release,
                                  .persist = sequence_persist};
    /* A distinct value has no one arrival when its rows come and go, so those go by value. */
    TRY(sequencer_init(&c.rows, request, any_order && !request->numbered ? 0 : -1, a));
    return aggregate_copy(&c, sizeof c, a, out);
}
