/* log.h: what the formats of logs share.
 *
 * A format splits an array of lines. The general path gives it one, and the fast path a run. Only
 * the columns in use are written, and whether a line fits never depends on which those are. */
#pragma once

#include "core/number/digits.h"
#include "io/convert/lines.h"
#include "io/text/words.h"

enum { LOG_RUN = 256, SEARCH_STEP = 32 };

/* The first member of a format's splitter. */
typedef struct log_splitter {
    /* Fills in a row, which starts as NULLs, for each line up to the first that does not fit, and
     * returns how many those are. The rows after them may be left in any state. */
    uint32_t (*split)(struct log_splitter *s, const record_field *lines, uint32_t count,
                      record_field *rows);
    const char *misfit; /* What to say of that line. */
    int width;          /* Of a row. */
    int *slots;         /* For each column of the format, its place in a row or -1. */
    uint32_t reach;     /* How many lines to try next: few after one that did not fit. */
    bool is_quick;      /* Short cuts may be taken. */
    simd_level simd;
    arena *keep;
    status outcome; /* ERR_MEMORY once `keep` has failed. */
} log_splitter;

/* Makes a zeroed splitter of `size` bytes that starts as `model`, for `names` among `columns`. */
status log_open(size_t size, log_splitter model, record_columns columns, const char *const *names,
                int count, arena *a, void **splitter);
/* A line_format's `split` and `split_plain`. */
status log_split(void *splitter, const char *line, size_t length, arena *text, record_field *fields,
                 const char **why);
status log_split_plain(void *splitter, line_run *run);
/* A copy in which a backslash and a character of `codes` become that of `meanings`. */
record_field log_unescape(log_splitter *s, record_field f, const char *codes, const char *meanings);

#define MISFIT(what) "the line is not " what "; see --multiline and --skip-unmatched"

#define LOG_COLUMNS(list) ((record_columns){(const char **)(list), .count = COUNT_OF(list)})

/* A dash stands for no value. */
ALWAYS_INLINE record_field log_value(const char *start, const char *end) {
    uint32_t length = (uint32_t)(end - start);
    return length == 1 && *start == '-' ? (record_field){0} : (record_field){start, length};
}

ALWAYS_INLINE void log_put(const log_splitter *s, record_field *row, int column, record_field f) {
    if (s->slots[column] >= 0)
        row[s->slots[column]] = f;
}

/* A bit for each of SEARCH_STEP bytes that is `c`. */
ALWAYS_INLINE uint32_t places_of(const char *p, char c) {
#if HAS_X86_CODE
    __m128i wanted = _mm_set1_epi8(c);
    __m128i low = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)p), wanted);
    __m128i high = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)p + 1), wanted);
    return (uint32_t)_mm_movemask_epi8(low) | (uint32_t)_mm_movemask_epi8(high) << 16;
#else
    uint32_t places = 0;
    for (int i = 0; i < SEARCH_STEP; i++)
        places |= (uint32_t)(p[i] == c) << i;
    return places;
#endif
}

/* The first of either byte, or else `end`, which is in padded text. Fields are too short for
 * memchr to pay. */
ALWAYS_INLINE const char *find_either(const char *p, const char *end, char a, char b) {
    do {
        uint32_t places = places_of(p, a) | places_of(p, b);
        if (LIKELY(places))
            return MIN(p + __builtin_ctz(places), end);
    } while ((p += SEARCH_STEP) < end);
    return end;
}

ALWAYS_INLINE const char *find_byte(const char *p, const char *end, char c) {
    return find_either(p, end, c, c);
}

/* The first `c` that no backslash escapes, or else `end`. */
ALWAYS_INLINE const char *find_unescaped(const char *p, const char *end, char c) {
    while ((p = find_either(p, end, c, '\\')) < end && *p != c)
        p = MIN(p + 2, end);
    return p;
}

/* The text up to the next space, which `*p` then passes. */
ALWAYS_INLINE record_field take_word_at(const char **p, const char *end) {
    const char *start = *p, *stop = find_byte(start, end, ' ');
    *p = stop + (stop < end);
    return log_value(start, stop);
}

static inline bool starts_as_iso_time(record_field f) {
    const char *p = f.bytes;
    return f.length >= strlen("2010-01-21T09:30:00") && is_digit(p[0]) && p[4] == '-' &&
           p[7] == '-' && p[10] == 'T' && p[13] == ':';
}
