/* expression.c: names, literals, fields, elements and slices. */
#include <math.h>

#include "functions/sawzall/checker.h"

ir_node *szl_expect(checker *c, typed x, const szl_type *type, span at) {
    if (szl_is_well(c) && szl_types_equal(x.type, type))
        return x.node;
    bool converts = szl_is_well(c) && szl_is_scalar(type) && szl_is_scalar(x.type) &&
                    szl_can_convert((szl_conversion){type, x.type}, &(unsigned){0});
    szl_refuse(c, at, "expected %s, but found %s", szl_type_text(type).text,
               szl_type_text(x.type).text);
    if (converts)
        failure_hint(c->m->err, "Convert it with %s(...).", type->name);
    return ir_block(c->m);
}

ir_node *szl_check_as(checker *c, szl_node *x, const szl_type *type) {
    typed found = szl_check(c, x, type);
    return szl_is_well(c) ? szl_expect(c, found, type, x->at) : found.node;
}

typed szl_check_value(checker *c, szl_node *x, const szl_type *wanted) {
    typed found = szl_check(c, x, wanted);
    return found.type->kind == SZL_VOID ? szl_refuse(c, x->at, "this has no value") : found;
}

typed szl_look_at(checker *c, szl_node *x, const szl_type *wanted) {
    symbol *s = x->kind == SYNTAX_NAME ? szl_find(c, x->text) : NULL;
    return s && s->is_sole_owner ? szl_read(c, s, true, x->at) : szl_check_value(c, x, wanted);
}

/* ---- Names and literals ---- */

static typed constant(checker *c, const szl_type *type, word x) {
    return (typed){ir_constant(c->m, type->ir, &x), type};
}

static typed check_name(checker *c, const szl_node *x) {
    static const struct {
        const char *name;
        szl_kind kind;
        word value;
    } constants[] = {{"true", SZL_BOOL, {1}},
                     {"false", SZL_BOOL, {0}},
                     {"PI", SZL_FLOAT, {.d = M_PI}},
                     {"inf", SZL_FLOAT, {.d = INFINITY}},
                     {"Inf", SZL_FLOAT, {.d = INFINITY}},
                     {"nan", SZL_FLOAT, {.d = NAN}},
                     {"NaN", SZL_FLOAT, {.d = NAN}},
                     {"SECOND", SZL_TIME, {MICROS_PER_SECOND}},
                     {"SEC", SZL_TIME, {MICROS_PER_SECOND}},
                     {"MINUTE", SZL_TIME, {60 * MICROS_PER_SECOND}},
                     {"MIN", SZL_TIME, {60 * MICROS_PER_SECOND}},
                     {"HOUR", SZL_TIME, {3600 * MICROS_PER_SECOND}},
                     {"HR", SZL_TIME, {3600 * MICROS_PER_SECOND}}};
    if (szl_names_type(c, x))
        return szl_refuse(c, x->at, "\"%s\" is a type, not a value", x->text);
    symbol *s = szl_find(c, x->text);
    if (s)
        return szl_read(c, s, false, x->at);
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        if (!strcmp(constants[i].name, x->text))
            return constant(c, &szl_scalars[constants[i].kind], constants[i].value);
    const szl_table *table = szl_standard_table(x->text);
    if (table)
        return constant(c, table->type, (word){.p = (void *)table});
    return szl_is_intrinsic(x->text)
               ? szl_refuse(c, x->at, "%s is built in, so it can only be called", x->text)
               : szl_refuse_unknown(c, x);
}

static typed check_time_text(checker *c, const szl_node *x) {
    szl_context context;
    word time = {0};
    text_ref text = text_borrow(x->text, x->length);
    status outcome = szl_context_open(&context, &c->program->world, c->m->arena->mem, c->m->err);
    if (outcome == OK)
        outcome = szl_parse_time(&context.machine, &text, &(text_ref){0}, &time);
    if (outcome == ERR_DATA)
        szl_refuse(c, x->at, "%s",
                   context.machine.fault.is_raised ? context.machine.fault.text
                                                   : c->m->err->message);
    szl_went_well(c, outcome);
    szl_context_close(&context);
    return constant(c, SZL(TIME), time);
}

static typed check_literal(checker *c, const szl_node *x) {
    word bits = {.u = x->bits};
    switch (x->form) {
    case FORM_INT: return constant(c, SZL(INT), bits);
    case FORM_UINT: return constant(c, SZL(UINT), bits);
    case FORM_FINGERPRINT: return constant(c, SZL(FINGERPRINT), bits);
    case FORM_TIME: return constant(c, SZL(TIME), bits);
    case FORM_FLOAT: return constant(c, SZL(FLOAT), bits);
    case FORM_TIME_TEXT: return check_time_text(c, x);
    case FORM_LEAST_INT: return szl_refuse(c, x->at, "this number is too large for an int");
    default:
        return (typed){ir_bytes(c->m, x->text, x->length),
                       x->form == FORM_STRING ? SZL(STRING) : SZL(BYTES)};
    }
}

/* ---- Parts of values ---- */

static bool is_sequence(const szl_type *t) {
    return szl_is_text(t) || t->kind == SZL_ARRAY;
}

