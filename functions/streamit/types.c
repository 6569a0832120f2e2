/* types.c: types, conversions between them, and the values with which variables start. */
#include "functions/machine/objects.h"
#include "functions/streamit/checker.h"

enum { MAX_TYPE_DEPTH = 64 };

static const ir_member complex_parts[] = {{&ir_f32, 0}, {&ir_f32, 1}};
static const ir_type complex_record = {IR_RECORD, 2, .parts = (ir_member *)complex_parts, 2};
static const si_member complex_members[] = {{"real", BASIC(SI_FLOAT)}, {"imag", BASIC(SI_FLOAT)}};

const si_type si_basic_types[SI_ARRAY] = {
    {SI_VOID, "void", .ir = &ir_void},
    {SI_BOOLEAN, "boolean", .ir = &ir_i64},
    {SI_BIT, "bit", .ir = &ir_i64},
    {SI_INT, "int", .ir = &ir_i32},
    {SI_FLOAT, "float", .ir = &ir_f32},
    {SI_DOUBLE, "double", .ir = &ir_f64},
    {SI_COMPLEX, "complex", &complex_record, .members = complex_members},
    {SI_STRING, "text", .ir = &ir_text},
};

bool si_same_type(const si_type *a, const si_type *b) {
    return a == b || (a->element && b->element && si_same_type(a->element, b->element));
}

/* ---- Written types ---- */

static const si_type *refuse_too_deep(si_checker *c, span at) {
    return si_refuse(c, at, "this type passes the limit of 64 levels of nesting").type;
}

static const si_type *find_type(si_checker *c, const si_syntax *x, int depth) {
    nearest_name search = {.word = x->name};
    for (const si_type *t = si_basic_types; t < BASIC(SI_STRING); t++)
        if (!strcmp(t->name, x->name))
            return t;
    for (si_struct *s = c->structs; s < c->structs + c->struct_count; s++)
        if (!strcmp(s->syntax->name, x->name))
            return si_resolve_struct(c, s, depth);
    for (const si_type *t = si_basic_types; t < BASIC(SI_STRING); t++)
        nearest_name_offer(&search, t->name);
    for (int i = 0; i < c->struct_count; i++)
        nearest_name_offer(&search, c->structs[i].syntax->name);
    return si_refuse_unknown(c, x->at, "type", &search).type;
}

static const si_type *resolve_within(si_checker *c, const si_syntax *x, bool may_be_void,
                                     int depth) {
    const si_type *type = find_type(c, x, depth);
    if (type->kind == SI_VOID && (x->items.count || !may_be_void))
        return si_refuse(c, x->at, "no value can be void").type;
    if (type->depth + x->items.count > MAX_TYPE_DEPTH)
        return refuse_too_deep(c, x->at);
    for (int i = 0; i < x->items.count; i++) {
        si_type *array = si_allocate(c, 1, sizeof *array);
        const char *name = arena_printf(c->m->arena, "%s[]", type->name);
        if (!si_goes_on(c, name ? OK : ERR_MEMORY) || !array)
            return BASIC(SI_INT);
        *array =
            (si_type){SI_ARRAY, name, ir_array_of(c->m, type->ir), type, .depth = type->depth + 1};
        type = array;
    }
    return type;
}

const si_type *si_resolve_type(si_checker *c, const si_syntax *type) {
    return resolve_within(c, type, true, 0);
}

const si_type *si_value_type(si_checker *c, const si_syntax *type) {
    return resolve_within(c, type, false, 0);
}

static void add_members(si_checker *c, si_type *t, ir_type *record, const si_syntax *x, int depth) {
    if (x->kind != SI_VARIABLES) {
        si_refuse(c, x->at, "a struct can hold only fields");
        return;
    }
    const si_type *type = resolve_within(c, x->type, false, depth + 1);
    t->depth = MAX(t->depth, type->depth + 1);
    for (int i = 0, count = record->part_count; i < x->items.count && !si_failed(c); i++) {
        const si_syntax *field = x->items.at[i];
        for (int n = 0; n < count; n++)
            if (!strcmp(t->members[n].name, field->name))
                si_refuse(c, field->at, "%s has two fields called \"%s\"", t->name, field->name);
        if (field->right)
            si_refuse(c, field->at, "a struct's field cannot have an initial value");
        si_member *members = (si_member *)t->members, added = {field->name, type};
        si_goes_on(c, APPEND(c->m->arena, members, count, added));
        t->members = members;
        ir_add_part(c->m, record, type->ir);
    }
}

