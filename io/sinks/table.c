/* table.c: the sink that writes a table of a SQLite database.
 *
 * Rows gather in a temporary table, and move to the real one in a short transaction. So the
 * database is locked only for the move, and one run can read and write any number of its tables.
 * Inserting into the real table would hold the lock for as long as the query runs. */
#include <sys/stat.h>
#include <unistd.h>

#include "core/time/calendar.h"
#include "io/database.h"
#include "io/sinks/class.h"
#include "io/sinks/columns.h"

enum { FLUSH_WAIT_MS = 100, FLUSH_EVERY_ROWS = 100000 };

typedef struct {
    const char *name;
    time_scale scale;
    output_columns columns;
    char *definition; /* The columns, as `create table` lists them. */
    database db;
    sqlite3_stmt *insert;
    bool made_file;

    bool replaced;
    int64_t staged, next_flush;
} table_writer;

static status define_columns(table_writer *t) {
    sqlite3_str *sql = sqlite3_str_new(NULL);
    for (int i = 0; i < t->columns.count; i++) {
        const output_column *c = &t->columns.at[i];
        sqlite3_str_appendf(sql, "%s\"%w\" %s", i ? ", " : "", c->name,
                            c->type == TYPE_NULL ? "" : type_name(c->type));
    }
    return (t->definition = sqlite3_str_finish(sql)) ? OK : ERR_MEMORY;
}

static status prepare_staging(table_writer *t, arena *a, failure *err) {
    char *marks = arena_alloc(a, 2 * (size_t)t->columns.count);
    if (!marks)
        return ERR_MEMORY;
    for (int i = 0; i < t->columns.count; i++) {
        marks[2 * i] = '?';
        marks[2 * i + 1] = i + 1 < t->columns.count ? ',' : '\0';
    }
    TRY(database_run(&t->db, err, "create temp table staged (%s)", t->definition));
    return database_prepare(&t->db, &t->insert, err, "insert into temp.staged values (%s)", marks);
}

static status count_rows(table_writer *t, int64_t *count, failure *err) {
    sqlite3_stmt *query = NULL;
    TRY(database_prepare(&t->db, &query, err, "select count(*) from main.\"%w\"", t->name));
    status result = database_check(&t->db, sqlite3_step(query), err);
    *count = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    return result;
}

static status resume(table_writer *t, long long keep, failure *err) {
    const char *table = t->name;
    int64_t count;
    TRY(count_rows(t, &count, err));
    if (count < keep)
        return with_hint(
            err,
            fail(err, ERR_IO,
                 "table \"%s\" of %s has %lld rows, but the saved run had written %lld", table,
                 t->db.path, (long long)count, keep),
            "Put the table back, or remove the state file to start again.");
    t->replaced = true;
    return database_run(&t->db, err,
                        "delete from main.\"%w\" where _rowid_ >= "
                        "(select _rowid_ from main.\"%w\" order by 1 limit 1 offset %lld)",
                        table, table, keep);
}

static value cell_value(const table_writer *t, const batch *rows, size_t row, int source) {
    if (source == COLUMN_TIME)
        return clock_time_value(rows->time[row], &t->scale);
    if (source == COLUMN_OP)
        return (value){.type = TYPE_TEXT,
                       .text = text_borrow(batch_weight(rows, row) > 0 ? "+" : "-", 1)};
    return vector_get(&rows->columns[source], row);
}

static int bind_value(sqlite3_stmt *insert, int place, const value *x) {
    if (x->null || x->type == TYPE_NULL)
        return sqlite3_bind_null(insert, place);
    if (x->type == TYPE_REAL)
        return sqlite3_bind_double(insert, place, x->f64);
    if (x->type == TYPE_INT || x->type == TYPE_BOOL)
        return sqlite3_bind_int64(insert, place, x->i64);
    char room[FORMATTED_MAX];
    text_ref text = value_format(x, room);
    return sqlite3_bind_text64(insert, place, text_data(&text), text.length, SQLITE_TRANSIENT,
                               SQLITE_UTF8);
}

