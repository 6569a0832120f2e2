#include "shell/display/screen.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_SIZE = 32 * 1024 };

#define ERASE_LINE "\033[K"
#define ERASE_BELOW "\033[J"
#define HIDE_CURSOR "\033[?25l"
#define SHOW_CURSOR "\033[?25h"

/* Returns 0 or an errno. */
static int write_all(int fd, const char *bytes, size_t size) {
    while (size) {
        ssize_t written = write(fd, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

static void hide_prompt(screen *s) {
    if (s->prompt.hide)
        s->prompt.hide(s->prompt.context);
}

void screen_show_prompt(screen *s) {
    if (s->prompt.show)
        s->prompt.show(s->prompt.context);
}

/* A window that has narrowed may have wrapped the footer, so that its top cannot be found. */
static void move_to_footer(const screen *s, text *frame) {
    if (!s->footer_lines)
        return;
    if (terminal_size(s->footer_fd).width < s->footer_width)
        text_put(frame, "\033[H" ERASE_BELOW);
    else
        text_print(frame, "\r\033[%dA", s->footer_lines);
}

void screen_keep_footer(screen *s) {
    s->footer_lines = 0;
    s->last_writer = NULL;
    text_truncate(&s->footer, 0);
}

void screen_erase_footer(screen *s) {
    if (!s->footer_lines)
        return;
    hide_prompt(s);
    text codes = {0};
    move_to_footer(s, &codes);
    text_put(&codes, ERASE_BELOW);
    write_all(s->footer_fd, codes.bytes, codes.size);
    text_free(&codes);
    s->footer_lines = 0;
    text_truncate(&s->footer, 0);
}

static void make_way(screen *s) {
    hide_prompt(s);
    screen_erase_footer(s);
}

static void emit(screen *s, const char *bytes, size_t size) {
    if (!size || s->error)
        return;
    if (s->terminal)
        make_way(s);
    s->error = write_all(s->fd, bytes, size);
}

void screen_flush(screen *s) {
    emit(s, s->pending.bytes, s->pending.size);
    text_truncate(&s->pending, 0);
}

static void write_buffered(screen *s, const char *bytes, size_t size) {
    s->last_writer = NULL;
    if (s->pending.size + size > BUFFER_SIZE)
        screen_flush(s);
    if (size > BUFFER_SIZE / 2 && !s->pending.size)
        emit(s, bytes, size);
    else
        text_add(&s->pending, bytes, size);
}

void screen_write(screen *s, const text *lines) {
    write_buffered(s, lines->bytes, lines->size);
}

void screen_write_raw(screen *s, const char *bytes, size_t size) {
    if (!s->terminal) {
        write_buffered(s, bytes, size);
        return;
    }
    text safe = {0};
    text_add_printable(&safe, bytes, size, true);
    screen_write(s, &safe);
    screen_flush(s); /* A script may now compute for long, with no pause to flush in. */
    text_free(&safe);
}

void screen_say(screen *s, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text message = {0}, safe = {0};
    text_vprint(&message, format, arguments);
    va_end(arguments);
    text_add_printable(&safe, message.bytes, message.size, true);
    text_put(&safe, "\n");
    screen_flush(s);
    make_way(s);
    write_all(STDERR_FILENO, safe.bytes, safe.size);
    text_free(&safe);
    text_free(&message);
}

/* Lines are written over the old ones, in one write, so that nothing flickers. */
void screen_set_footer(screen *s, int fd, const text *lines) {
    screen_flush(s);
    int width = terminal_size(fd).width;
    if (strcmp(text_string(lines), text_string(&s->footer)) == 0 && width >= s->footer_width)
        return;
    hide_prompt(s);
    text frame = {0};
    text_put(&frame, HIDE_CURSOR);
    move_to_footer(s, &frame);
    s->footer_lines = 0;
    for (const char *line = text_string(lines), *end; (end = strchr(line, '\n')); line = end + 1) {
        text_add(&frame, line, end - line);
        text_put(&frame, ERASE_LINE "\n");
        s->footer_lines++;
    }
    text_put(&frame, ERASE_BELOW SHOW_CURSOR);
    write_all(fd, frame.bytes, frame.size);
    text_free(&frame);
    s->footer_fd = fd;
    s->footer_width = width;
    text_truncate(&s->footer, 0);
    text_add(&s->footer, lines->bytes, lines->size);
}

void screen_direct(screen *s, int fd) {
    screen_flush(s);
    s->fd = fd;
    s->terminal = isatty(fd);
    s->colour = terminal_has_colour(fd);
    s->error = 0;
    s->last_writer = NULL;
}

void screen_close(screen *s) {
    text_free(&s->pending);
    text_free(&s->footer);
}

void screen_style(const screen *s, text *t, const char *style) {
    if (s->colour)
        text_put(t, style);
}
