#include "io/text/lookahead.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>

#include "io/delimited/csv.h"

enum { SAMPLE_BLOCK = 64 << 10, LOOK_MICROS = 100000 };

static bool is_interrupted(const source *s) {
    return s->options.interrupt && atomic_load(s->options.interrupt);
}

static status read_more(lookahead *t) {
    source *s = t->source;
    size_t before = s->text.length;
    flow state;
    if (is_interrupted(s))
        return ERR_STOPPED;
    TRY(decoder_read(&s->decoder, &s->text, SAMPLE_BLOCK, &state, t->err));
    t->dry = state == FLOW_DRY;
    s->flow = t->dry ? FLOW_MORE : state;
    if (s->text.length == before)
        return OK;
    if (!s->started && !t->lines &&
        memchr(s->text.data + before - (before > 0), '\r', s->text.length - before)) {
        decoder_sniff_line_ends(&s->decoder, &s->text);
        before = 0;
    }
    t->lines += count_lines(s->text.data + before, s->text.length - before);
    return OK;
}

static status await(const lookahead *t, int64_t deadline) {
    const source *s = t->source;
    int64_t wait = deadline == TIME_NEVER ? TIME_NEVER : MAX(deadline - source_clock(), 0);
    if (s->decoder.raw.follow)
        wait = MIN(wait, LOOK_MICROS);
    struct pollfd fds[] = {{.fd = s->options.interrupt_fd, .events = POLLIN},
                           {.fd = raw_poll_fd(&s->decoder.raw), .events = POLLIN}};
    int millis = wait == TIME_NEVER ? -1 : (int)MIN((wait + 999) / 1000, INT_MAX);
    if (poll(fds, COUNT_OF(fds), millis) < 0 && errno != EINTR)
        return fail(t->err, ERR_IO, "cannot wait for %s: %s", s->report.label, strerror(errno));
    return fds[0].revents ? ERR_STOPPED : OK;
}

status lookahead_pad(source *s, size_t *length) {
    char *end = buffer_reserve(&s->text, 1 + ARENA_PADDING);
    if (!end)
        return ERR_MEMORY;
    memset(end, 0, 1 + ARENA_PADDING);
    *length = complete_lines(s->text.data, s->text.length);
    if (s->flow != FLOW_MORE && *length < s->text.length) {
        *end = '\n';
        *length = s->text.length + 1;
    }
    return OK;
}

status lookahead_fill(lookahead *t, size_t lines, int64_t deadline) {
    source *s = t->source;
    while (t->lines < lines && s->text.length <= MAX_RECORD && s->flow == FLOW_MORE) {
        TRY(read_more(t));
        if (t->dry && source_clock() >= deadline)
            break;
        if (t->dry)
            TRY(await(t, deadline));
    }
    return OK;
}

int64_t lookahead_deadline(const source *s) {
    return s->decoder.raw.regular ? 0 : source_clock() + PAUSE_MICROS;
}

status lookahead_further(lookahead *t, int64_t deadline, size_t *from, size_t *to) {
    source *s = t->source;
    *from = *to;
    if (s->flow != FLOW_MORE)
        return OK;
    if (!s->info.live && !s->decoder.table) {
        memmove(s->text.data, s->text.data + *to, s->text.length -= *to);
        *from = 0;
        t->must_rewind = true;
    }
    TRY(lookahead_fill(t, t->lines + FIRST_ROWS, deadline));
    return lookahead_pad(s, to);
}

status lookahead_return(lookahead *t, int64_t position) {
    source *s = t->source;
    if (!t->must_rewind) {
        s->given = s->searched = s->text.length - (size_t)(s->decoder.position - position);
        return OK;
    }
    s->given = s->searched = 0;
    s->flow = FLOW_MORE;
    return decoder_seek(&s->decoder, position, &s->text, t->err);
}
