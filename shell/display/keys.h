/* keys.h: what is typed at the terminal while a picture is up. Each key raises SIGIO. */
#pragma once

typedef enum {
    KEY_NONE,
    KEY_QUIT,
    KEY_UP,
    KEY_DOWN,
    KEY_PAGE_UP,
    KEY_PAGE_DOWN,
    KEY_TOP,
    KEY_BOTTOM,
    KEY_LEFT,
    KEY_RIGHT
} key;

/* Returns a descriptor of its own for the terminal `fd`, to be closed by the caller, or -1. */
int keys_open(int fd);
/* KEY_NONE if no more has been typed. */
key keys_next(int fd);
