/* handle.h: what is behind a `cql`, with its errors, notices and interrupts. */
#pragma once

#include <sys/types.h>

#include "checkpoint/snapshot.h"
#include "engine/catalog/catalog.h"
#include "engine/cql.h"
#include "engine/options.h"

typedef struct run run;

/* Where a script's results go. The callback may be NULL. */
typedef struct {
    cql_callback *callback;
    void *context;
    bool takes_batches; /* CQL_BATCH, whatever the format. */
} listener;

struct cql {
    memory mem;
    settings settings;
    catalog catalog;

    failure err;
    char message[2 * sizeof(failure)];
    bool met_bad_rows;

    /* Set by cql_interrupt, which also makes `wake_fd` readable. */
    atomic_bool interrupted, abandoned;
    int wake_fd;

    void (*notice)(void *context, const char *text);
    void (*progress)(void *context);
    void *notice_context, *progress_context;
    cql_counters counters;

    /* Standard input serves one name, and a pipe serves one run. */
    char *stdin_name;
    off_t stdin_start;
    bool rejects_begun; /* The file of rejected rows has been emptied. */

    run **standing;
    size_t standing_count, standing_capacity;
    int last_number;
    struct result_stream *arrow_streams; /* Those whose queries have not ended. */

    buffer saved;        /* What cql_save last gave. */
    arena restore_arena; /* Holds `restored`: a snapshot for each query, in order. */
    snapshot restored;
    int restored_next;
};

/* cql_close, which also gives the number of bytes that were never freed: 0, but for a bug. */
size_t handle_close(cql *db);

/* Every public call that can fail ends with one of these, which word the error. `file` names the
 * script, if there is one. The second is for calls that an interrupt stops: it uses that up. */
cql_status handle_result(cql *db, status outcome, const char *file);
cql_status handle_run_result(cql *db, status outcome, const char *file);

/* Empties `wake_fd`, once a sleeper has woken. */
void handle_clear_wake(cql *db);
void handle_notice(cql *db, const char *format, ...) PRINTF_LIKE(2);
