#include "io/convert/convert.h"

#include <math.h>

#include "io/schema/field.h"
#include "io/text/words.h"

status converter_open(converter *c, scan_builder *d, const char *text, size_t bytes,
                      arena *scratch) {
    const scan_plan *r = d->plan;
    size_t rows = bytes / (size_t)r->schema->width + 1;
    *c =
        (converter){.builder = d,
                    .text = text,
                    .bytes = bytes,
                    .width = (uint32_t)r->schema->width,
                    .scratch = scratch,
                    .is_bad = arena_zalloc(scratch, rows),
                    .bounds = ARENA_ARRAY(scratch, uint32_t, 2 * rows),
                    .misses = ARENA_ARRAY(scratch, uint32_t, rows),
                    .memos = arena_zalloc(scratch, (size_t)r->conversion_count * sizeof *c->memos)};
    return c->is_bad && c->bounds && c->misses && c->memos ? OK : ERR_MEMORY;
}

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

static bool is_time(const conversion *t) {
    return t->role == AS_CLOCK || t->type == TYPE_TIME;
}

static bool repeats(const field_list *f, uint32_t row) {
    field_text before = field_at(f, row - 1);
    field_text field = field_at(f, row);
    return field.length == before.length && !memcmp(field.bytes, before.bytes, field.length);
}

static status convert_missed(converter *c, int t, const field_list *raw, uint32_t row) {
    scan_builder *d = c->builder;
    record_field field;
    value x;
    /* Times that no kernel reads are costly, and tend to repeat. */
    if (row && is_time(&c->builder->plan->conversions[t]) && !c->is_bad[row - 1] &&
        repeats(raw, row)) {
        x = vector_get(&d->vectors[t], d->rows + row - 1);
        return builder_set(d, t, d->rows + row, &x);
    }
    TRY(unquote(field_at(raw, row), &d->batch->arena, &field));
    if (!convert_text(&c->builder->plan->conversions[t], field, &x))
        return builder_set(d, t, d->rows + row, &x);
    c->any_bad = c->is_bad[row] = true;
    return OK;
}

/* Misses the rows that `factor` would take out of range. */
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

/* The same for times with fractions, which are read as reals first. */
static uint32_t scale_reals(int64_t *time, uint32_t count, int64_t factor, uint32_t *misses,
                            uint32_t missed) {
    const double *reals = (const double *)time;
    for (uint32_t i = 0; i < missed; i++)
        ((double *)time)[misses[i]] = INFINITY;
    missed = 0;
    for (uint32_t i = 0; i < count; i++)
        if (scale_real(reals[i], factor, &time[i]))
            misses[missed++] = i;
    return missed;
}

static char decimal_mark_of(const conversion *t) {
    return t->field->style == NUMBER_COMMA ? ',' : '.';
}

static uint32_t miss_all(uint32_t count, uint32_t *misses) {
    for (uint32_t i = 0; i < count; i++)
        misses[i] = i;
    return count;
}

static status run_time_kernel(converter *c, int i, field_list f, int64_t *out, uint32_t *missed) {
    const conversion *t = &c->builder->plan->conversions[i];
    simd_level simd = c->builder->plan->simd;
    int64_t factor = t->role == AS_CLOCK ? t->scale.per_second / MICROS_PER_SECOND : 1;
    if (t->role == AS_CLOCK && t->scale.type == TYPE_REAL) {
        *missed = scale_reals(out, f.count, t->scale.per_number, c->misses,
                              read_reals(f, decimal_mark_of(t), simd, (double *)out, c->misses));
    } else if (t->role == AS_CLOCK && t->scale.type == TYPE_INT) {
        *missed = scale_times(out, f.count, t->scale.per_number, c->misses,
                              read_integers(f, simd, out, c->misses));
    } else if (t->schema->time_format) {
        *missed = miss_all(f.count, c->misses);
    } else {
        if (!c->memos[i] && !(c->memos[i] = timestamp_memo_new(c->scratch)))
            return ERR_MEMORY;
        *missed = read_timestamps(f, c->memos[i], simd, out, c->misses);
        if (factor > 1)
            *missed = scale_times(out, f.count, factor, c->misses, *missed);
    }
    return OK;
}

