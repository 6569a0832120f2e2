/* build_expr.c: expression nodes. Each knows its depth when it is made, so a chain that is too
 * long is refused at the operator that passes the limit. */
#include <inttypes.h>
#include <math.h>

#include "core/time/zone.h"
#include "parser/build.h"
#include "parser/terminals.h"

int exprs_depth(ast_exprs list) {
    int depth = 0;
    for (int i = 0; i < list.count; i++)
        depth = MAX(depth, list.items[i]->depth);
    return depth;
}

int orders_depth(ast_orders list) {
    int depth = 0;
    for (int i = 0; i < list.count; i++)
        depth = MAX(depth, list.items[i].expr->depth);
    return depth;
}

int over_depth(const ast_over *over) {
    return over ? MAX(exprs_depth(over->partition), orders_depth(over->order)) : 0;
}

ast_exprs exprs_add(builder *b, ast_exprs list, const ast_expr *x) {
    if (x)
        (void)BUILD_APPEND(b, list.items, list.count, x);
    return list;
}

ast_orders orders_add(builder *b, ast_orders list, ast_order order) {
    (void)BUILD_APPEND(b, list.items, list.count, order);
    return list;
}

static ast_exprs exprs_add_all(builder *b, ast_exprs list, ast_exprs more) {
    for (int i = 0; i < more.count; i++)
        list = exprs_add(b, list, more.items[i]);
    return list;
}

static ast_expr *deepen(builder *b, ast_expr *x, int depth) {
    if (!x)
        return NULL;
    x->depth = MAX(x->depth, depth);
    return build_depth(b, x->depth, b->next[-1].at) ? x : NULL;
}

static ast_expr *node_new(builder *b, ast_expr_kind kind, span first, ast_exprs args) {
    ast_expr *x = BUILD_NEW(b, ast_expr);
    if (!x)
        return NULL;
    *x = (ast_expr){kind, build_span(b, first), args.items, .count = args.count};
    return deepen(b, x, args.count ? exprs_depth(args) + 1 : 0);
}

static ast_expr *node_constant(builder *b, span first, value literal) {
    ast_expr *x = node_new(b, AST_LITERAL, first, (ast_exprs){0});
    if (x)
        x->literal = literal;
    return x;
}

ast_expr *node_null(builder *b) {
    return node_constant(b, b->next[-1].at, (value){.type = TYPE_NULL, .null = true});
}

ast_expr *node_literal(builder *b, const token *t) {
    value literal = {.type = TYPE_TEXT};
    if (t->kind == TOKEN_STRING) {
        const char *text = build_text(b, t);
        if (text)
            literal.text = text_borrow(text, strlen(text));
    } else if (t->kind != TOKEN_NUMBER) {
        return node_null(b);
    } else if (!token_number(t, &literal)) {
        return build_fail(b, t->at, NULL, "this number does not fit 64 bits");
    }
    return node_constant(b, t->at, literal);
}

ast_expr *node_interval(builder *b, const ast_amount *amount) {
    if (!building(b))
        return NULL;
    if (!amount->unit)
        return build_fail(b, amount->at, "Write it as interval '5' minute.",
                          "this interval has no unit");
    int64_t micros = amount->is_integer ? amount->integer * amount->unit
                                        : llround(amount->number * (double)amount->unit);
    ast_expr *x = node_constant(b, amount->at, (value){.type = TYPE_INT, .i64 = micros});
    if (!x)
        return NULL;
    x->kind = AST_INTERVAL;
    double nanos = amount->number * 1000;
    if (amount->months) {
        x->name = "month";
        x->literal.i64 = amount->months;
    } else if (amount->unit == 1 && !amount->is_integer && fabs(nanos) < 0x1p62) {
        x->name = "nanosecond";
        x->literal.i64 = llround(nanos);
    } else if (amount->is_integer && amount->unit % (SECONDS_PER_DAY * MICROS_PER_SECOND) == 0) {
        x->name = "day";
    }
    return x;
}

static ast_expr *node_text(builder *b, span at, const char *text) {
    return text ? node_constant(b, at, (value){TYPE_TEXT, .text = text_borrow(text, strlen(text))})
                : NULL;
}

ast_expr *node_word(builder *b, const token *word) {
    return node_text(b, word->at, build_text(b, word));
}

ast_expr *node_syntax_call(builder *b, const char *function, span first, const ast_expr *x,
                           const ast_expr *y) {
    ast_expr *call = node_of(b, AST_CALL, x, y, NULL);
    if (call) {
        call->name = function;
        call->at = build_span(b, first);
    }
    return call;
}

