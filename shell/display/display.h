/* display.h: gives each result to a view, and keeps the footer up to date.
 *
 * The footer holds the pictures of live results, each with a status line, or else a progress bar.
 * It is drawn at most ten times a second, and in at most a tenth of the time. */
#pragma once

#include "shell/display/view.h"

typedef enum { FORMAT_BYTES, FORMAT_TABLE, FORMAT_CHART } display_format;

typedef struct {
    cql *db;
    screen screen;
    display_format format;
    bool lists_changes;  /* The user asked for changes, and not for what they add up to. */
    bool rows_are_typed; /* At the terminal, so their echo must stay, and nothing is redrawn. */

    view *views;
    double started;    /* When the running script did; 0 between scripts. */
    double next_frame; /* No footer is drawn before this. */
    int results;       /* Begun by the running script. */
    bool has_printed;  /* So the next result needs an empty line before it. */
    bool abandoned;    /* The result that is ending was cut short, and must not look whole. */
    bool interrupted;  /* The user has had enough of it. */
    int keys;          /* From keys_open while the running script has a picture up, else -1. */
} display;

/* Seconds, from any fixed moment. */
double display_clock(void);

void display_open(display *d, cql *db);
void display_close(display *d);

/* Bracket each script. */
void display_begin(display *d);
void display_end(display *d);

/* The library's callback; its context is the display. */
cql_callback display_event;
/* Obeys the keys that have been typed. Returns whether one asks to leave. */
bool display_read_keys(display *d);
/* Draws what has changed. Returns true if it should be called again soon, even if no row comes. */
bool display_refresh(display *d);
/* Leaves the footer in the scrollback. A picture comes back when it next changes. */
void display_leave_footer(display *d);
