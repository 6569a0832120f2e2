#include "checkpoint/fallback.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "core/paths.h"

enum { HEAD_BYTES = 1024 };

/* The file as it is now, with a checksum of at most `head_length` bytes. Its size is -1 if it
 * cannot be read. */
static file_mark look_at(const char *path, int64_t head_length) {
    file_mark now = {path, .size = -1};
    int fd = path_is_stdin(path) ? STDIN_FILENO : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    unsigned char head[HEAD_BYTES];
    struct stat info;
    ssize_t got = pread(fd, head, MIN((size_t)head_length, sizeof head), 0);
    if (got >= 0 && fstat(fd, &info) == 0)
        now = (file_mark){path, info.st_size, got, (int64_t)crc32(0, head, (uInt)got), false};
    if (fd >= 0 && !path_is_stdin(path))
        close(fd);
    return now;
}

status fallback_mark(fallback *f, const char *path, int64_t size, bool ended, arena *a) {
    int index = 0;
    while (index < f->file_count && strcmp(f->files[index].path, path) != 0)
        index++;
    if (index == f->file_count)
        TRY(APPEND(a, f->files, f->file_count, look_at(path, HEAD_BYTES)));
    file_mark *mark = &f->files[index];
    if (!mark->ended) {
        mark->size = size;
        mark->ended = ended;
    }
    return OK;
}

static void persist_mark(file_mark *mark, archive *a, arena *lasting) {
    text_ref path = text_borrow(mark->path, a->loading ? 0 : strlen(mark->path));
    archive_text(a, &path);
    if (a->loading && !(mark->path = arena_strndup(lasting, text_data(&path), path.length)))
        archive_check(a, ERR_MEMORY);
    archive_i64(a, &mark->size);
    archive_i64(a, &mark->head_length);
    archive_i64(a, &mark->head_checksum);
    archive_bool(a, &mark->ended);
}

void fallback_persist(fallback *f, archive *a, arena *lasting) {
    size_t count = (size_t)f->file_count;
    archive_count(a, &count);
    if (a->loading) {
        f->files = ARENA_ARRAY(lasting, file_mark, count);
        f->file_count = archive_check(a, f->files ? OK : ERR_MEMORY) ? (int)count : 0;
    }
    for (int i = 0; i < f->file_count; i++)
        persist_mark(&f->files[i], a, lasting);
    archive_buffer(a, &f->snapshot);
}

/* Such an input finds out for itself what has changed, and is always taken to have grown. */
static bool is_unmarked(const char *path) {
    return path_names_many(path) || path_is_topic(path);
}

bool fallback_is_usable(const fallback *f) {
    for (int i = 0; i < f->file_count; i++) {
        const file_mark *mark = &f->files[i];
        file_mark now = look_at(mark->path, mark->head_length);
        if ((now.size < mark->size || now.head_checksum != mark->head_checksum) &&
            !is_unmarked(mark->path))
            return false;
    }
    return true;
}

bool fallback_has_grown(const fallback *f) {
    for (int i = 0; i < f->file_count; i++)
        if (f->files[i].ended &&
            (is_unmarked(f->files[i].path) || look_at(f->files[i].path, 0).size > f->files[i].size))
            return true;
    return false;
}
