/* arguments.h: the command line. Options may stand anywhere, and all apply to every statement. */
#pragma once

#include "shell/session.h"

/* What is left to do once the options are set and the inputs bound. */
typedef struct {
    const char *query, *file; /* At most one is set. */
    bool binds_stdin;
} job;

/* Takes main's arguments. False if there is nothing more to do: after an error, --help or
 * --version. */
bool arguments_apply(session *s, int total, char **arguments, job *out);
