/* print.c: an expression as SQL.
 *
 * Invariant: unequal trees print differently, because plans are compared by their text. So a
 * constant shows its type, and an operator inside another is always in parentheses. */
#include <math.h>

#include "relops/scalar/function.h"
#include "relops/scalar/node.h"

static const char *const infix[EXPR_CALL + 1] = {
    [EXPR_ADD] = " + ",      [EXPR_SUBTRACT] = " - ",
    [EXPR_MULTIPLY] = " * ", [EXPR_DIVIDE] = " / ",
    [EXPR_MODULO] = " % ",   [EXPR_CONCAT] = " || ",
    [EXPR_EQUAL] = " = ",    [EXPR_NOT_EQUAL] = " <> ",
    [EXPR_LESS] = " < ",     [EXPR_LESS_EQUAL] = " <= ",
    [EXPR_GREATER] = " > ",  [EXPR_GREATER_EQUAL] = " >= ",
    [EXPR_IS] = " is ",      [EXPR_AND] = " and ",
    [EXPR_OR] = " or ",      [EXPR_SHIFT] = " + interval ",
};

static void print_text(const text_ref *text, buffer *out) {
    const char *bytes = text_data(text);
    buffer_puts(out, "'");
    for (uint32_t i = 0; i < text->length; i++) {
        if ((unsigned char)bytes[i] < ' ')
            buffer_printf(out, "' || char(%d) || '", bytes[i]);
        else if (bytes[i] == '\'')
            buffer_puts(out, "''");
        else
            buffer_append(out, &bytes[i], 1);
    }
    buffer_puts(out, "'");
}

static void print_constant(const value *x, buffer *out) {
    char room[FORMATTED_MAX];
    if (x->null) {
        buffer_printf(out, x->type == TYPE_NULL ? "%s" : "cast(null as %s)", type_name(x->type));
        return;
    }
    text_ref text = value_format(x, room);
    if (is_number_type(x->type)) {
        buffer_append(out, text_data(&text), text.length);
        bool looks_integral =
            x->type == TYPE_REAL && x->f64 == trunc(x->f64) && fabs(x->f64) < 1e21;
        buffer_puts(out, looks_integral ? ".0" : "");
        return;
    }
    if (!type_is_text(x->type))
        buffer_printf(out, "%s ", type_name(x->type));
    print_text(&text, out);
}

static void print_operand(const expr *e, const char *const *names, buffer *out) {
    bool bracket = infix[e->op] || e->op == EXPR_NEGATE || e->op == EXPR_NOT ||
                   e->op == EXPR_IS_NULL || e->op == EXPR_IN;
    buffer_puts(out, bracket ? "(" : "");
    expr_print(e, names, out);
    buffer_puts(out, bracket ? ")" : "");
}

static void print_list(const char *name, const expr *e, int first, const char *const *names,
                       buffer *out) {
    buffer_printf(out, "%s(", name);
    for (int i = first; i < e->count; i++) {
        buffer_puts(out, i > first ? ", " : "");
        expr_print(e->args[i], names, out);
    }
    buffer_puts(out, ")");
}

static void print_case(const expr *e, const char *const *names, buffer *out) {
    buffer_puts(out, "case");
    for (int i = 0; i < e->count; i++) {
        buffer_puts(out, i % 2 ? " then " : i + 1 < e->count ? " when " : " else ");
        expr_print(e->args[i], names, out);
    }
    buffer_puts(out, " end");
}

void expr_print(const expr *e, const char *const *names, buffer *out) {
    switch (e->op) {
    case EXPR_COLUMN:
        if (names && names[e->column])
            buffer_puts(out, names[e->column]);
        else
            buffer_printf(out, "#%d", e->column);
        break;
    case EXPR_CONSTANT: print_constant(&e->constant, out); break;
    case EXPR_CAST:
        buffer_puts(out, "cast(");
        expr_print(e->args[0], names, out);
        buffer_printf(out, " as %s)", type_name(e->type));
        break;
    case EXPR_NEGATE:
    case EXPR_NOT:
        buffer_puts(out, e->op == EXPR_NOT ? "not " : "- ");
        print_operand(e->args[0], names, out);
        break;
    case EXPR_IS_NULL:
        print_operand(e->args[0], names, out);
        buffer_puts(out, " is null");
        break;
    case EXPR_IN:
        print_operand(e->args[0], names, out);
        print_list(" in ", e, 1, names, out);
        break;
    case EXPR_CASE: print_case(e, names, out); break;
    case EXPR_COALESCE: print_list("coalesce", e, 0, names, out); break;
    case EXPR_CALL: print_list(e->function->name, e, 0, names, out); break;
    default:
        print_operand(e->args[0], names, out);
        buffer_puts(out, infix[e->op]);
        print_operand(e->args[1], names, out);
        if (e->op == EXPR_SHIFT)
            buffer_puts(out, type_per_second(e->type) == NANOS_PER_SECOND ? " nanoseconds"
                                                                          : " microseconds");
    }
}
