/* cluster.h: the parts of a divided query in one process, with a queue for a network.
 *
 * The first error stays in `outcome` and `error`, and makes every later call do nothing. */
#pragma once

#include "tests/support/host.h"

enum { MOST_WORKERS = 7, MOST_SENDERS = 3 };

typedef struct cluster cluster;

typedef struct {
    host host; /* First, since that is the context of host_event. */
    cluster *cluster;
    int number;
} cluster_part;

struct cluster {
    const char *options, *script;
    buffer plan;
    cluster_part reader, senders[MOST_SENDERS], workers[MOST_WORKERS];
    int sender_count, worker_count;
    buffer network; /* Parcels, oldest first, from `received` on. */
    size_t received;
    buffer out, notices; /* Of the parts that have closed, one after another. */
    cql_shape shape;
    bool is_split;
    cql_status outcome;
    buffer error;
};

/* `options` are as for host_set. */
void cluster_open(cluster *c, const char *options, const char *script, int workers, int senders);
/* Reads one chunk; gives whether there is more. */
bool cluster_read(cluster *c);
void cluster_push(cluster *c, int sender, const char *stream, const char *lines);
/* Lets the workers have that many parcels, or all; gives whether any is left. */
bool cluster_receive(cluster *c, int parcels);
/* After the workers have had all parcels. */
void cluster_advance(cluster *c, const char *stream, cql_value time);
/* Replace the reader, or the workers, with new ones that go on from their saved state. */
void cluster_restart_reader(cluster *c);
void cluster_rescale(cluster *c, int workers);
/* Runs to the end, and closes every part. */
void cluster_finish(cluster *c);
void cluster_free(cluster *c);
