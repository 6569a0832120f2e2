/* match.c: the operator: each key's rows, their deadlines, and where matching goes on.
 *
 * Invariant: between calls every head is undecided. Under `within` each kept row has a deadline in
 * one queue, which is met before any row that late is added. So all of a key's rows are within the
 * limit of each of them. Only rows and counts are saved; the rest follows from those. */
#include <stdlib.h>

#include "core/rows/key_groups.h"
#include "relops/match/state.h"

enum { PREFETCH_AHEAD = 16 };

/* Puts what the end of input decides after all else of the last instant. */
#define ORDINAL_AT_END (INT64_C(1) << 62)

typedef struct {
    int64_t time;
    uint64_t key;
} deadline;

enum { DEADLINE_WORDS = sizeof(deadline) / sizeof(uint64_t) };

static match_key *key_at(const matcher *m, uint64_t id) {
    return keytable_payload(&m->keys, (uint32_t)id);
}

/* ---- Deciding ---- */

/* How many rows to drop after a match. */
static status rows_skipped(const matcher *m, step *s, match_key *key, uint32_t length,
                           uint32_t *count) {
    const match_pattern *pattern = &m->params->pattern;
    *count = pattern->skip == SKIP_TO_NEXT ? 1 : length;
    if (pattern->skip == SKIP_PAST_LAST || pattern->skip == SKIP_TO_NEXT)
        return OK;
    for (uint32_t i = 0; i < length && *count == length; i++) {
        uint32_t row = pattern->skip == SKIP_TO_FIRST ? i : length - 1 - i;
        if (pattern->positions[mark_at(m, key, row)->position].variable == pattern->skip_variable)
            *count = row;
    }
    if (*count && *count < length)
        return OK;
    fail_at(s->err, ERR_DATA, pattern->skip_at, "after match skip cannot go to this variable: %s",
            *count ? "it has no row in a match" : "that row starts a match, which would repeat");
    return with_hint(s->err, ERR_DATA,
                     "Name one that every match has after its first row, or skip to next row.");
}

/* Decides the head, and each new head for as long as that is possible. */
static status settle(matcher *m, step *s, match_key *key, head_state head, found_match when) {
    for (; key->rows.count; head = head == HEAD_EXPIRED ? HEAD_OPEN : head) {
        uint32_t length, dropped = 1;
        if (m->set.count)
            TRY(search_find(m, s, key, head, &length));
        else
            length = verdicts_find(m, key, head);
        if (length == UNDECIDED)
            break;
        if (length) {
            when.number = key->matches += m->params->numbered;
            TRY(rows_skipped(m, s, key, length, &dropped));
            TRY(found_add(m, s, key, length, when));
        }
        while (dropped--)
            key_queue_pop(&m->queues, &key->rows);
    }
    return OK;
}

/* A deadline's row is its key's head, or else has gone. A key that was swept has no rows. */
static status expire(matcher *m, step *s, int64_t through) {
    while (m->deadlines.count) {
        deadline due = *(deadline *)ring_at(&m->deadlines, DEADLINE_WORDS, 0);
        if (due.time > through)
            break;
        uint64_t serial = m->serial - m->deadlines.count;
        if (m->deadlines.count > PREFETCH_AHEAD) {
            const deadline *far =
                               (deadline *)ring_at(&m->deadlines, DEADLINE_WORDS, PREFETCH_AHEAD),
                           *near = (deadline *)ring_at(&m->deadlines, DEADLINE_WORDS,
                                                       PREFETCH_AHEAD / 2);
            keytable_prefetch(&m->keys, (uint32_t)far->key);
            key_queue_prefetch_rows(&key_at(m, near->key)->rows);
        }
        ring_pop(&m->deadlines);
        match_key *key = key_at(m, due.key);
        const row_mark *head = key->rows.count ? mark_at(m, key, 0) : NULL;
        if (head && head->serial == serial)
            TRY(settle(m, s, key, HEAD_EXPIRED,
                       (found_match){.time = due.time, .ordinal = head->ordinal}));
    }
    return OK;
}

ALWAYS_INLINE status add_row(matcher *m, uint32_t id, const uint64_t *row, int64_t time,
                             int64_t ordinal, memory *mem) {
    match_key *key = key_at(m, id);
    if (!key_queue_push(&m->queues, &key->rows, row))
        return ERR_MEMORY;
    *mark_at(m, key, key->rows.count - 1) =
        (row_mark){.time = time, .ordinal = ordinal, .serial = m->serial++};
    if (!m->set.count)
        verdicts_add(m, key);
    if (!m->params->pattern.within)
        return OK;
    deadline *due = ring_push(&m->deadlines, DEADLINE_WORDS, mem);
    if (due)
        *due = (deadline){time_after(time, m->params->pattern.within), id};
    return due ? OK : ERR_MEMORY;
}

static bool is_idle(void *state, uint32_t id) {
    const match_key *key = key_at(state, id);
    return !key->rows.count && !key->matches;
}

static status match_fire(step *s, batch *item, int port) {
    (void)port;
    matcher *m = s->state;
    const row_layout *l = &m->queues.layout;
    if (keytable_sweep_is_due(&m->keys))
        keytable_sweep(&m->keys, is_idle, m);
    uint32_t *ids;
    TRY(keytable_add_rows(&m->keys, item, m->params->partition, 0, item->rows, s->scratch, &ids));
    const uint64_t *row = rows_pack(l, item->columns, NULL, 0, item->rows, s->scratch);
    if (!row)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < item->rows; i++, row += l->words) {
        if (i + PREFETCH_AHEAD < item->rows) {
            keytable_prefetch(&m->keys, ids[i + PREFETCH_AHEAD]);
            key_queue_prefetch(&m->queues, &key_at(m, ids[i + PREFETCH_AHEAD / 2])->rows);
        }
        found_match now = {.time = item->time[i], .ordinal = batch_ordinal(item, i)};
        TRY(expire(m, s, now.time));
        TRY(add_row(m, ids[i], row, now.time, now.ordinal, s->mem));
        TRY(settle(m, s, key_at(m, ids[i]), HEAD_OPEN, now));
    }
    m->latest = item->time[item->rows - 1];
    return OK;
}

