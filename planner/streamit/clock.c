/* clock.c: at each tick, gives budgets to the actors that could otherwise fire for ever, and tells
 * when the program has ended.
 *
 * The program is drained, so an actor that is not firing lacks items or a budget. Demand starts at
 * the sinks, and goes up each edge that lacks items. Only what it reaches gets a budget: some
 * steady-state rounds. So no queue grows by more than a tick's worth beyond its reader's needs, and
 * an endless source stops when whatever it is joined with has ended. */
#include "core/clock.h"
#include "planner/streamit/running.h"

/* Ticks start at one round, and grow while they are quick. Each adds only a small share to the
 * rounds so far, because a firing beyond the items asked for may take far longer than those did.
 * With several talkers the share is smaller, so that their first lines mix as in a steady state. */
enum { MOST_ROUNDS = 1 << 16, QUICK_NANOSECONDS = 20000000, SHARE = 64, TALKERS_SHARE = 4096 };

typedef struct {
    int64_t rounds; /* 0 before the first tick. */
    int64_t last_tick, rounds_so_far;
} clock_state;

typedef struct {
    const si_graph *g;
    si_state **states;
    bool *is_marked;
    int *stack; /* Those that are marked, and whose neighbours have yet to be. */
    int count;
} survey;

static void mark(survey *s, const si_actor *a) {
    if (a && !s->is_marked[a->number]) {
        s->is_marked[a->number] = true;
        s->stack[s->count++] = a->number;
    }
}

/* ---- What has ended ---- */

static bool will_get_no_more(const survey *s, const si_state *v, int port) {
    const si_edge *e = v->actor->inputs[port];
    if (!e->from)
        return s->g->pacing.input_has_ended;
    const si_state *writer = s->states[e->from->number];
    return writer->is_spent || v->inputs[port].is_cut ||
           (!e->pushes && !si_is_first_firing(writer));
}

static bool is_starved(const survey *s, const si_state *v) {
    for (int i = 0; i < v->actor->input_count; i++)
        if (si_spare_items(v, i) < 0 && will_get_no_more(s, v, i))
            return true;
    return false;
}

static void find_spent(const survey *s) {
    for (bool went_back = true; went_back;) {
        went_back = false;
        for (int n = 0; n < s->g->actor_count; n++) {
            si_state *v = s->states[n];
            if (v->is_spent || !is_starved(s, v))
                continue;
            v->is_spent = true;
            for (int i = 0; i < v->actor->output_count; i++)
                went_back |= v->actor->outputs[i]->to && v->actor->outputs[i]->to->number <= n;
        }
    }
}

/* A dynamic filter that prints has an effect of its own, for as long as items wait for it. */
static bool is_live_sink(const si_state *v) {
    const si_actor *a = v->actor;
    bool has_more_to_say = si_is_dynamic(a) && si_talks(a) && a->input_count &&
                           si_tape_count(v->inputs) && si_spare_items(v, 0) >= 0;
    return !v->is_spent && (a->is_sink || has_more_to_say);
}

/* Gives the first failure, and whether a sink may yet get items that were computed before one. */
static const failure *find_failure(survey *s, bool *may_wait) {
    const failure *first = NULL;
    for (int n = s->g->actor_count - 1; n >= 0; n--) {
        if (s->states[n]->failure) {
            first = first ? first : s->states[n]->failure;
            mark(s, s->g->actors[n]);
        }
    }
    while (s->count) {
        const si_state *v = s->states[s->stack[--s->count]];
        *may_wait |= is_live_sink(v);
        for (int i = 0; i < v->actor->output_count; i++)
            mark(s, v->actor->outputs[i]->to);
    }
    return first;
}

/* ---- Demand ---- */

/* A dynamic filter shows what it lacks only by firing. If demand waited for that, it would take a
 * tick to pass each one. */
static bool wants_items(const survey *s, const si_state *v, int port) {
    return si_spare_items(v, port) < 0 ||
           (si_is_dynamic(v->actor) && !v->is_spent && !si_tape_count(v->inputs) &&
            !will_get_no_more(s, v, port));
}

/* Gives whether it reaches the program's input. */
static bool mark_demand(survey *s) {
    bool wants_input = false;
    for (int n = 0; n < s->g->actor_count; n++) {
        s->is_marked[n] = false;
        if (is_live_sink(s->states[n]))
            mark(s, s->g->actors[n]);
    }
    while (s->count) {
        const si_state *v = s->states[s->stack[--s->count]];
        for (int i = 0; i < v->actor->input_count; i++) {
            if (wants_items(s, v, i)) {
                mark(s, v->actor->inputs[i]->from);
                wants_input |= !v->actor->inputs[i]->from;
            }
        }
    }
    return wants_input;
}

static int64_t next_rounds(const si_graph *g, clock_state *c) {
    int64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
    bool was_quick = now - c->last_tick < QUICK_NANOSECONDS;
    int64_t share = c->rounds_so_far / (g->talkers > 1 ? TALKERS_SHARE : SHARE);
    c->last_tick = now;
    c->rounds = MAX(MIN(c->rounds << was_quick, MIN(share, MOST_ROUNDS)), 1);
    c->rounds_so_far += c->rounds;
    return c->rounds;
}

static status give_budgets(const survey *s, step *now, bool *is_busy) {
    double rounds = (double)next_rounds(s->g, now->state);
    bool *is_woken = arena_zalloc(now->scratch, (size_t)s->g->actor_count);
    if (!is_woken)
        return ERR_MEMORY;
    for (int n = 0; n < s->g->actor_count; n++) {
        const si_actor *a = s->g->actors[n];
        double firings = (double)a->repetitions * MIN(rounds, a->most_rounds);
        s->states[n]->budget = s->is_marked[n] ? (int64_t)MAX(firings, 1) : 0;
        if (a->wake_port >= 0 && !is_woken[a->leader] && si_possible_firings(s->states[n])) {
            *is_busy = is_woken[a->leader] = true;
            TRY(step_emit(now, a->wake_port, batch_new(now->batch_mem, 0)));
        }
    }
    return OK;
}

static status announce_end(step *s, const failure *cause) {
    batch *end = batch_new(s->batch_mem, 0);
    if (!end)
        return ERR_MEMORY;
    end->progress = progress_ended(TIME_START);
    return step_emit_filled(s, end, cause ? si_attach_failure(end, cause) : OK);
}

static status tick(step *now, batch *item, int port) {
    (void)port;
    si_graph *g = (si_graph *)now->params;
    pacing *p = &g->pacing;
    survey s = {g, (si_state **)now->writes, arena_zalloc(now->scratch, (size_t)g->actor_count),
                .stack = ARENA_ARRAY(now->scratch, int, g->actor_count)};
    if (!s.is_marked || !s.stack)
        return ERR_MEMORY;
    if (!((clock_state *)now->state)->rounds)
        TRY(step_emit(now, 0, batch_retain(item)));
    find_spent(&s);
    bool may_wait = false;
    const failure *cause = find_failure(&s, &may_wait);
    p->is_busy = p->wants_input = false;
    if (!p->must_end && (!cause || may_wait)) {
        p->wants_input = mark_demand(&s);
        TRY(give_budgets(&s, now, &p->is_busy));
    }
    return p->is_busy || p->wants_input ? OK : announce_end(now, cause);
}

const operator_class si_clock_class = {
    .name = "Clock", .state.size = sizeof(clock_state), .fire = tick};
