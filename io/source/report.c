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
        return fail(err, ERR_DATA, "%s:%" PRId64 ": %s", r->label, at.line, why);
    if (r->to->rejected <= LISTED_REJECTS)
        report_say(r, REPORT_WARNING, "%s:%" PRId64 ": %s", r->label, at.line, why);
    else
        r->unlisted++;
    return OK;
}

/* Such as "11s behind line 5, which had moved the clock", and the option that covers it. */
typedef struct {
    char delay[TIME_TEXT_MAX + 1];
    char cause[TIME_TEXT_MAX + 80];
} late_words;

static late_words word_lateness(const lateness *row) {
    late_words w;
    *format_duration(w.delay, row->nanos) = '\0';
    if (row->clock_line)
        snprintf(w.cause, sizeof w.cause, "%s behind line %" PRId64 ", which had moved the clock",
                 w.delay, row->clock_line);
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
        late_words w = word_lateness(&row);
        fail(err, ERR_DATA, "%s:%" PRId64 ": the row is late: %s", r->label, row.at.line, w.cause);
        return with_hint(err, ERR_DATA, "--lateness %s would put it in order.", w.delay);
    }
    /* A live input's closing warning may be months away. */
    if (!r->late && r->live)
        report_say(r, REPORT_WARNING, "%s:%" PRId64 ": the row is late: %s; see --lateness",
                   r->label, row.at.line, word_lateness(&row).cause);
    r->late++;
    r->to->late++;
    if (row.nanos > r->worst.nanos)
        r->worst = row;
    return OK;
}

status report_long_line(const report *r, int64_t line, failure *err) {
    return fail(err, ERR_DATA,
                "%s:%" PRId64 ": the line is longer than the limit of 16 MiB for a record",
                r->label, line);
}

void report_close(report *r) {
    if (r->unlisted)
        report_say(r, REPORT_WARNING,
                   "%s: %" PRId64 " row%s rejected in all, %" PRId64 " not listed", r->label,
                   r->rejected, r->rejected == 1 ? " was" : "s were", r->unlisted);
    if (r->late) {
        late_words w = word_lateness(&r->worst);
        bool one = r->late == 1;
        report_say(r, REPORT_WARNING,
                   "%s: %" PRId64 " %s late, and counted at a later time; %sline %" PRId64
                   " was %s; --lateness %s would cover %s",
                   r->label, r->late, one ? "row was" : "rows were", one ? "" : "at worst, ",
                   r->worst.at.line, w.cause, w.delay, one ? "it" : "them");
    }
    buffer_free(&r->seen);
}
