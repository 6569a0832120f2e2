#include "io/convert/convert.h"

#include <math.h>

#include "core/number/digits.h"
#include "io/bytes/utf8_check.h"
#include "io/schema/field.h"
#include "io/text/words.h"

enum { RECENT = 8 };

status converter_open(converter *c, scan_builder *d, const char *text, size_t bytes, size_t rows,
                      arena *scratch) {
    size_t memos = (size_t)d->plan->conversion_count * sizeof *c->memos;
    *c = (converter){.builder = d,
                     .text = text,
                     .bytes = bytes,
                     .scratch = scratch,
                     .is_bad = arena_zalloc(scratch, rows),
                     .bounds = ARENA_ARRAY(scratch, uint32_t, 2 * rows),
                     .misses = ARENA_ARRAY(scratch, uint32_t, rows),
                     .memos = arena_zalloc(scratch, memos)};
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
    return t->role == AS_CLOCK || type_is_timestamp(t->type);
}

/* The field as a splitter would give it. */
static status split_field(converter *c, int slot, uint32_t row, record_field *out) {
    if (!c->fields) {
        field_list raw = {c->text, c->marks + c->slots[slot] - 1, c->width, c->count};
        return unquote(field_at(&raw, row), &c->builder->batch->arena, out);
    }
    *out = c->fields[(size_t)row * c->width + (size_t)slot];
    return OK;
}

static bool same_field(record_field a, record_field b) {
    if (!a.bytes || !b.bytes)
        return a.bytes == b.bytes;
    return a.length == b.length && !memcmp(a.bytes, b.bytes, a.length);
}

