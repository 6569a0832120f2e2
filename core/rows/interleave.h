/* interleave.h: the order in which two lists of times merge. */
#pragma once

#include "core/base.h"

typedef struct {
    const int64_t *time; /* Rising. */
    uint32_t count;
} time_list;

/* How many leading times are at most `time`. */
uint32_t times_through(time_list list, int64_t time);

/* Fills `order` with the numbers of all the times from the earliest on, numbering those of `first`
 * from 0 and those of `second` after them. In a tie, `first` goes first. */
void interleave(time_list first, time_list second, uint32_t *order);

/* Shortens the lists to what comes first in their merge: at most `room` of each. */
void interleave_limit(time_list *first, time_list *second, uint32_t room);
