/* rstream.c: rstream and final, the two operators that keep the whole relation.
 *
 * It is a bag whose distinct rows are listed in the order they came, so that the output's order
 * does not depend on hashing or on a restart. */
#include "brooklet/writer.h"
#include "core/rows/keytable.h"
#include "core/rows/missing_row.h"
#include "core/rows/ring.h"
#include "relops/stream/netting.h"
#include "relops/stream/streams.h"

typedef struct {
    row_links links;
    int64_t copies;
} bag_entry;

typedef struct {
    keytable rows;
    row_list order;
    ring ticks;      /* Those that are still to be printed. */
    int64_t printed; /* Nothing more is due up to this time, but a second step's additions. */
} bag_state;

static bool retire_row(void *rows, uint32_t id) {
    return !((const bag_entry *)keytable_payload(rows, id))->copies;
}

/* Starts on a batch: finds each row's number in the bag. */
static status look_up(step *s, const batch *item, netting *n, uint32_t **ids) {
    bag_state *st = s->state;
    if (keytable_sweep_is_due(&st->rows))
        keytable_sweep(&st->rows, retire_row, &st->rows);
    TRY(netting_start(n, item, &st->rows.pool.layout, s->scratch));
    *ids = ARENA_ARRAY(s->scratch, uint32_t, item->rows);
    return *ids ? keytable_add_all(&st->rows, n->rows, item->rows, *ids) : ERR_MEMORY;
}

static status change_bag(step *s, const netting *n, const uint32_t *ids, uint32_t first,
                         uint32_t end) {
    bag_state *st = s->state;
    for (uint32_t i = first; i < end; i++) {
        bag_entry *entry = keytable_payload(&st->rows, ids[i]);
        if (!entry->copies && n->net[i] < 0)
            return fail_missing_row(s->err);
        if (!entry->copies && n->net[i])
            row_list_append(&st->order, &st->rows.pool, ids[i]);
        entry->copies += n->net[i];
        if (!entry->copies && n->net[i])
            row_list_unlink(&st->order, &st->rows.pool, ids[i]);
    }
    return OK;
}

static status print_bag(bag_state *st, writer *w, int64_t time) {
    const row_pool *pool = &st->rows.pool;
    for (uint32_t id = row_list_first(&st->order); id != NO_ROW; id = row_list_next(pool, id)) {
        const bag_entry *entry = row_pool_payload(pool, id);
        for (int64_t copy = 0; copy < entry->copies; copy++)
            TRY(writer_put(w, row_pool_row(pool, id), time, 1));
    }
    st->printed = time;
    return OK;
}

static int64_t beat_after(const beat *b, const slide_list *slides, int64_t time) {
    if (time < b->first)
        return b->first;
    if (b->step > 0)
        return time_after(floor_div(time, b->step) * b->step, b->step);
    const cadence *every = slide_list_find(slides, b->step);
    return every ? cadence_around(every, time).end : TIME_NEVER;
}

/* The first tick after what was printed. */
static int64_t next_tick(const step *s) {
    bag_state *st = s->state;
    const progress *p = &s->progress;
    while (st->ticks.count && (int64_t)ring_word(&st->ticks, 0) <= st->printed)
        ring_pop(&st->ticks);
    int64_t next = st->ticks.count ? (int64_t)ring_word(&st->ticks, 0) : TIME_NEVER;
    for (const beat *b = p->beats; b < p->beats + MAX_BEATS && b->step; b++) {
        int64_t at = beat_after(b, s->params, st->printed);
        if (at > st->printed)
            next = MIN(next, at);
    }
    return next;
}

static status print_ticks(step *s, writer *w, int64_t through) {
    bag_state *st = s->state;
    if (row_list_first(&st->order) == NO_ROW)
        st->printed = MAX(st->printed, through);
    for (int64_t tick; (tick = next_tick(s)) <= through;)
        TRY(print_bag(st, w, tick));
    return OK;
}

