/* diagnose.c: explains a syntax error by looking for the smallest repair.
 *
 * Each guess (respell a word, insert a token, drop one) is tried on the grammar itself, and counts
 * only if the statement then gets well past the fault. So hints need no list of contexts, and stay
 * true as the grammar grows. A trial reads the statement again, so huge ones get no guesses. */
#include "parser/diagnose.h"

#include <stdio.h>

#include "core/secrets.h"
#include "parser/build.h"
#include "parser/terminals.h"

enum {
    MOST_TOKENS_TRIED = 20000,
    CONVINCING_TOKENS = 3, /* How far past the fault a repair must get, if not to the end. */
    LOOK_BACK = 2,         /* A wrong word may pass for a name, and fail this much later. */
    MOST_LISTED = 8
};

typedef struct {
    const token *tokens;
    int count, stuck;
    token *edited; /* Room for one token more. */
    arena scratch;
    status status;
    failure *err;
} diagnosis;

static const struct {
    const char *words, *construct, *hint;
} unsupported[] = {
    {"update delete alter truncate merge", NULL,
     "Rows are only inserted. For deletions, read a changing table: a file with _time and _op."},
    {"begin commit rollback savepoint pragma vacuum attach detach reindex trigger returning", NULL,
     NULL},
    {"recursive", "with recursive", NULL},
    {"collate", NULL, "Text compares by its bytes. To ignore case, compare lower(x)."},
    {"glob match rlike", NULL, "Use like, ilike or regexp."},
    {"lateral pivot unpivot tablesample indexed", NULL, NULL},
    {"subset", NULL, "Use filter (where classifier() in (...)) in the measures."},
    {"exclude", NULL, "A frame cannot leave rows out. Use two frames, one on each side."},
    {"default autoincrement generated", NULL, NULL},
    {"top", NULL, "Use limit."},
    {"safe_cast convert", NULL, "Use cast(x as TYPE) or try_cast(x as TYPE)."},
    {"xor", NULL, "Compare the two conditions with <>."},
    {"emit", NULL, "Use istream(...) or rstream(...), or the option --emit."},
    {"? @ $", "a parameter", "Write the value into the statement."},
};

/* How far the grammar gets, in positions of the original tokens, once `removed` tokens at `at`
 * are replaced by one with `code`, or by none if that is 0. Past `count` means to the end. */
static int reach(diagnosis *d, int at, int removed, int code) {
    int added = code != 0;
    memcpy(d->edited, d->tokens, sizeof(token) * (size_t)(at + 1));
    d->edited[at].code = (short)code;
    memcpy(d->edited + at + added, d->tokens + at + removed,
           sizeof(token) * (size_t)(d->count + 1 - at - removed));
    ast_statement unused = {0};
    failure ignored;
    builder b = {&d->scratch, &ignored, &unused, .trial = true};
    int taken = grammar_run(&b, d->edited, d->count - removed + added);
    if (b.status == ERR_MEMORY)
        d->status = ERR_MEMORY;
    return taken <= at ? -1 : taken + removed - added;
}

static bool convinces(const diagnosis *d, int reached) {
    return reached > d->count || reached >= d->stuck + CONVINCING_TOKENS;
}

static bool could_come(diagnosis *d, int code) {
    return reach(d, d->stuck, 0, code) >= 0;
}

static void fail_unexpected(const diagnosis *d, int at) {
    const token *t = &d->tokens[at];
    const char *quote = t->kind == TOKEN_STRING || t->kind == TOKEN_QUOTED_NAME ? "" : "\"";
    if (at == d->count)
        fail_at(d->err, ERR_QUERY, t->at, "syntax error: the statement ends too soon");
    else if (secret_is_at(t->at.source, t->at.offset))
        fail_at(d->err, ERR_QUERY, t->at, "syntax error in the value of a Kafka option");
    else
        fail_at(d->err, ERR_QUERY, t->at, "syntax error: unexpected %s%.*s%s", quote,
                SPAN_ARGS(t->at), quote);
}

static bool refuse_token(const diagnosis *d, const token *t) {
    if (token_is(t, "match") && token_is_any(t - (t > d->tokens), "per after"))
        return false;
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        if (!token_is_any(t, unsupported[i].words))
            continue;
        if (unsupported[i].construct)
            fail_at(d->err, ERR_QUERY, t->at, "%s is not supported", unsupported[i].construct);
        else
            fail_at(d->err, ERR_QUERY, t->at, "%.*s is not supported", SPAN_ARGS(t->at));
        if (unsupported[i].hint)
            failure_hint(d->err, "%s", unsupported[i].hint);
        return true;
    }
    return false;
}

