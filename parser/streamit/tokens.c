/* tokens.c: StreamIt's tokens.
 *
 * `Tick[2] a` and `ticks[2] = a` start alike, and a struct may be declared after its use. So a
 * second pass looks past the brackets, and marks the names that stand where a type would. */
#include "parser/streamit/tokens.h"

#include <string.h>

#include "parser/streamit/grammar.h"

typedef struct {
    const char *text;
    int code;
    si_operator op;
    si_kind kind;
} spelling;

/* Longest first. */
static const spelling signs[] = {
    {"<<=", ST_UPDATE, .op = SI_LEFT},
    {">>=", ST_UPDATE, .op = SI_RIGHT},
    {"+=", ST_UPDATE, .op = SI_PLUS},
    {"-=", ST_UPDATE, .op = SI_MINUS},
    {"*=", ST_UPDATE, .op = SI_TIMES},
    {"/=", ST_UPDATE, .op = SI_DIVIDE},
    {"%=", ST_UPDATE, .op = SI_MODULO},
    {"&=", ST_UPDATE, .op = SI_BIT_AND},
    {"|=", ST_UPDATE, .op = SI_BIT_OR},
    {"^=", ST_UPDATE, .op = SI_BIT_XOR},
    {"++", ST_STEP, .op = SI_PLUS},
    {"--", ST_STEP, .op = SI_MINUS},
    {"<<", ST_PRODUCT, .op = SI_LEFT},
    {">>", ST_PRODUCT, .op = SI_RIGHT},
    {"<=", ST_ORDER, .op = SI_AT_MOST},
    {">=", ST_ORDER, .op = SI_AT_LEAST},
    {"==", ST_EQUALITY, .op = SI_EQUAL},
    {"!=", ST_EQUALITY, .op = SI_UNEQUAL},
    {"&&", ST_AND, .op = SI_AND},
    {"||", ST_OR, .op = SI_OR},
    {"->", .code = ST_ARROW},
    {"+", ST_SUM, .op = SI_PLUS},
    {"-", ST_SUM, .op = SI_MINUS},
    {"*", ST_STAR, .op = SI_TIMES},
    {"/", ST_PRODUCT, .op = SI_DIVIDE},
    {"%", ST_PRODUCT, .op = SI_MODULO},
    {"<", ST_LT, .op = SI_LESS},
    {">", ST_GT, .op = SI_GREATER},
    {"&", ST_BITWISE, .op = SI_BIT_AND},
    {"|", ST_BITWISE, .op = SI_BIT_OR},
    {"^", ST_BITWISE, .op = SI_BIT_XOR},
    {"!", ST_NOT, .op = SI_NOT},
    {"~", ST_NOT, .op = SI_COMPLEMENT},
    {"=", .code = ST_ASSIGN},
    {"?", .code = ST_QUESTION},
    {":", .code = ST_COLON},
    {";", .code = ST_SEMI},
    {",", .code = ST_COMMA},
    {".", .code = ST_DOT},
    {"(", .code = ST_LP},
    {")", .code = ST_RP},
    {"[", .code = ST_LB},
    {"]", .code = ST_RB},
    {"{", .code = ST_LC},
    {"}", .code = ST_RC},
};