/* Takes off padding, quotes and CRs. A kernel merely misses a field that still has them, so the
 * first row decides; but quotes would pass for text. */
static status unwrap(converter *c, const conversion *t, field_list *f) {
    field_text first = field_at(f, 0);
    bool end_lines = (uint32_t)t->slot + 1 == c->width;
    bool has_return = end_lines && first.length && first.bytes[first.length - 1] == '\r';
    bool is_text = t->type == TYPE_TEXT;
    if (first.length && (*first.bytes == ' ' || first.bytes[first.length - 1] == ' '))
        *f = fields_trim(*f, c->bounds);
    if (has_return || (is_text ? c->index->quotes : *first.bytes == '"'))
        *f = fields_unwrap(*f, end_lines, c->bounds);
    if (!is_text || !c->index->doubled_quotes || !fields_hold_quotes(*f))
        return OK;
    if (!c->unescaped && !(c->unescaped = arena_alloc(c->scratch, c->bytes + ARENA_PADDING)))
        return ERR_MEMORY;
    uint32_t length = fields_unescape(*f, c->builder->plan->simd, c->bounds, c->unescaped);
    f->text = arena_copy(&c->builder->batch->arena, c->unescaped, length);
    return f->text ? OK : ERR_MEMORY;
}

/* Text that is not ASCII goes through builder_set, which sees that it is valid. */
static status check_encoding(scan_builder *d, int t, uint32_t count) {
    for (uint32_t row = d->rows; row < d->rows + count; row++) {
        const text_ref *text = &d->vectors[t].text[row];
        if (text->length <= TEXT_INLINE && !((text->words[0] | text->words[1]) & EACH_BYTE(0x80)))
            continue;
        value x = vector_get(&d->vectors[t], row);
        TRY(builder_set(d, t, row, &x));
    }
    return OK;
}

static status convert_column(converter *c, int i, const uint32_t *marks, uint32_t count) {
    scan_builder *d = c->builder;
    const conversion *t = &c->builder->plan->conversions[i];
    const field_list raw = {c->text, marks + t->slot - 1, c->width, count};
    field_list f = raw;
    TRY(unwrap(c, t, &f));
    vector v = vector_from(&d->vectors[i], d->rows);
    if (v.valid)
        memset(v.valid, 1, count);
    simd_level simd = c->builder->plan->simd;
    bool borrows = false;
    uint32_t missed;
    if (is_time(t))
        TRY(run_time_kernel(c, i, f, v.i64, &missed));
    else if (t->type == TYPE_TEXT)
        missed = read_texts(f, simd, v.text, &borrows, c->misses);
    else if (t->type == TYPE_REAL)
        missed = read_reals(f, decimal_mark_of(t), simd, v.f64, c->misses);
    else if (t->type == TYPE_INT && t->role == AS_VALUE)
        missed = read_integers(f, simd, v.i64, c->misses);
    else
        missed = miss_all(count, c->misses);
    d->borrows |= borrows && f.text == raw.text;
    for (uint32_t m = 0; m < missed; m++)
        TRY(convert_missed(c, i, &raw, c->misses[m]));
    return t->type == TYPE_TEXT && c->index->non_ascii ? check_encoding(d, i, count) : OK;
}

status convert_run(converter *c, const text_index *index, const uint32_t *marks, uint32_t count) {
    if (c->any_bad)
        memset(c->is_bad, 0, c->count);
    c->any_bad = false;
    c->count = count;
    c->index = index;
    for (int i = 0; i < c->builder->plan->conversion_count; i++)
        TRY(convert_column(c, i, marks, count));
    return OK;
}
