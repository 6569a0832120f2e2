/* text.c: strings and bytes.
 *
 * A string is indexed by character and stored as UTF-8. A ruler remembers a long string's length
 * and the last place that was sought in it, so a loop over its characters is linear. */
#include <inttypes.h>
#include <utf8proc.h>

#include "functions/library/library.h"

enum { WORTH_A_RULER = 48, REPLACEMENT = 0xFFFD };

#define HIGH_BITS UINT64_C(0x8080808080808080)
#define LOW_BITS UINT64_C(0x0101010101010101)

size_t szl_count_characters(const char *bytes, size_t length) {
    size_t count = length, i = 0;
    for (; i + 8 <= length; i += 8) {
        uint64_t x = load_bytes(bytes + i, 8);
        count -= ((x & ~(x << 1) & HIGH_BITS) >> 7) * LOW_BITS >> 56;
    }
    for (; i < length; i++)
        count -= szl_continues_character(bytes[i]);
    return count;
}

/* ---- Rulers ---- */

/* Text that grows in place keeps its ruler. `spare` serves for bytes and short strings. */
static szl_ruler *ruler_for(machine *m, const szl_type *t, const text_ref *s, szl_ruler *spare) {
    szl_context *c = szl_context_of(m);
    szl_ruler *r = spare;
    *spare = (szl_ruler){.bytes = text_data(s)};
    if (t->kind == SZL_BYTES)
        spare->length = spare->characters = s->length;
    if (spare->length < s->length && s->length >= WORTH_A_RULER) {
        for (szl_ruler *old = c->rulers; old < c->rulers + SZL_RULERS; old++)
            if (old->bytes == s->pointer && old->length <= s->length && old->length > r->length)
                r = old;
        if (r == spare)
            *(r = &c->rulers[c->next_ruler++ % SZL_RULERS]) = *spare;
    }
    r->characters += szl_count_characters(r->bytes + r->length, s->length - r->length);
    r->length = s->length;
    return r;
}

/* `index` is at most the number of characters. */
static uint32_t offset_of(szl_ruler *r, uint32_t index) {
    if (r->characters == r->length || !index)
        return index;
    if (index == r->characters)
        return r->length;
    if (index < r->index / 2)
        r->index = r->offset = 0;
    for (; r->index < index; r->index++)
        while (szl_continues_character(r->bytes[++r->offset]))
            ;
    for (; r->index > index; r->index--)
        while (szl_continues_character(r->bytes[--r->offset]))
            ;
    return r->offset;
}

typedef struct {
    const char *bytes;
    uint32_t from, to, length;
} byte_range;

static byte_range clamped_range(szl_ruler *r, int64_t from, int64_t to) {
    to = MAX(MIN(to, (int64_t)r->characters), 0);
    uint32_t start = offset_of(r, (uint32_t)MAX(MIN(from, to), 0));
    return (byte_range){r->bytes, start, offset_of(r, (uint32_t)to), r->length};
}

static status check_index(machine *m, const szl_ruler *r, int64_t index) {
    if ((uint64_t)index < r->characters)
        return OK;
    return machine_fault(m, "index %" PRId64 " is out of range for a length of %u", index,
                         r->characters);
}

/* ---- Elements and slices ---- */

status szl_put_element(machine *m, buffer *out, const szl_type *text, int64_t code) {
    uint8_t bytes[4] = {(uint8_t)code};
    bool is_string = text->kind == SZL_STRING;
    if (is_string && (code <= 0 || code > INT32_MAX || !utf8proc_codepoint_valid((int32_t)code)))
        return machine_fault(m, "a string cannot hold the character %" PRId64, code);
    buffer_append(out, bytes, is_string ? (size_t)utf8proc_encode_char((int32_t)code, bytes) : 1);
    return OK;
}

status szl_string_length(machine *m, const void *data, const word *args, word *result) {
    result->i = ruler_for(m, data, text_at(args), &(szl_ruler){0})->characters;
    return OK;
}

status szl_string_element(machine *m, const void *data, const word *args, word *result) {
    szl_ruler spare, *r = ruler_for(m, data, text_at(args), &spare);
    TRY(check_index(m, r, args[2].i));
    uint32_t offset = offset_of(r, (uint32_t)args[2].i);
    int32_t code = (uint8_t)r->bytes[offset];
    if (r->characters < r->length)
        utf8proc_iterate((const uint8_t *)r->bytes + offset, r->length - offset, &code);
    result->i = code;
    return OK;
}

status szl_text_slice(machine *m, const void *data, const word *args, word *result) {
    szl_ruler spare;
    byte_range r = clamped_range(ruler_for(m, data, text_at(args), &spare), args[2].i, args[3].i);
    *text_at(result) = text_borrow(r.bytes + r.from, r.to - r.from);
    return OK;
}