/* What no kernel reads is costly, and tends to repeat: NULLs, booleans and odd times. */
static status convert_missed(converter *c, int i, uint32_t missed) {
    scan_builder *d = c->builder;
    const conversion *t = &d->plan->conversions[i];
    struct {
        record_field field;
        value x;
        fault cause;
    } recent[RECENT], *known;
    for (uint32_t m = 0, filled = 0; m < missed; m++) {
        record_field field;
        TRY(split_field(c, t->slot, c->misses[m], &field));
        uint32_t place = field.length % RECENT;
        known = &recent[place];
        if (!(filled >> place & 1) || !same_field(field, known->field)) {
            filled |= 1U << place;
            known->field = field;
            known->cause = convert_text(t, field, &known->x);
        }
        if (known->cause)
            c->any_bad = c->is_bad[c->misses[m]] = true;
        else
            TRY(builder_set(d, i, d->rows + c->misses[m], &known->x));
    }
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

static bool may_be_iso(field_text f) {
    return f.length < strlen("2010-01-21") ||
           (f.bytes[4] == f.bytes[7] && !is_digit(f.bytes[4]) && is_digit(*f.bytes));
}

static uint32_t keep_empty(field_list f, uint32_t *misses, uint32_t missed) {
    uint32_t kept = 0;
    for (uint32_t m = 0; m < missed; m++) {
        misses[kept] = misses[m];
        kept += !field_at(&f, misses[m]).length;
    }
    return kept;
}

static status run_time_kernel(converter *c, int i, field_list f, int64_t *out, uint32_t *missed) {
    const conversion *t = &c->builder->plan->conversions[i];
    simd_level simd = c->builder->plan->simd;
    if (t->role == AS_CLOCK && t->scale.type == TYPE_REAL) {
        *missed = scale_reals(out, f.count, t->scale.per_number, c->misses,
                              read_reals(f, decimal_mark_of(t), simd, (double *)out, c->misses));
    } else if (t->role == AS_CLOCK && t->scale.type == TYPE_INT) {
        *missed = scale_times(out, f.count, t->scale.per_number, c->misses,
                              read_integers(f, simd, out, c->misses));
    } else if (t->schema->time_format || !may_be_iso(field_at(&f, 0))) {
        *missed = read_like_times(f, t, simd, out, c->misses);
    } else {
        int64_t mark = t->schema->zone ? LOCAL_MARK : 0;
        if (!c->memos[i] && !(c->memos[i] = timestamp_memo_new(mark, c->scratch)))
            return ERR_MEMORY;
        *missed = read_timestamps(f, c->memos[i], simd, out, c->misses);
        if (conversion_per_second(t) == NANOS_PER_SECOND)
            *missed = refine_timestamps(f, conversion_is_fine(t), out, c->misses, *missed);
    }
    return OK;
}

/* Takes off padding, quotes and CRs. A kernel merely misses a field that still has them, so the
 * first row decides; but quotes would pass for text. */
static status unwrap(converter *c, const conversion *t, field_list *f) {
    field_text first = field_at(f, 0);
    bool end_lines = t->slot + 1 == t->schema->width;
    bool has_return = end_lines && first.length && first.bytes[first.length - 1] == '\r';
    bool is_text = type_is_text(t->type);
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

/* A kernel would read a spelling of the `null` option, such as -999, as a value. */
static status convert_given_nulls(converter *c, int i) {
    const conversion *t = &c->builder->plan->conversions[i];
    uint32_t found = 0;
    for (uint32_t row = 0; row < c->count; row++) {
        record_field field;
        TRY(split_field(c, t->slot, row, &field));
        c->misses[found] = row;
        found += is_given_null(t->schema->nulls, field);
    }
    return convert_missed(c, i, found);
}

static status convert_column(converter *c, int i, field_list f, bool is_utf8) {
    scan_builder *d = c->builder;
    const conversion *t = &d->plan->conversions[i];
    vector v = vector_from(&d->vectors[i], d->rows);
    if (v.valid)
        memset(v.valid, 1, f.count);
    simd_level simd = d->plan->simd;
    bool borrows = false;
    uint32_t missed;
    if (is_time(t))
        TRY(run_time_kernel(c, i, f, v.i64, &missed));
    else if (type_is_text(t->type))
        missed = read_texts(f, simd, v.text, &borrows, c->misses);
    else if (t->type == TYPE_REAL)
        missed = read_reals(f, decimal_mark_of(t), simd, v.f64, c->misses);
    else if (t->type == TYPE_INT && t->role == AS_VALUE)
        missed = read_integers(f, simd, v.i64, c->misses);
    else
        missed = miss_all(f.count, c->misses);
    if (t->is_marked) /* A mark may be a space, which is no padding. */
        missed = keep_empty(f, c->misses, missed);
    d->borrows |= borrows && f.text == c->text;
    TRY(convert_missed(c, i, missed));
    if (t->schema->nulls)
        TRY(convert_given_nulls(c, i));
    return type_is_text(t->type) && !is_utf8 ? check_encoding(d, i, f.count) : OK;
}

static void begin_run(converter *c, int width, uint32_t count) {
    if (c->any_bad)
        memset(c->is_bad, 0, c->count);
    c->any_bad = false;
    c->width = (uint32_t)width;
    c->count = count;
}

status convert_run(converter *c, const text_index *index, const uint32_t *marks, uint32_t width,
                   const int *slots, uint32_t count) {
    const scan_plan *plan = c->builder->plan;
    begin_run(c, (int)width, count);
    c->slots = slots;
    c->index = index;
    c->marks = marks;
    uint32_t start = marks[-1] + 1;
    bool is_utf8 =
        !index->non_ascii || utf8_is_valid(c->text + start, marks[count * c->width - 1] - start);
    for (int i = 0; i < plan->conversion_count; i++) {
        field_list f = {c->text, marks + slots[plan->conversions[i].slot] - 1, c->width, count};
        TRY(unwrap(c, &plan->conversions[i], &f));
        TRY(convert_column(c, i, f, is_utf8));
    }
    return OK;
}

/* A field that is not in the text is shown to the kernel as empty, which it misses. */
status convert_fields(converter *c, const record_field *fields, uint32_t count, bool is_utf8) {
    const scan_plan *plan = c->builder->plan;
    begin_run(c, plan->name_count, count);
    c->fields = fields;
    for (int i = 0; i < plan->conversion_count; i++) {
        const record_field *field = fields + plan->conversions[i].slot;
        uint32_t *bounds = c->bounds, mark = plan->conversions[i].is_marked;
        uintptr_t text = (uintptr_t)c->text, bytes = c->bytes;
        for (size_t row = 0, width = c->width; row < count; row++, field += width) {
            uintptr_t start = (uintptr_t)field->bytes - text;
            uint32_t end = (uint32_t)start + field->length;
            uint32_t is_inside = 0 - (uint32_t)(start < bytes);
            *bounds++ = (((uint32_t)start - mark) & is_inside) - 1;
            *bounds++ = end & is_inside;
        }
        TRY(convert_column(c, i, (field_list){c->text, c->bounds, 2, count}, is_utf8));
    }
    return OK;
}
