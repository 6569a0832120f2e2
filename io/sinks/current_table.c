/* current_table.c: the sink that keeps a SQLite table equal to the current relation.
 *
 * A row's rowid follows from its number in the relation, so a transaction touches only the rows
 * that changed, and needs no index. A `vacuum` may renumber rows, and someone may drop the table:
 * both change the schema's version, and then the table is filled afresh. */
#include <strings.h>

#include "io/sinks/current.h"
#include "io/sinks/table.h"

typedef struct {
    current_relation current;
    output_table to;
    long long version, next_version; /* Of the schema: at the last commit, and at the next. */
    sqlite3_stmt *insert, *remove;
} current_table;

/* Turns `had` copies of a row into those that the relation has. */
static status change_row(current_table *c, uint32_t id, int64_t had, failure *err) {
    const output_table *t = &c->to;
    int64_t copies = ((current_row *)keytable_payload(&c->current.rows, id))->copies;
    sqlite3_stmt *change = copies > had ? c->insert : c->remove;
    for (int i = 0; copies > had && i < t->columns.count; i++)
        TRY(output_table_bind(t, change, i + 2, current_value(&c->current, id, i), err));
    for (int64_t copy = MIN(had, copies); copy < MAX(had, copies); copy++) {
        TRY(database_check(&t->db, sqlite3_bind_int64(change, 1, (copy << 32) + id + 1), err));
        TRY(database_step(&t->db, change, err));
    }
    return OK;
}

static status fill(current_table *c, failure *err) {
    const output_table *t = &c->to;
    TRY(c->current.begun
            ? database_run(&t->db, err,
                           "create table if not exists \"%w\" (%s); delete from \"%w\"", t->name,
                           t->definition, t->name)
            : output_table_replace(t, err));
    if (!c->insert)
        TRY(database_prepare(&t->db, &c->insert, err,
                             "insert or replace into \"%w\" (_rowid_, %s) values (?, %s)", t->name,
                             t->names, t->marks));
    if (!c->remove)
        TRY(database_prepare(&t->db, &c->remove, err, "delete from \"%w\" where _rowid_ = ?",
                             t->name));
    for (uint32_t id = 0; (id = current_from(&c->current, id)) != NO_ROW; id++)
        TRY(change_row(c, id, 0, err));
    return database_number(&t->db, &c->next_version, err, "pragma schema_version");
}

static status update(destination *d, failure *err) {
    current_table *c = d->state;
    const row_pool *rows = &c->current.rows.pool;
    TRY(database_number(&c->to.db, &c->next_version, err, "pragma schema_version"));
    if (!c->current.begun || c->next_version != c->version)
        return fill(c, err);
    for (uint32_t id = row_list_first(&c->current.changed); id != NO_ROW;
         id = row_list_next(rows, id))
        TRY(change_row(c, id, ((current_row *)row_pool_payload(rows, id))->shown, err));
    return OK;
}

static status show_table(destination *d, bool must, failure *err) {
    current_table *c = d->state;
    TRY(output_table_change(&c->to, d, must, update, err));
    if (d->due == TIME_NEVER)
        c->version = c->next_version;
    return OK;
}

static status current_table_open(destination *d, failure *err) {
    current_table *c = d->state;
    TRY(output_table_open(&c->to, d, err));
    for (int i = 0; i < c->to.columns.count; i++)
        if (!strcasecmp(c->to.columns.at[i].name, "_rowid_"))
            return fail(err, ERR_QUERY,
                        "a table that is kept current cannot have a column _rowid_");
    return current_open(d, show_table);
}

/* With a write-ahead log, readers and the writer never wait for each other. */
static status current_table_start(destination *d, sink_position *at, failure *err) {
    (void)at;
    current_table *c = d->state;
    TRY(output_table_connect(&c->to, d, err));
    return d->shape->live ? database_run(&c->to.db, err,
                                         "pragma journal_mode = wal; pragma synchronous = normal")
                          : OK;
}

static void current_table_close(destination *d) {
    current_table *c = d->state;
    sqlite3_finalize(c->insert);
    sqlite3_finalize(c->remove);
    output_table_close(&c->to);
    current_close(d);
}

const sink_class current_table_sink = {
    .size = sizeof(current_table),
    .use = USE_CURRENT,
    .open = current_table_open,
    .cut_back = current_table_start,
    .write = current_write,
    .flush = current_flush,
    .sync = current_sync,
    .finish = current_finish,
    .persist = current_persist,
    .close = current_table_close,
};
