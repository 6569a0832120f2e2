#include "functions/typed/typing.h"

enum { MAX_DEPTH = 6, MAX_SIZE = 256 };
enum { PARTED_KINDS = KIND_BIT(KIND_TUPLE) | KIND_BIT(KIND_RECORD) };

const typing typing_nothing = {.type = &ir_void, .payload = &ir_void};
const typing typing_null = {NULL_KIND, .type = &ir_void, .payload = &ir_void};
const typing typing_anything = {KIND_BIT(KIND_COUNT) - 1, &typing_anything, .depth = MAX_DEPTH + 1,
                                .type = &ir_any, .payload = &ir_any};

/* Nothing bounds the depth of what has unknown parts. */
static void measure(typing *t) {
    t->depth = t->kinds & PARTED_KINDS && !t->has_parts ? MAX_DEPTH + 1 : 0;
    t->size = 1;
    for (int i = -1; i < t->count; i++) {
        const typing *inner = i < 0 ? t->element : t->parts[i];
        t->depth = inner ? MAX(t->depth, MIN(inner->depth, MAX_DEPTH) + 1) : t->depth;
        t->size += inner ? inner->size : 0;
    }
}

static const ir_type *payload_of(ir_module *m, const typing *t) {
    datum_kind kind = typing_kind(t);
    if (!kind)
        return &ir_void;
    if (!typing_is(t, KIND_BIT(kind)) || (kind >= KIND_LIST && !t->has_parts))
        return &ir_any;
    if (kind < KIND_LIST || t->is_row)
        return kind == KIND_REAL ? &ir_f64 : kind == KIND_TEXT ? &ir_text : &ir_i64;
    ir_type *record = ir_record_type(m);
    for (int i = 0; i < t->count; i++)
        ir_add_part(m, record, t->parts[i]->type);
    return record;
}

static const typing *typing_new(ir_module *m, typing made) {
    measure(&made);
    if (!made.is_row && (made.depth > MAX_DEPTH || made.size > MAX_SIZE)) {
        made = (typing){made.kinds, .element = made.element ? &typing_anything : NULL};
        measure(&made);
    }
    made.type = made.payload = payload_of(m, &made);
    ir_kind kind = made.payload->kind;
    if (made.kinds & NULL_KIND && kind != IR_VOID && kind != IR_F64 && kind != IR_ANY) {
        ir_type *flagged = ir_record_type(m);
        ir_add_part(m, flagged, &ir_i64);
        ir_add_part(m, flagged, made.payload);
        made.type = flagged;
    }
    const typing *kept = ir_keep(m, &made, sizeof made);
    return kept ? kept : &typing_anything;
}

const typing *typing_of_kinds(ir_module *m, unsigned plain_kinds) {
    return typing_new(m, (typing){.kinds = plain_kinds});
}

const typing *typing_of_list(ir_module *m, const typing *element) {
    return typing_new(m, (typing){KIND_BIT(KIND_LIST), .element = typing_detached(m, element)});
}

const typing *typing_of_parts(ir_module *m, const typing *const *parts, const text_ref *names,
                              int count) {
    return typing_new(m, (typing){KIND_BIT(names ? KIND_RECORD : KIND_TUPLE), .has_parts = true,
                                  parts, names, count});
}

const typing *typing_of_row(ir_module *m, schema columns, const text_ref *names, int first_field) {
    const typing **parts = IR_ARRAY_OF(m, const typing *, columns.count);
    for (int c = 0; parts && c < columns.count; c++)
        parts[c] = typing_of_kinds(m, NULL_KIND | KIND_BIT(datum_kind_of(columns.types[c])));
    return parts ? typing_new(m, (typing){KIND_BIT(KIND_RECORD), .has_parts = true, parts, names,
                                          columns.count, .is_row = true, first_field})
                 : &typing_anything;
}

const typing *typing_with_null(ir_module *m, const typing *t, bool may_be_null) {
    if (typing_may_be(t, KIND_NULL) == may_be_null)
        return t;
    typing changed = *t;
    changed.kinds ^= NULL_KIND;
    return typing_new(m, changed);
}

static bool has_rows(const typing *t) {
    for (int i = 0; i < t->count && !t->is_row; i++)
        if (has_rows(t->parts[i]))
            return true;
    return t->is_row;
}

const typing *typing_detached(ir_module *m, const typing *t) {
    const typing **parts = has_rows(t) ? IR_ARRAY_OF(m, const typing *, t->count) : NULL;
    if (!parts)
        return t;
    for (int i = 0; i < t->count; i++)
        parts[i] = typing_detached(m, t->parts[i]);
    return typing_new(m, (typing){t->kinds, .has_parts = true, parts, t->names, t->count});
}

static bool have_one_form(const typing *a, const typing *b) {
    bool same =
        a->has_parts && b->has_parts && a->count == b->count && typing_kind(a) == typing_kind(b);
    for (int i = 0; same && a->names != b->names && i < a->count; i++)
        same = text_equal(&a->names[i], &b->names[i]);
    return same;
}

bool typings_equal(const typing *a, const typing *b) {
    if (a == b)
        return true;
    bool equal = a->kinds == b->kinds && a->is_row == b->is_row &&
                 a->first_field == b->first_field &&
                 (a->has_parts || b->has_parts ? have_one_form(a, b) : true) &&
                 typings_equal(typing_element(a), typing_element(b));
    for (int i = 0; equal && i < a->count; i++)
        equal = typings_equal(a->parts[i], b->parts[i]);
    return equal;
}

static const typing *join_values(ir_module *m, const typing *a, const typing *b) {
    typing joined = {.kinds = a->kinds | b->kinds};
    if (a->element || b->element)
        joined.element = typing_join(m, typing_element(a), typing_element(b));
    const typing **parts = have_one_form(a, b) ? IR_ARRAY_OF(m, const typing *, a->count) : NULL;
    for (int i = 0; parts && i < a->count; i++)
        parts[i] = typing_join(m, a->parts[i], b->parts[i]);
    if (parts)
        joined = (typing){joined.kinds, .has_parts = true, parts, a->names, a->count};
    return typing_new(m, joined);
}

const typing *typing_join(ir_module *m, const typing *a, const typing *b) {
    if (a == &typing_anything || !b->kinds || typings_equal(a, b))
        return a;
    bool may_be_null = (a->kinds | b->kinds) & NULL_KIND;
    bool one_row =
        a->is_row && b->is_row && a->first_field == b->first_field && a->parts == b->parts;
    const typing *joined = b->kinds == NULL_KIND || one_row ? typing_with_null(m, a, may_be_null)
                           : a->kinds <= NULL_KIND          ? typing_with_null(m, b, may_be_null)
                                                            : join_values(m, a, b);
    return typings_equal(joined, a) ? a : joined;
}

const typing *typing_part(const typing *t, int index) {
    if (t->has_parts)
        return index >= 0 && index < t->count ? t->parts[index] : &typing_null;
    return t->kinds & PARTED_KINDS ? &typing_anything : &typing_nothing;
}

int typing_find_field(const typing *t, const text_ref *key) {
    for (int i = 0; t->names && i < t->count; i++)
        if (text_equal(&t->names[i], key))
            return i;
    return -1;
}
