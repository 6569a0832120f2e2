#include "functions/def/check.h"

typedef struct {
    checker *checker;
    const shape **slots;
} frame;

static const shape *check(const frame *f, const code *c);

bool checker_rules_out(const checker *s, const shape *x, unsigned kinds) {
    unsigned possible = shape_kinds(s, x);
    return s->strict && s->status == OK && possible && !(possible & kinds);
}

static void expect(checker *s, const code *c, const shape *x, datum_kind kind) {
    if (checker_rules_out(s, x, KIND_BIT(kind)))
        s->status =
            code_fail_kind(c, datum_kind_name(kind), shape_some_kind(s, x), ERR_QUERY, s->err);
}

static void *room_for(checker *s, int count, size_t size) {
    void *room = arena_zalloc(s->arena, (size_t)count * size);
    if (!room)
        s->status = ERR_MEMORY;
    s->work += count;
    return room;
}

/* ---- Operations ---- */

/* What `op` says of the column that `x` may be, when `other` is its other operand. */
static void note_use(checker *s, operation op, const shape *x, const shape *other) {
    unsigned beside = shape_kinds(s, other);
    if (operation_compares(op) || op == DO_MIN || op == DO_MAX) {
        checker_meet(s, x, other);
        if (other->column)
            checker_use(s, x, op <= DO_NOT_EQUAL ? USED_IN_EQUALITY : USED_IN_ORDER);
    } else if (operation_gives_boolean(op)) {
        checker_use(s, x, USED_AS_BOOLEAN);
    } else if (op == DO_LENGTH || (op == DO_ADD && beside == KIND_BIT(KIND_TEXT))) {
        checker_use(s, x, USED_AS_TEXT);
    } else if (op == DO_ADD ? beside || other->column : op != DO_COALESCE) {
        checker_use(s, x, USED_AS_NUMBER);
    }
}

static const shape *check_index(checker *s, const code *c, const shape *x) {
    const code *index = c->args[1];
    bool fixed = index->kind == CODE_CONSTANT && index->constant.kind == KIND_INT;
    const shape *result = shape_element(x);
    for (int i = 0; i < x->items.count; i++)
        if (!fixed || index->constant.i64 == i)
            result = shape_join(s, result, shape_item(x, i));
    if (fixed && index->constant.i64 >= x->items.count &&
        checker_rules_out(s, x, ~KIND_BIT(KIND_TUPLE))) {
        s->status = fail_at(s->err, ERR_QUERY, index->source->at, "this tuple has only %d items",
                            x->items.count);
        failure_hint(s->err, "Positions count from 0.");
    }
    return result;
}

static const shape *check_operation(const frame *f, const code *c) {
    checker *s = f->checker;
    const shape *x = check(f, c->args[0]);
    const shape *y = c->count > 1 ? check(f, c->args[1]) : x;
    if (c->op == DO_COALESCE)
        return shape_join(s, x, y);
    if (c->op == DO_EQUAL || c->op == DO_NOT_EQUAL) {
        const shape *either = shape_join(s, x, y); /* Their parts meet too. */
        if ((x->kinds || x->column) && (y->kinds || y->column))
            checker_see(s, either);
    }
    note_use(s, c->op, x, y);
    note_use(s, c->op, y, x);
    unsigned left = shape_kinds(s, x), right = shape_kinds(s, y);
    unsigned kinds = operation_result_kinds(c->op, left, right);
    if (!kinds && left && right && s->strict && s->status == OK)
        s->status =
            code_fail_operands(c, shape_some_kind(s, x), shape_some_kind(s, y), ERR_QUERY, s->err);
    if (c->op == DO_INDEX)
        return check_index(s, c, x);
    if (c->op == DO_MIN || c->op == DO_MAX)
        return shape_join(s, x, y);
    if (operation_gives_boolean(c->op))
        return shape_of_kinds(s, KIND_BIT(KIND_BOOL));
    const shape *scalar = shape_of_kinds(s, kinds & ~KIND_BIT(KIND_LIST));
    if (!(kinds & KIND_BIT(KIND_LIST)))
        return scalar;
    return shape_join(s, shape_of_list(s, shape_join(s, shape_element(x), shape_element(y))),
                      scalar);
}

