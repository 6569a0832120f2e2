/* oracle.c: a trial's answer, straight from the definitions.
 *
 * At every whole time, each window's rows are found afresh, SQLite runs the select over them, and
 * the result is compared with the one before. Nothing here is incremental. */
#include <stdlib.h>
#include <string.h>

#include "tests/property/functions.h"
#include "tests/property/trial.h"

typedef struct {
    int time, until;
    /* In the whole stream, and among the rows with the same k: its place, from 1, and the `seq` of
     * the next row, or 0. */
    int number[2], next[2];
} stream_row;

/* The rows of the table t<n>, by `seq`. */
typedef struct {
    stream_row *rows;
    int count;
    int end; /* Where its clock stops. */
} stream;

typedef struct {
    const trial *trial;
    sqlite3 *db;
    stream streams[INPUTS + MOST_SELECTS];
    int now;
} oracle;

/* ---- Windows ---- */

static const stream_row *next_in_part(const window *w, const stream *s, const stream_row *row) {
    return row->next[w->keyed] ? &s->rows[row->next[w->keyed] - 1] : NULL;
}

static bool is_among_last_rows(const window *w, const stream *s, const stream_row *row, int now) {
    int number = row->number[w->keyed], come = 0;
    for (; row && row->time <= now && come < number + w->size + w->slide;
         row = next_in_part(w, s, row))
        come = row->number[w->keyed];
    int last = come - come % w->slide;
    return last - w->size < number && number <= last;
}

static int session_close(const window *w, const stream *s, const stream_row *row) {
    int close = row->time + w->size;
    for (; row && row->time < close; row = next_in_part(w, s, row))
        close = row->time + w->size;
    return close;
}

static bool holds(const window *w, const stream *s, const stream_row *row, int now) {
    switch (w->rule) {
    case BY_RANGE: return now - w->size < row->time && row->time <= now;
    case BY_SLIDE: {
        int boundary = now - now % w->slide;
        return boundary - w->size <= row->time && row->time < boundary;
    }
    case BY_ROWS: return is_among_last_rows(w, s, row, now);
    case BY_SESSION: return session_close(w, s, row) == now;
    default: return row->time <= now && now < row->until;
    }
}

static bool gives_tick(const window *w, const stream *s, const stream_row *row, int now) {
    switch (w->rule) {
    case BY_SLIDE: return now % w->slide == 0 && row->time < now;
    case BY_ROWS: return row->time == now && row->number[w->keyed] % w->slide == 0;
    case BY_SESSION: return session_close(w, s, row) == now;
    default: return w->stream != FIXED_TABLE && (row->time == now || row->until == now);
    }
}

/* How long the row keeps the clock running. */
static int last_boundary(const window *w, const stream *s, const stream_row *row) {
    if (w->rule == BY_SESSION)
        return session_close(w, s, row);
    int boundary = w->rule == BY_SLIDE ? (row->time + w->size) / w->slide * w->slide : -1;
    return boundary > row->time ? boundary : -1;
}

static void sql_holds(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count;
    const oracle *o = sqlite3_user_data(context);
    const window *w = &o->trial->windows[sqlite3_value_int(arguments[0])];
    const stream *s = &o->streams[w->stream];
    sqlite3_result_int(context, holds(w, s, &s->rows[sqlite3_value_int(arguments[1]) - 1], o->now));
}

/* What happens to a select's windows at one time. */
typedef struct {
    bool ticks, changes;
} events;

static events events_at(const oracle *o, int select, int now) {
    events found = {0};
    for (int i = 0; i < o->trial->window_count; i++) {
        const window *w = &o->trial->windows[i];
        const stream *s = &o->streams[w->stream];
        for (int n = 0; w->select == select && n < s->count; n++) {
            const stream_row *row = &s->rows[n];
            found.ticks |= gives_tick(w, s, row, now);
            found.changes |= now == 0 || holds(w, s, row, now) != holds(w, s, row, now - 1);
        }
    }
    return found;
}

