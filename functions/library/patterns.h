/* patterns.h: regular expressions, by PCRE2.
 *
 * A builtin is given a pattern as two arguments: its compiled form if it is a constant, else a null
 * pointer; and its text. A context keeps the last few that it had to compile. */
#pragma once

#include "functions/library/library.h"

typedef struct szl_pattern szl_pattern;

enum { SZL_PATTERN_WORDS = 3 };

/* It lives as long as `a`. A bad pattern gives ERR_QUERY. */
status szl_pattern_compile(const text_ref *text, arena *a, span at, const szl_pattern **out,
                           failure *err);
void szl_patterns_close(szl_context *c);

typedef enum { SAW_KEEP, SAW_SKIP, SAW_SUBMATCH, SAW_REST } szl_saw_step;

typedef struct {
    const szl_saw_step *steps;
    int count, pattern_count;
} szl_saw_plan;

/* Takes a number of rounds, a string, and a pattern for each step but SAW_REST. Gives an array of
 * strings; then for each SAW_REST, whether it was reached, and what was left there. */
builtin szl_saw;
/* sawzall() with one pattern that is kept. Takes a string and that; the data is the plan. */
builtin szl_saw_all;
