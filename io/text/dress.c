#include "io/text/dress.h"

#include "core/number/digits.h"

/* Of the control sequence at `p`, such as ESC [ 1 ; 33 m; 0 if it is none. */
static size_t code_length(const char *p, const char *end) {
    if (*p != ESCAPE || end - p < 3 || (p[1] != '[' && p[1] != '('))
        return 0;
    const char *last = p + 2;
    while (last < end && *last >= '0' && *last <= '?')
        last++;
    return last < end && is_letter(*last) ? (size_t)(last + 1 - p) : 0;
}

status without_colours(record_field *text, arena *a) {
    if (!text->length || !memchr(text->bytes, ESCAPE, text->length))
        return OK;
    char *copy = arena_alloc(a, text->length + 1), *out = copy;
    if (!copy)
        return ERR_MEMORY;
    for (const char *p = text->bytes, *end = p + text->length; p < end;) {
        size_t code = code_length(p, end);
        if (!code)
            *out++ = *p;
        p += code ? code : 1;
    }
    *out = '\n'; /* As after any line. */
    *text = (record_field){copy, (uint32_t)(out - copy)};
    return OK;
}

record_field take_prefix(record_field *line) {
    const char *start = line->bytes, *end = start + line->length, *p = start;
    while (p < end && (is_letter(*p) || (p > start && (is_digit(*p) || (*p && strchr("-_.", *p))))))
        p++;
    record_field name = {start, (uint32_t)(p - start)};
    while (p < end && *p == ' ')
        p++;
    if (!name.length || p == end || *p != '|' || p[-1] != ' ' || (p + 1 < end && p[1] != ' '))
        return (record_field){0};
    p = MIN(p + 2, end);
    *line = (record_field){p, (uint32_t)(end - p)};
    return name;
}

status undress_lines(record_field *text, bool has_prefixes, arena *a) {
    TRY(without_colours(text, a));
    if (!has_prefixes)
        return OK;
    char *copy = arena_alloc(a, text->length), *out = copy;
    if (!copy)
        return ERR_MEMORY;
    for (const char *p = text->bytes, *end = p + text->length, *stop; p < end; p = stop + 1) {
        stop = memchr(p, '\n', (size_t)(end - p));
        record_field line = {p, (uint32_t)(stop - p)};
        (void)take_prefix(&line);
        out = mempcpy(out, line.bytes, line.length + 1);
    }
    *text = (record_field){copy, (uint32_t)(out - copy)};
    return OK;
}

status keep_field(buffer *text, arena *a, record_field *out) {
    *out = (record_field){
        text->failed ? NULL : arena_strndup(a, text->length ? text->data : "", text->length),
        (uint32_t)text->length};
    buffer_free(text);
    return out->bytes ? OK : ERR_MEMORY;
}
