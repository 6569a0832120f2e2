#include "io/schema/amount.h"

#include "core/number/digits.h"

/* A lone byte past ASCII is as Windows-1252 has it. */
static const char *const units[] = {"%",    "$",    "€",   "£",   "¥",   "¢",   "\x80", "\xA3",
                                    "\xA5", "\xA2", "฿",   "￥",  "USD", "EUR", "GBP",  "CHF",
                                    "JPY",  "CNY",  "INR", "CAD", "AUD", "kr",  "zł",   "Kč"};
static const char *const spaces[] = {" ", "\u00a0", "\u202f", "\xA0"};
static const char *const minuses[] = {"-", "\u2212"};

/* Takes the first of `words` that stands at the front of `f`, or else at its back. */
static size_t take(record_field *f, const char *const *words, size_t count, bool at_back) {
    for (size_t i = 0; f->length && i < count; i++) {
        size_t length = strlen(words[i]);
        const char *at = f->bytes + (at_back && length <= f->length ? f->length - length : 0);
        if (length <= f->length && *at == *words[i] && !memcmp(at, words[i], length)) {
            *f = (record_field){f->bytes + (at_back ? 0 : length), f->length - (uint32_t)length};
            return length;
        }
    }
    return 0;
}

/* Also US$ and the like, and Unicode's block of currency signs. */
static bool is_unit(record_field f) {
    uint32_t capitals = 0;
    while (capitals < MIN(f.length, 2) && f.bytes[capitals] >= 'A' && f.bytes[capitals] <= 'Z')
        capitals++;
    if (f.length == capitals + 1 && f.bytes[capitals] == '$')
        return true;
    if (f.length == 3 && !memcmp(f.bytes, "₠", 2))
        return (uint8_t)f.bytes[2] >= 0xA0;
    return take(&f, units, COUNT_OF(units), false) && !f.length;
}

static bool take_sign(record_field *f, bool at_back, int *signs) {
    bool minus = take(f, minuses, COUNT_OF(minuses), at_back);
    *signs += minus || take(f, (const char *[]){"+"}, 1, at_back);
    return minus;
}

static bool take_parentheses(record_field *before, record_field *after, int *signs) {
    if (!before->length || !after->length)
        return false;
    bool opens_first = *before->bytes == '(', closes_first = *after->bytes == ')';
    if ((!opens_first && before->bytes[before->length - 1] != '(') ||
        (!closes_first && after->bytes[after->length - 1] != ')'))
        return false;
    *before = (record_field){before->bytes + opens_first, before->length - 1};
    *after = (record_field){after->bytes + closes_first, after->length - 1};
    return ++*signs;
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
    amount a = {.digits = {f.bytes + start, end - start}};
    int signs = 0;
    a.negative = take_parentheses(&before, &after, &signs) | take_sign(&before, false, &signs) |
                 take_sign(&before, true, &signs);
    record_field unit = before.length ? before : after;
    while (take(&unit, spaces, COUNT_OF(spaces), before.length))
        continue;
    if (signs > 1 || (before.length && after.length) || (unit.length && !is_unit(unit)))
        return (amount){.digits = f};
    a.unit = load_bytes(unit.bytes, unit.length);
    return a;
}
