/* outlets.h: where the channels of a StreamIt or Sawzall program lead.
 *
 * The program's last operator has these in its variable. Its output is a result of the shape that
 * outlets_shape gives, its errors are notices, a line at a time, and its files are written here. */
#pragma once

#include "functions/machine/console.h"
#include "planner/planner.h"

typedef struct {
    const char *path;
    span at;
} outlet_file;

typedef struct {
    const plan_options *options;
    const outlet_file *files; /* Each path once. */
    int file_count;
} outlet_plan;

typedef struct {
    const outlet_plan *plan;
    struct open_outlet {
        int fd; /* -1 until outlets_start. */
        int64_t length;
    } * files;
    bool started;
    buffer half_line; /* Of errors. */
} outlets;

/* A result that is bytes, printed as they are. */
result_shape outlets_shape(bool live);

/* These three go in the variable's class. After a load, files are cut back to the saved lengths. */
status outlets_open(outlets *o, const outlet_plan *plan, step *s);
void outlets_release(outlets *o);
void outlets_persist(outlets *o, archive *a);

/* Creates the files, unless that has been done; a write does so too. */
status outlets_start(outlets *o, failure *err);
/* Output is emitted on the first port. Nothing is buffered here but half a line of errors. */
status outlets_write(outlets *o, step *s, console_piece piece);
status outlets_write_all(outlets *o, step *s, const console *c);
/* Gives that half line. */
void outlets_finish(outlets *o);
