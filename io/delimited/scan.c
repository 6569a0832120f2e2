/* scan.c: text is indexed a block at a time, small enough to stay in the first-level cache. Runs
 * of regular rows are then converted by column. Any other record takes the general path. */
#include "core/number/digits.h"
#include "io/convert/convert.h"
#include "io/delimited/csv.h"
#include "io/delimited/format.h"
#include "io/delimited/index.h"

/* Which of a row's marks are listed. */
typedef struct {
    uint32_t width;
    int *slots; /* For each field in use, the mark that ends it. */
} row_marks;

typedef struct {
    text_scanner *text;
    bool starts_noise[256]; /* A blank row or a header may start with this byte. */
    indexer indexer;
    row_marks all, few; /* `few.width` is 0 unless rows are wide, and few fields are in use. */
    separator_filter filter;
    separator_index index;
    uint32_t *marks; /* marks[-1] is just before the first record. */
    converter converter;
} scanner;

/* Accepts the good rows of a run one by one. The general path words the faults of the others. */
static status accept_slowly(scanner *s, const uint32_t *marks, uint32_t width, uint32_t count) {
    text_scanner *t = s->text;
    uint32_t first = t->builder->rows;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t end = marks[(i + 1) * width - 1] + 1;
        if (s->converter.is_bad[i]) {
            TRY(scanner_take_record(t));
        } else {
            builder_move(t->builder, t->builder->rows, first + i);
            TRY(builder_accept(t->builder, 1, count_lines(t->in.text + t->at, end - t->at)));
        }
        t->at = end;
    }
    return OK;
}

static status take_run(scanner *s, const uint32_t *marks, row_marks form, uint32_t count) {
    TRY(scanner_make_room(s->text, count));
    TRY(convert_run(&s->converter, &s->index.text, marks, form.width, form.slots, count));
    if (s->converter.any_bad || s->index.text.quoted_line_ends)
        return accept_slowly(s, marks, form.width, count);
    s->text->at = marks[count * form.width - 1] + 1;
    return builder_accept(s->text->builder, count, count);
}

/* How many of the next groups of `width` marks end a line that is not noise. */
static uint32_t count_rows(const scanner *s, const uint32_t *marks, const uint32_t *last,
                           size_t width) {
    const char *text = s->text->in.text;
    const char *row = text + s->text->at;
    const uint32_t *mark = marks + width - 1;
    for (; mark < last && text[*mark] == '\n'; row = text + *mark + 1, mark += width)
        if (UNLIKELY(s->starts_noise[(uint8_t)*row]) &&
            s->starts_noise[(uint8_t)row[*row == '"']] && csv_is_noise(s->text->plan->schema, row))
            break;
    return (uint32_t)((size_t)(mark - marks) / width);
}

/* How many of the next `most` rows have no line end before their last mark, and nothing in the
 * fields that a delimiter at the end of each line makes. */
static uint32_t count_well_formed(const text_scanner *t, const uint32_t *marks, uint32_t most) {
    const input_schema *l = t->plan->schema;
    for (uint32_t i = 0; i < most; i++, marks += l->width) {
        for (int f = 0; f + 1 < l->width; f++)
            if (t->in.text[marks[f]] == '\n')
                return i;
        for (int f = l->field_count; f < l->width; f++) {
            uint32_t start = marks[f - 1] + 1;
            if (field_trim((record_field){t->in.text + start, marks[f] - start}).length)
                return i;
        }
    }
    return most;
}

/* Takes the records that the index covers, or else at least one. If there are as many groups that
 * end a line as there are line ends, every row has the right number of fields. */
static status take_block(scanner *s) {
    text_scanner *t = s->text;
    const input_schema *l = t->plan->schema;
    const separator_index *index = &s->index;
    uint32_t end = (uint32_t)MIN(t->at + INDEX_BYTES, t->in.length);
    s->indexer.index(t->in.text, t->at, end, l->delimiter, &s->index);
    if (!index->line_ends)
        return scanner_take_record(t);
    s->marks[-1] = t->at - 1;
    if (s->few.width) {
        uint64_t kept[COUNT_OF(index->separators)];
        s->indexer.filter(index, &s->filter, kept);
        const uint32_t *last = s->indexer.list(kept, index->blocks, t->at, s->marks);
        if (count_rows(s, s->marks, last, s->few.width) == index->line_ends)
            return take_run(s, s->marks, s->few, index->line_ends);
    }
    const uint32_t *last = s->indexer.list(index->separators, index->blocks, t->at, s->marks);
    while (t->in.text[last[-1]] != '\n')
        last--;
    for (const uint32_t *marks = s->marks; marks < last;) {
        /* Or each of many short lines would count through all the others. */
        bool starts_well = last - marks >= l->width && count_well_formed(t, marks, 1);
        uint32_t rows = starts_well ? count_rows(s, marks, last, s->all.width) : 0;
        if (marks > s->marks || rows != index->line_ends || l->field_count < l->width)
            rows = count_well_formed(t, marks, rows);
        TRY(rows ? take_run(s, marks, s->all, rows) : scanner_take_record(t));
        marks += (size_t)rows * s->all.width;
        while (marks < last && *marks < t->at)
            marks++;
    }
    return OK;
}

/* A field in use needs the marks on both sides of it, and a row needs its last. */
static status choose_marks(scanner *s, const scan_plan *plan, arena *a) {
    uint32_t width = (uint32_t)plan->schema->width, period = (width + 63) / width * width, few = 0;
    bool *listed = arena_zalloc(a, width);
    s->all = (row_marks){width, ARENA_ARRAY(a, int, width)};
    s->few.slots = ARENA_ARRAY(a, int, width);
    s->filter = (separator_filter){period, ARENA_ARRAY(a, uint64_t, period)};
    if (!listed || !s->all.slots || !s->few.slots || !s->filter.windows)
        return ERR_MEMORY;
    listed[width - 1] = true;
    for (int i = 0; i < plan->conversion_count; i++)
        listed[plan->conversions[i].slot] = listed[MAX(plan->conversions[i].slot - 1, 0)] = true;
    for (uint32_t f = 0; f < width; few += listed[f++]) {
        s->all.slots[f] = (int)f;
        s->few.slots[f] = (int)few;
    }
    if (!s->indexer.filter || 2 * few > width || plan->schema->field_count < (int)width)
        return OK;
    s->few.width = few;
    uint64_t window = 0;
    for (uint32_t n = 2 * period; n--;)
        s->filter.windows[n % period] = window = window << 1 | listed[n % width];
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
    scanner s = {.text = text, .indexer = indexer_choose(text->plan->simd)};
    size_t bytes = MIN(text->in.length, INDEX_BYTES);
    uint32_t *room = ARENA_ARRAY(text->scratch, uint32_t, 1 + bytes + INDEX_SLACK);
    if (!room)
        return ERR_MEMORY;
    s.marks = room + 1;
    TRY(choose_marks(&s, text->plan, text->scratch));
    mark_noise(&s, text->plan->schema);
    TRY(converter_open(&s.converter, text->builder, text->in.text, bytes, bytes / s.all.width + 1,
                       text->scratch));
    while (text->at < text->in.length && !text->stuck)
        TRY(take_block(&s));
    return OK;
}
