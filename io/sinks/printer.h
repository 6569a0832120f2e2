/* printer.h: rows as lines of a text format.
 *
 * A printer never changes once it is made, so any number of threads may print with it. */
#pragma once

#include "core/buffer.h"
#include "core/rows/batch.h"
#include "io/result.h"
#include "io/sinks/text_format.h"

typedef struct printer printer;

/* A `delimiter` of 0 is the format's own. `portable` forbids vector instructions. */
status printer_new(const result_shape *shape, const text_format *format, char delimiter,
                   bool portable, arena *a, const printer **out);
/* Appends the line of names, if the format has one. */
status print_header(const printer *p, buffer *out);
/* Appends a line for each row, with no NUL after the last. */
status print_rows(const printer *p, const batch *rows, arena *scratch, buffer *out);
