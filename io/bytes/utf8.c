#include "io/bytes/utf8.h"

#include <iconv.h>
#include <string.h>

#include "io/bytes/utf8_check.h"

size_t utf8_character(const char *text, size_t length) {
    size_t size = 2 + ((uint8_t)*text >= 0xe0) + ((uint8_t)*text >= 0xf0);
    return size <= length && (text[1] & 0xC0) == 0x80 && utf8_is_valid(text, size) ? size : 0;
}

bool utf8_is_mostly_bad(const char *text, size_t length) {
    int64_t lead = 0;
    for (size_t at = 0, size; at < length; at += MAX(size, 1)) {
        size = text[at] & 0x80 ? utf8_character(text + at, length - at) : 1;
        lead += (size == 0) - (size > 1);
    }
    return lead > 0;
}

/* Leaves `utf8` alone if the encoding lacks the byte. */
static status translate(const char *encoding, char byte, char *utf8) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return ERR_MEMORY;
    (void)iconv(converter, &(char *){&byte}, &(size_t){1}, &utf8, &(size_t){3});
    iconv_close(converter);
    return OK;
}

status utf8_repair(const char **text, uint32_t *length, code_page *known, arena *a) {
    if (utf8_is_valid(*text, *length))
        return OK;
    char *start = arena_alloc(a, 3 * (size_t)*length + 1), *out = start;
    if (!start)
        return ERR_MEMORY;
    for (const char *p = *text, *end = p + *length; p < end;) {
        size_t size = !(*p & 0x80) ? 1 : known->is_usual ? 0 : utf8_character(p, (size_t)(end - p));
        for (size_t i = 0; i < size; i++)
            *out++ = *p++;
        if (size)
            continue;
        char *utf8 = known->utf8[*p & 0x7F];
        if (!*utf8)
            TRY(translate("WINDOWS-1252", *p, utf8));
        if (!*utf8) /* Five bytes are unassigned. */
            TRY(translate("ISO-8859-1", *p, utf8));
        out = stpcpy(out, utf8);
        p++;
    }
    *out = '\0';
    *text = start;
    *length = (uint32_t)(out - start);
    return OK;
}
