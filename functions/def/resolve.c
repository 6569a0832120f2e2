/* resolve.c: from a `def`'s syntax tree to code. Faults of naming are found here. */
#include <strings.h>

#include "functions/def/code.h"

enum { MAX_DEPTH = 1000, MAX_NAMES = 4096 };

_Static_assert(DEF_COALESCE - DEF_NEGATE == DO_COALESCE, "operations follow the syntax");

typedef struct local {
    const char *name;
    int slot;
    bool changes;
    const code *definition;
    const struct local *outer;
} local;

typedef struct {
    def_module *module;
    def_function *function;
    const local *scope;
    int depth; /* Of this recursion, through calls too. */
    failure *err;
} resolver;

static status resolve(resolver *r, const def_node *node, const code **out);
static status resolve_function(def_module *m, def_name name, int arguments, int depth,
                               const def_function **out, failure *err);

const ast_def *def_list_find(def_list defs, const char *name) {
    for (int i = defs.count - 1; i >= 0; i--)
        if (!strcasecmp(defs.defs[i]->name, name))
            return defs.defs[i];
    return NULL;
}

int module_field(const def_module *m, const text_ref *key) {
    for (int i = 0; i < m->field_count; i++)
        if (text_equal(&m->fields[i].key, key))
            return i;
    return -1;
}

static status start_code(resolver *r, code_kind kind, const def_node *source, code **out) {
    *out = ARENA_NEW(r->module->arena, code);
    if (!*out)
        return ERR_MEMORY;
    **out = (code){kind, .source = source, .number = r->function->nodes++, .width = 1};
    return OK;
}

static status fail_too_deep(span at, failure *err) {
    return fail_at(err, ERR_QUERY, at,
                   "with the defs that it calls, this passes the limit of "
                   "1,000 levels of nesting");
}

static status add_code(resolver *r, code *c, const code *arg) {
    c->depth = MAX(c->depth, arg->depth + 1);
    c->assigns |= arg->assigns || arg->kind == CODE_ASSIGN;
    if (c->depth > MAX_DEPTH)
        return fail_too_deep(c->source->at, r->err);
    return APPEND(r->module->arena, c->args, c->count, arg);
}

static status add_node(resolver *r, code *c, const def_node *node) {
    const code *arg;
    TRY(resolve(r, node, &arg));
    return add_code(r, c, arg);
}

static status add_all(resolver *r, code *c) {
    for (int i = 0; i < c->source->count; i++)
        TRY(add_node(r, c, c->source->args[i]));
    return OK;
}

/* ---- Locals ---- */

/* Names are searched one by one, so their number is bounded. */
static status fail_too_many_names(span at, failure *err) {
    return fail_at(err, ERR_QUERY, at, "this passes the limit of 4,096 names in a def or a record");
}

static status declare(resolver *r, local added) {
    if (added.slot >= MAX_NAMES)
        return fail_too_many_names(r->function->def->name_at, r->err);
    added.outer = r->scope;
    r->scope = arena_copy(r->module->arena, &added, sizeof added);
    return r->scope ? OK : ERR_MEMORY;
}

static status check_distinct(const def_name *names, int count, bool ignore_case, failure *err) {
    if (count > MAX_NAMES)
        return fail_too_many_names(names[MAX_NAMES].at, err);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i && strcmp(names[i].name, "_") != 0; j++)
            if (!(ignore_case ? strcasecmp : strcmp)(names[i].name, names[j].name))
                return fail_at(err, ERR_QUERY, names[i].at, "\"%s\" is named twice", names[i].name);
    return OK;
}

static status declare_pattern(resolver *r, code *c) {
    const def_node *node = c->source;
    TRY(check_distinct(node->names, node->name_count, false, r->err));
    c->slot = r->function->slots;
    c->width = node->name_count;
    const code *definition = node->kind == DEF_VAL && c->width == 1 ? c->args[0] : NULL;
    for (int i = 0; i < c->width; i++)
        TRY(declare(r, (local){node->names[i].name, r->function->slots++, node->kind == DEF_VAR,
                               .definition = definition}));
    return OK;
}

