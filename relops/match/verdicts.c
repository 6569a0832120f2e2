/* verdicts.c: finding matches in linear time, where a row's variables depend on that row alone.
 *
 * Invariant: for each kept row and each position, a verdict says what backtracking would come to
 * if that position took that row. It follows from the next row's verdicts, whichever row the match
 * started at, and changes at most twice. So a new row's effect is carried backward until nothing
 * changes, at an amortised cost of the pattern's size.
 *
 * Threads that run forward would have to start again after each match, or be kept apart for each
 * start under `within`. Either costs the square of the rows. */
#include "relops/match/state.h"

/* A verdict of 0 is that every way on fails. */
enum {
    WAITS = 1,  /* The first way that has not failed needs more rows. */
    CAN_END = 2 /* Some way ends within the rows so far. Without WAITS, it is the first. */
};

enum { STEP_BITS = 8 };

/* A row's verdicts, and what they make of the row before if that passes every test. */
struct verdict_step {
    uint64_t next, own;
};

ALWAYS_INLINE uint8_t verdict_of(const match_position *at, const uint8_t *next) {
    unsigned verdict = 0;
    for (int i = at->count; i--;) {
        unsigned preferred = next[at->choices[i]];
        verdict = preferred | (verdict & (CAN_END | WAITS * !preferred));
    }
    return (uint8_t)verdict;
}

ALWAYS_INLINE uint8_t *verdicts_at(const matcher *m, match_key *key, uint32_t index) {
    return (uint8_t *)mark_at(m, key, index)->verdicts;
}

status verdicts_open(matcher *m, arena *lasting) {
    const match_pattern *pattern = &m->params->pattern;
    size_t count = (size_t)pattern->position_count;
    m->beyond = arena_alloc(lasting, 2 * count);
    m->steps = arena_zalloc(lasting, sizeof *m->steps << STEP_BITS);
    if (!m->beyond || !m->steps)
        return ERR_MEMORY;
    memset(m->beyond, WAITS, count);
    m->beyond[0] = CAN_END;
    m->fresh = m->beyond + count;
    for (size_t p = 1; p < count; p++)
        m->fresh[p] = verdict_of(&pattern->positions[p], m->beyond);
    return OK;
}

/* A small pattern's verdicts are one word, and few words occur, so what they lead to is cached. */
static void carry_words(const matcher *m, match_key *key, uint64_t next) {
    const match_pattern *pattern = &m->params->pattern;
    for (uint32_t index = key->rows.count - 1; index--;) {
        verdict_step *known = &m->steps[next * HASH_SPREAD >> (64 - STEP_BITS)];
        if (UNLIKELY(known->next != next)) {
            *known = (verdict_step){next, CAN_END};
            for (int p = 1; p < pattern->position_count; p++)
                known->own |= (uint64_t)verdict_of(&pattern->positions[p], (uint8_t *)&known->next)
                              << 8 * p;
        }
        uint64_t *own = mark_at(m, key, index)->verdicts;
        uint64_t alive = ((*own | *own >> 1) & UINT64_MAX / 0xFF) * (WAITS | CAN_END);
        next = known->own & alive;
        if (next == *own)
            return;
        *own = next;
    }
}

/* Looks only at the positions that may choose one whose verdict has changed. */
static void carry(const matcher *m, match_key *key) {
    const match_position *positions = m->params->pattern.positions;
    const int count = m->params->pattern.position_count;
    uint32_t index = key->rows.count - 1;
    for (int lowest = 1, highest = count - 1; lowest <= highest && index--;) {
        uint8_t *own = verdicts_at(m, key, index), *next = verdicts_at(m, key, index + 1);
        int p = lowest, last = highest;
        for (lowest = count, highest = 0; p <= last; p++) {
            uint8_t verdict = own[p] & WAITS ? verdict_of(&positions[p], next) : own[p];
            if (verdict != own[p]) {
                own[p] = verdict;
                lowest = MIN(lowest, positions[p].lowest);
                highest = MAX(highest, positions[p].highest);
            }
        }
    }
}

void verdicts_add(const matcher *m, match_key *key) {
    const match_position *positions = m->params->pattern.positions;
    const int count = m->params->pattern.position_count;
    const uint64_t *row = key_queue_at(&m->queues, &key->rows, key->rows.count - 1);
    uint64_t *words = mark_at(m, key, key->rows.count - 1)->verdicts, word = CAN_END;
    for (unsigned p = 1; p < (unsigned)count; p++) {
        uint64_t verdict = m->fresh[p] * (uint64_t)passes_test(m, row, positions[p].variable);
        words[p / 8] = word = (p % 8 ? word : 0) | verdict << p % 8 * 8;
    }
    if (count <= 8)
        carry_words(m, key, *words = word);
    else
        carry(m, key);
}

uint32_t verdicts_find(const matcher *m, match_key *key, head_state head) {
    const match_position *positions = m->params->pattern.positions;
    uint8_t verdict = verdict_of(positions, verdicts_at(m, key, 0));
    if (verdict & WAITS && head == HEAD_OPEN)
        return UNDECIDED;
    if (!(verdict & CAN_END))
        return 0;
    const uint16_t *choice = positions->choices;
    for (uint32_t length = 0;; length++) {
        const uint8_t *own = length < key->rows.count ? verdicts_at(m, key, length) : m->beyond;
        while (!(own[*choice] & CAN_END))
            choice++;
        if (!*choice)
            return length;
        mark_at(m, key, length)->position = *choice;
        choice = positions[*choice].choices;
    }
}
