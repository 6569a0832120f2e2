/* defs.c: calls between the two languages: of a scalar `def` from a query, and of SQL's functions
 * from a `def`. Neither language knows the other. */
#include <strings.h>

#include "functions/typed/entries.h"
#include "planner/bind/binder.h"
#include "relops/scalar/function.h"
#include "relops/scalar/node.h"

/* ---- A def in a query ---- */

typedef struct scalar_def {
    scalar_function function; /* First, so that a call leads to the rest. */
    const def_function *code;
    const compiled_def *compiled;
    const value_type *types;
    const struct scalar_def *next;
} scalar_def;

static status run_def(const call *c) {
    const scalar_def *def = (const scalar_def *)c->e->function;
    def_argument *args = ARENA_ARRAY(c->f->arena, def_argument, c->e->count);
    vector *out = &c->out->v;
    TRY(args ? vector_allow_nulls(out, c->f->rows, c->f->arena) : ERR_MEMORY);
    for (int i = 0; i < c->e->count; i++)
        args[i] = (def_argument){&c->args[i].v, c->args[i].mask};
    TRY(scalar_def_run(def->compiled, args, c->f->rows, out, c->f->arena, c->f->err));
    out->valid = memchr(out->valid, 0, c->f->rows) ? out->valid : NULL;
    return OK;
}

/* Equal calls get the same function, by which `group by` knows them. */
static const scalar_def *prepare_def(planner *p, const ast_def *def, const value_type *types) {
    for (const scalar_def *known = p->scalar_defs; known; known = known->next)
        if (known->code->def == def &&
            !memcmp(known->types, types, (size_t)def->parameter_count * sizeof *types))
            return known;
    scalar_def *made = NEW_ARRAY(p, scalar_def, 1);
    if (!made)
        return NULL;
    *made = (scalar_def){{def->name, "", .can_fail = true, .takes_nulls = true, .column = run_def},
                         .types = types,
                         .next = p->scalar_defs};
    if (!check(p, def_scalar_prepare(p->options->defs, def, types, p->arena, &made->code,
                                     &made->function.result, p->maker.err)) ||
        !check(p, scalar_def_compile(p->options->defs, made->code,
                                     (schema){def->parameter_count, types}, made->function.result,
                                     p->arena, &made->compiled, p->maker.err)))
        return NULL;
    return p->scalar_defs = made;
}

/* A parameter with no type takes its argument's. */
static const expr *bind_argument(select_state *s, const ast_expr *e, value_type type) {
    planner *p = s->place.planner;
    term x = bind_for(s, e,
                      type == TYPE_NULL         ? USE_ORDER
                      : type_is_timestamp(type) ? USE_TIME
                                                : USE_CARRY);
    demand_type(p, x.lineage, type);
    if (x.e && type == TYPE_NULL)
        type = x.e->type == TYPE_NULL ? TYPE_REAL : x.e->type;
    return expr_cast(&p->maker, x.e, type_is_timestamp(type) ? TYPE_TIME : type);
}

term bind_scalar_def(select_state *s, const ast_expr *e, const ast_def *def) {
    planner *p = s->place.planner;
    if (e->distinct || e->filter || e->star)
        refuse(p, e->at, NULL, "%s is no aggregate, so it takes no *, DISTINCT or FILTER", e->name);
    if (e->count != def->parameter_count)
        refuse(p, e->at, NULL, "%s takes %d argument%s, not %d", e->name, def->parameter_count,
               def->parameter_count == 1 ? "" : "s", e->count);
    const expr **args = NEW_ARRAY(p, const expr *, e->count + 1);
    value_type *types = NEW_ARRAY(p, value_type, e->count);
    for (int i = 0; i < e->count && !failed(p); i++)
        if ((args[i] = bind_argument(s, e->args[i], def_plain_type(&def->parameters[i].type))))
            types[i] = args[i]->type;
    const scalar_def *made = failed(p) ? NULL : prepare_def(p, def, types);
    if (!made)
        return (term){0};
    args[e->count] = expr_integer(&p->maker, 0); /* A call must have an argument. */
    return (term){
        .e = node_make(&p->maker, (expr){EXPR_CALL, made->function.result, MAX(e->count, 1), args,
                                         .function = &made->function, .at = e->at})};
}

