/* by_hand.h: running a script that is a Brooklet program. Each output queue is one result. */
#pragma once

#include "engine/handle.h"

/* Whether the script is such a program, by its file's name (which may be NULL) or by its text. */
bool by_hand_recognise(const char *text, const char *file);
status by_hand_execute(cql *db, script *from, listener to);
