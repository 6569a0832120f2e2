/* cql.h: continuous SQL as a library. This file is its reference.
 *
 * A handle holds options, declared names and standing queries. One thread at a time may use a
 * handle; separate handles are independent. The library never prints, exits or installs a signal
 * handler, so a host that lets `copy` write to a pipe should ignore SIGPIPE. The library starts no
 * thread and leaves standard input alone unless an option says otherwise.
 * A script can write files and run commands (`copy ... to program`), with the host's rights.
 * Callbacks run on the calling thread (but see "write-behind"), inside the call that causes them,
 * and may use the handle only through cql_interrupt and the functions that take it as const.
 *
 * Text is UTF-8. Arguments are copied, and may be NULL only where that is said. A pointer that the
 * library returns is valid until the next call that takes the handle as non-const, or the end of
 * the callback. Structs that the library hands out by pointer may gain fields at the end, and enums
 * may gain values. */
#ifndef CQL_H
#define CQL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

#define CQL_VERSION "1.1.0"

/* The version of the library in use, as against the header's. */
const char *cql_version(void);

/* ---- Handles and errors ---- */

typedef struct cql cql;

typedef enum {
    CQL_OK,
    CQL_ERR_QUERY,  /* A statement is wrong, or asks for what is not supported. */
    CQL_ERR_DATA,   /* A value, a row or saved state cannot be processed. */
    CQL_ERR_IO,     /* An input or an output failed. */
    CQL_ERR_USAGE,  /* An option or an argument is wrong. */
    CQL_ERR_MEMORY, /* An allocation failed, or would pass the "memory" limit. */
    CQL_STOPPED     /* A callback or CQL_ABANDON stopped the call. There is no message. */
} cql_status;

/* NULL if there is no memory, or no free file descriptor. */
cql *cql_open(void);
/* Abandons standing queries with no further callback. Closing NULL is harmless. */
void cql_close(cql *db);

/* Why the last call failed, ready to print but for a final newline; "" if it did not. For a bad
 * statement: `file:line:column: message`, the line with a caret under it, and a hint. The handle
 * stays usable after any error. */
const char *cql_error(const cql *db);

/* What the cql program exits with after `outcome`: 2 for CQL_ERR_USAGE and 1 for other errors;
 * else 3 if this handle has ever met a rejected or late row; else 0. */
int cql_exit_status(const cql *db, cql_status outcome);

/* ---- Options and inputs ---- */

/* Sets an option for the statements that follow. A switch takes "on", "off", or NULL for "on";
 * for any other option NULL restores the default. The options are those of the command line, and
 * the keys of its --set; cql_option_at lists them. These differ:
 *
 *   format   "rows" (the default), "table" and "chart" give CQL_ROW events, for the host to draw.
 *            "csv", "tsv", "jsonl", "excel" and "raw" give CQL_BYTES events.
 *   threads  A number, or "all" for one for each core. The default is 1: the caller's.
 *   native   The default is "off". With "auto" or "on", the library may run `cc` as a child.
 *   batches  A switch, off by default: results come as CQL_BATCH events, whatever the format, and
 *            undeclared columns have the types of their first rows.
 *   stdin    A switch, off by default: whether a name in FROM may stand for standard input.
 *   stdout   A switch, off by default, for a host that prints results there: once the reader of
 *            standard output has gone, a call that waits for input stops as on CQL_ABANDON.
 *   write-behind  A switch, off by default. With several threads, CQL_BYTES of a query that does
 *            not stand may come on a thread of the library's, so that writing holds nothing up.
 *            A result's events keep their order, but other callbacks may run at the same time.
 *   folder   Where the relative paths of inputs start, if not in the current folder.
 *   last-script  A switch, off by default, for a host that exits after its next script. If that
 *            ends with a large state, its memory and idle threads are left to the system. */
cql_status cql_set(cql *db, const char *option, const char *text);

