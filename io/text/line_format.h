/* line_format.h: the part of a text_format that splits records, if each is one line. */
#pragma once

#include "core/buffer.h"
#include "core/failure.h"
#include "io/schema/field.h"
#include "io/text/simd.h"

/* Consecutive lines that are being split, each into a row of one field for each name. */
typedef struct {
    const char *next, *end; /* The complete lines that are left. */
    record_field *fields;   /* Room for `most` rows; those from `count` on start as NULLs. */
    uint32_t count, most;
    arena *keep; /* For fields that do not point into their line. */
    simd_level simd;
    bool is_utf8; /* Until a splitter says otherwise: the lines that it has added are valid. */
} line_run;

/* A format with one record a line. Text is UTF-8, though perhaps not valid, and ARENA_PADDING
 * bytes after the end of a sample or a line may be read. */
typedef struct {
    /* Lists the columns found in `sample`: whole lines, perhaps none, some perhaps blank or bad.
     * `argument` is the pattern, where there is one. The result lives in `a`. */
    status (*find_columns)(const char *argument, const char *sample, size_t length, arena *a,
                           record_columns *out, failure *err);
    /* Makes in `a` a splitter for the distinct columns `names` (perhaps none), matched exactly or
     * else without regard to case. A name that no line has is always NULL. It is called for each
     * block of about 256 KB, on any thread, and the splitter is used on that thread alone. */
    status (*open)(const char *argument, const char *const *names, int count, arena *a,
                   void **splitter);
    /* Fills in one field for each name. `line` is not blank and has no line end. Fields point
     * into the line or into `text`. A bad line gives ERR_DATA, and a constant in `*why`,
     * or NULL there if it is only a remark. */
    status (*split)(void *splitter, const char *line, size_t length, arena *text,
                    record_field *fields, const char **why);
    /* NULL, or a faster way to the same fields. It adds lines to the run, and may stop at any; it
     * does at one that is blank or bad. A splitter's runs all go forward through one text. */
    status (*split_plain)(void *splitter, line_run *run);
    bool is_utf8;   /* Fields that `split` points into a line are valid UTF-8. */
    bool takes_any; /* A line that does not fit is a row all the same, with the fields it got. */

    /* These two are for a format that writes a record in pieces. The first follows `split`, for
     * the line that starts `text`: it adds later pieces, or says that this one has been added. */
    status (*join)(void *splitter, record_field text, arena *keep, record_field *fields,
                   bool *is_taken);
    /* How much of these complete lines leaves no piece waiting for another. */
    size_t (*whole_records)(const char *text, size_t length);
} line_format;

extern const line_format json_lines_format, pattern_format;
