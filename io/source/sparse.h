/* sparse.h: the part of sparse.c that io/source.h does not declare. */
#pragma once

#include "io/source/class.h"

/* Finds out how the times are written, if live input has started with no row. */
status source_type_time(source *s, failure *err);
