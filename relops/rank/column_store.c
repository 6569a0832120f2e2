#include "relops/rank/column_store.h"

status column_store_init(column_store *c, schema types, column_list source, memory *mem, arena *a) {
    c->columns = ARENA_ARRAY(a, vector, source.count);
    if (!c->columns)
        return ERR_MEMORY;
    c->source = source;
    c->text.mem = mem;
    for (int i = 0; i < source.count; i++)
        c->columns[i] = (vector){.type = types.types[source.at[i]]};
    return OK;
}

void column_store_free(column_store *c) {
    for (vector *v = c->columns; v < c->columns + c->source.count; v++) {
        mem_free(v->data);
        mem_free(v->valid);
        *v = (vector){.type = v->type};
    }
    arena_free(&c->text);
    c->count = c->capacity = 0;
}

static status make_room(column_store *c, vector *v, bool for_nulls) {
    void *data = mem_resize(c->text.mem, v->data, c->capacity * type_width(v->type));
    if (!data)
        return ERR_MEMORY;
    v->data = data;
    if (!for_nulls && !v->valid)
        return OK;
    uint8_t *valid = mem_resize(c->text.mem, v->valid, c->capacity);
    if (!valid)
        return ERR_MEMORY;
    v->valid = v->valid ? valid : memset(valid, 1, c->count);
    return OK;
}

/* `to` may be `from` itself, if `picks` ascends. */
ALWAYS_INLINE status copy_values(vector to, vector from, const uint32_t *picks,
                                 const uint32_t *places, uint32_t count, arena *text) {
    for (uint32_t i = 0; to.valid && i < count; i++)
        to.valid[places ? places[i] : i] = !vector_is_null(&from, picks[i]);
    if (type_is_text(from.type)) {
        for (uint32_t i = 0; i < count; i++) {
            text_ref t = from.text[picks[i]];
            if (UNLIKELY(t.length > TEXT_INLINE))
                TRY(text_keep(&t, text));
            to.text[places ? places[i] : i] = t;
        }
        return OK;
    }
    const int64_t minus_zero = storage_of(from.type) == STORAGE_REAL ? INT64_MIN : 0;
    for (uint32_t i = 0; i < count; i++)
        to.i64[places ? places[i] : i] = from.i64[picks[i]] == minus_zero ? 0 : from.i64[picks[i]];
    return OK;
}

status column_store_put(column_store *c, const vector *columns, const uint32_t *picks,
                        const uint32_t *places, uint32_t count) {
    size_t needed = (size_t)c->count + (places ? 0 : count);
    for (uint32_t i = 0; places && i < count; i++)
        needed = MAX(needed, (size_t)places[i] + 1);
    if (needed > INT32_MAX)
        return ERR_MEMORY;
    if (needed > c->capacity)
        c->capacity = (uint32_t)mem_next_capacity(needed, sizeof(int64_t));
    for (int i = 0; count && i < c->source.count; i++) {
        const vector *from = &columns[c->source.at[i]];
        vector *to = &c->columns[i];
        TRY(make_room(c, to, from->valid));
        TRY(places ? copy_values(*to, *from, picks, places, count, &c->text)
                   : copy_values(vector_from(to, c->count), *from, picks, NULL, count, &c->text));
    }
    c->count = (uint32_t)needed;
    return OK;
}

status column_store_retain(column_store *c, const uint32_t *picks, uint32_t count) {
    arena old_text = c->text;
    c->text = (arena){.mem = old_text.mem};
    status result = OK;
    for (vector *v = c->columns; v < c->columns + c->source.count && result == OK; v++)
        result = copy_values(*v, *v, picks, NULL, count, &c->text);
    arena_free(&old_text);
    c->count = result == OK ? count : 0;
    return result;
}

status column_store_reorder(column_store *c, const uint32_t *picks) {
    status result = OK;
    for (vector *v = c->columns; v < c->columns + c->source.count && result == OK; v++) {
        arena scratch = {.mem = c->text.mem};
        vector moved;
        result = vector_gather(v, picks, c->count, &scratch, &moved);
        if (result == OK)
            memcpy(v->data, moved.data, c->count * type_width(v->type));
        if (result == OK && moved.valid)
            memcpy(v->valid, moved.valid, c->count);
        arena_free(&scratch);
    }
    return result;
}

status column_store_gather(const column_store *c, const uint32_t *picks, batch *out) {
    for (int i = 0; i < c->source.count; i++) {
        vector *to = &out->columns[c->source.at[i]];
        TRY(vector_gather(&c->columns[i], picks, out->rows, &out->arena, to));
        for (uint32_t row = 0; c->text.chunks && type_is_text(to->type) && row < out->rows; row++)
            __builtin_prefetch(text_data(&to->text[row]));
        TRY(vector_keep(to, out->rows, &out->arena));
    }
    return OK;
}