static const spelling keywords[] = {
    {"void", .code = ST_SCALAR},
    {"boolean", .code = ST_SCALAR},
    {"bit", .code = ST_SCALAR},
    {"int", .code = ST_SCALAR},
    {"float", .code = ST_SCALAR},
    {"double", .code = ST_SCALAR},
    {"complex", .code = ST_SCALAR},
    {"true", ST_LITERAL, .kind = SI_TRUTH},
    {"false", ST_LITERAL, .kind = SI_TRUTH},
    {"if", ST_IF, .kind = SI_IF},
    {"else", .code = ST_ELSE},
    {"for", ST_FOR, .kind = SI_FOR},
    {"while", ST_WHILE, .kind = SI_FOR},
    {"do", ST_DO, .kind = SI_DO},
    {"break", ST_JUMP, .kind = SI_BREAK},
    {"continue", ST_JUMP, .kind = SI_CONTINUE},
    {"return", ST_RETURN, .kind = SI_RETURN},
    {"struct", ST_STRUCT, .kind = SI_STRUCT},
    {"static", ST_STATIC, .kind = SI_STATIC},
    {"stateful", .code = ST_STATEFUL},
    {"filter", ST_FILTER, .kind = SI_FILTER},
    {"pipeline", ST_COMPOSITE, .kind = SI_PIPELINE},
    {"splitjoin", ST_COMPOSITE, .kind = SI_SPLITJOIN},
    {"feedbackloop", ST_COMPOSITE, .kind = SI_FEEDBACKLOOP},
    {"init", ST_INIT, .kind = SI_INIT},
    {"work", ST_WORK, .kind = SI_WORK},
    {"prework", ST_WORK, .kind = SI_PREWORK},
    {"peek", ST_RATE, .kind = SI_PEEK},
    {"pop", ST_RATE, .kind = SI_POP},
    {"push", ST_RATE, .kind = SI_PUSH},
    {"add", ST_ATTACH, .kind = SI_ADD},
    {"body", ST_ATTACH, .kind = SI_BODY},
    {"loop", ST_ATTACH, .kind = SI_LOOP},
    {"split", ST_JUNCTION, .kind = SI_SPLIT},
    {"join", ST_JUNCTION, .kind = SI_JOIN},
    {"enqueue", ST_ENQUEUE, .kind = SI_ENQUEUE},
    {"duplicate", ST_DUPLICATE, .kind = SI_DUPLICATE},
    {"roundrobin", ST_ROUNDROBIN, .kind = SI_ROUNDROBIN},
};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
    return c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

static bool spells(const si_token *t, const char *word) {
    return strlen(word) == t->at.length && !memcmp(t->at.source + t->at.offset, word, t->at.length);
}

/* ---- One token ---- */

/* It stops at a comment that is not closed. */
static const char *skip_blanks(const char *c) {
    for (;;) {
        c += strspn(c, " \t\r\n\f\v");
        const char *end = c[0] == '/' && c[1] == '*' ? strstr(c + 2, "*/") : NULL;
        if (end)
            c = end + 2;
        else if (c[0] == '/' && c[1] == '/')
            c += strcspn(c, "\r\n");
        else
            return c;
    }
}

static void read_word(const char *c, si_token *t) {
    while (is_letter(c[t->at.length]) || is_digit(c[t->at.length]))
        t->at.length++;
    t->code = ST_ID;
    for (const spelling *k = keywords; k < keywords + COUNT_OF(keywords); k++)
        if (*k->text == *c && spells(t, k->text))
            *t = (si_token){k->code, t->at, .kind = k->kind};
}

/* It takes all that could belong to a number; si_read_literal judges the spelling. */
static void read_number(const char *start, si_token *t) {
    bool is_hex = start[0] == '0' && (start[1] | 32) == 'x', is_whole = true;
    const char *c = start;
    for (; is_digit(*c) || is_letter(*c) || *c == '.'; c++) {
        is_whole &= is_hex || is_digit(*c);
        c += !is_hex && (*c | 32) == 'e' && (c[1] == '+' || c[1] == '-');
    }
    t->code = ST_LITERAL;
    t->kind = is_whole ? SI_INTEGER : c[-1] == 'i' ? SI_IMAGINARY : SI_REAL;
    t->at.length = (uint32_t)(c - start);
}

static status read_text(const char *start, si_token *t, failure *err) {
    const char *c = start + 1;
    for (; *c && *c != '"' && *c != '\n'; c++)
        c += *c == '\\' && c[1];
    t->code = ST_LITERAL;
    t->kind = SI_TEXT;
    t->at.length = (uint32_t)(c - start) + (*c == '"');
    return *c == '"' ? OK : fail_at(err, ERR_QUERY, t->at, "this text has no closing quote");
}

static status read_sign(const char *c, si_token *t, failure *err) {
    t->at.length = 1;
    if (c[0] == '/' && c[1] == '*')
        return fail_at(err, ERR_QUERY, t->at, "this comment is never closed");
    for (const spelling *s = signs; s < signs + COUNT_OF(signs); s++) {
        if (*s->text == *c && !strncmp(c, s->text, strlen(s->text))) {
            t->code = s->code;
            t->op = s->op;
            t->at.length = (uint32_t)strlen(s->text);
            return OK;
        }
    }
    if (*c == '#')
        return with_hint(err, fail_at(err, ERR_QUERY, t->at, "# macros are not supported"),
                         "Put constants in a static block.");
    return fail_at(err, ERR_QUERY, t->at, "syntax error: this character has no meaning here");
}