/* Where an option may be given. */
enum {
    CQL_FOR_HANDLE = 1,  /* To cql_set. */
    CQL_FOR_PROGRAM = 2, /* As --name, to the cql program. */
    CQL_FOR_SET = 4,     /* As a key of its --set. */
    CQL_FOR_INPUT = 8,   /* In `create ... with (...)`. */
    CQL_FOR_COPY = 16    /* In `copy ... with (...)`. */
};

typedef struct {
    const char *name;
    /* How its value is written, or NULL for a switch. `|` parts alternatives; one in lower case
     * stands for itself, as in "D|unbounded". */
    const char *value;
    int places;
    const char *help;
    const char *heading; /* Of the group of options that it starts, or NULL. */
    char letter;         /* Its short form on the command line, or 0. */
} cql_option;

/* The option at `index` (from 0); NULL past the last. Options for different places may share a
 * name. The result is valid for ever. */
const cql_option *cql_option_at(int index);

/* Makes `name` stand for a file, or for standard input if `path` is "-". A NULL name is taken
 * from the path: "data/trades.csv.gz" is `trades`. The file is not opened until a query reads it,
 * with the options then in force. A later binding of a name replaces an earlier one. */
cql_status cql_bind(cql *db, const char *name, const char *path);

/* ---- Values and results ---- */

typedef enum { CQL_NULL, CQL_BOOLEAN, CQL_INTEGER, CQL_REAL, CQL_TIMESTAMP, CQL_TEXT } cql_type;

typedef struct {
    cql_type type;
    int64_t integer;  /* Also a boolean (0 or 1), or a timestamp (microseconds since 1970, UTC). */
    double real;      /* In results, also set for the types above: a timestamp in seconds. */
    const char *text; /* `length` bytes, with no NUL after them. */
    size_t length;
} cql_value;

typedef enum {
    CQL_STREAM,  /* Rows, as they come. */
    CQL_WINDOWS, /* The whole relation, once for each window. */
    CQL_CHANGES, /* Deletions and insertions. */
    CQL_FINAL,   /* The value at the end. */
    CQL_PLAN,    /* The text of an `explain`: no columns, and CQL_BYTES whatever the format. */
    CQL_PRINTED  /* Likewise, what a StreamIt or Sawzall program prints. */
} cql_kind;

/* A query's result: one object from CQL_BEGIN to CQL_END. */
typedef struct cql_result cql_result;

typedef enum {
    CQL_BEGIN,
    CQL_ROW,   /* See cql_row_*. */
    CQL_BYTES, /* See cql_bytes. They include the header, and the empty line between results. */
    CQL_IDLE,  /* There is nothing to read just now, or a checkpoint is due: flush. */
    CQL_END,   /* Follows every CQL_BEGIN, even after an error. */
    CQL_BATCH, /* In place of CQL_ROW, under "batches": see cql_result_arrow. */
    CQL_PARCEL /* Rows for a key group: see cql_divide. */
} cql_event;

/* Returns 0 to go on. Anything else abandons the query, and the call gives CQL_STOPPED. Results
 * of one script come one after another; only those of standing queries interleave. */
typedef int cql_callback(void *context, cql_event event, const cql_result *result);

typedef struct {
    cql_kind kind;
    int columns;    /* Not counting `_time` and `_op`. */
    int shows_time; /* The printed form starts with `_time`, */
    int shows_op;   /* and then `_op`. */
    int timed;      /* The rows' times mean something, shown or not. */
    int live;       /* Some input is live. */
    int query;      /* Its number if it is a standing query, else 0. */
    int order_keys; /* How many leading keys of `order by` are columns of the result. */
    int windowed;   /* Its outermost select has a window. */
    double slide;   /* If that has one slide in time: how far, as the `real` of a time counts. */
} cql_shape;

typedef struct {
    const char *name;
    cql_type type;
    int carried;    /* Undeclared text, passed on as it was written: it may hold numbers. */
    int order_rank; /* From 1 if it is one of the `order_keys`, else 0. */
    int descending, nulls_first;
    int is_key; /* The query groups or partitions by it. */
} cql_column;

