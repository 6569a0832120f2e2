#include "io/files/merge.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "io/bytes/rotation.h"
#include "io/files/columns.h"
#include "io/scan/member.h"

enum {
    /* Opening a plain file again costs little, but a compressed one is unpacked from its start. */
    OPEN_PLAIN = 64,
    OPEN_PACKED = 512,
    RETIRED = 16,
    /* A chunk of each overlapping member waits in the Sequences, so chunks share this much. */
    WAITING_BYTES = 8 << 20,
    LEAST_CHUNK = 2 << 10,
    FIRST_TIME_REACH = 1 << 20,
    WRITTEN_BLOCK = 4096,
    /* How long a record that may go on is waited for. */
    QUIET_MICROS = 300000
};

/* ---- First times ---- */

static const scan_plan *timed_plan(const source *s) {
    const scan_plan *plan = s->plans;
    while (plan && plan->timing != TIMING_COLUMN)
        plan = plan->next;
    return plan;
}

static status open_for_reading(member_list *all, member *m, bool follow, failure *err) {
    TRY(member_open(all, m, follow, err));
    return member_match_fields(all->parent, m->open, &m->fields);
}

static status scan_for_time(member *m, const scan_plan *plan, const chunk *c, failure *err) {
    scan_plan clock;
    batch *rows = NULL;
    TRY(plan_clock_alone(plan, m->open, m->fields, &m->open->arena, &clock, err));
    status outcome = plan_scan_now(&clock, c, &rows, err);
    if (outcome == OK && rows->rows)
        m->reached = floor_div(rows->time[0], plan_time_of(plan, 1));
    batch_release(rows);
    return outcome;
}

static status learn_first_time(member_list *all, member *m, const scan_plan *plan, failure *err) {
    TRY(open_for_reading(all, m, false, err));
    source *s = m->open;
    s->chunk_limit = LEAST_CHUNK;
    for (int64_t end = s->position + FIRST_TIME_REACH;
         m->reached == TIME_START && !s->ended && s->position < end;) {
        batch *item;
        TRY(source_next(s, &item, err));
        const chunk *c = item ? batch_payload(item, &chunk_payload) : NULL;
        status outcome = c && c->length ? scan_for_time(m, plan, c, err) : OK;
        batch_release(item);
        TRY(outcome);
    }
    return member_close(all, m);
}

/* ---- The queue ---- */

/* A followed file may be rotated at any moment. The next listing finds out where it went. */
static status excuse_if_moved(member_list *all, member *m, status outcome, failure *err) {
    file_match match = MATCH_INODE;
    if (outcome == ERR_IO && all->parent->info.live)
        TRY(identity_compare(&m->id, m->path, -1, all->parent->mem, &match));
    if (match == MATCH_INODE)
        return outcome;
    *err = (failure){0};
    m->queued = false;
    return member_close(all, m);
}

static status prepare(member_list *all, member *m, failure *err) {
    const scan_plan *plan = timed_plan(all->parent);
    if (!m->parked.length)
        TRY(columns_admit(all, m, err));
    if (m->due && plan && m->reached == TIME_START)
        TRY(learn_first_time(all, m, plan, err));
    m->queued = m->due;
    return OK;
}

static int latest_first(const void *first, const void *second) {
    const merge_turn *a = first, *b = second;
    if (a->at.time != b->at.time || a->at.rank != b->at.rank)
        return merge_is_before(a->at, b->at) ? 1 : -1;
    return paths_in_order(b->member->path, a->member->path);
}

/* A writer that has buffered its output stops after a whole block, in the middle of a line. */
static bool is_complete(const member_list *all, const member *m) {
    const source_options *o = &all->parent->options;
    return (!o->follow && !o->kept_open) || member_is_packed(m) ||
           (file_age(&m->id.facts) >= SETTLING_MICROS && m->id.facts.size % WRITTEN_BLOCK);
}

status merge_refill(member_merge *g, failure *err) {
    member_list *all = g->all;
    TRY(RESERVE(all->parent->mem, g->queue, g->capacity, all->count + 1));
    g->count = (size_t)(g->overlapping = 0);
    g->in_hand = NULL;
    for (int i = 0; i < all->count; i++) {
        member *m = all->items[i];
        m->due |= m->id.facts.size && !m->has_ended && (!m->is_quiet || is_complete(all, m));
        if (m->due && !m->queued)
            TRY(excuse_if_moved(all, m, prepare(all, m, err), err));
        if (m->queued)
            g->queue[g->count++] = (merge_turn){{m->reached, m->rank ? m->rank : INT64_MAX}, m};
        g->overlapping += m->queued && m->has_lane;
        g->next_rank = MAX(g->next_rank, m->rank);
    }
    qsort(g->queue, g->count, sizeof *g->queue, latest_first);
    for (size_t i = g->count; i--;)
        if (!g->queue[i].member->rank)
            g->queue[i].at.rank = g->queue[i].member->rank = ++g->next_rank;
    return OK;
}

