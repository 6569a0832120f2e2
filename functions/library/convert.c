/* convert.c: conversions, by a walk over the two types. */
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "core/number/digits.h"
#include "core/number/number.h"
#include "functions/library/library.h"

/* ---- Which there are ---- */

static bool is_bits(const szl_type *t) {
    return t->kind >= SZL_INT && t->kind <= SZL_TIME;
}

static bool is_codes(const szl_type *t) {
    return t->kind == SZL_ARRAY && t->element->kind == SZL_INT;
}

static bool can_make_scalar(const szl_type *to, const szl_type *from, unsigned *takes) {
    const szl_type *other = to->kind == SZL_STRING ? from : to;
    if (to->kind == SZL_STRING || from->kind == SZL_STRING) {
        bool has_name = other->kind == SZL_TIME || szl_is_text(other) || is_codes(other);
        *takes |= has_name ? TAKES_NAME : is_bits(other) ? TAKES_BASE : 0;
        return other->kind != SZL_VOID && other->kind != SZL_TABLE;
    }
    switch (to->kind) {
    case SZL_INT:
    case SZL_UINT: return from->kind >= SZL_BOOL && from->kind <= SZL_FLOAT;
    case SZL_FINGERPRINT: return szl_is_whole(from) || from->kind == SZL_BYTES;
    case SZL_TIME:
    case SZL_FLOAT: return szl_is_whole(from);
    case SZL_BYTES: return from->kind == SZL_FINGERPRINT || is_codes(from);
    default: return false;
    }
}

static bool can_convert(const szl_type *to, const szl_type *from, unsigned *takes,
                        szl_pairs *seen) {
    if (szl_is_scalar(to))
        return can_make_scalar(to, from, takes) || to == from;
    *takes |= is_codes(to) && from->kind == SZL_STRING ? TAKES_NAME : 0;
    if ((is_codes(to) && szl_is_text(from)) || szl_types_equal(to, from))
        return true;
    if (to->is_open || from->is_open)
        return false;
    if (!szl_pairs_add(seen, to, from))
        return !seen->is_full;
    bool are_tuples = to->kind == SZL_TUPLE && from->kind == SZL_TUPLE && to->count == from->count;
    if (!are_tuples && (from->kind != SZL_ARRAY || to->kind < SZL_ARRAY || to->kind > SZL_TUPLE))
        return false;
    for (int i = 0; i < to->count; i++)
        if (!can_convert(to->parts[i].type, are_tuples ? from->parts[i].type : from->element, takes,
                         seen))
            return false;
    return (!to->key || can_convert(to->key, from->element, takes, seen)) &&
           (!to->element || can_convert(to->element, from->element, takes, seen));
}

bool szl_can_convert(szl_conversion c, unsigned *takes) {
    return can_convert(c.to, c.from, takes, &(szl_pairs){0});
}

/* ---- Numbers ---- */

typedef struct {
    machine *m;
    int64_t base;
    const text_ref *name;
} converter;

static status fault_spelling(machine *m, const text_ref *text, const szl_type *to) {
    int length = (int)MIN(text->length, 60);
    while (length < (int)text->length && szl_continues_character(text_data(text)[length]))
        length--;
    return machine_fault(m, "\"%.*s\" cannot be converted to %s", length, text_data(text),
                         to->name);
}

static status check_base(const converter *c) {
    if (c->base < 0 || c->base == 1 || c->base > 36)
        return machine_fault(c->m, "the base %" PRId64 " is not from 2 to 36", c->base);
    return OK;
}

/* NULL if there is no memory. */
static const char *terminated(machine *m, const text_ref *text) {
    buffer *b = szl_scratch(m);
    buffer_append(b, text_data(text), text->length);
    return b->failed ? NULL : text->length ? b->data : "";
}

static status parse_whole(const converter *c, const szl_type *to, const text_ref *text, word *out) {
    TRY(check_base(c));
    const char *start = terminated(c->m, text);
    char *end;
    if (!start)
        return ERR_MEMORY;
    errno = 0;
    out->u = to->kind == SZL_INT ? (uint64_t)strtoll(start, &end, (int)c->base)
                                 : strtoull(start, &end, (int)c->base);
    bool has_suffix = end > start && to->kind != SZL_INT &&
                      ascii_lower(*end) == (to->kind == SZL_UINT ? 'u' : 'p');
    return errno || end == start || end[has_suffix] ? fault_spelling(c->m, text, to) : OK;
}

status szl_parse_int(machine *m, const void *data, const word *args, word *result) {
    (void)data;
    const text_ref *text = text_at(args);
    bool is_decimal = args[2].i == 10 || (!args[2].i && text->bytes[0] != '0');
    uint32_t count = 0;
    int64_t sum = 0;
    for (; count < MIN(text->length, TEXT_INLINE) && is_digit(text->bytes[count]); count++)
        sum = 10 * sum + text->bytes[count] - '0';
    if (!is_decimal || !count || count < text->length)
        return parse_whole(&(converter){m, .base = args[2].i}, SZL(INT), text, result);
    result->i = sum;
    return OK;
}

