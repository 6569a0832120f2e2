/* scan.c: text to columns.
 *
 * Delimited text is indexed a block at a time, small enough to stay in the first-level cache. Runs
 * of regular rows are then converted by column. Any other record, and every record of another
 * format, goes through record.h and target.h, which define the result. */
#include "io/in/scan.h"

#include "io/in/index.h"
#include "io/in/kernels.h"
#include "io/in/record.h"
#include "io/in/words.h"

enum { BLOCK = 16 << 10 };

typedef struct {
    draft *draft;
    const reader *reader;
    scan_input in;
    arena *scratch;
    uint32_t at; /* Where the next record starts. */
    bool stuck;  /* That record goes on in the next chunk. */
    splitter splitter;
    bool has_splitter;

    /* The fast path's. */
    uint32_t width;
    text_index index;
    uint32_t *marks; /* marks[-1] is just before the first record. */
    uint32_t *bounds, *misses;
    char *unescaped;
    bool *is_bad; /* For each row of a run; all false between runs. */
    bool any_bad;
    timestamp_memo **memos; /* For each target, once it is needed. */
} scanner;

/* Makes room for `more` rows, and for as many again as the rest of the text is likely to hold. */
static status make_room(scanner *s, uint32_t more) {
    draft *d = s->draft;
    if (d->rows + more <= d->capacity)
        return OK;
    size_t row_bytes = d->rows ? s->at / d->rows : (size_t)s->reader->layout->row_bytes;
    size_t likely = (s->in.length - s->at) / MAX(row_bytes, 1);
    return draft_reserve(d, d->rows + MAX(more, likely + likely / 16));
}

/* ---- One record ---- */

static status reject_record(scanner *s, const record *r, const char *why, const char *remedy) {
    reject bad = {.text = s->in.text + s->at, .length = r->length, .why = why, .remedy = remedy};
    return draft_reject(s->draft, bad, r->lines);
}

static status convert_record(scanner *s, const record *r) {
    draft *d = s->draft;
    TRY(make_room(s, 1));
    for (int i = 0; i < s->reader->target_count; i++) {
        const target *t = &s->reader->targets[i];
        value x;
        fault cause = target_convert(t, r->fields[t->slot], &x);
        if (cause)
            return reject_record(s, r,
                                 target_explain(t, cause, r->fields[t->slot], &d->batch->arena),
                                 fault_remedy(cause));
        TRY(draft_set(d, i, d->rows, &x));
    }
    return draft_accept(d, 1, r->lines);
}

static const char *explain_record(const scanner *s, const record *r) {
    if (r->kind == RECORD_OPEN)
        return s->in.final ? "a quote is never closed"
                           : "a quote is not closed within the limit of 16 MiB for a record";
    if (r->why)
        return r->why;
    return arena_printf(&s->draft->batch->arena, "the row has %d field%s, not %d", r->count,
                        r->count == 1 ? "" : "s", s->reader->layout->field_count);
}

static status take_record(scanner *s) {
    const reader *reader = s->reader;
    if (!s->has_splitter)
        TRY(splitter_open(&s->splitter, reader->layout, reader->names, reader->name_count,
                          s->scratch));
    s->has_splitter = true;
    record r;
    size_t left = s->in.length - s->at;
    TRY(splitter_next(&s->splitter, s->in.text + s->at, left, &s->draft->batch->arena, &r));
    s->stuck = r.kind == RECORD_OPEN && !s->in.final && left <= MAX_RECORD;
    if (s->stuck)
        return OK;
    if (r.kind == RECORD_NOISE)
        s->draft->piece->lines += r.lines;
    else if (r.kind == RECORD_ROW)
        TRY(convert_record(s, &r));
    else
        TRY(reject_record(s, &r, explain_record(s, &r), NULL));
    s->at += (uint32_t)r.length;
    return OK;
}

/* ---- A column of a run ---- */

/* What libcsv makes of a field whose quoting is regular. */
static status unquote(field_text raw, arena *keep, record_field *out) {
    *out = field_trim((record_field){raw.bytes, raw.length});
    if (!out->length || *out->bytes != '"') {
        out->bytes = out->length ? out->bytes : NULL;
        return OK;
    }
    *out = (record_field){out->bytes + 1, out->length - 2};
    if (!memchr(out->bytes, '"', out->length))
        return OK;
    char *copy = arena_alloc(keep, out->length);
    if (!copy)
        return ERR_MEMORY;
    uint32_t length = 0;
    for (uint32_t i = 0; i < out->length; i += out->bytes[i] == '"' ? 2 : 1)
        copy[length++] = out->bytes[i];
    *out = (record_field){copy, length};
    return OK;
}

static status convert_missed(scanner *s, int t, const field_list *raw, uint32_t row) {
    draft *d = s->draft;
    record_field field;
    value x;
    TRY(unquote(field_at(raw, row), &d->batch->arena, &field));
    if (!target_convert(&s->reader->targets[t], field, &x))
        return draft_set(d, t, d->rows + row, &x);
    s->any_bad = s->is_bad[row] = true;
    return OK;
}

