/* syslog.c: RFC 3164 with or without its priority, the same with an ISO time, and RFC 5424. */
#include "io/logs/log.h"
#include "io/text/guess.h"

static const char *const columns[] = {"ts",      "host",     "program", "pid",
                                      "message", "facility", "severity"};
enum { TS, HOST, PROGRAM, PID, MESSAGE, FACILITY, SEVERITY };
enum { LAST_PRIORITY = 191, LONGEST_TAG = 80 };

static record_field small_number(int x) {
    static const char pairs[] = "000102030405060708091011121314151617181920212223";
    return (record_field){pairs + 2 * x + (x < 10), 1 + (x >= 10)};
}

static const char *skip_digits(const char *p, const char *end) {
    while (p < end && is_digit(*p))
        p++;
    return p;
}

/* <34> */
static const char *take_priority(const log_splitter *s, const char *p, const char *end,
                                 record_field *row) {
    const char *close = skip_digits(p + 1, end);
    int64_t priority;
    if (*close != '>' || !parse_integer(p + 1, (size_t)(close - p - 1), &priority) ||
        priority > LAST_PRIORITY)
        return p;
    log_put(s, row, FACILITY, small_number((int)priority / 8));
    log_put(s, row, SEVERITY, small_number((int)priority % 8));
    return close + 1;
}

/* [id key="value" ...][id ...] */
static const char *skip_structured_data(const char *p, const char *end) {
    while (p < end && *p == '[') {
        while ((p = find_either(p, end, ']', '"')) < end && *p == '"')
            p = MIN(find_unescaped(p + 1, end, '"') + 1, end);
        p += p < end;
    }
    return p;
}

/* What follows the version. */
static bool split_5424(const log_splitter *s, const char *p, const char *end, record_field *row) {
    for (int column = TS; column <= PID; column++)
        log_put(s, row, column, take_word_at(&p, end));
    (void)take_word_at(&p, end);
    if (p == end || (*p != '-' && *p != '['))
        return false;
    p = *p == '-' ? p + 1 : skip_structured_data(p, end);
    p += p < end && *p == ' ';
    p += end - p >= 3 && !memcmp(p, "\xEF\xBB\xBF", 3) ? 3 : 0;
    if (p < end)
        log_put(s, row, MESSAGE, log_value(p, end));
    return true;
}

/* The length of "Jan  1 09:30:00", with any fraction, or of an ISO timestamp; else 0. */
static uint32_t time_length(const char *p, const char *end) {
    const char *clock = p;
    if (!starts_as_iso_time((record_field){p, (uint32_t)(end - p)})) {
        if (end - p < (ptrdiff_t)strlen("Jan 1 09:30:00") || !is_letter(*p) || p[3] != ' ')
            return 0;
        clock = p + (p[5] == ' ' ? 6 : 7);
        if (!is_digit(clock[-2]) || clock[-1] != ' ' || clock[2] != ':' || clock[5] != ':')
            return 0;
    }
    return (uint32_t)(find_byte(clock, end, ' ') - p);
}

/* "sshd[71]: " or "kernel: ", where the name may be of several words only if a number follows.
 * Returns where the message starts. */
static const char *take_tag(const log_splitter *s, const char *p, const char *end,
                            record_field *row) {
    const char *stop = find_either(p, end, '[', ':'), *after = stop;
    if (stop == p || stop == end || stop - p > LONGEST_TAG)
        return p;
    if (*stop == '[') {
        if (*(after = skip_digits(stop + 1, end)) != ']' || after == stop + 1)
            return p;
        log_put(s, row, PID, log_value(stop + 1, after));
        after += after[1] == ':';
    } else {
        const char *space = find_byte(p, stop, ' ');
        if (space < stop && !is_digit(space[1]))
            return p;
    }
    log_put(s, row, PROGRAM, log_value(p, stop));
    return after + 1 + (after[1] == ' ' && after + 1 < end);
}

static bool split_line(const log_splitter *s, const char *p, const char *end, record_field *row) {
    if (*p == '<') {
        p = take_priority(s, p, end, row);
        if (end - p >= 2 && p[0] == '1' && p[1] == ' ')
            return split_5424(s, p + 2, end, row);
    }
    uint32_t length = time_length(p, end);
    if (!length || p + length == end)
        return false;
    log_put(s, row, TS, (record_field){p, length});
    p += length + 1;
    const char *after_host = p;
    record_field host = take_word_at(&after_host, end);
    if (!host.length || host.bytes[host.length - 1] != ':') { /* A local sender may give none. */
        log_put(s, row, HOST, host);
        p = after_host;
    }
    if (s->slots[PROGRAM] >= 0 || s->slots[PID] >= 0 || s->slots[MESSAGE] >= 0)
        log_put(s, row, MESSAGE, log_value(take_tag(s, p, end, row), end));
    return true;
}

/* "-- Boot 1f2e --", which journalctl adds. */
static bool is_remark(record_field line) {
    return line.length > 6 && !memcmp(line.bytes, "-- ", 3) &&
           !memcmp(line.bytes + line.length - 3, " --", 3);
}

static uint32_t split(log_splitter *s, const record_field *lines, uint32_t count,
                      record_field *rows) {
    for (uint32_t i = 0; i < count; i++, rows += s->width) {
        if (!split_line(s, lines[i].bytes, lines[i].bytes + lines[i].length, rows)) {
            s->misfit = is_remark(field_trim(lines[i])) ? NULL : MISFIT("a syslog message");
            return i;
        }
    }
    return count;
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
    return log_open(sizeof(log_splitter), (log_splitter){.split = split}, LOG_COLUMNS(columns),
                    names, count, a, splitter);
}

/* Many programs write a time, a level and a name with a colon. */
static bool is_typical(const record_field *row, int width) {
    (void)width;
    record_field host = row[HOST];
    for (uint32_t i = 0; i < host.length; i++)
        if (!is_letter(host.bytes[i]) && !is_digit(host.bytes[i]) &&
            !strchr("-_.:/", host.bytes[i]))
            return false;
    return row[FACILITY].bytes ||
           (spelling_of(row[TS]) == SPELT_TIMESTAMP && row[PROGRAM].bytes &&
            (host.bytes || row[PID].bytes) && !is_level(host) && !is_level(row[PROGRAM]));
}

static const line_format syslog_lines = {find_columns, open_splitter, log_split,
                                         .split_plain = log_split_plain};
const text_format syslog_text = {
    .lines = &syslog_lines, .continued = "message", .is_typical = is_typical, .scan = lines_scan};
