/* consumer.c: reading partitions from given offsets, with no group.
 *
 * Each partition has a queue of its own, which librdkafka fills only up to a limit. So one that is
 * not being taken from stops being fetched, and holds no other up. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "modules/kafka/client.h"

static void wake_by(const kafka_client *c, rd_kafka_queue_t *queue) {
    rd_kafka_queue_io_event_enable(queue, c->wake_fd, &(eventfd_t){1}, sizeof(eventfd_t));
}

static void close_queue(rd_kafka_queue_t *queue) {
    rd_kafka_queue_io_event_enable(queue, -1, NULL, 0);
    rd_kafka_queue_destroy(queue);
}

bool consumer_open(kafka_client *c) {
    if ((c->wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0) {
        client_fail(c, strerror(errno));
        return false;
    }
    c->full_messages = (size_t)client_setting(c, "queued.min.messages");
    c->full_bytes = (size_t)client_setting(c, "queued.max.messages.kbytes") * 1000;
    c->errors = rd_kafka_queue_get_main(c->kafka);
    wake_by(c, c->errors);
    return true;
}

static void drop_taken(kafka_client *c) {
    for (int i = 0; i < c->taken_count; i++)
        rd_kafka_message_destroy(c->taken[i]);
    c->taken_count = 0;
}

void consumer_close(kafka_client *c) {
    watcher_stop(c);
    drop_taken(c);
    for (int i = 0; i < c->queue_count; i++)
        consumer_stop(c, i);
    free(c->queues);
    if (c->errors)
        close_queue(c->errors);
    if (c->wake_fd >= 0)
        close(c->wake_fd);
}

/* ---- Questions ---- */

/* Serves the errors, which say more of why a request went unanswered than its code does. */
static kafka_outcome after_request(kafka_client *c, rd_kafka_resp_err_t code) {
    rd_kafka_poll(c->kafka, 0);
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
        client_fail(c, rd_kafka_err2str(code));
    if (code && !*c->trouble)
        client_note(c, rd_kafka_err2str(code));
    return c->has_failed ? KAFKA_FAILED : code ? KAFKA_AGAIN : KAFKA_OK;
}

