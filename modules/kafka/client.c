/* client.c: a client's settings, its life and its errors, and the module's table.
 *
 * librdkafka's log is turned off, and its errors come through a callback on the caller's thread.
 * Every word from it passes client_note, which takes the secrets out. */
#include "modules/kafka/client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Errors ---- */

static bool is_secret(const char *name) {
    return strstr(name, "password") || strstr(name, "secret") || strstr(name, ".pem") ||
           strstr(name, ".config");
}

static bool keep_secrets(kafka_client *c, const kafka_request *r) {
    size_t size = 1;
    for (int i = 0; i < r->setting_count; i++)
        size += strlen(r->settings[i].value) + 1;
    char *end = c->secrets = calloc(size, 1);
    for (int i = 0; end && i < r->setting_count; i++)
        if (is_secret(r->settings[i].name))
            end = stpcpy(stpcpy(end, r->settings[i].value), " ");
    return end;
}

void client_note(kafka_client *c, const char *words) {
    if (c->has_failed)
        return;
    char *text = c->trouble;
    size_t size = (size_t)snprintf(text, KAFKA_WORDS, "%s", words), length;
    if (size >= KAFKA_WORDS && strchr(text, ' ')) /* Half of a secret would not be found. */
        *strrchr(text, ' ') = '\0';
    for (const char *word = c->secrets; word && *word; word += length + 1) {
        length = strcspn(word, " \n");
        for (char *at = text; length && (at = memmem(at, strlen(at), word, length)); at += length)
            memset(at, '*', length);
    }
}

kafka_outcome client_fail(kafka_client *c, const char *words) {
    client_note(c, words);
    c->has_failed = true;
    return KAFKA_FAILED;
}

/* librdkafka recovers from all but a fatal error. It would try wrong credentials for ever. */
static void note_error(rd_kafka_t *kafka, int code, const char *reason, void *client) {
    kafka_client *c = client;
    char cause[2 * KAFKA_WORDS];
    c->has_new_trouble = true;
    if (code == RD_KAFKA_RESP_ERR__FATAL && rd_kafka_fatal_error(kafka, cause, sizeof cause))
        client_fail(c, cause);
    else if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION && !strstr(reason, "transport failure"))
        client_fail(c, reason);
    else if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || !*c->trouble)
        client_note(c, reason);
}

/* ---- Settings ---- */

/* The user may change the usual ones. Those that this librdkafka lacks are passed over. */
static const kafka_setting usual[] = {
    {"client.id", "cql"}, {"reconnect.backoff.max.ms", "2000"}, {NULL, NULL}};

/* The limits on queues are for each partition. */
static const kafka_setting usual_for_consumer[] = {{"socket.timeout.ms", "20000"},
                                                   {"queued.min.messages", "10000"},
                                                   {"queued.max.messages.kbytes", "2048"},
                                                   {"fetch.queue.backoff.ms", "10"},
                                                   {NULL, NULL}};

static const kafka_setting fixed_for_consumer[] = {{"enable.partition.eof", "true"},
                                                   {"auto.offset.reset", "error"},
                                                   {"enable.auto.commit", "false"},
                                                   {"auto.commit.enable", "false"},
                                                   {"enable.auto.offset.store", "false"},
                                                   {"allow.auto.create.topics", "false"},
                                                   {NULL, NULL}};

/* Retries keep the order, and a key goes to the partition that Java's client would choose. */
static const kafka_setting usual_for_producer[] = {{"enable.idempotence", "true"},
                                                   {"partitioner", "murmur2_random"},
                                                   {"queue.buffering.max.kbytes", "32768"},
                                                   {NULL, NULL}};

/* A fetch that waits at one partition's end holds up the others of its broker. */
static kafka_setting usual_wait(const kafka_request *r) {
    return r->produces ? (kafka_setting){"message.timeout.ms", r->is_live ? "0" : "20000"}
                       : (kafka_setting){"fetch.wait.max.ms", r->is_live ? "100" : "2"};
}

