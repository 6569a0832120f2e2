/* persist.c: values, and the frames of a machine that has yielded, in saved state. */
#include "core/rows/rows.h"
#include "functions/machine/datum.h"
#include "functions/machine/objects.h"
#include "functions/machine/steps.h"

static void persist_at(machine *m, const ir_type *type, word *x, int depth, archive *a);

static void load_entry(machine *m, const ir_type *type, heap_object **map, int depth, archive *a) {
    word *key = arena_zalloc(&m->heap, (size_t)type->key->words * sizeof(word)), *value;
    if (!archive_check(a, key ? OK : ERR_MEMORY))
        return;
    persist_at(m, type->key, key, depth, a);
    if (a->status == OK && archive_check(a, map_place(m, type, map, key, &value)))
        persist_at(m, type->element, value, depth, a);
}

static void persist_object(machine *m, const ir_type *type, heap_object **o, int depth,
                           archive *a) {
    int64_t count = a->loading ? 0 : object_count(*o);
    archive_i64(a, &count);
    bool fits = !a->loading || !type->element->words || count <= a->end - a->next;
    if (!archive_check(a, count >= 0 && fits && depth <= MAX_VALUE_DEPTH ? OK : ERR_DATA))
        return;
    if (a->loading)
        *o = NULL;
    if (a->loading && count && !type->key)
        archive_check(a, array_new(m, type, count, o));
    for (int64_t i = 0; i < count && a->status == OK; i++) {
        if (a->loading && type->key) {
            load_entry(m, type, o, depth, a);
            continue;
        }
        if (type->key)
            persist_at(m, type->key, object_item(*o, i), depth, a);
        persist_at(m, type->element, object_item(*o, i) + (type->key ? type->key->words : 0), depth,
                   a);
    }
}

/* Saving writes nothing back, as other threads may be reading a frozen value. */
static void persist_at(machine *m, const ir_type *type, word *x, int depth, archive *a) {
    switch (type->kind) {
    case IR_VOID:
    case IR_POINTER: break;
    case IR_F64: archive_f64(a, &x->d); break;
    case IR_F32: {
        int64_t bits = a->loading ? 0 : word_of_f32(x->f).i;
        archive_i64(a, &bits);
        if (a->loading)
            x->i = bits;
        break;
    }
    case IR_TEXT:
        archive_text(a, text_at(x));
        if (a->loading)
            archive_check(a, text_keep(text_at(x), &m->heap));
        break;
    case IR_ANY: datum_persist((datum *)x, &m->heap, a); break;
    case IR_RECORD:
        for (const ir_member *p = type->parts; p < type->parts + type->part_count; p++)
            persist_at(m, p->type, x + p->offset, depth, a);
        break;
    case IR_ARRAY:
    case IR_MAP:
    case IR_BOX: persist_object(m, type, &x->o, depth + 1, a); break;
    default: archive_i64(a, &x->i);
    }
}

void value_persist(machine *m, const ir_type *type, word *x, archive *a) {
    persist_at(m, type, x, 0, a);
}

/* ---- Frames ---- */

/* A frame means something only to the very same instructions. */
static int64_t routine_fingerprint(const routine *r) {
    uint64_t hash = 0;
    for (const instruction *i = r->code; i < r->code + r->length; i++) {
        uint64_t words[] = {hash,           i->op,          (uint64_t)i->a, (uint64_t)i->b,
                            (uint64_t)i->c, (uint64_t)i->d, (uint64_t)i->e};
        hash = words_hash(words, COUNT_OF(words));
    }
    return (int64_t)hash;
}

static void persist_variables(machine *m, const call_frame *f, archive *a) {
    const routine *r = f->routine;
    for (int i = 0; i < r->variable_count; i++)
        value_persist(m, r->variables[i].type, f->self + r->variables[i].slot, a);
}

static void save_frame(machine *m, const call_frame *f, archive *a) {
    archive_i64(a, &(int64_t){f->routine->number});
    archive_i64(a, &(int64_t){routine_fingerprint(f->routine)});
    archive_i64(a, &(int64_t){f->next - f->routine->code});
    persist_variables(m, f, a);
}

static void load_frame(machine *m, archive *a) {
    int64_t number = 0, fingerprint = 0, next = 0;
    archive_i64(a, &number);
    archive_i64(a, &fingerprint);
    archive_i64(a, &next);
    routine *r = number >= 0 && number < m->unit->routine_count ? m->unit->routines[number] : NULL;
    bool fits = r && fingerprint == routine_fingerprint(r) && next > 0 && next < r->length;
    if (!archive_check(a, fits ? OK : ERR_DATA) || !r)
        return;
    word *result = m->frame ? m->frame->self + m->frame->next[-1].a : NULL;
    if (!archive_check(a, machine_enter(m, r, result)))
        return;
    m->frame->next = r->code + next;
    persist_variables(m, m->frame, a);
}

/* The oldest frame comes first. */
void machine_persist(machine *m, archive *a) {
    size_t count = (size_t)m->depth;
    archive_count(a, &count);
    if (a->loading) {
        for (size_t i = 0; i < count && a->status == OK; i++)
            load_frame(m, a);
        return;
    }
    const call_frame **frames = mem_alloc(m->heap.mem, count * sizeof *frames), *f = m->frame;
    for (size_t i = count; frames && i--; f = f->caller)
        frames[i] = f;
    for (size_t i = 0; archive_check(a, frames ? OK : ERR_MEMORY) && frames && i < count; i++)
        save_frame(m, frames[i], a);
    mem_free(frames);
}
