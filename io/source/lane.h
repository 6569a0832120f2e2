/* lane.h: what a chunk carries if its input is made of several others, its *members*.
 *
 * Each member has a lane in every Sequence, with line numbers and a clock of its own. Rows leave
 * the lanes by time, and then by rank, so no result depends on the order in which chunks are cut.
 */
#pragma once

#include "io/source.h"

typedef struct {
    int64_t time, rank;
} merge_point;

#define MERGE_END ((merge_point){TIME_NEVER, INT64_MAX})

static inline bool merge_is_before(merge_point a, merge_point b) {
    return a.time != b.time ? a.time < b.time : a.rank < b.rank;
}

#define FILE_COLUMN "_file"
#define TIMESTAMP_COLUMN "_timestamp"

/* In `fields`, for a field that the member lacks, and for the one that holds its name. */
enum { FIELD_MISSING = -1, FIELD_FILE_NAME = -2 };

/* `member`, `fields` and `reached` last until every Sequence has passed the chunk. */
typedef struct {
    /* NULL for a partition of a topic. It has the input's own fields, and each of its chunks has
     * in `lines_before` the offset at which it starts. */
    source *member;
    const int *fields; /* The member's field for each of the input's. */
    const char *name;
    int lane;
    bool starts; /* The lane is new. */
    bool rests;  /* It has nothing more for now, so it holds no other back. */
    /* In microseconds: how far it is known to have come, and the least of the other lanes. */
    merge_point own, others;
    int64_t *reached; /* The Sequences raise it to the time of the lane's latest row. */
} lane_tag;
