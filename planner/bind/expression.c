/* expression.c: scalar expressions. Each notes what it demands of undeclared columns before it is
 * made, since with their provisional types it may not be possible to make it at all. */
#include <ctype.h>
#include <strings.h>

#include "core/time/calendar.h"
#include "planner/bind/binder.h"

static term plain(const expr *e) {
    return (term){.e = e};
}

static const expr *make(select_state *s, expr_op op, const expr *a, const expr *b, span at) {
    return expr_make(&s->place.planner->maker, op, (const expr *[]){a, b}, 2, at);
}

/* A `_time` that is a number becomes a timestamp where one is called for; all else is as it was. */
static const expr *clock_as_timestamp(planner *p, const expr *e) {
    if (!e || e->op != EXPR_COLUMN || !p->columns[e->column].per_second)
        return e;
    value unit = {.type = TYPE_REAL, .f64 = p->columns[e->column].per_second};
    const expr *seconds = expr_binary(&p->maker, EXPR_DIVIDE, e, expr_constant(&p->maker, unit));
    return expr_cast(&p->maker, seconds, TYPE_TIME);
}

term bind_for(select_state *s, const ast_expr *e, argument_use use) {
    static const demand_kind demands[] = {
        [USE_NUMBER] = DEMAND_NUMBER, [USE_TIME] = DEMAND_TIME, [USE_ORDER] = DEMAND_ORDER};
    term bound = bind_expr(s, e);
    if (use != USE_CARRY && use != USE_RESULT)
        demand(s->place.planner, bound.lineage, demands[use]);
    if (use == USE_TIME)
        bound.e = clock_as_timestamp(s->place.planner, bound.e);
    return bound;
}

const expr *bind_condition(select_state *s, const ast_expr *e) {
    if (!e)
        return NULL;
    term bound = bind_expr(s, e);
    demand(s->place.planner, bound.lineage, DEMAND_TRUTH);
    return expr_truth(&s->place.planner->maker, bound.e);
}

const expr *bind_constant(place at, const ast_expr *e, const char *clause) {
    at.outer = NULL;
    select_state s = {.place = at, .clause = clause};
    const expr *bound = bind_expr(&s, e).e;
    if (bound && bound->op != EXPR_CONSTANT)
        refuse(at.planner, e->at, NULL, "%s must be a constant", clause);
    return failed(at.planner) ? NULL : bound;
}

/* ---- Comparisons ---- */

/* Whether "word", which names no column, is a string when it is compared with `other`. */
static bool reads_as_string(const ast_expr *word, term other) {
    if (other.lineage.count && lineage_looks_numeric(other.lineage))
        return type_is_text(other.e->type) && isdigit((unsigned char)word->name[0]);
    return type_is_text(other.e->type) || type_is_timestamp(other.e->type);
}

/* "http.staus", beside the column "http.status". */
static bool is_nested_key(const select_state *s, const char *name) {
    size_t length = strcspn(name, ".") + 1;
    for (int i = 0; name[length - 1] && i < s->from.count; i++)
        if (!strncasecmp(s->from.columns[i].name, name, length))
            return true;
    return false;
}

/* The difference of two timestamps is seconds, so beside a number an interval is that too. */
static term interval_as_seconds(select_state *s, const ast_expr *e, term other) {
    planner *p = s->place.planner;
    demand(p, other.lineage, DEMAND_NUMBER);
    bool in_nanos = e->name && !strcmp(e->name, "nanosecond");
    if (e->name && !strcmp(e->name, "month"))
        refuse(p, e->at, "Add it to the earlier time, and compare the two times.",
               "months have no fixed length, so they cannot be compared");
    else if (type_is_timestamp(other.e->type))
        refuse(p, e->at, "Subtract another time first.",
               "a timestamp cannot be compared with an interval");
    double seconds = (double)e->literal.i64 / (in_nanos ? 1e9 : 1e6);
    return plain(expr_constant(&p->maker, (value){TYPE_REAL, .f64 = seconds}));
}

term bind_beside(select_state *s, const ast_expr *e, term other) {
    if (other.e && e->kind == AST_INTERVAL)
        return interval_as_seconds(s, e, other);
    if (!other.e || other.e->op == EXPR_CONSTANT || !is_unknown_quoted(s, e) ||
        !reads_as_string(e, other) || is_nested_key(s, e->name))
        return bind_expr(s, e);
    value text = {.type = TYPE_TEXT, .text = text_borrow(e->name, strlen(e->name))};
    return plain(expr_constant(&s->place.planner->maker, text));
}

