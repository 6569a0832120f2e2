/* index.h: finds the separators of delimited text, 64 bytes at a time.
 *
 * It understands only regular quoting, where a quote opens at the start of a field and closes at
 * its end, and stops where that fails. csv.h reads the record at fault. */
#pragma once

#include "io/convert/kernels.h"

/* `marks` needs room for this many more than there are bytes. */
enum { INDEX_SLACK = 80 };

/* Indexes text[from] up to text[to]; a record starts at `from`. Reads up to 63 bytes further. */
typedef text_index indexer(const char *text, uint32_t from, uint32_t to, char delimiter,
                           uint32_t *marks);

indexer *indexer_choose(simd_level simd);
