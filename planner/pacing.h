/* pacing.h: how a program that can work without input takes turns with its run.
 *
 * The run puts a *tick*, an empty batch, in a queue of the drained program. The operator that reads
 * it sets off a bounded amount of work. So between ticks the run can flush, save and stop. Such a
 * program ends its own result. */
#pragma once

#include <stdbool.h>

typedef struct {
    int queue;
    bool is_eager; /* It must have a tick after each chunk of input. */
    /* The run sets these before a tick. */
    bool input_has_ended, must_end;
    /* And the tick sets these. A program that is not busy needs no tick until input has come. */
    bool is_busy, wants_input;
} pacing;
