/* lanes.h: what one query keeps for each member of an input: see lane.h. */
#pragma once

#include "io/time/watermark.h"

typedef struct {
    int64_t line;      /* How many have been passed. */
    buffer unfinished; /* A record that was still open at the end of the last chunk. */
    int64_t latest, latest_line;
    int64_t latest_read; /* See repeats.h. */
} lane;

/* Start from {mem}. */
typedef struct {
    memory *mem;
    lane *items;
    size_t count, capacity;
} lane_list;

/* NULL if there is no memory. */
lane *lanes_find(lane_list *all, const lane_tag *tag);
void lanes_release(lane_list *all);
void lanes_persist(lane_list *all, archive *a);

/* A row is late by its own lane's clock, unless the stream has gone further. */
watermark lane_watermark(const lane *l, const watermark *stream, int64_t first_time);
/* Takes back that watermark, once it has judged a chunk, and moves the stream's. */
void lane_advance(lane *l, const watermark *own, const lane_tag *tag, watermark *stream);
