/* amount.h: numbers as accountants write them: $1,234.50, -$5, 1.234,50 €, 85%, ($8.00), 5-. */
#pragma once

#include "core/number/number.h"
#include "io/schema/field.h"

typedef struct {
    record_field digits; /* For number_parse. */
    bool negative;
    uint64_t unit; /* The bytes of its currency or percent sign, then zeros; 0 for none. */
} amount;

/* Takes the signs off a trimmed field. One that has none, or is no amount, is all `digits`. */
amount amount_of(record_field f);

static inline number amount_value(const amount *a, number_style style) {
    number n = number_parse(a->digits.bytes, a->digits.length, style);
    if (a->negative)
        n = (number){n.kind, -n.integer, 0 - n.real};
    return n;
}
