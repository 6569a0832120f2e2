/* view.h: the ways of showing a result that comes as rows.
 *
 * A view either prints its rows as they come, or keeps a picture that is drawn in the footer. */
#pragma once

#include "engine/cql.h"
#include "shell/display/keys.h"
#include "shell/display/screen.h"

typedef struct view view;

typedef struct {
    /* Takes the result's current row. */
    void (*add)(view *v);
    /* Prints the rows that wait. NULL for a picture. */
    void (*flush)(view *v);
    /* Adds whole lines that fit `room`. NULL for a view that prints. */
    void (*draw)(view *v, extent room, text *out);
    /* Moves what a picture shows. */
    void (*scroll)(view *v, key pressed);
    /* Prints what stays when the result has ended. */
    void (*finish)(view *v);
    /* Frees what the view holds, but not the view. */
    void (*close)(view *v);
} view_class;

/* The first member of each kind of view. */
struct view {
    const view_class *class;
    const cql_result *result;
    screen *screen;

    /* The display's. */
    view *next;
    bool in_footer;
    struct {
        double since, per_second;
        int64_t rows;
    } rate;
};

/* Rows under a header, in aligned columns. */
view *table_open(const cql_result *result, screen *s);
/* The relation that a result's changes add up to. */
view *relation_open(const cql_result *result, screen *s);
/* Gives one of its columns a bar beside each number. */
void relation_add_bars(view *v, int column);
/* Numeric columns against time, or as bars. */
view *chart_open(const cql_result *result, screen *s);

/* Prints a picture as it is drawn. */
void view_print(view *v, extent room);
/* Frees it too. NULL is harmless. */
void view_close(view *v);
