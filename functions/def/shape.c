#include "functions/def/shape.h"

enum { MAX_SHAPE_DEPTH = 8, MAX_WORK = 4000000 };

const shape shape_nothing = {0};
const shape shape_anything = {.kinds = KIND_BIT(KIND_COUNT) - 1, .element = &shape_anything};

bool checker_goes_on(checker *s) {
    if (++s->work > MAX_WORK && s->status == OK) {
        s->status = fail(s->err, ERR_QUERY, "these defs are too intricate to check");
        failure_hint(s->err, "Nest fewer loops and calls.");
    }
    return s->status == OK;
}

static void *copy_of(checker *s, const void *bytes, size_t size) {
    void *copy = s->status == OK ? arena_copy(s->arena, bytes, size) : NULL;
    if (!copy && s->status == OK)
        s->status = ERR_MEMORY;
    return copy;
}

static const shape *new_shape(checker *s, shape made) {
    made.depth = made.element ? made.element->depth + 1 : 0;
    for (int i = 0; i < made.items.count; i++)
        made.depth = MAX(made.depth, made.items.at[i].shape->depth + 1);
    for (int i = 0; i < made.fields.count; i++)
        made.depth = MAX(made.depth, made.fields.at[i].shape->depth + 1);
    s->lost_track |= made.depth > MAX_SHAPE_DEPTH;
    if (made.depth > MAX_SHAPE_DEPTH)
        return &shape_anything;
    const shape *copy = copy_of(s, &made, sizeof made);
    return copy ? copy : &shape_nothing;
}

/* ---- Columns ---- */

const shape *checker_add_column(checker *s, checked_column column) {
    column.group = s->column_count;
    if (s->status == OK)
        s->status = APPEND(s->arena, s->columns, s->column_count, column);
    return new_shape(s, (shape){.column = s->column_count});
}

value_type checker_column_type(const checker *s, int column) {
    const checked_column *c = &s->columns[column - 1];
    if (c->declared)
        return c->natural;
    if (c->uses & USED_AS_NUMBER)
        return c->natural == TYPE_INT || type_is_timestamp(c->natural) ? c->natural : TYPE_REAL;
    if (c->uses & (USED_AS_TEXT | USED_AS_BOOLEAN))
        return c->uses & USED_AS_TEXT ? TYPE_TEXT : TYPE_BOOL;
    if (!s->settled)
        return TYPE_NULL;
    if (c->uses & USED_IN_ORDER)
        return c->natural == TYPE_NULL ? TYPE_REAL : c->natural;
    return c->uses ? c->if_only_equated : c->if_only_carried;
}

/* Puts the groups of two columns together, and gives all their members `uses`. */
static void regroup(checker *s, int a, int b, unsigned uses) {
    const checked_column x = s->columns[a - 1], y = s->columns[b - 1];
    uses |= x.uses | y.uses;
    if (s->settled || (x.group == y.group && x.uses == uses))
        return;
    s->changed = true;
    for (checked_column *c = s->columns; c < s->columns + s->column_count; c++) {
        if (c->group == x.group || c->group == y.group) {
            c->group = x.group;
            c->uses = uses;
        }
    }
}

void checker_use(checker *s, const shape *x, unsigned uses) {
    if (x->column)
        regroup(s, x->column, x->column, uses);
}

static unsigned uses_beside(unsigned kinds) {
    return (kinds & (NUMBER_KINDS | KIND_BIT(KIND_TIME)) ? USED_AS_NUMBER : 0) |
           (kinds & KIND_BIT(KIND_TEXT) ? USED_AS_TEXT : 0) |
           (kinds & KIND_BIT(KIND_BOOL) ? USED_AS_BOOLEAN : 0);
}

void checker_meet(checker *s, const shape *x, const shape *y) {
    if (x == &shape_anything || y == &shape_anything)
        return;
    checker_use(s, x, uses_beside(y->kinds));
    checker_use(s, y, uses_beside(x->kinds));
    if (x->column && y->column)
        regroup(s, x->column, y->column, 0);
}

void checker_see(checker *s, const shape *x) {
    if (x == &shape_anything || s->lost_track)
        return;
    s->lost_track = ++s->parts_seen > MAX_WORK;
    if (x->column)
        s->columns[x->column - 1].is_seen = true;
    if (x->element)
        checker_see(s, x->element);
    for (int i = 0; i < x->items.count; i++)
        checker_see(s, x->items.at[i].shape);
    for (int i = 0; i < x->fields.count; i++)
        checker_see(s, x->fields.at[i].shape);
}

