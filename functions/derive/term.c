#include "functions/derive/term.h"

enum { MAX_WORK = 200000, MAX_TERMS = 10000, MAX_SIZE = 2000 };

term *term_too_large(algebra *g) {
    g->met_limit = true;
    return g->too_large;
}

bool algebra_goes_on(algebra *g, int work) {
    g->work += work;
    return g->work <= MAX_WORK && !g->out_of_memory;
}

void *algebra_copy(algebra *g, const void *bytes, size_t size) {
    void *copy = arena_copy(g->arena, bytes, size);
    g->out_of_memory |= !copy;
    return copy;
}

term *term_stuck(algebra *g, const def_node *syntax, const char *why) {
    term made = {TERM_STUCK, .syntax = syntax, .why = why};
    term *t = algebra_goes_on(g, 1) ? algebra_copy(g, &made, sizeof made) : NULL;
    return t ? t : term_too_large(g);
}

static bool is_same(const term *a, const term *b) {
    if (a->kind != b->kind || a->op != b->op || a->index != b->index || a->type != b->type ||
        a->count != b->count || a->monomial_count != b->monomial_count)
        return false;
    if (a->kind == TERM_CONSTANT)
        return datum_equal(&a->constant, &b->constant);
    return a->kind != TERM_ITEMS && a->kind != TERM_EXPANDED &&
           (!a->count || !memcmp(a->args, b->args, a->count * sizeof *a->args)) &&
           (!a->monomial_count ||
            !memcmp(a->monomials, b->monomials, a->monomial_count * sizeof *a->monomials));
}

static term **bucket_of(algebra *g, const term *t) {
    uint64_t hash = t->kind + 31U * (t->op + 31U * t->index);
    if (t->kind == TERM_CONSTANT && t->type != TYPE_NULL)
        hash += (uint64_t)t->constant.i64 % 1000003;
    for (int i = 0; i < t->count; i++)
        hash = 31 * hash + t->args[i]->id;
    return &g->buckets[hash % TERM_BUCKETS];
}

/* What is made from a stuck term is stuck for the same reason, and is no longer a first row's. */
static term *stuck_like(algebra *g, term *stuck) {
    return stuck->count ? term_stuck(g, stuck->syntax, stuck->why) : stuck;
}

term *term_make(algebra *g, term made) {
    made.size = 1;
    for (int i = 0; i < made.count; i++) {
        if (made.args[i]->kind == TERM_STUCK && made.kind != TERM_ITEMS)
            return stuck_like(g, made.args[i]);
        made.size += made.args[i]->size;
        made.depends |= made.args[i]->depends;
    }
    if (term_is_fold(&made))
        made.depends = ON_WINDOW;
    if (!algebra_goes_on(g, 1) || made.size > MAX_SIZE || g->term_count == MAX_TERMS)
        return term_too_large(g);
    term **bucket = bucket_of(g, &made);
    for (term *t = *bucket; t; t = t->next_in_bucket)
        if (is_same(t, &made))
            return t;
    made.args = algebra_copy(g, made.args, made.count * sizeof *made.args);
    made.monomials = algebra_copy(g, made.monomials, made.monomial_count * sizeof(monomial));
    made.id = g->term_count++;
    made.syntax = g->syntax;
    made.next_in_bucket = *bucket;
    term *t = algebra_copy(g, &made, sizeof made);
    return g->out_of_memory ? g->too_large : (*bucket = t);
}

term *term_constant(algebra *g, datum x) {
    return term_make(g, (term){TERM_CONSTANT, .constant = x, .type = (value_type)x.kind,
                               .nullable = x.kind == KIND_NULL,
                               .large = x.kind == KIND_INT && x.i64 != (int32_t)x.i64});
}

term *term_is_null(algebra *g, term *x) {
    return term_apply(g, DO_EQUAL, x, term_null(g));
}

term *term_count(algebra *g, term *condition) {
    return term_make(g, (term){TERM_COUNT, .args = &condition, .count = 1, .type = TYPE_INT});
}

static bool is_null(const term *t) {
    return t->kind == TERM_CONSTANT && t->type == TYPE_NULL;
}

static bool is_numeric(value_type type) {
    return type == TYPE_INT || type == TYPE_REAL;
}

/* The type of what is either `x` or `y`; false if there is none. */
static bool common_type(const term *x, const term *y, value_type *type) {
    *type = MAX(x->type, y->type);
    return x->type == y->type || x->type == TYPE_NULL || y->type == TYPE_NULL ||
           (is_numeric(x->type) && is_numeric(y->type));
}

static term *stuck_on_types(algebra *g) {
    return term_stuck(g, g->syntax, "mixes values of different types");
}

term *term_if(algebra *g, term *condition, term *then, term *otherwise) {
    if (condition->kind == TERM_STUCK)
        return then == otherwise ? then : stuck_like(g, condition);
    if (!term_is_scalar(condition) || condition->type > TYPE_BOOL)
        return stuck_on_types(g);
    if (condition->kind == TERM_CONSTANT || then == otherwise)
        return term_is_true(condition) ? then : otherwise;
    if (term_is(condition, DO_NOT))
        return term_if(g, condition->args[0], otherwise, then);
    if (then->kind == TERM_STUCK || otherwise->kind == TERM_STUCK)
        return stuck_like(g, then->kind == TERM_STUCK ? then : otherwise);
    if (!term_is_scalar(then) || !term_is_scalar(otherwise))
        return term_stuck(g, g->syntax, "chooses a whole row or list");
    term made = {TERM_IF, .args = (term *[]){condition, then, otherwise}, .count = 3,
                 .nullable = then->nullable || otherwise->nullable};
    if (!common_type(then, otherwise, &made.type))
        return stuck_on_types(g);
    made.large = made.type == TYPE_INT && (then->large || otherwise->large);
    return term_make(g, made);
}

