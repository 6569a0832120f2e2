/* session.h: one library handle, its display, and the exit status that its statements have earned.
 *
 * Each function reports its own failure on stderr, and returns false. */
#pragma once

#include <pthread.h>

#include "shell/display/display.h"

enum { EXIT_USAGE = 2 };

typedef struct {
    cql *db;
    display display;
    pthread_mutex_t lock; /* Held in callbacks, since results may be written by another thread. */
    bool interactive;     /* A person is typing the statements. */

    /* What the options say. */
    text format;
    bool follow, has_state;
    bool timer;

    text output_path; /* Where `.output` sends results; empty for stdout. */
    int reading;      /* How many `.read`s are under way. */
    bool quitting;
    int failure;      /* The exit status of the first failure, or 0. */
    int abandoned_by; /* The signal that cut a statement short, or 0. */
    bool runs_sawzall;
} session;

/* Where a script comes from, for its errors. */
typedef struct {
    const char *file; /* NULL if it has none. */
    long lines_before;
} script_place;

void session_open(session *s);
/* Returns the exit status. */
int session_close(session *s);

bool session_fail(session *s, int exit_status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Reports the outcome of a call of the library, and any failure to write its results. */
bool session_check(session *s, cql_status status);

/* Sets an option by its long name; `value` is NULL to turn a switch on. */
bool session_set(session *s, const char *option, const char *value);
/* Whether `argument` is an existing path, or has the form `name=path`. */
bool is_input(const char *argument);
/* Binds such an argument. */
bool session_bind(session *s, const char *argument);
/* The same under that name, whatever its own. */
bool session_bind_as(session *s, const char *name, const char *argument);
/* Sends results to a new file, or to stdout if `path` is NULL. */
bool session_redirect(session *s, const char *path);

/* Reads a whole script; "-" is standard input. */
bool session_load(session *s, const char *path, text *script);
/* With `standing`, queries over live sources are left running. */
bool session_run(session *s, const char *script, script_place from, bool standing);
/* Serves standing queries until `fd` can be read (true), or something else happens (false). */
bool session_wait(session *s, int fd);
