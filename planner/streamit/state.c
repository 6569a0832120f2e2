/* state.c: an actor's variable, and batches of items. */
#include <unistd.h>

#include "functions/machine/objects.h"
#include "planner/streamit/running.h"

/* ---- Tapes ---- */

/* What waits is moved to the front. A tape is then at most half full, so that is amortised O(1). */
status si_tape_grow(si_tape *t, int64_t more, memory *mem) {
    int64_t count = si_tape_count(t);
    size_t item_bytes = t->width * sizeof(word);
    if (more > (int64_t)(SIZE_MAX / 8 / item_bytes))
        return ERR_MEMORY;
    if (count)
        memmove(t->words, si_tape_item(t, t->head), (size_t)count * item_bytes);
    t->head = 0;
    t->tail = count;
    int64_t wanted = 2 * count + more + MIN(more, 256) + 16;
    if (t->words && wanted <= t->capacity)
        return OK;
    word *grown = mem_resize(mem, t->words, (size_t)wanted * item_bytes);
    if (!grown)
        return ERR_MEMORY;
    t->words = grown;
    t->capacity = wanted;
    return OK;
}

static void trace_tape(collector *c, const si_edge *e, const si_tape *t) {
    if (t->words)
        collector_trace(c, e->type->ir, si_tape_item(t, t->head), (size_t)si_tape_count(t));
}

static void trace_state(machine *m, collector *c) {
    const si_state *v = (const si_state *)m;
    const si_actor *a = v->actor;
    for (int i = 0; v->inputs && i < a->input_count; i++)
        trace_tape(c, a->inputs[i], &v->inputs[i]);
    for (int i = 0; v->outboxes && i < a->output_count; i++)
        trace_tape(c, a->outputs[i], &v->outboxes[i]);
    if (v->room_items)
        collector_trace(c, a->outputs[0]->type->ir, v->room, (size_t)v->room_items);
}

/* ---- The variable ---- */

status si_state_open(si_state *v, const si_actor *a, arena *lasting, memory *mem) {
    machine *m = &v->machine;
    machine_open(m, &a->graph->checked.module->unit, mem, NULL);
    m->prefix = a->prefix;
    m->context = &v->voice;
    m->trace = trace_state;
    v->actor = a;
    v->fd = -1;
    v->voice.lines_left = a->graph->settings->items < 0 ? INT64_MAX : a->graph->settings->items;
    if (a->kind != ACTOR_FILTER)
        return OK;
    m->fields = arena_copy(lasting, a->fields, (size_t)a->stream->fields->words * sizeof(word));
    m->fields_type = a->stream->fields;
    return m->fields ? OK : ERR_MEMORY;
}

void si_state_close(void *state) {
    si_state *v = state;
    if (!v->actor)
        return;
    for (int i = 0; v->inputs && i < v->actor->input_count; i++)
        mem_free(v->inputs[i].words);
    for (int i = 0; v->outboxes && i < v->actor->output_count; i++)
        mem_free(v->outboxes[i].words);
    if (v->fd >= 0)
        close(v->fd);
    mem_free(v->failure);
    machine_close(&v->machine);
}

status si_keep_failure(si_state *v, const failure *cause) {
    if (!v->failure && !(v->failure = mem_alloc(v->machine.heap.mem, sizeof *v->failure)))
        return ERR_MEMORY;
    *v->failure = *cause;
    return OK;
}

static status open_tapes(si_tape **tapes, si_edge **edges, int count, arena *lasting) {
    if (!(*tapes = arena_zalloc(lasting, (size_t)count * sizeof **tapes)))
        return ERR_MEMORY;
    for (int i = 0; i < count; i++)
        (*tapes)[i].width = si_item_words(edges[i]);
    return OK;
}

/* A splitter or a joiner whose weights are all 0. */
static bool never_fires(const si_actor *a) {
    for (int i = 0; i < a->input_count; i++)
        if (a->inputs[i]->pops)
            return false;
    return a->kind != ACTOR_FILTER && a->kind != ACTOR_READER;
}

