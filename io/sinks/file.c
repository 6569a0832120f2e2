/* file.c: writing a file so that a failure costs nothing that was there.
 *
 * A replacement is written as a temporary beside the file, and renamed over it once it is whole.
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

enum { GZIP_LEVEL = 3, GZIP_WINDOW = 15 + 16, GZIP_MEMORY = 8, GZIP_BLOCK = 64 << 10 };

struct output_file {
    const char *path;
    char target[PATH_MAX];    /* The path, with any link followed. */
    char temporary[PATH_MAX]; /* Empty when there is none. */
    bool gzip, regular;

    int fd;
    int64_t size;
    bool folder_synced;
    z_stream zip;
    bool in_member, unflushed;
    unsigned char block[]; /* With gzip, GZIP_BLOCK bytes. */
};

bool write_fully(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

static status fail_to_write(const output_file *f, failure *err) {
    return fail(err, errno == EPIPE ? ERR_STOPPED : ERR_IO, "cannot write %s: %m", f->path);
}

/* The length of the folder's part of `path`, with its slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

static bool open_temporary(output_file *f, const struct stat *old) {
    if (old && access(f->target, W_OK))
        return false;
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
        return false;
    memcpy(f->temporary, temporary, sizeof temporary);
    /* Not every user may give a file away, and not every file system has modes. */
    if (old && fchown(f->fd, old->st_uid, old->st_gid))
        (void)!fchown(f->fd, (uid_t)-1, old->st_gid);
    if (old)
        (void)fchmod(f->fd, old->st_mode & 0777);
    return true;
}

static status resume(output_file *f, const struct stat *old, int64_t keep, failure *err) {
    if (!old || old->st_size < keep) {
        fail(err, ERR_IO, "%s has %lld bytes, but the saved run had written %lld", f->path,
             old ? (long long)old->st_size : 0, (long long)keep);
        failure_hint(err, "Put the file back, or remove the state file to start again.");
        return ERR_IO;
    }
    f->fd = open(f->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    f->size = keep;
    return f->fd < 0 || ftruncate(f->fd, keep) ? fail_to_write(f, err) : OK;
}

/* Such a name may lead to a regular file, but that file is not ours to replace. */
static bool names_a_descriptor(const char *path) {
    return !strncmp(path, "/dev/std", 8) || !strncmp(path, "/dev/fd/", 8) ||
           !strncmp(path, "/proc/", 6);
}

static status open_descriptor(output_file *f, const output_file_options *options, failure *err) {
    struct stat found, link;
    const struct stat *old = stat(f->path, &found) ? NULL : &found;
    if (!old && errno != ENOENT)
        return fail_to_write(f, err);
    if (!old || !realpath(f->path, f->target))
        (void)snprintf(f->target, sizeof f->target, "%s", f->path);
    f->regular = !old || (S_ISREG(old->st_mode) && !names_a_descriptor(f->path));
    if (f->regular && options->keep)
        return resume(f, old, options->keep, err);
    bool dangling = !old && !lstat(f->path, &link);
    if (f->regular && !options->direct && !dangling)
        return open_temporary(f, old) ? OK : fail_to_write(f, err);
    f->fd = open(f->path, O_WRONLY | O_CLOEXEC | (f->regular ? O_CREAT | O_TRUNC : O_APPEND), 0666);
    return f->fd < 0 ? fail_to_write(f, err) : OK;
}

static void *zip_alloc(void *mem, unsigned count, unsigned size) {
    return mem_alloc(mem, (size_t)count * size);
}

static void zip_free(void *mem, void *block) {
    (void)mem;
    mem_free(block);
}

status output_file_open(const output_file_options *options, memory *mem, failure *err,
                        output_file **out) {
    output_file *f = mem_zalloc(mem, sizeof *f + (options->gzip ? GZIP_BLOCK : 0));
    if (!f)
        return ERR_MEMORY;
    f->path = options->path;
    f->gzip = options->gzip;
    f->fd = -1;
    f->zip = (z_stream){.zalloc = zip_alloc, .zfree = zip_free, .opaque = mem};
    status result = f->gzip && deflateInit2(&f->zip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW,
                                            GZIP_MEMORY, Z_DEFAULT_STRATEGY) != Z_OK
                        ? ERR_MEMORY
                        : open_descriptor(f, options, err);
    if (result != OK)
        output_file_close(f);
    *out = result == OK ? f : NULL;
    return result;
}

static status put(output_file *f, const void *bytes, size_t size, failure *err) {
    if (!write_fully(f->fd, bytes, size))
        return fail_to_write(f, err);
    f->size += (int64_t)size;
    return OK;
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

status output_file_write(output_file *f, const char *bytes, size_t size, failure *err) {
    if (!f->gzip)
        return put(f, bytes, size, err);
    for (size_t done = 0; done < size; done += UINT_MAX) {
        f->zip.next_in = (const unsigned char *)bytes + done;
        f->zip.avail_in = (unsigned)MIN(size - done, UINT_MAX);
        TRY(pump(f, Z_NO_FLUSH, err));
    }
    return OK;
}

status output_file_flush(output_file *f, failure *err) {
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

status output_file_sync(output_file *f, failure *err) {
    TRY(end_member(f, err));
    if (!f->regular)
        return OK;
    if (fdatasync(f->fd))
        return fail_to_write(f, err);
    if (!f->folder_synced)
        sync_folder(f);
    f->folder_synced = true;
    return OK;
}

status output_file_finish(output_file *f, failure *err) {
    TRY(end_member(f, err));
    /* Some file systems report a failed write only on close. The original stays open to sync. */
    int copy = fcntl(f->fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0 || close(copy) || (*f->temporary && rename(f->temporary, f->target)))
        return fail_to_write(f, err);
    *f->temporary = '\0';
    return OK;
}

void output_file_close(output_file *f) {
    if (!f)
        return;
    failure ignored;
    if (*f->temporary)
        unlink(f->temporary);
    else if (f->in_member)
        pump(f, Z_FINISH, &ignored);
    if (f->fd >= 0)
        close(f->fd);
    deflateEnd(&f->zip);
    mem_free(f);
}

int64_t output_file_size(const output_file *f) {
    return f->size;
}