static status move_rows(table_writer *t, failure *err) {
    const char *table = t->name;
    TRY(database_run(&t->db, err, "begin immediate"));
    if (!t->replaced)
        TRY(database_run(&t->db, err,
                         "drop table if exists main.\"%w\"; create table main.\"%w\" (%s)", table,
                         table, t->definition));
    return database_run(&t->db, err,
                        "insert into main.\"%w\" select * from temp.staged; "
                        "delete from temp.staged; commit",
                        table);
}

static status commit(table_writer *t, bool may_give_way, failure *err) {
    if (t->replaced && !t->staged)
        return OK;
    if (!sqlite3_get_autocommit(t->db.handle))
        TRY(database_run(&t->db, err, "commit"));
    sqlite3_busy_timeout(t->db.handle, may_give_way ? FLUSH_WAIT_MS : DATABASE_WAIT_MS);
    status result = move_rows(t, err);
    if (result == OK) {
        t->replaced = true;
        t->staged = 0;
    } else {
        if (may_give_way && sqlite3_errcode(t->db.handle) == SQLITE_BUSY)
            result = OK;
        sqlite3_exec(t->db.handle, "rollback", NULL, NULL, NULL);
    }
    t->next_flush = t->staged + FLUSH_EVERY_ROWS;
    return result;
}

static status table_open(destination *d, failure *err) {
    table_writer *t = d->state;
    sink_options *o = &d->options;
    if (!o->path || o->gzip || o->delimiter || (o->format && output_format_is_text(o->format)))
        return fail(err, ERR_QUERY, "a SQLite table takes no format, delimiter or compression");
    t->name = o->table = o->table ? o->table : "result";
    t->scale = d->shape->scale;
    t->next_flush = FLUSH_EVERY_ROWS;
    TRY(output_columns_list(d->shape, true, &d->arena, &t->columns));
    return define_columns(t);
}

static status table_cut_back(destination *d, sink_position *at, failure *err) {
    table_writer *t = d->state;
    t->made_file = access(d->options.path, F_OK) != 0;
    TRY(database_open(&t->db, d->options.path, true, err));
    TRY(prepare_staging(t, &d->arena, err));
    if (at->rows)
        return resume(t, at->rows, err);
    return d->options.direct ? commit(t, false, err) : OK;
}

/* It gives way if someone else keeps the database locked. */
static status table_flush(destination *d, failure *err) {
    return d->options.direct ? commit(d->state, true, err) : OK;
}

static status table_write(destination *d, batch *rows, failure *err) {
    table_writer *t = d->state;
    if (rows->rows && sqlite3_get_autocommit(t->db.handle))
        TRY(database_run(&t->db, err, "begin"));
    for (size_t row = 0; row < rows->rows; row++) {
        for (int i = 0; i < t->columns.count; i++) {
            value x = cell_value(t, rows, row, t->columns.at[i].source);
            TRY(database_check(&t->db, bind_value(t->insert, i + 1, &x), err));
        }
        sqlite3_step(t->insert);
        TRY(database_check(&t->db, sqlite3_reset(t->insert), err));
        t->staged++;
    }
    return t->staged >= t->next_flush ? table_flush(d, err) : OK;
}

static status table_finish(destination *d, failure *err) {
    return commit(d->state, false, err);
}

static status table_sync(destination *d, sink_position *at, failure *err) {
    (void)at; /* The count of rows is position enough. */
    return table_finish(d, err);
}

static void table_close(destination *d) {
    table_writer *t = d->state;
    sqlite3_finalize(t->insert);
    database_close(&t->db);
    struct stat file;
    if (t->made_file && !stat(d->options.path, &file) && !file.st_size)
        unlink(d->options.path);
    sqlite3_free(t->definition);
}

const sink_class table_sink = {
    .size = sizeof(table_writer),
    .open = table_open,
    .cut_back = table_cut_back,
    .write = table_write,
    .flush = table_flush,
    .sync = table_sync,
    .finish = table_finish,
    .close = table_close,
};
