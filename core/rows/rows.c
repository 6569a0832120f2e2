#include "core/rows/rows.h"

#include "core/rows/long_rows.h"

/* Empty text has two zero words, so this is no text's. */
static const text_ref null_text = {.words = {0, 1}};

static bool text_is_null(const text_ref *t) {
    return !t->words[0] && t->words[1];
}

/* Only numbers have a bit in a mask. */
static bool is_text(const row_field *f) {
    return !f->mask;
}

static status index_texts(row_layout *l, arena *a) {
    int *text_at = ARENA_ARRAY(a, int, l->count);
    if (!text_at)
        return ERR_MEMORY;
    l->text_at = text_at;
    l->text_count = 0;
    for (int i = 0; i < l->count; i++)
        if (type_is_text(l->fields[i].type))
            text_at[l->text_count++] = l->fields[i].at;
    return OK;
}

status layout_of_columns(row_layout *out, schema types, column_list columns, arena *a) {
    row_field *fields = ARENA_ARRAY(a, row_field, columns.count);
    if (!fields)
        return ERR_MEMORY;
    int words = 0;
    int mask_at = 0;
    uint64_t mask = 0;
    for (int i = 0; i < columns.count; i++) {
        value_type type = types.types[columns.at ? columns.at[i] : i];
        if (type_is_text(type)) {
            fields[i] = (row_field){.type = type, .at = words};
            words += 2;
            continue;
        }
        mask <<= 1;
        if (!mask) {
            mask = 1;
            mask_at = words++;
        }
        fields[i] = (row_field){type, words++, mask_at, mask};
    }
    *out = (row_layout){.words = words, .count = columns.count, .fields = fields};
    return index_texts(out, a);
}

status layout_make(row_layout *out, schema types, arena *a) {
    return layout_of_columns(out, types, (column_list){types.count, NULL}, a);
}

status layout_concat(row_layout *out, const row_layout *first, const row_layout *second, arena *a) {
    int count = first->count + second->count;
    row_field *fields = ARENA_ARRAY(a, row_field, count);
    if (!fields)
        return ERR_MEMORY;
    for (int i = 0; i < first->count; i++)
        fields[i] = first->fields[i];
    for (int i = first->count; i < count; i++) {
        fields[i] = second->fields[i - first->count];
        fields[i].at += first->words;
        fields[i].mask_at += first->words;
    }
    *out = (row_layout){.words = first->words + second->words, .count = count, .fields = fields};
    return index_texts(out, a);
}

status layout_select(row_layout *out, const row_layout *from, column_list fields, arena *a) {
    row_field *chosen = ARENA_ARRAY(a, row_field, fields.count);
    if (!chosen)
        return ERR_MEMORY;
    for (int i = 0; i < fields.count; i++)
        chosen[i] = from->fields[fields.at[i]];
    *out = (row_layout){.words = from->words, .count = fields.count, .fields = chosen};
    return index_texts(out, a);
}

status layout_split(split_layout *out, schema types, column_list keys, const bool *repeated,
                    arena *a) {
    int *rest = ARENA_ARRAY(a, int, types.count), *fields = ARENA_ARRAY(a, int, types.count);
    if (!rest || !fields)
        return ERR_MEMORY;
    memset(fields, -1, (size_t)types.count * sizeof *fields);
    for (int k = 0; k < keys.count; k++)
        fields[keys.at[k]] = repeated && repeated[k] ? -1 : k;
    int count = 0;
    for (int c = 0; c < types.count; c++)
        if (fields[c] < 0)
            rest[count++] = c;
    for (int c = 0, next = 0; c < types.count; c++)
        fields[c] = fields[c] < 0 ? next++ : count + fields[c];
    out->rest_columns = (column_list){count, rest};
    row_layout both;
    TRY(layout_of_columns(&out->rest, types, out->rest_columns, a));
    TRY(layout_of_columns(&out->key, types, keys, a));
    TRY(layout_concat(&both, &out->rest, &out->key, a));
    return layout_select(&out->by_column, &both, (column_list){types.count, fields}, a);
}

