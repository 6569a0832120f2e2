/* local_times.c: turning the local times that conversion has marked into instants. */
#include "io/source/scanned.h"

/* Notes that the time of `row`, in the clock's span, comes again after it. */
static status note_repeat(scan_builder *d, const zone_clock *clock, int64_t time, uint32_t row) {
    zone_clock next = *clock;
    int64_t back = clock->span.offset - zone_offset(&next, clock->span.end);
    repeated_times *r = &d->scanned->repeated;
    if (time < clock->span.end - back)
        return OK;
    if (!r->seconds && !(r->seconds = arena_zalloc(&d->batch->arena, d->rows * sizeof *r->seconds)))
        return ERR_MEMORY;
    r->seconds[row] = (int32_t)(back / clock->per_second);
    return OK;
}

/* The result is a copy, since other plans may share the column. */
static status resolve(scan_builder *d, int64_t **column, int64_t per_second, bool is_streams) {
    const int64_t *in = *column;
    int64_t *out = *column = ARENA_ARRAY(&d->batch->arena, int64_t, d->rows);
    if (!out)
        return ERR_MEMORY;
    zone_clock clock = zone_clock_for(d->plan->schema->zone, per_second);
    period usual = {0, 0}; /* Local times that are in the clock's span, and in no other. */
    int64_t greatest = TIME_START, offset = 0;
    for (uint32_t i = 0, rows = d->rows; i < rows; i++) {
        int64_t time = in[i], local = time ^ LOCAL_MARK;
        if (LIKELY(period_holds(usual, local))) {
            time = local - offset;
        } else if (is_marked_local(time)) {
            time = zone_from_local(&clock, local);
            zone_clock next = clock;
            offset = clock.span.offset;
            int64_t least = MIN(offset, zone_offset(&next, clock.span.end));
            usual = (period){MAX(zone_span_fresh(&clock.span), -TIME_RANGE / 2) + offset,
                             MIN(clock.span.end, TIME_RANGE / 2) + least};
            TRY(is_streams ? note_repeat(d, &clock, time, i) : OK);
        }
        out[i] = time;
        greatest = MAX(greatest, time);
    }
    if (is_streams && d->rows)
        d->scanned->repeated =
            (repeated_times){out, per_second, greatest, d->scanned->repeated.seconds};
    return OK;
}

status builder_resolve_times(scan_builder *d, int64_t **clock) {
    const scan_plan *plan = d->plan;
    const conversion *all = plan->conversions;
    if (*clock && type_is_timestamp(all[plan->clock].scale.type))
        TRY(resolve(d, clock, all[plan->clock].scale.per_second, true));
    if (*clock && plan->date < 0)
        d->vectors[plan->clock].i64 = *clock;
    for (int i = 0; i < plan->types.count; i++)
        if (type_is_timestamp(all[i].type))
            TRY(resolve(d, &d->vectors[i].i64, type_per_second(all[i].type),
                        !d->scanned->repeated.times && plan_has_time_in(plan, i)));
    return OK;
}
