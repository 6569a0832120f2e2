/* scan.c: text to columns.
 *
 * Delimited text is indexed a block at a time, small enough to stay in the first-level cache. Runs
 * of regular rows are then converted by column. Any other record, and every record of another
 * format, goes through record.h and conversion.h, which define the result. */
#include "io/delimited/scan.h"

#include "io/delimited/convert.h"
#include "io/text/record.h"

enum { BLOCK = 16 << 10 };

typedef struct {
    scan_builder *builder;
    const scan_plan *plan;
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
    converter converter;
} scanner;

/* Makes room for `more` rows, and for as many again as the rest of the text is likely to hold. */
static status make_room(scanner *s, uint32_t more) {
    scan_builder *d = s->builder;
    if (d->rows + more <= d->capacity)
        return OK;
    size_t row_bytes = d->rows ? s->at / d->rows : (size_t)s->plan->schema->row_bytes;
    size_t likely = (s->in.length - s->at) / MAX(row_bytes, 1);
    return builder_reserve(d, d->rows + MAX(more, likely + likely / 16));
}

/* ---- One record ---- */

static status reject_record(scanner *s, const record *r, const char *why, const char *remedy) {
    reject bad = {.text = s->in.text + s->at, .length = r->length, .why = why, .remedy = remedy};
    return builder_reject(s->builder, bad, r->lines);
}

static status convert_record(scanner *s, const record *r) {
    scan_builder *d = s->builder;
    TRY(make_room(s, 1));
    for (int i = 0; i < s->plan->conversion_count; i++) {
        const conversion *t = &s->plan->conversions[i];
        value x;
        fault cause = convert_text(t, r->fields[t->slot], &x);
        if (cause)
            return reject_record(s, r,
                                 explain_fault(t, cause, r->fields[t->slot], &d->batch->arena),
                                 fault_remedy(cause));
        TRY(builder_set(d, i, d->rows, &x));
    }
    return builder_accept(d, 1, r->lines);
}

static bool is_never_closed(const scanner *s) {
    return s->in.final || (s->in.drops_quote && !s->at);
}

static const char *explain_record(const scanner *s, const record *r) {
    if (r->kind == RECORD_OPEN)
        return is_never_closed(s) ? "a quote is never closed"
                                  : "a quote is not closed within the limit of 16 MiB for a record";
    if (r->why)
        return r->why;
    return arena_printf(&s->builder->batch->arena, "the row has %d field%s, not %d", r->count,
                        r->count == 1 ? "" : "s", s->plan->schema->field_count);
}

static status take_record(scanner *s) {
    const scan_plan *plan = s->plan;
    if (!s->has_splitter)
        TRY(splitter_open(&s->splitter, plan->schema, plan->names, plan->name_count, s->scratch));
    s->has_splitter = true;
    record r;
    size_t left = s->in.length - s->at;
    TRY(splitter_next(&s->splitter, s->in.text + s->at, left, &s->builder->batch->arena, &r));
    s->stuck = r.kind == RECORD_OPEN && !is_never_closed(s) && left <= MAX_RECORD;
    if (s->stuck)
        return OK;
    if (r.kind == RECORD_NOISE)
        s->builder->scanned->lines += r.lines;
    else if (r.kind == RECORD_ROW)
        TRY(convert_record(s, &r));
    else
        TRY(reject_record(s, &r, explain_record(s, &r), NULL));
    s->at += (uint32_t)r.length;
    return OK;
}

/* ---- Runs of rows ---- */

/* Accepts the good rows of a run one by one. The general path words the faults of the others. */
static status accept_slowly(scanner *s, const uint32_t *marks, uint32_t count) {
    scan_builder *d = s->builder;
    uint32_t first = d->rows;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t end = marks[(i + 1) * s->width - 1] + 1;
        if (s->converter.is_bad[i]) {
            TRY(take_record(s));
        } else {
            builder_move(d, d->rows, first + i);
            TRY(builder_accept(d, 1, count_lines(s->in.text + s->at, end - s->at)));
        }
        s->at = end;
    }
    return OK;
}

static status take_run(scanner *s, const uint32_t *marks, uint32_t count) {
    TRY(make_room(s, count));
    TRY(convert_run(&s->converter, &s->index, marks, count));
    if (s->converter.any_bad || s->index.quoted_line_ends)
        return accept_slowly(s, marks, count);
    s->at = marks[count * s->width - 1] + 1;
    return builder_accept(s->builder, count, count);
}

/* How many of the next `most` groups of marks end a line that is not noise. */
static uint32_t count_rows(const scanner *s, const uint32_t *marks, uint32_t most) {
    const scan_plan *r = s->plan;
    const char *text = s->in.text;
    const char *row = text + s->at;
    size_t width = s->width;
    for (uint32_t i = 0; i < most; i++) {
        const char *end = text + marks[(i + 1) * width - 1];
        if (UNLIKELY(*end != '\n'))
            return i;
        if (UNLIKELY(r->starts_noise[(uint8_t)row[*row == '"']]) && is_noise(r->schema, row))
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
        for (int f = s->plan->schema->field_count; f < (int)s->width; f++) {
            uint32_t start = marks[f - 1] + 1;
            if (field_trim((record_field){s->in.text + start, marks[f] - start}).length)
                return i;
        }
    }
    return most;
}

/* Takes the records that the index covers, or else at least one. */
static status take_block(scanner *s) {
    const input_schema *l = s->plan->schema;
    uint32_t end = (uint32_t)MIN(s->at + BLOCK, s->in.length);
    s->marks[-1] = s->at - 1;
    s->index = indexer_choose(s->plan->simd)(s->in.text, s->at, end, l->delimiter, s->marks);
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
    uint32_t *room = ARENA_ARRAY(s->scratch, uint32_t, 1 + bytes + INDEX_SLACK);
    if (!room)
        return ERR_MEMORY;
    s->marks = room + 1;
    return converter_open(&s->converter, s->builder, s->in.text, bytes, s->scratch);
}

status scan_text(scan_builder *d, scan_input in, arena *scratch) {
    const input_schema *l = d->plan->schema;
    scanner s = {
        .builder = d, .plan = d->plan, .in = in, .scratch = scratch, .width = (uint32_t)l->width};
    bool fast = !in.general && in.length && l->field_count && !schema_line_format(l);
    if (fast)
        TRY(open_fast_path(&s));
    while (s.at < in.length && !s.stuck)
        TRY(fast ? take_block(&s) : take_record(&s));
    d->scanned->length = s.at;
    d->scanned->open_length = in.length - s.at;
    d->borrows |= s.stuck || d->plan->keeps_text;
    d->scanned->text = d->borrows ? in.text : NULL;
    return OK;
}
