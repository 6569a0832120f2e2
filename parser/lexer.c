#include "parser/lexer.h"

#include "core/number/number.h"
#include "parser/ast.h"

enum { LONGEST_QUOTED = 40 };

static int hex_digit(char c) {
    c = ascii_lower(c);
    if (c >= 'a' && c <= 'f')
        return c - 'a' + 10;
    return is_digit(c) ? c - '0' : -1;
}

/* The length of the first of `choices`, a list that ends in NULL, that `text` starts with. */
static size_t match_prefix(const char *text, const char *const *choices) {
    for (; *choices; choices++)
        if (**choices == *text && !strncmp(text, *choices, strlen(*choices)))
            return strlen(*choices);
    return 0;
}

/* Text pasted from a document may hold a no-break space, and a file may start with a BOM. */
static size_t space_length(const char *text) {
    static const char *const wide[] = {"\xC2\xA0", "\xEF\xBB\xBF", NULL};
    if (*text == ' ' || (*text >= '\t' && *text <= '\r'))
        return 1;
    return match_prefix(text, wide);
}

/* Characters beyond ASCII are letters, except for these. */
static size_t wide_symbol_length(const char *text) {
    static const char *const symbols[] = {"←", "‘", "’", "“", "”", NULL};
    return match_prefix(text, symbols);
}

static bool starts_word(const char *text) {
    if ((unsigned char)*text >= 0x80)
        return !space_length(text) && !wide_symbol_length(text);
    char c = ascii_lower(*text);
    return (c >= 'a' && c <= 'z') || c == '_';
}

static const char *skip_word(const char *c, lexer_mode mode) {
    while (starts_word(c) || is_digit(*c) || (*c == '$' && mode == LEX_SQL))
        c++;
    return c;
}

/* Stops at a token, or at a comment that never closes. A line that starts with `#` is a comment,
 * as in STREAM's scripts and in a `#!` line. */
static const char *skip_blanks(const char *c, lexer_mode mode, bool *opens_line) {
    for (;;) {
        size_t space = space_length(c);
        if (space) {
            *opens_line |= *c == '\n';
            c += space;
        } else if ((c[0] == '-' && c[1] == '-') || (c[0] == '#' && *opens_line) ||
                   (c[0] == '/' && c[1] == '/' && (mode == LEX_DEF || *opens_line))) {
            c += strcspn(c, "\n");
        } else if (c[0] == '/' && c[1] == '*') {
            const char *close = strstr(c + 2, "*/");
            if (!close)
                return c;
            c = close + 2;
        } else {
            return c;
        }
    }
}

static const char *skip_digits(const char *c) {
    while (is_digit(*c))
        c++;
    return c;
}

static bool starts_hex(const char *c) {
    return c[0] == '0' && ascii_lower(c[1]) == 'x' && hex_digit(c[2]) >= 0;
}

static const char *skip_number(const char *c, lexer_mode mode) {
    if (starts_hex(c)) {
        for (c += 2; hex_digit(*c) >= 0;)
            c++;
        return c;
    }
    c = skip_digits(c);
    /* In a def, the point of `2.pow(n)` belongs to the method. */
    if (*c == '.' && (mode == LEX_SQL || !starts_word(c + 1)))
        c = skip_digits(c + 1);
    if (ascii_lower(*c) == 'e') {
        const char *exponent = c + 1 + (c[1] == '+' || c[1] == '-');
        if (is_digit(*exponent))
            c = skip_digits(exponent);
    }
    return c;
}

/* SQL doubles a quote to escape it, and a def puts a backslash first. NULL if it never closes. */
static const char *skip_quoted(const char *c, lexer_mode mode) {
    char quote = *c++;
    for (; *c; c++) {
        if (mode == LEX_DEF ? *c == '\\' && c[1] : *c == quote && c[1] == quote)
            c++;
        else if (*c == quote)
            return c + 1;
    }
    return NULL;
}

static bool opens_unnest(const token *t) {
    size_t end = t->at.offset, length = strlen("unnest");
    while (end && t->at.source[end - 1] == ' ')
        end--;
    return token_is(t, "(") && end >= length &&
           spells(t->at.source + end - length, length, "unnest");
}

/* The end of a name in square brackets. These can stand only where a window or a list cannot. */
static const char *skip_bracketed_name(const char *c, const token *before) {
    bool may_be_name = before->kind == TOKEN_SYMBOL
                           ? !token_is_any(before, ") ]") && !opens_unnest(before)
                           : token_is_any(before, "select distinct from join on where by having "
                                                  "as and or not when then else");
    if (!may_be_name)
        return NULL;
    const char *close = c + 1 + strcspn(c + 1, "[];\n");
    return *close == ']' ? close + 1 : NULL;
}

static size_t symbol_length(const char *c, lexer_mode mode) {
    static const char *const sql[] = {"<=", ">=",  "<>", "!=", "==", "||", "::", "<<",
                                      ">>", "->>", "->", "!~", "**", "//", NULL};
    static const char *const def[] = {"<=", ">=", "!=", "==", "||", "&&", "??",
                                      "+=", "-=", "*=", "/=", "=>", NULL};
    if (!strncmp(c, "//*", 3)) /* A division, and then a comment. */
        return 1;
    size_t length = match_prefix(c, mode == LEX_SQL ? sql : def);
    return length ? length : MAX(wide_symbol_length(c), 1);
}