typed szl_length(checker *c, typed x, span at) {
    if (!is_sequence(x.type) && x.type->kind != SZL_MAP)
        return szl_refuse(c, at, "%s has no length", szl_type_text(x.type).text);
    return (typed){x.type->kind == SZL_STRING
                       ? ir_builtin(c->m, szl_string_length, x.type, &ir_i64, &x.node, 1, at)
                       : ir_length(c->m, x.node),
                   SZL(INT)};
}

typed szl_select(checker *c, typed tuple, const szl_node *field) {
    const szl_type *t = tuple.type;
    for (int i = 0; t->kind == SZL_TUPLE && i < t->count; i++)
        if (t->parts[i].name && !strcmp(t->parts[i].name, field->text))
            return (typed){ir_part(c->m, tuple.node, i), t->parts[i].type};
    return szl_refuse(c, field->at, "%s has no field \"%s\"", szl_type_text(t).text, field->text);
}

typed szl_element(checker *c, typed container, ir_node *index, span at) {
    const szl_type *t = container.type;
    c->faults++;
    if (szl_is_text(t))
        return SZL_RUN(c, szl_string_element, t, SZL(INT), at, container.node, index);
    if (t->kind != SZL_ARRAY && t->kind != SZL_MAP)
        return szl_refuse(c, at, "%s cannot be indexed", szl_type_text(t).text);
    return (typed){(t->key ? ir_lookup : ir_index)(c->m, container.node, index, at), t->element};
}

typed szl_slice(checker *c, typed container, ir_node *from, ir_node *to, span at) {
    const szl_type *t = container.type;
    if (!is_sequence(t))
        return szl_refuse(c, at, "%s cannot be sliced", szl_type_text(t).text);
    return SZL_RUN(c, szl_is_text(t) ? szl_text_slice : szl_array_slice, t, t, at, container.node,
                   from, to);
}

ir_node *szl_check_index(checker *c, szl_node *x, bracket *b) {
    const szl_type *t = b->container.type;
    bracket *outer = c->function->bracket;
    if (t->kind != SZL_MAP && !is_sequence(t))
        return szl_refuse(c, x->at, "%s cannot be indexed", szl_type_text(t).text).node;
    c->function->bracket = b;
    ir_node *index = szl_check_as(c, x, t->key ? t->key : SZL(INT));
    c->function->bracket = outer;
    return index;
}

static typed check_length(checker *c, const szl_node *x) {
    bracket *b = c->function->bracket;
    if (!b)
        return szl_refuse(c, x->at, "$ can be used only in the brackets of an index or a slice");
    b->held = b->held ? b->held : szl_local(c, b->container.type->ir);
    return szl_length(c, (typed){b->held, b->container.type}, x->at);
}

static typed check_brackets(checker *c, szl_node *x) {
    ir_module *m = c->m;
    bracket b = {.container = (x->kind == SYNTAX_INDEX ? szl_look_at
                                                       : szl_check_value)(c, x->kids[0], NULL)};
    ir_node *first = szl_check_index(c, x->kids[1], &b);
    ir_node *second = x->kind == SYNTAX_SLICE ? szl_check_index(c, x->kids[2], &b) : NULL;
    typed container = {b.held ? b.held : b.container.node, b.container.type};
    typed part = second ? szl_slice(c, container, first, second, x->at)
                        : szl_element(c, container, first, x->at);
    if (b.held)
        part.node = ir_then(m, ir_assign(m, b.held, ir_borrow(m, b.container.node)), part.node);
    return part;
}

static typed check_any(checker *c, szl_node *x, const szl_type *wanted) {
    switch (x->kind) {
    case SYNTAX_NAME: return check_name(c, x);
    case SYNTAX_LITERAL: return check_literal(c, x);
    case SYNTAX_LENGTH: return check_length(c, x);
    case SYNTAX_COMPOSITE:
    case SYNTAX_NO_PAIRS: return szl_check_composite(c, x, wanted, NULL);
    case SYNTAX_FUNCTION: return szl_check_function(c, x, NULL);
    case SYNTAX_VALUED: return szl_check_valued(c, x, wanted);
    case SYNTAX_UNARY: return szl_check_unary(c, x);
    case SYNTAX_BINARY: return szl_check_binary(c, x, wanted);
    case SYNTAX_FIELD: return szl_select(c, szl_check_value(c, x->kids[0], NULL), x);
    case SYNTAX_INDEX:
    case SYNTAX_SLICE: return check_brackets(c, x);
    case SYNTAX_CALL: return szl_check_call(c, x, wanted);
    case SYNTAX_MARKED: return szl_refuse(c, x->at, "%s can be used only in a saw", x->text);
    case SYNTAX_PAIR: return szl_refuse(c, x->at, "either every element has a key, or none has");
    default: return szl_refuse(c, x->at, "expected a value, but found a type");
    }
}

typed szl_check(checker *c, szl_node *x, const szl_type *wanted) {
    typed found = szl_is_well(c) ? check_any(c, x, wanted) : szl_nothing(c);
    return szl_is_well(c) ? found : szl_nothing(c);
}
