/* source.c: the class of sources that are text: files, pipes and followed paths.
 *
 * Cutting runs on one thread, so it touches as few bytes as it can. Of a plain finished file it
 * reads only enough to find each cut; other text is read once, into a line_buffer. */
#include <unistd.h>

#include "io/bytes/rotation.h"
#include "io/text/input.h"
#include "io/text/scanner.h"

/* How often a followed file is looked at, with and without the kernel's notifications. */
enum { WATCHED_LOOK = 500000, UNWATCHED_LOOK = 50000 };

static status open_text(source *s, failure *err) {
    const source_options *o = &s->options;
    text_input *in = s->state;
    raw_input *raw = &in->decoder.raw;
    in->decoder.packed.mem = in->decoder.wide.mem = in->lines.text.mem = s->mem;
    in->decoder.parallel = o->parallel;
    in->decoder.given_encoding = o->encoding;
    in->decoder.guesses_nothing = o->raw_lines;
    in->decoder.is_not_json =
        format_given(o) != FORMAT_NONE && format_given(o) != format_named("json");
    TRY(raw_open(raw, o->path, o->fd, s->report.label, o->is_member ? FOLLOW_FILE : o->follow,
                 err));
    raw->follow &= o->follow;
    s->info.live = !raw->regular || raw->follow;
    s->size = raw->size - raw->start;
    if (raw->regular || !o->resumable)
        return OK;
    fail(err, ERR_USAGE, "--state cannot rewind %s, which is a pipe and not a file", raw->label);
    return with_hint(err, ERR_USAGE, "Write the input to a file, and read that with --follow.");
}

static void close_text(source *s) {
    text_input *in = s->state;
    decoder_close(&in->decoder);
    buffer_free(&in->lines.text);
}

/* ---- Cutting ---- */

/* The first line end that a row seems to follow, else the first of all, or NULL. A cut inside a
 * record would have the next chunk scanned again, on this thread. */
static const char *likely_record_end(const input_schema *l, const char *text, size_t length) {
    const text_format *format = text_format_of(l);
    const char *first = memchr(text, '\n', length), *last = memrchr(text, '\n', length);
    for (const char *end = first; format->is_row && end != last;
         end = memchr(end + 1, '\n', (size_t)(last - end)))
        if (format->is_row(l, end + 1, (size_t)(last - end)))
            return end;
    return first;
}

/* Leaves `*item` alone if the next lines had better be read here. */
static status cut_file_part(source *s, text_input *in, batch **item) {
    const raw_input *raw = &in->decoder.raw;
    if (raw->follow || raw->successor_count || in->at_top || in->flow != FLOW_MORE ||
        !decoder_is_verbatim(&in->decoder) || joins_lines(&s->schema))
        return OK;
    int64_t unread = (int64_t)lines_left(&in->lines);
    int64_t start = raw->offset - unread;
    size_t length = text_chunk_size(s);
    char probe[CUT_SLACK];
    ssize_t got = pread(raw->fd, probe, sizeof probe, start + (int64_t)length);
    const char *end = got > 0 ? likely_record_end(&s->schema, probe, (size_t)got) : NULL;
    if (!end)
        return OK;
    chunk *c;
    TRY(source_new_chunk(s, length + (size_t)(end - probe) + 1, item, &c));
    c->file = raw;
    c->offset = start;
    decoder_skip(&in->decoder, (int64_t)c->length - unread);
    in->lines.text.length = in->lines.given = in->lines.searched = 0;
    return OK;
}

static status pass_top(source *s, text_input *in, failure *err) {
    size_t length = lines_next_cut(&in->lines, s), skipped = 0;
    const text_format *format = text_format_of(&s->schema);
    in->at_top = !length;
    if (!length || !format->skip_header)
        return OK;
    sample top = {&s->options, s->report.label, in->lines.text.data + in->lines.given, length};
    TRY(format->skip_header(&s->schema, &top, &skipped, err));
    in->lines.given += skipped;
    s->lines_before += count_lines(top.text, skipped);
    return OK;
}

static status read_text(source *s, text_input *in, flow *state, failure *err) {
    lines_drop_given(&in->lines);
    size_t size = text_chunk_size(s);
    int64_t offset = in->decoder.raw.offset;
    if (!buffer_reserve(&in->lines.text, size + ARENA_PADDING))
        return ERR_MEMORY;
    TRY(decoder_read(&in->decoder, &in->lines.text, size, state, err));
    if (in->decoder.packing == CODING_APPLIED)
        s->report.to->bytes += in->decoder.raw.offset - offset;
    bool has_copy = false;
    if (*state == FLOW_FILE_END)
        TRY(raw_turn_to_copy(&in->decoder.raw, s->mem, &has_copy, err));
    *state = has_copy ? FLOW_MORE : *state;
    in->flow = *state == FLOW_DRY ? FLOW_MORE : *state;
    if (!has_copy)
        return OK;
    in->lines.searched = in->lines.held = 0;
    return decoder_seek(&in->decoder, text_offset(in), &in->lines.text, err);
}