ast_expr *node_column(builder *b, const token *table, const token *name) {
    if (!table && token_is_any(name, "true false"))
        return node_constant(b, name->at, (value){TYPE_BOOL, .i64 = token_is(name, "true")});
    if (token_is(name, "x") && b->next->kind == TOKEN_STRING && tokens_touch(name, b->next))
        return build_refuse(b, name->at, "a blob");
    ast_expr *x = node_new(b, AST_COLUMN, (table ? table : name)->at, (ast_exprs){0});
    if (x) {
        x->table = build_text(b, table);
        x->name = build_text(b, name);
        x->quoted = !table && *span_text(name->at) == '"';
    }
    return x;
}

ast_expr *node_widen(builder *b, const token *first, ast_expr *x) {
    if (x && first)
        x->at = build_span(b, first->at);
    return x;
}

ast_expr *node_of(builder *b, ast_expr_kind kind, const ast_expr *x, const ast_expr *y,
                  const ast_expr *z) {
    if (!building(b))
        return NULL;
    ast_exprs args = exprs_add(b, exprs_add(b, exprs_add(b, (ast_exprs){0}, x), y), z);
    return node_new(b, kind, x->at, args);
}

static ast_expr_kind binary_kind(const token *symbol) {
    switch (symbol->code) {
    case TK_PLUS: return AST_ADD;
    case TK_MINUS: return AST_SUBTRACT;
    case TK_STAR: return AST_MULTIPLY;
    case TK_SLASH: return AST_DIVIDE;
    case TK_PERCENT: return AST_MODULO;
    case TK_CONCAT: return AST_CONCAT;
    case TK_EQ: return AST_EQUAL;
    case TK_NE: return AST_NOT_EQUAL;
    case TK_LT: return AST_LESS;
    case TK_LE: return AST_LESS_EQUAL;
    case TK_GT: return AST_GREATER;
    case TK_GE: return AST_GREATER_EQUAL;
    case TK_AND: return AST_AND;
    default: return AST_OR;
    }
}

ast_expr *node_binary(builder *b, const token *symbol, const ast_expr *x, const ast_expr *y) {
    return node_of(b, binary_kind(symbol), x, y, NULL);
}

ast_expr *node_operator(builder *b, const char *name, const ast_expr *x, const ast_expr *y,
                        const ast_expr *z) {
    ast_expr *call = node_of(b, AST_CALL, x, y, z);
    if (call)
        call->name = name;
    return call;
}

/* The digits of the least integer fit only with their sign. */
static bool negates_least_integer(const token *minus, const ast_expr *x) {
    const token *digits = minus + 1;
    while (digits->code == TK_LP)
        digits++;
    return x->kind == AST_LITERAL && digits->kind == TOKEN_NUMBER &&
           spells(span_text(digits->at), digits->at.length, "9223372036854775808");
}

/* A signed number is one literal, so `limit -1` and `lag(x, -1)` have constant arguments. */
ast_expr *node_negate(builder *b, const token *minus, ast_expr *x) {
    if (!building(b))
        return NULL;
    value *literal = &x->literal;
    bool is_constant = x->kind == AST_LITERAL || x->kind == AST_INTERVAL;
    if (negates_least_integer(minus, x))
        *literal = (value){.type = TYPE_INT, .i64 = INT64_MIN};
    else if (is_constant && literal->type == TYPE_INT && literal->i64 != INT64_MIN)
        literal->i64 = -literal->i64;
    else if (is_constant && literal->type == TYPE_REAL)
        literal->f64 = -literal->f64;
    else
        x = node_of(b, AST_NEGATE, x, NULL, NULL);
    return node_widen(b, minus, x);
}

ast_expr *node_not(builder *b, bool negated, ast_expr *x) {
    return negated ? node_of(b, AST_NOT, x, NULL, NULL) : x;
}

ast_expr *node_is(builder *b, const ast_expr *x, const ast_expr *y) {
    if (building(b) && y->kind == AST_LITERAL && y->literal.type == TYPE_BOOL)
        return node_of(b, y->literal.i64 ? AST_IS_TRUE : AST_IS_FALSE, x, NULL, NULL);
    return node_of(b, AST_IS, x, y, NULL);
}

ast_expr *node_in(builder *b, const ast_expr *x, ast_exprs list) {
    if (!building(b))
        return NULL;
    return node_new(b, AST_IN, x->at, exprs_add_all(b, exprs_add(b, (ast_exprs){0}, x), list));
}

/* A query's span leaves out the parentheses around it. */
static span opening_of(const builder *b, const ast_query *query) {
    const token *t = b->next - 1;
    if (span_end(t->at) == span_end(query->at))
        return query->at;
    for (int open = 1; open;) {
        t--;
        open += (t->code == TK_RP) - (t->code == TK_LP);
    }
    return t->at;
}

ast_expr *node_subquery(builder *b, ast_expr_kind kind, const ast_expr *x, const ast_query *query) {
    if (!building(b))
        return NULL;
    ast_expr *node =
        node_new(b, kind, x ? x->at : opening_of(b, query), exprs_add(b, (ast_exprs){0}, x));
    if (node) {
        node->query = query;
        node->comparison = AST_EQUAL;
    }
    return deepen(b, node, query->depth);
}

