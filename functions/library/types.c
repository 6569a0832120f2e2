#include "functions/library/types.h"

const szl_type szl_scalars[] = {{SZL_VOID, &ir_void, .name = "no value"},
                                {SZL_BOOL, &ir_i64, .name = "bool"},
                                {SZL_INT, &ir_i64, .name = "int"},
                                {SZL_UINT, &ir_u64, .name = "uint"},
                                {SZL_FINGERPRINT, &ir_u64, .name = "fingerprint"},
                                {SZL_TIME, &ir_u64, .name = "time"},
                                {SZL_FLOAT, &ir_f64, .name = "float"},
                                {SZL_STRING, &ir_text, .name = "string"},
                                {SZL_BYTES, &ir_text, .name = "bytes"}};

static const ir_type int_array = {IR_ARRAY, 1, true, true, .element = &ir_i64};
static const ir_type text_array = {IR_ARRAY, 1, true, true, .element = &ir_text};
const szl_type szl_ints = {SZL_ARRAY, &int_array, .element = SZL(INT)};
const szl_type szl_strings = {SZL_ARRAY, &text_array, .element = SZL(STRING)};
const szl_type szl_bytes_array = {SZL_ARRAY, &text_array, .element = SZL(BYTES)};

const ir_type szl_any_frame = {IR_BOX, 1, true, .element = &ir_i64};
static const ir_member closure_parts[] = {{&ir_pointer, 0}, {&szl_any_frame, 1}};
const ir_type szl_closure = {IR_RECORD, 2, true, .parts = (ir_member *)closure_parts, 2};

const char *const szl_table_kind_names[] = {"collection", "sum", "maximum", "minimum", "top",
                                            "unique",     "set", "sample",  "quantile"};

/* ---- Walks over types that may hold themselves ---- */

bool szl_pairs_add(szl_pairs *seen, const szl_type *a, const szl_type *b) {
    for (int i = 0; i < seen->count; i++)
        if (seen->pairs[i][0] == a && seen->pairs[i][1] == b)
            return false;
    if ((seen->is_full |= seen->count == MAX_TYPE_PAIRS))
        return false;
    seen->pairs[seen->count][0] = a;
    seen->pairs[seen->count++][1] = b;
    return true;
}

static bool format_alike(const szl_table_form *a, const szl_table_form *b) {
    span x = a->format_at, y = b->format_at;
    if (!a->format || !b->format)
        return a->format == b->format;
    size_t length = strcspn(x.source + x.offset, ")");
    return !strncmp(x.source + x.offset, y.source + y.offset, length + 1);
}

static bool are_equal(const szl_type *a, const szl_type *b, szl_pairs *seen) {
    if (a == b || !a || !b)
        return a == b;
    if (a->kind != b->kind || a->count != b->count || a->is_open || b->is_open)
        return false;
    if (!szl_pairs_add(seen, a, b))
        return !seen->is_full;
    if (a->table && (a->table->kind != b->table->kind || !format_alike(a->table, b->table) ||
                     !are_equal(a->table->weight, b->table->weight, seen)))
        return false;
    for (int i = 0; i < a->count; i++)
        if (!are_equal(a->parts[i].type, b->parts[i].type, seen))
            return false;
    return are_equal(a->key, b->key, seen) && are_equal(a->element, b->element, seen);
}

bool szl_types_equal(const szl_type *a, const szl_type *b) {
    return a == b || are_equal(a, b, &(szl_pairs){0});
}

static bool holds_code(const szl_type *t, szl_pairs *seen) {
    if (!t || t->kind < SZL_ARRAY || t->kind > SZL_TUPLE)
        return t && t->kind > SZL_TUPLE;
    if (!szl_pairs_add(seen, t, NULL))
        return seen->is_full;
    for (int i = 0; i < t->count; i++)
        if (holds_code(t->parts[i].type, seen))
            return true;
    return holds_code(t->key, seen) || holds_code(t->element, seen);
}

bool szl_type_holds_code(const szl_type *t) {
    return holds_code(t, &(szl_pairs){0});
}

/* ---- Types in words ---- */

/* Returns whether there is room for more. */
static bool put(szl_type_words *out, const char *text) {
    size_t length = strlen(out->text), room = sizeof out->text - 1 - length;
    strncat(out->text, text, room);
    return strlen(text) < room;
}

static bool put_type(szl_type_words *out, const szl_type *t);

static bool put_parts(szl_type_words *out, const szl_type *t) {
    for (const szl_part *p = t->parts; p < t->parts + t->count; p++)
        if ((p > t->parts && !put(out, ", ")) ||
            (p->name && !(put(out, p->name) && put(out, ": "))) || !put_type(out, p->type))
            return false;
    return true;
}

static bool put_type(szl_type_words *out, const szl_type *t) {
    if (t->name)
        return put(out, t->name);
    switch (t->kind) {
    case SZL_ARRAY: return put(out, "array of ") && put_type(out, t->element);
    case SZL_MAP:
        return put(out, "map[") && put_type(out, t->key) && put(out, "] of ") &&
               put_type(out, t->element);
    case SZL_TUPLE: return put(out, "{") && put_parts(out, t) && put(out, "}");
    case SZL_FUNCTION:
        return put(out, "function(") && put_parts(out, t) && put(out, ")") &&
               (t->element->kind == SZL_VOID || (put(out, ": ") && put_type(out, t->element)));
    default:
        return put(out, "table ") && put(out, szl_table_kind_names[t->table->kind]) &&
               (!t->count || (put(out, "[") && put_parts(out, t) && put(out, "]"))) &&
               put(out, " of ") && put_type(out, t->element);
    }
}

szl_type_words szl_type_text(const szl_type *t) {
    szl_type_words out = {""};
    if (!put_type(&out, t))
        memcpy(out.text + sizeof out.text - 4, "...", 4);
    return out;
}