kafka_outcome consumer_find_topic(const kafka_client *c, const rd_kafka_metadata_t *all,
                                  int *count) {
    for (const rd_kafka_metadata_topic_t *t = all->topics; t < all->topics + all->topic_cnt; t++) {
        if (strcmp(t->topic, c->name) != 0 || t->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
            t->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
            continue;
        *count = t->partition_cnt;
        return t->err || !t->partition_cnt ? KAFKA_AGAIN : KAFKA_OK;
    }
    return KAFKA_NO_TOPIC;
}

/* It asks for all topics, since an old broker creates one that it is asked for by name. */
kafka_outcome consumer_count_partitions(kafka_client *c, int millis, int *count) {
    const rd_kafka_metadata_t *all = NULL;
    kafka_outcome outcome = after_request(c, rd_kafka_metadata(c->kafka, 1, NULL, &all, millis));
    if (outcome == KAFKA_OK)
        outcome = consumer_find_topic(c, all, count);
    if (all)
        rd_kafka_metadata_destroy(all);
    return outcome == KAFKA_OK && !(client_open_topic(c) && watcher_start(c)) ? KAFKA_FAILED
                                                                              : outcome;
}

kafka_outcome consumer_find_offsets(kafka_client *c, int64_t time, int millis, int count,
                                    int64_t *offsets) {
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(count);
    for (int i = 0; i < count; i++)
        rd_kafka_topic_partition_list_add(list, c->name, i)->offset = time;
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(c->kafka, list, millis);
    for (const rd_kafka_topic_partition_t *p = list->elems; !code && p < list->elems + count; p++) {
        offsets[p->partition] = p->offset;
        code = !p->err && time < 0 && p->offset < 0 ? RD_KAFKA_RESP_ERR__TIMED_OUT : p->err;
    }
    rd_kafka_topic_partition_list_destroy(list);
    return after_request(c, code);
}

kafka_outcome consumer_check(kafka_client *c, int *partitions) {
    watcher *w = &c->watcher;
    (void)eventfd_read(c->wake_fd, &(eventfd_t){0}); /* It fails if it was clear. */
    rd_kafka_poll(c->kafka, 0);
    pthread_mutex_lock(&w->lock);
    if (c->has_new_trouble && c->is_live) {
        w->must_look = true;
        pthread_cond_signal(&w->changed);
    }
    c->has_new_trouble = false;
    *partitions = w->partitions;
    kafka_outcome heard = w->heard;
    pthread_mutex_unlock(&w->lock);
    return c->has_failed ? KAFKA_FAILED : heard;
}

/* ---- Partitions ---- */

static bool make_room(kafka_client *c, int count) {
    pthread_mutex_lock(&c->watcher.lock);
    partition_queue *queues = realloc(c->queues, (size_t)count * sizeof *queues);
    for (c->queues = queues ? queues : c->queues; queues && c->queue_count < count;)
        queues[c->queue_count++] = (partition_queue){0};
    pthread_mutex_unlock(&c->watcher.lock);
    return queues;
}

void consumer_stop(kafka_client *c, int partition) {
    if (partition >= c->queue_count || !c->queues[partition].queue)
        return;
    (void)rd_kafka_consume_stop(c->topic, partition); /* It fails for one that is gone. */
    close_queue(c->queues[partition].queue);
    c->queues[partition].queue = NULL;
}

kafka_outcome consumer_start(kafka_client *c, int partition, int64_t offset) {
    if (partition >= c->queue_count && !make_room(c, partition + 1))
        return client_fail(c, "out of memory");
    consumer_stop(c, partition);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(c->kafka);
    wake_by(c, queue);
    if (rd_kafka_consume_start_queue(c->topic, partition, offset, queue) < 0) {
        close_queue(queue);
        return client_fail(c, rd_kafka_err2str(rd_kafka_last_error()));
    }
    c->queues[partition].queue = queue;
    return KAFKA_OK;
}

/* False for a delay. After any other error, librdkafka may pass over messages. */
static bool read_event(kafka_client *c, const rd_kafka_message_t *m, kafka_event *out) {
    *out = (kafka_event){.offset = m->offset};
    switch (m->err) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
        *out = (kafka_event){KAFKA_MESSAGE, m->offset,  rd_kafka_message_timestamp(m, NULL),
                             m->key,        m->payload, m->key_len,
                             m->len};
        return true;
    case RD_KAFKA_RESP_ERR__PARTITION_EOF: out->kind = KAFKA_CAUGHT_UP; return true;
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE: out->kind = KAFKA_OUT_OF_RANGE; return true;
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT: client_note(c, rd_kafka_message_errstr(m)); return false;
    default:
        client_fail(c, rd_kafka_message_errstr(m));
        out->kind = KAFKA_FAULT;
        return true;
    }
}

/* The queue's bytes are not told, and so are judged by the messages that were just taken. */
static void watch_level(kafka_client *c, int partition, size_t bytes) {
    partition_queue *q = &c->queues[partition];
    size_t taken = (size_t)c->taken_count, left = rd_kafka_queue_length(q->queue);
    size_t full = c->full_bytes / (bytes / taken + 1) / 4 * 3 + 1;
    full = full < c->full_messages ? full : c->full_messages;
    q->was_full |= left + taken >= full;
    if (q->was_full && left < full) {
        q->was_full = false;
        watcher_refill(c, partition);
    }
}

int consumer_take(kafka_client *c, int partition, kafka_event out[KAFKA_MOST_TAKEN]) {
    int count = 0;
    do {
        drop_taken(c);
        ssize_t got =
            rd_kafka_consume_batch_queue(c->queues[partition].queue, 0, c->taken, KAFKA_MOST_TAKEN);
        if (got < 0) {
            client_fail(c, rd_kafka_err2str(rd_kafka_last_error()));
            *out = (kafka_event){.kind = KAFKA_FAULT};
            return 1;
        }
        size_t bytes = 0;
        for (; c->taken_count < got; c->taken_count++) {
            bytes += c->taken[c->taken_count]->len;
            count += read_event(c, c->taken[c->taken_count], &out[count]);
        }
        if (got)
            watch_level(c, partition, bytes);
    } while (!count && c->taken_count);
    return count;
}
