/* feeder.h: runs one source through its reader, and keeps the rows and messages as text. */
#pragma once

#include "brooklet/executor.h"
#include "io/feed.h"
#include "tests/support/testing.h"

enum { FEEDER_COLUMNS = 16 };

typedef struct {
    /* Set before feeder_open. */
    source_options options;
    /* The columns to read, such as "k:text v:real"; NULL for all, as text. */
    const char *wanted;
    timing timing; /* TIMING_COLUMN takes what source_find_time finds. */
    int threads, readers;
    long fail_after; /* If positive, the allocation of that number fails. */
    buffer *resume;  /* Saved state to start from. */

    /* A line for each row: its time and `@` if it is timed, `-` if deleted, values between bars. */
    buffer rows;
    buffer messages;
    progress progress;
    source_reporter reporter;
    failure err;
    source *source;

    memory mem, text_mem;
    arena arena;
    program program;
    executor *executor;
    int queue;
    time_scale scale;
} feeder;

/* Reads `path`, or pushed input if that is NULL. The feeder must not move afterwards. */
void feeder_init(feeder *f, const char *path, const char *wanted);
void feeder_option(feeder *f, const char *name, const char *text);
status feeder_open(feeder *f);
/* Feeds until the source is dry or has ended. */
status feeder_pump(feeder *f);
/* Waits as the engine does until the rows so far are `expected`, and fails if they never are. */
void feeder_await(feeder *f, const char *expected);
/* One wait, and what follows it. */
void feeder_wait(feeder *f);
void feeder_save(feeder *f, buffer *out);
/* Closes the source, which gives its last warnings, and checks that all memory was freed. */
void feeder_stop(feeder *f);
/* Opens, pumps and stops. */
status feeder_run(feeder *f);
void feeder_free(feeder *f);
