/* tokens.c: the tokenizer. It follows includes, and settles by their neighbours whether `result`,
 * `skip`, `rest` and `submatch` are keywords or names. */
#include "parser/sawzall/tokens.h"

#include <errno.h>

#include "core/number/digits.h"
#include "core/paths.h"

enum { MAX_INCLUDE_DEPTH = 32, MAX_INCLUDES = 1000, LARGEST_INCLUDE = 64 << 20 };

typedef struct {
    const char *text;
    int kind;
    szl_form form;
} spelling;

/* clang-format off */
static const spelling words[] = {
    {"all", SZ_QUANTIFIER, FORM_ALL}, {"each", SZ_QUANTIFIER, FORM_EACH},
    {"some", SZ_QUANTIFIER, FORM_SOME}, {"and", SZ_AND, FORM_AND}, {"or", SZ_OR, FORM_OR},
    {"not", SZ_NOT, FORM_NOT}, {"array", SZ_ARRAY, 0}, {"break", SZ_BREAK, 0}, {"case", SZ_CASE, 0},
    {"continue", SZ_CONTINUE, 0}, {"default", SZ_DEFAULT, 0}, {"do", SZ_DO, 0},
    {"else", SZ_ELSE, 0}, {"emit", SZ_EMIT, 0}, {"file", SZ_FILE, 0}, {"for", SZ_FOR, 0},
    {"format", SZ_FORMAT, 0}, {"function", SZ_FUNCTION, 0}, {"if", SZ_IF, 0}, {"map", SZ_MAP, 0},
    {"of", SZ_OF, 0}, {"proc", SZ_PROC, 0}, {"return", SZ_RETURN, 0}, {"static", SZ_STATIC, 0},
    {"switch", SZ_SWITCH, 0}, {"table", SZ_TABLE, 0}, {"type", SZ_TYPE, 0},
    {"weight", SZ_WEIGHT, 0}, {"when", SZ_WHEN, 0}, {"while", SZ_WHILE, 0}};

/* The longer first. */
static const spelling symbols[] = {
    {"<-", SZ_ARROW, 0}, {"++", SZ_STEP, FORM_PLUS}, {"--", SZ_STEP, FORM_MINUS},
    {"<<", SZ_TIMES, FORM_LEFT}, {">>", SZ_TIMES, FORM_RIGHT}, {"==", SZ_COMPARE, FORM_EQUAL},
    {"!=", SZ_COMPARE, FORM_UNEQUAL}, {"<=", SZ_COMPARE, FORM_AT_MOST},
    {">=", SZ_COMPARE, FORM_AT_LEAST}, {"&&", SZ_AND, FORM_AND_THEN}, {"||", SZ_OR, FORM_OR_ELSE},
    {"<", SZ_COMPARE, FORM_LESS}, {">", SZ_COMPARE, FORM_GREATER}, {"+", SZ_SIGN, FORM_PLUS},
    {"-", SZ_SIGN, FORM_MINUS}, {"|", SZ_BAR, FORM_BIT_OR}, {"^", SZ_BAR, FORM_BIT_XOR},
    {"*", SZ_TIMES, FORM_TIMES}, {"/", SZ_TIMES, FORM_DIVIDE}, {"%", SZ_TIMES, FORM_REMAINDER},
    {"&", SZ_TIMES, FORM_BIT_AND}, {"!", SZ_NOT, FORM_NOT}, {"~", SZ_NOT, FORM_COMPLEMENT},
    {"(", SZ_LP, 0}, {")", SZ_RP, 0}, {"[", SZ_LB, 0}, {"]", SZ_RB, 0}, {"{", SZ_BEGIN, 0},
    {"}", SZ_END, 0}, {",", SZ_COMMA, 0}, {";", SZ_SEMI, 0}, {":", SZ_COLON, 0}, {".", SZ_DOT, 0},
    {"=", SZ_ASSIGN, 0}, {"$", SZ_DOLLAR, 0}, {"?", SZ_QUESTION, 0}};
/* clang-format on */

typedef struct {
    arena *arena;
    szl_script *script;
    buffer *tokens;
    failure *err;
} tokenizer;

static bool is_name_byte(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}

static const char *past_blanks(const char *p) {
    while (*(p += strspn(p, " \t\r\n\f\v")) == '#')
        p = strchrnul(p, '\n');
    return p;
}

static status refuse_protocol_buffers(const tokenizer *z, span at) {
    return fail_at(z->err, ERR_QUERY, at, "protocol buffers (proto, @ tags) are not supported");
}

static status read_word(const tokenizer *z, szl_token *t, const char *p) {
    while (is_name_byte(p[t->length]))
        t->length++;
    if (!(t->text = arena_strndup(z->arena, p, t->length)))
        return ERR_MEMORY;
    t->at.length = (uint32_t)t->length;
    t->kind = SZ_NAME;
    for (const spelling *s = words; s < words + COUNT_OF(words); s++) {
        if (!strcmp(s->text, t->text)) {
            t->kind = s->kind;
            t->form = s->form;
        }
    }
    char next = *past_blanks(p + t->length);
    if ((!strcmp(t->text, "proto") || !strcmp(t->text, "parsedmessage")) &&
        (next == '"' || next == '`' || next == '{' || is_letter(next)))
        return refuse_protocol_buffers(z, t->at);
    return OK;
}

