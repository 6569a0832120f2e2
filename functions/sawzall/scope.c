/* scope.c: names, where variables live, and the functions that own them. */
#include "functions/sawzall/checker.h"

/* ---- Names ---- */

scope szl_enter_scope(checker *c) {
    scope outer = c->scope;
    c->scope.start = c->scope.last;
    return outer;
}

static size_t hash_of(const char *name) {
    size_t hash = 0;
    while (*name)
        hash = 31 * hash + (unsigned char)*name++;
    return hash % NAME_HASHES;
}

void szl_leave_scope(checker *c, scope outer) {
    for (const symbol *s = c->scope.last; s != outer.last; s = s->previous)
        c->by_hash[hash_of(s->name)] = s->namesake;
    c->scope = outer;
}

symbol *szl_declare(checker *c, const char *name, const szl_type *type, szl_node *declaration) {
    symbol **latest = &c->by_hash[hash_of(name)];
    for (const symbol *s = *latest; s && s->before_scope == c->scope.start; s = s->namesake)
        if (!strcmp(s->name, name))
            szl_refuse(c, declaration->at, "\"%s\" is already declared in this scope", name);
    symbol made = {
        name,           type,   .declaration = declaration, c->function, .previous = c->scope.last,
        c->scope.start, *latest};
    symbol *s = szl_keep(c, &made, sizeof made);
    if (s)
        c->scope.last = *latest = s;
    return s;
}

/* In its own initializer, only a nested function sees a variable. */
symbol *szl_find(const checker *c, const char *name) {
    for (symbol *s = c->by_hash[hash_of(name)]; s; s = s->namesake) {
        bool is_hidden = s->is_being_declared && (s->owner ? s->owner == c->function
                                                           : c->function->syntax == s->declaration);
        if (!strcmp(s->name, name) && !is_hidden && !s->is_hidden)
            return s;
    }
    return NULL;
}

static const char *left_out(const char *name) {
    static const char *const names[][2] = {
        {" gzip gunzip zlibcompress zlibuncompress ", "compression is"},
        {" tobase64 frombase64 ", "base64 is"},
        {" inproto clearproto ", "protocol buffers are"},
        {" getresourcestats resourcestats ", "resource statistics are"},
        {" splitcsv ", "it is"}};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (const char *p = names[i][0]; (p = strstr(p + 1, name));)
            if (p[-1] == ' ' && p[length] == ' ')
                return names[i][1];
    return strncmp(name, "___", 3) ? NULL : "the ___ hooks are";
}

typed szl_refuse_unknown(checker *c, const szl_node *name) {
    if (left_out(name->text))
        return szl_refuse(c, name->at, "there is no %s: %s not supported", name->text,
                          left_out(name->text));
    bool is_first = szl_is_well(c);
    nearest_name search = {.word = name->text};
    for (const symbol *s = c->scope.last; s; s = s->previous)
        if (!s->is_being_declared)
            nearest_name_offer(&search, s->name);
    for (int kind = SZL_BOOL; kind <= SZL_BYTES; kind++)
        nearest_name_offer(&search, szl_scalars[kind].name);
    szl_offer_intrinsics(&search);
    szl_refuse(c, name->at, "\"%s\" is not declared", name->text);
    if (is_first)
        with_nearest(c->m->err, ERR_QUERY, &search);
    return szl_nothing(c);
}

/* ---- Variables ---- */

static cell new_cell(checker *c, const symbol *s, const ir_type *type) {
    ir_module *m = c->m;
    if (!s->owner)
        return (cell){.place = ir_static(m, type, NULL)};
    if (c->is_survey || !s->declaration->is_captured)
        return (cell){.place = ir_local(m, s->owner->code, type)};
    if (s->owner->is_script)
        return (cell){.place = ir_field(m, c->fields, ir_add_part(m, c->fields, type))};
    return (cell){.part = ir_add_part(m, s->owner->frame_record, type)};
}

void szl_add_flag(checker *c, symbol *s) {
    s->flag = new_cell(c, s, &ir_i64);
    s->lack = arena_printf(c->m->arena, "\"%s\" has no value", s->name);
    szl_went_well(c, s->lack ? OK : ERR_MEMORY);
}

void szl_place(checker *c, symbol *s, bool may_be_undefined) {
    s->value = new_cell(c, s, s->type->ir);
    if (s->declaration->is_patched && s->value.place)
        s->is_sole_owner = new_cell(c, s, &ir_i64).place;
    if (may_be_undefined || (c->options->ignores_undefs && s->declaration->is_assigned))
        szl_add_flag(c, s);
}

