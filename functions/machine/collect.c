/* collect.c: a copying collector. Its cost is that of what is still in use, and the heap may then
 * double, so allocation stays amortised O(1).
 *
 * Counting references lost: text is a bare pointer and a length, so that a column's text and any
 * slice of a line are values for free. Such text has no header, and is copied for each reference,
 * but for long text that was just copied. */
#include "functions/machine/objects.h"
#include "functions/machine/steps.h"

enum { REMEMBERED_TEXTS = 256, WORTH_REMEMBERING = 64 };

struct collector {
    arena *to;
    bool freezes, failed;
    heap_object *unscanned; /* Old objects whose copies still point at old ones. */
    struct {
        const char *from, *to;
        uint32_t length;
    } texts[REMEMBERED_TEXTS];
};

static void move_text(collector *c, text_ref *t) {
    if (t->length < WORTH_REMEMBERING) {
        c->failed |= t->length > TEXT_INLINE && text_keep(t, c->to) != OK;
        return;
    }
    size_t at = (uintptr_t)t->pointer * UINT64_C(0x9E3779B97F4A7C15) >> 56;
    if (c->texts[at].from == t->pointer && c->texts[at].length >= t->length) {
        t->pointer = c->texts[at].to;
        return;
    }
    c->texts[at].from = t->pointer;
    c->failed |= text_keep(t, c->to) != OK;
    c->texts[at].to = t->pointer;
    c->texts[at].length = t->length;
}

static heap_object *move_object(collector *c, heap_object *o) {
    if (!o || o->state == OBJECT_FROZEN || c->failed)
        return o;
    if (o->state == OBJECT_MOVED)
        return o->moved;
    const ir_type *type = o->type;
    heap_object *copy = arena_alloc(c->to, object_size(type, o->capacity));
    if ((c->failed = !copy))
        return o;
    memcpy(copy, o, object_size(type, type->key ? o->capacity : (size_t)o->count));
    if (c->freezes)
        copy->state = OBJECT_FROZEN;
    o->state = OBJECT_MOVED;
    o->moved = copy;
    if (type->element->refers || (type->key && type->key->refers)) {
        o->next_moved = c->unscanned;
        c->unscanned = o;
    }
    return copy;
}

static void trace(collector *c, const ir_type *type, word *x) {
    if (type->kind == IR_TEXT)
        move_text(c, text_at(x));
    else if (type->kind >= IR_ARRAY)
        x->o = move_object(c, x->o);
    for (const ir_member *part = type->parts; part < type->parts + type->part_count; part++)
        if (part->type->refers)
            trace(c, part->type, x + part->offset);
}

void collector_trace(collector *c, const ir_type *type, word *values, size_t count) {
    for (size_t i = 0; type->refers && i < count; i++)
        trace(c, type, values + i * (size_t)type->words);
}

static void scan(collector *c, const heap_object *o) {
    const ir_type *key = o->type->key;
    for (int64_t i = 0; i < o->count; i++) {
        if (key)
            trace(c, key, object_item(o, i));
        trace(c, o->type->element, object_item(o, i) + (key ? key->words : 0));
    }
}

static void trace_roots(machine *m, collector *c) {
    for (const call_frame *f = m->frame; f; f = f->caller) {
        const frame_part *v = f->routine->variables;
        for (int i = 0; i < f->routine->variable_count; i++)
            collector_trace(c, v[i].type, f->self + v[i].slot, 1);
    }
    if (m->fields_type)
        collector_trace(c, m->fields_type, m->fields, 1);
    for (int i = 0; m->sets_statics && i < m->unit->static_count; i++)
        collector_trace(c, m->unit->statics[i].type, m->unit->statics[i].words, 1);
    if (m->trace)
        m->trace(m, c);
}

static status move_all(machine *m, arena *to, bool freezes) {
    collector c = {to, .freezes = freezes};
    trace_roots(m, &c);
    while (c.unscanned && !c.failed) {
        const heap_object *old = c.unscanned;
        c.unscanned = old->next_moved;
        scan(&c, old->moved);
    }
    return c.failed ? ERR_MEMORY : OK;
}

void machine_clear(machine *m) {
    arena_free(&m->heap);
    memset(m->rooms, 0, sizeof m->rooms);
    m->heap_limit = SMALLEST_HEAP_LIMIT;
}

status machine_tidy(machine *m) {
    if (!machine_is_untidy(m))
        return OK;
    arena to = {.mem = m->heap.mem, .size = SMALLEST_HEAP_LIMIT};
    if (move_all(m, &to, false) != OK) {
        arena_free(&to);
        return ERR_MEMORY;
    }
    machine_clear(m);
    m->heap = to;
    m->heap_limit += 2 * to.total + m->stack_bytes;
    return OK;
}

status machine_freeze(machine *m, arena *a) {
    TRY(move_all(m, a, true));
    machine_clear(m);
    return OK;
}
