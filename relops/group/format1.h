/* format1.h: an AggregateLookup that was saved in format 1.
 *
 * That could hold the rows of its window itself. They are now replayed through the window beneath
 * it, and so are the rows that were waiting, which then wait as that window's changes. */
#pragma once

#include "brooklet/program.h"
#include "relops/group/group.h"

typedef struct {
    stage lookup; /* With its `input`. */
    stage window; /* It has no class if the lookup held no window. */
} format1_lookup;

/* Both are a format1_conversion whose context is a format1_lookup. */
status format1_as_lookup(const void *context, step *s, archive *old, archive *out);
status format1_as_window(const void *context, step *s, archive *old, archive *out);