/* Returns whether any is long. */
static bool pack_texts(const row_field *f, const vector *v, size_t count, uint64_t *rows,
                       size_t stride) {
    const text_ref *from = v->text;
    uint64_t *to = rows + f->at;
    uint32_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * stride, &from[i], sizeof(text_ref));
        longest = MAX(longest, from[i].length);
    }
    for (size_t i = 0; v->valid && i < count; i++)
        if (!v->valid[i])
            memcpy(to + i * stride, &null_text, sizeof null_text);
    return longest > TEXT_INLINE;
}

/* The field with a mask word's first bit is packed first, and clears the word. */
static void pack_numbers(const row_field *f, const vector *v, size_t count, uint64_t *rows,
                         size_t stride) {
    const uint64_t *from = v->data;
    const uint64_t minus_zero = storage_of(f->type) == STORAGE_REAL ? UINT64_C(1) << 63 : 0;
    uint64_t *to = rows + f->at;
    uint64_t *masks = rows + f->mask_at;
    if (f->mask == 1) {
        for (size_t i = 0; i < count; i++) {
            masks[i * stride] = 0;
            to[i * stride] = from[i] == minus_zero ? 0 : from[i];
        }
    } else {
        for (size_t i = 0; i < count; i++)
            to[i * stride] = from[i] == minus_zero ? 0 : from[i];
    }
    for (size_t i = 0; v->valid && i < count; i++) {
        if (!v->valid[i]) {
            to[i * stride] = 0;
            masks[i * stride] |= f->mask;
        }
    }
}

bool rows_pack_into(const row_layout *l, const vector *columns, const int *picks, size_t first,
                    size_t count, uint64_t *rows, size_t stride) {
    bool has_long_text = false;
    for (int i = 0; count && i < l->count; i++) {
        vector v = vector_from(&columns[picks ? picks[i] : i], first);
        if (is_text(&l->fields[i]))
            has_long_text |= pack_texts(&l->fields[i], &v, count, rows, stride);
        else
            pack_numbers(&l->fields[i], &v, count, rows, stride);
    }
    return has_long_text;
}

const uint64_t *rows_pack(const row_layout *l, const vector *columns, const int *picks,
                          size_t first, size_t count, arena *a) {
    if (l->count == 1 && l->text_count == 1 && count) {
        const vector *only = &columns[picks ? picks[0] : 0];
        if (!only->valid)
            return only->text[first].words;
    }
    uint64_t *rows = ARENA_ARRAY(a, uint64_t, count * (size_t)l->words);
    if (rows)
        rows_pack_into(l, columns, picks, first, count, rows, (size_t)l->words);
    return rows;
}

static bool field_is_null(const row_field *f, const uint64_t *row) {
    return is_text(f) ? text_is_null((const text_ref *)(row + f->at))
                      : (row[f->mask_at] & f->mask) != 0;
}

/* Copies the values, and returns whether any might be NULL or long. */
ALWAYS_INLINE bool unpack_values(const row_field *f, const uint64_t *rows, size_t stride,
                                 const uint32_t *picks, size_t count, vector *v) {
    const uint64_t *from = rows + f->at;
    uint64_t seen = 0;
    if (is_text(f)) {
        text_ref *restrict to = v->text;
        for (size_t i = 0; i < count; i++) {
            const text_ref *text = (const text_ref *)(from + (picks ? picks[i] : i) * stride);
            to[i] = *text;
            seen |= text->length - 1 >= TEXT_INLINE;
        }
        return seen;
    }
    const uint64_t *masks = rows + f->mask_at;
    uint64_t *restrict to = v->data;
    for (size_t i = 0; i < count; i++) {
        size_t at = (picks ? picks[i] : i) * stride;
        to[i] = from[at];
        seen |= masks[at];
    }
    return seen & f->mask;
}

ALWAYS_INLINE status unpack(const row_layout *l, const uint64_t *rows, size_t stride,
                            const uint32_t *picks, size_t count, arena *a, vector *columns) {
    for (int c = 0; c < l->count; c++) {
        const row_field f = l->fields[c];
        vector *v = &columns[c];
        TRY(vector_alloc(v, f.type, count, a));
        if (!count || !unpack_values(&f, rows, stride, picks, count, v))
            continue;
        for (size_t i = 0; i < count; i++) {
            if (field_is_null(&f, rows + (picks ? picks[i] : i) * stride)) {
                TRY(vector_allow_nulls(v, count, a));
                vector_set(v, i, &(value){.null = true});
            }
        }
        if (picks)
            TRY(vector_keep(v, count, a));
    }
    return OK;
}

