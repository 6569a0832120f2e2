/* signals.h: what each signal does to a run. Handlers only take note and interrupt the library.
 *
 * Ctrl-C and SIGTERM end live input as EOF would. They abandon a run over finished files instead,
 * since part of a file gives a wrong answer. Asked twice, the program does not wait. */
#pragma once

#include <stdbool.h>

#include "engine/cql.h"

/* With `at_terminal`, Ctrl-C never ends the program. */
void signals_install(cql *db, bool at_terminal);
/* Call this before closing the handle. */
void signals_release(void);

/* What a signal is to ask of the library from now on. */
void signals_set_request(cql_request wanted);
/* The signal that has asked for a stop, or 0. */
int signals_stop(void);
/* Forgets a Ctrl-C. */
void signals_carry_on(void);
/* Ends the program as that signal would have. */
void signals_die(int number);

/* Whether the process has been stopped and continued since the last call. */
bool signals_take_resumed(void);
/* Whether a key has been typed since the last call. */
bool signals_take_typed(void);
/* While on, a timer wakes the library ten times a second, so that it reports progress. */
void signals_beat(bool on);
