/* host.h: a handle as a host program would hold it, with all that it prints kept as text. */
#pragma once

#include "engine/cql.h"
#include "tests/support/testing.h"

typedef struct {
    cql *db;
    /* Bytes as they came. A CQL_ROW is a line of its time and op, if the result shows them, and
     * its values: each a SQL literal, with any number in full whatever its type, and a timestamp
     * in microseconds. */
    buffer out;
    buffer notices;  /* One to a line. */
    cql_shape shape; /* Of the latest result. */
    int begun, ended;
} host;

/* The format is csv unless `options`, which are as for host_set, say otherwise. */
void host_open(host *h, const char *options);
/* Sets each NAME=VALUE or NAME of a list separated by spaces. */
void host_set(host *h, const char *options);
/* Fails the test if the handle leaked. */
void host_close(host *h);

/* The callback; its context is the host. */
cql_callback host_event;
cql_status host_execute(host *h, const char *script);
cql_status host_register(host *h, const char *script);

/* Appends a comma and the value as `out` has it. */
void host_print_value(buffer *out, cql_value x);

/* Fails the test with the handle's message unless the call gave CQL_OK. */
void assert_ok(const host *h, cql_status outcome);
/* Checks what was printed since the last such check. */
void assert_printed(host *h, const char *expected);
void assert_refused(const host *h, cql_status outcome, cql_status expected, const char *words);
