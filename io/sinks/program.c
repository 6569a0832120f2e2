/* program.c: the sinks that run a command: once, with the rows on its standard input, or once for
 * each row, with the columns in its environment. No value is ever part of the command. */
#include <unistd.h>

#include "core/time/calendar.h"
#include "io/feed.h"
#include "io/sinks/child.h"
#include "io/sinks/columns.h"

/* ---- Once ---- */

static status program_start(destination *d, sink_position *at, failure *err) {
    at->offset = 0;
    return child_start(d->state, d, true, environ, err);
}

static status program_write(destination *d, const char *bytes, size_t size, failure *err) {
    child *c = d->state;
    TRY(child_write(c, d, bytes, size, err));
    d->satisfied = !c->pid;
    return OK;
}

/* Its failure must not wait for the next row to be noticed. */
static status program_flush(destination *d, failure *err) {
    child *c = d->state;
    TRY(child_check(c, d, err));
    d->satisfied = !c->pid;
    d->due = c->pid ? source_clock() + MICROS_PER_SECOND : TIME_NEVER;
    return OK;
}

static status program_end(destination *d, failure *err) {
    return child_wait(d->state, d, err);
}

static void program_close(destination *d) {
    child_close(d->state, d);
}

const sink_class piped_sink = {
    .size = sizeof(child),
    .cut_back = program_start,
    .write_text = program_write,
    .flush = program_flush,
    .suspend = program_end,
    .finish = program_end,
    .close = program_close,
};

/* ---- For each row ---- */

static status each_open(destination *d, failure *err) {
    return output_columns_as_identifiers(d->shape, "CQL_", &d->arena, d->state, err);
}

/* NULL is empty. No variable can hold a NUL, so that becomes U+FFFD. */
static char *make_variable(const char *name, value x, const time_zone *zone, arena *a) {
    char room[FORMATTED_MAX];
    text_ref text = x.null || x.type == TYPE_NULL ? (text_ref){0} : value_format_in(&x, zone, room);
    char *variable = arena_alloc(a, strlen(name) + 3 * (size_t)text.length + 2);
    if (!variable)
        return NULL;
    char *end = stpcpy(stpcpy(variable, name), "=");
    for (const char *c = text_data(&text), *last = c + text.length; c < last; c++)
        end = *c ? mempcpy(end, c, 1) : stpcpy(end, "\ufffd");
    *end = '\0';
    return variable;
}

/* Of two variables with one name, the shell takes the later. */
static status run_for_row(destination *d, const batch *rows, size_t row, arena *a, failure *err) {
    const output_columns *columns = d->state;
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **variables = arena_zalloc(a, (count + columns->count + 1) * sizeof *variables);
    if (!variables)
        return ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        variables[i] = environ[i];
    for (const output_column *c = columns->at; c < columns->at + columns->count; c++)
        if (!(variables[count++] =
                  make_variable(c->name, output_value(d->shape, rows, row, c), d->shape->zone, a)))
            return ERR_MEMORY;
    child c;
    TRY(child_start(&c, d, false, variables, err));
    return child_wait(&c, d, err);
}

static status each_write(destination *d, batch *rows, failure *err) {
    status outcome = OK;
    for (size_t row = 0; row < rows->rows && outcome == OK; row++) {
        arena scratch = {.mem = d->arena.mem};
        outcome = run_for_row(d, rows, row, &scratch, err);
        arena_free(&scratch);
    }
    return outcome;
}

const sink_class each_row_sink = {
    .size = sizeof(output_columns), .open = each_open, .write = each_write};
