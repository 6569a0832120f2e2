#include "io/bytes/raw_input.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

enum { PIPE_CAPACITY = 1 << 20, LARGE_READ = 32 << 10 };

static status cannot(const raw_input *o, const char *verb, failure *err) {
    return fail(err, ERR_IO, "cannot %s %s: %s", verb, o->label, strerror(errno));
}

static int open_path(const raw_input *o) {
    return open(o->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* Notification only makes following prompt. The file is also looked at regularly, so a failure
 * here, or a file system that sends no events, loses nothing. */
static void watch_file(const raw_input *o) {
    if (o->notify >= 0)
        (void)inotify_add_watch(o->notify, o->path, IN_MODIFY);
}

static void watch_folder(raw_input *o) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", o->path);
    o->notify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (o->notify >= 0)
        (void)inotify_add_watch(o->notify, dirname(path), IN_CREATE | IN_MOVED_TO);
}

static status inspect(raw_input *o, failure *err) {
    struct stat file;
    if (fstat(o->fd, &file))
        return cannot(o, "read", err);
    if (S_ISDIR(file.st_mode))
        return fail(err, ERR_IO, "cannot read %s: it is a folder", o->label);
    o->regular = S_ISREG(file.st_mode);
    o->follow &= o->regular;
    if (o->regular) {
        o->start = o->offset = MAX(lseek(o->fd, 0, SEEK_CUR), 0);
        o->size = file.st_size;
        (void)posix_fadvise(o->fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    } else if (S_ISFIFO(file.st_mode)) {
        o->is_fifo = true;
        (void)fcntl(o->fd, F_SETPIPE_SZ, PIPE_CAPACITY);
    }
    return OK;
}

status raw_open(raw_input *o, const char *path, int fd, const char *label, raw_following follow,
                failure *err) {
    *o = (raw_input){.path = path,
                     .label = label,
                     .regular = true,
                     .follow = follow,
                     .alone = follow == FOLLOW_FILE,
                     .notify = -1,
                     .fd = fd};
    if (path)
        o->fd = open_path(o);
    if (o->fd >= 0)
        TRY(inspect(o, err));
    else if (follow != FOLLOW_PATH || errno != ENOENT)
        return cannot(o, "open", err);
    if (o->follow && path && !o->alone) {
        watch_folder(o);
        watch_file(o);
    }
    return OK;
}

void raw_close(raw_input *o) {
    for (int end = 0; o->has_relay && end < 2; end++)
        close(o->relay[end]);
    if (!o->path)
        return;
    for (int i = 0; i < o->successor_count; i++)
        close(o->successors[i]);
    if (o->fd >= 0)
        close(o->fd);
    if (o->notify >= 0)
        close(o->notify);
}

int raw_poll_fd(const raw_input *o) {
    return o->regular ? o->notify : o->fd;
}

static bool is_open_as(int fd, const struct stat *named) {
    struct stat file;
    return fd >= 0 && !fstat(fd, &file) && file.st_dev == named->st_dev &&
           file.st_ino == named->st_ino;
}

/* Opens the file that now has the path, if it is a new one. */
static status look_for_successor(raw_input *o, failure *err) {
    char events[4096];
    while (o->notify >= 0 && read(o->notify, events, sizeof events) > 0)
        continue;
    struct stat named;
    int newest = o->successor_count ? o->successors[o->successor_count - 1] : o->fd;
    if (stat(o->path, &named) || !S_ISREG(named.st_mode) || is_open_as(newest, &named))
        return OK;
    if (o->successor_count == RAW_SUCCESSORS)
        return fail(err, ERR_IO, "reading has fallen %d rotations behind %s", RAW_SUCCESSORS,
                    o->label);
    int fd = open_path(o);
    if (fd < 0)
        return errno == ENOENT || errno == EACCES ? OK : cannot(o, "open", err);
    watch_file(o);
    if (o->fd < 0)
        o->fd = fd;
    else
        o->successors[o->successor_count++] = fd;
    return OK;
}

/* A writer goes on with the renamed file until it reopens the path, so an empty successor does
 * not yet end it. */
static bool writer_has_moved_on(const raw_input *o) {
    struct stat next;
    if (!o->successor_count)
        return false;
    return !o->follow || o->successor_count > 1 ||
           (!fstat(o->successors[0], &next) && next.st_size > 0);
}

static bool was_truncated(const raw_input *o) {
    struct stat file;
    char head[RAW_HEAD];
    if (!fstat(o->fd, &file) && file.st_size < o->offset)
        return true;
    ssize_t got = pread(o->fd, head, o->head_length, o->start);
    return got >= 0 && ((size_t)got < o->head_length || memcmp(head, o->head, (size_t)got) != 0);
}

static void extend_head(raw_input *o, const char *bytes, size_t size) {
    if (o->offset - o->start != (int64_t)o->head_length)
        return;
    size = MIN(size, RAW_HEAD - o->head_length);
    memcpy(o->head + o->head_length, bytes, size);
    o->head_length += size;
}

static status read_file(raw_input *o, char *to, size_t *size, flow *state, failure *err) {
    size_t wanted = *size;
    *size = 0;
    *state = FLOW_DRY;
    if (o->truncated && o->alone) {
        *state = o->follow ? FLOW_DRY : FLOW_END;
        return OK;
    }
    if (o->follow && o->path && !o->alone)
        TRY(look_for_successor(o, err));
    if (o->fd < 0)
        return OK;
    bool superseded = writer_has_moved_on(o);
    ssize_t got = pread(o->fd, to, wanted, o->offset);
    if (got < 0)
        return errno == EINTR ? OK : cannot(o, "read", err);
    /* Checked after the read, so that no byte of the new content is taken for the old. */
    o->truncated = o->follow && was_truncated(o);
    if (o->truncated || (!got && superseded)) {
        *state = o->alone ? FLOW_DRY : FLOW_FILE_END;
    } else if (got) {
        extend_head(o, to, (size_t)got);
        o->offset += got;
        *size = (size_t)got;
        *state = FLOW_MORE;
    } else if (!o->follow) {
        *state = FLOW_END;
    }
    return OK;
}

/* A pipe is locked while bytes are copied out of it, which stalls its writer. Moving its pages to
 * a pipe of our own takes no copy, so the writer can go on while we copy from that. */
static ssize_t read_through_relay(const raw_input *o, char *to, size_t wanted) {
    ssize_t moved = splice(o->fd, NULL, o->relay[1], NULL, wanted, SPLICE_F_NONBLOCK);
    if (moved <= 0)
        return moved < 0 && errno != EAGAIN ? read(o->fd, to, wanted) : moved;
    for (ssize_t done = 0, got; done < moved; done += MAX(got, 0))
        if ((got = read(o->relay[0], to + done, (size_t)(moved - done))) < 0 && errno != EINTR)
            return got;
    return moved;
}

static void open_relay(raw_input *o) {
    o->has_relay = pipe2(o->relay, O_CLOEXEC) == 0;
    if (o->has_relay)
        (void)fcntl(o->relay[1], F_SETPIPE_SZ, PIPE_CAPACITY);
}

/* Polls first, because a descriptor that others share must not be made non-blocking. */
static status read_pipe(raw_input *o, char *to, size_t *size, flow *state, failure *err) {
    size_t wanted = *size;
    *size = 0;
    *state = FLOW_DRY;
    struct pollfd ready = {.fd = o->fd, .events = POLLIN};
    if (poll(&ready, 1, 0) <= 0)
        return OK;
    ssize_t got = o->has_relay ? read_through_relay(o, to, wanted) : read(o->fd, to, wanted);
    if (got < 0)
        return errno == EINTR || errno == EAGAIN ? OK : cannot(o, "read", err);
    if (got >= LARGE_READ && o->is_fifo && !o->has_relay)
        open_relay(o);
    *size = (size_t)got;
    *state = got ? FLOW_MORE : FLOW_END;
    return OK;
}

status raw_read(raw_input *o, buffer *out, size_t wanted, flow *state, failure *err) {
    char *to = buffer_reserve(out, wanted);
    if (!to)
        return ERR_MEMORY;
    TRY(o->regular ? read_file(o, to, &wanted, state, err) : read_pipe(o, to, &wanted, state, err));
    out->length += wanted;
    return OK;
}

void raw_advance(raw_input *o) {
    if (!o->truncated) {
        if (o->fd >= 0)
            close(o->fd);
        o->fd = o->successors[0];
        o->successor_count--;
        memmove(o->successors, o->successors + 1, (size_t)o->successor_count * sizeof(int));
    }
    o->truncated = false;
    o->start = o->offset = o->size = 0;
    o->head_length = 0;
}

status raw_read_at(const raw_input *o, char *to, size_t size, int64_t offset, failure *err) {
    while (size) {
        ssize_t got = pread(o->fd, to, size, offset);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return cannot(o, "read", err);
        if (!got)
            return fail(err, ERR_IO, "%s was cut short while it was being read", o->label);
        to += got;
        offset += got;
        size -= (size_t)got;
    }
    return OK;
}

bool file_starts_with(const char *path, int fd, const char *magic, size_t size) {
    char head[64];
    struct stat file;
    if (path && (stat(path, &file) || !S_ISREG(file.st_mode))) /* Opening a FIFO has effects. */
        return false;
    int from = path ? open(path, O_RDONLY | O_CLOEXEC) : fd;
    bool does =
        from >= 0 && pread(from, head, size, 0) == (ssize_t)size && !memcmp(head, magic, size);
    if (path && from >= 0)
        close(from);
    return does;
}
