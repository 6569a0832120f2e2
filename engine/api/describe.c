/* describe.c: cql_describe, which plans without running. */
#include "engine/run/inputs.h"
#include "engine/run/queries.h"

enum { DESCRIPTION_COLUMNS = 3 };

typedef struct {
    const char *name;
    value_type type;
    bool is_time, detected;
} described_column;

typedef struct {
    run *run;
    described_column *columns;
    int count;
} description;

static status add_column(description *d, described_column column) {
    return APPEND(&d->run->plan.arena, d->columns, d->count, column);
}

static status describe_source(description *d, source *s) {
    const source_info *info = source_describe(s);
    source_time time;
    failure no_time_column;
    if (source_find_time(s, false, &time, &no_time_column) != OK)
        time.timing = TIMING_NONE;
    for (int c = 0; c < info->column_count; c++) {
        const source_column *column = &info->columns[c];
        bool is_time = time.timing == TIMING_COLUMN && time.column == c;
        if (!column->hidden || is_time)
            TRY(add_column(
                d, (described_column){column->name, column->type, is_time, !column->declared}));
    }
    return OK;
}

static status describe_declared(description *d, const object *o) {
    for (int c = 0; c < o->column_count; c++)
        TRY(add_column(d,
                       (described_column){.name = o->columns[c].name, .type = o->columns[c].type}));
    return OK;
}

static status describe_view(description *d, const object *o) {
    run_query *q = NULL;
    TRY(run_plan_query(d->run, object_query(o), &q));
    for (int c = 0; c < q->shape->types.count; c++) {
        const char *name = c < o->column_count ? o->columns[c].name : q->shape->names[c];
        value_type declared = c < o->column_count ? o->columns[c].type : TYPE_NULL;
        value_type type = declared == TYPE_NULL ? q->shape->types.types[c] : declared;
        TRY(add_column(d, (described_column){.name = name, .type = type}));
    }
    return OK;
}

static status find_columns(description *d, const char *name) {
    run *r = d->run;
    const object *declared = catalog_declared(&r->plan.db->catalog, name);
    if (object_query(declared))
        return describe_view(d, declared);
    catalog_entry entry;
    status found = run_find(r, &(run_query){0}, name, false, (span){0}, &entry);
    if (found == OK)
        return describe_source(d, entry.source);
    return declared && declared->column_count && found != ERR_MEMORY
               ? describe_declared(d, declared)
               : found;
}

static status fill_rows(const description *d, batch *rows) {
    static const char *const notes[] = {"", "time", "detected", "time, detected"};
    TRY(vector_allow_nulls(&rows->columns[2], rows->rows, &rows->arena));
    for (int i = 0; i < d->count; i++) {
        const described_column *column = &d->columns[i];
        const char *cells[] = {column->name,
                               type_name(column->type == TYPE_NULL ? TYPE_TEXT : column->type),
                               notes[column->is_time + 2 * column->detected]};
        for (int c = 0; c < DESCRIPTION_COLUMNS; c++)
            rows->columns[c].text[i] = text_borrow(cells[c], strlen(cells[c]));
        rows->columns[2].valid[i] = column->is_time || column->detected;
        rows->time[i] = TIME_LAST;
    }
    return OK;
}

static status deliver(const description *d, listener to) {
    static const value_type types[] = {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT};
    static const char *const names[] = {"column", "type", "note"};
    result_shape shape = {
        .kind = RESULT_FINAL, .types = {DESCRIPTION_COLUMNS, types}, .names = names};
    cql_result result;
    TRY(result_init(&result, &shape, 0, to, &d->run->plan.arena));
    batch *rows = batch_alloc(&d->run->plan.db->mem, shape.types, d->count);
    status outcome = rows ? fill_rows(d, rows) : ERR_MEMORY;
    if (outcome == OK)
        outcome = result_begin(&result);
    if (outcome == OK)
        outcome = result_take(&result, rows, NULL);
    status ended = result_end(&result);
    batch_release(rows);
    return outcome == OK ? ended : outcome;
}

cql_status cql_describe(cql *db, const char *name, cql_callback *callback, void *context) {
    description d = {0};
    script *none = script_new("", &db->mem);
    status outcome = none ? run_open(db, none, RUN_DESCRIBED, &d.run) : ERR_MEMORY;
    if (outcome == OK)
        outcome = find_columns(&d, name);
    if (outcome == OK)
        outcome = deliver(&d, (listener){callback, context});
    run_close(d.run);
    script_release(none);
    return handle_run_result(db, outcome, NULL);
}
