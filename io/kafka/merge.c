/* merge.c: the partition that is furthest behind is read, or waited for, so rows wait in the
 * Sequences for about a chunk of each. Where time does not matter, partitions are read one after
 * another, or in turns if they are followed.
 *
 * A followed partition that has caught up may be about to get a message as early as those that the
 * others have just got. So it counts as having reached `settled`: the latest time that any had
 * reached a moment ago. What was there at the start does not wait for it. */
#include "io/kafka/merge.h"

enum { SETTLING_MICROS = 250000, WAITING_MICROS = 500000 };

static const merge_point untold = {TIME_START, -1};

void partitions_init(topic *t) {
    t->told = untold;
    t->settled = t->sampled = TIME_START;
}

static merge_point point_of(const partition *p) {
    return (merge_point){p->reached, p->number + 1};
}

static merge_point least_other(const topic *t, const partition *own, bool idle_ones_hold) {
    merge_point least = MERGE_END;
    for (int i = 0; i < t->count; i++) {
        const partition *p = t->partitions[i];
        merge_point at = !partition_is_idle(p) ? point_of(p)
                         : idle_ones_hold ? (merge_point){MAX(p->reached, t->settled), INT64_MAX}
                                          : MERGE_END;
        if (p != own && merge_is_before(at, least))
            least = at;
    }
    return least;
}

static bool is_settling(const topic *t) {
    return t->sampled > t->settled;
}

static void settle(topic *t) {
    int64_t now = source_clock();
    if (is_settling(t) && now < t->sample_due)
        return;
    t->settled = t->sampled;
    for (int i = 0; i < t->count; i++)
        t->sampled = MAX(t->sampled, t->partitions[i]->reached);
    t->sample_due = now + SETTLING_MICROS;
}

int64_t partitions_interval(const topic *t) {
    if (is_settling(t))
        return MAX(t->sample_due - source_clock(), 1);
    return t->waiting_since ? WAITING_MICROS : 0;
}

/* ---- Chunks ---- */

static status tag_chunk(partition *p, batch *item, bool rests, merge_point others) {
    chunk *c = batch_payload(item, &chunk_payload);
    lane_tag tag = {.name = arena_printf(&item->arena, "partition %d", p->number),
                    .lane = p->number,
                    .rests = rests,
                    .own = point_of(p),
                    .others = others,
                    .reached = &p->reached};
    c->lane = tag.name ? arena_copy(&item->arena, &tag, sizeof tag) : NULL;
    return c->lane ? OK : ERR_MEMORY;
}

static status give_run(topic *t, partition *p, batch **item) {
    source *s = t->source;
    message_run *run = partition_run(p, 0);
    chunk *c;
    TRY(source_new_chunk(s, run->text.length, item, &c));
    ring_pop(&p->held);
    TRY(arena_defer(&(*item)->arena, messages_free, run));
    p->last = messages_last(run)->offset;
    p->mark = messages_mark(run);
    p->next = p->held.count ? p->last + 1 : p->fetched;
    TRY(messages_seal(run, &s->schema));
    c->rows = run;
    c->lines_before = run->items->offset;
    s->report.to->bytes += (int64_t)c->length;
    t->told = untold;
    t->turn = p->number + 1;
    bool is_new = topic_is_followed(t) && p->last >= p->end;
    return tag_chunk(p, *item, partition_is_idle(p) && !is_new, least_other(t, p, is_new));
}

/* A chunk with no rows, if the Sequences need not hold back all that they were last told to. */
static status give_release(topic *t, batch **item) {
    source *s = t->source;
    merge_point least = least_other(t, NULL, is_settling(t));
    if (least.time == t->told.time && least.rank == t->told.rank)
        return OK;
    t->told = least;
    if (s->position && s->silence.pause_due) /* The rows that it frees open an instant. */
        s->silence.pause_due = source_clock() + PAUSE_MICROS;
    TRY(source_new_chunk(s, 0, item, &(chunk *){NULL}));
    return tag_chunk(t->partitions[0], *item, true, least);
}

/* ---- Turns ---- */

/* NULL if all are idle. */
static partition *furthest_behind(const topic *t) {
    partition *best = NULL;
    for (int i = 0; i < t->count; i++)
        if (!partition_is_idle(t->partitions[i]) &&
            (!best || t->partitions[i]->reached < best->reached))
            best = t->partitions[i];
    return best;
}

static partition *next_in_turn(const topic *t) {
    for (int i = 0; i < t->count; i++)
        if (t->partitions[(t->turn + i) % t->count]->held.count)
            return t->partitions[(t->turn + i) % t->count];
    return furthest_behind(t);
}

/* Gives the partition to be read or waited for. While one is in doubt, no other may be read. */
static status choose(topic *t, partition **out, failure *err) {
    bool takes_turns = topic_is_followed(t) && !source_is_timed(t->source, TIMING_COLUMN);
    *out = NULL;
    for (int i = 0; i < t->count; i++) {
        partition *p = t->partitions[i];
        if (p->doubt || (!p->held.count && (p->is_caught_up || takes_turns)))
            TRY(partition_fetch(t, p, err));
        *out = p->doubt ? p : *out;
    }
    for (partition *tried = *out; !tried || partition_is_idle(tried); tried = *out) {
        if (!(*out = takes_turns ? next_in_turn(t) : furthest_behind(t)))
            break;
        if ((*out)->held.count <= 1)
            TRY(partition_fetch(t, *out, err));
    }
    return OK;
}

status partitions_cut(topic *t, batch **item, failure *err) {
    partition *p;
    TRY(topic_check(t, err));
    TRY(choose(t, &p, err));
    if (topic_is_followed(t))
        settle(t);
    TRY(topic_note_waiting(t, p && !p->held.count, err));
    return p && p->held.count ? give_run(t, p, item) : give_release(t, item);
}
