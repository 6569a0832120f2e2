/* balance.c: the balance equations, and the check for deadlock.
 *
 * Each edge with fixed rates demands that repetitions(from) * pushes = repetitions(to) * pops. One
 * walk over a component settles every ratio, and any further edge either agrees or does not. */
#include "planner/streamit/graph.h"

enum { SCALARS_IN_A_TICK = 1 << 16, MOST_TRIALS = 1 << 22, MOST_AT_ONCE = 1 << 24 };

#define PLENTY (INT64_C(1) << 60)

typedef struct {
    int64_t over, under;
} fraction;

typedef struct {
    si_graph *g;
    fraction *ratios;   /* Of each actor, to the first of its component. */
    si_actor **members; /* Of the component in hand. */
    int member_count;
} solver;

static int64_t gcd(int64_t a, int64_t b) {
    return b ? gcd(b, a % b) : a;
}

static bool is_inner(const si_edge *e) {
    return e->from && e->to;
}

static bool is_fixed(const si_edge *e) {
    return is_inner(e) && e->pushes != DYNAMIC_RATE && e->pops != DYNAMIC_RATE;
}

static status fail_unbalanced(const si_graph *g, const si_edge *e) {
    fail_at(
        g->err, ERR_QUERY, e->to->at,
        "the rates are unbalanced: no counts of firings leave the queue from %s to %s as it was",
        e->from->name, e->to->name);
    return with_hint(g->err, ERR_QUERY,
                     "There, a firing of %s pushes %lld, and one of %s pops %lld.", e->from->name,
                     (long long)e->pushes, e->to->name, (long long)e->pops);
}

static status fail_too_large(const si_graph *g, const si_actor *a) {
    return fail_at(g->err, ERR_QUERY, a->at,
                   "the rates balance only if %s or a neighbour fires more than 2^63 times a round",
                   a->name);
}

/* ---- Repetitions ---- */

static bool multiply(fraction x, int64_t over, int64_t under, fraction *out) {
    int64_t common = gcd(over, under);
    over /= common, under /= common;
    int64_t a = gcd(x.over, under), b = gcd(over, x.under);
    return !__builtin_mul_overflow(x.over / a, over / b, &out->over) &&
           !__builtin_mul_overflow(x.under / b, under / a, &out->under);
}

static status follow(solver *s, const si_actor *a, const si_edge *e, bool forward) {
    if (!is_fixed(e) || !e->pushes || !e->pops)
        return OK;
    si_actor *other = forward ? e->to : e->from;
    fraction ratio, *known = &s->ratios[other->number];
    if (!multiply(s->ratios[a->number], forward ? e->pushes : e->pops,
                  forward ? e->pops : e->pushes, &ratio))
        return known->under ? fail_unbalanced(s->g, e) : fail_too_large(s->g, other);
    if (known->under)
        return known->over == ratio.over && known->under == ratio.under ? OK
                                                                        : fail_unbalanced(s->g, e);
    *known = ratio;
    s->members[s->member_count++] = other;
    return OK;
}

static double traffic_of(const si_actor *a) {
    double most = 1;
    for (int i = 0; i < a->output_count; i++)
        most = MAX(most, (double)MAX(a->outputs[i]->pushes, 1) * (double)a->outputs[i]->size);
    return most * (double)a->repetitions;
}

static status scale_to_whole_numbers(solver *s) {
    int64_t scale = 1;
    double traffic = 1;
    for (int i = 0; i < s->member_count; i++) {
        int64_t under = s->ratios[s->members[i]->number].under;
        if (__builtin_mul_overflow(scale, under / gcd(scale, under), &scale))
            return fail_too_large(s->g, s->members[i]);
    }
    for (int i = 0; i < s->member_count; i++) {
        si_actor *a = s->members[i];
        fraction ratio = s->ratios[a->number];
        if (__builtin_mul_overflow(ratio.over, scale / ratio.under, &a->repetitions))
            return fail_too_large(s->g, a);
        a->component = s->members[0]->number;
        traffic = MAX(traffic, traffic_of(a));
    }
    for (int i = 0; i < s->member_count; i++)
        s->members[i]->most_rounds = SCALARS_IN_A_TICK / traffic;
    return OK;
}

static status solve_component(solver *s, si_actor *first) {
    s->ratios[first->number] = (fraction){1, 1};
    s->members[0] = first;
    s->member_count = 1;
    for (int next = 0; next < s->member_count; next++) {
        const si_actor *a = s->members[next];
        for (int i = 0; i < a->output_count; i++)
            TRY(follow(s, a, a->outputs[i], true));
        for (int i = 0; i < a->input_count; i++)
            TRY(follow(s, a, a->inputs[i], false));
    }
    return scale_to_whole_numbers(s);
}

/* An edge with one rate of 0 balances only if its other end never fires. That is allowed of a child
 * that a weight of 0 sets apart from the rest. */
static status check_idle_edge(const si_graph *g, const si_edge *e) {
    if (!is_fixed(e) || !e->pushes == !e->pops || (g->output && e->to == g->output->from))
        return OK;
    const si_actor *zero = e->pushes ? e->to : e->from, *idle = e->pushes ? e->from : e->to;
    bool is_fed = g->input && g->input->to->component == idle->component;
    return zero->kind == ACTOR_FILTER || zero->component == idle->component || is_fed
               ? fail_unbalanced(g, e)
               : OK;
}

/* ---- Deadlock ---- */

/* A feedback loop fires on counts alone, with no end to the items from outside. It never stops if
 * each actor can go through a whole round, after any prework. */
