/* targets.h: the fuzz targets. Each takes any bytes, and aborts if it finds a fault. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base.h"

int fuzz_query(const uint8_t *data, size_t size);
int fuzz_sawzall(const uint8_t *data, size_t size);
int fuzz_streamit(const uint8_t *data, size_t size);
int fuzz_csv(const uint8_t *data, size_t size);
int fuzz_json(const uint8_t *data, size_t size);
int fuzz_log(const uint8_t *data, size_t size);
int fuzz_number(const uint8_t *data, size_t size);
int fuzz_timestamp(const uint8_t *data, size_t size);

#define REQUIRE(fact)                                                                              \
    ((fact) ? (void)0                                                                              \
            : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #fact), abort()))

/* Each line that is not empty gets a block of its own, so that reading past it is noticed. */
static inline void for_each_line(const uint8_t *data, size_t size,
                                 void (*check)(const char *, size_t)) {
    for (size_t at = 0, length; at < size; at += length + 1) {
        const uint8_t *end = memchr(data + at, '\n', size - at);
        length = end ? (size_t)(end - data) - at : size - at;
        char *line = length ? malloc(length) : NULL;
        if (line)
            check(memcpy(line, data + at, length), length);
        free(line);
    }
}