static status resolve_local(resolver *r, code *c) {
    const def_node *node = c->source;
    for (const local *l = r->scope; l; l = l->outer) {
        if (strcmp(l->name, node->name) != 0)
            continue;
        c->slot = l->slot;
        c->definition = l->definition;
        if (c->kind != CODE_ASSIGN || l->changes)
            return OK;
        return with_hint(
            r->err, fail_at(r->err, ERR_QUERY, node->name_at, "\"%s\" cannot change", node->name),
            "Only what is declared with var can be assigned to.");
    }
    nearest_name nearest = {.word = node->name};
    for (const local *l = r->scope; l; l = l->outer)
        nearest_name_offer(&nearest, l->name);
    fail_at(r->err, ERR_QUERY, node->name_at, "unknown name \"%s\"", node->name);
    if (nearest.best)
        failure_hint(r->err, "Did you mean \"%s\"?", nearest.best);
    else if (def_list_find(r->module->defs, node->name))
        failure_hint(r->err, "A def can only be called: write %s(...).", node->name);
    else
        failure_hint(r->err, "Declare it first, with val or var.");
    return ERR_QUERY;
}

/* ---- Folds, as loops ---- */

static status read_slot(resolver *r, const def_node *source, int slot, const code **out) {
    code *c;
    TRY(start_code(r, CODE_LOCAL, source, &c));
    c->slot = slot;
    *out = c;
    return OK;
}

static status add_store(resolver *r, code *block, code_kind kind, int slot, const code *stored) {
    code *store;
    TRY(start_code(r, kind, block->source, &store));
    store->slot = slot;
    TRY(add_code(r, store, stored));
    return add_code(r, block, store);
}

static bool names_sql_function(const def_module *m, const char *name) {
    return !def_list_find(m->defs, name) && m->defs.sql && m->defs.sql->has(name);
}

static status link_call(resolver *r, code *c) {
    def_module *m = r->module;
    if (m->partial && !def_list_find(m->defs, c->source->name)) {
        m->calls_unknown = true;
        c->kind = CODE_CONSTANT;
        return OK;
    }
    if (names_sql_function(m, c->source->name)) {
        c->kind = CODE_SQL;
        c->site = arena_copy(m->arena, &(sql_site){m->defs.sql, m->arena, NULL}, sizeof *c->site);
        return c->site ? OK : ERR_MEMORY;
    }
    c->kind = CODE_CALL;
    TRY(resolve_function(r->module, (def_name){c->source->name, c->source->name_at}, c->count,
                         r->depth, &c->callee, r->err));
    c->depth = MAX(c->depth, c->callee->body->depth + 1);
    return OK;
}

/* `fun(a, b) = e`, applied to x and y, is { val a = x; val b = y; e }. A def's name will do too. */
static status apply_fun(resolver *r, const def_node *fun, const code *const *args, int count,
                        const code **out) {
    code *block;
    TRY(start_code(r, CODE_BLOCK, fun, &block));
    *out = block;
    if (fun->kind == DEF_NAME &&
        (r->module->partial || def_list_find(r->module->defs, fun->name))) {
        for (int i = 0; i < count; i++)
            TRY(add_code(r, block, args[i]));
        return link_call(r, block);
    }
    if (fun->kind != DEF_FUN || fun->name_count != count) {
        return with_hint(r->err,
                         fail_at(r->err, ERR_QUERY, fun->at, "this must be a fun of %s",
                                 count == 1 ? "one parameter" : "two parameters"),
                         "Write %s = ...", count == 1 ? "fun(x)" : "fun(a, b)");
    }
    TRY(check_distinct(fun->names, count, false, r->err));
    const local *outside = r->scope;
    for (int i = 0; i < count; i++) {
        TRY(add_store(r, block, CODE_BIND, r->function->slots, args[i]));
        TRY(declare(r, (local){fun->names[i].name, .slot = r->function->slots++}));
    }
    TRY(add_node(r, block, fun->args[0]));
    r->scope = outside;
    return OK;
}

/* xs.foldMap(start, lift, combine, lower) is
 *     { var s = start; for x in xs { s = combine(s, lift(x)) }; lower(s) }
 * and xs.fold(start, step) is the same without `lift` and `lower`. */
