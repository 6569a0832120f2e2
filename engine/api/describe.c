/* describe.c: cql_describe, which plans without running. */
#include "engine/run/inputs.h"
#include "engine/run/queries.h"

enum { CELLS = 3, IS_TIME = 1, IS_DETECTED = 2 };

/* Gives one row. The result begins with the first, so that a failure to plan gives no event. */
static status give_column(cql_result *result, const char *name, value_type type, int marks) {
    static const char *const notes[] = {"", "time", "detected", "time, detected"};
    const char *cells[] = {name, type_name(type == TYPE_NULL ? TYPE_TEXT : type), notes[marks]};
    text_ref texts[CELLS];
    vector columns[CELLS];
    for (int c = 0; c < CELLS; c++) {
        texts[c] = text_borrow(cells[c], strlen(cells[c]));
        columns[c] = (vector){TYPE_TEXT, .text = &texts[c]};
    }
    columns[CELLS - 1].valid = &(uint8_t){marks != 0};
    batch row = {1, CELLS, columns, .time = &(int64_t){TIME_LAST}};
    TRY(result->open ? OK : result_begin(result));
    return result_take(result, &row, NULL);
}

static status describe_source(source *s, cql_result *result) {
    const source_info *info = source_describe(s);
    source_time time;
    failure no_time_column;
    if (source_find_time(s, false, &time, &no_time_column) != OK)
        time.timing = TIMING_NONE;
    for (int c = 0; c < info->column_count; c++) {
        const source_column *column = &info->columns[c];
        bool is_time = time.timing == TIMING_COLUMN && time.column == c;
        if (!column->hidden || is_time)
            TRY(give_column(result, column->name, column->type,
                            IS_TIME * is_time + IS_DETECTED * !column->declared));
    }
    return OK;
}

static status describe_view(run *r, const object *o, cql_result *result) {
    run_query *q = NULL;
    TRY(run_plan_query(r, object_query(o), USE_ROWS, &q));
    for (int c = 0; c < q->shape->types.count; c++) {
        const char *name = c < o->column_count ? o->columns[c].name : q->shape->names[c];
        value_type declared = c < o->column_count ? o->columns[c].type : TYPE_NULL;
        TRY(give_column(result, name, declared == TYPE_NULL ? q->shape->types.types[c] : declared,
                        0));
    }
    return OK;
}

static status describe_name(run *r, const char *name, cql_result *result) {
    const object *o = catalog_declared(&r->plan.db->catalog, name);
    if (object_query(o))
        return describe_view(r, o, result);
    catalog_entry entry;
    status found = run_find(r, &(run_query){0}, name, false, (span){0}, &entry);
    if (found == OK)
        return describe_source(entry.source, result);
    if (found == ERR_MEMORY || !o || !o->column_count)
        return found;
    for (int c = 0; c < o->column_count; c++)
        TRY(give_column(result, o->columns[c].name, o->columns[c].type, 0));
    return OK;
}

static status describe(run *r, const char *name, listener to) {
    static const value_type types[] = {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT};
    static const char *const names[] = {"column", "type", "note"};
    result_shape shape = {.kind = RESULT_FINAL, .types = {CELLS, types}, .names = names};
    cql_result result;
    TRY(result_init(&result, &shape, 0, to, &r->plan.arena));
    status outcome = describe_name(r, name, &result);
    if (outcome == OK && !result.open)
        outcome = result_begin(&result);
    status ended = result_end(&result);
    return outcome == OK ? ended : outcome;
}

cql_status cql_describe(cql *db, const char *name, cql_callback *callback, void *context) {
    run *r = NULL;
    script *none = script_new("", &db->mem);
    status outcome = none ? run_open(db, none, RUN_DESCRIBED, &r) : ERR_MEMORY;
    if (outcome == OK)
        outcome = describe(r, name, (listener){callback, .context = context});
    run_close(r);
    script_release(none);
    return handle_run_result(db, outcome, NULL);
}
