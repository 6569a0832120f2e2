/* printer.h: rows as lines of CSV, TSV, Excel's CSV or JSON.
 *
 * A printer never changes once it is made, so any number of threads may print with it. */
#pragma once

#include "io/sink.h"

typedef struct printer printer;

/* `format` is not OUTPUT_AUTO, and a `delimiter` of 0 is the format's own. NULL on failure. */
const printer *printer_new(const result_shape *shape, output_format format, char delimiter,
                           arena *a);
/* Appends the line of names, if the format has one. */
status print_header(const printer *l, buffer *out);
/* Appends a line for each row, with no NUL after the last. */
status print_rows(const printer *l, const batch *rows, arena *scratch, buffer *out);