/* Reads the token that is at `*offset` or after it, and moves past it. */
static status read_token(const tokenizer *z, const char *text, uint32_t *offset, szl_token *t) {
    const char *p = past_blanks(text + *offset);
    *t = (szl_token){.at = {text, *p ? (uint32_t)(p - text) : *offset, 0}};
    if (szl_starts_literal(p))
        TRY(szl_read_literal(t, z->arena, z->err));
    else if (is_name_byte(*p))
        TRY(read_word(z, t, p));
    for (const spelling *s = symbols; !t->kind && s < symbols + COUNT_OF(symbols); s++)
        if (!strncmp(p, s->text, strlen(s->text)))
            *t = (szl_token){s->kind, s->form, .at = {text, t->at.offset, strlen(s->text)}};
    *offset = t->at.offset + t->at.length;
    if (t->kind || !*p)
        return OK;
    return *p == '@' ? refuse_protocol_buffers(z, t->at)
                     : fail_at(z->err, ERR_QUERY, t->at, "this character has no meaning here");
}

/* ---- Includes ---- */

static status read_text(const tokenizer *z, const char *text, const char *file, int depth);

static status load(const tokenizer *z, szl_included *file, span at) {
    buffer bytes = {.mem = z->arena->mem};
    int error = buffer_read_file(&bytes, file->path, LARGEST_INCLUDE);
    size_t length = bytes.length;
    file->text = error ? NULL : arena_strndup(z->arena, bytes.data, length);
    buffer_free(&bytes);
    if (error && error != ENOMEM)
        return fail_at(z->err, ERR_QUERY, at, "cannot include %s: %s", file->path, strerror(error));
    if (file->text && strlen(file->text) < length)
        return fail_at(z->err, ERR_QUERY, at, "cannot include %s: it holds a NUL", file->path);
    return file->text ? OK : ERR_MEMORY;
}

static status include(const tokenizer *z, const szl_token *name, const char *from, int depth) {
    if (name->form != FORM_STRING)
        return fail_at(z->err, ERR_QUERY, name->at, "expected a path in quotes after include");
    if (z->script->refuses_includes)
        return fail_at(z->err, ERR_QUERY, name->at, "no file may be included here");
    if (depth == MAX_INCLUDE_DEPTH || z->script->included_count == MAX_INCLUDES)
        return fail_at(z->err, ERR_QUERY, name->at,
                       "includes pass the limit of 32 levels, or of 1,000 files");
    int folder = from && *name->text != '/' ? (int)(path_base(from) - from) : 0;
    szl_included file = {
        .path = arena_printf(z->arena, "%.*s%s", folder, from ? from : "", name->text)};
    TRY(file.path ? load(z, &file, name->at) : ERR_MEMORY);
    TRY(APPEND(z->arena, z->script->included, z->script->included_count, file));
    return read_text(z, file.text, file.path, depth + 1);
}

static status read_text(const tokenizer *z, const char *text, const char *file, int depth) {
    for (uint32_t offset = 0;;) {
        szl_token t;
        TRY(read_token(z, text, &offset, &t));
        if (t.kind == SZ_NAME && !strcmp(t.text, "include")) {
            TRY(read_token(z, text, &offset, &t));
            TRY(include(z, &t, file, depth));
            continue;
        }
        if (t.kind || !depth)
            buffer_append(z->tokens, &t, sizeof t);
        if (!t.kind)
            return buffer_status(z->tokens);
    }
}

/* ---- Words that are keywords only in their places ---- */

static bool is_among(int kind, const int *kinds) {
    while (*kinds && *kinds != kind)
        kinds++;
    return *kinds;
}

/* `t` is a name, and not the first token. */
static int kind_in_place(const szl_token *t, bool may_give_result) {
    static const int statement_ends[] = {SZ_SEMI, SZ_BEGIN, SZ_END,   SZ_RP,
                                         SZ_ELSE, SZ_DO,    SZ_COLON, 0};
    static const int after_variable[] = {SZ_COLON, SZ_ASSIGN, SZ_STEP,    SZ_LB, SZ_DOT,
                                         SZ_SEMI,  SZ_COMMA,  SZ_END,     SZ_RB, SZ_RP,
                                         SZ_TIMES, SZ_BAR,    SZ_COMPARE, 0};
    static const int pattern_starts[] = {SZ_NAME, SZ_LITERAL, SZ_QUESTION,   SZ_FORMAT,
                                         SZ_FILE, SZ_WEIGHT,  SZ_QUANTIFIER, 0};
    if (may_give_result && !strcmp(t->text, "result") && is_among(t[-1].kind, statement_ends) &&
        !is_among(t[1].kind, after_variable))
        return SZ_RESULT;
    bool is_mark =
        !strcmp(t->text, "skip") || !strcmp(t->text, "rest") || !strcmp(t->text, "submatch");
    return is_mark && t[-1].kind == SZ_COMMA && is_among(t[1].kind, pattern_starts) ? SZ_MARK
                                                                                    : SZ_NAME;
}

static void settle_words(szl_token *first) {
    int braces = 0; /* Those that are open, from the outermost `?{` in. */
    for (szl_token *t = first + (first->kind != 0); t->kind; t++) {
        if (t->kind == SZ_NAME)
            t->kind = kind_in_place(t, braces > 0);
        braces += t->kind == SZ_BEGIN && (braces || t[-1].kind == SZ_QUESTION);
        braces -= t->kind == SZ_END && braces;
    }
}

status szl_tokenize(const char *text, const char *file, arena *a, szl_script *script,
                    buffer *tokens, failure *err) {
    TRY(read_text(&(tokenizer){a, script, tokens, err}, text, file, 0));
    settle_words((szl_token *)tokens->data);
    return OK;
}
