/* silence.h: what the passing of time means to a live input: pauses, heartbeats, arrival times. */
#pragma once

#include "io/source.h"
#include "io/source/chunk.h"

enum { PAUSE_MICROS = 100000, NOTICE_MICROS = 5000000 };

/* Times are source_clock's, but for the last three. */
typedef struct {
    int64_t heard;        /* When the last rows came. */
    int64_t next_reading; /* Of the clock, for a heartbeat or for times of arrival. */
    int64_t next_look;    /* At a followed file. */
    int64_t pause_due;    /* TIME_NEVER if no instant is open. */
    int64_t record_due;   /* When an unfinished record is given up, if it holds rows back. */
    int64_t record_line;  /* That record's, by serial number. */
    bool awaited, noticed;
    int64_t arrival;    /* The last reading of the wall clock that was given. */
    int64_t first_time; /* Of a row, in microseconds; TIME_NEVER before there is one. */
    int64_t neighbour;  /* The furthest that an input beside it has come. */
} silence;

/* In microseconds since 1970. */
int64_t wall_clock(void);
/* Notes what source_next gives, perhaps NULL, and adds its time of arrival. */
void silence_note(source *s, chunk *c);
