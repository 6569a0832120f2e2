/* buffer.h: growing bytes. A failed append is remembered, so a run of them needs one check. */
#pragma once

#include "core/memory.h"

/* Start from {.mem = account}. `data` is NULL until the first append, then NUL-terminated. */
typedef struct {
    memory *mem;
    char *data;
    size_t length, capacity;
    bool failed;
} buffer;

/* Returns room for `size` more bytes and a NUL, or NULL; the caller then adds to `length`. */
char *buffer_reserve(buffer *b, size_t size);
void buffer_append(buffer *b, const void *bytes, size_t size);
void buffer_puts(buffer *b, const char *text);
void buffer_printf(buffer *b, const char *format, ...) PRINTF_LIKE(2);
/* Appends a whole file of at most `limit` bytes. Returns 0, or an errno. */
int buffer_read_file(buffer *b, const char *path, size_t limit);
void buffer_drop_front(buffer *b, size_t size);
bool buffer_starts_with(const buffer *b, const char *prefix, size_t length);
void buffer_free(buffer *b);

static inline status buffer_status(const buffer *b) {
    return b->failed ? ERR_MEMORY : OK;
}
