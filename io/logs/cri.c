/* cri.c: container logs, whose lines are "TIME STREAM P piece" or "TIME STREAM F last piece".
 *
 * Lines of the other stream may come between the pieces. So a first piece fetches the others, and
 * they are passed over when their turn comes. */
#include "io/logs/log.h"

static const char *const columns[] = {"ts", "stream", "message"};
enum { TS, STREAM, MESSAGE };
/* How many lines of one stream show that the other is not between two pieces. */
enum { LONGEST_INTERRUPTION = 16 };

typedef struct {
    log_splitter log;
    const char *taken[2]; /* For each stream, the last piece that has been fetched; or NULL. */
} joiner;

typedef struct {
    record_field ts, stream, message;
    bool is_error, is_partial;
} piece;

static bool read_piece(record_field line, piece *out) {
    const char *p = line.bytes, *end = p + line.length;
    out->ts = take_word_at(&p, end);
    if (!starts_as_iso_time(out->ts) || end - p < (ptrdiff_t)strlen("stdout F"))
        return false;
    out->stream = (record_field){p, 6};
    out->is_error = !memcmp(p, "stderr ", 7);
    out->is_partial = p[7] == 'P';
    out->message = (record_field){MIN(p + 9, end), (uint32_t)(end - MIN(p + 9, end))};
    return (out->is_error || !memcmp(p, "stdout ", 7)) && (out->is_partial || p[7] == 'F') &&
           (p + 8 == end || p[8] == ' ');
}

static uint32_t split(log_splitter *s, const record_field *lines, uint32_t count,
                      record_field *rows) {
    const joiner *j = (joiner *)s;
    for (uint32_t i = 0; i < count; i++, rows += s->width) {
        piece x;
        if (!read_piece(lines[i], &x) || (s->is_quick && (x.is_partial || j->taken[x.is_error])))
            return i;
        log_put(s, rows, TS, x.ts);
        log_put(s, rows, STREAM, x.stream);
        log_put(s, rows, MESSAGE, log_value(x.message.bytes, x.message.bytes + x.message.length));
    }
    return count;
}

static status join(void *splitter, record_field text, arena *keep, record_field *fields,
                   bool *is_taken) {
    joiner *j = splitter;
    piece first, x;
    if (!read_piece(first_line(text.bytes, text.length), &first))
        return OK;
    const char **taken = &j->taken[first.is_error];
    if ((*is_taken = *taken != NULL) && *taken == text.bytes)
        *taken = NULL;
    if (*is_taken || !first.is_partial)
        return OK;
    buffer whole = {.mem = keep->mem};
    bool goes_on = true;
    for (size_t at = 0; goes_on && at < text.length;
         at += line_length(text.bytes + at, text.length - at)) {
        if (read_piece(first_line(text.bytes + at, text.length - at), &x) &&
            x.is_error == first.is_error) {
            buffer_append(&whole, x.message.bytes, x.message.length);
            *taken = at ? text.bytes + at : NULL;
            goes_on = x.is_partial;
        }
    }
    record_field message = {0};
    status outcome = keep_field(&whole, keep, &message);
    if (outcome == OK)
        TRY(without_colours(&message, keep));
    log_put(&j->log, fields, MESSAGE, message);
    return outcome;
}

static size_t without_open_pieces(const char *text, size_t length) {
    bool has_ended[2] = {false, false};
    for (size_t end = length, looked = 0, start; end && looked++ < LONGEST_INTERRUPTION;
         end = start) {
        piece x;
        start = complete_lines(text, end - 1);
        if (!read_piece(first_line(text + start, end - start), &x) || has_ended[x.is_error])
            continue;
        has_ended[x.is_error] = !x.is_partial;
        if (x.is_partial) {
            length = start;
            looked = has_ended[!x.is_error] = false;
        }
    }
    return length;
}

static status find_columns(const char *argument, const char *sample, size_t length, arena *a,
                           record_columns *out, failure *err) {
    (void)argument, (void)sample, (void)length, (void)a, (void)err;
    *out = LOG_COLUMNS(columns);
    return OK;
}

static status open_splitter(const char *argument, const char *const *names, int count, arena *a,
                            void **splitter) {
    (void)argument;
    return log_open(sizeof(joiner),
                    (log_splitter){split, .misfit = MISFIT("a container's log line")},
                    LOG_COLUMNS(columns), names, count, a, splitter);
}

static bool is_typical(const record_field *row, int width) {
    (void)width;
    return spelling_of(row[TS]) == SPELT_TIMESTAMP;
}

static const line_format cri_lines = {find_columns, open_splitter,
                                      log_split,    log_split_plain,
                                      .join = join, .whole_records = without_open_pieces};
const text_format cri_text = {.lines = &cri_lines, .is_typical = is_typical, .scan = lines_scan};
