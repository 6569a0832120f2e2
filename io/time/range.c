#include "io/time/range.h"

#include "io/schema/inference.h"
#include "io/source/class.h"

/* A number counts as those of the time column do, or by its size if that has timestamps. */
static bool read_number(const char *text, const time_scale *scale, int64_t *time) {
    number n = number_parse(text, strlen(text), NUMBER_PLAIN);
    if (n.kind == NUMBER_NONE)
        return false;
    int64_t unit = scale->per_number, finer = NANOS_PER_SECOND / scale->per_second;
    if (type_is_timestamp(scale->type)) {
        unit = MAX(nanos_by_size(n.real) / finer, 1);
        n.integer /= MAX(finer / nanos_by_size(n.real), 1);
    }
    bool is_whole = n.kind == NUMBER_INTEGER || n.kind == NUMBER_LARGE_INTEGER;
    if (is_whole ? __builtin_mul_overflow(n.integer, unit, time) : scale_real(n.real, unit, time))
        *time = n.real < 0 ? -TIME_RANGE : TIME_RANGE;
    return true;
}

static bool read_bound(const char *text, const scan_plan *plan, const time_zone *zone, int64_t now,
                       int64_t *time) {
    size_t length = strlen(text);
    parsed_time stamp;
    int64_t nanos;
    if (read_number(text, &plan->scale, time))
        return true;
    if (parse_timestamp(text, length, ORDER_UNKNOWN, &stamp)) {
        zone_clock clock = zone_clock_for(stamp.has_zone ? NULL : zone, MICROS_PER_SECOND);
        stamp.micros = zone_from_local(&clock, stamp.micros);
        if (!parsed_time_count(&stamp, plan->scale.per_second, time))
            *time = plan_time_of(plan, stamp.micros);
        return !stamp.ambiguous;
    }
    if (length > 4 && !strcasecmp(text + length - 4, " ago"))
        length -= 4;
    if (!parse_duration(text, length, &nanos, NULL))
        return false;
    *time = plan_time_of(plan, now - nanos / 1000);
    return true;
}

bool time_bound_is_valid(const char *text) {
    return read_bound(text, &(scan_plan){.scale = timestamp_scale(TYPE_TIME)}, NULL, 0,
                      &(int64_t){0});
}

void plan_set_range(scan_plan *plan) {
    const source_options *o = &plan->source->options;
    int64_t *now = &plan->source->report.to->now;
    *now = *now ? *now : wall_clock();
    if (o->since)
        read_bound(o->since, plan, o->zone, *now, &plan->since);
    if (o->until)
        read_bound(o->until, plan, o->zone, *now, &plan->until);
}
