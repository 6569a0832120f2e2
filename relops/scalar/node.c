/* node.c: making, folding, copying and comparing the nodes of an expression.
 *
 * Invariant: a node knows the size of its tree with shared subtrees counted each time, and that
 * size is limited. `between` and `nullif` use an operand twice, so without the limit a short
 * statement that nests them could take for ever to evaluate. */
#include "relops/scalar/node.h"

#include <stdarg.h>

#include "relops/scalar/function.h"

enum { MAX_TREE_SIZE = 2000000 };

static const expr *out_of_memory(expr_maker *m) {
    if (m->status == OK)
        m->status = ERR_MEMORY;
    return NULL;
}

const expr *maker_refuse(expr_maker *m, span at, const char *hint, const char *format, ...) {
    if (m->status != OK)
        return NULL;
    va_list args;
    va_start(args, format);
    m->status = vfail_at(m->err, ERR_QUERY, at, format, args);
    va_end(args);
    if (hint)
        failure_hint(m->err, "%s", hint);
    return NULL;
}

const expr **maker_copy_args(expr_maker *m, const expr *const *args, int count) {
    for (int i = 0; i < count; i++)
        if (!args[i])
            return NULL;
    const expr **copy = arena_copy(m->arena, args, (size_t)count * sizeof *args);
    if (!copy)
        out_of_memory(m);
    return copy;
}

static bool fails_itself(const expr *e) {
    switch (e->op) {
    case EXPR_NEGATE:
    case EXPR_ADD:
    case EXPR_SUBTRACT:
    case EXPR_MULTIPLY: return e->type == TYPE_INT;
    case EXPR_DIVIDE:
        return e->type == TYPE_INT && (!is_constant(e->args[1]) || e->args[1]->constant.i64 == -1);
    case EXPR_SHIFT: return true;
    case EXPR_CAST: return type_is_timestamp(e->type);
    case EXPR_CALL: return e->function->can_fail;
    default: return false;
    }
}

static bool is_costly_itself(const expr *e) {
    if (e->op == EXPR_CAST)
        return type_is_text(e->type) || type_is_text(e->args[0]->type);
    return e->op == EXPR_CONCAT || (e->op == EXPR_CALL && !e->function->cheap);
}

static status prepare(expr_maker *m, expr *e) {
    e->prepared = NULL;
    if (e->op == EXPR_IN)
        return set_prepare(e, m->arena);
    if (e->op == EXPR_CALL && e->function->prepare)
        return e->function->prepare(e, m->arena, m->err);
    return OK;
}

static const expr *node_new(expr_maker *m, expr shape) {
    if (m->status != OK)
        return NULL;
    if (shape.count && !(shape.args = maker_copy_args(m, shape.args, shape.count)))
        return NULL;
    shape.zone = shape.zone ? shape.zone : m->zone;
    shape.size = 1;
    shape.costly = is_costly_itself(&shape);
    shape.can_fail = fails_itself(&shape);
    for (int i = 0; i < shape.count; i++) {
        shape.size += shape.args[i]->size;
        shape.costly |= shape.args[i]->costly;
        shape.can_fail |= shape.args[i]->can_fail;
    }
    if (shape.size > MAX_TREE_SIZE)
        return maker_refuse(m, shape.at, "Compute its parts in a subquery.",
                            "the expression expands to more than %d terms", MAX_TREE_SIZE);
    expr *e = arena_copy(m->arena, &shape, sizeof shape);
    m->status = e ? prepare(m, e) : ERR_MEMORY;
    return m->status == OK ? e : NULL;
}

bool expr_is_computed(const expr *e) {
    return e->op == EXPR_CAST ? expr_is_computed(e->args[0]) : e->computed || e->count;
}

const expr *expr_as_computed(const expr *e) {
    if (e)
        ((expr *)e)->computed = true;
    return e;
}

