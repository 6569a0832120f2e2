/* file.c: the class of sources that are Parquet or Arrow IPC, which the parquet module reads.
 *
 * The position is a row's number in the file, so it holds whatever is skipped. A file is asked
 * first for its columns, then for a sample of its times, and then for the columns in use, a stretch
 * at a time. A pipe can be asked only once, for everything. */
#include "io/arrow/file.h"

#include <errno.h>
#include <poll.h>
#include <zlib.h>

#include "core/word_list.h"
#include "io/bytes/identity.h"
#include "io/registry.h"
#include "io/scan/member.h"

enum {
    TABLE_ROWS = 8 * CHUNK_ROWS,
    LEAST_TABLE_ROWS = 256,
    ROW_BYTES = 64, /* A guess, to turn a chunk's limit into rows. */
    /* How long a file's next table is waited for, after an interrupt. */
    PATIENCE_MS = 2000
};

typedef struct {
    raw_input raw;
    file_facts facts;
    row_range everything;
    row_ranges wanted; /* What is still to be asked for. */
    arrow_feed feed;   /* Its stream is released between stretches. */
    const arrow_column *columns;
} table_file;

static bool is_named_so(const char *path) {
    size_t length;
    name_is_packed(path, &length);
    const char *dot = memrchr(path, '.', length);
    return dot && word_list_has("parquet arrow arrows feather", dot + 1,
                                (size_t)(path + length - dot - 1));
}

/* By its name too, since a FIFO cannot be looked into, and a damaged file is still not text. */
static bool recognises(const source_options *o) {
    return (o->path && is_named_so(o->path)) || file_starts_with(o->path, o->fd, "PAR1\x15", 5) ||
           file_starts_with(o->path, o->fd, "ARROW1\0", 8) ||
           file_starts_with(o->path, o->fd, "\xFF\xFF\xFF\xFF", 4);
}

static status open_file(source *s, failure *err) {
    const source_options *o = &s->options;
    table_file *f = s->state;
    TRY(raw_open(&f->raw, o->path, o->fd, s->report.label, FOLLOW_NOTHING, err));
    s->info.live = !file_look(NULL, f->raw.fd, &f->facts);
    s->size = f->facts.size;
    f->everything.end = INT64_MAX;
    f->wanted = (row_ranges){&f->everything, 1};
    if (f->raw.regular || !o->resumable)
        return OK;
    fail(err, ERR_USAGE, "--state cannot rewind %s, which is a pipe and not a file", f->raw.label);
    return with_hint(err, ERR_USAGE, "Write the input to files, and follow a pattern for them.");
}

static void close_file(source *s) {
    table_file *f = s->state;
    arrow_feed_close(&f->feed);
    raw_close(&f->raw);
}

arrow_request file_request(const source *s) {
    const table_file *f = s->state;
    size_t rows = s->chunk_limit ? MAX(s->chunk_limit / ROW_BYTES, LEAST_TABLE_ROWS) : TABLE_ROWS;
    return (arrow_request){f->raw.fd,
                           .column_count = ALL_COLUMNS,
                           .end = INT64_MAX,
                           .table_rows = (int32_t)MIN(rows, TABLE_ROWS),
                           .parallel = s->options.parallel && rows >= TABLE_ROWS,
                           .interrupt_fd = s->options.interrupt_fd,
                           .patience_ms = f->raw.regular ? PATIENCE_MS : 0};
}

/* A file that is replaced stays as it was for us. One that is written over does not. */
static status check_unchanged(const source *s, failure *err) {
    const table_file *f = s->state;
    file_facts now;
    if (!file_look(NULL, f->raw.fd, &now) ||
        (now.size == f->facts.size && now.modified == f->facts.modified))
        return OK;
    return fail(err, ERR_IO, "%s changed while it was being read", s->report.label);
}

/* ---- Columns ---- */