const si_type *si_resolve_struct(si_checker *c, si_struct *s, int depth) {
    const si_syntax *x = s->syntax;
    if (s->type.ir)
        return &s->type;
    if (s->is_begun)
        return si_refuse(c, x->at, "the struct %s holds itself", x->name).type;
    if (depth > MAX_TYPE_DEPTH)
        return refuse_too_deep(c, x->at);
    s->is_begun = true;
    s->type = (si_type){SI_RECORD, .name = x->name};
    ir_type *record = ir_record_type(c->m);
    for (int i = 0; i < x->body->items.count; i++)
        add_members(c, &s->type, record, x->body->items.at[i], depth);
    if (!record->words)
        si_refuse(c, x->at, "the struct %s has no fields", x->name);
    if (record->contains)
        s->type.zero = ir_function_new(c->m, x->name, record, x->at);
    s->type.ir = record;
    return si_failed(c) ? BASIC(SI_INT) : &s->type;
}

/* ---- Conversions ---- */

bool si_converts(const si_type *from, const si_type *to) {
    if (si_same_type(from, to))
        return from->kind != SI_VOID;
    if (from->element && to->element)
        return si_converts(from->element, to->element);
    return si_is_scalar(from) && si_is_scalar(to) && from->kind != SI_COMPLEX;
}

void si_convert_scalar(const si_type *from, const word *x, const si_type *to, word *out) {
    double real = from->kind == SI_DOUBLE ? x->d : from->kind >= SI_FLOAT ? x->f : (double)x->i;
    if (to->kind < SI_INT)
        out->i = real != 0;
    else if (to->kind == SI_INT)
        out->i = real == real ? (int32_t)MAX(MIN(real, INT32_MAX), INT32_MIN) : 0;
    else
        *out = to->kind == SI_DOUBLE ? (word){.d = real} : word_of_f32((float)real);
    if (to->kind == SI_COMPLEX)
        out[1] = from == to ? x[1] : (word){0};
}

static status convert_array(machine *m, const si_type *from, const word *x, const si_type *to,
                            word *out) {
    if (!to->element) {
        si_convert_scalar(from, x, to, out);
        return OK;
    }
    TRY(array_new(m, to->ir, object_count(x->o), &out->o));
    for (int64_t i = 0; i < object_count(x->o); i++)
        TRY(convert_array(m, from->element, object_item(x->o, i), to->element,
                          object_item(out->o, i)));
    return OK;
}

static status run_conversion(machine *m, const void *data, const word *args, word *result) {
    const si_type *const *types = data;
    return convert_array(m, types[0], args, types[1], result);
}

static ir_node *convert_elements(si_checker *c, si_value x, const si_type *to, span at) {
    const si_type **types = si_allocate(c, 2, sizeof *types);
    if (types)
        types[0] = x.type, types[1] = to;
    return ir_builtin(c->m, run_conversion, types, to->ir, &x.code, 1, at);
}

ir_node *si_convert(si_checker *c, si_value x, const si_type *to, span at) {
    ir_module *m = c->m;
    if (x.type->kind == SI_VOID)
        return si_refuse(c, at, "this gives no value").code;
    if (!si_converts(x.type, to))
        return si_refuse(c, at, "cannot convert %s to %s", x.type->name, to->name).code;
    if (si_same_type(x.type, to) || (x.type->kind < SI_INT && to->kind < SI_INT))
        return x.code;
    if (to->element)
        return convert_elements(c, x, to, at);
    if (to->kind < SI_INT)
        return ir_binary(m, IR_UNEQUAL, x.code, ir_zero(m, x.type->ir));
    if (to->kind == SI_COMPLEX)
        return ir_record(m, to->ir, IR_NODES(ir_convert(m, &ir_f32, x.code), ir_zero(m, &ir_f32)));
    return x.type->kind < SI_INT && to->kind == SI_INT ? ir_view(m, to->ir, x.code, 0)
                                                       : ir_convert(m, to->ir, x.code);
}

