#include "parser/cursor.h"

cursor cursor_at(const char *script, size_t offset, arena *a, failure *err) {
    cursor c = {a, err, .lex = lexer_at(script, offset, LEX_DEF)};
    c.last = c.lex.last;
    c.next = lexer_next(&c.lex);
    c.start = c.next.at.offset;
    return c;
}

token cursor_next(cursor *c) {
    c->last = c->next;
    c->next = lexer_next(&c->lex);
    return c->last;
}

token cursor_peek(const cursor *c, int ahead) {
    lexer lex = c->lex;
    while (ahead-- > 0)
        lexer_next(&lex);
    return lex.last;
}

bool cursor_accept(cursor *c, const char *text) {
    if (!token_is(&c->next, text))
        return false;
    cursor_next(c);
    return true;
}

static status fail_expected(cursor *c, const char *quote, const char *wanted) {
    if (c->next.kind == TOKEN_UNCLOSED)
        return fail_unclosed(&c->next, c->err);
    if (c->next.kind == TOKEN_END)
        return fail_at(c->err, ERR_QUERY, (span){c->last.at.source, span_end(c->last.at), 0},
                       "syntax error: expected %s%s%s, but the text ends", quote, wanted, quote);
    return fail_at(c->err, ERR_QUERY, c->next.at,
                   "syntax error: expected %s%s%s, but found \"%.*s\"", quote, wanted, quote,
                   SPAN_ARGS(c->next.at));
}

status cursor_expect(cursor *c, const char *text) {
    if (cursor_accept(c, text))
        return OK;
    fail_expected(c, "\"", text);
    if (token_is(&c->next, "="))
        failure_hint(c->err, "To compare, write ==.");
    else if (token_is_any(&c->next, "and or"))
        failure_hint(c->err, "In a def, write && for and, and || for or.");
    else if (c->next.kind != TOKEN_UNCLOSED)
        failure_hint(c->err, "Is \"%s\" missing here?", text);
    return ERR_QUERY;
}

status cursor_fail(cursor *c, const char *wanted) {
    fail_expected(c, "", wanted);
    return ERR_QUERY;
}

status cursor_name(cursor *c, const char *wanted, def_name *out) {
    if (c->next.kind != TOKEN_WORD && c->next.kind != TOKEN_QUOTED_NAME)
        return cursor_fail(c, wanted);
    token t = cursor_next(c);
    *out = (def_name){token_content(&t, LEX_DEF, c->arena, NULL), t.at};
    return out->name ? OK : ERR_MEMORY;
}