static status read_token(const char *c, si_token *t, failure *err) {
    if (is_letter(*c))
        read_word(c, t);
    else if (is_digit(*c) || (*c == '.' && is_digit(c[1])))
        read_number(c, t);
    else if (*c)
        return *c == '"' ? read_text(c, t, err) : read_sign(c, t, err);
    return OK;
}

/* ---- Tokens in their context ---- */

/* The grammar lists these first. */
static bool may_be_name(const si_token *t) {
    return t->code >= ST_ID && t->code <= ST_ROUNDROBIN;
}

static const si_token *past_brackets(const si_token *t) {
    for (int open = 0; t->code && (open || t->code == ST_LB); t++)
        open += (t->code == ST_LB) - (t->code == ST_RB);
    return t;
}

static bool stands_as_type(const si_token *t, int before) {
    if ((before >= 1 && t[-1].code == ST_ARROW) ||
        (before >= 3 && t[-1].code == ST_LT && t[-3].code == ST_ATTACH))
        return true;
    const si_token *next = past_brackets(t + 1);
    return may_be_name(next) || next->code == ST_ARROW;
}

/* Whether a word that could start a statement is a variable or a function there. */
static bool is_used_as_name(const si_token *t) {
    int next = t[1].code;
    if (t->code != ST_ATTACH && t->code != ST_JUNCTION && t->code != ST_ENQUEUE)
        return false;
    return next == ST_ASSIGN || next == ST_UPDATE || next == ST_LB || next == ST_DOT ||
           (t->code != ST_ENQUEUE && (next == ST_LP || next == ST_STEP));
}

/* Their syntax is not the grammar's, so they are known by a word and what follows it. */
static status refuse_unsupported(const si_token *t, failure *err) {
    bool declares = t[1].code == ST_ID || t[1].code == ST_SCALAR;
    const char *what = NULL;
    if ((spells(t, "portal") && t[1].code == ST_LT && t[2].code && t[3].code == ST_GT) ||
        (spells(t, "handler") && declares))
        what = "teleport messages (portal and handler)";
    else if ((spells(t, "native") || spells(t, "helper")) && declares)
        what = "native and helper blocks";
    else if ((spells(t, "float2") || spells(t, "float3") || spells(t, "float4")) &&
             t->code == ST_TYPE_NAME)
        what = "float2, float3 and float4";
    return what ? fail_at(err, ERR_QUERY, t->at, "%s are not supported", what) : OK;
}

static status mark_names(si_tokens *all, failure *err) {
    for (int i = 0; i < all->count; i++) {
        si_token *t = &all->at[i];
        if (is_used_as_name(t))
            t->code = ST_ID;
        if (t->code != ST_ID)
            continue;
        if (stands_as_type(t, i))
            t->code = ST_TYPE_NAME;
        TRY(refuse_unsupported(t, err));
    }
    return OK;
}

status si_tokenize(const char *text, memory *mem, si_tokens *out, failure *err) {
    if (strlen(text) > INT32_MAX)
        return fail(err, ERR_QUERY, "this program passes the limit of 2 GiB");
    const char *c = strncmp(text, "\xEF\xBB\xBF", 3) ? text : text + 3;
    for (int open = 0;; out->count++) {
        TRY(RESERVE(mem, out->at, out->capacity, out->count + 1));
        si_token *t = &out->at[out->count];
        const char *start = skip_blanks(c);
        *t = (si_token){.at = {text, (uint32_t)((*start ? start : c) - text), 0}};
        TRY(read_token(start, t, err));
        if (!t->code)
            return mark_names(out, err);
        c = start + t->at.length;
        open += (t->code == ST_LB) - (open && t->code == ST_RB);
        if (open > SI_MAX_DEPTH)
            return si_fail_too_deep(t->at, err);
    }
}