static status resolve_fold(resolver *r, code *block, bool maps) {
    const def_node *node = block->source;
    const code *start, *operands[2], *next;
    code *loop;
    block->kind = CODE_BLOCK;
    TRY(start_code(r, CODE_FOR, node, &loop));
    TRY(add_node(r, loop, node->args[0]));
    TRY(resolve(r, node->args[1], &start));
    int state = r->function->slots++;
    loop->slot = r->function->slots++;
    TRY(add_store(r, block, CODE_BIND, state, start));
    TRY(read_slot(r, node, state, &operands[0]));
    TRY(read_slot(r, node, loop->slot, &operands[1]));
    if (maps)
        TRY(apply_fun(r, node->args[2], &(const code *){operands[1]}, 1, &operands[1]));
    TRY(apply_fun(r, node->args[2 + maps], operands, 2, &next));
    TRY(add_store(r, loop, CODE_ASSIGN, state, next));
    TRY(add_code(r, block, loop));
    next = operands[0];
    if (maps)
        TRY(apply_fun(r, node->args[4], operands, 1, &next));
    return add_code(r, block, next);
}

/* ---- Methods, fields and calls ---- */

static status check_arguments(def_name name, int wanted, int given, failure *err) {
    if (wanted == given)
        return OK;
    return fail_at(err, ERR_QUERY, name.at, "\"%s\" takes %d argument%s, not %d", name.name, wanted,
                   wanted == 1 ? "" : "s", given);
}

/* Offers every method's name to `nearest`; DO_COUNT if none is the word itself. */
static operation find_method(nearest_name *nearest) {
    for (int op = FIRST_METHOD; op <= LAST_METHOD; op++) {
        nearest_name_offer(nearest, operations[op].spelling);
        if (!strcmp(operations[op].spelling, nearest->word))
            return op;
    }
    return DO_COUNT;
}

static status resolve_method(resolver *r, code *c) {
    def_name name = {c->source->name, c->source->name_at};
    int given = c->source->count - 1;
    bool maps = !strcmp(name.name, "foldMap");
    if (maps || !strcmp(name.name, "fold")) {
        TRY(check_arguments(name, maps ? 4 : 2, given, r->err));
        return resolve_fold(r, c, maps);
    }
    nearest_name nearest = {.word = name.name};
    c->op = find_method(&nearest);
    if (c->op != DO_COUNT) {
        TRY(check_arguments(name, operations[c->op].operands - 1, given, r->err));
        return add_all(r, c);
    }
    nearest_name_offer(&nearest, "fold");
    nearest_name_offer(&nearest, "foldMap");
    fail_at(r->err, ERR_QUERY, name.at, "unknown method \"%s\"", name.name);
    if (nearest.best)
        failure_hint(r->err, "Did you mean \"%s\"?", nearest.best);
    else
        failure_hint(r->err, "The methods are pow, sqrt, abs, ln, exp, min, max, toF64, len, fold "
                             "and foldMap.");
    return ERR_QUERY;
}

static status resolve_field(resolver *r, code *c) {
    def_module *m = r->module;
    field_name field = {.name = {c->source->name, c->source->name_at}};
    TRY(add_all(r, c));
    TRY(datum_field_key(field.name.name, m->arena, &field.key));
    c->constant = (datum){KIND_TEXT, .text = field.key};
    c->slot = module_field(m, &field.key);
    if (c->slot >= 0)
        return OK;
    c->slot = m->field_count;
    return APPEND(m->arena, m->fields, m->field_count, field);
}

static status resolve_record(resolver *r, code *c) {
    const def_node *node = c->source;
    text_ref *keys = ARENA_ARRAY(r->module->arena, text_ref, node->count);
    TRY(keys ? check_distinct(node->names, node->count, true, r->err) : ERR_MEMORY);
    for (int i = 0; i < node->count; i++)
        TRY(datum_field_key(node->names[i].name, r->module->arena, &keys[i]));
    c->constant = (datum){KIND_RECORD, .names = keys};
    return add_all(r, c);
}

static status resolve_if(resolver *r, code *c) {
    code *nothing;
    TRY(add_all(r, c));
    if (c->count == 3)
        return OK;
    TRY(start_code(r, CODE_CONSTANT, c->source, &nothing));
    return add_code(r, c, nothing);
}

