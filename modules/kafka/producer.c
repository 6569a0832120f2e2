/* producer.c: writing messages. librdkafka retries each until it is acknowledged or its time is
 * up, and then reports on it. A report is served only by these calls, on the caller's thread. */
#include <stdio.h>

#include "modules/kafka/client.h"

void producer_note_delivery(rd_kafka_t *kafka, const rd_kafka_message_t *message, void *client) {
    kafka_client *c = client;
    char why[2 * KAFKA_WORDS];
    c->delivered += !message->err;
    if (!message->err || c->has_failed)
        return;
    bool has_cause = message->err == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT && *c->trouble;
    if (!rd_kafka_fatal_error(kafka, why, sizeof why))
        snprintf(why, sizeof why, "%s%s%s", rd_kafka_err2str(message->err), has_cause ? "; " : "",
                 has_cause ? c->trouble : "");
    client_fail(c, why);
}

kafka_outcome producer_send(kafka_client *c, const kafka_event *m, int millis) {
    if (c->has_failed || !client_open_topic(c))
        return KAFKA_FAILED;
    if (!rd_kafka_produce(c->topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, (void *)m->value,
                          m->length, m->key, m->key_length, NULL))
        return KAFKA_OK;
    rd_kafka_resp_err_t code = rd_kafka_last_error();
    bool is_full = code == RD_KAFKA_RESP_ERR__QUEUE_FULL;
    if (is_full && !rd_kafka_outq_len(c->kafka))
        return client_fail(c, "a message is larger than queue.buffering.max.kbytes");
    rd_kafka_poll(c->kafka, is_full ? millis : 0);
    return is_full && !c->has_failed ? KAFKA_AGAIN : client_fail(c, rd_kafka_err2str(code));
}

/* A flush sends at once what would linger, so a mere look does not make one. */
kafka_outcome producer_flush(kafka_client *c, int millis, int64_t *delivered) {
    if (millis && !c->has_failed)
        (void)rd_kafka_flush(c->kafka, millis); /* What is left is counted below. */
    rd_kafka_poll(c->kafka, 0);
    *delivered = c->delivered;
    return c->has_failed ? KAFKA_FAILED : rd_kafka_outq_len(c->kafka) ? KAFKA_AGAIN : KAFKA_OK;
}
