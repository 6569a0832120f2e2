#include "functions/machine/console.h"

status console_write(console *c, int channel, const void *bytes, size_t length) {
    piece_header header = {SIZE_MAX, 0};
    if (c->pieces.length)
        memcpy(&header, c->pieces.data + c->last, sizeof header);
    if (header.channel != (size_t)channel) {
        header = (piece_header){(size_t)channel, 0};
        c->last = c->pieces.length;
        buffer_append(&c->pieces, &header, sizeof header);
    }
    buffer_append(&c->pieces, bytes, length);
    TRY(buffer_status(&c->pieces));
    header.length += length;
    memcpy(c->pieces.data + c->last, &header, sizeof header);
    return OK;
}

bool console_next(const console *c, size_t *at, console_piece *out) {
    piece_header header;
    if (*at >= c->pieces.length)
        return false;
    memcpy(&header, c->pieces.data + *at, sizeof header);
    *out =
        (console_piece){(int)header.channel, c->pieces.data + *at + sizeof header, header.length};
    *at += sizeof header + header.length;
    return true;
}
