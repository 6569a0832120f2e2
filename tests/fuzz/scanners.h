/* scanners.h: the same text through the general path and through each fast one. */
#pragma once

#include "core/buffer.h"
#include "io/source/scan_plan.h"

/* `types` has a letter for each column: text, integer, real, stamp, boolean, or a capital T, N or F
 * for the time column, of timestamps, integers or reals. Aborts unless all paths give the same
 * rows, lines and rejects. If `rows` is not NULL, it gets each value of a text column as
 * print_field has it. A `delimiter` of { stands for JSON Lines, with the keys _a, _b and so on. */
void compare_scanners(const char *text, size_t length, char delimiter, const char *types,
                      buffer *rows);
/* The same for any plan. */
void compare_paths(scan_plan *plan, const char *text, size_t length, memory *mem, buffer *rows);
/* `bytes` is NULL for NULL. */
void print_field(buffer *out, const char *bytes, size_t length);
