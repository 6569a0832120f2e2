/* terminal.h: what a terminal can do, and putting it back as it was found.
 *
 * Only its line modes are ever left changed between two writes: colours and the cursor are reset
 * by the write that sets them. So terminal_restore is all that any way out needs. */
#pragma once

#include "shell/display/text.h"

#define STYLE_BOLD "\033[1m"
#define STYLE_DIM "\033[2m"
#define STYLE_RESET "\033[0m"

typedef struct {
    int width, height;
} extent;

/* Makes character widths and line editing work in UTF-8, whatever the locale. */
void terminal_use_utf8(void);

/* The window's size; for a file, $COLUMNS by $LINES or else 80 by 24. */
extent terminal_size(int fd);
/* Whether `fd` is a terminal that can move its cursor. */
bool terminal_can_redraw(int fd);
bool terminal_has_colour(int fd);
/* False while the program is a background job. */
bool terminal_is_ours(int fd);

/* Notes the modes to go back to. Call it before anything changes them. */
void terminal_remember(int fd);
/* Stops echoing ^C, which would shift a row; or all keys, which would shift a redrawn picture.
 * They can then be read one by one. */
void terminal_hush(int fd, bool all_keys);
/* These two are safe in a signal handler. */
void terminal_restore(void);
/* Restores the terminal, stops the process, and sets the terminal up again when it continues. */
void terminal_suspend(void);
