/* slide.h: the arithmetic and the clock of [range T slide L].
 *
 * The window changes only at boundaries, those of its cadence. A pane is a stretch of time whose
 * rows all enter at one boundary and leave at one boundary. */
#pragma once

#include "windows/window.h"

typedef struct {
    int64_t end;            /* The first time of the next pane. */
    int64_t enters, leaves; /* Equal for a pane that falls between two windows. */
} pane;

int64_t boundary_after(const window_params *params, int64_t time);
pane pane_at(const window_params *params, int64_t time);

typedef struct {
    bool started;
    int64_t first_boundary;
    int64_t last_holding; /* The last boundary at which the window holds a row, WHERE aside. */
} slide_clock;

/* Takes note of the stream's ticks, and puts the window's own in the step's progress. */
void slide_clock_observe(slide_clock *clock, const window_params *params, const batch *item,
                         step *s);
/* For `close`: does the same without an item, and gives the time through which to emit. */
int64_t slide_clock_close(const slide_clock *clock, const window_params *params, int64_t time,
                          step *s);
void slide_clock_persist(slide_clock *clock, archive *a);
