/* complete.h: the words that could stand at the cursor. */
#pragma once

#include "shell/session.h"

typedef struct {
    char **words; /* Sorted, and each once. */
    int count;
    size_t typed;  /* How many bytes before the cursor they replace. */
    size_t shared; /* How long a start they all have. */
} completions;

/* `before` is the part of `statement` that precedes the cursor. */
completions complete(session *s, const char *before, const char *statement);
void completions_free(completions *c);
