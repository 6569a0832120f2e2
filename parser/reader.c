#include "parser/reader.h"

reader reader_at(const char *script, size_t offset, arena *a, failure *err) {
    reader r = {a, err, .lex = lexer_at(script, offset, LEX_DEF)};
    r.last = r.lex.last;
    r.next = lexer_next(&r.lex);
    r.start = r.next.at.offset;
    return r;
}

token reader_next(reader *r) {
    r->last = r->next;
    r->next = lexer_next(&r->lex);
    return r->last;
}

token reader_peek(const reader *r, int ahead) {
    lexer lex = r->lex;
    while (ahead-- > 0)
        lexer_next(&lex);
    return lex.last;
}

bool reader_accept(reader *r, const char *text) {
    if (!token_is(&r->next, text))
        return false;
    reader_next(r);
    return true;
}

static status fail_expected(reader *r, const char *quote, const char *wanted) {
    if (r->next.kind == TOKEN_UNCLOSED)
        return fail_unclosed(&r->next, r->err);
    if (r->next.kind == TOKEN_END)
        return fail_at(r->err, ERR_QUERY, (span){r->last.at.source, span_end(r->last.at), 0},
                       "syntax error: expected %s%s%s, but the text ends", quote, wanted, quote);
    return fail_at(r->err, ERR_QUERY, r->next.at,
                   "syntax error: expected %s%s%s, but found \"%.*s\"", quote, wanted, quote,
                   SPAN_ARGS(r->next.at));
}

status reader_expect(reader *r, const char *text) {
    if (reader_accept(r, text))
        return OK;
    fail_expected(r, "\"", text);
    if (token_is(&r->next, "="))
        failure_hint(r->err, "To compare, write ==.");
    else if (token_is_any(&r->next, "and or"))
        failure_hint(r->err, "In a def, write && for and, and || for or.");
    else if (r->next.kind != TOKEN_UNCLOSED)
        failure_hint(r->err, "Is \"%s\" missing here?", text);
    return ERR_QUERY;
}

status reader_fail(reader *r, const char *wanted) {
    fail_expected(r, "", wanted);
    return ERR_QUERY;
}

status reader_name(reader *r, const char *wanted, def_name *out) {
    if (r->next.kind != TOKEN_WORD && r->next.kind != TOKEN_QUOTED_NAME)
        return reader_fail(r, wanted);
    token t = reader_next(r);
    *out = (def_name){token_content(&t, LEX_DEF, r->arena, NULL), t.at};
    return out->name ? OK : ERR_MEMORY;
}
