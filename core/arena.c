#include "core/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct arena_chunk {
    _Alignas(16) struct arena_chunk *next;
} arena_chunk;

typedef struct arena_cleanup {
    struct arena_cleanup *next;
    void (*run)(void *);
    void *object;
} arena_cleanup;

enum { FIRST_CHUNK = 896, LARGEST_CHUNK = 60 << 10 };

static char *add_chunk(arena *a, size_t size) {
    arena_chunk *chunk = mem_alloc(a->mem, sizeof *chunk + size + ARENA_PADDING);
    if (!chunk)
        return NULL;
    chunk->next = a->chunks;
    a->chunks = chunk;
    a->total += size;
    return (char *)(chunk + 1);
}

void *arena_alloc(arena *a, size_t size) {
    if (size > SIZE_MAX / 2)
        return NULL;
    size = size ? (size + 15) & ~(size_t)15 : 16;
    if (!a->next || size > (size_t)(a->end - a->next)) {
        /* Shared chunks double; what would take most of one gets a chunk of its own. */
        size_t shared = MIN(MAX(a->size, FIRST_CHUNK), LARGEST_CHUNK);
        if (size > shared / 2)
            return add_chunk(a, size);
        char *room = add_chunk(a, shared);
        if (!room)
            return NULL;
        a->next = room;
        a->end = room + shared;
        a->size += shared;
    }
    a->next += size;
    return a->next - size;
}

void *arena_zalloc(arena *a, size_t size) {
    void *room = arena_alloc(a, size);
    return room ? memset(room, 0, size) : NULL;
}

void *arena_copy(arena *a, const void *bytes, size_t size) {
    void *room = arena_alloc(a, size);
    return room && size ? memcpy(room, bytes, size) : room;
}

char *arena_strndup(arena *a, const char *text, size_t length) {
    char *copy = arena_alloc(a, length + 1);
    if (!copy)
        return NULL;
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_printf(arena *a, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *text = length < 0 ? NULL : arena_alloc(a, (size_t)length + 1);
    if (!text)
        return NULL;
    va_start(args, format);
    (void)vsnprintf(text, (size_t)length + 1, format, args);
    va_end(args);
    return text;
}

/* The capacity is implied: the next power of two, and at least four. */
status arena_append(arena *a, void *items, int *count, const void *item, size_t size) {
    size_t used = (size_t)*count;
    char *array;
    memcpy(&array, items, sizeof array);
    if (!used || (used >= 4 && !(used & (used - 1)))) {
        char *grown = arena_alloc(a, MAX(2 * used, 4) * size);
        if (!grown)
            return ERR_MEMORY;
        if (used)
            memcpy(grown, array, used * size);
        array = grown;
        memcpy(items, &array, sizeof array);
    }
    memcpy(array + used * size, item, size);
    ++*count;
    return OK;
}

status arena_defer(arena *a, void (*cleanup)(void *), void *object) {
    arena_cleanup *entry = arena_alloc(a, sizeof *entry);
    if (!entry) {
        cleanup(object);
        return ERR_MEMORY;
    }
    *entry = (arena_cleanup){a->cleanups, cleanup, object};
    a->cleanups = entry;
    return OK;
}

void arena_free(arena *a) {
    /* A copy, because the arena may itself live in one of its chunks. */
    arena old = *a;
    *a = (arena){.mem = old.mem};
    for (arena_cleanup *entry = old.cleanups; entry; entry = entry->next)
        entry->run(entry->object);
    while (old.chunks) {
        arena_chunk *next = old.chunks->next;
        mem_free(old.chunks);
        old.chunks = next;
    }
}
