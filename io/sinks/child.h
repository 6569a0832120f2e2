/* child.h: a shell command that a sink has started.
 *
 * It gets the host's standard output and error, and no other descriptor. It is waited for as long
 * as it takes, until the run is interrupted: then it has five seconds, and is killed. */
#pragma once

#include <sys/types.h>

#include "io/sinks/class.h"

/* All zeros is no child. */
typedef struct {
    pid_t pid;  /* 0 once it has ended. */
    bool leads; /* A process group of its own. */
    int input;  /* Our end of its standard input, while `reads`. */
    bool reads;
    int64_t last_chance; /* By source_clock; 0 while there is no hurry. */
} child;

/* Starts the destination's command. Unless it `reads`, its standard input is /dev/null. */
status child_start(child *c, const destination *d, bool reads, char *const *environment,
                   failure *err);
/* If it stops reading, this drops the rest and waits for its end. */
status child_write(child *c, const destination *d, const char *bytes, size_t size, failure *err);
/* Fails if it has ended, and not with status 0. */
status child_check(child *c, const destination *d, failure *err);
/* Ends its input, waits for its end, and checks that. */
status child_wait(child *c, const destination *d, failure *err);
/* The same, for a run that has failed. */
void child_close(child *c, const destination *d);
