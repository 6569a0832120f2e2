/* concat.c: string_agg. Rows that come and leave in the result's order are one queue of bytes, in
 * which a separator follows each. Rows in another order are an array if they never leave, and else
 * a sequence. A result costs its own length. */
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

/* `size` counts a separator after the last value too. */
static status start_result(const script_context *c, size_t size, char **bytes) {
    TRY(check_length(c, size - separator_of(c->self)->length));
    return (*bytes = arena_alloc(c->run->out, size)) ? OK : ERR_MEMORY;
}

static status end_result(const script_context *c, uint32_t at, size_t size, const char *end) {
    c->result.text[at] = text_borrow(end - size, size - separator_of(c->self)->length);
    return OK;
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

/* Rows are only sorted when a result is wanted. */
typedef struct {
    cell *cells;
    size_t count, sorted, capacity; /* The last counts cells, and the others rows. */
} pile;

static size_t width_of(const aggregate *self) {
    return (size_t)((const sequencer *)self)->args.count;
}

/* Its cells are zeros; NULL on failure. */
static cell *pile_push(pile *p, size_t width, memory *mem) {
    if (RESERVE(mem, p->cells, p->capacity, (p->count + 1) * width) != OK || !p->cells)
        return NULL;
    return memset(p->cells + p->count++ * width, 0, width * sizeof(cell));
}

static status pile_change(const script_context *c, void *state, uint32_t row, bool removing) {
    (void)removing;
    cell *added = pile_push(state, width_of(c->self), c->mem);
    for (size_t i = 0; added && i < width_of(c->self); i++)
        TRY(cell_replace(&added[i], cell_at(&c->run->args[i], row), c->mem));
    return added ? OK : ERR_MEMORY;
}

/* A stable merge sort, of rows whose first `sorted` are in order. `spare` has room for them all. */
static void sort_rows(const sequencer *s, cell *rows, size_t count, size_t sorted, cell *spare) {
    const size_t width = (size_t)s->args.count, half = sorted ? sorted : count / 2;
    if (count < 2 || sorted == count)
        return;
    cell *right = rows + half * width, *end = rows + count * width;
    sort_rows(s, rows, half, sorted, spare);
    sort_rows(s, right, count - half, 0, spare);
    if (sequence_compare(s, right - width, right) <= 0)
        return;
    const cell *left = spare, *left_end = mempcpy(spare, rows, half * width * sizeof *rows);
    for (cell *to = rows; left < left_end;) {
        bool from_right = right < end && sequence_compare(s, right, left) < 0;
        const cell *from = from_right ? right : left;
        for (size_t i = 0; i < width; i++)
            *to++ = from[i];
        right += from_right * width;
        left += !from_right * width;
    }
}

static status pile_lower(const script_context *c, void *state, uint32_t at) {
    pile *p = state;
    const size_t width = width_of(c->self);
    const text_ref *separator = separator_of(c->self);
    if (!p->count)
        return script_give_null(c, at);
    cell *spare = mem_alloc(c->mem, p->count * width * sizeof *spare);
    if (!spare)
        return ERR_MEMORY;
    sort_rows((const sequencer *)c->self, p->cells, p->count, p->sorted, spare);
    p->sorted = p->count;
    mem_free(spare);
    size_t size = 0;
    for (size_t i = 0; i < p->count; i++)
        size += (size_t)p->cells[i * width].length + separator->length;
    char *next;
    TRY(start_result(c, size, &next));
    for (size_t i = 0; i < p->count; i++)
        next = put(put(next, &p->cells[i * width]), separator);
    return end_result(c, at, size, next);
}

static status pile_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, pile_change, pile_lower);
}

static void pile_release(const aggregate *self, void *state) {
    pile *p = state;
    for (size_t i = 0; i < p->count * width_of(self); i++)
        text_disown(&p->cells[i]);
    mem_free(p->cells);
    *p = (pile){0};
}

static void pile_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    pile *p = state;
    size_t count = p->count;
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        cell *row = a->loading ? pile_push(p, width_of(self), mem) : p->cells + i * width_of(self);
        if (row)
            sequence_persist_row((const sequencer *)self, row, mem, a);
        else
            archive_check(a, ERR_MEMORY);
    }
}

static status sorted_lower(const script_context *c, void *state, uint32_t at) {
    const text_ref *separator = separator_of(c->self);
    if (!tree_total(state))
        return script_give_null(c, at);
    size_t size = 0;
    for (const tree_node *n = tree_first(state); n; n = tree_next(n))
        size += (size_t)sequence_cells(n)->length + separator->length;
    char *next;
    TRY(start_result(c, size, &next));
    for (const tree_node *n = tree_first(state); n; n = tree_next(n))
        next = put(put(next, sequence_cells(n)), separator);
    return end_result(c, at, size, next);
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
    if (request->leave == LEAVE_NEVER && request->order_count)
        c.rows.base = (aggregate){name,
                                  TYPE_TEXT,
                                  sizeof(pile),
                                  pile_run,
                                  .release = pile_release,
                                  .persist = pile_persist};
    else if (any_order || request->order_count)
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
