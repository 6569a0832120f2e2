/* parser.c: cuts a script into statements, and hands each to its parser.
 *
 * A statement's extent is found from its tokens alone, before it is parsed. So the limits are
 * checked in one quick pass, and a shell can go on after an error. */
#include "parser/parser.h"

#include "parser/build.h"
#include "parser/cursor.h"
#include "parser/diagnose.h"
#include "parser/terminals.h"

/* Where the next statement starts. A lexer there sees the end if none is left. */
static size_t skip_semicolons(const char *script, size_t offset) {
    lexer lex = lexer_at(script, offset, LEX_SQL);
    for (token t = lexer_next(&lex); token_is(&t, ";"); t = lexer_next(&lex))
        offset = span_end(t.at);
    return offset;
}

static token first_token(const char *script, size_t offset) {
    lexer lex = lexer_at(script, offset, LEX_SQL);
    return lexer_next(&lex);
}

/* The last token of the def at `offset`: its semicolon, the brace that closes a body that is in
 * braces, or the end of the script. */
static token end_of_def(const char *script, size_t offset) {
    lexer lex = lexer_at(script, offset, LEX_DEF);
    bool in_body = false;
    bool in_braces = false;
    for (int open = 0;;) {
        token before = lex.last;
        token t = lexer_next(&lex);
        if (!open && !in_body && token_is(&t, "{")) {
            in_body = in_braces = !token_is_any(&before, ": [");
        } else if (!open && token_is(&before, "=")) {
            in_body = true;
        }
        open += token_is(&t, "{") - (open && token_is(&t, "}"));
        if (t.kind == TOKEN_END || (!open && (token_is(&t, ";") || in_braces)))
            return t;
    }
}

static token end_of_statement(const char *script, size_t offset) {
    lexer lex = lexer_at(script, offset, LEX_SQL);
    if (starts_def(lex))
        return end_of_def(script, offset);
    token t;
    do
        t = lexer_next(&lex);
    while (t.kind != TOKEN_END && !token_is(&t, ";"));
    return t;
}

typedef struct {
    token *items;
    size_t capacity;
    int count; /* The end follows these. */
} token_list;

static status read_tokens(lexer lex, memory *mem, token_list *tokens, failure *err) {
    for (int open = 0;; tokens->count++) {
        TRY(RESERVE(mem, tokens->items, tokens->capacity, tokens->count + 1));
        token before = lex.last;
        token t = lexer_next(&lex);
        if (t.kind == TOKEN_END || token_is(&t, ";")) {
            tokens->items[tokens->count] = (token){.at = {t.at.source, span_end(before.at), 0}};
            return OK;
        }
        tokens->items[tokens->count] = t;
        if (t.kind == TOKEN_UNCLOSED)
            return fail_unclosed(&t, err);
        if (span_end(t.at) - tokens->items[0].at.offset > MAX_STATEMENT_BYTES)
            return fail_too_long(tokens->items[0].at, err);
        open += token_is(&t, "(") - token_is(&t, ")");
        if (open > MAX_NESTING)
            return fail_too_deep(t.at, err);
    }
}

static status parse_tokens(token *tokens, int count, arena *a, ast_statement *out, failure *err) {
    assign_terminals(tokens, count);
    out->at = span_join(tokens[0].at, tokens[count - 1].at);
    builder b = {a, err, .statement = out};
    int taken = grammar_run(&b, tokens, count);
    TRY(b.status);
    return b.stuck ? diagnose_syntax(tokens, count, taken, a->mem, err) : OK;
}

static status parse_sql(lexer lex, arena *a, ast_statement *out, failure *err) {
    token_list tokens = {0};
    status s = read_tokens(lex, a->mem, &tokens, err);
    if (s == OK)
        s = parse_tokens(tokens.items, tokens.count, a, out, err);
    mem_free(tokens.items);
    return s;
}

static status parse_def(cursor *c, size_t *end, ast_statement *out) {
    const ast_def *def;
    TRY(read_def(c, &def));
    *out = (ast_statement){STATEMENT_DEF, def->at, .name = def->name, .name_at = def->name_at,
                           .def = def};
    *end = span_end(c->last.at);
    return OK;
}

status parse_statement(const char *script, size_t *offset, arena *a, const ast_statement **out,
                       failure *err) {
    *out = NULL;
    size_t start = skip_semicolons(script, *offset);
    *offset = span_end(end_of_statement(script, start).at);
    if (*offset > INT32_MAX || *offset < start) {
        *offset = strlen(script);
        return fail(err, ERR_QUERY, "this script passes the limit of 2 GiB");
    }
    if (first_token(script, start).kind == TOKEN_END)
        return OK;
    ast_statement *statement = ARENA_NEW(a, ast_statement);
    if (!statement)
        return ERR_MEMORY;
    lexer lex = lexer_at(script, start, LEX_SQL);
    if (starts_def(lex)) {
        cursor c = cursor_at(script, start, a, err);
        TRY(parse_def(&c, offset, statement));
    } else {
        TRY(parse_sql(lex, a, statement, err));
    }
    *out = statement;
    return OK;
}

status parse_script(const char *script, arena *a, ast_script *out, failure *err) {
    *out = (ast_script){0};
    for (size_t offset = 0;;) {
        const ast_statement *statement;
        TRY(parse_statement(script, &offset, a, &statement, err));
        if (!statement)
            return OK;
        TRY(APPEND(a, out->statements, out->count, statement));
    }
}

bool statement_is_complete(const char *text) {
    bool any = false;
    for (size_t offset = 0;; any = true) {
        offset = skip_semicolons(text, offset);
        if (first_token(text, offset).kind == TOKEN_END)
            return any;
        token last = end_of_statement(text, offset);
        if (last.kind == TOKEN_END)
            return false;
        offset = span_end(last.at);
    }
}

bool text_is_blank(const char *text) {
    return first_token(text, skip_semicolons(text, 0)).kind == TOKEN_END;
}

/* Looks for the first `output` or `input` line, past any defs. */
bool text_is_brooklet(const char *text) {
    lexer lex = lexer_at(text, 0, LEX_DEF);
    for (;;) {
        if (starts_def(lex)) {
            lex.last = end_of_def(text, span_end(lex.last.at));
            continue;
        }
        token t = lexer_next(&lex);
        if (token_is_any(&t, "output input")) {
            t = lexer_next(&lex);
            return !token_is_any(&t, "union except intersect");
        }
        if (!token_is_any(&t, "; explain brooklet dot analyze"))
            return false;
    }
}

status list_identifiers(span text, arena *a, ast_names *out) {
    *out = (ast_names){.at = text};
    lexer lex = lexer_at(text.source, text.offset, LEX_SQL);
    for (token t = lexer_next(&lex); t.kind != TOKEN_END && t.at.offset < span_end(text);
         t = lexer_next(&lex)) {
        if (!could_be_name(&t))
            continue;
        const char *name = token_content(&t, LEX_SQL, a, NULL);
        if (!name)
            return ERR_MEMORY;
        TRY(APPEND(a, out->items, out->count, name));
    }
    return OK;
}
