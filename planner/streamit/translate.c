/* translate.c: from the graph to a Brooklet program: an operator and a variable for each actor, and
 * a queue for each edge. See running.h. */
#include "planner/streamit/running.h"

/* A filter is copied if it does about this many steps for each item that must be handed over. */
enum { WORTH_COPYING = 8, MOST_COPIED = 32 };

/* What a queue is to the operators that weld. */
typedef struct {
    si_edge *arrives, *leaves;
    bool is_console;
} queue_role;

typedef struct {
    si_graph graph;
    program *p;
    queue_role *roles; /* For each queue that was made here. */
    int role_count;
    index_list wakes;  /* The outputs of Clock. */
    index_list finals; /* The inputs of Output. */
} translator;

/* ---- What each actor needs ---- */

static bool is_self_driven(const si_actor *a) {
    if (a->kind == ACTOR_FILTER)
        return a->stream->is_dynamic || !a->rates.pop;
    for (int i = 0; a->loop_end && i < a->input_count; i++) {
        const si_edge *e = a->inputs[i];
        if (e->pops && (!e->from || e->from->number < a->number))
            return false;
    }
    return a->kind == ACTOR_READER || a->loop_end;
}

static bool is_worth_copying(const si_actor *a) {
    const si_stream *s = a->stream;
    if (a->kind != ACTOR_FILTER || a->is_paced || a->failure || s->keeps_state || s->prints ||
        s->prework || !s->loop_depth || !a->input_count || !a->output_count)
        return false;
    double seen = (double)a->rates.peek * (double)a->inputs[0]->size;
    double moved = (double)a->rates.pop * (double)a->inputs[0]->size +
                   (double)a->rates.push * (double)a->outputs[0]->size;
    return (s->loop_depth > 1 ? seen * seen : seen) >= WORTH_COPYING * moved;
}

/* A sink is an actor that feeds no later sink. A loop that feeds none has its last actor for one.
 */
static status find_sinks(si_graph *g) {
    bool *feeds_one = arena_zalloc(g->arena, (size_t)g->actor_count);
    si_actor **stack = ARENA_ARRAY(g->arena, si_actor *, g->actor_count);
    if (!feeds_one || !stack)
        return ERR_MEMORY;
    for (int n = g->actor_count - 1, count = 0; n >= 0; n--) {
        if (!feeds_one[n])
            (stack[count++] = g->actors[n])->is_sink = feeds_one[n] = true;
        while (count) {
            const si_actor *a = stack[--count];
            for (si_edge **e = a->inputs; e < a->inputs + a->input_count; e++)
                if ((*e)->from && (*e)->pushes && !feeds_one[(*e)->from->number])
                    feeds_one[(stack[count++] = (*e)->from)->number] = true;
        }
    }
    return OK;
}

static void classify(si_graph *g) {
    int copied = 0, last_in_loop = -1;
    g->talkers = g->output != NULL;
    for (int n = 0; n < g->actor_count; n++)
        g->talkers += si_talks(g->actors[n]);
    for (int n = 0; n < g->actor_count; n++) {
        si_actor *a = g->actors[n];
        a->is_paced = is_self_driven(a);
        last_in_loop = a->loop_end ? MAX(last_in_loop, a->loop_end->number) : last_in_loop;
        a->is_copied = g->settings->may_copy && g->talkers <= 1 && n > last_in_loop &&
                       copied < MOST_COPIED && is_worth_copying(a);
        copied += a->is_copied;
        g->pacing.is_eager |= a->is_paced;
    }
}

/* ---- Operators ---- */

static status add_queue(translator *t, queue_role role, index_list *list) {
    int queue;
    TRY(program_queue(t->p, NULL, (schema){0}, &queue));
    while (t->role_count <= queue)
        TRY(APPEND(t->p->arena, t->roles, t->role_count, role));
    return APPEND(t->p->arena, list->at, list->count, queue);
}

static status add_edge_queue(translator *t, si_edge *e) {
    index_list added = {0};
    TRY(add_queue(t, (queue_role){e, .leaves = e->from && e->from->is_copied ? NULL : e}, &added));
    e->queue = *added.at;
    e->exit = WELDED;
    return OK;
}

/* Actors of one name are told apart by their number. */
static status add_variable(translator *t, const si_actor *a, int *variable) {
    const char *name = arena_printf(t->p->arena, "%s_%d", a->name, a->number + 1);
    TRY(name ? program_variable(t->p, name, &si_state_class, variable) : ERR_MEMORY);
    t->p->variables[*variable].params = a;
    return OK;
}

static status list_queues(translator *t, si_edge **edges, int count, index_list *out) {
    for (int i = 0; i < count; i++)
        TRY(APPEND(t->p->arena, out->at, out->count, edges[i]->queue));
    return OK;
}

static status add_side_queues(translator *t, si_actor *a, operator_decl *op) {
    arena *lasting = t->p->arena;
    bool starts_by_itself = si_has_prework(a) && !a->first_rates.peek;
    a->wake_port = a->is_paced || starts_by_itself ? t->wakes.count : -1;
    if (a->wake_port >= 0) {
        TRY(add_queue(t, (queue_role){0}, &t->wakes));
        TRY(APPEND(lasting, op->inputs.at, op->inputs.count, t->wakes.at[a->wake_port]));
    }
    if (!si_talks(a))
        return OK;
    TRY(add_queue(t, (queue_role){.is_console = true}, &t->finals));
    return APPEND(lasting, op->outputs.at, op->outputs.count, t->finals.at[t->finals.count - 1]);
}

