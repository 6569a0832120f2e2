/* operators.h: the two operators that turn a source's chunks into streams.
 *
 * One Scan serves all the queries that read a source, and each has a Sequence after it, whose
 * parameter is its scan_plan. Scan's batch has no columns; its payload is a batch for each plan. */
#pragma once

#include "io/source/scan_plan.h"

/* Scan's parameter. */
typedef struct {
    scan_plan all;           /* Each conversion that some plan has, once. */
    const scan_plan **plans; /* No two are equal. */
    int count;
} scan_group;

extern const operator_class scan_class, sequence_class;
extern const payload_kind scan_payload;