static int clock_stop(const oracle *o, int select) {
    int stop = 0;
    for (int i = 0; i < o->trial->window_count; i++) {
        const window *w = &o->trial->windows[i];
        const stream *s = &o->streams[w->stream];
        if (w->stream < INPUTS || w->select == select)
            stop = MAX(stop, s->end);
        for (int n = 0; w->select == select && n < s->count; n++)
            stop = MAX(stop, last_boundary(w, s, &s->rows[n]));
    }
    return stop;
}

/* ---- SQLite ---- */

static sqlite3_stmt *prepare(const oracle *o, const char *sql) {
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(o->db, sql, -1, &statement, NULL) != SQLITE_OK)
        print_error("SQLite refuses %s\n%s\n", sql, sqlite3_errmsg(o->db));
    assert_non_null(statement);
    return statement;
}

/* Runs and frees `inserts`, which add `_time, until, k, a, x` to `arrivals`, as stream `index`. */
static void make_stream(oracle *o, int index, buffer *inserts, int end) {
    buffer_printf(inserts,
                  "create table t%d as select rowid as seq, * from arrivals; delete from arrivals",
                  index);
    assert_int_equal(sqlite3_exec(o->db, inserts->data, NULL, NULL, NULL), SQLITE_OK);
    text_clear(inserts);
    buffer_printf(
        inserts,
        "select _time, until, seq, row_number() over part, lead(seq) over (order by seq), "
        "lead(seq) over part, count(*) over () "
        "from t%d window part as (partition by k order by seq) order by seq",
        index);
    sqlite3_stmt *rows = prepare(o, inserts->data);
    stream *s = &o->streams[index];
    s->end = end;
    while (sqlite3_step(rows) == SQLITE_ROW) {
        int v[7];
        for (int c = 0; c < 7; c++)
            v[c] = sqlite3_column_int(rows, c);
        if (!s->rows)
            s->rows = calloc(v[6], sizeof *s->rows);
        s->rows[s->count++] = (stream_row){v[0], v[1], {v[2], v[3]}, {v[4], v[5]}};
    }
    sqlite3_finalize(rows);
    buffer_free(inserts);
}

static void load_input(oracle *o, int which) {
    input *in = malloc(sizeof *in);
    trial_order_input(o->trial, which, in);
    buffer inserts = text_new();
    for (const input_row *row = in->rows; row < in->rows + in->count; row++)
        buffer_printf(&inserts, "insert into arrivals values (%d, %d, nullif('%s', ''), %s, %s);",
                      row->time, row->until, row->k, *row->a ? row->a : "null",
                      *row->x ? row->x : "null");
    make_stream(o, which, &inserts, input_last_time(in));
    free(in);
}

static cql_value column_value(sqlite3_stmt *row, int column) {
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return (cql_value){.type = CQL_NULL};
    if (sqlite3_column_type(row, column) != SQLITE_TEXT)
        return (cql_value){.type = CQL_REAL, .real = sqlite3_column_double(row, column)};
    const char *text = (const char *)sqlite3_column_text(row, column);
    return (cql_value){.type = CQL_TEXT, .text = text, .length = strlen(text)};
}

/* Sets `rows` to the select's value at `time`, in order. */
static void evaluate(oracle *o, sqlite3_stmt *select, int time, buffer *rows) {
    o->now = time;
    text_clear(rows);
    while (sqlite3_step(select) == SQLITE_ROW) {
        for (int c = 0; c < sqlite3_column_count(select); c++)
            host_print_value(rows, column_value(select, c));
        buffer_puts(rows, "\n");
    }
    assert_int_equal(sqlite3_reset(select), SQLITE_OK);
    text_sort_lines(rows, 0);
}

/* ---- Results ---- */

/* Rows go to `out` as a result of `shape` prints them; or, with no shape, as inserts. */
typedef struct {
    const cql_shape *shape;
    buffer out;
} printer;

