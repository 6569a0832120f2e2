/* scan.c: text is indexed a block at a time, small enough to stay in the first-level cache. Runs
 * of regular rows are then converted by column. Any other record takes the general path. */
#include "io/delimited/scan.h"

#include "core/number/digits.h"
#include "io/convert/convert.h"
#include "io/delimited/csv.h"
#include "io/delimited/index.h"

enum { BLOCK = 16 << 10 };

typedef struct {
    text_scanner *text;
    bool starts_noise[256]; /* A blank row or a header may start with this byte. */
    uint32_t width;
    text_index index;
    uint32_t *marks; /* marks[-1] is just before the first record. */
    converter converter;
} scanner;

/* Accepts the good rows of a run one by one. The general path words the faults of the others. */
static status accept_slowly(scanner *s, const uint32_t *marks, uint32_t count) {
    scan_builder *d = s->text->builder;
    uint32_t first = d->rows;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t end = marks[(i + 1) * s->width - 1] + 1;
        if (s->converter.is_bad[i]) {
            TRY(scanner_take_record(s->text));
        } else {
            builder_move(d, d->rows, first + i);
            TRY(builder_accept(d, 1,
                               count_lines(s->text->in.text + s->text->at, end - s->text->at)));
        }
        s->text->at = end;
    }
    return OK;
}

static status take_run(scanner *s, const uint32_t *marks, uint32_t count) {
    TRY(scanner_make_room(s->text, count));
    TRY(convert_run(&s->converter, &s->index, marks, count));
    if (s->converter.any_bad || s->index.quoted_line_ends)
        return accept_slowly(s, marks, count);
    s->text->at = marks[count * s->width - 1] + 1;
    return builder_accept(s->text->builder, count, count);
}

/* How many of the next `most` groups of marks end a line that is not noise. */
static uint32_t count_rows(const scanner *s, const uint32_t *marks, uint32_t most) {
    const scan_plan *r = s->text->plan;
    const char *text = s->text->in.text;
    const char *row = text + s->text->at;
    size_t width = s->width;
    for (uint32_t i = 0; i < most; i++) {
        const char *end = text + marks[(i + 1) * width - 1];
        if (UNLIKELY(*end != '\n'))
            return i;
        if (UNLIKELY(s->starts_noise[(uint8_t)row[*row == '"']]) && csv_is_noise(r->schema, row))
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
            if (s->text->in.text[marks[f]] == '\n')
                return i;
        for (int f = s->text->plan->schema->field_count; f < (int)s->width; f++) {
            uint32_t start = marks[f - 1] + 1;
            if (field_trim((record_field){s->text->in.text + start, marks[f] - start}).length)
                return i;
        }
    }
    return most;
}

/* Takes the records that the index covers, or else at least one. */
static status take_block(scanner *s) {
    const input_schema *l = s->text->plan->schema;
    uint32_t end = (uint32_t)MIN(s->text->at + BLOCK, s->text->in.length);
    s->marks[-1] = s->text->at - 1;
    s->index = indexer_choose(s->text->plan->simd)(s->text->in.text, s->text->at, end, l->delimiter,
                                                   s->marks);
    if (!s->index.line_ends)
        return scanner_take_record(s->text);
    const uint32_t *marks = s->marks;
    const uint32_t *last = marks + s->index.mark_count;
    while (s->text->in.text[last[-1]] != '\n')
        last--;
    while (marks < last) {
        uint32_t rows = count_rows(s, marks, (uint32_t)(last - marks) / s->width);
        if (marks > s->marks || rows != s->index.line_ends || l->field_count < l->width)
            rows = count_well_formed(s, marks, rows);
        TRY(rows ? take_run(s, marks, rows) : scanner_take_record(s->text));
        marks += (size_t)rows * s->width;
        while (marks < last && *marks < s->text->at)
            marks++;
    }
    return OK;
}

/* count_rows looks at a row's first byte, or at its second if the first is a quote. */
static void mark_noise(scanner *s, const input_schema *l) {
    char first = *l->header_key;
    memset(s->starts_noise, true, ' ' + 1);
    const char starts[] = {'"', '\xEF', l->delimiter, first, (char)(first & ~0x20)};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        s->starts_noise[(uint8_t)starts[i]] |= i < 4 || is_letter(first);
}

status delimited_scan(text_scanner *text) {
    scanner s = {.text = text, .width = (uint32_t)text->plan->schema->width};
    size_t bytes = MIN(text->in.length, BLOCK);
    uint32_t *room = ARENA_ARRAY(text->scratch, uint32_t, 1 + bytes + INDEX_SLACK);
    if (!room)
        return ERR_MEMORY;
    s.marks = room + 1;
    mark_noise(&s, text->plan->schema);
    TRY(converter_open(&s.converter, text->builder, text->in.text, bytes, bytes / s.width + 1,
                       text->scratch));
    while (text->at < text->in.length && !text->stuck)
        TRY(take_block(&s));
    return OK;
}
