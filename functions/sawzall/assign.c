/* assign.c: assignments. The value is computed first, then the indices of the target. */
#include "functions/sawzall/checker.h"

static target no_target(checker *c) {
    return (target){SZL(VOID), .place = ir_block(c->m)};
}

static target check_root(checker *c, const szl_node *x, ir_node *before) {
    symbol *s = szl_find(c, x->text);
    if (!s || s->is_type || !s->owner) {
        bool was_well = szl_is_well(c);
        szl_check(c, (szl_node *)x, NULL);
        if (!s && was_well && c->m->status == ERR_QUERY && !*c->m->err->hint)
            failure_hint(c->m->err, "Declare it with %s := ...", x->text);
        szl_refuse(c, x->at, "\"%s\" is %s, so it is read-only", x->text,
                   s ? "static" : "built in");
        return no_target(c);
    }
    if (!szl_reach(c, s, x->at))
        return no_target(c);
    s->declaration->is_assigned = true;
    s->declaration->is_assigned_within |= s->owner != c->function;
    if (s->owner != c->function && s->value.part)
        ir_add(
            c->m, before,
            SZL_RUN(c, szl_check_frame, s->name, SZL(VOID), x->at, szl_frame_of(c, s->owner)).node);
    return (target){s->type, szl_cell(c, s, s->value), .root = s, .is_whole = true, x->at};
}

static typed read_target(checker *c, const target *t) {
    if (t->place)
        return (typed){t->place, t->type};
    typed whole = read_target(c, t->outer);
    return t->to ? szl_slice(c, whole, t->from, t->to, t->at)
                 : szl_element(c, whole, t->from, t->at);
}

/* One whose old value is needed, so that its variable must be defined. */
static target check_old_target(checker *c, szl_node *x, ir_node *before) {
    target t = szl_check_target(c, x, before);
    if (t.is_whole)
        ir_add(c->m, before, szl_check_flag(c, t.root, x->at));
    return t;
}

static ir_node *hold_clamped(checker *c, ir_node *block, ir_node *x, ir_node *most) {
    ir_module *m = c->m;
    ir_node *zero = ir_int(m, 0);
    ir_node *capped = ir_choose(m, ir_binary(m, IR_GREATER, x, most), most, x);
    return szl_hold(c, block, ir_choose(m, ir_binary(m, IR_LESS, x, zero), zero, capped));
}

/* Makes `t`, a part of an array's `slice`, the same part of the array itself. */
static void see_through(checker *c, const target *slice, target *t, ir_node *before) {
    ir_module *m = c->m;
    ir_node *length = szl_hold(c, before, ir_length(m, slice->outer->place));
    ir_node *end = hold_clamped(c, before, slice->to, length);
    ir_node *start = hold_clamped(c, before, slice->from, end);
    ir_node *count = szl_hold(c, before, ir_binary(m, IR_SUBTRACT, end, start));
    ir_node *from = t->to ? hold_clamped(c, before, t->from, count)
                          : ir_checked(m, IR_BELOW, t->from, count,
                                       "index %1 is out of range for a slice of length %2", t->at);
    t->from = szl_hold(c, before, ir_binary(m, IR_ADD, start, from));
    if (t->to)
        t->to = ir_binary(m, IR_ADD, start, hold_clamped(c, before, t->to, count));
    t->outer = slice->outer;
}

target szl_check_target(checker *c, szl_node *x, ir_node *before) {
    if (x->kind == SYNTAX_NAME)
        return check_root(c, x, before);
    if (x->kind != SYNTAX_FIELD && x->kind != SYNTAX_INDEX && x->kind != SYNTAX_SLICE) {
        szl_refuse(c, x->at, "this cannot be assigned to");
        return no_target(c);
    }
    target outer = check_old_target(c, x->kids[0], before), t = {.root = outer.root, .at = x->at};
    typed whole = read_target(c, &outer);
    bracket b = {whole, whole.node};
    if (x->count > 1)
        t.from = szl_hold(c, before, szl_check_index(c, x->kids[1], &b));
    if (x->count > 2)
        t.to = szl_hold(c, before, szl_check_index(c, x->kids[2], &b));
    t.outer = szl_keep(c, &outer, sizeof outer);
    if (!t.outer)
        return no_target(c);
    if (t.from && !outer.place && outer.type->kind == SZL_ARRAY)
        see_through(c, &outer, &t, before);
    typed part = t.from ? read_target(c, &t) : szl_select(c, whole, x);
    t.type = part.type;
    t.place = t.to || szl_is_text(outer.type) ? NULL : part.node;
    return szl_is_well(c) ? t : no_target(c);
}

ir_node *szl_write(checker *c, const target *t, ir_node *value) {
    ir_module *m = c->m;
    if (t->place)
        return ir_then(m, ir_assign(m, t->place, value),
                       t->is_whole ? szl_set_flag(c, t->root, true) : ir_block(m));
    const szl_type *type = t->outer->type;
    if (type->kind == SZL_ARRAY)
        return SZL_RUN(c, szl_array_splice, type, SZL(VOID), t->at, t->from, t->to, value,
                       ir_address(m, t->outer->place))
            .node;
    ir_node *old = read_target(c, t->outer).node;
    if (t->to)
        return szl_write(
            c, t->outer,
            SZL_RUN(c, szl_text_splice, type, type, t->at, old, t->from, t->to, value).node);
    ir_node *is_own = t->outer->is_whole ? t->root->is_sole_owner : NULL;
    t->root->declaration->is_patched |= t->outer->is_whole;
    typed changed = SZL_RUN(c, szl_text_replace, type, type, t->at, old, t->from, value,
                            is_own ? is_own : ir_int(m, false));
    return ir_then(m, szl_write(c, t->outer, changed.node), szl_set_sole_owner(c, t->root, is_own));
}