/* Opens the feed for the fields that are marked in `chosen`, whose room it uses. */
static status ask_for(source *s, arrow_request request, int32_t *chosen, failure *err) {
    table_file *f = s->state;
    request.columns = chosen;
    request.column_count = 0;
    for (int i = 0; i < s->schema.field_count; i++)
        if (chosen[i])
            chosen[request.column_count++] = i;
    arrow_feed_close(&f->feed);
    TRY(worker_read(s, request, &f->feed, err));
    if (f->feed.columns.count != request.column_count)
        return fail(err, ERR_DATA, "%s has other columns than it had", s->report.label);
    int room = request.column_count ? chosen[request.column_count - 1] + 1 : 0;
    arrow_column *columns = ARENA_ARRAY(&s->arena, arrow_column, room);
    for (int i = 0; columns && i < request.column_count; i++) {
        columns[chosen[i]] = f->feed.columns.at[i];
        columns[chosen[i]].name = s->schema.fields[chosen[i]].name;
        columns[chosen[i]].label = s->report.label;
    }
    return (f->columns = columns) ? OK : ERR_MEMORY;
}

static int32_t *no_fields(source *s) {
    return arena_zalloc(&s->arena, (size_t)s->schema.field_count * sizeof(int32_t));
}

static status take_sample(source *s, failure *err) {
    arrow_request request = file_request(s);
    request.end = request.table_rows = FIRST_ROWS;
    request.parallel = false;
    int32_t *chosen = no_fields(s);
    if (!chosen)
        return ERR_MEMORY;
    for (int i = 0; i < s->schema.field_count; i++)
        chosen[i] = arrow_needs_sample(s, i);
    TRY(ask_for(s, request, chosen, err));
    return arrow_feed_fill(&((table_file *)s->state)->feed, FIRST_ROWS, err);
}

static status find_fields(source *s, failure *err) {
    table_file *f = s->state;
    arrow_request request = file_request(s);
    request.end = f->raw.regular ? 0 : request.end;
    TRY(worker_read(s, request, &f->feed, err));
    TRY(arrow_add_fields(s, format_named("parquet"), f->feed.columns));
    f->columns = f->feed.columns.at;
    TRY(f->raw.regular ? take_sample(s, err) : OK);
    return arrow_infer(s, &f->feed, f->columns, err);
}

/* A file that got its end after it was opened must be opened again, as its size is then saved. */
static status describe(source *s, failure *err) {
    table_file *f = s->state;
    status outcome = find_fields(s, err);
    bool has_changed = outcome == OK && (outcome = check_unchanged(s, err)) != OK;
    s->lacks_end = has_changed || f->feed.error == ENODATA;
    if (f->raw.regular)
        arrow_feed_close(&f->feed);
    else
        f->wanted.count = 0;
    return outcome;
}

/* A member has no plans of its own. */
static status mark_fields_in_use(source *s, int32_t *chosen) {
    const source *whole = s->whole ? s->whole : s;
    const int *own = NULL;
    TRY(s->whole ? member_match_fields(whole, s, &own) : OK);
    for (const scan_plan *plan = whole->plans; plan; plan = plan->next) {
        for (int i = 0; i < plan->conversion_count; i++) {
            int field = own ? own[plan->conversions[i].field - whole->schema.fields]
                            : plan->conversions[i].slot;
            if (field >= 0)
                chosen[field] = true;
        }
    }
    return OK;
}

/* ---- Rows ---- */

static status skip_to_end(source *s, failure *err) {
    (void)err;
    ((table_file *)s->state)->wanted.count = 0;
    return OK;
}

static status narrow(source *s, const scan_plan *clock, failure *err) {
    table_file *f = s->state;
    return f->wanted.count ? find_rows_in_range(s, clock, &f->wanted, err) : OK;
}

static status start_stretch(source *s, row_range rows, failure *err) {
    arrow_request request = file_request(s);
    request.first = MAX(rows.first, s->position);
    request.end = rows.end;
    s->lines_before += request.first - s->position;
    s->position = request.first;
    int32_t *chosen = no_fields(s);
    TRY(chosen ? mark_fields_in_use(s, chosen) : ERR_MEMORY);
    return ask_for(s, request, chosen, err);
}