status szl_text_splice(machine *m, const void *data, const word *args, word *result) {
    szl_ruler spare;
    byte_range r = clamped_range(ruler_for(m, data, text_at(args), &spare), args[2].i, args[3].i);
    const text_ref *middle = text_at(args + 4);
    if (r.from == r.length)
        return text_join(m, text_at(args), middle, text_at(result));
    buffer *out = szl_scratch(m);
    buffer_append(out, r.bytes, r.from);
    buffer_append(out, text_data(middle), middle->length);
    buffer_append(out, r.bytes + r.to, r.length - r.to);
    return szl_scratch_text(m, result);
}

status szl_text_replace(machine *m, const void *data, const word *args, word *result) {
    szl_ruler spare, *ruler = ruler_for(m, data, text_at(args), &spare);
    TRY(check_index(m, ruler, args[2].i));
    byte_range r = clamped_range(ruler, args[2].i, args[2].i + 1);
    buffer *out = szl_scratch(m);
    TRY(szl_put_element(m, out, data, args[3].i));
    if (args[4].i && r.length > TEXT_INLINE && out->length == r.to - r.from) {
        memcpy((char *)r.bytes + r.from, out->data, out->length);
        *text_at(result) = text_borrow(r.bytes, r.length);
        return OK;
    }
    out->length = 0;
    buffer_append(out, r.bytes, r.from);
    TRY(szl_put_element(m, out, data, args[3].i));
    buffer_append(out, r.bytes + r.to, r.length - r.to);
    return szl_scratch_text(m, result);
}

status szl_text_filled(machine *m, const void *data, const word *args, word *result) {
    int64_t count = args[0].i;
    buffer *out = szl_scratch(m);
    if (count < 0)
        return machine_fault(m, "a length cannot be %" PRId64, count);
    TRY(count ? szl_put_element(m, out, data, args[1].i) : OK);
    size_t size = out->length;
    if (count > INT32_MAX || count * size > INT32_MAX)
        return machine_fail(m, "this text passes the limit of 2 GiB");
    if (!buffer_reserve(out, count * size))
        return ERR_MEMORY;
    for (; out->length < count * size; out->length++)
        out->data[out->length] = out->data[out->length - size];
    return szl_scratch_text(m, result);
}

/* ---- From bytes ---- */

/* Whether it is ASCII with no NUL. */
static bool is_plain(const char *bytes, size_t length) {
    typedef signed char lanes __attribute__((vector_size(16), aligned(1)));
    if (length < sizeof(lanes)) {
        while (length && (signed char)bytes[length - 1] > 0)
            length--;
        return !length;
    }
    lanes good = *(const lanes *)(bytes + length - sizeof good) > 0;
    for (size_t i = 0; i + sizeof good < length; i += sizeof good)
        good &= *(const lanes *)(bytes + i) > 0;
    uint64_t halves[2];
    memcpy(halves, &good, sizeof halves);
    return (halves[0] & halves[1]) == UINT64_MAX;
}

static size_t valid_length(const char *bytes, size_t length) {
    size_t at = 0;
    for (ptrdiff_t step = 1; at < length && step > 0; at += (size_t)MAX(step, 0))
        step = (signed char)bytes[at] >= 0
                   ? 1
                   : utf8proc_iterate((const uint8_t *)bytes + at, (ptrdiff_t)(length - at),
                                      &(int32_t){0});
    return at;
}

status szl_string_of_utf8(machine *m, const text_ref *bytes, word *result) {
    const char *p = text_data(bytes), *end = p + bytes->length;
    bool plain = is_plain(p, bytes->length);
    if (!plain && memchr(p, 0, bytes->length))
        return machine_fault(m, "a string cannot hold a NUL");
    if (plain || valid_length(p, bytes->length) == bytes->length) {
        *text_at(result) = *bytes;
        return OK;
    }
    buffer *out = szl_scratch(m);
    while (p < end) {
        size_t valid = valid_length(p, (size_t)(end - p));
        buffer_append(out, p, valid);
        if (!valid)
            TRY(szl_put_element(m, out, SZL(STRING), REPLACEMENT));
        p += MAX(valid, 1);
    }
    return szl_scratch_text(m, result);
}

/* ---- Functions ---- */