ast_expr *node_several(builder *b, ast_expr_kind kind, const token *first, ast_exprs list) {
    return node_new(b, kind, first->at, list);
}

ast_expr *node_quantified(builder *b, const token *symbol, const ast_expr *x,
                          const ast_query *query) {
    static const ast_expr_kind opposites[] = {
        [AST_EQUAL] = AST_NOT_EQUAL,    [AST_NOT_EQUAL] = AST_EQUAL,
        [AST_LESS] = AST_GREATER_EQUAL, [AST_GREATER_EQUAL] = AST_LESS,
        [AST_GREATER] = AST_LESS_EQUAL, [AST_LESS_EQUAL] = AST_GREATER};
    bool all = symbol[1].code == TK_ALL;
    ast_expr *any = node_subquery(b, AST_IN_QUERY, x, query);
    if (any)
        any->comparison = all ? opposites[binary_kind(symbol)] : binary_kind(symbol);
    return node_not(b, all, any);
}

ast_expr *node_cast(builder *b, const token *first, const ast_expr *x, value_type type) {
    ast_expr *cast = node_widen(b, first, node_of(b, AST_CAST, x, NULL, NULL));
    if (!cast)
        return NULL;
    const token *last = b->next - 1;
    cast->type = type;
    cast->name = first && first->code == TK_TRY_CAST ? "try_cast" : NULL;
    cast->to_date = token_is(last->code == TK_RP ? last - 1 : last, "date");
    return cast;
}

ast_expr *node_case(builder *b, const token *first, const ast_expr *operand, ast_exprs whens,
                    const ast_expr *otherwise) {
    ast_exprs args = exprs_add_all(b, exprs_add(b, (ast_exprs){0}, operand), whens);
    return node_new(b, operand ? AST_CASE_OF : AST_CASE, first->at, exprs_add(b, args, otherwise));
}

/* An interval is no value, so time_bucket is given its text. */
static void spell_intervals(builder *b, ast_exprs args) {
    for (int i = 0; i < args.count; i++) {
        const ast_expr *x = args.items[i];
        if (x->kind != AST_INTERVAL)
            continue;
        const char *unit = x->name && strcmp(x->name, "day") != 0 ? x->name : "microsecond";
        const char *text = arena_printf(b->arena, "%" PRId64 " %s", x->literal.i64, unit);
        b->status = text ? b->status : ERR_MEMORY;
        args.items[i] = node_text(b, x->at, text);
    }
}

static bool has_format_last(const token *name, ast_exprs args) {
    const value *x = args.count == 2 ? &args.items[1]->literal : NULL;
    return token_is(name, "strftime") && x && x->type == TYPE_TEXT &&
           memchr(text_data(&x->text), '%', x->text.length);
}

/* DuckDB's strftime takes its format last, and has other codes for a second's fraction. */
static ast_exprs put_format_first(builder *b, ast_exprs args) {
    const text_ref *given = &args.items[1]->literal.text;
    char *format = arena_strndup(b->arena, text_data(given), given->length);
    b->status = format ? b->status : ERR_MEMORY;
    for (char *code = format; code && (code = strchr(code, '%')) && *++code; code++)
        *code = (char)(*code == 'g' ? '3' : *code == 'f' ? '6' : *code == 'n' ? '9' : *code);
    return exprs_add(b, exprs_add(b, (ast_exprs){0}, node_text(b, args.items[1]->at, format)),
                     args.items[0]);
}

ast_expr *node_call(builder *b, const token *name, ast_exprs args, bool distinct, bool star) {
    if (distinct && !args.count)
        return build_fail(b, name->at, "Name the column whose distinct values count.",
                          "distinct needs an argument");
    if (building(b) && token_is(name, "time_bucket"))
        spell_intervals(b, args);
    if (building(b) && has_format_last(name, args))
        args = put_format_first(b, args);
    ast_expr *call = node_new(b, AST_CALL, name->at, args);
    if (call) {
        call->name = build_text(b, name);
        call->distinct = distinct;
        call->star = star;
    }
    return call;
}

ast_expr *node_null_rule(ast_expr *call, const token *rule) {
    if (call)
        call->ignores_nulls = token_is(rule, "ignore");
    return call;
}

ast_expr *node_order_call(builder *b, ast_expr *call, ast_orders order) {
    if (!building(b))
        return NULL;
    call->order = order;
    return deepen(b, call, orders_depth(order) + 1);
}

ast_expr *node_finish_call(builder *b, ast_expr *call, const ast_expr *filter,
                           const ast_over *over) {
    if (!building(b))
        return NULL;
    call->at = build_span(b, call->at);
    if (call->ignores_nulls && !over)
        return build_fail(b, call->at, "Add over (order by ...).", "IGNORE NULLS needs OVER");
    call->filter = filter;
    call->over = over;
    return deepen(b, call, MAX(expr_depth(filter), over_depth(over)) + 1);
}
