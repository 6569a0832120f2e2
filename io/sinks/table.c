#include "io/sinks/table.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/time/calendar.h"
#include "io/feed.h"

enum { FLUSH_WAIT_MS = 100, RETRY_AFTER = MICROS_PER_SECOND };

/* `format` may use a column's name and then its type. */
static char *list_columns(const output_table *t, const char *format) {
    sqlite3_str *sql = sqlite3_str_new(NULL);
    for (const output_column *c = t->columns.at; c < t->columns.at + t->columns.count; c++) {
        value_type type = type_is_timestamp(c->type) ? TYPE_TIME : c->type;
        sqlite3_str_appendall(sql, c > t->columns.at ? ", " : "");
        sqlite3_str_appendf(sql, format, c->name, c->type == TYPE_NULL ? "" : type_name(type));
    }
    return sqlite3_str_finish(sql);
}

status output_table_open(output_table *t, destination *d, failure *err) {
    t->zone = d->shape->zone;
    sink_options *o = &d->options;
    if (o->gzip || o->delimiter || (o->format && output_format_is_text(o->format)))
        return fail(err, ERR_QUERY, "a SQLite table takes no format, delimiter or compression");
    t->name = o->table = o->table ? o->table : "result";
    TRY(output_columns_list(d->shape, true, &d->arena, &t->columns));
    t->definition = list_columns(t, "\"%w\" %s");
    t->names = list_columns(t, "\"%w\"");
    t->marks = list_columns(t, "?");
    return t->definition && t->names && t->marks ? OK : ERR_MEMORY;
}

status output_table_connect(output_table *t, const destination *d, failure *err) {
    t->made_file = access(d->options.path, F_OK) != 0;
    return database_open(&t->db, d->options.path, true, err);
}

void output_table_close(output_table *t) {
    database_close(&t->db);
    struct stat file;
    if (t->made_file && !stat(t->db.path, &file) && !file.st_size)
        unlink(t->db.path);
    sqlite3_free(t->definition);
    sqlite3_free(t->names);
    sqlite3_free(t->marks);
}

status output_table_change(output_table *t, destination *d, bool must,
                           status (*work)(destination *d, failure *err), failure *err) {
    d->due = TIME_NEVER;
    sqlite3_busy_timeout(t->db.handle, must ? DATABASE_WAIT_MS : FLUSH_WAIT_MS);
    status outcome = database_run(&t->db, err, "begin immediate");
    if (outcome == OK)
        outcome = work(d, err);
    if (outcome == OK && (outcome = database_run(&t->db, err, "commit")) == OK)
        return OK;
    if (!must && sqlite3_errcode(t->db.handle) == SQLITE_BUSY) {
        d->due = source_clock() + RETRY_AFTER;
        outcome = OK;
    }
    sqlite3_exec(t->db.handle, "rollback", NULL, NULL, NULL);
    return outcome;
}

status output_table_replace(const output_table *t, failure *err) {
    return database_run(&t->db, err,
                        "drop table if exists main.\"%w\"; create table main.\"%w\" (%s)", t->name,
                        t->name, t->definition);
}

static int bind_value(sqlite3_stmt *statement, int place, const value *x, const time_zone *zone) {
    if (x->null || x->type == TYPE_NULL)
        return sqlite3_bind_null(statement, place);
    if (x->type == TYPE_REAL)
        return sqlite3_bind_double(statement, place, x->f64);
    if (x->type == TYPE_INT || x->type == TYPE_BOOL)
        return sqlite3_bind_int64(statement, place, x->i64);
    char room[FORMATTED_MAX];
    text_ref text = value_format_in(x, zone, room);
    return sqlite3_bind_text64(statement, place, text_data(&text), text.length, SQLITE_TRANSIENT,
                               SQLITE_UTF8);
}

status output_table_bind(const output_table *t, sqlite3_stmt *statement, int place, value x,
                         failure *err) {
    return database_check(&t->db, bind_value(statement, place, &x, t->zone), err);
}
