#include "core/rows/batch.h"

#include "core/rows/interleave.h"

batch *batch_new(memory *mem, int column_count) {
    arena a = {.mem = mem};
    batch *b = ARENA_NEW(&a, batch);
    vector *columns = arena_zalloc(&a, (size_t)column_count * sizeof *columns);
    if (!b || !columns) {
        arena_free(&a);
        return NULL;
    }
    b->column_count = column_count;
    b->columns = columns;
    b->progress = progress_at(TIME_START);
    b->arena = a;
    atomic_init(&b->references, 1);
    return b;
}

/* `b`, or NULL and `b` released if filling it in failed. */
static batch *finished(batch *b, status filled) {
    if (filled == OK)
        return b;
    batch_release(b);
    return NULL;
}

static status make_room(batch *b, schema types, uint32_t rows) {
    b->rows = rows;
    for (int c = 0; c < types.count; c++)
        TRY(vector_alloc(&b->columns[c], types.types[c], rows, &b->arena));
    b->time = ARENA_ARRAY(&b->arena, int64_t, rows);
    return b->time ? OK : ERR_MEMORY;
}

batch *batch_alloc(memory *mem, schema types, uint32_t rows) {
    batch *b = batch_new(mem, types.count);
    return b ? finished(b, make_room(b, types, rows)) : NULL;
}

batch *batch_retain(batch *b) {
    atomic_fetch_add_explicit(&b->references, 1, memory_order_relaxed);
    return b;
}

void batch_release(batch *b) {
    if (b && atomic_fetch_sub_explicit(&b->references, 1, memory_order_acq_rel) == 1)
        arena_free(&b->arena);
}

static void release_lender(void *lender) {
    batch_release(lender);
}

status batch_release_with(arena *a, batch *b) {
    return b ? arena_defer(a, release_lender, b) : ERR_MEMORY;
}

status batch_borrow(batch *b, batch *lender) {
    return batch_release_with(&b->arena, batch_retain(lender));
}

batch *batch_derive(batch *b, int column_count) {
    batch *out = batch_new(b->arena.mem, column_count);
    if (!out)
        return NULL;
    out->rows = b->rows;
    out->time = b->time;
    out->weight = b->weight;
    out->ordinal = b->ordinal;
    return finished(out, batch_borrow(out, b));
}

batch *batch_extend(batch *b, int column_count) {
    batch *out = batch_derive(b, column_count);
    for (int c = 0; out && c < b->column_count; c++)
        out->columns[c] = b->columns[c];
    return out;
}

batch *batch_slice(batch *b, uint32_t first, uint32_t rows) {
    batch *out = batch_derive(b, b->column_count);
    if (!out)
        return NULL;
    out->rows = rows;
    out->time = first ? b->time + first : b->time;
    out->weight = b->weight ? b->weight + first : NULL;
    out->ordinal = b->ordinal ? b->ordinal + first : NULL;
    for (int c = 0; c < b->column_count; c++)
        out->columns[c] = vector_from(&b->columns[c], first);
    return out;
}

static status gather_numbers(int64_t **numbers, const uint32_t *picks, uint32_t rows, arena *a) {
    vector v = {.type = TYPE_INT, .i64 = *numbers};
    TRY(vector_gather(&v, picks, rows, a, &v));
    *numbers = v.i64;
    return OK;
}

static status gather_rows(batch *out, const batch *b, const uint32_t *picks, uint32_t rows) {
    out->rows = rows;
    for (int c = 0; c < b->column_count; c++)
        TRY(vector_gather(&b->columns[c], picks, rows, &out->arena, &out->columns[c]));
    TRY(gather_numbers(&out->time, picks, rows, &out->arena));
    if (b->ordinal)
        TRY(gather_numbers(&out->ordinal, picks, rows, &out->arena));
    if (!b->weight)
        return OK;
    out->weight = ARENA_ARRAY(&out->arena, int8_t, rows);
    if (!out->weight)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < rows; i++)
        out->weight[i] = b->weight[picks[i]];
    return OK;
}

batch *batch_gather(batch *b, const uint32_t *picks, uint32_t rows) {
    batch *out = batch_derive(b, b->column_count);
    return out ? finished(out, gather_rows(out, b, picks, rows)) : NULL;
}

static status copy_column(batch *out, int c, const batch *part, size_t at) {
    vector *to = &out->columns[c];
    const vector *from = &part->columns[c];
    if (!to->data)
        TRY(vector_alloc(to, from->type, out->rows, &out->arena));
    vector copy = vector_from(to, at);
    memcpy(copy.data, from->data, part->rows * type_width(to->type));
    if (from->valid) {
        TRY(vector_allow_nulls(to, out->rows, &out->arena));
        memcpy(to->valid + at, from->valid, part->rows);
    }
    return vector_keep(&copy, part->rows, &out->arena);
}

static status copy_part(batch *out, const batch *part, size_t at) {
    for (int c = 0; c < out->column_count; c++)
        TRY(copy_column(out, c, part, at));
    memcpy(out->time + at, part->time, part->rows * sizeof *out->time);
    if (!part->weight)
        return OK;
    if (!out->weight) {
        out->weight = ARENA_ARRAY(&out->arena, int8_t, out->rows);
        if (!out->weight)
            return ERR_MEMORY;
        memset(out->weight, 1, out->rows);
    }
    memcpy(out->weight + at, part->weight, part->rows);
    return OK;
}

static status copy_parts(batch *out, batch *const *parts, size_t count) {
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += parts[i]->rows;
    out->rows = (uint32_t)rows;
    out->time = rows > UINT32_MAX ? NULL : ARENA_ARRAY(&out->arena, int64_t, rows);
    if (!out->time)
        return ERR_MEMORY;
    for (size_t i = 0, at = 0; i < count; at += parts[i++]->rows)
        if (parts[i]->rows)
            TRY(copy_part(out, parts[i], at));
    return OK;
}

batch *batch_concat(memory *mem, batch *const *parts, size_t count) {
    batch *out = batch_new(mem, parts[0]->column_count);
    return out ? finished(out, copy_parts(out, parts, count)) : NULL;
}

uint32_t batch_rows_through(const batch *b, int64_t time) {
    return times_through((time_list){b->time, b->rows}, time);
}
