#include "io/sinks/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/sinks/file.h"

enum { MEMORY_SHARE = 1 << 20 };

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static status fail_to_spill(failure *err) {
    return with_hint(err,
                     fail(err, ERR_IO, "cannot hold a result back in %s: %m", temporary_folder()),
                     "Set TMPDIR to a folder with room, or write the result with copy.");
}

static status spill(spool *s, const char *bytes, size_t size, failure *err) {
    if (!s->has_file) {
        char path[PATH_MAX];
        (void)snprintf(path, sizeof path, "%s/cql-XXXXXX", temporary_folder());
        s->fd = mkostemp(path, O_CLOEXEC);
        s->has_file = s->fd >= 0;
        if (!s->has_file || unlink(path))
            return fail_to_spill(err);
    }
    s->spilled += size;
    return write_fully(s->fd, bytes, size, "", err) == OK ? OK : fail_to_spill(err);
}

status spool_add(spool *s, const char *bytes, size_t size, failure *err) {
    bool fits = s->recent.length + sizeof size + size < MEMORY_SHARE;
    buffer_append(&s->recent, &size, sizeof size);
    if (fits)
        buffer_append(&s->recent, bytes, size);
    TRY(buffer_status(&s->recent));
    if (!fits) {
        TRY(spill(s, s->recent.data, s->recent.length, err));
        TRY(spill(s, bytes, size, err));
        s->recent.length = 0;
    }
    s->count++;
    return OK;
}

/* Finds `size` bytes at `offset`, which lie wholly in the file or wholly in memory. */
static status fetch(const spool *s, size_t offset, size_t size, buffer *scratch, const char **bytes,
                    failure *err) {
    if (offset >= s->spilled) {
        *bytes = s->recent.data + (offset - s->spilled);
        return OK;
    }
    char *room = buffer_reserve(scratch, size);
    if (!(*bytes = room))
        return ERR_MEMORY;
    for (size_t done = 0; done < size;) {
        errno = EIO;
        ssize_t got = pread(s->fd, room + done, size - done, (off_t)(offset + done));
        if (got <= 0 && errno != EINTR)
            return fail_to_spill(err);
        done += (size_t)MAX(got, 0);
    }
    return OK;
}

static status visit_all(const spool *s, spool_visitor *visit, void *context, buffer *scratch,
                        failure *err) {
    for (size_t i = 0, offset = 0, size; i < s->count; i++, offset += sizeof size + size) {
        const char *bytes;
        TRY(fetch(s, offset, sizeof size, scratch, &bytes, err));
        memcpy(&size, bytes, sizeof size);
        TRY(fetch(s, offset + sizeof size, size, scratch, &bytes, err));
        TRY(visit(context, bytes, size, err));
    }
    return OK;
}

status spool_visit(const spool *s, spool_visitor *visit, void *context, failure *err) {
    buffer scratch = {.mem = s->recent.mem};
    status result = visit_all(s, visit, context, &scratch, err);
    buffer_free(&scratch);
    return result;
}

static status save_record(void *context, const char *bytes, size_t size, failure *err) {
    (void)err;
    archive *a = context;
    text_ref record = text_borrow(bytes, size);
    archive_text(a, &record);
    return a->status;
}

void spool_persist(spool *s, archive *a) {
    failure ignored;
    size_t count = s->count;
    archive_count(a, &count);
    if (!a->loading)
        archive_check(a, spool_visit(s, save_record, a, &ignored));
    for (size_t i = 0; a->loading && i < count && a->status == OK; i++) {
        text_ref record = {0};
        archive_text(a, &record);
        archive_check(a, spool_add(s, text_data(&record), record.length, &ignored));
    }
}

void spool_clear(spool *s) {
    if (s->has_file)
        close(s->fd);
    buffer_free(&s->recent);
    *s = (spool){.recent = s->recent};
}
