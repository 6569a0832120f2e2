#include "core/type/value.h"

status text_keep(text_ref *t, arena *a) {
    if (t->length <= TEXT_INLINE)
        return OK;
    const char *copy = arena_copy(a, t->pointer, t->length);
    if (!copy)
        return ERR_MEMORY;
    t->pointer = copy;
    return OK;
}

/* On failure the text becomes empty, so that text_disown is always safe afterwards. */
status text_own(text_ref *t, memory *mem) {
    if (t->length <= TEXT_INLINE)
        return OK;
    char *copy = mem_alloc(mem, t->length);
    if (!copy) {
        *t = (text_ref){.words = {0, 0}};
        return ERR_MEMORY;
    }
    t->pointer = memcpy(copy, t->pointer, t->length);
    return OK;
}

void text_disown(text_ref *t) {
    if (t->length > TEXT_INLINE)
        mem_free((void *)t->pointer);
    *t = (text_ref){.words = {0, 0}};
}

bool value_parse(value *x, const char *text, size_t length) {
    const type_descriptor *type = descriptor_of(x->type);
    return type->parse(type, text, length, &x->i64);
}

text_ref value_format(const value *x, char *room) {
    const type_descriptor *type = descriptor_of(x->type);
    size_t length;
    const char *text = type->format(type, &x->i64, room, &length);
    return text_borrow(text, length);
}

status vector_alloc(vector *v, value_type type, size_t rows, arena *a) {
    *v = (vector){.type = type, .data = arena_alloc(a, rows * type_width(type))};
    return v->data ? OK : ERR_MEMORY;
}

status vector_allow_nulls(vector *v, size_t rows, arena *a) {
    if (v->valid)
        return OK;
    v->valid = arena_alloc(a, rows);
    if (!v->valid)
        return ERR_MEMORY;
    memset(v->valid, 1, rows);
    return OK;
}

value vector_get(const vector *v, size_t row) {
    value x = {.type = v->type, .null = vector_is_null(v, row)};
    if (type_is_text(v->type))
        x.text = v->text[row];
    else
        memcpy(&x.i64, &v->i64[row], sizeof x.i64);
    return x;
}

status vector_keep(vector *v, size_t rows, arena *a) {
    if (type_owns_memory(v->type))
        for (size_t i = 0; i < rows; i++)
            TRY(text_keep(&v->text[i], a));
    return OK;
}

status vector_gather(const vector *v, const uint32_t *picks, size_t count, arena *a, vector *out) {
    const vector from = *v;
    vector to;
    TRY(vector_alloc(&to, from.type, count, a));
    if (type_is_text(from.type)) {
        for (size_t i = 0; i < count; i++)
            to.text[i] = from.text[picks[i]];
    } else {
        for (size_t i = 0; i < count; i++)
            to.i64[i] = from.i64[picks[i]];
    }
    if (from.valid) {
        TRY(vector_allow_nulls(&to, count, a));
        for (size_t i = 0; i < count; i++)
            to.valid[i] = from.valid[picks[i]];
    }
    *out = to;
    return OK;
}

vector vector_from(const vector *v, size_t first) {
    return (vector){.type = v->type,
                    .valid = v->valid ? v->valid + first : NULL,
                    .data = first ? (char *)v->data + first * type_width(v->type) : v->data};
}
