/* axis.h: the horizontal axis of a chart. */
#pragma once

#include "shell/display/plot.h"

/* Draws two lines: a rule with ticks at round values, and their labels. `per_second` is how many
 * units of x make a second since 1970, or 0 if x is only a number. */
void axis_draw(const plot *p, double per_second, int width, text *out);
