/* logfmt.c: lines of key=value and key="value". A key with no value is true.
 *
 * A line fits if it starts with a pair, and the first of two equal keys counts, so a line is read
 * only as far as the last key in use. */
#include "io/logs/log.h"

static const char truth[] = "true";

typedef struct {
    log_splitter log;
    record_field *keys; /* For each slot. */
    uint64_t line;      /* How many have been split. */
    uint64_t *met_in;   /* For each slot, the last line that had its key. */
} picker;

typedef struct {
    record_field key, value;
    bool is_bare, is_quoted;
} pair;

/* Moves `*at` past the pair and the spaces after it. */
ALWAYS_INLINE pair take_pair(const char **at, const char *end) {
    const char *start = *at, *p = find_either(start, end, '=', ' ');
    pair x = {{start, (uint32_t)(p - start)}, {truth, 4}, .is_bare = p == end || *p == ' '};
    if (!x.is_bare) {
        x.is_quoted = ++p < end && *p == '"';
        start = p + x.is_quoted;
        p = x.is_quoted ? find_unescaped(start, end, '"') : find_byte(start, end, ' ');
        x.value = p > start || x.is_quoted ? log_value(start, p) : (record_field){0};
    }
    for (p += p < end; p < end && *p == ' ';)
        p++;
    *at = p;
    return x;
}

static bool is_key(record_field key) {
    for (uint32_t i = 0; i < key.length; i++) {
        char c = key.bytes[i];
        if (!is_letter(c) && !(c & 0x80) && c != '_' && c != '@' &&
            !(i && (is_digit(c) || c == '.' || c == '-' || c == '/' || c == '#')))
            return false;
    }
    return key.length;
}

static bool starts_with_pair(record_field line) {
    const char *end = line.bytes + line.length, *mark = find_byte(line.bytes, end, '=');
    return mark < end && is_key((record_field){line.bytes, (uint32_t)(mark - line.bytes)});
}

/* The slot of this very key, else of one that differs in case; or -1. */
ALWAYS_INLINE int find_slot(const picker *k, record_field key) {
    int similar = -1;
    for (int i = 0; i < k->log.width; i++) {
        record_field name = k->keys[i];
        if (name.length != key.length || (*name.bytes ^ *key.bytes) & ~0x20)
            continue;
        if (!memcmp(name.bytes, key.bytes, key.length))
            return i;
        similar = strncasecmp(name.bytes, key.bytes, key.length) ? similar : i;
    }
    return similar;
}

static uint32_t split(log_splitter *s, const record_field *lines, uint32_t count,
                      record_field *rows) {
    picker *k = (picker *)s;
    for (uint32_t i = 0; i < count; i++, rows += s->width) {
        if (!starts_with_pair(lines[i]))
            return i;
        const char *p = lines[i].bytes, *end = p + lines[i].length;
        k->line++;
        for (int left = s->width; left && p < end;) {
            pair x = take_pair(&p, end);
            int slot = find_slot(k, x.key);
            if (slot < 0 || k->met_in[slot] == k->line)
                continue;
            rows[slot] = x.is_quoted ? log_unescape(s, x.value, "\"\\nrt", "\"\\\n\r\t") : x.value;
            if (!x.is_bare) { /* A bare key may be a word of an unquoted sentence. */
                k->met_in[slot] = k->line;
                left--;
            }
        }
    }
    return count;
}

static status open_splitter(const char *argument, const char *const *names, int count, arena *a,
                            void **splitter) {
    (void)argument;
    TRY(log_open(sizeof(picker), (log_splitter){split, .misfit = MISFIT("key=value pairs")},
                 (record_columns){0}, names, count, a, splitter));
    picker *k = *splitter;
    k->keys = ARENA_ARRAY(a, record_field, count);
    k->met_in = arena_zalloc(a, (size_t)count * sizeof *k->met_in);
    for (int i = 0; k->keys && i < count; i++)
        k->keys[i] = field_of_text(names[i]);
    return k->keys && k->met_in ? OK : ERR_MEMORY;
}

/* Bare words are keys only where pairs outnumber them. */
static status note_keys(record_field line, arena *a, record_columns *out) {
    const char *end = line.bytes + line.length;
    int lead = 0, known = 0;
    for (const char *p = line.bytes; p < end;)
        lead += take_pair(&p, end).is_bare ? -1 : 1;
    for (const char *p = line.bytes; p < end && out->count <= MAX_COLUMNS;) {
        pair x = take_pair(&p, end);
        /* Keys mostly keep their order. */
        int tried = 0;
        while (tried < out->count && !is_named(x.key, out->names[known = (known + 1) % out->count]))
            tried++;
        if (tried < out->count || !is_key(x.key) || (x.is_bare && lead <= 0))
            continue;
        const char *name = arena_strndup(a, x.key.bytes, x.key.length);
        TRY(name ? APPEND(a, out->names, out->count, name) : ERR_MEMORY);
    }
    return OK;
}

static status find_columns(const char *argument, const char *sample, size_t length, arena *a,
                           record_columns *out, failure *err) {
    (void)argument, (void)err;
    *out = (record_columns){0};
    for (size_t at = 0; at < length; at += line_length(sample + at, length - at)) {
        record_field line = first_line(sample + at, length - at);
        if (starts_with_pair(line))
            TRY(note_keys(line, a, out));
    }
    return OK;
}

static bool is_typical(const record_field *row, int width) {
    int pairs = 0, words = 0;
    for (int i = 0; i < width; i++) {
        pairs += row[i].bytes && row[i].bytes != truth;
        words += row[i].bytes == truth;
    }
    return pairs >= 2 && pairs > words;
}

static const line_format logfmt_lines = {find_columns, open_splitter, log_split,
                                         .split_plain = log_split_plain};
const text_format logfmt_text = {
    .lines = &logfmt_lines, .has_keys = true, .is_typical = is_typical, .scan = lines_scan};
