/* trace.c: runs a function on terms in place of values.
 *
 * Calls and loops over written-out lists are unrolled, and both branches of an `if` are run and
 * merged. A loop over the rows runs once, on a row and on variables that stand for any. */
#include "functions/derive/steps.h"

typedef struct {
    algebra *algebra;
    const text_ref *keys;
    term **slots; /* NULL where nothing has been stored. */
    int count;
} frame;

static term *trace(const frame *f, const code *c);

static term **new_terms(algebra *g, int count) {
    term **terms = algebra_goes_on(g, 1 + count / 16)
                       ? arena_zalloc(g->arena, (size_t)count * sizeof *terms)
                       : NULL;
    g->out_of_memory |= !terms && algebra_goes_on(g, 0);
    return terms;
}

static term *items_like(algebra *g, datum kind_and_names, term **items, int count) {
    return term_make(g,
                     (term){TERM_ITEMS, .constant = kind_and_names, .args = items, .count = count});
}

static bool have_same_form(const term *a, const term *b) {
    if (a->kind != TERM_ITEMS || b->kind != TERM_ITEMS || a->constant.kind != b->constant.kind ||
        a->count != b->count)
        return false;
    for (int i = 0; i < a->count && a->constant.kind == KIND_RECORD; i++)
        if (!text_equal(&a->constant.names[i], &b->constant.names[i]))
            return false;
    return true;
}

/* ---- Rows ---- */

static term *field_of_row(algebra *g, int index, bool of_first_row) {
    value_type type = g->def->fields[index].type;
    term *field = term_make(g, (term){TERM_FIELD, .index = index, .type = type, .depends = ON_ROW,
                                      .large = type == TYPE_INT});
    if (!of_first_row)
        return field;
    term first = {TERM_STUCK,          .args = algebra_copy(g, &field, sizeof field),
                  .count = 1,          .type = type,
                  .syntax = g->syntax, .why = on_order};
    term *kept = algebra_copy(g, &first, sizeof first);
    return g->out_of_memory ? g->too_large : kept;
}

static term *row_of(const frame *f, bool first) {
    algebra *g = f->algebra;
    if (!g->def->takes_rows)
        return field_of_row(g, 0, first);
    term **fields = new_terms(g, g->def->field_count);
    if (!fields)
        return term_too_large(g);
    for (int i = 0; i < g->def->field_count; i++)
        fields[i] = field_of_row(g, i, first);
    return items_like(g, (datum){KIND_RECORD, .names = f->keys}, fields, g->def->field_count);
}

/* ---- Branches ---- */

static term *merge(algebra *g, term *condition, term *then, term *otherwise) {
    if (then == otherwise || !have_same_form(then, otherwise))
        return term_if(g, condition, then, otherwise);
    term **items = new_terms(g, then->count);
    if (!items)
        return term_too_large(g);
    for (int i = 0; i < then->count; i++)
        items[i] = merge(g, condition, then->args[i], otherwise->args[i]);
    return items_like(g, then->constant, items, then->count);
}

/* Runs `c` on a copy of the frame. */
static term *trace_apart(const frame *f, const code *c, frame *copy) {
    *copy = *f;
    copy->slots = new_terms(f->algebra, f->count);
    if (!copy->slots)
        return term_too_large(f->algebra);
    memcpy(copy->slots, f->slots, f->count * sizeof *f->slots);
    return trace(copy, c);
}

static void merge_frames(const frame *f, term *condition, const frame *then) {
    for (int i = 0; i < f->count && then->slots; i++)
        if (f->slots[i] && then->slots[i] != f->slots[i])
            f->slots[i] =
                then->slots[i] ? merge(f->algebra, condition, then->slots[i], f->slots[i]) : NULL;
}

static term *trace_if(const frame *f, const code *c) {
    term *condition = trace(f, c->args[0]);
    frame taken;
    term *then = trace_apart(f, c->args[1], &taken);
    term *otherwise = trace(f, c->args[2]);
    merge_frames(f, condition, &taken);
    return merge(f->algebra, condition, then, otherwise);
}

/* ---- Operations ---- */

