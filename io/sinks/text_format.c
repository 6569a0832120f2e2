#include "io/sinks/text_format.h"

#include "core/number/digits.h"
#include "core/number/number.h"
#include "io/bytes/utf8.h"
#include "io/bytes/utf8_check.h"

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static bool needs_quotes(const char *text, size_t length, char delimiter) {
    if (!length || is_blank(text[0]) || is_blank(text[length - 1]))
        return true;
    for (size_t i = 0; i < length; i++)
        if (text[i] == delimiter || text[i] == '"' || text[i] == '\n' || text[i] == '\r')
            return true;
    return false;
}

static char *put_cell(char *out, const char *text, size_t length, bool quoted, bool defused) {
    if (quoted)
        *out++ = '"';
    if (defused)
        *out++ = '\'';
    if (!quoted)
        return mempcpy(out, text, length);
    for (size_t i = 0; i < length; i++) {
        out[0] = out[1] = text[i];
        out += 1 + (text[i] == '"');
    }
    *out = '"';
    return out + 1;
}

/* Quoted only where reading it back needs that. */
static char *escape_csv(char *out, const char *text, size_t length, char delimiter) {
    return put_cell(out, text, length, needs_quotes(text, length, delimiter), false);
}

static char *escape_nothing(char *out, const char *text, size_t length, char delimiter) {
    (void)delimiter;
    return mempcpy(out, text, length);
}

static bool may_be_formula(const char *text, size_t length) {
    size_t i = 0;
    while (i < length && text[i] == ' ')
        i++;
    if (i == length || !text[i] || !strchr("=+-@\t\r\n", text[i]))
        return false;
    double ignored;
    return !is_digit(text[length - 1]) || !parse_real(text, length, &ignored);
}

/* As CSV, with an apostrophe before what a spreadsheet would take for a formula. */
static char *escape_excel(char *out, const char *text, size_t length, char delimiter) {
    /* Where a spreadsheet splits on semicolons or tabs, one of them could start a new cell. */
    bool quoted = needs_quotes(text, length, delimiter) || memchr(text, ';', length) ||
                  memchr(text, '\t', length);
    return put_cell(out, text, length, quoted, may_be_formula(text, length));
}

static char *put_json_ascii(char *out, char c) {
    switch (c) {
    case '"': return mempcpy(out, "\\\"", 2);
    case '\\': return mempcpy(out, "\\\\", 2);
    case '\n': return mempcpy(out, "\\n", 2);
    case '\r': return mempcpy(out, "\\r", 2);
    case '\t': return mempcpy(out, "\\t", 2);
    default: break;
    }
    if (c < ' ') {
        out = mempcpy(out, c < 16 ? "\\u000" : "\\u001", 5);
        c = "0123456789abcdef"[c % 16];
    }
    *out = c;
    return out + 1;
}

/* Each byte that is not part of valid UTF-8 becomes U+FFFD. */
static char *escape_json(char *out, const char *text, size_t length, char delimiter) {
    (void)delimiter;
    const unsigned char *p = (const unsigned char *)text, *end = p + length;
    bool is_valid = utf8_is_valid(text, length);
    *out++ = '"';
    while (p < end) {
        if (*p < 0x80) {
            out = put_json_ascii(out, (char)*p++);
            continue;
        }
        size_t size = is_valid ? 1 : utf8_character((const char *)p, (size_t)(end - p));
        out = size ? mempcpy(out, p, size) : mempcpy(out, "\ufffd", 3);
        p += MAX(size, 1);
    }
    *out = '"';
    return out + 1;
}

const text_format csv_format = {.delimiter = ',', .escape = escape_csv};
const text_format tsv_format = {.delimiter = '\t', .escape = escape_csv};
const text_format raw_format = {.delimiter = '\t', .escape = escape_nothing, .headless = true};
const text_format json_format = {.delimiter = ',', .objects = true, .escape = escape_json};
const text_format excel_format = {
    .mark = "\ufeff", .delimiter = ',', .escape = escape_excel, .escapes_all = true};