static term *fold_constants(algebra *g, operation op, const term *x, const term *y) {
    datum result;
    operation_fault fault = operation_apply(op, &x->constant, &y->constant, g->arena, &result);
    g->out_of_memory |= fault == FAULT_MEMORY;
    return fault ? term_stuck(g, g->syntax, "is an error") : term_constant(g, result);
}

/* What `op` gives when its second operand is the constant `k`, if that is simpler; else NULL. */
static term *beside_constant(algebra *g, operation op, term *x, term *k) {
    if (op == DO_AND || op == DO_OR)
        return term_is_true(k) == (op == DO_OR) ? term_bool(g, op == DO_OR)
               : x->nullable                    ? NULL
                                                : x;
    if (is_null(k))
        return op == DO_MIN || op == DO_MAX ? x
               : op == DO_EQUAL             ? NULL
                                            : fold_constants(g, op, k, k);
    bool neutral = op == DO_MULTIPLY ? term_is_number(k, 1)
                                     : (op == DO_ADD || op == DO_SUBTRACT) && term_is_number(k, 0);
    if (!neutral || !is_numeric(x->type))
        return NULL;
    return k->type == TYPE_REAL ? term_unary(g, DO_TO_REAL, x) : x;
}

static bool commutes(operation op) {
    return op == DO_ADD || op == DO_MULTIPLY || op == DO_EQUAL || op == DO_AND || op == DO_OR ||
           op == DO_MIN || op == DO_MAX;
}

/* NULL if no rule applies. */
static term *simplify(algebra *g, operation op, term *x, term *y) {
    if (x->kind == TERM_CONSTANT && y->kind == TERM_CONSTANT)
        return fold_constants(g, op, x, y);
    if (op == DO_NOT_EQUAL)
        return term_unary(g, DO_NOT, term_apply(g, DO_EQUAL, x, y));
    if (op == DO_COALESCE)
        return term_if(g, term_is_null(g, x), y, x);
    if ((op == DO_TO_REAL && x->type == TYPE_REAL) || (x == y && (op == DO_MIN || op == DO_MAX)))
        return x;
    if (op == DO_EQUAL && x->kind == TERM_CONSTANT)
        return term_apply(g, op, y, x);
    if (y->kind == TERM_CONSTANT)
        return beside_constant(g, op, x, y);
    return x->kind == TERM_CONSTANT && (commutes(op) || is_null(x)) ? beside_constant(g, op, y, x)
                                                                    : NULL;
}

/* By trying the operation on a one of each type. */
static bool result_type(algebra *g, operation op, const term *x, const term *y, value_type *type) {
    if (op == DO_MIN || op == DO_MAX)
        return common_type(x, y, type);
    datum samples[2], result;
    for (int i = 0; i < 2; i++) {
        value_type t = (i ? y : x)->type;
        samples[i] = t == TYPE_REAL ? datum_real(1) : (datum){(uint8_t)t, .i64 = !type_is_text(t)};
    }
    if ((op == DO_EQUAL && !common_type(x, y, type)) ||
        operation_apply(op, &samples[0], &samples[1], g->arena, &result) != FAULT_NONE)
        return false;
    *type = op == DO_TO_REAL ? TYPE_REAL : (value_type)result.kind;
    return true;
}

static bool may_give_null(operation op, const term *x, const term *y) {
    switch (op) {
    case DO_MIN:
    case DO_MAX: return x->nullable && y->nullable;
    case DO_TO_REAL: return x->nullable || type_is_text(x->type);
    case DO_NEGATE:
    case DO_ABS:
    case DO_EXP:
    case DO_LENGTH:
    case DO_LOG_HIGH:
    case DO_LOG_LOW: return x->nullable;
    default: return !operation_gives_boolean(op); /* If only as infinity less infinity. */
    }
}

term *term_apply(algebra *g, operation op, term *x, term *y) {
    term made = {TERM_OPERATION, op, .args = (term *[]){x, y}, .count = operations[op].operands};
    if (x->kind == TERM_STUCK || y->kind == TERM_STUCK)
        return stuck_like(g, x->kind == TERM_STUCK ? x : y);
    if (!term_is_scalar(x) || !term_is_scalar(y))
        return term_stuck(g, g->syntax, "works on a whole row or list");
    term *simpler = simplify(g, op, x, y);
    if (simpler)
        return simpler;
    if (!result_type(g, op, x, y, &made.type))
        return stuck_on_types(g);
    made.nullable = may_give_null(op, x, y);
    made.large = made.type == TYPE_INT && (x->large || y->large);
    return term_make(g, made);
}

term *term_rebuild(algebra *g, const term *t, term **args) {
    return t->kind == TERM_IF ? term_if(g, args[0], args[1], args[2])
                              : term_apply(g, t->op, args[0], args[t->count - 1]);
}

term *term_replace(algebra *g, term *t, const term *from, term *to) {
    if (t == from)
        return to;
    if (t->kind != TERM_OPERATION && t->kind != TERM_IF)
        return t;
    term *args[3] = {t, t, t};
    for (int i = 0; i < t->count; i++)
        args[i] = term_replace(g, t->args[i], from, to);
    const def_node *syntax = g->syntax;
    g->syntax = t->syntax;
    term *replaced = term_rebuild(g, t, args);
    g->syntax = syntax;
    return replaced;
}
