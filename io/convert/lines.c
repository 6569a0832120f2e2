#include "io/convert/lines.h"

#include "io/convert/convert.h"

enum { RUN_ROWS = 256, RUN_FIELDS = 16 << 10 };

/* The general path takes the record after these rows: under --multiline, the last of them. */
static status split_joining_run(text_scanner *s, const line_format *format, line_run *run) {
    TRY(format->split_plain(s->splitter.state, run));
    if (run->count && s->plan->schema->multiline) {
        run->count--;
        run->next = s->in.text + complete_lines(s->in.text, (size_t)(run->next - s->in.text) - 1);
    }
    return OK;
}

/* Stops when the run is full, or before a line that is no row, which `*last` then describes. */
static status split_run(text_scanner *s, const line_format *format, line_run *run, record *last) {
    size_t width = (size_t)s->plan->name_count;
    for (*last = (record){.kind = RECORD_ROW};; run->next += last->length) {
        if (format->split_plain && !s->plan->schema->prefixed)
            TRY(format->split_plain(s->splitter.state, run));
        if (run->count == run->most || run->next == run->end)
            return OK;
        TRY(splitter_next(&s->splitter, run->next, (size_t)(run->end - run->next), run->keep,
                          last));
        if (last->kind != RECORD_ROW)
            return OK;
        run->is_utf8 &= format->is_utf8;
        memcpy(run->fields + run->count++ * width, last->fields, width * sizeof *run->fields);
    }
}

/* The general path words the fault of a value. */
static status accept_run(text_scanner *s, const converter *c) {
    scan_builder *b = s->builder;
    if (!c->any_bad)
        return builder_accept(b, c->count, c->count);
    for (uint32_t i = 0, first = b->rows; i < c->count; i++) {
        if (c->is_bad[i]) {
            TRY(scanner_take_record(s));
            continue;
        }
        builder_move(b, b->rows, first + i);
        TRY(builder_accept(b, 1, 1));
        s->at += (uint32_t)line_length(s->in.text + s->at, s->in.length - s->at);
    }
    return OK;
}

static status take_run(text_scanner *s, const line_format *format, line_run run, converter *c) {
    record last = {.kind = RECORD_ROW};
    bool joins = joins_lines(s->plan->schema);
    TRY(joins ? split_joining_run(s, format, &run) : split_run(s, format, &run, &last));
    if (run.count) {
        TRY(scanner_make_room(s, run.count));
        TRY(convert_fields(c, run.fields, run.count, run.is_utf8));
        TRY(accept_run(s, c));
    }
    memset(run.fields, 0, (run.count + 2) * sizeof *run.fields * (size_t)s->plan->name_count);
    record_field passed = {run.next, last.kind == RECORD_ROW ? 0 : (uint32_t)last.length};
    s->at = (uint32_t)(passed.bytes + passed.length - s->in.text);
    s->builder->scanned->lines.count += last.kind == RECORD_NOISE;
    for (; last.kind == RECORD_NOISE && s->at < s->in.length && s->in.text[s->at] == '\n'; s->at++)
        s->builder->scanned->lines.count++;
    if (joins && s->at < s->in.length)
        return scanner_take_record(s);
    if (last.kind != RECORD_BAD)
        return OK;
    return builder_reject(s->builder, (reject){.text = passed, .why = last.why}, 1);
}

status lines_scan(text_scanner *s) {
    const scan_plan *plan = s->plan;
    const line_format *format = text_format_of(plan->schema)->lines;
    if (joins_lines(plan->schema) && (!format->split_plain || plan->schema->prefixed))
        return OK;
    line_run run = {.end = s->in.text + s->in.length,
                    .most = MIN(RUN_ROWS, RUN_FIELDS / (uint32_t)MAX(plan->name_count, 1) + 1),
                    .keep = &s->builder->batch->arena,
                    .simd = plan->simd,
                    .is_utf8 = true};
    run.fields =
        arena_zalloc(s->scratch, (run.most + 2) * sizeof *run.fields * (size_t)plan->name_count);
    if (!run.fields)
        return ERR_MEMORY;
    converter c;
    TRY(converter_open(&c, s->builder, s->in.text, s->in.length, run.most, s->scratch));
    TRY(splitter_open(&s->splitter, plan->schema, plan->names, plan->name_count, s->scratch));
    while ((run.next = s->in.text + s->at) < run.end)
        TRY(take_run(s, format, run, &c));
    return OK;
}
