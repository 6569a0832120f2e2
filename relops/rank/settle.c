/* settle.c: closing an instant: bringing what is emitted of each touched partition up to date.
 *
 * Between two marks every rank has moved by the same amount, except that rank and dense_rank may
 * start to move where a marked entry's peers end. So a walk starts at each of those places, and
 * stops at the first entry that is emitted as it should be. The cost is O(log n) for each mark, and
 * O(1) for each row of output. */
#include <stdlib.h>

#include "relops/rank/state.h"

/* A deletion that waits until the instant's insertions are written. */
typedef struct {
    rank_entry *entry;
    int64_t ranks[RANK_FUNCTIONS];
} retraction;

enum { RETRACTION_WORDS = sizeof(retraction) / sizeof(uint64_t) };

typedef struct {
    rank_state *state;
    writer *writer;
    const ranking *ranking;
    int64_t at, end; /* The positions of the new band that are still to be looked at. */
} sweep;

static status retract(rank_state *st, rank_entry *e) {
    if (!e->emitted)
        return OK;
    retraction *r = ring_push(&st->retractions, RETRACTION_WORDS, st->entries.mem);
    if (!r)
        return ERR_MEMORY;
    r->entry = e;
    if (st->order.params->function_count)
        memcpy(r->ranks, e->ranks, sizeof r->ranks);
    e->emitted = false;
    return OK;
}

static status retract_range(rank_state *st, const ranking *r, int64_t from, int64_t to) {
    for (rank_entry *e = from < to ? ranking_at(r, from) : NULL; from < to; from++) {
        TRY(retract(st, e));
        e = entry_next(e);
    }
    return OK;
}

static bool is_emitted_as(const rank_params *params, const rank_entry *e, const int64_t *ranks) {
    for (int i = 0; e->emitted && i < params->function_count; i++)
        if (e->ranks[params->functions[i]] != ranks[params->functions[i]])
            return false;
    return e->emitted;
}

/* Emits entries anew from `position` on, up to the first that needs no change. */
static status walk_from(sweep *s, int64_t position) {
    if (position < s->at || position >= s->end)
        return OK;
    const rank_order *o = &s->state->order;
    rank_entry *e = ranking_at(s->ranking, position);
    int64_t ranks[RANK_FUNCTIONS];
    ranking_ranks(s->ranking, o, e, position, ranks);
    while (!is_emitted_as(o->params, e, ranks)) {
        TRY(retract(s->state, e));
        TRY(rank_write(o, s->writer, e->row, ranks, s->state->time, 1));
        e->emitted = true;
        if (o->params->function_count)
            memcpy(e->ranks, ranks, sizeof ranks);
        if (++position == s->end)
            break;
        rank_entry *next = entry_next(e);
        ranks_advance(ranks, o->ties && !entry_compare_keys(o, e, next));
        e = next;
    }
    s->at = position + 1;
    return OK;
}

static int compare_marks(const void *a, const void *b, void *order) {
    return entry_compare(order, *(rank_entry *const *)a, *(rank_entry *const *)b);
}

/* Moves the partition's marks to st->marks, in order. */
static status sort_marks(rank_state *st, rank_partition *p) {
    for (st->marks.count = 0; p->marked; p->marked = p->marked->next_marked) {
        rank_entry **room = (rank_entry **)ring_push(&st->marks, 1, st->entries.mem);
        if (!room)
            return ERR_MEMORY;
        *room = p->marked;
        p->marked->marked = false;
    }
    if (st->marks.count > 1)
        qsort_r(st->marks.items, st->marks.count, sizeof(uint64_t), compare_marks, &st->order);
    return OK;
}

static status walk_from_marks(sweep *s) {
    const rank_order *o = &s->state->order;
    rank_entry **marks = (rank_entry **)s->state->marks.items;
    uint32_t count = s->state->marks.count;
    for (uint32_t i = 0; i < count; i++) {
        if (marks[i]->gone)
            TRY(retract(s->state, marks[i]));
        if (s->at >= s->end)
            continue;
        TRY(walk_from(s, ranking_position(s->ranking, o, marks[i], AFTER_ENTRY)));
        if (o->ties && (i + 1 == count || entry_compare_keys(o, marks[i], marks[i + 1])))
            TRY(walk_from(s, ranking_position(s->ranking, o, marks[i], AFTER_PEERS)));
    }
    return OK;
}

/* Retracts the entries of the old band that are outside the new one, and marks its edges. */
static status leave_band(rank_state *st, rank_partition *p, int64_t start, int64_t end) {
    int64_t old_start = ranking_position(&p->ranking, &st->order, p->first, BEFORE_ENTRY);
    int64_t old_end = ranking_position(&p->ranking, &st->order, p->last, AFTER_ENTRY);
    rank_mark(p, p->first);
    rank_mark(p, p->last);
    TRY(retract_range(st, &p->ranking, old_start, MIN(old_end, start)));
    return retract_range(st, &p->ranking, MAX(old_start, end), old_end);
}

static status settle_partition(rank_state *st, rank_partition *p, writer *w) {
    const rank_order *o = &st->order;
    TRY(reserve_draw(st, p));
    int64_t start = ranking_count_through(&p->ranking, o, o->params->after);
    int64_t end = ranking_count_through(&p->ranking, o, o->params->through);
    if (p->first)
        TRY(leave_band(st, p, start, end));
    TRY(sort_marks(st, p));
    sweep s = {st, w, &p->ranking, start, end};
    TRY(walk_from(&s, start));
    TRY(walk_from_marks(&s));
    p->first = p->last = NULL;
    if (start < end) {
        p->first = ranking_at(&p->ranking, start);
        p->last = ranking_at(&p->ranking, end - 1);
        /* True already, unless the state was loaded from damaged bytes. */
        p->first->emitted = p->last->emitted = true;
    }
    if (!o->params->append_only)
        p->cutoff = ranking_is_full(&p->ranking, o) ? p->last : NULL;
    p->touched = false;
    return OK;
}

status rank_settle(rank_state *st, writer *w) {
    for (; st->touched.count; ring_pop(&st->touched))
        TRY(settle_partition(st, rank_partition_at(st, (uint32_t)ring_word(&st->touched, 0)), w));
    for (; st->retractions.count; ring_pop(&st->retractions)) {
        const retraction *r = ring_at(&st->retractions, RETRACTION_WORDS, 0);
        TRY(rank_write(&st->order, w, r->entry->row, r->ranks, st->time, -1));
        if (r->entry->gone)
            rank_entry_free(st, r->entry);
    }
    return OK;
}
