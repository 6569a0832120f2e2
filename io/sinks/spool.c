#include "io/sinks/spool.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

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

static status move_to_file(spool *s, failure *err) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/cql-XXXXXX", temporary_folder());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0 && (unlink(path) || !(s->file = fdopen(fd, "w+"))))
        close(fd);
    bool moved = s->file && (!s->count || fwrite(s->recent.data, s->recent.length, 1, s->file));
    return moved ? OK : fail_to_spill(err);
}

status spool_add(spool *s, const char *bytes, size_t size, failure *err) {
    if (!s->file && s->recent.length + size >= MEMORY_SHARE)
        TRY(move_to_file(s, err));
    s->count++;
    if (s->file)
        return fwrite(&size, sizeof size, 1, s->file) && fwrite(bytes, 1, size, s->file) == size
                   ? OK
                   : fail_to_spill(err);
    buffer_append(&s->recent, &size, sizeof size);
    buffer_append(&s->recent, bytes, size);
    return buffer_status(&s->recent);
}

/* `recent` serves as room to read into. */
static status visit_file(spool *s, spool_visitor *visit, void *context, failure *err) {
    s->recent.length = 0;
    for (size_t i = 0, size; i < s->count; i++) {
        if ((!i && fseek(s->file, 0, SEEK_SET)) || !fread(&size, sizeof size, 1, s->file))
            return fail_to_spill(err);
        char *room = buffer_reserve(&s->recent, size);
        if (!room)
            return ERR_MEMORY;
        TRY(fread(room, 1, size, s->file) == size ? visit(context, room, size, err)
                                                  : fail_to_spill(err));
    }
    return fseek(s->file, 0, SEEK_END) ? fail_to_spill(err) : OK;
}

status spool_visit(spool *s, spool_visitor *visit, void *context, failure *err) {
    if (s->file)
        return visit_file(s, visit, context, err);
    for (size_t at = 0, size; at < s->recent.length; at += sizeof size + size) {
        memcpy(&size, s->recent.data + at, sizeof size);
        TRY(visit(context, s->recent.data + at + sizeof size, size, err));
    }
    return OK;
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
    if (s->file)
        fclose(s->file);
    buffer_free(&s->recent);
    *s = (spool){.recent = s->recent};
}
