#include "io/text/lookahead.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>

#include "io/text/format.h"

enum { SAMPLE_BLOCK = 64 << 10, LOOK_MICROS = 100000 };

static status read_more(lookahead *t) {
    buffer *text = &t->in->lines.text;
    size_t before = text->length;
    flow state;
    const atomic_bool *interrupt = t->source->options.interrupt;
    if (interrupt && atomic_load(interrupt))
        return ERR_STOPPED;
    TRY(decoder_read(&t->in->decoder, text, SAMPLE_BLOCK, &state, t->err));
    t->dry = state == FLOW_DRY;
    t->in->flow = t->dry ? FLOW_MORE : state;
    if (text->length == before)
        return OK;
    if (!t->source->started && !t->lines &&
        memchr(text->data + before - (before > 0), '\r', text->length - before)) {
        decoder_sniff_line_ends(&t->in->decoder, text);
        before = 0;
    }
    t->lines += count_lines(text->data + before, text->length - before);
    return OK;
}

static status await(const lookahead *t, int64_t deadline) {
    int64_t wait = deadline == TIME_NEVER ? TIME_NEVER : MAX(deadline - source_clock(), 0);
    if (t->in->decoder.raw.follow)
        wait = MIN(wait, LOOK_MICROS);
    struct pollfd fds[] = {{.fd = t->source->options.interrupt_fd, .events = POLLIN},
                           {.fd = raw_poll_fd(&t->in->decoder.raw), .events = POLLIN}};
    int millis = wait == TIME_NEVER ? -1 : (int)MIN((wait + 999) / 1000, INT_MAX);
    if (poll(fds, COUNT_OF(fds), millis) < 0 && errno != EINTR)
        return fail(t->err, ERR_IO, "cannot wait for %s: %s", t->source->report.label,
                    strerror(errno));
    return fds[0].revents ? ERR_STOPPED : OK;
}

status lookahead_pad(lookahead *t, size_t *length) {
    buffer *text = &t->in->lines.text;
    char *end = buffer_reserve(text, 1 + ARENA_PADDING);
    if (!end)
        return ERR_MEMORY;
    memset(end, 0, 1 + ARENA_PADDING);
    *length = complete_lines(text->data, text->length);
    if (t->in->flow != FLOW_MORE && *length < text->length) {
        *end = '\n';
        *length = text->length + 1;
    }
    return OK;
}

status lookahead_fill(lookahead *t, size_t lines, int64_t deadline) {
    buffer *text = &t->in->lines.text;
    while (t->lines < lines && text->length <= MAX_RECORD && t->in->flow == FLOW_MORE) {
        TRY(read_more(t));
        if (t->dry && source_clock() >= deadline)
            break;
        if (t->dry)
            TRY(await(t, deadline));
    }
    return OK;
}

int64_t lookahead_deadline(const lookahead *t) {
    return t->in->decoder.raw.regular ? 0 : source_clock() + PAUSE_MICROS;
}

status lookahead_further(lookahead *t, int64_t deadline, size_t *from, size_t *to) {
    buffer *text = &t->in->lines.text;
    *from = *to;
    if (t->in->flow != FLOW_MORE)
        return OK;
    if (!t->source->info.live) {
        memmove(text->data, text->data + *to, text->length -= *to);
        *from = 0;
        t->must_rewind = true;
    }
    TRY(lookahead_fill(t, t->lines + FIRST_ROWS, deadline));
    return lookahead_pad(t, to);
}

status lookahead_return(lookahead *t, int64_t position) {
    buffer *text = &t->in->lines.text;
    if (!t->must_rewind) {
        t->in->lines.given = t->in->lines.searched =
            text->length - (size_t)(t->in->decoder.position - position);
        return OK;
    }
    t->in->lines.given = t->in->lines.searched = 0;
    t->in->flow = FLOW_MORE;
    return decoder_seek(&t->in->decoder, position, text, t->err);
}
