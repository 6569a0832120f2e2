/* commands.h: the shell's dot commands. */
#pragma once

#include "shell/session.h"

/* Whether `line` starts with the whole name of a command. */
bool is_command(const char *line);
/* The command for a line that is only a word such as `help` or `exit`; else NULL. */
const char *command_meant_by(const char *line);
/* Runs a line that starts with a dot. */
bool command_run(session *s, const char *typed);
/* The command at `index`, with its dot; NULL past the last. */
const char *command_name(int index);
