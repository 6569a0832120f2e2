#include "io/time/lanes.h"

lane *lanes_find(lane_list *all, const lane_tag *tag) {
    if (RESERVE(all->mem, all->items, all->capacity, tag->lane + 1) != OK)
        return NULL;
    while (all->count <= (size_t)tag->lane) /* A new query may meet a lane that has begun. */
        all->items[all->count++] = (lane){UNCOUNTED_LINES, .latest = TIME_START};
    lane *l = &all->items[tag->lane];
    if (tag->starts) {
        buffer_free(&l->unfinished);
        *l = (lane){.latest = TIME_START};
    }
    l->unfinished.mem = all->mem;
    return l;
}

void lanes_release(lane_list *all) {
    for (size_t i = 0; i < all->count; i++)
        buffer_free(&all->items[i].unfinished);
    mem_free(all->items);
}

void lanes_persist(lane_list *all, archive *a) {
    size_t count = all->count;
    archive_count(a, &count);
    if (archive_check(a, RESERVE(all->mem, all->items, all->capacity, count)))
        all->count = count;
    for (size_t i = 0; i < all->count; i++) {
        lane *l = &all->items[i];
        l->unfinished.mem = all->mem;
        archive_i64(a, &l->line);
        archive_buffer(a, &l->unfinished);
        archive_i64(a, &l->latest);
        archive_i64(a, &l->latest_line);
        archive_i64(a, &l->latest_read);
    }
}

watermark lane_watermark(const lane *l, const watermark *stream, int64_t first_time) {
    watermark own = watermark_new(stream->plan);
    own.frontier = stream->frontier;
    watermark_move(&own, l->latest, l->latest_line);
    /* A gap may lie between two files, too. */
    bool leads = l->latest == TIME_START && first_time > stream->clock;
    if (leads || own.clock < stream->frontier) {
        own.clock = leads ? stream->clock : time_after(stream->frontier, own.plan->lateness);
        own.clock_line = 0;
    }
    return own;
}

static int64_t on_clock(const scan_plan *plan, int64_t micros) {
    return micros == TIME_START || micros == TIME_NEVER ? micros : plan_time_of(plan, micros);
}

void lane_advance(lane *l, const watermark *own, const lane_tag *tag, watermark *stream) {
    const scan_plan *plan = own->plan;
    l->latest = own->latest;
    l->latest_line = MAX(own->clock_line, l->latest != TIME_START);
    if (l->latest != TIME_START)
        *tag->reached = MAX(*tag->reached, floor_div(l->latest, plan_time_of(plan, 1)));
    merge_point mine = {MAX(l->latest, on_clock(plan, tag->own.time)), tag->own.rank};
    stream->hold = (merge_point){on_clock(plan, tag->others.time), tag->others.rank};
    if (!tag->rests && merge_is_before(mine, stream->hold))
        stream->hold = mine;
    watermark_move(stream, l->latest, l->latest_line);
}
