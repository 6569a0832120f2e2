#include "shell/display/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { NOT_UTF8 = -1 };

void *or_give_up(void *memory) {
    if (!memory) {
        fputs("cql: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

void *allocate(size_t count, size_t size) {
    return or_give_up(calloc(count ? count : 1, size));
}

void *reallocate(void *old, size_t count, size_t size) {
    return or_give_up(reallocarray(old, count, size));
}

static char *make_room(text *t, size_t size) {
    if (!t->bytes || t->size + size >= t->capacity) {
        t->capacity = 2 * (t->size + size) + 16;
        t->bytes = reallocate(t->bytes, t->capacity, 1);
    }
    return t->bytes + t->size;
}

void text_add(text *t, const char *bytes, size_t size) {
    char *end = make_room(t, size);
    if (size)
        memcpy(end, bytes, size);
    end[size] = '\0';
    t->size += size;
}

void text_put(text *t, const char *string) {
    text_add(t, string, strlen(string));
}

void text_vprint(text *t, const char *format, va_list arguments) {
    char *printed;
    text_put(t, or_give_up(vasprintf(&printed, format, arguments) < 0 ? NULL : printed));
    free(printed);
}

void text_print(text *t, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprint(t, format, arguments);
    va_end(arguments);
}

void text_repeat(text *t, const char *string, int times) {
    for (size_t size = strlen(string); times > 0; times--)
        text_add(t, string, size);
}

void text_add_count(text *t, long long count) {
    if (count >= 1000)
        text_add_count(t, count / 1000);
    text_print(t, count >= 1000 ? ",%03lld" : "%lld", count % 1000);
}

const char *text_string(const text *t) {
    return t->bytes ? t->bytes : "";
}

void text_truncate(text *t, size_t size) {
    t->size = size;
    if (t->bytes)
        t->bytes[size] = '\0';
}

void text_drop_front(text *t, size_t size) {
    if (size)
        memmove(t->bytes, t->bytes + size, t->size - size);
    text_truncate(t, t->size - size);
}

void text_free(text *t) {
    free(t->bytes);
    *t = (text){0};
}

/* Reads the character at `*at` and moves past it, or past one byte if it is NOT_UTF8. */
static int decode(const char **at, const char *end) {
    static const int least[] = {0, 0x80, 0x800, 0x10000};
    int code = (unsigned char)*(*at)++;
    if (code < 0x80)
        return code;
    int more = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : 1;
    if (code < 0xC0 || code > 0xF4 || end - *at < more)
        return NOT_UTF8;
    code &= 0x3F >> more;
    for (int i = 0; i < more; i++) {
        if (((*at)[i] & 0xC0) != 0x80)
            return NOT_UTF8;
        code = code << 6 | ((*at)[i] & 0x3F);
    }
    if (code < least[more] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return NOT_UTF8;
    *at += more;
    return code;
}

/* C0 and C1 codes, and those that break a line or reverse its direction. */
static bool is_control(int code) {
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

void text_add_printable(text *t, const char *bytes, size_t size, bool keep_lines) {
    const char *end = bytes + size, *clean = bytes;
    for (const char *at = bytes; at < end;) {
        const char *start = at;
        int code = decode(&at, end);
        bool spacing = code == '\n' || code == '\t';
        if (!is_control(code) || (spacing && keep_lines))
            continue;
        text_add(t, clean, start - clean);
        text_put(t, code == NOT_UTF8 ? "\uFFFD" : spacing ? " " : "");
        clean = at;
    }
    text_add(t, clean, end - clean);
}

static int next_width(const char **at, const char *end) {
    int code = decode(at, end);
    int width = code < 0x80 ? 1 : wcwidth(code);
    return width < 0 ? 1 : width;
}

int text_width(const char *bytes, size_t size) {
    int width = 0;
    for (const char *at = bytes; at < bytes + size;)
        width += next_width(&at, bytes + size);
    return width;
}

int text_add_clipped(text *t, const char *bytes, size_t size, int width) {
    int used = text_width(bytes, size);
    if (used <= width) {
        text_add(t, bytes, size);
        return used;
    }
    if (width < 1)
        return 0;
    const char *cut = bytes;
    used = 1;
    for (const char *at = bytes;; cut = at) {
        int next = next_width(&at, bytes + size);
        if (used + next > width)
            break;
        used += next;
    }
    text_add(t, bytes, cut - bytes);
    text_put(t, "…");
    return used;
}

void text_add_line(text *t, const char *string, int width) {
    text safe = {0};
    text_add_printable(&safe, string, strlen(string), false);
    text_add_clipped(t, safe.bytes, safe.size, width);
    text_put(t, "\n");
    text_free(&safe);
}