/* Columns count from 0. This one stands for the row's time. */
enum { CQL_TIME_COLUMN = -1 };

const cql_shape *cql_result_shape(const cql_result *result);
/* NULL if there is no such column. Valid until CQL_END is over. */
const cql_column *cql_result_column(const cql_result *result, int column);

/* During CQL_ROW: a value, of type CQL_NULL or the column's; */
cql_value cql_row_value(const cql_result *result, int column);
/* the same as it prints, unquoted, as CQL_TEXT (or CQL_NULL, with empty text); */
cql_value cql_row_text(const cql_result *result, int column);
/* +1 for an insertion or -1 for a deletion; */
int cql_row_op(const cql_result *result);
/* and its time in microseconds, whatever the time column counts in; INT64_MIN if it has none. */
int64_t cql_row_micros(const cql_result *result);

/* During CQL_BYTES or CQL_PARCEL. */
const char *cql_bytes(const cql_result *result, size_t *size);

/* ---- Statements ---- */

/* Runs the statements of `text`, each to the end of its input, and stops at the first error.
 * `file` names the script in errors, and may be NULL; so may `callback`. A name that ends in
 * ".brooklet", ".str" or ".szl" makes the script a Brooklet, StreamIt or Sawzall program. A stream
 * declared with no source ends when the script has nothing more to insert into it. */
cql_status cql_execute(cql *db, const char *text, const char *file, cql_callback *callback,
                       void *context);

/* Like cql_execute, but a query over a followed file, or over a stream declared with no source,
 * is left standing. It goes on reporting to `callback` during later calls, until its inputs end
 * or it is stopped. If it fails, the call in which it does gives the error. A query over a pipe
 * does not stand, nor does any while "state" is set: standing queries are kept by cql_save. */
cql_status cql_register(cql *db, const char *text, const char *file, cql_callback *callback,
                        void *context);

/* Whether `text` ends with a whole statement, or holds nothing but space and comments. */
int cql_complete(const char *text);
/* Overwrites with stars the values of "kafka.NAME" options in `copy`, a copy of the end of `text`:
 * for a host that keeps what was typed. Errors, cql_query and saved state never have them. */
void cql_hide_secrets(const char *text, char *copy);

typedef enum {
    CQL_CARRY_ON, /* Withdraws a request that no call has seen yet. */
    CQL_FINISH,   /* Ends input as EOF would, or suspends a run that has "state". */
    CQL_ABANDON   /* Stops at once. Standing queries are kept. */
} cql_request;

/* Interrupts the running call, or else the next one, and skips the rest of its script. It is safe
 * in a signal handler and from any thread. */
void cql_interrupt(cql *db, cql_request request);

/* ---- Standing queries ---- */

/* The text of the standing query at `index` (from 0) and its number; NULL past the last. */
const char *cql_query(const cql *db, int index, int *number);
/* Ends the input of one standing query, or of all if `number` is 0, so that it gives its last
 * rows and CQL_END. */
cql_status cql_stop(cql *db, int number);

/* Lets standing queries read their files and keep their timers. It sleeps while they are idle,
 * and returns when `fd` can be read (-1 for none), after `milliseconds` (-1 for no limit), on an
 * interrupt or a signal, or when a query ends. With CQL_UNTIL_IDLE for `milliseconds` it never
 * sleeps, and returns once all that there is has been read and delivered. */
enum { CQL_UNTIL_IDLE = -2 };
cql_status cql_pump(cql *db, int fd, int milliseconds);

/* The next four feed a stream that was declared with columns and no source, as `insert` does, and
 * deliver the results before they return. While no standing query reads the stream, its rows are
 * kept for the queries to come. cql_push and cql_push_csv also add to a table. Any other name gives
 * CQL_ERR_USAGE.
 *
 * `values` holds `rows` rows, each with a value for every declared column. Values are converted
 * to the declared types; if one cannot be, no row is added. */
