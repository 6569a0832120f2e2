#include "shell/display/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

static struct termios found_modes;
static volatile sig_atomic_t found_fd = -1;

void terminal_use_utf8(void) {
    if (!setlocale(LC_CTYPE, "") || strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
        setlocale(LC_CTYPE, "C.UTF-8");
}

static int size_from_environment(const char *name, int otherwise) {
    const char *value = getenv(name);
    long size = value ? strtol(value, NULL, 10) : 0;
    return size > 0 && size < 10000 ? (int)size : otherwise;
}

extent terminal_size(int fd) {
    struct winsize window;
    if (ioctl(fd, TIOCGWINSZ, &window) == 0 && window.ws_col && window.ws_row)
        return (extent){window.ws_col, window.ws_row};
    return (extent){size_from_environment("COLUMNS", 80), size_from_environment("LINES", 24)};
}

bool terminal_can_redraw(int fd) {
    const char *kind = getenv("TERM");
    return isatty(fd) && !(kind && strcmp(kind, "dumb") == 0);
}

bool terminal_has_colour(int fd) {
    const char *refusal = getenv("NO_COLOR");
    return terminal_can_redraw(fd) && !(refusal && *refusal);
}

bool terminal_is_ours(int fd) {
    pid_t foreground = tcgetpgrp(fd);
    return foreground <= 0 || foreground == getpgrp();
}

void terminal_remember(int fd) {
    if (found_fd < 0 && terminal_is_ours(fd) && tcgetattr(fd, &found_modes) == 0) {
        found_fd = fd;
        atexit(terminal_restore);
    }
}

void terminal_hush(int fd, bool all_keys) {
    terminal_remember(fd);
    struct termios modes;
    if (found_fd >= 0 && terminal_is_ours(fd) && tcgetattr(fd, &modes) == 0) {
        modes.c_lflag &= ~(tcflag_t)(all_keys ? ECHO | ICANON : ECHOCTL);
        modes.c_cc[VMIN] = 1;
        tcsetattr(fd, TCSANOW, &modes);
    }
}

static void set_modes(const struct termios *modes) {
    if (found_fd >= 0 && terminal_is_ours(found_fd))
        tcsetattr(found_fd, TCSANOW, modes);
}

void terminal_restore(void) {
    set_modes(&found_modes);
}

void terminal_suspend(void) {
    struct termios ours;
    bool changed = found_fd >= 0 && tcgetattr(found_fd, &ours) == 0;
    terminal_restore();
    raise(SIGSTOP);
    if (changed)
        set_modes(&ours);
}
