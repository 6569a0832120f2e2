/* module.h: the table that cql-kafka.so exports. It is all that cql knows of librdkafka.
 *
 * A client serves one topic, and is used by one thread at a time. Only a call that takes `millis`
 * waits for a broker. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { KAFKA_MODULE_VERSION = 1, KAFKA_WORDS = 320, KAFKA_MOST_TAKEN = 256 };

/* These stand for a time or an offset. */
enum { KAFKA_END = -1, KAFKA_BEGINNING = -2 };

typedef struct kafka_client kafka_client;

typedef struct {
    const char *name, *value;
} kafka_setting;

typedef struct {
    const char *brokers, *topic;
    const kafka_setting *settings; /* Of two with one name, the later counts. */
    int setting_count;
    bool produces;
    bool is_live; /* A broker that is away is waited for. */
} kafka_request;

typedef enum {
    KAFKA_OK,
    KAFKA_AGAIN, /* Not yet: a broker is away or slow, or a queue is full. */
    KAFKA_NO_TOPIC,
    KAFKA_FAILED
} kafka_outcome;

typedef enum {
    KAFKA_MESSAGE,
    KAFKA_CAUGHT_UP,    /* The partition has no message before `offset` that has not been given. */
    KAFKA_OUT_OF_RANGE, /* It lacks the offset that was next, and gives no more until restarted. */
    KAFKA_FAULT
} kafka_event_kind;

typedef struct {
    kafka_event_kind kind;
    int64_t offset;
    int64_t timestamp;       /* In milliseconds; negative for none. */
    const char *key, *value; /* NULL for none. */
    size_t key_length, length;
} kafka_event;

typedef struct {
    int version;
    /* It copies what it needs. NULL on failure, which is worded in `why`. */
    kafka_client *(*open)(const kafka_request *request, char why[KAFKA_WORDS]);
    void (*close)(kafka_client *c);
    /* The cause of the last failure or delay, with no secret in it. */
    const char *(*trouble)(const kafka_client *c);

    /* A consumer's. It joins no group and commits nothing. */
    int (*patience)(const kafka_client *c); /* How long a broker may take, in milliseconds. */
    kafka_outcome (*count_partitions)(kafka_client *c, int millis, int *count);
    /* For each partition, the first offset at or after `time`; negative if there is none. */
    kafka_outcome (*find_offsets)(kafka_client *c, int64_t time, int millis, int count,
                                  int64_t *offsets);
    /* A partition that was started drops what it had fetched. */
    kafka_outcome (*start)(kafka_client *c, int partition, int64_t offset);
    void (*stop)(kafka_client *c, int partition);
    /* Gives how many events there are. They last until the next take. */
    int (*take)(kafka_client *c, int partition, kafka_event out[KAFKA_MOST_TAKEN]);
    /* It turns readable when a partition that had no event gets one, or `check` has news. */
    int (*wake_fd)(const kafka_client *c);
    /* Clears that, and tells what was last heard of the topic. Only a live client keeps asking. */
    kafka_outcome (*check)(kafka_client *c, int *partitions);

    /* A producer's. Once one message has not been delivered, both fail. */
    kafka_outcome (*send)(kafka_client *c, const kafka_event *message, int millis);
    /* KAFKA_OK once every message has been acknowledged. */
    kafka_outcome (*flush)(kafka_client *c, int millis, int64_t *delivered);
} kafka_module;
