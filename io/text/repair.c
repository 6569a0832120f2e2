#include "io/text/repair.h"

#include "io/text/scanner.h"

status repair_scan(buffer *unfinished, scan_builder *b, arena *scratch, failure *err) {
    const chunk *c = b->scanned->chunk;
    const text_format *format = text_format_of(b->plan->schema);
    bool is_held = unfinished->length, is_long = unfinished->length > LONG_UNFINISHED;
    char *added = buffer_reserve(unfinished, c->length + ARENA_PADDING);
    TRY(added ? text_read_chunk(c, added, err) : ERR_MEMORY);
    unfinished->length += c->length;
    if (!is_held || c->ends_file || c->drops_record || unfinished->length > MAX_RECORD ||
        !format->stays_open(added, c->length)) {
        scan_input in = {
            arena_copy(&b->batch->arena, unfinished->data, unfinished->length + ARENA_PADDING),
            unfinished->length, .final = c->ends_file, .drops_first = c->drops_record,
            .first_only = is_long};
        buffer_free(unfinished);
        TRY(in.text ? scan_text(b, in, scratch) : ERR_MEMORY);
    }
    return OK;
}

size_t repair_withheld(const buffer *unfinished, const input_schema *l) {
    size_t length = unfinished->length;
    size_t last = length ? complete_lines(unfinished->data, length - 1) : 0;
    return last && text_format_of(l)->is_row(l, unfinished->data + last, length - last) ? length
                                                                                        : 0;
}