static void put_back(member_merge *g, member *m) {
    merge_turn turn = {{m->reached, m->rank}, m};
    size_t low = 0;
    for (size_t high = g->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (merge_is_before(turn.at, g->queue[middle].at))
            low = middle + 1;
        else
            high = middle;
    }
    memmove(g->queue + low + 1, g->queue + low, (g->count++ - low) * sizeof turn);
    g->queue[low] = turn;
}

/* Where the member that is furthest behind is. */
static merge_point least(member_merge *g) {
    while (g->count) {
        merge_turn *next = &g->queue[g->count - 1];
        if (next->at.time == next->member->reached)
            return next->at;
        g->count--;
        put_back(g, next->member);
    }
    return MERGE_END;
}

/* ---- Chunks ---- */

static int open_limit(const member *m) {
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    return (int)MIN(files.rlim_cur / 3, member_is_packed(m) ? OPEN_PACKED : OPEN_PLAIN);
}

static status start_stint(member_merge *g, member *m, failure *err) {
    member_list *all = g->all;
    source *s = all->parent;
    g->overlapping += !m->has_lane;
    TRY(open_for_reading(all, m, s->options.follow && !member_is_packed(m), err));
    m->stays_open = all->open_count <= open_limit(m);
    /* By half as much again as it has cost to find its place, so that the cost stays linear. */
    m->stint_end = member_is_packed(m) || m->open->class->is_sealed ? m->open->position * 3 / 2 : 0;
    return source_narrow(s, m->open, m->fields, err);
}

/* Gives NULL, or the chunk that ends the file, if the member has no more. */
static status cut_member(member_list *all, member *m, batch **item, failure *err) {
    source *s = m->open;
    file_facts now;
    if (source_at_end(s) && !s->class->is_sealed && !is_complete(all, m))
        return OK;
    TRY(source_next(s, item, err));
    if (*item || !file_look(m->path, -1, &now) || now.modified != m->id.facts.modified ||
        imaxabs(file_age(&now)) < QUIET_MICROS)
        return OK;
    s->is_quiet = true;
    s->options.follow = !is_complete(all, m);
    return source_next(s, item, err);
}

static status tag_chunk(member_merge *g, member *m, batch *item, bool rests) {
    source *s = g->all->parent;
    chunk *c = batch_payload(item, &chunk_payload);
    lane_tag tag = {m->open,
                    m->fields,
                    arena_printf(&item->arena, "%s", m->path + s->options.folder_length),
                    m->lane,
                    !m->has_lane,
                    rests,
                    {m->reached, m->rank},
                    least(g),
                    &m->reached};
    if (!tag.name || !(c->lane = arena_copy(&item->arena, &tag, sizeof tag)))
        return ERR_MEMORY;
    m->has_lane = true;
    m->has_read |= m->open->position > 0;
    m->has_ended = c->ends_input;
    m->last_chunk = c->position = ++s->position;
    s->position += (int64_t)c->length;
    c->ends_input &= !g->count && !s->info.live && !s->options.kept_open;
    g->may_hold = g->count || !rests;
    return OK;
}

static status take_turn(member_merge *g, member *m, batch **item, failure *err) {
    member_list *all = g->all;
    int64_t bytes = all->reporter.bytes, before = m->open->position;
    m->open->chunk_limit = MAX(WAITING_BYTES / (size_t)MAX(g->overlapping, 1), LEAST_CHUNK);
    TRY(cut_member(all, m, item, err));
    all->parent->report.to->bytes += all->reporter.bytes - bytes;
    bool rests = !*item || m->open->ended;
    if (!*item) {
        chunk *c;
        TRY(source_new_chunk(m->open, 0, item, &c));
        c->drops_record = m->is_quiet = m->open->is_quiet;
    }
    TRY(tag_chunk(g, m, *item, rests));
    m->due = m->queued = !rests;
    g->overlapping -= rests;
    g->in_hand =
        !rests && !m->stays_open && m->open->position < MAX(m->stint_end, before + 1) ? m : NULL;
    if (!rests && !g->in_hand)
        put_back(g, m);
    if (!rests && (m->stays_open || g->in_hand))
        return OK;
    TRY(member_save(m, err));
    return member_close(all, m);
}

status merge_cut(member_merge *g, batch **item, failure *err) {
    members_sweep(g->all);
    while (!*item && !merge_is_empty(g) && g->all->retired_count < RETIRED) {
        least(g);
        member *m = g->in_hand ? g->in_hand : g->queue[--g->count].member;
        if (!m->open)
            TRY(excuse_if_moved(g->all, m, start_stint(g, m, err), err));
        if (m->open)
            TRY(take_turn(g, m, item, err));
    }
    return OK;
}

bool merge_at_end(const member_merge *g) {
    if (merge_is_empty(g))
        return true;
    const member *last = g->in_hand ? g->in_hand : g->queue->member;
    return g->count == !g->in_hand && last->open && !g->all->parent->options.kept_open &&
           source_at_end(last->open);
}
