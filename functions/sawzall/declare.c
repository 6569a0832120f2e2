/* declare.c: declarations of variables. */
#include "functions/sawzall/checker.h"

static bool is_static(const szl_node *x) {
    return x->form == FORM_STATIC;
}

static symbol *declare(checker *c, szl_node *x, const szl_type *type) {
    symbol *s = szl_declare(c, x->text, type, x);
    if (s && is_static(x))
        s->owner = NULL;
    return s;
}

/* An undefined value is passed on, but for a static's. */
static ir_node *initialise(checker *c, symbol *s, ir_node *value, bool may_fault) {
    ir_module *m = c->m;
    ir_node *set =
        ir_then(m, ir_assign(m, szl_cell(c, s, s->value), value), szl_set_flag(c, s, true));
    if (!may_fault)
        return set;
    ir_node *notes = c->options->ignores_undefs ? ir_block(m)
                                                : ir_builtin(m, szl_note_cause, s->lack, &ir_void,
                                                             NULL, 0, s->declaration->at);
    return ir_try(m, set, ir_then(m, notes, szl_set_flag(c, s, false)));
}

/* One that is never assigned to needs no cell, and is called directly. */
static ir_node *check_function(checker *c, szl_node *x, symbol *s) {
    if (c->is_survey || x->is_assigned)
        szl_place(c, s, false);
    typed value = szl_check_function(c, x->kids[1], s);
    return s->known ? ir_block(c->m) : initialise(c, s, value.node, false);
}

/* A static that is a constant needs no cell either. */
static ir_node *check_initializer(checker *c, szl_node *x, symbol *s) {
    ir_module *m = c->m;
    bool passes_on = !is_static(x) || c->options->ignores_undefs;
    bool is_early =
        x->kids[0] && (c->is_survey || x->is_captured || (is_static(x) && x->kids[1]->count));
    int faults = c->faults;
    if (is_early)
        szl_place(c, s, passes_on);
    s->is_being_declared = true;
    s->is_hidden = !is_early;
    typed value = x->kids[0] ? szl_check_converted(c, x->kids[1], s->type)
                             : szl_check_value(c, x->kids[1], NULL);
    s->is_being_declared = s->is_hidden = false;
    s->type = value.type;
    if (is_static(x) && ir_constant_words(value.node)) {
        s->value.place = value.node;
        s->flag = (cell){0};
        return ir_block(m);
    }
    bool may_fault = passes_on && c->faults != faults;
    if (!is_early)
        szl_place(c, s, may_fault);
    return ir_then(m, is_early ? szl_set_flag(c, s, false) : ir_block(m),
                   initialise(c, s, value.node, may_fault));
}

static ir_node *check_unset(checker *c, const szl_node *x, symbol *s) {
    if (s->type->kind == SZL_TABLE) {
        s->owner = NULL;
        s->value.place = szl_make_table(c, x, s->type);
    } else {
        szl_place(c, s, true);
    }
    return s->owner ? szl_set_flag(c, s, false) : ir_block(c->m);
}

ir_node *szl_check_variable(checker *c, szl_node *x) {
    szl_node *value = x->kids[1];
    const szl_type *type = x->kids[0] ? szl_resolve(c, x->kids[0]) : SZL(VOID);
    bool is_function =
        value && value->kind == SYNTAX_FUNCTION && (!x->kids[0] || type->kind == SZL_FUNCTION);
    if (is_function) {
        const szl_type *own = szl_resolve(c, value->kids[0]);
        if (x->kids[0])
            szl_expect(c, (typed){ir_block(c->m), own}, type, value->at);
        type = own;
    }
    symbol *s = declare(c, x, type);
    if (!s)
        return ir_block(c->m);
    if (!value)
        return check_unset(c, x, s);
    if (!is_static(x))
        return (is_function ? check_function : check_initializer)(c, x, s);
    function_scope beforehand;
    outer_place outer = szl_open_static(c, &beforehand, x);
    ir_add(c->m, beforehand.body, (is_function ? check_function : check_initializer)(c, x, s));
    szl_close_static(c, outer);
    return ir_block(c->m);
}

ir_node *szl_unset(checker *c, symbol *s, ir_node **declares) {
    if (!s->known && !s->flag.place && !s->flag.part) {
        szl_add_flag(c, s);
        *declares = ir_then(c->m, *declares, szl_set_flag(c, s, true));
    }
    return szl_set_flag(c, s, false);
}
