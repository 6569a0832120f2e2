/* source.h: the parts of a source class whose rows come as Arrow tables. */
#pragma once

#include "io/arrow/feed.h"
#include "io/source/class.h"

/* A chunk's `rows`. */
typedef struct {
    arrow_slice slice;
    /* For each of the source's fields. Only those that its plans convert need be in the table. */
    const arrow_column *columns;
} arrow_chunk;

/* source.c. Gives the source a field for each column. */
status arrow_add_fields(source *s, int format, arrow_columns columns);
/* Whether the values of a field's first rows are needed, to tell how the times are written. */
bool arrow_needs_sample(const source *s, int field);
/* Concludes the fields from the first rows of `sample`, which stay unread. `columns` are for each
 * field, and need only be right for those. */
status arrow_infer(source *s, arrow_feed *sample, const arrow_column *columns, failure *err);
/* The next chunk of `f`, whose `columns` must outlast it; or the last. */
status arrow_cut(source *s, arrow_feed *f, const arrow_column *columns, batch **item, failure *err);

/* scan.c: for a source_class. */
status arrow_scan(scan_builder *b, const chunk *c, arena *scratch, failure *err);
status arrow_list_records(const scan_plan *plan, const scanned_chunk *scanned, uint32_t rows,
                          arena *scratch, record_field *text);
