/* parse.c: making nodes, running the grammar, and saying what a faulty program lacks. */
#include <stdio.h>
#include <string.h>

#include "parser/streamit/grammar.h"
#include "parser/streamit/tokens.h"

/* ---- Nodes ---- */

status si_fail_too_deep(span at, failure *err) {
    return fail_at(err, ERR_QUERY, at, "this passes the limit of 1,000 levels of nesting");
}

static int deepest_within(const si_syntax *x) {
    const si_syntax *parts[] = {x->type, x->test, x->left, x->right, x->body};
    int depth = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        depth = MAX(depth, parts[i] ? parts[i]->depth : 0);
    for (int i = 0; i < x->items.count; i++)
        depth = MAX(depth, x->items.at[i]->depth);
    return depth;
}

static status complete(si_builder *b, const si_token *t, si_syntax *x) {
    x->kind = x->kind ? x->kind : t->kind;
    x->at = t->at;
    x->op = t->op;
    if ((x->depth = deepest_within(x) + 1) > SI_MAX_DEPTH)
        return si_fail_too_deep(t->at, b->err);
    if (t->code == ST_LITERAL)
        return si_read_literal(x, b->arena, b->err);
    if (t->code > ST_SCALAR)
        return OK;
    x->name = arena_strndup(b->arena, t->at.source + t->at.offset, t->at.length);
    return x->name ? OK : ERR_MEMORY;
}

const si_syntax *si_make(si_builder *b, const si_token *t, si_syntax made) {
    if (b->status != OK || (b->status = complete(b, t, &made)) != OK)
        return NULL;
    const si_syntax *kept = arena_copy(b->arena, &made, sizeof made);
    b->status = kept ? OK : ERR_MEMORY;
    return kept;
}

si_list si_append(si_builder *b, si_list list, const si_syntax *x) {
    if (b->status == OK && x)
        b->status = APPEND(b->arena, list.at, list.count, x);
    return b->status == OK ? list : (si_list){0};
}

bool si_syntax_any(const si_syntax *x, bool holds(const si_syntax *, const void *),
                   const void *context) {
    if (!x || holds(x, context))
        return x != NULL;
    const si_syntax *parts[] = {x->type, x->test, x->left, x->right, x->body};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (si_syntax_any(parts[i], holds, context))
            return true;
    for (int i = 0; i < x->items.count; i++)
        if (si_syntax_any(x->items.at[i], holds, context))
            return true;
    return false;
}

/* ---- Syntax errors ---- */

/* Each is tried in the place of the token at fault. Where a `whole` fits, so do many of the tokens
 * after it, and it speaks for them all. */
static const struct {
    int code;
    const char *words;
    bool whole;
} candidates[] = {
    {ST_RETURN, "a statement", true},
    {ST_LITERAL, "an expression", true},
    {ST_ID, "a name", true},
    {ST_STATIC, "a stream, a struct or a static block", true},
    {ST_INIT, "a field, init, work or a helper", true},
    {ST_SCALAR, "a type", true},
    {ST_FILTER, "filter, pipeline, splitjoin or feedbackloop", true},
    {ST_ROUNDROBIN, "duplicate or roundrobin", true},
    {ST_WHILE, "\"while\"", true},
    {ST_ARROW, "\"->\"", true},
    {ST_SEMI, "\";\"", false},
    {ST_RP, "\")\"", false},
    {ST_RB, "\"]\"", false},
    {ST_RC, "\"}\"", false},
    {ST_COLON, "\":\"", false},
    {ST_RATE, "a rate", false},
    {ST_LC, "\"{\"", false},
};

static status try_token(si_token *tokens, int place, int code, memory *mem, bool *fits) {
    arena scratch = {.mem = mem};
    failure ignored;
    si_builder b = {&scratch, .err = &ignored};
    tokens[place].code = code;
    *fits = si_grammar_run(&b, tokens, place + 1) > place;
    arena_free(&scratch);
    return b.status == ERR_MEMORY ? b.status : OK;
}

static status fail_as_stuck(si_token *tokens, int place, memory *mem, failure *err) {
    char expected[120] = "";
    span at = tokens[place].at;
    for (size_t i = 0, length = 0; i < COUNT_OF(candidates); i++) {
        bool fits;
        TRY(try_token(tokens, place, candidates[i].code, mem, &fits));
        if (fits)
            length += (size_t)snprintf(expected + length, sizeof expected - length, "%s%s",
                                       length ? " or " : ": expected ", candidates[i].words);
        if (fits && candidates[i].whole)
            break;
    }
    if (!at.length)
        return fail_at(err, ERR_QUERY, at, "syntax error at the end of the program%s", expected);
    return fail_at(err, ERR_QUERY, at, "syntax error at \"%.*s\"%s", (int)MIN(at.length, 60),
                   at.source + at.offset, expected);
}

status streamit_parse(const char *text, arena *a, si_list *out, failure *err) {
    si_tokens tokens = {0};
    si_builder b = {a, err, .status = si_tokenize(text, a->mem, &tokens, err)};
    int taken = b.status == OK ? si_grammar_run(&b, tokens.at, tokens.count + 1) : 0;
    if (b.status == OK && b.stuck)
        b.status = fail_as_stuck(tokens.at, taken, a->mem, err);
    mem_free(tokens.at);
    *out = b.declarations;
    return b.status;
}
