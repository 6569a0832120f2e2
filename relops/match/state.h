/* state.h: what the files of the matcher share.
 *
 * A key keeps its rows from the earliest at which a match may still start: its *head*. There are
 * two ways to find the match that starts there. Both give the one that backtracking finds first,
 * and both give it as soon as nothing that backtracking would try before it can still succeed. */
#pragma once

#include "core/rows/key_queue.h"
#include "core/rows/keytable.h"
#include "core/rows/ring.h"
#include "relops/match/match.h"
#include "windows/aggregate_set.h"

/* Follows each kept row. */
typedef struct {
    int64_t time, ordinal;
    uint64_t serial;     /* Counts the kept rows of all keys. */
    uint16_t position;   /* That takes it, in the match that was found or is being tried. */
    uint16_t tried;      /* search.c: how many of that position's choices. */
    uint64_t verdicts[]; /* verdicts.c: a byte for each position. search.c keeps text there. */
} row_mark;

typedef struct verdict_step verdict_step;

typedef struct {
    int64_t matches;
    uint32_t depth; /* search.c: the rows on the path, */
    uint16_t tried; /* and how many of the first choices it has tried. */
    key_queue rows;
} match_key;

/* Matches whose measures are yet to be worked out. */
typedef struct {
    int64_t time, ordinal, number;
    uint32_t end; /* Of its rows. */
} found_match;

typedef struct {
    batch *classified; /* Holds their text, and is filled in last. NULL if there are none. */
    uint64_t *rows;    /* Each is followed by its variable. */
    found_match *matches;
    size_t row_count, row_capacity, count, capacity;
} found_matches;

typedef struct {
    const match_params *params;
    key_queues queues;
    keytable keys;
    ring deadlines; /* Under `within`: the key and time of each of the latest serials. */
    uint64_t serial;
    int64_t latest;
    found_matches found;
    /* verdicts.c: those past the last row, and those of the last row if it passes every test. */
    uint8_t *beyond, *fresh;
    verdict_step *steps;
    /* search.c */
    aggregate_set set;
    char *states;
    vector *columns;
    keytable dead_ends;
    buffer bytes;
    arena scratch;
} matcher;

ALWAYS_INLINE row_mark *mark_at(const matcher *m, match_key *key, uint32_t index) {
    return (row_mark *)(key_queue_at(&m->queues, &key->rows, index) + m->queues.layout.words);
}

ALWAYS_INLINE bool passes_test(const matcher *m, const uint64_t *row, int variable) {
    int test = m->params->variables[variable].test;
    if (test < 0)
        return true;
    return row[m->queues.layout.fields[test].at] != 0; /* A NULL is packed as 0. */
}

/* Whether more rows can join the head's match. */
typedef enum { HEAD_OPEN, HEAD_EXPIRED, HEAD_AT_END } head_state;

/* The two `find`s give the match's length, which is 0 if there is none, or else this. They leave
 * each of its rows marked with its position. */
#define UNDECIDED UINT32_MAX

/* verdicts.c: for patterns that recall nothing. */
status verdicts_open(matcher *m, arena *lasting);
/* Takes in the key's last row. */
void verdicts_add(const matcher *m, match_key *key);
uint32_t verdicts_find(const matcher *m, match_key *key, head_state head);

/* search.c: for any pattern. */
status search_open(matcher *m, step *s);
status search_find(matcher *m, step *s, match_key *key, head_state head, uint32_t *length);
/* Gives up the path. */
void search_reset(const matcher *m, match_key *key);

/* measure.c */
/* Copies the key's first `length` rows as a match. `match.end` is left out. */
status found_add(matcher *m, step *s, match_key *key, uint32_t length, found_match match);
status found_flush(matcher *m, step *s);
