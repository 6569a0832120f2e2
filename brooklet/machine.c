/* machine.c: setting up a program's queues and variables, saving them, and freeing them. */
#include "brooklet/machine.h"

enum { DEFAULT_BATCH_ROWS = 1024, LARGEST_BATCH_ROWS = 1 << 20 };

static void *zeroed(executor *x, int count, size_t size) {
    return arena_zalloc(&x->arena, (size_t)count * size);
}

step machine_step(const executor *x, stage_run *run, arena *scratch, failure *err) {
    return (step){.params = run->decl->params,
                  .state = run->state,
                  .reads = run->reads,
                  .writes = run->writes,
                  .input = run->decl->input,
                  .output = run->decl->output,
                  .lasting = &run->lasting,
                  .mem = &run->account,
                  .batch_mem = x->mem,
                  .scratch = scratch,
                  .err = err,
                  .batch_rows = x->options.batch_rows,
                  .latest = TIME_START};
}

static status open_variable(const variable_class *class, step s) {
    arena scratch = {.mem = s.batch_mem};
    s.scratch = &scratch;
    status opened = class->open ? class->open(&s) : OK;
    arena_free(&scratch);
    return opened;
}

static status open_shared(executor *x) {
    const program *p = x->program;
    x->shared = zeroed(x, p->variable_count, sizeof(void *));
    if (!x->shared)
        return ERR_MEMORY;
    for (int v = 0; v < p->variable_count; v++) {
        x->shared[v] = arena_zalloc(&x->arena, p->variables[v].class->size);
        if (!x->shared[v])
            return ERR_MEMORY;
        TRY(open_variable(p->variables[v].class, (step){.state = x->shared[v],
                                                        .lasting = &x->arena,
                                                        .mem = x->mem,
                                                        .batch_mem = x->mem,
                                                        .err = x->err}));
    }
    return OK;
}

static void **find_shared(executor *x, index_list variables) {
    void **found = zeroed(x, variables.count, sizeof *found);
    for (int i = 0; found && i < variables.count; i++)
        found[i] = x->shared[variables.at[i]];
    return found;
}

static status open_stage(executor *x, stage_run *run, const stage *decl) {
    run->decl = decl;
    memory_init_child(&run->account, x->mem);
    run->lasting.mem = &run->account;
    run->reads = find_shared(x, decl->reads);
    run->writes = find_shared(x, decl->writes);
    if (!run->reads || !run->writes)
        return ERR_MEMORY;
    if (wrapper_has_state(decl)) {
        run->wrapper = ARENA_NEW(&x->arena, wrapper_state);
        if (!run->wrapper)
            return ERR_MEMORY;
        wrapper_open(run->wrapper);
    }
    if (!decl->class->state.size)
        return OK;
    run->state = arena_zalloc(&x->arena, decl->class->state.size);
    if (!run->state)
        return ERR_MEMORY;
    return open_variable(&decl->class->state, machine_step(x, run, NULL, x->err));
}

static status open_fission(executor *x, operator_run *split) {
    int copies = split->decl->outputs.count;
    fission *f = split->fission = &x->fissions[x->fission_count++];
    f->copy = split + 1;
    f->output = split->decl[copies + 1].outputs.at[0];
    /* Enough that the workers stay busy while the owner's thread does what only it can. */
    f->capacity = 2 * copies + 4;
    f->errands = zeroed(x, f->capacity, sizeof(errand));
    return f->errands ? OK : ERR_MEMORY;
}

static status open_operator(executor *x, operator_run *op, const operator_decl *decl) {
    op->decl = decl;
    for (int i = 0; i < decl->inputs.count; i++)
        x->queues[decl->inputs.at[i]] = (queue_run){.reader = op, .port = i};
    if (decl->role == ROLE_SPLIT)
        return open_fission(x, op);
    if (decl->role == ROLE_JOIN || (decl->role == ROLE_COPY && decl[-1].role == ROLE_COPY))
        return OK;
    op->stages = zeroed(x, decl->stage_count, sizeof(stage_run));
    if (!op->stages)
        return ERR_MEMORY;
    for (int i = 0; i < decl->stage_count; i++)
        TRY(open_stage(x, &op->stages[i], &decl->stages[i]));
    return OK;
}

static status start_queue(executor *x, int queue) {
    batch *end = batch_new(x->mem, 0);
    if (!end)
        return ERR_MEMORY;
    end->progress = progress_ended(TIME_START);
    return executor_push(x, queue, end);
}

static status open_parts(executor *x) {
    const program *p = x->program;
    x->operators = zeroed(x, p->operator_count, sizeof(operator_run));
    x->fissions = zeroed(x, p->operator_count, sizeof(fission));
    x->queues = zeroed(x, p->queue_count, sizeof(queue_run));
    x->ready = zeroed(x, p->queue_count, sizeof(int));
    if (!x->operators || !x->fissions || !x->queues || !x->ready)
        return ERR_MEMORY;
    TRY(open_shared(x));
    for (int o = 0; o < p->operator_count; o++)
        TRY(open_operator(x, &x->operators[o], &p->operators[o]));
    for (int q = 0; q < p->queue_count; q++)
        if (p->queues[q].is_start && !x->options.resumed)
            TRY(start_queue(x, q));
    return pool_open(&x->pool, MAX(x->options.threads - 1, 0), x->mem);
}

