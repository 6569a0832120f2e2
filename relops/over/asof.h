/* asof.h: joins of two append-only streams that give each left row at most once.
 *
 * The output has the left columns and then the right. Nothing is ever retracted. */
#pragma once

#include "brooklet/operator.h"
#include "core/rows/rows.h"

typedef enum {
    ASOF_BACKWARD, /* With its key's last right row up to its time, and at that time. */
    ASOF_FORWARD,  /* With the first from its time on, at that row's time. */
    ASOF_PAIRS     /* Each key comes once on each side, and is given when both have come. */
} asof_direction;

typedef struct {
    asof_direction direction;
    bool strict; /* A right row of the same time does not count. */
    bool outer;  /* A left row with no match is given too, beside NULLs. */
} asof_kind;

typedef struct {
    asof_kind kind;
    schema right;
    column_list keys[2]; /* NULL is a key like any other. */
    column_list carried; /* The right columns that are given. */
    int64_t forget;      /* How long a key may have no row to keep; 0 for ever. */
} asof_params;

extern const operator_class asof_class;
/* Makes a stream later, by the int64_t that is its parameter. */
extern const operator_class delay_class;
