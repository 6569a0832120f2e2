/* groups.c: which row groups of a Parquet file `since` and `until` rule out.
 *
 * A group's least and greatest times are scanned as if they were rows, so units, zones and numbers
 * mean just what they do there. That is sound where the scan keeps values in order. */
#include "io/arrow/file.h"

#include "core/time/calendar.h"
#include "io/scan/member.h"

enum { ROWS, LEAST, GREATEST, BOUND_COLUMNS };

static bool keeps_order(const scan_plan *clock) {
    value_type type = clock->conversions->field->type;
    bool is_number = (type == TYPE_INT || type == TYPE_REAL) && !clock->schema->time_format;
    return clock->date < 0 && !clock->lacks_date && (is_number || type_is_timestamp(type));
}

/* Local times are out of order where the clocks change, though never by more than a day. */
static int64_t doubt_near(const scan_plan *clock, const arrow_column *column, int64_t time) {
    zone_clock zone = zone_clock_for(clock->schema->zone, clock->scale.per_second);
    int64_t day = 86400 * zone.per_second;
    if (!column->is_local || !clock->schema->zone)
        return 0;
    int64_t before = zone_offset(&zone, time_clamped((__int128)time - day));
    return zone_offset(&zone, time_clamped((__int128)time + day)) == before ? 0 : day;
}

/* Moves `*time` to one bound of a group, if it has one. `columns` has room for every field. */
static status read_bound(const scan_plan *clock, const arrow_feed *bounds, arrow_slice group,
                         int side, arrow_column *columns, int64_t *time, failure *err) {
    const arrow_column *column = &bounds->columns.at[side];
    columns[clock->conversions->slot] = *column;
    chunk c = {1, .rows = &(arrow_chunk){group, columns}, .promise = TIME_START};
    batch *rows = NULL;
    status outcome = column->other ? OK : plan_scan_now(clock, &c, &rows, err);
    if (outcome == OK && rows && rows->rows) {
        int64_t doubt = doubt_near(clock, column, rows->time[0]);
        *time = time_clamped((__int128)rows->time[0] + (side == LEAST ? -doubt : doubt));
    }
    batch_release(rows);
    return outcome;
}

static status keep(row_ranges *kept, row_range rows, arena *a) {
    if (!kept->count || kept->at[kept->count - 1].end != rows.first)
        return APPEND(a, kept->at, kept->count, rows);
    kept->at[kept->count - 1].end = rows.end;
    return OK;
}

static status choose_groups(source *s, const scan_plan *clock, arrow_feed *bounds, row_ranges *out,
                            failure *err) {
    arrow_column *columns = ARENA_ARRAY(&bounds->arena, arrow_column, s->schema.field_count);
    *out = (row_ranges){0};
    for (row_range rows = {0, 0}; columns; rows.first = rows.end) {
        arrow_slice group;
        arrow_values count;
        int64_t least = TIME_START, greatest = TIME_NEVER;
        TRY(arrow_feed_next(bounds, 1, &group, err));
        if (!group.owner)
            return OK;
        TRY(arrow_read(&bounds->columns.at[ROWS], group.table, group.first, 1, &bounds->arena,
                       &count, err));
        rows.end += *count.values.i64;
        TRY(read_bound(clock, bounds, group, LEAST, columns, &least, err));
        TRY(read_bound(clock, bounds, group, GREATEST, columns, &greatest, err));
        if (least > greatest || (greatest >= clock->since && least < clock->until))
            TRY(keep(out, rows, &s->arena));
    }
    return ERR_MEMORY;
}

status find_rows_in_range(source *s, const scan_plan *clock, row_ranges *out, failure *err) {
    if (!keeps_order(clock))
        return OK;
    arrow_request request = file_request(s);
    request.columns = &(int32_t){clock->conversions->slot};
    request.column_count = 1;
    request.bounds = true;
    arrow_feed bounds;
    status outcome = worker_read(s, request, &bounds, err);
    if (outcome == OK && bounds.columns.count == BOUND_COLUMNS)
        outcome = choose_groups(s, clock, &bounds, out, err);
    arrow_feed_close(&bounds);
    return outcome;
}
