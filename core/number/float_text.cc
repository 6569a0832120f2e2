#include "core/number/float_text.h"

#include <charconv>

#include <fast_float/fast_float.h>

#if __has_include(<dragonbox/dragonbox.h>)
#include <dragonbox/dragonbox.h>
#else /* Debian puts the version in the path. */
#include <dragonbox-1.1.3/dragonbox/dragonbox.h>
#endif

const char *real_from_prefix(const char *text, const char *end, double *out) {
    *out = 0;
    return fast_float::from_chars(text, end, *out).ptr;
}

decimal shortest_decimal(double x) {
    auto found = jkj::dragonbox::to_decimal(x, jkj::dragonbox::policy::sign::ignore);
    return {found.significand, found.exponent};
}

const char *single_from_prefix(const char *text, const char *end, float *out) {
    *out = 0;
    return fast_float::from_chars(text, end, *out).ptr;
}

decimal shortest_single(float x) {
    auto found = jkj::dragonbox::to_decimal(x, jkj::dragonbox::policy::sign::ignore);
    return {found.significand, found.exponent};
}

char *format_real_as(char *out, double x, char style, int precision) {
    std::chars_format format = style == 'f'   ? std::chars_format::fixed
                               : style == 'e' ? std::chars_format::scientific
                                              : std::chars_format::general;
    return std::to_chars(out, out + REAL_DIGITS_MAX + precision, x, format, precision).ptr;
}
