/* describe.h: a topic's format and fields, from the first messages of each partition.
 *
 * What is fetched for that stays held, so nothing is consumed. */
#pragma once

#include "io/source/class.h"

/* A source_class's `describe` and `search`. */
status topic_describe(source *s, failure *err);
status topic_search(source *s, field_search *k, failure *err);