static bool any_left(const netting *n, uint32_t first, uint32_t end) {
    while (first < end && !n->net[first])
        first++;
    return first < end;
}

static status rstream_instant(step *s, writer *w, const netting *n, const uint32_t *ids,
                              uint32_t first, uint32_t end) {
    bag_state *st = s->state;
    int64_t time = n->item->time[first];
    TRY(print_ticks(s, w, time - 1));
    bool is_tick = next_tick(s) == time;
    if (!is_tick)
        TRY(netting_cancel(n, first, end));
    TRY(change_bag(s, n, ids, first, end));
    if (time > st->printed)
        return is_tick || any_left(n, first, end) ? print_bag(st, w, time) : OK;
    for (uint32_t i = first; i < end; i++)
        if (n->net[i] > 0)
            TRY(writer_put(w, netting_row(n, i), time, 1));
    return OK;
}

static status rstream_fire(step *s, batch *item, int port) {
    (void)port;
    netting n;
    uint32_t *ids;
    TRY(look_up(s, item, &n, &ids));
    writer w = writer_for(s, n.layout);
    for (uint32_t first = 0, end; first < item->rows; first = end) {
        end = instant_end(item, first);
        TRY(rstream_instant(s, &w, &n, ids, first, end));
    }
    return writer_flush(&w);
}

static status rstream_tick(step *s, const int64_t *ticks, uint32_t count) {
    bag_state *st = s->state;
    for (uint32_t i = 0; i < count; i++)
        if (!i || ticks[i] != ticks[i - 1])
            TRY(ring_push_word(&st->ticks, (uint64_t)ticks[i], s->mem));
    return OK;
}

static status rstream_close(step *s, int64_t time) {
    bag_state *st = s->state;
    writer w = writer_for(s, &st->rows.pool.layout);
    TRY(print_ticks(s, &w, time));
    return writer_flush(&w);
}

static status final_fire(step *s, batch *item, int port) {
    (void)port;
    netting n;
    uint32_t *ids;
    TRY(look_up(s, item, &n, &ids));
    return change_bag(s, &n, ids, 0, item->rows);
}

static status final_close(step *s, int64_t time) {
    (void)time;
    bag_state *st = s->state;
    if (!progress_is_end(&s->progress))
        return OK;
    writer w = writer_for(s, &st->rows.pool.layout);
    TRY(print_bag(st, &w, TIME_LAST));
    return writer_flush(&w);
}

static status bag_open(step *s) {
    bag_state *st = s->state;
    row_layout layout;
    TRY(layout_make(&layout, s->input, s->lasting));
    keytable_init(&st->rows, &layout, sizeof(bag_entry), s->mem);
    st->printed = TIME_START;
    return OK;
}

static void bag_release(void *variable) {
    bag_state *st = variable;
    keytable_free(&st->rows);
    ring_free(&st->ticks);
}

static void persist_entry(void *context, uint32_t id, archive *a) {
    bag_entry *entry = keytable_payload(context, id);
    archive_i64(a, &entry->copies);
    archive_check(a, entry->copies > 0 ? OK : ERR_DATA);
}

static void bag_persist(step *s, void *variable, archive *a) {
    bag_state *st = variable;
    keytable_sweep(&st->rows, retire_row, &st->rows);
    archive_i64(a, &st->printed);
    ring_persist_words(&st->ticks, s->mem, a);
    keytable_persist_list(&st->rows, &st->order, a, persist_entry, &st->rows);
}

const operator_class rstream_class = {
    .name = "Rstream",
    .wrapper = WRAP_R2S,
    .state = {sizeof(bag_state), bag_open, bag_release, .persist = bag_persist},
    .fire = rstream_fire,
    .tick = rstream_tick,
    .close = rstream_close,
};

const operator_class final_class = {
    .name = "Final",
    .wrapper = WRAP_R2S,
    .state = {sizeof(bag_state), bag_open, bag_release, .persist = bag_persist},
    .fire = final_fire,
    .close = final_close,
};
