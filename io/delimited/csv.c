#include "io/delimited/csv.h"

#include "core/number/digits.h"

static const char *skip_padding(const char *p, char delimiter) {
    while (is_padding(*p) && *p != delimiter)
        p++;
    return p;
}

/* What follows the quote that closes the field opened at `p`; NULL if none does. */
static const char *skip_quoted(const char *p, const char *end) {
    do {
        p = memchr(p + 1, '"', (size_t)(end - p - 1));
    } while (p && *++p == '"');
    return p;
}

record_extent csv_extent(const char *text, size_t length, char delimiter) {
    record_extent extent = {.shape = SHAPE_COMPLETE};
    const char *p = text;
    do {
        extent.fields++;
        p = skip_padding(p, delimiter);
        if (*p != '"') {
            for (; *p != delimiter && *p != '\n'; p++)
                extent.stray_quote |= *p == '"';
            continue;
        }
        p = skip_quoted(p, text + length);
        if (p)
            p = skip_padding(p, delimiter);
        if (!p || (*p != delimiter && *p != '\n')) {
            extent.shape = p ? SHAPE_BROKEN : SHAPE_OPEN;
            extent.length = line_length(text, length);
            return extent;
        }
    } while (*p++ != '\n');
    extent.length = (size_t)(p - text);
    return extent;
}

/* ---- libcsv ---- */

static int trims(unsigned char c) {
    return is_padding((char)c);
}

static int ends_record(unsigned char c) {
    return c == '\n';
}

static void close_parser(void *parser) {
    csv_free(parser);
}

status csv_splitter_open(char delimiter, int capacity, arena *a, csv_splitter **out) {
    csv_splitter *s = *out = ARENA_NEW(a, csv_splitter);
    if (!s || !(s->fields = ARENA_ARRAY(a, record_field, capacity)) ||
        csv_init(&s->parser, CSV_EMPTY_IS_NULL))
        return ERR_MEMORY;
    s->capacity = capacity;
    csv_set_delim(&s->parser, (unsigned char)delimiter);
    csv_set_space_func(&s->parser, trims);
    csv_set_term_func(&s->parser, ends_record);
    return arena_defer(a, close_parser, &s->parser);
}

static void take_field(void *bytes, size_t length, void *splitter) {
    csv_splitter *s = splitter;
    if (s->count++ >= s->capacity)
        return;
    s->fields[s->count - 1] =
        (record_field){bytes ? memcpy(s->room, bytes, length) : NULL, (uint32_t)length};
    s->room += length;
}

status csv_split(csv_splitter *s, const char *record, size_t length, arena *keep) {
    s->count = 0;
    s->room = arena_zalloc(keep, length);
    if (!s->room)
        return ERR_MEMORY;
    csv_set_blk_size(&s->parser, length);
    return csv_parse(&s->parser, record, length, take_field, NULL, s) == length ? OK : ERR_MEMORY;
}

/* ---- Lines that are not rows ---- */

bool csv_is_empty(const char *text, char delimiter) {
    for (const char *p = text;; p++) {
        bool first = p == text;
        p = skip_padding(p, delimiter);
        bool quoted = p[0] == '"' && p[1] == '"';
        if (quoted)
            p = skip_padding(p + 2, delimiter);
        if (*p != delimiter)
            return *p == '\n' && !(first && quoted);
    }
}

static bool counts_in_key(char c, char delimiter) {
    return c == delimiter || ((unsigned char)c > ' ' && c != '"');
}

const char *csv_header_key(const record_field *fields, int count, char delimiter, arena *a) {
    size_t size = 1;
    for (int i = 0; i < count; i++)
        size += fields[i].length + 1;
    char *key = arena_zalloc(a, size);
    char *out = key;
    for (int i = 0; key && i < count; i++) {
        if (i)
            *out++ = delimiter;
        for (uint32_t at = 0; at < fields[i].length; at++)
            if (counts_in_key(fields[i].bytes[at], delimiter))
                *out++ = ascii_lower(fields[i].bytes[at]);
    }
    return key;
}

bool csv_is_header(const char *text, const char *key, char delimiter) {
    if (text[0] == '\xEF' && text[1] == '\xBB' && text[2] == '\xBF')
        text += 3; /* Files joined by cat keep their byte-order marks. */
    for (; *text != '\n'; text++)
        if (counts_in_key(*text, delimiter) && ascii_lower(*text) != *key++)
            return false;
    return !*key;
}
