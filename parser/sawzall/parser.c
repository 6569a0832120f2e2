/* parser.c: builds the tree, and words a syntax error. What was expected is found by parsing again
 * with each likely token in place of the wrong one, so it is exact. */
#include <string.h>

#include "parser/sawzall/build.h"

/* ---- Building ---- */

szl_node *szl_push(szl_builder *b, szl_node *list, szl_node *kid) {
    if (b->status != OK || (b->status = APPEND(b->arena, list->kids, list->count, kid)) != OK)
        return NULL;
    if (!kid)
        return list;
    list->at = list->at.source ? list->at : kid->at;
    list->depth = MAX(list->depth, kid->depth + 1);
    return list->depth < MAX_SZL_DEPTH
               ? list
               : szl_leave_out(b, b->last, "this passes the limit of 1,000 levels of nesting");
}

szl_node *szl_make(szl_builder *b, szl_syntax kind, const szl_token *t, szl_node *const *kids,
                   int count) {
    szl_node *made = b->status == OK ? ARENA_NEW(b->arena, szl_node) : NULL;
    if (!made) {
        b->status = b->status == OK ? ERR_MEMORY : b->status;
        return NULL;
    }
    if (t)
        *made = (szl_node){kind, t->form, t->at, t->text, t->length, .bits = t->bits};
    made->kind = kind;
    for (int i = 0; i < count; i++)
        made = szl_push(b, made, kids[i]);
    return made;
}

szl_node *szl_become(szl_node *list, szl_syntax kind, const szl_token *t) {
    if (list) {
        list->kind = kind;
        list->at = t ? t->at : list->at;
    }
    return list;
}

szl_node *szl_make_static(szl_node *variable) {
    if (variable)
        variable->form = FORM_STATIC;
    return variable;
}

szl_node *szl_leave_out(szl_builder *b, const szl_token *t, const char *fact) {
    if (b->status == OK)
        b->status = fail_at(b->err, ERR_QUERY, t->at, "%s", fact);
    return NULL;
}

/* ---- Syntax errors ---- */

/* One that fits hides those after it that are in the same group. */
static const struct candidate {
    int kind, group;
    const char *words;
} candidates[] = {{SZ_IF, 1, "a statement"}, {SZ_LITERAL, 1, "an expression"},
                  {SZ_ARRAY, 1, "a type"},   {SZ_NAME, 1, "a name"},
                  {SZ_SEMI, 0, "\";\""},     {SZ_COMMA, 0, "\",\""},
                  {SZ_RP, 0, "\")\""},       {SZ_RB, 0, "\"]\""},
                  {SZ_CASE, 0, "\"case\""},  {SZ_END, 0, "\"}\""},
                  {SZ_ARROW, 0, "\"<-\""},   {SZ_OF, 0, "\"of\""}},
  last_resorts[] = {{SZ_COLON, 1, "\":\""},
                    {SZ_LP, 1, "\"(\""},
                    {SZ_LB, 1, "\"[\""},
                    {SZ_ASSIGN, 1, "\"=\""},
                    {SZ_BEGIN, 1, "\"{\""},
                    {SZ_WHILE, 1, "\"while\""},
                    {SZ_QUANTIFIER, 1, "\"some\", \"each\" or \"all\""}};

static status try_token(szl_token *tokens, size_t last, int kind, memory *mem, bool *fits) {
    arena scratch = {.mem = mem};
    szl_builder trial = {&scratch, .err = &(failure){.line = 0}};
    tokens[last].kind = kind;
    szl_feed(&trial, tokens, last + 1);
    arena_free(&scratch);
    *fits = !trial.stuck;
    return trial.status == ERR_MEMORY ? ERR_MEMORY : OK;
}

static status list_expected(szl_token *tokens, size_t last, const struct candidate *c, size_t count,
                            buffer *out) {
    for (int found = 0; count--; c++) {
        bool fits = false;
        if (!(c->group & found) && !(c->kind == SZ_SEMI && found))
            TRY(try_token(tokens, last, c->kind, out->mem, &fits));
        if (fits)
            buffer_printf(out, "%s%s", out->length ? " or " : "", c->words);
        found |= fits ? c->group : 0;
    }
    return buffer_status(out);
}

static status explain(szl_token *tokens, size_t last, buffer *expected, failure *err) {
    szl_token wrong = tokens[last];
    TRY(list_expected(tokens, last, candidates, COUNT_OF(candidates), expected));
    if (!expected->length)
        TRY(list_expected(tokens, last, last_resorts, COUNT_OF(last_resorts), expected));
    const char *words = expected->length ? expected->data : "something else";
    if (!wrong.kind)
        return fail_at(err, ERR_QUERY, wrong.at, "expected %s, but the script ends", words);
    const char *text = wrong.at.source + wrong.at.offset;
    if (wrong.kind == SZ_LITERAL)
        return fail_at(err, ERR_QUERY, wrong.at, "expected %s, but found a literal", words);
    fail_at(err, ERR_QUERY, wrong.at, "expected %s, but found \"%.*s\"", words,
            (int)MIN(wrong.at.length, 60), text);
    if (wrong.kind == SZ_ARROW)
        failure_hint(
            err, "Start with emit, or to compare with a negative number, put a space after the <.");
    return ERR_QUERY;
}

status szl_parse(const char *text, const char *file, arena *a, szl_script *out, failure *err) {
    buffer bytes = {.mem = a->mem}, expected = {.mem = a->mem};
    szl_builder b = {a, err, .status = szl_tokenize(text, file, a, out, &bytes, err)};
    szl_token *tokens = (szl_token *)bytes.data;
    if (b.status == OK)
        szl_feed(&b, tokens, bytes.length / sizeof *tokens);
    if (b.status == OK && b.stuck)
        b.status = explain(tokens, (size_t)(b.last - tokens), &expected, err);
    buffer_free(&bytes);
    buffer_free(&expected);
    out->block = b.script;
    return b.status;
}