/* The token before the parenthesis that is open at the fault, or a negative number. */
static int enclosing_call(const diagnosis *d) {
    int at = d->stuck - 1;
    for (int depth = 1; at >= 0 && depth; at--)
        depth += (d->tokens[at].code == TK_RP) - (d->tokens[at].code == TK_LP);
    return at;
}

static bool refuse_unsupported(const diagnosis *d) {
    const token *t = &d->tokens[d->stuck];
    if (d->stuck && t[-1].code == TK_VALUES && t->code == TK_LP) {
        fail_at(d->err, ERR_QUERY, t[-1].at, "values needs parentheses here");
        failure_hint(d->err, "Write from (values (1, 'a'), (2, 'b')) as t(n, name).");
        return true;
    }
    if (refuse_token(d, t) || (d->stuck && refuse_token(d, t - 1)))
        return true;
    /* `convert(x using` */
    int called = enclosing_call(d);
    return called >= 0 && refuse_token(d, &d->tokens[called]);
}

/* The nearest keyword that takes the grammar further than the word at `at` did. */
static const char *respelling(diagnosis *d, int at) {
    const token *t = &d->tokens[at];
    char word[32];
    if (t->kind != TOKEN_WORD || t->at.length >= sizeof word)
        return NULL;
    (void)snprintf(word, sizeof word, "%.*s", (int)t->at.length, span_text(t->at));
    int furthest = MAX(d->stuck, reach(d, at, 1, TK_ID));
    nearest_name best = {0};
    const terminal *keyword;
    for (int i = 0; (keyword = terminal_at(i)); i++) {
        nearest_name search = {.word = word};
        nearest_name_offer(&search, keyword->text);
        if (!search.best || !search.distance)
            continue;
        int reached = reach(d, at, 1, keyword->code);
        if (reached > furthest ||
            (reached == furthest && best.best && search.distance < best.distance)) {
            furthest = reached;
            best = search;
        }
    }
    return convinces(d, furthest) || (at == d->stuck && t->code == TK_ID) ? best.best : NULL;
}

static bool respell(diagnosis *d, int at) {
    const char *keyword = at >= 0 ? respelling(d, at) : NULL;
    if (keyword) {
        fail_unexpected(d, at);
        failure_hint(d->err, "Did you mean %s?", keyword);
    }
    return keyword != NULL;
}

static bool suggest_spelling(diagnosis *d) {
    for (int at = d->stuck; at >= d->stuck - LOOK_BACK; at--)
        if (respell(d, at))
            return true;
    return respell(d, enclosing_call(d));
}

static bool suggest_semicolon(const diagnosis *d) {
    const token *t = &d->tokens[d->stuck];
    for (const token *start = t; start > d->tokens && start >= t - 1; start--) {
        if ((start->opens_line || start->code == TK_SELECT) &&
            !token_is_any(start - 1, "( , = < > in exists") &&
            token_is_any(start, "select create register insert drop copy explain def")) {
            fail_unexpected(d, (int)(start - d->tokens));
            failure_hint(d->err, "End the statement before it with a semicolon, or put a subquery "
                                 "in parentheses.");
            return true;
        }
    }
    return false;
}

static bool suggest_removal(diagnosis *d) {
    int at = d->stuck - (d->stuck && d->tokens[d->stuck - 1].code == TK_COMMA);
    const token *t = &d->tokens[at];
    if (!token_is_any(t, ", ) ]") || !convinces(d, reach(d, at, 1, 0)) ||
        reach(d, at, 1, 0) < reach(d, d->stuck, 1, TK_QUOTED) ||
        (t->code != TK_COMMA && could_come(d, TK_NULL)))
        return false;
    fail_unexpected(d, at);
    failure_hint(d->err, "Remove this \"%.*s\".", SPAN_ARGS(t->at));
    return true;
}

static bool suggest_quotes(diagnosis *d) {
    for (int at = d->stuck; at >= MAX(d->stuck - 1, 0); at--) {
        const token *t = &d->tokens[at];
        if (t->kind == TOKEN_WORD && t->code != TK_ID && !token_is_any(t, "select where by") &&
            (t->code != TK_FROM || t[1].code == TK_FROM || t[1].code == TK_COMMA) &&
            token_is_any(t + 1, ", from ) = < > <= >= <>") &&
            convinces(d, reach(d, at, 1, TK_QUOTED))) {
            fail_unexpected(d, at);
            failure_hint(d->err, "It is a keyword. As a name, write it in double quotes: \"%.*s\".",
                         SPAN_ARGS(t->at));
            return true;
        }
    }
    return false;
}

