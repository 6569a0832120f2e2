/* spread.c: when and how an operator's keys are spread over its copies.
 *
 * The first copy keeps every key, on the calling thread, until it is what the other threads are
 * waiting for. If it then costs much more than exchanging and merging its rows would, its state is
 * saved, dealt out by key group, and loaded. If not, it only moves off the calling thread, and
 * comes back if it finds its new thread the busier one. */
#include "brooklet/running.h"

enum {
    WATCHED_NANOSECONDS = 4000000,
    /* In nanoseconds, roughly: reading and exchanging a row, on any thread; and merging one. */
    COST_OF_ROW_IN = 160,
    COST_OF_ROW_OUT = 30,
    LEAST_SHARE_OF_ROW = 12,
    MOST_ROWS_OUT = 4 /* For each row in. A copy's results wait in memory until its step is over. */
};

static stage_run *keyed_stage(const copies_run *c, int copy) {
    return &c->first[copy].stages[KEYED_STAGE];
}

static stage_run *exchange_of(const copies_run *c) {
    return &c->first[-1].stages[c->first[-1].decl->stage_count - 1];
}

static key_marks marks_for(const executor *x, const copies_run *c) {
    return (key_marks){.bytes.mem = x->mem,
                       .key_fields = keyed_stage(c, 0)->decl->partition[0].count};
}

static status save_with_marks(executor *x, stage_run *run, key_marks *marks) {
    archive a = archive_for_saving(&marks->bytes);
    a.marks = marks;
    running_persist(x, run, &a);
    return a.status;
}

static status load_share(executor *x, stage_run *run, key_marks *share) {
    archive a = archive_for_loading(share->bytes.data, share->bytes.length);
    a.version = run->decl->class->state.version;
    a.marks = share;
    running_persist(x, run, &a);
    return a.status;
}

static status deal_state(executor *x, const copies_run *c, const uint8_t *owner) {
    key_marks all = marks_for(x, c);
    status result = save_with_marks(x, keyed_stage(c, 0), &all);
    if (result == OK)
        result = running_empty(x, keyed_stage(c, 0));
    for (int copy = 0; copy < c->owners && result == OK; copy++) {
        key_marks share = marks_for(x, c);
        result = key_marks_share(&all, owner, copy, &share);
        if (result == OK)
            result = load_share(x, keyed_stage(c, copy), &share);
        key_marks_free(&share);
    }
    key_marks_free(&all);
    return result;
}

void spread_persist(executor *x, const copies_run *c, archive *a) {
    if (!c->owners) {
        running_persist(x, keyed_stage(c, 0), a);
        return;
    }
    key_marks shares[KEY_GROUPS];
    for (int copy = 0; copy < c->owners; copy++) {
        shares[copy] = marks_for(x, c);
        archive_check(a, save_with_marks(x, keyed_stage(c, copy), &shares[copy]));
    }
    if (a->status == OK)
        key_marks_unite(shares, c->owners, a);
    for (int copy = 0; copy < c->owners; copy++)
        key_marks_free(&shares[copy]);
}

/* Gives the key groups, busiest first, each to the copy that has least so far, going by the rows
 * of `item`. Says whether that leaves no copy with most of the work. */
static status assign_groups(executor *x, const copies_run *c, batch *item, uint8_t *owner,
                            bool *is_even) {
    arena scratch = {.mem = x->mem};
    uint8_t *groups = arena_alloc(&scratch, item->rows);
    int64_t rows[KEY_GROUPS] = {0}, loads[KEY_GROUPS] = {0};
    status result = groups
                        ? exchange_key_groups(exchange_of(c)->decl->params, item, &scratch, groups)
                        : ERR_MEMORY;
    for (uint32_t i = 0; result == OK && i < item->rows; i++)
        rows[groups[i]]++;
    arena_free(&scratch);
    *is_even = true;
    for (int left = KEY_GROUPS; left; left--) {
        int busiest = 0, idlest = 0;
        for (int group = 0; group < KEY_GROUPS; group++)
            busiest = rows[group] > rows[busiest] ? group : busiest;
        for (int copy = 0; copy < c->owners; copy++)
            idlest = loads[copy] < loads[idlest] ? copy : idlest;
        *is_even &= 3 * rows[busiest] < 2 * (int64_t)item->rows;
        owner[busiest] = (uint8_t)idlest;
        loads[idlest] += rows[busiest] + 1;
        rows[busiest] = -1;
    }
    return result;
}

