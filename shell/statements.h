/* statements.h: gathers lines into statements and dot commands, and runs each once it is whole. */
#pragma once

#include "shell/session.h"

typedef struct {
    session *session;
    script_place from; /* Of `statement`. */
    text statement;    /* The lines of one that is not yet whole. */
    long lines;
} splitter;

/* Takes one line, without its newline. False if it ran something that failed. */
bool statements_take(splitter *r, const char *line, size_t size);
/* Runs a last statement that lacks its semicolon, and frees the splitter. */
bool statements_finish(splitter *r);

/* Runs a file, up to its first error. */
bool statements_run_file(session *s, const char *path);
/* Runs standard input, going on after errors. At its end, streams with no source end too, and
 * followed files go on being followed. */
void statements_run_stdin(session *s);
