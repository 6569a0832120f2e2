/* streams.h: the relation-to-stream operators, and those that order and cut a result.
 *
 * Under rstream a window may give *snapshots* in place of changes: the rows of an instant are the
 * whole relation, which is empty at a tick that has none. Nothing is retracted, so their rstream is
 * what Istream makes of them. */
#pragma once

#include "brooklet/operator.h"
#include "core/time/cadence.h"

/* These need WRAP_INSTANTS, unless their input is append-only. `Changes` gives each instant's net
 * deletions and then its net insertions; `Net` does the same within a relation. */
extern const operator_class istream_class;
extern const operator_class dstream_class;
extern const operator_class changes_class;
extern const operator_class net_class;
/* Needs WRAP_INSTANTS. Its parameter is the slide_list of what it reads. */
extern const operator_class rstream_class;
/* The relation as it is when input ends. */
extern const operator_class final_class;

typedef struct {
    const sort_key *keys;
    int count;
} order_params;

/* Sorts the rows of each instant, stably, with deletions first. Needs WRAP_INSTANTS. */
extern const operator_class order_class;

typedef struct {
    int64_t after, through; /* The rows to pass on, by their numbers from 1. */
} limit_params;

/* Cuts a stream, and ends it as soon as it can. */
extern const operator_class limit_class;
