#include "brooklet/verify.h"

static bool rises_from(int64_t first, const int64_t *times, uint32_t count) {
    for (uint32_t i = 0; i < count; first = times[i++])
        if (times[i] < first)
            return false;
    return true;
}

static const char *column_flaw(const vector *v, value_type type, uint32_t rows) {
    if (storage_of(v->type) != storage_of(type) || !v->data)
        return "a column is not of its queue's type";
    for (uint32_t i = 0; i < rows; i++) {
        if (v->valid && v->valid[i] > 1)
            return "a value is neither NULL nor valid";
        if (storage_of(type) == STORAGE_REAL && v->f64[i] != v->f64[i] && !vector_is_null(v, i))
            return "a real is NaN";
    }
    return NULL;
}

const char *batch_flaw(const batch *b, const schema *types, int64_t frontier) {
    if (b->progress.frontier < frontier)
        return "its frontier has gone back";
    if (!rises_from(frontier, b->time, b->rows))
        return "its rows are not in time order";
    if (!rises_from(TIME_START, b->ticks, b->tick_count))
        return "its ticks are not in time order";
    if (!b->payload_kind != !b->payload_data)
        return "its payload has no kind";
    for (uint32_t i = 0; i < b->rows; i++)
        if (batch_weight(b, i) != 1 && batch_weight(b, i) != -1)
            return "a weight is neither +1 nor -1";
    if (!b->rows || !types)
        return NULL;
    const char *flaw = b->column_count < types->count ? "it lacks a column" : NULL;
    for (int c = 0; !flaw && c < types->count; c++)
        flaw = column_flaw(&b->columns[c], types->types[c], b->rows);
    return flaw;
}
