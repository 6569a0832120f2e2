/* seek.c: passing over text without reading it: to its end, or to a range of times.
 *
 * Nothing proves that a file is in time order but reading it. So a small one is read, and a large
 * one is sampled from end to end: however far time steps back among the samples, several times
 * that much is read on each side of the range. A file in no order is then read whole. */
#include <inttypes.h>
#include <unistd.h>

#include "io/scan/member.h"
#include "io/text/format.h"
#include "io/text/input.h"

enum { SMALL_FILE = 16 << 20, SAMPLES = 256, SAMPLE_BYTES = 16 << 10, CAUTION = 4 };

/* Goes on from `position` of the text, which is further on. */
static status turn_to(source *s, int64_t position, failure *err) {
    text_input *in = s->state;
    if (position <= text_offset(in))
        return OK;
    s->position += position - text_offset(in);
    s->lines_before = UNCOUNTED_LINES;
    in->lines.given = in->lines.searched = 0;
    in->flow = FLOW_MORE;
    return decoder_seek(&in->decoder, position, &in->lines.text, err);
}

/* ---- The end ---- */

static status find_last_line_end(const source *s, int64_t *end, failure *err) {
    const text_input *in = s->state;
    const raw_input *raw = &in->decoder.raw;
    char block[SAMPLE_BYTES];
    int64_t marks = raw->offset - in->decoder.position;
    for (*end = raw->size - marks; *end > 0;) {
        size_t size = (size_t)MIN(*end, SAMPLE_BYTES);
        *end -= (int64_t)size;
        TRY(raw_read_at(raw, block, size, *end + marks, err));
        size_t lines = complete_lines(block, size);
        if (lines) {
            *end += (int64_t)lines;
            break;
        }
    }
    return OK;
}

static status read_to_end(source *s, failure *err) {
    text_input *in = s->state;
    line_buffer *lines = &in->lines;
    for (flow state = in->flow;;) {
        size_t length = complete_lines(lines->text.data + lines->given, lines_left(lines));
        s->lines_before += count_lines(lines->text.data + lines->given, length);
        s->position += (int64_t)length;
        lines->given += length;
        lines_drop_given(lines);
        if (state != FLOW_MORE || lines_left(lines) > MAX_RECORD)
            return OK;
        TRY(decoder_read(&in->decoder, &lines->text, LARGEST_CHUNK, &state, err));
        in->flow = state == FLOW_DRY ? FLOW_MORE : state;
    }
}

status text_skip_to_end(source *s, failure *err) {
    const decoder *in = &((text_input *)s->state)->decoder;
    int64_t end;
    if (!in->raw.regular || !in->raw.size || !in->position)
        return OK;
    if (!decoder_is_verbatim(in))
        return read_to_end(s, err);
    TRY(find_last_line_end(s, &end, err));
    return turn_to(s, end, err);
}

/* ---- A range of times ---- */

typedef struct {
    int64_t offset; /* In the file, of a row among these; 0 if there is none. */
    int64_t least, greatest;
    int64_t disorder; /* The longest step back. */
} time_sample;

static void summarise(const batch *rows, const char *text, int64_t offset, time_sample *out) {
    const scanned_chunk *scanned = batch_payload(rows, &scanned_payload);
    *out = (time_sample){.least = TIME_NEVER, .greatest = TIME_START};
    for (const int64_t *time = rows->time; time < rows->time + rows->rows; time++) {
        out->least = MIN(out->least, *time);
        out->greatest = MAX(out->greatest, *time);
        out->disorder = MAX(out->disorder, out->greatest - *time);
    }
    if (!rows->rows)
        return;
    /* The first lines may be the rest of a record, so the last row is the surest to be one. */
    size_t at = 0;
    for (uint32_t line = line_of_row(&scanned->lines, rows->rows - 1); line; line--)
        at += line_length(text + at, scanned->chunk->length - at);
    out->offset = offset + (int64_t)at;
}

static status take_sample(const scan_plan *clock, int64_t offset, time_sample *out, failure *err) {
    char block[SAMPLE_BYTES + ARENA_PADDING];
    const text_input *in = clock->source->state;
    TRY(raw_read_at(&in->decoder.raw, block, SAMPLE_BYTES, offset, err));
    size_t end = complete_lines(block, SAMPLE_BYTES), start = end ? line_length(block, end) : 0;
    memset(block + end, 0, ARENA_PADDING);
    chunk c = {end - start, block + start, .ends_file = true};
    batch *rows;
    status outcome = plan_scan_now(clock, &c, &rows, err);
    if (outcome == OK)
        summarise(rows, c.text, offset + (int64_t)start, out);
    batch_release(rows);
    return outcome;
}

