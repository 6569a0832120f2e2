#include "tests/support/cluster.h"

#include <limits.h>
#include <string.h>

typedef struct {
    int group, sender;
    size_t size;
} envelope;

static bool check(cluster *c, const cluster_part *part, cql_status outcome) {
    if (outcome != CQL_OK && c->outcome == CQL_OK) {
        c->outcome = outcome;
        buffer_puts(&c->error, cql_error(part->host.db));
    }
    return c->outcome == CQL_OK;
}

#define CALL(c, part, function, ...)                                                               \
    ((c)->outcome == CQL_OK && check(c, part, function((part)->host.db, __VA_ARGS__)))

static int on_event(void *context, cql_event event, const cql_result *result) {
    cluster_part *part = context;
    if (event != CQL_PARCEL)
        return host_event(context, event, result);
    envelope e = {cql_parcel_group(result), part->number, 0};
    const char *bytes = cql_bytes(result, &e.size);
    buffer_append(&part->cluster->network, &e, sizeof e);
    buffer_append(&part->cluster->network, bytes, e.size);
    return 0;
}

static void open_part(cluster *c, cluster_part *part, cql_role role, int number,
                      const buffer *saved) {
    *part = (cluster_part){.cluster = c, .number = number};
    host_open(&part->host, c->options);
    if (!saved || CALL(c, part, cql_restore, saved->data, saved->length))
        (void)CALL(c, part, cql_divide, role, c->script, NULL, on_event, part);
    text_clear(&part->host.out); /* The header. */
}

static void close_part(cluster *c, cluster_part *part) {
    buffer_puts(&c->out, part->host.out.data);
    buffer_puts(&c->notices, part->host.notices.data);
    host_close(&part->host);
}

static cluster_part *owner_of(cluster *c, int group) {
    return &c->workers[group * c->worker_count / CQL_KEY_GROUPS];
}

static void open_workers(cluster *c, int count, const buffer *groups) {
    for (c->worker_count = 0; c->worker_count < count; c->worker_count++)
        open_part(c, &c->workers[c->worker_count], CQL_WORKER, 0, &c->plan);
    for (int g = 0; g < CQL_KEY_GROUPS; g++)
        (void)CALL(c, owner_of(c, g), cql_open_group, g, groups[g].data, groups[g].length);
}

static void save_reader(cluster *c, buffer *out) {
    const void *bytes = NULL;
    size_t size = 0;
    if (CALL(c, &c->reader, cql_save, &bytes, &size))
        buffer_append(out, bytes, size);
}

void cluster_open(cluster *c, const char *options, const char *script, int workers, int senders) {
    static const buffer fresh[CQL_KEY_GROUPS];
    *c = (cluster){options,
                   script,
                   text_new(),
                   .network = text_new(),
                   .out = text_new(),
                   .notices = text_new(),
                   .error = text_new()};
    open_part(c, &c->reader, CQL_READER, 0, NULL);
    c->shape = c->reader.host.shape;
    c->is_split = !cql_why_unsplit(c->reader.host.db);
    save_reader(c, &c->plan);
    cluster_restart_reader(c);
    for (; c->sender_count < senders; c->sender_count++)
        open_part(c, &c->senders[c->sender_count], CQL_SENDER, c->sender_count, &c->plan);
    open_workers(c, workers, fresh);
}

bool cluster_read(cluster *c) {
    return cql_query(c->reader.host.db, 0, NULL) && CALL(c, &c->reader, cql_pump, -1, 0) &&
           CALL(c, &c->reader, cql_deliver, NULL);
}

void cluster_push(cluster *c, int sender, const char *stream, const char *lines) {
    if (CALL(c, &c->senders[sender], cql_push_csv, stream, lines, strlen(lines)))
        (void)CALL(c, &c->senders[sender], cql_deliver, NULL);
}

static void deliver(cluster *c) {
    for (int w = 0; w < c->worker_count; w++)
        (void)CALL(c, &c->workers[w], cql_deliver, NULL);
}

bool cluster_receive(cluster *c, int parcels) {
    for (; parcels-- && c->received < c->network.length && c->outcome == CQL_OK;) {
        envelope e;
        const char *bytes = c->network.data + c->received + sizeof e;
        memcpy(&e, bytes - sizeof e, sizeof e);
        c->received += sizeof e + e.size;
        if (CALL(c, owner_of(c, e.group), cql_receive, e.sender, bytes, e.size) &&
            e.group == CQL_KEY_GROUPS - 1)
            deliver(c);
    }
    return c->received < c->network.length && c->outcome == CQL_OK;
}

void cluster_advance(cluster *c, const char *stream, cql_value time) {
    cluster_receive(c, INT_MAX);
    for (int w = 0; w < c->worker_count; w++)
        (void)CALL(c, &c->workers[w], cql_advance, stream, time);
    deliver(c);
}

void cluster_restart_reader(cluster *c) {
    if (!cql_query(c->reader.host.db, 0, NULL))
        return;
    buffer saved = text_new();
    save_reader(c, &saved);
    close_part(c, &c->reader);
    open_part(c, &c->reader, CQL_READER, 0, &saved);
    buffer_free(&saved);
}

static void close_workers(cluster *c) {
    for (int w = 0; w < c->worker_count; w++)
        close_part(c, &c->workers[w]);
}

void cluster_rescale(cluster *c, int workers) {
    buffer groups[CQL_KEY_GROUPS];
    for (int g = 0; g < CQL_KEY_GROUPS; g++) {
        const void *bytes = NULL;
        size_t size = 0;
        groups[g] = text_new();
        if (CALL(c, owner_of(c, g), cql_save_group, g, &bytes, &size))
            buffer_append(&groups[g], bytes, size);
    }
    close_workers(c);
    open_workers(c, workers, groups);
    for (int g = 0; g < CQL_KEY_GROUPS; g++)
        buffer_free(&groups[g]);
}

void cluster_finish(cluster *c) {
    while (cluster_read(c)) {
    }
    cluster_receive(c, INT_MAX);
    for (int w = 0; w < c->worker_count; w++)
        (void)CALL(c, &c->workers[w], cql_stop, 0);
    close_part(c, &c->reader);
    for (int s = 0; s < c->sender_count; s++)
        close_part(c, &c->senders[s]);
    close_workers(c);
}

void cluster_free(cluster *c) {
    buffer *buffers[] = {&c->plan, &c->network, &c->out, &c->notices, &c->error};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}
