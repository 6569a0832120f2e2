/* options.h: what a run asks of all its code. */
#pragma once

#include <stdatomic.h>

typedef enum { NATIVE_OFF, NATIVE_AUTO, NATIVE_ON } native_mode;

typedef struct {
    native_mode native;
    /* Either may be NULL. Code stops once the second is set; and sets it, if it goes on for long
     * after the first, and may be in an endless loop. */
    const atomic_bool *interrupted;
    atomic_bool *abandoned;
} machine_options;
