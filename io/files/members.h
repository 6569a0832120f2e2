/* members.h: the files of an input that has many, each a source of its own.
 *
 * A member is open only while it is being read. Otherwise it is *parked*: all there is of it is
 * the bytes that source_persist saved, so it takes no descriptor and no buffer. */
#pragma once

#include "io/bytes/identity.h"
#include "io/source/class.h"

/* A file that has not changed for this long is no longer being written. */
enum { SETTLING_MICROS = 10000000 };

typedef struct {
    char *path; /* NULL once the file is gone; the lane is then free. */
    int lane;
    file_identity id; /* As it was when it was last queued. */
    buffer parked;    /* Empty until it has been described. */
    source *open;
    /* While it is open. If too many others are, it is read for one stint, up to a position. */
    const int *fields;
    bool stays_open;
    int64_t stint_end;

    int64_t rank;
    int64_t reached;    /* As lane_tag has it; TIME_START while its first time is not known. */
    int64_t last_chunk; /* Its position in the input. */
    bool has_read;      /* Some of its rows have been given or passed over. */
    bool is_found;      /* The listing in hand has found it. */
    bool has_lane;      /* The Sequences know it. */
    bool due;           /* It may have more to give, */
    bool queued;        /* and is waiting for its turn. */
    bool is_quiet; /* It has been read once more after a pause, for a record that was held back. */
    bool is_awaited; /* A warning has said that it lacks its end. */
    bool has_ended;  /* A last line with no line end has been given too. */
} member;

/* A source that chunks may still point into. */
typedef struct {
    source *source;
    int64_t last_chunk;
} retired_source;

typedef struct {
    source *parent;
    source_reporter reporter; /* The members'. */
    int notices;
    member **items; /* By lane. */
    int count;
    int next_free; /* No lane before it is free. */
    retired_source *retired;
    size_t retired_count, retired_capacity;
    bool has_waited; /* There was no row at first, so all rows are new. */
    int open_count;  /* Without the retired. */
} member_list;

void members_init(member_list *all, source *parent);
void members_free(member_list *all);
/* It has yet to be described, and is due unless it is empty. */
status members_add(member_list *all, const char *path, const file_identity *id, member **out);
status member_rename(member_list *all, member *m, const char *path);
void member_forget(member *m);

/* Opens a member for the first time, as a finished file, and finds its fields. */
status member_describe(member_list *all, member *m, bool from_end, failure *err);
/* Opens a member that is parked. */
status member_open(member_list *all, member *m, bool follow, failure *err);
/* Saves an open member's place in `parked`. */
status member_save(member *m, failure *err);
/* Closes it, once the Sequences have passed its chunks. What is not saved is read again. */
status member_close(member_list *all, member *m);
/* Closes the retired sources that can be. */
void members_sweep(member_list *all);

static inline bool member_is_packed(const member *m) {
    return name_is_packed(m->path, &(size_t){0});
}

/* For how many microseconds a file has not changed. */
static inline int64_t file_age(const file_facts *facts) {
    return wall_clock() - facts->modified / 1000;
}

status members_persist(member_list *all, archive *a, failure *err);
