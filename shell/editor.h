/* editor.h: the shell at a terminal: line editing, history and completion, on libedit.
 *
 * Standing queries are served while it waits for a key, and their results appear above the line
 * that is being typed. */
#pragma once

#include "shell/session.h"

void editor_run(session *s);
