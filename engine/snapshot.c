#include "engine/snapshot.h"

#include <zlib.h>

static const char magic[] = "cqlstate";

enum { MAGIC_BYTES = sizeof magic - 1, VERSION_BYTES = 4, SIZE_BYTES = 8, CHECKSUM_BYTES = 4 };

static void put_number(char *at, uint64_t x, int width) {
    for (int i = 0; i < width; i++)
        at[i] = (char)(x >> (8 * i));
}

static uint64_t get_number(const char *at, int width) {
    uint64_t x = 0;
    for (int i = 0; i < width; i++)
        x |= (uint64_t)(uint8_t)at[i] << (8 * i);
    return x;
}

static void append_number(buffer *out, uint64_t x, int width) {
    char bytes[sizeof x];
    put_number(bytes, x, width);
    buffer_append(out, bytes, width);
}

static uint64_t checksum(const char *bytes, size_t size) {
    return crc32_z(0, (const Bytef *)bytes, size);
}

void snapshot_begin(buffer *out) {
    buffer_puts(out, magic);
    append_number(out, SNAPSHOT_VERSION, VERSION_BYTES);
}

size_t snapshot_begin_part(buffer *out, const char *key) {
    buffer_append(out, key, strlen(key) + 1);
    append_number(out, 0, SIZE_BYTES);
    return out->length;
}

void snapshot_end_part(buffer *out, size_t start) {
    if (!out->failed)
        put_number(out->data + start - SIZE_BYTES, out->length - start, SIZE_BYTES);
}

status snapshot_end(buffer *out, size_t first) {
    TRY(buffer_status(out));
    append_number(out, checksum(out->data + first, out->length - first), CHECKSUM_BYTES);
    return buffer_status(out);
}

status snapshot_fail_damaged(const char *what, failure *err) {
    fail(err, ERR_DATA, "%s is damaged, or is not cql's state", what);
    failure_hint(err, "Use a good copy, or remove it to start again from the beginning.");
    return ERR_DATA;
}

status snapshot_fail_newer(const char *what, int64_t version, failure *err) {
    fail(err, ERR_DATA, "%s was saved by a newer cql, in format version %lld", what,
         (long long)version);
    failure_hint(err, "This cql reads versions up to %d.", SNAPSHOT_VERSION);
    return ERR_DATA;
}

/* Moves `*next` past one part; false if the bytes before `end` hold none. */
static bool read_part(const char **next, const char *end, snapshot_part *part) {
    const char *key_end = memchr(*next, '\0', end - *next);
    if (!key_end || end - key_end <= SIZE_BYTES)
        return false;
    *part = (snapshot_part){*next, key_end + 1 + SIZE_BYTES, get_number(key_end + 1, SIZE_BYTES)};
    if (part->size > (size_t)(end - part->bytes))
        return false;
    *next = part->bytes + part->size;
    return true;
}

status snapshot_read(const char *bytes, size_t size, const char *what, arena *a, snapshot *out,
                     failure *err) {
    if (size < MAGIC_BYTES + VERSION_BYTES + CHECKSUM_BYTES ||
        memcmp(bytes, magic, MAGIC_BYTES) != 0)
        return snapshot_fail_damaged(what, err);
    const char *end = bytes + size - CHECKSUM_BYTES;
    if (get_number(end, CHECKSUM_BYTES) != checksum(bytes, end - bytes))
        return snapshot_fail_damaged(what, err);
    int64_t version = (int64_t)get_number(bytes + MAGIC_BYTES, VERSION_BYTES);
    if (version > SNAPSHOT_VERSION)
        return snapshot_fail_newer(what, version, err);
    snapshot found = {0};
    for (const char *next = bytes + MAGIC_BYTES + VERSION_BYTES; next < end;) {
        snapshot_part part;
        if (!read_part(&next, end, &part))
            return snapshot_fail_damaged(what, err);
        TRY(APPEND(a, found.parts, found.count, part));
    }
    *out = found;
    return OK;
}

const snapshot_part *snapshot_find(const snapshot *s, const char *key) {
    for (int i = 0; i < s->count; i++)
        if (strcmp(s->parts[i].key, key) == 0)
            return &s->parts[i];
    return NULL;
}