typedef struct {
    int first, last;
    int64_t **waiting; /* By actor, then by input. */
    int64_t *fired;
} trial;

static bool is_limited(const trial *t, const si_edge *e) {
    return is_fixed(e) && e->from->number >= t->first && e->from->number <= t->last &&
           e->to->number >= t->first && e->to->number <= t->last;
}

static int64_t possible_firings(const trial *t, const si_actor *a, bool is_first) {
    int64_t most = is_first ? 1 : MOST_AT_ONCE;
    for (int i = 0; i < a->input_count; i++) {
        const si_edge *e = a->inputs[i];
        int64_t spare = t->waiting[a->number][i] - si_items_needed(e, is_first);
        if (is_limited(t, e) && spare < 0)
            return 0;
        if (is_limited(t, e) && e->pops)
            most = MIN(most, spare / e->pops + 1);
    }
    return most;
}

static void add_items(int64_t *waiting, int64_t firings, int64_t rate) {
    double total = (double)*waiting + (double)firings * (double)rate;
    *waiting = total >= (double)PLENTY ? PLENTY : *waiting + firings * rate;
}

static bool try_firing(trial *t, const si_actor *a) {
    bool is_first = si_has_prework(a) && !t->fired[a->number];
    int64_t firings = possible_firings(t, a, is_first);
    for (int i = 0; i < a->input_count; i++)
        if (is_limited(t, a->inputs[i]))
            add_items(&t->waiting[a->number][i], -firings,
                      is_first ? MAX(a->first_rates.pop, 0) : a->inputs[i]->pops);
    for (int i = 0; i < a->output_count; i++) {
        const si_edge *e = a->outputs[i];
        int64_t rate = is_first ? a->first_rates.push : e->pushes;
        if (is_limited(t, e))
            add_items(&t->waiting[e->to->number][e->port], firings,
                      rate == DYNAMIC_RATE ? PLENTY : rate);
    }
    t->fired[a->number] += firings;
    return firings > 0;
}

/* Sets up the trial, and gives how many of the loop's own rounds make one of the program's. */
static int64_t begin_trial(trial *t, const si_graph *g) {
    int64_t common = 0;
    for (int n = t->first; n <= t->last; n++) {
        const si_actor *a = g->actors[n];
        t->fired[n] = 0;
        for (int i = 0; i < a->input_count; i++)
            t->waiting[n][i] = a->inputs[i]->enqueued_count;
        if (a->component == g->actors[t->first]->component)
            common = gcd(a->repetitions, common);
    }
    return MAX(common, 1);
}

static status fail_deadlock(const si_graph *g, const trial *t) {
    const si_actor *joiner = g->actors[t->first], *waits = joiner;
    for (int n = t->last; n > t->first; n--)
        if (g->actors[n]->kind == ACTOR_FILTER && g->actors[n]->component == joiner->component)
            waits = g->actors[n];
    fail_at(g->err, ERR_QUERY, joiner->at,
            "deadlock: the loop through %s%s%s has too few items to finish a round", joiner->name,
            waits == joiner ? "" : " and ", waits == joiner ? "" : waits->name);
    return with_hint(g->err, ERR_QUERY, "Enqueue more items.");
}

/* A loop that is still going after `*trials` is taken to be sound. */
static status check_loop(const si_graph *g, trial *t, int64_t *trials) {
    int64_t rounds = begin_trial(t, g);
    int component = g->actors[t->first]->component;
    for (bool is_done = false; !is_done && *trials > 0; *trials -= t->last - t->first + 1) {
        bool moved = false;
        is_done = true;
        for (int n = t->first; n <= t->last; n++) {
            const si_actor *a = g->actors[n];
            moved |= try_firing(t, a) && a->component == component;
            is_done &= a->component != component ||
                       t->fired[n] - si_has_prework(a) >= a->repetitions / rounds;
        }
        if (!moved && !is_done)
            return fail_deadlock(g, t);
    }
    return OK;
}

static status check_loops(const si_graph *g, arena *scratch) {
    trial t = {.waiting = ARENA_ARRAY(scratch, int64_t *, g->actor_count),
               ARENA_ARRAY(scratch, int64_t, g->actor_count)};
    int64_t trials = MOST_TRIALS;
    if (!t.waiting || !t.fired)
        return ERR_MEMORY;
    for (int n = 0; n < g->actor_count; n++)
        if (!(t.waiting[n] = ARENA_ARRAY(scratch, int64_t, g->actors[n]->input_count)))
            return ERR_MEMORY;
    for (t.first = g->actor_count - 1; t.first >= 0 && trials > 0; t.first--) {
        const si_actor *last = g->actors[t.first]->loop_end;
        t.last = last ? last->number : 0;
        TRY(last ? check_loop(g, &t, &trials) : OK);
    }
    return OK;
}

static status balance(si_graph *g, arena *scratch) {
    solver s = {g, arena_zalloc(scratch, (size_t)g->actor_count * sizeof(fraction)),
                .members = ARENA_ARRAY(scratch, si_actor *, g->actor_count)};
    if (!s.ratios || !s.members)
        return ERR_MEMORY;
    for (int n = 0; n < g->actor_count; n++)
        TRY(s.ratios[n].under ? OK : solve_component(&s, g->actors[n]));
    for (int n = 0; n < g->actor_count; n++)
        for (int i = 0; i < g->actors[n]->output_count; i++)
            TRY(check_idle_edge(g, g->actors[n]->outputs[i]));
    return check_loops(g, scratch);
}

status si_balance(si_graph *g) {
    arena scratch = {.mem = g->arena->mem};
    status outcome = balance(g, &scratch);
    arena_free(&scratch);
    return outcome;
}