/* ---- Lists, tuples and records ---- */

static const shape *check_items(const frame *f, const code *c) {
    checker *s = f->checker;
    if (c->constant.kind == KIND_LIST) {
        const shape *element = &shape_nothing;
        for (int i = 0; i < c->count; i++)
            element = shape_join(s, element, check(f, c->args[i]));
        return shape_of_list(s, element);
    }
    shape_part *parts = room_for(s, c->count, sizeof *parts);
    if (!parts)
        return &shape_nothing;
    for (int i = 0; i < c->count; i++) {
        parts[i].shape = check(f, c->args[i]);
        if (c->constant.kind == KIND_RECORD) {
            parts[i].name = c->source->names[i].name;
            parts[i].key = c->constant.names[i];
        }
    }
    return shape_of_parts(s, c->constant.kind, (shape_parts){parts, c->count});
}

static status fail_no_field(checker *s, const def_node *node, shape_parts fields) {
    nearest_name nearest = {.word = node->name};
    buffer names = {.mem = s->arena->mem};
    for (int i = 0; i < fields.count; i++) {
        nearest_name_offer(&nearest, fields.at[i].name);
        buffer_printf(&names, "%s%s", i ? ", " : "", fields.at[i].name);
    }
    s->missing_field = node->name;
    fail_at(s->err, ERR_QUERY, node->name_at, "this record has no field \"%s\"", node->name);
    if (nearest.best)
        failure_hint(s->err, "Did you mean \"%s\"?", nearest.best);
    else if (names.data)
        failure_hint(s->err, "Its fields are %s.", names.data);
    buffer_free(&names);
    return ERR_QUERY;
}

static const shape *check_field(const frame *f, const code *c) {
    checker *s = f->checker;
    const shape *record = check(f, c->args[0]);
    const shape *field = shape_field(record, &c->constant.text);
    if (checker_rules_out(s, record, KIND_BIT(KIND_RECORD))) {
        s->status = fail_at(s->err, ERR_QUERY, c->source->name_at, "%s has no field \"%s\"",
                            datum_kind_name(shape_some_kind(s, record)), c->source->name);
        failure_hint(s->err, "Only records have fields. A method needs its parentheses.");
    } else if (!field && checker_rules_out(s, record, 0)) {
        s->status = fail_no_field(s, c->source, record->fields);
    }
    if (field && field->column)
        s->columns[field->column - 1].read = true;
    return field ? field : &shape_nothing;
}

/* ---- Statements and calls ---- */

static void bind(const frame *f, const code *c, const shape *x) {
    checker *s = f->checker;
    bool fits = x == &shape_anything || (x->fewest_items <= c->width && c->width <= x->items.count);
    if (c->width > 1 && !fits && checker_rules_out(s, x, 0))
        s->status = code_fail_pattern(c, x->items.count ? KIND_TUPLE : shape_some_kind(s, x),
                                      x->items.count, ERR_QUERY, s->err);
    for (int i = 0; i < c->width; i++)
        f->slots[c->slot + i] = c->width == 1 ? x : shape_item(x, i);
}

/* Runs the body until the variables outside it stop growing, and only then looks for faults. */
static void check_for(const frame *f, const code *c) {
    checker *s = f->checker;
    const shape *list = check(f, c->args[0]);
    expect(s, c->args[0], list, KIND_LIST);
    bind(f, c, shape_element(list));
    size_t size = c->slot * sizeof *f->slots;
    void *before = room_for(s, c->slot, sizeof *f->slots);
    if (!before)
        return;
    bool strict = s->strict;
    s->strict = false;
    do {
        memcpy(before, f->slots, size);
        check(f, c->args[1]);
    } while (memcmp(before, f->slots, size) != 0 && s->status == OK);
    s->strict = strict;
    if (strict)
        check(f, c->args[1]);
}

