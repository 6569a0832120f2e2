/* main.c: the cql program. It runs a query, a batch file or the shell, through cql.h alone. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "shell/arguments.h"
#include "shell/commands.h"
#include "shell/editor.h"
#include "shell/signals.h"
#include "shell/statements.h"

/* A closed standard stream would lend its number to the next file opened. Writing to these fails
 * as it would have, and reading gives nothing. */
static void hold_standard_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            return;
}

/* A false alarm, as from a comment, costs only the live table. */
static bool names_stdin(const char *script) {
    return strcasestr(script, "stdin");
}

/* Freeing millions of keys one by one can take a tenth of a run. A leak checker must see it done.
 */
static void run_last_script(session *s, const char *script, const char *file) {
#ifndef __SANITIZE_ADDRESS__
    (void)cql_set(s->db, "last-script", NULL);
#endif
    session_run(s, script, (script_place){.file = file}, false);
}

static void run(session *s, job *todo) {
    /* State belongs to a whole script, so piped statements are not run one by one. */
    if (s->has_state && !todo->query && !todo->file && !isatty(STDIN_FILENO))
        todo->file = "-";
    bool is_shell = !todo->query && !todo->file;
    bool script_on_stdin = is_shell || (todo->file && strcmp(todo->file, "-") == 0);
    if (script_on_stdin && todo->binds_stdin) {
        session_fail(s, EXIT_USAGE,
                     "standard input cannot hold both the statements and their rows\n"
                     "Give the query as an argument, or in a file with -f.");
        return;
    }
    text script = {0};
    if ((script_on_stdin || session_set(s, "stdin", NULL)) &&
        (!todo->file || session_load(s, todo->file, &script))) {
        s->interactive = is_shell && isatty(STDIN_FILENO);
        s->display.rows_are_typed =
            isatty(STDIN_FILENO) &&
            (todo->binds_stdin || names_stdin(todo->query ? todo->query : text_string(&script)));
        signals_install(s->db, s->interactive);
        if (s->interactive)
            editor_run(s);
        else if (is_shell)
            statements_run_stdin(s);
        else if (todo->query && is_command(todo->query))
            command_run(s, todo->query);
        else
            run_last_script(s, todo->file ? text_string(&script) : todo->query,
                            script_on_stdin ? "stdin" : todo->file);
    }
    text_free(&script);
}

int main(int argc, char **argv) {
    hold_standard_streams();
    session s;
    session_open(&s);
    job todo;
    if (session_set(&s, "format", isatty(STDOUT_FILENO) ? "table" : "csv") &&
        session_set(&s, "threads", "all") && session_set(&s, "native", "auto") &&
        arguments_apply(&s, argc, argv, &todo))
        run(&s, &todo);
    return session_close(&s);
}
