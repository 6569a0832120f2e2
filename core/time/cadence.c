#include "core/time/cadence.h"

/* Past this, no time fits 64 bits. */
enum { MOST_MONTHS = 12 * 400000 };

int64_t cadence_key(const cadence *c) {
    const int64_t parts[] = {c->step, c->offset, c->month_offset, c->months, c->zone != NULL};
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = (key ^ key >> 32 ^ (uint64_t)parts[i]) * UINT64_C(0x9E3779B97F4A7C15);
    return cadence_is_plain(c) ? c->step : (int64_t)key | INT64_MIN;
}

const cadence *slide_list_find(const slide_list *list, int64_t key) {
    for (const cadence *c = list->items; c < list->items + list->count; c++)
        if (cadence_key(c) == key)
            return c;
    return NULL;
}

int64_t month_number(int64_t local, int64_t per_second) {
    civil_date date = civil_from_days(floor_div(local, SECONDS_PER_DAY * per_second));
    return date.year * 12 + date.month - 1;
}

static __int128 month_start(__int128 number, int64_t per_second) {
    int month = (int)MAX(MIN(number, MOST_MONTHS), -MOST_MONTHS), year = (int)floor_div(month, 12);
    return (__int128)days_from_civil((civil_date){year, month - year * 12 + 1, 1}) *
           SECONDS_PER_DAY * per_second;
}

int64_t add_months(int64_t local, int64_t months, int64_t per_second) {
    __int128 month = month_number(local, per_second);
    __int128 time =
        local - month_start(month, per_second) + month_start(month + months, per_second);
    for (__int128 end = month_start(month + months + 1, per_second); time >= end;)
        time -= SECONDS_PER_DAY * per_second;
    return time_clamped(time);
}

static period around_local(const cadence *c, int64_t local) {
    int64_t plain = time_clamped((__int128)local - c->offset);
    __int128 start, end;
    if (c->months) {
        int64_t month = month_number(plain, c->per_second) - c->month_offset;
        month = floor_div(month, c->months) * c->months + c->month_offset;
        start = month_start(month, c->per_second);
        end = month_start(month + c->months, c->per_second);
    } else {
        start = (__int128)floor_div(plain, c->step) * c->step;
        end = start + c->step;
    }
    return (period){time_clamped(start + c->offset), time_clamped(end + c->offset)};
}

/* As if the offset at `time` held for ever. */
static period around_in_span(const cadence *c, zone_clock *clock, int64_t time) {
    period p = around_local(c, zone_to_local(clock, time));
    return (period){time_clamped((__int128)p.start - clock->span.offset),
                    time_clamped((__int128)p.end - clock->span.offset)};
}

/* Whether the clocks show a boundary, or jump past one, when they change at `time`. */
static bool changes_at_boundary(const cadence *c, zone_clock *clock, int64_t time) {
    int64_t last = around_in_span(c, clock, time).start;
    return last >= time - MAX(clock->span.offset - clock->span.before, 0);
}

static int64_t shown_before(const cadence *c, zone_clock *clock, int64_t time) {
    int64_t last = around_in_span(c, clock, time).start, change = clock->span.start;
    while (last < change && !changes_at_boundary(c, clock, change)) {
        last = around_in_span(c, clock, change - 1).start;
        change = clock->span.start;
    }
    return MAX(last, change);
}

static int64_t shown_after(const cadence *c, zone_clock *clock, int64_t time) {
    for (;;) {
        int64_t next = around_in_span(c, clock, time).end;
        time = clock->span.end;
        if (next < time || changes_at_boundary(c, clock, time))
            return MIN(next, time);
    }
}

period cadence_around(const cadence *c, int64_t time) {
    zone_clock clock = zone_clock_for(c->zone, c->per_second);
    if (!c->zone)
        return around_local(c, time);
    if (!cadence_counts_days(c))
        return (period){shown_before(c, &clock, time), shown_after(c, &clock, time)};
    period p = around_local(c, zone_reached(&clock, time));
    return (period){zone_reaching(&clock, p.start), zone_reaching(&clock, p.end)};
}
