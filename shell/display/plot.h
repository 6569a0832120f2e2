/* plot.h: lines of points, kept in bounded memory and drawn in characters. */
#pragma once

#include "shell/display/screen.h"

enum { PLOT_LINES = 8 }; /* As many as can be told apart. */

typedef struct {
    double x, y;
    bool starts; /* No line leads to it. */
} point;

/* Zero-initialised, it is empty. A long series is thinned to the lowest and highest point of each
 * slice of x, so that no peak is lost. */
typedef struct {
    point *points; /* The owner frees them. */
    int count;
    bool unsorted, thinned;
    bool broken; /* The next point starts afresh, unless it has the x of the last. */
} series;

void series_add(series *s, point p);
void series_remove(series *s, point p);

typedef struct {
    series *lines;
    int count;
    double left, right; /* The range of x. */
    /* A line is broken where points are missing. These tell where that is; with neither, it is
     * judged by how far apart the others are. */
    double step; /* A point is due at every multiple of this. */
    bool holds;  /* A value lasts until its series is broken. */
} plot;

/* The columns taken by the labels and the axis at a plot's left. */
enum { PLOT_MARGIN = 11 };

/* Draws exactly `room.height` lines. Lines are of Braille dots, two by four to a character, unless
 * there are several and no colour: then each has a mark of its own. */
void plot_draw(const plot *p, extent room, const screen *s, text *out);
/* The column, of `width` with the margin, in which `x` is drawn. */
int plot_column(const plot *p, double x, int width);
/* Adds one character that shows how line `index` is drawn. */
void plot_draw_key(int index, const screen *s, text *out);
