#include "shell/display/keys.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "shell/display/terminal.h"

/* Without an owner, the signal would go to the whole pipeline. */
int keys_open(int fd) {
    int mode = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    const char *name = ttyname(fd);
    int keys = name ? open(name, mode) : -1;
    if (keys < 0)
        keys = open("/dev/tty", mode);
    if (keys < 0 || (!fcntl(keys, F_SETOWN, getpid()) && !fcntl(keys, F_SETFL, mode | O_ASYNC)))
        return keys;
    close(keys);
    return -1;
}

key keys_next(int fd) {
    /* For each key: plain letters, then the first bytes after ESC [ or ESC O. */
    static const char *const SPELLINGS[][2] = {
        [KEY_QUIT] = {"qQ", ""},     [KEY_UP] = {"k", "A"},         [KEY_DOWN] = {"j\n", "B"},
        [KEY_PAGE_UP] = {"b", "5"},  [KEY_PAGE_DOWN] = {" f", "6"}, [KEY_TOP] = {"g", "H17"},
        [KEY_BOTTOM] = {"G", "F48"}, [KEY_LEFT] = {"h", "D"},       [KEY_RIGHT] = {"l", "C"}};
    char byte, before = 0;
    for (bool escaped = false; terminal_is_ours(fd) && read(fd, &byte, 1) == 1; before = byte) {
        for (key k = KEY_QUIT; byte && k <= KEY_RIGHT; k++)
            if (strchr(SPELLINGS[k][escaped], byte))
                return k;
        escaped = before == '\033' && (byte == '[' || byte == 'O');
    }
    return KEY_NONE;
}