symbol *szl_declare_set(checker *c, szl_part part, ir_node *value, ir_node *block) {
    symbol *s = part.name ? szl_declare(c, part.name, part.type, part.declaration) : NULL;
    if (!s)
        return NULL;
    if (!s->declaration->is_captured && !s->declaration->is_assigned) {
        s->value.place = value;
        return s;
    }
    szl_place(c, s, false);
    ir_add(c->m, block, ir_assign(c->m, szl_cell(c, s, s->value), value));
    ir_add(c->m, block, szl_set_flag(c, s, true));
    return s;
}

bool szl_reach(checker *c, symbol *s, span at) {
    if (!s->owner || s->owner == c->function)
        return true;
    s->declaration->is_captured = true;
    for (function_scope *f = c->function->parent; f; f = f->parent) {
        f->syntax->has_frame |= !s->owner->is_script;
        if (f == s->owner)
            return true;
    }
    szl_refuse(c, at, "\"%s\" is not static, and only statics can be used here", s->name);
    return false;
}

ir_node *szl_frame_of(checker *c, const function_scope *owner) {
    if (!owner || !owner->frame)
        return ir_zero(c->m, &szl_any_frame);
    if (owner == c->function)
        return owner->frame;
    ir_node *frame = c->function->outer;
    for (const function_scope *f = c->function->parent; f != owner; f = f->parent)
        frame = ir_part(c->m, ir_content(c->m, frame), 0);
    return frame;
}

ir_node *szl_cell(checker *c, const symbol *s, cell which) {
    return which.place ? which.place
                       : ir_part(c->m, ir_content(c->m, szl_frame_of(c, s->owner)), which.part);
}

static bool has_flag(const symbol *s) {
    return s->flag.place || s->flag.part;
}

ir_node *szl_check_flag(checker *c, const symbol *s, span at) {
    ir_module *m = c->m;
    if (!has_flag(s))
        return ir_block(m);
    c->faults++;
    return ir_if(m, ir_not(m, szl_cell(c, s, s->flag)), ir_raise(m, s->lack, NULL, NULL, at), NULL);
}

ir_node *szl_set_flag(checker *c, const symbol *s, bool is_defined) {
    ir_node *disowns = szl_set_sole_owner(c, s, false);
    if (!has_flag(s))
        return disowns;
    return ir_then(c->m, disowns,
                   ir_assign(c->m, szl_cell(c, s, s->flag), ir_int(c->m, is_defined)));
}

ir_node *szl_set_sole_owner(checker *c, const symbol *s, bool is_sole) {
    return s->is_sole_owner ? ir_assign(c->m, s->is_sole_owner, ir_int(c->m, is_sole))
                            : ir_block(c->m);
}

typed szl_read(checker *c, symbol *s, bool looked_at, span at) {
    if (!szl_reach(c, s, at))
        return szl_nothing(c);
    if (s->known)
        return (typed){szl_closure_of(c, s->known, s->owner), s->type};
    ir_node *value = szl_cell(c, s, s->value);
    if (s->is_sole_owner && !looked_at)
        value = ir_then(c->m, szl_set_sole_owner(c, s, false), value);
    return (typed){has_flag(s) ? ir_then(c->m, szl_check_flag(c, s, at), value) : value, s->type};
}

/* ---- Functions ---- */

static void make_frame(checker *c, function_scope *f) {
    ir_module *m = c->m;
    f->frame_record = ir_record_type(m);
    ir_add_part(m, f->frame_record, f->outer ? ir_type_of(f->outer) : &szl_any_frame);
    const ir_type *box = ir_box_of(m, f->frame_record);
    f->frame = ir_local(m, f->code, box);
    ir_add(m, f->body, ir_assign(m, f->frame, ir_new_box(m, box, f->syntax->at)));
    if (f->outer)
        ir_add(m, f->body, ir_assign(m, ir_part(m, ir_content(m, f->frame), 0), f->outer));
}

outer_place szl_open_function(checker *c, function_scope *f) {
    outer_place outer = {c->function, szl_enter_scope(c), c->faults, c->effects};
    c->function = f;
    f->body = ir_block(c->m);
    if (f->syntax->has_frame && !c->is_survey)
        make_frame(c, f);
    return outer;
}

void szl_close_function(checker *c, outer_place outer) {
    ir_define(c->m, c->function->code, ir_then(c->m, c->function->body, ir_block(c->m)));
    c->function = outer.function;
    szl_leave_scope(c, outer.scope);
    c->faults = outer.faults;
    c->effects = outer.effects;
}

outer_place szl_open_static(checker *c, function_scope *f, szl_node *syntax) {
    *f = (function_scope){.syntax = syntax, ir_function_new(c->m, "static", &ir_void, syntax->at)};
    ir_always_inline(f->code);
    return szl_open_function(c, f);
}

void szl_close_static(checker *c, outer_place outer) {
    ir_add(c->m, c->statics, ir_call(c->m, c->function->code, NULL, c->function->syntax->at));
    szl_close_function(c, outer);
}