/* Gives the activity since it last did, once that is long enough to judge by. */
static bool watch(const executor *x, copies_run *c, activity *lately) {
    activity then = c->watched;
    activity now = {clock_nanoseconds(CLOCK_MONOTONIC), keyed_stage(c, 0)->costs->nanoseconds,
                    x->spare_nanoseconds, x->pool.threads[0].waited_nanoseconds};
    if (now.clock - then.clock < WATCHED_NANOSECONDS)
        return false;
    c->watched = now;
    *lately = (activity){now.clock - then.clock, now.busy - then.busy, now.spare - then.spare,
                         now.idle - then.idle};
    return true;
}

/* Whether the calling thread has had no time to spare, and spent much of it on this operator. */
static bool holds_others_up(const executor *x, copies_run *c) {
    const stage_costs *costs = keyed_stage(c, 0)->costs;
    activity lately;
    if (!watch(x, c, &lately))
        return false;
    bool is_bottleneck = lately.spare < lately.clock / 8 && lately.busy > lately.clock / 5;
    c->times_behind = is_bottleneck ? c->times_behind + 1 : 0;
    return c->times_behind > 1 && costs->rows_out <= MOST_ROWS_OUT * costs->rows_in;
}

/* Whether a copy's share of all the work, and the merging, are each less than the operator's. Half
 * a thread is left for the calling thread's own work. */
static bool repays_exchange(const executor *x, const copies_run *c) {
    const stage_costs *costs = keyed_stage(c, 0)->costs;
    const stage_costs *last = c->first->stages[c->first->decl->stage_count - 1].costs;
    return costs->nanoseconds * (2 * c->count - 3) > 2 * costs->rows_in * COST_OF_ROW_IN &&
           costs->nanoseconds > last->rows_out * COST_OF_ROW_OUT &&
           costs->account.used < x->mem->root->limit / 8;
}

/* Each copy costs the calling thread a hand-over for every item. */
static int copies_worth_having(const copies_run *c) {
    const stage_costs *costs = keyed_stage(c, 0)->costs;
    int64_t shares = costs->nanoseconds / (MAX(costs->rows_in, 1) * LEAST_SHARE_OF_ROW);
    return (int)MIN(MAX(shares, 2), c->count);
}

/* Under a random schedule the load does not count: the seed says when, and which. */
status spread_if_worthwhile(executor *x, copies_run *c, batch *item) {
    exchange_state *exchange = exchange_of(c)->state;
    bool at_random = x->options.random;
    if (at_random ? c->times_behind++ < (int)(x->options.seed % 3)
                  : item->rows < WORTH_SENDING || !holds_others_up(x, c))
        return OK;
    /* After a pause, an operator of two inputs keeps rows of its own that are in no list by key. */
    bool may_spread = !x->options.may_pause || c->first[-1].decl->inputs.count == 1;
    bool is_even = false;
    if (may_spread && (at_random ? x->options.seed % 4 != 3 : repays_exchange(x, c))) {
        c->owners = at_random ? c->count - (int)(x->options.seed / 4 % (uint64_t)(c->count - 1))
                              : copies_worth_having(c);
        TRY(assign_groups(x, c, item, exchange->owner, &is_even));
    }
    exchange->spread_over = c->owners = is_even || at_random ? c->owners : 0;
    c->is_away = !c->owners;
    c->times_behind = 0;
    return c->owners ? deal_state(x, c, exchange->owner) : OK;
}

/* The calling thread has a share of the keys only if every thread has. */
int spread_thread(const executor *x, const copies_run *c, int index) {
    if (c->owners == c->count)
        return (index + 1) % c->count;
    return 1 + ((int)(c - x->fissions) * MAX(c->owners, 1) + index) % (c->count - 1);
}

static bool shares_its_thread(const executor *x, const copies_run *c) {
    for (const copies_run *other = x->fissions; other < x->fissions + x->fission_count; other++)
        if (other != c && other->is_away && spread_thread(x, other, 0) == spread_thread(x, c, 0))
            return true;
    return false;
}

/* Operators leave one by one, so with few threads the last may crowd an earlier one. That comes
 * back once the calling thread has been idle for longer than it takes, several times running. */
void spread_recall_if_crowded(executor *x, copies_run *c) {
    activity lately;
    if (x->options.random)
        c->times_behind += x->options.seed % 8 == 7;
    else if (shares_its_thread(x, c) && watch(x, c, &lately))
        c->times_behind = lately.idle > lately.busy ? c->times_behind + 1 : 0;
    c->is_back = c->times_behind > 2;
    c->is_away = !c->is_back;
}