/* The second operand of &&, || and ?? is a branch. */
static term *trace_second(const frame *f, const code *c, term *x) {
    algebra *g = f->algebra;
    if (c->op != DO_AND && c->op != DO_OR && c->op != DO_COALESCE)
        return trace(f, c->args[1]);
    frame taken;
    term *y = trace_apart(f, c->args[1], &taken);
    merge_frames(f,
                 c->op == DO_AND  ? x
                 : c->op == DO_OR ? term_unary(g, DO_NOT, x)
                                  : term_is_null(g, x),
                 &taken);
    return y;
}

static term *concatenate(algebra *g, const term *x, const term *y) {
    term **items = new_terms(g, x->count + y->count);
    if (!items)
        return term_too_large(g);
    memcpy(items, x->args, x->count * sizeof *items);
    memcpy(items + x->count, y->args, y->count * sizeof *items);
    return items_like(g, x->constant, items, x->count + y->count);
}

static bool is_items(const term *t, datum_kind kind) {
    return t->kind == TERM_ITEMS && t->constant.kind == kind;
}

static term *trace_operation(const frame *f, const code *c) {
    algebra *g = f->algebra;
    term *x = trace(f, c->args[0]);
    term *y = c->count > 1 ? trace_second(f, c, x) : x;
    bool listed = is_items(x, KIND_LIST) || is_items(x, KIND_TUPLE);
    if (x->kind == TERM_ROWS && c->op == DO_LENGTH)
        return term_count(g, term_bool(g, true));
    if (x->kind == TERM_ROWS && c->op == DO_INDEX)
        return term_is_number(y, 0) ? row_of(f, true) : term_stuck(g, c->source, on_order);
    if (listed && c->op == DO_LENGTH)
        return term_int(g, x->count);
    for (int i = 0; listed && c->op == DO_INDEX && i < x->count; i++)
        if (term_is_number(y, i))
            return x->args[i];
    if (c->op == DO_ADD && is_items(x, KIND_LIST) && is_items(y, KIND_LIST))
        return concatenate(g, x, y);
    return term_apply(g, c->op, x, y);
}

static term *trace_field(const frame *f, const code *c) {
    term *record = trace(f, c->args[0]);
    for (int i = 0; is_items(record, KIND_RECORD) && i < record->count; i++)
        if (text_equal(&record->constant.names[i], &c->constant.text))
            return record->args[i];
    return record->kind == TERM_STUCK ? record
                                      : term_stuck(f->algebra, c->source, "may have no value");
}

/* Of a call, or of a list, tuple or record. */
static term *trace_with_args(const frame *f, const code *c) {
    frame inner = *f;
    inner.count = c->kind == CODE_CALL ? c->callee->slots : c->count;
    inner.slots = new_terms(f->algebra, inner.count);
    if (!inner.slots)
        return term_too_large(f->algebra);
    for (int i = 0; i < c->count; i++)
        inner.slots[i] = trace(f, c->args[i]);
    return c->kind == CODE_CALL ? trace(&inner, c->callee->body)
                                : items_like(f->algebra, c->constant, inner.slots, c->count);
}

/* The arguments may assign to variables. */
static term *trace_sql(const frame *f, const code *c) {
    for (int i = 0; i < c->count; i++)
        trace(f, c->args[i]);
    return term_stuck(f->algebra, c->source, "calls a function of SQL");
}

/* ---- Loops ---- */

static void bind(const frame *f, const code *c, term *x) {
    bool fits = is_items(x, KIND_TUPLE) && x->count == c->width;
    if (c->width > 1 && !fits && x->kind != TERM_STUCK)
        x = term_stuck(f->algebra, c->source, "may have no tuple to take apart");
    for (int i = 0; i < c->width; i++)
        f->slots[c->slot + i] = c->width > 1 && fits ? x->args[i] : x;
}

/* Copies to `found` the values of the slots below `limit` that `c` assigns to. */
static void find_assigned(const frame *f, const code *c, int limit, term **found) {
    if (c->kind == CODE_ASSIGN && c->slot < limit)
        found[c->slot] = f->slots[c->slot];
    for (int i = 0; i < c->count; i++)
        find_assigned(f, c->args[i], limit, found);
}

/* What stands for a variable inside the loop. Each part of a tuple is carried by itself. */
static term *carry(algebra *g, term *start) {
    if (start->kind == TERM_ROWS || is_items(start, KIND_LIST))
        return term_stuck(g, g->syntax, "builds a list");
    if (start->kind != TERM_ITEMS)
        return term_make(g, (term){TERM_CARRIED, .index = g->carried_count++, .type = start->type,
                                   .depends = ON_CARRIED, .nullable = true});
    term **items = new_terms(g, start->count);
    if (!items)
        return term_too_large(g);
    for (int i = 0; i < start->count; i++)
        items[i] = carry(g, start->args[i]);
    return items_like(g, start->constant, items, start->count);
}

