#include "core/type/value.h"

#include <strings.h>

const char *type_name(value_type type) {
    static const char *const names[] = {"null", "boolean", "integer", "real", "timestamp", "text"};
    return names[type];
}

bool type_from_name(const char *name, value_type *type) {
    static const struct {
        const char *name;
        value_type type;
    } synonyms[] = {
        {"integer", TYPE_INT},    {"int", TYPE_INT},
        {"bigint", TYPE_INT},     {"smallint", TYPE_INT},
        {"tinyint", TYPE_INT},    {"long", TYPE_INT},
        {"int2", TYPE_INT},       {"int4", TYPE_INT},
        {"int8", TYPE_INT},       {"signed", TYPE_INT},
        {"real", TYPE_REAL},      {"float", TYPE_REAL},
        {"double", TYPE_REAL},    {"double precision", TYPE_REAL},
        {"decimal", TYPE_REAL},   {"numeric", TYPE_REAL},
        {"text", TYPE_TEXT},      {"char", TYPE_TEXT},
        {"character", TYPE_TEXT}, {"character varying", TYPE_TEXT},
        {"varchar", TYPE_TEXT},   {"nvarchar", TYPE_TEXT},
        {"string", TYPE_TEXT},    {"clob", TYPE_TEXT},
        {"byte", TYPE_TEXT},      {"timestamp", TYPE_TIME},
        {"datetime", TYPE_TIME},  {"date", TYPE_TIME},
        {"boolean", TYPE_BOOL},   {"bool", TYPE_BOOL},
    };
    for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
        if (!strcasecmp(name, synonyms[i].name)) {
            *type = synonyms[i].type;
            return true;
        }
    }
    return false;
}

int text_compare(const text_ref *a, const text_ref *b) {
    int order = memcmp(text_data(a), text_data(b), MIN(a->length, b->length));
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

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
    if (v->type == TYPE_TEXT)
        x.text = v->text[row];
    else
        memcpy(&x.i64, &v->i64[row], sizeof x.i64);
    return x;
}

status vector_gather(const vector *v, const uint32_t *picks, size_t count, arena *a, vector *out) {
    const vector from = *v;
    vector to;
    TRY(vector_alloc(&to, from.type, count, a));
    if (from.type == TYPE_TEXT) {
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