/* Misses the rows that `factor` would take out of range. The misses stay in order. */
static uint32_t scale_times(int64_t *time, uint32_t count, int64_t factor, uint32_t *misses,
                            uint32_t missed) {
    for (uint32_t i = 0; i < missed; i++)
        time[misses[i]] = INT64_MAX;
    int64_t limit = (TIME_RANGE - 1) / factor;
    missed = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (LIKELY(time[i] >= -limit && time[i] <= limit))
            time[i] *= factor;
        else
            misses[missed++] = i;
    }
    return missed;
}

static uint32_t miss_all(uint32_t count, uint32_t *misses) {
    for (uint32_t i = 0; i < count; i++)
        misses[i] = i;
    return count;
}

static status run_time_kernel(scanner *s, int i, field_list f, int64_t *out, uint32_t *missed) {
    const target *t = &s->reader->targets[i];
    simd_level simd = s->reader->simd;
    int64_t factor = t->role == AS_CLOCK ? t->scale.per_second / MICROS_PER_SECOND : 1;
    if (t->role == AS_CLOCK && t->scale.type != TYPE_TIME) {
        *missed = scale_times(out, f.count, t->scale.per_number, s->misses,
                              read_integers(f, simd, out, s->misses));
    } else if (t->layout->time_format) {
        *missed = miss_all(f.count, s->misses);
    } else {
        if (!s->memos[i] && !(s->memos[i] = timestamp_memo_new(s->scratch)))
            return ERR_MEMORY;
        *missed = read_timestamps(f, s->memos[i], simd, out, s->misses);
        if (factor > 1)
            *missed = scale_times(out, f.count, factor, s->misses, *missed);
    }
    return OK;
}

/* Takes off quotes and CRs. A number in either is merely missed, so its first row decides. */
static status unwrap(scanner *s, const target *t, field_list *f) {
    field_text first = field_at(f, 0);
    bool end_lines = (uint32_t)t->slot + 1 == s->width;
    bool has_return = end_lines && first.length && first.bytes[first.length - 1] == '\r';
    bool is_text = t->type == TYPE_TEXT;
    if (has_return || (is_text ? s->index.quotes : *first.bytes == '"'))
        *f = fields_unwrap(*f, end_lines, s->bounds);
    if (!is_text || !s->index.doubled_quotes || !fields_hold_quotes(*f))
        return OK;
    if (!s->unescaped && !(s->unescaped = arena_alloc(s->scratch, BLOCK + ARENA_PADDING)))
        return ERR_MEMORY;
    uint32_t length = fields_unescape(*f, s->reader->simd, s->bounds, s->unescaped);
    f->text = arena_copy(&s->draft->batch->arena, s->unescaped, length);
    return f->text ? OK : ERR_MEMORY;
}

/* Text that is not ASCII goes through draft_set, which sees that it is valid. */
static status check_encoding(draft *d, int t, uint32_t count) {
    for (uint32_t row = d->rows; row < d->rows + count; row++) {
        const text_ref *text = &d->vectors[t].text[row];
        if (text->length <= TEXT_INLINE && !((text->words[0] | text->words[1]) & EACH_BYTE(0x80)))
            continue;
        value x = vector_get(&d->vectors[t], row);
        TRY(draft_set(d, t, row, &x));
    }
    return OK;
}

static status convert_column(scanner *s, int i, const uint32_t *marks, uint32_t count) {
    draft *d = s->draft;
    const target *t = &s->reader->targets[i];
    const field_list raw = {s->in.text, marks + t->slot - 1, s->width, count};
    field_list f = raw;
    TRY(unwrap(s, t, &f));
    vector v = vector_from(&d->vectors[i], d->rows);
    if (v.valid)
        memset(v.valid, 1, count);
    simd_level simd = s->reader->simd;
    bool borrows = false;
    uint32_t missed;
    if (t->role == AS_CLOCK || t->type == TYPE_TIME)
        TRY(run_time_kernel(s, i, f, v.i64, &missed));
    else if (t->type == TYPE_TEXT)
        missed = read_texts(f, simd, v.text, &borrows, s->misses);
    else if (t->type == TYPE_REAL)
        missed = read_reals(f, t->field->style == NUMBER_COMMA ? ',' : '.', simd, v.f64, s->misses);
    else if (t->type == TYPE_INT && t->role == AS_VALUE)
        missed = read_integers(f, simd, v.i64, s->misses);
    else
        missed = miss_all(count, s->misses);
    d->borrows |= borrows && f.text == raw.text;
    for (uint32_t m = 0; m < missed; m++)
        TRY(convert_missed(s, i, &raw, s->misses[m]));
    return t->type == TYPE_TEXT && s->index.non_ascii ? check_encoding(d, i, count) : OK;
}