unsigned shape_kinds(const checker *s, const shape *x) {
    unsigned kinds = x->kinds;
    for (int c = 0; x->column && c < s->column_count; c++)
        if (s->columns[c].group == s->columns[x->column - 1].group)
            kinds |= KIND_BIT(checker_column_type(s, c + 1));
    return kinds & ~KIND_BIT(KIND_NULL);
}

datum_kind shape_some_kind(const checker *s, const shape *x) {
    unsigned kinds = shape_kinds(s, x);
    return kinds ? (datum_kind)(31 - __builtin_clz(kinds)) : KIND_NULL;
}

value_type shape_column_type(const checker *s, const shape *x) {
    unsigned kinds = shape_kinds(s, x);
    if (kinds >= KIND_BIT(KIND_LIST) && x != &shape_anything)
        return TYPE_NULL;
    if (!kinds || kinds == NUMBER_KINDS)
        return TYPE_REAL;
    return kinds & (kinds - 1) ? TYPE_TEXT : (value_type)shape_some_kind(s, x);
}

/* ---- Making and taking apart ---- */

const shape *shape_of_kinds(checker *s, unsigned kinds) {
    return new_shape(s, (shape){.kinds = kinds & ~KIND_BIT(KIND_NULL)});
}

const shape *shape_of_list(checker *s, const shape *element) {
    return new_shape(s, (shape){KIND_BIT(KIND_LIST), .element = element});
}

const shape *shape_of_parts(checker *s, datum_kind kind, shape_parts parts) {
    if (kind == KIND_RECORD)
        return new_shape(s, (shape){KIND_BIT(kind), .fields = parts});
    return new_shape(s, (shape){KIND_BIT(kind), .items = parts, .fewest_items = parts.count});
}

const shape *shape_element(const shape *x) {
    return x->element ? x->element : &shape_nothing;
}

const shape *shape_item(const shape *x, int index) {
    if (index < x->items.count)
        return x->items.at[index].shape;
    return x == &shape_anything ? x : &shape_nothing;
}

static int find_key(shape_parts parts, const text_ref *key) {
    int at = 0;
    while (at < parts.count && !text_equal(&parts.at[at].key, key))
        at++;
    return at;
}

const shape *shape_field(const shape *x, const text_ref *key) {
    int at = find_key(x->fields, key);
    return at < x->fields.count ? x->fields.at[at].shape : x == &shape_anything ? x : NULL;
}

/* ---- Joining ---- */

static shape_parts join_parts(checker *s, shape_parts a, shape_parts b, bool by_key) {
    shape_parts joined = a;
    for (int i = 0; i < b.count && checker_goes_on(s); i++) {
        int at = by_key ? find_key(joined, &b.at[i].key) : i;
        shape_part part = at < joined.count ? joined.at[at] : b.at[i];
        part.shape = shape_join(s, part.shape, b.at[i].shape);
        if (at < joined.count && part.shape == joined.at[at].shape)
            continue;
        if (joined.at == a.at) {
            joined.at = ARENA_ARRAY(s->arena, shape_part, a.count + b.count);
            if (!joined.at) {
                s->status = ERR_MEMORY;
                return a;
            }
            for (int kept = 0; kept < a.count; kept++)
                joined.at[kept] = a.at[kept];
        }
        joined.at[at] = part;
        joined.count = MAX(joined.count, at + 1);
    }
    return joined;
}

const shape *shape_join(checker *s, const shape *a, const shape *b) {
    if (a == b || a == &shape_anything || b == &shape_nothing || !checker_goes_on(s))
        return a;
    if (b == &shape_anything)
        return b;
    checker_meet(s, a, b);
    if (a->column && b->column && a->column != b->column)
        s->columns[b->column - 1].read = true; /* From here on, the other stands for it. */
    shape joined = {a->kinds | b->kinds,
                    a->column ? a->column : b->column,
                    .element =
                        a->element ? shape_join(s, a->element, shape_element(b)) : b->element,
                    .items = join_parts(s, a->items, b->items, false),
                    .fewest_items = a->items.count ? a->fewest_items : b->fewest_items,
                    .fields = join_parts(s, a->fields, b->fields, true)};
    if (b->items.count)
        joined.fewest_items = MIN(joined.fewest_items, b->fewest_items);
    bool same = joined.kinds == a->kinds && joined.column == a->column &&
                joined.element == a->element && joined.items.at == a->items.at &&
                joined.fewest_items == a->fewest_items && joined.fields.at == a->fields.at;
    return same ? a : new_shape(s, joined);
}
