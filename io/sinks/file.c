/* file.c: the sink that writes a file, plain or gzipped, so that a failure costs nothing that was
 * there.
 *
 * A replacement is written as a temporary file beside it, and renamed over it once it is whole.
 * A gzip file ends a member at each sync, because a series of whole members is a valid file. */
#include "io/sinks/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#include "core/paths.h"
#include "io/sinks/class.h"

enum { GZIP_LEVEL = 3, GZIP_WINDOW = 15 + 16, GZIP_MEMORY = 8, GZIP_BLOCK = 64 << 10 };

typedef struct {
    const char *path;
    char target[PATH_MAX];    /* The path, with any link followed. */
    char temporary[PATH_MAX]; /* Empty when there is none. */
    bool gzip, regular;

    int fd;
    int64_t size;
    bool folder_synced;
    z_stream zip;
    bool in_member, unflushed;
    unsigned char *block; /* With gzip, GZIP_BLOCK bytes. */
} output_file;

static status fail_to_write(const char *name, failure *err) {
    return fail(err, errno == EPIPE ? ERR_STOPPED : ERR_IO, "cannot write %s: %m", name);
}

status write_fully(int fd, const void *bytes, size_t size, const char *name, failure *err) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return fail_to_write(name, err);
        done += (size_t)MAX(written, 0);
    }
    return OK;
}

/* The length of the folder's part of `path`, with its slash. */
static int folder_length(const char *path) {
    return (int)(path_base(path) - path);
}

static status open_temporary(output_file *f, const struct stat *old, failure *err) {
    if (old && access(f->target, W_OK))
        return fail_to_write(f->path, err);
    char temporary[sizeof f->temporary] = "";
    errno = EEXIST;
    for (unsigned n = 0; f->fd < 0 && errno == EEXIST; n++) {
        if (snprintf(temporary, sizeof temporary, "%.*s.cql-%d-%u.tmp", folder_length(f->target),
                     f->target, (int)getpid(), n) >= (int)sizeof temporary)
            errno = ENAMETOOLONG;
        else
            f->fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    }
    if (f->fd < 0)
        return fail_to_write(f->path, err);
    memcpy(f->temporary, temporary, sizeof temporary);
    /* Not every user may give a file away, and not every file system has modes. */
    if (old && fchown(f->fd, old->st_uid, old->st_gid))
        (void)!fchown(f->fd, (uid_t)-1, old->st_gid);
    if (old)
        (void)fchmod(f->fd, old->st_mode & 0777);
    return OK;
}

