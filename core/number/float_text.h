/* float_text.h: the general conversions between reals and decimals, from fast_float and
 * Dragonbox. Both are C++ headers, and need no C++ library at run time. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* digits * 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

/* Reads the longest decimal at `text`, which starts with a digit or a point, as the nearest real.
 * Returns its end. */
const char *real_from_prefix(const char *text, const char *end, double *out);
/* The shortest decimal that reads back as `x`, which is positive and finite. */
decimal shortest_decimal(double x);

#ifdef __cplusplus
}
#endif
