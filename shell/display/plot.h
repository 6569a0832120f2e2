/* plot.h: lines of points, kept in bounded memory and drawn in characters. */
#pragma once

#include "shell/display/screen.h"

enum { PLOT_LINES = 8 }; /* As many as can be told apart. */

typedef struct {
    double x, y;
} point;

/* Zero-initialised, it is empty. A long series is thinned to the lowest and highest point of each
 * slice of x, so that no peak is lost. */
typedef struct {
    point *points; /* The owner frees them. */
    int count;
    bool unsorted;
} series;

void series_add(series *s, point p);

typedef struct {
    series *lines;
    int count;
    double left, right; /* The range of x. */
} plot;

/* The columns taken by the labels and the axis at a plot's left. */
enum { PLOT_MARGIN = 11 };

/* Draws exactly `room.height` lines. Lines are of Braille dots, two by four to a character, unless
 * there are several and no colour: then each has a mark of its own. */
void plot_draw(const plot *p, extent room, const screen *s, text *out);
/* Adds one character that shows how line `index` is drawn. */
void plot_draw_key(int index, const screen *s, text *out);
