/* client.h: what the consumer and the producer share. */
#pragma once

#include <librdkafka/rdkafka.h>
#include <pthread.h>

#include "io/kafka/module.h"

typedef struct {
    rd_kafka_queue_t *queue; /* NULL unless it is started. */
    bool was_full;
    bool is_refilled; /* The watcher is to wake its leader's thread. Under the lock. */
} partition_queue;

/* A thread that asks what would hold the caller up: see watcher.c. */
typedef struct {
    pthread_t thread;
    pthread_mutex_t lock; /* Guards the fields below, and the growth of the client's `queues`. */
    pthread_cond_t changed;
    bool is_running, is_closing, must_look, must_refill;
    kafka_outcome heard;
    int partitions;
} watcher;

struct kafka_client {
    rd_kafka_t *kafka;
    rd_kafka_topic_t *topic; /* Made on first use, since a broker may create what it is asked of. */
    char *name;
    bool is_live;
    char *secrets; /* Words that no message may hold, with spaces between. */
    char trouble[KAFKA_WORDS];
    bool has_failed, has_new_trouble;

    /* A consumer's. */
    int wake_fd;
    rd_kafka_queue_t *errors;
    partition_queue *queues;
    int queue_count;
    size_t full_messages, full_bytes;
    rd_kafka_message_t *taken[KAFKA_MOST_TAKEN];
    int taken_count;
    watcher watcher;

    /* A producer's. */
    int64_t delivered;
};

/* Both keep the first failure's words. The second gives KAFKA_FAILED. */
void client_note(kafka_client *c, const char *words);
kafka_outcome client_fail(kafka_client *c, const char *words);
bool client_open_topic(kafka_client *c);
long client_setting(const kafka_client *c, const char *name);

bool consumer_open(kafka_client *c);
void consumer_close(kafka_client *c);
/* What the metadata says of the client's topic. Any thread may call it. */
kafka_outcome consumer_find_topic(const kafka_client *c, const rd_kafka_metadata_t *all,
                                  int *count);
kafka_outcome consumer_count_partitions(kafka_client *c, int millis, int *count);
kafka_outcome consumer_find_offsets(kafka_client *c, int64_t time, int millis, int count,
                                    int64_t *offsets);
kafka_outcome consumer_start(kafka_client *c, int partition, int64_t offset);
void consumer_stop(kafka_client *c, int partition);
int consumer_take(kafka_client *c, int partition, kafka_event out[KAFKA_MOST_TAKEN]);
kafka_outcome consumer_check(kafka_client *c, int *partitions);

/* A second call does nothing. */
bool watcher_start(kafka_client *c);
void watcher_stop(kafka_client *c);
void watcher_refill(kafka_client *c, int partition);

void producer_note_delivery(rd_kafka_t *kafka, const rd_kafka_message_t *message, void *client);
kafka_outcome producer_send(kafka_client *c, const kafka_event *message, int millis);
kafka_outcome producer_flush(kafka_client *c, int millis, int64_t *delivered);
