/* pages.h: large blocks, mapped so that the system can give them huge pages.
 *
 * Large tables are probed at random, where small pages cost a TLB miss for every row. A block from
 * malloc is not aligned to a huge page, and realloc would split those that it had. */
#pragma once

#include <stddef.h>

/* These give NULL on failure, which leaves `block` as it was. New bytes are zero. */
void *pages_map(size_t size);
void *pages_grow(void *block, size_t old_size, size_t size);
void pages_unmap(void *block, size_t size);
