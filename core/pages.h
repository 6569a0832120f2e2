/* pages.h: large blocks, mapped so that the system can give them huge pages.
 *
 * Large tables are probed at random, where small pages cost a TLB miss for every row. A block from
 * malloc is not aligned to a huge page, and realloc would split those that it had.
 *
 * A huge page usually costs a tenth of its small ones to fault in. But where a virtual machine has
 * given its free memory back to the host, it costs seven times as much. So pages are faulted in as
 * they are mapped, and timed. After a slow one they are small, and another thread faults them. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    atomic_bool huge_is_slow;
    atomic_bool may_use_thread;
} page_policy;

/* The least size of at least `size` bytes that a block may have. */
size_t pages_round(size_t size);
/* Gives a block of `size` bytes in place of `block`, if there is one. New bytes are zero. On
 * failure it gives NULL, and leaves `block` as it was. */
void *pages_grow(void *block, size_t size, page_policy *policy);
void pages_unmap(void *block);
