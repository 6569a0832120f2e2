/* sweep.c: the operator whose parts are actors: one of them, or all that fusion has welded.
 *
 * A step sweeps over the parts in order until none can fire. Each fires a bounded number of times
 * at a visit, so its items are still in cache when the next reads them. An item that goes back
 * round a feedback loop takes the sweep back with it, so the loop spins until it has a batch for
 * what follows. Between welded parts, items are written straight onto the reader's tape. */
#include "functions/machine/objects.h"
#include "planner/streamit/running.h"

enum { BACKLOG = 2048, CONSOLE_BYTES = 32 << 10 };

const payload_kind si_console_payload = {"printed pieces"};

static si_state *state_of(const si_sweep *w, const si_actor *a) {
    return w->step->writes[a->slot];
}

/* ---- Passing items on ---- */

static status send_items(si_sweep *w, si_state *v, int output) {
    const si_edge *e = v->actor->outputs[output];
    si_tape *t = &v->outboxes[output];
    int64_t count = t->tail;
    t->tail = 0;
    return count ? step_emit(w->step, e->exit,
                             si_items_new(w->step->batch_mem, e->type, t->words, count))
                 : OK;
}

static void free_console(void *c) {
    buffer_free(&((console *)c)->pieces);
}

static status send_console(si_sweep *w) {
    if (!w->console.pieces.length)
        return OK;
    batch *b = batch_new(w->step->batch_mem, 0);
    console *kept = b ? arena_copy(&b->arena, &w->console, sizeof w->console) : NULL;
    if (kept)
        w->console = (console){.pieces.mem = kept->pieces.mem};
    if (!kept || arena_defer(&b->arena, free_console, kept) != OK) {
        batch_release(b);
        return ERR_MEMORY;
    }
    batch_set_payload(b, &si_console_payload, kept);
    return step_emit(w->step, w->parts->console_exit, b);
}

/* Takes in the items that lie beyond the tail. */
static status accept(si_sweep *w, const si_edge *e, int64_t count) {
    si_state *reader = state_of(w, e->to);
    si_tape *t = &reader->inputs[e->port];
    if (reader->is_spent || !count)
        return OK;
    if (e->type->ir->refers)
        TRY(values_adopt(&reader->machine, e->type->ir, si_tape_item(t, t->tail), (size_t)count));
    t->tail += count;
    w->is_pending[e->to->slot] = true;
    w->cursor = MIN(w->cursor, e->to->slot);
    return OK;
}

status si_make_room(si_sweep *w, si_state *v, int output, int64_t count, si_tape **out) {
    const si_edge *e = v->actor->outputs[output];
    *out = e->exit == WELDED ? &state_of(w, e->to)->inputs[e->port] : &v->outboxes[output];
    return si_tape_reserve(*out, count, v->machine.heap.mem);
}

status si_deliver(si_sweep *w, si_state *v, int output, int64_t count) {
    const si_edge *e = v->actor->outputs[output];
    if (e->exit == WELDED)
        return accept(w, e, count);
    v->outboxes[output].tail += count;
    return v->outboxes[output].tail * e->size >= BACKLOG ? send_items(w, v, output) : OK;
}

static status receive(si_sweep *w, const si_edge *e, const batch *b) {
    si_state *v = state_of(w, e->to);
    si_tape *t = &v->inputs[e->port];
    const failure *cause = batch_payload(b, &si_failure_payload);
    if (t->is_cut)
        return OK;
    TRY(si_tape_reserve(t, b->rows, v->machine.heap.mem));
    memcpy(si_tape_item(t, t->tail), si_items_of(b), b->rows * t->width * sizeof(word));
    TRY(accept(w, e, b->rows));
    t->is_cut = cause != NULL;
    return cause && !v->failure ? si_keep_failure(v, cause) : OK;
}

/* ---- Sweeping ---- */

/* Whether a later part has enough to do, and should go first. */
static bool is_held_back(const si_sweep *w, const si_actor *a) {
    for (int i = 0; i < a->output_count; i++) {
        const si_edge *e = a->outputs[i];
        if (e->exit == WELDED && e->to->slot > a->slot && w->is_pending[e->to->slot] &&
            si_tape_count(&state_of(w, e->to)->inputs[e->port]) * e->size >= BACKLOG)
            return true;
    }
    return false;
}

static status blame_for_memory(const si_state *v, failure *err) {
    const memory *root = v->machine.heap.mem->root;
    if (!root->over_limit || (err->explains_memory && err->message[0]))
        return ERR_MEMORY;
    fail_at(err, ERR_MEMORY, v->actor->at,
            "in %s: its items need more than the --memory limit of %.1f MiB", v->actor->name,
            (double)root->limit / (1 << 20));
    err->explains_memory = true;
    return ERR_MEMORY;
}

static status visit(si_sweep *w, si_state *v) {
    const si_actor *a = v->actor;
    int64_t possible = si_possible_firings(v);
    if (!possible || (a->is_copied && !w->is_ending && possible < si_window_firings(a)))
        return OK;
    bool waits = is_held_back(w, a);
    w->is_pending[a->slot] = waits || possible > 1 || si_is_dynamic(a) || si_is_first_firing(v);
    if (waits)
        return OK;
    status outcome = si_fire(w, v, possible);
    if (UNLIKELY(outcome != OK))
        return outcome == ERR_MEMORY ? blame_for_memory(v, w->step->err) : outcome;
    return w->console.pieces.length >= CONSOLE_BYTES ? send_console(w) : OK;
}

static status sweep(si_sweep *w) {
    int count = w->parts->part_count;
    for (w->cursor = 0;;) {
        bool *next = w->is_pending + w->cursor;
        if (w->cursor == count || !*next)
            next = memchr(next, true, (size_t)(count - w->cursor));
        if (!next && !w->cursor)
            return OK;
        w->cursor = next ? (int)(next - w->is_pending) + 1 : 0;
        if (next) {
            *next = false;
            TRY(visit(w, w->step->writes[next - w->is_pending]));
        }
    }
}

/* A tick's budgets are all given at once, so one word from Clock sets every such part going. */
static status take_step(si_sweep *w, const si_edge *entry, const batch *item) {
    si_state **parts = (si_state **)w->step->writes;
    int count = w->parts->part_count;
    TRY(entry ? receive(w, entry, item) : OK);
    for (int i = 0; !entry && i < count; i++)
        w->is_pending[i] = parts[i]->actor->wake_port >= 0;
    TRY(sweep(w));
    w->is_ending = true;
    for (int i = 0; i < count; i++)
        w->is_pending[i] = parts[i]->actor->is_copied;
    TRY(sweep(w));
    for (int i = 0; i < count; i++)
        for (int output = 0; output < parts[i]->actor->output_count; output++)
            TRY(send_items(w, parts[i], output));
    return send_console(w);
}

static status fire_parts(step *s, batch *item, int port) {
    const si_parts *parts = s->params;
    si_sweep w = {s, parts, arena_zalloc(s->scratch, (size_t)parts->part_count),
                  .console.pieces.mem = s->batch_mem};
    status outcome = w.is_pending ? take_step(&w, parts->entries[port], item) : ERR_MEMORY;
    buffer_free(&w.console.pieces);
    return outcome;
}

const operator_class si_parts_class = {.name = "Actors", .fire = fire_parts};
