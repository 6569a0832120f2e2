#include "planner/outlets.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_ROW = 1 << 30 };

result_shape outlets_shape(bool live) {
    static const value_type types[] = {TYPE_TEXT};
    static const char *const names[] = {"bytes"};
    return (result_shape){RESULT_STREAM,    {1, types},   names,
                          .verbatim = true, .live = live, .scale = row_scale(1000000)};
}

status outlets_open(outlets *o, const outlet_plan *plan, step *s) {
    *o = (outlets){plan, ARENA_ARRAY(s->lasting, struct open_outlet, plan->file_count),
                   .half_line.mem = s->mem};
    for (int i = 0; o->files && i < plan->file_count; i++)
        o->files[i] = (struct open_outlet){.fd = -1};
    return o->files ? OK : ERR_MEMORY;
}

void outlets_release(outlets *o) {
    for (int i = 0; o->files && i < o->plan->file_count; i++)
        if (o->files[i].fd >= 0)
            close(o->files[i].fd);
    buffer_free(&o->half_line);
}

/* What is saved as written must be on the disk. A pipe or a device cannot be synced. */
void outlets_persist(outlets *o, archive *a) {
    for (struct open_outlet *f = o->files; f < o->files + o->plan->file_count; f++) {
        archive_i64(a, &f->length);
        if (f->fd >= 0 && fdatasync(f->fd) && errno != EINVAL)
            archive_check(a, ERR_IO);
    }
    archive_buffer(a, &o->half_line);
}

static status fail_to_write(const outlet_file *file, failure *err) {
    return fail_at(err, ERR_IO, file->at, "cannot write %s: %m", file->path);
}

static status open_file(const outlet_file *file, struct open_outlet *f, failure *err) {
    struct stat info;
    f->fd = open(file->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (f->fd < 0 || fstat(f->fd, &info))
        return fail_to_write(file, err);
    if (!S_ISREG(info.st_mode))
        return OK;
    if (info.st_size < f->length)
        return with_hint(err,
                         fail_at(err, ERR_IO, file->at,
                                 "%s is shorter than when the state was saved", file->path),
                         "Remove the state to start again.");
    return ftruncate(f->fd, f->length) ? fail_to_write(file, err) : OK;
}

status outlets_start(outlets *o, failure *err) {
    const plan_options *options = o->plan->options;
    if (o->started)
        return OK;
    o->started = true;
    for (const outlet_file *f = o->plan->files; f < o->plan->files + o->plan->file_count; f++)
        TRY(options->check_output(options->context, f->path, f->at));
    for (int i = 0; i < o->plan->file_count; i++)
        TRY(open_file(&o->plan->files[i], &o->files[i], err));
    return OK;
}

static status write_file(outlets *o, console_piece piece, failure *err) {
    int number = piece.channel - FIRST_FILE_CHANNEL;
    for (size_t done = 0; done < piece.length;) {
        ssize_t written =
            TEMP_FAILURE_RETRY(write(o->files[number].fd, piece.bytes + done, piece.length - done));
        if (written < 0)
            return fail_to_write(&o->plan->files[number], err);
        done += (size_t)written;
        o->files[number].length += written;
    }
    return OK;
}

static status write_errors(outlets *o, console_piece piece) {
    buffer *line = &o->half_line;
    size_t before = line->length;
    buffer_append(line, piece.bytes, piece.length);
    TRY(buffer_status(line));
    char *end = piece.length ? memrchr(line->data + before, '\n', piece.length) : NULL;
    if (end) {
        *end = '\0';
        o->plan->options->notice(o->plan->options->context, line->data);
        buffer_drop_front(line, (size_t)(end + 1 - line->data));
    }
    return OK;
}

static status write_output(step *s, const char *bytes, size_t length) {
    batch *row = batch_alloc(s->batch_mem, outlets_shape(false).types, 1);
    if (!row)
        return ERR_MEMORY;
    *row->time = 0;
    *row->columns->text = text_borrow(bytes, length);
    return step_emit_filled(s, row, text_keep(row->columns->text, &row->arena));
}

status outlets_write(outlets *o, step *s, console_piece piece) {
    TRY(outlets_start(o, s->err));
    if (piece.channel != CHANNEL_OUTPUT)
        return piece.channel == CHANNEL_ERRORS ? write_errors(o, piece)
                                               : write_file(o, piece, s->err);
    for (size_t done = 0; done < piece.length; done += LARGEST_ROW)
        TRY(write_output(s, piece.bytes + done, MIN(piece.length - done, LARGEST_ROW)));
    return OK;
}

status outlets_write_all(outlets *o, step *s, const console *c) {
    console_piece piece;
    for (size_t at = 0; console_next(c, &at, &piece);)
        TRY(outlets_write(o, s, piece));
    return OK;
}

void outlets_finish(outlets *o) {
    if (o->half_line.length)
        o->plan->options->notice(o->plan->options->context, o->half_line.data);
    o->half_line.length = 0;
}
