#include "functions/library/packed.h"

#include <stdlib.h>

/* ---- Packing ---- */

typedef struct {
    machine *m;
    buffer *out;
} packer;

static status pack(const packer *p, const szl_type *t, const word *x, int depth);

static void pack_text(buffer *out, const text_ref *text) {
    const char *p = text_data(text), *end = p + text->length;
    for (const char *nul; (nul = memchr(p, 0, (size_t)(end - p))); p = nul + 1) {
        buffer_append(out, p, (size_t)(nul + 1 - p));
        buffer_append(out, "\xFF", 1);
    }
    buffer_append(out, p, (size_t)(end - p));
    buffer_append(out, "\0", 2);
}

static int compare_texts(const void *a, const void *b) {
    return text_compare(a, b);
}

/* No packed key is the start of another, so whole entries sort as their keys do. */
static status pack_map(const packer *p, const szl_type *t, const heap_object *map, int depth) {
    size_t count = (size_t)object_count(map), start = p->out->length;
    text_ref *entries = ARENA_ARRAY(&p->m->heap, text_ref, count);
    if (!entries)
        return ERR_MEMORY;
    for (size_t i = 0; i < count; i++, p->out->length = start) {
        const word *item = object_item(map, (int64_t)i);
        buffer_append(p->out, "\1", 1);
        TRY(pack(p, t->key, item, depth));
        TRY(pack(p, t->element, item + t->key->ir->words, depth));
        TRY(buffer_status(p->out));
        TRY(text_copy(p->m, p->out->data + start, p->out->length - start, &entries[i]));
    }
    qsort(entries, count, sizeof *entries, compare_texts);
    for (size_t i = 0; i < count; i++)
        buffer_append(p->out, text_data(&entries[i]), entries[i].length);
    return OK;
}

static status pack(const packer *p, const szl_type *t, const word *x, int depth) {
    TRY(szl_check_size(p->m, p->out, depth++));
    if (szl_is_text(t))
        pack_text(p->out, text_at(x));
    else if (szl_is_scalar(t))
        buffer_append(p->out, &(uint64_t){__builtin_bswap64(packed_bits(t->kind, *x))},
                      PACKED_NUMBER);
    else if (t->kind == SZL_MAP)
        TRY(pack_map(p, t, x->o, depth));
    for (int i = 0; i < t->count; i++)
        TRY(pack(p, t->parts[i].type, szl_field(t, x, i), depth));
    for (int64_t i = 0; t->kind == SZL_ARRAY && i < object_count(x->o); i++) {
        buffer_append(p->out, "\1", 1);
        TRY(pack(p, t->element, object_item(x->o, i), depth));
    }
    if (t->element)
        buffer_append(p->out, "", 1);
    return OK;
}

status szl_pack(machine *m, buffer *out, const szl_type *t, const word *x) {
    TRY(pack(&(packer){m, out}, t, x, 0));
    return szl_check_size(m, out, 0);
}

/* ---- Reading and printing ---- */

word packed_take_number(packed_reader *r, szl_kind kind) {
    if (r->end - r->next < PACKED_NUMBER)
        return (word){0};
    r->next += PACKED_NUMBER;
    return unpack_number(kind, r->next - PACKED_NUMBER);
}

bool packed_take_more(packed_reader *r) {
    return r->next < r->end && *r->next++;
}

static void put(buffer *out, const char *text) {
    if (out)
        buffer_puts(out, text);
}

static void take_text(packed_reader *r, buffer *out) {
    for (const char *nul;
         (nul = memchr(r->next, 0, (size_t)(r->end - r->next))) && nul + 1 < r->end;) {
        if (out)
            buffer_append(out, r->next, (size_t)(nul - r->next) + (nul[1] != 0));
        r->next = nul + 2;
        if (!nul[1])
            return;
    }
}

void packed_print_number(buffer *out, szl_kind kind, word x) {
    bool is_negative = kind == SZL_INT && x.i < 0;
    if (kind == SZL_FLOAT)
        szl_put_float(out, x.d);
    else if (kind == SZL_BOOL)
        buffer_puts(out, x.i ? "true" : "false");
    else
        szl_put_whole(out, is_negative ? 0 - x.u : x.u, is_negative, 10);
}

static void take(packed_reader *r, const szl_type *t, bool is_inner, buffer *out, int depth) {
    if (szl_is_text(t)) {
        take_text(r, out);
    } else if (szl_is_scalar(t)) {
        word x = packed_take_number(r, t->kind);
        if (out)
            packed_print_number(out, t->kind, x);
    } else if (depth <= MAX_VALUE_DEPTH) {
        is_inner |= t->kind != SZL_TUPLE;
        put(out, is_inner ? "{ " : "");
        for (int i = 0; t->element ? packed_take_more(r) : i < t->count; i++) {
            put(out, i ? ", " : "");
            if (t->key) {
                take(r, t->key, true, out, depth + 1);
                put(out, ": ");
            }
            take(r, t->element ? t->element : t->parts[i].type, is_inner, out, depth + 1);
        }
        put(out, is_inner ? " }" : "");
    }
}

void packed_take(packed_reader *r, const szl_type *t, bool is_inner, buffer *out) {
    take(r, t, is_inner, out, 0);
}

void packed_print(buffer *out, const szl_type *t, const text_ref *packed) {
    packed_reader r = packed_reader_of(packed);
    if (szl_is_text(t))
        buffer_append(out, r.next, packed->length);
    else
        packed_take(&r, t, false, out);
}

void packed_print_head(buffer *out, const szl_table *table, const text_ref *index) {
    buffer_puts(out, table->name);
    buffer_append(out, "[", 1);
    packed_print(out, table->type->key, index);
    buffer_append(out, "] = ", 4);
}