/* ---- Lists in braces ---- */

/* A table of constants is built once, and copied only if it is written to. */
static ir_node *array_of(si_checker *c, const si_type *type, ir_node **elements, int count,
                         span at) {
    for (int i = 0; i < count; i++)
        if (!ir_constant_words(elements[i]))
            return ir_array(c->m, type->ir, elements, count, at);
    heap_object *table = si_failed(c) ? NULL : si_allocate(c, 1, object_size(type->ir, count));
    if (!table)
        return c->m->harmless;
    *table = (heap_object){.type = type->ir, .count = count, .capacity = count, OBJECT_FROZEN};
    for (int i = 0; i < count; i++)
        move_words(object_item(table, i), ir_constant_words(elements[i]), item_words(type->ir));
    return ir_constant(c->m, type->ir, &(word){.o = table});
}

ir_node *si_value_as(si_checker *c, const si_syntax *x, const si_type *type) {
    if (x->kind != SI_LIST)
        return si_convert(c, si_expression(c, x), type, x->at);
    int count = x->items.count;
    if (!type->element && (type->kind != SI_RECORD || count != type->ir->part_count))
        return si_refuse(c, x->at, "cannot convert this list to %s", type->name).code;
    ir_node **parts = si_allocate(c, count, sizeof *parts);
    if (!parts)
        return c->m->harmless;
    for (int i = 0; i < count; i++)
        parts[i] =
            si_value_as(c, x->items.at[i], type->element ? type->element : type->members[i].type);
    return type->element ? array_of(c, type, parts, count, x->at)
                         : ir_record(c->m, type->ir, parts);
}

/* ---- First values ---- */

static ir_node *zero_of(si_checker *c, const si_type *type, ir_node **sizes, span at) {
    if (type->zero)
        return ir_call(c->m, type->zero, NULL, at);
    if (!type->element || !*sizes)
        return ir_zero(c->m, type->ir);
    return ir_filled(c->m, type->ir, *sizes, zero_of(c, type->element, sizes + 1, at), at);
}

/* An array takes the length of its first value, as in an assignment. So only a list that is longer
 * than a number written beside it is surely a slip. */
static void check_length(si_checker *c, const si_syntax *size, const si_syntax *given) {
    if (given->kind == SI_LIST && size->kind == SI_INTEGER && given->items.count > size->integer)
        si_refuse(c, given->at, "this list has %d values, for an array of length %d",
                  given->items.count, (int)size->integer);
}

ir_node *si_first_value(si_checker *c, const si_syntax *written, const si_syntax *given) {
    const si_type *type = si_value_type(c, written);
    if (!type->element)
        return given ? si_value_as(c, given, type) : zero_of(c, type, NULL, written->at);
    ir_node *block = ir_block(c->m), *sizes[MAX_TYPE_DEPTH] = {0};
    for (int i = 0; i < written->items.count; i++)
        if (written->items.at[i]->kind != SI_NOTHING)
            sizes[i] = ir_hold(c->m, c->frame.function, block,
                               si_value_as(c, written->items.at[i], BASIC(SI_INT)));
    if (given && written->items.count)
        check_length(c, written->items.at[0], given);
    ir_add(c->m, block, given ? si_value_as(c, given, type) : zero_of(c, type, sizes, written->at));
    return block;
}

static void define_zero(si_checker *c, const si_struct *s) {
    si_list members = s->syntax->body->items;
    ir_node **parts = si_allocate(c, s->type.ir->part_count, sizeof *parts), **next = parts;
    if (!parts)
        return;
    c->frame = (si_frame){PHASE_INIT, s->type.zero, .result = &s->type};
    for (int i = 0; i < members.count; i++)
        for (int n = 0; n < members.at[i]->items.count; n++)
            *next++ = si_first_value(c, members.at[i]->type, NULL);
    ir_define(c->m, s->type.zero, ir_record(c->m, s->type.ir, parts));
}

void si_define_zeros(si_checker *c) {
    for (const si_struct *s = c->structs; s < c->structs + c->struct_count; s++)
        if (s->type.zero)
            define_zero(c, s);
}