static status change_case(machine *m, const void *data, const word *args, word *result) {
    bool upper = ((const szl_function *)data)->variant;
    const uint8_t *p = (const uint8_t *)text_data(text_at(args)), *end = p + text_at(args)->length;
    buffer *out = szl_scratch(m);
    uint8_t *next = (uint8_t *)buffer_reserve(out, 2 * (size_t)(end - p));
    if (!next)
        return ERR_MEMORY;
    for (int32_t code; p < end;) {
        if (*p < 0x80) {
            *next++ = *p ^ ((uint8_t)(*p - (upper ? 'a' : 'A')) < 26 ? 0x20 : 0);
            p++;
            continue;
        }
        p += utf8proc_iterate(p, end - p, &code);
        code = !upper ? utf8proc_tolower(code) : code == 0xDF ? code : utf8proc_toupper(code);
        next += utf8proc_encode_char(code, next);
    }
    out->length = (size_t)((char *)next - out->data);
    return szl_scratch_text(m, result);
}

static void copy_backward(char *to, const text_ref *text) {
    for (const char *start = text_data(text), *p = start + text->length; p > start;)
        *to++ = *--p;
}

/* Trying a long part at each place would be quadratic, so memmem seeks it with both reversed. */
static status find_last(machine *m, const text_ref *whole, const text_ref *part,
                        const char **found) {
    enum { LONG_PART = 256 };
    const char *text = text_data(whole);
    if (part->length < LONG_PART) {
        for (size_t end = whole->length; !*found && end >= part->length; end--)
            if (!memcmp(text + end - part->length, text_data(part), part->length))
                *found = text + end - part->length;
        return OK;
    }
    char *both = buffer_reserve(szl_scratch(m), (size_t)whole->length + part->length);
    if (!both)
        return ERR_MEMORY;
    copy_backward(both, whole);
    copy_backward(both + whole->length, part);
    const char *first = memmem(both, whole->length, both + whole->length, part->length);
    *found = first ? text + (whole->length - part->length - (size_t)(first - both)) : NULL;
    return OK;
}

static status find(machine *m, const void *data, const word *args, word *result) {
    const szl_function *f = data;
    const text_ref *part = text_at(args), *whole = part + 1;
    const char *text = text_data(whole), *found = NULL;
    if (f->variant)
        TRY(find_last(m, whole, part, &found));
    else
        found = memmem(text, whole->length, text_data(part), part->length);
    result->i = found ? found - text : -1;
    if (found && *f->takes == 's')
        result->u = szl_count_characters(text, result->u);
    return machine_heed(m);
}

static status replace(machine *m, const void *data, const word *args, word *result) {
    (void)data;
    const text_ref *whole = text_at(args), *old = whole + 1, *new = whole + 2;
    const char *p = text_data(whole), *end = p + whole->length, *found;
    buffer *out = szl_scratch(m);
    for (bool more = old->length;
         more && (found = memmem(p, (size_t)(end - p), text_data(old), old->length));
         more = args[6].i) {
        buffer_append(out, p, (size_t)(found - p));
        buffer_append(out, text_data(new), new->length);
        TRY(szl_check_size(m, out, 0));
        p = found + old->length;
    }
    buffer_append(out, p, (size_t)(end - p));
    return szl_scratch_text(m, result);
}

static bool is_blank(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Returns the comma after the field, or `end`. What follows a closing quote is dropped. */
static const char *read_csv_field(const char *p, const char *end, buffer *out) {
    while (p < end && is_blank(*p))
        p++;
    bool is_quoted = p < end && *p == '"';
    for (p += is_quoted; is_quoted && p < end; p++) {
        if (*p == '"' && (++p == end || *p != '"'))
            break;
        buffer_append(out, p, 1);
    }
    const char *comma = p < end ? memchr(p, ',', (size_t)(end - p)) : NULL,
               *last = comma ? comma : end;
    while (last > p && is_blank(last[-1]))
        last--;
    if (!is_quoted)
        buffer_append(out, p, (size_t)(last - p));
    return comma ? comma : end;
}

static status split_csv_line(machine *m, const void *data, const word *args, word *result) {
    (void)data;
    const char *p = text_data(text_at(args)), *end = p + text_at(args)->length;
    heap_object *fields = NULL;
    for (bool more = p < end; more; p += more) {
        word field[2];
        p = read_csv_field(p, end, szl_scratch(m));
        TRY(szl_scratch_text(m, field));
        TRY(array_add(m, szl_bytes_array.ir, &fields, field, 1));
        more = p < end;
    }
    result->o = fields;
    return OK;
}

const szl_function szl_text_functions[] = {{"lowercase", "s", 's', change_case, false},
                                           {"uppercase", "s", 's', change_case, true},
                                           {"strfind", "ss", 'i', find, false},
                                           {"strrfind", "ss", 'i', find, true},
                                           {"bytesfind", "yy", 'i', find, false},
                                           {"bytesrfind", "yy", 'i', find, true},
                                           {"strreplace", "sssb", 's', replace, 0},
                                           {"splitcsvline", "y", 'Y', split_csv_line, 0},
                                           {0}};
