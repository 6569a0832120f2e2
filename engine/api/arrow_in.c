/* arrow_in.c: the host's Arrow streams, as inputs and as rows to push. */
#include <strings.h>

#include "engine/api/push.h"
#include "io/arrow/feed.h"

enum { PART_ROWS = 4096 };

cql_status cql_bind_arrow(cql *db, const char *name, struct ArrowArrayStream *rows) {
    return handle_result(db, catalog_bind_arrow(&db->catalog, name, rows, &db->err), NULL);
}

static status find_column(const arrow_feed *f, const char *name, const arrow_column **out,
                          failure *err) {
    nearest_name nearest = {.word = name};
    for (*out = f->columns.at; *out < f->columns.at + f->columns.count; ++*out) {
        if (!strcasecmp((*out)->name, name))
            return (*out)->other ? arrow_refuse("the rows", name, (*out)->other, err) : OK;
        nearest_name_offer(&nearest, (*out)->name);
    }
    fail(err, ERR_DATA, "the rows have no column \"%s\", which \"%s\" declares", name, f->label);
    return with_nearest(err, ERR_DATA, &nearest);
}

static status fill_part(cql *db, const object *o, const arrow_feed *f, arrow_slice slice,
                        batch *part) {
    part->rows = slice.rows;
    if (!(part->time = arena_zalloc(&part->arena, slice.rows * sizeof *part->time)))
        return ERR_MEMORY;
    for (int c = 0; c < o->column_count; c++) {
        const arrow_column *column;
        arrow_values read;
        TRY(find_column(f, o->columns[c].name, &column, &db->err));
        TRY(arrow_read(column, slice.table, slice.first, slice.rows, &part->arena, &read,
                       &db->err));
        if (read.unfit)
            return fail(&db->err, ERR_DATA, "a value in column \"%s\" is out of range",
                        column->name);
        if (column->is_local && db->settings.zone)
            read.values.type = timestamp_type_of(type_per_second(column->type), true);
        TRY(push_fill_column(db, part, o, c, &read.values));
    }
    return OK;
}

static status gather_parts(cql *db, const object *o, arrow_feed *f, ring *parts) {
    const arrow_column *unused;
    for (int c = 0; c < o->column_count; c++)
        TRY(find_column(f, o->columns[c].name, &unused, &db->err));
    for (;;) {
        arrow_slice slice;
        TRY(arrow_feed_next(f, PART_ROWS, &slice, &db->err));
        if (!slice.owner)
            return OK;
        batch *part = batch_new(&db->mem, o->column_count);
        TRY(part ? batch_queue_push(parts, part, &db->mem) : ERR_MEMORY);
        TRY(fill_part(db, o, f, slice, part));
    }
}

cql_status cql_push_arrow(cql *db, const char *stream, struct ArrowArrayStream *rows) {
    arrow_feed feed;
    ring parts = {0};
    object *o = NULL;
    status outcome = arrow_feed_open(&feed, rows, stream, &db->mem, &db->err);
    if (outcome == OK && (outcome = push_find_target(db, stream, (span){0}, &o)) == OK)
        outcome = gather_parts(db, o, &feed, &parts);
    arrow_feed_close(&feed);
    if (outcome == OK && parts.count)
        outcome = push_parts(db, o, &parts);
    batch_queue_free(&parts);
    return handle_run_result(db, outcome, NULL);
}