static status resolve_into(resolver *r, code *c) {
    const def_node *node = c->source;
    switch (node->kind) {
    case DEF_LITERAL:
        c->kind = CODE_CONSTANT;
        c->constant = (datum){(uint8_t)node->literal.type, .text = node->literal.text};
        return OK;
    case DEF_NAME: c->kind = CODE_LOCAL; return resolve_local(r, c);
    case DEF_TUPLE:
    case DEF_LIST:
        c->kind = CODE_ITEMS;
        c->constant.kind = node->kind == DEF_LIST ? KIND_LIST : KIND_TUPLE;
        return add_all(r, c);
    case DEF_RECORD: c->kind = CODE_ITEMS; return resolve_record(r, c);
    case DEF_FIELD: c->kind = CODE_FIELD; return resolve_field(r, c);
    case DEF_INDEX: c->op = DO_INDEX; return add_all(r, c);
    case DEF_METHOD: return resolve_method(r, c);
    case DEF_CALL: TRY(add_all(r, c)); return link_call(r, c);
    case DEF_FUN:
        fail_at(r->err, ERR_QUERY, node->at, "a fun can only be an argument of fold or foldMap");
        failure_hint(r->err, "To name a function, write another def.");
        return ERR_QUERY;
    case DEF_IF: c->kind = CODE_IF; return resolve_if(r, c);
    case DEF_BLOCK: c->kind = CODE_BLOCK; return add_all(r, c);
    case DEF_VAL:
    case DEF_VAR:
        c->kind = CODE_BIND;
        TRY(add_all(r, c));
        return declare_pattern(r, c);
    case DEF_ASSIGN:
        c->kind = CODE_ASSIGN;
        TRY(resolve_local(r, c));
        return add_all(r, c);
    case DEF_FOR:
        c->kind = CODE_FOR;
        TRY(add_node(r, c, node->args[0]));
        TRY(declare_pattern(r, c));
        return add_node(r, c, node->args[1]);
    default: c->op = (operation)(node->kind - DEF_NEGATE); return add_all(r, c);
    }
}

static status resolve(resolver *r, const def_node *node, const code **out) {
    const local *outside = r->scope;
    code *c;
    if (++r->depth > MAX_DEPTH)
        return fail_too_deep(node->at, r->err);
    TRY(start_code(r, CODE_OPERATION, node, &c));
    TRY(resolve_into(r, c));
    if (c->kind != CODE_BIND)
        r->scope = outside;
    r->depth--;
    *out = c;
    return OK;
}

/* ---- Functions ---- */

static status fail_unknown_def(const def_module *m, def_name name, failure *err) {
    nearest_name method = {.word = name.name}, nearest = method;
    for (int i = 0; i < m->defs.count; i++)
        nearest_name_offer(&nearest, m->defs.defs[i]->name);
    fail_at(err, ERR_QUERY, name.at, "there is no def named \"%s\"", name.name);
    if (find_method(&method) != DO_COUNT)
        failure_hint(err, "It is a method: write x.%s(...).", name.name);
    else if (nearest.best)
        failure_hint(err, "Did you mean \"%s\"?", nearest.best);
    else
        failure_hint(err, "Define it: def %s(...) = { ... }", name.name);
    return ERR_QUERY;
}

static status resolve_body(def_module *m, def_function *f, int depth, failure *err) {
    resolver r = {m, f, .depth = depth, .err = err};
    for (int i = 0; i < f->def->parameter_count; i++) {
        const def_parameter *p = &f->def->parameters[i];
        for (const local *l = r.scope; l; l = l->outer)
            TRY(check_distinct((def_name[]){{.name = l->name}, {p->name, p->at}}, 2, false, err));
        TRY(declare(&r, (local){p->name, .slot = f->slots++}));
    }
    return resolve(&r, f->def->body, &f->body);
}

static status resolve_function(def_module *m, def_name name, int arguments, int depth,
                               const def_function **out, failure *err) {
    const ast_def *def = def_list_find(m->defs, name.name);
    if (!def)
        return fail_unknown_def(m, name, err);
    if (arguments >= 0)
        TRY(check_arguments(name, def->parameter_count, arguments, err));
    for (int i = 0; i < m->function_count; i++) {
        *out = m->functions[i];
        if ((*out)->def != def)
            continue;
        if ((*out)->body)
            return OK;
        return with_hint(err, fail_at(err, ERR_QUERY, name.at, "\"%s\" calls itself", def->name),
                         "Every function must end, so there is no recursion. Use a for loop.");
    }
    def_function *f = arena_copy(m->arena, &(def_function){.def = def}, sizeof *f);
    TRY(f ? APPEND(m->arena, m->functions, m->function_count, f) : ERR_MEMORY);
    *out = f;
    return resolve_body(m, f, depth, err);
}

status module_resolve(def_module *m, def_name name, int arguments, const def_function **out,
                      failure *err) {
    return resolve_function(m, name, arguments, 0, out, err);
}
