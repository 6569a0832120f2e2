/* session.c: [partition by K session G].
 *
 * Invariant: the open sessions are listed by the time of their last row, which is the order in
 * which they close. A closed session's rows move to one queue, and leave it one unit later. */
#include "core/rows/keytable.h"
#include "windows/row_queue.h"
#include "windows/window.h"

typedef struct {
    row_links links;
    ring rows;
    int64_t closes;
} session;

typedef struct {
    row_layout layout;
    keytable sessions;
    row_list by_closing;
    ring closed;
    int64_t last_closing;
} session_state;

static session *session_at(const session_state *st, uint32_t id) {
    return keytable_payload(&st->sessions, id);
}

static status close_session(step *s, writer *w, uint32_t id) {
    const window_params *params = s->params;
    session_state *st = s->state;
    session *run = session_at(st, id);
    int64_t leaves = time_after(run->closes, params->unit);
    for (; run->rows.count; row_queue_drop(&run->rows, w->layout)) {
        const uint64_t *row = row_queue_row(&run->rows, w->layout, 0);
        TRY(writer_put(w, row, run->closes, 1));
        TRY(row_queue_push(&st->closed, w->layout, row, leaves, s->mem));
    }
    ring_free(&run->rows);
    row_list_unlink(&st->by_closing, &st->sessions.pool, id);
    keytable_remove(&st->sessions, id);
    return OK;
}

static status close_sessions(step *s, writer *w, int64_t through) {
    session_state *st = s->state;
    for (uint32_t id; (id = row_list_first(&st->by_closing)) != NO_ROW;) {
        int64_t closes = session_at(st, id)->closes;
        if (closes > through)
            break;
        TRY(row_queue_expire(&st->closed, w, closes));
        TRY(close_session(s, w, id));
    }
    return row_queue_expire(&st->closed, w, through);
}

static status extend_session(step *s, const uint64_t *key, const uint64_t *row) {
    session_state *st = s->state;
    uint32_t id;
    TRY(keytable_add(&st->sessions, key, &id));
    session *run = session_at(st, id);
    if (run->rows.count)
        row_list_unlink(&st->by_closing, &st->sessions.pool, id);
    row_list_append(&st->by_closing, &st->sessions.pool, id);
    run->closes = st->last_closing;
    return row_queue_push(&run->rows, &st->layout, row, 0, s->mem);
}

static status session_fire(step *s, batch *item, int port) {
    (void)port;
    const window_params *params = s->params;
    session_state *st = s->state;
    if (!item->rows)
        return OK;
    const row_layout *key_layout = &st->sessions.pool.layout;
    const uint64_t *row = rows_pack(&st->layout, item->columns, NULL, 0, item->rows, s->scratch);
    const uint64_t *key =
        rows_pack(key_layout, item->columns, params->partition.at, 0, item->rows, s->scratch);
    if (!row || !key)
        return ERR_MEMORY;
    s->progress.stop = MAX(s->progress.stop, time_after(item->time[item->rows - 1], params->size));
    writer w = writer_for(s, &st->layout);
    for (uint32_t i = 0; i < item->rows; i++, row += st->layout.words, key += key_layout->words) {
        TRY(close_sessions(s, &w, item->time[i]));
        st->last_closing = time_after(item->time[i], params->size);
        TRY(extend_session(s, key, row));
    }
    return writer_flush(&w);
}

static status session_close(step *s, int64_t time) {
    session_state *st = s->state;
    s->progress.stop = MAX(s->progress.stop, st->last_closing);
    writer w = writer_for(s, &st->layout);
    TRY(close_sessions(s, &w, progress_is_end(&s->progress) ? MAX(time, s->progress.stop) : time));
    return writer_flush(&w);
}

static status session_open(step *s) {
    const window_params *params = s->params;
    session_state *st = s->state;
    TRY(keytable_init_columns(&st->sessions, s->input, params->partition, sizeof(session), s->mem,
                              s->lasting));
    st->last_closing = TIME_START;
    return layout_make(&st->layout, s->input, s->lasting);
}

static void session_release(void *variable) {
    session_state *st = variable;
    for (uint32_t id = 0; id < st->sessions.pool.used; id++)
        if (st->sessions.pool.live[id])
            row_queue_free(&session_at(st, id)->rows, &st->layout);
    keytable_free(&st->sessions);
    row_queue_free(&st->closed, &st->layout);
}

static void persist_session(void *context, uint32_t id, archive *a) {
    step *s = context;
    session_state *st = s->state;
    archive_i64(a, &session_at(st, id)->closes);
    row_queue_persist(&session_at(st, id)->rows, &st->layout, s->mem, a);
}

static void session_persist(step *s, void *variable, archive *a) {
    session_state *st = variable;
    archive_i64(a, &st->last_closing);
    row_queue_persist(&st->closed, &st->layout, s->mem, a);
    keytable_persist_list(&st->sessions, &st->by_closing, a, persist_session, s);
}

const operator_class session_class = {
    .name = "Session",
    .wrapper = WRAP_S2R,
    .state = {sizeof(session_state), session_open, session_release, session_persist},
    .fire = session_fire,
    .close = session_close,
};
