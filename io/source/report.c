#include "io/source/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/time/calendar.h"
#include "io/sinks/file.h"

enum { LISTED_REJECTS = 10, LONGEST_MESSAGE = 1024, SAID_REJECTED = 1, SAID_LATE = 2 };

void report_say(const report *r, report_level level, const char *format, ...) {
    if (!r->to->say)
        return;
    char text[LONGEST_MESSAGE];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    r->to->say(r->to->context, level, text);
}

typedef struct {
    char text[LONGEST_MESSAGE / 2];
} place_words;

/* Such as 12, or +12 if lines count from where reading began. */
static place_words word_line(const report *r, int64_t line) {
    place_words w;
    line -= r->counts_offsets;
    snprintf(w.text, sizeof w.text, "%s%" PRId64, line >= UNCOUNTED_LINES ? "+" : "",
             line % UNCOUNTED_LINES);
    return w;
}

static const char *line_noun(const report *r) {
    return r->counts_offsets ? "offset" : "line";
}

static place_words word_place(const report *r, place at) {
    place_words w;
    if (r->counts_offsets && at.file)
        snprintf(w.text, sizeof w.text, "%.400s, %.30s, offset %.30s", r->label, at.file,
                 word_line(r, at.line).text);
    else
        snprintf(w.text, sizeof w.text, "%.400s:%.30s", at.file ? at.file : r->label,
                 word_line(r, at.line).text);
    return w;
}

status report_fault(const report *r, place at, const char *why, failure *err) {
    return fail(err, ERR_DATA, "%s: %s", word_place(r, at).text, why);
}

/* Notes that `what` is said of a line, and whether it had been before. */
static status note(report *r, place at, char what, bool *is_news) {
    buffer *seen = &r->seen;
    size_t stale = (size_t)MAX(r->settled - r->first_seen, 0);
    if (stale >= seen->length)
        seen->length = 0;
    else if (stale)
        memmove(seen->data, seen->data + stale, seen->length -= stale);
    r->first_seen += (int64_t)stale;
    size_t index = (size_t)MAX(at.serial - r->first_seen, 0);
    if (index >= seen->length) {
        char *room = buffer_reserve(seen, index + 1 - seen->length);
        if (!room)
            return ERR_MEMORY;
        memset(room, 0, index + 1 - seen->length);
        seen->length = index + 1;
    }
    *is_news = !(seen->data[index] & what);
    seen->data[index] |= what;
    return OK;
}

status report_reject(report *r, place at, const char *why, record_field text, failure *err) {
    bool is_news;
    TRY(note(r, at, SAID_REJECTED, &is_news));
    if (!is_news)
        return OK;
    r->rejected++;
    r->to->rejected++;
    if (r->to->keep_rejects &&
        write_fully(r->to->rejects_fd, text.bytes, text.length, "the rejected rows", err) != OK)
        return ERR_IO;
    if (r->options->strict)
        return report_fault(r, at, why, err);
    if (r->to->rejected <= LISTED_REJECTS)
        report_say(r, REPORT_WARNING, "%s: %s", word_place(r, at).text, why);
    else
        r->unlisted++;
    return OK;
}

/* Such as "11s behind line 5, which had moved the clock", and the option that covers it. */
typedef struct {
    char delay[TIME_TEXT_MAX + 1];
    char cause[TIME_TEXT_MAX + 80];
} late_words;

static late_words word_lateness(const report *r, const lateness *row) {
    late_words w;
    *format_duration(w.delay, row->nanos) = '\0';
    if (row->clock_line)
        snprintf(w.cause, sizeof w.cause, "%s behind %s %.30s, which had moved the clock", w.delay,
                 line_noun(r), word_line(r, row->clock_line).text);
    else if (row->at.file)
        snprintf(w.cause, sizeof w.cause, "%s behind the other %s", w.delay,
                 r->counts_offsets ? "partitions" : "files");
    else
        snprintf(w.cause, sizeof w.cause, "%s behind the clock, which had moved on without rows",
                 w.delay);
    return w;
}

status report_late(report *r, lateness row, failure *err) {
    bool is_news;
    TRY(note(r, row.at, SAID_LATE, &is_news));
    if (!is_news)
        return OK;
    if (r->options->strict) {
        late_words w = word_lateness(r, &row);
        fail(err, ERR_DATA, "%s: the row is late: %s", word_place(r, row.at).text, w.cause);
        return with_hint(err, ERR_DATA, "--lateness %s would put it in order.", w.delay);
    }
    /* A live input's closing warning may be months away. */
    if (!r->late && r->live)
        report_say(r, REPORT_WARNING, "%s: the row is late: %s; see --lateness",
                   word_place(r, row.at).text, word_lateness(r, &row).cause);
    r->late++;
    r->to->late++;
    if (row.nanos > r->worst.nanos) {
        r->worst = row;
        snprintf(r->worst_file, sizeof r->worst_file, "%s%s", row.at.file ? " of " : "",
                 row.at.file ? row.at.file : "");
    }
    return OK;
}

void report_lost_file(const report *r, const char *path) {
    r->to->lost_rows = true;
    report_say(r, REPORT_WARNING,
               "the file that was being read as %s is not in its folder any more: "
               "any rows that it gained since it was last read are missing",
               path);
}

void report_long_gap(report *r, place at, int64_t nanos) {
    char gap[TIME_TEXT_MAX + 1];
    *format_duration(gap, nanos) = '\0';
    if (!r->warned_of_gap)
        report_say(r, REPORT_WARNING,
                   "%s: the row moves the clock forward by %s, which is more than a million "
                   "windows; if its time is wrong, --max-gap rejects such rows",
                   word_place(r, at).text, gap);
    r->warned_of_gap = true;
}

status report_long_line(const report *r, place at, failure *err) {
    return report_fault(r, at, "the line is longer than the limit of 16 MiB for a record", err);
}

void report_close(report *r) {
    if (r->unlisted)
        report_say(r, REPORT_WARNING,
                   "%s: %" PRId64 " row%s rejected in all, %" PRId64 " not listed", r->label,
                   r->rejected, r->rejected == 1 ? " was" : "s were", r->unlisted);
    if (r->late) {
        late_words w = word_lateness(r, &r->worst);
        bool one = r->late == 1;
        report_say(r, REPORT_WARNING,
                   "%s: %" PRId64 " %s late, and counted at a later time; %s%s %s%s was %s; "
                   "--lateness %s would cover %s",
                   r->label, r->late, one ? "row was" : "rows were", one ? "" : "at worst, ",
                   line_noun(r), word_line(r, r->worst.at.line).text, r->worst_file, w.cause,
                   w.delay, one ? "it" : "them");
    }
    buffer_free(&r->seen);
}
