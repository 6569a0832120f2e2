/* explain.c: a derived form as three functions, in the syntax of `def`s. */
#include <stdlib.h>

#include "core/number/number.h"
#include "functions/derive/steps.h"

enum { LONGEST_QUOTE = 100 };

typedef struct {
    const def_aggregate *def;
    const derived *derived;
    buffer *out;
} printer;

static void print_term(const printer *p, const term *t, int precedence);

/* Line breaks and runs of spaces become one space. */
static void print_on_one_line(const char *text, size_t length, buffer *out) {
    for (size_t i = 0; i < length; i++) {
        bool blank = (unsigned char)text[i] <= ' ';
        if (!blank || !i || (unsigned char)text[i - 1] > ' ')
            buffer_append(out, blank ? " " : text + i, 1);
    }
}

static void print_constant(const datum *x, buffer *out) {
    char text[NUMBER_TEXT_MAX];
    if (x->kind == KIND_TEXT) {
        buffer_puts(out, "\"");
        print_on_one_line(text_data(&x->text), x->text.length, out);
        buffer_puts(out, "\"");
    } else if (datum_is_number(x)) {
        char *end = x->kind == KIND_INT ? format_integer(text, x->i64) : format_real(text, x->f64);
        buffer_append(out, text, (size_t)(end - text));
    } else {
        buffer_puts(out, x->kind == KIND_NULL ? "null" : x->i64 ? "true" : "false");
    }
}

static void print_fold_name(const printer *p, const term *fold) {
    int i = 0;
    while (p->derived->folds[i] != fold)
        i++;
    if (i)
        buffer_printf(p->out, "s%d", i);
    else
        buffer_puts(p->out, "n");
}

static void print_power(const printer *p, const term *base, int power, bool *first) {
    buffer_puts(p->out, *first ? "" : " * ");
    *first = false;
    print_term(p, base, power > 1 ? TIGHTEST : operations[DO_NEGATE].precedence);
    if (power > 1)
        buffer_printf(p->out, ".pow(%d)", power);
}

static void print_monomials(const printer *p, const term *t) {
    for (int i = 0; i < t->monomial_count; i++) {
        const monomial *m = &t->monomials[i];
        bool first = llabs(m->coefficient) == 1;
        buffer_puts(p->out, m->coefficient < 0 ? (i ? " - " : "-") : i ? " + " : "");
        if (!first)
            buffer_printf(p->out, "%lld", llabs(m->coefficient));
        for (int arg = 0; arg < t->count; arg++)
            if (m->power[arg])
                print_power(p, t->args[arg], m->power[arg], &first);
        buffer_puts(p->out, first ? "1" : "");
    }
    buffer_puts(p->out, t->monomial_count ? "" : "0");
}

static void print_operation(const printer *p, const term *t) {
    const operation_info *info = &operations[t->op];
    bool is_method = info->precedence == TIGHTEST;
    bool is_prefix = !is_method && t->count == 1;
    buffer_puts(p->out, is_prefix ? info->spelling : "");
    print_term(p, t->args[0], info->precedence + is_prefix);
    if (!is_prefix)
        buffer_printf(p->out, is_method ? ".%s(" : " %s ", info->spelling);
    if (t->count > 1)
        print_term(p, t->args[1], is_method ? 0 : info->precedence + 1);
    buffer_puts(p->out, is_method ? ")" : "");
}

static void print_if(const printer *p, const term *t) {
    static const char *const before[] = {"if ", " { ", " } else { "};
    for (int i = 0; i < 3; i++) {
        buffer_puts(p->out, before[i]);
        print_term(p, t->args[i], !i);
    }
    buffer_puts(p->out, " }");
}

static int precedence_of(const term *t) {
    switch (t->kind) {
    case TERM_OPERATION: return operations[t->op].precedence;
    case TERM_EXACT: return operations[DO_ADD].precedence;
    case TERM_IF: return 0;
    case TERM_CONSTANT:
        return TIGHTEST - (datum_is_number(&t->constant) && datum_to_real(&t->constant) < 0);
    default: return TIGHTEST;
    }
}

static void print_term(const printer *p, const term *t, int precedence) {
    if (term_is(t, DO_TO_REAL) && t->args[0]->type == TYPE_INT)
        t = t->args[0];
    bool enclosed = precedence_of(t) < precedence;
    buffer_puts(p->out, enclosed ? "(" : "");
    switch (t->kind) {
    case TERM_CONSTANT: print_constant(&t->constant, p->out); break;
    case TERM_FIELD:
        buffer_puts(p->out, p->def->takes_rows ? "r." : "x");
        buffer_puts(p->out, p->def->takes_rows ? p->def->fields[t->index].name : "");
        break;
    case TERM_OPERATION: print_operation(p, t); break;
    case TERM_IF: print_if(p, t); break;
    case TERM_EXACT: print_monomials(p, t); break;
    default: print_fold_name(p, t); break;
    }
    buffer_puts(p->out, enclosed ? ")" : "");
}

static void print_lifted(const printer *p, const term *fold) {
    if (fold->kind == TERM_EXTREME) {
        print_term(p, fold->args[0], 0);
        return;
    }
    bool guarded = !term_is_true(fold->args[0]), first = true;
    if (guarded) {
        buffer_puts(p->out, "if ");
        print_term(p, fold->args[0], 1);
        buffer_puts(p->out, " { ");
    }
    for (int i = 1, power = 1; i < fold->count; i++, power++) {
        if (i + 1 == fold->count || fold->args[i + 1] != fold->args[i]) {
            print_power(p, fold->args[i], power, &first);
            power = 0;
        }
    }
    buffer_puts(p->out, first ? "1" : "");
    buffer_puts(p->out, guarded ? " } else { 0 }" : "");
}

static void print_combined(const printer *p, const term *fold) {
    bool picks = fold->kind == TERM_EXTREME;
    buffer_puts(p->out, "a.");
    print_fold_name(p, fold);
    if (picks)
        buffer_printf(p->out, ".%s(b.", operations[fold->op].spelling);
    else
        buffer_puts(p->out, " + b.");
    print_fold_name(p, fold);
    buffer_puts(p->out, picks ? ")" : "");
}

static void print_state(const printer *p, void print_part(const printer *, const term *)) {
    for (int i = 0; i < p->derived->fold_count; i++) {
        buffer_puts(p->out, i ? ", " : "{");
        print_fold_name(p, p->derived->folds[i]);
        if (print_part) {
            buffer_puts(p->out, ": ");
            print_part(p, p->derived->folds[i]);
        }
    }
    buffer_puts(p->out, "}");
}

void explain_derived(const def_aggregate *def, const derived *d, buffer *out) {
    printer p = {def, d, out};
    buffer_printf(out, "incremental\n  lift(%s) = ", def->takes_rows ? "r" : "x");
    print_state(&p, print_lifted);
    buffer_puts(out, "\n  combine(a, b) = ");
    print_state(&p, print_combined);
    buffer_puts(out, "\n  lower(");
    print_state(&p, NULL);
    buffer_puts(out, ") = ");
    print_term(&p, d->result, 0);
}

void explain_stuck(const term *stuck, buffer *out) {
    buffer_puts(out, "recomputed: ");
    if (stuck->syntax) {
        span at = stuck->syntax->at;
        const char *text = at.source + at.offset;
        size_t length = MIN(at.length, LONGEST_QUOTE);
        while (length < at.length && (text[length] & 0xC0) == 0x80)
            length++;
        print_on_one_line(text, length, out);
        buffer_puts(out, length < at.length ? "... " : " ");
    }
    buffer_puts(out, stuck->why);
}
