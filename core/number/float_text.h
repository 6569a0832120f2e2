/* float_text.h: the general conversions between reals and decimals, from fast_float and
 * Dragonbox. Those with a given precision are the C++ library's, which knows no locale. */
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
/* The same two, in single precision. */
const char *single_from_prefix(const char *text, const char *end, float *out);
decimal shortest_single(float x);

/* As printf's %.*f, %.*e or %.*g, by `style`. `out` has room for REAL_DIGITS_MAX + precision
 * bytes. Returns the end of the text. */
enum { REAL_DIGITS_MAX = 320 };
char *format_real_as(char *out, double x, char style, int precision);

#ifdef __cplusplus
}
#endif