/* ---- Appending: `a = a + x + y` adds to `a` in place ---- */

/* Whether both are the same names, fields, indices and literals, which have no effects. */
static bool is_same_path(const szl_node *a, const szl_node *b) {
    bool is_plain = a->kind == SYNTAX_NAME || a->kind == SYNTAX_LITERAL ||
                    a->kind == SYNTAX_FIELD || a->kind == SYNTAX_INDEX ||
                    a->kind == SYNTAX_BINARY || a->kind == SYNTAX_LENGTH;
    if (!is_plain || a->kind != b->kind || a->form != b->form || a->bits != b->bits ||
        a->length != b->length || (a->length && memcmp(a->text, b->text, a->length) != 0))
        return false;
    for (int i = 0; i < a->count; i++)
        if (!is_same_path(a->kids[i], b->kids[i]))
            return false;
    return true;
}

static bool is_sum(const szl_node *x) {
    return x->kind == SYNTAX_BINARY && x->form == FORM_PLUS;
}

static bool adds_to(const szl_node *x, const szl_node *path) {
    return is_sum(x) &&
           (is_sum(x->kids[0]) ? adds_to(x->kids[0], path) : is_same_path(path, x->kids[0]));
}

/* Whether evaluating it might assign to the variables of the target. */
static bool may_disturb(const checker *c, const szl_node *x, bool calls_may) {
    if (!x)
        return false;
    const szl_node *callee = x->kind == SYNTAX_CALL ? x->kids[0] : NULL;
    bool calls_script = callee && !szl_names_type(c, callee) &&
                        (callee->kind != SYNTAX_NAME || szl_find(c, callee->text));
    bool disturbs =
        x->kind == SYNTAX_VALUED || x->kind == SYNTAX_MARKED || (calls_script && calls_may);
    for (int i = 0; !disturbs && i < x->count; i++)
        disturbs = may_disturb(c, x->kids[i], calls_may);
    return disturbs;
}

static bool is_assigned_within(const checker *c, const szl_node *path) {
    const symbol *s = path->kind == SYNTAX_NAME ? szl_find(c, path->text) : NULL;
    bool is = s && s->declaration->is_assigned_within;
    for (int i = 0; !is && i < path->count; i++)
        is = is_assigned_within(c, path->kids[i]);
    return is;
}

/* All that is added to the first operand. */
static ir_node *check_addends(checker *c, szl_node *x, const szl_type *type) {
    ir_node *earlier = is_sum(x->kids[0]) ? check_addends(c, x->kids[0], type) : NULL;
    ir_node *last = szl_check_as(c, x->kids[1], type);
    return earlier ? ir_join(c->m, earlier, last, x->at) : last;
}

static ir_node *check_append(checker *c, szl_node *x, const target *t) {
    ir_module *m = c->m;
    szl_node *more = x->kids[1];
    bool is_one = !is_sum(x->kids[0]) && more->kind == SYNTAX_COMPOSITE && more->count == 1;
    if (is_one)
        return ir_append(m, t->place, szl_check_as(c, more->kids[0], t->type->element), x->at);
    return ir_extend(m, t->place, check_addends(c, x, t->type), x->at);
}

/* ---- Statements ---- */

static ir_node *check_step(checker *c, szl_node *x, symbol **root) {
    ir_node *block = ir_block(c->m);
    target t = check_old_target(c, x->kids[0], block);
    if (!szl_is_number(t.type))
        return szl_refuse(c, x->at, "%.2s cannot be applied to %s", x->at.source + x->at.offset,
                          szl_type_text(t.type).text)
            .node;
    typed one = {ir_convert(c->m, t.type->ir, ir_int(c->m, 1)), t.type};
    *root = t.root;
    return ir_then(c->m, block,
                   szl_write(c, &t, szl_operate(c, x->form, read_target(c, &t), one, x->at).node));
}

ir_node *szl_check_assignment(checker *c, szl_node *x, symbol **root) {
    ir_module *m = c->m;
    if (x->kind == SYNTAX_STEP)
        return check_step(c, x, root);
    ir_node *block = ir_block(m), *indices = ir_block(m);
    int effects = c->effects;
    target t = szl_check_target(c, x->kids[0], indices);
    *root = t.root;
    if (t.type->kind == SZL_ARRAY && adds_to(x->kids[1], x->kids[0]) &&
        !may_disturb(c, x->kids[1], is_assigned_within(c, x->kids[0]))) {
        ir_add(m, indices, t.is_whole ? szl_check_flag(c, t.root, x->kids[0]->at) : ir_block(m));
        return ir_then(m, indices, check_append(c, x->kids[1], &t));
    }
    ir_node *value = szl_check_as(c, x->kids[1], t.type);
    if (!t.is_whole && c->effects != effects)
        value = ir_borrow(m, szl_hold(c, block, value));
    ir_add(m, block, indices);
    ir_add(m, block, szl_write(c, &t, value));
    return block;
}
