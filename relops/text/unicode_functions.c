/* unicode_functions.c: the functions that need Unicode's tables, which utf8proc has.
 *
 * ASCII text takes a path of its own. A byte that is no part of a character is left as it is. */
#include <utf8proc.h>

#include "relops/scalar/function.h"

/* Returns the width of the character at `at`, and gives its code; -1 for a stray byte. */
static size_t read_character(slice text, size_t at, int32_t *code) {
    utf8proc_ssize_t width = utf8proc_iterate((const uint8_t *)text.bytes + at,
                                              (utf8proc_ssize_t)(text.length - at), code);
    return width > 0 ? (size_t)width : 1;
}

/* No character's other case is more than half as long again. */
static status map_characters(const call *c, uint32_t row, int32_t map(int32_t)) {
    slice text = call_text(c, 0, row);
    uint8_t *bytes = arena_alloc(c->f->arena, 2 * text.length), *to = bytes;
    if (!bytes)
        return ERR_MEMORY;
    for (size_t at = 0, width; at < text.length; at += width) {
        int32_t code;
        width = read_character(text, at, &code);
        if (code < 0)
            *to++ = (uint8_t)text.bytes[at];
        else
            to += utf8proc_encode_char(map(code), to);
    }
    TRY(text_check_length(c->f, (size_t)(to - bytes)));
    return call_return_text(c, row, (const char *)bytes, (size_t)(to - bytes));
}

static status change_case(const call *c, uint32_t row, char first) {
    slice text = call_text(c, 0, row);
    if (!is_ascii(text))
        return map_characters(c, row, first == 'A' ? utf8proc_tolower : utf8proc_toupper);
    char *bytes;
    TRY(text_start(c->f, text.length, &c->out->v.text[row], &bytes));
    /* Inline text is two words that overlap, with zeros after it. */
    size_t last = MAX(text.length, TEXT_INLINE) - 8;
    for (size_t i = 0; i < last + 8; i += 8) {
        uint64_t word = flip_letters(load_bytes(text.bytes + MIN(i, last), 8), first);
        memcpy(bytes + MIN(i, last), &word, sizeof word);
    }
    return text_finish(&c->out->v.text[row]);
}

static status lower_row(const call *c, uint32_t row) {
    return change_case(c, row, 'A');
}

static status upper_row(const call *c, uint32_t row) {
    return change_case(c, row, 'a');
}

/* A letter keeps its accents, and an emoji its parts. */
static void reverse_graphemes(slice text, char *out) {
    int32_t before = -1, code, state = 0;
    size_t start = 0;
    for (size_t at = 0, width; at < text.length; at += width, before = code) {
        width = read_character(text, at, &code);
        if (before < 0 || code < 0 || utf8proc_grapheme_break_stateful(before, code, &state)) {
            memcpy(out + text.length - at, text.bytes + start, at - start);
            start = at;
        }
    }
    memcpy(out, text.bytes + start, text.length - start);
}

static status reverse_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    char *bytes;
    TRY(text_start(c->f, text.length, &c->out->v.text[row], &bytes));
    if (!is_ascii(text))
        reverse_graphemes(text, bytes);
    else
        for (size_t i = 0; i < text.length; i++)
            bytes[i] = text.bytes[text.length - 1 - i];
    return text_finish(&c->out->v.text[row]);
}

static bool is_utf8(slice text) {
    int32_t code = 0;
    for (size_t at = is_ascii(text) ? text.length : 0; at < text.length && code >= 0;)
        at += read_character(text, at, &code);
    return code >= 0;
}

static int hex_value(char digit) {
    char letter = ascii_lower(digit);
    return is_digit(digit) ? digit - '0' : letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

/* Whoever sends a request chooses its escapes, so bad ones must not end the query. */
static status url_decode_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    if (!memchr(text.bytes, '%', text.length))
        return call_return_text(c, row, text.bytes, text.length);
    char *bytes = arena_alloc(c->f->arena, text.length);
    size_t length = 0;
    if (!bytes)
        return ERR_MEMORY;
    for (const char *p = text.bytes, *end = p + text.length; p < end; p++) {
        bool escape = *p == '%' && end - p > 2 && hex_value(p[1]) >= 0 && hex_value(p[2]) >= 0;
        bytes[length++] = (char)(escape ? hex_value(p[1]) * 16 + hex_value(p[2]) : *p);
        p += escape ? 2 : 0;
    }
    return is_utf8((slice){bytes, length}) ? call_return_text(c, row, bytes, length)
                                           : call_return_null(c, row);
}

