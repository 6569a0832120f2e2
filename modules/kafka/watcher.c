/* watcher.c: a consumer's thread for the requests that librdkafka makes only while its caller
 * waits.
 *
 * It asks for a live topic's partitions, which also shows whether a broker is there. And it gets
 * full queues refilled: librdkafka's thread for a broker does not notice that a queue has room
 * until something else wakes it, which may take a second. Any request to that broker does. */
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>

#include "modules/kafka/client.h"

/* Closing may have to wait for one request. */
enum { LOOK_SECONDS = 5, LOOK_MILLIS = 1500, REFILL_MILLIS = 20 };

/* These two are called with the lock, and let go of it while they wait. */
static void look(kafka_client *c) {
    watcher *w = &c->watcher;
    const rd_kafka_metadata_t *all = NULL;
    int count = 0;
    w->must_look = false;
    pthread_mutex_unlock(&w->lock);
    kafka_outcome heard = KAFKA_AGAIN;
    if (!rd_kafka_metadata(c->kafka, 0, c->topic, &all, LOOK_MILLIS)) {
        heard = consumer_find_topic(c, all, &count);
        rd_kafka_metadata_destroy(all);
    }
    pthread_mutex_lock(&w->lock);
    /* A broker that has just started may know no topic yet, so it must say so twice. */
    if (heard == KAFKA_NO_TOPIC && w->heard == KAFKA_OK)
        heard = KAFKA_AGAIN;
    if (heard != w->heard || count > w->partitions)
        (void)eventfd_write(c->wake_fd, 1); /* It fails only if it is readable already. */
    w->heard = heard;
    w->partitions = count > w->partitions ? count : w->partitions;
}

static void refill(kafka_client *c) {
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    c->watcher.must_refill = false;
    for (int i = 0; i < c->queue_count; i++) {
        if (c->queues[i].is_refilled)
            rd_kafka_topic_partition_list_add(list, c->name, i)->offset = RD_KAFKA_OFFSET_END;
        c->queues[i].is_refilled = false;
    }
    pthread_mutex_unlock(&c->watcher.lock);
    (void)rd_kafka_offsets_for_times(c->kafka, list, REFILL_MILLIS); /* Asking is enough. */
    rd_kafka_topic_partition_list_destroy(list);
    pthread_mutex_lock(&c->watcher.lock);
}

static time_t seconds_now(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static void *watch(void *client) {
    kafka_client *c = client;
    watcher *w = &c->watcher;
    struct timespec due = {.tv_sec = seconds_now() + LOOK_SECONDS};
    pthread_mutex_lock(&w->lock);
    while (!w->is_closing) {
        if (c->is_live && (w->must_look || seconds_now() >= due.tv_sec)) {
            look(c);
            due.tv_sec = seconds_now() + (w->heard == KAFKA_OK ? LOOK_SECONDS : 1);
        } else if (w->must_refill) {
            refill(c);
        } else if (c->is_live) {
            pthread_cond_clockwait(&w->changed, &w->lock, CLOCK_MONOTONIC, &due);
        } else {
            pthread_cond_wait(&w->changed, &w->lock);
        }
    }
    pthread_mutex_unlock(&w->lock);
    return NULL;
}

/* Signals are for the host's own threads. */
bool watcher_start(kafka_client *c) {
    if (c->watcher.is_running)
        return true;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&c->watcher.thread, NULL, watch, c);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        client_fail(c, strerror(error));
    return c->watcher.is_running = !error;
}

void watcher_stop(kafka_client *c) {
    watcher *w = &c->watcher;
    if (!w->is_running)
        return;
    pthread_mutex_lock(&w->lock);
    w->is_closing = true;
    pthread_cond_signal(&w->changed);
    pthread_mutex_unlock(&w->lock);
    pthread_join(w->thread, NULL);
}

void watcher_refill(kafka_client *c, int partition) {
    watcher *w = &c->watcher;
    pthread_mutex_lock(&w->lock);
    w->must_refill = c->queues[partition].is_refilled = true;
    pthread_cond_signal(&w->changed);
    pthread_mutex_unlock(&w->lock);
}
