#include "io/schema/amount.h"

#include "core/number/digits.h"

typedef char sign[8]; /* Padded with zeros. A lone byte past ASCII is as Windows-1252 has it. */

static const sign units[] = {"$",    "%",    "€",   "£",   "¥",   "¢",   "\x80", "\xA3",
                             "\xA5", "\xA2", "฿",   "￥",  "USD", "EUR", "GBP",  "CHF",
                             "JPY",  "CNY",  "INR", "CAD", "AUD", "kr",  "zł",   "Kč"};
static const sign spaces[] = {" ", "\u00a0", "\u202f", "\xA0", ""};
static const sign minuses[] = {"-", "\u2212", ""}, pluses[] = {"+", ""};

/* Takes one of `signs` off the front of `f`, or else off its back. */
static inline bool take(record_field *f, const sign *signs, bool at_back) {
    for (; f->length && **signs; signs++) {
        uint32_t length = 1 + !!(*signs)[1] + !!(*signs)[2];
        if (length > f->length)
            continue;
        const char *at = f->bytes + (at_back ? f->length - length : 0);
        if (*at == **signs && !memcmp(at, *signs, length)) {
            *f = (record_field){f->bytes + (at_back ? 0 : length), f->length - length};
            return true;
        }
    }
    return false;
}

/* Also US$ and the like, and Unicode's block of currency signs. 0 for anything else. */
static uint64_t unit_of(record_field f) {
    uint64_t unit = 0;
    uint32_t capitals = 0;
    for (uint32_t i = 0; f.length <= 3 && i < f.length; i++) {
        unit |= (uint64_t)(uint8_t)f.bytes[i] << 8 * i;
        capitals += f.bytes[i] >= 'A' && f.bytes[i] <= 'Z';
    }
    bool is_known = unit >> 8 * capitals == '$' || ((uint16_t)unit == 0x82E2 && unit >> 16 >= 0xA0);
    for (size_t i = 0; !is_known && i < COUNT_OF(units); i++)
        is_known = unit == load_bytes(units[i], sizeof(sign));
    return is_known ? unit : 0;
}

/* Each of these two returns how many it took. */
static int take_parentheses(record_field *before, record_field *after) {
    if (!before->length || !after->length)
        return 0;
    bool opens_first = *before->bytes == '(', closes_first = *after->bytes == ')';
    if ((!opens_first && before->bytes[before->length - 1] != '(') ||
        (!closes_first && after->bytes[after->length - 1] != ')'))
        return 0;
    *before = (record_field){before->bytes + opens_first, before->length - 1};
    *after = (record_field){after->bytes + closes_first, after->length - 1};
    return 1;
}

static inline int take_ends(record_field *f, const sign *signs) {
    int at_front = take(f, signs, false);
    return at_front + take(f, signs, true);
}

amount amount_of(record_field f) {
    uint32_t start = 0, end = f.length;
    while (start < end && !is_digit(f.bytes[start]) && f.bytes[start] != '.')
        start++;
    while (start < end && !is_digit(f.bytes[end - 1]))
        end--;
    if (start == end || (end == f.length && start == (*f.bytes == '-')))
        return (amount){.digits = f};
    record_field before = {f.bytes, start}, after = {f.bytes + end, f.length - end};
    int negations = take_parentheses(&before, &after);
    negations += take_ends(&before, minuses) + take_ends(&after, minuses);
    int signs = negations + take_ends(&before, pluses);
    record_field unit = before.length ? before : after;
    while (take(&unit, spaces, before.length))
        continue;
    amount a = {{f.bytes + start, end - start}, negations, unit.length ? unit_of(unit) : 0};
    bool is_amount = signs < 2 && !(before.length && after.length) && (a.unit || !unit.length);
    return is_amount ? a : (amount){.digits = f};
}