static status url_encode_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    char *bytes = arena_alloc(c->f->arena, 3 * text.length + 1), *to = bytes;
    if (!bytes)
        return ERR_MEMORY;
    for (const char *p = text.bytes; p < text.bytes + text.length; p++) {
        char letter = ascii_lower(*p);
        bool is_plain =
            is_digit(*p) || (letter >= 'a' && letter <= 'z') || (*p && strchr("-_.~", *p));
        *to++ = is_plain ? *p : '%';
        for (int shift = 4; !is_plain && shift >= 0; shift -= 4)
            *to++ = "0123456789ABCDEF"[(uint8_t)*p >> shift & 15];
    }
    TRY(text_check_length(c->f, (size_t)(to - bytes)));
    return call_return_text(c, row, bytes, (size_t)(to - bytes));
}

static status unicode_row(const call *c, uint32_t row) {
    int32_t code = -1;
    if (call_text(c, 0, row).length)
        read_character(call_text(c, 0, row), 0, &code);
    c->out->v.i64[row] = code;
    return OK;
}

static status chr_row(const call *c, uint32_t row) {
    int64_t code = operand_integer(c->args, row);
    uint8_t bytes[TEXT_INLINE] = {0};
    if (code < 0 || code > INT32_MAX || !utf8proc_codepoint_valid((int32_t)code))
        return call_return_null(c, row);
    size_t length = (size_t)utf8proc_encode_char((int32_t)code, bytes);
    return call_return_text(c, row, (const char *)bytes, length);
}

/* What `wanted` becomes: the character of `to` at its place in `from`, or nothing. */
static slice translated(slice wanted, slice from, slice to) {
    const char *from_end = from.bytes + from.length, *to_end = to.bytes + to.length;
    for (const char *f = from.bytes, *t = to.bytes; f < from_end;) {
        size_t width = character_width(f, from_end);
        slice other = {t, t < to_end ? character_width(t, to_end) : 0};
        if (width == wanted.length && !memcmp(f, wanted.bytes, width))
            return other;
        f += width;
        t += other.length;
    }
    return wanted;
}

static status translate_row(const call *c, uint32_t row, void *state) {
    buffer *out = state;
    slice text = call_text(c, 0, row);
    out->length = 0;
    for (const char *p = text.bytes, *end = p + text.length; p < end;) {
        slice own = {p, character_width(p, end)};
        slice other = translated(own, call_text(c, 1, row), call_text(c, 2, row));
        buffer_append(out, other.bytes, other.length);
        p += own.length;
    }
    return call_return_buffer(c, row, out);
}

static status translate_column(const call *c) {
    buffer text = {.mem = c->f->arena->mem};
    status result = call_each_row(c, &text, translate_row);
    buffer_free(&text);
    return result;
}

const scalar_function unicode_functions[] = {
    {"lower", "t", TYPE_TEXT, .row = lower_row, .help = "(s): `s` in small letters",
     .example = "lower('ÉTÉ') => été"},
    {.name = "lcase"},
    {"upper", "t", TYPE_TEXT, .row = upper_row, .help = "(s): `s` in capitals",
     .example = "upper('ελ') => ΕΛ"},
    {.name = "ucase"},
    {"reverse", "t", TYPE_TEXT, .row = reverse_row, .help = "(s): `s` backwards",
     .example = "reverse('café') => éfac"},
    {"url_decode", "t", TYPE_TEXT, .row = url_decode_row,
     .help = "(s): `s` with each `%XX` decoded, and `+` kept; NULL if that is not UTF-8",
     .example = "url_decode('caf%C3%A9%2F') => café/"},
    {"url_encode", "t", TYPE_TEXT, .row = url_encode_row,
     .help = "(s): `s` with `%XX` for all but letters, digits and `-_.~`",
     .example = "url_encode('a b/é') => a%20b%2F%C3%A9"},
    {"unicode", "t", TYPE_INT, .row = unicode_row,
     .help = "(s): the code of the first character, or -1", .example = "unicode('é') => 233"},
    {.name = "ord"},
    {"chr", "i", TYPE_TEXT, .row = chr_row, .help = "(n): the character with that code",
     .example = "chr(233) => é"},
    {"translate", "ttt", TYPE_TEXT, .column = translate_column,
     .help =
         "(s, from, to): `s` with each character of `from` replaced by that of `to`, or dropped",
     .example = "translate('1.234,5', ',.', '.') => 1234.5"},
    {0},
};
