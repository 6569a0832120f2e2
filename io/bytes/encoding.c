#include "io/bytes/encoding.h"

#include <errno.h>

bool encoding_exists(const char *name) {
    transcoder t;
    if (!*name || !transcoder_open(&t, name))
        return false;
    transcoder_close(&t);
    return true;
}

/* The unit is as long as a NUL. Converting one settles the byte order, so a spare does that. */
bool transcoder_open(transcoder *t, const char *name) {
    char zeros[4] = {0}, nul;
    size_t left = sizeof zeros;
    iconv_t spare = iconv_open("UTF-8", name);
    if ((intptr_t)spare == -1)
        return false;
    (void)iconv(spare, &(char *){zeros}, &left, &(char *){&nul}, &(size_t){1});
    iconv_close(spare);
    *t = (transcoder){iconv_open("UTF-8", name), MAX(sizeof zeros - left, 1)};
    return (intptr_t)t->iconv != -1;
}

void transcoder_close(transcoder *t) {
    iconv_close(t->iconv);
}

/* Returns iconv's errno, or 0. */
static int convert(transcoder *t, char **from, size_t *left, buffer *to) {
    size_t room = 2 * *left + 64;
    char *end = buffer_reserve(to, room);
    if (!end)
        return ENOMEM;
    int error = iconv(t->iconv, from, left, &end, &room) == (size_t)-1 ? errno : 0;
    to->length = (size_t)(end - to->data);
    return error;
}

status transcode(transcoder *t, buffer *from, bool is_last, buffer *to, bool *replaced) {
    char *next = from->data;
    size_t left = from->length;
    while (left && !to->failed) {
        int error = convert(t, &next, &left, to);
        if (error == EINVAL && !is_last)
            break;
        if (error == EINVAL || error == EILSEQ) {
            *replaced = true;
            buffer_puts(to, "\ufffd");
            next += MIN(t->unit, left);
            left -= MIN(t->unit, left);
        }
    }
    if (is_last) /* Some encodings hold a letter back, for an accent may follow. */
        convert(t, NULL, &(size_t){0}, to);
    buffer_drop_front(from, from->length - left);
    return buffer_status(to);
}
