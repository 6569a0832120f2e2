/* pick.h: aggregates whose result is one row's value: min, max, arg_min, arg_max, first, last. */
#pragma once

#include "core/aggregate.h"

/* The result is the first argument of the row with the least or the greatest key. */
typedef enum {
    PICK_BY_VALUE,  /* The key is that argument. NULLs are passed over. */
    PICK_BY_SECOND, /* It is the second. NULLs in either are passed over; ties give the least. */
    PICK_BY_ARRIVAL /* It is the row's turn among the ADDs. The result may be NULL. */
} pick_key;

status pick_make(const char *name, pick_key key, bool greatest, const aggregate_request *request,
                 arena *a, const aggregate **out);
