/* session.c: [partition by K session G].
 *
 * Invariant: each row of an open session has a deadline in one queue, at which the session closes
 * unless it has had another row. A closed session's rows move to a second queue, and leave it one
 * unit later, unless snapshots are wanted. */
#include "brooklet/writer.h"
#include "core/rows/key_groups.h"
#include "core/rows/key_queue.h"
#include "core/rows/keytable.h"
#include "windows/row_queue.h"
#include "windows/window.h"

enum { PREFETCH_AHEAD = 32 };

typedef struct {
    int64_t time, ordinal;
    uint64_t session;
} deadline;

enum { DEADLINE_WORDS = sizeof(deadline) / sizeof(uint64_t) };

typedef struct {
    uint64_t last; /* The number of its last deadline. */
    key_queue rows;
} session;

typedef struct {
    split_layout layout;
    uint64_t *room; /* For a whole row. */
    key_queues queues;
    keytable sessions;
    ring deadlines;
    uint64_t passed; /* The number of the first deadline. */
    row_queue closed;
    ring closed_ordinals;
    int64_t last_closing;
} session_state;

static session *session_at(const session_state *st, uint64_t id) {
    return keytable_payload(&st->sessions, (uint32_t)id);
}

static deadline *deadline_at(const session_state *st, size_t index) {
    return ring_at(&st->deadlines, DEADLINE_WORDS, index);
}

/* A session is fetched first, and then its rows. */
ALWAYS_INLINE void prefetch_sessions(const session_state *st, uint64_t soon, uint64_t later) {
    keytable_prefetch(&st->sessions, (uint32_t)later);
    key_queue_prefetch_rows(&session_at(st, soon)->rows);
}

ALWAYS_INLINE status retract_closed(session_state *st, writer *w, int64_t through) {
    for (int64_t time; (time = row_queue_time(&st->closed, 0)) <= through;) {
        uint64_t *row = row_queue_row(&st->closed, 0);
        w->ordinal = (int64_t)ring_word(&st->closed_ordinals, 0);
        TRY(writer_put(w, row, time, -1));
        row_queue_drop(&st->closed, 1);
        ring_pop(&st->closed_ordinals);
    }
    return OK;
}

ALWAYS_INLINE status close_session(step *s, writer *w, key_queue *rows, deadline due) {
    const window_params *params = s->params;
    session_state *st = s->state;
    TRY(retract_closed(st, w, due.time));
    w->ordinal = due.ordinal;
    for (uint32_t i = 0; i < rows->count; i++) {
        TRY(writer_put_pair(w, key_queue_at(&st->queues, rows, i), st->layout.rest.words,
                            keytable_key(&st->sessions, (uint32_t)due.session), due.time, 1));
        if (params->snapshots)
            continue;
        TRY(row_queue_push(&st->closed, writer_last(w), time_after(due.time, params->unit)));
        TRY(ring_push_word(&st->closed_ordinals, (uint64_t)due.ordinal, s->mem));
    }
    key_queue_clear(&st->queues, rows);
    return OK;
}

static status close_sessions(step *s, writer *w, int64_t through) {
    session_state *st = s->state;
    for (; st->deadlines.count && deadline_at(st, 0)->time <= through; st->passed++) {
        if (st->deadlines.count > PREFETCH_AHEAD)
            prefetch_sessions(st, deadline_at(st, PREFETCH_AHEAD / 2)->session,
                              deadline_at(st, PREFETCH_AHEAD)->session);
        deadline due = *deadline_at(st, 0);
        ring_pop(&st->deadlines);
        if (session_at(st, due.session)->last == st->passed)
            TRY(close_session(s, w, &session_at(st, due.session)->rows, due));
    }
    return retract_closed(st, w, through);
}

ALWAYS_INLINE status add_deadline(session_state *st, deadline due, memory *mem) {
    session_at(st, due.session)->last = st->passed + st->deadlines.count;
    deadline *room = ring_push(&st->deadlines, DEADLINE_WORDS, mem);
    if (room)
        *room = due;
    return room ? OK : ERR_MEMORY;
}

static bool is_closed(void *state, uint32_t id) {
    return !session_at(state, id)->rows.count;
}

/* The number of the first deadline that is after `time`, if later rows leave that so. */
static uint64_t first_deadline_after(const session_state *st, int64_t time, int64_t next) {
    uint32_t index = 0;
    while (index < st->deadlines.count && deadline_at(st, index)->time <= time)
        index++;
    return next <= time ? UINT64_MAX : st->passed + index;
}

