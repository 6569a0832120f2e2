#include "io/time/repeats.h"

#include "io/source/class.h"

static status move_later(batch *rows, const int32_t *seconds, int64_t per_second, int64_t **times) {
    if (!(*times = arena_copy(&rows->arena, *times, rows->rows * sizeof **times)))
        return ERR_MEMORY;
    for (uint32_t i = 0; i < rows->rows; i++)
        (*times)[i] += seconds[i] * per_second;
    return OK;
}

status repeats_settle(const scan_plan *plan, const repeated_times *r, int64_t *latest, batch *rows,
                      const int64_t **clock) {
    int64_t per_micro = r->per_second / MICROS_PER_SECOND;
    if (!r->seconds) {
        *latest = r->times ? MAX(*latest, floor_div(r->greatest, per_micro)) : *latest;
        return OK;
    }
    int32_t *moves = ARENA_ARRAY(&rows->arena, int32_t, rows->rows);
    if (!moves)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < rows->rows; i++) {
        int64_t first = floor_div(r->times[i], per_micro), hour = r->seconds[i] * MICROS_PER_SECOND;
        int64_t disorder = MIN(MAX(plan->source->options.lateness, 0), hour / 2);
        bool is_second = *latest > first + disorder && *latest < first + 2 * hour;
        moves[i] = is_second ? r->seconds[i] : 0;
        *latest = MAX(*latest, is_second ? first + hour : first);
    }
    for (int c = 0; c < rows->column_count; c++)
        if (plan_has_time_in(plan, c))
            TRY(move_later(rows, moves, type_per_second(plan->types.types[c]),
                           &rows->columns[c].i64));
    if (!*clock || !type_is_timestamp(plan->conversions[plan->clock].scale.type))
        return OK;
    int64_t *moved = (int64_t *)*clock;
    TRY(move_later(rows, moves, r->per_second, &moved));
    *clock = moved;
    rows->time = plan->timing == TIMING_COLUMN ? moved : rows->time;
    return OK;
}
