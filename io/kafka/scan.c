/* scan.c: messages to rows, on any thread.
 *
 * Invariant: each message counts as one line, so a row's line is its message's place in the run.
 * Values go through the scanner of their format, as many at a time as cannot run into one another.
 * The other parts are converted first, for every message, and then closed up to the rows. */
#include "io/delimited/csv.h"
#include "io/kafka/messages.h"
#include "io/scan/member.h"
#include "io/text/scanner.h"

/* Fewer lines than this do not repay the setting up of a fast scanner. */
enum { FEWEST_FAST = 16 };

typedef struct {
    const message_run *run;
    scan_builder *whole;
    scan_builder values;      /* For the conversions of the values' fields alone. */
    const conversion **fault; /* NULL, or for each message: the first that its other parts fail. */
    arena *scratch;
} run_scan;

input_schema schema_of_values(const input_schema *l) {
    input_schema values = *l;
    if (!text_format_of(l)->lines)
        values.field_count = values.width;
    return values;
}

/* PART_COUNT for a field of the value. */
static message_part part_of(const conversion *t) {
    int beyond = (int)(t->field - t->schema->fields) - t->schema->width;
    return t->field->typed && beyond >= 0 && beyond < PART_COUNT ? (message_part)beyond
                                                                 : PART_COUNT;
}

static record_field text_of(const message_run *run, size_t index) {
    return (record_field){run->text.data + run->items[index].start, run->items[index].length};
}

/* ---- Keys, partitions, offsets and timestamps ---- */

static value part_value(const message_run *run, size_t index, message_part part) {
    const message *m = &run->items[index];
    if (part == PART_KEY)
        return (value){TYPE_TEXT, m->key_length < 0,
                       .text = text_borrow(run->keys.data + m->key_start, MAX(m->key_length, 0))};
    if (part != PART_TIMESTAMP)
        return (value){TYPE_INT, .i64 = part == PART_OFFSET ? m->offset : run->partition};
    bool is_known = m->timestamp >= 0 && m->timestamp < TIME_RANGE / 1000;
    return (value){TYPE_TIME, !is_known, .i64 = is_known ? m->timestamp * 1000 : 0};
}

static status convert_part(run_scan *s, int index) {
    scan_builder *b = s->whole;
    const conversion *t = &b->plan->conversions[index];
    message_part part = part_of(t);
    for (uint32_t i = 0; i < s->run->count; i++) {
        char room[NUMBER_TEXT_MAX];
        value given = part_value(s->run, i, part), x;
        if (convert_value(t, &given, room, &x)) {
            if (!s->fault && !(s->fault = arena_zalloc(s->scratch, s->run->count * sizeof t)))
                return ERR_MEMORY;
            s->fault[i] = s->fault[i] ? s->fault[i] : t;
            continue;
        }
        if (type_is_text(x.type) && !type_is_text(given.type))
            TRY(value_keep(&x, &b->batch->arena));
        TRY(builder_set(b, index, i, &x));
    }
    return OK;
}

static status reject_part(run_scan *s, size_t index) {
    const conversion *t = s->fault[index];
    char room[NUMBER_TEXT_MAX];
    value given = part_value(s->run, index, part_of(t)), x;
    fault cause = convert_value(t, &given, room, &x);
    return builder_reject_value(&s->values, t, cause, spell_value(&given, room),
                                text_of(s->run, index), 1);
}

static void close_up(const scan_builder *b, vector *v) {
    for (uint32_t row = 0; b->scanned->lines.jump_count && row < b->rows; row++) {
        value x = vector_get(v, line_of_row(&b->scanned->lines, row));
        vector_set(v, row, &x);
    }
}

/* ---- Values ---- */

/* Messages that each are one record. All but the last have one line. */
static status scan_stretch(run_scan *s, size_t first, size_t end) {
    if (first == end)
        return OK;
    record_field from = text_of(s->run, first), last = text_of(s->run, end - 1);
    scan_input in = {from.bytes, (size_t)(last.bytes + last.length - from.bytes), .final = true,
                     .general = end - first < FEWEST_FAST};
    arena brief = {.mem = s->scratch->mem};
    status outcome = scan_text(&s->values, in, end - first == s->run->count ? s->scratch : &brief);
    arena_free(&brief);
    s->values.scanned->lines.count = (uint32_t)end;
    return outcome;
}

/* Why a value of delimited text is not one whole record; NULL if it is. */
static const char *find_misfit(const input_schema *l, record_field text) {
    record_extent extent = csv_extent(text.bytes, text.length, l->delimiter);
    if (extent.shape != SHAPE_COMPLETE)
        return "a quoted field is not closed, or has text after its closing quote";
    return extent.length < text.length ? "the message has more than one row" : NULL;
}