static const shape *check_if(const frame *f, const code *c) {
    const shape *condition = check(f, c->args[0]);
    checker_use(f->checker, condition, USED_AS_BOOLEAN);
    expect(f->checker, c->args[0], condition, KIND_BOOL);
    const shape *then = check(f, c->args[1]);
    return shape_join(f->checker, then, check(f, c->args[2]));
}

static const shape *check_call(const frame *f, const code *c) {
    const shape **arguments = room_for(f->checker, c->count, sizeof *arguments);
    if (!arguments)
        return &shape_nothing;
    for (int i = 0; i < c->count; i++)
        arguments[i] = check(f, c->args[i]);
    return def_check(f->checker, c->callee, arguments);
}

/* What may be an integer or a real is tried as each. */
static const shape *check_sql(const frame *f, const code *c) {
    checker *s = f->checker;
    const sql_library *sql = c->site->library;
    datum_kind *kinds = room_for(s, 2 * c->count, sizeof *kinds);
    const shape *alike = &shape_nothing;
    bool known = true;
    for (int i = 0; kinds && i < c->count; i++) {
        const shape *x = check(f, c->args[i]);
        datum_kind wanted = sql->wants(c->source->name, i);
        if (wanted)
            checker_use(s, x, wanted == KIND_TEXT ? USED_AS_TEXT : USED_AS_NUMBER);
        else
            alike = shape_join(s, alike, x);
        if (checker_rules_out(s, x, KIND_BIT(KIND_LIST) - 1))
            s->status = code_fail_kind(c->args[i], "a plain value", shape_some_kind(s, x),
                                       ERR_QUERY, s->err);
        unsigned possible = shape_kinds(s, x) & (KIND_BIT(KIND_LIST) - 1);
        known &= possible || !x->column;
        kinds[i] = possible ? __builtin_ctz(possible) : KIND_NULL;
        kinds[c->count + i] = possible ? 31 - __builtin_clz(possible) : KIND_NULL;
    }
    unsigned results = 0;
    for (int turn = 0; turn < 2 && known && s->status == OK; turn++) {
        failure ignored;
        datum_kind result = KIND_NULL;
        status prepared =
            sql->prepare(c, kinds + turn * c->count, &result, s->strict ? s->err : &ignored);
        s->status = s->strict || prepared == ERR_MEMORY ? prepared : OK;
        results |= KIND_BIT(result);
    }
    return known ? shape_of_kinds(s, results) : alike;
}

static const shape *check(const frame *f, const code *c) {
    checker *s = f->checker;
    const shape *x = &shape_nothing;
    if (!checker_goes_on(s))
        return x;
    switch (c->kind) {
    case CODE_CONSTANT: return shape_of_kinds(s, KIND_BIT(c->constant.kind));
    case CODE_LOCAL: return f->slots[c->slot];
    case CODE_OPERATION: return check_operation(f, c);
    case CODE_ITEMS: return check_items(f, c);
    case CODE_FIELD: return check_field(f, c);
    case CODE_CALL: return check_call(f, c);
    case CODE_SQL: return check_sql(f, c);
    case CODE_IF: return check_if(f, c);
    case CODE_BLOCK:
        for (int i = 0; i < c->count; i++)
            x = check(f, c->args[i]);
        return x;
    case CODE_BIND: bind(f, c, check(f, c->args[0])); break;
    case CODE_ASSIGN:
        x = check(f, c->args[0]);
        if (s->status == OK)
            f->slots[c->slot] = shape_join(s, f->slots[c->slot], x);
        break;
    case CODE_FOR: check_for(f, c); break;
    }
    return &shape_nothing;
}

const shape *def_check(checker *s, const def_function *f, const shape *const *arguments) {
    frame inner = {s, room_for(s, f->slots, sizeof(shape *))};
    if (!inner.slots)
        return &shape_nothing;
    memcpy(inner.slots, arguments, f->def->parameter_count * sizeof *arguments);
    return check(&inner, f->body);
}