/* Goes on until the feed has a row, or none is left. */
static status find_next_row(source *s, failure *err) {
    table_file *f = s->state;
    for (;; f->wanted.at++, f->wanted.count--) {
        TRY(f->feed.stream.release ? arrow_feed_fill(&f->feed, 1, err) : OK);
        if (arrow_feed_has_row(&f->feed))
            return OK;
        if (!f->wanted.count)
            return check_unchanged(s, err);
        if (f->wanted.at->end > s->position)
            TRY(start_stretch(s, *f->wanted.at, err));
    }
}

static bool at_end(const source *s) {
    const table_file *f = s->state;
    return s->stopped ||
           (!f->wanted.count && (!f->feed.stream.release || arrow_feed_is_over(&f->feed)));
}

static source_wakeup wakeup(const source *s) {
    const table_file *f = s->state;
    return (source_wakeup){.fd = f->raw.regular ? -1 : worker_descriptor(s, &f->feed)};
}

static bool would_wait(const source *s) {
    const table_file *f = s->state;
    struct pollfd more = {.fd = wakeup(s).fd, .events = POLLIN};
    return more.fd >= 0 && !at_end(s) && !arrow_feed_has_row(&f->feed) && poll(&more, 1, 0) <= 0;
}

/* With checkpoints, the end is known one chunk ahead, so that one can come before it. */
static status cut(source *s, batch **item, failure *err) {
    table_file *f = s->state;
    chunk *last;
    if (would_wait(s))
        return OK;
    TRY(s->stopped ? OK : find_next_row(s, err));
    if (at_end(s)) {
        TRY(source_new_chunk(s, 0, item, &last));
        last->ends_file = last->ends_input = true;
        return OK;
    }
    TRY(arrow_cut(s, &f->feed, f->columns, item, err));
    s->report.to->bytes += f->feed.bytes;
    f->feed.bytes = 0;
    return s->options.resumable ? find_next_row(s, err) : OK;
}

/* ---- Saving and loading ---- */

/* Of both ends. The last bytes say where everything is, and in Parquet what values it has. */
static status take_checksum(const table_file *f, int64_t *sum, failure *err) {
    enum { BLOCK = 8 << 10 };
    char bytes[BLOCK];
    size_t size = (size_t)MIN(f->facts.size, BLOCK);
    *sum = 0;
    for (int64_t is_tail = 0; is_tail < 2; is_tail++) {
        TRY(raw_read_at(&f->raw, bytes, size, is_tail * (f->facts.size - (int64_t)size), err));
        *sum = (int64_t)crc32((uLong)*sum, (const Bytef *)bytes, (uInt)size);
    }
    return OK;
}

static status persist(source *s, archive *a, failure *err) {
    table_file *f = s->state;
    int64_t sum;
    TRY(take_checksum(f, &sum, err));
    int64_t saved_size = f->facts.size, saved_sum = sum;
    bool is_over = !s->stopped && at_end(s);
    archive_i64(a, &saved_size);
    archive_i64(a, &saved_sum);
    archive_bool(a, &is_over);
    if (!a->loading || !archive_check(a, s->position >= 0 ? OK : ERR_DATA) || a->status != OK)
        return OK;
    f->wanted.count = !is_over;
    if (saved_size == f->facts.size && saved_sum == sum)
        return OK;
    fail(err, ERR_IO, "%s has changed since it was first read", s->report.label);
    if (s->options.resumable)
        failure_hint(err, "Put the file back, or remove the state file to start again.");
    return ERR_IO;
}

const source_class table_file_source = {.size = sizeof(table_file),
                                        .is_sealed = true,
                                        .recognises = recognises,
                                        .open = open_file,
                                        .close = close_file,
                                        .describe = describe,
                                        .skip_to_end = skip_to_end,
                                        .narrow = narrow,
                                        .cut = cut,
                                        .at_end = at_end,
                                        .wakeup = wakeup,
                                        .scan = arrow_scan,
                                        .list_records = arrow_list_records,
                                        .persist = persist};