/* Moves `*outside`, the offset of a row that is outside the range, toward `inside`. */
static status bisect(const scan_plan *clock, int64_t *outside, int64_t inside, int64_t bound,
                     failure *err) {
    while (imaxabs(inside - *outside) > LARGEST_CHUNK) {
        time_sample middle;
        int64_t at = *outside + (inside - *outside) / 2;
        TRY(take_sample(clock, at, &middle, err));
        if (middle.offset && (*outside < inside ? middle.greatest < bound : middle.least >= bound))
            *outside = middle.offset;
        else
            inside = at;
    }
    return OK;
}

/* Rows of the hour that repeats are told apart by those before them, which a sample lacks. So a
 * range that ends near a change of the clocks is widened by this much. */
static int64_t doubt_near(const scan_plan *clock, int64_t time) {
    zone_clock zone = zone_clock_for(clock->schema->zone, clock->scale.per_second);
    int64_t reach = 3 * 3600 * zone.per_second;
    int64_t before = zone_offset(&zone, time_clamped((__int128)time - reach));
    return zone_offset(&zone, time_after(time, reach)) < before ? 2 * reach : 0;
}

/* Narrows the offsets from `*from` to `*to`. */
static status find_range(const scan_plan *clock, int64_t *from, int64_t *to, failure *err) {
    time_sample samples[SAMPLES];
    int64_t start = *from, span = *to - SAMPLE_BYTES - start, disorder = 0, latest = TIME_START;
    for (int i = 0; i < SAMPLES; i++) {
        TRY(take_sample(clock, start + span * i / (SAMPLES - 1), &samples[i], err));
        if (!samples[i].offset)
            return OK;
        disorder = MAX(disorder,
                       MAX(samples[i].disorder, MAX(latest, samples[i].least) - samples[i].least));
        latest = MAX(latest, samples[i].greatest);
    }
    int64_t margin = MAX(MIN(disorder, TIME_RANGE / CAUTION / 2) * CAUTION,
                         plan_time_of(clock, MAX(clock->source->options.lateness, 0)));
    margin = MAX(margin, MAX(doubt_near(clock, clock->since), doubt_near(clock, clock->until)));
    int64_t since = MAX(clock->since, -TIME_RANGE) - MIN(margin, TIME_RANGE - 1);
    int64_t until = time_after(clock->until, margin);
    int first = 0, last = SAMPLES - 1;
    for (; first < SAMPLES && samples[first].greatest < since; first++)
        *from = samples[first].offset;
    for (; last >= first && samples[last].least >= until; last--)
        *to = samples[last].offset;
    if (first && first < SAMPLES)
        TRY(bisect(clock, from, samples[first].offset, since, err));
    return last >= 0 && last < SAMPLES - 1 ? bisect(clock, to, samples[last].offset, until, err)
                                           : OK;
}

status text_narrow(source *s, const scan_plan *clock, failure *err) {
    text_input *in = s->state;
    const raw_input *raw = &in->decoder.raw;
    if (raw->size < SMALL_FILE || raw->successor_count || in->at_top ||
        s->options.lateness == LATENESS_UNBOUNDED || clock->lacks_date)
        return OK;
    /* A source that has just been loaded may not have looked at its first bytes. */
    if (!in->decoder.position)
        TRY(decoder_read(&in->decoder, &in->lines.text, SAMPLE_BYTES, &(flow){0}, err));
    if (!decoder_is_verbatim(&in->decoder))
        return OK;
    int64_t marks = raw->offset - in->decoder.position, start = text_offset(in) + marks;
    int64_t from = start, to = raw->size;
    text_note_writing(s);
    TRY(find_range(clock, &from, &to, err));

    to = raw->follow ? raw->size : to;
    if (from - start + raw->size - to < SMALL_FILE / 2)
        return OK;
    report_say(&s->report, REPORT_NOTICE,
               "%s is in time order where it was sampled, so only %.1f%% of it is read; with "
               "--lateness unbounded, all is",
               s->report.label, 100.0 * (double)(to - from) / (double)raw->size);
    in->limit = to < raw->size ? to - marks : 0;
    return turn_to(s, from - marks, err);
}