static term *after_loop(algebra *g, term *carried, term *update, term *start) {
    if (!have_same_form(carried, update))
        return carried->kind == TERM_STUCK ? carried : fold_update(g, carried, update, start);
    term **items = new_terms(g, start->count);
    if (!items)
        return term_too_large(g);
    for (int i = 0; i < start->count; i++)
        items[i] = after_loop(g, carried->args[i], update->args[i], start->args[i]);
    return items_like(g, start->constant, items, start->count);
}

/* There is one row term, so an inner loop may see nothing of the outer one's turn. */
static term *within_loop(algebra *g, term *t) {
    if (t && t->depends & (ON_ROW | ON_CARRIED))
        return term_stuck(g, g->syntax, "pairs every row with every other");
    return t;
}

/* `assigned` has the values that the loop's variables start from. */
static void trace_over_rows(const frame *f, const code *c, term **assigned) {
    algebra *g = f->algebra;
    frame turn = *f;
    term **carried = new_terms(g, f->count);
    turn.slots = new_terms(g, f->count);
    if (!carried || !turn.slots)
        return;
    for (int i = 0; i < c->slot; i++) {
        assigned[i] = within_loop(g, assigned[i]);
        turn.slots[i] = carried[i] =
            assigned[i] ? carry(g, assigned[i]) : within_loop(g, f->slots[i]);
    }
    bind(&turn, c, row_of(f, false));
    trace(&turn, c->args[1]);
    for (int i = 0; i < c->slot; i++)
        if (assigned[i])
            f->slots[i] = after_loop(g, carried[i], turn.slots[i], assigned[i]);
}

static void trace_for(const frame *f, const code *c) {
    algebra *g = f->algebra;
    term *list = trace(f, c->args[0]);
    if (is_items(list, KIND_LIST)) {
        for (int i = 0; i < list->count; i++) {
            bind(f, c, list->args[i]);
            trace(f, c->args[1]);
        }
        return;
    }
    term **assigned = new_terms(g, f->count);
    if (!assigned)
        return;
    find_assigned(f, c->args[1], c->slot, assigned);
    if (list->kind == TERM_ROWS) {
        trace_over_rows(f, c, assigned);
        return;
    }
    list = list->kind == TERM_STUCK ? list : term_stuck(g, c->source, "may have no list");
    for (int i = 0; i < c->slot; i++)
        f->slots[i] = assigned[i] ? list : f->slots[i];
}

static term *trace_here(const frame *f, const code *c) {
    term *last = term_null(f->algebra);
    switch (c->kind) {
    case CODE_CONSTANT: return term_constant(f->algebra, c->constant);
    case CODE_LOCAL: return f->slots[c->slot];
    case CODE_OPERATION: return trace_operation(f, c);
    case CODE_FIELD: return trace_field(f, c);
    case CODE_ITEMS:
    case CODE_CALL: return trace_with_args(f, c);
    case CODE_SQL: return trace_sql(f, c);
    case CODE_IF: return trace_if(f, c);
    case CODE_BLOCK:
        for (int i = 0; i < c->count; i++)
            last = trace(f, c->args[i]);
        break;
    case CODE_BIND:
    case CODE_ASSIGN: bind(f, c, trace(f, c->args[0])); break;
    case CODE_FOR: trace_for(f, c); break;
    }
    return last;
}

/* Once the work is over its limit, every result is stuck, so an unfinished step does no harm. */
static term *trace(const frame *f, const code *c) {
    algebra *g = f->algebra;
    const def_node *outer = g->syntax;
    if (!algebra_goes_on(g, 1))
        return term_too_large(g);
    g->syntax = c->source;
    term *t = trace_here(f, c);
    g->syntax = outer;
    return algebra_goes_on(g, 0) ? t : term_too_large(g);
}

term *trace_function(algebra *g, const def_function *f, const text_ref *keys) {
    frame top = {g, keys, new_terms(g, f->slots), f->slots};
    if (!top.slots)
        return term_too_large(g);
    top.slots[0] = term_make(g, (term){.kind = TERM_ROWS});
    return trace(&top, f->body);
}
