/* running.c: setting up a program's queues and variables, saving them, and freeing them. */
#include "brooklet/running.h"

#ifndef CQL_DEBUG
#define CQL_DEBUG false
#endif

enum { DEFAULT_BATCH_ROWS = 2048, LARGEST_BATCH_ROWS = 1 << 20 };

static void *zeroed(executor *x, int count, size_t size) {
    return arena_zalloc(&x->arena, (size_t)count * size);
}

step running_step(const executor *x, stage_run *run, arena *scratch, failure *err) {
    return (step){.params = run->decl->params,
                  .state = run->state,
                  .reads = run->reads,
                  .writes = run->writes,
                  .input = run->decl->input,
                  .output = run->decl->output,
                  .lasting = &run->lasting,
                  .mem = &run->costs->account,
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
    x->shared_accounts = zeroed(x, p->variable_count, sizeof(memory));
    if (!x->shared || !x->shared_accounts)
        return ERR_MEMORY;
    for (int v = 0; v < p->variable_count; v++) {
        memory_init_child(&x->shared_accounts[v], x->mem);
        x->shared[v] = arena_zalloc(&x->arena, p->variables[v].class->size);
        if (!x->shared[v])
            return ERR_MEMORY;
        TRY(open_variable(p->variables[v].class, (step){.params = p->variables[v].params,
                                                        .state = x->shared[v],
                                                        .lasting = &x->arena,
                                                        .mem = &x->shared_accounts[v],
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

/* `costs` is NULL unless it shares those of another copy. */
static status open_stage(executor *x, stage_run *run, const stage *decl, stage_costs *costs) {
    run->costs = costs ? costs : ARENA_NEW(&x->arena, stage_costs);
    if (!run->costs)
        return ERR_MEMORY;
    if (!costs)
        memory_init_child(&run->costs->account, x->mem);
    run->decl = decl;
    run->lasting.mem = &run->costs->account;
    run->frontiers[0] = run->frontiers[1] = INT64_MIN;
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
    return open_variable(&decl->class->state, running_step(x, run, NULL, x->err));
}

static status open_operator(executor *x, operator_run *op, const operator_decl *decl) {
    op->decl = decl;
    for (int i = 0; i < decl->inputs.count; i++)
        x->queues[decl->inputs.at[i]] = (queue_run){.reader = op, .port = i};
    if (decl->role == ROLE_COPY && decl[-1].role != ROLE_COPY)
        x->fissions[x->fission_count++] =
            (copies_run){op, decl[-1].outputs.count, .by_key = decl[-1].role == ROLE_EXCHANGE};
    op->copies = decl->role == ROLE_COPY ? &x->fissions[x->fission_count - 1] : NULL;
    op->stages = zeroed(x, decl->stage_count, sizeof(stage_run));
    if (!op->stages)
        return ERR_MEMORY;
    for (int i = 0; i < decl->stage_count; i++)
        TRY(open_stage(x, &op->stages[i], &decl->stages[i],
                       op->copies ? op->copies->first->stages[i].costs : NULL));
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
    x->fissions = zeroed(x, p->operator_count, sizeof(copies_run));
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
    mem->root->pages.may_use_thread = options->threads > 1;
    x->options.verify |= CQL_DEBUG || options->random;
    x->cpu_before = options->timing ? clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) : 0;
    status opened = running_explain(x, open_parts(x));
    if (opened != OK) {
        executor_close(x);
        *out = NULL;
    }
    return opened;
}

/* Batches go before variables, which they may borrow from. */
static void close_queues(executor *x) {
    for (int q = 0; x->queues && q < x->program->queue_count; q++)
        batch_queue_free(&x->queues[q].items);
    for (int f = 0; f < x->fission_count; f++)
        batch_queue_free(&x->fissions[f].in_flight);
}

static void release_variable(stage_run *run) {
    if (run->state && run->decl->class->state.release)
        run->decl->class->state.release(run->state);
    arena_free(&run->lasting);
}

static void close_stage(stage_run *run) {
    if (run->wrapper)
        wrapper_release(run->wrapper);
    release_variable(run);
}

status running_empty(const executor *x, stage_run *run) {
    release_variable(run);
    memset(run->state, 0, run->decl->class->state.size);
    return open_variable(&run->decl->class->state, running_step(x, run, NULL, x->err));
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

void running_persist(const executor *x, stage_run *run, archive *a) {
    if (!run->state || !run->decl->class->state.persist)
        return;
    arena scratch = {.mem = x->mem};
    step s = running_step(x, run, &scratch, x->err);
    run->decl->class->state.persist(&s, run->state, a);
    arena_free(&scratch);
}
