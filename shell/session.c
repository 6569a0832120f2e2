#include "shell/session.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "shell/signals.h"

/* ---- Failures ---- */

static void note_failure(session *s, int exit_status) {
    if (!s->failure && !s->interactive)
        s->failure = exit_status;
}

bool session_fail(session *s, int exit_status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text message = {0};
    text_vprint(&message, format, arguments);
    va_end(arguments);
    screen_say(&s->display.screen, "%s: %s", s->interactive ? "error" : "cql", message.bytes);
    text_free(&message);
    note_failure(s, exit_status);
    return false;
}

/* An error that starts with its position is left so, for editors to find. The library counts
 * lines from the start of the piece that it was given. */
static void report_error(session *s, cql_status status, script_place from) {
    const char *error = cql_error(s->db);
    int exit_status = cql_exit_status(s->db, status);
    size_t named = from.file ? strlen(from.file) : 0, word = strcspn(error, " \n");
    if (named && strncmp(error, from.file, named) == 0 && error[named] == ':' &&
        isdigit((unsigned char)error[named + 1])) {
        char *rest;
        long line = strtol(error + named + 1, &rest, 10) + from.lines_before;
        screen_say(&s->display.screen, "%s:%ld%s", from.file, line, rest);
    } else if (word >= 2 && error[word - 1] == ':' && isdigit((unsigned char)error[word - 2])) {
        screen_say(&s->display.screen, "%s", error);
    } else {
        session_fail(s, exit_status, "%s", error);
    }
    note_failure(s, exit_status);
}

/* A reader that has gone is no failure: it has had all that it wanted. */
static bool check_output(session *s) {
    screen *out = &s->display.screen;
    screen_flush(out);
    int error = out->error;
    if (!error)
        return true;
    if (!s->quitting && error != EPIPE && error != EBADF)
        session_fail(s, EXIT_FAILURE, "cannot write to %s: %s",
                     s->output_path.size ? s->output_path.bytes : "standard output",
                     strerror(error));
    if (s->interactive && s->output_path.size)
        out->error = 0;
    else
        s->quitting = true;
    return false;
}

static bool check(session *s, cql_status status, script_place from) {
    bool written = check_output(s);
    if (status != CQL_OK && status != CQL_STOPPED)
        report_error(s, status, from);
    return written && status == CQL_OK;
}

bool session_check(session *s, cql_status status) {
    return check(s, status, (script_place){0});
}

/* ---- Options, inputs and output ---- */

bool session_set(session *s, const char *option, const char *value) {
    if (!session_check(s, cql_set(s->db, option, value)))
        return false;
    const char *word = value ? value : "on";
    if (strcmp(option, "follow") == 0) {
        s->follow = strcasecmp(word, "on") == 0;
    } else if (strcmp(option, "state") == 0) {
        s->has_state = value != NULL;
    } else if (strcmp(option, "emit") == 0) {
        s->display.lists_changes = strcasecmp(word, "changes") == 0;
    } else if (strcmp(option, "format") == 0) {
        word = value && strcasecmp(value, "rows") != 0 ? value : "table";
        s->display.format = strcasecmp(word, "table") == 0   ? FORMAT_TABLE
                            : strcasecmp(word, "chart") == 0 ? FORMAT_CHART
                                                             : FORMAT_BYTES;
        if (s->display.format != FORMAT_BYTES)
            terminal_use_utf8();
        text_truncate(&s->format, 0);
        text_put(&s->format, word);
    }
    return true;
}

/* The length of NAME in `NAME=PATH`, or 0. A file whose own name has that form is a file. */
static size_t name_length(const char *argument) {
    size_t length = strcspn(argument, "=/ \t\n('\"");
    return argument[length] == '=' && access(argument, F_OK) != 0 ? length : 0;
}

bool is_input(const char *argument) {
    return access(argument, F_OK) == 0 || name_length(argument) || strcmp(argument, "-") == 0;
}

static bool is_topic(const char *path) {
    return strncmp(path, "kafka://", strlen("kafka://")) == 0;
}

static bool is_readable(session *s, const char *path) {
    if (strcmp(path, "-") == 0 || is_topic(path) || access(path, R_OK) == 0 ||
        (s->follow && errno == ENOENT))
        return true;
    return session_fail(s, EXIT_FAILURE, "cannot read \"%s\": %s", path, strerror(errno));
}

bool session_bind_as(session *s, const char *name, const char *argument) {
    size_t length = name_length(argument);
    const char *path = length ? argument + length + 1 : argument;
    return is_readable(s, path) && session_check(s, cql_bind(s->db, name, path));
}

bool session_bind(session *s, const char *argument) {
    size_t length = name_length(argument);
    const char *path = length ? argument + length + 1 : argument;
    bool is_pattern = !is_topic(path) && strpbrk(path, "*?[") && access(path, F_OK) != 0;
    if (is_pattern && !length)
        return session_fail(s, EXIT_FAILURE,
                            "there is no file \"%s\"\nA pattern needs a name, as in 'logs=%s'.",
                            path, path);
    if (!is_pattern && !is_readable(s, path))
        return false;
    char *name = length ? or_give_up(strndup(argument, length)) : NULL;
    cql_status status = cql_bind(s->db, name, path);
    free(name);
    return session_check(s, status);
}

/* Watching stdout lets `cql ... | head` end, though no further row comes to be written. */
static void describe_output(session *s, bool is_output) {
    (void)cql_set(s->db, "stdout", is_output && !isatty(STDOUT_FILENO) ? "on" : "off");
    (void)cql_set(s->db, "write-behind", s->display.screen.terminal ? "off" : "on");
}

