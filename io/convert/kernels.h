/* kernels.h: a column of fields to a column of values, for the usual spellings only.
 *
 * A kernel lists the rows that it does not recognise in `misses`, and returns how many there are;
 * conversion.h reads those. What it does recognise, it reads as target.h would. It may read
 * ARENA_PADDING bytes from the start of any field. */
#pragma once

#include "io/schema/conversion.h"
#include "io/text/simd.h"

/* What is known of a block of delimited text. */
typedef struct {
    /* These may also be true on account of text just after the last mark. */
    bool quotes, doubled_quotes, quoted_line_ends, non_ascii;
} text_index;

/* Field i lies strictly between the offsets marks[i * stride] and marks[i * stride + 1]. */
typedef struct {
    const char *text;
    const uint32_t *marks;
    size_t stride;
    uint32_t count;
} field_list;

typedef struct {
    const char *bytes;
    uint32_t length;
} field_text;

ALWAYS_INLINE field_text field_at(const field_list *f, uint32_t row) {
    const uint32_t *marks = f->marks + row * f->stride;
    uint32_t start = marks[0] + 1;
    return (field_text){f->text + start, marks[1] - start};
}

/* The fields without the padding around them. `room` is for two marks a field. */
field_list fields_trim(field_list f, uint32_t *room);
/* The fields without their quotes, and without a final CR if they end lines. */
field_list fields_unwrap(field_list f, bool end_lines, uint32_t *room);
bool fields_hold_quotes(field_list f);
/* Undoes the doubled quotes of unwrapped fields, in a copy at `text`, and returns its length. It
 * may write ARENA_PADDING bytes more. `f.marks` are rewritten, as `room`, to suit the copy. */
uint32_t fields_unescape(field_list f, simd_level simd, uint32_t *room, char *text);

/* Sets `*borrows` if a value points into the text. */
uint32_t read_texts(field_list f, simd_level simd, text_ref *out, bool *borrows, uint32_t *misses);
uint32_t read_reals(field_list f, char decimal_mark, simd_level simd, double *out,
                    uint32_t *misses);
uint32_t read_integers(field_list f, simd_level simd, int64_t *out, uint32_t *misses);

/* What read_timestamps has learnt of a column. */
typedef struct timestamp_memo timestamp_memo;
/* Times with no zone get `mark`: LOCAL_MARK or 0. */
timestamp_memo *timestamp_memo_new(int64_t mark, arena *a);
uint32_t read_timestamps(field_list f, timestamp_memo *memo, simd_level simd, int64_t *micros,
                         uint32_t *misses);
/* Turns what that has read into nanoseconds, with the next three digits if `is_fine`. */
uint32_t refine_timestamps(field_list f, bool is_fine, int64_t *times, uint32_t *misses,
                           uint32_t missed);
/* Timestamps that are written in any other way, as `t` reads them. */
uint32_t read_like_times(field_list f, const conversion *t, simd_level simd, int64_t *micros,
                         uint32_t *misses);