static status resume(output_file *f, const struct stat *old, int64_t keep, failure *err) {
    if (!old || old->st_size < keep)
        return with_hint(err,
                         fail(err, ERR_IO, "%s has %lld bytes, but the saved run had written %lld",
                              f->path, old ? (long long)old->st_size : 0, (long long)keep),
                         "Put the file back, or remove the state file to start again.");
    f->fd = open(f->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    f->size = keep;
    return f->fd < 0 || ftruncate(f->fd, keep) ? fail_to_write(f->path, err) : OK;
}

/* Such a name may lead to a regular file, but that file is not ours to replace. */
static bool names_a_descriptor(const char *path) {
    return !strncmp(path, "/dev/std", 8) || !strncmp(path, "/dev/fd/", 8) ||
           !strncmp(path, "/proc/", 6);
}

static status file_cut_back(destination *d, sink_position *at, failure *err) {
    output_file *f = d->state;
    struct stat found, link;
    const struct stat *old = stat(f->path, &found) ? NULL : &found;
    if (!old && errno != ENOENT)
        return fail_to_write(f->path, err);
    if (!old || !realpath(f->path, f->target))
        (void)snprintf(f->target, sizeof f->target, "%s", f->path);
    f->regular = !old || (S_ISREG(old->st_mode) && !names_a_descriptor(f->path));
    if (f->regular && at->offset)
        return resume(f, old, at->offset, err);
    at->offset = 0;
    bool dangling = !old && !lstat(f->path, &link);
    if (f->regular && !d->options.direct && !dangling)
        return open_temporary(f, old, err);
    f->fd = open(f->path, O_WRONLY | O_CLOEXEC | (f->regular ? O_CREAT | O_TRUNC : O_APPEND), 0666);
    return f->fd < 0 ? fail_to_write(f->path, err) : OK;
}

static void *zip_alloc(void *mem, unsigned count, unsigned size) {
    return mem_alloc(mem, (size_t)count * size);
}

static void zip_free(void *mem, void *block) {
    (void)mem;
    mem_free(block);
}

static status file_open(destination *d, failure *err) {
    (void)err;
    output_file *f = d->state;
    f->path = d->options.path;
    f->gzip = d->options.gzip;
    f->fd = -1;
    if (!f->gzip)
        return OK;
    f->zip = (z_stream){.zalloc = zip_alloc, .zfree = zip_free, .opaque = d->arena.mem};
    f->block = arena_alloc(&d->arena, GZIP_BLOCK);
    int code =
        deflateInit2(&f->zip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY, Z_DEFAULT_STRATEGY);
    return f->block && code == Z_OK ? OK : ERR_MEMORY;
}

static status put(output_file *f, const void *bytes, size_t size, failure *err) {
    f->size += (int64_t)size;
    return write_fully(f->fd, bytes, size, f->path, err);
}

/* Compresses what `zip` has been given. With room to write in, deflate cannot fail. */
static status pump(output_file *f, int mode, failure *err) {
    f->unflushed = mode == Z_NO_FLUSH;
    f->in_member = mode != Z_FINISH;
    do {
        f->zip.next_out = f->block;
        f->zip.avail_out = GZIP_BLOCK;
        deflate(&f->zip, mode);
        TRY(put(f, f->block, GZIP_BLOCK - f->zip.avail_out, err));
    } while (!f->zip.avail_out);
    if (mode == Z_FINISH)
        deflateReset(&f->zip);
    return OK;
}

static status file_write(destination *d, const char *bytes, size_t size, failure *err) {
    output_file *f = d->state;
    if (!f->gzip)
        return put(f, bytes, size, err);
    for (size_t done = 0; done < size; done += UINT_MAX) {
        f->zip.next_in = (const unsigned char *)bytes + done;
        f->zip.avail_in = (unsigned)MIN(size - done, UINT_MAX);
        TRY(pump(f, Z_NO_FLUSH, err));
    }
    return OK;
}

static status file_flush(destination *d, failure *err) {
    output_file *f = d->state;
    return f->unflushed && !*f->temporary ? pump(f, Z_SYNC_FLUSH, err) : OK;
}

/* An empty file is not valid gzip, so there is always a first member. */
static status end_member(output_file *f, failure *err) {
    return f->gzip && (f->in_member || !f->size) ? pump(f, Z_FINISH, err) : OK;
}

/* A new file's name is durable only once its folder is. Some folders cannot be read or synced. */
static void sync_folder(const output_file *f) {
    char folder[sizeof f->target + 1];
    (void)snprintf(folder, sizeof folder, "%.*s.", folder_length(f->target), f->target);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

static status file_sync(destination *d, sink_position *at, failure *err) {
    output_file *f = d->state;
    TRY(end_member(f, err));
    at->offset = f->size;
    if (!f->regular)
        return OK;
    if (fdatasync(f->fd))
        return fail_to_write(f->path, err);
    if (!f->folder_synced)
        sync_folder(f);
    f->folder_synced = true;
    return OK;
}

static status file_finish(destination *d, failure *err) {
    output_file *f = d->state;
    TRY(end_member(f, err));
    /* Some file systems report a failed write only on close. The original stays open to sync. */
    int copy = fcntl(f->fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0 || close(copy) || (*f->temporary && rename(f->temporary, f->target)))
        return fail_to_write(f->path, err);
    *f->temporary = '\0';
    return OK;
}

static void file_close(destination *d) {
    output_file *f = d->state;
    failure ignored;
    if (*f->temporary)
        unlink(f->temporary);
    else if (f->in_member)
        pump(f, Z_FINISH, &ignored);
    if (f->fd >= 0)
        close(f->fd);
    deflateEnd(&f->zip);
}

int file_descriptor(const void *state) {
    return ((const output_file *)state)->fd;
}

status file_replace(const sink_options *options, const buffer *text, failure *err) {
    output_file f = {0};
    destination d = {
        {.path = options->path, .gzip = options->gzip}, .arena.mem = text->mem, .state = &f};
    status outcome = file_open(&d, err);
    if (outcome == OK)
        outcome = file_cut_back(&d, &(sink_position){0}, err);
    if (outcome == OK)
        outcome = file_write(&d, text->data, text->length, err);
    if (outcome == OK)
        outcome = file_finish(&d, err);
    file_close(&d);
    arena_free(&d.arena);
    return outcome;
}

const sink_class file_sink = {
    .size = sizeof(output_file),
    .open = file_open,
    .cut_back = file_cut_back,
    .write_text = file_write,
    .flush = file_flush,
    .sync = file_sync,
    .finish = file_finish,
    .close = file_close,
};