bool session_redirect(session *s, const char *path) {
    int fd = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : STDOUT_FILENO;
    if (fd < 0)
        return session_fail(s, EXIT_FAILURE, "cannot write \"%s\": %s", path, strerror(errno));
    screen *out = &s->display.screen;
    bool written = check_output(s);
    if (s->output_path.size && close(out->fd) != 0 && written)
        written = session_fail(s, EXIT_FAILURE, "cannot write to %s: %s", s->output_path.bytes,
                               strerror(errno));
    screen_direct(out, fd);
    describe_output(s, !path);
    s->display.has_printed = false;
    text_truncate(&s->output_path, 0);
    text_put(&s->output_path, path ? path : "");
    return written;
}

/* ---- Running ---- */

bool session_load(session *s, const char *path, text *script) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    char block[16384];
    bool binary = false;
    for (size_t size; file && !binary && (size = fread(block, 1, sizeof block, file));) {
        text_add(script, block, size);
        binary = memchr(block, '\0', size);
    }
    int error = !file || ferror(file) ? errno : 0;
    if (file && file != stdin)
        fclose(file);
    if (error)
        return session_fail(s, EXIT_FAILURE, "cannot read \"%s\": %s", path, strerror(error));
    if (binary)
        return session_fail(s, EXIT_FAILURE, "\"%s\" holds a NUL byte: it is not UTF-8 text", path);
    if (strncmp(text_string(script), "\uFEFF", 3) == 0)
        text_drop_front(script, 3);
    return true;
}

/* With checkpoints, finishing only suspends the run, which is right for files too. A Sawzall script
 * prints its tables as they stand. */
static void choose_request(const session *s, bool finished_input) {
    signals_set_request(finished_input && !s->has_state && !s->runs_sawzall ? CQL_ABANDON
                                                                            : CQL_FINISH);
}

static int on_event(void *context, cql_event event, const cql_result *result) {
    session *s = context;
    const cql_shape *shape = cql_result_shape(result);
    pthread_mutex_lock(&s->lock);
    if (event == CQL_BEGIN && !shape->query)
        choose_request(s, !shape->live);
    if (event == CQL_END) {
        s->display.interrupted = signals_stop();
        s->display.abandoned =
            signals_stop() && !shape->live && !shape->query && !s->has_state && !s->runs_sawzall;
    }
    int stop = display_event(&s->display, event, result);
    if (event == CQL_IDLE && s->display.views)
        signals_beat(display_refresh(&s->display));
    pthread_mutex_unlock(&s->lock);
    return stop;
}

static void on_progress(void *context) {
    session *s = context;
    pthread_mutex_lock(&s->lock);
    if (s->display.started > 0 && cql_count(s->db, 0)->total_bytes > 0)
        choose_request(s, true);
    if (signals_take_typed() && display_read_keys(&s->display) && !signals_stop())
        raise(SIGINT);
    if (signals_take_resumed())
        screen_keep_footer(&s->display.screen);
    signals_beat(display_refresh(&s->display));
    pthread_mutex_unlock(&s->lock);
}

static void on_notice(void *context, const char *notice) {
    session *s = context;
    pthread_mutex_lock(&s->lock);
    screen_say(&s->display.screen, "%s", notice);
    if (s->display.views) /* The notice has erased the footer, and no row may come to redraw it. */
        signals_beat(true);
    pthread_mutex_unlock(&s->lock);
}

static int last_query(const session *s) {
    int last = 0;
    for (int i = 0, number; cql_query(s->db, i, &number); i++)
        last = number > last ? number : last;
    return last;
}

bool session_run(session *s, const char *script, script_place from, bool standing) {
    screen *out = &s->display.screen;
    int known = last_query(s);
    double started = display_clock();
    signals_set_request(s->interactive ? CQL_ABANDON : CQL_FINISH);
    display_begin(&s->display);
    cql_status status =
        (standing ? cql_register : cql_execute)(s->db, script, from.file, on_event, s);
    display_end(&s->display);
    if ((status == CQL_STOPPED || s->display.abandoned) && signals_stop() && !out->error) {
        screen_say(out, "%s", s->interactive ? "\ninterrupted" : "cql: interrupted");
        s->abandoned_by = s->interactive && signals_stop() == SIGINT ? 0 : signals_stop();
    }
    bool done = check(s, status, from);
    for (int i = 0, number; s->interactive && cql_query(s->db, i, &number); i++)
        if (number > known)
            screen_say(out, "query %d keeps running, until .stop %d", number, number);
    if (s->timer)
        screen_say(out, "time: %.3f s", display_clock() - started);
    return done;
}

bool session_wait(session *s, int fd) {
    struct pollfd wanted = {.fd = fd, .events = POLLIN};
    signals_set_request(s->interactive ? CQL_ABANDON : CQL_FINISH);
    on_progress(s);
    cql_status status = cql_pump(s->db, fd, -1);
    session_check(s, status);
    /* With no signal, it is the output that has stopped it. */
    s->quitting |= status == CQL_STOPPED && !signals_stop() && !s->interactive;
    return !signals_stop() && poll(&wanted, 1, 0) > 0;
}

void session_open(session *s) {
    *s = (session){.db = or_give_up(cql_open()), .lock = PTHREAD_MUTEX_INITIALIZER};
    display_open(&s->display, s->db);
    cql_on_notice(s->db, on_notice, s);
    cql_on_progress(s->db, on_progress, s);
    describe_output(s, true);
}

int session_close(session *s) {
    session_redirect(s, NULL);
    int exit_status = s->failure || s->interactive ? s->failure : cql_exit_status(s->db, CQL_OK);
    signals_release();
    display_close(&s->display);
    cql_close(s->db);
    text_free(&s->format);
    text_free(&s->output_path);
    if (s->abandoned_by)
        signals_die(s->abandoned_by);
    return exit_status;
}
