/* growing_table.c: the sink that replaces a SQLite table with a result's rows, or adds them to it.
 *
 * Rows gather in a temporary table, and move to the real one in a short transaction. So the
 * database is locked only for the move, and one run can read and write any number of its tables.
 * Inserting into the real table would hold the lock for as long as the query runs.
 *
 * Others may add to the same table, so a checkpointed run that appends notes which rows are its
 * own, in the table _cql_appended. A line there says that row n of the run has the rowid
 * n + shift, for the rowids from `first` to `last`. The run's number is its position's offset. */
#include "io/sinks/table.h"

enum { FLUSH_EVERY_ROWS = 100000 };

typedef struct {
    output_table to;
    sqlite3_stmt *insert;
    bool begun; /* The table is there, and holds no row that is to be replaced. */
    long long run, moved, staged, next_flush;
} table_writer;

static status resume_replacing(destination *d, failure *err) {
    table_writer *w = d->state;
    const output_table *t = &w->to;
    long long count;
    TRY(database_number(&t->db, &count, err, "select count(*) from main.\"%w\"", t->name));
    if (count < w->moved)
        return with_hint(
            err,
            fail(err, ERR_IO,
                 "table \"%s\" of %s has %lld rows, but the saved run had written %lld", t->name,
                 t->db.path, count, w->moved),
            "Put the table back, or remove the state file to start again.");
    w->begun = true;
    return database_run(&t->db, err,
                        "delete from main.\"%w\" where _rowid_ >= "
                        "(select _rowid_ from main.\"%w\" order by 1 limit 1 offset %lld)",
                        t->name, t->name, w->moved);
}

static status make_for_appending(const table_writer *w, failure *err) {
    const output_table *t = &w->to;
    return database_run(&t->db, err, "create table if not exists main.\"%w\" (%s); %s", t->name,
                        t->definition,
                        w->run ? "create table if not exists main._cql_appended "
                                 "(run, shift, first, last, primary key (run, shift))"
                               : "");
}

static status resume_appending(destination *d, failure *err) {
    const table_writer *w = d->state;
    TRY(make_for_appending(w, err));
    return database_run(
        &w->to.db, err,
        "delete from main.\"%w\" where _rowid_ in (select t._rowid_ from _cql_appended a "
        "cross join main.\"%w\" t where a.run = %lld "
        "and t._rowid_ between max(a.first, %lld + a.shift + 1) and a.last); "
        "update _cql_appended set last = min(last, %lld + shift) where run = %lld; "
        "delete from _cql_appended where last < first",
        w->to.name, w->to.name, w->run, w->moved, w->moved, w->run);
}

static status move_rows(destination *d, failure *err) {
    const table_writer *w = d->state;
    const output_table *t = &w->to;
    long long last = 0;
    if (d->options.mode == MODE_APPEND)
        TRY(make_for_appending(w, err));
    else if (!w->begun)
        TRY(output_table_replace(t, err));
    if (w->run)
        TRY(database_number(&t->db, &last, err, "select max(_rowid_) from main.\"%w\"", t->name));
    TRY(database_run(&t->db, err,
                     "insert into main.\"%w\" (%s) select * from temp.staged; "
                     "delete from temp.staged",
                     t->name, t->names));
    if (!w->run || !w->staged)
        return OK;
    return database_run(&t->db, err,
                        "insert into _cql_appended select %lld, max(_rowid_) - %lld, %lld, "
                        "max(_rowid_) from main.\"%w\" where true "
                        "on conflict do update set last = excluded.last",
                        w->run, w->moved + w->staged, last + 1, t->name);
}

static status commit(destination *d, bool must, failure *err) {
    table_writer *w = d->state;
    if (w->begun && !w->staged)
        return OK;
    if (!sqlite3_get_autocommit(w->to.db.handle))
        TRY(database_run(&w->to.db, err, "commit"));
    TRY(output_table_change(&w->to, d, must, move_rows, err));
    if (d->due == TIME_NEVER) {
        w->begun = true;
        w->moved += w->staged;
        w->staged = 0;
    }
    w->next_flush = w->staged + FLUSH_EVERY_ROWS;
    return OK;
}

static status table_open(destination *d, failure *err) {
    table_writer *w = d->state;
    w->next_flush = FLUSH_EVERY_ROWS;
    return output_table_open(&w->to, d, err);
}

static status table_cut_back(destination *d, sink_position *at, failure *err) {
    table_writer *w = d->state;
    output_table *t = &w->to;
    TRY(output_table_connect(t, d, err));
    TRY(database_run(&t->db, err, "create temp table staged (%s)", t->definition));
    TRY(database_prepare(&t->db, &w->insert, err, "insert into temp.staged values (%s)", t->marks));
    w->run = at->offset;
    w->moved = at->rows;
    if (w->run || w->moved)
        return output_table_change(t, d, true, w->run ? resume_appending : resume_replacing, err);
    return d->options.direct ? commit(d, true, err) : OK;
}

static status table_flush(destination *d, failure *err) {
    return d->options.direct ? commit(d, false, err) : OK;
}

static status table_write(destination *d, batch *rows, failure *err) {
    table_writer *w = d->state;
    const output_table *t = &w->to;
    if (rows->rows && sqlite3_get_autocommit(t->db.handle))
        TRY(database_run(&t->db, err, "begin"));
    for (size_t row = 0; row < rows->rows; row++, w->staged++) {
        for (int i = 0; i < t->columns.count; i++)
            TRY(output_table_bind(t, w->insert, i + 1,
                                  output_value(d->shape, rows, row, &t->columns.at[i]), err));
        TRY(database_step(&t->db, w->insert, err));
    }
    return w->staged >= w->next_flush ? table_flush(d, err) : OK;
}

static status table_finish(destination *d, failure *err) {
    return commit(d, true, err);
}

static status table_sync(destination *d, sink_position *at, failure *err) {
    table_writer *w = d->state;
    TRY(commit(d, true, err));
    if (d->options.mode == MODE_APPEND && !w->run)
        TRY(database_number(&w->to.db, &w->run, err, "select abs(random() / 2) + 1"));
    at->offset = w->run;
    return OK;
}

static void table_close(destination *d) {
    table_writer *w = d->state;
    sqlite3_finalize(w->insert);
    output_table_close(&w->to);
}

const sink_class growing_table_sink = {
    .size = sizeof(table_writer),
    .open = table_open,
    .cut_back = table_cut_back,
    .write = table_write,
    .flush = table_flush,
    .sync = table_sync,
    .finish = table_finish,
    .close = table_close,
};
