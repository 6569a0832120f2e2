/* patience.h: a first interrupt asks for a tidy end, to which an endless loop never comes. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "core/clock.h"

/* For work that may be endless to call now and then. It sets `abandoned` once that work has gone on
 * for half a second after the interrupt. Either flag may be NULL; `*since` starts as 0. */
static inline void lose_patience(const atomic_bool *interrupted, atomic_bool *abandoned,
                                 int64_t *since) {
    enum { PATIENCE_NANOSECONDS = 500000000 };
    if (!interrupted || !abandoned || !*interrupted)
        return;
    int64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
    *since = *since ? *since : now;
    if (now - *since > PATIENCE_NANOSECONDS)
        *abandoned = true;
}
