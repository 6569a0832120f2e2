/* options.h: what the user says to librdkafka, for an input or an output. */
#pragma once

#include "io/kafka/module.h"

enum { MAX_KAFKA_SETTINGS = 24 };

/* A later field overrides an earlier one. The text is read only while its user is being opened. */
typedef struct {
    const char *file;  /* Its lines are NAME=VALUE, */
    const char *lines; /* as these are. */
    kafka_setting settings[MAX_KAFKA_SETTINGS];
    int setting_count;
} kafka_options;
