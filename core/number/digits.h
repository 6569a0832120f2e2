/* digits.h: decimal digits, eight at a time in one word, with no table and no branch. */
#pragma once

#include <string.h>

#include "core/base.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's low byte is stored first");

/* The digits of x < 10^8, with leading zeros, as bytes of 0 to 9; the first is the low byte. */
static inline uint64_t eight_digits(uint32_t x) {
    /* Each step divides all lanes at once, and puts the remainders beside the quotients. */
    uint64_t high = x / 10000;
    uint64_t fours = ((uint64_t)x << 32) - high * ((UINT64_C(10000) << 32) - 1);
    high = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t twos = (fours << 16) - high * ((100 << 16) - 1);
    high = (twos * 103 >> 10) & 0x000f000f000f000f;
    return (twos << 8) - high * ((10 << 8) - 1);
}

/* Both need a digit that is not zero. */
static inline unsigned leading_zero_digits(uint64_t digits) {
    return (unsigned)__builtin_ctzll(digits) / 8;
}

static inline unsigned trailing_zero_digits(uint64_t digits) {
    return (unsigned)__builtin_clzll(digits) / 8;
}

/* Writes eight characters. */
static inline void store_digits(char *out, uint64_t digits) {
    digits |= 0x3030303030303030;
    memcpy(out, &digits, sizeof digits);
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline char ascii_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Whether `text` is the start of `word`, or all of it, in any case. `word` is lower-case ASCII. */
static inline bool abbreviates(const char *text, size_t length, const char *word) {
    for (size_t i = 0; i < length; i++)
        if (!word[i] || ascii_lower(text[i]) != word[i])
            return false;
    return true;
}

static inline bool spells(const char *text, size_t length, const char *word) {
    return abbreviates(text, length, word) && !word[length];
}
