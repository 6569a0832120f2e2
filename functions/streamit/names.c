/* names.c: errors, and variables.
 *
 * A stream that is written in place sees its parent's variables. Each one that it uses becomes a
 * field of its own, which the `add` fills in: so it has them as they were at that moment. */
#include <math.h>
#include <stdarg.h>

#include "functions/streamit/checker.h"

/* ---- Errors ---- */

bool si_goes_on(si_checker *c, status outcome) {
    if (c->m->status == OK)
        c->m->status = outcome;
    return c->m->status == OK;
}

si_value si_refuse(si_checker *c, span at, const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (!si_failed(c))
        c->m->status = vfail_at(c->m->err, ERR_QUERY, at, format, args);
    va_end(args);
    return (si_value){BASIC(SI_INT), c->m->harmless};
}

si_value si_refuse_unknown(si_checker *c, span at, const char *what, const nearest_name *search) {
    bool is_first = !si_failed(c);
    si_value stand_in = si_refuse(c, at, "there is no %s \"%s\"", what, search->word);
    if (is_first)
        with_nearest(c->m->err, ERR_QUERY, search);
    return stand_in;
}

void *si_allocate(si_checker *c, int count, size_t size) {
    void *room = si_failed(c) ? NULL : arena_zalloc(c->m->arena, (size_t)count * size);
    return si_goes_on(c, room ? OK : ERR_MEMORY) ? room : NULL;
}

void si_open_frame(si_checker *c, si_phase phase, span at) {
    const char *name = c->current ? c->current->stream.name : "static";
    c->frame =
        (si_frame){phase, ir_function_new(c->m, name, &ir_void, at), .result = BASIC(SI_VOID)};
}

/* ---- Declaring ---- */

static si_variable *variable_new(si_checker *c, si_variable made) {
    si_variable *v = si_allocate(c, 1, sizeof *v);
    made.owner = c->current ? &c->current->stream : NULL;
    if (v)
        *v = made;
    return v;
}

static ir_node *declare(si_checker *c, si_variable made) {
    made.outer = c->scope;
    si_variable *v = variable_new(c, made);
    c->scope = v ? v : c->scope;
    return made.value.code;
}

ir_node *si_declare_local(si_checker *c, const char *name, const si_type *type, ir_node *place) {
    return declare(c, (si_variable){name, {type, place}, .kind = VARIABLE_LOCAL});
}

ir_node *si_declare_static(si_checker *c, const char *name, const si_type *type) {
    ir_node *place = ir_static(c->m, type->ir, NULL);
    return declare(c, (si_variable){name, {type, place}, .kind = VARIABLE_STATIC});
}

ir_node *si_declare_field(si_checker *c, const char *name, const si_type *type) {
    ir_type *fields = c->current->stream.fields;
    ir_node *place = ir_field(c->m, fields, ir_add_part(c->m, fields, type->ir));
    return declare(c, (si_variable){name, {type, place}, .kind = VARIABLE_FIELD});
}

void si_declare_parameter(si_checker *c, const char *name, const si_type *type, int part) {
    ir_node *place = ir_field(c->m, c->current->stream.fields, part);
    declare(c, (si_variable){name, {type, place}, .kind = VARIABLE_PARAMETER});
}

int si_add_given(si_checker *c, si_stream *s, const si_type *type) {
    int part = ir_add_part(c->m, s->fields, type->ir);
    si_goes_on(c, APPEND(c->m->arena, s->given, s->given_count, part));
    return part;
}

/* ---- Finding ---- */

static si_variable *find(const si_checker *c, const char *name) {
    si_variable *v = c->scope;
    while (v && strcmp(v->name, name) != 0)
        v = v->outer;
    return v;
}

/* The current stream's own version of `v`. */
static si_variable *capture(si_checker *c, si_variable *v) {
    si_declaration *d = c->current;
    if (!v->owner || v->owner == &d->stream)
        return v;
    for (int i = 0; i < d->capture_count; i++)
        if (d->captures[i].original == v)
            return d->captures[i].own;
    ir_node *place = ir_field(c->m, d->stream.fields, si_add_given(c, &d->stream, v->value.type));
    si_variable made = {v->name,
                        {v->value.type, place},
                        .kind = v->kind == VARIABLE_LOCAL ? VARIABLE_FIELD : v->kind};
    si_capture added = {v, variable_new(c, made)};
    return added.own && si_goes_on(c, APPEND(c->m->arena, d->captures, d->capture_count, added))
               ? added.own
               : v;
}

static const si_syntax *root_of(const si_syntax *x) {
    while (x->kind == SI_INDEX || x->kind == SI_MEMBER)
        x = x->left;
    return x;
}

const si_syntax *si_assigned_root(const si_syntax *x) {
    bool assigns = x->kind == SI_ASSIGN || x->kind == SI_PREFIX || x->kind == SI_POSTFIX;
    return assigns && root_of(x->left)->kind == SI_NAME ? root_of(x->left) : NULL;
}

bool si_assigns_to(const si_syntax *x, const void *name) {
    const si_syntax *root = si_assigned_root(x);
    return root && !strcmp(root->name, name);
}

static bool firings_may_change(const si_checker *c, const si_variable *v) {
    si_list members = c->current->syntax->body->items;
    for (int i = 0; v->kind == VARIABLE_FIELD && i < members.count; i++)
        if (members.at[i]->kind != SI_INIT && si_syntax_any(members.at[i], si_assigns_to, v->name))
            return true;
    return v->kind == VARIABLE_LOCAL;
}

/* What firings only read is fetched once for a whole batch of them. */
si_value si_read_variable(si_checker *c, si_variable *v) {
    si_frame *f = &c->frame;
    v = capture(c, v);
    if (*v->lanes)
        return (si_value){v->value.type, v->lanes[f->lane]};
    if (!f->prologue || si_failed(c))
        return v->value;
    if (v->copied_in != f->function) {
        v->copied_in = f->function;
        v->copy = firings_may_change(c, v)
                      ? v->value.code
                      : ir_hold(c->m, f->function, f->prologue, ir_borrow(c->m, v->value.code));
    }
    return (si_value){v->value.type, v->copy};
}

si_value si_read_name(si_checker *c, const si_syntax *x) {
    si_variable *v = find(c, x->name);
    if (v)
        return si_read_variable(c, v);
    if (!strcmp(x->name, "pi"))
        return (si_value){BASIC(SI_FLOAT), ir_real(c->m, &ir_f32, M_PI)};
    nearest_name search = {.word = x->name};
    for (v = c->scope; v && !si_failed(c); v = v->outer)
        nearest_name_offer(&search, v->name);
    return si_refuse_unknown(c, x->at, "variable", &search);
}

void si_check_target(si_checker *c, const si_syntax *x) {
    const si_syntax *root = root_of(x);
    const si_variable *v = root->kind == SI_NAME ? find(c, root->name) : NULL;
    if (!v)
        si_refuse(c, root->at, "only a variable, or a part of one, can be assigned to");
    else if (v->kind == VARIABLE_PARAMETER)
        si_refuse(c, root->at, "\"%s\" is a stream's parameter, so it is read-only", v->name);
    else if (v->kind == VARIABLE_STATIC && c->frame.phase != PHASE_STATIC)
        si_refuse(c, root->at, "\"%s\" is read-only outside the static blocks", v->name);
    else if (c->frame.phase == PHASE_FIRING)
        c->current->stream.keeps_state |=
            v->kind == VARIABLE_FIELD || v->owner != &c->current->stream;
}
