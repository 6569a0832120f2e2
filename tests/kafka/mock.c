/* mock.c: librdkafka's mock cluster on loopback, for the tests and the benchmark.
 *
 * Usage: kafka-mock BROKERS. It prints the brokers' addresses, then obeys lines on its standard
 * input until that ends, and answers each with "ok" or a fault:
 *
 *     topic NAME PARTITIONS            down BROKER, up BROKER      (-1 for all)
 *     leader NAME PARTITION BROKER     refuse API CODE COUNT       (the next requests of that kind)
 *     send NAME PARTITION MILLIS TEXT  (a message with a timestamp, which kcat cannot give) */
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORDS = 5, PATIENCE_MILLIS = 60000 };

static long number(const char *word) {
    return strtol(word, NULL, 10);
}

static rd_kafka_t *open_client(const char *brokers) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, NULL);
    if (brokers && rd_kafka_conf_set(conf, "bootstrap.servers", brokers, NULL, 0))
        return NULL;
    return rd_kafka_new(RD_KAFKA_PRODUCER, conf, (char[256]){0}, 256);
}

static rd_kafka_resp_err_t send_message(rd_kafka_mock_cluster_t *cluster, char **words) {
    rd_kafka_t *producer = open_client(rd_kafka_mock_cluster_bootstraps(cluster));
    if (!producer)
        return RD_KAFKA_RESP_ERR__FAIL;
    rd_kafka_resp_err_t code = rd_kafka_producev(
        producer, RD_KAFKA_V_TOPIC(words[1]), RD_KAFKA_V_PARTITION((int32_t)number(words[2])),
        RD_KAFKA_V_TIMESTAMP(number(words[3])), RD_KAFKA_V_VALUE(words[4], strlen(words[4])),
        RD_KAFKA_V_END);
    code = code ? code : rd_kafka_flush(producer, PATIENCE_MILLIS);
    rd_kafka_destroy(producer);
    return code;
}

static rd_kafka_resp_err_t obey(rd_kafka_mock_cluster_t *cluster, char **words, int count) {
    const char *verb = count ? words[0] : "";
    if (!strcmp(verb, "topic") && count == 3)
        return rd_kafka_mock_topic_create(cluster, words[1], (int)number(words[2]), 1);
    if (!strcmp(verb, "leader") && count == 4)
        return rd_kafka_mock_partition_set_leader(cluster, words[1], (int32_t)number(words[2]),
                                                  (int32_t)number(words[3]));
    if (!strcmp(verb, "down") && count == 2)
        return rd_kafka_mock_broker_set_down(cluster, (int32_t)number(words[1]));
    if (!strcmp(verb, "up") && count == 2)
        return rd_kafka_mock_broker_set_up(cluster, (int32_t)number(words[1]));
    if (!strcmp(verb, "send") && count == 5)
        return send_message(cluster, words);
    if (strcmp(verb, "refuse") != 0 || count != 4)
        return RD_KAFKA_RESP_ERR__INVALID_ARG;
    for (long i = number(words[3]); i > 0; i--)
        rd_kafka_mock_push_request_errors(cluster, (int16_t)number(words[1]), 1,
                                          (rd_kafka_resp_err_t)number(words[2]));
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

int main(int total, char **arguments) {
    rd_kafka_t *owner = total == 2 ? open_client(NULL) : NULL;
    rd_kafka_mock_cluster_t *cluster =
        owner ? rd_kafka_mock_cluster_new(owner, (int)number(arguments[1])) : NULL;
    if (!cluster) {
        fputs("usage: kafka-mock BROKERS\n", stderr);
        return EXIT_FAILURE;
    }
    puts(rd_kafka_mock_cluster_bootstraps(cluster));
    for (char line[1024]; !fflush(stdout) && fgets(line, sizeof line, stdin);) {
        char *words[MOST_WORDS], *rest = line;
        int count = 0;
        while (count < MOST_WORDS && (words[count] = strtok_r(rest, " \n", &rest)))
            count++;
        rd_kafka_resp_err_t code = obey(cluster, words, count);
        puts(code ? rd_kafka_err2str(code) : "ok");
    }
    rd_kafka_mock_cluster_destroy(cluster);
    rd_kafka_destroy(owner);
    return EXIT_SUCCESS;
}
