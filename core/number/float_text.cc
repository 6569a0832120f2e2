#include "core/number/float_text.h"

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
