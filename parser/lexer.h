/* lexer.h: cuts a script into tokens, which are slices of it. It never fails and never
 * allocates: what cannot be read becomes a token that the parser will refuse.
 *
 * SQL follows SQLite's lexical rules, except that `[` after a FROM item opens a window. */
#pragma once

#include "core/failure.h"
#include "core/number/digits.h"
#include "core/type/value.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME, /* "x", `x` or [x] */
    TOKEN_STRING,
    TOKEN_NUMBER,
    TOKEN_SUFFIXED, /* A number with letters straight after it, such as 500ms. */
    TOKEN_SYMBOL,   /* An operator, or any other character. */
    TOKEN_UNCLOSED  /* A quote or a comment that runs to the end of the script. */
} token_kind;

typedef struct {
    span at;
    token_kind kind;
    short code;      /* The grammar's terminal; see terminals.h. */
    bool opens_line; /* No token stands before it on its line. */
} token;

typedef enum { LEX_SQL, LEX_DEF } lexer_mode;

typedef struct {
    lexer_mode mode;
    token last; /* Scanning goes on from its end. */
} lexer;

lexer lexer_at(const char *script, size_t offset, lexer_mode mode);
token lexer_next(lexer *lex);

static inline const char *span_text(span at) {
    return at.source + at.offset;
}

static inline uint32_t span_end(span at) {
    return at.offset + at.length;
}

static inline span span_join(span first, span last) {
    return (span){first.source, first.offset, span_end(last) - first.offset};
}

static inline bool tokens_touch(const token *first, const token *second) {
    return span_end(first->at) == second->at.offset;
}

/* For "%.*s": the start of a span, short enough for a message. */
#define SPAN_ARGS(at) span_quoted_length(at), span_text(at)
int span_quoted_length(span at);

/* Whether `t` is that symbol, or that word in any case. */
bool token_is(const token *t, const char *lower);
/* Whether it is one of the words or symbols of a list that spaces separate. */
bool token_is_any(const token *t, const char *list);

/* A word as it is, or what quotes hold. `length` may be NULL. NULL when out of memory. */
char *token_content(const token *t, lexer_mode mode, arena *a, size_t *length);
/* The value of a TOKEN_NUMBER: an integer if it is plain digits that fit, else a real. False for
 * a hexadecimal number that does not fit. */
bool token_number(const token *t, value *out);

/* Errors that both languages word alike. */
status fail_unclosed(const token *t, failure *err);
status fail_too_deep(span at, failure *err);
status fail_too_long(span at, failure *err);