static status parse_float(machine *m, const text_ref *text, word *out) {
    if (is_digit(text->bytes[0]) && parse_real(text_data(text), text->length, &out->d))
        return OK;
    const char *start = terminated(m, text);
    locale_t plain = start ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    char *end;
    if (!plain)
        return ERR_MEMORY;
    out->d = strtod_l(start, &end, plain);
    freelocale(plain);
    return end == start ? fault_spelling(m, text, SZL(FLOAT)) : OK;
}

/* What is out of range saturates, but a negative number wraps to a uint as an int does. */
static word truncated(const szl_type *to, double x) {
    if (x >= 0x1p63)
        return (word){.u = to->kind == SZL_INT ? INT64_MAX : x < 0x1p64 ? (uint64_t)x : UINT64_MAX};
    return (word){.i = x > -0x1p63 ? (int64_t)x : x < 0 ? INT64_MIN : 0};
}

static status make_number(const converter *c, szl_conversion k, const word *x, word *out) {
    const text_ref *text = text_at(x);
    if (k.from->kind == SZL_BYTES && text->length != sizeof *out)
        return machine_fault(c->m, "a fingerprint has 8 bytes, not %u", text->length);
    if (k.from->kind == SZL_BYTES)
        out->u = __builtin_bswap64(load_bytes(text->bytes, sizeof *out));
    else if (k.from->kind == SZL_FLOAT)
        *out = truncated(k.to, x->d);
    else if (k.from->kind != SZL_STRING && k.to->kind == SZL_FLOAT)
        out->d = k.from->kind == SZL_INT ? (double)x->i : (double)x->u;
    else if (k.from->kind != SZL_STRING)
        *out = *x;
    else if (k.to->kind == SZL_BOOL)
        out->i = ascii_lower(text->bytes[0]) == 't';
    else
        return k.to->kind == SZL_FLOAT  ? parse_float(c->m, text, out)
               : k.to->kind == SZL_TIME ? szl_parse_time(c->m, text, c->name, out)
                                        : parse_whole(c, k.to, text, out);
    return OK;
}

/* ---- Strings and bytes ---- */

static bool is_named(const converter *c, const char *name) {
    return spells(text_data(c->name), c->name->length, name);
}

static status fault_encoding(const converter *c) {
    return machine_fault(c->m, "there is no encoding \"%.*s\" for this conversion",
                         (int)c->name->length, text_data(c->name));
}

status szl_decode_string(machine *m, const void *data, const word *args, word *result) {
    (void)data;
    return szl_string_of_utf8(m, text_at(args), result);
}

static status decode(const converter *c, const text_ref *bytes, word *out) {
    if (!c->name->length || is_named(c, "utf-8"))
        return szl_string_of_utf8(c->m, bytes, out);
    bool is_hex = is_named(c, "hex");
    if (!is_hex && !is_named(c, "latin-1"))
        return fault_encoding(c);
    buffer *text = szl_scratch(c->m);
    for (const uint8_t *p = (const uint8_t *)text_data(bytes), *end = p + bytes->length; p < end;
         p++) {
        if (is_hex)
            buffer_printf(text, "%02x", *p);
        else
            TRY(szl_put_element(c->m, text, SZL(STRING), *p));
    }
    return szl_scratch_text(c->m, out);
}

static int hex_digit(char c) {
    c = ascii_lower(c);
    return is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : 0x100;
}

static status encode(const converter *c, const text_ref *string, word *out) {
    *text_at(out) = *string;
    if (!c->name->length || is_named(c, "utf-8"))
        return OK;
    bool is_hex = is_named(c, "hex");
    if (!is_hex && !is_named(c, "latin-1"))
        return fault_encoding(c);
    buffer *bytes = szl_scratch(c->m);
    for (const char *p = text_data(string), *end = p + string->length; p < end;) {
        int32_t code = is_hex && end - p > 1 ? 16 * hex_digit(p[0]) + hex_digit(p[1]) : 0x100;
        p += is_hex ? 2 : utf8proc_iterate((const uint8_t *)p, end - p, &code);
        if (code > 0xFF)
            return fault_spelling(c->m, string, SZL(BYTES));
        TRY(szl_put_element(c->m, bytes, SZL(BYTES), code));
    }
    return szl_scratch_text(c->m, out);
}