static const expr *bind_compared(select_state *s, const ast_expr *e, term other) {
    term bound = bind_beside(s, e, other);
    demand_comparable(s->place.planner, other, bound);
    return bound.e;
}

/* Beside computed text, a column of numbers is less or greater as a number. It is equal as text,
 * so that 007 is not 7. */
static const expr *bind_ranked(select_state *s, const ast_expr *e, term other) {
    term pair[] = {other, bind_beside(s, e, other)};
    demand_comparable(s->place.planner, pair[0], pair[1]);
    for (int i = 0; i < 2 && pair[0].e && pair[1].e; i++)
        if (!pair[i].lineage.count && expr_is_computed(pair[i].e) &&
            lineage_looks_numeric(pair[!i].lineage))
            demand(s->place.planner, pair[!i].lineage, DEMAND_NUMBER);
    return pair[1].e;
}

static bool means_timestamp(const expr *e) {
    parsed_time time;
    const text_ref *text = e && e->op == EXPR_CONSTANT ? &e->constant.text : NULL;
    return (e && type_is_timestamp(e->type)) ||
           (text && type_is_text(e->type) &&
            parse_timestamp(text_data(text), text->length, ORDER_UNKNOWN, &time));
}

static const expr *compare(select_state *s, expr_op op, const expr *a, const expr *b, span at) {
    planner *p = s->place.planner;
    return make(s, op, means_timestamp(b) ? clock_as_timestamp(p, a) : a,
                means_timestamp(a) ? clock_as_timestamp(p, b) : b, at);
}

const expr *compare_terms(select_state *s, expr_op op, term a, term b, span at) {
    demand_comparable(s->place.planner, a, b);
    return compare(s, op, a.e, b.e, at);
}

static const expr *bind_comparison(select_state *s, const ast_expr *e, expr_op op) {
    int first = is_unknown_quoted(s, e->args[0]) || e->args[0]->kind == AST_INTERVAL;
    term one = bind_expr(s, e->args[first]);
    bool ranks = op >= EXPR_LESS && op <= EXPR_GREATER_EQUAL;
    const expr *other = (ranks ? bind_ranked : bind_compared)(s, e->args[!first], one);
    return first ? compare(s, op, other, one.e, e->at) : compare(s, op, one.e, other, e->at);
}

static const expr *bind_between(select_state *s, const ast_expr *e) {
    term x = bind_expr(s, e->args[0]);
    const expr *low = bind_ranked(s, e->args[1], x);
    const expr *high = bind_ranked(s, e->args[2], x);
    return make(s, EXPR_AND, compare(s, EXPR_GREATER_EQUAL, x.e, low, e->at),
                compare(s, EXPR_LESS_EQUAL, x.e, high, e->at), e->at);
}

static const expr *bind_list(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    const expr **args = NEW_ARRAY(p, const expr *, e->count);
    if (!args)
        return NULL;
    term x = bind_expr(s, e->args[0]);
    args[0] = x.e;
    for (int i = 1; i < e->count; i++)
        args[i] =
            e->kind == AST_IN ? bind_compared(s, e->args[i], x) : bind_beside(s, e->args[i], x).e;
    if (e->kind == AST_IN)
        return expr_make(&p->maker, EXPR_IN, args, e->count, e->at);
    return expr_call(&p->maker, e->kind == AST_LIKE ? "like" : "regexp", args, e->count, e->at);
}

/* ---- Arithmetic ---- */

/* The interval in `e`, if that is one or a multiple of one. */
static const ast_expr *interval_in(const ast_expr *e) {
    for (int i = 0; e->kind == AST_MULTIPLY && i < 2; i++)
        if (e->args[i]->kind == AST_INTERVAL)
            return e->args[i];
    return e->kind == AST_INTERVAL ? e : NULL;
}

/* `count`, times the factor that `e` has beside its interval. */
static const expr *bind_multiple(select_state *s, const ast_expr *e, int64_t count) {
    expr_maker *m = &s->place.planner->maker;
    if (e->kind == AST_INTERVAL)
        return expr_integer(m, count);
    const expr *factor = bind_for(s, e->args[e->args[0] == interval_in(e)], USE_NUMBER).e;
    return make(s, EXPR_MULTIPLY, factor, expr_integer(m, count), e->at);
}

