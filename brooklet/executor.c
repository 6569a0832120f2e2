/* executor.c: firing queues.
 *
 * The queue that got items last fires first, so an item is followed to the end while it is in
 * cache, and queues stay short. */
#include "brooklet/fission/bundle.h"
#include "brooklet/running.h"
#include "brooklet/verify.h"
#include "core/patience.h"

enum { FULL_QUEUE = 2 }; /* Emitting into a longer queue runs its reader. */

/* One step of a copy, which any thread may take. */
typedef struct {
    bundle bundle; /* First, as this is a bundle's payload. */
    job job;
    executor *x;
    const operator_run *copy;
    batch *item;
} task;

/* A call, and where its output goes. */
typedef struct {
    call call; /* First, so that the call leads to the rest. */
    executor *x;
    const operator_run *op;
    int index;
    task *task;         /* NULL for a step that the calling thread takes at once. */
    int64_t downstream; /* Nanoseconds spent on what it emitted. */
} frame;

static status fire_stage(executor *x, const operator_run *op, int index, task *t, batch *item,
                         int port);
static status fire_queue(executor *x, int queue);

/* Where an operator's keys are kept depends on what it costs, until they are spread. */
static bool is_timed(const frame *f) {
    return f->x->options.timing || (f->task ? f->task->bundle.copies == 1 : !!f->op->copies);
}

static int64_t read_clock(const frame *f) {
    return is_timed(f) ? clock_nanoseconds(CLOCK_MONOTONIC) : 0;
}

status executor_push(executor *x, int queue, batch *item) {
    queue_run *q = &x->queues[queue];
    if (!q->reader) {
        batch_release(item);
        return OK;
    }
    if (!q->listed)
        x->ready[x->ready_count++] = queue;
    q->listed = true;
    return batch_queue_push(&q->items, item, x->mem);
}

/* A plan has no cycles, so the reader is not in the middle of a step. */
static status enqueue(executor *x, int queue, batch *item) {
    TRY(executor_push(x, queue, item));
    while (x->queues[queue].items.count > FULL_QUEUE && !x->program->by_hand)
        TRY(fire_queue(x, queue));
    return OK;
}

static status forward(call *c, int port, batch *item) {
    frame *f = (frame *)c;
    const operator_decl *op = f->op->decl;
    int64_t started = read_clock(f);
    if (is_timed(f))
        f->op->stages[f->index].costs->rows_out += item->rows;
    status result;
    if (f->index + 1 < op->stage_count) {
        result = fire_stage(f->x, f->op, f->index + 1, f->task, item, 0);
        batch_release(item);
    } else if (f->task) {
        result = batch_queue_push(&f->task->bundle.results, item, f->x->mem);
    } else {
        result = enqueue(f->x, op->outputs.at[port], item);
    }
    f->downstream += read_clock(f) - started;
    return result;
}

/* Only what a wrapper reads need be a CQL stream. Copies without state see it out of order. */
static status verify_input(const frame *f, stage_run *run, const batch *item, int port) {
    if (run->decl->class->wrapper == WRAP_NONE)
        return OK;
    bool has_columns = !port && item->payload_kind != &merged_payload;
    const char *flaw =
        batch_flaw(item, has_columns ? &run->decl->input : NULL, run->frontiers[port]);
    if (!f->op->copies || f->op->copies->by_key)
        run->frontiers[port] = item->progress.frontier;
    return flaw ? fail(f->call.step.err, ERR_DATA, "internal error: %s was given a batch, and %s",
                       stage_name(run->decl), flaw)
                : OK;
}

static status fire_stage(executor *x, const operator_run *op, int index, task *t, batch *item,
                         int port) {
    if (x->options.interrupt && atomic_load_explicit(x->options.interrupt, memory_order_relaxed))
        return ERR_STOPPED;
    stage_run *run = &op->stages[index];
    arena scratch = {.mem = x->mem};
    frame f = {.call = {.step = running_step(x, run, &scratch, t ? &t->bundle.err : x->err),
                        .stage = run->decl,
                        .wrapper = run->wrapper,
                        .forward = forward},
               .x = x,
               .op = op,
               .index = index,
               .task = t};
    f.call.step.is_copy = t && op->copies->by_key && t->bundle.copies > 1;
    if (f.call.step.is_copy && t->item->rows)
        f.call.step.latest = t->item->time[t->item->rows - 1];
    if (x->options.verify)
        TRY(verify_input(&f, run, item, port));
    int64_t started = read_clock(&f);
    status result = call_fire(&f.call, item, port);
    arena_free(&scratch);
    if (is_timed(&f)) {
        run->costs->rows_in += item->rows;
        run->costs->nanoseconds += read_clock(&f) - started - f.downstream;
    }
    return result;
}

/* ---- The steps of copies ---- */

static task *oldest_task(const copies_run *c) {
    return batch_payload(batch_queue_at(&c->in_flight, 0), &bundle_payload);
}

static void drop_item(void *context) {
    task *t = context;
    batch_release(t->item);
    t->item = NULL;
}

static void run_task(job *j) {
    task *t = (task *)((char *)j - offsetof(task, job));
    int64_t started = t->x->options.timing ? clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) : 0;
    t->bundle.status = fire_stage(t->x, t->copy, 0, t, t->item, 0);
    drop_item(t);
    if (t->x->options.timing && t->bundle.copies != 1)
        t->x->parallel_nanoseconds += clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - started;
}

