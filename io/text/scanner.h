/* scanner.h: text to rows, a record at a time: the general path, which defines the result. */
#pragma once

#include "io/schema/inference.h"
#include "io/source/scanned.h"
#include "io/text/format.h"

typedef struct {
    const char *text; /* Complete lines, followed by ARENA_PADDING bytes; a record starts here. */
    size_t length;
    bool final;       /* Nothing follows, so a record that is open never closes. */
    bool drops_first; /* The same, for the first record alone. */
    bool first_only;  /* All after the first record is left over, as if it were open. */
    bool general;     /* Take no fast path. */
} scan_input;

typedef struct text_scanner {
    scan_builder *builder;
    const scan_plan *plan;
    scan_input in;
    arena *scratch;
    uint32_t at; /* Where the next record starts. */
    bool stuck;  /* That record goes on in the next chunk. */
    splitter splitter;
} text_scanner;

/* For fast paths. Makes room for `more` rows, and for as many again as are likely to follow. */
status scanner_make_room(text_scanner *s, uint32_t more);
/* Accepts, skips or rejects the record at `at` and moves on, or else sets `stuck`. */
status scanner_take_record(text_scanner *s);

/* Adds the records of the text to the builder. */
status scan_text(scan_builder *b, scan_input in, arena *scratch);
/* Shows the rows among complete lines to an inference, for as long as it needs them. */
status text_infer(inference *v, const char *text, size_t length, memory *mem);

/* Copies a chunk's text and its padding. */
status text_read_chunk(const chunk *c, char *to, failure *err);
/* A source_class's `scan` and `list_records`. */
status text_scan(scan_builder *b, const chunk *c, arena *scratch, failure *err);
status text_list_records(const scan_plan *plan, const scanned_chunk *scanned, uint32_t rows,
                         arena *scratch, record_field *text);
