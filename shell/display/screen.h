/* screen.h: everything that the program writes, in an order that a terminal can show.
 *
 * From top to bottom a terminal holds: lines that have been printed; the footer, which is redrawn
 * in place; and the prompt. Whatever is printed first takes the last two away, so it never lands
 * in the middle of them. */
#pragma once

#include "shell/display/terminal.h"

/* A line that is being edited. Both calls are harmless when repeated. */
typedef struct {
    void (*hide)(void *context);
    void (*show)(void *context);
    void *context;
} prompt;

typedef struct {
    int fd; /* Where results go. */
    bool terminal, colour;
    int error; /* The errno of the first failed write. Later results are dropped. */
    text pending;
    const void *last_writer; /* Set by a view that wants to know if anything came between. */

    text footer; /* As it is shown. */
    int footer_fd, footer_lines, footer_width;
    prompt prompt; /* Zero unless one is up. */
} screen;

/* Sends results to `fd` from now on, and forgets any error. */
void screen_direct(screen *s, int fd);
void screen_close(screen *s);

/* Writes results that are safe to show. */
void screen_write(screen *s, const text *lines);
/* Writes results that may hold anything; a terminal gets only what is printable. */
void screen_write_raw(screen *s, const char *bytes, size_t size);
void screen_flush(screen *s);
/* Prints a message and a newline on stderr, after the results so far. */
void screen_say(screen *s, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Replaces the footer with whole lines, which must fit the terminal `fd`. */
void screen_set_footer(screen *s, int fd, const text *lines);
void screen_erase_footer(screen *s);
/* Leaves the footer where it is, as if it had been printed. */
void screen_keep_footer(screen *s);
void screen_show_prompt(screen *s);

/* Adds `style` (STYLE_*, or a colour) to `t`, unless there is no colour. */
void screen_style(const screen *s, text *t, const char *style);