cql_status cql_push(cql *db, const char *stream, const cql_value *values, size_t rows);
/* Comma-separated lines in the declared order, with an optional header. They may be cut anywhere:
 * a half-written line waits for its end. */
cql_status cql_push_csv(cql *db, const char *stream, const char *bytes, size_t size);
/* Promises that no later row is earlier than `time`, a value of the stream's time column, so that
 * earlier instants and windows close. */
cql_status cql_advance(cql *db, const char *stream, cql_value time);
/* Ends the stream for the queries that now read it. */
cql_status cql_end(cql *db, const char *stream);

/* The state of all standing queries, as bytes that later versions and other machines can read. */
cql_status cql_save(cql *db, const void **bytes, size_t *size);
/* Call this on a handle with no standing query. Then declare the same names and register the same
 * queries, in the same order: each goes on from where it was saved, and any other is refused. */
cql_status cql_restore(cql *db, const void *bytes, size_t size);

/* ---- Across machines ---- */

/* A query splits by a key if rows that differ in it never meet. Keys are hashed into *key groups*,
 * alike on every machine and in every release. Each group runs the query by itself, and together
 * they give the rows of the whole. A query with no such key has all its rows in group 0.
 *
 * The host moves *parcels* of rows from a reader or senders to the workers that have the groups.
 * Those that one part gives for one group must arrive in order. docs/library.md has the steps. */
enum { CQL_KEY_GROUPS = 128 };

typedef enum {
    CQL_READER = 1, /* Reads files, topics and inserted rows, under cql_pump. There is one. */
    CQL_SENDER,     /* Takes some rows of the streams that have no source, in any order. */
    CQL_WORKER      /* Runs some of the key groups. */
} cql_role;

/* Like cql_register, for a script that ends with its only query, and leaves one part of that
 * standing. Before it returns, the callback has had CQL_BEGIN and any header.
 *
 * What a reader gives to cql_save before it has read anything is the *plan*. Every other part must
 * be given that by cql_restore, and then opens no file. A reader's later saves hold its position.
 * A sender has no state. cql_stop ends a worker, once it has had all its parcels. */
cql_status cql_divide(cql *db, cql_role role, const char *text, const char *file,
                      cql_callback *callback, void *context);

typedef struct {
    const char *name;
    const char *key;  /* As SQL. NULL if its rows go to every group in use. */
    int is_pushed;    /* Senders give its rows, and not the reader. */
    const char *time; /* Its time column; NULL if the query uses none. */
    int lacks_time;   /* The query needs times, and counts its rows or takes their arrival. */
} cql_split;

/* How the input at `index` (from 0) of a standing part is split; NULL past the last. */
const cql_split *cql_split_at(const cql *db, int index);
/* NULL if that query has a key; else why it has none, as a clause. */
const char *cql_why_unsplit(const cql *db);

/* During CQL_PARCEL: the group that it is for. */
int cql_parcel_group(const cql_result *result);
/* Gives the parcels or results that a part has been gathering. A worker's are sorted by time, so
 * call it when all its groups have come equally far. Unless it is NULL, `*reached` gets a time, in
 * microseconds, that no later result of a worker is before. */
cql_status cql_deliver(cql *db, int64_t *reached);

/* Adds a group to a worker: from what cql_save_group gave, or afresh if `bytes` is NULL. */
cql_status cql_open_group(cql *db, int group, const void *bytes, size_t size);
/* The state of one group, as bytes that any worker with the same plan can open. It delivers first,
 * as cql_save does for a reader. */
cql_status cql_save_group(cql *db, int group, const void **bytes, size_t *size);
/* Gives a worker a parcel. The rows of senders wait for cql_advance, which here takes a timestamp
 * for any time column. They count by time; ties by `sender`, and then as they were pushed. */
cql_status cql_receive(cql *db, int sender, const void *bytes, size_t size);

/* ---- Apache Arrow ---- */

