/* functions.c: checks a `def` as an aggregate, and chooses its form. */
#include <strings.h>

#include "functions/def/check.h"
#include "functions/def/form.h"

typedef struct {
    def_module module;
    checker checker;
    def_aggregate *def;
    def_form *form;
    /* If it is adapted: as it was before, and which of the fields that it had then are text. */
    const def_aggregate *earlier;
    const bool *is_text;
    const shape *result;
} preparation;

static bool type_is(const char *written, const char *name) {
    return written && !strcasecmp(written, name);
}

value_type def_plain_type(const def_type *written) {
    static const struct {
        const char *name;
        value_type type;
    } types[] = {{"f64", TYPE_REAL},  {"f32", TYPE_REAL}, {"i64", TYPE_INT},    {"i32", TYPE_INT},
                 {"bool", TYPE_BOOL}, {"str", TYPE_TEXT}, {"string", TYPE_TEXT}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (type_is(written->name, types[i].name))
            return types[i].type;
    value_type type;
    return written->name && type_from_name(written->name, &type) ? type : TYPE_NULL;
}

static bool is_aggregate(const ast_def *def) {
    return def->parameter_count == 1 && type_is(def->parameters->type.name, "Vec") &&
           def->parameters->type.element;
}

/* TYPE_NULL if no type was written. */
static status declared_type(const ast_def *def, value_type *type, failure *err) {
    const def_type *written = &def->result;
    *type = def_plain_type(written);
    if (!written->name || (*type != TYPE_NULL && !(type_is_timestamp(*type) && is_aggregate(def))))
        return OK;
    return with_hint(err,
                     fail_at(err, ERR_QUERY, written->at, "%s cannot give the type %s",
                             is_aggregate(def) ? "an aggregate" : "a function in a query",
                             written->name),
                     "It gives one value: f64, i64, bool or text.");
}

static value_type type_if_open(const preparation *p, const text_ref *key) {
    for (int i = 0; p->earlier && i < p->earlier->field_count; i++)
        if (p->is_text[i] && text_equal(&p->earlier->form->keys[i], key))
            return TYPE_TEXT;
    return TYPE_REAL;
}

/* The planner alone knows the columns, so a row is taken to have every field that is mentioned. */
static const shape *row_shape(preparation *p) {
    const def_module *m = &p->module;
    checker *s = &p->checker;
    shape_part *parts = ARENA_ARRAY(s->arena, shape_part, m->field_count);
    if (!parts) {
        s->status = ERR_MEMORY;
        return &shape_nothing;
    }
    for (int i = 0; i < m->field_count; i++) {
        value_type open = type_if_open(p, &m->fields[i].key);
        checked_column column = {
            .natural = open, .if_only_equated = TYPE_TEXT, .if_only_carried = open};
        parts[i] =
            (shape_part){checker_add_column(s, column), m->fields[i].name.name, m->fields[i].key};
    }
    return shape_of_parts(s, KIND_RECORD, (shape_parts){parts, m->field_count});
}

static status check_result(preparation *p, const shape *const *arguments) {
    checker *s = &p->checker;
    const def_function *f = p->form->function;
    value_type declared = TYPE_NULL;
    TRY(p->module.partial ? OK : declared_type(f->def, &declared, s->err));
    bool numeric = declared == TYPE_INT || declared == TYPE_REAL;
    unsigned kinds = numeric ? NUMBER_KINDS : KIND_BIT(declared);
    do {
        s->changed = false;
        checker_meet(s, def_check(s, f, arguments), shape_of_kinds(s, kinds));
    } while (s->changed && s->status == OK);
    s->settled = s->strict = true;
    const shape *result = p->result = def_check(s, f, arguments);
    /* Until a query calls it, it may be a helper, which can give anything. */
    if (s->status != OK || p->module.partial)
        return s->status;
    p->def->type = declared != TYPE_NULL ? declared : shape_column_type(s, result);
    if (shape_kinds(s, result) && p->def->type != TYPE_NULL &&
        (declared == TYPE_NULL || !checker_rules_out(s, result, kinds)))
        return OK;
    return with_hint(
        s->err,
        fail_at(s->err, ERR_QUERY, f->def->name_at, "\"%s\" gives %s, where %s is needed",
                f->def->name, datum_kind_name(shape_some_kind(s, result)),
                declared != TYPE_NULL ? datum_kind_name((datum_kind)declared) : "a column's value"),
        "The value of a def is that of its last expression.");
}

static status list_fields(preparation *p, arena *a) {
    const def_module *m = &p->module;
    def_field *fields = ARENA_ARRAY(a, def_field, m->field_count);
    text_ref *keys = ARENA_ARRAY(a, text_ref, m->field_count);
    if (!fields || !keys)
        return ERR_MEMORY;
    p->def->fields = fields;
    p->form->keys = keys;
    for (int i = 0; i < m->field_count; i++) {
        const checked_column *c = &p->checker.columns[i];
        int returned = p->result->column;
        if (!c->read)
            continue;
        def_name name = m->fields[i].name;
        keys[p->def->field_count] = m->fields[i].key;
        fields[p->def->field_count++] = (def_field){
            name.name,
            name.at,
            checker_column_type(&p->checker, i + 1),
            .open = !c->uses || (c->uses | USED_IN_EQUALITY) == (USED_IN_ORDER | USED_IN_EQUALITY),
            .compared = c->uses & USED_IN_ORDER,
            .returned = returned && p->checker.columns[returned - 1].group == c->group};
    }
    return OK;
}

static status check_rows(preparation *p, const shape *element) {
    return check_result(p, &(const shape *){shape_of_list(&p->checker, element)});
}

static status check_aggregate(preparation *p, arena *a) {
    const def_parameter *parameter = p->form->function->def->parameters;
    const char *element = parameter->type.element;
    p->def->takes_rows = !type_is(element, "f64") && !type_is(element, "i64");
    if (p->def->takes_rows && p->module.partial)
        return OK; /* A helper's elements need not be rows. */
    if (p->def->takes_rows) {
        TRY(check_rows(p, row_shape(p)));
        return list_fields(p, a);
    }
    def_field field = {.at = parameter->at, type_is(element, "f64") ? TYPE_REAL : TYPE_INT};
    p->def->fields = arena_copy(a, &field, sizeof field);
    p->def->field_count = 1;
    return p->def->fields ? check_rows(p, shape_of_kinds(&p->checker, KIND_BIT(field.type)))
                          : ERR_MEMORY;
}

static status choose_form(preparation *p, bool incremental, arena *a) {
    buffer text = {.mem = a->mem};
    buffer_printf(&text, "def %s is ", p->def->name);
    status chosen = incremental ? derive_form(p->def, p->form, a, &text) : OK;
    if (!incremental)
        buffer_puts(&text, "recomputed: the derivation is switched off");
    if (chosen == OK)
        chosen = buffer_status(&text);
    p->form->may_derive = incremental;
    p->def->incremental = p->form->folded;
    p->def->explanation = arena_strndup(a, text.data, text.length);
    buffer_free(&text);
    return p->def->explanation ? chosen : ERR_MEMORY;
}

/* `p` has its module, and what it is adapted from. */
static status check_def(preparation *p, const ast_def *source, failure *err) {
    arena *a = p->module.arena;
    p->def = ARENA_NEW(a, def_aggregate);
    p->form = ARENA_NEW(a, def_form);
    if (!p->def || !p->form)
        return ERR_MEMORY;
    *p->def = (def_aggregate){.name = source->name, .form = p->form};
    p->form->defs = p->module.defs;
    TRY(module_resolve(&p->module, (def_name){source->name, source->name_at}, -1,
                       &p->form->function, err));
    if (!is_aggregate(source) || p->module.calls_unknown)
        return OK;
    arena shapes = {.mem = a->mem};
    p->checker = (checker){.arena = &shapes, .err = err};
    status checked = check_aggregate(p, a);
    arena_free(&shapes);
    return checked;
}

status def_check_alone(const ast_def *def, memory *mem, failure *err) {
    arena scratch = {.mem = mem};
    preparation p = {.module = {{&def, .count = 1}, &scratch, .partial = true}};
    status checked = check_def(&p, def, err);
    arena_free(&scratch);
    return checked;
}

status def_aggregate_prepare(def_list defs, const char *name, span at, bool incremental, arena *a,
                             const def_aggregate **out, failure *err) {
    const ast_def *source = def_list_find(defs, name);
    *out = NULL;
    if (!source || def_scalar_find(defs, name))
        return OK;
    if (!is_aggregate(source)) {
        return with_hint(
            err, fail_at(err, ERR_QUERY, at, "the def \"%s\" is not an aggregate", source->name),
            "A query can call a def of one Vec, such as xs: Vec[f64], or of plain values.");
    }
    preparation p = {.module = {defs, .arena = a}};
    TRY(check_def(&p, source, err));
    TRY(choose_form(&p, incremental, a));
    *out = p.def;
    return OK;
}

status def_aggregate_adapt(const def_aggregate *def, const bool *is_text, arena *a,
                           const def_aggregate **out, failure *err) {
    bool fits = true;
    for (int i = 0; i < def->field_count; i++)
        fits &= !def->fields[i].open || is_text[i] == (type_is_text(def->fields[i].type));
    *out = def;
    if (fits)
        return OK;
    preparation p = {.module = {def->form->defs, .arena = a}, .earlier = def, .is_text = is_text};
    TRY(check_def(&p, def->form->function->def, err));
    TRY(choose_form(&p, def->form->may_derive, a));
    *out = p.def;
    return OK;
}

status def_aggregate_make(const def_aggregate *def, const aggregate_request *request, arena *a,
                          const aggregate **out, failure *err) {
    return def->incremental ? incremental_make(def, request->leave, a, out)
                            : recomputed_make(def, request, a, out, err);
}

const ast_def *def_scalar_find(def_list defs, const char *name) {
    const ast_def *def = def_list_find(defs, name);
    for (int i = 0; def && i < def->parameter_count; i++)
        if (def->parameters[i].type.name && def_plain_type(&def->parameters[i].type) == TYPE_NULL)
            return NULL;
    return def;
}

status def_scalar_prepare(def_list defs, const ast_def *def, const value_type *types, arena *a,
                          const def_function **out, value_type *result, failure *err) {
    preparation p = {.module = {defs, .arena = a}, .checker = {.arena = a, .err = err}};
    const shape **arguments = ARENA_ARRAY(a, const shape *, def->parameter_count);
    TRY(arguments ? check_def(&p, def, err) : ERR_MEMORY);
    for (int i = 0; i < def->parameter_count; i++)
        arguments[i] = shape_of_kinds(&p.checker, KIND_BIT(types[i]));
    TRY(check_result(&p, arguments));
    *out = p.form->function;
    *result = p.def->type;
    return OK;
}