static status add_actor(translator *t, si_actor *a) {
    int variable;
    operator_decl op = {.reads = {1, &variable}, .writes = {1, &variable}};
    stage part = {&si_parts_class, a, a->is_copied ? "Window" : a->name, .welds = WELD_GRAPHS};
    TRY(add_variable(t, a, &variable));
    TRY(list_queues(t, a->inputs, a->input_count, &op.inputs));
    TRY(a->is_copied ? add_queue(t, (queue_role){.leaves = a->outputs[0]}, &op.outputs)
                     : list_queues(t, a->outputs, a->output_count, &op.outputs));
    TRY(add_side_queues(t, a, &op));
    TRY(program_add(t->p, &part, &op));
    if (!a->is_copied)
        return OK;
    return program_add(
        t->p, &(stage){&si_copy_class, a, a->name, .costly = true},
        &(operator_decl){.inputs = op.outputs, .outputs = {1, &a->outputs[0]->queue}});
}

static status add_actors(translator *t) {
    si_graph *g = &t->graph;
    for (int n = 0; n < g->actor_count; n++)
        for (int i = 0; i < g->actors[n]->output_count; i++)
            TRY(add_edge_queue(t, g->actors[n]->outputs[i]));
    for (int n = 0; n < g->actor_count; n++)
        TRY(add_actor(t, g->actors[n]));
    return OK;
}

static status add_clock(translator *t) {
    si_graph *g = &t->graph;
    index_list all = {g->actor_count, ARENA_ARRAY(g->arena, int, g->actor_count)};
    TRY(all.at ? program_input(t->p, "ticks", &g->pacing.queue) : ERR_MEMORY);
    for (int n = 0; n < all.count; n++)
        all.at[n] = n;
    return program_add(t->p, &(stage){&si_clock_class, .params = g},
                       &(operator_decl){.inputs = {1, &g->pacing.queue}, t->wakes, all, all});
}

static status add_output(translator *t, bool is_live, streamit_plan *out) {
    si_graph *g = &t->graph;
    result_shape *shape = ARENA_NEW(g->arena, result_shape);
    if (!(out->shape = shape))
        return ERR_MEMORY;
    *shape = outlets_shape(is_live);
    shape->zone = g->settings->options->zone;
    if (g->output) {
        int rows = g->output->queue;
        TRY(si_add_rows(g, t->p, &rows, shape));
        TRY(APPEND(g->arena, t->finals.at, t->finals.count, rows));
    }
    TRY(program_queue(t->p, NULL, shape->types, &out->queue));
    return program_add(t->p, &(stage){&si_output_class, g, .state_key = "$output"},
                       &(operator_decl){.inputs = t->finals, .outputs = {1, &out->queue}});
}

/* ---- After welding ---- */

static status compile_parts(translator *t, const operator_decl *op) {
    stage *whole = op->stages;
    si_parts *parts = ARENA_NEW(t->p->arena, si_parts);
    const si_edge **entries = ARENA_ARRAY(t->p->arena, const si_edge *, op->inputs.count);
    if (!parts || !entries)
        return ERR_MEMORY;
    *parts = (si_parts){entries, .part_count = whole->part_count};
    for (int i = 0; i < whole->part_count; i++) {
        si_actor *a = (si_actor *)whole->parts[i].params;
        a->slot = i;
        a->leader = ((const si_actor *)whole->parts->params)->number;
    }
    for (int i = 0; i < op->inputs.count; i++)
        entries[i] = t->roles[op->inputs.at[i]].arrives;
    for (int i = 0; i < op->outputs.count; i++) {
        const queue_role *role = &t->roles[op->outputs.at[i]];
        if (role->is_console)
            parts->console_exit = i;
        else
            role->leaves->exit = i;
    }
    whole->params = parts;
    return OK;
}

static status compile(void *context, program *p) {
    for (const operator_decl *op = p->operators; op < p->operators + p->operator_count; op++)
        if (op->stage_count && op->stages->class == &si_parts_class)
            TRY(compile_parts(context, op));
    return OK;
}

static status translate(translator *t, translation *sources, streamit_plan *out) {
    si_graph *g = &t->graph;
    t->p->by_hand = true;
    t->p->compile = compile;
    t->p->compile_context = t;
    TRY(add_queue(t, (queue_role){0}, &t->wakes));
    TRY(APPEND(g->arena, t->finals.at, t->finals.count, *t->wakes.at));
    TRY(g->input ? add_edge_queue(t, g->input) : OK);
    TRY(g->input ? si_add_input(g, sources, g->input->queue) : OK);
    TRY(add_actors(t));
    TRY(add_clock(t));
    return add_output(t, sources->source_count && source_describe(sources->sources->source)->live,
                      out);
}

status streamit_translate(const si_program *checked, const streamit_settings *settings,
                          translation *t, streamit_plan *out, failure *err) {
    arena *a = checked->module->arena;
    translator made = {{*checked, arena_copy(a, settings, sizeof *settings), a, .err = err},
                       .p = t->program};
    translator *kept = arena_copy(a, &made, sizeof made);
    if (!kept || !made.graph.settings)
        return ERR_MEMORY;
    si_graph *g = &kept->graph;
    TRY(si_elaborate(g));
    TRY(si_balance(g));
    TRY(si_plan_files(g));
    TRY(find_sinks(g));
    classify(g);
    g->pacing.is_busy = true;
    out->pacing = &g->pacing;
    return translate(kept, t, out);
}