/* Sessions are closed for the whole batch at once, unless a row's own may be due before it. */
static status session_fire(step *s, batch *item, int port) {
    (void)port;
    const window_params *params = s->params;
    session_state *st = s->state;
    const row_layout *l = &st->queues.layout;
    /* In a key group, the last tick may be another group's row. */
    if (item->tick_count)
        st->last_closing = time_after(item->ticks[item->tick_count - 1], params->size);
    s->progress.stop = MAX(s->progress.stop, st->last_closing);
    if (!item->rows)
        return OK;
    if (keytable_sweep_is_due(&st->sessions))
        keytable_sweep(&st->sessions, is_closed, st);
    uint32_t *ids;
    TRY(keytable_add_rows(&st->sessions, item, params->partition, 0, item->rows, s->scratch, &ids));
    const uint64_t *row =
        rows_pack(l, item->columns, st->layout.rest_columns.at, 0, item->rows, s->scratch);
    if (!row)
        return ERR_MEMORY;
    int64_t latest = item->time[item->rows - 1];
    uint64_t not_due = first_deadline_after(st, latest, time_after(item->time[0], params->size));
    st->last_closing = MAX(st->last_closing, time_after(latest, params->size));
    s->progress.stop = MAX(s->progress.stop, st->last_closing);
    writer w = writer_for(s, &st->layout.by_column);
    for (uint32_t i = 0; i < item->rows; i++, row += l->words) {
        if (i + PREFETCH_AHEAD < item->rows)
            prefetch_sessions(st, ids[i + PREFETCH_AHEAD / 2], ids[i + PREFETCH_AHEAD]);
        session *run = session_at(st, ids[i]);
        if (UNLIKELY((run->rows.count > 0) & (run->last < not_due)))
            TRY(close_sessions(s, &w, item->time[i]));
        deadline due = {time_after(item->time[i], params->size), batch_ordinal(item, i), ids[i]};
        TRY(key_queue_push(&st->queues, &run->rows, row) ? add_deadline(st, due, s->mem)
                                                         : ERR_MEMORY);
    }
    TRY(close_sessions(s, &w, latest));
    return writer_flush(&w);
}

static status session_close(step *s, int64_t time) {
    const window_params *params = s->params;
    session_state *st = s->state;
    if (s->latest > TIME_START)
        st->last_closing = time_after(s->latest, params->size);
    s->progress.stop = MAX(s->progress.stop, st->last_closing);
    writer w = writer_for(s, &st->layout.by_column);
    time = MAX(time, progress_is_end(&s->progress) ? s->progress.stop : s->latest);
    TRY(close_sessions(s, &w, time));
    return writer_flush(&w);
}

static status session_open(step *s) {
    const window_params *params = s->params;
    session_state *st = s->state;
    TRY(layout_split(&st->layout, s->input, params->partition, NULL, s->lasting));
    row_queue_init(&st->closed, &st->layout.by_column, s->mem);
    key_queues_init(&st->queues, &st->layout.rest, 0, s->mem);
    st->last_closing = TIME_START;
    keytable_init(&st->sessions, &st->layout.key,
                  offsetof(session, rows) + key_queue_size(&st->queues), s->mem);
    st->room = ARENA_ARRAY(s->lasting, uint64_t, st->layout.by_column.words);
    return st->room ? OK : ERR_MEMORY;
}

static void session_release(void *variable) {
    session_state *st = variable;
    for (uint32_t id = 0; id < st->sessions.pool.used; id++)
        if (st->sessions.pool.live[id])
            key_queue_clear(&st->queues, &session_at(st, id)->rows);
    keytable_free(&st->sessions);
    key_queues_free(&st->queues);
    row_queue_free(&st->closed);
    ring_free(&st->closed_ordinals);
    ring_free(&st->deadlines);
}

static void persist_closed(step *s, session_state *st, archive *a) {
    const window_params *params = s->params;
    row_layout key = {0};
    archive_check(a, layout_select(&key, &st->layout.by_column, params->partition, s->scratch));
    size_t count = key_list_begin(a, st->closed.rows.count, COUNT_UNSIGNED);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        int64_t ordinal = a->loading ? 0 : (int64_t)ring_word(&st->closed_ordinals, i);
        key_list_record(a, &key, a->loading ? NULL : row_queue_row(&st->closed, i));
        key_list_order(a, &ordinal);
        if (row_queue_persist_row(&st->closed, i, a) && a->loading)
            archive_check(a, ring_push_word(&st->closed_ordinals, (uint64_t)ordinal, s->mem));
    }
    key_list_end(a);
}

/* The open sessions, in the order in which they would close. */
static void persist_open(step *s, session_state *st, archive *a) {
    keytable_sweep(&st->sessions, is_closed, st);
    size_t count = key_list_begin(a, st->sessions.pool.count, COUNT_SIGNED);
    for (size_t next = 0; count > 0 && a->status == OK; count--) {
        while (!a->loading &&
               session_at(st, deadline_at(st, next)->session)->last != st->passed + next)
            next++;
        deadline due = a->loading ? (deadline){0} : *deadline_at(st, next++);
        uint32_t id = (uint32_t)due.session;
        if (!keytable_persist_record(&st->sessions, &id, a))
            break;
        key_list_order(a, &due.ordinal);
        archive_i64(a, &due.time);
        key_queue_persist(&st->queues, &session_at(st, id)->rows, &st->layout,
                          keytable_key(&st->sessions, id), st->room, a);
        due.session = id;
        if (a->loading)
            archive_check(a, is_closed(st, id) ? ERR_DATA : add_deadline(st, due, s->mem));
    }
    key_list_end(a);
}

static void session_persist(step *s, void *variable, archive *a) {
    session_state *st = variable;
    archive_i64(a, &st->last_closing);
    persist_closed(s, st, a);
    persist_open(s, st, a);
}

const operator_class session_class = {
    .name = "Session",
    .wrapper = WRAP_S2R,
    .state = {sizeof(session_state), session_open, session_release, .persist = session_persist},
    .fire = session_fire,
    .close = session_close,
};
