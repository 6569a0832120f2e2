/* pool.h: threads that run jobs, oldest first, with the owner's thread as one of them.
 *
 * One waiting job is always left for the owner, who would otherwise only wait for it. So a slow
 * input starts and wakes no thread. Every call is the owner's. */
#pragma once

#include "core/memory.h"

typedef struct job {
    void (*run)(struct job *self);
    bool *lane; /* Jobs with the same one, unless it is NULL, run one at a time and in order. */
    struct job *next;
    atomic_bool done;
} job;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t work, finished;
    job *first, *last;
    int waiting; /* Jobs. */
    pthread_t *threads;
    int started, idle, limit;
    bool closing;
} pool;

status pool_open(pool *p, int workers, memory *mem);
/* Waits for the jobs that are running, and forgets the others. Harmless on all zeros. */
void pool_close(pool *p);
void pool_submit(pool *p, job *j);
/* Returns when `j` is done, running jobs in the meantime. */
void pool_await(pool *p, const job *j);

static inline bool job_is_done(const job *j) {
    return atomic_load_explicit(&j->done, memory_order_acquire);
}
