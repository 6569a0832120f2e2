#include "io/bytes/identity.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "io/bytes/decoder.h"

static int64_t nanos_of(struct statx_timestamp t) {
    return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

bool file_look(const char *path, int fd, file_facts *out) {
    struct statx file;
    if (statx(path ? AT_FDCWD : fd, path ? path : "", AT_EMPTY_PATH * !path,
              STATX_BASIC_STATS | STATX_BTIME, &file) ||
        !S_ISREG(file.stx_mode))
        return false;
    *out =
        (file_facts){(int64_t)file.stx_dev_major << 32 | file.stx_dev_minor, (int64_t)file.stx_ino,
                     file.stx_mask & STATX_BTIME ? nanos_of(file.stx_btime) : 0,
                     nanos_of(file.stx_mtime), (int64_t)file.stx_size};
    return true;
}

bool name_is_packed(const char *name, size_t *length) {
    static const char *const endings[] = {".gz", ".zst", ".xz", ".bz2", ".zip"};
    const char *dot = strrchr(name, '.');
    bool is_packed = false;
    for (size_t i = 0; dot && i < COUNT_OF(endings); i++)
        is_packed |= !strcmp(dot, endings[i]);
    *length = is_packed ? (size_t)(dot - name) : strlen(name);
    return is_packed;
}

static int64_t checksum(const char *bytes, size_t size) {
    return (int64_t)crc32(0, (const Bytef *)bytes, (uInt)size);
}

file_identity identity_of_head(file_facts facts, int64_t start, const char *head, size_t length) {
    return (file_identity){facts, start, (int64_t)length, checksum(head, length),
                           .is_weak = !length || memchr(head, '\n', length) == head + length - 1};
}

static ssize_t read_head(const char *path, int fd, int64_t start, char *head) {
    int from = path ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : fd;
    ssize_t got = from < 0 ? -1 : pread(from, head, RAW_HEAD, start);
    if (path && from >= 0)
        close(from);
    return got;
}

bool identity_read(const char *path, file_identity *out) {
    char head[RAW_HEAD];
    file_facts facts;
    ssize_t got = file_look(path, -1, &facts) ? read_head(path, -1, 0, head) : -1;
    if (got >= 0)
        *out = identity_of_head(facts, 0, head, (size_t)got);
    return got >= 0;
}

void identity_persist(file_identity *id, archive *a) {
    int64_t *numbers[] = {&id->facts.inode, &id->start, &id->facts.size, &id->head_length,
                          &id->checksum};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        archive_i64(a, numbers[i]);
    archive_check(a, id->head_length >= 0 && id->head_length <= RAW_HEAD ? OK : ERR_DATA);
    id->is_weak |= !id->head_length;
    if (a->loading && !a->version)
        return;
    archive_i64(a, &id->facts.born);
    archive_i64(a, &id->facts.modified);
    archive_bool(a, &id->is_weak);
}

static bool starts_alike(const file_identity *id, const char *head, ssize_t length) {
    return length >= id->head_length && checksum(head, (size_t)id->head_length) == id->checksum;
}

static file_match content_match(const file_identity *id, int64_t size) {
    return id->is_weak && size == id->head_length ? MATCH_WHOLE : MATCH_CONTENT;
}

/* A file that is damaged, or still being written, is judged by what can be read of it. */
static status compare_unpacked(const file_identity *id, const char *path, memory *mem,
                               file_match *out) {
    buffer head = {.mem = mem};
    decoder in = {.packed.mem = mem, .wide.mem = mem};
    failure ignored;
    status outcome = raw_open(&in.raw, path, -1, path, false, &ignored);
    for (flow state = FLOW_MORE; outcome == OK && state == FLOW_MORE && head.length < RAW_HEAD;)
        outcome = decoder_unpack(&in, &head, RAW_HEAD, &state, &ignored);
    if (starts_alike(id, head.length ? head.data : "", (ssize_t)head.length))
        *out = content_match(id, (int64_t)head.length);
    decoder_close(&in);
    buffer_free(&head);
    return outcome == ERR_MEMORY ? outcome : OK;
}

status identity_compare(const file_identity *id, const char *path, int fd, memory *mem,
                        file_match *out) {
    char head[RAW_HEAD];
    file_facts now;
    *out = MATCH_NONE;
    if (!file_look(path, fd, &now))
        return OK;
    if (now.size < id->facts.size || !starts_alike(id, head, read_head(path, fd, id->start, head)))
        return path && name_is_packed(path, &(size_t){0}) ? compare_unpacked(id, path, mem, out)
                                                          : OK;
    bool is_reborn = now.born && id->facts.born && now.born != id->facts.born;
    *out = now.inode == id->facts.inode && !is_reborn ? MATCH_INODE : content_match(id, now.size);
    return OK;
}
