/* raw_resume.c: finding a file again after a restart.
 *
 * A file is known by a checksum of its first bytes, and among equals by its inode. So it is found
 * under a new name, and also as the copy that a copy-and-truncate rotation leaves. */
#include "io/bytes/raw_input.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

typedef struct {
    int64_t inode, start, offset, head_length, checksum;
} identity;

typedef enum { MATCH_NONE, MATCH_CONTENT, MATCH_INODE } match;

typedef struct {
    int fd;
    match quality;
    char name[NAME_MAX + 1];
} candidate;

static int64_t checksum(const char *bytes, size_t size) {
    return (int64_t)crc32(0, (const Bytef *)bytes, (uInt)size);
}

static match compare(int fd, const identity *id) {
    struct stat file;
    char head[RAW_HEAD];
    if (fd < 0 || fstat(fd, &file) || !S_ISREG(file.st_mode) || file.st_size < id->offset ||
        pread(fd, head, (size_t)id->head_length, id->start) != id->head_length ||
        checksum(head, (size_t)id->head_length) != id->checksum)
        return MATCH_NONE;
    if ((int64_t)file.st_ino == id->inode)
        return MATCH_INODE;
    return id->head_length ? MATCH_CONTENT : MATCH_NONE;
}

/* -1 unless `name` is a regular file: opening a FIFO or a device would have effects. */
static int open_entry(DIR *folder, const char *name) {
    struct stat file;
    if (fstatat(dirfd(folder), name, &file, 0) || !S_ISREG(file.st_mode))
        return -1;
    return openat(dirfd(folder), name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* A copy counts only if its name starts as the path's does: an output may have the same bytes. */
static candidate find_renamed(DIR *folder, const char *name, const identity *id) {
    candidate best = {.fd = -1};
    for (struct dirent *entry; best.quality != MATCH_INODE && (entry = readdir(folder));) {
        int fd = open_entry(folder, entry->d_name);
        match quality = compare(fd, id);
        if (quality == MATCH_CONTENT && strncmp(entry->d_name, name, strcspn(name, ".")) != 0)
            quality = MATCH_NONE;
        int loser = fd;
        if (quality > best.quality) {
            loser = best.fd;
            best = (candidate){.fd = fd, .quality = quality};
            snprintf(best.name, sizeof best.name, "%s", entry->d_name);
        }
        if (loser >= 0)
            close(loser);
    }
    return best;
}

/* Whether two names differ only in their numbers, as log.1 and log.12 do. */
static bool same_series(const char *a, const char *b) {
    while (*a && *b) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            a += strspn(a, "0123456789");
            b += strspn(b, "0123456789");
        } else if (*a++ != *b++) {
            return false;
        }
    }
    return *a == *b;
}

static int64_t modified(int fd) {
    struct stat file;
    return fstat(fd, &file) ? 0 : file.st_mtim.tv_sec * INT64_C(1000000000) + file.st_mtim.tv_nsec;
}

/* Queues, oldest first, the files that were rotated out after `renamed` was. */
static status queue_later_rotations(raw_input *o, DIR *folder, const char *name,
                                    const candidate *renamed, failure *err) {
    rewinddir(folder);
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (!same_series(entry->d_name, renamed->name) || !strcmp(entry->d_name, name))
            continue;
        int fd = open_entry(folder, entry->d_name);
        if (fd < 0)
            continue;
        if (modified(fd) <= modified(renamed->fd)) {
            close(fd);
            continue;
        }
        int at = o->successor_count++;
        for (; at && modified(o->successors[at - 1]) > modified(fd); at--)
            o->successors[at] = o->successors[at - 1];
        o->successors[at] = fd;
        if (o->successor_count == RAW_SUCCESSORS)
            return fail(err, ERR_IO, "%s was rotated %d times or more since the last checkpoint",
                        o->label, RAW_SUCCESSORS);
    }
    return OK;
}

static status turn_to_renamed(raw_input *o, const identity *id, match current, bool *found,
                              failure *err) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", o->path);
    const char *slash = strrchr(o->path, '/');
    const char *name = slash ? slash + 1 : o->path;
    DIR *folder = opendir(dirname(path));
    if (!folder)
        return OK;
    candidate renamed = find_renamed(folder, name, id);
    status outcome = OK;
    if (renamed.quality > current) {
        outcome = queue_later_rotations(o, folder, name, &renamed, err);
        if (o->fd >= 0 && outcome == OK)
            o->successors[o->successor_count++] = o->fd;
        else if (o->fd >= 0)
            close(o->fd);
        o->fd = renamed.fd;
        o->size = lseek(o->fd, 0, SEEK_END);
        *found = true;
    } else if (renamed.fd >= 0) {
        close(renamed.fd);
    }
    closedir(folder);
    return outcome;
}

status raw_persist(raw_input *o, archive *a, bool *found, failure *err) {
    struct stat file = {0};
    if (o->fd >= 0 && fstat(o->fd, &file))
        return fail(err, ERR_IO, "cannot read %s: %s", o->label, strerror(errno));
    identity id = {(int64_t)file.st_ino, o->start, o->offset, (int64_t)o->head_length,
                   checksum(o->head, o->head_length)};
    archive_i64(a, &id.inode);
    archive_i64(a, &id.start);
    archive_i64(a, &id.offset);
    archive_i64(a, &id.head_length);
    archive_i64(a, &id.checksum);
    *found = true;
    if (!a->loading)
        return OK;
    if (!archive_check(a, id.head_length >= 0 && id.head_length <= RAW_HEAD ? OK : ERR_DATA))
        return OK;
    match current = compare(o->fd, &id);
    *found = current != MATCH_NONE;
    if (current != MATCH_INODE && o->path)
        TRY(turn_to_renamed(o, &id, current, found, err));
    if (!*found) {
        *found = !id.offset; /* Nothing had been read, so nothing is lost. */
        return OK;
    }
    o->start = o->offset = id.start;
    o->head_length = (size_t)id.head_length;
    return raw_read_at(o, o->head, o->head_length, o->start, err);
}