/* ---- SQL's functions in a def ---- */

/* A call for arguments of some kinds, as an expression whose columns they are. */
typedef struct sql_form {
    const datum_kind *kinds;
    const expr *e;
    const struct sql_form *next;
} sql_form;

static bool sql_has(const char *name) {
    for (int i = 0; function_name(i); i++)
        if (!strcasecmp(function_name(i), name))
            return true;
    return false;
}

static datum_kind sql_wants(const char *name, int position) {
    argument_use use = function_argument_use(name, position);
    return use == USE_CARRY                       ? KIND_TEXT
           : use == USE_NUMBER || use == USE_TIME ? KIND_REAL
                                                  : KIND_NULL;
}

static value value_of(const datum *d) {
    return (value){(value_type)d->kind, d->kind == KIND_NULL, .text = d->text};
}

/* A literal stays one, so that a pattern is compiled once. */
static status make_call(const code *c, const datum_kind *kinds, arena *a, const expr **out,
                        failure *err) {
    expr_maker m = {.arena = a, .err = err};
    const expr **args = ARENA_ARRAY(a, const expr *, c->count);
    if (!args)
        return ERR_MEMORY;
    for (int i = 0; i < c->count; i++)
        args[i] = c->args[i]->kind == CODE_CONSTANT || kinds[i] == KIND_NULL
                      ? expr_constant(&m, kinds[i] ? value_of(&c->args[i]->constant) : (value){0})
                      : expr_column(&m, i, (value_type)kinds[i]);
    *out = expr_call(&m, c->source->name, args, c->count, c->source->at);
    return m.status;
}

/* A null is of any kind. */
static const sql_form *find_form(const code *c, const datum_kind *kinds) {
    for (const sql_form *form = c->site->forms; form; form = form->next) {
        int i = 0;
        while (i < c->count && (kinds[i] == form->kinds[i] || kinds[i] == KIND_NULL))
            i++;
        if (i == c->count)
            return form;
    }
    return NULL;
}

static status sql_prepare(const code *c, const datum_kind *kinds, datum_kind *result,
                          failure *err) {
    sql_site *site = c->site;
    const sql_form *form = find_form(c, kinds);
    if (!form) {
        sql_form made = {arena_copy(site->arena, kinds, (size_t)c->count * sizeof *kinds),
                         .next = site->forms};
        TRY(made.kinds ? make_call(c, kinds, site->arena, &made.e, err) : ERR_MEMORY);
        if (!(form = arena_copy(site->arena, &made, sizeof made)))
            return ERR_MEMORY;
        site->forms = form;
    }
    *result = type_is_timestamp(form->e->type) ? KIND_TIME : (datum_kind)form->e->type;
    return OK;
}

static status sql_run(const code *c, const datum *args, arena *a, datum *out, failure *err) {
    static const uint8_t absent = 0;
    static const text_ref blank = {.words = {0, 0}};
    datum_kind *kinds = ARENA_ARRAY(a, datum_kind, c->count);
    vector *columns = ARENA_ARRAY(a, vector, c->count);
    if (!kinds || !columns)
        return ERR_MEMORY;
    for (int i = 0; i < c->count; i++)
        kinds[i] = args[i].kind;
    const sql_form *form = find_form(c, kinds);
    const expr *e = form ? form->e : NULL;
    status made = form ? OK : make_call(c, kinds, a, &e, err);
    TRY(made == ERR_QUERY ? ERR_DATA : made);
    for (int i = 0; i < c->count; i++)
        columns[i] = (vector){(value_type)(form ? form->kinds : kinds)[i],
                              kinds[i] ? NULL : (uint8_t *)&absent,
                              .data = (void *)(kinds[i] ? &args[i].text : &blank)};
    vector result;
    TRY(expr_evaluate(e, &(expr_input){columns, 1, a, err}, &result));
    *out = datum_of_cell(&result, 0);
    return OK;
}

const sql_library sql_functions = {sql_has, sql_wants, sql_prepare, sql_run};
