/* commands.h: the shell's dot commands. */
#pragma once

#include "shell/session.h"

/* Runs a line that starts with a dot, and may overwrite it. */
bool command_run(session *s, char *line);
/* The command at `index`, with its dot; NULL past the last. */
const char *command_name(int index);