static void set_own(rd_kafka_conf_t *conf, const kafka_setting *s) {
    for (; s->name; s++)
        (void)rd_kafka_conf_set(conf, s->name, s->value, NULL, 0);
}

static bool set_given(kafka_client *c, rd_kafka_conf_t *conf, const kafka_setting *s) {
    char why[2 * KAFKA_WORDS];
    if (!strcmp(s->name, "group.id") ||
        rd_kafka_conf_set(conf, s->name, s->value, why, sizeof why) == RD_KAFKA_CONF_OK)
        return true;
    client_fail(c, why);
    return false;
}

static bool configure(kafka_client *c, rd_kafka_conf_t *conf, const kafka_request *r) {
    set_own(conf, usual);
    set_own(conf, r->produces ? usual_for_producer : usual_for_consumer);
    set_own(conf, (kafka_setting[]){usual_wait(r), {NULL, NULL}});
    for (int i = 0; i < r->setting_count; i++)
        if (!set_given(c, conf, &r->settings[i]))
            return false;
    if (r->produces)
        rd_kafka_conf_set_dr_msg_cb(conf, producer_note_delivery);
    else
        set_own(conf, fixed_for_consumer);
    rd_kafka_conf_set_opaque(conf, c);
    rd_kafka_conf_set_error_cb(conf, note_error);
    return set_given(c, conf, &(kafka_setting){"bootstrap.servers", r->brokers});
}

long client_setting(const kafka_client *c, const char *name) {
    char text[32] = "";
    size_t size = sizeof text;
    (void)rd_kafka_conf_get(rd_kafka_conf(c->kafka), name, text, &size);
    return strtol(text, NULL, 10);
}

/* ---- A client's life ---- */

static bool connect_client(kafka_client *c, const kafka_request *r) {
    char why[2 * KAFKA_WORDS] = "";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, NULL);
    if (configure(c, conf, r))
        c->kafka = rd_kafka_new(r->produces ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, conf, why,
                                sizeof why);
    if (c->kafka)
        return r->produces || consumer_open(c);
    rd_kafka_conf_destroy(conf);
    client_fail(c, why);
    return false;
}

bool client_open_topic(kafka_client *c) {
    if (!c->topic && !(c->topic = rd_kafka_topic_new(c->kafka, c->name, NULL)))
        client_fail(c, rd_kafka_err2str(rd_kafka_last_error()));
    return c->topic;
}

static void close_client(kafka_client *c) {
    if (!c)
        return;
    consumer_close(c);
    if (c->topic)
        rd_kafka_topic_destroy(c->topic);
    if (c->kafka)
        rd_kafka_destroy(c->kafka);
    free(c->name);
    free(c->secrets);
    free(c);
}

static kafka_client *open_client(const kafka_request *r, char why[KAFKA_WORDS]) {
    kafka_client *c = malloc(sizeof *c);
    if (c)
        *c = (kafka_client){
            .name = strdup(r->topic),
            .is_live = r->is_live,
            .wake_fd = -1,
            .watcher = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER}};
    if (c && c->name && keep_secrets(c, r) && connect_client(c, r))
        return c;
    snprintf(why, KAFKA_WORDS, "%s", c && c->has_failed ? c->trouble : "out of memory");
    close_client(c);
    return NULL;
}

static const char *trouble(const kafka_client *c) {
    return *c->trouble ? c->trouble : "no broker has answered";
}

static int patience(const kafka_client *c) {
    return (int)client_setting(c, "socket.timeout.ms");
}

static int wake_fd(const kafka_client *c) {
    return c->wake_fd;
}

__attribute__((visibility("default")))
const kafka_module cql_module = {.version = KAFKA_MODULE_VERSION,
                                 .open = open_client,
                                 .close = close_client,
                                 .trouble = trouble,
                                 .patience = patience,
                                 .count_partitions = consumer_count_partitions,
                                 .find_offsets = consumer_find_offsets,
                                 .start = consumer_start,
                                 .stop = consumer_stop,
                                 .take = consumer_take,
                                 .wake_fd = wake_fd,
                                 .check = consumer_check,
                                 .send = producer_send,
                                 .flush = producer_flush};