static bool suggest_insertion(diagnosis *d) {
    static const terminal missing[] = {
        {"by", TK_BY, 0},     {"from", TK_FROM, 0}, {")", TK_RP, 0},       {"]", TK_RB, 0},
        {"end", TK_END, 0},   {"then", TK_THEN, 0}, {"as", TK_AS, 0},      {"join", TK_JOIN, 0},
        {",", TK_COMMA, 0},   {"and", TK_AND, 0},   {"into", TK_INTO, 0},  {"to", TK_TO, 0},
        {"when", TK_WHEN, 0}, {"(", TK_LP, 0},      {"where", TK_WHERE, 0}};
    const char *best = NULL;
    int furthest = reach(d, d->stuck, 0, TK_ID);
    for (size_t i = 0; i < COUNT_OF(missing); i++) {
        int reached = reach(d, d->stuck, 0, missing[i].code);
        if (reached > furthest && convinces(d, reached)) {
            furthest = reached;
            best = missing[i].text;
        }
    }
    if (best)
        failure_hint(d->err, "Is \"%s\" missing here?", best);
    return best != NULL;
}

/* Lists the keywords and symbols that could come next, if they are few. */
static void list_expected(diagnosis *d) {
    const terminal *found[MOST_LISTED];
    int count = 0;
    const terminal *t;
    for (int i = 0; (t = terminal_at(i)); i++) {
        if (!could_come(d, t->code))
            continue;
        if (count == MOST_LISTED)
            return;
        found[count++] = t;
    }
    char list[256];
    int used = 0;
    for (int i = 0; i < count; i++)
        used += snprintf(list + used, sizeof list - (size_t)used, "%s\"%s\"",
                         !i              ? ""
                         : i + 1 < count ? ", "
                                         : " or ",
                         found[i]->text);
    failure_hint(d->err, "Expected %s.", count ? list : "the end of the statement");
}

static void say_what_is_expected(diagnosis *d) {
    failure_hint(d->err, "Look for a missing operator, comma or bracket, or a clause out of order: "
                         "from, where, group by, having, window, qualify, order by, limit.");
    if (d->stuck == 0 || (d->stuck == 1 && d->tokens[0].code == TK_ID)) {
        fail_unexpected(d, 0);
        failure_hint(d->err, "A statement starts with select, from, with, istream, dstream, "
                             "rstream, create, insert, drop, copy, explain or def.");
    } else if (could_come(d, TK_CASE)) {
        failure_hint(d->err, "Expected an expression.");
    } else if (could_come(d, TK_DURATION)) {
        failure_hint(d->err, "Expected a number or a duration.");
    } else if (could_come(d, TK_ID)) {
        if (!could_come(d, TK_COMMA))
            failure_hint(d->err, "Expected a name.");
    } else {
        list_expected(d);
    }
}

static bool explain_bad_token(const diagnosis *d) {
    const token *t = &d->tokens[d->stuck];
    if (t->kind == TOKEN_UNCLOSED)
        fail_unclosed(t, d->err);
    else if (token_is_any(t, "‘ ’ “ ”"))
        failure_hint(d->err, "Use straight quotes: 'text' and \"name\".");
    else if (t->kind == TOKEN_SUFFIXED)
        failure_hint(d->err, "A name that starts with a digit needs double quotes, and a duration "
                             "in an expression is written interval '5' minute.");
    else if (token_is(t, "/") && d->stuck > 1 && t[-2].code == TK_FROM)
        failure_hint(d->err, "A path stands in single quotes.");
    else
        return false;
    return true;
}

status diagnose_syntax(const token *tokens, int count, int stuck, memory *mem, failure *err) {
    diagnosis d = {tokens, count, stuck, .scratch = {.mem = mem}, .status = ERR_QUERY, .err = err};
    fail_unexpected(&d, stuck);
    if (explain_bad_token(&d) || refuse_unsupported(&d) || count > MOST_TOKENS_TRIED)
        return ERR_QUERY;
    d.edited = ARENA_ARRAY(&d.scratch, token, count + 2);
    if (!d.edited)
        return ERR_MEMORY;
    if (!suggest_spelling(&d) && !suggest_quotes(&d) && !suggest_removal(&d) &&
        !suggest_insertion(&d) && !suggest_semicolon(&d))
        say_what_is_expected(&d);
    arena_free(&d.scratch);
    return d.status;
}
