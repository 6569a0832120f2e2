/* link.h: from kafka://HOST:PORT/TOPIC and the user's options to a client of the module. */
#pragma once

#include "core/failure.h"
#include "core/memory.h"
#include "io/kafka/options.h"

/* Start from zeros. */
typedef struct {
    const kafka_module *module;
    kafka_client *client;
} kafka_link;

/* It does not wait for a broker. Of `how`, only `produces` and `is_live` are set. */
status kafka_link_open(kafka_link *link, const char *address, const kafka_options *options,
                       kafka_request how, memory *mem, failure *err);
void kafka_link_close(kafka_link *link);

static inline const char *kafka_link_trouble(const kafka_link *link) {
    return link->module->trouble(link->client);
}
