/* read.c: a stretch of one Arrow column as a vector.
 *
 * 64-bit numbers and timestamps with no NULLs are used where they lie, and so are the bytes of
 * text. Kernels may load ARENA_PADDING bytes past a value, so what is that near the end of its
 * buffer is copied. A NULL's slot may hold anything in Arrow, and is never trusted. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/number/float_text.h"
#include "io/arrow/stretch.h"
#include "io/schema/conversion.h"

/* A row is NULL if it is so in any struct around it. */
static status read_validity(const stretch *s) {
    vector *v = &s->out->values;
    const void *bits = s->array->null_count && s->array->n_buffers ? s->array->buffers[0] : NULL;
    if (!bits)
        return OK;
    TRY(vector_allow_nulls(v, s->rows, s->arena));
    for (uint32_t row = 0; row < s->rows; row++)
        v->valid[row] = v->valid[row] && bit_at(bits, place_of(s, row));
    v->valid = memchr(v->valid, 0, s->rows) ? v->valid : NULL;
    return OK;
}

/* ---- Integers ---- */

ALWAYS_INLINE void widen_as(const stretch *s, int64_t *restrict out, int width, bool is_signed) {
    const char *data = s->array->buffers[1];
    const int64_t first = s->first;
    if (!s->picks && !s->out->values.valid)
        for (size_t row = 0, rows = s->rows; row < rows; row++)
            out[row] = load_integer(data, first + (int64_t)row, width, is_signed);
    else
        for (uint32_t row = 0; row < s->rows; row++)
            out[row] =
                is_absent(s, row) ? 0 : load_integer(data, place_of(s, row), width, is_signed);
}

/* Also the bits of reals. A NULL gives 0. */
static void widen(const stretch *s, arrow_cells cells, int64_t *out) {
    bool is_signed = cells.layout == LAYOUT_SIGNED;
    switch (cells.width) {
    case 1: widen_as(s, out, 1, is_signed); break;
    case 2: widen_as(s, out, 2, is_signed); break;
    case 4: is_signed ? widen_as(s, out, 4, true) : widen_as(s, out, 4, false); break;
    default: widen_as(s, out, 8, false);
    }
}

/* The column's words, if they are laid out as a vector's are. */
static const int64_t *plain_words(const stretch *s) {
    const char *words = (const char *)s->array->buffers[1] + s->first * s->column->cells.width;
    bool fits = s->column->cells.width == 8 && !s->picks && !s->out->values.valid &&
                !((uintptr_t)words % 8);
    return fits ? (const int64_t *)words : NULL;
}

static status use_words(const stretch *s, const int64_t *words) {
    int64_t after = s->array->offset + s->array->length - s->first - s->rows;
    s->out->values.data = after >= ARENA_PADDING / 8
                              ? (void *)words
                              : arena_copy(s->arena, words, s->rows * sizeof *words);
    return s->out->values.data ? OK : ERR_MEMORY;
}

/* The bits that are set in any (x & mask) + addend. This is where a column first comes from memory,
 * so it goes a cache line at a time. */
ALWAYS_INLINE uint64_t gather_bits(const int64_t *x, size_t rows, uint64_t mask, uint64_t addend) {
    enum { LINE = 8 };
    uint64_t lanes[2] = {0};
    size_t row = 0;
    for (; row + LINE <= rows; row += LINE) {
        prefetch_past(x + row);
#pragma GCC unroll 8
        for (size_t i = 0; i < LINE; i++)
            lanes[i % 2] |= ((uint64_t)x[row + i] & mask) + addend;
    }
    for (; row < rows; row++)
        lanes[0] |= ((uint64_t)x[row] & mask) + addend;
    return lanes[0] | lanes[1];
}

/* Whether all lie from `-bound` up to `bound`, a power of two. */
static bool are_within(const int64_t *x, size_t rows, uint64_t bound) {
    return gather_bits(x, rows, UINT64_MAX, bound) < 2 * bound;
}

static status read_integers(const stretch *s) {
    const arrow_column *c = s->column;
    vector *v = &s->out->values;
    bool is_time = type_is_timestamp(c->type);
    bool may_be_unfit = is_time || (c->cells.layout == LAYOUT_UNSIGNED && c->cells.width == 8);
    const int64_t *words = c->factor == 1 ? plain_words(s) : NULL;
    if (words && (!may_be_unfit || (is_time && are_within(words, s->rows, TIME_RANGE / 2))))
        return use_words(s, words);
    TRY(allocate(s));
    widen(s, c->cells, v->i64);
    int64_t most = is_time ? (TIME_RANGE - 1) / c->factor : INT64_MAX, least = is_time ? -most : 0;
    for (uint32_t row = 0; may_be_unfit && row < s->rows; row++) {
        if (UNLIKELY(v->i64[row] < least || v->i64[row] > most))
            TRY(set_unfit(s, row));
        v->i64[row] *= c->factor;
    }
    return OK;
}

