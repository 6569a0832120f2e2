#include "core/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

char *buffer_reserve(buffer *b, size_t size) {
    if (b->failed)
        return NULL;
    if (size >= b->capacity - b->length) {
        size_t capacity = MAX(MAX(b->length + size + 1, mem_next_capacity(b->capacity, 1)), 64);
        char *grown = size > SIZE_MAX / 4 ? NULL : mem_resize(b->mem, b->data, capacity);
        if (!grown) {
            b->failed = true;
            return NULL;
        }
        b->data = grown;
        b->capacity = capacity;
    }
    return b->data + b->length;
}

void buffer_append(buffer *b, const void *bytes, size_t size) {
    char *room = buffer_reserve(b, size);
    if (!room)
        return;
    if (size)
        memcpy(room, bytes, size);
    room[size] = '\0';
    b->length += size;
}

void buffer_puts(buffer *b, const char *text) {
    buffer_append(b, text, strlen(text));
}

void buffer_printf(buffer *b, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *room = length < 0 ? NULL : buffer_reserve(b, (size_t)length);
    if (!room) {
        b->failed = true;
        return;
    }
    va_start(args, format);
    (void)vsnprintf(room, (size_t)length + 1, format, args);
    va_end(args);
    b->length += (size_t)length;
}

static int read_all(buffer *b, int fd, size_t limit) {
    enum { BLOCK = 64 << 10 };
    for (size_t start = b->length; b->length - start <= limit;) {
        char *room = buffer_reserve(b, BLOCK);
        if (!room)
            return ENOMEM;
        ssize_t got = read(fd, room, BLOCK);
        room[MAX(got, 0)] = '\0';
        if (got <= 0)
            return got ? errno : 0;
        b->length += (size_t)got;
    }
    return EFBIG;
}

int buffer_read_file(buffer *b, const char *path, size_t limit) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int error = read_all(b, fd, limit);
    close(fd);
    return error;
}

void buffer_drop_front(buffer *b, size_t size) {
    b->length -= size;
    if (b->length)
        memmove(b->data, b->data + size, b->length);
}

bool buffer_starts_with(const buffer *b, const char *prefix, size_t length) {
    return b->length >= length && !memcmp(b->data, prefix, length);
}

void buffer_free(buffer *b) {
    mem_free(b->data);
    *b = (buffer){.mem = b->mem};
}
