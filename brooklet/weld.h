/* weld.h: the parts of rewrite.c that are for operators that weld. See weld_kind. */
#pragma once

#include "brooklet/program.h"

/* Puts all that are connected under WELD_GRAPHS into one operator, and drops the queues between
 * them. `writers` has each queue's operator, or a negative number. */
status weld_graphs(program *p, const int *writers);
/* Makes one stage of each operator that welds, and has the program compile them. */
status weld_finish(program *p);
