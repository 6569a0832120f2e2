#include "io/bytes/utf8.h"

/* The length of the character of several bytes at `p`; 0 if it is not valid. */
static uint32_t character_length(const uint8_t *p, uint32_t room) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t length = p[0] >= 0xF0 ? 4 : p[0] >= 0xE0 ? 3 : 2;
    if (p[0] < 0xC0 || p[0] > 0xF4 || length > room)
        return 0;
    uint32_t code = p[0] & (0x7FU >> length);
    for (uint32_t i = 1; i < length; i++) {
        if ((p[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (p[i] & 0x3F);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= least[length] && code <= 0x10FFFF && !surrogate ? length : 0;
}

static bool is_valid(const uint8_t *p, uint32_t length) {
    for (uint32_t at = 0, step; at < length; at += step) {
        step = p[at] < 0x80 ? 1 : character_length(p + at, length - at);
        if (!step)
            return false;
    }
    return true;
}

/* Windows-1252 is Latin-1 but for these 32 places. iconv would cost a descriptor for each block
 * on each thread, and refuses the five that are unassigned. */
static uint32_t windows_1252(uint8_t byte) {
    static const uint16_t from_0x80[] = {
        0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
        0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};
    return byte >= 0x80 && byte < 0xA0 ? from_0x80[byte - 0x80] : byte;
}

static char *put_character(char *out, uint32_t code) {
    if (code >= 0x800) {
        *out++ = (char)(0xE0 | code >> 12);
        *out++ = (char)(0x80 | (code >> 6 & 0x3F));
    } else if (code >= 0x80) {
        *out++ = (char)(0xC0 | code >> 6);
    }
    *out++ = (char)(code < 0x80 ? code : 0x80 | (code & 0x3F));
    return out;
}

status utf8_repair(const char **text, uint32_t *length, arena *a) {
    const uint8_t *bytes = (const uint8_t *)*text;
    if (is_valid(bytes, *length))
        return OK;
    char *start = arena_alloc(a, 3 * (size_t)*length + 1);
    if (!start)
        return ERR_MEMORY;
    char *out = start;
    for (uint32_t i = 0; i < *length; i++)
        out = put_character(out, windows_1252(bytes[i]));
    *out = '\0';
    *text = start;
    *length = (uint32_t)(out - start);
    return OK;
}
