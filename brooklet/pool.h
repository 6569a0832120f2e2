/* pool.h: threads that run jobs, oldest first, with the owner's thread as one of them.
 *
 * One waiting job that any thread may run is always left for the owner, who would otherwise only
 * wait for it. So a slow input starts and wakes no thread. Every call is the owner's. */
#pragma once

#include "core/memory.h"

enum { ANY_THREAD = -1 };

typedef struct job {
    void (*run)(struct job *self);
    /* ANY_THREAD, or the one that must run it, from 0 for the owner. Such jobs go first. They run
     * in order, and find their state in that thread's cache. */
    int thread;
    struct job *next;
    atomic_bool done;
} job;

typedef struct {
    job *first, *last;
} job_list;

typedef struct {
    struct pool *pool;
    pthread_t thread;
    pthread_cond_t wake;
    job_list own;
    bool is_idle;
    int64_t waited_nanoseconds; /* With no job to run. Only the thread itself may read this. */
} pool_thread;

typedef struct pool {
    pthread_mutex_t lock;
    job_list shared;
    int waiting;          /* Jobs in `shared`. */
    pool_thread *threads; /* The owner's, then the workers'. */
    int started, limit;   /* Workers. */
    bool closing;
    atomic_uint news; /* Counts the jobs that have come, and those that are done. */
    atomic_int_fast64_t idle_nanoseconds; /* The CPU time that looking for jobs has taken. */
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
