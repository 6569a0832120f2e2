#include "io/bytes/utf8.h"

#include <iconv.h>
#include <string.h>

#include "io/bytes/utf8_check.h"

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
    for (const char *p = *text; p < *text + *length; p++) {
        if (!(*p & 0x80)) {
            *out++ = *p;
            continue;
        }
        char *utf8 = known->utf8[*p & 0x7F];
        if (!*utf8)
            TRY(translate("WINDOWS-1252", *p, utf8));
        if (!*utf8) /* Five bytes are unassigned. */
            TRY(translate("ISO-8859-1", *p, utf8));
        out = stpcpy(out, utf8);
    }
    *out = '\0';
    *text = start;
    *length = (uint32_t)(out - start);
    return OK;
}