static status open_state(step *s) {
    si_state *v = s->state;
    const si_actor *a = s->params;
    TRY(si_state_open(v, a, s->lasting, s->mem));
    TRY(open_tapes(&v->inputs, a->inputs, a->input_count, s->lasting));
    TRY(open_tapes(&v->outboxes, a->outputs, a->output_count, s->lasting));
    for (int i = 0; i < a->input_count; i++) {
        si_tape *t = &v->inputs[i];
        TRY(si_tape_reserve(t, a->inputs[i]->enqueued_count, s->mem));
        t->tail = a->inputs[i]->enqueued_count;
        move_words(t->words, a->inputs[i]->enqueued, (size_t)t->tail * t->width);
    }
    v->is_spent = a->failure || never_fires(a);
    return a->failure ? si_keep_failure(v, a->failure) : OK;
}

static void persist_tape(si_state *v, int port, archive *a) {
    si_tape *t = &v->inputs[port];
    size_t count = (size_t)si_tape_count(t);
    archive_count(a, &count);
    archive_bool(a, &t->is_cut);
    if (a->loading) {
        t->head = t->tail = 0;
        if (!archive_check(a, si_tape_reserve(t, (int64_t)count, v->machine.heap.mem)))
            return;
        t->tail = (int64_t)count;
        memset(t->words, 0, count * t->width * sizeof(word));
    }
    for (int64_t i = t->head; i < t->tail; i++)
        value_persist(&v->machine, v->actor->inputs[port]->type->ir, si_tape_item(t, i), a);
}

static void persist_words(archive *a, char *words, size_t room) {
    text_ref text = text_borrow(words, strlen(words));
    archive_text(a, &text);
    if (a->loading && archive_check(a, text.length < room ? OK : ERR_DATA))
        *(char *)mempcpy(words, text_data(&text), text.length) = '\0';
}

static void persist_failure(si_state *v, archive *a) {
    bool has_failure = v->failure != NULL;
    archive_bool(a, &has_failure);
    if (!has_failure || (a->loading && !archive_check(a, si_keep_failure(v, &(failure){0}))))
        return;
    failure *f = v->failure;
    assert(f);
    int64_t line = f->line, column = f->column;
    persist_words(a, f->message, sizeof f->message);
    persist_words(a, f->excerpt, sizeof f->excerpt);
    archive_i64(a, &line);
    archive_i64(a, &column);
    f->line = (int)line;
    f->column = (int)column;
}

/* A budget is not saved, since the next tick gives another. */
static void persist_state(step *unused, void *state, archive *a) {
    (void)unused;
    si_state *v = state;
    machine *m = &v->machine;
    failure ignored;
    m->err = &ignored;
    if (m->fields)
        value_persist(m, m->fields_type, m->fields, a);
    machine_persist(m, a);
    for (int i = 0; i < v->actor->input_count; i++)
        persist_tape(v, i, a);
    archive_bool(a, &v->is_spent);
    archive_i64(a, &v->offset);
    persist_failure(v, a);
    m->err = NULL;
}

const variable_class si_state_class = {sizeof(si_state), open_state, si_state_close,
                                       .persist = persist_state};

/* ---- Batches ---- */

const payload_kind si_failure_payload = {"a filter's failure"};

batch *si_items_new(memory *mem, const si_type *type, const word *items, int64_t count) {
    batch *b = count <= UINT32_MAX ? batch_new(mem, 1) : NULL;
    if (!b)
        return NULL;
    size_t size = (size_t)count * (size_t)type->ir->words * sizeof(word);
    b->rows = (uint32_t)count;
    b->columns->data = items ? arena_copy(&b->arena, items, size) : arena_zalloc(&b->arena, size);
    if (b->columns->data && values_keep(type->ir, si_items_of(b), b->rows, &b->arena) == OK)
        return b;
    batch_release(b);
    return NULL;
}

status si_attach_failure(batch *b, const failure *cause) {
    return batch_set_payload(b, &si_failure_payload, arena_copy(&b->arena, cause, sizeof *cause))
               ? OK
               : ERR_MEMORY;
}
