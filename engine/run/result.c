#include "engine/run/result.h"

#include "core/type/timestamp.h"

_Static_assert((int)CQL_TEXT == TYPE_TEXT && (int)CQL_FINAL == RESULT_FINAL,
               "the public enums have the order of the internal ones");

static cql_type public_type(value_type type) {
    return type_is_timestamp(type) ? CQL_TIMESTAMP : (cql_type)type;
}

status result_init(cql_result *result, const result_shape *shape, int standing, listener to,
                   arena *a) {
    int count = shape->verbatim ? 0 : shape->types.count;
    *result = (cql_result){
        .to = to,
        .shape = {shape->verbatim ? CQL_PRINTED : (cql_kind)shape->kind, count, shape->show_time,
                  shape->show_op, shape->timed, shape->live, standing, shape->order_count,
                  shape->windowed,
                  shape->slide ? (double)shape->slide / (double)shape->scale.per_number : 0},
        .planned = shape,
        .columns = ARENA_ARRAY(a, cql_column, count + 1),
        .scale = shape->scale,
        .zone = shape->zone,
        .printed = arena_alloc(a, (size_t)(count + 1) * FORMATTED_MAX),
    };
    if (!result->columns || !result->printed)
        return ERR_MEMORY;
    result->columns[0] = (cql_column){.name = "_time", .type = public_type(shape->scale.type)};
    for (int c = 0; c < count; c++)
        result->columns[c + 1] = (cql_column){.name = shape->names[c],
                                              .type = public_type(shape->types.types[c]),
                                              .carried = shape->carried && shape->carried[c],
                                              .is_key = shape->keys && shape->keys[c]};
    for (int k = shape->order_count - 1; k >= 0; k--) {
        cql_column *key = &result->columns[shape->order[k].column + 1];
        key->order_rank = k + 1;
        key->descending = shape->order[k].descending;
        key->nulls_first = shape->order[k].nulls_first;
    }
    return OK;
}

static status announce(const cql_result *result, cql_event event) {
    const listener *to = &result->to;
    return to->callback && to->callback(to->context, event, result) ? ERR_STOPPED : OK;
}

status result_begin(cql_result *result) {
    result->open = true;
    return announce(result, CQL_BEGIN);
}

status result_idle(cql_result *result) {
    return result->open ? announce(result, CQL_IDLE) : OK;
}

status result_end(cql_result *result) {
    if (!result->open)
        return OK;
    result->open = false;
    return announce(result, CQL_END);
}

status result_take(void *context, batch *rows, failure *err) {
    (void)err;
    cql_result *result = context;
    status outcome = OK;
    result->rows = rows;
    for (result->row = 0; result->row < rows->rows && outcome == OK;
         result->row += result->to.takes_batches ? rows->rows : 1)
        outcome = announce(result, result->to.takes_batches ? CQL_BATCH : CQL_ROW);
    result->rows = NULL;
    return outcome;
}

status result_write(void *context, const char *bytes, size_t size, failure *err) {
    (void)err;
    cql_result *result = context;
    result->bytes = bytes;
    result->size = size;
    status outcome = result->open ? announce(result, CQL_BYTES) : OK;
    result->size = 0;
    return outcome;
}

status result_give_parcel(cql_result *result, int group, const buffer *parcel) {
    result->group = group;
    result->bytes = parcel->data;
    result->size = parcel->length;
    status outcome = announce(result, CQL_PARCEL);
    result->size = 0;
    return outcome;
}

status result_give_text(listener to, buffer *text, status filled) {
    status outcome = filled == OK ? buffer_status(text) : filled;
    cql_result result = {.to = to, .shape.kind = CQL_PLAN};
    if (outcome == OK)
        outcome = result_begin(&result);
    if (outcome == OK)
        outcome = result_write(&result, text->data, text->length, NULL);
    status ended = result_end(&result);
    buffer_free(text);
    return outcome == OK ? ended : outcome;
}

const cql_shape *cql_result_shape(const cql_result *result) {
    return &result->shape;
}

const cql_column *cql_result_column(const cql_result *result, int column) {
    bool exists = result->columns && column >= CQL_TIME_COLUMN && column < result->shape.columns;
    return exists ? &result->columns[column + 1] : NULL;
}

/* Whether the current row has a value in that column. */
static bool has_value(const cql_result *result, int column) {
    if (!result->rows || !cql_result_column(result, column))
        return false;
    if (column != CQL_TIME_COLUMN)
        return !vector_is_null(&result->rows->columns[column], result->row);
    int64_t time = result->rows->time[result->row];
    return result->shape.timed && time > TIME_START && time < TIME_LAST;
}

cql_value cql_row_value(const cql_result *result, int column) {
    cql_value out = {.type = CQL_NULL, .text = ""};
    if (!has_value(result, column))
        return out;
    const batch *rows = result->rows;
    value x = column == CQL_TIME_COLUMN ? clock_time_value(rows->time[result->row], &result->scale)
                                        : vector_get(&rows->columns[column], result->row);
    out.type = public_type(x.type);
    if (type_is_text(x.type)) {
        out.text = text_data(&rows->columns[column].text[result->row]);
        out.length = x.text.length;
    } else if (x.type == TYPE_REAL) {
        out.real = x.f64;
    } else {
        out.integer = floor_div(x.i64, MAX(type_per_second(x.type) / MICROS_PER_SECOND, 1));
        out.real = (double)x.i64 / (double)MAX(type_per_second(x.type), 1);
    }
    return out;
}

cql_value cql_row_text(const cql_result *result, int column) {
    if (!has_value(result, column))
        return (cql_value){.type = CQL_NULL, .text = ""};
    cql_value out = {.type = CQL_TEXT};
    char *room = result->printed + (size_t)(column + 1) * FORMATTED_MAX;
    if (column == CQL_TIME_COLUMN) {
        out.text = room;
        out.length = (size_t)(format_clock_time(room, result->rows->time[result->row],
                                                &result->scale, result->zone) -
                              room);
        return out;
    }
    const vector *v = &result->rows->columns[column];
    const type_descriptor *type = descriptor_of(v->type);
    if (type->per_second) {
        zone_clock clock = timestamp_clock(v->type, result->zone);
        out.text = room;
        out.length = (size_t)(format_time_count(room, v->i64[result->row], clock) - room);
        return out;
    }
    out.text = type->format(type, vector_from(v, result->row).data, room, &out.length);
    return out;
}

int cql_row_op(const cql_result *result) {
    return result->rows ? batch_weight(result->rows, result->row) : 1;
}

int64_t cql_row_micros(const cql_result *result) {
    if (!has_value(result, CQL_TIME_COLUMN))
        return INT64_MIN;
    return floor_div(result->rows->time[result->row], result->scale.per_second / MICROS_PER_SECOND);
}

const char *cql_bytes(const cql_result *result, size_t *size) {
    *size = result->size;
    return result->size ? result->bytes : "";
}

int cql_parcel_group(const cql_result *result) {
    return result->group;
}
