#include "functions/def/effects.h"

static bool is_parameter(const code *c) {
    return c->kind == CODE_LOCAL && c->slot == 0;
}

static bool is_items(const code *c, datum_kind kind) {
    return c->kind == CODE_ITEMS && c->constant.kind == kind;
}

static bool reads_only_fields(const code *c, bool *read) {
    if (c->kind == CODE_FIELD && is_parameter(c->args[0])) {
        read[c->slot] = true;
        return true;
    }
    for (int i = 0; i < c->count; i++)
        if (!reads_only_fields(c->args[i], read))
            return false;
    return !is_parameter(c);
}

static bool filters(const code *c, bool *read) {
    if (c->kind == CODE_IF)
        return reads_only_fields(c->args[0], read) && filters(c->args[1], read) &&
               filters(c->args[2], read);
    if (c->kind == CODE_BLOCK) {
        for (int i = 0; i < c->count - 1; i++)
            if (!reads_only_fields(c->args[i], read))
                return false;
        return !c->count || filters(c->args[c->count - 1], read);
    }
    if (c->kind == CODE_CONSTANT)
        return c->constant.kind == KIND_NULL;
    return is_items(c, KIND_LIST) && (!c->count || (c->count == 1 && is_parameter(c->args[0])));
}

bool def_is_filter(const def_function *f, bool *read) {
    return f->def->parameter_count == 1 && filters(f->body, read);
}

/* The code that gives the value of `c`, past any `val`s and blocks. */
static const code *source_of(const code *c) {
    for (;;) {
        if (c->kind == CODE_LOCAL && c->definition)
            c = c->definition;
        else if (c->kind == CODE_BLOCK && c->count)
            c = c->args[c->count - 1];
        else
            return c;
    }
}

static bool passes_on(const code *record, const text_ref *key) {
    for (int i = 0; i < record->count; i++) {
        const code *field = source_of(record->args[i]);
        if (text_equal(&record->constant.names[i], key))
            return field->kind == CODE_FIELD && text_equal(&field->constant.text, key) &&
                   is_parameter(source_of(field->args[0]));
    }
    return false;
}

static bool maps(const def_module *m, const code *c, bool *written) {
    /* Only blocks are followed here: a `val` could lead to the same `if` by many ways. */
    if (c->kind == CODE_BLOCK)
        return c->count && maps(m, c->args[c->count - 1], written);
    if (c->kind == CODE_IF)
        return maps(m, c->args[1], written) && maps(m, c->args[2], written);
    c = source_of(c);
    if (!is_items(c, KIND_LIST) || c->count != 1)
        return false;
    const code *item = source_of(c->args[0]);
    if (!is_items(item, KIND_RECORD))
        return is_parameter(item);
    for (int field = 0; field < m->field_count; field++)
        written[field] |= !passes_on(item, &m->fields[field].key);
    return true;
}

bool def_is_map(const def_module *m, const def_function *f, bool *written) {
    return f->def->parameter_count == 1 && maps(m, f->body, written);
}