/* ---- Runs of rows ---- */

/* Accepts the good rows of a run one by one. The general path words the faults of the others. */
static status accept_slowly(scanner *s, const uint32_t *marks, uint32_t count) {
    draft *d = s->draft;
    uint32_t first = d->rows;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t end = marks[(i + 1) * s->width - 1] + 1;
        if (s->is_bad[i]) {
            TRY(take_record(s));
        } else {
            draft_move(d, d->rows, first + i);
            TRY(draft_accept(d, 1, count_lines(s->in.text + s->at, end - s->at)));
        }
        s->is_bad[i] = false;
        s->at = end;
    }
    s->any_bad = false;
    return OK;
}

static status take_run(scanner *s, const uint32_t *marks, uint32_t count) {
    TRY(make_room(s, count));
    for (int i = 0; i < s->reader->target_count; i++)
        TRY(convert_column(s, i, marks, count));
    if (s->any_bad || s->index.quoted_line_ends)
        return accept_slowly(s, marks, count);
    s->at = marks[count * s->width - 1] + 1;
    return draft_accept(s->draft, count, count);
}

/* How many of the next `most` groups of marks end a line that is not noise. */
static uint32_t count_rows(const scanner *s, const uint32_t *marks, uint32_t most) {
    const reader *r = s->reader;
    const char *text = s->in.text;
    const char *row = text + s->at;
    size_t width = s->width;
    for (uint32_t i = 0; i < most; i++) {
        const char *end = text + marks[(i + 1) * width - 1];
        if (UNLIKELY(*end != '\n'))
            return i;
        if (UNLIKELY(r->starts_noise[(uint8_t)row[*row == '"']]) && is_noise(r->layout, row))
            return i;
        row = end + 1;
    }
    return most;
}

/* How many of the next `most` rows have no line end before their last mark, and nothing in the
 * fields that a delimiter at the end of each line makes. */
static uint32_t count_well_formed(const scanner *s, const uint32_t *marks, uint32_t most) {
    for (uint32_t i = 0; i < most; i++, marks += s->width) {
        for (uint32_t f = 0; f + 1 < s->width; f++)
            if (s->in.text[marks[f]] == '\n')
                return i;
        for (int f = s->reader->layout->field_count; f < (int)s->width; f++) {
            uint32_t start = marks[f - 1] + 1;
            if (field_trim((record_field){s->in.text + start, marks[f] - start}).length)
                return i;
        }
    }
    return most;
}

/* Takes the records that the index covers, or else at least one. */
static status take_block(scanner *s) {
    const layout *l = s->reader->layout;
    uint32_t end = (uint32_t)MIN(s->at + BLOCK, s->in.length);
    s->marks[-1] = s->at - 1;
    s->index = indexer_choose(s->reader->simd)(s->in.text, s->at, end, l->delimiter, s->marks);
    if (!s->index.line_ends)
        return take_record(s);
    const uint32_t *marks = s->marks;
    const uint32_t *last = marks + s->index.mark_count;
    while (s->in.text[last[-1]] != '\n')
        last--;
    while (marks < last) {
        uint32_t rows = count_rows(s, marks, (uint32_t)(last - marks) / s->width);
        if (marks > s->marks || rows != s->index.line_ends || l->field_count < l->width)
            rows = count_well_formed(s, marks, rows);
        TRY(rows ? take_run(s, marks, rows) : take_record(s));
        marks += (size_t)rows * s->width;
        while (marks < last && *marks < s->at)
            marks++;
    }
    return OK;
}

static status open_fast_path(scanner *s) {
    size_t bytes = MIN(s->in.length, BLOCK);
    size_t rows = bytes / s->width + 1;
    s->marks = ARENA_ARRAY(s->scratch, uint32_t, 1 + bytes + INDEX_SLACK + 3 * rows);
    s->is_bad = arena_zalloc(s->scratch, rows);
    s->memos = arena_zalloc(s->scratch, (size_t)s->reader->target_count * sizeof *s->memos);
    if (!s->marks || !s->is_bad || !s->memos)
        return ERR_MEMORY;
    s->marks++;
    s->bounds = s->marks + bytes + INDEX_SLACK;
    s->misses = s->bounds + 2 * rows;
    return OK;
}

status scan_text(draft *d, scan_input in, arena *scratch) {
    const layout *l = d->reader->layout;
    scanner s = {
        .draft = d, .reader = d->reader, .in = in, .scratch = scratch, .width = (uint32_t)l->width};
    bool fast = !in.general && in.length && l->field_count && !layout_line_format(l);
    if (fast)
        TRY(open_fast_path(&s));
    while (s.at < in.length && !s.stuck)
        TRY(fast ? take_block(&s) : take_record(&s));
    d->piece->length = s.at;
    d->piece->open_length = in.length - s.at;
    d->borrows |= s.stuck || d->reader->keeps_text;
    d->piece->text = d->borrows ? in.text : NULL;
    return OK;
}
