#include "brooklet/pool.h"

#include <signal.h>

status pool_open(pool *p, int workers, memory *mem) {
    *p = (pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                .work = PTHREAD_COND_INITIALIZER,
                .finished = PTHREAD_COND_INITIALIZER,
                .threads = mem_alloc(mem, (size_t)workers * sizeof(pthread_t)),
                .limit = workers};
    return p->threads ? OK : ERR_MEMORY;
}

/* Runs the oldest job that may start, if any. It is called with the lock held, which it gives up
 * while the job runs. */
static bool run_oldest(pool *p) {
    job *before = NULL, *j = p->first;
    for (; j && j->lane && *j->lane; j = j->next)
        before = j;
    if (!j)
        return false;
    *(before ? &before->next : &p->first) = j->next;
    p->last = j == p->last ? before : p->last;
    p->waiting--;
    if (j->lane)
        *j->lane = true;
    pthread_mutex_unlock(&p->lock);
    j->run(j);
    pthread_mutex_lock(&p->lock);
    if (j->lane) {
        *j->lane = false;
        pthread_cond_signal(&p->work);
    }
    atomic_store_explicit(&j->done, true, memory_order_release);
    return true;
}

static void *work(void *context) {
    pool *p = context;
    pthread_mutex_lock(&p->lock);
    while (!p->closing) {
        if (run_oldest(p)) {
            pthread_cond_signal(&p->finished);
        } else {
            p->idle++;
            pthread_cond_wait(&p->work, &p->lock);
            p->idle--;
        }
    }
    pthread_mutex_unlock(&p->lock);
    return NULL;
}

/* Signals are the host's, so workers block them. If no thread can start, the owner does more. */
static void start_worker(pool *p) {
    sigset_t all;
    sigset_t old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    if (pthread_create(&p->threads[p->started], NULL, work, p) == 0)
        p->started++;
    else
        p->limit = p->started;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void pool_submit(pool *p, job *j) {
    j->next = NULL;
    atomic_store_explicit(&j->done, false, memory_order_relaxed);
    pthread_mutex_lock(&p->lock);
    *(p->first ? &p->last->next : &p->first) = j;
    p->last = j;
    bool spare = ++p->waiting > 1;
    bool wake = spare && p->idle;
    bool start = spare && p->waiting - 1 > p->idle && p->started < p->limit;
    pthread_mutex_unlock(&p->lock);
    if (wake)
        pthread_cond_signal(&p->work);
    if (start)
        start_worker(p);
}

void pool_await(pool *p, const job *j) {
    pthread_mutex_lock(&p->lock);
    while (!job_is_done(j)) {
        if (!run_oldest(p))
            pthread_cond_wait(&p->finished, &p->lock);
    }
    pthread_mutex_unlock(&p->lock);
}

void pool_close(pool *p) {
    if (!p->threads)
        return;
    pthread_mutex_lock(&p->lock);
    p->closing = true;
    pthread_cond_broadcast(&p->work);
    pthread_mutex_unlock(&p->lock);
    for (int i = 0; i < p->started; i++)
        pthread_join(p->threads[i], NULL);
    pthread_cond_destroy(&p->work);
    pthread_cond_destroy(&p->finished);
    pthread_mutex_destroy(&p->lock);
    mem_free(p->threads);
}
