#include "brooklet/pool.h"

#include <sched.h>

#include "core/clock.h"
#include "core/thread.h"

enum { SPIN_NANOSECONDS = 200000, SPINNERS = 2 };

status pool_open(pool *p, int workers, memory *mem) {
    *p = (pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                .threads = mem_alloc(mem, (size_t)(workers + 1) * sizeof(pool_thread)),
                .limit = workers};
    for (int i = 0; p->threads && i <= workers; i++)
        p->threads[i] = (pool_thread){p, .wake = PTHREAD_COND_INITIALIZER};
    return p->threads ? OK : ERR_MEMORY;
}

static void wake(pool_thread *t) {
    if (t->is_idle)
        pthread_cond_signal(&t->wake);
    t->is_idle = false;
}

/* Waking a thread costs the waker about as much as a small job, so one that has nothing to do first
 * looks out for a while. It gives the lock up meanwhile. */
static bool news_comes_soon(pool *p) {
    unsigned seen = p->news;
    pthread_mutex_unlock(&p->lock);
    int64_t until = clock_nanoseconds(CLOCK_MONOTONIC) + SPIN_NANOSECONDS;
    while (p->news == seen && clock_nanoseconds(CLOCK_MONOTONIC) < until)
        sched_yield();
    pthread_mutex_lock(&p->lock);
    return p->news != seen;
}

static void await_news(pool_thread *t) {
    pool *p = t->pool;
    int64_t used = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    int64_t started = clock_nanoseconds(CLOCK_MONOTONIC);
    if (t >= p->threads + SPINNERS || !news_comes_soon(p)) {
        t->is_idle = true;
        pthread_cond_wait(&t->wake, &p->lock);
        t->is_idle = false;
    }
    t->waited_nanoseconds += clock_nanoseconds(CLOCK_MONOTONIC) - started;
    p->idle_nanoseconds += clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - used;
}

/* Runs a job, or else sleeps. It is called with the lock held, and gives it up meanwhile. */
static void take_turn(pool_thread *t) {
    pool *p = t->pool;
    job_list *list = t->own.first ? &t->own : &p->shared;
    job *j = list->first;
    if (!j) {
        await_news(t);
        return;
    }
    list->first = j->next;
    p->waiting -= list == &p->shared;
    pthread_mutex_unlock(&p->lock);
    j->run(j);
    pthread_mutex_lock(&p->lock);
    atomic_store_explicit(&j->done, true, memory_order_release);
    p->news++;
    wake(&p->threads[0]);
}

static void *work(void *context) {
    pool_thread *t = context;
    pthread_mutex_lock(&t->pool->lock);
    while (!t->pool->closing)
        take_turn(t);
    pthread_mutex_unlock(&t->pool->lock);
    return NULL;
}

/* If no thread can start, the owner does more. */
static void start_worker(pool *p) {
    pool_thread *t = &p->threads[p->started + 1];
    if (thread_start(&t->thread, work, t))
        p->started++;
    else
        p->limit = p->started;
}

static void append(job_list *list, job *j) {
    j->next = NULL;
    *(list->first ? &list->last->next : &list->first) = j;
    list->last = j;
}

/* The worker to wake for a job that any may run, or NULL. */
static pool_thread *idle_worker(const pool *p) {
    for (int i = 1; i <= p->started; i++)
        if (p->threads[i].is_idle)
            return &p->threads[i];
    return NULL;
}

void pool_submit(pool *p, job *j) {
    atomic_store_explicit(&j->done, false, memory_order_relaxed);
    while (p->started < MIN(j->thread, p->limit))
        start_worker(p);
    pthread_mutex_lock(&p->lock);
    bool is_shared = j->thread == ANY_THREAD;
    bool is_spare = is_shared && ++p->waiting > 1;
    pool_thread *t = is_spare ? idle_worker(p) : NULL;
    if (!is_shared)
        t = &p->threads[j->thread <= p->started ? j->thread : 0];
    append(is_shared ? &p->shared : &t->own, j);
    bool was_idle = t && t->is_idle;
    if (was_idle)
        t->is_idle = false;
    p->news++;
    pthread_mutex_unlock(&p->lock);
    if (was_idle)
        pthread_cond_signal(&t->wake);
    if (is_spare && !t && p->started < p->limit)
        start_worker(p);
}

void pool_await(pool *p, const job *j) {
    pthread_mutex_lock(&p->lock);
    while (!job_is_done(j))
        take_turn(&p->threads[0]);
    pthread_mutex_unlock(&p->lock);
}

void pool_close(pool *p) {
    if (!p->threads)
        return;
    pthread_mutex_lock(&p->lock);
    p->closing = true;
    p->news++;
    for (int i = 1; i <= p->started; i++)
        wake(&p->threads[i]);
    pthread_mutex_unlock(&p->lock);
    for (int i = 1; i <= p->started; i++)
        pthread_join(p->threads[i].thread, NULL);
    for (int i = 0; i <= p->started; i++)
        pthread_cond_destroy(&p->threads[i].wake);
    pthread_mutex_destroy(&p->lock);
    mem_free(p->threads);
}
