/* topic.h: the state of a source that is a Kafka topic, and the fetching of its partitions.
 *
 * Invariant: a partition's messages before `next` have been given, those from there to `fetched`
 * are held, and any that are missing have been reported. Only what has been given is saved. */
#pragma once

#include "io/kafka/link.h"
#include "io/kafka/messages.h"

typedef enum {
    DOUBT_NONE,
    DOUBT_MARK, /* It is read from its last message again, to see that that is still the same. */
    DOUBT_RANGE /* It lacked the offset asked for. Its first one will show on which side that is. */
} partition_doubt;

typedef struct {
    int number;
    /* Saved. */
    int64_t next;
    int64_t last, mark; /* Of the last message that was given; -1 and 0 for none. */
    int64_t reached;    /* As lane_tag has it. */

    int64_t first, end; /* Its offsets as they stood at the start. */
    int64_t fetched;
    ring held; /* Of pointers to message_run. */
    partition_doubt doubt;
    int64_t refused; /* The offset of DOUBT_RANGE. */
    bool is_started;
    bool is_caught_up; /* It has no more to fetch: for now, if it is followed. */
} partition;

typedef struct {
    source *source;
    kafka_link link;
    partition **partitions;
    int count;
    int64_t waiting_since; /* For a broker, by source_clock; 0 if it is not. */
    bool is_away;          /* A notice has said so. */

    /* See merge.c. */
    merge_point told;
    int64_t settled, sampled, sample_due;
    int turn;
} topic;

/* Finds the partitions and their offsets, and starts none. It waits. */
status topic_connect(topic *t, failure *err);
/* Takes in what has been heard: failures, an absence, new partitions. Call it before fetching. */
status topic_check(topic *t, failure *err);
/* Says whether a broker owes it something. One that takes long earns a notice, or a failure. */
status topic_note_waiting(topic *t, bool is_waiting, failure *err);
/* Sleeps until there may be something to fetch. An interrupt gives ERR_STOPPED. */
status topic_sleep(topic *t, failure *err);
status topic_fail_anew(const topic *t, const char *sign, failure *err);

/* Drops what is held, and goes on from `offset`. */
status partition_start(topic *t, partition *p, int64_t offset, failure *err);
/* Adds to what is held about a chunk of what has come, without waiting. */
status partition_fetch(topic *t, partition *p, failure *err);
void partition_drop_held(partition *p);

static inline message_run *partition_run(const partition *p, size_t index) {
    return *(message_run **)ring_at(&p->held, 1, index);
}

static inline bool partition_is_idle(const partition *p) {
    return p->is_caught_up && !p->held.count;
}

static inline bool topic_is_followed(const topic *t) {
    return t->source->options.follow;
}