static status make_text(const converter *c, szl_conversion k, const word *x, word *out) {
    bool is_string = k.to->kind == SZL_STRING;
    if (szl_is_text(k.from))
        return is_string ? decode(c, text_at(x), out) : encode(c, text_at(x), out);
    buffer *text = szl_scratch(c->m);
    if (is_codes(k.from) && (!is_string || c->name->length)) {
        if (is_string && !is_named(c, "unicode"))
            return fault_encoding(c);
        for (int64_t i = 0; i < object_count(x->o); i++)
            TRY(szl_put_element(c->m, text, k.to, x->o->items[i].i));
    } else if (!is_string) {
        buffer_append(text, &(uint64_t){__builtin_bswap64(x->u)}, sizeof *x);
    } else if (is_bits(k.from) && k.from->kind != SZL_TIME && c->base) {
        bool is_negative = k.from->kind == SZL_INT && x->i < 0;
        TRY(check_base(c));
        szl_put_whole(text, is_negative ? 0 - x->u : x->u, is_negative, (unsigned)c->base);
    } else {
        TRY(szl_show(c->m, text, k.from, x, c->name));
    }
    return szl_scratch_text(c->m, out);
}

static status make_codes(const converter *c, szl_conversion k, const text_ref *text, word *out) {
    const uint8_t *p = (const uint8_t *)text_data(text), *end = p + text->length;
    bool is_string = k.from->kind == SZL_STRING;
    if (is_string && c->name->length && !is_named(c, "unicode"))
        return fault_encoding(c);
    size_t count = is_string ? szl_count_characters(text_data(text), text->length) : text->length;
    TRY(array_new(c->m, k.to->ir, (int64_t)count, &out->o));
    for (word *item = out->o->items; p < end; item++) {
        int32_t code = *p;
        p += is_string ? utf8proc_iterate(p, end - p, &code) : 1;
        item->i = code;
    }
    return OK;
}

/* ---- Arrays, tuples and maps ---- */

static status convert(const converter *c, szl_conversion k, const word *x, word *out, int depth);

static status make_tuple(const converter *c, szl_conversion k, const word *x, word *out,
                         int depth) {
    bool from_array = k.from->kind == SZL_ARRAY;
    if (from_array && object_count(x->o) != k.to->count)
        return machine_fault(c->m, "an array of %" PRId64 " elements cannot fill %d fields",
                             object_count(x->o), k.to->count);
    out->u = 0;
    for (int i = 0; i < k.to->count; i++) {
        szl_conversion part = {k.to->parts[i].type,
                               from_array ? k.from->element : k.from->parts[i].type};
        TRY(convert(c, part, from_array ? object_item(x->o, i) : szl_field(k.from, x, i),
                    (word *)szl_field(k.to, out, i), depth));
    }
    return OK;
}

static status make_map(const converter *c, szl_conversion k, const word *x, word *out, int depth) {
    if (object_count(x->o) % 2)
        return machine_fault(c->m, "an odd number of elements cannot make a map");
    word *key = ARENA_ARRAY(&c->m->heap, word, k.to->key->ir->words), *value;
    if (!key)
        return ERR_MEMORY;
    out->o = NULL;
    for (int64_t i = 0; i < object_count(x->o); i += 2) {
        TRY(convert(c, (szl_conversion){k.to->key, k.from->element}, object_item(x->o, i), key,
                    depth));
        TRY(map_place(c->m, k.to->ir, &out->o, key, &value));
        TRY(convert(c, (szl_conversion){k.to->element, k.from->element}, object_item(x->o, i + 1),
                    value, depth));
    }
    return OK;
}

static status make_array(const converter *c, szl_conversion k, const word *x, word *out,
                         int depth) {
    TRY(array_new(c->m, k.to->ir, object_count(x->o), &out->o));
    for (int64_t i = 0; i < object_count(x->o); i++)
        TRY(convert(c, (szl_conversion){k.to->element, k.from->element}, object_item(x->o, i),
                    object_item(out->o, i), depth));
    return OK;
}

/* Only an array turns into another kind that holds values, so two maps here are of one type. */
static status convert(const converter *c, szl_conversion k, const word *x, word *out, int depth) {
    if (k.to == k.from ||
        (k.to->kind == k.from->kind && k.to->kind != SZL_ARRAY && k.to->kind != SZL_TUPLE)) {
        value_share(k.to->ir, x);
        move_words(out, x, (size_t)k.to->ir->words);
        return OK;
    }
    if (szl_is_scalar(k.to))
        return szl_is_text(k.to) ? make_text(c, k, x, out) : make_number(c, k, x, out);
    TRY(szl_check_size(c->m, szl_scratch(c->m), depth++));
    return szl_is_text(k.from)       ? make_codes(c, k, text_at(x), out)
           : k.to->kind == SZL_TUPLE ? make_tuple(c, k, x, out, depth)
           : k.to->kind == SZL_MAP   ? make_map(c, k, x, out, depth)
                                     : make_array(c, k, x, out, depth);
}

status szl_convert(machine *m, const void *data, const word *args, word *result) {
    const szl_conversion *k = data;
    const word *after = args + k->from->ir->words;
    return convert(&(converter){m, after->i, text_at(after + 1)}, *k, args, result, 0);
}