static status read_bits(const stretch *s) {
    TRY(allocate(s));
    for (uint32_t row = 0; row < s->rows; row++)
        s->out->values.i64[row] =
            !is_absent(s, row) && bit_at(s->array->buffers[1], place_of(s, row));
    return OK;
}

/* ---- Reals ---- */

static double real_of_text(const char *text, int length) {
    double x;
    real_from_prefix(text, text + length, &x);
    return x;
}

/* The nearest real to digits * 10^exponent. If both factors are exact, so is one operation. */
static double real_of_decimal(uint64_t digits, int exponent) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    char text[48];
    if (digits >> 53 || abs(exponent) >= (int)COUNT_OF(powers))
        return real_of_text(
            text, snprintf(text, sizeof text, "%llue%d", (unsigned long long)digits, exponent));
    return exponent < 0 ? (double)digits / powers[-exponent] : (double)digits * powers[exponent];
}

/* A float is read as it is printed, so 0.1 stays 0.1, as it does in the same table's CSV. */
static double real_of_single(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    if (x == 0 || !isfinite(x))
        return x;
    decimal shortest = shortest_single(fabsf(x));
    return copysign(real_of_decimal(shortest.digits, shortest.exponent), x);
}

static double real_of_half(uint32_t bits) {
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

/* Only what is above infinity carries into the sign. */
static bool has_nan(const int64_t *reals, size_t rows) {
    return gather_bits(reals, rows, INT64_MAX, (UINT64_C(1) << 52) - 1) >> 63;
}

/* NaN is NULL. */
static status read_reals(const stretch *s) {
    vector *v = &s->out->values;
    int width = s->column->cells.width;
    const int64_t *words = plain_words(s);
    if (words && !has_nan(words, s->rows))
        return use_words(s, words);
    TRY(allocate(s));
    widen(s, s->column->cells, v->i64);
    for (uint32_t row = 0; row < s->rows; row++) {
        if (width < 8)
            v->f64[row] = (width == 4 ? real_of_single : real_of_half)((uint32_t)v->i64[row]);
        if (UNLIKELY(isnan(v->f64[row])))
            TRY(set_null(s, row));
    }
    return OK;
}

/* ---- Decimals: two's complement, of up to 256 bits ---- */

enum { LIMBS = 4 };

/* Gives its size in `limbs`, and whether it is negative. */
static bool load_decimal(const char *bytes, int width, uint64_t *limbs) {
    bool is_negative = (signed char)bytes[width - 1] < 0, carry = true;
    memset(limbs, is_negative ? 0xFF : 0, LIMBS * sizeof *limbs);
    memcpy(limbs, bytes, (size_t)width);
    for (int i = 0; is_negative && i < LIMBS; i++) {
        limbs[i] = ~limbs[i] + carry;
        carry &= !limbs[i];
    }
    return is_negative;
}

static double real_of_limbs(uint64_t *limbs, int exponent) {
    enum { DIGITS = 78 };
    char text[DIGITS + 16];
    for (int digit = DIGITS; digit--;) {
        unsigned __int128 rest = 0;
        for (int i = LIMBS; i--; rest %= 10)
            limbs[i] = (uint64_t)((rest = rest << 64 | limbs[i]) / 10);
        text[digit] = (char)('0' + (int)rest);
    }
    return real_of_text(text,
                        DIGITS + snprintf(text + DIGITS, sizeof text - DIGITS, "e%d", exponent));
}

static status read_decimals(const stretch *s) {
    const arrow_column *c = s->column;
    vector *v = &s->out->values;
    TRY(allocate(s));
    for (uint32_t row = 0; row < s->rows; row++) {
        uint64_t limbs[LIMBS] = {0};
        const char *bytes = (const char *)s->array->buffers[1] + place_of(s, row) * c->cells.width;
        bool is_negative = !is_absent(s, row) && load_decimal(bytes, c->cells.width, limbs);
        bool is_large = limbs[1] | limbs[2] | limbs[3];
        if (c->scale)
            v->f64[row] = (is_negative ? -1 : 1) * (is_large ? real_of_limbs(limbs, -c->scale)
                                                             : real_of_decimal(*limbs, -c->scale));
        else if (is_large || *limbs > (uint64_t)INT64_MAX + is_negative)
            TRY(set_unfit(s, row));
        else
            v->i64[row] = (int64_t)(is_negative ? 0 - *limbs : *limbs);
    }
    return OK;
}

/* ---- Any column ---- */

static bool has_buffers(const struct ArrowArray *array, arrow_layout layout) {
    int wanted = layout >= LAYOUT_OFFSETS ? 3 : 2;
    return array->n_buffers >= wanted && array->buffers[1];
}

static status read_nulls(const stretch *s) {
    vector *v = &s->out->values;
    v->data = arena_zalloc(s->arena, s->rows * sizeof(text_ref));
    v->valid = arena_zalloc(s->arena, s->rows);
    return v->data && v->valid ? OK : ERR_MEMORY;
}

static status read_values(const stretch *s) {
    arrow_cells cells = s->column->cells;
    if (cells.layout == LAYOUT_NULL || !s->array->length || !s->rows)
        return read_nulls(s);
    TRY(has_buffers(s->array, cells.layout) ? read_validity(s) : ERR_DATA);
    switch (cells.layout) {
    case LAYOUT_BITS: return read_bits(s);
    case LAYOUT_REAL: return read_reals(s);
    case LAYOUT_DECIMAL: return read_decimals(s);
    case LAYOUT_OFFSETS:
    case LAYOUT_VIEWS: return arrow_read_text(s);
    default: return read_integers(s);
    }
}

ALWAYS_INLINE status pick_as(const stretch *s, const text_ref *entries, int width) {
    const char *indices = s->array->buffers[1];
    const uint8_t *valid = s->out->values.valid;
    const bool is_signed = s->column->indices.layout == LAYOUT_SIGNED;
    const uint64_t count = (uint64_t)s->array->dictionary->length;
    text_ref *restrict out = s->out->values.text;
    for (int64_t place = s->first, end = place + s->rows; place < end; place++) {
        uint64_t index = (uint64_t)load_integer(indices, place, width, is_signed);
        bool is_null = valid && !*valid++;
        if (UNLIKELY(index >= count) && !is_null)
            return ERR_DATA;
        *out++ = is_null ? (text_ref){.words = {0, 0}} : entries[index];
    }
    return OK;
}

static status pick_texts(const stretch *s, const text_ref *entries) {
    TRY(allocate(s));
    switch (s->column->indices.width) {
    case 1: return pick_as(s, entries, 1);
    case 2: return pick_as(s, entries, 2);
    case 4: return pick_as(s, entries, 4);
    default: return pick_as(s, entries, 8);
    }
}

/* Converts the entries that the rows name, each time that they do. */
static status read_picked(const stretch *s) {
    const struct ArrowArray *dictionary = s->array->dictionary;
    int64_t *picks = ARENA_ARRAY(s->arena, int64_t, s->rows);
    if (!picks)
        return ERR_MEMORY;
    widen(s, s->column->indices, picks);
    for (uint32_t row = 0; row < s->rows; row++)
        if (UNLIKELY((uint64_t)picks[row] >= (uint64_t)dictionary->length) && !is_absent(s, row))
            return ERR_DATA;
    return read_values(
        &(stretch){s->column, dictionary, dictionary->offset, s->rows, picks, s->arena, s->out});
}

/* A small dictionary of text is converted whole, once. */
static status read_dictionary(const stretch *s) {
    const struct ArrowArray *dictionary = s->array->dictionary;
    TRY(dictionary && has_buffers(s->array, LAYOUT_SIGNED) ? read_validity(s) : ERR_DATA);
    if (!type_is_text(s->column->type) || dictionary->length > s->rows / 2)
        return read_picked(s);
    arrow_values all = {.values.type = s->column->type};
    TRY(read_values(&(stretch){s->column, dictionary, dictionary->offset,
                               (uint32_t)dictionary->length, NULL, s->arena, &all}));
    return all.values.valid || all.has_bad_text ? read_picked(s) : pick_texts(s, all.values.text);
}

static status read_column(stretch *s) {
    const arrow_column *c = s->column;
    for (int level = 0; level < c->depth; level++) {
        if (c->path[level] >= s->array->n_children)
            return ERR_DATA;
        TRY(read_validity(s));
        s->array = s->array->children[c->path[level]];
        if (s->first + s->rows > s->array->length)
            return ERR_DATA;
        s->first += s->array->offset;
    }
    return c->indices.layout && s->rows ? read_dictionary(s) : read_values(s);
}

status arrow_read(const arrow_column *column, const struct ArrowArray *table, int64_t first,
                  uint32_t rows, arena *a, arrow_values *out, failure *err) {
    *out = (arrow_values){.values.type = column->type};
    status outcome =
        read_column(&(stretch){column, table, table->offset + first, rows, NULL, a, out});
    return outcome == ERR_DATA
               ? fail(err, outcome, "%s: the Arrow data of column \"%s\" is malformed",
                      column->label, column->name)
               : outcome;
}