static int line_length(const char *line) {
    return (int)strcspn(line, "\n");
}

static int compare_lines(const char *a, const char *b) {
    return strncmp(a, b, line_length(a) + 1);
}

/* Prints the lines of `rows` that are not in `others`, as bags. Both are in order. */
static void print_except(printer *p, int time, char op, const char *rows, const char *others) {
    for (; *rows; rows += line_length(rows) + 1) {
        while (*others && compare_lines(others, rows) < 0)
            others += line_length(others) + 1;
        if (*others && compare_lines(others, rows) == 0) {
            others += line_length(others) + 1;
        } else if (!p->shape) {
            buffer_printf(&p->out, "insert into arrivals values (%d, %d%.*s);", time, NEVER,
                          line_length(rows), rows);
        } else {
            if (p->shape->shows_time)
                buffer_printf(&p->out, "%d", time);
            if (p->shape->shows_op)
                buffer_printf(&p->out, ",%c", op);
            buffer_append(&p->out, rows, line_length(rows) + 1);
        }
    }
}

static void print_instant(printer *p, stream_operator wrapped, int time, bool ticks,
                          const char *before, const char *after) {
    if (wrapped == AS_RELATION || wrapped == AS_DSTREAM)
        print_except(p, time, wrapped == AS_RELATION ? '-' : '+', before, after);
    if (wrapped == AS_RELATION || wrapped == AS_ISTREAM)
        print_except(p, time, '+', after, before);
    if (wrapped == AS_RSTREAM && (ticks || strcmp(before, after) != 0))
        print_except(p, time, '+', after, "");
}

static void print_select(oracle *o, int select, printer *p) {
    const clocked_select *chosen = &o->trial->selects[select];
    sqlite3_stmt *statement = prepare(o, chosen->sql.data);
    buffer before = text_new(), after = text_new();
    int stop = clock_stop(o, select);
    bool final = p->shape && p->shape->kind == CQL_FINAL, started = false;
    stream_operator wrapped =
        p->shape && p->shape->kind == CQL_WINDOWS ? AS_RSTREAM : chosen->wrapped;
    for (int time = 0; time <= stop && !final; time++) {
        events now = events_at(o, select, time);
        if (!now.ticks && !(started && now.changes))
            continue;
        started = true;
        evaluate(o, statement, time, &after);
        print_instant(p, wrapped, time, now.ticks, before.data, after.data);
        text_clear(&before);
        buffer_puts(&before, after.data);
    }
    if (final) {
        evaluate(o, statement, stop, &after);
        print_except(p, stop, '+', after.data, "");
    }
    sqlite3_finalize(statement);
    buffer_free(&before);
    buffer_free(&after);
}

buffer trial_answer(const trial *t, const cql_shape *shape) {
    oracle o = {.trial = t};
    assert_int_equal(sqlite3_open(":memory:", &o.db), SQLITE_OK);
    functions_register(o.db);
    sqlite3_create_function(o.db, "holds", 2, SQLITE_UTF8, &o, sql_holds, NULL, NULL);
    sqlite3_exec(o.db,
                 "pragma temp_store = memory;"
                 "create table arrivals (_time integer, until integer, k text, a integer, x real)",
                 NULL, NULL, NULL);
    for (int which = 0; which < INPUTS; which++)
        if (trial_reads(t, which))
            load_input(&o, which);
    for (int select = t->select_count - 1; select > 0; select--) {
        printer nested = {.out = text_new()};
        print_select(&o, select, &nested);
        make_stream(&o, INPUTS + select, &nested.out, clock_stop(&o, select));
    }
    printer result = {shape, text_new()};
    print_select(&o, 0, &result);
    sqlite3_close(o.db);
    for (size_t i = 0; i < COUNT_OF(o.streams); i++)
        free(o.streams[i].rows);
    return result.out;
}
