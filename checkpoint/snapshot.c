#include "checkpoint/snapshot.h"

#include <zlib.h>

static const char magic[] = "cqlstate";

enum {
    MAGIC_BYTES = sizeof magic - 1,
    FORMAT_BYTES = 4,
    VERSION_BYTES = 2,
    GROUP_BYTES = 2,
    SIZE_BYTES = 8,
    CHECKSUM_BYTES = 4
};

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
    append_number(out, SNAPSHOT_FORMAT, FORMAT_BYTES);
}

size_t snapshot_begin_part(buffer *out, snapshot_part label) {
    const char *class = label.class ? label.class : "";
    buffer_append(out, label.key, strlen(label.key) + 1);
    buffer_append(out, class, strlen(class) + 1);
    append_number(out, (uint64_t)label.version, VERSION_BYTES);
    append_number(out, (uint64_t)label.group, GROUP_BYTES);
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

status snapshot_fail_damaged(const char *name, failure *err) {
    return with_hint(err, fail(err, ERR_DATA, "%s is damaged, or is not cql's state", name),
                     "Use a good copy, or remove it to start again from the beginning.");
}

status snapshot_fail_newer(const char *name, int64_t format, failure *err) {
    return with_hint(err,
                     fail(err, ERR_DATA, "%s was saved by a newer cql, in format version %lld",
                          name, (long long)format),
                     "This cql reads versions up to %d.", SNAPSHOT_FORMAT);
}

status snapshot_fail_different(const snapshot *s, const char *what, failure *err) {
    return with_hint(err,
                     fail(err, ERR_DATA, "%s was saved by a run with different %s", s->name, what),
                     "Run the same statements with the same inputs and options, or "
                     "remove the state to start again from the beginning.");
}

/* The bytes that are still to be read. Once they run out, `next` is NULL. */
typedef struct {
    const char *next, *end;
} cursor;

static const char *take(cursor *c, uint64_t size) {
    const char *taken = c->next;
    c->next = taken && size <= (uint64_t)(c->end - taken) ? taken + size : NULL;
    return c->next ? taken : NULL;
}

static const char *take_string(cursor *c) {
    return take(c, c->next ? strnlen(c->next, c->end - c->next) + 1 : 0);
}

static uint64_t take_number(cursor *c, int width) {
    const char *at = take(c, width);
    return at ? get_number(at, width) : 0;
}

static snapshot_part take_part(cursor *c, int format) {
    snapshot_part part = {.key = take_string(c), .class = ""};
    if (format > 1) {
        part.class = take_string(c);
        part.version = (int)take_number(c, VERSION_BYTES);
        part.group = (int)take_number(c, GROUP_BYTES);
    }
    part.size = take_number(c, SIZE_BYTES);
    part.bytes = take(c, part.size);
    return part;
}

status snapshot_read(const char *bytes, size_t size, const char *name, arena *a, snapshot *out,
                     failure *err) {
    if (size < MAGIC_BYTES + FORMAT_BYTES + CHECKSUM_BYTES ||
        memcmp(bytes, magic, MAGIC_BYTES) != 0)
        return snapshot_fail_damaged(name, err);
    cursor c = {bytes + MAGIC_BYTES, bytes + size - CHECKSUM_BYTES};
    if (get_number(c.end, CHECKSUM_BYTES) != checksum(bytes, c.end - bytes))
        return snapshot_fail_damaged(name, err);
    int64_t format = (int64_t)take_number(&c, FORMAT_BYTES);
    if (format > SNAPSHOT_FORMAT)
        return snapshot_fail_newer(name, format, err);
    snapshot found = {.name = name, .version = (int)format};
    while (c.next < c.end) {
        snapshot_part part = take_part(&c, found.version);
        if (!c.next)
            return snapshot_fail_damaged(name, err);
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

status snapshot_open_part(const snapshot *s, const snapshot_part *part, int newest, archive *a,
                          failure *err) {
    *a = archive_for_loading(part->bytes, part->size);
    a->version = part->version;
    return part->version > newest ? fail(err, ERR_DATA, "%s was saved by a newer cql", s->name)
                                  : OK;
}

status snapshot_close_part(const snapshot *s, const archive *a, failure *err) {
    bool damaged = a->status == ERR_DATA || (a->status == OK && a->next != a->end);
    return damaged ? snapshot_fail_damaged(s->name, err) : a->status;
}
