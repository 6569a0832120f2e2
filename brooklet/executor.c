/* executor.c: firing queues.
 *
 * The queue that got items last fires first, so an item is followed to the end while it is in
 * cache, and queues stay short. */
#include "brooklet/machine.h"

#include <time.h>

#include "core/rows/rows.h"

enum {
    FULL_QUEUE = 2,    /* Emitting into a longer queue runs its reader. */
    WORTH_SENDING = 64 /* Fewer rows are quicker to process than to hand to another thread. */
};

/* A call, and where its output goes. */
typedef struct {
    call call; /* First, so that the call leads to the rest. */
    executor *x;
    const operator_run *op;
    int index;
    errand *errand;     /* NULL outside a fission. */
    int64_t downstream; /* Nanoseconds spent on what it emitted. */
} frame;

static status fire_stage(executor *x, const operator_run *op, int index, errand *e, batch *item,
                         int port);
static status fire_queue(executor *x, int queue);

static int64_t read_clock(const executor *x) {
    struct timespec now;
    if (!x->options.timing || clock_gettime(CLOCK_MONOTONIC, &now) != 0)
        return 0;
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static status append_item(ring *items, batch *item, memory *mem) {
    batch **room = ring_push(items, 1, mem);
    if (!room) {
        batch_release(item);
        return ERR_MEMORY;
    }
    *room = item;
    return OK;
}

static batch *take_item(ring *items) {
    batch *item = *(batch **)ring_at(items, 1, 0);
    ring_pop(items);
    return item;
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
    return append_item(&q->items, item, x->mem);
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
    int64_t started = read_clock(f->x);
    if (f->x->options.timing)
        f->op->stages[f->index].rows_out += item->rows;
    status result;
    if (f->index + 1 < op->stage_count) {
        result = fire_stage(f->x, f->op, f->index + 1, f->errand, item, 0);
        batch_release(item);
    } else if (f->errand) {
        result = append_item(&f->errand->results, item, f->x->mem);
    } else {
        result = enqueue(f->x, op->outputs.at[port], item);
    }
    f->downstream += read_clock(f->x) - started;
    return result;
}

static status fire_stage(executor *x, const operator_run *op, int index, errand *e, batch *item,
                         int port) {
    if (x->options.interrupt && atomic_load_explicit(x->options.interrupt, memory_order_relaxed))
        return ERR_STOPPED;
    stage_run *run = &op->stages[index];
    arena scratch = {.mem = x->mem};
    frame f = {.call = {.step = machine_step(x, run, &scratch, e ? &e->err : x->err),
                        .stage = run->decl,
                        .wrapper = run->wrapper,
                        .forward = forward},
               .x = x,
               .op = op,
               .index = index,
               .errand = e};
    int64_t started = read_clock(x);
    status result = call_fire(&f.call, item, port);
    arena_free(&scratch);
    if (x->options.timing) {
        run->rows_in += item->rows;
        run->nanoseconds += read_clock(x) - started - f.downstream;
    }
    return result;
}

/* ---- Fission ---- */

static void run_errand(job *j) {
    errand *e = (errand *)j;
    e->status = fire_stage(e->x, e->copy, 0, e, e->item, 0);
    batch_release(e->item);
    e->item = NULL;
}

/* The Join's step: passes on the oldest errand's bundle, waiting for it if need be. */
static status gather(executor *x, fission *f) {
    errand *e = &f->errands[f->first];
    if (!job_is_done(&e->job))
        pool_await(&x->pool, &e->job);
    f->first = (f->first + 1) % f->capacity;
    f->count--;
    while (e->results.count)
        TRY(enqueue(x, f->output, take_item(&e->results)));
    if (e->status != OK && e->status != ERR_MEMORY && e->status != ERR_STOPPED)
        *x->err = e->err;
    return e->status;
}

/* The Split's step. */
static status deal(executor *x, fission *f, batch *item) {
    if (f->count == f->capacity)
        TRY(gather(x, f));
    errand *e = &f->errands[(f->first + f->count++) % f->capacity];
    e->job.run = run_errand;
    e->x = x;
    e->copy = f->copy;
    e->item = batch_retain(item);
    /* Where the order of steps matters, no item may overtake an errand. */
    if (!x->program->ordered && (item->payload_kind || item->rows >= WORTH_SENDING)) {
        pool_submit(&x->pool, &e->job);
        return OK;
    }
    run_errand(&e->job);
    atomic_store_explicit(&e->job.done, true, memory_order_relaxed);
    return f->count == 1 ? gather(x, f) : OK;
}

/* ---- Scheduling ---- */

static status fire_queue(executor *x, int queue) {
    queue_run *q = &x->queues[queue];
    batch *item = take_item(&q->items);
    status result = q->reader->fission ? deal(x, q->reader->fission, item)
                                       : fire_stage(x, q->reader, 0, NULL, item, q->port);
    batch_release(item);
    return result;
}

static void swap_ready(executor *x, int i, int j) {
    int queue = x->ready[i];
    x->ready[i] = x->ready[j];
    x->ready[j] = queue;
}

static status fire_ready(executor *x) {
    while (x->ready_count) {
        if (x->options.random) {
            uint64_t drawn = words_hash(&x->random, 1) >> 32;
            x->random += UINT64_C(0x632BE59BD9B4E019);
            swap_ready(x, (int)(drawn % (uint64_t)x->ready_count), x->ready_count - 1);
        }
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

/* The last fission with an errand done, else with `wait` the first with any; or NULL. */
static fission *next_to_gather(const executor *x, bool wait) {
    fission *busy = NULL;
    for (int i = x->fission_count - 1; i >= 0; i--) {
        fission *f = &x->fissions[i];
        if (f->count && job_is_done(&f->errands[f->first].job))
            return f;
        busy = f->count && wait ? f : busy;
    }
    return busy;
}

static status run(executor *x, bool wait) {
    TRY(fire_ready(x));
    for (fission *f; (f = next_to_gather(x, wait));) {
        TRY(gather(x, f));
        TRY(fire_ready(x));
    }
    return OK;
}

status executor_run(executor *x) {
    return machine_explain(x, run(x, false));
}

int executor_in_flight(const executor *x) {
    int most = 0;
    for (int i = 0; i < x->fission_count; i++)
        most = MAX(most, x->fissions[i].count);
    return most;
}

status executor_gather(executor *x) {
    fission *f = next_to_gather(x, true);
    TRY(machine_explain(x, f ? gather(x, f) : OK));
    return executor_run(x);
}

status executor_drain(executor *x) {
    return machine_explain(x, run(x, true));
}
