/* result.h: a result as the host sees it: events, and the row or bytes that each is about. */
#pragma once

#include "engine/handle.h"

struct cql_result {
    listener to;
    cql_shape shape;
    const result_shape *planned; /* NULL for the text of an `explain`. */
    cql_column *columns;         /* The time's comes first. */
    time_scale scale;
    const time_zone *zone;
    char *printed; /* Room for the text of each column's value. */
    bool open;     /* Between CQL_BEGIN and CQL_END. */
    /* During an event. */
    const batch *rows;
    uint32_t row;
    const char *bytes;
    size_t size;
    int group;
};

/* `shape` must outlive the result. `standing` is a standing query's number, else 0. */
status result_init(cql_result *result, const result_shape *shape, int standing, listener to,
                   arena *a);

/* Each gives ERR_STOPPED if the callback asks to stop. The last two do nothing unless the result
 * is open. */
status result_begin(cql_result *result);
status result_idle(cql_result *result);
status result_end(cql_result *result);

/* A sink's callbacks; the context is the result. */
status result_take(void *context, batch *rows, failure *err);
status result_write(void *context, const char *bytes, size_t size, failure *err);

status result_give_parcel(cql_result *result, int group, const buffer *parcel);

/* Gives `text` as a result of kind CQL_PLAN if it was `filled` in, and frees it. */
status result_give_text(listener to, buffer *text, status filled);