/* Puts the oldest bundle in its copy's output queue, waiting for it if need be. */
static status finish_task(executor *x, copies_run *c) {
    task *t = oldest_task(c);
    if (!job_is_done(&t->job)) {
        int64_t started = clock_nanoseconds(CLOCK_MONOTONIC);
        pool_await(&x->pool, &t->job);
        x->spare_nanoseconds += clock_nanoseconds(CLOCK_MONOTONIC) - started;
    }
    return enqueue(x, t->copy->decl->outputs.at[0], batch_queue_take(&c->in_flight));
}

/* Enough that the workers stay busy while the calling thread does what only it can. */
static uint32_t most_in_flight(const copies_run *c) {
    return (uint32_t)(c->owners ? 6 * c->owners : 2 * c->count + 4);
}

/* Rows that were never spread only pass through a MergeRows. */
static bool is_worth_sending(const operator_run *copy, const batch *item) {
    return copy->copies->by_key || item->payload_kind ||
           (item->rows >= WORTH_SENDING && copy->decl->stages->class != &merge_rows_class);
}

static status start_task(executor *x, operator_run *copy, batch *item) {
    copies_run *c = copy->copies;
    if (c->in_flight.count == most_in_flight(c))
        TRY(finish_task(x, c));
    batch *results = bundle_new(x->mem, sizeof(task));
    task *t = results ? batch_payload(results, &bundle_payload) : NULL;
    if (!t)
        return ERR_MEMORY;
    int thread = c->by_key ? spread_thread(x, c, (int)(copy - c->first)) : ANY_THREAD;
    t->job = (job){run_task, .thread = thread};
    t->bundle.copies = c->is_away ? 1 : c->owners;
    t->x = x;
    t->copy = copy;
    t->item = batch_retain(item);
    if (arena_defer(&results->arena, drop_item, t) != OK) {
        batch_release(results);
        return ERR_MEMORY;
    }
    TRY(batch_queue_push(&c->in_flight, results, x->mem));
    /* Where the order of steps matters, no item may overtake a task. */
    if (!x->program->ordered && is_worth_sending(copy, item)) {
        pool_submit(&x->pool, &t->job);
        return OK;
    }
    run_task(&t->job);
    atomic_store_explicit(&t->job.done, true, memory_order_relaxed);
    return c->in_flight.count == 1 ? finish_task(x, c) : OK;
}

/* ---- Scheduling ---- */

/* A copy that has every key takes the last step here, where its results need not wait in memory. */
static status fire_copy(executor *x, queue_run *q, batch *item) {
    copies_run *c = q->reader->copies;
    if (c->is_away)
        spread_recall_if_crowded(x, c);
    bool is_away = c->is_away && !progress_is_end(&item->progress) &&
                   (c->in_flight.count || item->rows >= WORTH_SENDING);
    if (!c->by_key || is_away || item->payload_kind == &exchanged_payload)
        return start_task(x, q->reader, item);
    while (c->in_flight.count)
        TRY(finish_task(x, c));
    TRY(fire_stage(x, q->reader, 0, NULL, item, 0));
    return c->is_away || c->is_back || q->items.count ? OK : spread_if_worthwhile(x, c, item);
}

static status fire_queue(executor *x, int queue) {
    queue_run *q = &x->queues[queue];
    batch *item = batch_queue_take(&q->items);
    status result = q->reader->copies ? fire_copy(x, q, item)
                                      : fire_stage(x, q->reader, 0, NULL, item, q->port);
    batch_release(item);
    return result;
}

static int draw_below(executor *x, int bound) {
    x->random += UINT64_C(0x632BE59BD9B4E019);
    return (int)((words_hash(&x->random, 1) >> 32) % (uint64_t)bound);
}

static void swap_ready(executor *x, int i, int j) {
    int queue = x->ready[i];
    x->ready[i] = x->ready[j];
    x->ready[j] = queue;
}

static status fire_ready(executor *x) {
    for (int64_t waiting_since = 0; x->ready_count;) {
        if (x->program->ordered)
            lose_patience(x->options.finishing, x->options.interrupt, &waiting_since);
        if (x->options.random)
            swap_ready(x, draw_below(x, x->ready_count), x->ready_count - 1);
        int queue = x->ready[x->ready_count - 1];
        uint32_t items = x->queues[queue].items.count;
        if (items <= 1) {
            x->queues[queue].listed = false;
            x->ready_count--;
        }
        int listed = x->ready_count;
        if (items)
            TRY(fire_queue(x, queue));
        /* An operator's first output is followed first. */
        for (int last = x->ready_count - 1; listed < last;)
            swap_ready(x, listed++, last--);
    }
    return OK;
}

/* The last fission with a task done, else with `wait` the first with any; or NULL. */
static copies_run *next_to_finish(const executor *x, bool wait) {
    copies_run *busy = NULL;
    for (int i = x->fission_count - 1; i >= 0; i--) {
        copies_run *c = &x->fissions[i];
        if (c->in_flight.count && job_is_done(&oldest_task(c)->job))
            return c;
        busy = c->in_flight.count && wait ? c : busy;
    }
    return busy;
}

static status run(executor *x, bool wait) {
    TRY(fire_ready(x));
    for (copies_run *c; (c = next_to_finish(x, wait));) {
        TRY(finish_task(x, c));
        TRY(fire_ready(x));
    }
    return OK;
}

status executor_run(executor *x) {
    return running_explain(x, run(x, false));
}

int executor_in_flight(const executor *x) {
    int most = 0;
    for (int i = 0; i < x->fission_count; i++)
        most = MAX(most, (int)x->fissions[i].in_flight.count);
    return most;
}

status executor_gather(executor *x) {
    copies_run *c = next_to_finish(x, true);
    TRY(running_explain(x, c ? finish_task(x, c) : OK));
    return executor_run(x);
}

status executor_drain(executor *x) {
    return running_explain(x, run(x, true));
}