static status scan_values(run_scan *s) {
    const message_run *run = s->run;
    const input_schema *l = s->values.plan->schema;
    bool may_spill = !text_format_of(l)->lines &&
                     (run->has_breaks || memchr(run->text.data, '"', run->text.length));
    size_t first = 0;
    for (size_t i = 0; (may_spill || s->fault) && i < run->count; i++) {
        record_field text = text_of(run, i);
        const char *misfit = may_spill ? find_misfit(l, text) : NULL;
        bool is_bad = misfit || (s->fault && s->fault[i]);
        if (!is_bad && line_length(text.bytes, text.length) == text.length)
            continue;
        TRY(scan_stretch(s, first, i + !is_bad));
        first = i + 1;
        if (is_bad)
            TRY(misfit ? builder_reject(&s->values, (reject){.text = text, .why = misfit}, 1)
                       : reject_part(s, i));
    }
    return scan_stretch(s, first, run->count);
}

/* Makes the builder of values, which fills the whole one's vectors. */
static status open_values(run_scan *s) {
    const scan_plan *whole = s->whole->plan;
    input_schema values = schema_of_values(whole->schema);
    scan_plan *plan = ARENA_NEW(s->scratch, scan_plan);
    s->values = *s->whole;
    s->values.plan = plan;
    s->values.vectors = ARENA_ARRAY(s->scratch, vector, whole->conversion_count);
    if (!plan || !s->values.vectors)
        return ERR_MEMORY;
    *plan = (scan_plan){whole->source, arena_copy(s->scratch, &values, sizeof values),
                        .simd = whole->simd};
    for (int i = 0; plan->schema && i < whole->conversion_count; i++) {
        const conversion *t = &whole->conversions[i];
        if (part_of(t) != PART_COUNT)
            continue;
        s->values.vectors[plan->conversion_count] = s->whole->vectors[i];
        TRY(plan_add_conversion(plan, (int)(t->field - values.fields), *t, s->scratch));
    }
    return plan->schema ? OK : ERR_MEMORY;
}

static void close_values(const run_scan *s) {
    scan_builder *b = s->whole;
    const vector *filled = s->values.vectors;
    b->rows = s->values.rows;
    b->has_bad_value = s->values.has_bad_value;
    for (int i = 0; i < b->plan->conversion_count; i++) {
        if (part_of(&b->plan->conversions[i]) == PART_COUNT)
            b->vectors[i] = *filled++;
        else
            close_up(b, &b->vectors[i]);
    }
}

/* ---- Offsets ---- */

static uint32_t line_of_message(const message_run *run, size_t index) {
    return (uint32_t)(run->items[index].offset - run->items->offset);
}

/* Makes the lines count offsets, where those have gaps. */
static status renumber(scan_builder *b, const message_run *run) {
    scanned_chunk *scanned = b->scanned;
    chunk_lines lines = {0};
    uint32_t span = line_of_message(run, run->count - 1) + 1;
    if (span == run->count)
        return OK;
    for (uint32_t row = 0; row < b->rows; row++) {
        lines.count = line_of_message(run, line_of_row(&scanned->lines, row));
        TRY(lines_add_rows(&lines, row, 1, &b->batch->arena));
    }
    for (int i = 0; i < scanned->reject_count; i++)
        scanned->rejects[i].line = line_of_message(run, scanned->rejects[i].line);
    lines.count = span;
    scanned->lines = lines;
    return OK;
}

status messages_scan(scan_builder *b, const chunk *c, arena *scratch, failure *err) {
    (void)err;
    run_scan s = {c->rows, b, .scratch = scratch};
    TRY(builder_reserve(b, s.run->count));
    for (int i = 0; i < b->plan->conversion_count; i++)
        if (part_of(&b->plan->conversions[i]) != PART_COUNT)
            TRY(convert_part(&s, i));
    TRY(open_values(&s));
    TRY(scan_values(&s));
    close_values(&s);
    return renumber(b, s.run);
}

status messages_list_records(const scan_plan *plan, const scanned_chunk *scanned, uint32_t rows,
                             arena *scratch, record_field *text) {
    (void)plan, (void)scratch;
    const message_run *run = scanned->chunk->rows;
    for (uint32_t row = 0, index = 0; row < rows; row++) {
        while (line_of_message(run, index) < line_of_row(&scanned->lines, row))
            index++;
        text[row] = text_of(run, index);
    }
    return OK;
}