/* An expression that fails is left as it is: the error counts only if some row reaches it. */
static const expr *fold(expr_maker *m, const expr *e) {
    for (int i = 0; i < e->count; i++)
        if (!is_constant(e->args[i]))
            return e;
    arena scratch = {.mem = m->arena->mem};
    failure ignored;
    operand result;
    status evaluated =
        evaluate(e, &(frame){.rows = 1, .arena = &scratch, .err = &ignored}, &result);
    if (evaluated == OK) {
        value x = vector_get(&result.v, 0);
        if (x.type == TYPE_REAL && operand_is_integer(&result, 0))
            x = (value){.type = TYPE_INT, .null = x.null, .i64 = real_to_integer(x.f64)};
        e = expr_is_computed(e) ? expr_as_computed(expr_constant(m, x)) : expr_constant(m, x);
    }
    arena_free(&scratch);
    return evaluated == ERR_MEMORY ? out_of_memory(m) : e;
}

const expr *node_make(expr_maker *m, expr shape) {
    const expr *e = node_new(m, shape);
    return e ? fold(m, e) : NULL;
}

const expr *node_make_strict(expr_maker *m, expr shape) {
    for (int i = 0; i < shape.count; i++)
        if (shape.args[i] && is_always_null(shape.args[i]))
            return expr_null(m, shape.type);
    return node_make(m, shape);
}

const expr *expr_column(expr_maker *m, int column, value_type type) {
    return node_new(m, (expr){.op = EXPR_COLUMN, .type = type, .column = column});
}

const expr *expr_constant(expr_maker *m, value x) {
    if (x.null || x.type == TYPE_NULL)
        x = (value){.type = x.type, .null = true, .text.words = {0, 0}};
    else if (x.type == TYPE_REAL)
        x.f64 += 0.0; /* Zero has no sign. */
    else if (value_keep(&x, m->arena) != OK)
        return out_of_memory(m);
    return node_new(m, (expr){.op = EXPR_CONSTANT, .type = x.type, .constant = x});
}

const expr *expr_integer(expr_maker *m, int64_t x) {
    return expr_constant(m, (value){.type = TYPE_INT, .i64 = x});
}

const expr *expr_boolean(expr_maker *m, bool x) {
    return expr_constant(m, (value){.type = TYPE_BOOL, .i64 = x});
}

const expr *expr_null(expr_maker *m, value_type type) {
    return expr_constant(m, (value){.type = type, .null = true});
}

/* Nothing is typed or folded again, and a column's replacement is made as plain as the column
 * was, so that moving an expression never changes its value. */
const expr *expr_substitute(expr_maker *m, const expr *e,
                            const expr *(*replace)(void *context, const expr *part),
                            void *context) {
    if (!e || is_constant(e))
        return e;
    const expr *replacement = replace(context, e);
    if (replacement != e || e->op == EXPR_COLUMN)
        return expr_cast(m, replacement, e->type);
    expr shape = *e;
    if (!(shape.args = maker_copy_args(m, e->args, e->count)))
        return NULL;
    for (int i = 0; i < e->count; i++)
        shape.args[i] = expr_substitute(m, e->args[i], replace, context);
    return node_new(m, shape);
}

static bool constants_equal(const value *a, const value *b) {
    if (a->null || b->null)
        return a->null == b->null;
    return value_compare(a, b) == 0;
}

bool expr_equal(const expr *a, const expr *b) {
    if (a == b)
        return true;
    if (!a || !b || a->op != b->op || a->type != b->type || a->count != b->count ||
        a->column != b->column || a->function != b->function)
        return false;
    for (int i = 0; i < a->count; i++)
        if (!expr_equal(a->args[i], b->args[i]))
            return false;
    return !is_constant(a) || constants_equal(&a->constant, &b->constant);
}

bool expr_is_costly(const expr *e) {
    return e->costly;
}

bool expr_can_fail(const expr *e) {
    return e->can_fail;
}
