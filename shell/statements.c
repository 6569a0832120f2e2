#include "shell/statements.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shell/commands.h"
#include "shell/signals.h"

enum {
    DEEPEST_READ = 25,
    /* Past the library's limit, which then refuses the statement. */
    LONGEST_STATEMENT = 16 * 1024 * 1024
};

static bool is_blank(const char *string) {
    return !string[strspn(string, " \t\r\n")];
}

static bool run_statement(splitter *r) {
    const char *script = text_string(&r->statement);
    bool done = is_blank(script) || session_run(r->session, script, r->from, true);
    text_truncate(&r->statement, 0);
    return done;
}

bool statements_take(splitter *r, const char *line, size_t size) {
    bool first = !r->statement.size;
    if (first)
        r->from.lines_before = r->lines;
    if (!r->lines++ && size >= 3 && memcmp(line, "\uFEFF", 3) == 0) {
        line += 3;
        size -= 3;
    }
    text_add(&r->statement, line, size);
    char *start = r->statement.bytes + strspn(r->statement.bytes, " \t");
    const char *meant = first && r->session->interactive ? command_meant_by(start) : NULL;
    if (meant || (first && *start == '.')) {
        bool done = command_run(r->session, meant ? meant : start);
        text_truncate(&r->statement, 0);
        return done;
    }
    text_put(&r->statement, "\n");
    /* Only these can end a statement, a function or a comment. */
    bool may_end =
        first || memchr(line, ';', size) || memchr(line, '}', size) || memmem(line, size, "*/", 2);
    return may_end && cql_complete(r->statement.bytes) ? run_statement(r) : true;
}

bool statements_finish(splitter *r) {
    bool done = r->session->quitting || signals_stop() || run_statement(r);
    text_free(&r->statement);
    return done;
}

/* Takes the whole lines at the front of `lines`, and removes them. */
static bool take_lines(splitter *r, text *lines, bool stop_at_error) {
    const char *start = text_string(lines), *line = start, *end;
    bool done = true;
    while ((done || !stop_at_error) && !r->session->quitting && !signals_stop() &&
           (end = strchr(line, '\n'))) {
        done = statements_take(r, line, end - line);
        line = end + 1;
    }
    text_drop_front(lines, line - start);
    return done;
}

bool statements_run_file(session *s, const char *path) {
    if (s->reading == DEEPEST_READ)
        return session_fail(s, EXIT_FAILURE, ".read is nested more than %d deep", DEEPEST_READ);
    text script = {0};
    splitter r = {.session = s, .from.file = path};
    bool done = session_load(s, path, &script);
    const char *extension = strrchr(path, '.');
    text_put(&script, "\n");
    s->reading++;
    if (done && extension && strcmp(extension, ".brooklet") == 0)
        done = session_run(s, script.bytes, r.from, true);
    else if (done)
        done = take_lines(&r, &script, true);
    done &= statements_finish(&r);
    s->reading--;
    text_free(&script);
    return done;
}

/* Adds what can be read to `lines`. False at the end. */
static bool read_more(splitter *r, text *lines) {
    char block[65536];
    ssize_t size = read(STDIN_FILENO, block, sizeof block);
    if (size < 0 && (errno == EINTR || errno == EAGAIN))
        return true;
    const char *fault = size < 0                    ? strerror(errno)
                        : memchr(block, '\0', size) ? "it is not UTF-8 text"
                        : lines->size + r->statement.size > LONGEST_STATEMENT
                            ? "a statement is longer than the limit of 1 MiB"
                            : NULL;
    if (fault) {
        session_fail(r->session, EXIT_FAILURE, "cannot read statements from stdin: %s", fault);
        r->session->quitting = true;
        return false;
    }
    text_add(lines, size ? block : "\n", size ? size : 1);
    return size > 0;
}

/* A stream that has a source refuses to be ended, and is left as it is. */
static void end_streams(session *s) {
    const char *name, *kind;
    for (int i = 0; (name = cql_name(s->db, i, &kind)); i++) {
        if (strcmp(kind, "stream") != 0 && strcmp(kind, "table") != 0)
            continue;
        char *copy = or_give_up(strdup(name));
        cql_status status = cql_end(s->db, copy);
        free(copy);
        if (status != CQL_ERR_USAGE)
            session_check(s, status);
    }
}

void statements_run_stdin(session *s) {
    splitter r = {.session = s, .from.file = "stdin"};
    text lines = {0};
    for (bool open = true; open && !s->quitting && !signals_stop();) {
        if (session_wait(s, STDIN_FILENO))
            open = read_more(&r, &lines);
        take_lines(&r, &lines, false);
    }
    text_free(&lines);
    statements_finish(&r);
    int number;
    if (!s->quitting && cql_query(s->db, 0, &number))
        end_streams(s);
    while (!s->quitting && !signals_stop() && cql_query(s->db, 0, &number))
        session_wait(s, -1);
    session_check(s, cql_stop(s->db, 0));
}
