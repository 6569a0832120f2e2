/* arena.h: many allocations with one lifetime: a statement's, a batch's or a step's. */
#pragma once

#include "core/memory.h"

/* This many bytes past the end of any allocation may be read, so kernels can load whole words. */
enum { ARENA_PADDING = 64 };

/* Start from {.mem = account}. */
typedef struct {
    memory *mem;
    struct arena_chunk *chunks;
    struct arena_cleanup *cleanups;
    char *next, *end;
    size_t size;  /* Of its shared chunks, which sets that of the next. */
    size_t total; /* Of all its chunks. */
} arena;

/* Aligned to 16 bytes; NULL on failure, and never for a size of 0. */
void *arena_alloc(arena *a, size_t size);
void *arena_zalloc(arena *a, size_t size);
void *arena_copy(arena *a, const void *bytes, size_t size);
char *arena_strndup(arena *a, const char *text, size_t length);
char *arena_printf(arena *a, const char *format, ...) PRINTF_LIKE(2);
#define ARENA_NEW(a, type) ((type *)arena_zalloc(a, sizeof(type)))
#define ARENA_ARRAY(a, type, count) ((type *)arena_alloc(a, sizeof(type) * (size_t)(count)))

/* Appends one element to an array that only this call has ever allocated, or that is empty. */
status arena_append(arena *a, void *items, int *count, const void *item, size_t size);
#define APPEND(a, items, count, item)                                                              \
    arena_append(a, (void *)&(items), &(count), (__typeof__(*(items))[]){item}, sizeof *(items))

/* Calls cleanup(object) when the arena is freed, or at once if this fails. */
status arena_defer(arena *a, void (*cleanup)(void *), void *object);

/* Frees everything, and leaves the arena ready for use. */
void arena_free(arena *a);
