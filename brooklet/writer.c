#include "brooklet/writer.h"

static void free_text(void *text) {
    arena_free(text);
}

static status fill(batch *b, writer *w) {
    b->rows = w->count;
    b->time = arena_copy(&b->arena, w->time, w->count * sizeof *w->time);
    if (w->step->is_copy)
        b->ordinal = arena_copy(&b->arena, w->ordinals, w->count * sizeof *w->ordinals);
    if (!b->time || (w->step->is_copy && !b->ordinal))
        return ERR_MEMORY;
    if (memchr(w->weight, -1, w->count)) {
        b->weight = arena_copy(&b->arena, w->weight, w->count);
        if (!b->weight)
            return ERR_MEMORY;
    }
    if (w->text->chunks) {
        arena *text = arena_copy(&b->arena, w->text, sizeof *text);
        if (!text)
            return ERR_MEMORY;
        *w->text = (arena){.mem = text->mem};
        TRY(arena_defer(&b->arena, free_text, text));
    }
    return rows_unpack(w->layout, w->rows, (size_t)w->layout->words, w->count, &b->arena,
                       b->columns);
}

status writer_flush(writer *w) {
    if (!w->count)
        return OK;
    batch *b = batch_new(w->step->batch_mem, w->layout->count);
    if (b && fill(b, w) != OK) {
        batch_release(b);
        b = NULL;
    }
    w->count = 0;
    return step_emit(w->step, 0, b);
}

status writer_make_room(writer *w) {
    if (w->capacity)
        return writer_flush(w);
    arena *scratch = w->step->scratch;
    size_t words = (size_t)w->layout->words;
    /* Very wide rows go in smaller batches. */
    size_t capacity = MIN(w->step->batch_rows, 16 + (1U << 17) / (words + 1));
    w->rows = ARENA_ARRAY(scratch, uint64_t, capacity * words);
    w->time = ARENA_ARRAY(scratch, int64_t, capacity);
    w->ordinals = ARENA_ARRAY(scratch, int64_t, capacity);
    w->weight = ARENA_ARRAY(scratch, int8_t, capacity);
    w->text = ARENA_NEW(scratch, arena);
    if (!w->rows || !w->time || !w->ordinals || !w->weight || !w->text)
        return ERR_MEMORY;
    w->text->mem = w->step->batch_mem;
    w->capacity = (uint32_t)capacity;
    return arena_defer(scratch, free_text, w->text);
}