/* The structs of Arrow's C data and stream interfaces. Any Arrow library's header defines them.
 * docs/arrow.md lists the types. A call that is given a stream takes it over, even if it fails. */
struct ArrowSchema;
struct ArrowArray;
struct ArrowArrayStream;

/* Makes `name` stand for the rows, which are finished input. They are read in place, once, by the
 * queries of one script. With several threads, a table may be released on any of them. */
cql_status cql_bind_arrow(cql *db, const char *name, struct ArrowArrayStream *rows);
/* As cql_push. Each declared column is found by its name. */
cql_status cql_push_arrow(cql *db, const char *stream, struct ArrowArrayStream *rows);

/* As cql_execute, but the result of the last statement that has one is left in `out`, and its query
 * runs as the stream is read. What `explain` or a program prints is one column, `text`. Until the
 * stream has ended or failed, each call on it counts as one on the handle; an interrupt makes it
 * give ECANCELED. Its tables are copies, which outlast the stream and the handle. After a failure,
 * `out` is released. */
cql_status cql_query_arrow(cql *db, const char *text, const char *file,
                           struct ArrowArrayStream *out);
/* For a stream from cql_query_arrow. The first runs its query for about `milliseconds` at most, and
 * gives whether get_next would now return at once. The second gives whether some input is live. */
int cql_arrow_poll(struct ArrowArrayStream *stream, int milliseconds);
int cql_arrow_is_live(const struct ArrowArrayStream *stream);
/* During any event of a result that has columns: its schema; and during CQL_BATCH, a copy of its
 * rows. Either may be NULL. The caller releases them. A failure sets no message. */
cql_status cql_result_arrow(const cql_result *result, struct ArrowSchema *schema,
                            struct ArrowArray *table);

/* ---- Watching a run ---- */

/* Gets what the cql program prints on stderr: rejected rows, warnings, "stats". A notice is one
 * or more lines, with no final newline. It may quote input, control codes included. With NULL, the
 * default, notices are dropped. */
void cql_on_notice(cql *db, void (*notice)(void *context, const char *text), void *context);

typedef struct {
    int64_t rows, late, rejected;
    int64_t bytes, total_bytes; /* The total is 0 unless all inputs are finished files. */
    char clock[40];             /* The latest time read, as it prints; "" if there is none. */
} cql_counters;

/* What has been read by a standing query, or for 0 by the current or the last other query. */
const cql_counters *cql_count(const cql *db, int number);

/* Calls `report` about ten times a second while rows are read, and once more after the last of
 * them before the library sleeps. It is also called when a signal cuts a sleep short. */
void cql_on_progress(cql *db, void (*report)(void *context), void *context);

/* ---- The catalog ---- */

/* The keyword or built-in function at `index` (from 0), in lower case; NULL past the last. */
const char *cql_keyword(int index);

typedef struct {
    const char *name;      /* An operator's is its symbol. */
    const char *main_name; /* It differs if `name` is another name for that function. */
    const char *group;     /* Such as "Text" or "Aggregates". */
    const char *help;      /* "(PARAMETERS): what it gives", in Markdown. */
    const char *example;   /* "EXPRESSION => RESULT" */
    char types[96];        /* Such as "text, integer → text"; it may be empty. */
} cql_function;

/* Describes the built-in function at `index` (from 0); returns 0 past the last. */
int cql_function_at(int index, cql_function *out);

/* The declared or bound name at `index` (from 0); NULL past the last. `kind`, unless it is NULL,
 * gets "stream", "table", "view" or "input". */
const char *cql_name(const cql *db, int index, const char **kind);

/* Describes anything that FROM can name, as CQL_ROW events with the text columns `column`, `type`
 * and `note` ("time", "detected", both as "time, detected", or NULL). This reads the first rows of
 * a file, but never waits: of a pipe it gives only what was declared. */
cql_status cql_describe(cql *db, const char *name, cql_callback *callback, void *context);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