typedef struct {
    uint64_t serial;
    uint32_t key, index;
} kept_row;

static int by_serial(const void *a, const void *b) {
    return ((const kept_row *)a)->serial < ((const kept_row *)b)->serial ? -1 : 1;
}

/* Up to `most` rows of each key, in the order they came. NULL on failure. */
static kept_row *list_rows(const matcher *m, uint32_t most, arena *a, size_t *count) {
    *count = 0;
    for (uint32_t id = 0; id < m->keys.pool.used; id++)
        *count += MIN(key_at(m, id)->rows.count, most);
    kept_row *list = ARENA_ARRAY(a, kept_row, *count), *next = list;
    for (uint32_t id = 0; list && id < m->keys.pool.used; id++)
        for (uint32_t i = 0; i < MIN(key_at(m, id)->rows.count, most); i++)
            *next++ = (kept_row){mark_at(m, key_at(m, id), i)->serial, id, i};
    if (list)
        qsort(list, *count, sizeof *list, by_serial);
    return list;
}

static status finish(matcher *m, step *s, int64_t time) {
    size_t count;
    const kept_row *heads = list_rows(m, 1, s->scratch, &count);
    for (size_t i = 0; heads && i < count; i++) {
        match_key *key = key_at(m, heads[i].key);
        int64_t ordinal = ORDINAL_AT_END + mark_at(m, key, 0)->ordinal;
        TRY(settle(m, s, key, HEAD_AT_END, (found_match){.time = time, .ordinal = ordinal}));
    }
    return heads ? OK : ERR_MEMORY;
}

static status match_close(step *s, int64_t time) {
    matcher *m = s->state;
    bool ends = progress_is_end(&s->progress);
    m->latest = MAX(m->latest, s->latest);
    time = MAX(ends ? s->progress.stop : time, m->latest);
    TRY(expire(m, s, time));
    TRY(ends ? finish(m, s, time) : OK);
    return found_flush(m, s);
}

/* ---- The variable ---- */

static status match_open(step *s) {
    const match_params *params = s->params;
    matcher *m = s->state;
    m->params = params;
    m->latest = TIME_START;
    size_t mark =
        sizeof(row_mark) +
        (params->recalled.count ? sizeof(text_ref) : (size_t)params->pattern.position_count);
    row_layout layout;
    TRY(layout_make(&layout, s->input, s->lasting));
    key_queues_init(&m->queues, &layout, (int)((mark - 1) / sizeof(uint64_t) + 1), s->mem);
    TRY(keytable_init_columns(&m->keys, s->input, params->partition,
                              offsetof(match_key, rows) + key_queue_size(&m->queues), s->mem,
                              s->lasting));
    return params->recalled.count ? search_open(m, s) : verdicts_open(m, s->lasting);
}

static void match_release(void *variable) {
    matcher *m = variable;
    for (uint32_t id = 0; id < m->keys.pool.used; id++) {
        if (m->keys.pool.live[id]) {
            search_reset(m, key_at(m, id));
            key_queue_clear(&m->queues, &key_at(m, id)->rows);
        }
    }
    keytable_free(&m->keys);
    keytable_free(&m->dead_ends);
    key_queues_free(&m->queues);
    ring_free(&m->deadlines);
    batch_release(m->found.classified);
    mem_free(m->found.rows);
    mem_free(m->found.matches);
    buffer_free(&m->bytes);
    arena_free(&m->scratch);
}

static void persist_count(void *state, uint32_t id, archive *a) {
    archive_i64(a, &key_at(state, id)->matches);
}

static void match_persist(step *s, void *variable, archive *a) {
    matcher *m = variable;
    const row_layout *l = &m->queues.layout;
    keytable_sweep(&m->keys, is_idle, m);
    keytable_persist(&m->keys, a, persist_count, m);
    size_t count;
    const kept_row *kept = list_rows(m, UINT32_MAX, s->scratch, &count);
    uint64_t *room = ARENA_ARRAY(s->scratch, uint64_t, l->words);
    if (!archive_check(a, kept && room ? OK : ERR_MEMORY))
        return;
    count = key_list_begin(a, count, COUNT_UNSIGNED);
    for (size_t i = 0; kept && i < count; i++) {
        uint32_t id = a->loading ? 0 : kept[i].key;
        if (!keytable_persist_record(&m->keys, &id, a))
            break;
        match_key *key = key_at(m, id);
        row_mark mark = a->loading ? (row_mark){0} : *mark_at(m, key, kept[i].index);
        key_list_order(a, &mark.ordinal);
        archive_i64(a, &mark.time);
        row_persist(l, a->loading ? room : key_queue_at(&m->queues, &key->rows, kept[i].index), a);
        if (a->loading && a->status == OK)
            archive_check(a, add_row(m, id, room, mark.time, mark.ordinal, s->mem));
    }
    key_list_end(a);
}

const operator_class match_class = {
    .name = "Match",
    .wrapper = WRAP_R2R,
    .state = {sizeof(matcher), match_open, match_release, .persist = match_persist},
    .fire = match_fire,
    .close = match_close,
};