static const expr *bind_shift(select_state *s, const ast_expr *e, int side) {
    const ast_expr *amount = e->args[side], *interval = interval_in(amount);
    int64_t count = e->kind == AST_ADD ? interval->literal.i64 : -interval->literal.i64;
    const expr *time = bind_for(s, e->args[!side], USE_TIME).e;
    expr_maker *m = &s->place.planner->maker;
    const char *unit = interval->name;
    bool in_days = unit && !strcmp(unit, "day");
    if (!unit || (in_days && !m->zone) || (time && time->type <= TYPE_REAL))
        return make(s, EXPR_SHIFT, time, bind_multiple(s, amount, count), e->at);
    const expr *args[] = {
        expr_constant(m, (value){TYPE_TEXT, .text = text_borrow(unit, strlen(unit))}),
        bind_multiple(s, amount, in_days ? count / (SECONDS_PER_DAY * MICROS_PER_SECOND) : count),
        time};
    return expr_call(m, "dateadd", args, COUNT_OF(args), e->at);
}

static const expr *bind_arithmetic(select_state *s, const ast_expr *e, expr_op op) {
    if ((op == EXPR_ADD || op == EXPR_SUBTRACT) && interval_in(e->args[1]))
        return bind_shift(s, e, 1);
    if (op == EXPR_ADD && interval_in(e->args[0]))
        return bind_shift(s, e, 0);
    const expr *left = bind_for(s, e->args[0], USE_NUMBER).e;
    return make(s, op, left, bind_for(s, e->args[1], USE_NUMBER).e, e->at);
}

/* It demands nothing of a column, whose bad values would be rejected before it saw them. */
static const expr *bind_try_cast(select_state *s, const ast_expr *e) {
    expr_maker *m = &s->place.planner->maker;
    const expr *args[] = {bind_expr(s, e->args[0]).e, expr_null(m, e->type)};
    return args[0] && args[1] ? expr_call(m, e->name, args, COUNT_OF(args), e->at) : NULL;
}

/* An undeclared column of flags is text, whose "true" starts with no number, and yet is 1. */
static const expr *cast_flag(expr_maker *m, const expr *x, const ast_expr *cast) {
    const expr *pair[] = {x, expr_constant(m, (value){TYPE_TEXT, .text = text_borrow("true", 4)})};
    const expr *choice[] = {expr_call(m, "like", pair, 2, cast->at),
                            expr_cast(m, expr_integer(m, 1), cast->type),
                            expr_cast(m, x, cast->type)};
    return expr_make(m, EXPR_CASE, choice, 3, cast->at);
}

static const expr *bind_plain_cast(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    term x = bind_for(s, e->args[0], type_is_timestamp(e->type) ? USE_TIME : USE_CARRY);
    bool to_number = e->type == TYPE_INT || e->type == TYPE_REAL;
    if (e->type == TYPE_BOOL)
        demand(p, x.lineage, DEMAND_TRUTH);
    else if (to_number && lineage_looks_numeric(x.lineage))
        demand(p, x.lineage, DEMAND_NUMBER);
    else if (to_number && x.lineage.count && x.e && type_is_text(x.e->type))
        return cast_flag(&p->maker, x.e, e);
    return expr_cast(&p->maker, x.e,
                     x.e && e->type == TYPE_TIME ? expr_timestamp_type(x.e) : e->type);
}

static const expr *bind_cast(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    const expr *cast = e->name ? bind_try_cast(s, e) : bind_plain_cast(s, e);
    if (!e->to_date)
        return cast;
    value day = {.type = TYPE_TEXT, .text = text_borrow("day", strlen("day"))};
    const expr *args[] = {expr_constant(&p->maker, day), cast};
    return expr_call(&p->maker, "date_trunc", args, COUNT_OF(args), e->at);
}

/* ---- Choices ---- */

static term bind_case(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    int skipped = e->kind == AST_CASE_OF;
    int count = e->count - skipped;
    const expr **args = NEW_ARRAY(p, const expr *, count);
    term operand = skipped ? bind_expr(s, e->args[0]) : (term){0};
    lineage_list lineage = {0};
    for (int i = 0; args && i < count; i++) {
        const ast_expr *part = e->args[skipped + i];
        if (i % 2 || i == count - 1) {
            term result = bind_expr(s, part);
            args[i] = result.e;
            lineage = lineage_union(p, lineage, result.lineage);
        } else {
            args[i] =
                skipped ? make(s, EXPR_EQUAL, operand.e, bind_compared(s, part, operand), part->at)
                        : bind_condition(s, part);
        }
    }
    return (term){args ? expr_make(&p->maker, EXPR_CASE, args, count, e->at) : NULL, lineage};
}

