/* describe.h: a source_class's `describe` and `search`, for text. */
#pragma once

#include "io/source/class.h"

status text_describe(source *s, failure *err);
status text_search(source *s, field_search *k, failure *err);
