/* variables.h: a program's variables as parts of a snapshot, and back.
 *
 * A variable is found by what it computes, so nothing here follows the operators' order, fusion,
 * fission or the threads. The executor must be drained. */
#pragma once

#include "brooklet/executor.h"
#include "checkpoint/snapshot.h"

status variables_save(executor *x, buffer *out);
/* Loads one from a part, before any push. */
status variable_load(variable_ref *v, const snapshot *saved, const snapshot_part *part,
                     failure *err);
/* Before any push. Fails unless the snapshot has every variable of the program, and no other. One
 * of format 1, whose plan was different, may have others. */
status variables_load(executor *x, const snapshot *saved, failure *err);
