/* merge.h: which partition is read next, and its messages as a chunk of its lane (lane.h). */
#pragma once

#include "io/kafka/topic.h"

void partitions_init(topic *t);
/* Leaves `*item` alone if there is nothing new to tell. */
status partitions_cut(topic *t, batch **item, failure *err);
/* In how many microseconds to cut again, though nothing comes; 0 for never. */
int64_t partitions_interval(const topic *t);