/* Returns the token's end, or NULL if it runs to the end of the script unclosed. */
static const char *scan(const lexer *lex, const char *c, token_kind *kind) {
    if (!*c) {
        *kind = TOKEN_END;
        return c;
    }
    if (starts_word(c)) {
        *kind = TOKEN_WORD;
        return skip_word(c, lex->mode);
    }
    if (is_digit(*c) || (*c == '.' && is_digit(c[1]))) {
        const char *end = skip_number(c, lex->mode);
        *kind = starts_word(end) ? TOKEN_SUFFIXED : TOKEN_NUMBER;
        return starts_word(end) ? skip_word(end, lex->mode) : end;
    }
    if (*c == '\'' || *c == '"' || *c == '`') {
        bool is_string = *c == '\'' || (*c == '"' && lex->mode == LEX_DEF);
        *kind = is_string ? TOKEN_STRING : TOKEN_QUOTED_NAME;
        return skip_quoted(c, lex->mode);
    }
    if (c[0] == '/' && c[1] == '*')
        return NULL;
    const char *end = *c == '[' && lex->mode == LEX_SQL ? skip_bracketed_name(c, &lex->last) : NULL;
    *kind = end ? TOKEN_QUOTED_NAME : TOKEN_SYMBOL;
    return end ? end : c + symbol_length(c, lex->mode);
}

lexer lexer_at(const char *script, size_t offset, lexer_mode mode) {
    return (lexer){mode, {.at = {script, (uint32_t)offset, 0}}};
}

token lexer_next(lexer *lex) {
    const char *script = lex->last.at.source;
    uint32_t offset = span_end(lex->last.at);
    token t = {.opens_line = offset == 0};
    const char *start = skip_blanks(script + offset, lex->mode, &t.opens_line);
    const char *end = scan(lex, start, &t.kind);
    if (!end) {
        t.kind = TOKEN_UNCLOSED;
        end = start + strlen(start);
    }
    t.at = (span){script, (uint32_t)(start - script), (uint32_t)(end - start)};
    lex->last = t;
    return t;
}

int span_quoted_length(span at) {
    const char *text = span_text(at);
    uint32_t length = 0;
    while (length < MIN(at.length, LONGEST_QUOTED) && (unsigned char)text[length] >= ' ')
        length++;
    while (length && length < at.length && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--;
    return (int)length;
}

static bool same_letters(const char *text, const char *lower, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (ascii_lower(text[i]) != lower[i])
            return false;
    return true;
}

bool token_is(const token *t, const char *lower) {
    return (t->kind == TOKEN_WORD || t->kind == TOKEN_SYMBOL) &&
           spells(span_text(t->at), t->at.length, lower);
}

bool token_is_any(const token *t, const char *list) {
    if (t->kind != TOKEN_WORD && t->kind != TOKEN_SYMBOL)
        return false;
    while (*list) {
        size_t length = strcspn(list, " ");
        if (length == t->at.length && same_letters(span_text(t->at), list, length))
            return true;
        list += length + (list[length] == ' ');
    }
    return false;
}

static char unescape(char c) {
    switch (c) {
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    default: return c;
    }
}

char *token_content(const token *t, lexer_mode mode, arena *a, size_t *length) {
    const char *text = span_text(t->at);
    char *content = arena_strndup(a, text, t->at.length);
    size_t used = t->at.length;
    if (content && (t->kind == TOKEN_STRING || t->kind == TOKEN_QUOTED_NAME)) {
        used = 0;
        for (const char *c = text + 1; c < text + t->at.length - 1; c++) {
            if (mode == LEX_DEF && *c == '\\') {
                content[used++] = unescape(*++c);
            } else {
                content[used++] = *c;
                c += *c == *text;
            }
        }
        content[used] = '\0';
    }
    if (length)
        *length = used;
    return content;
}

bool token_number(const token *t, value *out) {
    const char *text = span_text(t->at);
    if (starts_hex(text)) {
        uint64_t bits = 0;
        for (uint32_t i = 2; i < t->at.length; i++) {
            if (bits >> 60)
                return false;
            bits = bits << 4 | (uint64_t)hex_digit(text[i]);
        }
        *out = (value){.type = TYPE_INT, .i64 = (int64_t)bits};
        return true;
    }
    *out = (value){.type = TYPE_INT};
    if (parse_integer(text, t->at.length, &out->i64))
        return true;
    out->type = TYPE_REAL;
    return parse_real(text, t->at.length, &out->f64);
}

status fail_unclosed(const token *t, failure *err) {
    char opener = *span_text(t->at);
    if (opener == '/') {
        fail_at(err, ERR_QUERY, t->at, "this comment is never closed");
        failure_hint(err, "End it with */.");
    } else {
        fail_at(err, ERR_QUERY, t->at, "this quote is never closed");
        failure_hint(err, "Add the closing %c.", opener);
    }
    return ERR_QUERY;
}

status fail_too_deep(span at, failure *err) {
    _Static_assert(MAX_NESTING == 1000, "the message names the limit");
    return with_hint(
        err, fail_at(err, ERR_QUERY, at, "this passes the limit of 1,000 levels of nesting"),
        "Each operator of a chain counts as a level. Split it into parts.");
}

status fail_too_long(span at, failure *err) {
    _Static_assert(MAX_STATEMENT_BYTES == 1 << 20, "the message names the limit");
    return with_hint(err, fail_at(err, ERR_QUERY, at, "this statement passes the limit of 1 MiB"),
                     "Split it up, or keep its data in a file and read that.");
}