status rows_unpack(const row_layout *l, const uint64_t *rows, size_t stride, size_t count, arena *a,
                   vector *columns) {
    return unpack(l, rows, stride, NULL, count, a, columns);
}

__attribute__((nonnull(4))) status rows_gather(const row_layout *l, const uint64_t *rows,
                                               size_t stride, const uint32_t *picks, size_t count,
                                               arena *a, vector *columns) {
    return unpack(l, rows, stride, picks, count, a, columns);
}

value row_get(const row_layout *l, const uint64_t *row, int field) {
    const row_field *f = &l->fields[field];
    value x = {.type = f->type, .null = field_is_null(f, row), .text = {.words = {0, 0}}};
    if (!x.null)
        words_copy(x.text.words, row + f->at, is_text(f) ? 2 : 1);
    return x;
}

static void set_field(const row_field *f, uint64_t *row, const value *x) {
    if (is_text(f))
        words_copy(row + f->at, x->null ? null_text.words : x->text.words, 2);
    else if (x->null)
        row[f->mask_at] |= f->mask;
    else
        row[f->at] = x->text.words[0];
}

void row_set_nulls(const row_layout *l, uint64_t *row) {
    memset(row, 0, (size_t)l->words * sizeof *row);
    for (int i = 0; i < l->count; i++)
        set_field(&l->fields[i], row, &(value){.null = true});
}

void row_persist(const row_layout *l, uint64_t *row, archive *a) {
    if (a->loading)
        memset(row, 0, (size_t)l->words * sizeof *row);
    for (int i = 0; i < l->count; i++) {
        value x = row_get(l, row, i);
        archive_value(a, &x);
        if (a->loading)
            set_field(&l->fields[i], row, &x);
    }
}

static int compare_field(const row_field *f, const uint64_t *a, const uint64_t *b) {
    a += f->at;
    b += f->at;
    if (is_text(f))
        return text_compare((const text_ref *)a, (const text_ref *)b);
    if (storage_of(f->type) == STORAGE_REAL)
        return (*(const double *)a > *(const double *)b) -
               (*(const double *)a < *(const double *)b);
    return ((int64_t)*a > (int64_t)*b) - ((int64_t)*a < (int64_t)*b);
}

int row_compare(const row_layout *l, const sort_key *keys, int key_count, const uint64_t *a,
                const uint64_t *b) {
    for (const sort_key *key = keys; key_count--; key++) {
        const row_field *f = &l->fields[key->column];
        int nulls = field_is_null(f, a) - field_is_null(f, b);
        if (nulls)
            return key->nulls_first ? -nulls : nulls;
        int order = compare_field(f, a, b);
        if (order)
            return (order > 0) == key->descending ? -1 : 1;
    }
    return 0;
}

bool long_row_equal(const row_layout *l, const uint64_t *a, const uint64_t *b) {
    return long_words_equal(l, a, b, l->words);
}

uint64_t long_row_hash(const row_layout *l, const uint64_t *row) {
    return long_words_hash(l, row, l->words);
}

status long_row_own(const row_layout *l, uint64_t *row, slabs *texts) {
    status result = OK;
    for (int i = 0; i < l->text_count; i++) {
        text_ref *t = (text_ref *)(row + l->text_at[i]);
        if (t->length <= TEXT_INLINE)
            continue;
        char *copy = slabs_take(texts, t->length);
        *t = copy ? text_borrow(memcpy(copy, t->pointer, t->length), t->length) : (text_ref){0};
        result = copy ? result : ERR_MEMORY;
    }
    return result;
}

void long_row_disown(const row_layout *l, uint64_t *row, slabs *texts) {
    for (int i = 0; i < l->text_count; i++) {
        text_ref *t = (text_ref *)(row + l->text_at[i]);
        if (t->length > TEXT_INLINE)
            slabs_return(texts, (void *)t->pointer, t->length);
        *t = (text_ref){0};
    }
}

status long_row_keep(const row_layout *l, uint64_t *row, arena *a) {
    for (int i = 0; i < l->text_count; i++)
        TRY(text_keep((text_ref *)(row + l->text_at[i]), a));
    return OK;
}
