/* repair.h: records that span chunks, such as those with a line end between quotes.
 *
 * A chunk is scanned on the guess that it starts a record. If the one before ended in an
 * `unfinished` record, the guess was wrong, and the two are scanned again together. */
#pragma once

#include "io/source/scanned.h"

/* Past this length a record is scanned alone, and all the text after it is left unfinished. */
enum { LONG_UNFINISHED = 2 * LARGEST_CHUNK };

/* Fills and finishes a builder from `unfinished` and the builder's chunk, and empties the former;
 * or, if the record cannot have closed, adds the chunk to it, and gives no rows. */
status repair_scan(buffer *unfinished, scan_builder *b, arena *scratch, failure *err);
/* Its length, if its last line would be a row on its own; else 0. */
size_t repair_withheld(const buffer *unfinished, const input_schema *l);
