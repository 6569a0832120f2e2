/* read_text.c: Arrow's three layouts of text as a vector. Short texts are copied into their
 * references, and long ones point into the table. Every offset is checked against its buffer. */
#include "io/arrow/stretch.h"
#include "io/bytes/utf8_check.h"

#define HIGH_BITS UINT64_C(0x8080808080808080)

/* `after` is how many bytes follow it in its buffer. `*high` gathers the bits of short texts. */
ALWAYS_INLINE status set_text(const stretch *s, uint32_t row, const char *bytes, int64_t length,
                              int64_t after, uint64_t *high) {
    if (UNLIKELY(length < 0 || after < 0 || length > INT32_MAX))
        return length > INT32_MAX ? set_unfit(s, row) : ERR_DATA;
    text_ref *text = &s->out->values.text[row];
    *text = text_borrow(bytes, (size_t)length);
    if (length <= TEXT_INLINE) {
        *high |= text->words[0] | text->words[1];
        return OK;
    }
    s->out->has_bad_text |= !utf8_is_valid(bytes, (size_t)length);
    return after < ARENA_PADDING ? text_keep(text, s->arena) : OK;
}

static void check_short_texts(const stretch *s, uint64_t high) {
    const text_ref *text = s->out->values.text;
    for (uint32_t row = 0; high & HIGH_BITS && row < s->rows; row++)
        if (text[row].length <= TEXT_INLINE &&
            (text[row].words[0] | text[row].words[1]) & HIGH_BITS)
            s->out->has_bad_text |= !utf8_is_valid(text[row].bytes, text[row].length);
}

/* A text of up to 12 bytes, from a place where 12 can be read. */
ALWAYS_INLINE text_ref short_text(const char *bytes, uint64_t length, uint64_t *high) {
    static const char ones[2 * TEXT_INLINE] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    const char *mask = ones + TEXT_INLINE - length;
    text_ref text = {.words = {length | (load_unsigned(bytes, 4) & load_unsigned(mask, 4)) << 32,
                               load_bytes(bytes + 4, 8) & load_bytes(mask + 4, 8)}};
    *high |= text.words[0] | text.words[1];
    return text;
}

/* Reads from `row` on while the texts are short and there, as keys mostly are; gives the row at
 * which that ends. `size` is that of the bytes. */
ALWAYS_INLINE uint32_t read_short_offsets(const stretch *s, uint32_t row, int width, int64_t size,
                                          uint64_t *high) {
    const char *offsets = (const char *)s->array->buffers[1] + s->first * width;
    const char *data = s->array->buffers[2];
    const uint8_t *valid = s->out->values.valid;
    text_ref *out = s->out->values.text;
    if (s->picks || !data || size < TEXT_INLINE)
        return row;
    for (uint32_t rows = s->rows; row < rows && (!valid || valid[row]); row++) {
        uint64_t start = (uint64_t)load_integer(offsets, row, width, true);
        uint64_t length = (uint64_t)load_integer(offsets, row + 1, width, true) - start;
        if (length > TEXT_INLINE || start > (uint64_t)size - TEXT_INLINE)
            break;
        prefetch_past(offsets + (size_t)row * width);
        prefetch_past(data + start);
        out[row] = short_text(data + start, length, high);
    }
    return row;
}

ALWAYS_INLINE uint32_t read_short_views(const stretch *s, uint32_t row, uint64_t *high) {
    const char *view = (const char *)s->array->buffers[1] + (s->first + row) * 16;
    const uint8_t *valid = s->out->values.valid;
    text_ref *out = s->out->values.text;
    for (uint32_t rows = s->picks ? 0 : s->rows; row < rows && (!valid || valid[row]); row++) {
        uint64_t length = load_unsigned(view, 4);
        if (length > TEXT_INLINE)
            break;
        prefetch_past(view);
        out[row] = short_text(view + 4, length, high);
        view += 16;
    }
    return row;
}

ALWAYS_INLINE status read_offsets(const stretch *s, int width) {
    const char *offsets = s->array->buffers[1], *data = s->array->buffers[2];
    int64_t size = load_integer(offsets, s->array->offset + s->array->length, width, true);
    uint64_t high = 0;
    TRY(allocate(s));
    for (uint32_t row = 0; (row = read_short_offsets(s, row, width, size, &high)) < s->rows;
         row++) {
        if (is_absent(s, row)) {
            s->out->values.text[row] = (text_ref){.words = {0, 0}};
            continue;
        }
        int64_t start = load_integer(offsets, place_of(s, row), width, true);
        int64_t end = load_integer(offsets, place_of(s, row) + 1, width, true);
        TRY(start >= 0 && end >= 0 && (data || !end)
                ? set_text(s, row, data ? data + start : "", end - start, size - end, &high)
                : ERR_DATA);
    }
    check_short_texts(s, high);
    return OK;
}

/* A view is a length, and then up to 12 bytes; or four bytes, a buffer's number and an offset. The
 * buffers follow the views, and last come their sizes. */
static status read_views(const stretch *s) {
    const struct ArrowArray *array = s->array;
    int64_t buffers = array->n_buffers - 3;
    uint64_t high = 0;
    TRY(allocate(s));
    for (uint32_t row = 0; (row = read_short_views(s, row, &high)) < s->rows; row++) {
        int32_t view[4] = {0};
        if (!is_absent(s, row))
            memcpy(view, (const char *)array->buffers[1] + place_of(s, row) * 16, sizeof view);
        if (view[0] <= TEXT_INLINE) {
            TRY(set_text(s, row, (const char *)&view[1], view[0], 0, &high));
            continue;
        }
        if (view[2] < 0 || view[2] >= buffers || view[3] < 0)
            return ERR_DATA;
        int64_t size = load_integer(array->buffers[2 + buffers], view[2], 8, true);
        TRY(set_text(s, row, (const char *)array->buffers[2 + view[2]] + view[3], view[0],
                     size - view[3] - view[0], &high));
    }
    check_short_texts(s, high);
    return OK;
}

status arrow_read_text(const stretch *s) {
    arrow_cells cells = s->column->cells;
    if (cells.layout == LAYOUT_VIEWS)
        return read_views(s);
    return cells.width == 4 ? read_offsets(s, 4) : read_offsets(s, 8);
}