status executor_open(const program *p, const executor_options *options, memory *mem, failure *err,
                     executor **out) {
    executor *x = *out = mem_zalloc(mem, sizeof *x);
    if (!x)
        return ERR_MEMORY;
    *x = (executor){.program = p, .options = *options, .mem = mem, .err = err, .arena.mem = mem};
    x->options.batch_rows =
        options->batch_rows ? MIN(options->batch_rows, LARGEST_BATCH_ROWS) : DEFAULT_BATCH_ROWS;
    x->random = options->seed;
    status opened = machine_explain(x, open_parts(x));
    if (opened != OK) {
        executor_close(x);
        *out = NULL;
    }
    return opened;
}

static void release_items(ring *items) {
    for (size_t i = 0; i < items->count; i++)
        batch_release(*(batch **)ring_at(items, 1, i));
    ring_free(items);
}

/* Batches go before variables, which they may borrow from. */
static void close_queues(executor *x) {
    for (int q = 0; x->queues && q < x->program->queue_count; q++)
        release_items(&x->queues[q].items);
    for (int f = 0; f < x->fission_count; f++) {
        for (int e = 0; x->fissions[f].errands && e < x->fissions[f].capacity; e++) {
            batch_release(x->fissions[f].errands[e].item);
            release_items(&x->fissions[f].errands[e].results);
        }
    }
}

static void close_stage(stage_run *run) {
    if (run->wrapper)
        wrapper_release(run->wrapper);
    if (run->state && run->decl->class->state.release)
        run->decl->class->state.release(run->state);
    arena_free(&run->lasting);
}

void executor_close(executor *x) {
    if (!x)
        return;
    const program *p = x->program;
    pool_close(&x->pool);
    close_queues(x);
    for (int o = p->operator_count - 1; x->operators && o >= 0; o--)
        for (int i = p->operators[o].stage_count - 1; x->operators[o].stages && i >= 0; i--)
            close_stage(&x->operators[o].stages[i]);
    for (int v = 0; x->shared && v < p->variable_count; v++)
        if (x->shared[v] && p->variables[v].class->release)
            p->variables[v].class->release(x->shared[v]);
    arena_free(&x->arena);
    mem_free(x);
}

/* ---- Saving and loading ---- */

static void persist_stage(variable_ref *v, archive *a) {
    stage_run *run = v->run;
    const stage *decl = run->decl;
    if (run->wrapper) {
        /* Only an operator's first stage can have a second input. */
        schema types[2] = {decl->input};
        if (decl->input_count > 1)
            types[1] = v->x->program->queues[v->op->inputs.at[1]].types;
        wrapper_persist(run->wrapper, decl, types, v->x->mem, a);
    }
    if (!run->state || !decl->class->state.persist)
        return;
    arena scratch = {.mem = v->x->mem};
    step s = machine_step(v->x, run, &scratch, v->x->err);
    decl->class->state.persist(&s, run->state, a);
    arena_free(&scratch);
}

void variable_persist(variable_ref *v, archive *a) {
    if (v->run)
        persist_stage(v, a);
    else if (v->x->program->variables[v->shared].class->persist)
        v->x->program->variables[v->shared].class->persist(NULL, v->x->shared[v->shared], a);
}

void variable_load_format1(variable_ref *v, archive *a) {
    if (!v->run || !v->run->decl->from_format1) {
        variable_persist(v, a);
        return;
    }
    arena scratch = {.mem = v->x->mem};
    buffer bytes = {.mem = v->x->mem};
    step s = machine_step(v->x, v->run, &scratch, v->x->err);
    archive converted = archive_for_saving(&bytes);
    archive_check(a, v->run->decl->from_format1(v->run->decl->format1_context, &s, a, &converted));
    if (archive_check(a, converted.status) && archive_check(a, buffer_status(&bytes))) {
        converted = archive_for_loading(bytes.data, bytes.length);
        converted.version = v->version;
        variable_persist(v, &converted);
        archive_check(a, converted.status == OK && converted.next != converted.end
                             ? ERR_DATA
                             : converted.status);
        a->next = a->end;
    }
    buffer_free(&bytes);
    arena_free(&scratch);
}

status executor_visit_variables(executor *x, status (*visit)(void *context, variable_ref *v),
                                void *context) {
    const program *p = x->program;
    for (int v = 0; v < p->variable_count; v++) {
        const variable_decl *decl = &p->variables[v];
        TRY(visit(context, &(variable_ref){decl->key, decl->key, "Variable", decl->class->version,
                                           x, .shared = v}));
    }
    for (operator_run *op = x->operators; op < x->operators + p->operator_count; op++) {
        for (int i = 0; op->stages && i < op->decl->stage_count; i++) {
            const stage *s = op->stages[i].decl;
            if (stage_has_state(s) && s->state_key)
                TRY(visit(context, &(variable_ref){s->state_key, s->format1_key, s->class->name,
                                                   s->class->state.version, x, op->decl,
                                                   &op->stages[i], 0}));
        }
    }
    return OK;
}
