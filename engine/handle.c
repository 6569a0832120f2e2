#include "engine/handle.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/eventfd.h>

_Static_assert((int)CQL_ERR_QUERY == ERR_QUERY && (int)CQL_STOPPED == ERR_STOPPED,
               "cql_status and status have the same order");

/* An allocation that fails outside any operator leaves no message. */
static void explain_no_memory(cql *db) {
    if (!db->mem.over_limit) {
        fail(&db->err, ERR_MEMORY, "out of memory");
        return;
    }
    fail(&db->err, ERR_MEMORY, "this needs more than the --memory limit of %.1f MiB",
         (double)db->mem.limit / (1 << 20));
    with_hint(&db->err, ERR_MEMORY, "Raise the limit, or bound the state with a window.");
}

static void word_error(cql *db, const char *file) {
    const failure *err = &db->err;
    char place[sizeof err->message] = "";
    file = *err->file ? err->file : file;
    if (err->line)
        snprintf(place, sizeof place, "%.400s%s%d:%d: ", file ? file : "", file ? ":" : "",
                 err->line, err->column);
    snprintf(db->message, sizeof db->message, "%s%s%s%s%s%s", place, err->message,
             err->line ? "\n" : "", err->line ? err->excerpt : "", *err->hint ? "\n" : "",
             err->hint);
}

cql_status handle_result(cql *db, status outcome, const char *file) {
    db->message[0] = '\0';
    if (outcome == ERR_MEMORY && !db->err.message[0])
        explain_no_memory(db);
    if (outcome != OK && outcome != ERR_STOPPED)
        word_error(db, file);
    db->err.message[0] = '\0';
    db->mem.over_limit = false;
    return (cql_status)outcome;
}

cql_status handle_run_result(cql *db, status outcome, const char *file) {
    if (db->interrupted) {
        if (db->abandoned && outcome == OK)
            outcome = ERR_STOPPED;
        cql_interrupt(db, CQL_CARRY_ON);
    }
    return handle_result(db, outcome, file);
}

const char *cql_error(const cql *db) {
    return db->message;
}

int cql_exit_status(const cql *db, cql_status outcome) {
    if (outcome == CQL_OK || outcome == CQL_STOPPED)
        return db->met_bad_rows ? 3 : 0;
    return outcome == CQL_ERR_USAGE ? 2 : 1;
}

void handle_clear_wake(cql *db) {
    eventfd_t count;
    (void)eventfd_read(db->wake_fd, &count);
}

/* The flags are set before the descriptor and cleared before it, so a sleeper that wakes sees
 * them. Neither call on the descriptor can fail in a way that matters. */
void cql_interrupt(cql *db, cql_request request) {
    int saved_errno = errno;
    if (request == CQL_CARRY_ON) {
        db->interrupted = db->abandoned = false;
        handle_clear_wake(db);
    } else {
        if (request == CQL_ABANDON)
            db->abandoned = true;
        db->interrupted = true;
        (void)eventfd_write(db->wake_fd, 1);
    }
    errno = saved_errno;
}

void cql_on_notice(cql *db, void (*notice)(void *context, const char *text), void *context) {
    db->notice = notice;
    db->notice_context = context;
}

void cql_on_progress(cql *db, void (*report)(void *context), void *context) {
    db->progress = report;
    db->progress_context = context;
}

void handle_notice(cql *db, const char *format, ...) {
    if (!db->notice)
        return;
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    db->notice(db->notice_context, text);
}
