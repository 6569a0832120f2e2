/* pick.h: aggregates whose result is one row's value: min, max, arg_min, arg_max, first, last. */
#pragma once

#include "core/aggregate.h"

/* The result is the first argument of the row with the least or the greatest key. */
enum {
    PICK_BY_VALUE,    /* The key is that argument. NULLs are passed over. */
    PICK_BY_SECOND,   /* It is the second. NULLs in either are passed over; ties give the least. */
    PICK_BY_ARRIVAL,  /* It is the row's turn among the ADDs. The result may be NULL. */
    PICK_GREATEST = 4 /* Added to one of those, it makes the variant for the greatest. */
};

aggregate_maker pick_make;
