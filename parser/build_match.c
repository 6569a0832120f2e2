#include "parser/build_match.h"

#include "parser/terminals.h"

static bool starts_call(const token *t) {
    return could_be_name(t) && !token_is_any(t, "like regexp ilike pattern") && t[1].code == TK_LP;
}

token *assign_match_terminals(token *word) {
    bool in_pattern = false;
    int depth = 1;
    token *t = word + 2;
    for (; depth && t->kind != TOKEN_END; t++) {
        bool opens = depth == 1 && t[-1].code == TK_PATTERN && t->code == TK_LP;
        depth += token_is(t, "(") - token_is(t, ")");
        if (in_pattern && depth > 1)
            t->code = TK_PATTERN_PART;
        else if (token_is_any(t, "running final") && starts_call(t + 1))
            t->code = TK_RUNNING_OR_FINAL;
        in_pattern = opens || (in_pattern && depth > 1);
    }
    return t - 1;
}

match_skipping match_skip_to(builder *b, ast_skip skip, const token *variable) {
    return (match_skipping){skip, build_text(b, variable), variable->at};
}

item_list defines_add(builder *b, item_list list, const token *variable,
                      const ast_expr *condition) {
    ast_item made = {variable->at, condition, .alias = build_text(b, variable)};
    (void)BUILD_APPEND(b, list.items, list.count, made);
    return list;
}

/* ---- Patterns ---- */

typedef struct {
    builder *builder;
    const token *next;
} reader;

static bool take(reader *r, const char *symbol) {
    bool found = token_is(r->next, symbol);
    r->next += found;
    return found;
}

static void *fail_in_pattern(reader *r) {
    if (token_is_any(r->next, "^ $ - permute"))
        return build_fail(r->builder, r->next->at,
                          "For the first row of a partition, define a variable with prev(...) is "
                          "null. For any order, write each with |.",
                          "anchors, exclusions and permute are not supported in a pattern");
    return build_fail(r->builder, r->next->at,
                      "A pattern has variables, |, parentheses, and one of * + ? {n} {n,} {n,m} "
                      "after a part, perhaps followed by ?.",
                      "syntax error: unexpected \"%.*s\" in the pattern", SPAN_ARGS(r->next->at));
}

static ast_pattern *pattern_new(reader *r, ast_pattern_kind kind, const token *first) {
    ast_pattern *made = BUILD_NEW(r->builder, ast_pattern);
    if (made)
        *made = (ast_pattern){kind, .at = first->at};
    return made;
}

static void add_part(reader *r, ast_pattern *whole, const ast_pattern *part) {
    if (BUILD_APPEND(r->builder, whole->parts, whole->count, part))
        whole->at = span_join(whole->at, r->next[-1].at);
}

/* A count past the limit is refused when the pattern is unrolled. */
static int read_count(reader *r, int otherwise) {
    value count;
    if (r->next->kind != TOKEN_NUMBER || !token_number(r->next, &count) || count.type != TYPE_INT ||
        count.i64 < 0)
        return otherwise;
    r->next++;
    return (int)MIN(count.i64, INT32_MAX);
}

static void read_bounds(reader *r, ast_pattern *repeat) {
    const token *open = r->next++;
    repeat->least = token_is(open, "+");
    repeat->most = token_is(open, "?") ? 1 : REPEAT_ANY;
    if (!token_is(open, "{"))
        return;
    repeat->least = read_count(r, 0);
    repeat->most = take(r, ",") ? read_count(r, REPEAT_ANY) : repeat->least;
    if (r->next == open + 1 || !take(r, "}"))
        fail_in_pattern(r);
    else if (repeat->most != REPEAT_ANY && repeat->most < repeat->least)
        build_fail(r->builder, span_join(open->at, r->next[-1].at), "Write the smaller first.",
                   "the least count is more than the greatest");
}

static const ast_pattern *read_either(reader *r);

static const ast_pattern *read_primary(reader *r) {
    if (take(r, "(")) {
        const ast_pattern *group = read_either(r);
        return take(r, ")") ? group : fail_in_pattern(r);
    }
    r->next += token_is(r->next, "{") && token_is(r->next + 1, "-");
    if ((r->next->kind != TOKEN_WORD && r->next->kind != TOKEN_QUOTED_NAME) ||
        (token_is(r->next, "permute") && token_is(r->next + 1, "(")))
        return fail_in_pattern(r);
    ast_pattern *variable = pattern_new(r, PATTERN_VARIABLE, r->next);
    if (variable)
        variable->name = build_text(r->builder, r->next++);
    return variable;
}

static const ast_pattern *read_repeat(reader *r) {
    const token *first = r->next;
    const ast_pattern *part = read_primary(r);
    ast_pattern *repeat =
        token_is_any(r->next, "* + ? {") ? pattern_new(r, PATTERN_REPEAT, first) : NULL;
    if (!repeat)
        return part;
    read_bounds(r, repeat);
    repeat->reluctant = take(r, "?");
    add_part(r, repeat, part);
    return repeat;
}

static const ast_pattern *read_either(reader *r) {
    ast_pattern *either = pattern_new(r, PATTERN_EITHER, r->next);
    do {
        ast_pattern *sequence = pattern_new(r, PATTERN_SEQUENCE, r->next);
        while (building(r->builder) && (!sequence->count || !token_is_any(r->next, "| )")))
            add_part(r, sequence, read_repeat(r));
        add_part(r, either, sequence);
    } while (building(r->builder) && take(r, "|"));
    return either;
}

const ast_pattern *build_pattern(builder *b, const token *open) {
    return building(b) ? read_either(&(reader){b, open + 1}) : NULL;
}

/* ---- Expressions, and the whole ---- */

ast_expr *node_count_of(builder *b, const token *name, const token *variable) {
    if (!token_is(name, "count") || variable[-1].code == TK_DISTINCT)
        return build_fail(b, variable[2].at, "Name a column.", "only a plain count can take a *");
    ast_expr *rows = node_column(b, variable, variable + 2);
    if (rows)
        rows->star = true;
    return node_call(b, name, exprs_add(b, (ast_exprs){0}, rows), false, false);
}

ast_expr *node_in_match(builder *b, const token *running_or_final, ast_expr *call) {
    if (call)
        call->final = token_is(running_or_final, "final");
    return node_widen(b, running_or_final, call);
}

ast_from *from_match(builder *b, const ast_from *source, ast_match match) {
    ast_from *from = BUILD_NEW(b, ast_from);
    ast_match *kept = BUILD_NEW(b, ast_match);
    if (!from || !kept)
        return NULL;
    if (match.within && match.within->number <= 0)
        return build_fail(b, match.within->at, NULL, "within needs a duration of more than 0");
    *kept = match;
    int depth = MAX(source->depth, MAX(exprs_depth(match.partition), orders_depth(match.order)));
    for (int i = 0; i < match.measure_count; i++)
        depth = MAX(depth, expr_depth(match.measures[i].expr));
    for (int i = 0; i < match.define_count; i++)
        depth = MAX(depth, expr_depth(match.defines[i].expr));
    *from = (ast_from){FROM_MATCH, match.at, .left = source, .match = kept, .depth = depth + 1};
    return build_depth(b, from->depth, from->at) ? from : NULL;
}
