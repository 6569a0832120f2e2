#include "core/number/float_text.h"

#include <fast_float/fast_float.h>

#if __has_include(<dragonbox/dragonbox.h>)
#include <dragonbox/dragonbox.h>
#else /* Debian puts the version in the path. */
#include <dragonbox-1.1.3/dragonbox/dragonbox.h>
#endif

double real_from_text(const char *text, const char *end) {
    double x = 0;
    fast_float::from_chars(text, end, x);
    return x;
}

decimal shortest_decimal(double x) {
    auto found = jkj::dragonbox::to_decimal(x, jkj::dragonbox::policy::sign::ignore);
    return {found.significand, found.exponent};
}