static void heed_limit(text_input *in) {
    if (!in->limit || text_offset(in) < in->limit)
        return;
    decoder_skip(&in->decoder, -(int64_t)lines_left(&in->lines));
    in->lines.text.length = in->lines.given = in->lines.searched = in->lines.held = 0;
    in->flow = FLOW_END;
}

static status next_chunk(source *s, text_input *in, batch **item, failure *err) {
    for (flow state = FLOW_MORE;;) {
        heed_limit(in);
        if (!s->stopped)
            TRY(cut_file_part(s, in, item));
        if (!*item && in->at_top)
            TRY(pass_top(s, in, err));
        const buffer *text = &in->lines.text;
        in->lines.is_dry = state == FLOW_DRY;
        in->lines.is_over = in->flow == FLOW_MORE
                                ? s->stopped
                                : text->length && text->data[text->length - 1] == '\n';
        if (!*item)
            TRY(lines_cut(&in->lines, s, item));
        if (*item || state == FLOW_DRY)
            return OK;
        if (state == FLOW_END) /* An empty chunk, so that the caller can see the end coming. */
            return source_new_chunk(s, 0, item, &(chunk *){NULL});
        if (s->stopped || in->flow == FLOW_END)
            return lines_cut_end(&in->lines, s, in->flow != FLOW_MORE, true, item);
        if (in->flow == FLOW_FILE_END) {
            TRY(lines_cut_end(&in->lines, s, true, false, item));
            decoder_advance(&in->decoder);
            in->flow = FLOW_MORE;
            in->at_top = true;
            return OK;
        }
        TRY(read_text(s, in, &state, err));
    }
}

static status cut(source *s, batch **item, failure *err) {
    text_input *in = s->state;
    int64_t before = s->position;
    in->decoder.raw.follow &= s->options.follow; /* A resumed table is not followed after all. */
    TRY(next_chunk(s, in, item, err));
    text_note_writing(s);
    if (in->decoder.has_replaced && !in->has_warned)
        report_say(&s->report, REPORT_WARNING,
                   "%s has bytes that are no characters of its encoding; they are read as U+FFFD",
                   s->report.label);
    in->has_warned = in->decoder.has_replaced;
    if (in->decoder.packing != CODING_APPLIED)
        s->report.to->bytes += s->position - before;
    return OK;
}

static bool at_end(const source *s) {
    const text_input *in = s->state;
    size_t left = lines_left(&in->lines);
    return (s->stopped || in->flow == FLOW_END) &&
           complete_lines(in->lines.text.data + in->lines.given, left) <=
               (in->flow == FLOW_END ? in->lines.held : 0);
}

static source_wakeup wakeup(const source *s) {
    const text_input *in = s->state;
    const raw_input *raw = &in->decoder.raw;
    int64_t interval = raw->notify >= 0 && !in->lines.held ? WATCHED_LOOK : UNWATCHED_LOOK;
    return (source_wakeup){raw_poll_fd(raw), raw->follow || in->lines.held ? interval : 0};
}

/* ---- Saving and loading ---- */

static status report_gap(source *s, text_input *in) {
    report_lost_file(&s->report, s->report.label);
    in->at_top = true;
    s->lines_before = 0;
    batch *item = NULL;
    status made = lines_cut_end(&in->lines, s, false, false, &item);
    return source_queue(s, item, made);
}

/* What was read and not yet given is read again. */
static status persist(source *s, archive *a, failure *err) {
    text_input *in = s->state;
    int64_t offset = text_offset(in);
    bool found = true;
    archive_i64(a, &offset);
    archive_bool(a, &in->decoder.cr_lines);
    archive_bool(a, &in->at_top);
    TRY(raw_persist(&in->decoder.raw, a, s->mem, &found, err));
    if (!a->loading || !archive_check(a, offset >= 0 && text_format_of(&s->schema) ? OK : ERR_DATA))
        return OK;
    return found ? decoder_seek(&in->decoder, offset, &in->lines.text, err) : report_gap(s, in);
}

const source_class text_source = {.size = sizeof(text_input),
                                  .open = open_text,
                                  .close = close_text,
                                  .describe = text_describe,
                                  .search = text_search,
                                  .skip_to_end = text_skip_to_end,
                                  .narrow = text_narrow,
                                  .cut = cut,
                                  .at_end = at_end,
                                  .wakeup = wakeup,
                                  .scan = text_scan,
                                  .list_records = text_list_records,
                                  .persist = persist};