static const expr *bind_logic(select_state *s, const ast_expr *e, expr_op op) {
    planner *p = s->place.planner;
    const expr **args = NEW_ARRAY(p, const expr *, e->count);
    for (int i = 0; args && i < e->count; i++)
        args[i] = bind_condition(s, e->args[i]);
    return args ? expr_make(&p->maker, op, args, e->count, e->at) : NULL;
}

/* ---- All of them ---- */

expr_op operator_of(ast_expr_kind kind) {
    static const expr_op ops[] = {[AST_ADD] = EXPR_ADD,
                                  [AST_SUBTRACT] = EXPR_SUBTRACT,
                                  [AST_MULTIPLY] = EXPR_MULTIPLY,
                                  [AST_DIVIDE] = EXPR_DIVIDE,
                                  [AST_MODULO] = EXPR_MODULO,
                                  [AST_EQUAL] = EXPR_EQUAL,
                                  [AST_NOT_EQUAL] = EXPR_NOT_EQUAL,
                                  [AST_LESS] = EXPR_LESS,
                                  [AST_LESS_EQUAL] = EXPR_LESS_EQUAL,
                                  [AST_GREATER] = EXPR_GREATER,
                                  [AST_GREATER_EQUAL] = EXPR_GREATER_EQUAL,
                                  [AST_IS] = EXPR_IS};
    return ops[kind];
}

static const expr *bind_operator(select_state *s, const ast_expr *e) {
    expr_maker *m = &s->place.planner->maker;
    bool compares = (e->kind >= AST_EQUAL && e->kind <= AST_IS) || e->kind == AST_BETWEEN;
    if ((compares || e->kind == AST_IN) && e->args[0]->kind == AST_ROW)
        return bind_row_comparison(s, e);
    switch (e->kind) {
    case AST_ROW:
        refuse(s->place.planner, e->at, "List its parts without the parentheses.",
               "a row value can only be compared with another");
        return NULL;
    case AST_LIST: refuse_list(s->place.planner, e); return NULL;
    case AST_LITERAL: return expr_constant(m, e->literal);
    case AST_INTERVAL:
        refuse(s->place.planner, e->at, "The difference of two timestamps is a number of seconds.",
               "an interval can only be added to a timestamp, taken from one, or compared");
        return NULL;
    case AST_NEGATE: return expr_unary(m, EXPR_NEGATE, bind_for(s, e->args[0], USE_NUMBER).e);
    case AST_NOT: return expr_unary(m, EXPR_NOT, bind_condition(s, e->args[0]));
    case AST_ADD:
    case AST_SUBTRACT:
    case AST_MULTIPLY:
    case AST_DIVIDE:
    case AST_MODULO: return bind_arithmetic(s, e, operator_of(e->kind));
    case AST_CONCAT: {
        const expr *left = bind_expr(s, e->args[0]).e;
        return make(s, EXPR_CONCAT, left, bind_expr(s, e->args[1]).e, e->at);
    }
    case AST_AND: return bind_logic(s, e, EXPR_AND);
    case AST_OR: return bind_logic(s, e, EXPR_OR);
    case AST_IS_TRUE:
    case AST_IS_FALSE:
        return make(s, EXPR_IS, bind_condition(s, e->args[0]),
                    expr_boolean(m, e->kind == AST_IS_TRUE), e->at);
    case AST_BETWEEN: return bind_between(s, e);
    case AST_LIKE:
    case AST_REGEXP:
    case AST_IN: return bind_list(s, e);
    case AST_CAST: return bind_cast(s, e);
    default: return bind_comparison(s, e, operator_of(e->kind));
    }
}

static term bind_by_kind(select_state *s, const ast_expr *e) {
    /* Bound again, a key that holds a subquery would not look like itself. */
    for (int i = 0; s->phase != BEFORE_GROUPING && i < s->bound_key_count; i++)
        if (s->bound_keys[i].text == e)
            return s->bound_keys[i].bound;
    term of_pattern;
    if (s->pattern && bind_in_pattern(s, e, &of_pattern))
        return of_pattern;
    switch (e->kind) {
    case AST_COLUMN: return bind_column(s, e);
    case AST_CALL: return bind_call(s, e);
    case AST_CASE:
    case AST_CASE_OF: return bind_case(s, e);
    case AST_IN_QUERY:
    case AST_EXISTS:
    case AST_SUBQUERY: return bind_subquery(s, e);
    default: return plain(bind_operator(s, e));
    }
}

term bind_expr(select_state *s, const ast_expr *e) {
    return failed(s->place.planner) ? (term){0} : as_set_key(s, bind_by_kind(s, e));
}
